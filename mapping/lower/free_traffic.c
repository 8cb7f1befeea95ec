/* A reshard is a direct transfer of an activation, or of its gradient, from the layer that makes it to one
 * that reads it. Halos are reshards. Passes of shared shards, and the traffic of a backing store, are never
 * free. */
#include <string.h>

#include "mapping/lower/lower.h"

/* A layer with nothing to follow runs in the first set. */
static int_list set_of(const struct lowered *lowered, int layer)
{
    const int leader = lowered->staging->layer_leaders[layer];
    return lowered->mapping->sets.items[leader == NONE ? 0 : lowered->mapping->layers[leader].set];
}

static bool is_reshard_within_a_set(const struct lowered *lowered, const struct task *task)
{
    const struct origin *origin = &lowered->origins.items[task->origin];
    const int accelerator_count = lowered->mapping->platform->accelerator_count;
    if (task->kind != TASK_TRANSFER || origin->layer == NONE || origin->is_transient ||
        task->transfer.from >= accelerator_count || task->transfer.to >= accelerator_count)
        return false;
    const int producer = lowered->mapping->workload->tensors.items[origin->data.tensor].producer;
    if (producer == NONE)
        return false;
    const int_list from = set_of(lowered, producer);
    const int_list to = set_of(lowered, origin->layer);
    return from.count == to.count &&
           memcmp(from.items, to.items, (size_t)from.count * sizeof *from.items) == 0;
}

void lowered_free_traffic(const struct lowered *lowered)
{
    const bool *is_free = lowered->mapping->platform->conventions.is_free;
    EACH (task, lowered->graph->tasks)
        if ((is_free[TRAFFIC_COLLECTIVES] && task->kind == TASK_COLLECTIVE) ||
            (is_free[TRAFFIC_RESHARDS] && is_reshard_within_a_set(lowered, task)))
            task->kind = TASK_JOIN;
}
