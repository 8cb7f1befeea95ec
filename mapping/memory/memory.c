/* Everything that takes room is a stay: so many bytes on one accelerator, from one layer's turn to another's.
 * A sweep over the turns finds each accelerator's peak. */
#include "mapping/memory/memory.h"

#include "mapping/plan/plan.h"
#include "sim/base/number.h"
#include "sim/io/quantity.h"

enum content { CONTENT_WEIGHTS, CONTENT_ACTIVATIONS, CONTENT_BUFFERS };

struct change {
    int accelerator;
    enum content content;
    int64_t bytes;
};

typedef LIST(struct change) change_list;

struct ledger {
    const struct plan *plan;
    const struct workload *workload;
    int last_turn;
    change_list *changes; /* by the turn at whose start they happen */
    int **held_until;     /* by layer and shard: the last turn that uses its output */
    bool *is_kept;        /* by tensor: an output that stays where it is made */
    struct arena *arena;
};

static void add_stay(struct ledger *ledger, int node, enum content content, int64_t bytes, int first,
                     int last)
{
    if (bytes == 0 || first > last || node >= ledger->plan->mapping->platform->accelerator_count)
        return;
    PUSH(ledger->arena, &ledger->changes[first], (struct change){node, content, bytes});
    PUSH(ledger->arena, &ledger->changes[last + 1], (struct change){node, content, -bytes});
}

static void extend(int *until, int turn)
{
    if (turn > *until)
        *until = turn;
}

/* Charges what arrives, and works out how long the producer's shards must keep what they hold. */
static void charge_flow(struct ledger *ledger, int t)
{
    const struct tensor *tensor = &ledger->workload->tensors.items[t];
    const struct flow *flow = &ledger->plan->flows[t];
    const int first = tensor->producer == NONE ? 0 : tensor->producer;
    int *held_until = tensor->producer == NONE ? NULL : ledger->held_until[tensor->producer];
    int *move_until = NEW_ARRAY(ledger->arena, int, flow->moves.count);
    int *gather_until = NEW_ARRAY(ledger->arena, int, flow->gathers.count);
    EACH (demand, flow->demands) {
        const int turn = demand->layer == NONE ? first : demand->layer;
        if (held_until && demand->own_shard != NONE)
            extend(&held_until[demand->own_shard], turn);
        EACH (move, demand->moves)
            extend(&move_until[*move], turn);
        EACH (gather, demand->gathers)
            extend(&gather_until[*gather], turn);
    }
    for (int m = 0; m < flow->moves.count; m++) {
        const struct move *move = &flow->moves.items[m];
        const int64_t bytes = tensor_bytes(tensor, region_volume(move->region));
        if (tensor->kind == TENSOR_WEIGHT)
            add_stay(ledger, move->to, CONTENT_WEIGHTS,
                     bytes * (tensor->is_state ? ledger->plan->mapping->run_settings.microbatches : 1), 0,
                     ledger->last_turn);
        else
            add_stay(ledger, move->to, CONTENT_ACTIVATIONS, bytes, first, move_until[m]);
        if (held_until)
            extend(&held_until[move->holder], move_until[m]);
    }
    for (int g = 0; g < flow->gathers.count; g++) {
        const struct gather *gather = &flow->gathers.items[g];
        EACH (slice, gather->slices) {
            const struct demand *own = &flow->demands.items[*slice];
            const int64_t whole = region_volume(gather->region);
            const int64_t own_volume = region_volume(own->region);
            add_stay(ledger, own->node, CONTENT_ACTIVATIONS, tensor_bytes(tensor, whole - own_volume), first,
                     gather_until[g]);
            add_stay(ledger, own->node, CONTENT_ACTIVATIONS, tensor_bytes(tensor, own_volume), own->layer + 1,
                     gather_until[g]);
        }
    }
}

/* An activation or a norm overwrites its input if nothing reads that later. */
static bool works_in_place(const struct ledger *ledger, int layer, int shard)
{
    const struct placement *placement = &ledger->plan->placements[layer];
    const enum work_kind work = placement->spread.layer->work;
    if ((work != WORK_ACTIVATION && work != WORK_NORM) || shard_demand(placement, shard, 0) == NONE)
        return false;
    const int tensor = placement->spread.shards.items[shard].needs[0].tensor;
    const struct demand *demand =
        &ledger->plan->flows[tensor].demands.items[shard_demand(placement, shard, 0)];
    const int producer = ledger->workload->tensors.items[tensor].producer;
    return demand->own_shard != NONE && demand->moves.count == 0 && demand->gathers.count == 0 &&
           ledger->held_until[producer][demand->own_shard] == layer;
}

static void charge_shard(struct ledger *ledger, int layer, int s)
{
    const struct placement *placement = &ledger->plan->placements[layer];
    const struct spread *spread = &placement->spread;
    const struct shard *shard = &spread->shards.items[s];
    const struct tensor *output = &ledger->workload->tensors.items[spread->layer->output.tensor];
    const int accelerator = shard_accelerator(placement, s);

    const int64_t held = tensor_bytes(output, region_volume(shard->held));
    add_stay(ledger, accelerator, CONTENT_ACTIVATIONS, held, layer + works_in_place(ledger, layer, s),
             ledger->held_until[layer][s]);
    if (ledger->is_kept[spread->layer->output.tensor]) /* the outputs of the micro-batches before */
        add_stay(ledger, accelerator, CONTENT_ACTIVATIONS,
                 held * (ledger->plan->mapping->run_settings.microbatches - 1), 0, ledger->last_turn);
    add_stay(ledger, accelerator, CONTENT_BUFFERS, tensor_bytes(output, region_volume(shard->made)) - held,
             layer, layer);
    if (spread->shared_input != NONE)
        add_stay(ledger, accelerator, CONTENT_BUFFERS, shard_ring_buffer_bytes(spread, shard, ledger->arena),
                 layer, layer);
    for (int input = 0; input < spread->layer->inputs.count; input++) {
        const int producer = ledger->workload->tensors.items[shard->needs[input].tensor].producer;
        if (shard_demand(placement, s, input) == NONE)
            add_stay(ledger, accelerator, CONTENT_BUFFERS,
                     access_bytes(ledger->workload, shard->needs[input]),
                     (int)max_int64(placement->gates[s].layer, producer) + 1, layer);
    }
}

static void open_ledger(struct ledger *ledger)
{
    const struct mapping *mapping = ledger->plan->mapping;
    const struct workload *workload = ledger->workload;
    ledger->changes = NEW_ARRAY(ledger->arena, change_list, workload->layers.count + 1);
    ledger->is_kept = NEW_ARRAY(ledger->arena, bool, workload->tensors.count);
    for (int t = 0; t < workload->tensors.count; t++)
        if (workload->tensors.items[t].is_output && mapping->platform->host == NONE)
            ledger->is_kept[source_tensor(workload, mapping->layers, t)] = true;
    ledger->held_until = NEW_ARRAY(ledger->arena, int *, workload->layers.count);
    for (int layer = 0; layer < workload->layers.count; layer++) {
        const int count = ledger->plan->placements[layer].spread.shards.count;
        const bool is_kept = ledger->is_kept[workload->layers.items[layer].output.tensor];
        ledger->held_until[layer] = NEW_ARRAY(ledger->arena, int, count);
        for (int s = 0; s < count; s++)
            ledger->held_until[layer][s] = is_kept ? ledger->last_turn : layer;
    }
}

static void apply(struct memory_use *use, const struct change *change)
{
    use->peak_bytes += change->bytes;
    switch (change->content) {
    case CONTENT_WEIGHTS:
        use->weight_bytes += change->bytes;
        break;
    case CONTENT_ACTIVATIONS:
        use->activation_bytes += change->bytes;
        break;
    case CONTENT_BUFFERS:
        use->buffer_bytes += change->bytes;
        break;
    }
}

static const struct memory_use *find_peaks(const struct ledger *ledger, struct arena *arena)
{
    const int count = ledger->plan->mapping->platform->accelerator_count;
    struct memory_use *peaks = NEW_ARRAY(arena, struct memory_use, count);
    struct memory_use *now = NEW_ARRAY(ledger->arena, struct memory_use, count);
    for (int a = 0; a < count; a++)
        peaks[a].layer = NONE;
    for (int turn = 0; turn <= ledger->last_turn; turn++) {
        EACH (change, ledger->changes[turn])
            apply(&now[change->accelerator], change);
        EACH (change, ledger->changes[turn]) {
            if (now[change->accelerator].peak_bytes > peaks[change->accelerator].peak_bytes) {
                peaks[change->accelerator] = now[change->accelerator];
                peaks[change->accelerator].layer = turn;
            }
        }
    }
    return peaks;
}

const struct memory_use *memory_measure(const struct plan *plan, struct arena *arena)
{
    if (plan->mapping->run_settings.mode == MODE_TRAINING)
        return memory_measure_training(plan, arena);
    const struct workload *workload = plan->workload;
    struct arena scratch = {0};
    struct ledger ledger = {plan, workload, workload->layers.count - 1, .arena = &scratch};
    open_ledger(&ledger);
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        charge_flow(&ledger, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        for (int s = 0; s < plan->placements[layer].spread.shards.count; s++)
            charge_shard(&ledger, layer, s);
    const struct memory_use *peaks = find_peaks(&ledger, arena);
    arena_free(&scratch);
    return peaks;
}

int64_t memory_excess(const struct platform *platform, const struct memory_use *uses, int *accelerator)
{
    int64_t most = INT64_MIN;
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int64_t excess = uses[a].peak_bytes - platform->nodes.items[a].memory_bytes;
        if (excess > most) {
            most = excess;
            *accelerator = a;
        }
    }
    return most;
}

int memory_fullest(const struct platform *platform, const struct memory_use *uses)
{
    const struct node *nodes = platform->nodes.items;
    int fullest = 0;
    for (int a = 1; a < platform->accelerator_count; a++)
        if ((double)uses[a].peak_bytes / (double)nodes[a].memory_bytes >
            (double)uses[fullest].peak_bytes / (double)nodes[fullest].memory_bytes)
            fullest = a;
    return fullest;
}

bool memory_fits(const struct mapping *mapping, const struct memory_use *uses, struct error *error)
{
    int worst = 0;
    if (memory_excess(mapping->platform, uses, &worst) <= 0)
        return true;
    const struct node *node = &mapping->platform->nodes.items[worst];
    const struct memory_use *use = &uses[worst];
    error_set(error, ERROR_NO_ANSWER,
              "%s runs out of memory at layer \"%s\": it needs %s bytes (%s of weights, ", node->name,
              mapping->workload->layers.items[use->layer].name, count_text(use->peak_bytes).text,
              size_text(use->weight_bytes).text);
    const bool trains = mapping->run_settings.mode == MODE_TRAINING;
    if (trains)
        error_append(error, "%s of gradients, %s of optimizer state, ", size_text(use->gradient_bytes).text,
                     size_text(use->optimizer_bytes).text);
    error_append(error,
                 "%s of activations, %s of buffers) and has %s; cut the layers finer, spread them over more "
                 "accelerators, or %s",
                 size_text(use->activation_bytes).text, size_text(use->buffer_bytes).text,
                 count_text(node->memory_bytes).text,
                 trains ? "use more microbatches, recompute or zero"
                        : "stream their weights and spill their activations");
    return false;
}
