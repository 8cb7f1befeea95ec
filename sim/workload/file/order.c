/* Orders an outline's nodes by a depth-first topological sort, on a stack of its own since networks are deep.
 * Nodes that are already in order keep it, and any other moves to just before its first reader. This file
 * also cuts a network short, by walking that order backwards to find what a layer needs. */
#include <string.h>

#include "sim/workload/file/outline.h"

enum visit { VISIT_NOT_YET, VISIT_OPEN, VISIT_DONE };

static bool report_cycle(const struct outline *outline, int_list path, int again, struct error *error)
{
    const struct outline_node *nodes = outline->nodes.items;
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

static int find_layer(const struct outline *outline, const char *name, const char *workload_name,
                      struct arena *arena, struct error *error)
{
    name_list known = {0};
    for (int i = 0; i < outline->nodes.count; i++) {
        const struct outline_node *node = &outline->nodes.items[i];
        if (node->kind != OUTLINE_LAYER)
            continue;
        if (strcmp(node->name, name) == 0)
            return i;
        PUSH(arena, &known, node->name);
    }
    error_set_at(error, (struct place){OPTION("until")}, "%s has no layer \"%s\"", workload_name, name);
    names_suggest(error, name, known.items, known.count);
    return NONE;
}

bool outline_end_at(struct outline *outline, const char *last, const char *workload_name, int_list *order,
                    struct arena *arena, struct error *error)
{
    struct outline_node *nodes = outline->nodes.items;
    const int last_node = find_layer(outline, last, workload_name, arena, error);
    if (last_node == NONE)
        return false;
    bool *is_needed = NEW_ARRAY(arena, bool, outline->nodes.count);
    is_needed[last_node] = true;
    for (int i = order->count - 1; i >= 0; i--)
        EACH (source, nodes[order->items[i]].from)
            is_needed[*source] |= is_needed[order->items[i]];
    int_list kept = {0};
    EACH (node, *order) {
        int *owner = &nodes[*node].weight_owner;
        if (is_needed[*node] && !is_needed[*owner])
            return FAIL_AT(error, (struct place){OPTION("until")},
                           "\"%s\" shares the weights of \"%s\", which would be dropped; name a later layer",
                           nodes[*node].name, nodes[*owner].name);
        *owner = is_needed[*node] ? *owner : *node;
        if (is_needed[*node] || nodes[*node].kind == OUTLINE_INPUT)
            PUSH(arena, &kept, *node);
    }
    *order = kept;
    outline->outputs = (int_list){0};
    return true;
}
