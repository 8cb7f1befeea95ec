/* What the files of the checker share. */
#pragma once

#include "mapping/check.h"

struct fact {
    int task; /* NONE: from the start */
    struct region region;
};

typedef LIST(struct fact) fact_list;

struct facts {
    LIST(fact_list) lists;
    struct table by_place; /* by tensor and node */
};

/* In place of a node. */
enum { ANYWHERE = NONE };

struct checker {
    const struct lowered *lowered;
    const struct mapping *mapping;
    int wave;
    const struct workload *workload; /* of the wave */
    const struct task *tasks;
    const int_list *before; /* by task: those that it waits for, rising */
    int *visited;           /* by task: the last search that reached it */
    int search;
    int_list *shards[PASS_UPDATE]; /* by pass and layer: its tasks so far */
    int_list *exchanges;           /* by layer: its statistics tasks */
    struct facts values;
    struct facts carriers; /* the tasks that take a tensor's gradient away from a node */
    struct facts buckets;  /* those that add up a weight's gradient: by member, and ANYWHERE */
    struct arena *arena;
    struct arena scratch;
    struct error *error;
};

static inline const struct origin *origin_of(const struct checker *checker, int task)
{
    return &checker->lowered->origins.items[checker->tasks[task].origin];
}

static inline bool is_in_wave(const struct checker *checker, int task)
{
    return origin_of(checker, task)->wave == checker->wave || origin_of(checker, task)->pass == PASS_UPDATE;
}

/* facts.c */

/* These two return false. */
bool reject(const struct checker *checker, int task, const char *fault);
bool reject_named(const struct checker *checker, const char *name, const char *fault);

/* Whether `later` is `earlier` or waits for it, at whatever remove. */
bool precedes(struct checker *checker, int earlier, int later);

/* Good until the next call. */
fact_list *facts_of(struct checker *checker, struct facts *facts, int tensor, int node);
void add_fact(struct checker *checker, int node, struct access data, int task);
bool has_arrived(struct checker *checker, int node, struct access data, int task);

struct access behind_views(struct checker *checker, struct access data);
int64_t volume_along(const struct layer *layer, const struct tile *tile, enum dimension_kind kind);
bool spans_all(const struct layer *layer, const struct tile *tile, enum dimension_kind kind);
bool tiles_meet(const struct layer *layer, const struct tile *a, const struct tile *b);
bool is_member(const int *members, int count, int accelerator);

/* forward.c */

int64_t bytes_of(const struct checker *checker, struct access data);
bool check_shard(struct checker *checker, int task);
bool check_move(struct checker *checker, int task);
bool check_gather(struct checker *checker, int task);
bool check_reduction(struct checker *checker, int task);
bool check_exchange(struct checker *checker, int layer, int exchange);

/* gradients.c */

bool note_gradient_carrier(struct checker *checker, int task);
bool check_gradients(struct checker *checker);

/* update.c */

bool note_buckets(struct checker *checker);
bool check_weight_gather(struct checker *checker, int task);

/* The part of a holding that no bucket of its accelerator covers. */
struct region unshared_part(struct checker *checker, const struct holding *holding);

bool check_update(struct checker *checker);
