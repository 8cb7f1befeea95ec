/* What the stages of a pipeline cost, from the estimate, for one micro-batch count and one order of the
 * devices. */
#pragma once

#include "mapping/search/efftra/chain.h"
#include "mapping/search/method.h"

/* A stage's costs take time in the square of its size, so beyond this many devices fewer plans are weighed.
 */
enum { MANY_DEVICES = 32 };

enum recompute_policy { RECOMPUTE_NEVER, RECOMPUTE_IF_NEEDED, RECOMPUTE_ALWAYS };

struct stage_settings {
    struct run_settings run_settings;
    enum recompute_policy recomputation;
    bool may_cut_weights; /* whether stages may be cut for least memory, besides for least time */
    int64_t reserve_bytes;
};

struct stage_model;

/* NULL if the workload cannot be read at the micro-batch's size. It lives in `arena` until stage_model_free.
 */
struct stage_model *stage_model_create(const struct search *search, const struct stage_settings *settings,
                                       struct arena *arena);
void stage_model_free(struct stage_model *model);

/* The chain, with the devices in this order, which must outlive it. Any stage size is allowed, as far as that
 * is tractable. It is good until the next call. */
struct chain stage_model_chain(struct stage_model *model, int_list order);

struct mapping *stage_model_mapping(struct stage_model *model, const struct partition *partition,
                                    struct arena *arena);
