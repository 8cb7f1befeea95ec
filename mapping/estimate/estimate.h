/* Estimates a latency without a replay, so that a search can rank many candidates. It works on the units of
 * units.h. A layer takes as long as its slowest shard. A hand-over, which is the transfers of one tensor from
 * its producer to a reader, takes as long as its busiest link, and so does a step of a ring. Overlap and
 * contention between these are not seen; only a replay shows them. Results are cached. */
#pragma once

#include "mapping/estimate/units.h"

struct estimator;
struct profile;

/* One way to run a unit: a set and a sharding, with their costs. Units of one kind share their choices. */
struct choice {
    int number;
    int set;
    struct sharding sharding;
    const struct profile **profiles; /* by slot */
    const double *traffic_s;         /* by slot: reductions, the host, and hand-overs within the unit */
    double load_s;                   /* the part of the first of those in which weights stream */
    double pass_s;                   /* of one pass of shared shards */
    double gather_s;                 /* a rough cost of gathering its input, whatever the producer's cut */
    int64_t weight_bytes;            /* resident, on the fullest member */
    int64_t streamed_bytes;          /* likewise, of the weights that are streamed */
    int64_t buffer_bytes;            /* the most that it needs beside those weights */
    int64_t activation_bytes;        /* the most that a whole shard reads and makes, weights aside */
    int load_pieces;                 /* into which tiles cut the streamed weights */
    bool streams_all;                /* the followers' weights too */
    const double *tile_slowdowns; /* by design: the tiles' time over the whole shard's; NULL without tiles */
    double traffic_j;             /* the energy of all its traffic */
    double sync_s;                /* in training: to add up the gradients of those weights */
    int64_t repeated_bytes;       /* of those weights, what is beyond an even share */
    int64_t kept_bytes;           /* the outputs that training keeps for the backward pass */
};

/* A whole mapping, in the form that searches edit: a choice for each unit, and the designs. */
struct selection {
    const struct choice **choices; /* by unit */
    int *designs;                  /* by accelerator */
    bool forgoes_overlap;          /* although the estimator allows it */
    bool prefetches;               /* it counts only with overlap */
};

/* It lives in `arena`, but for scratch memory that estimator_free releases. */
struct estimator *estimator_create(const struct unit_graph *graph, const struct platform *platform,
                                   enum mode mode, bool overlap, struct arena *arena);
void estimator_free(struct estimator *estimator);

/* Rules out hand-overs of more transfers. Call it before anything is estimated. */
void estimator_limit_transfers(struct estimator *estimator, int64_t most);

/* Makes every choice stream its weights, whatever its sharding says. Call it before anything is estimated. */
void estimator_stream_all(struct estimator *estimator);

/* Gives energy a price, which the costs below add to their times. Call it before anything is estimated. */
void estimator_price_energy(struct estimator *estimator, double s_per_j);

/* Returns the number of the set of these accelerators, and adds the set if it is new. */
int estimator_add_set(struct estimator *estimator, int_list accelerators);
int_list estimator_set(const struct estimator *estimator, int set);

/* It has no padding, so it can be a key. */
struct set_traits {
    int64_t size;
    int64_t memory_bytes;       /* of its smallest member */
    double s_per_byte;          /* when every member receives from the others at once */
    double store_s_per_byte;    /* when every member loads from its store at once; 0 if there is none */
    double latency_s;           /* of the longest of those routes */
    double neighbour_latency_s; /* of the longest route from a member to the next */
};

struct set_traits estimator_set_traits(const struct estimator *estimator, int set);

/* The sharding must have passed sharding_check, and must fit the set. */
const struct choice *estimator_choice(struct estimator *estimator, int unit, int set,
                                      const struct sharding *sharding);

/* Returns the time of a unit, without the hand-overs on its edges. */
double choice_time_s(const struct estimator *estimator, int unit, const struct choice *choice,
                     const int *designs);

/* The compute time of the units from `first` up to `end`, each whole on one accelerator of that design. */
double units_time_s(struct estimator *estimator, int design, int first, int end);
double network_time_s(struct estimator *estimator, int design); /* of all the units */

double edge_time_s(struct estimator *estimator, const struct edge *edge, const struct choice *from,
                   const struct choice *to);

/* Return the price of the energy of a unit, or of a whole selection, in seconds. */
double choice_energy_cost_s(const struct estimator *estimator, int unit, const struct choice *choice,
                            const int *designs);
double selection_energy_cost_s(struct estimator *estimator, const struct selection *selection);

/* Returns the edge's time plus the price of its energy. */
double edge_cost_s(struct estimator *estimator, const struct edge *edge, const struct choice *from,
                   const struct choice *to);

/* A list schedule: layers start in the order in which their inputs arrive, when their members are free. */
double selection_latency_s(struct estimator *estimator, const struct selection *selection);

/* The same for a batch of so many micro-batches, each of which is the estimator's workload. */
double selection_stream_s(struct estimator *estimator, const struct selection *selection, int microbatches);

/* Returns the bytes by which the fullest accelerator is over; zero or less if all fit. It counts weights and
 * the largest layer's buffers, but not the activations that other branches keep alive. */
int64_t selection_excess_bytes(struct estimator *estimator, const struct selection *selection);

/* Returns a selection without choices, in which each accelerator has the first design that it offers. */
struct selection selection_create(const struct estimator *estimator, struct arena *arena);
struct selection selection_copy(const struct estimator *estimator, const struct selection *selection,
                                struct arena *arena);
struct mapping *selection_mapping(const struct estimator *estimator, const struct selection *selection,
                                  struct arena *arena);

/* Every layer that the mapping lists must be the first of a unit. */
struct selection selection_of_mapping(struct estimator *estimator, const struct mapping *mapping,
                                      struct arena *arena);
