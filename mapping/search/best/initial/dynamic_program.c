/* Each solve has two passes: one over the units' own options, and one that adds the choices that other units
 * made in the first. The solver adds up the times of all units, so it cannot see branches run at once. For
 * that, each branch is held to a pool of its own, and the whole mapping is estimated. */
#include "mapping/search/best/initial/dynamic_program.h"

#include <float.h>
#include <math.h>

#include "mapping/search/cuts.h"
#include "sim/base/number.h"

enum { MOST_BORROWED = 24, KEPT_WHEN_BORROWING = 16, KEPT_FOR_ALTERNATIVES = 48 };

static int unit_count(const struct solution *solution)
{
    return solution->subproblem->search.graph->units.count;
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
static const struct unit_options *borrowing_options(const struct solution *solution, int unit,
                                                    int_list lenders, int kept_count)
{
    const struct search *search = &solution->subproblem->search;
    const choice_list own = solution->shortlists[unit]->options->choices;
    struct arena scratch = {0};
    choice_list options = {0};
    int_list sets = {0};
    EACH (choice, own) {
        if (options.count < kept_count)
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
    const struct unit_options *kept = solver_options(solution->subproblem->solver, options);
    arena_free(&scratch);
    return kept;
}

/* Returns units whose choices differ from each other, sampled evenly over the network. */
static int_list find_lenders(const struct solution *solution, struct arena *arena)
{
    choice_list seen = {0};
    int_list distinct = {0};
    for (int unit = 0; unit < unit_count(solution); unit++) {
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
static void solve(const struct solution *solution, const bool *is_open, const struct pricing *pricing)
{
    struct arena scratch = {0};
    const struct unit_options **options =
        NEW_ARRAY(&scratch, const struct unit_options *, unit_count(solution));
    for (int unit = 0; unit < unit_count(solution); unit++)
        options[unit] = !is_open || is_open[unit] ? solution->shortlists[unit]->options
                                                  : solver_single_option(solution->subproblem->solver,
                                                                         solution->selection.choices[unit]);
    solver_solve(solution->subproblem->solver, options, pricing, solution->selection.choices);
    const int_list lenders = find_lenders(solution, &scratch);
    for (int unit = 0; unit < unit_count(solution); unit++)
        if (!is_open || is_open[unit])
            options[unit] = borrowing_options(solution, unit, lenders, KEPT_WHEN_BORROWING);
    solver_solve(solution->subproblem->solver, options, pricing, solution->selection.choices);
    arena_free(&scratch);
}

struct solution solution_unsolved(struct subproblem *subproblem, int_list pool, const struct pricing *pricing)
{
    const struct search *search = &subproblem->search;
    const int count = search->graph->units.count;
    const struct solution solution = {
        subproblem,
        {NEW_ARRAY(search->arena, const struct choice *, count),
         COPY_ARRAY(search->arena, int, pricing->designs, search->platform->accelerator_count)},
        NEW_ARRAY(search->arena, const struct shortlist *, count),
    };
    for (int unit = 0; unit < count; unit++)
        solution.shortlists[unit] = shortlist_of(subproblem->shortlister, unit, pool, pricing);
    return solution;
}

struct solution solution_in_pool(struct subproblem *subproblem, int_list pool, const struct pricing *pricing)
{
    const struct solution solution = solution_unsolved(subproblem, pool, pricing);
    solve(&solution, NULL, pricing);
    return solution;
}

struct solution solution_repriced(const struct solution *solution, const struct pricing *pricing)
{
    const struct solution repriced = solution_copy(solution, solution->subproblem->search.arena);
    solve(&repriced, NULL, pricing);
    return repriced;
}

/* Says whether the selection differs from each of the others in units that take a fair share of the time. */
static bool is_novel(const struct search *search, selection_list others, const struct selection *selection,
                     const double *shares)
{
    const double fair_share = 0.02;
    EACH (other, others) {
        double share = 0;
        for (int unit = 0; unit < search->graph->units.count; unit++)
            share += other->choices[unit] != selection->choices[unit] ? shares[unit] : 0;
        if (share < fair_share)
            return false;
    }
    return true;
}

/* Returns each unit's share of the time of all, with the hand-overs into it. */
static const double *shares_of_time(const struct search *search, const struct selection *selection)
{
    const struct unit_graph *graph = search->graph;
    double *shares = NEW_ARRAY(search->arena, double, graph->units.count);
    EACH (edge, graph->edges)
        shares[edge->to] += edge_time_s(search->estimator, edge, selection->choices[edge->from],
                                        selection->choices[edge->to]);
    double total_s = DBL_MIN;
    for (int unit = 0; unit < graph->units.count; unit++) {
        shares[unit] += choice_time_s(search->estimator, unit, selection->choices[unit], selection->designs);
        total_s += shares[unit];
    }
    for (int unit = 0; unit < graph->units.count; unit++)
        shares[unit] /= total_s;
    return shares;
}

/* Traffic may hide behind compute, or contend and take longer. The first distortions have no noise, and it
 * then grows. Some keep to fewer accelerators than the solution uses. */
static struct distortion distortion_at(const struct solution *solution, int index, struct random *random)
{
    static const double traffic_weights[] = {0.6, 1.6, 0.3, 1, 0.8, 2.5, 0.45};
    const struct search *search = &solution->subproblem->search;
    int most_used = 1;
    for (int unit = 0; unit < unit_count(solution); unit++)
        most_used = (int)max_int64(most_used, sharding_size(&solution->selection.choices[unit]->sharding));
    return (struct distortion){
        traffic_weights[index % LENGTH(traffic_weights)],
        index < 3 ? 0 : fmin(0.25, (0.02 + 0.004 * index) * 2 * random_unit(random)),
        (uint64_t)search->options->seed * INT16_MAX + (uint64_t)index,
        index % 5 == 4 ? random_between(random, (most_used + 1) / 2, (int)max_int64(1, most_used - 1)) : 0,
        index % 3 == 2,
    };
}

selection_list solution_alternatives(const struct solution *solution, const struct pricing *pricing,
                                     int count)
{
    enum { SOLVES_AN_ALTERNATIVE = 2 };
    if (count == 0)
        return (selection_list){0};
    const struct search *search = &solution->subproblem->search;
    const struct unit_options **options =
        NEW_ARRAY(search->arena, const struct unit_options *, unit_count(solution));
    const int_list lenders = find_lenders(solution, search->arena);
    for (int unit = 0; unit < unit_count(solution); unit++)
        options[unit] = borrowing_options(solution, unit, lenders, KEPT_FOR_ALTERNATIVES);
    const double *shares = shares_of_time(search, &solution->selection);
    struct random random = random_seeded((uint64_t)search->options->seed);
    selection_list found = {0};
    PUSH(search->arena, &found, solution->selection);
    for (int i = 0; i < SOLVES_AN_ALTERNATIVE * count && found.count <= count; i++) {
        const struct distortion distortion = distortion_at(solution, i, &random);
        struct pricing distorted = *pricing;
        distorted.distortion = &distortion;
        const struct selection selection =
            selection_copy(search->estimator, &solution->selection, search->arena);
        solver_solve(solution->subproblem->solver, options, &distorted, selection.choices);
        if (is_novel(search, found, &selection, shares))
            PUSH(search->arena, &found, selection);
    }
    return (selection_list){found.items + 1, found.count - 1};
}

static struct solution divided(const struct solution *solution, branch_list branches, const int_list *pools,
                               const struct pricing *pricing)
{
    const struct search *search = &solution->subproblem->search;
    const struct unit_graph *graph = search->graph;
    const struct solution side_by_side = solution_copy(solution, search->arena);
    bool *is_open = NEW_ARRAY(search->arena, bool, graph->units.count);
    for (int b = 0; b < branches.count; b++) {
        EACH (unit, branches.items[b]) {
            side_by_side.shortlists[*unit] =
                shortlist_of(solution->subproblem->shortlister, *unit, pools[b], pricing);
            is_open[*unit] = true;
            EACH (edge, graph->units.items[*unit].edges)
                is_open[edge_other_end(&graph->edges.items[*edge], *unit)] = true;
        }
    }
    solve(&side_by_side, is_open, pricing);
    return side_by_side;
}

/* For each fork in turn, keeps the best division of the accelerators if it beats running the branches one
 * after another. If there is only one fork, every division is returned. */
solution_list solutions_side_by_side(struct solution solution, const struct pricing *pricing)
{
    const struct subproblem *subproblem = solution.subproblem;
    const struct search *search = &subproblem->search;
    struct arena scratch = {0};
    solution_list found = {0};
    const double in_turn_s = search_cost_s(search, &solution.selection);
    double least_s = in_turn_s;
    EACH (branches, subproblem->forks) {
        const struct solution before = solution;
        arena_clear(&scratch);
        const division_list divisions = divide_accelerators(subproblem->shortlister, subproblem->rules->all,
                                                            *branches, pricing, &scratch);
        EACH (pools, divisions) {
            const struct solution trial = divided(&before, *branches, *pools, pricing);
            const double trial_s = search_cost_s(search, &trial.selection);
            if (subproblem->forks.count == 1) {
                PUSH(search->arena, &found, trial);
            } else if (trial_s < least_s &&
                       selection_excess_bytes(search->estimator, &trial.selection) + pricing->reserve_bytes <=
                           0) {
                least_s = trial_s;
                solution = trial;
            }
        }
    }
    if (least_s < in_turn_s)
        PUSH(search->arena, &found, solution);
    arena_free(&scratch);
    return found;
}
