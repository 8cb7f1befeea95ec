/* Emits the all-gathers of the weights that ZeRO partitions. Stages 1 and 2 gather each bucket once a step.
 * Stage 3 gathers a unit of layers before each use. */
#include "mapping/lower/lowering.h"

/* Returns one all-gather for each of ZeRO's groups in the bucket's team. */
static weight_gather_list gather_bucket(struct lowering *lowering, const struct bucket *bucket, int layer)
{
    const int size = zero_group_size(&lowering->mapping->run_settings, bucket->members.count);
    const struct origin origin = {ORIGIN_WEIGHTS, layer, NONE, .contents = bucket->contents,
                                  .lifetime = layer == NONE ? LASTS_THE_STEP : LASTS_ITS_UNIT};
    weight_gather_list gathers = {0};
    for (int first = 0; first < bucket->members.count; first += size) {
        const int_list group = {bucket->members.items + first, size, size};
        const struct weight_gather gather = {
            add_collective(lowering, COLLECTIVE_ALL_GATHER, group, bucket->weight_bytes, &origin), group};
        PUSH(&lowering->tables, &gathers, gather);
        EACH (content, bucket->contents)
            PUSH(&lowering->tables, &lowering->weight_gathers[content->tensor], gather);
    }
    return gathers;
}

/* A team gathers one bucket at a time. Before the step, those that the forward pass needs first go first. */
void emit_bucket_gathers(struct lowering *lowering, const int *updates)
{
    weight_gather_list *previous = NEW_ARRAY(&lowering->tables, weight_gather_list, lowering->team_count);
    for (int b = 0; b < lowering->buckets.count; b++) {
        const struct bucket *bucket = &lowering->buckets.items[updates ? b : lowering->buckets.count - 1 - b];
        const weight_gather_list gathers = gather_bucket(lowering, bucket, NONE);
        for (int g = 0; g < gathers.count; g++) {
            if (previous[bucket->team].count > 0)
                wait_for(lowering, gathers.items[g].task, previous[bucket->team].items[g].task);
            for (int m = 0; updates && m < gathers.items[g].members.count; m++)
                wait_for(lowering, gathers.items[g].task, updates[gathers.items[g].members.items[m]]);
        }
        previous[bucket->team] = gathers;
    }
}

/* Weights are gathered one unit ahead with overlap, and otherwise when the unit before has ended. `shard` is
 * the accelerator's of the layer, or NONE. */
static int gather_gate(const struct lowering *lowering, int layer, int accelerator, int shard)
{
    const bool prefetches =
        lowering->mapping->overlap && lowering->mapping->platform->stack->overlaps[OVERLAP_PREFETCH];
    const int recent = lowering->recent[accelerator].tasks[prefetches];
    if (in_this_block(lowering, recent) != NONE)
        return recent;
    return lowering->pass == PASS_FORWARD || shard == NONE ? NONE : lowering->computed[layer][shard];
}

static void add_weights_of(struct lowering *lowering, int layer, struct open_buckets *open,
                           struct table *added)
{
    const struct layer_shards *shards = &lowering->plan->placements[layer].shards;
    for (int input = 0; shards->count > 0 && input < shards->layer->inputs.count; input++) {
        const int tensor = shards->items[0].needs[input].tensor;
        if (!table_add(added, &lowering->scratch, &tensor, sizeof tensor))
            continue;
        lowering->weight_gathers[tensor].count = 0;
        EACH (part, lowering->plan->traffic[tensor].weight_parts)
            if (part->members.count > 1)
                bucket_add(lowering, open, tensor, part);
    }
}

static void gather_unit(struct lowering *lowering, int layer, const int *shard_of)
{
    const int *units = lowering->plan->staging->layer_units;
    struct open_buckets open = {0};
    struct table added = {0};
    for (int l = units[layer]; l < lowering->workload->layers.count && units[l] == units[layer]; l++)
        add_weights_of(lowering, l, &open, &added);
    EACH (bucket, open.buckets) {
        const weight_gather_list gathers = gather_bucket(lowering, bucket, layer);
        EACH (gather, gathers)
            EACH (member, gather->members)
                wait_for(lowering, gather->task, gather_gate(lowering, layer, *member, shard_of[*member]));
    }
}

/* Returns each accelerator's shard of the layer, or NONE. */
static const int *shards_by_accelerator(struct lowering *lowering, const struct placement *placement)
{
    const int count = lowering->mapping->platform->accelerator_count;
    arena_clear(&lowering->scratch);
    int *shard_of = NEW_ARRAY(&lowering->scratch, int, count);
    for (int a = 0; a < count; a++)
        shard_of[a] = NONE;
    for (int s = 0; s < placement->shards.count; s++)
        shard_of[shard_accelerator(placement, s)] = s;
    return shard_of;
}

/* A unit that is recomputed keeps its weights for the backward pass that follows. Every pass waits for the
 * gathers that open the step, which spares the checker a long search. */
void await_weights(struct lowering *lowering, int layer, int_list *awaited)
{
    const bool gathers_at_use = lowering->mapping->run_settings.zero == ZERO_WEIGHTS;
    if (!gathers_at_use && !mapping_gathers_weights_first(lowering->mapping))
        return;
    const struct placement *placement = &lowering->plan->placements[layer];
    const int *shard_of = shards_by_accelerator(lowering, placement);
    if (gathers_at_use && lowering->entered_unit != unit_visit(lowering, layer))
        gather_unit(lowering, layer, shard_of);
    lowering->entered_unit = unit_visit(lowering, layer);
    for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
        EACH (gather, lowering->weight_gathers[placement->shards.items[0].needs[input].tensor]) {
            EACH (member, gather->members) {
                int_list *own = shard_of[*member] == NONE ? NULL : &awaited[shard_of[*member]];
                if (own && int_list_find(*own, gather->task) == NONE)
                    PUSH(&lowering->tables, own, gather->task);
            }
        }
    }
}
