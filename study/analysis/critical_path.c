/* The critical path is read off the runs' causes, backwards from the last. Each run is charged the time since
 * its cause ended, so the parts add up to the latency. A collective's own messages contend too, so its
 * time alone is that with every message alone on its route. One replay gives it for all those on the path. A
 * slowed link is nobody's doing, so it counts as transfer. */
#include "study/analysis/critical_path.h"

#include "sim/platform/routing/route.h"

/* A difference below this share of the clock's reading is rounding, not contention. */
#define ROUNDING 1e-12

static int_list follow_causes(const struct timeline *timeline, struct arena *arena)
{
    int count = 0;
    for (int run = timeline->run_count - 1; run != NONE; run = timeline->runs[run].cause)
        count++;
    int_list runs = {NEW_ARRAY(arena, int, count), count, count};
    for (int run = timeline->run_count - 1; run != NONE; run = timeline->runs[run].cause)
        runs.items[--count] = run;
    return runs;
}

/* The collectives on a path, as a graph that runs them in turn. Each kind, size and set of members is there
 * once, unless links change speed: then each run is there, at its own date. */
struct chain {
    struct task_graph *graph;
    struct table known;
    int *position; /* by step of the path */
    int clock;     /* the last of the delays that lead to those dates, or NONE */
    double clock_s;
};

static int chain_add_at(struct chain *chain, const struct collective *collective, double start_s)
{
    const int before = chain->clock;
    chain->clock =
        task_graph_add_task(chain->graph, &(struct task){TASK_DELAY, .delay_s = start_s - chain->clock_s});
    chain->clock_s = start_s;
    const int position =
        task_graph_add_task(chain->graph, &(struct task){TASK_COLLECTIVE, .collective = *collective});
    task_graph_depend(chain->graph, chain->clock, position, 0);
    if (before != NONE) {
        task_graph_depend(chain->graph, before, chain->clock, 0);
        task_graph_depend(chain->graph, before + 1, position, 0);
    }
    return position;
}

static int chain_add(struct chain *chain, const struct collective *collective, struct arena *arena)
{
    integer_list key = {0};
    collective_make_key(collective, &key, arena);
    const size_t size = (size_t)key.count * sizeof(int64_t);
    int position = table_get(&chain->known, key.items, size);
    if (position != NONE)
        return position;
    position = task_graph_add_task(chain->graph, &(struct task){TASK_COLLECTIVE, .collective = *collective});
    if (position > 0)
        task_graph_depend(chain->graph, position - 1, position, 0);
    table_put(&chain->known, chain->graph->arena, key.items, size, position);
    return position;
}

/* The time of each task of the chain. The replay cannot fail: it starts no process, and its collectives have
 * run. */
static const double *chain_times_s(const struct task_graph *chain, const struct result *result,
                                   struct arena *arena)
{
    const struct replay_options options = {.detail = result->replay.detail,
                                           .without_contention = true,
                                           .is_plain = result->replay.is_plain,
                                           .keep_runs = true,
                                           .slowdowns = result->replay.slowdowns};
    struct timeline timeline = {0};
    if (chain->tasks.count > 0)
        replay(chain, result->problem->platform, &options, &timeline, arena, &(struct error){0});
    double *times_s = NEW_ARRAY(arena, double, chain->tasks.count);
    for (int i = 0; i < timeline.run_count; i++)
        times_s[timeline.runs[i].task] = timeline.runs[i].end_s - timeline.runs[i].start_s;
    return times_s;
}

static bool links_change_speed(slowdown_list slowdowns)
{
    EACH (slowdown, slowdowns)
        if (slowdown->link != NONE && slowdown->at_s > 0)
            return true;
    return false;
}

static struct chain chain_of(const struct result *result, const struct timeline *timeline, int_list runs,
                             struct arena *arena)
{
    struct chain chain = {task_graph_create(arena), .position = NEW_ARRAY(arena, int, runs.count),
                          .clock = NONE};
    const bool is_dated = links_change_speed(result->replay.slowdowns);
    task_graph_add_block(chain.graph, "alone", 1);
    struct arena scratch = {0};
    for (int step = 0; step < runs.count; step++) {
        const struct run *run = &timeline->runs[runs.items[step]];
        const struct task *task = &result->graph->tasks.items[run->task];
        if (task->kind == TASK_COLLECTIVE)
            chain.position[step] = is_dated ? chain_add_at(&chain, &task->collective, run->start_s)
                                            : chain_add(&chain, &task->collective, &scratch);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    return chain;
}

static double transfer_alone_s(const struct task *task, double start_s, const struct result *result)
{
    const struct route *route = transfer_route(task, result->problem->platform);
    const double latency_s = task->transfer.is_streamed ? 0 : route->latency_s;
    return latency_s + slowed_flow_s(result->replay.slowdowns, result->problem->platform, route,
                                     start_s + latency_s, task->transfer.bytes);
}

static void charge_traffic(struct critical_path *path, double taken_s, double alone_s, double end_s)
{
    const double beyond_s = taken_s - alone_s > ROUNDING * end_s ? taken_s - alone_s : 0;
    path->transfer_s += taken_s - beyond_s;
    path->contention_s += beyond_s;
}

struct critical_path critical_path_of(const struct result *result, const struct timeline *timeline,
                                      struct arena *arena)
{
    struct critical_path path = {follow_causes(timeline, arena)};
    struct arena scratch = {0};
    const struct chain chain = chain_of(result, timeline, path.runs, &scratch);
    const double *collectives_s = chain_times_s(chain.graph, result, &scratch);
    double now_s = 0;
    EACH (index, path.runs) {
        const struct run *run = &timeline->runs[*index];
        const struct task *task = &result->graph->tasks.items[run->task];
        const double taken_s = run->end_s - now_s;
        now_s = run->end_s;
        if (task->kind == TASK_COMPUTE || task->kind == TASK_JOIN)
            path.compute_s += taken_s;
        else if (task->kind == TASK_TRANSFER)
            charge_traffic(&path, taken_s, transfer_alone_s(task, run->start_s, result), now_s);
        else if (task->kind == TASK_COLLECTIVE)
            charge_traffic(&path, taken_s, collectives_s[chain.position[index - path.runs.items]], now_s);
        else
            path.delay_s += taken_s;
    }
    arena_free(&scratch);
    return path;
}
