/* How large a plan would be, for much less than it costs to make. */
#pragma once

#include "mapping/plan/plan.h"

/* Shards, each once a phase, and moves between accelerators, for one micro-batch. Each costs a few kB by the
 * time that it has been lowered, checked and replayed. */
enum { MOST_PLANNED = 4000000 };

/* Each once a phase. A layer that is left out is taken to have as many as its leader. */
int64_t plan_count_shards(const struct mapping *mapping, const struct staging *staging);

/* True only if the flows would take over `most_moves`. Of the layers that are alike, it looks at the model's
 * shards alone. */
bool plan_outgrows(const struct plan *plan, int64_t most_moves);
