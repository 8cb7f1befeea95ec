/* Iterated local search on simulated latency. A round replays a few candidates, and the best improvement
 * becomes the current mapping. The first rounds replay the mapping's alternatives, and later ones its most
 * promising neighbours. Each round also tries the gains of the round before, joined.
 *
 * Once the initial mappings improve no further, the rest of the budget goes to perturbations. These are
 * rounds of larger changes to the best mapping, whose winner is accepted even if slower, and then
 * improved. */
#include "mapping/search/best/local/local_search.h"

#include <assert.h>
#include <math.h>

#include "mapping/search/best/local/neighbours.h"
#include "mapping/search/best/local/splice.h"
#include "mapping/search/best/local/tile_moves.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

enum {
    REPLAYS = 8,
    REPLAYS_AT_RANDOM = 2,
    PATIENCE = 7,
    PATIENCE_WITH_ALTERNATIVES = 2,
    MOST_DESCENTS = 3,
    RACING_SHARES = 4,
    SAMPLED_MICROBATCHES = 4
};

/* What is still to be found is mostly what the estimate ranks low, so rounds of perturbation replay more. */
enum {
    REPLAYS_WHEN_PERTURBING = 24,
    PATIENCE_AFTER_PERTURBATION = 1,
    IDLE_PERTURBATIONS = 2 * PERTURBATION_COUNT
};

/* A replay must gain this share to count, so that rounding alone does not keep the search going. */
static const double least_gain = 1e-6;

/* An initial mapping is improved if it is within the first factor of the best. A perturbed one, the
 * second. */
static const double contending = 1.08, hopeless = 1.25;

/* A mapping with more micro-batches races the best if it is within this factor. */
static const double racing = 1.15;

/* Where branches end together, speeding up one gains nothing until the others follow. So the time by which
 * branches end early counts as a gain, with this weight. */
static const double early_weight = 0.5;

/* A memory that is fuller than this is worth saving. */
static const double nearly_full = 0.7;

struct search_state {
    struct search *search; /* that of the solution */
    struct solution solution;
    struct score score;
    selection_list joined;     /* the last round's gains, joined in two ways */
    struct solution incumbent; /* the best that a descent has ended on */
    struct score incumbent_score;
    struct table replayed;
    int replays; /* a round */
};

static bool seeks_latency(const struct search *search)
{
    return objective_is_latency(search_objective(search->options));
}

int search_replayed_microbatches(const struct search *search)
{
    const bool can_extrapolate = seeks_latency(search) && !limits_have_any(&search->options->limits) &&
                                 !search->options->timer.time && !search->options->without[FEATURE_FEEDBACK];
    return (int)min_int64(search_microbatches(search), can_extrapolate ? SAMPLED_MICROBATCHES : INT32_MAX);
}

/* Returns NULL on failure. The solutions may be of different subproblems. */
static struct scored_selection *score_solutions(solution_list solutions, struct arena *arena,
                                                struct error *error)
{
    struct candidate *candidates = NEW_ARRAY(arena, struct candidate, solutions.count);
    struct scored_selection *scored = NEW_ARRAY(arena, struct scored_selection, solutions.count);
    for (int s = 0; s < solutions.count; s++) {
        const struct search *search = &solutions.items[s].subproblem->search;
        const int replayed = search_replayed_microbatches(search);
        candidates[s] = search_candidate(search, &solutions.items[s].selection, arena);
        candidates[s].sample_size = replayed < search_microbatches(search) ? replayed : 0;
    }
    if (solutions.count > 0 &&
        !evaluator_run(solutions.items[0].subproblem->search.evaluator, candidates, solutions.count, error))
        return NULL;
    for (int s = 0; s < solutions.count; s++) {
        const struct subproblem *subproblem = solutions.items[s].subproblem;
        scored[s] = (struct scored_selection){solutions.items[s].selection, candidates[s].score};
        if (seeks_latency(&subproblem->search) && scored[s].score.layers)
            scored[s].score.value -=
                early_weight *
                branches_early_s(subproblem->search.graph, subproblem->forks, scored[s].score.layers);
    }
    return scored;
}

static void take_up(struct search_state *state, struct solution solution, struct score score)
{
    const double fullest_bytes = (double)score.metrics.peak_memory_bytes;
    solution.is_nearly_full =
        score.excess_bytes > 0 || fullest_bytes > nearly_full * (fullest_bytes - (double)score.excess_bytes);
    state->search = &solution.subproblem->search;
    solution.is_tiled = selection_is_tiled(state->search, &solution.selection);
    state->solution = solution;
    state->score = score;
}

static void pick(struct search_state *state, const struct selection *selection, solution_list *picked,
                 struct arena *scratch)
{
    if (selection_is_unseen(state->search, selection, &state->replayed, state->search->arena))
        PUSH(scratch, picked, (struct solution){state->solution.subproblem, *selection});
}

/* A last round, for which the budget has less room, is smaller. */
static solution_list pick_candidates(struct search_state *state, const enum perturbation *perturbation,
                                     struct arena *scratch)
{
    struct search *search = state->search;
    struct alternatives *alternatives = &state->solution.alternatives;
    const int64_t evaluations = min_int64(NEIGHBOURS_A_ROUND, evaluator_evaluations_left(search->evaluator));
    const int64_t most = divide_up(state->replays * evaluations, NEIGHBOURS_A_ROUND);
    solution_list picked = {0};
    for (int j = 0; j < state->joined.count && picked.count < most; j++)
        pick(state, &state->joined.items[j], &picked, scratch);
    while (!perturbation && alternatives->replayed_count < alternatives->count && picked.count < most) {
        const struct solution other = solution_copy(&state->solution, scratch);
        solution_take_alternative(&other, alternatives->replayed_count++, 0, INT32_MAX, scratch);
        pick(state, &other.selection, &picked, scratch);
    }
    if (picked.count == most) {
        evaluator_count(search->evaluator, evaluations);
        return picked;
    }
    const selection_list neighbours = draw_neighbours(&state->solution, &state->score, perturbation, scratch);
    for (int n = 0; n < neighbours.count && picked.count < most; n++)
        if (picked.count < max_int64(1, most - REPLAYS_AT_RANDOM) || random_chance(&search->random, 0.25))
            pick(state, &neighbours.items[n], &picked, scratch);
    return picked;
}

static bool improves(const struct score *challenger, const struct score *holder)
{
    struct score handicapped = *challenger;
    handicapped.value *= 1 + least_gain;
    return score_compare(&handicapped, holder) < 0;
}

/* Returns the winner, with the changes of the other improvements in the units that it left alone. */
static struct selection merged(const struct search_state *state, const struct scored_selection *winner,
                               const struct scored_selection *scored, int count)
{
    const struct search *search = state->search;
    const struct selection all = selection_copy(search->estimator, &winner->selection, search->arena);
    for (const struct scored_selection *other = scored; other < scored + count; other++)
        for (int unit = 0; improves(&other->score, &state->score) && unit < search->graph->units.count;
             unit++)
            if (all.choices[unit] == state->solution.selection.choices[unit])
                all.choices[unit] = other->selection.choices[unit];
    return all;
}

/* After a perturbation the best candidate is always accepted. If none fits, the score is left infinite. */
static bool advance(struct search_state *state, const struct scored_selection *scored, int count,
                    bool is_perturbed)
{
    const struct search *search = state->search;
    if (is_perturbed)
        state->score.value = INFINITY;
    const struct scored_selection *winner = NULL;
    for (int c = 0; c < count; c++)
        if (improves(&scored[c].score, winner ? &winner->score : &state->score))
            winner = &scored[c];
    state->joined = (selection_list){0};
    if (!is_perturbed && seeks_latency(search))
        PUSH(search->arena, &state->joined,
             splice_gains(search, &(struct scored_selection){state->solution.selection, state->score}, scored,
                          count));
    if (!winner)
        return false;
    PUSH(search->arena, &state->joined, merged(state, winner, scored, count));
    state->solution.selection = selection_copy(search->estimator, &winner->selection, search->arena);
    take_up(state, state->solution, winner->score);
    return true;
}

static bool run_round(struct search_state *state, const enum perturbation *perturbation, bool *has_advanced,
                      struct error *error)
{
    struct arena scratch = {0};
    const solution_list picked = pick_candidates(state, perturbation, &scratch);
    const struct scored_selection *scored = score_solutions(picked, &scratch, error);
    *has_advanced = scored && advance(state, scored, picked.count, perturbation != NULL);
    arena_free(&scratch);
    return scored != NULL;
}

/* Stops once no more than `kept` evaluations are left. */
static bool descend(struct search_state *state, int patience, int64_t kept, struct error *error)
{
    state->joined = (selection_list){0};
    for (int idle = 0; idle < patience && !evaluator_is_done(state->search->evaluator) &&
                       evaluator_evaluations_left(state->search->evaluator) > kept;) {
        bool has_advanced = false;
        if (!run_round(state, NULL, &has_advanced, error))
            return false;
        idle = has_advanced ? 0 : idle + 1;
        if (idle >= PATIENCE_WITH_ALTERNATIVES)
            state->solution.alternatives.replayed_count = state->solution.alternatives.count;
    }
    return true;
}

/* Makes the current mapping the incumbent if it is better, and says whether it was. */
static bool update_incumbent(struct search_state *state)
{
    if (state->incumbent.subproblem && !improves(&state->score, &state->incumbent_score))
        return false;
    state->incumbent = state->solution;
    state->incumbent_score = state->score;
    return true;
}

/* The kinds of perturbation take turns. In a mixed round, the smallest changes would win every replay. */
static bool perturb_incumbent(struct search_state *state, struct error *error)
{
    state->replays = REPLAYS_WHEN_PERTURBING;
    for (int turn = 0, idle = 0; idle < IDLE_PERTURBATIONS && !evaluator_is_done(state->search->evaluator);
         turn++) {
        const enum perturbation perturbation = (enum perturbation)(turn % PERTURBATION_COUNT);
        take_up(state, state->incumbent, state->incumbent_score);
        state->joined = (selection_list){0};
        bool has_moved = false;
        if (!run_round(state, &perturbation, &has_moved, error))
            return false;
        if (has_moved && state->score.value <= hopeless * state->incumbent_score.value &&
            !descend(state, PATIENCE_AFTER_PERTURBATION, 0, error))
            return false;
        idle = update_incumbent(state) ? 0 : idle + 1;
    }
    return true;
}

/* Micro-batches can be made to overlap in ways that the estimate does not see, so those mappings gain more
 * from a descent than others. If one with more micro-batches is not far behind the best, both first get a
 * part of the budget, and are replaced by what they become. */
static bool race(struct search_state *state, solution_list mappings, struct scored_selection *scored,
                 struct error *error)
{
    assert(mappings.items);
    int lead = 0;
    for (int m = 1; m < mappings.count; m++)
        lead = score_compare(&scored[m].score, &scored[lead].score) < 0 ? m : lead;
    const int microbatches = search_microbatches(&mappings.items[lead].subproblem->search);
    int rival = NONE;
    for (int m = 0; m < mappings.count; m++)
        if (search_microbatches(&mappings.items[m].subproblem->search) > microbatches &&
            scored[m].score.value < racing * scored[lead].score.value &&
            (rival == NONE || scored[m].score.value < scored[rival].score.value))
            rival = m;
    const int64_t share = evaluator_evaluations_left(state->search->evaluator) / RACING_SHARES;
    const int runners[] = {rival, lead};
    for (int r = 0; rival != NONE && r < LENGTH(runners); r++) {
        take_up(state, mappings.items[runners[r]], scored[runners[r]].score);
        if (!descend(state, PATIENCE, evaluator_evaluations_left(state->search->evaluator) - share, error))
            return false;
        mappings.items[runners[r]] = state->solution;
        scored[runners[r]].score = state->score;
    }
    return true;
}

/* The incumbent is replayed last in whole, as it may have been scored by a sample of its micro-batches. */
bool local_search(solution_list initial_mappings, struct error *error)
{
    assert(initial_mappings.count > 0);
    struct search_state state = {&initial_mappings.items[0].subproblem->search, .replays = REPLAYS};
    struct arena *arena = state.search->arena;
    solution_list distinct = {0};
    EACH (solution, initial_mappings)
        if (selection_is_unseen(&solution->subproblem->search, &solution->selection, &state.replayed, arena))
            PUSH(arena, &distinct, *solution);
    struct scored_selection *scored = score_solutions(distinct, arena, error);
    if (!scored || !race(&state, distinct, scored, error))
        return false;
    entry_heap ranked = {0};
    for (int m = 0; m < distinct.count; m++)
        heap_push(&ranked, arena,
                  (struct heap_entry){rank_key(scored[m].score.excess_bytes, scored[m].score.value), m});
    double limit = INFINITY;
    for (int descents = 0; descents < MOST_DESCENTS && ranked.count > 0; descents++) {
        const int64_t m = heap_pop(&ranked).tie;
        if (scored[m].score.value > limit)
            break;
        limit = fmin(limit, contending * scored[m].score.value);
        take_up(&state, distinct.items[m], scored[m].score);
        if (!descend(&state, PATIENCE, 0, error))
            return false;
        update_incumbent(&state);
    }
    assert(state.incumbent.subproblem);
    return perturb_incumbent(&state, error) &&
           search_evaluate_selections(&state.incumbent.subproblem->search, &state.incumbent.selection, 1,
                                      NULL, error);
}
