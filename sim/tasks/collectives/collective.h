/* Describes a collective, such as an all-reduce, chooses its algorithm, and estimates its time. */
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
    COLLECTIVE_GATHER,    /* to the first member */
    COLLECTIVE_SCATTER,   /* from the first member */
    COLLECTIVE_BARRIER,   /* carries nothing, whatever its bytes */
};

struct collective_algorithm;

/* A dimension of a grid of members. The first changes fastest in their order. */
struct grid_dimension {
    int size; /* 2 or more */
    const struct collective_algorithm *algorithm;
};

/* What ASTRA-sim charges a collective beyond its links. Chunks that run in series take as long as one pass in
 * which each message pays its latency once for each chunk, so they add no messages. */
struct overheads {
    int chunks;
    double endpoint_delay_s;   /* a chunk pays it with each message, and once more */
    double memory_bytes_per_s; /* an addition reads two values and writes one; 0 if it is free */
    /* With two dimensions or more, each chunk goes through them phase by phase. */
    LIST(struct grid_dimension) dimensions;
    bool scatters_first; /* an all-reduce is a reduce-scatter and an all-gather in all but the last */
};

struct collective {
    enum collective_kind kind;
    const struct collective_algorithm *algorithm; /* NULL: the platform's, or else the kind's usual one */
    const int *members;                           /* distinct accelerators, in ring order */
    int member_count;
    int64_t bytes;                     /* the whole buffer, as in nccl-tests */
    const struct overheads *overheads; /* or NULL */
};

/* Overwrites `key` with numbers that identify the collective. Equal keys mean equal scripts. */
void collective_make_key(const struct collective *collective, integer_list *key, struct arena *arena);

/* Estimates the collective's time alone on the platform, from the loads of links and without a replay. */
double collective_estimate_s(const struct collective *collective, const struct platform *platform,
                             struct arena *scratch);

/* For estimating collectives that run at once. Adds this one's bytes to `load`, and returns the time that it
 * takes beyond what load_drain_s will count. */
double collective_add_load(const struct collective *collective, const struct platform *platform,
                           struct load *load, struct arena *scratch);

extern const char *const collective_kind_names[]; /* by enum collective_kind; ends with NULL */

/* Returns NULL, with an error that suggests a name, if no algorithm has this name. */
const struct collective_algorithm *collective_find_algorithm(const char *name, struct error *error);

const char *collective_algorithm_name(const struct collective_algorithm *algorithm);

/* Returns the algorithm that the collective names, or else the usual one for its kind. */
const struct collective_algorithm *collective_algorithm_of(const struct collective *collective);

/* Like collective_algorithm_of, but prefers the platform library's algorithm to the usual one, if it fits. */
const struct collective_algorithm *collective_algorithm_on(const struct collective *collective,
                                                           const struct platform *platform);

/* Returns the algorithm that "auto" would take, whichever the collective names. It estimates each one. */
const struct collective_algorithm *collective_choose(const struct collective *collective,
                                                     const struct platform *platform);

/* Checks that the collective's algorithm can do its kind on this many members. */
bool collective_check(const struct collective *collective, struct error *error);
