/* A move gives one unit a new set or sharding, and mostly copies that to nearby or similar units, since a
 * change to one layer alone usually costs more in hand-overs than it saves. A perturbation draws a new choice
 * without regard to the current one, or swaps accelerators. */
#include "mapping/search/best/local/moves.h"

#include <math.h>

#include "mapping/search/best/local/tile_moves.h"
#include "mapping/search/cuts.h"
#include "mapping/search/designs.h"
#include "sim/base/number.h"

struct change {
    struct search *search;
    struct random *random;
    struct solution *solution;
    int unit;
    int_list members; /* the unit's new set and sharding, which start as its present ones */
    struct sharding sharding;
    struct arena *arena;
    bool is_of_memory; /* it changes tiles or storage, which other changes to a tiled mapping keep */
};

static int ranked_count(const struct change *change)
{
    return change->solution->shortlists[change->unit]->ranked.count;
}

/* Takes a random one of the first `count` choices on the unit's shortlist. */
static void take_ranked(struct change *change, int count)
{
    const uint8_t *cursor =
        change->solution->shortlists[change->unit]->ranked.items[random_below(change->random, count)].bytes;
    const struct raw_choice raw = unpack_raw_choice(&cursor, change->arena);
    change->members = raw.members;
    change->sharding = raw.sharding;
}

static bool pick_from_shortlist(struct change *change)
{
    take_ranked(change, 1 + random_below(change->random, ranked_count(change)));
    return true;
}

static bool copy_neighbour(struct change *change)
{
    const struct unit_graph *graph = change->search->graph;
    const int_list edges = graph->units.items[change->unit].edges;
    if (edges.count == 0)
        return false;
    const int other = edge_other_end(
        &graph->edges.items[edges.items[random_below(change->random, edges.count)]], change->unit);
    const struct choice *choice = change->solution->selection.choices[other];
    change->members = estimator_set(change->search->estimator, choice->set);
    change->sharding = choice->sharding;
    return sharding_transplant(graph->workload, unit_layer(graph, other), unit_layer(graph, change->unit),
                               &change->sharding);
}

/* Takes any even cut, perhaps on one accelerator more or fewer. This reaches what the shortlist left out. */
static bool cut_afresh(struct change *change)
{
    const struct search *search = change->search;
    const struct layer *layer = unit_layer(search->graph, change->unit);
    const int other = random_below(change->random, search->platform->accelerator_count);
    const int position = int_list_find(change->members, other);
    const bool resizes = random_chance(change->random, 0.4);
    if (resizes && position == NONE)
        PUSH(change->arena, &change->members, other);
    else if (resizes && change->members.count > 1)
        change->members.items[position] = change->members.items[--change->members.count];

    sharding_list variants = even_shardings(layer, change->members.count, change->arena);
    if (variants.count == 0)
        return false;
    variants.items[0] = variants.items[random_below(change->random, variants.count)];
    variants.count = 1;
    add_reordered_variants(variants.items[0], &variants, change->arena);
    change->sharding = variants.items[random_below(change->random, variants.count)];
    return true;
}

/* The same cuts with other shared shards, another reduction or in another order. */
static bool vary_details(struct change *change)
{
    const struct workload *workload = change->search->workload;
    const struct layer *layer = unit_layer(change->search->graph, change->unit);
    struct sharding unshared = change->sharding;
    struct sharding unscattered = change->sharding;
    unshared.shared_dimension = unscattered.scatter_dimension = NONE;
    unscattered.reduction = REDUCTION_ALL_REDUCE;
    sharding_list variants = {0};
    PUSH(change->arena, &variants, unshared);
    PUSH(change->arena, &variants, unscattered);
    add_shared_variants(workload, layer, unshared, &variants, change->arena);
    add_scattered_variants(workload, layer, unscattered, &variants, change->arena);
    add_reordered_variants(change->sharding, &variants, change->arena);
    change->sharding = variants.items[random_below(change->random, variants.count)];
    return true;
}

static bool swap_members(struct change *change)
{
    const int position = random_below(change->random, change->members.count);
    const int other = random_below(change->random, change->search->platform->accelerator_count);
    const int other_position = int_list_find(change->members, other);
    if (other_position != NONE)
        change->members.items[other_position] = change->members.items[position];
    change->members.items[position] = other;
    return true;
}

static bool shift_work(struct change *change)
{
    if (change->sharding.cut_count == 0)
        return false;
    struct cut *cut = &change->sharding.cuts[random_below(change->random, change->sharding.cut_count)];
    const int64_t size = unit_layer(change->search->graph, change->unit)->dimensions[cut->dimension].size;
    const int64_t *bounds = cut_bounds(cut, size, change->arena);
    int64_t *sizes = NEW_ARRAY(change->arena, int64_t, cut->parts);
    for (int part = 0; part < cut->parts; part++)
        sizes[part] = bounds[part + 1] - bounds[part];
    const int from = random_below(change->random, cut->parts);
    const int to = (from + random_between(change->random, 1, cut->parts - 1)) % cut->parts;
    const int64_t shifted = 1 + (int64_t)((double)sizes[from] * 0.5 * pow(random_unit(change->random), 2));
    sizes[from] -= shifted;
    sizes[to] += shifted;
    cut->proportions = random_chance(change->random, 0.1) ? NULL : sizes;
    return sizes[from] > 0;
}

/* Streams the weights of another unit, to make room. */
static void stream_another(const struct change *change)
{
    const struct search *search = change->search;
    const int unit = random_below(change->random, search->graph->units.count);
    const struct choice *old = change->solution->selection.choices[unit];
    struct sharding sharding = old->sharding;
    sharding.weights = WEIGHTS_STREAMED;
    const struct choice *choice = estimator_choice(search->estimator, unit, old->set, &sharding);
    if (choice_is_allowed(search, unit, choice))
        change->solution->selection.choices[unit] = choice;
}

/* Streaming and spilling save memory and cost time, so they are turned on only where memory is nearly
 * full. */
static bool toggle_storage(struct change *change)
{
    const struct search *search = change->search;
    struct sharding *sharding = &change->sharding;
    const bool spills = sharding->activations == ACTIVATIONS_SPILLED;
    const bool streams = sharding->weights == WEIGHTS_STREAMED;
    const bool may_save =
        platform_backing_store(search->platform, 0) != NONE && change->solution->is_nearly_full;
    change->is_of_memory = true;
    const bool is_of_activations = random_chance(change->random, spills ? 0.6 : 0.2);
    if (is_of_activations)
        sharding->activations = spills ? ACTIVATIONS_RESIDENT : ACTIVATIONS_SPILLED;
    else
        sharding->weights = streams ? WEIGHTS_RESIDENT : WEIGHTS_STREAMED;
    while (may_save && streams && !is_of_activations && random_chance(change->random, 0.6))
        stream_another(change);
    return may_save || (is_of_activations ? spills : streams);
}

static int draw_design(const struct change *change, int accelerator)
{
    const int_list offered = change->search->platform->nodes.items[accelerator].designs;
    return offered.items[random_below(change->random, offered.count)];
}

static void give_design(const struct change *change, int accelerator, int design)
{
    if (int_list_find(open_designs(change->search, accelerator), design) != NONE)
        change->solution->selection.designs[accelerator] = design;
}

static bool change_design(struct change *change)
{
    const int accelerator = change->members.items[random_below(change->random, change->members.count)];
    give_design(change, accelerator, draw_design(change, accelerator));
    return false;
}

/* Overlap matters only where something travels beside a layer's compute. */
static bool toggle_overlap(struct change *change)
{
    if (change->sharding.shared_dimension != NONE || change->sharding.weights == WEIGHTS_STREAMED)
        change->solution->selection.forgoes_overlap ^= search_may_choose_overlap(change->search->options);
    return false;
}

/* Gathers the input round a ring, or computes shards twice so that their outputs need not travel. */
static bool vary_gathering(struct change *change)
{
    struct sharding *sharding = &change->sharding;
    if (random_chance(change->random, 0.5)) {
        sharding->gathering = sharding->gathering == GATHERING_RING ? GATHERING_DIRECT : GATHERING_RING;
        return change->solution->selection.choices[change->unit]->gather_s > 0;
    }
    if (sharding->cut_count == 0)
        return false;
    sharding->replicas *= sharding->cuts[--sharding->cut_count].parts;
    sharding->shared_dimension = sharding->scatter_dimension = NONE;
    sharding->reduction = REDUCTION_ALL_REDUCE;
    return true;
}

static bool vary_seldom(struct change *change)
{
    return (random_chance(change->random, 0.5) ? toggle_overlap : vary_gathering)(change);
}

static bool borrow_stretch(struct change *change)
{
    const int count = change->solution->alternatives.count;
    if (count == 0)
        return pick_from_shortlist(change);
    const int length = 1 + random_below(change->random, 2 << random_below(change->random, 5));
    const int first = change->unit - random_below(change->random, length);
    solution_take_alternative(change->solution, random_below(change->random, count), first, first + length,
                              change->arena);
    return false;
}

/* Each says whether it made a new choice to apply. Some are repeated, to be drawn more often. */
static bool (*const moves[])(struct change *change) = {
    pick_from_shortlist, pick_from_shortlist, pick_from_shortlist, copy_neighbour,
    copy_neighbour,      cut_afresh,          vary_details,        swap_members,
    shift_work,          shift_work,          toggle_storage,      change_design,
    vary_seldom,         borrow_stretch,      borrow_stretch,      borrow_stretch,
};

/* Which units a move reaches: its own, all with the same choice, a few neighbours, or all cut alike. */
enum scope { SCOPE_UNIT, SCOPE_KIND, SCOPE_STRETCH, SCOPE_CUT, SCOPE_COUNT };

static bool is_cut_alike(const struct choice *a, const struct choice *b)
{
    bool alike = a->set == b->set && a->sharding.cut_count == b->sharding.cut_count;
    for (int c = 0; alike && c < a->sharding.cut_count; c++)
        alike = a->sharding.cuts[c].dimension == b->sharding.cuts[c].dimension &&
                a->sharding.cuts[c].parts == b->sharding.cuts[c].parts;
    return alike;
}

static void give(const struct change *change, int set, int unit)
{
    const struct search *search = change->search;
    struct sharding sharding = change->sharding;
    const bool keeps_tiles = change->solution->is_tiled && !change->is_of_memory;
    sharding.tile_cut_count = keeps_tiles ? 0 : sharding.tile_cut_count;
    if (!sharding_transplant(search->workload, unit_layer(search->graph, change->unit),
                             unit_layer(search->graph, unit), &sharding))
        return;
    if (keeps_tiles &&
        !take_tiles(search, unit, &change->solution->selection.choices[unit]->sharding, &sharding))
        return;
    const struct choice *choice = estimator_choice(search->estimator, unit, set, &sharding);
    if (choice_is_allowed(search, unit, choice))
        change->solution->selection.choices[unit] = choice;
}

static void propagate_change(const struct change *change, const struct choice *old)
{
    const struct choice **choices = change->solution->selection.choices;
    const int count = change->search->graph->units.count;
    const enum scope scope = (enum scope)random_below(change->random, SCOPE_COUNT);
    const int radius = scope == SCOPE_UNIT      ? 0
                       : scope == SCOPE_STRETCH ? 1 << random_below(change->random, 4)
                                                : count;
    const int first =
        change->unit - (scope == SCOPE_STRETCH ? random_below(change->random, radius + 1) : radius);
    const int last = scope == SCOPE_STRETCH ? first + radius : change->unit + radius;
    const int set = estimator_add_set(change->search->estimator, change->members);
    for (int unit = (int)max_int64(0, first); unit <= last && unit < count; unit++)
        if (scope == SCOPE_STRETCH ||
            (scope == SCOPE_KIND ? choices[unit] == old : is_cut_alike(choices[unit], old)))
            give(change, set, unit);
}

static struct change begin_change(struct solution *solution, int unit, struct arena *scratch)
{
    struct search *search = &solution->subproblem->search;
    const struct choice *old = solution->selection.choices[unit];
    int_list members = int_list_copy(estimator_set(search->estimator, old->set), scratch);
    members.count = sharding_size(&old->sharding);
    return (struct change){search, &search->random, solution, unit, members, old->sharding, scratch};
}

void apply_random_move(struct solution *solution, int unit, struct arena *scratch)
{
    const struct choice *old = solution->selection.choices[unit];
    struct change change = begin_change(solution, unit, scratch);
    change.is_of_memory = solution->is_tiled && random_chance(change.random, 0.25);
    if (change.is_of_memory ? vary_tiles(change.search, unit, &change.sharding, &solution->selection)
                            : moves[random_below(change.random, LENGTH(moves))](&change))
        propagate_change(&change, old);
}

/* Starts from any choice on the shortlist, however it ranks, and varies its cuts and members at random. */
static bool choose_afresh(struct change *change)
{
    take_ranked(change, ranked_count(change));
    if (random_chance(change->random, 0.5) && !cut_afresh(change))
        return false;
    if (random_chance(change->random, 0.5))
        vary_details(change);
    while (random_chance(change->random, 0.4))
        swap_members(change);
    return true;
}

static void give_afresh(struct change *change, enum perturbation perturbation)
{
    if (!choose_afresh(change))
        return;
    if (random_chance(change->random, perturbation == PERTURB_ALL ? 0.75 : 0.25)) {
        const int design = draw_design(change, change->members.items[0]);
        EACH (member, change->members)
            give_design(change, *member, design);
    }
    const int set = estimator_add_set(change->search->estimator, change->members);
    const int count = change->search->graph->units.count;
    const int partner = perturbation == PERTURB_SOME && count > 1
                            ? (change->unit + random_between(change->random, 1, count - 1)) % count
                            : NONE;
    for (int unit = 0; unit < count; unit++)
        if (perturbation == PERTURB_ALL || unit == change->unit || unit == partner ||
            (perturbation == PERTURB_SOME && random_chance(change->random, 1.0 / count)))
            give(change, set, unit);
}

static void trade_places(const struct change *change, int first_unit)
{
    struct search *search = change->search;
    const int a = random_below(change->random, search->platform->accelerator_count);
    const int b = random_below(change->random, search->platform->accelerator_count);
    for (int unit = first_unit; unit < search->graph->units.count; unit++) {
        const struct change traded = begin_change(change->solution, unit, change->arena);
        EACH (member, traded.members)
            *member = *member == a ? b : *member == b ? a : *member;
        give(&traded, estimator_add_set(search->estimator, traded.members), unit);
    }
    if (first_unit > 0)
        return;
    const int design = change->solution->selection.designs[a];
    give_design(change, a, change->solution->selection.designs[b]);
    give_design(change, b, design);
}

void apply_random_perturbation(struct solution *solution, enum perturbation perturbation,
                               struct arena *scratch)
{
    struct search *search = &solution->subproblem->search;
    struct change change =
        begin_change(solution, random_below(&search->random, search->graph->units.count), scratch);
    if (perturbation != PERTURB_RELABEL) {
        give_afresh(&change, perturbation);
        return;
    }
    const int first_unit = random_chance(&search->random, 0.5) ? 0 : change.unit;
    do
        trade_places(&change, first_unit);
    while (random_chance(&search->random, 0.5));
}
