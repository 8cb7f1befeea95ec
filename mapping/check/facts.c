/* What waits for what, and what is where. A fact says that a node has part of a tensor once some task has
 * ended. */
#include "mapping/check/checker.h"

bool reject(const struct checker *checker, int task, const char *fault)
{
    const char *name = checker->tasks[task].name;
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: task %d (%s) %s; please report this", task,
                name ? name : "unnamed", fault);
}

bool reject_named(const struct checker *checker, const char *name, const char *fault)
{
    return FAIL(checker->error, ERROR_SYSTEM,
                "the checker rejects the task graph: \"%s\" %s; please report this", name, fault);
}

static bool waits_directly(const struct checker *checker, int earlier, int later)
{
    const int_list before = checker->before[later];
    int low = 0;
    int high = before.count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (before.items[middle] < earlier)
            low = middle + 1;
        else
            high = middle;
    }
    return low < before.count && before.items[low] == earlier;
}

/* Tasks before `earlier` cannot lead to it, so the search stops there. */
bool precedes(struct checker *checker, int earlier, int later)
{
    if (earlier == NONE || earlier == later)
        return true;
    checker->search++;
    int_list frontier = {0};
    PUSH(&checker->scratch, &frontier, later);
    for (int next = 0; earlier < later && next < frontier.count; next++) {
        if (waits_directly(checker, earlier, frontier.items[next]))
            return true;
        EACH (before, checker->before[frontier.items[next]]) {
            if (*before > earlier && checker->visited[*before] != checker->search) {
                checker->visited[*before] = checker->search;
                PUSH(&checker->scratch, &frontier, *before);
            }
        }
    }
    return false;
}

fact_list *facts_of(struct checker *checker, struct facts *facts, int tensor, int node)
{
    const int key[] = {tensor, node};
    int index = table_get(&facts->by_place, key, sizeof key);
    if (index == NONE) {
        index = facts->lists.count;
        table_put(&facts->by_place, checker->arena, key, sizeof key, index);
        PUSH(checker->arena, &facts->lists, (fact_list){0});
    }
    return &facts->lists.items[index];
}

void add_fact(struct checker *checker, int node, struct access data, int task)
{
    fact_list *facts = facts_of(checker, &checker->values, data.tensor, node);
    PUSH(checker->arena, facts, (struct fact){task, data.region});
}

/* What the forward pass made inside a recomputed segment is dropped, and shared pieces and gathered weights
 * serve one layer once. */
static bool is_still_there(const struct checker *checker, const struct fact *fact, int producer,
                           const struct origin *reader)
{
    const struct origin *source = fact->task == NONE ? NULL : origin_of(checker, fact->task);
    if (source && source->is_transient)
        return source->layer == reader->layer && source->pass == reader->pass;
    const int *segments = checker->lowered->staging->layer_segments;
    return !source || source->pass != PASS_FORWARD || reader->pass == PASS_FORWARD || producer == NONE ||
           segments[producer] == NONE || segments[producer] != segments[reader->layer];
}

bool has_arrived(struct checker *checker, int node, struct access data, int task)
{
    const int producer = checker->workload->tensors.items[data.tensor].producer;
    const enum node_kind kind = checker->mapping->platform->nodes.items[node].kind;
    if ((kind == NODE_HOST && producer == NONE) ||
        (kind == NODE_MEMORY && checker->workload->tensors.items[data.tensor].kind == TENSOR_WEIGHT))
        return true;
    const fact_list facts = *facts_of(checker, &checker->values, data.tensor, node);
    struct region missing = data.region;
    for (const struct fact *fact = facts.items; missing.count > 0 && fact && fact < facts.items + facts.count;
         fact++)
        if (region_overlap(missing, fact->region) > 0 &&
            is_still_there(checker, fact, producer, origin_of(checker, task)) &&
            precedes(checker, fact->task, task))
            missing = region_subtract(missing, fact->region, &checker->scratch);
    return missing.count == 0;
}

struct access behind_views(struct checker *checker, struct access data)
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

int64_t volume_along(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    int64_t volume = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind == kind)
            volume *= span_size(tile->spans[d]);
    return volume;
}

bool spans_all(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    const struct tile whole = tile_whole(layer);
    return volume_along(layer, tile, kind) == volume_along(layer, &whole, kind);
}

bool tiles_meet(const struct layer *layer, const struct tile *a, const struct tile *b)
{
    for (int d = 0; d < layer->dimension_count; d++)
        if (a->spans[d].end <= b->spans[d].begin || b->spans[d].end <= a->spans[d].begin)
            return false;
    return true;
}

bool is_member(const int *members, int count, int accelerator)
{
    for (int m = 0; m < count; m++)
        if (members[m] == accelerator)
            return true;
    return false;
}
