/* H2H (Zhang et al., DAC 2022). Each layer runs whole on one accelerator. It decides by a model of its own, a
 * list schedule without contention, in four steps:
 *   1. place each frontier of ready layers, as if all their data went through the host;
 *   2. keep resident the weights that a knapsack fits in half of each memory;
 *   3. drop the transfers between layers on the same accelerator;
 *   4. move layers to their neighbours' accelerators for as long as that helps.
 * A layer without MACs goes with the one that it follows. */
#include <math.h>
#include <string.h>

#include "mapping/search/h2h/h2h.h"
#include "mapping/search/h2h/knapsack.h"
#include "sim/base/number.h"
#include "sim/platform/routing/route.h"

/* A frontier with more assignments than this is placed in several parts. */
enum { MOST_FRONTIER_ASSIGNMENTS = 1 << 16, MOST_FRONTIER = 16 };

struct layer_input {
    int source; /* a layer, or NONE for an input of the workload */
    int64_t bytes;
};

struct layer_cost {
    struct work work;
    LIST(struct layer_input) inputs;
    const double *time_s; /* by design */
};

struct h2h {
    struct search *search;
    const struct unit_graph *graph;
    const struct platform *platform;
    struct layer_cost *costs; /* by layer */
    int *designs;             /* by accelerator */
    int *places;              /* by unit: an accelerator, or NONE */
    bool *streams;            /* by unit */
    int_list order;           /* of the layers scheduled so far */
    double *end_s;            /* by layer; negative until it is scheduled */
    double *free_s;           /* by accelerator */
    struct arena scratch;
};

/* How good a placement is. The fields are compared in this order, and less is better. */
struct quality {
    int64_t excess_bytes;
    double end_s;
    double summed_ends_s;
    int remote_inputs;
};

static bool is_sooner(double a_s, double b_s)
{
    return a_s < b_s * (1 - 1e-12);
}

static bool is_better(struct quality a, struct quality b)
{
    if (a.excess_bytes != b.excess_bytes)
        return a.excess_bytes < b.excess_bytes;
    if (is_sooner(a.end_s, b.end_s) || is_sooner(b.end_s, a.end_s))
        return a.end_s < b.end_s;
    if (is_sooner(a.summed_ends_s, b.summed_ends_s) || is_sooner(b.summed_ends_s, a.summed_ends_s))
        return a.summed_ends_s < b.summed_ends_s;
    return a.remote_inputs < b.remote_inputs;
}

static struct layer_cost layer_cost_of(const struct search *search, int l)
{
    const struct workload *workload = search->workload;
    const struct layer *layer = &workload->layers.items[l];
    const struct tile whole = tile_whole(layer);
    double *time_s = NEW_ARRAY(search->arena, double, search->platform->designs.count);
    struct layer_cost cost = {tile_work(workload, layer, &whole, search->arena), .time_s = time_s};
    for (int d = 0; d < search->platform->designs.count; d++)
        time_s[d] = design_time_s(&search->platform->designs.items[d], &cost.work);
    for (int i = 0; i < layer->inputs.count; i++) {
        const struct operand *input = &layer->inputs.items[i];
        const struct tensor *tensor = &workload->tensors.items[input->tensor];
        const int64_t elements = region_volume(operand_region(workload, input, &whole, search->arena));
        if (tensor->kind != TENSOR_WEIGHT)
            PUSH(
                search->arena, &cost.inputs,
                (struct layer_input){unit_graph_source(search->graph, l, i), tensor_bytes(tensor, elements)});
    }
    return cost;
}

/* The node that holds a layer's output, or for NONE the workload's inputs. */
static int place_of(const struct h2h *h2h, int layer)
{
    return layer == NONE ? h2h->platform->host : h2h->places[h2h->graph->layer_units[layer]];
}

static double transfer_s(const struct h2h *h2h, int from, int to, int64_t bytes)
{
    if (from == NONE || to == NONE || from == to)
        return 0;
    const struct route *route = platform_route(h2h->platform, from, to);
    return route->latency_s + (double)bytes / route->bytes_per_s;
}

/* Until steps 2 and 3 have run, a placed layer fetches all from the host and sends its output back. */
enum locality { LOCALITY_NONE, LOCALITY_KEPT };

/* When the layer would end if it were scheduled next. It waits for every one of its sources. */
static double layer_end_s(const struct h2h *h2h, int layer, enum locality locality)
{
    const struct layer_cost *cost = &h2h->costs[layer];
    const int place = place_of(h2h, layer);
    const int host = h2h->platform->host;
    const bool is_head = h2h->graph->layer_slots[layer] == 0;
    const bool through_host = locality == LOCALITY_NONE && host != NONE;
    double busy_s = cost->time_s[h2h->designs[place]];
    double ready_s = 0;
    EACH (input, cost->inputs) {
        const double made_s = input->source == NONE ? 0 : h2h->end_s[input->source];
        ready_s = fmax(ready_s, through_host ? made_s
                                             : made_s + transfer_s(h2h, place_of(h2h, input->source), place,
                                                                   input->bytes));
    }
    if (through_host && is_head)
        busy_s += transfer_s(h2h, host, place, cost->work.input_bytes) +
                  transfer_s(h2h, place, host, cost->work.output_bytes);
    if (is_head && (through_host || h2h->streams[h2h->graph->layer_units[layer]]))
        busy_s += transfer_s(h2h, host, place, cost->work.weight_bytes);
    return busy_s > 0 ? fmax(ready_s, h2h->free_s[place]) + busy_s : ready_s;
}

static void schedule(struct h2h *h2h, int layer, enum locality locality)
{
    const int place = place_of(h2h, layer);
    h2h->end_s[layer] = layer_end_s(h2h, layer, locality);
    h2h->free_s[place] = fmax(h2h->free_s[place], h2h->end_s[layer]);
}

/* Sums the accelerators' overflows, counting weights that cannot be streamed and the largest layer. */
static int64_t excess_bytes(struct h2h *h2h)
{
    const struct platform *platform = h2h->platform;
    arena_clear(&h2h->scratch);
    int64_t *kept = NEW_ARRAY(&h2h->scratch, int64_t, platform->accelerator_count);
    int64_t *largest = NEW_ARRAY(&h2h->scratch, int64_t, platform->accelerator_count);
    for (int unit = 0; unit < h2h->graph->units.count; unit++) {
        const int place = h2h->places[unit];
        if (place == NONE)
            continue;
        const struct work *work = &h2h->costs[unit_head(h2h->graph, unit)].work;
        const int64_t streamed = platform->host == NONE ? 0 : work->weight_bytes;
        kept[place] += work->weight_bytes - streamed;
        largest[place] = max_int64(largest[place], streamed + work->input_bytes + work->output_bytes);
    }
    int64_t excess = 0;
    for (int a = 0; a < platform->accelerator_count; a++)
        excess += max_int64(0, kept[a] + largest[a] - platform->nodes.items[a].memory_bytes);
    return excess;
}

struct frontier {
    int units[MOST_FRONTIER];
    int count;
    int best_places[MOST_FRONTIER];
    struct quality best;
};

/* A placement only gets worse as layers are added, so a partial one no better than the best is dropped. */
static void try_frontier(struct h2h *h2h, struct frontier *frontier, int next, struct quality so_far)
{
    if (!is_better(so_far, frontier->best))
        return;
    if (next == frontier->count) {
        frontier->best = so_far;
        for (int i = 0; i < frontier->count; i++)
            frontier->best_places[i] = h2h->places[frontier->units[i]];
        return;
    }
    const int layer = unit_head(h2h->graph, frontier->units[next]);
    for (int a = 0; a < h2h->platform->accelerator_count; a++) {
        h2h->places[frontier->units[next]] = a;
        const double was_free_s = h2h->free_s[a];
        const double end_s = layer_end_s(h2h, layer, LOCALITY_NONE);
        struct quality quality = {excess_bytes(h2h), fmax(so_far.end_s, end_s), so_far.summed_ends_s + end_s,
                                  so_far.remote_inputs};
        EACH (input, h2h->costs[layer].inputs)
            quality.remote_inputs += place_of(h2h, input->source) != a;
        h2h->free_s[a] = fmax(was_free_s, end_s);
        try_frontier(h2h, frontier, next + 1, quality);
        h2h->free_s[a] = was_free_s;
    }
    h2h->places[frontier->units[next]] = NONE;
}

static bool is_ready(const struct h2h *h2h, int layer)
{
    EACH (input, h2h->costs[layer].inputs)
        if (input->source != NONE && h2h->end_s[input->source] < 0)
            return false;
    return h2h->end_s[layer] < 0;
}

static struct frontier next_frontier(const struct h2h *h2h)
{
    struct frontier frontier = {.best = {INT64_MAX}};
    int64_t assignments = 1;
    for (int unit = 0; unit < h2h->graph->units.count && frontier.count < MOST_FRONTIER; unit++) {
        if (!is_ready(h2h, unit_head(h2h->graph, unit)))
            continue;
        assignments *= h2h->platform->accelerator_count;
        if (frontier.count > 0 && assignments > MOST_FRONTIER_ASSIGNMENTS)
            break;
        frontier.units[frontier.count++] = unit;
    }
    return frontier;
}

/* Step 1. */
static void place_frontiers(struct h2h *h2h)
{
    const int layer_count = h2h->graph->workload->layers.count;
    for (int l = 0; l < layer_count; l++)
        h2h->end_s[l] = -1;
    for (int unit = 0; unit < h2h->graph->units.count; unit++)
        h2h->places[unit] = NONE;
    for (struct frontier frontier = next_frontier(h2h); frontier.count > 0; frontier = next_frontier(h2h)) {
        try_frontier(h2h, &frontier, 0, (struct quality){0});
        for (int i = 0; i < frontier.count; i++)
            h2h->places[frontier.units[i]] = frontier.best_places[i];
        for (int l = 0; l < layer_count; l++) {
            if (h2h->graph->layer_units[l] == NONE || place_of(h2h, l) == NONE || !is_ready(h2h, l))
                continue;
            schedule(h2h, l, LOCALITY_NONE);
            PUSH(h2h->search->arena, &h2h->order, l);
        }
    }
}

/* Step 2. Without a host there is nowhere to stream from. */
static void choose_residents(struct h2h *h2h, int accelerator)
{
    if (h2h->platform->host == NONE)
        return;
    const int count = h2h->graph->units.count;
    arena_clear(&h2h->scratch);
    int64_t *sizes = NEW_ARRAY(&h2h->scratch, int64_t, count);
    for (int unit = 0; unit < count; unit++)
        if (h2h->places[unit] == accelerator)
            sizes[unit] = h2h->costs[unit_head(h2h->graph, unit)].work.weight_bytes;
    const bool *stays =
        knapsack_fill(sizes, count, h2h->platform->nodes.items[accelerator].memory_bytes / 2, &h2h->scratch);
    for (int unit = 0; unit < count; unit++)
        if (h2h->places[unit] == accelerator)
            h2h->streams[unit] = !stays[unit];
}

/* Step 3. The sum of the ends breaks ties, or two equal branches would each hide what the other gains. */
static struct quality quality_with_locality(struct h2h *h2h)
{
    struct quality quality = {excess_bytes(h2h)};
    memset(h2h->free_s, 0, (size_t)h2h->platform->accelerator_count * sizeof *h2h->free_s);
    EACH (layer, h2h->order) {
        schedule(h2h, *layer, LOCALITY_KEPT);
        const int destination = h2h->graph->is_output[*layer] ? h2h->platform->host : NONE;
        quality.end_s =
            fmax(quality.end_s, h2h->end_s[*layer] + transfer_s(h2h, place_of(h2h, *layer), destination,
                                                                h2h->costs[*layer].work.output_bytes));
        quality.summed_ends_s += h2h->end_s[*layer];
    }
    return quality;
}

static void move_unit(struct h2h *h2h, int unit, int to)
{
    const int from = h2h->places[unit];
    h2h->places[unit] = to;
    choose_residents(h2h, from);
    choose_residents(h2h, to);
}

static bool try_move(struct h2h *h2h, int unit, int to, struct quality *best)
{
    const int from = h2h->places[unit];
    if (from == to || evaluator_is_interrupted(h2h->search->evaluator))
        return false;
    move_unit(h2h, unit, to);
    const struct quality quality = quality_with_locality(h2h);
    if (!is_better(quality, *best)) {
        move_unit(h2h, unit, from);
        return false;
    }
    *best = quality;
    return true;
}

/* Step 4. */
static double move_to_neighbours(struct h2h *h2h)
{
    const struct unit_graph *graph = h2h->graph;
    struct quality best = quality_with_locality(h2h);
    for (bool moved = true; moved;) {
        moved = false;
        for (int unit = 0; unit < graph->units.count; unit++)
            EACH (edge, graph->units.items[unit].edges)
                moved |=
                    try_move(h2h, unit, h2h->places[edge_other_end(&graph->edges.items[*edge], unit)], &best);
    }
    return best.end_s;
}

static struct candidate run_steps(struct search *search, struct layer_cost *costs, int *designs)
{
    struct arena *arena = search->arena;
    const int unit_count = search->graph->units.count;
    struct h2h h2h = {
        .search = search,
        .graph = search->graph,
        .platform = search->platform,
        .costs = costs,
        .designs = designs,
        .places = NEW_ARRAY(arena, int, unit_count),
        .streams = NEW_ARRAY(arena, bool, unit_count),
        .end_s = NEW_ARRAY(arena, double, search->workload->layers.count),
        .free_s = NEW_ARRAY(arena, double, search->platform->accelerator_count),
    };
    place_frontiers(&h2h);
    for (int a = 0; a < search->platform->accelerator_count; a++)
        choose_residents(&h2h, a);
    const double makespan_s = move_to_neighbours(&h2h);
    arena_free(&h2h.scratch);

    struct mapping *mapping = mapping_create(search->workload, search->platform, arena);
    mapping->designs = designs;
    for (int unit = 0; unit < unit_count; unit++) {
        struct sharding sharding = sharding_whole();
        sharding.weights = h2h.streams[unit] ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT;
        mapping_assign(mapping, unit_head(search->graph, unit), (int_list){&h2h.places[unit], 1}, &sharding,
                       arena);
    }
    return (struct candidate){mapping, makespan_s};
}

/* All that offer the design take it; the others, and all for NONE, take theirs in rotation. */
static int *designs_favouring(const struct search *search, int design)
{
    int *designs = NEW_ARRAY(search->arena, int, search->platform->accelerator_count);
    for (int a = 0; a < search->platform->accelerator_count; a++) {
        const int_list offered = search->platform->nodes.items[a].designs;
        designs[a] = int_list_find(offered, design) != NONE ? design : offered.items[a % offered.count];
    }
    return designs;
}

/* H2H takes designs as given. Where there is a choice it runs once for a mix and once for each design. */
bool search_h2h(struct search *search, struct error *error)
{
    struct layer_cost *costs = NEW_ARRAY(search->arena, struct layer_cost, search->workload->layers.count);
    for (int l = 0; l < search->workload->layers.count; l++)
        costs[l] = layer_cost_of(search, l);
    const size_t size = (size_t)search->platform->accelerator_count * sizeof(int);
    const int *mixed = designs_favouring(search, NONE);
    LIST(struct candidate) candidates = {0};
    for (int design = NONE; design < search->platform->designs.count; design++) {
        int *designs = designs_favouring(search, design);
        if (design != NONE && (evaluator_is_done(search->evaluator) || memcmp(designs, mixed, size) == 0))
            continue;
        const struct candidate candidate = run_steps(search, costs, designs);
        PUSH(search->arena, &candidates, candidate);
        evaluator_count(search->evaluator, 1);
    }
    return evaluator_run(search->evaluator, candidates.items, candidates.count, error);
}
