/* The estimate: a latency without a replay, to rank candidates by. A layer takes as long as its slowest
 * shard, and each hand-over or step of a ring as long as its busiest link. It does not see one of these
 * overlap or contend with another; that is what the replay is for. All that it works out is cached. */
#pragma once

#include "mapping/estimate/units.h"

struct estimator;
struct profile;

/* One way to run a unit. Units of the same kind share their choices. */
struct choice {
    int number;
    int set;
    struct sharding sharding;
    const struct profile **profiles; /* by slot */
    const double *traffic_s;         /* by slot: reductions, the host, and hand-overs within the unit */
    double pass_s;                   /* of one pass of shared shards */
    double gather_s;                 /* roughly what its input must cost, however that lies: a hint */
    int64_t weight_bytes;            /* resident, on the fullest member */
    int64_t buffer_bytes;            /* beside them, at the most */
    double sync_s;                   /* in training: to add up the gradients of those weights */
    int64_t repeated_bytes;          /* of those weights, what is beyond an even share */
    int64_t kept_bytes;              /* the outputs that training keeps for the backward pass */
};

/* A whole mapping, as a search holds it. */
struct selection {
    const struct choice **choices; /* by unit */
    int *designs;                  /* by accelerator */
};

/* It lives in `arena`, but for scratch memory that estimator_free releases. */
struct estimator *estimator_create(const struct unit_graph *graph, const struct platform *platform,
                                   enum mode mode, bool overlap, struct arena *arena);
void estimator_free(struct estimator *estimator);

/* Sets are known by number. */
int estimator_add_set(struct estimator *estimator, int_list accelerators);
int_list estimator_set(const struct estimator *estimator, int set);
int64_t estimator_set_memory_bytes(const struct estimator *estimator, int set); /* of its smallest member */

/* How long the set takes for each byte that every member receives from the others at once. */
double estimator_set_s_per_byte(const struct estimator *estimator, int set);

/* The sharding has passed sharding_check, and fits the set. */
const struct choice *estimator_choice(struct estimator *estimator, int unit, int set,
                                      const struct sharding *sharding);

/* All the time of a unit but for its edges. */
double choice_time_s(const struct estimator *estimator, int unit, const struct choice *choice,
                     const int *designs);

/* The compute time of the units from `first` up to `end`, each whole on one accelerator of that design. */
double units_time_s(struct estimator *estimator, int design, int first, int end);

/* The time of an edge's hand-overs, given the choices at its two ends. */
double edge_time_s(struct estimator *estimator, const struct edge *edge, const struct choice *from,
                   const struct choice *to);

/* Layers start in the order in which their inputs are there, each when its accelerators are free. */
double selection_latency_s(struct estimator *estimator, const struct selection *selection);

/* By how many bytes the fullest accelerator is over, counting its weights and its largest layer but not what
 * other branches leave lying; zero or less if all fit. */
int64_t selection_excess_bytes(struct estimator *estimator, const struct selection *selection);

/* Returns a selection without choices, in which each accelerator has the first design that it offers. */
struct selection selection_create(const struct estimator *estimator, struct arena *arena);
struct selection selection_copy(const struct estimator *estimator, const struct selection *selection,
                                struct arena *arena);
struct mapping *selection_mapping(const struct estimator *estimator, const struct selection *selection,
                                  struct arena *arena);

/* The mapping lists no layer that does not begin a unit. */
struct selection selection_of_mapping(struct estimator *estimator, const struct mapping *mapping,
                                      struct arena *arena);
