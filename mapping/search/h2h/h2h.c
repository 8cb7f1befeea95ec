/* H2H (Zhang et al., DAC 2022). Each layer runs whole on one accelerator of its kind. It decides by rules of
 * its own (rules.h), in four steps:
 *   1. place each frontier of ready layers, as if all their data went through the host (frontiers.c);
 *   2. keep resident the weights that a knapsack fits in half of each memory;
 *   3. drop the transfers between layers that run one after the other on an accelerator;
 *   4. go twice along each chain, and move a layer beside a neighbour wherever that shortens the makespan.
 * Its rules overcharge transfers, which can mislead it. So the steps also run under adapted rules, with step
 * 4 repeated while it helps. The mapping with the faster replay is returned. */
#include "mapping/search/h2h/h2h.h"

#include <math.h>
#include <string.h>

#include "mapping/search/designs.h"
#include "mapping/search/h2h/frontiers.h"
#include "mapping/search/h2h/knapsack.h"
#include "sim/base/heap.h"

enum { PASSES = 2 };

struct h2h {
    struct h2h_placement placement;
    const struct search *search;
    int unit_count;
    struct own_figures figures;
    struct arena scratch;
};

static void choose_residents(struct h2h *h2h, int accelerator)
{
    const struct h2h_placement *placement = &h2h->placement;
    const struct platform *platform = h2h->search->platform;
    if (h2h->search->options->without[FEATURE_RESIDENCE])
        return;
    arena_clear(&h2h->scratch);
    int64_t *sizes = NEW_ARRAY(&h2h->scratch, int64_t, h2h->unit_count);
    for (int unit = 0; unit < h2h->unit_count; unit++)
        if (placement->places[unit] == accelerator)
            sizes[unit] = placement->units[unit].work.weight_bytes;
    const bool *stays = knapsack_fill(sizes, h2h->unit_count,
                                      platform->nodes.items[accelerator].memory_bytes / 2, &h2h->scratch);
    for (int unit = 0; unit < h2h->unit_count; unit++)
        if (placement->places[unit] == accelerator)
            placement->is_resident[unit] = stays[unit];
}

static struct h2h_quality quality_of(struct h2h *h2h)
{
    const struct h2h_placement *placement = &h2h->placement;
    arena_clear(&h2h->scratch);
    struct h2h_memory *memory =
        NEW_ARRAY(&h2h->scratch, struct h2h_memory, h2h->search->platform->accelerator_count);
    const struct h2h_schedule schedule = h2h_schedule_of(placement, &h2h->scratch);
    struct h2h_quality quality = {0, schedule.makespan_s, placement->is_adapted ? schedule.summed_ends_s : 0};
    for (int unit = 0; unit < h2h->unit_count; unit++)
        quality.excess_bytes += h2h_memory_add(&memory[placement->places[unit]], placement, unit);
    return isinf(quality.makespan_s) ? (struct h2h_quality){INT64_MAX} : quality;
}

/* A place in an accelerator's order. */
struct slot {
    int accelerator;
    int previous, next; /* units, or NONE */
};

static void link_units(const struct h2h_placement *placement, int previous, int next)
{
    if (previous != NONE)
        placement->next[previous] = next;
    if (next != NONE)
        placement->previous[next] = previous;
}

/* Returns the slot that the unit left. */
static struct slot move_unit(struct h2h *h2h, int unit, struct slot to)
{
    const struct h2h_placement *placement = &h2h->placement;
    const struct slot from = {placement->places[unit], placement->previous[unit], placement->next[unit]};
    link_units(placement, from.previous, from.next);
    link_units(placement, to.previous, unit);
    link_units(placement, unit, to.next);
    placement->places[unit] = to.accelerator;
    choose_residents(h2h, from.accelerator);
    choose_residents(h2h, to.accelerator);
    return from;
}

/* The unit goes right after a neighbour that it reads, or right before one that reads it. */
static bool try_move(struct h2h *h2h, int unit, int neighbour, struct h2h_quality *best)
{
    const struct h2h_placement *placement = &h2h->placement;
    int place = placement->places[neighbour];
    if (place == placement->places[unit] || evaluator_is_interrupted(h2h->search->evaluator) ||
        !set_runs_unit(h2h->search, (int_list){&place, 1}, placement->designs, unit))
        return false;
    const struct slot from =
        move_unit(h2h, unit,
                  neighbour < unit ? (struct slot){place, neighbour, placement->next[neighbour]}
                                   : (struct slot){place, placement->previous[neighbour], neighbour});
    const struct h2h_quality quality = quality_of(h2h);
    if (!h2h_is_better(quality, *best)) {
        move_unit(h2h, unit, from);
        return false;
    }
    *best = quality;
    return true;
}

/* A chain goes on through the first unit that has its last one as the parent. Returns the units chain by
 * chain, from the chain that ends last. */
static int_list units_by_chain(const struct h2h *h2h, struct arena *arena)
{
    const double *end_s = h2h_schedule_of(&h2h->placement, arena).end_s;
    int_list *chains = NEW_ARRAY(arena, int_list, h2h->unit_count); /* by their first units */
    int *firsts = NEW_ARRAY(arena, int, h2h->unit_count);
    for (int unit = 0; unit < h2h->unit_count; unit++) {
        const int parent = h2h->placement.units[unit].parent;
        const int_list *before = parent == NONE ? NULL : &chains[firsts[parent]];
        firsts[unit] = before && before->items[before->count - 1] == parent ? firsts[parent] : unit;
        PUSH(arena, &chains[firsts[unit]], unit);
    }
    entry_heap ranked = {0};
    for (int first = 0; first < h2h->unit_count; first++) {
        const int_list chain = chains[first];
        if (chain.count > 0)
            heap_push(&ranked, arena,
                      (struct heap_entry){-end_s[unit_head(h2h->search->graph, chain.items[chain.count - 1])],
                                          first});
    }
    int_list units = {0};
    while (ranked.count > 0) {
        const int_list chain = chains[heap_pop(&ranked).tie];
        EACH (unit, chain)
            PUSH(arena, &units, *unit);
    }
    return units;
}

static void move_to_neighbours(struct h2h *h2h)
{
    const int_list units = units_by_chain(h2h, h2h->search->arena);
    struct h2h_quality best = quality_of(h2h);
    bool has_moved = true;
    for (int pass = 0; has_moved && (pass < PASSES || h2h->placement.is_adapted); pass++) {
        has_moved = false;
        EACH (unit, units)
            EACH (neighbour, h2h->placement.units[*unit].neighbours)
                has_moved |= try_move(h2h, *unit, *neighbour, &best);
    }
}

static void finish_step(struct h2h *h2h)
{
    const struct h2h_schedule schedule = h2h_schedule_of(&h2h->placement, &h2h->scratch);
    h2h->figures.steps_s[h2h->figures.step_count++] = schedule.makespan_s;
    h2h->figures.energy_j = schedule.energy_j;
}

static void run_steps(struct h2h *h2h)
{
    h2h_place_frontiers(&h2h->placement, &h2h->scratch);
    finish_step(h2h);
    for (int a = 0; a < h2h->search->platform->accelerator_count; a++)
        choose_residents(h2h, a);
    finish_step(h2h);
    if (h2h->search->options->without[FEATURE_LOCALITY])
        return;
    h2h->placement.has_locality = true;
    finish_step(h2h);
    move_to_neighbours(h2h);
    finish_step(h2h);
}

/* H2H holds one layer's streamed weights at a time, so they may fit only without overlap. Both are tried. */
static void add_candidates(const struct h2h *h2h, candidate_list *candidates)
{
    const struct search *search = h2h->search;
    const struct h2h_placement *placement = &h2h->placement;
    struct mapping *mapping = mapping_create(search->workload, search->platform, search->arena);
    mapping->designs = placement->designs;
    bool loads = false;
    for (int unit = 0; unit < h2h->unit_count; unit++) {
        const bool has_store = platform_backing_store(search->platform, placement->places[unit]) != NONE;
        struct sharding sharding = sharding_whole();
        if (has_store && !placement->is_resident[unit] && placement->units[unit].work.weight_bytes > 0)
            sharding.weights = WEIGHTS_STREAMED;
        if (has_store && !placement->has_locality)
            sharding.activations = ACTIVATIONS_SPILLED;
        loads |= sharding.weights == WEIGHTS_STREAMED || sharding.activations == ACTIVATIONS_SPILLED;
        mapping_assign(mapping, unit_head(search->graph, unit), (int_list){&placement->places[unit], 1},
                       &sharding, search->arena);
    }
    const double makespan_s = h2h->figures.steps_s[h2h->figures.step_count - 1];
    PUSH(search->arena, candidates, (struct candidate){mapping, makespan_s});
    if (!loads)
        return;
    struct mapping *in_turn = mapping_copy(mapping, search->arena);
    in_turn->overlap = false;
    PUSH(search->arena, candidates, (struct candidate){in_turn, makespan_s});
}

static bool runs_every_unit(const struct search *search, const int *designs)
{
    struct design all = {.lacked_kinds = ~0U};
    for (int a = 0; a < search->platform->accelerator_count; a++)
        all.lacked_kinds &= search->platform->designs.items[designs[a]].lacked_kinds;
    EACH (layer, search->workload->layers)
        if (!design_runs(&all, layer))
            return false;
    return true;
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

/* Adds the candidates that these rules lead to, and returns their figures by those rules. */
static struct own_figures run_by_rules(struct h2h_placement placement, candidate_list *candidates)
{
    const struct search *search = placement.search;
    const int count = search->graph->units.count;
    placement.places = NEW_ARRAY(search->arena, int, count);
    placement.previous = NEW_ARRAY(search->arena, int, count);
    placement.next = NEW_ARRAY(search->arena, int, count);
    placement.is_resident = NEW_ARRAY(search->arena, bool, count);
    struct h2h h2h = {placement, search, count};
    run_steps(&h2h);
    add_candidates(&h2h, candidates);
    arena_free(&h2h.scratch);
    return h2h.figures;
}

static bool try_designs(struct search *search, struct h2h_placement placement, struct error *error)
{
    candidate_list candidates = {0};
    const struct own_figures own = run_by_rules(placement, &candidates);
    placement.is_adapted = true;
    if (!search->options->without[FEATURE_ADAPTATION])
        run_by_rules(placement, &candidates);
    const double value_before = evaluator_best(search->evaluator)->score.value;
    if (!search_evaluate(search, candidates, error))
        return false;
    if (evaluator_best(search->evaluator)->score.value < value_before)
        search->own = own;
    return true;
}

/* H2H takes designs as given. Where there is a choice it runs once for a mix and once for each design. */
bool search_h2h(struct search *search, struct error *error)
{
    const struct h2h_unit *units = h2h_units_of(search);
    const size_t size = (size_t)search->platform->accelerator_count * sizeof(int);
    const int *mixed = designs_favouring(search, NONE);
    struct error reason = {0};
    for (int design = NONE; design < search->platform->designs.count; design++) {
        int *designs = designs_favouring(search, design);
        if (design != NONE && (evaluator_is_done(search->evaluator) || memcmp(designs, mixed, size) == 0))
            continue;
        if (!runs_every_unit(search, designs))
            error_set(&reason, ERROR_NO_ANSWER, "no design that it tried runs every kind of layer");
        else if (!try_designs(search, (struct h2h_placement){search, units, .designs = designs}, error))
            return false;
    }
    if (reason.kind != ERROR_NONE && evaluator_nearest_miss(search->evaluator)->kind == ERROR_NONE)
        evaluator_set_nearest_miss(search->evaluator, &reason);
    return true;
}
