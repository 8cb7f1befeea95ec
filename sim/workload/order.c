/* A depth-first topological sort, on a stack of its own since networks are deep. Nodes that are already in
 * order keep it; any other is moved to just before its first reader. */
#include "sim/workload/outline.h"

enum visit { VISIT_NOT_YET, VISIT_OPEN, VISIT_DONE };

static bool report_cycle(const struct outline *outline, int_list path, int again, struct error *error)
{
    const struct node *nodes = outline->nodes.items;
    int first = 0;
    while (path.items[first] != again)
        first++;
    error_set_at(error, setting_place(nodes[again].setting, "from"), "the layers form a cycle: \"%s\"",
                 nodes[again].name);
    for (int i = first + 1; i < path.count; i++)
        error_append(error, " reads \"%s\", which", nodes[path.items[i]].name);
    error_append(error, " reads \"%s\"; change a `from` (without one, a layer reads the one before it)",
                 nodes[again].name);
    return false;
}

bool outline_order(const struct outline *outline, int_list *order, struct arena *arena, struct error *error)
{
    enum visit *visits = NEW_ARRAY(arena, enum visit, outline->nodes.count);
    int *edges_taken = NEW_ARRAY(arena, int, outline->nodes.count);
    int_list path = {0};
    for (int root = 0; root < outline->nodes.count; root++) {
        if (visits[root] == VISIT_NOT_YET)
            PUSH(arena, &path, root);
        while (path.count > 0) {
            int node = path.items[path.count - 1];
            int_list from = outline->nodes.items[node].from;
            if (edges_taken[node] == from.count) {
                visits[node] = VISIT_DONE;
                PUSH(arena, order, node);
                path.count--;
                continue;
            }
            visits[node] = VISIT_OPEN;
            int next = from.items[edges_taken[node]++];
            if (visits[next] == VISIT_OPEN)
                return report_cycle(outline, path, next, error);
            if (visits[next] == VISIT_NOT_YET)
                PUSH(arena, &path, next);
        }
    }
    return true;
}
