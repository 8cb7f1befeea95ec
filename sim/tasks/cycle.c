/* Finds dependency cycles without writing the blocks out.
 *
 * Lags only lead to earlier instances, so there are two kinds of cycle. One has no positive lag, and a
 * depth-first search finds it among the first instances. The other passes through a LAG_ALL. To find that,
 * the search starts at each task that is awaited with LAG_ALL, and works out how many instances of every
 * other task it needs. It stays within the task's strongly connected component, which keeps long chains
 * cheap. */
#include "sim/base/number.h"
#include "sim/tasks/graph.h"

struct search {
    const struct task_graph *graph;
    struct dependency_index waits;
    struct arena *arena;
    int *waiter;           /* by task: the task from which it was reached */
    int *needed;           /* by task: how many of its first instances are needed; 0 if not reached */
    const int *components; /* by task: its strongly connected component, whatever the lags */
    const char *remedy;
    struct error *error;
};

/* Reports the cycle that the search closed: it reached `last` from `first`, and `last` waits for `first`. */
static bool report_cycle(const struct search *search, int first, int last)
{
    int_list cycle = {0};
    for (int task = last; task != first; task = search->waiter[task])
        PUSH(search->arena, &cycle, task);
    const char *name = task_label(search->graph, first, search->arena);
    error_set(search->error, ERROR_INPUT, "task \"%s\": is in a dependency cycle: it waits for", name);
    enum { MOST_NAMED = 12 };
    for (int i = 0; i < cycle.count && i < MOST_NAMED; i++)
        error_append(search->error, " \"%s\", which waits for",
                     task_label(search->graph, cycle.items[cycle.count - 1 - i], search->arena));
    if (cycle.count > MOST_NAMED)
        error_append(search->error, " %d more, the last of which waits for", cycle.count - MOST_NAMED);
    error_append(search->error, " \"%s\"; %s", name, search->remedy);
    return false;
}

static bool check_first_instances(struct search *search)
{
    enum visit { UNSEEN, ON_PATH, CLEARED };
    const int count = search->graph->tasks.count;
    enum visit *visits = NEW_ARRAY(search->arena, enum visit, count);
    int *next = COPY_ARRAY(search->arena, int, search->waits.first, count);
    for (int root = 0; root < count; root++) {
        search->waiter[root] = NONE;
        for (int task = root; task != NONE;) {
            visits[task] = ON_PATH;
            if (next[task] == search->waits.first[task + 1]) {
                visits[task] = CLEARED;
                task = search->waiter[task];
                continue;
            }
            const struct dependency *wait = &search->waits.items[next[task]++];
            if (wait->lag > 0 || visits[wait->before] == CLEARED)
                continue;
            if (visits[wait->before] == ON_PATH)
                return report_cycle(search, wait->before, task);
            search->waiter[wait->before] = task;
            task = wait->before;
        }
    }
    return true;
}

/* Finds the components by Tarjan's algorithm. Each is named by the first of its tasks to be seen. */
static const int *find_components(struct search *search)
{
    const int count = search->graph->tasks.count;
    int *seen = NEW_ARRAY(search->arena, int, count); /* numbered from 1 as the search finds them */
    int *lowest = NEW_ARRAY(search->arena, int, count);
    int *components = NEW_ARRAY(search->arena, int, count); /* 0 while the task is open */
    int *next = COPY_ARRAY(search->arena, int, search->waits.first, count);
    int *open = NEW_ARRAY(search->arena, int, count);
    for (int root = 0, seen_count = 0, open_count = 0; root < count; root++) {
        search->waiter[root] = NONE;
        for (int task = seen[root] ? NONE : root; task != NONE;) {
            if (!seen[task]) {
                seen[task] = lowest[task] = ++seen_count;
                open[open_count++] = task;
            }
            if (next[task] == search->waits.first[task + 1]) {
                while (lowest[task] == seen[task] && !components[task])
                    components[open[--open_count]] = seen[task];
                task = search->waiter[task];
                continue;
            }
            const int before = search->waits.items[next[task]].before;
            if (!seen[before]) {
                search->waiter[before] = task;
                task = before;
                continue;
            }
            if (!components[before])
                lowest[task] = (int)min_int64(lowest[task], lowest[before]);
            next[task]++;
        }
    }
    return components;
}

static bool was_reached_through(const struct search *search, int task, int ancestor)
{
    while (task != NONE && task != ancestor)
        task = search->waiter[task];
    return task == ancestor;
}

/* Checks that `root` does not need all its own instances. Lists in `reached` the tasks whose `needed` it
 * set. */
static bool check_whole_task(struct search *search, int root, int_list *reached)
{
    search->needed[root] = task_repeats(search->graph, root);
    search->waiter[root] = NONE;
    PUSH(search->arena, reached, root);
    for (int at = 0; at < reached->count; at++) {
        const int task = reached->items[at];
        for (int i = search->waits.first[task]; i < search->waits.first[task + 1]; i++) {
            const int before = search->waits.items[i].before;
            const int lag = search->waits.items[i].lag;
            if (search->components[before] != search->components[root])
                continue;
            const int repeats = task_repeats(search->graph, before);
            const int needed = lag == LAG_ALL ? repeats : (int)min_int64(repeats, search->needed[task] - lag);
            if (lag == LAG_ALL && before == root)
                return report_cycle(search, root, task);
            if (needed <= search->needed[before])
                continue;
            if (search->needed[before] > 0 && was_reached_through(search, task, before))
                return report_cycle(search, before, task);
            search->needed[before] = needed;
            search->waiter[before] = task;
            PUSH(search->arena, reached, before);
        }
    }
    return true;
}

static bool check_later_instances(struct search *search)
{
    bool *checked = NEW_ARRAY(search->arena, bool, search->graph->tasks.count);
    int_list reached = {0};
    EACH (wait, search->graph->dependencies) {
        if (wait->lag != LAG_ALL || checked[wait->before] || task_repeats(search->graph, wait->before) == 1)
            continue;
        checked[wait->before] = true;
        if (!search->components)
            search->components = find_components(search);
        if (!check_whole_task(search, wait->before, &reached))
            return false;
        while (reached.count > 0)
            search->needed[reached.items[--reached.count]] = 0;
    }
    return true;
}

bool task_graph_check_cycles(const struct task_graph *graph, const char *remedy, struct error *error)
{
    struct arena arena = {0};
    struct search search = {graph, task_graph_waits(graph, &arena), &arena, .remedy = remedy, .error = error};
    search.waiter = NEW_ARRAY(&arena, int, graph->tasks.count);
    search.needed = NEW_ARRAY(&arena, int, graph->tasks.count);
    const bool sound = check_first_instances(&search) && check_later_instances(&search);
    arena_free(&arena);
    return sound;
}
