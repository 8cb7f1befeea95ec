/* Peak memory in inference. Time is counted in steps, one for each layer in the workload's order. Whatever
 * takes memory has a live range: so many bytes on one node, from one step to another. A tensor lives
 * from its producer's step to its last reader's. A sweep over the steps finds each node's peak. */
#include "mapping/memory/rules.h"
#include "mapping/plan/plan.h"
#include "sim/base/number.h"

enum content { CONTENT_WEIGHTS, CONTENT_ACTIVATIONS, CONTENT_BUFFERS };

struct change {
    int node;
    enum content content;
    int tensor;
    int64_t bytes;
};

typedef LIST(struct change) change_list;

struct liveness {
    const struct plan *plan;
    const struct workload *workload;
    int last_step;
    change_list *changes; /* by the step at whose start they happen */
    int **held_until;     /* by layer and shard: the last step that uses its output */
    int *spilled_until;   /* by tensor: the last step that loads it from a store */
    bool *is_kept;        /* by tensor: an output that stays where it is made */
    struct arena *arena;
};

static void add_live_range(struct liveness *liveness, int node, enum content content, int tensor,
                           int64_t bytes, int first, int last)
{
    const struct node *holder = &liveness->plan->mapping->platform->nodes.items[node];
    const bool is_unlimited = holder->kind != NODE_ACCELERATOR && holder->memory_bytes == 0;
    if (bytes == 0 || first > last || is_unlimited)
        return;
    PUSH(liveness->arena, &liveness->changes[first], (struct change){node, content, tensor, bytes});
    PUSH(liveness->arena, &liveness->changes[last + 1], (struct change){node, content, tensor, -bytes});
}

static void extend(int *until, int step)
{
    if (step > *until)
        *until = step;
}

/* Weights stay throughout. Each micro-batch has a state of its own. */
static void charge_weights(struct liveness *liveness, int node, int t, struct region region)
{
    const struct tensor *tensor = &liveness->workload->tensors.items[t];
    const int copies = tensor->is_state ? liveness->plan->mapping->run_settings.microbatches : 1;
    add_live_range(liveness, node, CONTENT_WEIGHTS, t, tensor_bytes(tensor, region_volume(region)) * copies,
                   0, liveness->last_step);
}

/* Charges what arrives, and works out how long the producer's shards must keep what they hold. */
static void charge_tensor(struct liveness *liveness, int t)
{
    const struct tensor *tensor = &liveness->workload->tensors.items[t];
    const struct tensor_traffic *traffic = &liveness->plan->traffic[t];
    const int first = tensor->producer == NONE ? 0 : tensor->producer;
    int *held_until = tensor->producer == NONE ? NULL : liveness->held_until[tensor->producer];
    int *move_until = NEW_ARRAY(liveness->arena, int, traffic->moves.count);
    int *gather_until = NEW_ARRAY(liveness->arena, int, traffic->gathers.count);
    EACH (demand, traffic->demands) {
        const int step = demand->layer == NONE ? first : demand->layer;
        if (held_until && demand->own_shard != NONE)
            extend(&held_until[demand->own_shard], step);
        EACH (move, demand->moves)
            extend(&move_until[*move], step);
        EACH (gather, demand->gathers)
            extend(&gather_until[*gather], step);
    }
    for (int m = 0; m < traffic->moves.count; m++) {
        const struct move *move = &traffic->moves.items[m];
        const int64_t bytes = tensor_bytes(tensor, region_volume(move->region));
        if (tensor->kind == TENSOR_WEIGHT)
            charge_weights(liveness, move->to, t, move->region);
        else
            add_live_range(liveness, move->to, CONTENT_ACTIVATIONS, t, bytes, first,
                           move->to < liveness->plan->mapping->platform->accelerator_count
                               ? move_until[m]
                               : liveness->spilled_until[t]);
        if (held_until)
            extend(&held_until[move->holder], move_until[m]);
    }
    for (int g = 0; g < traffic->gathers.count; g++) {
        const struct gather *gather = &traffic->gathers.items[g];
        EACH (slice, gather->slices) {
            const struct demand *own = &traffic->demands.items[*slice];
            const int64_t whole = region_volume(gather->region);
            const int64_t own_volume = region_volume(own->region);
            add_live_range(liveness, own->node, CONTENT_ACTIVATIONS, t,
                           tensor_bytes(tensor, whole - own_volume), first, gather_until[g]);
            add_live_range(liveness, own->node, CONTENT_ACTIVATIONS, t, tensor_bytes(tensor, own_volume),
                           own->layer + 1, gather_until[g]);
        }
    }
}

/* An activation or a norm overwrites its input if nothing reads that later. */
static bool works_in_place(const struct liveness *liveness, int layer, int shard)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    if (!inference_can_work_in_place(placement->shards.layer) || shard_demand(placement, shard, 0) == NONE)
        return false;
    const int tensor = placement->shards.items[shard].needs[0].tensor;
    const struct demand *demand =
        &liveness->plan->traffic[tensor].demands.items[shard_demand(placement, shard, 0)];
    const int producer = liveness->workload->tensors.items[tensor].producer;
    return demand->own_shard != NONE && demand->moves.count == 0 && demand->gathers.count == 0 &&
           liveness->held_until[producer][demand->own_shard] == layer;
}

static void charge_shard(struct liveness *liveness, int layer, int s)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    const struct shard *shard = &shards->items[s];
    const struct tensor *output = &liveness->workload->tensors.items[shards->layer->output.tensor];
    const int accelerator = shard_accelerator(placement, s);

    const int64_t held = tensor_bytes(output, region_volume(shard->held));
    add_live_range(liveness, accelerator, CONTENT_ACTIVATIONS, shards->layer->output.tensor, held,
                   layer + works_in_place(liveness, layer, s), liveness->held_until[layer][s]);
    if (liveness->is_kept[shards->layer->output.tensor]) /* the outputs of the micro-batches before */
        add_live_range(liveness, accelerator, CONTENT_ACTIVATIONS, shards->layer->output.tensor,
                       held * (liveness->plan->mapping->run_settings.microbatches - 1), 0,
                       liveness->last_step);
    add_live_range(liveness, accelerator, CONTENT_BUFFERS, shards->layer->output.tensor,
                   plan_made_bytes(liveness->plan, layer, s) - held, layer, layer);
    if (shards->shared_input != NONE)
        add_live_range(liveness, accelerator, CONTENT_BUFFERS, shard->needs[shards->shared_input].tensor,
                       shard_ring_buffer_bytes(shards, shard, liveness->arena), layer, layer);
    for (int input = 0; input < shards->layer->inputs.count; input++) {
        const int producer = liveness->workload->tensors.items[shard->needs[input].tensor].producer;
        if (shard_demand(placement, s, input) == NONE)
            add_live_range(liveness, accelerator, CONTENT_BUFFERS, shard->needs[input].tensor,
                           shard_load_bytes(shards, shard, input),
                           (int)max_int64(placement->gates[s].layer, producer) + 1, layer);
    }
}

/* Notes how long a shard's loads keep activations in its store, and adds its weights to `streamed`, which is
 * by tensor, if that store is `memory`. */
static void note_loads(struct liveness *liveness, int layer, int s, int memory, struct region *streamed)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    if (platform_backing_store(liveness->plan->mapping->platform, shard_accelerator(placement, s)) != memory)
        return;
    for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
        const struct access need = placement->shards.items[s].needs[input];
        if (shard_demand(placement, s, input) != NONE)
            continue;
        if (liveness->workload->tensors.items[need.tensor].kind == TENSOR_WEIGHT)
            streamed[need.tensor] = region_union(streamed[need.tensor], need.region, liveness->arena);
        else
            extend(&liveness->spilled_until[need.tensor], layer);
    }
}

/* A memory holds, once each, the weights that are streamed from it. */
static void charge_store(struct liveness *liveness, int memory)
{
    const struct workload *workload = liveness->workload;
    struct region *streamed = NEW_ARRAY(liveness->arena, struct region, workload->tensors.count);
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const struct placement *placement = &liveness->plan->placements[layer];
        for (int s = 0; placement->gates && s < placement->shards.count; s++)
            note_loads(liveness, layer, s, memory, streamed);
    }
    for (int t = 0; t < workload->tensors.count; t++)
        charge_weights(liveness, memory, t, streamed[t]);
}

static void init_liveness(struct liveness *liveness)
{
    const struct mapping *mapping = liveness->plan->mapping;
    const struct workload *workload = liveness->workload;
    liveness->changes = NEW_ARRAY(liveness->arena, change_list, workload->layers.count + 1);
    liveness->spilled_until = NEW_ARRAY(liveness->arena, int, workload->tensors.count);
    liveness->is_kept = NEW_ARRAY(liveness->arena, bool, workload->tensors.count);
    for (int t = 0; t < workload->tensors.count; t++)
        if (workload->tensors.items[t].is_output && mapping->platform->host == NONE)
            liveness->is_kept[source_tensor(workload, mapping->layers, t)] = true;
    liveness->held_until = NEW_ARRAY(liveness->arena, int *, workload->layers.count);
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const int count = liveness->plan->placements[layer].shards.count;
        const bool is_kept = liveness->is_kept[workload->layers.items[layer].output.tensor];
        liveness->held_until[layer] = NEW_ARRAY(liveness->arena, int, count);
        for (int s = 0; s < count; s++)
            liveness->held_until[layer][s] = is_kept ? liveness->last_step : layer;
    }
}

static void apply(struct memory_use *use, const struct change *change)
{
    int64_t *const parts[] = {&use->weight_bytes, &use->activation_bytes, &use->buffer_bytes};
    *parts[change->content] += change->bytes;
    use->peak_bytes += change->bytes;
}

/* Only a message needs this, so it is found only for the node that is furthest over. */
static void find_largest_tensor(const struct liveness *liveness, struct memory_use *peaks)
{
    int worst = 0;
    if (memory_excess(liveness->plan->mapping->platform, peaks, &worst) <= 0)
        return;
    struct memory_use *peak = &peaks[worst];
    int64_t *held_bytes = NEW_ARRAY(liveness->arena, int64_t, liveness->workload->tensors.count);
    for (int step = 0; step <= peak->layer; step++)
        EACH (change, liveness->changes[step])
            held_bytes[change->tensor] += change->node == worst ? change->bytes : 0;
    for (int tensor = 0; tensor < liveness->workload->tensors.count; tensor++)
        peak->largest_tensor =
            held_bytes[tensor] > held_bytes[peak->largest_tensor] ? tensor : peak->largest_tensor;
    peak->largest_bytes = held_bytes[peak->largest_tensor];
}

static const struct memory_use *find_peaks(const struct liveness *liveness, struct arena *arena)
{
    const int count = memory_use_count(liveness->plan->mapping->platform);
    struct memory_use *peaks = NEW_ARRAY(arena, struct memory_use, count);
    struct memory_use *now = NEW_ARRAY(liveness->arena, struct memory_use, count);
    for (int a = 0; a < count; a++)
        peaks[a].layer = NONE;
    for (int step = 0; step <= liveness->last_step; step++) {
        EACH (change, liveness->changes[step])
            apply(&now[change->node], change);
        EACH (change, liveness->changes[step]) {
            if (now[change->node].peak_bytes > peaks[change->node].peak_bytes) {
                peaks[change->node] = now[change->node];
                peaks[change->node].layer = step;
            }
        }
    }
    find_largest_tensor(liveness, peaks);
    return peaks;
}

const struct memory_use *memory_measure_inference(const struct plan *plan, struct arena *arena)
{
    const struct workload *workload = plan->workload;
    struct arena scratch = {0};
    struct liveness liveness = {plan, workload, workload->layers.count - 1, .arena = &scratch};
    init_liveness(&liveness);
    EACH (memory, plan->mapping->platform->memories)
        if (plan->mapping->platform->nodes.items[*memory].memory_bytes > 0)
            charge_store(&liveness, *memory);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        charge_tensor(&liveness, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        for (int s = 0; s < plan->placements[layer].shards.count; s++)
            charge_shard(&liveness, layer, s);
    const struct memory_use *peaks = find_peaks(&liveness, arena);
    arena_free(&scratch);
    return peaks;
}
