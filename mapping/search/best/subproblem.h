/* The default search maps one micro-batch at a time. So each number of micro-batches is a problem of its own,
 * with its own workload, estimator and shortlists. All of them share the search's evaluator. */
#pragma once

#include <math.h>

#include "mapping/search/best/options/forks.h"

struct subproblem {
    struct search search; /* its workload is the smallest micro-batch */
    const struct set_rules *rules;
    struct solver *solver;
    struct shortlister *shortlister;
    fork_list forks;
    double streaming_s; /* the least time in which a micro-batch loads its weights */
};

typedef LIST(struct subproblem *) subproblem_list;

/* One for each number of micro-batches that is worth trying and that the options allow, the fewest first.
 * There is at least one, unless the start conflicts with the pins. Free them with subproblems_free. */
subproblem_list subproblems_of(const struct search *search);
void subproblems_free(subproblem_list subproblems);

/* Returns the pricing by which starts are compared. Where tiles may make shards fit, it sees no limit to
 * memory. */
struct pricing subproblem_pricing(const struct subproblem *subproblem, const int *designs);

/* Other whole mappings, each a choice for every unit as pack_choice writes it.
 */
struct alternatives {
    const uint8_t *const *items;
    int count;
    int replayed_count;
};

/* A selection, with the shortlists that its choices came from. */
struct solution {
    struct subproblem *subproblem;
    struct selection selection;
    const struct shortlist **shortlists; /* by unit */
    struct alternatives alternatives;
    /* The local search keeps these up to date. */
    bool is_nearly_full; /* some memory is */
    bool is_tiled;       /* see selection_is_tiled */
};

typedef LIST(struct solution) solution_list;
typedef LIST(struct selection) selection_list;

/* Weighs a time against the work of the replay that would confirm it: see plan_replay_work. A mapping whose
 * replay takes five minutes must be twice as fast to rank as high. */
static inline double weighed_s(double time_s, double replay_work)
{
    return time_s * (1 + replay_work / 3e8);
}

/* Sorts the mappings that fit by their times, and after them the others by the bytes that they lack. */
static inline double rank_key(int64_t excess_bytes, double time_s)
{
    return excess_bytes > 0 ? (double)excess_bytes : time_s > 0 ? -1 / time_s : -INFINITY;
}

/* Gives the units from `first` up to `end` their choices in one of the solution's alternatives. */
void solution_take_alternative(const struct solution *solution, int alternative, int first, int end,
                               struct arena *scratch);

struct solution solution_copy(const struct solution *solution, struct arena *arena);
