/* The default search. For the few assignments of designs that promise most, dynamic programming on the
 * estimate gives drafts: with all accelerators open to every layer, and with branches side by side. Where
 * weights do not fit, they get a price. A local search on simulated latency then improves the drafts. */
#include <math.h>

#include "mapping/search/best/forks.h"
#include "mapping/search/best/initial_mappings.h"
#include "mapping/search/best/local_search.h"
#include "mapping/search/cuts.h"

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
    pricing_list pricings; /* to begin with, for each assignment of designs */
    draft_list drafts;
};

static int unit_count(const struct best *best)
{
    return best->search->graph->units.count;
}

static struct draft copy_draft(const struct best *best, const struct draft *draft)
{
    struct search *search = best->search;
    return (struct draft){
        candidate_copy(search->estimator, &draft->candidate, search->arena),
        COPY_ARRAY(search->arena, const struct shortlist *, draft->shortlists, unit_count(best))};
}

static bool is_on(choice_list choices, const struct choice *choice)
{
    EACH (other, choices)
        if (*other == choice)
            return true;
    return false;
}

/* The unit's own best, and what others have chosen: a cut that is second best for a layer alone may win by
 * matching its neighbours'. */
static const struct menu *borrowing_menu(const struct best *best, const struct draft *draft, int unit,
                                         int_list lenders)
{
    const struct search *search = best->search;
    const choice_list own = draft->shortlists[unit]->menu->choices;
    struct arena scratch = {0};
    choice_list menu = {0};
    int_list sets = {0};
    EACH (choice, own) {
        if (menu.count < KEPT_WHEN_BORROWING)
            PUSH(&scratch, &menu, *choice);
        PUSH(&scratch, &sets, (*choice)->set);
    }
    EACH (lender, lenders) {
        const struct choice *lent = draft->candidate.choices[*lender];
        struct sharding sharding = lent->sharding;
        if (int_list_find(sets, lent->set) == NONE ||
            !sharding_transplant(search->workload, unit_layer(search->graph, *lender),
                                 unit_layer(search->graph, unit), &sharding))
            continue;
        const struct choice *choice = estimator_choice(search->estimator, unit, lent->set, &sharding);
        if (!is_on(menu, choice) && choice_is_allowed(search, unit, choice))
            PUSH(&scratch, &menu, choice);
    }
    if (!is_on(menu, draft->candidate.choices[unit]))
        PUSH(&scratch, &menu, draft->candidate.choices[unit]);
    const struct menu *kept = solver_menu(best->solver, menu);
    arena_free(&scratch);
    return kept;
}

/* Units with different choices, spread evenly over the network. */
static int_list find_lenders(const struct best *best, const struct draft *draft, struct arena *arena)
{
    choice_list seen = {0};
    int_list distinct = {0};
    for (int unit = 0; unit < unit_count(best); unit++) {
        if (!is_on(seen, draft->candidate.choices[unit])) {
            PUSH(arena, &seen, draft->candidate.choices[unit]);
            PUSH(arena, &distinct, unit);
        }
    }
    for (int l = 0; distinct.count > MOST_BORROWED && l < MOST_BORROWED; l++)
        distinct.items[l] = distinct.items[l * distinct.count / MOST_BORROWED];
    distinct.count = distinct.count > MOST_BORROWED ? MOST_BORROWED : distinct.count;
    return distinct;
}

/* Solves for the units that are open, or for all if that is NULL: from their shortlists, then with borrowing.
 */
static void solve(const struct best *best, const struct draft *draft, const bool *is_open,
                  const struct pricing *pricing)
{
    struct arena scratch = {0};
    const struct menu **menus = NEW_ARRAY(&scratch, const struct menu *, unit_count(best));
    for (int unit = 0; unit < unit_count(best); unit++)
        menus[unit] = !is_open || is_open[unit]
                          ? draft->shortlists[unit]->menu
                          : solver_fixed_menu(best->solver, draft->candidate.choices[unit]);
    solver_solve(best->solver, menus, pricing, draft->candidate.choices);
    const int_list lenders = find_lenders(best, draft, &scratch);
    for (int unit = 0; unit < unit_count(best); unit++)
        if (!is_open || is_open[unit])
            menus[unit] = borrowing_menu(best, draft, unit, lenders);
    solver_solve(best->solver, menus, pricing, draft->candidate.choices);
    arena_free(&scratch);
}

static struct draft draft_in_pool(const struct best *best, int_list pool, const struct pricing *pricing)
{
    struct search *search = best->search;
    const struct draft draft = {
        {NEW_ARRAY(search->arena, const struct choice *, unit_count(best)),
         COPY_ARRAY(search->arena, int, pricing->designs, search->platform->accelerator_count)},
        NEW_ARRAY(search->arena, const struct shortlist *, unit_count(best)),
    };
    for (int unit = 0; unit < unit_count(best); unit++)
        draft.shortlists[unit] = shortlist_of(best->shortlister, unit, pool, pricing);
    return draft;
}

static bool fits(const struct best *best, const struct draft *draft, const struct pricing *pricing)
{
    return candidate_excess_bytes(best->search->estimator, &draft->candidate) + pricing->reserve_bytes <= 0;
}

static double estimate_s(const struct best *best, const struct draft *draft)
{
    judge_count(best->search->judge, !judge_is_done(best->search->judge));
    return candidate_latency_s(best->search->estimator, &draft->candidate);
}

/* A price drives out all weights of a kind at once; those that still fit come back. */
static void restore_weights(const struct best *best, const struct draft *draft, const struct pricing *pricing)
{
    struct estimator *estimator = best->search->estimator;
    for (int unit = 0; unit < unit_count(best); unit++) {
        const struct choice *streaming = draft->candidate.choices[unit];
        struct sharding sharding = streaming->sharding;
        if (sharding.weights == WEIGHTS_RESIDENT)
            continue;
        sharding.weights = WEIGHTS_RESIDENT;
        draft->candidate.choices[unit] = estimator_choice(estimator, unit, streaming->set, &sharding);
        if (!fits(best, draft, pricing) ||
            !choice_is_allowed(best->search, unit, draft->candidate.choices[unit]))
            draft->candidate.choices[unit] = streaming;
    }
}

/* Leaves in `pricing` the least price at which the weights fit. */
static struct draft draft_that_fits(const struct best *best, struct pricing *pricing)
{
    for (;;) {
        const struct draft draft = draft_in_pool(best, best->all, pricing);
        solve(best, &draft, NULL, pricing);
        if (fits(best, &draft, pricing) || pricing->weight_s_per_byte >= most_price ||
            judge_is_interrupted(best->search->judge)) {
            restore_weights(best, &draft, pricing);
            return draft;
        }
        pricing->weight_s_per_byte = fmax(least_price, pricing->weight_s_per_byte * price_step);
    }
}

static struct draft divided(const struct best *best, const struct draft *draft, branch_list branches,
                            const int_list *pools, const struct pricing *pricing)
{
    const struct unit_graph *graph = best->search->graph;
    const struct draft side_by_side = copy_draft(best, draft);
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

/* Fork by fork, keeps the best division if it beats taking the branches in turn. Every division of the last
 * fork becomes a draft, for the replay to judge. */
static void draft_forks(struct best *best, struct draft draft, const struct pricing *pricing)
{
    struct arena scratch = {0};
    double least_s = estimate_s(best, &draft);
    EACH (branches, best->forks) {
        const struct draft before = draft;
        arena_clear(&scratch);
        const division_list divisions =
            divide_accelerators(best->search, best->shortlister, *branches, pricing, &scratch);
        for (int d = 0; d < divisions.count && !judge_is_interrupted(best->search->judge); d++) {
            const struct draft trial = divided(best, &before, *branches, divisions.items[d], pricing);
            const double trial_s = estimate_s(best, &trial);
            if (best->forks.count == 1)
                PUSH(best->search->arena, &best->drafts, trial);
            if (trial_s < least_s && fits(best, &trial, pricing)) {
                least_s = trial_s;
                draft = trial;
            }
        }
    }
    PUSH(best->search->arena, &best->drafts, draft);
    arena_free(&scratch);
}

static draft_list draft_designs(const void *context, int assignment)
{
    struct best best = *(const struct best *)context;
    best.drafts = (draft_list){0};
    if (assignment > 0 && judge_is_interrupted(best.search->judge))
        return best.drafts;
    struct pricing pricing = best.pricings.items[assignment];
    const struct draft draft = draft_that_fits(&best, &pricing);
    PUSH(best.search->arena, &best.drafts, draft);
    draft_forks(&best, draft, &pricing);
    return best.drafts;
}

/* The most promising first. Those that guess the same are taken for mirror images. */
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
    while (kept.count < ASSIGNMENTS_KEPT) {
        int next = NONE;
        for (int a = 0; a < all.count; a++)
            if (guesses_s[a] > above_s && guesses_s[a] <= limit_s &&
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

/* What waits for a later unit than the next leaves the accelerators meanwhile. */
static struct draft spilling(const struct best *best, const struct draft *draft)
{
    const struct draft spilled = copy_draft(best, draft);
    EACH (edge, best->search->graph->edges) {
        const struct choice *reader = spilled.candidate.choices[edge->to];
        struct sharding sharding = reader->sharding;
        sharding.activations = ACTIVATIONS_SPILLED;
        const struct choice *choice =
            estimator_choice(best->search->estimator, edge->to, reader->set, &sharding);
        if (edge->to != edge->from + 1 && choice_is_allowed(best->search, edge->to, choice))
            spilled.candidate.choices[edge->to] = choice;
    }
    return spilled;
}

/* The estimate misses some memory. Each draft that does not fit says how much, and the next leaves that free.
 */
static bool draft_until_one_fits(struct best *best, struct error *error)
{
    struct search *search = best->search;
    const design_assignments assignments = promising_designs(best);
    EACH (designs, assignments)
        PUSH(search->arena, &best->pricings, (struct pricing){*designs});
    const struct drafting drafting = {search, assignments.count, best, draft_designs};
    int64_t reserve_bytes = 0;
    for (int attempt = 0; attempt < MEMORY_ATTEMPTS; attempt++) {
        const int first = best->drafts.count;
        EACH (pricing, best->pricings)
            pricing->reserve_bytes = reserve_bytes;
        if (!drafting_prepare(search, best->shortlister, best->all, best->pricings, error) ||
            !drafting_run(&drafting, &best->drafts, error))
            return false;
        struct verdict verdict;
        const struct candidate *lead = &best->drafts.items[first].candidate;
        if (!search_replay(search, lead, 1, &verdict, error))
            return false;
        const int64_t unseen_bytes = verdict.excess_bytes - candidate_excess_bytes(search->estimator, lead);
        if (verdict.excess_bytes > 0 && platform_store(search->platform, 0) != NONE) {
            const struct draft spilled = spilling(best, &best->drafts.items[first]);
            PUSH(search->arena, &best->drafts, spilled);
        }
        if (verdict.excess_bytes <= 0 || unseen_bytes <= reserve_bytes)
            break;
        reserve_bytes = unseen_bytes;
    }
    return true;
}

static bool start_keeps_pins(const struct search *search, const struct candidate *candidate)
{
    const struct pins *pins = search->options->pins;
    const struct mapping *start = search->options->start;
    if (pins && pins->mapping->run_settings.algorithm &&
        pins->mapping->run_settings.algorithm != start->run_settings.algorithm)
        return false;
    for (int a = 0; pins && a < search->platform->accelerator_count; a++)
        if (pins->mapping->designs[a] != NONE && pins->mapping->designs[a] != candidate->designs[a])
            return false;
    for (int unit = 0; pins && unit < search->graph->units.count; unit++)
        if (!choice_is_allowed(search, unit, candidate->choices[unit]))
            return false;
    return true;
}

static bool polish_start(struct best *best, struct error *error)
{
    struct search *search = best->search;
    const struct candidate start =
        candidate_of_mapping(search->estimator, search->options->start, search->arena);
    if (!start_keeps_pins(search, &start))
        return FAIL(
            error, ERROR_INPUT,
            "the mapping of " OPTION("start") " does not keep what " OPTION("pin") " asks; make them agree");
    struct draft draft = draft_in_pool(best, best->all, &(struct pricing){start.designs});
    draft.candidate = start;
    return polish(search, &draft, 1, error);
}

bool search_best(struct search *search, struct error *error)
{
    struct best best = {search, solver_create(search, false),
                        .forks = find_forks(search->graph, search->arena)};
    best.shortlister = shortlister_create(search, best.solver);
    best.all = shortlister_clusters(best.shortlister).items[0].accelerators;
    if (search->options->start)
        return polish_start(&best, error);
    return draft_until_one_fits(&best, error) && polish(search, best.drafts.items, best.drafts.count, error);
}
