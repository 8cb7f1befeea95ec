/* Collectives, and the algorithms that turn them into messages. */
#pragma once

#include "sim/io/keys.h"
#include "sim/platform/platform.h"
#include "sim/platform/routing/load.h"

enum collective_kind {
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_BROADCAST, /* from the first member */
    COLLECTIVE_REDUCE,    /* to the first member */
    COLLECTIVE_GATHER,    /* likewise */
    COLLECTIVE_SCATTER,   /* from the first member */
    COLLECTIVE_BARRIER,   /* carries nothing, whatever its bytes */
};

/* What a collective costs beyond its links. Chunks that run in series take as long as one pass in which each
 * message pays its latency once a chunk, so they add no messages. */
struct overheads {
    int chunks;
    double endpoint_delay_s;   /* a chunk pays it with each message, and once more */
    double memory_bytes_per_s; /* adding two values reads both and writes one; 0 if that takes no time */
};

struct collective_algorithm;

struct collective {
    enum collective_kind kind;
    const struct collective_algorithm *algorithm; /* NULL: the platform's, or else the kind's usual one */
    const int *members;                           /* distinct accelerators, in ring order */
    int member_count;
    int64_t bytes;                     /* the whole buffer, as in nccl-tests */
    const struct overheads *overheads; /* or NULL */
};

/* Overwrites `key` with numbers that only collectives with the same script share. */
void collective_make_key(const struct collective *collective, integer_list *key, struct arena *arena);

/* The collective's time alone on the platform, from link loads and without a replay. */
double collective_estimate_s(const struct collective *collective, const struct platform *platform,
                             struct arena *scratch);

/* For collectives that run at once: adds this one's bytes to `load`, and returns what it takes alone beyond
 * draining them. */
double collective_add_load(const struct collective *collective, const struct platform *platform,
                           struct load *load, struct arena *scratch);

extern const char *const collective_kind_names[]; /* by enum collective_kind; ends with NULL */

/* NULL, with an error that suggests a name, if there is none such. */
const struct collective_algorithm *collective_find_algorithm(const char *name, struct error *error);

const char *collective_algorithm_name(const struct collective_algorithm *algorithm);

/* The one that the collective names, or its kind's usual one. */
const struct collective_algorithm *collective_algorithm_of(const struct collective *collective);

/* The same, but that the algorithm of the platform's library comes before the usual one, if it can. */
const struct collective_algorithm *collective_algorithm_on(const struct collective *collective,
                                                           const struct platform *platform);

/* The one that "auto" stands for here, whichever the collective names. It costs an estimate of each. */
const struct collective_algorithm *collective_choose(const struct collective *collective,
                                                     const struct platform *platform);

/* Whether its algorithm can do this kind on this many members. */
bool collective_check(const struct collective *collective, struct error *error);
