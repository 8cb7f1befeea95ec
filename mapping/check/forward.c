/* Checks shards, moves, gathers and reductions against the facts so far. Each then adds facts of its own. */
#include "mapping/check/checker.h"
#include "sim/base/number.h"
#include "sim/workload/layer_classes.h"

/* Says whether the shards that `members` ran before `task` make every term of `output`, each once. */
static bool sums_are_whole(struct checker *checker, int layer, struct region output, const int *members,
                           int member_count, int task)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const struct facts *makers = &checker->makers[origin_of(checker, task)->pass][layer];
    const int64_t whole = region_volume(output) * volume_along(nest, NULL, DIMENSION_REDUCED);
    fact_list adding = {0};
    int64_t volume = 0;
    for (int m = 0; m < member_count; m++) {
        const fact_list shards = facts_at(makers, members[m]);
        EACH (shard, shards) {
            const int64_t shared = region_overlap(output, shard->region);
            if (shared > 0)
                PUSH(&checker->scratch, &adding, *shard);
            volume += shared * checker->tile_infos[shard->task]->terms;
        }
    }
    if (volume != whole)
        return false;
    tile_list terms = {0};
    EACH (shard, adding) {
        if (!precedes(checker, shard->task, task))
            return false;
        PUSH(&checker->scratch, &terms, checker->tile_infos[shard->task]->tile);
    }
    return !any_tiles_meet(nest, terms);
}

/* Returns the last exchange of statistics that a shard waits for and takes part in, or NONE. */
static int exchange_before(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const fact_list exchanges = facts_at(&checker->exchangers[origin->layer], origin->accelerator);
    for (int e = exchanges.count - 1; e >= 0; e--) {
        const int exchange = exchanges.items[e].task;
        if (origin_of(checker, exchange)->pass == origin->pass && precedes(checker, exchange, task))
            return exchange;
    }
    return NONE;
}

static double expected_time_s(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    if (origin->pass == PASS_RECOMPUTE && checker->lowered->staging->layer_segments[origin->layer] != NONE &&
        staging_skips(checker->lowered->staging, origin->layer))
        return 0;
    struct timing asked = {mapping_design(checker->mapping, origin->accelerator),
                           origin->pass == PASS_BACKWARD, checker->tile_infos[task]->work};
    asked.work.layer = &checker->workload->layers.items[origin->layer];
    if (asked.design != checker->timing.design || asked.is_backward != checker->timing.is_backward ||
        !works_equal(&asked.work, &checker->timing.work)) {
        asked.time_s = asked.is_backward ? design_backward_s(asked.design, checker->workload, &asked.work)
                                         : design_time_s(asked.design, &asked.work);
        checker->timing = asked;
    }
    return checker->timing.time_s;
}

static bool computes_on(const struct checker *checker, int task, int accelerator)
{
    return checker->tasks[task].kind == TASK_COMPUTE &&
           checker->tasks[task].compute.accelerator == accelerator;
}

/* The host's delays may lengthen a shard. A lead's time counts towards its shard's. */
static bool takes_its_time(struct checker *checker, int task)
{
    const double rounding = 1e-12;
    const struct origin *origin = origin_of(checker, task);
    const double time_s = expected_time_s(checker, task);
    if (checker->tasks[task].kind == TASK_JOIN)
        return time_s == 0;
    if (!computes_on(checker, task, origin->accelerator))
        return false;
    double taken_s = checker->tasks[task].compute.time_s;
    if (origin->has_lead && origin_of(checker, task - 1)->kind == ORIGIN_LEAD &&
        computes_on(checker, task - 1, origin->accelerator) && precedes(checker, task - 1, task))
        taken_s += checker->tasks[task - 1].compute.time_s;
    return taken_s >= time_s * (1 - rounding) &&
           (taken_s <= time_s * (1 + rounding) || checker->timing.design->software.dispatch_s > 0);
}

bool check_shard(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct layer *layer = &checker->workload->layers.items[origin->layer];
    const struct tile_info *info = checker->tile_infos[task] =
        tile_info_of(checker, origin->layer, origin->tile);
    if (!takes_its_time(checker, task))
        return reject(checker, task, "does not take its design's time on its accelerator");
    if (!info->has_whole_sequence)
        return reject(checker, task, "cuts a sequential dimension");
    /* Statistics are taken of the operands, so those must be there before the exchange. */
    const int reader = info->has_whole_rows ? task : exchange_before(checker, task);
    checker->readers[task] = reader;
    if (reader == NONE)
        return reject(checker, task, "cuts a normalised dimension and waits for no statistics");
    for (int input = 0; input < layer->inputs.count; input++)
        if (!has_arrived(checker, origin->accelerator, shard_reading(checker, task, input), reader))
            return reject(checker, task, "reads an operand that has not arrived");

    PUSH(checker->arena, &checker->shards[origin->pass][origin->layer], task);
    /* Only the checks of gradients, partial sums and statistics need to know which shard made a region. */
    if (origin->pass == PASS_BACKWARD || !info->has_all_terms || !info->has_whole_rows ||
        layer->statistic_count > 0)
        note_fact(checker, &checker->makers[origin->pass][origin->layer], origin->accelerator,
                  (struct fact){task, info->made});
    if (origin->pass == PASS_BACKWARD)
        return true;
    const struct access made = {layer->output.tensor, info->made};
    if (info->has_all_terms ||
        sums_are_whole(checker, origin->layer, made.region, &origin->accelerator, 1, task))
        add_fact(checker, origin->accelerator, made, task);
    return true;
}

static int64_t moved_bytes(const struct checker *checker, const struct origin *origin)
{
    if (!origin->tile)
        return access_bytes(checker->workload, origin->data);
    const struct layer *layer = &checker->workload->layers.items[origin->layer];
    return tensor_bytes(&checker->workload->tensors.items[origin->data.tensor],
                        picked_elements(layer, &layer->inputs.items[origin->input], origin->tile,
                                        region_volume(origin->data.region)));
}

bool check_move(struct checker *checker, int task)
{
    const struct access data = origin_of(checker, task)->data;
    const struct task *move = &checker->tasks[task];
    if (move->kind != TASK_TRANSFER || move->transfer.bytes != moved_bytes(checker, origin_of(checker, task)))
        return reject(checker, task, "does not carry the bytes that it claims");
    if (!has_arrived(checker, move->transfer.from, data, task))
        return reject(checker, task, "sends what its source does not have");
    const struct node_span receivers = task_receivers(move);
    if (receivers.count > 1 && !checker->mapping->platform->has_multicast)
        return reject(checker, task, "has several receivers on a platform without multicast");
    EACH (receiver, receivers)
        add_fact(checker, *receiver, data, task);
    return true;
}

/* Whether the members' parts make up the data, each element once. */
static bool parts_tile(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    struct region left = origin->data.region;
    for (int m = 0; m < collective_of(checker, task)->member_count; m++) {
        if (!region_contains(left, origin->parts[m]))
            return false;
        left = region_subtract(left, origin->parts[m], &checker->scratch);
    }
    return left.count == 0;
}

/* A reduction's data travels in the widest accumulator of its members. */
static int64_t claimed_bytes(const struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct collective *collective = collective_of(checker, task);
    int64_t bytes = access_bytes(checker->workload, origin->data);
    const int64_t elements = region_volume(origin->data.region);
    for (int m = 0; origin->kind == ORIGIN_REDUCTION && m < collective->member_count; m++)
        bytes =
            max_int64(bytes, design_partial_bytes(mapping_design(checker->mapping, collective->members[m]),
                                                  checker->workload,
                                                  &checker->workload->layers.items[origin->layer], elements));
    return bytes;
}

static bool is_collective(const struct checker *checker, int task, enum collective_kind kind)
{
    const struct collective *found = collective_of(checker, task);
    return found && found->kind == kind && found->bytes == claimed_bytes(checker, task);
}

bool check_gather(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct collective *gather = collective_of(checker, task);
    if (!is_collective(checker, task, COLLECTIVE_ALL_GATHER) || !parts_tile(checker, task))
        return reject(checker, task, "is not the all-gather that it claims");
    for (int m = 0; m < gather->member_count; m++)
        if (!has_arrived(checker, gather->members[m], (struct access){origin->data.tensor, origin->parts[m]},
                         task))
            return reject(checker, task, "gathers a slice that has not arrived");
    for (int m = 0; m < gather->member_count; m++)
        add_fact(checker, gather->members[m], origin->data, task);
    return true;
}

bool check_reduction(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct collective *reduction = collective_of(checker, task);
    if (!is_collective(checker, task, COLLECTIVE_ALL_REDUCE) &&
        !(is_collective(checker, task, COLLECTIVE_REDUCE_SCATTER) && parts_tile(checker, task)))
        return reject(checker, task, "is not the reduction that it claims");
    if (!sums_are_whole(checker, origin->layer, origin->data.region, reduction->members,
                        reduction->member_count, task))
        return reject(checker, task, "does not wait for every partial result, each once");
    for (int m = 0; m < reduction->member_count; m++) {
        const struct region kept = region_intersect(origin->parts[m], origin->data.region, checker->arena);
        add_fact(checker, reduction->members[m], (struct access){origin->data.tensor, kept}, task);
    }
    return true;
}

bool note_exchange(struct checker *checker, int task)
{
    const int layer = origin_of(checker, task)->layer;
    const struct collective *exchange = collective_of(checker, task);
    if (!exchange)
        return reject(checker, task, "exchanges nothing");
    PUSH(checker->arena, &checker->exchanges[layer], task);
    for (int m = 0; m < exchange->member_count; m++) {
        const fact_list known = facts_at(&checker->exchangers[layer], exchange->members[m]);
        if (known.count > 0 && known.items[known.count - 1].task == task)
            return reject(checker, task, "has a member twice");
        note_fact(checker, &checker->exchangers[layer], exchange->members[m], (struct fact){task});
    }
    return true;
}

/* The members of an exchange must hold whole rows between them, and exchange each row's statistics. */
bool check_exchange(struct checker *checker, int layer, int exchange)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const struct collective *collective = &checker->tasks[exchange].collective;
    const struct facts *makers = &checker->makers[origin_of(checker, exchange)->pass][layer];
    int64_t length = 0;
    int64_t rows = 0;
    for (int m = 0; m < collective->member_count; m++) {
        const fact_list shards = facts_at(makers, collective->members[m]);
        EACH (shard, shards) {
            if (checker->readers[shard->task] != exchange && checker->readers[shard->task] != shard->task)
                continue;
            const struct tile *tile = checker->tile_infos[shard->task]->tile;
            length += volume_along(nest, tile, DIMENSION_NORMALISED);
            rows = tile_volume(nest, tile) / volume_along(nest, tile, DIMENSION_NORMALISED);
        }
    }
    return (length == volume_along(nest, NULL, DIMENSION_NORMALISED) &&
            collective->bytes * 8 >= rows * nest->statistic_count * checker->workload->dtype->bits) ||
           reject(checker, exchange, "does not exchange the statistics of whole rows");
}
