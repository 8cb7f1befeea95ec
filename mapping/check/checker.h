/* State and helpers that the files of the checker share. A fact says that a node has a region of a tensor
 * once some task has ended. A family is the layers with the same nest that read through the same views. */
#pragma once

#include "mapping/check/check.h"

struct fact {
    int task; /* NONE: from the start */
    struct region region;
    int witness; /* the last task that was found to follow `task`, plus 1; or 0 */
};

typedef LIST(struct fact) fact_list;

struct fact_slot {
    int node;
    fact_list facts; /* none while the slot is free */
};

/* The facts of one tensor or layer, in a hash table by node. */
struct facts {
    struct fact_slot *slots;
    int count, capacity;
};

/* One tile of a family's nest. */
struct tile_info {
    const struct tile *tile;
    const struct region *reads; /* by input, behind any views */
    struct region made;
    struct work work;
    int64_t terms; /* how many terms it adds to each element of `made` */
    bool has_all_terms, has_whole_rows, has_whole_sequence;
    int delivery; /* its index in the last list of deliveries: see gradients.c */
    int copies;   /* counts replicas while a layer's tiling is checked; otherwise 0 */
};

struct layer_family {
    int first;          /* the family's first layer, which holds the tile_infos for all */
    const int *sources; /* by input: the tensor behind any views */
    LIST(struct tile_info *) tile_infos;
    struct table by_tile;
};

typedef LIST(const struct tile *) tile_list;

/* Caches the last shard's time, as the next shard most often has the same work and design. */
struct timing {
    const struct design *design;
    bool is_backward;
    struct work work;
    double time_s;
};

/* Stands for a node, in facts that are about no node in particular. */
enum { ANYWHERE = NONE };

struct checker {
    const struct lowered *lowered;
    const struct mapping *mapping;
    int group;
    const struct workload *workload; /* of the micro-batch group */
    const struct task *tasks;
    const int_list *before; /* by task: those that it waits for, in ascending order */
    int *visited;           /* by task: the last search that reached it */
    int search;
    int_list *shards[PASS_UPDATE]; /* by pass and layer: its tasks so far */
    int_list *exchanges;           /* by layer: its statistics tasks */
    struct layer_family *families; /* by layer */
    struct tile_info **tile_infos; /* by task, for a shard */
    int *readers;                  /* likewise: the exchange of statistics that it uses, or else itself */
    struct timing timing;
    struct facts *makers[PASS_UPDATE]; /* by pass and layer: shards so far, with what they make */
    struct facts *exchangers;          /* by layer: its statistics tasks, by member */
    /* These are by tensor. */
    struct facts *values;
    struct facts *senders; /* the tasks that take its gradient away from a node */
    struct facts *proofs;  /* by collective, not node: gradients that it takes to all who need them */
    struct facts *buckets; /* those that add up a weight's gradient: by member, and ANYWHERE */
    const struct facts *last_grown;
    struct arena *arena;
    struct arena scratch;
    struct error *error;
};

static inline const struct origin *origin_of(const struct checker *checker, int task)
{
    return &checker->lowered->origins.items[checker->tasks[task].origin];
}

/* Returns the collective that the task is or, if it is the join after carriers, that it stands for; or NULL.
 */
static inline const struct collective *collective_of(const struct checker *checker, int task)
{
    return checker->tasks[task].kind == TASK_COLLECTIVE ? &checker->tasks[task].collective
                                                        : origin_of(checker, task)->whole;
}

static inline bool is_in_group(const struct checker *checker, int task)
{
    return origin_of(checker, task)->group == checker->group || origin_of(checker, task)->pass == PASS_UPDATE;
}

/* facts.c */

/* These two set the error and return false. */
bool reject(const struct checker *checker, int task, const char *fault);
bool reject_named(const struct checker *checker, const char *name, const char *fault);

/* Says whether `later` is `earlier`, or waits for it directly or indirectly. */
bool precedes(struct checker *checker, int earlier, int later);

fact_list facts_at(const struct facts *facts, int node);
void note_fact(struct checker *checker, struct facts *facts, int node, struct fact fact);
void add_fact(struct checker *checker, int node, struct access data, int task);
bool has_arrived(struct checker *checker, int node, struct access data, int task);

/* tiles.c */

void find_families(struct checker *checker);
struct tile_info *tile_info_of(struct checker *checker, int layer, const struct tile *tile);

/* What a shard that has been checked reads as one of its inputs. */
static inline struct access shard_reading(const struct checker *checker, int task, int input)
{
    return (struct access){checker->families[origin_of(checker, task)->layer].sources[input],
                           checker->tile_infos[task]->reads[input]};
}

/* A NULL tile is the whole nest. */
int64_t volume_along(const struct layer *layer, const struct tile *tile, enum dimension_kind kind);

/* Reorders the tiles. */
bool any_tiles_meet(const struct layer *layer, tile_list tiles);

/* forward.c */

bool check_shard(struct checker *checker, int task);
bool check_move(struct checker *checker, int task);
bool check_gather(struct checker *checker, int task);
bool check_reduction(struct checker *checker, int task);
bool note_exchange(struct checker *checker, int task);
bool check_exchange(struct checker *checker, int layer, int exchange);

/* carriers.c */

bool check_carriers(struct checker *checker, int task);

/* gradients.c */

bool note_gradient_sender(struct checker *checker, int task);
bool check_gradients(struct checker *checker);

/* update.c */

bool note_buckets(struct checker *checker);
bool check_weight_gather(struct checker *checker, int task);

/* Returns the part of a holding that no bucket of its accelerator covers. */
struct region unshared_part(struct checker *checker, const struct holding *holding);

bool check_update(struct checker *checker);
