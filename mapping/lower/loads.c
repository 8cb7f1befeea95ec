/* Emits the transfers that a shard loads: see struct fetch. */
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
                                      .lifetime = LASTS_ITS_PASS, .input = input});
    lowering->lowered->graph->tasks.items[task].transfer.bytes =
        shard_load_bytes(&placement->shards, shard, input);
    for (int other = 0; other < input_count; other++)
        if (shard_demand(placement, s, other) != NONE)
            wait_for_demand(lowering, task, shard->needs[other].tensor, shard_demand(placement, s, other));
    return task;
}

void reset_load_queues(struct lowering *lowering)
{
    const int count = LOAD_QUEUE_COUNT * lowering->mapping->platform->accelerator_count;
    lowering->load_queues = NEW_ARRAY(&lowering->tables, struct load_queue, count);
    for (int q = 0; q < count; q++)
        lowering->load_queues[q] = (struct load_queue){NONE, NONE};
}

/* Loads queue, so that the next layer's do not slow this one's. */
static void enqueue(struct lowering *lowering, struct load_queue *queue, int task)
{
    wait_for(lowering, task, in_this_block(lowering, queue->last));
    *queue = (struct load_queue){queue->first == NONE ? task : queue->first, task};
}

void chain_load_queues(struct lowering *lowering)
{
    for (int q = 0; q < LOAD_QUEUE_COUNT * lowering->mapping->platform->accelerator_count; q++)
        if (lowering->load_queues[q].first != NONE)
            task_graph_depend(lowering->lowered->graph, lowering->load_queues[q].last,
                              lowering->load_queues[q].first, 1);
}

static int emit_load(struct lowering *lowering, struct table *batch, int layer, int s, int input)
{
    const struct placement *placement = &lowering->plan->placements[layer];
    const int accelerator = shard_accelerator(placement, s);
    const struct access need = placement->shards.items[s].needs[input];
    const struct fetch *fetch = shard_fetch(placement, s, input);
    const struct shard_id gate = placement->gates[s];
    const bool is_prefetched = shard_prefetches(lowering->plan, layer, s, input);
    const int task =
        load_kind_of(&placement->shards, s, input) != LOAD_PICKED_ROWS
            ? add_delivery(lowering, batch, fetch->from, accelerator,
                           &(struct origin){ORIGIN_MOVE, layer, .data = need, .lifetime = LASTS_ITS_PASS})
            : emit_picked_rows(lowering, layer, s, input, fetch->from);
    if (fetch->spill != NONE)
        wait_for_demand(lowering, task, need.tensor, fetch->spill);
    if (gate.layer != NONE && !is_prefetched)
        wait_for(lowering, task, in_this_block(lowering, lowering->computed[gate.layer][gate.shard]));
    enqueue(lowering, &lowering->load_queues[LOAD_QUEUE_COUNT * accelerator + is_prefetched], task);
    wait_for_room(lowering, task, accelerator, room_load_start(lowering, layer, s, input));
    hold_room(lowering, task, fetch->from, shard_step(placement, s));
    return task;
}

void emit_loads(struct lowering *lowering, struct step step, int_list *awaited)
{
    const struct placement *placement = &lowering->plan->placements[step.layer];
    const struct turn_shards *turn = &placement->shards.turns.items[step.turn];
    for (enum load_kind kind = 0; placement->fetches && kind < LOAD_KIND_COUNT; kind++) {
        for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
            struct table batch = {0};
            for (int s = turn->first; s < turn->end; s++)
                if (shard_fetch(placement, s, input)->first == s &&
                    load_kind_of(&placement->shards, s, input) == kind)
                    PUSH(&lowering->tables, &awaited[s], emit_load(lowering, &batch, step.layer, s, input));
        }
    }
}
