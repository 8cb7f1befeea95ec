/* Drives the search:
 *   1. The baselines are tried: for several jobs two layouts, and for one the best machine of each design.
 *   2. The allocation that is predicted to be best gets a quick trial, from which the predictor learns. That
 *      repeats until none is predicted to beat the best so far.
 *   3. The best few are placed in other ways, and are tried again with longer searches.
 *   4. The winner's mappings are improved beside each other. */
#include <math.h>
#include <stdio.h>

#include "sim/io/quantity.h"
#include "study/allocation/allocator.h"

enum { MOST_TRIALS = 60, FEWEST_TRIALS = 3, MOST_FINALISTS = 4, WORK_AN_EVALUATION = 3000 };

/* Shares of the whole work: for one quick trial and one baseline, and by the end of each stage. */
static const double quick_share = 0.01, baseline_share = 0.12;
static const double explored_share = 0.6, placed_share = 0.7, finished_share = 0.8, unsettled_share = 1.2;

struct explored {
    struct trial trial;
    const struct prospect *prospect; /* NULL for a baseline's layout */
};

struct exploration {
    struct allocator *allocator;
    struct predictor *predictor;
    LIST(struct explored) tried;
    int best;
};

static int compare_figures(double a, double b)
{
    const double slack = 1e-9 * fmin(a, b);
    return (a > b + slack) - (a < b - slack);
}

int standing_compare(const struct standing *a, const struct standing *b)
{
    if (isinf(a->overshoot) || isinf(b->overshoot))
        return isinf(a->overshoot) - isinf(b->overshoot);
    const int orders[] = {compare_figures(a->overshoot, b->overshoot), compare_figures(a->missed, b->missed),
                          compare_figures(a->score, b->score), compare_figures(a->latency_s, b->latency_s)};
    for (int i = 0; i < LENGTH(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static const struct standing *best_standing(const struct exploration *exploration)
{
    static const struct standing none = {INFINITY};
    return exploration->best == NONE ? &none : &exploration->tried.items[exploration->best].trial.standing;
}

static bool is_stopped(const struct allocator *allocator)
{
    return monitor_has_stopped(&allocator->options->monitor);
}

static void report_progress(const struct exploration *exploration)
{
    const struct allocator *allocator = exploration->allocator;
    const struct monitor *monitor = &allocator->options->monitor;
    char detail[sizeof(struct short_text) + 16];
    snprintf(detail, sizeof detail, "%s simulated", count_text(allocator->simulations).text);
    if (monitor->report)
        monitor->report(monitor->context,
                        &(struct progress){"Allocating", "percent",
                                           (int64_t)fmin(99, 100 * allocator->work / allocator->most_work),
                                           100, detail});
}

static bool try_layout(struct exploration *exploration, struct layout layout, const struct prospect *prospect,
                       double allowed_work, struct error *error)
{
    struct explored explored = {.prospect = prospect};
    if (!trial_run(exploration->allocator, layout, allowed_work, &explored.trial, error))
        return false;
    if (prospect)
        predictor_learn(exploration->predictor, prospect, &explored.trial);
    if (standing_compare(&explored.trial.standing, best_standing(exploration)) < 0)
        exploration->best = exploration->tried.count;
    PUSH(exploration->allocator->arena, &exploration->tried, explored);
    report_progress(exploration);
    return true;
}

static bool try_prospect(struct exploration *exploration, struct prospect *prospect, struct error *error)
{
    prospect->is_tried = true;
    return try_layout(exploration, prospect->layout, prospect,
                      quick_share * exploration->allocator->most_work, error);
}

static void note_baseline(const struct exploration *exploration, const char *name,
                          struct allocation_result *result, struct arena *arena)
{
    PUSH(arena, &result->baselines,
         (struct allocation_baseline){name,
                                      exploration->tried.items[exploration->tried.count - 1].trial.standing});
}

static bool try_baselines(struct exploration *exploration, struct proposer *proposer,
                          struct allocation_result *result, struct arena *arena, struct error *error)
{
    const struct allocator *allocator = exploration->allocator;
    const struct platform *platform = allocator->platform;
    for (int b = 0; allocator->scenario && b < 2 && !is_stopped(allocator); b++) {
        if (!try_layout(exploration, b == 0 ? layout_even(allocator) : layout_shared(allocator), NULL,
                        baseline_share * allocator->most_work, error))
            return false;
        note_baseline(exploration, b == 0 ? "even division" : "side by side", result, arena);
    }
    for (int design = 0; !allocator->scenario && design < platform->designs.count && !is_stopped(allocator) &&
                         allocator->work < explored_share / 2 * allocator->most_work;
         design++) {
        struct prospect *prospect = proposer_best_of_design(proposer, design);
        if (!prospect)
            continue;
        if (!try_prospect(exploration, prospect, error))
            return false;
        note_baseline(exploration, arena_printf(arena, "only %s", platform->designs.items[design].name),
                      result, arena);
    }
    return true;
}

/* A guess has lateness where a trial has a count, so while deadlines are missed any guess may win. */
static bool is_promising(const struct exploration *exploration, const struct prospect *prospect)
{
    const double doubt = 1.3; /* a guess may be too high by this factor */
    struct standing guess = predictor_guess(exploration->predictor, prospect);
    const struct standing *best = best_standing(exploration);
    guess.missed = best->missed > 0 ? 0 : guess.missed;
    guess.score /= search_objective(exploration->allocator->options)->is_of_machine ? 1 : doubt;
    return standing_compare(&guess, best) < 0;
}

/* Returns the next prospect that may beat the best so far, or NULL. One that would only break a tie in the
 * score waits until the predictor has no margin left. */
static struct prospect *next_promising(const struct exploration *exploration, struct proposer *proposer)
{
    const struct standing *best = best_standing(exploration);
    for (;;) {
        struct prospect *prospect = proposer_next(proposer);
        if (!prospect)
            return NULL;
        const bool may_win = is_promising(exploration, prospect);
        const bool may_gain =
            may_win && (best->overshoot > 0 || best->missed > 0 ||
                        predictor_guess(exploration->predictor, prospect).score < best->score);
        if (may_gain || !predictor_grow_bolder(exploration->predictor))
            return may_win ? prospect : NULL;
    }
}

/* Later stages gain only a few percent, and nothing in cost. A prospect that promises more may take their
 * share of the work, and somewhat more. */
static double share_to_explore(const struct exploration *exploration, const struct prospect *prospect)
{
    const double large_gain = search_objective(exploration->allocator->options)->is_of_machine ? 1 : 1.2;
    const struct standing *best = best_standing(exploration);
    const bool is_settled =
        best->overshoot == 0 && best->missed == 0 &&
        best->score <= large_gain * predictor_guess(exploration->predictor, prospect).score;
    return is_settled ? explored_share : unsettled_share;
}

static bool explore(struct exploration *exploration, struct proposer *proposer, struct error *error)
{
    const struct allocator *allocator = exploration->allocator;
    double trial_work = 0; /* of the last one */
    for (int trials = 0; trials < MOST_TRIALS && !is_stopped(allocator); trials++) {
        struct prospect *prospect =
            trials == 0 ? proposer_next(proposer) : next_promising(exploration, proposer);
        if (!prospect || (trials >= FEWEST_TRIALS &&
                          (allocator->work > share_to_explore(exploration, prospect) * allocator->most_work ||
                           allocator->work + trial_work > unsettled_share * allocator->most_work)))
            break;
        const double work_before = allocator->work;
        if (!try_prospect(exploration, prospect, error))
            return false;
        trial_work = allocator->work - work_before;
    }
    return true;
}

static bool try_other_places(struct exploration *exploration, struct error *error)
{
    struct allocator *allocator = exploration->allocator;
    const int count = exploration->tried.count;
    bool *is_taken = NEW_ARRAY(allocator->arena, bool, count);
    for (int f = 0; f < MOST_FINALISTS; f++) {
        int next = NONE;
        for (int t = 0; t < count; t++) {
            const struct explored *tried = exploration->tried.items;
            if (!is_taken[t] && tried[t].prospect &&
                (next == NONE || standing_compare(&tried[t].trial.standing, &tried[next].trial.standing) < 0))
                next = t;
        }
        if (next == NONE)
            break;
        is_taken[next] = true;
        const struct prospect *prospect = exploration->tried.items[next].prospect;
        struct layout layout;
        for (int variant = 1; variant < LAYOUT_VARIANTS; variant++)
            if (allocator->work < placed_share * allocator->most_work && !is_stopped(allocator) &&
                layout_place(allocator, &prospect->allocation, variant, &layout, allocator->arena) &&
                !try_layout(exploration, layout, prospect, quick_share * allocator->most_work, error))
                return false;
    }
    return true;
}

/* A longer search may just meet a limit that a quick one just missed. */
static struct standing hopeful_standing(const struct explored *explored)
{
    const double near_miss = 0.05;
    struct standing standing = explored->trial.standing;
    standing.overshoot = standing.overshoot < near_miss ? 0 : standing.overshoot;
    return standing;
}

/* Returns one of the first `count` trials, or NONE. */
static int most_hopeful(const struct exploration *exploration, const bool *is_taken, int count)
{
    int best = NONE;
    struct standing least = {INFINITY};
    for (int t = 0; t < count; t++) {
        const struct standing own = hopeful_standing(&exploration->tried.items[t]);
        if (!is_taken[t] && standing_compare(&own, &least) < 0) {
            best = t;
            least = own;
        }
    }
    return best;
}

/* A single workload's first finalist gets the search that it would get without any limit. */
static bool try_finalists(struct exploration *exploration, struct error *error)
{
    struct allocator *allocator = exploration->allocator;
    const int count = exploration->tried.count;
    bool *is_taken = NEW_ARRAY(allocator->arena, bool, count);
    for (int f = 0; f < MOST_FINALISTS && exploration->best != NONE && !is_stopped(allocator); f++) {
        const int next = f == 0 ? exploration->best : most_hopeful(exploration, is_taken, count);
        const double left_work =
            (allocator->scenario ? finished_share : 1) * allocator->most_work - allocator->work;
        const bool is_in_full = f == 0 && !allocator->scenario && allocator->options->budget == 0;
        if (next == NONE || (left_work <= 0 && !is_in_full))
            break;
        const struct explored finalist = exploration->tried.items[next];
        for (int t = 0; t < count; t++)
            is_taken[t] |=
                t == next || (finalist.prospect && exploration->tried.items[t].prospect == finalist.prospect);
        if (!try_layout(exploration, finalist.trial.layout, finalist.prospect,
                        is_in_full ? INFINITY : left_work / 2, error))
            return false;
    }
    return true;
}

static bool explain_failure(const struct allocator *allocator, struct error *error)
{
    if (is_stopped(allocator))
        return FAIL(error, ERROR_NO_ANSWER,
                    "the search was interrupted before it had timed a mapping that fits");
    *error = allocator->misfit;
    return false;
}

static bool keep_winner(const struct allocator *allocator, const struct problem *problem,
                        const struct trial *winner, struct allocation_result *result, struct arena *arena,
                        struct error *error)
{
    result->standing = winner->standing;
    result->search = winner->jobs[0]->search;
    result->search.metrics = winner->metrics;
    result->search.score = winner->standing.score;
    result->search.evaluations = allocator->evaluations;
    result->search.simulations = allocator->simulations;
    result->search.interrupted = is_stopped(allocator);
    result->search.config_count = 0;
    if (allocator->scenario)
        result->search.estimate_s = result->search.baseline_s = NAN;
    for (int job = allocator->jobs.count - 1; job >= 0; job--) {
        struct mapping *mapping = mapping_copy(winner->jobs[job]->mapping, arena);
        if (!mapping_set_run_settings(mapping, &mapping->run_settings, arena, error))
            return false;
        result->search.mapping = mapping;
        if (problem->scenario)
            problem->scenario->jobs.items[allocator->jobs.items[job].index].mapping = mapping;
    }
    for (int job = 0; problem->scenario && job < allocator->jobs.count; job++)
        PUSH(arena, &result->jobs, allocator->jobs.items[job].index);
    return true;
}

static bool run_stages(struct exploration *exploration, const struct problem *problem,
                       struct allocation_result *result, struct arena *arena, struct error *error)
{
    struct allocator *allocator = exploration->allocator;
    struct proposer *proposer = proposer_create(allocator, exploration->predictor);
    if (!try_baselines(exploration, proposer, result, arena, error) ||
        !explore(exploration, proposer, error) || !try_other_places(exploration, error) ||
        !try_finalists(exploration, error))
        return false;
    if (exploration->best == NONE)
        return explain_failure(allocator, error);
    struct trial winner = exploration->tried.items[exploration->best].trial;
    result->apart = winner.standing;
    result->sums_responses = allocator->has_periods;
    const double left_work =
        fmax((1 - finished_share) * allocator->most_work, allocator->most_work - allocator->work);
    return trial_improve_together(allocator, &winner, left_work, error) &&
           limits_check_met(&allocator->options->limits, &winner.metrics, error) &&
           keep_winner(allocator, problem, &winner, result, arena, error);
}

/* By default, tiny networks get only the work of a few full searches. */
static double work_allowed(const struct allocator *allocator)
{
    enum { FULL_SEARCHES = 5 };
    return allocator->options->budget > 0 ? WORK_AN_EVALUATION * (double)allocator->options->budget
                                          : fmin((double)WORK_AN_EVALUATION * DEFAULT_BUDGET,
                                                 FULL_SEARCHES * trial_full_work(allocator));
}

bool allocation_search(const struct problem *problem, const struct search_options *options, int offset_count,
                       struct allocation_result *result, struct arena *arena, struct error *error)
{
    *result = (struct allocation_result){0};
    struct arena own = {0};
    struct allocator allocator = {problem->platform,
                                  problem->scenario,
                                  options,
                                  offset_count,
                                  .random = random_seeded((uint64_t)options->seed),
                                  .arena = &own};
    bool is_found =
        allocation_check(problem, options, error) && allocator_take_stock(&allocator, problem, error);
    if (is_found) {
        allocator.most_work = work_allowed(&allocator);
        struct exploration exploration = {&allocator, predictor_create(&allocator), .best = NONE};
        is_found = run_stages(&exploration, problem, result, arena, error);
        predictor_free(exploration.predictor);
    }
    arena_free(&own);
    return is_found;
}
