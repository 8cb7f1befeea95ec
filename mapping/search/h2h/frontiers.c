/* A frontier is the units whose sources are all placed. Its units of each kind are tried in all their
 * assignments, and the first with the least makespan so far is kept. If they outnumber the accelerators of
 * that kind, each choice of as many units is tried, and the others wait for the next frontier. */
#include "mapping/search/h2h/frontiers.h"

#include <math.h>

#include "mapping/search/designs.h"
#include "sim/base/number.h"

/* With more assignments than this, fewer units of the frontier are weighed at once. */
enum { MOST_ASSIGNMENTS = 1 << 16, MOST_AT_ONCE = 16 };

struct placer {
    struct h2h_placement *placement;
    double *end_s;             /* by layer; negative until it is known */
    double *free_s;            /* by accelerator */
    int *last_units;           /* by accelerator, or NONE */
    struct h2h_memory *memory; /* by accelerator */
    struct h2h_quality quality;
};

struct frontier {
    int_list accelerators;
    int units[MOST_AT_ONCE];
    int unit_count, chosen_count;
    int chosen[MOST_AT_ONCE], best_chosen[MOST_AT_ONCE], best_places[MOST_AT_ONCE];
    struct h2h_quality best;
};

static bool differ(double a_s, double b_s)
{
    return fabs(a_s - b_s) > 1e-12 * fmax(a_s, b_s);
}

bool h2h_is_better(struct h2h_quality a, struct h2h_quality b)
{
    if (a.excess_bytes != b.excess_bytes)
        return a.excess_bytes < b.excess_bytes;
    if (differ(a.makespan_s, b.makespan_s))
        return a.makespan_s < b.makespan_s;
    return differ(a.summed_ends_s, b.summed_ends_s) ? a.summed_ends_s < b.summed_ends_s
                                                    : a.remote_inputs < b.remote_inputs;
}

int64_t h2h_memory_add(struct h2h_memory *memory, const struct h2h_placement *placement, int unit)
{
    const struct platform *platform = placement->search->platform;
    const struct work *work = &placement->units[unit].work;
    const int place = placement->places[unit];
    const int64_t capacity = platform->nodes.items[place].memory_bytes;
    const int64_t before = max_int64(capacity, memory->kept_bytes + memory->largest_bytes);
    const int64_t streamed = platform_backing_store(platform, place) == NONE ? 0 : work->weight_bytes;
    memory->kept_bytes += work->weight_bytes - streamed;
    memory->largest_bytes =
        max_int64(memory->largest_bytes, streamed + work->input_bytes + work->output_bytes);
    return max_int64(0, memory->kept_bytes + memory->largest_bytes - before);
}

/* Returns a negative time if a source has not ended. */
static double ready_s(const struct placer *placer, int layer)
{
    double latest_s = 0;
    EACH (source, placer->placement->search->graph->sources[layer]) {
        if (*source != NONE && placer->end_s[*source] < 0)
            return -1;
        latest_s = *source == NONE ? latest_s : fmax(latest_s, placer->end_s[*source]);
    }
    return latest_s;
}

static void run_on(struct placer *placer, int unit, int accelerator)
{
    struct h2h_placement *placement = placer->placement;
    placement->places[unit] = accelerator;
    placer->free_s[accelerator] =
        fmax(placer->free_s[accelerator], ready_s(placer, unit_head(placement->search->graph, unit))) +
        h2h_busy_s(placement, unit);
    placer->quality.makespan_s = fmax(placer->quality.makespan_s, placer->free_s[accelerator]);
    placer->quality.excess_bytes += h2h_memory_add(&placer->memory[accelerator], placement, unit);
    if (!placement->is_adapted)
        return;
    const int parent = placement->units[unit].parent;
    placer->quality.summed_ends_s += placer->free_s[accelerator];
    placer->quality.remote_inputs += parent != NONE && placement->places[parent] != accelerator;
}

/* An assignment only gets worse as units are added, so a partial one that is no better than the best ends. */
static void try_assignments(struct placer *placer, struct frontier *frontier, int next)
{
    const struct h2h_quality quality = placer->quality;
    if (!h2h_is_better(quality, frontier->best))
        return;
    if (next == frontier->chosen_count) {
        frontier->best = quality;
        for (int i = 0; i < next; i++) {
            frontier->best_chosen[i] = frontier->chosen[i];
            frontier->best_places[i] = placer->placement->places[frontier->chosen[i]];
        }
        return;
    }
    EACH (accelerator, frontier->accelerators) {
        const double free_s = placer->free_s[*accelerator];
        const struct h2h_memory memory = placer->memory[*accelerator];
        run_on(placer, frontier->chosen[next], *accelerator);
        try_assignments(placer, frontier, next + 1);
        placer->free_s[*accelerator] = free_s;
        placer->memory[*accelerator] = memory;
        placer->quality = quality;
    }
    placer->placement->places[frontier->chosen[next]] = NONE;
}

static void try_choices(struct placer *placer, struct frontier *frontier, int next, int first)
{
    if (next == frontier->chosen_count) {
        try_assignments(placer, frontier, 0);
        return;
    }
    for (int i = first; i + frontier->chosen_count - next <= frontier->unit_count; i++) {
        frontier->chosen[next] = frontier->units[i];
        try_choices(placer, frontier, next + 1, i + 1);
    }
}

static double assignment_count(int units, int accelerators)
{
    double count = 1;
    for (int i = 0; i < units && i < accelerators; i++)
        count *= (double)accelerators * (units - i) / (i + 1);
    return count;
}

static void place_kind(struct placer *placer, int_list ready, int_list accelerators)
{
    struct h2h_placement *placement = placer->placement;
    struct frontier frontier = {accelerators, .best = {INT64_MAX}};
    for (int i = 0; i < min_int64(ready.count, MOST_AT_ONCE); i++)
        if (i == 0 || assignment_count(i + 1, accelerators.count) <= MOST_ASSIGNMENTS)
            frontier.units[frontier.unit_count++] = ready.items[i];
    frontier.chosen_count = (int)min_int64(frontier.unit_count, accelerators.count);
    if (placement->is_adapted) /* only this frontier's ends then count */
        placer->quality = (struct h2h_quality){0};
    try_choices(placer, &frontier, 0, 0);
    for (int i = 0; i < frontier.chosen_count; i++) {
        const int unit = frontier.best_chosen[i];
        const int accelerator = frontier.best_places[i];
        run_on(placer, unit, accelerator);
        placer->end_s[unit_head(placement->search->graph, unit)] = placer->free_s[accelerator];
        placement->previous[unit] = placer->last_units[accelerator];
        if (placement->previous[unit] != NONE)
            placement->next[placement->previous[unit]] = unit;
        placer->last_units[accelerator] = unit;
    }
}

/* Layers without MACs are a kind of their own, which every accelerator runs. */
static int kind_of(const struct layer *layer)
{
    return layer->work == WORK_MACS ? (int)layer_product_kind(layer) : PRODUCT_KIND_COUNT;
}

static int_list accelerators_for(const struct h2h_placement *placement, int unit, struct arena *arena)
{
    const struct search *search = placement->search;
    int_list accelerators = {0};
    for (int a = 0; a < search->platform->accelerator_count; a++)
        if (set_runs_unit(search, (int_list){&a, 1}, placement->designs, unit))
            PUSH(arena, &accelerators, a);
    return accelerators;
}

/* Returns false once no unit is left. */
static bool place_frontier(struct placer *placer, struct arena *scratch)
{
    const struct unit_graph *graph = placer->placement->search->graph;
    int_list ready[PRODUCT_KIND_COUNT + 1] = {0};
    for (int l = 0; l < graph->workload->layers.count; l++) {
        if (graph->layer_units[l] == NONE || placer->end_s[l] >= 0 || ready_s(placer, l) < 0)
            continue;
        if (graph->layer_slots[l] > 0)
            placer->end_s[l] = ready_s(placer, l);
        else
            PUSH(scratch, &ready[kind_of(&graph->workload->layers.items[l])], graph->layer_units[l]);
    }
    bool has_placed = false;
    for (int kind = 0; kind < LENGTH(ready); kind++) {
        if (ready[kind].count > 0)
            place_kind(placer, ready[kind],
                       accelerators_for(placer->placement, ready[kind].items[0], scratch));
        has_placed |= ready[kind].count > 0;
    }
    return has_placed;
}

void h2h_place_frontiers(struct h2h_placement *placement, struct arena *scratch)
{
    const struct search *search = placement->search;
    const int accelerator_count = search->platform->accelerator_count;
    struct placer placer = {placement, NEW_ARRAY(scratch, double, search->workload->layers.count),
                            NEW_ARRAY(scratch, double, accelerator_count),
                            NEW_ARRAY(scratch, int, accelerator_count),
                            NEW_ARRAY(scratch, struct h2h_memory, accelerator_count)};
    for (int l = 0; l < search->workload->layers.count; l++)
        placer.end_s[l] = -1;
    for (int a = 0; a < accelerator_count; a++)
        placer.last_units[a] = NONE;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        placement->places[unit] = placement->previous[unit] = placement->next[unit] = NONE;
    struct arena lists = {0};
    while (place_frontier(&placer, &lists))
        arena_clear(&lists);
    arena_free(&lists);
}
