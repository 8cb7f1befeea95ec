/* Older converters write control dependencies that oppose the data's. Chakra's feeder follows the data, so
 * control dependencies on or between cycles are left out.
 *
 * The kernels of a stream run in the order of their launches. That order is found by running the dependencies
 * with only the CPU's times, and ties go by the file. So it never opposes a dependency. */
#include "sim/tasks/chakra/order.h"

#include <math.h>

#include "sim/base/heap.h"

/* Returns the nodes in the order of their launches, without those that wait for a cycle. With `is_backward`,
 * every edge is turned round. */
static int_list sorted_nodes(const struct rank_graph *rank, bool is_backward, struct arena *arena)
{
    const int count = rank->nodes.count;
    int_list *followers = NEW_ARRAY(arena, int_list, count);
    int *unmet = NEW_ARRAY(arena, int, count);
    double *ready_s = NEW_ARRAY(arena, double, count);
    EACH (edge, rank->edges) {
        PUSH(arena, &followers[is_backward ? edge->after : edge->before],
             is_backward ? edge->before : edge->after);
        unmet[is_backward ? edge->before : edge->after]++;
    }
    entry_heap ready = {0};
    for (int node = 0; node < count; node++)
        if (unmet[node] == 0)
            heap_push(&ready, arena, (struct heap_entry){0, node});
    int_list sorted = {0};
    while (ready.count > 0) {
        const int node = (int)heap_pop(&ready).tie;
        PUSH(arena, &sorted, node);
        EACH (follower, followers[node]) {
            ready_s[*follower] = fmax(ready_s[*follower], ready_s[node] + rank->nodes.items[node].launch_s);
            if (--unmet[*follower] == 0)
                heap_push(&ready, arena, (struct heap_entry){ready_s[*follower], *follower});
        }
    }
    return sorted;
}

static void drop_opposed_edges(struct rank_graph *rank, struct lowering *lowering, struct arena *scratch)
{
    bool *is_clear = NEW_ARRAY(scratch, bool, rank->nodes.count);
    for (int is_backward = 0; is_backward <= 1; is_backward++) {
        const int_list sorted = sorted_nodes(rank, is_backward, scratch);
        if (sorted.count == rank->nodes.count)
            return;
        EACH (node, sorted)
            is_clear[*node] = true;
    }
    int kept = 0;
    EACH (edge, rank->edges)
        if (!edge->is_control || is_clear[edge->before] || is_clear[edge->after])
            rank->edges.items[kept++] = *edge;
    if (kept < rank->edges.count)
        lowering_note(lowering, "Control dependencies that would form a cycle with others are left out.");
    rank->edges.count = kept;
}

static void chain_streams(const struct rank_graph *rank, struct task_graph *graph, struct arena *scratch)
{
    const int_list sorted = sorted_nodes(rank, false, scratch);
    struct table streams = {0};
    int_list last_tasks = {0};
    EACH (position, sorted) {
        const struct rank_node *node = &rank->nodes.items[*position];
        if (!node->has_stream)
            continue;
        const int stream = table_number(&streams, scratch, &node->stream, sizeof node->stream);
        if (!last_tasks.items || stream == last_tasks.count)
            PUSH(scratch, &last_tasks, node->task);
        else
            task_graph_depend(graph, last_tasks.items[stream], node->task, 0);
        last_tasks.items[stream] = node->task;
    }
}

void rank_graph_order(struct rank_graph *rank, struct lowering *lowering)
{
    bool looks_ahead = false;
    bool has_control = false;
    bool has_streams = false;
    EACH (edge, rank->edges) {
        looks_ahead |= edge->before > edge->after;
        has_control |= edge->is_control;
    }
    EACH (node, rank->nodes)
        has_streams |= node->has_stream;
    struct arena scratch = {0};
    if (looks_ahead && has_control)
        drop_opposed_edges(rank, lowering, &scratch);
    EACH (edge, rank->edges)
        task_graph_depend(lowering->trace->graph, rank->nodes.items[edge->before].task,
                          rank->nodes.items[edge->after].task, 0);
    if (has_streams)
        chain_streams(rank, lowering->trace->graph, &scratch);
    arena_free(&scratch);
}
