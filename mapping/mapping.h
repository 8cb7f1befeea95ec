/* A mapping says which set of accelerators runs each layer, how the layer is cut into shards among them, and
 * which design each accelerator has. A mapping file or a search supplies it, and evaluate.h times it. */
#pragma once

#include "mapping/run_settings.h"
#include "sim/platform/platform.h"
#include "sim/workload/workload.h"

struct cut {
    int dimension;
    int parts;
    const int64_t *proportions; /* one a part, or NULL for an even cut */
};

enum reduction { REDUCTION_ALL_REDUCE, REDUCTION_SCATTER };
enum gathering { GATHERING_DIRECT, GATHERING_RING };
enum weight_storage { WEIGHTS_RESIDENT, WEIGHTS_STREAMED };

enum activation_storage { ACTIVATIONS_RESIDENT, ACTIVATIONS_SPILLED };

/* Each is indexed by its enum, and ends with NULL. */
extern const char *const reduction_names[];
extern const char *const gathering_names[];
extern const char *const weight_storage_names[];
extern const char *const activation_storage_names[];

enum { MOST_RETURN_CUTS = 3 };

/* How one layer is divided among the accelerators of its set. */
struct sharding {
    struct cut cuts[MAX_DIMENSIONS]; /* exclusive shards; the last cut changes fastest */
    int cut_count;
    int replicas;         /* consecutive accelerators that run each shard */
    int shared_dimension; /* along which shared shards are cut and passed round a ring, or NONE */
    enum reduction reduction;
    int scatter_dimension; /* NONE: the output's channels */
    enum gathering gathering;
    enum weight_storage weights;
    enum activation_storage activations; /* those that it and its followers read from other layers */
    struct cut tiles[MAX_DIMENSIONS];    /* cut each shard in time; the last changes fastest */
    int tile_cut_count;
    bool is_depth_first; /* its tiles take turns with those of the layers before it */
    /* With these, tokens go to their experts by all-to-all, and come back so. That is a ring gather and a
     * reduce-scatter of fewer bytes. The cuts divide the result among the shards that shared the tokens. */
    struct cut returns[MOST_RETURN_CUTS];
    int return_count;
};

static inline bool sharding_routes(const struct sharding *sharding)
{
    return sharding->return_count > 0;
}

enum { MOST_TILES = 4096 }; /* of one shard */

struct assignment {
    int set; /* NONE for a layer that is left out, and so follows its first input */
    struct sharding sharding;
    bool recompute;  /* in training its output is dropped, and made again for the backward pass */
    bool checkpoint; /* recomputation starts afresh here, so its inputs are kept */
    bool regathers;  /* what it gathers by ring is dropped, and gathered again for the backward pass */
};

/* Micro-batches of one size. A batch that does not divide evenly has a second group, one sample smaller. */
struct microbatch_group {
    const struct workload *workload; /* at that batch */
    int count;
};

struct parallel;

struct mapping {
    const struct workload *workload;
    const struct platform *platform;
    LIST(int_list) sets;         /* accelerators, in the order in which shards take them */
    int *designs;                /* for each accelerator; NONE where it offers a choice and none is made */
    struct assignment *layers;   /* for each layer */
    bool overlap;                /* shared shards and streamed weights travel during compute */
    bool prefetch;               /* streamed weights come as early as there is room for them */
    enum weight_storage weights; /* of the layers that are left out */
    bool builds_only_used; /* an accelerator that gets no work is not built, and so costs and draws nothing */
    struct run_settings run_settings;
    struct microbatch_group microbatch_groups[2]; /* the second may be empty */
    const struct parallel *parallel;              /* that it was expanded from, or NULL; see parallel_of */
    struct place place;                           /* where it was written; empty for one that a search made */
};

/* The part of a mapping that the user has fixed, and that a search must keep. */
struct pins {
    const struct mapping *mapping; /* the designs that are chosen, and the listed layers' sets */
    const bool *is_cut;            /* by layer: whether its sharding is pinned too */
    bool has_microbatches, has_overlap, has_prefetch; /* whether those settings are pinned */
};

/* Returns a mapping with no sets. It borrows `workload` and `platform`, which must outlive it. */
struct mapping *mapping_create(const struct workload *workload, const struct platform *platform,
                               struct arena *arena);
/* The copy borrows the micro-batch groups' workloads too; mapping_set_run_settings gives it its own. */
struct mapping *mapping_copy(const struct mapping *mapping, struct arena *arena);

/* Stores the settings and cuts the batch into micro-batches, which must not outnumber the samples. The
 * shardings must suit the layers at both sizes of micro-batch. */
bool mapping_set_run_settings(struct mapping *mapping, const struct run_settings *run_settings,
                              struct arena *arena, struct error *error);

/* Puts a layer on these accelerators, reusing a set that has exactly them. */
void mapping_assign(struct mapping *mapping, int layer, int_list accelerators,
                    const struct sharding *sharding, struct arena *arena);

static inline bool mapping_trains(const struct mapping *mapping)
{
    return mapping->run_settings.mode == MODE_TRAINING;
}

/* Says whether ZeRO's all-gather of the weights runs during the forward pass, and not after the update. */
static inline bool mapping_gathers_weights_first(const struct mapping *mapping)
{
    const enum zero zero = mapping->run_settings.zero;
    return mapping_trains(mapping) && (zero == ZERO_OPTIMIZER || zero == ZERO_GRADIENTS) &&
           mapping->overlap && mapping->platform->stack->overlaps[OVERLAP_WEIGHTS];
}

static inline const struct design *mapping_design(const struct mapping *mapping, int accelerator)
{
    return &mapping->platform->designs.items[mapping->designs[accelerator]];
}

/* Returns the workload at the smallest micro-batch, which is the hardest to cut. */
static inline const struct workload *mapping_smallest_workload(const struct mapping *mapping)
{
    return mapping->microbatch_groups[mapping->microbatch_groups[1].count > 0].workload;
}

/* Marks, by accelerator, those that run a shard. */
void mapping_mark_used(const struct mapping *mapping, bool *is_used);

/* Returns the designs, with UNBUILT for each accelerator that the mapping does not build. */
const int *mapping_built_designs(const struct mapping *mapping, struct arena *arena);

/* Returns a copy for another platform with the same designs, in which accelerator a is `accelerators[a]`.
 * That must be an accelerator there if a set holds it. The copy borrows as mapping_copy does. */
struct mapping *mapping_moved(const struct mapping *mapping, const struct platform *platform,
                              const int *accelerators, struct arena *arena);

/* Drops from the end of each set the accelerators that run no shard of it. */
void mapping_trim_sets(struct mapping *mapping);

/* Says whether the mapping has tiles or prefetches. Its tasks then wait for room in memory. */
bool mapping_waits_for_room(const struct mapping *mapping);

/* Fails with an ERROR_INPUT if a layer is on a design that cannot run it, or if a set is not allowed. */
bool mapping_check_places(const struct mapping *mapping, struct error *error);

/* Layers with MACs and measured ones cannot be left out. */
bool layer_needs_assignment(const struct layer *layer);

/* Returns a sharding with no cuts and resident weights. */
struct sharding sharding_whole(void);

/* These copy the proportions too. */
struct cut cut_copy(const struct cut *cut, struct arena *arena);
struct sharding sharding_copy(const struct sharding *sharding, struct arena *arena);

/* Returns the number of accelerators that the sharding uses. */
int sharding_size(const struct sharding *sharding);

/* Returns the number of tiles of each shard, or any number above MOST_TILES if there are more. */
int sharding_tile_count(const struct sharding *sharding);

/* For people: "H/2 W/2", "H/3:1", "Cin/4 reduce-scatter", "H/4 ss Cout", "whole tiles Cout/4". */
const char *sharding_text(const struct layer *layer, const struct sharding *sharding, struct arena *arena);
