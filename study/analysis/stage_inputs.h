/* What each stage of a pipeline receives from the others, in the forward pass. */
#pragma once

#include "mapping/evaluate.h"

struct stage_input {
    int64_t bytes; /* in the whole batch */
    int channel;   /* the slowest on the route of its largest transfer; NONE if it receives nothing */
};

/* Whether the mapping has several stages, and passes micro-batches through them. */
static inline bool evaluation_is_pipelined(const struct evaluation *evaluation)
{
    return evaluation->staging->stages.count > 1 && evaluation->mapping->run_settings.microbatches > 1;
}

/* By stage; or NULL unless the mapping is pipelined. */
const struct stage_input *stage_inputs_of(const struct evaluation *evaluation, struct arena *arena);
