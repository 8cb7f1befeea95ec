/* Emits the transfers that bring streamed weights and spilled activations from an accelerator's store. */
#include "mapping/lower/lowering.h"

/* What a shard loads from its store, in the order in which it does. The rows of a table come last, since the
 * activations pick them. */
enum load_kind { LOAD_WEIGHTS, LOAD_ACTIVATIONS, LOAD_PICKED_ROWS, LOAD_KIND_COUNT };

static enum load_kind load_kind_of(const struct layer_shards *shards, int s, int input)
{
    const struct access need = shards->items[s].needs[input];
    if (shards->workload->tensors.items[need.tensor].kind != TENSOR_WEIGHT)
        return LOAD_ACTIVATIONS;
    return shard_load_bytes(shards, &shards->items[s], input) < access_bytes(shards->workload, need)
               ? LOAD_PICKED_ROWS
               : LOAD_WEIGHTS;
}

/* The load also waits for the inputs that are not loaded. */
static int emit_picked_rows(struct lowering *lowering, int layer, int s, int input, int store)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const struct shard *shard = &placement->shards.items[s];
    const int input_count = placement->shards.layer->inputs.count;
    const int task =
        add_transfer(lowering, store, shard_accelerator(placement, s),
                     &(struct origin){ORIGIN_MOVE, layer, .tile = shard->tile, .data = shard->needs[input],
                                      .is_transient = true, .input = input});
    lowering->lowered->graph->tasks.items[task].transfer.bytes =
        shard_load_bytes(&placement->shards, shard, input);
    for (int other = 0; other < input_count; other++)
        if (shard_demand(placement, s, other) != NONE)
            wait_for_demand(lowering, task, shard->needs[other].tensor, shard_demand(placement, s, other));
    return task;
}

/* An accelerator loads one tensor at a time, so that the next layer's do not slow this one's. */
static int emit_load(struct lowering *lowering, struct table *batch, int layer, int s, int input)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const int accelerator = shard_accelerator(placement, s);
    const struct access need = placement->shards.items[s].needs[input];
    const int spill = placement->spills[s * placement->shards.layer->inputs.count + input];
    const struct shard_id gate = placement->gates[s];
    const int store = platform_backing_store(lowering->mapping->platform, accelerator);
    const int task =
        load_kind_of(&placement->shards, s, input) != LOAD_PICKED_ROWS
            ? add_delivery(lowering, batch, store, accelerator,
                           &(struct origin){ORIGIN_MOVE, layer, .data = need, .is_transient = true})
            : emit_picked_rows(lowering, layer, s, input, store);
    if (spill != NONE)
        wait_for_demand(lowering, task, need.tensor, spill);
    wait_for(lowering, task,
             gate.layer == NONE ? NONE : in_this_block(lowering, lowering->computed[gate.layer][gate.shard]));
    wait_for(lowering, task, in_this_block(lowering, lowering->last_stream[accelerator]));
    lowering->last_stream[accelerator] = task;
    return task;
}

void emit_loads(struct lowering *lowering, int layer, int_list *awaited)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    for (enum load_kind kind = 0; placement->gates && kind < LOAD_KIND_COUNT; kind++) {
        for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
            struct table batch = {0};
            for (int s = 0; s < placement->shards.count; s++)
                if (shard_demand(placement, s, input) == NONE &&
                    load_kind_of(&placement->shards, s, input) == kind)
                    PUSH(&lowering->tables, &awaited[s], emit_load(lowering, &batch, layer, s, input));
        }
    }
}
