/* The tasks that make and move values. Each is checked against the facts so far, and then adds its own. */
#include "mapping/check/checker.h"

/* Whether what `members` have computed before `task` is every term of `output`, each once. */
static bool sums_are_whole(struct checker *checker, int layer, struct region output, const int *members,
                           int member_count, int task)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    LIST(const struct tile *) terms = {0};
    int64_t volume = 0;
    EACH (shard, checker->shards[origin_of(checker, task)->pass][layer]) {
        const struct origin *origin = origin_of(checker, *shard);
        if (!is_member(members, member_count, origin->accelerator))
            continue;
        const int64_t shared = region_overlap(
            output, operand_region(checker->workload, &nest->output, origin->tile, &checker->scratch));
        if (shared == 0 || !precedes(checker, *shard, task))
            continue;
        EACH (term, terms)
            if (tiles_meet(nest, *term, origin->tile))
                return false;
        PUSH(&checker->scratch, &terms, origin->tile);
        volume += shared * volume_along(nest, origin->tile, DIMENSION_REDUCED);
    }
    const struct tile whole = tile_whole(nest);
    return volume == region_volume(output) * volume_along(nest, &whole, DIMENSION_REDUCED);
}

/* The exchange of statistics that a shard waits for and takes part in, or NONE. */
static int exchange_before(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    EACH (exchange, checker->exchanges[origin->layer]) {
        const struct collective *collective = &checker->tasks[*exchange].collective;
        if (origin_of(checker, *exchange)->pass == origin->pass &&
            is_member(collective->members, collective->member_count, origin->accelerator) &&
            precedes(checker, *exchange, task))
            return *exchange;
    }
    return NONE;
}

static bool takes_its_time(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct task *shard = &checker->tasks[task];
    const struct work work = tile_work(checker->workload, &checker->workload->layers.items[origin->layer],
                                       origin->tile, &checker->scratch);
    const struct design *design = mapping_design(checker->mapping, origin->accelerator);
    const double time_s = origin->pass == PASS_BACKWARD ? design_backward_s(design, checker->workload, &work)
                                                        : design_time_s(design, &work);
    if (shard->kind == TASK_JOIN)
        return time_s == 0;
    return shard->kind == TASK_COMPUTE && shard->compute.accelerator == origin->accelerator &&
           shard->compute.time_s == time_s;
}

bool check_shard(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct layer *layer = &checker->workload->layers.items[origin->layer];
    if (!takes_its_time(checker, task))
        return reject(checker, task, "does not take its design's time on its accelerator");
    if (!spans_all(layer, origin->tile, DIMENSION_SEQUENTIAL))
        return reject(checker, task, "cuts a sequential dimension");
    /* Statistics are taken of the operands, so those must be there before the exchange. */
    const int reader =
        spans_all(layer, origin->tile, DIMENSION_NORMALISED) ? task : exchange_before(checker, task);
    if (reader == NONE)
        return reject(checker, task, "cuts a normalised dimension and waits for no statistics");
    EACH (input, layer->inputs) {
        const struct access read = {
            input->tensor, operand_region(checker->workload, input, origin->tile, &checker->scratch)};
        if (!has_arrived(checker, origin->accelerator, behind_views(checker, read), reader))
            return reject(checker, task, "reads an operand that has not arrived");
    }

    PUSH(checker->arena, &checker->shards[origin->pass][origin->layer], task);
    if (origin->pass == PASS_BACKWARD)
        return true;
    const struct access made = {layer->output.tensor, operand_region(checker->workload, &layer->output,
                                                                     origin->tile, checker->arena)};
    if (spans_all(layer, origin->tile, DIMENSION_REDUCED) ||
        sums_are_whole(checker, origin->layer, made.region, &origin->accelerator, 1, task))
        add_fact(checker, origin->accelerator, made, task);
    return true;
}

int64_t bytes_of(const struct checker *checker, struct access data)
{
    return tensor_bytes(&checker->workload->tensors.items[data.tensor], region_volume(data.region));
}

bool check_move(struct checker *checker, int task)
{
    const struct access data = origin_of(checker, task)->data;
    const struct task *move = &checker->tasks[task];
    if (move->kind != TASK_TRANSFER || move->transfer.bytes != bytes_of(checker, data))
        return reject(checker, task, "does not carry the bytes that it claims");
    if (!has_arrived(checker, move->transfer.from, data, task))
        return reject(checker, task, "sends what its source does not have");
    add_fact(checker, move->transfer.to, data, task);
    return true;
}

/* Whether the members' parts make up the data, each element once. */
static bool parts_tile(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    struct region left = origin->data.region;
    for (int m = 0; m < checker->tasks[task].collective.member_count; m++) {
        if (!region_contains(left, origin->parts[m]))
            return false;
        left = region_subtract(left, origin->parts[m], &checker->scratch);
    }
    return left.count == 0;
}

static bool is_collective(const struct checker *checker, int task, enum collective_kind kind)
{
    const struct task *found = &checker->tasks[task];
    return found->kind == TASK_COLLECTIVE && found->collective.kind == kind &&
           found->collective.bytes == bytes_of(checker, origin_of(checker, task)->data);
}

bool check_gather(struct checker *checker, int task)
{
    const struct origin *origin = origin_of(checker, task);
    const struct collective *gather = &checker->tasks[task].collective;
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
    const struct collective *reduction = &checker->tasks[task].collective;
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

/* The members of an exchange must hold whole rows between them, and exchange each row's statistics. */
bool check_exchange(struct checker *checker, int layer, int exchange)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const struct collective *collective = &checker->tasks[exchange].collective;
    const struct tile whole = tile_whole(nest);
    int64_t length = 0;
    int64_t rows = 0;
    EACH (shard, checker->shards[origin_of(checker, exchange)->pass][layer]) {
        const struct origin *origin = origin_of(checker, *shard);
        if (!is_member(collective->members, collective->member_count, origin->accelerator))
            continue;
        length += volume_along(nest, origin->tile, DIMENSION_NORMALISED);
        rows = tile_volume(nest, origin->tile) / volume_along(nest, origin->tile, DIMENSION_NORMALISED);
    }
    return (length == volume_along(nest, &whole, DIMENSION_NORMALISED) &&
            collective->bytes * 8 >= rows * nest->statistic_count * checker->workload->dtype->bits) ||
           reject(checker, exchange, "does not exchange the statistics of whole rows");
}
