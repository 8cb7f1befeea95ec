/* Problems for the tests of mappings: from a few lines of text, or drawn at random. */
#pragma once

#include "mapping/evaluate.h"
#include "mapping/lower/lower.h"
#include "mapping/search/search.h"
#include "sim/base/random.h"
#include "tests/support/test.h"

/* Text is written with ' for ". "unit" does one MAC a nanosecond. */
#define UNIT "designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; });\n"
#define UNITS(count, memory) \
    UNIT "accelerators = ({ name = 'a'; count = " #count "; memory = '" memory "'; design = 'unit'; });\n"

/* 1 GB/s and 10 us between any two. */
#define FULL(count)                                                                   \
    UNITS(count, "1GB")                                                               \
    "fabrics = ({ kind = 'full'; over = 'a'; bandwidth = '1GB/s'; latency = '10us'; " \
    "});\n"
#define STAR(count)     \
    UNITS(count, "1GB") \
    "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; latency = '5us'; });\n"

/* Two accelerators: of 3 and 1 MACs a nanosecond, or each with a choice of 1 and 4. */
#define FAST_AND_SLOW                                                       \
    "designs = ({ name = 'fast'; model = 'roofline'; peak = '6GFLOP/s'; }," \
    "{ name = 'slow'; model = 'roofline'; peak = '2GFLOP/s'; });"           \
    "accelerators = ({ name = 'a0'; memory = '1GB'; design = 'fast'; },"    \
    "{ name = 'a1'; memory = '1GB'; design = 'slow'; });"                   \
    "links = ({ ends = ['a0', 'a1']; bandwidth = '1GB/s'; });"
#define CHOICE                                                                                 \
    "designs = ({ name = 'slow'; model = 'roofline'; peak = '2GFLOP/s'; },"                    \
    "{ name = 'fast'; model = 'roofline'; peak = '8GFLOP/s'; });"                              \
    "accelerators = ({ name = 'a'; count = 2; memory = '1GB'; designs = ['slow', 'fast']; });" \
    "links = ({ ends = ['a0', 'a1']; bandwidth = '1GB/s'; });"

/* 250 MB/s and no latency to each accelerator. */
#define HOST "host = 'cpu'; links = ({ ends = ['a', 'cpu']; bandwidth = '250MB/s'; class = 'host'; });\n"

#define NETWORK(shape, layers) "inputs = ({ name = 'x'; shape = " shape "; });\nlayers = (" layers ");\n"

/* 16 x 32 x 32 outputs of 16 x 3 x 3 each: 2,359,296 MACs, and 1,024 B a row. */
#define CONV(name) "{ name = '" name "'; op = 'conv'; out = 16; kernel = 3; pad = 1; }"
#define TWO_CONVS NETWORK("[1, 16, 32, 32]", CONV("c1") "," CONV("c2"))

#define ONE_SET(accelerators, layers) \
    "sets = ({ accelerators = '" accelerators "';\nlayers = (" layers "); });\n"

struct setting *problem_settings(const char *text);
const struct platform *problem_platform(const char *text);
const struct workload *problem_workload(const char *text);

/* NULL, with the error, if the mapping is refused. */
struct mapping *problem_try(const char *platform, const char *workload, const char *mapping,
                            struct error *error);

/* These fail the test on any error. */
struct mapping *problem_mapping(const char *platform, const char *workload, const char *mapping);
struct evaluation problem_evaluate(const char *platform, const char *workload, const char *mapping);
struct evaluation evaluation_of(const struct mapping *mapping);
struct lowered *lowered_of(const struct mapping *mapping, enum naming naming);

double untiled_bound_s(const struct workload *workload, const struct platform *platform);

const struct platform *shipped_platform(const char *name);
const struct workload *shipped_workload(const char *name);

/* With one worker unless `options` say otherwise. */
struct search_result search_of(const struct workload *workload, const struct platform *platform,
                               struct search_options options);

/* A DAG of every kind of layer; any connected graph of 2 to 6 unlike accelerators; any legal mapping. */
const struct workload *random_workload(struct random *random);
const struct platform *random_platform(struct random *random);
/* Gives a random mapping micro-batches and, most often, training with any of its options. */
void randomise_run_settings(struct random *random, struct mapping *mapping);
struct mapping *random_mapping(struct random *random, const struct workload *workload,
                               const struct platform *platform);
/* Gives a random mapping of inference tiles, depth-first runs, prefetching and micro-batches. */
void randomise_tiles(struct random *random, struct mapping *mapping);
