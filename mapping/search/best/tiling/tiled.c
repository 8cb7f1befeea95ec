/* The cuts are chosen first, at a few prices for resident weights, as if every shard could be made to fit.
 * Each solution is then tried with several shares of the memory for resident weights. What is left is the
 * room in which segments.h fits the activations and the streamed weights. Its model is rough, so the plans of
 * the best few are measured, and the units that overflow get less room until none does. */
#include "mapping/search/best/tiling/tiled.h"

#include <math.h>

#include "mapping/search/best/tiling/segments.h"
#include "mapping/sharding.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

enum { MOST_KEPT = 4, MOST_MEASURED = 7, MOST_REPAIRS = 8, EVALUATIONS_A_TRIAL = 30 };

/* Once one trial fits, another is measured only if its cost is within this factor. */
static const double promising = 1.25;

/* Each is a share of what it costs to stream a byte. The first and the last get shortlists of their own. */
static const double prices[] = {1.0 / 64, 1.0 / 16, 1.0 / 4, 1};

static const double resident_shares[] = {0.9, 0.75, 0.5, 0.25, 0};

struct trial {
    struct fitted fitted;       /* its selection has tiles */
    struct untiled_unit *units; /* with the room that they are given */
    double cost_s; /* at least half of PROHIBITIVE_S if, by the rough model, some unit does not fit */
    bool may_run_depth_first;
};

typedef LIST(struct trial) trial_list;

static bool has_store(const struct search *search)
{
    return platform_backing_store(search->platform, 0) != NONE;
}

/* Keeps the unit's choice if the search does not allow the new one. */
static void change_sharding(const struct search *search, const struct selection *selection, int unit,
                            const struct sharding *sharding)
{
    if (!sharding_is_legal(search->workload, unit_layer(search->graph, unit), sharding))
        return;
    const struct choice *choice =
        estimator_choice(search->estimator, unit, selection->choices[unit]->set, sharding);
    if (choice_is_allowed(search, unit, choice))
        selection->choices[unit] = choice;
}

static void store_weights(const struct search *search, const struct selection *selection, int unit,
                          enum weight_storage weights)
{
    struct sharding sharding = selection->choices[unit]->sharding;
    sharding.weights = weights;
    change_sharding(search, selection, unit, &sharding);
}

static int_list members_of(const struct search *search, const struct choice *choice)
{
    return (int_list){estimator_set(search->estimator, choice->set).items, sharding_size(&choice->sharding)};
}

/* `resident_bytes` is by accelerator. */
static int64_t least_room_bytes(const struct search *search, const struct choice *choice,
                                const int64_t *resident_bytes, double share)
{
    const int_list members = members_of(search, choice);
    int64_t least_bytes = INT64_MAX;
    EACH (member, members)
        least_bytes = min_int64(
            least_bytes, (int64_t)(share * (double)search->platform->nodes.items[*member].memory_bytes) -
                             resident_bytes[*member]);
    return least_bytes;
}

static void add_resident(const struct search *search, const struct choice *choice, int64_t bytes,
                         int64_t *resident_bytes)
{
    const int_list members = members_of(search, choice);
    EACH (member, members)
        resident_bytes[*member] += bytes;
}

/* Streams all weights but those that fit in a share of the memory. The loads that the unit's own work hides
 * least stay first. Returns the resident bytes of each accelerator. */
static const int64_t *choose_residents(const struct search *search, const struct selection *selection,
                                       double share)
{
    const double hidden_weight = 0.2;
    int64_t *resident_bytes = NEW_ARRAY(search->arena, int64_t, search->platform->accelerator_count);
    entry_heap units = {0};
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        if (has_store(search) && layer_largest_weight(search->workload, unit_layer(search->graph, unit)))
            store_weights(search, selection, unit, WEIGHTS_STREAMED);
        const struct choice *choice = selection->choices[unit];
        const double work_s =
            choice_time_s(search->estimator, unit, choice, selection->designs) - choice->load_s;
        add_resident(search, choice, choice->weight_bytes, resident_bytes);
        if (choice->streamed_bytes > 0)
            heap_push(&units, search->arena,
                      (struct heap_entry){-fmax(hidden_weight * choice->load_s, choice->load_s - work_s) /
                                              (double)choice->streamed_bytes,
                                          unit});
    }
    while (units.count > 0) {
        const int unit = (int)heap_pop(&units).tie;
        const struct choice *streamed = selection->choices[unit];
        store_weights(search, selection, unit, WEIGHTS_RESIDENT);
        const int64_t bytes = selection->choices[unit]->weight_bytes - streamed->weight_bytes;
        if (bytes <= least_room_bytes(search, streamed, resident_bytes, share))
            add_resident(search, streamed, bytes, resident_bytes);
        else
            selection->choices[unit] = streamed;
    }
    return resident_bytes;
}

static struct untiled_unit *describe_units(const struct search *search, const struct selection *selection,
                                           const struct unit_needs *needs, const int64_t *resident_bytes)
{
    const double turn_share = 0.002;
    const struct pins *pins = search->options->pins;
    struct untiled_unit *units = NEW_ARRAY(search->arena, struct untiled_unit, search->graph->units.count);
    struct arena scratch = {0};
    for (int u = 0; u < search->graph->units.count; u++) {
        const struct choice *choice = selection->choices[u];
        const struct layer *layer = unit_layer(search->graph, u);
        const struct set_traits set = estimator_set_traits(search->estimator, choice->set);
        const int design = selection->designs[members_of(search, choice).items[0]];
        units[u] = (struct untiled_unit){
            search->workload,
            layer,
            choice->sharding,
            &search->platform->designs.items[design],
            &needs[u],
            sharding_first_work(search->workload, layer, &choice->sharding, &scratch),
            set.store_s_per_byte,
            fmax(1e-12, turn_share * choice_time_s(search->estimator, u, choice, selection->designs)),
            least_room_bytes(search, choice, resident_bytes, 1),
            pins && pins->is_cut[unit_head(search->graph, u)]};
    }
    arena_free(&scratch);
    return units;
}

/* A unit spills if it reads anything across a spilled border. */
static void spill_readers(const struct unit_graph *graph, const bool *is_spilled, struct sharding *shardings)
{
    for (int l = 0, next = 0, border = NONE; l < graph->workload->layers.count; l++) {
        if (next < graph->units.count && unit_head(graph, next) == l)
            border = is_spilled[next++] ? l : border;
        for (int input = 0; graph->layer_units[l] != NONE && input < graph->sources[l].count; input++) {
            const int source = unit_graph_source(graph, l, input);
            if (source != NONE && source < border && graph->layer_units[source] != graph->layer_units[l])
                shardings[graph->layer_units[l]].activations = ACTIVATIONS_SPILLED;
        }
    }
}

/* The estimate leaves out the writing of spilled activations, so half of what the segments add counts too. */
static void give_tiles(const struct search *search, struct trial *trial)
{
    const int count = search->graph->units.count;
    const struct selection *selection = &trial->fitted.solution.selection;
    struct arena scratch = {0};
    struct sharding *shardings = NEW_ARRAY(&scratch, struct sharding, count);
    bool *is_spilled = NEW_ARRAY(&scratch, bool, count);
    const struct segment_rules rules = {has_store(search), trial->may_run_depth_first,
                                        search->platform->host != NONE};
    const double added_s = divide_into_segments(trial->units, count, rules, shardings, is_spilled);
    spill_readers(search->graph, is_spilled, shardings);
    for (int unit = 0; unit < count; unit++)
        change_sharding(search, selection, unit, &shardings[unit]);
    arena_free(&scratch);
    trial->cost_s = search_cost_s(search, selection) + search_microbatches(search) * added_s / 2;
}

static bool streams_any(const struct search *search, const struct selection *selection)
{
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (selection->choices[unit]->streamed_bytes > 0)
            return true;
    return false;
}

static bool runs_depth_first(const struct search *search, const struct selection *selection)
{
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (selection->choices[unit]->sharding.is_depth_first)
            return true;
    return false;
}

static struct trial layer_by_layer(const struct search *search, struct trial trial)
{
    trial.fitted.solution = solution_copy(&trial.fitted.solution, search->arena);
    trial.units = COPY_ARRAY(search->arena, struct untiled_unit, trial.units, search->graph->units.count);
    trial.may_run_depth_first = false;
    give_tiles(search, &trial);
    return trial;
}

static void add_trials(const struct fitted *cut, trial_list *trials)
{
    const struct search *search = &cut->solution.subproblem->search;
    const struct unit_needs *needs = measure_needs(search, &cut->solution.selection, search->arena);
    int64_t bytes_before = NONE;
    for (int s = 0; needs && s < LENGTH(resident_shares); s++) {
        struct trial trial = {*cut, .may_run_depth_first = !search->options->without[FEATURE_DEPTH_FIRST]};
        trial.fitted.solution = solution_copy(&cut->solution, search->arena);
        struct selection *selection = &trial.fitted.solution.selection;
        const int64_t *resident_bytes = choose_residents(search, selection, resident_shares[s]);
        int64_t bytes = 0;
        for (int a = 0; a < search->platform->accelerator_count; a++)
            bytes += resident_bytes[a];
        if (bytes == bytes_before)
            continue;
        bytes_before = bytes;
        selection->prefetches = streams_any(search, selection);
        trial.units = describe_units(search, selection, needs, resident_bytes);
        give_tiles(search, &trial);
        PUSH(search->arena, trials, trial);
        if (runs_depth_first(search, selection))
            PUSH(search->arena, trials, layer_by_layer(search, trial));
    }
}

static trial_list make_trials(struct subproblem *subproblem, const struct fitted *like, const int *designs)
{
    const struct search *search = &subproblem->search;
    const int all = estimator_add_set(search->estimator, subproblem->rules->all);
    const struct set_traits set = estimator_set_traits(search->estimator, all);
    const int price_count = search_streams_all(search->options) ? 1 : LENGTH(prices);
    trial_list trials = {0};
    struct fitted cut = {.pricing = {designs, .may_tile = true}, .free_s = like->free_s};
    for (int p = 0; p < price_count; p++) {
        const int index = price_count == 1 && !search->platform->has_multicast ? LENGTH(prices) - 1 : p;
        cut.pricing.weight_s_per_byte = prices[index] * fmax(set.store_s_per_byte, set.s_per_byte);
        cut.solution = p == 0 || p == price_count - 1
                           ? solution_in_pool(subproblem, subproblem->rules->all, &cut.pricing)
                           : solution_repriced(&cut.solution, &cut.pricing);
        cut.free_s = fmin(cut.free_s, search_cost_s(search, &cut.solution.selection));
        add_trials(&cut, &trials);
    }
    return trials;
}

/* A unit that overflows gets less room, and so does the next, whose first loads arrive meanwhile. */
static void take_room(const struct trial *trial, const int64_t *excess_bytes, int count, int attempt)
{
    for (int unit = 0; unit < count; unit++) {
        const int64_t bytes = max_int64(excess_bytes[unit], unit > 0 ? excess_bytes[unit - 1] / 2 : 0);
        int64_t *room_bytes = &trial->units[unit].room_bytes;
        if (bytes > 0)
            *room_bytes -= min_int64(*room_bytes / (attempt < 2 ? 4 : 2),
                                     max_int64(bytes, *room_bytes / 8 * (1 + attempt / 2)));
    }
}

/* Returns the attempt that came nearest to fitting. It gives up once the cost is above `most_s`. */
static struct fitted repaired(const struct search *search, struct trial *trial, double most_s)
{
    struct fitted nearest = {.footprint.excess_bytes = INT64_MAX};
    for (int attempt = 0; attempt < MOST_REPAIRS && trial->cost_s <= most_s; attempt++) {
        struct fitted *fitted = &trial->fitted;
        const int64_t *excess_bytes =
            measure_excesses(search, &fitted->solution.selection, &fitted->footprint, search->arena);
        if (excess_bytes && fitted->footprint.excess_bytes < nearest.footprint.excess_bytes) {
            nearest = *fitted;
            fitted->solution = solution_copy(&fitted->solution, search->arena);
        }
        if (!excess_bytes || nearest.footprint.excess_bytes <= 0)
            break;
        take_room(trial, excess_bytes, search->graph->units.count, attempt);
        give_tiles(search, trial);
        most_s = fmin(most_s, PROHIBITIVE_S / 2);
    }
    return nearest;
}

/* A mapping that nearly fills a memory may have been kept from faster cuts. */
static bool is_memory_ample(const struct search *search, const struct fitted *untiled)
{
    const double noticeable = 1.03;
    const double roomy_share = 0.3;
    const struct selection *selection = &untiled->solution.selection;
    bool spills = false;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        spills = spills || selection->choices[unit]->sharding.activations == ACTIVATIONS_SPILLED;
    const int64_t memory_bytes =
        estimator_set_traits(search->estimator, selection->choices[0]->set).memory_bytes;
    return (double)untiled->footprint.excess_bytes <= -roomy_share * (double)memory_bytes && !spills &&
           !streams_any(search, selection) &&
           search_cost_s(search, selection) <= noticeable * untiled->free_s;
}

fitted_list solve_with_tiles(struct subproblem *subproblem, const int *designs, fitted_list untiled)
{
    const struct search *search = &subproblem->search;
    if (search->options->without[FEATURE_TILES] || is_memory_ample(search, &untiled.items[0]))
        return (fitted_list){0};
    const trial_list trials = make_trials(subproblem, &untiled.items[0], designs);
    entry_heap ranked = {0};
    EACH (trial, trials)
        heap_push(&ranked, search->arena, (struct heap_entry){trial->cost_s, trial - trials.items});
    const int64_t most_kept =
        min_int64(MOST_KEPT, 1 + evaluator_budget(search->evaluator) / EVALUATIONS_A_TRIAL);
    fitted_list kept = {0};
    struct fitted nearest = {.footprint.excess_bytes = INT64_MAX};
    double last_s = NAN;
    double most_s = INFINITY;
    for (int measured = 0; ranked.count > 0 && measured < MOST_MEASURED && kept.count < most_kept;) {
        struct trial *trial = &trials.items[heap_pop(&ranked).tie];
        if (trial->cost_s == last_s)
            continue;
        last_s = trial->cost_s;
        measured++;
        const struct fitted fitted = repaired(search, trial, most_s);
        most_s = fmin(most_s, fitted.footprint.excess_bytes <= 0
                                  ? promising * search_cost_s(search, &fitted.solution.selection)
                                  : PROHIBITIVE_S / 2);
        if (fitted.footprint.excess_bytes <= 0)
            PUSH(search->arena, &kept, fitted);
        else if (fitted.footprint.excess_bytes < nearest.footprint.excess_bytes)
            nearest = fitted;
    }
    if (kept.count == 0 && nearest.solution.subproblem)
        PUSH(search->arena, &kept, nearest);
    return kept;
}
