/* Counts shards from the shardings, and moves from the overlaps of each producer's and reader's regions. */
#include "mapping/plan/size.h"

#include "mapping/sharding.h"
#include "sim/base/number.h"

int64_t plan_size_limit(const struct mapping *mapping)
{
    return mapping_waits_for_room(mapping) ? MOST_PLANNED / 4 : MOST_PLANNED;
}

int64_t plan_count_shards(const struct mapping *mapping, const struct staging *staging)
{
    const struct workload *workload = mapping->microbatch_groups[0].workload;
    int64_t count = 0;
    for (int l = 0; l < workload->layers.count; l++) {
        if (staging->layer_leaders[l] == NONE)
            continue;
        const struct sharding *leading = &mapping->layers[staging->layer_leaders[l]].sharding;
        count += (int64_t)sharding_size(leading) * sharding_tile_count(leading) *
                 sharding_phase_count(workload, &workload->layers.items[l], &mapping->layers[l].sharding);
    }
    return count;
}

/* Caches the number of moves for each pair of a producer's and a reader's prototype and set. */
struct move_counter {
    const struct plan *plan;
    int64_t most_moves;
    struct table known;
    struct arena arena, scratch;
};

static bool holds(const struct placement *placement, int piece, int accelerator)
{
    EACH (holder, placement->shards.pieces.items[piece])
        if (shard_accelerator(placement, *holder) == accelerator)
            return true;
    return false;
}

/* A shard is sent each piece that it needs and its accelerator does not hold. Later turns may share those. */
static int count_moves(struct move_counter *counter, const struct placement *from, const struct placement *to,
                       int input)
{
    const struct region_index *pieces = layer_shards_index_pieces(&from->shards, &counter->arena);
    int count = 0;
    for (int s = 0; s < to->shards.turns.items[0].end && count <= counter->most_moves; s++) {
        arena_clear(&counter->scratch);
        const int_list needed =
            region_index_find(pieces, to->shards.items[s].needs[input].region, &counter->scratch);
        EACH (piece, needed)
            count += !holds(from, *piece, shard_accelerator(to, s));
    }
    return count;
}

static int moves_for(struct move_counter *counter, int producer, int reader, int input)
{
    const struct placement *from = &counter->plan->placements[producer];
    const struct placement *to = &counter->plan->placements[reader];
    const int *stages = counter->plan->staging->layer_stages;
    const struct stage *all = counter->plan->staging->stages.items;
    const int key[] = {from->prototype, all[stages[producer]].set, to->prototype, all[stages[reader]].set,
                       input};
    if (table_get(&counter->known, key, sizeof key) == NONE)
        table_put(&counter->known, &counter->arena, key, sizeof key, count_moves(counter, from, to, input));
    return table_get(&counter->known, key, sizeof key);
}

/* Says by tensor whether some reader gathers it by ring. Other readers may then need no moves either. */
static const bool *find_gathered(const struct plan *plan, struct arena *arena)
{
    const struct workload *workload = plan->workload;
    bool *is_gathered = NEW_ARRAY(arena, bool, workload->tensors.count);
    for (int l = 0; l < workload->layers.count; l++)
        if (plan->mapping->layers[l].sharding.gathering == GATHERING_RING)
            EACH (input, workload->layers.items[l].inputs)
                is_gathered[source_tensor(workload, plan->mapping->layers, input->tensor)] = true;
    return is_gathered;
}

/* The readers of a tensor share moves, so only the one that needs most counts. */
bool plan_outgrows(const struct plan *plan, int64_t most_moves)
{
    const struct workload *workload = plan->workload;
    struct move_counter counter = {plan, most_moves};
    const bool *is_gathered = find_gathered(plan, &counter.arena);
    int64_t *counted = NEW_ARRAY(&counter.arena, int64_t, workload->tensors.count);
    for (int l = 0; l < workload->layers.count && counter.most_moves >= 0; l++) {
        const struct layer *layer = &workload->layers.items[l];
        for (int input = 0; plan->staging->layer_stages[l] != NONE && input < layer->inputs.count; input++) {
            const int t = source_tensor(workload, plan->mapping->layers, layer->inputs.items[input].tensor);
            const struct tensor *tensor = &workload->tensors.items[t];
            if (tensor->producer == NONE || is_gathered[t] || plan_spills(plan, l, tensor))
                continue;
            const int64_t more = max_int64(0, moves_for(&counter, tensor->producer, l, input) - counted[t]);
            counted[t] += more;
            counter.most_moves -= more;
        }
    }
    arena_free(&counter.arena);
    arena_free(&counter.scratch);
    return counter.most_moves < 0;
}

/* SimGrid shares out the links afresh whenever a flow ends, so flows that run together cost more each. */
int64_t flows_work(int64_t together)
{
    enum { A_FLOW = 8, FLOWS_AN_EXTRA = 40 };
    return together * (A_FLOW + together / FLOWS_AN_EXTRA);
}

static int64_t rings_work(team_list teams, int rounds)
{
    enum { MOST_STEPS = 16 }; /* longer rings are mostly folded */
    return teams.count == 0 ? 0
                            : min_int64(MOST_STEPS, (int64_t)rounds * (teams.items[0].count - 1)) *
                                  flows_work((int64_t)teams.count * teams.items[0].count);
}

static int64_t loads_work(const struct placement *placement, const struct turn_shards *turn)
{
    int64_t work = 0;
    for (int input = 0; placement->fetches && input < placement->shards.layer->inputs.count; input++) {
        int64_t loads = 0;
        for (int s = turn->first; s < turn->end; s++)
            loads += shard_fetch(placement, s, input)->first == s;
        work += flows_work(loads);
    }
    return work;
}

/* The moves of a tensor are taken to be spread evenly over its producer's turns. */
int64_t plan_replay_work(const struct plan *plan)
{
    enum { A_TASK = 2, A_WAITING_TASK = 16 };
    const int64_t task_work = plan->waits_for_room ? A_WAITING_TASK : A_TASK;
    int64_t work = 0;
    for (int layer = 0; layer < plan->workload->layers.count; layer++) {
        const struct layer_shards *shards = &plan->placements[layer].shards;
        const int rounds = shards->sharding.reduction == REDUCTION_SCATTER ? 1 : 2;
        work += task_work * shards->count * shards->phase_count + rings_work(shards->rings, 1);
        EACH (turn, shards->turns)
            work += rings_work(turn->reductions, rounds) + rings_work(turn->statistics, 2) +
                    (plan->waits_for_room ? loads_work(&plan->placements[layer], turn) : 0);
    }
    for (int tensor = 0; tensor < plan->workload->tensors.count; tensor++) {
        const int producer = plan->workload->tensors.items[tensor].producer;
        const int turns =
            producer == NONE ? 1 : (int)max_int64(1, plan->placements[producer].shards.turns.count);
        int64_t transfers = 0;
        EACH (move, plan->traffic[tensor].moves)
            transfers += move->from != NONE;
        work += turns * flows_work(divide_up(transfers, turns));
    }
    return work;
}
