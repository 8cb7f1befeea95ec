/* Memory is saved by these means, the mildest first:
 *   1. Resident weights get a price, which rises until they fit. That cuts them finer, and then streams them.
 *      A price moves all layers of a kind at once, and so overshoots. The solutions at lower prices therefore
 *      compete too, each streaming what it has no room for.
 *   2. The estimate misses some activations. The plan shows how many, and the next attempt reserves that
 * much.
 *   3. Activations are spilled: first those that wait for a later layer, and then all.
 *   4. Last, each unit takes the choice that needs least memory, whatever its time. */
#include "mapping/search/best/initial/fit.h"

#include <assert.h>

#include <math.h>
#include <string.h>

#include "mapping/memory/memory.h"
#include "mapping/plan/size.h"
#include "mapping/search/best/initial/streaming.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

enum { MOST_RESERVES = 4, BISECTIONS = 3 };

/* A price is what a whole memory of resident weights costs, as a share of the latency when they are free. */
static const double least_price = 0.03, most_price = 1e5, price_step = 4;

struct fitter {
    struct subproblem *subproblem;
    const struct search *search;
    int_list pool;
    bool forgoes_overlap;
    double free_s; /* the estimate when memory has no price */
    struct pricing pricing;
    fitted_list priced; /* the solutions so far, at all prices; they have no footprints */
    struct fitted nearest;
};

struct footprint footprint_of_plan(const struct plan *plan, struct arena *scratch)
{
    int furthest_over = 0;
    return (struct footprint){
        memory_excess(plan->mapping->platform, memory_measure(plan, scratch), 0, &furthest_over),
        plan_replay_work(plan)};
}

struct footprint footprint_of(const struct solution *solution)
{
    struct arena scratch = {0};
    const struct mapping *mapping =
        search_mapping(&solution->subproblem->search, &solution->selection, &scratch);
    const struct plan *plan = plan_create(mapping, &scratch, &(struct error){0});
    const struct footprint footprint = plan ? footprint_of_plan(plan, &scratch) : (struct footprint){1, 0};
    arena_free(&scratch);
    return footprint;
}

static int64_t estimated_excess(const struct fitter *fitter, const struct solution *solution)
{
    return selection_excess_bytes(fitter->search->estimator, &solution->selection) +
           fitter->pricing.reserve_bytes;
}

/* With `like`, the solution keeps to the shortlists of that one, which is quicker. */
static struct solution solve(struct fitter *fitter, const struct solution *like)
{
    struct solution solution = like ? solution_repriced(like, &fitter->pricing)
                                    : solution_in_pool(fitter->subproblem, fitter->pool, &fitter->pricing);
    solution.selection.forgoes_overlap = fitter->forgoes_overlap;
    if (fitter->priced.count == 0)
        fitter->free_s = search_cost_s(fitter->search, &solution.selection);
    PUSH(fitter->search->arena, &fitter->priced,
         (struct fitted){solution, .pricing = fitter->pricing, .free_s = fitter->free_s});
    return solution;
}

static double resident_bytes(const struct fitter *fitter, const struct solution *solution)
{
    double bytes = 0;
    for (int unit = 0; unit < fitter->search->graph->units.count; unit++)
        bytes += (double)solution->selection.choices[unit]->weight_bytes;
    return bytes;
}

/* It is at least 1, though other jobs may have filled every memory. */
static int64_t largest_memory_bytes(const struct fitter *fitter)
{
    int64_t largest = 1;
    EACH (accelerator, fitter->pool)
        largest = max_int64(largest, fitter->search->platform->nodes.items[*accelerator].memory_bytes);
    return largest;
}

/* Narrows down the least price that fits, between that of `low` and the present one. */
static void bisect_price(struct fitter *fitter, struct fitted low)
{
    double *price = &fitter->pricing.weight_s_per_byte;
    const double fitting_price = *price;
    double high_price = *price;
    double low_price = low.pricing.weight_s_per_byte > 0 ? low.pricing.weight_s_per_byte : *price / 16;
    for (int i = 0; i < BISECTIONS; i++) {
        *price = sqrt(low_price * high_price);
        const struct solution solution = solve(fitter, &low.solution);
        *(estimated_excess(fitter, &solution) <= 0 ? &high_price : &low_price) = *price;
    }
    *price = fitting_price;
}

/* The price rises faster while it changes nothing. */
static void raise_price_until_weights_fit(struct fitter *fitter)
{
    double *price = &fitter->pricing.weight_s_per_byte;
    for (double step = price_step, before_bytes = -1;;) {
        const struct solution solution = solve(fitter, NULL);
        const double unit_price =
            fmax(1e-9, selection_latency_s(fitter->search->estimator,
                                           &fitter->priced.items[0].solution.selection)) /
            (double)largest_memory_bytes(fitter);
        const double bytes = resident_bytes(fitter, &solution);
        const bool fits = estimated_excess(fitter, &solution) <= 0;
        if (fits && before_bytes >= 0)
            bisect_price(fitter, fitter->priced.items[fitter->priced.count - 2]);
        if (fits || bytes == 0 || *price >= most_price * unit_price)
            return;
        step = bytes == before_bytes ? step * 2 : price_step;
        before_bytes = bytes;
        *price = fmax(least_price * unit_price, *price * step);
    }
}

/* Lets each solution so far stream what does not fit, and returns those that differ. The fastest that fits by
 * the estimate comes first, or else the nearest miss. */
static fitted_list ranked_with_streaming(const struct fitter *fitter)
{
    const struct search *search = fitter->search;
    fitted_list all = {0};
    entry_heap heap = {0};
    EACH (priced, fitter->priced) {
        struct fitted fitted = *priced;
        struct selection *selection = &fitted.solution.selection;
        fitted.pricing.reserve_bytes = fitter->pricing.reserve_bytes;
        selection->forgoes_overlap = fitter->forgoes_overlap;
        *selection = stream_what_does_not_fit(search, selection, fitted.pricing.reserve_bytes);
        const double key =
            rank_key(estimated_excess(fitter, &fitted.solution), search_cost_s(search, selection));
        heap_push(&heap, search->arena, (struct heap_entry){key, all.count});
        PUSH(search->arena, &all, fitted);
    }
    fitted_list ranked = {0};
    for (double last_key = NAN; heap.count > 0;) {
        const struct heap_entry next = heap_pop(&heap);
        if (next.key != last_key)
            PUSH(search->arena, &ranked, all.items[next.tie]);
        last_key = next.key;
    }
    return ranked;
}

/* Returns a copy in which a unit spills its inputs if one of them comes from at least so many units back. */
static struct fitted spilling(const struct search *search, struct fitted fitted, int distance)
{
    fitted.solution = solution_copy(&fitted.solution, search->arena);
    const struct choice **choices = fitted.solution.selection.choices;
    EACH (edge, search->graph->edges) {
        if (edge->to >= edge->from && edge->to - edge->from < distance)
            continue;
        struct sharding sharding = choices[edge->to]->sharding;
        sharding.activations = ACTIVATIONS_SPILLED;
        const struct choice *choice =
            estimator_choice(search->estimator, edge->to, choices[edge->to]->set, &sharding);
        if (choice_is_allowed(search, edge->to, choice))
            choices[edge->to] = choice;
    }
    return fitted;
}

/* Fills in the footprint, and keeps the mapping if it is the nearest to fitting. */
static struct fitted measured(struct fitter *fitter, struct fitted fitted)
{
    fitted.footprint = footprint_of(&fitted.solution);
    if (!fitter->nearest.solution.subproblem ||
        fitted.footprint.excess_bytes < fitter->nearest.footprint.excess_bytes)
        fitter->nearest = fitted;
    return fitted;
}

static bool fits_by_spilling(struct fitter *fitter, struct fitted fitted)
{
    return platform_backing_store(fitter->search->platform, 0) != NONE &&
           (measured(fitter, spilling(fitter->search, fitted, 2)).footprint.excess_bytes <= 0 ||
            measured(fitter, spilling(fitter->search, fitted, 1)).footprint.excess_bytes <= 0);
}

static double estimate_of(const struct fitter *fitter, const struct fitted *fitted)
{
    return search_cost_s(fitter->search, &fitted->solution.selection);
}

/* Returns what the estimate of a measured mapping's memory lacks. It is negative where that is too high, as
 * when layers share weights. */
static int64_t unseen_bytes(const struct fitter *fitter, const struct fitted *fitted)
{
    return fitted->footprint.excess_bytes -
           selection_excess_bytes(fitter->search->estimator, &fitted->solution.selection);
}

/* `first` fits. If it needs less memory than was reserved, a faster mapping may fit too. Returns the fastest.
 */
static struct fitted fastest_with_less_reserve(struct fitter *fitter, struct fitted first)
{
    const int64_t reserve_bytes = fitter->pricing.reserve_bytes;
    struct fitted trial = first;
    for (int attempt = 0; attempt < MOST_RESERVES && unseen_bytes(fitter, &trial) < reserve_bytes;
         attempt++) {
        fitter->pricing.reserve_bytes = unseen_bytes(fitter, &trial);
        trial = ranked_with_streaming(fitter).items[0];
        if (estimate_of(fitter, &trial) >= estimate_of(fitter, &first))
            break;
        trial = measured(fitter, trial);
        if (trial.footprint.excess_bytes <= 0)
            return trial;
    }
    return first;
}

/* `first` fits, and is the first of `ranked`. Returns the fastest that fits, and another if there is one. */
static fitted_list fitting_beside(struct fitter *fitter, struct fitted first, fitted_list ranked)
{
    fitted_list fitting = {0};
    const struct fitted fastest = fitter->priced.count > 1 ? fastest_with_less_reserve(fitter, first) : first;
    PUSH(fitter->search->arena, &fitting, fastest);
    const bool is_faster = estimate_of(fitter, &fastest) < estimate_of(fitter, &first);
    if (!is_faster && ranked.count == 1)
        return fitting;
    const struct fitted next = is_faster ? first : measured(fitter, ranked.items[1]);
    if (next.footprint.excess_bytes <= 0)
        PUSH(fitter->search->arena, &fitting, next);
    return fitting;
}

/* Returns the mappings that fit without spilling, of which there may be none. */
static fitted_list fit_weights(struct fitter *fitter)
{
    for (int attempt = 0; attempt < MOST_RESERVES; attempt++) {
        if (attempt > 0 || fitter->priced.count == 0)
            raise_price_until_weights_fit(fitter);
        const fitted_list ranked = ranked_with_streaming(fitter);
        assert(ranked.items);
        const struct fitted first = measured(fitter, ranked.items[0]);
        const int64_t estimated_bytes = estimated_excess(fitter, &first.solution);
        if (first.footprint.excess_bytes <= 0)
            return fitting_beside(fitter, first, ranked);
        if (estimated_bytes > 0)
            break;
        fitter->pricing.reserve_bytes = unseen_bytes(fitter, &first);
    }
    return (fitted_list){0};
}

static fitted_list fit_by_any_means(struct fitter *fitter)
{
    fitted_list found = fit_weights(fitter);
    if (found.count > 0)
        return found;
    if (!fits_by_spilling(fitter, fitter->nearest)) {
        /* With all memory reserved, every byte of a choice counts against it. */
        struct fitter frugal = *fitter;
        frugal.pricing.reserve_bytes = max_int64(fitter->pricing.reserve_bytes, largest_memory_bytes(fitter));
        frugal.pricing.weight_s_per_byte = 1;
        frugal.priced = (fitted_list){0};
        const struct fitted least =
            measured(fitter, (struct fitted){solve(&frugal, NULL), .pricing = frugal.pricing,
                                             .free_s = fitter->free_s});
        if (least.footprint.excess_bytes > 0)
            fits_by_spilling(fitter, least);
    }
    PUSH(fitter->search->arena, &found, fitter->nearest);
    return found;
}

static bool has_same_choices(fitted_list found, const struct solution *solution)
{
    const size_t size = (size_t)solution->subproblem->search.graph->units.count * sizeof(struct choice *);
    EACH (fitted, found)
        if (fitted->footprint.excess_bytes <= 0 &&
            memcmp((const void *)fitted->solution.selection.choices,
                   (const void *)solution->selection.choices, size) == 0)
            return true;
    return false;
}

fitted_list solve_to_fit(struct subproblem *subproblem, int_list pool, const int *designs)
{
    const struct search *search = &subproblem->search;
    struct fitter fitter = {subproblem, search, pool, .pricing.designs = designs};
    fitted_list found = fit_by_any_means(&fitter);
    found.items[0].is_first = true;
    const bool is_short_of_memory = fitter.priced.count > 1 || found.items[0].pricing.reserve_bytes > 0;
    if (!is_short_of_memory || !search_may_choose_overlap(search->options))
        return found;
    fitter.forgoes_overlap = true;
    fitter.pricing.reserve_bytes = 0;
    fitter.nearest = (struct fitted){0};
    const fitted_list more = fit_by_any_means(&fitter);
    more.items[0].is_first = true;
    EACH (fitted, more)
        if (!has_same_choices(found, &fitted->solution))
            PUSH(search->arena, &found, *fitted);
    return found;
}

selection_list alternatives_that_fit(const struct solution *solution, const struct pricing *pricing,
                                     int count)
{
    const struct search *search = &solution->subproblem->search;
    const selection_list all = solution_alternatives(solution, pricing, count);
    const int64_t allowed_bytes =
        max_int64(-pricing->reserve_bytes, selection_excess_bytes(search->estimator, &solution->selection));
    selection_list kept = {0};
    EACH (selection, all) {
        const struct selection alternative =
            stream_what_does_not_fit(search, selection, pricing->reserve_bytes);
        if (selection_excess_bytes(search->estimator, &alternative) <= allowed_bytes)
            PUSH(search->arena, &kept, alternative);
    }
    return kept;
}
