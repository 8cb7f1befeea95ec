/* A reshard is a direct transfer of an activation from the layer that makes it to one that reads it. Halos
 * are reshards. Passes of shared shards, and the traffic of a backing store, are never free. */
#include <string.h>

#include "mapping/lower/lowering.h"

/* A layer with nothing to follow runs in the first set. */
static int_list set_of(const struct plan *plan, int layer)
{
    const int leader = plan->staging->layer_leaders[layer];
    return plan->mapping->sets.items[leader == NONE ? 0 : plan->mapping->layers[leader].set];
}

bool move_is_free(const struct plan *plan, int tensor, const struct move *move)
{
    const int producer = plan->workload->tensors.items[tensor].producer;
    if (!plan->mapping->platform->conventions.is_free[TRAFFIC_RESHARDS] || producer == NONE ||
        move->reader == NONE)
        return false;
    const int_list from = set_of(plan, producer);
    const int_list to = set_of(plan, move->reader);
    return from.count == to.count &&
           memcmp(from.items, to.items, (size_t)from.count * sizeof *from.items) == 0;
}

void lowered_free_traffic(const struct lowered *lowered)
{
    const bool frees_collectives = lowered->mapping->platform->conventions.is_free[TRAFFIC_COLLECTIVES];
    EACH (task, lowered->graph->tasks)
        if ((task->kind == TASK_COLLECTIVE && frees_collectives) ||
            (task->kind == TASK_TRANSFER && lowered->origins.items[task->origin].is_free))
            task->kind = TASK_JOIN;
}
