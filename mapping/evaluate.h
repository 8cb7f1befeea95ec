/* Evaluates a mapping: makes its plan (plan/plan.h), measures its memory, lowers it to a task graph, checks
 * that graph and replays it. A report asks for all of this, and a search only for what it ranks by. */
#pragma once

#include "mapping/lower/lower.h"
#include "mapping/metrics.h"

/* What an evaluation does beyond planning the mapping and measuring its memory. */
enum evaluation_step {
    EVALUATE_REPLAY = 1 << 0, /* replays the batch, for the latency and the figures that follow from it */
    EVALUATE_CHECK = 1 << 1,  /* runs the checker on the batch's graph */
    EVALUATE_STEADY = 1 << 2, /* replays two long streams of micro-batches, for the steady throughput */
    /* The rest are for reports. */
    EVALUATE_NAMES = 1 << 3,  /* names the tasks */
    EVALUATE_BOUNDS = 1 << 4, /* adds the bounds and the rate of tokens */
    /* Adds the figures that need further replays: the latency without contention and, for inference in
     * micro-batches, the steady throughput. */
    EVALUATE_FURTHER = 1 << 5,
    EVALUATE_ALL = EVALUATE_REPLAY | EVALUATE_CHECK | EVALUATE_NAMES | EVALUATE_BOUNDS | EVALUATE_FURTHER,
};

/* What becomes of a mapping that does not fit in memory. */
enum overflow {
    OVERFLOW_FAILS,   /* an ERROR_NO_ANSWER that says what it needs */
    OVERFLOW_STOPS,   /* the evaluation has its memory, and no figures */
    OVERFLOW_IGNORED, /* it is replayed all the same */
};

/* Replaces the replay of the mapping alone, for example by one beside the other jobs of a scenario. */
struct graph_timer {
    bool (*time)(const void *context, const struct mapping *mapping, const struct task_graph *graph,
                 double *latency_s, struct arena *arena, struct error *error);
    const void *context;
};

struct evaluation_options {
    unsigned steps; /* bits of enum evaluation_step */
    struct replay_options replay;
    enum overflow overflow;
    struct graph_timer timer; /* optional; with it, the latency is the only figure */
    double headroom;          /* the share of each memory that counts as not there */
};

struct evaluation {
    const struct mapping *mapping;
    const struct staging *staging;   /* NULL if the mapping is not allowed, or too large to plan */
    const struct memory_use *memory; /* by accelerator */
    int64_t excess_bytes;            /* of the accelerator that is furthest over; zero or less if all fit */
    const struct lowered *lowered;   /* NULL unless the batch was checked or replayed */
    struct timeline timeline;
    struct metrics metrics;
};

/* Returns the mapping with `count` micro-batches, each as large as its first. It borrows all else. */
struct mapping mapping_stream(const struct mapping *mapping, int count);

bool mapping_evaluate(const struct mapping *mapping, const struct evaluation_options *options,
                      struct evaluation *evaluation, struct arena *arena, struct error *error);
