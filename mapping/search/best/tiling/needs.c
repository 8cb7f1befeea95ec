/* Sweeps the buffers of the selection's plan, step by step. */
#include "mapping/search/best/tiling/needs.h"

#include <assert.h>

#include "mapping/memory/buffers.h"
#include "mapping/memory/rules.h"
#include "sim/base/number.h"

struct sweep {
    const struct plan *plan;
    struct buffers buffers;
    struct buffer_events events;
    int64_t *used_bytes; /* by node */
};

static bool sweep_begin(struct sweep *sweep, const struct search *search, const struct selection *selection,
                        struct arena *arena)
{
    struct mapping *mapping = search_mapping(search, selection, arena);
    struct plan *plan = plan_create(mapping, arena, &(struct error){0});
    if (!plan)
        return false;
    mapping->prefetch = false; /* it only takes what is free */
    *sweep = (struct sweep){plan, buffers_of_plan(plan, arena),
                            .used_bytes = NEW_ARRAY(arena, int64_t, search->platform->nodes.count)};
    sweep->events = buffers_by_step(&sweep->buffers, plan->steps.count, arena);
    assert(sweep->events.begun && sweep->events.ended);
    return true;
}

static void add_activations(const struct sweep *sweep, int_list buffers, int sign)
{
    EACH (b, buffers) {
        const struct buffer *buffer = &sweep->buffers.items[*b];
        if (sweep->plan->workload->tensors.items[buffer->tensor].kind != TENSOR_WEIGHT)
            sweep->used_bytes[buffer->node] += sign * buffer->bytes;
    }
}

/* Returns the buffers that begin at a step but hold an earlier layer's output, which it made in place. */
static int_list carried_over(const struct sweep *sweep, int step, struct arena *arena)
{
    int_list carried = {0};
    EACH (b, sweep->events.begun[step]) {
        const int producer = sweep->plan->workload->tensors.items[sweep->buffers.items[*b].tensor].producer;
        if (producer != NONE && producer < sweep->plan->steps.items[step].layer)
            PUSH(arena, &carried, *b);
    }
    return carried;
}

static int64_t fullest_bytes(const struct sweep *sweep, int_list members)
{
    int64_t bytes = 0;
    EACH (member, members)
        bytes = max_int64(bytes, sweep->used_bytes[*member]);
    return bytes;
}

static int64_t shard_bytes(const struct plan *plan, int layer)
{
    const struct layer_shards *shards = &plan->placements[layer].shards;
    return access_bytes(plan->workload, (struct access){shards->layer->output.tensor, shards->items[0].made});
}

/* `running` is the unit in whose time the layer runs. */
static void add_layer(const struct search *search, const struct plan *plan, int l, int running,
                      struct unit_needs *needs)
{
    const struct unit_graph *graph = search->graph;
    const struct layer *layer = &plan->workload->layers.items[l];
    const int unit = graph->layer_units[l];
    if (graph->layer_slots[l] == 0)
        needs[unit].made_bytes += plan_made_bytes(plan, l, 0);
    else if (!inference_can_work_in_place(layer))
        needs[running].made_bytes += graph->source_counts[l] * shard_bytes(plan, l);
    for (int input = 0; input < layer->inputs.count; input++) {
        const int source = unit_graph_source(graph, l, input);
        if (source == NONE || graph->layer_units[source] != unit)
            continue;
        for (int later = unit + 1; later < graph->units.count && unit_head(graph, later) < l; later++)
            needs[later].fixed_bytes += unit_head(graph, later) > source ? shard_bytes(plan, source) : 0;
    }
}

static bool followers_take_tiles(const struct unit_graph *graph, int unit, int dimension,
                                 struct arena *scratch)
{
    const int_list layers = graph->units.items[unit].layers;
    struct device_mesh *meshes = NEW_ARRAY(scratch, struct device_mesh, layers.count);
    meshes[0] = (struct device_mesh){{{{dimension, 2}, 1, true}}, 1, 1};
    for (int slot = 1; slot < layers.count; slot++) {
        const int followed = followed_layer(graph->workload, graph->assignments, layers.items[slot]);
        meshes[slot] = mesh_following(graph->workload, graph->assignments, layers.items[slot],
                                      &meshes[graph->layer_slots[followed]]);
        if (meshes[slot].cut_count == 0)
            return false;
    }
    return true;
}

static dimension_set followed_dimensions(const struct unit_graph *graph, int unit, struct arena *scratch)
{
    const struct layer *layer = unit_layer(graph, unit);
    dimension_set followed = 0;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind == DIMENSION_PARALLEL && layer->dimensions[d].size > 1 &&
            followers_take_tiles(graph, unit, d, scratch))
            followed |= 1U << d;
    return followed;
}

/* Without tiles, the steps are the layers. */
const struct unit_needs *measure_needs(const struct search *search, const struct selection *selection,
                                       struct arena *arena)
{
    const struct unit_graph *graph = search->graph;
    struct unit_needs *needs = NEW_ARRAY(arena, struct unit_needs, graph->units.count + 1);
    struct arena scratch = {0};
    struct sweep sweep;
    const bool is_planned = sweep_begin(&sweep, search, selection, &scratch);
    for (int step = 0, unit = 0; is_planned && step < sweep.plan->steps.count; step++) {
        const struct step now = sweep.plan->steps.items[step];
        const bool is_new = graph->layer_units[now.layer] != NONE && now.turn == 0;
        const bool is_head = is_new && graph->layer_slots[now.layer] == 0;
        unit = is_head ? graph->layer_units[now.layer] : unit;
        const int_list members = estimator_set(search->estimator, selection->choices[unit]->set);
        if (is_head) {
            const int_list carried = carried_over(&sweep, step, &scratch);
            add_activations(&sweep, carried, 1);
            needs[unit].entry_bytes = fullest_bytes(&sweep, members);
            add_activations(&sweep, carried, -1);
            needs[unit].followed = followed_dimensions(graph, unit, &scratch);
        }
        if (is_new)
            add_layer(search, sweep.plan, now.layer, unit, needs);
        add_activations(&sweep, sweep.events.begun[step], 1);
        needs[unit].peak_bytes = max_int64(needs[unit].peak_bytes, fullest_bytes(&sweep, members));
        add_activations(&sweep, sweep.events.ended[step], -1);
    }
    arena_free(&scratch);
    return is_planned ? needs : NULL;
}

/* A step counts for its layer's unit, and for the unit in whose time it runs. */
const int64_t *measure_excesses(const struct search *search, const struct selection *selection,
                                struct footprint *footprint, struct arena *arena)
{
    const struct unit_graph *graph = search->graph;
    const struct platform *platform = search->platform;
    int64_t *excess_bytes = NEW_ARRAY(arena, int64_t, graph->units.count);
    struct arena scratch = {0};
    struct sweep sweep;
    const bool is_planned = sweep_begin(&sweep, search, selection, &scratch);
    *footprint = is_planned ? footprint_of_plan(sweep.plan, &scratch) : (struct footprint){1, 0};
    for (int step = 0, running = 0; is_planned && step < sweep.plan->steps.count; step++) {
        const int layer = sweep.plan->steps.items[step].layer;
        const int unit = graph->layer_units[layer];
        running = unit != NONE && graph->layer_slots[layer] == 0 ? unit : running;
        EACH (b, sweep.events.begun[step])
            sweep.used_bytes[sweep.buffers.items[*b].node] += sweep.buffers.items[*b].bytes;
        for (int a = 0; unit != NONE && a < platform->accelerator_count; a++) {
            const int64_t bytes = sweep.used_bytes[a] - platform->nodes.items[a].memory_bytes;
            excess_bytes[unit] = max_int64(excess_bytes[unit], bytes);
            excess_bytes[running] = max_int64(excess_bytes[running], bytes);
        }
        EACH (b, sweep.events.ended[step])
            sweep.used_bytes[sweep.buffers.items[*b].node] -= sweep.buffers.items[*b].bytes;
    }
    arena_free(&scratch);
    return is_planned ? excess_bytes : NULL;
}
