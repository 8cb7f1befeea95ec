/* Writes Chakra traces, for tests and benchmarks. It needs nothing of Check. */
#pragma once

#include "sim/base/text.h"
#include "sim/tasks/chakra/nodes.h"

enum { MOST_WRITTEN = 6 };

/* Chakra's numbers for comm_type. */
enum written_collective {
    WRITTEN_ALL_REDUCE,
    WRITTEN_REDUCE,
    WRITTEN_ALL_GATHER,
    WRITTEN_GATHER,
    WRITTEN_SCATTER,
    WRITTEN_BROADCAST,
    WRITTEN_ALL_TO_ALL,
    WRITTEN_REDUCE_SCATTER,
    WRITTEN_REDUCE_SCATTER_BLOCK,
    WRITTEN_BARRIER,
};

struct written_attribute {
    const char *name;
    int64_t number;
    const char *text;   /* in place of the number */
    int field;          /* of a number that is a varint; 0 for int64 */
    const char *truths; /* in place of the number: a list of booleans, as "101" */
};

/* Each list ends at its first zero, so ids start at 1. */
struct written_node {
    int id;
    enum trace_node_type type;
    int duration_us;
    int after[MOST_WRITTEN]; /* written packed */
    struct written_attribute attributes[MOST_WRITTEN];
    int controller; /* a control dependency, written unpacked */
    const char *name, *inputs;
};

/* The bytes of one rank's file. `nodes` ends with one whose id is 0. */
text_builder chakra_encode(const struct written_node *nodes, struct arena *arena);

/* Writes PREFIX.RANK.et, gzipped if `compress`. */
bool chakra_write(const char *prefix, int rank, text_builder bytes, bool compress, struct arena *arena);

/* One data-parallel step, the same on every rank: each layer forwards, then each backwards with an all-reduce
 * of its gradient, which nothing waits for. */
struct training_trace {
    int ranks, layers;
    int forward_us, backward_us;
    int64_t gradient_bytes;
};

bool chakra_write_training(const char *prefix, struct training_trace training, struct arena *arena);
