/* Longest paths, with every flow alone, give each task the least time before it (head) and after it (tail).
 * Any tasks on one accelerator or channel then need their least head, all their time, and their least
 * tail. */
#include "mapping/search/exhaustive/graph_bound.h"

#include <math.h>

#include "sim/platform/routing/route.h"

struct resource_use {
    double head_s, busy_s, tail_s;
};

typedef LIST(struct resource_use) use_list;

double transfer_bound_s(const struct platform *platform, int from, int to, int64_t bytes)
{
    if (from == to)
        return 0;
    const struct route *route = platform_route(platform, from, to);
    return route->latency_s + (double)bytes / route->bytes_per_s;
}

/* Each member sends one piece a step, each after the last. Pieces of no bytes need not be sent. Of a
 * library's algorithm nothing is assumed. */
static int ring_steps(const struct collective *ring, const struct platform *platform)
{
    if (ring->bytes < ring->member_count ||
        collective_algorithm_on(ring, platform) != collective_algorithm_of(ring))
        return 0;
    return (ring->kind == COLLECTIVE_ALL_REDUCE ? 2 : 1) * (ring->member_count - 1);
}

double ring_bound_s(const struct collective *ring, const struct platform *platform)
{
    double step_s = 0;
    for (int m = 0; m < ring->member_count; m++)
        step_s = fmax(step_s, transfer_bound_s(platform, ring->members[m],
                                               ring->members[(m + 1) % ring->member_count],
                                               ring->bytes / ring->member_count));
    return ring_steps(ring, platform) * step_s;
}

static double task_bound_s(const struct task *task, const struct platform *platform)
{
    if (task->kind == TASK_TRANSFER)
        return transfer_bound_s(platform, task->transfer.from, task->transfer.to, task->transfer.bytes);
    if (task->kind == TASK_COLLECTIVE)
        return ring_bound_s(&task->collective, platform);
    return task->kind == TASK_COMPUTE ? task->compute.time_s : 0;
}

/* `uses` has the accelerators first, then the channels. */
static void add_flow(use_list *uses, const struct platform *platform, const struct route *route,
                     int64_t bytes, struct resource_use use, struct arena *arena)
{
    use.head_s += route->latency_s;
    for (int hop = 0; bytes > 0 && hop < route->hop_count; hop++) {
        use.busy_s = (double)bytes / channel_link(platform, route->channels[hop])->bytes_per_s;
        PUSH(arena, &uses[platform->accelerator_count + route->channels[hop]], use);
    }
}

static void add_uses(use_list *uses, const struct platform *platform, const struct task *task,
                     struct resource_use use, struct arena *arena)
{
    if (task->kind == TASK_COMPUTE)
        PUSH(arena, &uses[task->compute.accelerator], use);
    if (task->kind == TASK_TRANSFER)
        add_flow(uses, platform, platform_route(platform, task->transfer.from, task->transfer.to),
                 task->transfer.bytes, use, arena);
    const struct collective *ring = &task->collective;
    for (int m = 0; task->kind == TASK_COLLECTIVE && m < ring->member_count; m++)
        add_flow(uses, platform,
                 platform_route(platform, ring->members[m], ring->members[(m + 1) % ring->member_count]),
                 ring_steps(ring, platform) * (ring->bytes / ring->member_count), use, arena);
}

static double resource_bound_s(use_list uses)
{
    double bound_s = 0;
    EACH (head, uses) {
        EACH (tail, uses) {
            double busy_s = 0;
            EACH (use, uses)
                busy_s += use->head_s >= head->head_s && use->tail_s >= tail->tail_s ? use->busy_s : 0;
            if (busy_s > 0)
                bound_s = fmax(bound_s, head->head_s + busy_s + tail->tail_s);
        }
    }
    return bound_s;
}

double graph_bound_s(const struct task_graph *graph, const struct platform *platform, struct arena *arena)
{
    const struct dependency_index waits = task_graph_waits(graph, arena);
    struct resource_use *spans = NEW_ARRAY(arena, struct resource_use, graph->tasks.count);
    double bound_s = 0;
    for (int t = 0; t < graph->tasks.count; t++) {
        spans[t].busy_s = task_bound_s(&graph->tasks.items[t], platform);
        for (int w = waits.first[t]; w < waits.first[t + 1]; w++) {
            const struct resource_use *before = &spans[waits.items[w].before];
            spans[t].head_s = fmax(spans[t].head_s, before->head_s + before->busy_s);
        }
        bound_s = fmax(bound_s, spans[t].head_s + spans[t].busy_s);
    }
    const int resource_count = platform->accelerator_count + platform_channel_count(platform);
    use_list *uses = NEW_ARRAY(arena, use_list, resource_count);
    for (int t = graph->tasks.count - 1; t >= 0; t--) {
        for (int w = waits.first[t]; w < waits.first[t + 1]; w++) {
            struct resource_use *before = &spans[waits.items[w].before];
            before->tail_s = fmax(before->tail_s, spans[t].busy_s + spans[t].tail_s);
        }
        add_uses(uses, platform, &graph->tasks.items[t], spans[t], arena);
    }
    for (int r = 0; r < resource_count; r++)
        bound_s = fmax(bound_s, resource_bound_s(uses[r]));
    return bound_s;
}
