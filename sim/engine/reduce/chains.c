/* Merges chains in three linear passes. First, joins with few waits are bypassed by direct dependencies.
 * Second, dependencies that others imply are dropped. Third, a compute task is merged into the previous one
 * on its accelerator if it waits only for that, and nothing else does. Task order, and so ties, are kept. */
#include "sim/engine/reduce/chains.h"

#include "sim/engine/reduce/chains_order.h"

enum {
    LEAST_MEAN_REPEATS = 16, /* below this, the passes cost more than the runs that they save */
    MOST_SOURCES = 4,        /* a join that waits for more tasks than this is kept */
};

/* The tasks to wait for in place of a task. They are the task itself, unless it is a bypassed join. */
struct sources {
    int count;
    int tasks[MOST_SOURCES];
};

struct merger {
    const struct task_graph *graph;
    struct arena *arena;
    struct sources *sources;       /* by task */
    struct dependency_index waits; /* the graph's waits, with bypassed joins replaced */
    struct precedence precedence;
};

bool chains_pay(const struct task_graph *graph, const struct replay_options *options)
{
    if (options->is_plain || options->keep_runs || options->keep_flows || options->ends_with_last_task ||
        graph->orders.count == 0 || graph_has_priorities(graph))
        return false;
    return graph_run_count(graph) >= (int64_t)LEAST_MEAN_REPEATS * graph->tasks.count;
}

static bool add_sources(struct sources *sources, const struct sources *more)
{
    for (int i = 0; i < more->count; i++) {
        if (int_list_find((int_list){sources->tasks, sources->count}, more->tasks[i]) != NONE)
            continue;
        if (sources->count == MOST_SOURCES)
            return false;
        sources->tasks[sources->count++] = more->tasks[i];
    }
    return true;
}

static struct sources sources_of(const struct merger *merger, struct dependency_index waits, int task)
{
    const struct task_graph *graph = merger->graph;
    const struct sources itself = {1, {task}};
    if (graph->tasks.items[task].kind != TASK_JOIN || graph->tasks.items[task].locks)
        return itself;
    struct sources sources = {0};
    for (int i = waits.first[task]; i < waits.first[task + 1]; i++) {
        const struct dependency *wait = &waits.items[i];
        if (wait->lag != 0 || wait->before >= task ||
            task_repeats(graph, wait->before) != task_repeats(graph, task) ||
            !add_sources(&sources, &merger->sources[wait->before]))
            return itself;
    }
    return sources;
}

static bool is_bypassed(const struct merger *merger, int task)
{
    return merger->sources[task].count != 1 || merger->sources[task].tasks[0] != task;
}

static void bypass_joins(struct merger *merger)
{
    const struct task_graph *graph = merger->graph;
    const struct dependency_index waits = task_graph_waits(graph, merger->arena);
    merger->sources = NEW_ARRAY(merger->arena, struct sources, graph->tasks.count);
    for (int task = 0; task < graph->tasks.count; task++)
        merger->sources[task] = sources_of(merger, waits, task);
    int64_t most = 0;
    EACH (wait, graph->dependencies)
        most += merger->sources[wait->before].count;
    struct dependency *items = NEW_ARRAY(merger->arena, struct dependency, most);
    int *first = NEW_ARRAY(merger->arena, int, graph->tasks.count + 1);
    for (int task = 0, count = 0; task < graph->tasks.count; first[++task] = count) {
        for (int i = waits.first[task]; i < waits.first[task + 1] && !is_bypassed(merger, task); i++) {
            const struct sources *sources = &merger->sources[waits.items[i].before];
            for (int s = 0; s < sources->count; s++)
                items[count++] = (struct dependency){sources->tasks[s], task, waits.items[i].lag};
        }
    }
    merger->waits = (struct dependency_index){first, items};
}

/* Marks each task that waits only for its previous task, and is the only one that waits for that. */
static bool *find_mergeable(const struct merger *merger)
{
    const int count = merger->graph->tasks.count;
    const int *previous = merger->precedence.previous;
    bool *is_mergeable = NEW_ARRAY(merger->arena, bool, count);
    bool *is_observed = NEW_ARRAY(merger->arena, bool, count);
    bool *waits_elsewhere = NEW_ARRAY(merger->arena, bool, count);
    for (int i = 0; i < merger->waits.first[count]; i++) {
        const struct dependency *wait = &merger->waits.items[i];
        if (merger->precedence.is_implied[i])
            continue;
        if (wait->lag == 0 && wait->before == previous[wait->after])
            is_mergeable[wait->after] = true;
        else
            is_observed[wait->before] = waits_elsewhere[wait->after] = true;
    }
    for (int task = 0; task < count; task++)
        is_mergeable[task] = is_mergeable[task] && !waits_elsewhere[task] && !is_observed[previous[task]];
    return is_mergeable;
}

/* Adds a task's time to a chain. Zero-time tasks are not merged, as the dispatcher treats them specially. */
static bool absorb(struct task *chain, const struct task *next)
{
    const double time_s = chain->compute.time_s + next->compute.time_s;
    if (!(chain->compute.time_s > 0 && next->compute.time_s > 0 && time_s <= LONGEST_TASK_S))
        return false;
    chain->compute.time_s = time_s;
    return true;
}

static const struct task_graph *build_merged(const struct merger *merger)
{
    const struct task_graph *graph = merger->graph;
    const bool *is_mergeable = find_mergeable(merger);
    struct task_graph *merged = task_graph_derive(graph, merger->arena);
    merged->orders = graph->orders;
    int *merged_as = NEW_ARRAY(merger->arena, int, graph->tasks.count);
    for (int t = 0; t < graph->tasks.count; t++) {
        const int chain = is_mergeable[t] ? merged_as[merger->precedence.previous[t]] : NONE;
        if (chain != NONE && absorb(&merged->tasks.items[chain], &graph->tasks.items[t]))
            merged_as[t] = chain;
        else if (!is_bypassed(merger, t))
            merged_as[t] = task_graph_copy_task(merged, t);
    }
    for (int i = 0; i < merger->waits.first[graph->tasks.count]; i++) {
        const struct dependency *wait = &merger->waits.items[i];
        const bool is_inside = is_mergeable[wait->after] && merged_as[wait->before] == merged_as[wait->after];
        if (!merger->precedence.is_implied[i] && !is_inside)
            task_graph_depend(merged, merged_as[wait->before], merged_as[wait->after], wait->lag);
    }
    return merged->tasks.count > 0 ? merged : graph; /* a graph of joins alone would be left empty */
}

const struct task_graph *chains_merge(const struct task_graph *graph, int accelerator_count,
                                      struct arena *arena)
{
    struct merger merger = {graph, arena};
    bypass_joins(&merger);
    merger.precedence = precedence_find(graph, merger.waits, accelerator_count, arena);
    return build_merged(&merger);
}
