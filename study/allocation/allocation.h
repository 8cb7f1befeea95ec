/* Chooses which accelerators to build, of which designs, and which jobs get them. A single workload counts as
 * one job. The mapping of each job on its accelerators is then an ordinary search. */
#pragma once

#include "study/problem.h"

/* How good a choice is. The fields count in this order, and less is better. */
struct standing {
    double overshoot;      /* of the limits; infinite if it does not fit in memory */
    double missed;         /* deadlines */
    double score;          /* under the objective */
    double latency_s;      /* see allocation_result */
    double cost, energy_j; /* these count only through the limits and the objective */
};

int standing_compare(const struct standing *a, const struct standing *b);

struct allocation_baseline {
    const char *name;
    struct standing standing;
};

/* The latency of several jobs is that of the scenario. If any has a period, it is the sum of the mean
 * responses of those that were mapped. */
struct allocation_result {
    int_list jobs;               /* of the scenario: those that were mapped */
    struct search_result search; /* with the first one's mapping, and the counts of all */
    struct standing standing;
    struct standing apart; /* of the same choice, before the jobs' mappings were searched beside each other */
    LIST(struct allocation_baseline) baselines;
    bool sums_responses;
};

/* Says whether the problem needs this search, and not that of one mapping. */
bool allocation_is_needed(const struct problem *problem, const struct search_options *options);

/* Says ahead of long work whether allocation_search would refuse these options. */
bool allocation_check(const struct problem *problem, const struct search_options *options,
                      struct error *error);

/* In a scenario, the jobs get the mappings that were found. With an `offset_count`, the mean over that many
 * offsets is what counts. A limit that cannot be met is an ERROR_NO_ANSWER that gives the nearest miss. */
bool allocation_search(const struct problem *problem, const struct search_options *options, int offset_count,
                       struct allocation_result *result, struct arena *arena, struct error *error);
