/* Iterated local search on simulated latency. A round draws neighbours of the current mapping, changing units
 * in proportion to their time on the critical path. It estimates them all and replays the most promising,
 * with a few at random, since the estimate is blind to overlap and contention. The best improvement becomes
 * the current mapping, and the next round also tries all the improvements together.
 *
 * Once the initial mappings improve no further, the rest of the budget goes to perturbations. These are
 * rounds of larger changes to the best mapping, whose winner is accepted even if slower, and then
 * improved. */
#include "mapping/search/best/local_search.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { NEIGHBOURS = 100, REPLAYS = 8, REPLAYS_AT_RANDOM = 3, PATIENCE = 5 };

/* What is still to be found is mostly what the estimate ranks low, so rounds of perturbation replay more. */
enum {
    REPLAYS_WHEN_PERTURBING = 24,
    PATIENCE_AFTER_PERTURBATION = 1,
    IDLE_PERTURBATIONS = 2 * PERTURBATION_COUNT
};

/* A replay must gain this share to count, so that rounding alone does not keep the search going. */
static const double least_gain = 1e-6;

/* A starting point is dropped if it is this many times as slow as the best so far. */
static const double hopeless = 1.25;

struct ranked_selection {
    struct selection selection;
    struct score score;
    int order;
};

struct search_state {
    struct search *search;
    struct solution solution;
    struct score score;
    struct selection combined; /* the last round's improvements; no choices if there was at most one */
    struct solution incumbent; /* the best that a descent has ended on */
    struct score incumbent_score;
    struct table replayed;
    int replays; /* a round */
    description words;
};

static int most_promising_first(const void *first, const void *second)
{
    const struct ranked_selection *a = first;
    const struct ranked_selection *b = second;
    const int order = score_compare(&a->score, &b->score);
    return order != 0 ? order : a->order - b->order;
}

/* Notes the selection in `seen`, and says whether it was new there. */
static bool is_unseen(struct search_state *state, const struct selection *selection, struct table *seen,
                      struct arena *arena)
{
    const struct search *search = state->search;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        DESCRIBE(&state->words, search->arena, selection->choices[unit]->number);
    describe_list(&state->words, (int_list){selection->designs, search->platform->accelerator_count},
                  search->arena);
    const int64_t seen_before = seen->count;
    return identify(seen, &state->words, arena) == seen_before;
}

/* One draw in four is uniform, since traffic off the critical path can still contend with it for links. */
static int draw_unit(const struct search_state *state)
{
    const struct unit_graph *graph = state->search->graph;
    const float *critical_s = state->score.critical_s;
    double total_s = 0;
    for (int l = 0; critical_s && l < graph->workload->layers.count; l++)
        total_s += critical_s[l];
    double left_s =
        random_chance(&state->search->random, 0.25) ? 0 : random_unit(&state->search->random) * total_s;
    for (int l = 0; critical_s && left_s > 0 && l < graph->workload->layers.count; l++) {
        left_s -= critical_s[l];
        if (left_s <= 0 && graph->layer_units[l] != NONE)
            return graph->layer_units[l];
    }
    return random_below(&state->search->random, graph->units.count);
}

static void apply_random_moves(const struct search_state *state, const struct solution *solution,
                               struct arena *scratch)
{
    do
        apply_random_move(state->search, solution, draw_unit(state), scratch);
    while (random_chance(&state->search->random, 0.25));
}

/* Draws neighbours by this perturbation, or by moves if it is NULL, and sorts them by their estimate. */
static int draw_neighbours(struct search_state *state, const enum perturbation *perturbation,
                           struct ranked_selection *neighbours, struct arena *scratch)
{
    struct search *search = state->search;
    /* By how much the estimate misses the present candidate's peak memory. */
    const int64_t unseen_bytes =
        state->score.excess_bytes - selection_excess_bytes(search->estimator, &state->solution.selection);
    const bool ranks_by_estimate = objective_is_latency(search_objective(search->options));
    struct table drawn = {0};
    int count = 0;
    is_unseen(state, &state->solution.selection, &drawn, scratch);
    for (int n = 0; n < NEIGHBOURS && !evaluator_is_done(search->evaluator); n++) {
        const struct solution solution = {
            selection_copy(search->estimator, &state->solution.selection, scratch),
            state->solution.shortlists};
        if (perturbation)
            apply_random_perturbation(search, &solution, *perturbation, scratch);
        else
            apply_random_moves(state, &solution, scratch);
        evaluator_count(search->evaluator, 1);
        if (!is_unseen(state, &solution.selection, &drawn, scratch))
            continue;
        const struct score score = {
            ranks_by_estimate ? selection_latency_s(search->estimator, &solution.selection) : 0,
            selection_excess_bytes(search->estimator, &solution.selection) + unseen_bytes};
        neighbours[count] = (struct ranked_selection){solution.selection, score, count};
        count++;
    }
    qsort(neighbours, (size_t)count, sizeof *neighbours, most_promising_first);
    return count;
}

static int pick_neighbours(struct search_state *state, const struct ranked_selection *neighbours, int count,
                           struct selection *picked)
{
    struct search *search = state->search;
    int picked_count = 0;
    if (state->combined.choices)
        picked[picked_count++] = state->combined;
    for (int n = 0; n < count && picked_count < state->replays; n++)
        if ((picked_count < state->replays - REPLAYS_AT_RANDOM || random_chance(&search->random, 0.25)) &&
            is_unseen(state, &neighbours[n].selection, &state->replayed, search->arena))
            picked[picked_count++] = neighbours[n].selection;
    return picked_count;
}

static bool improves(const struct score *challenger, const struct score *holder)
{
    struct score handicapped = *challenger;
    handicapped.value *= 1 + least_gain;
    return score_compare(&handicapped, holder) < 0;
}

/* Copies the improvement's choices into the units that `combined` has not changed yet. */
static void merge(const struct search_state *state, const struct selection *combined,
                  const struct selection *improvement)
{
    for (int unit = 0; unit < state->search->graph->units.count; unit++)
        if (combined->choices[unit] == state->solution.selection.choices[unit])
            combined->choices[unit] = improvement->choices[unit];
}

static bool advance(struct search_state *state, const struct selection *picked, const struct score *scores,
                    int count)
{
    const struct search *search = state->search;
    int best = NONE;
    for (int e = 0; e < count; e++)
        if (improves(&scores[e], best == NONE ? &state->score : &scores[best]))
            best = e;
    state->combined = (struct selection){0};
    if (best == NONE)
        return false;
    for (int e = 0; e < count; e++) {
        if (e == best || !improves(&scores[e], &state->score))
            continue;
        if (!state->combined.choices)
            state->combined = selection_copy(search->estimator, &picked[best], search->arena);
        merge(state, &state->combined, &picked[e]);
    }
    state->solution.selection = selection_copy(search->estimator, &picked[best], search->arena);
    state->score = scores[best];
    return true;
}

/* After a perturbation the best neighbour is always accepted. If none fits, the score is left infinite. */
static bool run_round(struct search_state *state, const enum perturbation *perturbation, bool *has_advanced,
                      struct error *error)
{
    struct arena scratch = {0};
    struct ranked_selection *neighbours = NEW_ARRAY(&scratch, struct ranked_selection, NEIGHBOURS);
    struct selection picked[REPLAYS_WHEN_PERTURBING];
    struct score scores[REPLAYS_WHEN_PERTURBING];
    const int count = pick_neighbours(state, neighbours,
                                      draw_neighbours(state, perturbation, neighbours, &scratch), picked);
    const bool ran = search_evaluate_selections(state->search, picked, count, scores, error);
    if (perturbation)
        state->score.value = INFINITY;
    *has_advanced = ran && advance(state, picked, scores, count);
    arena_free(&scratch);
    return ran;
}

static bool descend(struct search_state *state, int patience, struct error *error)
{
    state->combined = (struct selection){0};
    for (int idle = 0; idle < patience && !evaluator_is_done(state->search->evaluator);) {
        bool has_advanced = false;
        if (!run_round(state, NULL, &has_advanced, error))
            return false;
        idle = has_advanced ? 0 : idle + 1;
    }
    return true;
}

/* Makes the current mapping the incumbent if it is better, and says whether it was. */
static bool update_incumbent(struct search_state *state)
{
    if (state->incumbent.shortlists && !improves(&state->score, &state->incumbent_score))
        return false;
    state->incumbent = state->solution;
    state->incumbent_score = state->score;
    return true;
}

static bool is_hopeless(const struct search_state *state, const struct score *score)
{
    return score->value > hopeless * evaluator_best(state->search->evaluator)->score.value;
}

/* The kinds of perturbation take turns. In a mixed round, the smallest changes would win every replay. */
static bool perturb_incumbent(struct search_state *state, struct error *error)
{
    state->replays = REPLAYS_WHEN_PERTURBING;
    for (int turn = 0, idle = 0; idle < IDLE_PERTURBATIONS && !evaluator_is_done(state->search->evaluator);
         turn++) {
        const enum perturbation perturbation = (enum perturbation)(turn % PERTURBATION_COUNT);
        state->solution = state->incumbent;
        state->score = state->incumbent_score;
        state->combined = (struct selection){0};
        bool has_moved = false;
        if (!run_round(state, &perturbation, &has_moved, error))
            return false;
        if (has_moved && !is_hopeless(state, &state->score) &&
            !descend(state, PATIENCE_AFTER_PERTURBATION, error))
            return false;
        idle = update_incumbent(state) ? 0 : idle + 1;
    }
    return true;
}

bool local_search(struct search *search, const struct solution *initial_mappings, int count,
                  struct error *error)
{
    assert(count > 0);
    struct selection *selections = NEW_ARRAY(search->arena, struct selection, count);
    struct score *scores = NEW_ARRAY(search->arena, struct score, count);
    for (int d = 0; d < count; d++)
        selections[d] = initial_mappings[d].selection;
    if (!search_evaluate_selections(search, selections, count, scores, error))
        return false;
    struct ranked_selection *ranked = NEW_ARRAY(search->arena, struct ranked_selection, count);
    for (int m = 0; m < count; m++)
        ranked[m] = (struct ranked_selection){selections[m], scores[m], m};
    qsort(ranked, (size_t)count, sizeof *ranked, most_promising_first);
    struct search_state state = {search, .replays = REPLAYS};
    struct table started = {0};
    for (int m = 0; m < count && (m == 0 || !is_hopeless(&state, &ranked[m].score)); m++) {
        state.solution = initial_mappings[ranked[m].order];
        state.score = ranked[m].score;
        if (is_unseen(&state, &state.solution.selection, &started, search->arena) &&
            !descend(&state, PATIENCE, error))
            return false;
        update_incumbent(&state);
    }
    return perturb_incumbent(&state, error);
}
