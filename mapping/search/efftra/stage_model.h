/* Estimates what each possible pipeline stage costs, for one number of micro-batches and order of devices. */
#pragma once

#include "mapping/search/efftra/chain.h"
#include "mapping/search/method.h"

/* Estimating a stage is quadratic in its devices, so beyond this many, fewer partitions are tried. */
enum { MANY_DEVICES = 32 };

enum recompute_policy { RECOMPUTE_NEVER, RECOMPUTE_IF_NEEDED, RECOMPUTE_ALWAYS };

struct stage_settings {
    struct run_settings run_settings;
    enum recompute_policy recomputation;
    bool may_cut_weights; /* whether stages may be cut for least memory, besides for least time */
    int64_t reserve_bytes;
};

struct stage_model;

/* Returns NULL if the workload cannot be read at the micro-batch's size. Release with stage_model_free. */
struct stage_model *stage_model_create(const struct search *search, const struct stage_settings *settings,
                                       struct arena *arena);
void stage_model_free(struct stage_model *model);

/* Returns the chain for devices in this order, which must outlive it. It is valid until the next call. */
struct chain stage_model_chain(struct stage_model *model, int_list order);

struct mapping *stage_model_mapping(struct stage_model *model, const struct partition *partition,
                                    struct arena *arena);
