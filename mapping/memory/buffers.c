/* Goes through the tensors, for what arrives and how long each producer must keep its part, and then through
 * the shards, for what they make and load. */
#include "mapping/memory/buffers.h"

#include <assert.h>

#include "mapping/memory/rules.h"
#include "sim/base/number.h"

/* What one shard holds of its layer's output. */
struct holding_span {
    int until;  /* the last step that uses it; NONE if nothing does */
    int uses;   /* demands and moves */
    int buffer; /* or NONE */
};

struct liveness {
    const struct plan *plan;
    const struct workload *workload;
    int last_step;
    struct buffers buffers;
    struct holding_span **held; /* by layer and shard */
    int *spilled_until;         /* by tensor: the last step that loads it from a store */
    bool *is_kept;              /* by tensor: an output that stays where it is made */
    early_load_list early_loads;
    struct arena *arena;
};

/* Returns the buffer's number, or NONE if it takes no memory that has a limit. */
static int add_buffer(struct liveness *liveness, struct buffer buffer)
{
    const struct node *holder = &liveness->plan->mapping->platform->nodes.items[buffer.node];
    const bool is_unlimited = holder->kind != NODE_ACCELERATOR && holder->memory_bytes == 0;
    if (buffer.bytes == 0 || buffer.first > buffer.last || is_unlimited)
        return NONE;
    PUSH(liveness->arena, &liveness->buffers, buffer);
    return liveness->buffers.count - 1;
}

static void extend(int *until, int step)
{
    if (step > *until)
        *until = step;
}

static void use_until(struct holding_span *held, int step)
{
    extend(&held->until, step);
    held->uses++;
}

/* Weights stay throughout. Each micro-batch has a state of its own. */
static void charge_weights(struct liveness *liveness, int node, int t, struct region region)
{
    const struct tensor *tensor = &liveness->workload->tensors.items[t];
    const int copies = tensor->is_state ? liveness->plan->mapping->run_settings.microbatches : 1;
    add_buffer(liveness,
               (struct buffer){node, CONTENT_WEIGHTS, t, tensor_bytes(tensor, region_volume(region)) * copies,
                               0, liveness->last_step, true});
}

/* With overlap, what a shard has made may travel during its member's next turn. */
static int leaving_step(const struct plan *plan, int layer, int shard)
{
    const struct placement *placement = &plan->placements[layer];
    const int next = placement->shards.items[shard].next;
    return shard_step(placement, next != NONE && plan->mapping->overlap ? next : shard);
}

int shard_reduced_by(const struct plan *plan, int layer, int shard)
{
    const struct placement *placement = &plan->placements[layer];
    return placement->shards.reductions.count > 0 ? leaving_step(plan, layer, shard)
                                                  : shard_step(placement, shard);
}

/* `read_until` is NONE for a move to the host or a store. A member's last turn is kept until it is read. */
static int sending_step(const struct plan *plan, int producer, int holder, int read_until)
{
    const int leaving = leaving_step(plan, producer, holder);
    if (read_until == NONE)
        return leaving;
    return plan->placements[producer].shards.items[holder].next == NONE ? read_until
                                                                        : (int)min_int64(read_until, leaving);
}

/* `read_until` has, by move, the last step that reads it. */
static void charge_moves(struct liveness *liveness, int t, const int *read_until)
{
    const struct plan *plan = liveness->plan;
    const struct tensor *tensor = &liveness->workload->tensors.items[t];
    const struct tensor_traffic *traffic = &plan->traffic[t];
    int *sent_by = liveness->buffers.sent_by[t] = NEW_ARRAY(liveness->arena, int, traffic->moves.count);
    for (int m = 0; m < traffic->moves.count; m++) {
        const struct move *move = &traffic->moves.items[m];
        const int first =
            move->holder == NONE ? 0 : shard_step(&plan->placements[tensor->producer], move->holder);
        const int last = move->to < plan->mapping->platform->accelerator_count ? read_until[m]
                                                                               : liveness->spilled_until[t];
        if (tensor->kind == TENSOR_WEIGHT)
            charge_weights(liveness, move->to, t, move->region);
        else
            add_buffer(liveness,
                       (struct buffer){move->to, CONTENT_ACTIVATIONS, t,
                                       tensor_bytes(tensor, region_volume(move->region)), first, last});
        if (move->holder == NONE)
            continue;
        sent_by[m] = sending_step(plan, tensor->producer, move->holder, read_until[m]);
        use_until(&liveness->held[tensor->producer][move->holder], sent_by[m]);
    }
}

/* A member's own slice is counted where it came from, until the gather's first reader has run. */
static void charge_gathers(struct liveness *liveness, int t, const int *read_until)
{
    const struct plan *plan = liveness->plan;
    const struct tensor *tensor = &liveness->workload->tensors.items[t];
    const struct tensor_traffic *traffic = &plan->traffic[t];
    const int first = tensor->producer == NONE ? 0 : plan->placements[tensor->producer].steps[0];
    for (int g = 0; g < traffic->gathers.count; g++) {
        const struct gather *gather = &traffic->gathers.items[g];
        EACH (slice, gather->slices) {
            const struct demand *own = &traffic->demands.items[*slice];
            const int64_t own_volume = region_volume(own->region);
            add_buffer(liveness,
                       (struct buffer){own->node, CONTENT_ACTIVATIONS, t,
                                       plan_gathered_bytes(plan, t, gather, *slice), first, read_until[g]});
            add_buffer(liveness,
                       (struct buffer){own->node, CONTENT_ACTIVATIONS, t, tensor_bytes(tensor, own_volume),
                                       plan->placements[own->layer].steps[0] + 1, read_until[g]});
        }
    }
}

static int *no_steps(struct liveness *liveness, int count)
{
    int *steps = NEW_ARRAY(liveness->arena, int, count);
    for (int i = 0; i < count; i++)
        steps[i] = NONE;
    return steps;
}

static void charge_tensor(struct liveness *liveness, int t)
{
    const int producer = liveness->workload->tensors.items[t].producer;
    const struct tensor_traffic *traffic = &liveness->plan->traffic[t];
    int *move_until = no_steps(liveness, traffic->moves.count);
    int *gather_until = no_steps(liveness, traffic->gathers.count);
    EACH (demand, traffic->demands) {
        if (demand->layer == NONE)
            continue;
        const int step = liveness->plan->placements[demand->layer].steps[demand->last_turn];
        EACH (own, demand->own_shards)
            use_until(&liveness->held[producer][*own], step);
        EACH (move, demand->moves)
            extend(&move_until[*move], step);
        EACH (gather, demand->gathers)
            extend(&gather_until[*gather], step);
    }
    charge_moves(liveness, t, move_until);
    charge_gathers(liveness, t, gather_until);
}

/* Returns the holding that an activation or a norm may overwrite, as nothing reads it later; or NULL. */
static const struct holding_span *overwritten(const struct liveness *liveness, int layer, int shard)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    if (!inference_can_work_in_place(placement->shards.layer) || shard_demand(placement, shard, 0) == NONE)
        return NULL;
    const int tensor = placement->shards.items[shard].needs[0].tensor;
    const struct demand *demand =
        &liveness->plan->traffic[tensor].demands.items[shard_demand(placement, shard, 0)];
    if (demand->own_shards.count != 1 || demand->moves.count > 0 || demand->gathers.count > 0)
        return NULL;
    const struct holding_span *held =
        &liveness->held[liveness->workload->tensors.items[tensor].producer][demand->own_shards.items[0]];
    return held->until == shard_step(placement, shard) ? held : NULL;
}

/* Where tasks wait for room, a buffer is overwritten only by its one user, and it then simply lives on. */
static int charge_output(struct liveness *liveness, int layer, int s, struct buffer output)
{
    const struct holding_span *input = overwritten(liveness, layer, s);
    if (!liveness->plan->waits_for_room) {
        output.first += input != NULL;
        return add_buffer(liveness, output);
    }
    if (!input || input->uses > 1 || input->buffer == NONE)
        return add_buffer(liveness, output);
    assert(liveness->buffers.items);
    if (liveness->buffers.items[input->buffer].bytes != output.bytes)
        return add_buffer(liveness, output);
    liveness->buffers.items[input->buffer].last = output.last;
    return input->buffer;
}

static void charge_made(struct liveness *liveness, int layer, int s)
{
    const struct plan *plan = liveness->plan;
    const struct placement *placement = &plan->placements[layer];
    const struct shard *shard = &placement->shards.items[s];
    const int tensor = placement->shards.layer->output.tensor;
    const int accelerator = shard_accelerator(placement, s);
    const int64_t bytes = access_bytes(liveness->workload, (struct access){tensor, shard->held});
    const int first = shard_step(placement, shard->opener);
    const int reduced_by = shard_reduced_by(plan, layer, s);
    struct holding_span *held = &liveness->held[layer][s];
    held->until = held->until == NONE ? reduced_by : held->until;
    held->buffer =
        charge_output(liveness, layer, s,
                      (struct buffer){accelerator, CONTENT_ACTIVATIONS, tensor, bytes, first, held->until});
    if (liveness->is_kept[tensor]) /* the outputs of the micro-batches before */
        add_buffer(liveness, (struct buffer){accelerator, CONTENT_ACTIVATIONS, tensor,
                                             bytes * (plan->mapping->run_settings.microbatches - 1), 0,
                                             liveness->last_step, true});
    add_buffer(liveness,
               (struct buffer){accelerator, CONTENT_TRANSIENT, tensor,
                               max_int64(0, plan_made_bytes(plan, layer, s) - bytes), first, reduced_by});
}

bool shard_prefetches(const struct plan *plan, int layer, int shard, int input)
{
    const struct layer_shards *shards = &plan->placements[layer].shards;
    const struct access need = shards->items[shard].needs[input];
    return plan->mapping->prefetch && plan->workload->tensors.items[need.tensor].kind == TENSOR_WEIGHT &&
           shard_load_bytes(shards, &shards->items[shard], input) == access_bytes(plan->workload, need);
}

/* A load begins once it has a free buffer and, if it is of an activation, once that has been made. */
static int load_start(const struct plan *plan, int layer, int s, int input)
{
    const struct placement *placement = &plan->placements[layer];
    const struct shard_id gate = placement->gates[s];
    const int tensor = placement->shards.items[s].needs[input].tensor;
    const int spill = shard_fetch(placement, s, input)->spill;
    int before = gate.layer == NONE ? NONE : shard_step(&plan->placements[gate.layer], gate.shard);
    const int turn = spill == NONE ? NONE : demand_source_turn(plan, tensor, spill);
    if (turn != NONE)
        extend(&before, plan->placements[plan->workload->tensors.items[tensor].producer].steps[turn]);
    return before + 1;
}

static void charge_load(struct liveness *liveness, int layer, int s, int input)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    int *start = &liveness->buffers.load_starts[layer][s * shards->layer->inputs.count + input];
    *start = load_start(liveness->plan, layer, s, input);
    const int buffer =
        add_buffer(liveness, (struct buffer){shard_accelerator(placement, s), CONTENT_TRANSIENT,
                                             shards->items[s].needs[input].tensor,
                                             shard_load_bytes(shards, &shards->items[s], input), *start,
                                             shard_step(placement, shard_fetch(placement, s, input)->last)});
    if (buffer != NONE && shard_prefetches(liveness->plan, layer, s, input))
        PUSH(liveness->arena, &liveness->early_loads, (struct early_load){buffer, start});
}

static void charge_step(struct liveness *liveness, int step)
{
    const int layer = liveness->plan->steps.items[step].layer;
    const struct placement *placement = &liveness->plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    if (shards->count == 0)
        return;
    const int t = liveness->plan->steps.items[step].turn;
    const struct turn_shards *turn = &shards->turns.items[t];
    const bool is_closing =
        mesh_last_turn(&shards->mesh, dimensions_of_kind(shards->layer, DIMENSION_REDUCED), t) == t;
    for (int s = turn->first; s < turn->end; s++) {
        const struct shard *shard = &shards->items[s];
        if (is_closing)
            charge_made(liveness, layer, s);
        if (shards->shared_input != NONE)
            add_buffer(liveness,
                       (struct buffer){shard_accelerator(placement, s), CONTENT_TRANSIENT,
                                       shard->needs[shards->shared_input].tensor,
                                       shard_ring_buffer_bytes(shards, shard, liveness->plan->waits_for_room,
                                                               liveness->arena),
                                       step, step});
        for (int input = 0; placement->fetches && input < shards->layer->inputs.count; input++)
            if (shard_fetch(placement, s, input)->first == s)
                charge_load(liveness, layer, s, input);
    }
}

/* Notes how long a shard's loads keep activations in `memory`, and adds the weights that it loads from there
 * to `streamed`, which is by tensor. */
static void note_loads(struct liveness *liveness, int layer, int s, int memory, struct region *streamed)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
        const struct access need = placement->shards.items[s].needs[input];
        if (shard_fetch(placement, s, input)->from != memory)
            continue;
        if (liveness->workload->tensors.items[need.tensor].kind == TENSOR_WEIGHT)
            streamed[need.tensor] = region_union(streamed[need.tensor], need.region, liveness->arena);
        else
            extend(&liveness->spilled_until[need.tensor], shard_step(placement, s));
    }
}

/* A memory holds, once each, the weights that are streamed from it. */
static void charge_store(struct liveness *liveness, int memory)
{
    const struct workload *workload = liveness->workload;
    struct region *streamed = NEW_ARRAY(liveness->arena, struct region, workload->tensors.count);
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const struct placement *placement = &liveness->plan->placements[layer];
        for (int s = 0; placement->fetches && s < placement->shards.count; s++)
            note_loads(liveness, layer, s, memory, streamed);
    }
    for (int t = 0; t < workload->tensors.count; t++)
        charge_weights(liveness, memory, t, streamed[t]);
}

static void init_layer(struct liveness *liveness, int layer)
{
    const struct placement *placement = &liveness->plan->placements[layer];
    const struct layer *nest = &liveness->workload->layers.items[layer];
    const int count = placement->shards.count;
    const bool is_kept = liveness->is_kept[nest->output.tensor];
    liveness->held[layer] = NEW_ARRAY(liveness->arena, struct holding_span, count);
    for (int s = 0; s < count; s++)
        liveness->held[layer][s] = (struct holding_span){is_kept ? liveness->last_step : NONE, is_kept, NONE};
    if (placement->fetches)
        liveness->buffers.load_starts[layer] =
            NEW_ARRAY(liveness->arena, int, (int64_t)count * nest->inputs.count);
}

static void init_liveness(struct liveness *liveness)
{
    const struct mapping *mapping = liveness->plan->mapping;
    const struct workload *workload = liveness->workload;
    liveness->buffers.sent_by = NEW_ARRAY(liveness->arena, int *, workload->tensors.count);
    liveness->buffers.load_starts = NEW_ARRAY(liveness->arena, int *, workload->layers.count);
    liveness->spilled_until = NEW_ARRAY(liveness->arena, int, workload->tensors.count);
    liveness->is_kept = NEW_ARRAY(liveness->arena, bool, workload->tensors.count);
    for (int t = 0; t < workload->tensors.count; t++)
        if (workload->tensors.items[t].is_output && mapping->platform->host == NONE)
            liveness->is_kept[source_tensor(workload, mapping->layers, t)] = true;
    liveness->held = NEW_ARRAY(liveness->arena, struct holding_span *, workload->layers.count);
    for (int layer = 0; layer < workload->layers.count; layer++)
        init_layer(liveness, layer);
}

struct buffers buffers_of_plan(const struct plan *plan, struct arena *arena)
{
    struct liveness liveness = {plan, plan->workload, plan->steps.count - 1, .arena = arena};
    init_liveness(&liveness);
    EACH (memory, plan->mapping->platform->memories)
        if (plan->mapping->platform->nodes.items[*memory].memory_bytes > 0)
            charge_store(&liveness, *memory);
    for (int tensor = 0; tensor < plan->workload->tensors.count; tensor++)
        charge_tensor(&liveness, tensor);
    for (int step = 0; step < plan->steps.count; step++)
        charge_step(&liveness, step);
    if (liveness.early_loads.count > 0)
        prefetch_loads(plan, &liveness.buffers, liveness.early_loads, arena);
    return liveness.buffers;
}

struct buffer_events buffers_by_step(const struct buffers *buffers, int step_count, struct arena *arena)
{
    int_list *begun = NEW_ARRAY(arena, int_list, step_count);
    int_list *ended = NEW_ARRAY(arena, int_list, step_count);
    for (int b = 0; b < buffers->count; b++) {
        PUSH(arena, &begun[buffers->items[b].first], b);
        PUSH(arena, &ended[buffers->items[b].last], b);
    }
    return (struct buffer_events){begun, ended};
}
