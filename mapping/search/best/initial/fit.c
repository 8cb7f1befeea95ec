/* Memory is saved by these means, the mildest first:
 *   1. Resident weights get a price, which rises until they fit. That cuts them finer, and then streams them.
 *   2. The estimate misses some activations. The plan shows how many, and the next solve reserves that much.
 *   3. Activations are spilled: first those that wait for a later layer, and then all.
 *   4. Last, each unit takes the choice that needs least memory, whatever its time. */
#include "mapping/search/best/initial/fit.h"

#include <math.h>

#include "mapping/memory/memory.h"
#include "mapping/plan/size.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

enum { MOST_RESERVES = 4 };

/* A price is what a whole memory of resident weights costs, as a share of the latency when they are free. */
static const double least_price = 0.03, most_price = 1e5, price_step = 4;

struct fitter {
    struct subproblem *subproblem;
    const struct search *search;
    int_list pool;
    bool forgoes_overlap;
    double unit_price; /* in seconds a byte; 0 until the first solve */
    struct pricing pricing;
    struct fitted nearest;
};

struct footprint footprint_of(const struct solution *solution)
{
    struct arena scratch = {0};
    const struct mapping *mapping =
        search_mapping(&solution->subproblem->search, &solution->selection, &scratch);
    const struct plan *plan = plan_create(mapping, &scratch, &(struct error){0});
    int furthest_over = 0;
    const struct footprint footprint =
        plan ? (struct footprint){memory_excess(mapping->platform, memory_measure(plan, &scratch),
                                                &furthest_over),
                                  plan_replay_work(plan)}
             : (struct footprint){1, 0};
    arena_free(&scratch);
    return footprint;
}

static int64_t estimated_excess(const struct fitter *fitter, const struct solution *solution)
{
    return selection_excess_bytes(fitter->search->estimator, &solution->selection) +
           fitter->pricing.reserve_bytes;
}

static struct solution solve(const struct fitter *fitter)
{
    struct solution solution = solution_in_pool(fitter->subproblem, fitter->pool, &fitter->pricing);
    solution.selection.forgoes_overlap = fitter->forgoes_overlap;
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

/* The price rises faster while it changes nothing. */
static struct solution solve_until_weights_fit(struct fitter *fitter)
{
    double *price = &fitter->pricing.weight_s_per_byte;
    for (double step = price_step, before_bytes = -1;;) {
        const struct solution solution = solve(fitter);
        if (fitter->unit_price == 0)
            fitter->unit_price =
                fmax(1e-9, selection_latency_s(fitter->search->estimator, &solution.selection)) /
                (double)largest_memory_bytes(fitter);
        const double bytes = resident_bytes(fitter, &solution);
        if (estimated_excess(fitter, &solution) <= 0 || bytes == 0 ||
            *price >= most_price * fitter->unit_price)
            return solution;
        step = bytes == before_bytes ? step * 2 : price_step;
        before_bytes = bytes;
        *price = fmax(least_price * fitter->unit_price, *price * step);
    }
}

/* Changes one unit's sharding if the search allows that, and says whether it did. */
static bool reshard(const struct fitter *fitter, const struct solution *solution, int unit,
                    const struct sharding *sharding)
{
    const struct choice *choice =
        estimator_choice(fitter->search->estimator, unit, solution->selection.choices[unit]->set, sharding);
    const bool is_allowed = choice_is_allowed(fitter->search, unit, choice);
    if (is_allowed)
        solution->selection.choices[unit] = choice;
    return is_allowed;
}

/* A price makes all layers of a kind stream their weights. This makes those resident again that still fit,
 * the largest first. */
static void restore_weights(const struct fitter *fitter, const struct solution *solution)
{
    struct arena scratch = {0};
    entry_heap streaming = {0};
    for (int unit = 0; unit < fitter->search->graph->units.count; unit++)
        if (solution->selection.choices[unit]->sharding.weights == WEIGHTS_STREAMED)
            heap_push(&streaming, &scratch,
                      (struct heap_entry){-(double)solution->selection.choices[unit]->streamed_bytes, unit});
    while (streaming.count > 0) {
        const int unit = (int)heap_pop(&streaming).tie;
        const struct choice *before = solution->selection.choices[unit];
        struct sharding sharding = before->sharding;
        sharding.weights = WEIGHTS_RESIDENT;
        if (reshard(fitter, solution, unit, &sharding) && estimated_excess(fitter, solution) > 0)
            solution->selection.choices[unit] = before;
    }
    arena_free(&scratch);
}

/* Returns a copy in which a unit spills its inputs if one of them comes from at least so many units back. */
static struct solution spilling(const struct fitter *fitter, const struct solution *solution, int distance)
{
    const struct solution spilled = solution_copy(solution, fitter->search->arena);
    EACH (edge, fitter->search->graph->edges) {
        struct sharding sharding = spilled.selection.choices[edge->to]->sharding;
        sharding.activations = ACTIVATIONS_SPILLED;
        if (edge->to < edge->from || edge->to - edge->from >= distance)
            reshard(fitter, &spilled, edge->to, &sharding);
    }
    return spilled;
}

/* Measures the solution, keeps it if it is the nearest to fitting, and returns its excess. */
static int64_t measure(struct fitter *fitter, struct solution solution)
{
    const struct footprint footprint = footprint_of(&solution);
    if (!fitter->nearest.solution.subproblem ||
        footprint.excess_bytes < fitter->nearest.footprint.excess_bytes)
        fitter->nearest = (struct fitted){solution, footprint, fitter->pricing};
    return footprint.excess_bytes;
}

static bool fits_by_spilling(struct fitter *fitter, struct solution solution)
{
    return platform_backing_store(fitter->search->platform, 0) != NONE &&
           (measure(fitter, spilling(fitter, &solution, 2)) <= 0 ||
            measure(fitter, spilling(fitter, &solution, 1)) <= 0);
}

struct fitted solve_to_fit(struct subproblem *subproblem, int_list pool, const int *designs,
                           bool forgoes_overlap)
{
    struct fitter fitter = {subproblem, &subproblem->search, pool, forgoes_overlap,
                            .pricing.designs = designs};
    for (int attempt = 0; attempt < MOST_RESERVES; attempt++) {
        const struct solution solution = solve_until_weights_fit(&fitter);
        restore_weights(&fitter, &solution);
        const int64_t estimated_bytes = estimated_excess(&fitter, &solution);
        const int64_t excess_bytes = measure(&fitter, solution);
        if (excess_bytes <= 0)
            return fitter.nearest;
        if (estimated_bytes > 0)
            break;
        fitter.pricing.reserve_bytes += excess_bytes - estimated_bytes;
    }
    if (fits_by_spilling(&fitter, fitter.nearest.solution))
        return fitter.nearest;
    /* With all memory reserved, every byte of a choice counts against it. */
    fitter.pricing.reserve_bytes = max_int64(fitter.pricing.reserve_bytes, largest_memory_bytes(&fitter));
    fitter.pricing.weight_s_per_byte = 1;
    const struct solution least = solve(&fitter);
    if (measure(&fitter, least) > 0)
        fits_by_spilling(&fitter, least);
    return fitter.nearest;
}

selection_list alternatives_that_fit(const struct solution *solution, const struct pricing *pricing,
                                     int count)
{
    const struct fitter fitter = {solution->subproblem, &solution->subproblem->search, .pricing = *pricing};
    const selection_list all = solution_alternatives(solution, pricing, count);
    const int64_t allowed_bytes = max_int64(0, estimated_excess(&fitter, solution));
    selection_list kept = {0};
    EACH (selection, all) {
        const struct solution alternative = {solution->subproblem, *selection};
        restore_weights(&fitter, &alternative);
        if (estimated_excess(&fitter, &alternative) <= allowed_bytes)
            PUSH(fitter.search->arena, &kept, *selection);
    }
    return kept;
}
