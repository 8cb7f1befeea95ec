/* Puts the turns of all layers in one order, and finds when each load has a free buffer.
 *
 * The layers of a run (see layer_runs) go depth first. Those that no other layer of the run reads keep pace
 * with each other, and a turn of any other layer is taken only once a reader needs it. */
#include "mapping/plan/plan.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

struct ordering {
    struct plan *plan;
    int *taken;               /* by layer: its turns so far */
    LIST(struct step) wanted; /* a stack: each waits for the one above it */
    struct arena *arena, scratch;
};

int demand_source_turn(const struct plan *plan, int tensor, int index)
{
    const int producer = plan->workload->tensors.items[tensor].producer;
    if (producer == NONE)
        return NONE;
    const struct tensor_traffic *traffic = &plan->traffic[tensor];
    const struct demand *demand = &traffic->demands.items[index];
    const struct layer_shards *shards = &plan->placements[producer].shards;
    int64_t turn = demand->gathers.count > 0 ? shards->turns.count - 1 : NONE;
    EACH (own, demand->own_shards)
        turn = max_int64(turn, shards->items[*own].turn);
    EACH (move, demand->moves)
        turn = max_int64(turn, shards->items[traffic->moves.items[*move].holder].turn);
    return (int)turn;
}

static int turn_count(const struct plan *plan, int layer)
{
    return (int)max_int64(1, plan->placements[layer].shards.turns.count);
}

static void take_turn(struct ordering *ordering, int layer)
{
    struct plan *plan = ordering->plan;
    const int turn = ordering->taken[layer]++;
    plan->placements[layer].steps[turn] = plan->steps.count;
    PUSH(ordering->arena, &plan->steps, (struct step){layer, turn});
}

/* Looks for a turn that the layer's next one needs, and that has not been taken. */
static bool find_missing(const struct ordering *ordering, int layer, struct step *missing)
{
    const struct plan *plan = ordering->plan;
    const struct placement *placement = &plan->placements[layer];
    if (placement->shards.count == 0)
        return false;
    const struct turn_shards *turn = &placement->shards.turns.items[ordering->taken[layer]];
    for (int input = 0; input < placement->shards.layer->inputs.count; input++) {
        const int tensor = placement->shards.items[0].needs[input].tensor;
        *missing = (struct step){plan->workload->tensors.items[tensor].producer, NONE};
        if (missing->layer == NONE || ordering->taken[missing->layer] == turn_count(plan, missing->layer))
            continue;
        for (int s = turn->first; s < turn->end; s++) {
            const int demand = shard_demand(placement, s, input);
            const int needed = demand_source_turn(
                plan, tensor, demand != NONE ? demand : shard_fetch(placement, s, input)->spill);
            missing->turn = (int)max_int64(missing->turn, needed);
        }
        if (missing->turn >= ordering->taken[missing->layer])
            return true;
    }
    return false;
}

/* Takes the layer's turns up to this one, each after all that it needs. */
static void reach(struct ordering *ordering, struct step goal)
{
    PUSH(&ordering->scratch, &ordering->wanted, goal);
    while (ordering->wanted.count > 0) {
        const struct step top = ordering->wanted.items[ordering->wanted.count - 1];
        struct step missing;
        if (ordering->taken[top.layer] > top.turn)
            ordering->wanted.count--;
        else if (find_missing(ordering, top.layer, &missing))
            PUSH(&ordering->scratch, &ordering->wanted, missing);
        else
            take_turn(ordering, top.layer);
    }
}

/* Returns the turns of the layers that no other of the run reads, by the share of its layer that each ends.
 */
static entry_heap final_turns(struct ordering *ordering, int first, int end)
{
    const struct plan *plan = ordering->plan;
    bool *is_read = NEW_ARRAY(&ordering->scratch, bool, end - first);
    entry_heap turns = {0};
    for (int layer = end - 1; layer >= first; layer--) {
        const struct layer_shards *shards = &plan->placements[layer].shards;
        for (int input = 0; shards->count > 0 && input < shards->layer->inputs.count; input++) {
            const int producer = plan->workload->tensors.items[shards->items[0].needs[input].tensor].producer;
            if (producer >= first)
                is_read[producer - first] = true;
        }
        for (int turn = 0; !is_read[layer - first] && turn < shards->turns.count; turn++)
            heap_push(&turns, &ordering->scratch,
                      (struct heap_entry){(double)(turn + 1) / shards->turns.count, layer});
    }
    return turns;
}

static void order_run(struct ordering *ordering, int first, int end)
{
    bool has_tiles = false;
    for (int layer = first; layer < end; layer++)
        has_tiles = has_tiles || turn_count(ordering->plan, layer) > 1;
    for (entry_heap turns = has_tiles ? final_turns(ordering, first, end) : (entry_heap){0};
         turns.count > 0;) {
        const int layer = (int)heap_pop(&turns).tie;
        reach(ordering, (struct step){layer, ordering->taken[layer]});
    }
    for (int layer = first; layer < end; layer++)
        while (ordering->taken[layer] < turn_count(ordering->plan, layer))
            take_turn(ordering, layer);
}

/* The last two shards with MACs that an accelerator ran, the later first. */
struct history {
    struct shard_id recent[2];
};

/* With overlap there are two buffers, so a load runs during the shard before. Without, it runs after it. A
 * layer without MACs counts only for its own later turns. */
static struct shard_id find_gate(const struct plan *plan, const struct history *history, int layer, int s)
{
    const struct placement *placement = &plan->placements[layer];
    const struct shard_id recent = history->recent[plan->mapping->overlap ? 1 : 0];
    int own = placement->shards.items[s].previous;
    own = own != NONE && plan->mapping->overlap ? placement->shards.items[own].previous : own;
    const bool is_later = own != NONE && (recent.layer == NONE ||
                                          shard_step(placement, own) >
                                              shard_step(&plan->placements[recent.layer], recent.shard));
    return is_later ? (struct shard_id){layer, own} : recent;
}

static void find_load_gates(const struct plan *plan, struct arena *scratch)
{
    const int accelerator_count = plan->mapping->platform->accelerator_count;
    struct history *histories = NEW_ARRAY(scratch, struct history, accelerator_count);
    for (int a = 0; a < accelerator_count; a++)
        histories[a] = (struct history){{{NONE, NONE}, {NONE, NONE}}};
    EACH (step, plan->steps) {
        const struct placement *placement = &plan->placements[step->layer];
        if (placement->shards.count == 0)
            continue;
        const struct turn_shards *turn = &placement->shards.turns.items[step->turn];
        for (int s = turn->first; s < turn->end; s++) {
            struct history *history = &histories[shard_accelerator(placement, s)];
            if (placement->gates)
                placement->gates[s] = find_gate(plan, history, step->layer, s);
            if (layer_needs_assignment(placement->shards.layer))
                *history = (struct history){{{step->layer, s}, history->recent[0]}};
        }
    }
}

void plan_order_steps(struct plan *plan, struct arena *arena)
{
    const int count = plan->workload->layers.count;
    struct ordering ordering = {plan, .arena = arena};
    ordering.taken = NEW_ARRAY(&ordering.scratch, int, count);
    for (int layer = 0; layer < count; layer++)
        plan->placements[layer].steps = NEW_ARRAY(arena, int, turn_count(plan, layer));
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && plan->staging->layer_runs[end] == first)
            end++;
        order_run(&ordering, first, end);
    }
    find_load_gates(plan, &ordering.scratch);
    arena_free(&ordering.scratch);
}
