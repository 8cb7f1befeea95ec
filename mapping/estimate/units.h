/* The graph that a search works on. A unit is a layer that must be placed, together with the unlisted layers
 * that follow it (see follow.h), so one choice of set and sharding settles them all. Layers, units and edges
 * each have a kind; those of one kind cost the same under the same choices. */
#pragma once

#include "mapping/mapping.h"

struct unit {
    int_list layers; /* the placed one first; a layer's index here is its slot */
    int kind;
    int_list edges;
};

/* A tensor that one layer hands to another. */
struct edge_tensor {
    int from_slot, to_slot;
    int input; /* of the reader */
};

/* All that one unit hands to another. Edges can run backwards, as when a sum follows its earlier branch. */
struct edge {
    int from, to;
    LIST(struct edge_tensor) tensors;
    int kind;
};

struct unit_graph {
    const struct workload *workload;
    const struct assignment *assignments; /* the set is NONE for all but the first layer of each unit */
    LIST(struct unit) units;              /* in the order of their first layers */
    LIST(struct edge) edges;
    const int *layer_units; /* NONE for a view */
    const int *layer_slots;
    const int *layer_kinds;
    const int_list *sources;  /* by layer, then input */
    const int *source_counts; /* by layer: its inputs that a layer produces */
    const int_list *readers;  /* by layer, behind views: once for each input */
    const bool *is_output;    /* by layer: itself, or through views */
};

/* `listed` may be NULL. Each layer that has a set in it begins a unit too. */
struct unit_graph *unit_graph_create(const struct workload *workload, const struct assignment *listed,
                                     struct arena *arena);

/* Returns the first unit of each kind. Kinds are numbered in the order in which they first appear. */
int_list unit_graph_kinds(const struct unit_graph *graph, struct arena *arena);

/* The layer that produces an input of `layer`, behind any views; or NONE. */
static inline int unit_graph_source(const struct unit_graph *graph, int layer, int input)
{
    return graph->sources[layer].items[input];
}

static inline int unit_head(const struct unit_graph *graph, int unit)
{
    return graph->units.items[unit].layers.items[0];
}

static inline const struct layer *unit_layer(const struct unit_graph *graph, int unit)
{
    return &graph->workload->layers.items[unit_head(graph, unit)];
}

static inline int edge_other_end(const struct edge *edge, int unit)
{
    return edge->from == unit ? edge->to : edge->from;
}
