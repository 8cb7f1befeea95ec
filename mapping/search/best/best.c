/* The default search for inference. It takes the few most promising assignments of designs. For each, dynamic
 * programming on the estimate gives initial mappings: one in which every layer may use all accelerators, and
 * some with branches side by side. If the weights do not fit, resident weights get a price, which rises until
 * they do. A local search on simulated latency then improves these mappings. */
#include <math.h>

#include "mapping/search/best/best.h"
#include "mapping/search/best/forks.h"
#include "mapping/search/best/initial_mappings.h"
#include "mapping/search/best/local_search.h"
#include "mapping/search/cuts.h"
#include "mapping/search/designs.h"

enum { ASSIGNMENTS_KEPT = 3, MOST_BORROWED = 24, KEPT_WHEN_BORROWING = 16, MEMORY_ATTEMPTS = 4 };

/* Designs are tried if their guess is within this factor of the best. */
static const double designs_within = 1.3;

/* The price of resident weights rises through these, in seconds a byte. */
static const double least_price = 1e-12, most_price = 1e-2, price_step = 10;

struct best {
    struct search *search;
    struct solver *solver;
    struct shortlister *shortlister;
    int_list all;
    fork_list forks;
    pricing_list pricings; /* the starting one for each assignment of designs */
    solution_list initial_mappings;
    int estimate_count; /* of whole mappings, in this worker */
};

static int unit_count(const struct best *best)
{
    return best->search->graph->units.count;
}

static struct solution copy_solution(const struct best *best, const struct solution *solution)
{
    struct search *search = best->search;
    return (struct solution){
        selection_copy(search->estimator, &solution->selection, search->arena),
        COPY_ARRAY(search->arena, const struct shortlist *, solution->shortlists, unit_count(best))};
}

static bool is_on(choice_list choices, const struct choice *choice)
{
    EACH (other, choices)
        if (*other == choice)
            return true;
    return false;
}

/* Returns the unit's best options, with the choices of the `lenders` added. A cut that is second best for a
 * layer alone may win by matching its neighbours'. */
static const struct unit_options *borrowing_options(const struct best *best, const struct solution *solution,
                                                    int unit, int_list lenders)
{
    const struct search *search = best->search;
    const choice_list own = solution->shortlists[unit]->options->choices;
    struct arena scratch = {0};
    choice_list options = {0};
    int_list sets = {0};
    EACH (choice, own) {
        if (options.count < KEPT_WHEN_BORROWING)
            PUSH(&scratch, &options, *choice);
        PUSH(&scratch, &sets, (*choice)->set);
    }
    EACH (lender, lenders) {
        const struct choice *lent = solution->selection.choices[*lender];
        struct sharding sharding = lent->sharding;
        if (int_list_find(sets, lent->set) == NONE ||
            !sharding_transplant(search->workload, unit_layer(search->graph, *lender),
                                 unit_layer(search->graph, unit), &sharding))
            continue;
        const struct choice *choice = estimator_choice(search->estimator, unit, lent->set, &sharding);
        if (!is_on(options, choice) && choice_is_allowed(search, unit, choice))
            PUSH(&scratch, &options, choice);
    }
    if (!is_on(options, solution->selection.choices[unit]))
        PUSH(&scratch, &options, solution->selection.choices[unit]);
    const struct unit_options *kept = solver_options(best->solver, options);
    arena_free(&scratch);
    return kept;
}

/* Returns units whose choices differ from each other, sampled evenly over the network. */
static int_list find_lenders(const struct best *best, const struct solution *solution, struct arena *arena)
{
    choice_list seen = {0};
    int_list distinct = {0};
    for (int unit = 0; unit < unit_count(best); unit++) {
        if (!is_on(seen, solution->selection.choices[unit])) {
            PUSH(arena, &seen, solution->selection.choices[unit]);
            PUSH(arena, &distinct, unit);
        }
    }
    for (int l = 0; distinct.count > MOST_BORROWED && l < MOST_BORROWED; l++)
        distinct.items[l] = distinct.items[l * distinct.count / MOST_BORROWED];
    distinct.count = distinct.count > MOST_BORROWED ? MOST_BORROWED : distinct.count;
    return distinct;
}

/* Solves for the open units (NULL: all), first from their own options, then with other units' choices too. */
static void solve(const struct best *best, const struct solution *solution, const bool *is_open,
                  const struct pricing *pricing)
{
    struct arena scratch = {0};
    const struct unit_options **options = NEW_ARRAY(&scratch, const struct unit_options *, unit_count(best));
    for (int unit = 0; unit < unit_count(best); unit++)
        options[unit] = !is_open || is_open[unit]
                            ? solution->shortlists[unit]->options
                            : solver_single_option(best->solver, solution->selection.choices[unit]);
    solver_solve(best->solver, options, pricing, solution->selection.choices);
    const int_list lenders = find_lenders(best, solution, &scratch);
    for (int unit = 0; unit < unit_count(best); unit++)
        if (!is_open || is_open[unit])
            options[unit] = borrowing_options(best, solution, unit, lenders);
    solver_solve(best->solver, options, pricing, solution->selection.choices);
    arena_free(&scratch);
}

static struct solution solution_in_pool(const struct best *best, int_list pool, const struct pricing *pricing)
{
    struct search *search = best->search;
    const struct solution solution = {
        {NEW_ARRAY(search->arena, const struct choice *, unit_count(best)),
         COPY_ARRAY(search->arena, int, pricing->designs, search->platform->accelerator_count)},
        NEW_ARRAY(search->arena, const struct shortlist *, unit_count(best)),
    };
    for (int unit = 0; unit < unit_count(best); unit++)
        solution.shortlists[unit] = shortlist_of(best->shortlister, unit, pool, pricing);
    return solution;
}

static bool fits(const struct best *best, const struct solution *solution, const struct pricing *pricing)
{
    return selection_excess_bytes(best->search->estimator, &solution->selection) + pricing->reserve_bytes <=
           0;
}

static double estimate_s(struct best *best, const struct solution *solution)
{
    best->estimate_count++;
    return selection_latency_s(best->search->estimator, &solution->selection);
}

/* A price makes all layers of a kind stream their weights. This makes those resident again that still fit. */
static void restore_weights(const struct best *best, const struct solution *solution,
                            const struct pricing *pricing)
{
    struct estimator *estimator = best->search->estimator;
    for (int unit = 0; unit < unit_count(best); unit++) {
        const struct choice *streaming = solution->selection.choices[unit];
        struct sharding sharding = streaming->sharding;
        if (sharding.weights == WEIGHTS_RESIDENT)
            continue;
        sharding.weights = WEIGHTS_RESIDENT;
        solution->selection.choices[unit] = estimator_choice(estimator, unit, streaming->set, &sharding);
        if (!fits(best, solution, pricing) ||
            !choice_is_allowed(best->search, unit, solution->selection.choices[unit]))
            solution->selection.choices[unit] = streaming;
    }
}

/* Leaves in `pricing` the least price at which the weights fit. */
static struct solution solve_until_weights_fit(const struct best *best, struct pricing *pricing)
{
    for (;;) {
        const struct solution solution = solution_in_pool(best, best->all, pricing);
        solve(best, &solution, NULL, pricing);
        if (fits(best, &solution, pricing) || pricing->weight_s_per_byte >= most_price ||
            evaluator_is_interrupted(best->search->evaluator)) {
            restore_weights(best, &solution, pricing);
            return solution;
        }
        pricing->weight_s_per_byte = fmax(least_price, pricing->weight_s_per_byte * price_step);
    }
}

static struct solution divided(const struct best *best, const struct solution *solution, branch_list branches,
                               const int_list *pools, const struct pricing *pricing)
{
    const struct unit_graph *graph = best->search->graph;
    const struct solution side_by_side = copy_solution(best, solution);
    bool *is_open = NEW_ARRAY(best->search->arena, bool, unit_count(best));
    for (int b = 0; b < branches.count; b++) {
        EACH (unit, branches.items[b]) {
            side_by_side.shortlists[*unit] = shortlist_of(best->shortlister, *unit, pools[b], pricing);
            is_open[*unit] = true;
            EACH (edge, graph->units.items[*unit].edges)
                is_open[edge_other_end(&graph->edges.items[*edge], *unit)] = true;
        }
    }
    solve(best, &side_by_side, is_open, pricing);
    return side_by_side;
}

/* For each fork in turn, keeps the best division of the accelerators if it beats running the branches one
 * after another. If there is only one fork, every division also becomes an initial mapping. */
static void parallelise_forks(struct best *best, struct solution solution, const struct pricing *pricing)
{
    struct arena scratch = {0};
    double least_s = estimate_s(best, &solution);
    EACH (branches, best->forks) {
        const struct solution before = solution;
        arena_clear(&scratch);
        const division_list divisions =
            divide_accelerators(best->search, best->shortlister, *branches, pricing, &scratch);
        for (int d = 0; d < divisions.count && !evaluator_is_interrupted(best->search->evaluator); d++) {
            const struct solution trial = divided(best, &before, *branches, divisions.items[d], pricing);
            const double trial_s = estimate_s(best, &trial);
            if (best->forks.count == 1)
                PUSH(best->search->arena, &best->initial_mappings, trial);
            if (trial_s < least_s && fits(best, &trial, pricing)) {
                least_s = trial_s;
                solution = trial;
            }
        }
    }
    PUSH(best->search->arena, &best->initial_mappings, solution);
    arena_free(&scratch);
}

static solution_list initial_mappings_for(const void *context, int assignment, int *estimate_count)
{
    struct best best = *(const struct best *)context;
    best.initial_mappings = (solution_list){0};
    if (assignment > 0 && evaluator_is_interrupted(best.search->evaluator))
        return best.initial_mappings;
    struct pricing pricing = best.pricings.items[assignment];
    const struct solution solution = solve_until_weights_fit(&best, &pricing);
    PUSH(best.search->arena, &best.initial_mappings, solution);
    parallelise_forks(&best, solution, &pricing);
    *estimate_count = best.estimate_count;
    return best.initial_mappings;
}

/* Returns the best assignments of designs first. Those with equal guesses are taken to be symmetric. */
static design_assignments promising_designs(const struct best *best)
{
    struct search *search = best->search;
    const design_assignments all =
        list_design_assignments(search, shortlister_clusters(best->shortlister), search->arena);
    double *guesses_s = NEW_ARRAY(search->arena, double, all.count);
    for (int a = 0; all.count > 1 && a < all.count; a++)
        for (int unit = 0; unit < unit_count(best); unit++)
            guesses_s[a] +=
                shortlister_guess_s(best->shortlister, unit, best->all, &(struct pricing){all.items[a]});

    design_assignments kept = {0};
    double above_s = -1;
    double limit_s = INFINITY;
    const bool keeps_all = !objective_is_latency(search_objective(search->options));
    while (keeps_all || kept.count < ASSIGNMENTS_KEPT) {
        int next = NONE;
        for (int a = 0; a < all.count; a++)
            if (guesses_s[a] > above_s && (keeps_all || guesses_s[a] <= limit_s) &&
                (next == NONE || guesses_s[a] < guesses_s[next]))
                next = a;
        if (next == NONE)
            break;
        PUSH(search->arena, &kept, all.items[next]);
        above_s = guesses_s[next] * (1 + 1e-9);
        limit_s = fmin(limit_s, guesses_s[next] * designs_within);
    }
    return kept;
}

/* Returns a copy in which a unit spills its inputs if one comes from a unit other than the previous. */
static struct solution spilling(const struct best *best, const struct solution *solution)
{
    const struct solution spilled = copy_solution(best, solution);
    EACH (edge, best->search->graph->edges) {
        const struct choice *reader = spilled.selection.choices[edge->to];
        struct sharding sharding = reader->sharding;
        sharding.activations = ACTIVATIONS_SPILLED;
        const struct choice *choice =
            estimator_choice(best->search->estimator, edge->to, reader->set, &sharding);
        if (edge->to != edge->from + 1 && choice_is_allowed(best->search, edge->to, choice))
            spilled.selection.choices[edge->to] = choice;
    }
    return spilled;
}

/* The estimate misses some memory. A mapping that does not fit shows how much, and a retry reserves that. */
static bool find_initial_mappings(struct best *best, struct error *error)
{
    struct search *search = best->search;
    const design_assignments assignments = promising_designs(best);
    EACH (designs, assignments)
        PUSH(search->arena, &best->pricings, (struct pricing){*designs});
    const struct initial_batch initial = {search, assignments.count, best, initial_mappings_for};
    int64_t reserve_bytes = 0;
    for (int attempt = 0; attempt < MEMORY_ATTEMPTS; attempt++) {
        const int first = best->initial_mappings.count;
        EACH (pricing, best->pricings)
            pricing->reserve_bytes = reserve_bytes;
        if (!shortlists_prepare(search, best->shortlister, best->all, best->pricings, error) ||
            !initial_mappings_make(&initial, &best->initial_mappings, error))
            return false;
        struct score score;
        const struct selection *lead = &best->initial_mappings.items[first].selection;
        if (!search_evaluate_selections(search, lead, 1, &score, error))
            return false;
        const int64_t unseen_bytes = score.excess_bytes - selection_excess_bytes(search->estimator, lead);
        if (score.excess_bytes > 0 && platform_backing_store(search->platform, 0) != NONE) {
            const struct solution spilled = spilling(best, &best->initial_mappings.items[first]);
            PUSH(search->arena, &best->initial_mappings, spilled);
        }
        if (score.excess_bytes <= 0 || unseen_bytes <= reserve_bytes)
            break;
        reserve_bytes = unseen_bytes;
    }
    return true;
}

static bool start_keeps_pins(const struct search *search, const struct selection *selection)
{
    const struct pins *pins = search->options->pins;
    const struct mapping *start = search->options->start;
    if (pins && pins->mapping->run_settings.algorithm &&
        pins->mapping->run_settings.algorithm != start->run_settings.algorithm)
        return false;
    for (int a = 0; pins && a < search->platform->accelerator_count; a++)
        if (pins->mapping->designs[a] != NONE && pins->mapping->designs[a] != selection->designs[a])
            return false;
    for (int unit = 0; pins && unit < search->graph->units.count; unit++)
        if (!choice_is_allowed(search, unit, selection->choices[unit]))
            return false;
    return true;
}

static bool improve_start(struct best *best, struct error *error)
{
    struct search *search = best->search;
    const struct selection start =
        selection_of_mapping(search->estimator, search->options->start, search->arena);
    if (!start_keeps_pins(search, &start))
        return FAIL(
            error, ERROR_INPUT,
            "the mapping of " OPTION("start") " does not keep what " OPTION("pin") " asks; make them agree");
    struct solution solution = solution_in_pool(best, best->all, &(struct pricing){start.designs});
    solution.selection = start;
    return local_search(search, &solution, 1, error);
}

bool search_best(struct search *search, struct error *error)
{
    struct best best = {search, solver_create(search, false),
                        .forks = find_forks(search->graph, search->arena)};
    best.shortlister = shortlister_create(search, best.solver);
    best.all = shortlister_clusters(best.shortlister).items[0].accelerators;
    if (search->options->start)
        return improve_start(&best, error);
    return find_initial_mappings(&best, error) &&
           local_search(search, best.initial_mappings.items, best.initial_mappings.count, error);
}
