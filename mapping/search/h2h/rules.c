/* H2H knows no layers without MACs. Here a unit's followers add their compute to its own, and pass on when
 * their inputs are ready. So a join waits for all its branches, which the authors' code does not ensure. */
#include "mapping/search/h2h/rules.h"

#include <math.h>

#include "sim/base/number.h"
#include "sim/platform/routing/route.h"

/* Sums of residual blocks lead back to every block before, so the walk to a unit's sources is cut short. */
enum { MOST_WALKED = 32 };

static bool is_head(const struct unit_graph *graph, int layer)
{
    return graph->layer_slots[layer] == 0;
}

static int_list source_units(const struct unit_graph *graph, int unit, struct arena *arena)
{
    int_list units = {0};
    int walked[MOST_WALKED] = {unit_head(graph, unit)};
    for (int at = 0, count = 1; at < count; at++) {
        EACH (source, graph->sources[walked[at]]) {
            if (*source == NONE)
                continue;
            const int other = graph->layer_units[*source];
            if (units.count < MOST_WALKED && int_list_find(units, other) == NONE && other != unit)
                PUSH(arena, &units, other);
            if (!is_head(graph, *source) && count < MOST_WALKED)
                walked[count++] = *source;
        }
    }
    return units;
}

/* A convolution is charged for an input of twice its output's height and width, whatever its stride. A
 * recurrence is charged for one step. */
static void charge_transfers(const struct work *work, struct h2h_unit *unit)
{
    const int64_t *extents = work->extents;
    const enum product_kind kind = work->macs > 0 ? layer_product_kind(work->layer) : PRODUCT_LINEAR;
    unit->input_bytes = work->input_bytes;
    unit->output_bytes = work->output_bytes;
    if (kind == PRODUCT_CONVOLUTION) {
        const double scale = 4.0 * (double)extents[ROLE_IN_CHANNEL] / (double)extents[ROLE_OUT_CHANNEL];
        unit->input_bytes = llround(fmin((double)MOST_TASK_BYTES, scale * (double)work->output_bytes));
    } else if (kind == PRODUCT_RECURRENT) {
        const struct shape *output = &work->layer->output.shape;
        const int64_t steps = extents[ROLE_BATCH] / output->sizes[0];
        unit->input_bytes /= steps;
        unit->output_bytes /= output->rank > 3 ? steps : 1;
    }
}

static struct h2h_unit unit_of(const struct search *search, int index, struct arena *scratch)
{
    const struct workload *workload = search->workload;
    const struct layer *layer = unit_layer(search->graph, index);
    const struct tile whole = tile_whole(layer);
    const struct work work = tile_work(workload, layer, &whole, scratch);
    double *compute_s = NEW_ARRAY(search->arena, double, search->platform->designs.count);
    for (int d = 0; d < search->platform->designs.count; d++)
        compute_s[d] = units_time_s(search->estimator, d, index, index + 1);
    struct h2h_unit unit = {.neighbours = source_units(search->graph, index, search->arena),
                            .work = work,
                            .compute_s = compute_s};
    unit.parent = unit.neighbours.count > 0 ? unit.neighbours.items[0] : NONE;
    charge_transfers(&work, &unit);
    return unit;
}

const struct h2h_unit *h2h_units_of(const struct search *search)
{
    const int count = search->graph->units.count;
    struct h2h_unit *units = NEW_ARRAY(search->arena, struct h2h_unit, count);
    struct arena scratch = {0};
    for (int unit = 0; unit < count; unit++) {
        units[unit] = unit_of(search, unit, &scratch);
        arena_clear(&scratch);
        EACH (source, units[unit].neighbours)
            PUSH(search->arena, &units[*source].neighbours, unit);
    }
    arena_free(&scratch);
    return units;
}

static double transfer_s(const struct platform *platform, int from, int to, int64_t bytes)
{
    if (from == NONE || to == NONE || from == to)
        return 0;
    const struct route *route = platform_route(platform, from, to);
    return route->latency_s + (double)bytes / route->bytes_per_s;
}

/* Without a backing store, weights stay and an input comes straight from the parent's accelerator. */
double h2h_busy_s(const struct h2h_placement *placement, int unit)
{
    const struct platform *platform = placement->search->platform;
    const struct h2h_unit *own = &placement->units[unit];
    const int place = placement->places[unit];
    const int store = platform_backing_store(platform, place);
    const int source = store == NONE && own->parent != NONE ? placement->places[own->parent] : store;
    const int next = placement->next[unit];
    double busy_s = own->compute_s[placement->designs[place]];
    if (!placement->is_resident[unit] && own->work.weight_bytes > 0)
        busy_s += transfer_s(platform, store, place, own->work.weight_bytes);
    if (placement->is_adapted)
        return placement->has_locality ? busy_s
                                       : busy_s + transfer_s(platform, source, place, own->work.input_bytes) +
                                             transfer_s(platform, place, store, own->work.output_bytes);
    if (!placement->has_locality || own->parent == NONE || placement->previous[unit] != own->parent)
        busy_s += transfer_s(platform, source, place, own->input_bytes);
    if (!placement->has_locality || next == NONE || placement->units[next].parent != unit)
        busy_s += transfer_s(platform, place, store, own->output_bytes);
    return busy_s;
}

/* Returns the time that a tensor takes between two layers, either of which may be NONE for the host. */
static double handover_s(const struct h2h_placement *placement, int from, int to, int tensor)
{
    const struct search *search = placement->search;
    const int *units = search->graph->layer_units;
    const int host = search->platform->host;
    if (!placement->is_adapted || !placement->has_locality)
        return 0;
    return transfer_s(search->platform, from == NONE ? host : placement->places[units[from]],
                      to == NONE ? host : placement->places[units[to]],
                      search->workload->tensors.items[tensor].bytes);
}

static double inputs_ready_s(const struct h2h_placement *placement, int layer)
{
    const struct workload *workload = placement->search->workload;
    double ready_s = 0;
    EACH (input, workload->layers.items[layer].inputs)
        if (workload->tensors.items[input->tensor].kind == TENSOR_INPUT)
            ready_s = fmax(ready_s, handover_s(placement, NONE, layer, input->tensor));
    return ready_s;
}

/* Layers, in an order that keeps to what they wait for. */
struct walk {
    int *unmet;    /* by layer */
    double *end_s; /* until a layer is reached, its start */
    int_list order;
};

static void release(struct walk *walk, int layer, double time_s)
{
    walk->end_s[layer] = fmax(walk->end_s[layer], time_s);
    if (--walk->unmet[layer] == 0)
        walk->order.items[walk->order.count++] = layer;
}

/* An accelerator draws its power for as long as it is busy. Returns NaN if its design states no energy. */
static double unit_energy_j(const struct h2h_placement *placement, int unit, double busy_s)
{
    const struct design *design =
        &placement->search->platform->designs.items[placement->designs[placement->places[unit]]];
    return add_stated(busy_s * design->power_w, design->states_work_energy
                                                    ? design_energy_j(design, &placement->units[unit].work)
                                                    : NAN);
}

struct h2h_schedule h2h_schedule_of(const struct h2h_placement *placement, struct arena *arena)
{
    const struct unit_graph *graph = placement->search->graph;
    const int count = graph->workload->layers.count;
    struct walk walk = {
        NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, double, count), {NEW_ARRAY(arena, int, count)}};
    for (int l = 0; l < count; l++) {
        const int unit = graph->layer_units[l];
        if (unit == NONE)
            continue;
        walk.unmet[l] =
            1 + graph->source_counts[l] + (is_head(graph, l) && placement->previous[unit] != NONE);
        release(&walk, l, inputs_ready_s(placement, l));
    }
    struct h2h_schedule schedule = {.end_s = walk.end_s};
    int units_left = graph->units.count;
    for (int at = 0; at < walk.order.count; at++) {
        const int layer = walk.order.items[at];
        const int unit = graph->layer_units[layer];
        if (is_head(graph, layer)) {
            const double busy_s = h2h_busy_s(placement, unit);
            walk.end_s[layer] += busy_s;
            schedule.summed_ends_s += walk.end_s[layer];
            schedule.energy_j += unit_energy_j(placement, unit, busy_s);
            units_left--;
            if (placement->next[unit] != NONE)
                release(&walk, unit_head(graph, placement->next[unit]), walk.end_s[layer]);
        }
        const int tensor = graph->workload->layers.items[layer].output.tensor;
        EACH (reader, graph->readers[layer])
            release(&walk, *reader, walk.end_s[layer] + handover_s(placement, layer, *reader, tensor));
        schedule.makespan_s = fmax(
            schedule.makespan_s,
            walk.end_s[layer] + (graph->is_output[layer] ? handover_s(placement, layer, NONE, tensor) : 0));
    }
    schedule.makespan_s = units_left > 0 ? INFINITY : schedule.makespan_s;
    return schedule;
}
