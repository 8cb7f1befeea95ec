/* Tasks are taken in graph order. Each is checked against the facts so far, and then adds its own: a fact
 * says that a node has part of a tensor once some task has ended. */
#include "mapping/check.h"

struct fact {
    int task; /* NONE: from the start */
    struct region region;
};

typedef LIST(struct fact) fact_list;

struct checker {
    const struct lowered *lowered;
    const struct mapping *mapping;
    const struct workload *workload;
    const struct task *tasks;
    int_list *before; /* by task: those that it waits for */
    int *visited;     /* by task: the last search that reached it */
    int search;
    int_list *shards;    /* by layer: its tasks so far */
    int_list *exchanges; /* by layer: its statistics tasks */
    LIST(fact_list) facts;
    struct table facts_at; /* by tensor and node */
    struct arena *arena;
    struct arena scratch;
    struct error *error;
};

static const struct origin *origin_of(const struct checker *checker, int task)
{
    return &checker->lowered->origins.items[checker->tasks[task].origin];
}

static bool reject(const struct checker *checker, int task, const char *fault)
{
    const char *name = checker->tasks[task].name;
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: task %d (%s) %s; please report this", task,
                name ? name : "unnamed", fault);
}

/* Whether `later` waits, at whatever remove, for `earlier`. Tasks before `earlier` cannot lead to it. */
static bool precedes(struct checker *checker, int earlier, int later)
{
    if (earlier == NONE || earlier == later)
        return true;
    checker->search++;
    int_list frontier = {0};
    PUSH(&checker->scratch, &frontier, later);
    for (int next = 0; next < frontier.count; next++) {
        EACH (before, checker->before[frontier.items[next]]) {
            if (*before == earlier)
                return true;
            if (*before > earlier && checker->visited[*before] != checker->search) {
                checker->visited[*before] = checker->search;
                PUSH(&checker->scratch, &frontier, *before);
            }
        }
    }
    return false;
}

static fact_list *facts_of(struct checker *checker, int tensor, int node)
{
    const int key[] = {tensor, node};
    int index = table_get(&checker->facts_at, key, sizeof key);
    if (index == NONE) {
        index = checker->facts.count;
        table_put(&checker->facts_at, checker->arena, key, sizeof key, index);
        PUSH(checker->arena, &checker->facts, (fact_list){0});
    }
    return &checker->facts.items[index];
}

static void add_fact(struct checker *checker, int node, struct access data, int task)
{
    fact_list *facts = facts_of(checker, data.tensor, node);
    PUSH(checker->arena, facts, (struct fact){task, data.region});
}

/* `task` is NONE to ask about the end of the run. */
static bool has_arrived(struct checker *checker, int node, struct access data, int task)
{
    if (node == checker->mapping->platform->host &&
        checker->workload->tensors.items[data.tensor].producer == NONE)
        return true;
    struct region missing = data.region;
    EACH (fact, *facts_of(checker, data.tensor, node))
        if (region_overlap(missing, fact->region) > 0 &&
            (task == NONE || precedes(checker, fact->task, task)))
            missing = region_subtract(missing, fact->region, &checker->scratch);
    return missing.count == 0;
}

static struct access behind_views(struct checker *checker, struct access data)
{
    for (;;) {
        const int producer = checker->workload->tensors.items[data.tensor].producer;
        const struct layer *view = producer == NONE ? NULL : &checker->workload->layers.items[producer];
        if (!view || view->work != WORK_VIEW || checker->mapping->layers[producer].set != NONE)
            return data;
        data = (struct access){view->inputs.items[0].tensor,
                               view_source(checker->workload, view, data.region, &checker->scratch)};
    }
}

static int64_t volume_along(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    int64_t volume = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind == kind)
            volume *= span_size(tile->spans[d]);
    return volume;
}

static bool spans_all(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    const struct tile whole = tile_whole(layer);
    return volume_along(layer, tile, kind) == volume_along(layer, &whole, kind);
}

static bool tiles_meet(const struct layer *layer, const struct tile *a, const struct tile *b)
{
    for (int d = 0; d < layer->dimension_count; d++)
        if (a->spans[d].end <= b->spans[d].begin || b->spans[d].end <= a->spans[d].begin)
            return false;
    return true;
}

static bool is_member(const int *members, int count, int accelerator)
{
    for (int m = 0; m < count; m++)
        if (members[m] == accelerator)
            return true;
    return false;
}

/* Whether what `members` have computed before `task` is every term of `output`, each once. */
static bool sums_are_whole(struct checker *checker, int layer, struct region output, const int *members,
                           int member_count, int task)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    LIST(const struct tile *) terms = {0};
    int64_t volume = 0;
    EACH (shard, checker->shards[layer]) {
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
        if (is_member(collective->members, collective->member_count, origin->accelerator) &&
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
    const double time_s = design_time_s(mapping_design(checker->mapping, origin->accelerator), &work);
    if (shard->kind == TASK_JOIN)
        return time_s == 0;
    return shard->kind == TASK_COMPUTE && shard->compute.accelerator == origin->accelerator &&
           shard->compute.time_s == time_s;
}

static bool check_shard(struct checker *checker, int task)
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

    PUSH(checker->arena, &checker->shards[origin->layer], task);
    const struct access made = {layer->output.tensor, operand_region(checker->workload, &layer->output,
                                                                     origin->tile, checker->arena)};
    if (spans_all(layer, origin->tile, DIMENSION_REDUCED) ||
        sums_are_whole(checker, origin->layer, made.region, &origin->accelerator, 1, task))
        add_fact(checker, origin->accelerator, made, task);
    return true;
}

static int64_t bytes_of(const struct checker *checker, struct access data)
{
    return tensor_bytes(&checker->workload->tensors.items[data.tensor], region_volume(data.region));
}

static bool check_move(struct checker *checker, int task)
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

static bool check_gather(struct checker *checker, int task)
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

static bool check_reduction(struct checker *checker, int task)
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

static bool check_task(struct checker *checker, int task)
{
    arena_clear(&checker->scratch);
    EACH (before, checker->before[task])
        if (*before >= task)
            return reject(checker, task, "waits for a later task");
    const struct origin *origin = origin_of(checker, task);
    switch (origin->kind) {
    case ORIGIN_SHARD:
        return check_shard(checker, task);
    case ORIGIN_MOVE:
        return check_move(checker, task);
    case ORIGIN_GATHER:
        return check_gather(checker, task);
    case ORIGIN_REDUCTION:
        return check_reduction(checker, task);
    case ORIGIN_STATISTICS:
        PUSH(checker->arena, &checker->exchanges[origin->layer], task);
        return checker->tasks[task].kind == TASK_COLLECTIVE || reject(checker, task, "exchanges nothing");
    }
    return false;
}

/* The members of an exchange must hold whole rows between them, and exchange each row's statistics. */
static bool check_exchange(struct checker *checker, int layer, int exchange)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const struct collective *collective = &checker->tasks[exchange].collective;
    const struct tile whole = tile_whole(nest);
    int64_t length = 0;
    int64_t rows = 0;
    EACH (shard, checker->shards[layer]) {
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

static bool reject_layer(const struct checker *checker, int layer, const char *fault)
{
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: layer \"%s\" %s; please report this",
                checker->workload->layers.items[layer].name, fault);
}

static bool is_within(const struct layer *layer, const struct tile *tile)
{
    for (int d = 0; d < layer->dimension_count; d++)
        if (tile->spans[d].begin < 0 || span_size(tile->spans[d]) <= 0 ||
            tile->spans[d].end > layer->dimensions[d].size)
            return false;
    return true;
}

/* Distinct tiles that lie within the nest, do not meet and have its volume cover it exactly once. */
static bool check_tiling(struct checker *checker, int layer)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const struct assignment *assignment = &checker->mapping->layers[layer];
    if (nest->work == WORK_VIEW && assignment->set == NONE)
        return true;
    arena_clear(&checker->scratch);
    LIST(const struct tile *) tiles = {0};
    int *copies = NEW_ARRAY(&checker->scratch, int, checker->shards[layer].count); /* by tile */
    struct table seen = {0};
    int64_t volume = 0;
    EACH (shard, checker->shards[layer]) {
        const struct tile *tile = origin_of(checker, *shard)->tile;
        const int known = table_get(&seen, tile, sizeof *tile);
        if (known != NONE) {
            copies[known]++;
            continue;
        }
        EACH (other, tiles)
            if (tiles_meet(nest, *other, tile))
                return reject_layer(checker, layer, "has shards that overlap");
        if (!is_within(nest, tile))
            return reject_layer(checker, layer, "has a shard outside its nest");
        table_put(&seen, &checker->scratch, tile, sizeof *tile, tiles.count);
        copies[tiles.count] = 1;
        PUSH(&checker->scratch, &tiles, tile);
        volume += tile_volume(nest, tile);
    }
    const struct tile whole = tile_whole(nest);
    if (volume != tile_volume(nest, &whole))
        return reject_layer(checker, layer, "is not covered by its shards");
    for (int t = 0; t < tiles.count; t++)
        if (assignment->set != NONE && copies[t] != assignment->sharding.replicas)
            return reject_layer(checker, layer, "does not have the replicas declared");
    return true;
}

/* With a host, an output must end there; without, each part must be whole on some accelerator. */
static bool check_output(struct checker *checker, int tensor)
{
    const struct platform *platform = checker->mapping->platform;
    const struct tensor *output = &checker->workload->tensors.items[tensor];
    struct access left =
        behind_views(checker, (struct access){tensor, region_whole(&output->shape, &checker->scratch)});
    if (checker->workload->tensors.items[left.tensor].producer == NONE)
        return true;
    for (int node = 0; node < platform->nodes.count && left.region.count > 0; node++)
        if (platform->host == NONE || node == platform->host)
            EACH (fact, *facts_of(checker, left.tensor, node))
                left.region = region_subtract(left.region, fact->region, &checker->scratch);
    return left.region.count == 0 ||
           reject_layer(checker, output->producer, "is an output that is never complete");
}

static bool accept_holdings(struct checker *checker)
{
    EACH (holding, checker->lowered->holdings) {
        const struct tensor *tensor = &checker->workload->tensors.items[holding->data.tensor];
        if (tensor->kind == TENSOR_ACTIVATION ||
            (tensor->kind == TENSOR_INPUT && checker->mapping->platform->host != NONE))
            return FAIL(
                checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: \"%s\" cannot be there beforehand; please report this",
                tensor->name);
        add_fact(checker, holding->accelerator, holding->data, NONE);
    }
    return true;
}

static bool check_all(struct checker *checker)
{
    const struct task_graph *graph = checker->lowered->graph;
    EACH (dependency, graph->dependencies)
        PUSH(checker->arena, &checker->before[dependency->after], dependency->before);
    if (!accept_holdings(checker))
        return false;
    for (int task = 0; task < graph->tasks.count; task++)
        if (!check_task(checker, task))
            return false;
    for (int layer = 0; layer < checker->workload->layers.count; layer++) {
        if (!check_tiling(checker, layer))
            return false;
        EACH (exchange, checker->exchanges[layer])
            if (!check_exchange(checker, layer, *exchange))
                return false;
    }
    for (int tensor = 0; tensor < checker->workload->tensors.count; tensor++)
        if (checker->workload->tensors.items[tensor].is_output && !check_output(checker, tensor))
            return false;
    return true;
}

bool lowered_check(const struct lowered *lowered, struct error *error)
{
    struct arena arena = {0};
    const struct workload *workload = lowered->mapping->workload;
    struct checker checker = {
        .lowered = lowered,
        .mapping = lowered->mapping,
        .workload = workload,
        .tasks = lowered->graph->tasks.items,
        .before = NEW_ARRAY(&arena, int_list, lowered->graph->tasks.count),
        .visited = NEW_ARRAY(&arena, int, lowered->graph->tasks.count),
        .shards = NEW_ARRAY(&arena, int_list, workload->layers.count),
        .exchanges = NEW_ARRAY(&arena, int_list, workload->layers.count),
        .arena = &arena,
        .error = error,
    };
    const bool sound = check_all(&checker);
    arena_free(&checker.scratch);
    arena_free(&arena);
    return sound;
}
