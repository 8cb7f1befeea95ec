/* Groups layers into units, joins the units by the tensors that they exchange, and numbers their kinds. */
#include "mapping/estimate/units.h"

#include "mapping/follow.h"
#include "mapping/identity.h"

static const int_list *find_sources(const struct unit_graph *graph, struct arena *arena)
{
    const struct workload *workload = graph->workload;
    int_list *sources = NEW_ARRAY(arena, int_list, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++)
        EACH (input, workload->layers.items[l].inputs)
            PUSH(arena, &sources[l], source_layer(workload, graph->assignments, input->tensor));
    return sources;
}

static void form_units(struct unit_graph *graph, const struct assignment *listed, struct arena *arena)
{
    const struct workload *workload = graph->workload;
    struct assignment *assignments = NEW_ARRAY(arena, struct assignment, workload->layers.count);
    int *units = NEW_ARRAY(arena, int, workload->layers.count);
    int *slots = NEW_ARRAY(arena, int, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        const int followed = followed_layer(workload, assignments, l);
        const bool is_last_chance = graph->units.count == 0 && l + 1 == workload->layers.count;
        const bool is_placed = layer_needs_assignment(layer) || (listed && listed[l].set != NONE) ||
                               (followed == NONE && (layer->work != WORK_VIEW || is_last_chance));
        assignments[l].set = is_placed ? 0 : NONE;
        units[l] = is_placed ? graph->units.count : layer->work == WORK_VIEW ? NONE : units[followed];
        if (is_placed)
            PUSH(arena, &graph->units, (struct unit){0});
        if (units[l] == NONE)
            continue;
        slots[l] = graph->units.items[units[l]].layers.count;
        PUSH(arena, &graph->units.items[units[l]].layers, l);
    }
    graph->assignments = assignments;
    graph->layer_units = units;
    graph->layer_slots = slots;
}

static void add_edge_tensor(struct unit_graph *graph, int from_layer, int to_layer, int input,
                            struct arena *arena)
{
    const int from = graph->layer_units[from_layer];
    const int to = graph->layer_units[to_layer];
    int edge = NONE;
    EACH (known, graph->units.items[to].edges)
        if (graph->edges.items[*known].from == from)
            edge = *known;
    if (edge == NONE) {
        edge = graph->edges.count;
        PUSH(arena, &graph->edges, (struct edge){from, to});
        PUSH(arena, &graph->units.items[from].edges, edge);
        PUSH(arena, &graph->units.items[to].edges, edge);
    }
    PUSH(arena, &graph->edges.items[edge].tensors,
         (struct edge_tensor){graph->layer_slots[from_layer], graph->layer_slots[to_layer], input});
}

static void connect_units(struct unit_graph *graph, struct arena *arena)
{
    struct table known = {0};
    description words = {0};
    for (int u = 0; u < graph->units.count; u++) {
        EACH (layer, graph->units.items[u].layers) {
            DESCRIBE(&words, arena, graph->layer_kinds[*layer], graph->is_output[*layer]);
            for (int input = 0; input < graph->workload->layers.items[*layer].inputs.count; input++) {
                const int source = unit_graph_source(graph, *layer, input);
                const bool is_inside = source != NONE && graph->layer_units[source] == u;
                DESCRIBE(&words, arena, is_inside ? graph->layer_slots[source] : NONE);
                if (source != NONE && !is_inside)
                    add_edge_tensor(graph, source, *layer, input, arena);
            }
        }
        graph->units.items[u].kind = identify(&known, &words, arena);
    }
}

static void find_readers(struct unit_graph *graph, struct arena *arena)
{
    const struct workload *workload = graph->workload;
    int *source_counts = NEW_ARRAY(arena, int, workload->layers.count);
    int_list *readers = NEW_ARRAY(arena, int_list, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++) {
        for (int input = 0; graph->layer_units[l] != NONE && input < workload->layers.items[l].inputs.count;
             input++) {
            const int source = unit_graph_source(graph, l, input);
            source_counts[l] += source != NONE;
            if (source != NONE)
                PUSH(arena, &readers[source], l);
        }
    }
    graph->source_counts = source_counts;
    graph->readers = readers;
}

static void find_edge_kinds(struct unit_graph *graph, struct arena *arena)
{
    struct table known = {0};
    description words = {0};
    EACH (edge, graph->edges) {
        DESCRIBE(&words, arena, graph->units.items[edge->from].kind, graph->units.items[edge->to].kind);
        EACH (tensor, edge->tensors) {
            DESCRIBE(&words, arena, tensor->from_slot, tensor->to_slot, tensor->input);
        }
        edge->kind = identify(&known, &words, arena);
    }
}

struct unit_graph *unit_graph_create(const struct workload *workload, const struct assignment *listed,
                                     struct arena *arena)
{
    struct unit_graph *graph = NEW(arena, struct unit_graph);
    graph->workload = workload;
    form_units(graph, listed, arena);
    graph->sources = find_sources(graph, arena);

    bool *is_output = NEW_ARRAY(arena, bool, workload->layers.count);
    for (int t = 0; t < workload->tensors.count; t++) {
        const int producer = source_layer(workload, graph->assignments, t);
        if (workload->tensors.items[t].is_output && producer != NONE)
            is_output[producer] = true;
    }
    graph->is_output = is_output;
    graph->layer_kinds = layer_kinds(workload, graph->assignments, arena);
    connect_units(graph, arena);
    find_readers(graph, arena);
    find_edge_kinds(graph, arena);
    return graph;
}

int_list unit_graph_kinds(const struct unit_graph *graph, struct arena *arena)
{
    int_list firsts = {0};
    for (int unit = 0; unit < graph->units.count; unit++)
        if (graph->units.items[unit].kind == firsts.count)
            PUSH(arena, &firsts, unit);
    return firsts;
}
