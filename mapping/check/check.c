/* Drives the checker. For each micro-batch group it checks the tasks in graph order, and then that no shard,
 * output, gradient or update is missing. */
#include <stdlib.h>

#include "mapping/check/checker.h"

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
    const int_list shards = checker->shards[PASS_FORWARD][layer];
    tile_list tiles = {0};
    int64_t volume = 0;
    EACH (shard, shards) {
        struct tile_info *info = checker->tile_infos[*shard];
        if (info->copies++ > 0)
            continue;
        if (!is_within(nest, info->tile))
            return reject_named(checker, nest->name, "has a shard outside its nest");
        PUSH(&checker->scratch, &tiles, info->tile);
        volume += tile_volume(nest, info->tile);
    }
    if (any_tiles_meet(nest, tiles))
        return reject_named(checker, nest->name, "has shards that overlap");
    const struct tile whole = tile_whole(nest);
    if (volume != tile_volume(nest, &whole))
        return reject_named(checker, nest->name, "is not covered by its shards");
    EACH (shard, shards)
        if (assignment->set != NONE && checker->tile_infos[*shard]->copies != assignment->sharding.replicas)
            return reject_named(checker, nest->name, "does not have the replicas declared");
    EACH (shard, shards)
        checker->tile_infos[*shard]->copies = 0;
    return true;
}

/* With a host, an output must end there; without, each part must be whole on some accelerator. */
static bool check_output(struct checker *checker, int tensor)
{
    const struct platform *platform = checker->mapping->platform;
    const struct tensor *output = &checker->workload->tensors.items[tensor];
    struct access left = source_access(
        checker->workload, checker->mapping->layers,
        (struct access){tensor, region_whole(&output->shape, &checker->scratch)}, &checker->scratch);
    if (checker->workload->tensors.items[left.tensor].producer == NONE)
        return true;
    for (int node = 0; node < platform->nodes.count && left.region.count > 0; node++) {
        const fact_list facts = facts_at(&checker->values[left.tensor], node);
        if (platform->host == NONE || node == platform->host)
            EACH (fact, facts)
                left.region = region_subtract(left.region, fact->region, &checker->scratch);
    }
    return left.region.count == 0 ||
           reject_named(checker, output->name, "is an output that is never complete");
}

/* A later pass runs the same tiles on the same accelerators as the forward one. */
static bool check_repetition(struct checker *checker, int layer, enum pass pass, bool is_expected)
{
    const struct layer *nest = &checker->workload->layers.items[layer];
    const int_list forward = checker->shards[PASS_FORWARD][layer];
    const int_list again = checker->shards[pass][layer];
    bool is_same = again.count == (is_expected ? forward.count : 0);
    for (int s = 0; is_same && s < again.count; s++)
        is_same = origin_of(checker, forward.items[s])->accelerator ==
                      origin_of(checker, again.items[s])->accelerator &&
                  checker->tile_infos[forward.items[s]] == checker->tile_infos[again.items[s]];
    return is_same || reject_named(checker, nest->name,
                                   "does not run its forward shards again where it must, and only there");
}

static bool check_layer(struct checker *checker, int layer)
{
    const struct tensor *output =
        &checker->workload->tensors.items[checker->workload->layers.items[layer].output.tensor];
    EACH (exchange, checker->exchanges[layer])
        if (!check_exchange(checker, layer, *exchange))
            return false;
    return check_tiling(checker, layer) &&
           check_repetition(checker, layer, PASS_RECOMPUTE,
                            checker->lowered->staging->layer_segments[layer] != NONE) &&
           check_repetition(checker, layer, PASS_BACKWARD,
                            mapping_trains(checker->mapping) && output->has_gradient);
}

static bool check_task(struct checker *checker, int task)
{
    arena_clear(&checker->scratch);
    const struct origin *origin = origin_of(checker, task);
    const int repeats =
        origin->pass == PASS_UPDATE ? 1 : checker->mapping->microbatch_groups[origin->group].count;
    if (task_repeats(checker->lowered->graph, task) != repeats)
        return reject(checker, task, "does not run once for each micro-batch");
    EACH (before, checker->before[task])
        if (*before >= task)
            return reject(checker, task, "waits for a later task");
    if (origin->whole && !check_carriers(checker, task))
        return false;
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
        return note_exchange(checker, task);
    case ORIGIN_GRADIENT_MOVE:
    case ORIGIN_GRADIENT_RING:
        return note_gradient_sender(checker, task);
    case ORIGIN_WEIGHTS:
        return check_weight_gather(checker, task);
    case ORIGIN_GATE:
    case ORIGIN_LEAD:
    case ORIGIN_CARRIER:
    case ORIGIN_BUCKET:
    case ORIGIN_UPDATE:
        return true;
    }
    return false;
}

static bool accept_holdings(struct checker *checker)
{
    EACH (holding, checker->lowered->holdings) {
        const struct tensor *tensor = &checker->workload->tensors.items[holding->data.tensor];
        if (tensor->kind == TENSOR_ACTIVATION ||
            (tensor->kind == TENSOR_INPUT && checker->mapping->platform->host != NONE))
            return reject_named(checker, tensor->name, "cannot be there beforehand");
        struct access data = holding->data;
        if (checker->mapping->run_settings.zero == ZERO_WEIGHTS ||
            mapping_gathers_weights_first(checker->mapping))
            data.region = unshared_part(checker, holding);
        if (holding->group == checker->group)
            add_fact(checker, holding->accelerator, data, NONE);
    }
    return true;
}

static void init_checker(struct checker *checker)
{
    const int layer_count = checker->workload->layers.count;
    const int tensor_count = checker->workload->tensors.count;
    for (int pass = 0; pass < PASS_UPDATE; pass++) {
        checker->shards[pass] = NEW_ARRAY(checker->arena, int_list, layer_count);
        checker->makers[pass] = NEW_ARRAY(checker->arena, struct facts, layer_count);
    }
    checker->exchanges = NEW_ARRAY(checker->arena, int_list, layer_count);
    checker->exchangers = NEW_ARRAY(checker->arena, struct facts, layer_count);
    checker->values = NEW_ARRAY(checker->arena, struct facts, tensor_count);
    checker->senders = NEW_ARRAY(checker->arena, struct facts, tensor_count);
    checker->proofs = NEW_ARRAY(checker->arena, struct facts, tensor_count);
    checker->buckets = NEW_ARRAY(checker->arena, struct facts, tensor_count);
    checker->tile_infos = NEW_ARRAY(checker->arena, struct tile_info *, checker->lowered->graph->tasks.count);
    checker->readers = NEW_ARRAY(checker->arena, int, checker->lowered->graph->tasks.count);
    find_families(checker);
}

static bool check_group(struct checker *checker)
{
    const struct workload *workload = checker->workload;
    init_checker(checker);
    if (!note_buckets(checker) || !accept_holdings(checker))
        return false;
    for (int task = 0; task < checker->lowered->graph->tasks.count; task++)
        if (is_in_group(checker, task) && !check_task(checker, task))
            return false;
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!check_layer(checker, layer))
            return false;
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].is_output && !check_output(checker, tensor))
            return false;
    return !mapping_trains(checker->mapping) || (check_gradients(checker) && check_update(checker));
}

static int ascending(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

static void sort_tasks(int_list tasks)
{
    enum { FEW = 16 };
    if (tasks.count > FEW) {
        qsort(tasks.items, (size_t)tasks.count, sizeof(int), ascending);
        return;
    }
    for (int next = 1; next < tasks.count; next++) {
        const int task = tasks.items[next];
        int at = next;
        for (; at > 0 && tasks.items[at - 1] > task; at--)
            tasks.items[at] = tasks.items[at - 1];
        tasks.items[at] = task;
    }
}

/* Lists what each task waits for. Only waits within a micro-batch, or on all micro-batches, count. */
static const int_list *find_waits(const struct task_graph *graph, struct arena *arena)
{
    int_list *before = NEW_ARRAY(arena, int_list, graph->tasks.count);
    int *room = NEW_ARRAY(arena, int, graph->dependencies.count);
    EACH (dependency, graph->dependencies)
        before[dependency->after].capacity++;
    for (int task = 0; task < graph->tasks.count; task++) {
        before[task].items = room;
        room += before[task].capacity;
    }
    EACH (dependency, graph->dependencies)
        if (dependency->lag == LAG_ALL ||
            (dependency->lag == 0 &&
             task_repeats(graph, dependency->before) == task_repeats(graph, dependency->after)))
            PUSH(arena, &before[dependency->after], dependency->before);
    for (int task = 0; task < graph->tasks.count; task++)
        sort_tasks(before[task]);
    return before;
}

bool lowered_check(const struct lowered *lowered, struct error *error)
{
    struct arena arena = {0};
    const int_list *before = find_waits(lowered->graph, &arena);
    bool sound = true;
    for (int group = 0; sound && group < 2 && lowered->mapping->microbatch_groups[group].count > 0; group++) {
        struct checker checker = {
            .lowered = lowered,
            .mapping = lowered->mapping,
            .group = group,
            .workload = lowered->mapping->microbatch_groups[group].workload,
            .tasks = lowered->graph->tasks.items,
            .before = before,
            .visited = NEW_ARRAY(&arena, int, lowered->graph->tasks.count),
            .arena = &arena,
            .error = error,
        };
        sound = check_group(&checker);
        arena_free(&checker.scratch);
    }
    arena_free(&arena);
    return sound;
}
