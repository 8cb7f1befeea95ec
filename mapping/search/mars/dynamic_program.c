/* Finds the estimate's optimum over MARS's own space, as a reference for its genetic algorithm. Every layer
 * may take any cluster with any exclusive and shared shards, so long as it hands over only to the same set or
 * a disjoint one. That also lets a mapping return to a set, which MARS cannot. */
#include <math.h>

#include "mapping/search/cuts.h"
#include "mapping/search/designs.h"
#include "mapping/search/mars/mars.h"
#include "mapping/search/solver.h"

/* A layer that is too small for the set uses as much of it as it can. */
static void add_choices(struct search *search, int unit, int_list accelerators, choice_list *choices,
                        struct arena *scratch)
{
    const struct layer *layer = unit_layer(search->graph, unit);
    sharding_list shardings = {0};
    for (int size = accelerators.count; shardings.count == 0; size--)
        shardings = even_shardings(layer, size, scratch);
    for (int s = shardings.count - 1; s >= 0; s--)
        add_shared_variants(search->workload, layer, shardings.items[s], &shardings, scratch);
    const int set = estimator_add_set(search->estimator, accelerators);
    EACH (sharding, shardings)
        PUSH(scratch, choices, estimator_choice(search->estimator, unit, set, sharding));
}

static const struct unit_options **full_options(struct search *search, struct solver *solver,
                                                cluster_list clusters)
{
    struct arena scratch = {0};
    const struct unit_options **options =
        NEW_ARRAY(search->arena, const struct unit_options *, search->graph->units.count);
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        choice_list choices = {0};
        arena_clear(&scratch);
        EACH (cluster, clusters)
            add_choices(search, unit, cluster->accelerators, &choices, &scratch);
        options[unit] = solver_options(solver, choices);
    }
    arena_free(&scratch);
    return options;
}

/* Returns a lower bound on the solver's sum, by taking every hand-over to be free. */
static double least_possible_s(const struct search *search, const struct unit_options *const *options,
                               const struct pricing *pricing)
{
    double total_s = 0;
    for (int unit = 0; unit < search->graph->units.count; unit++) {
        double least_s = INFINITY;
        EACH (choice, options[unit]->choices)
            least_s = fmin(least_s, choice_cost_s(search, unit, *choice, pricing));
        total_s += least_s;
    }
    return total_s;
}

bool search_mars_dp(struct search *search, struct error *error)
{
    struct solver *solver = solver_create(search, true);
    const cluster_list clusters = platform_clusters(search->platform, search->arena);
    const struct unit_options **options = full_options(search, solver, clusters);
    const design_assignments assignments = list_design_assignments(search, clusters, search->arena);
    double least_s = INFINITY;
    for (int a = 0; a < assignments.count && (a == 0 || !evaluator_is_done(search->evaluator)); a++) {
        const struct pricing pricing = {assignments.items[a]};
        const struct selection selection = {
            NEW_ARRAY(search->arena, const struct choice *, search->graph->units.count),
            assignments.items[a]};
        evaluator_count(search->evaluator, 1);
        if (least_possible_s(search, options, &pricing) >= least_s)
            continue;
        least_s = fmin(least_s, solver_solve(solver, options, &pricing, selection.choices));
        if (!search_evaluate_selections(search, &selection, 1, NULL, error))
            return false;
    }
    return true;
}
