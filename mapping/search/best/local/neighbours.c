/* Moves change units in proportion to their time on the critical path. The estimate is blind to overlap and
 * contention, so a neighbour is ranked by what it might gain, and not by its estimate alone. */
#include "mapping/search/best/local/neighbours.h"

#include <float.h>
#include <math.h>

#include "sim/base/heap.h"

/* The estimate of a neighbour that changes the whole critical path may be too high by this share. */
static const double doubt = 0.06;

/* Time that is saved off the critical path counts with this weight. */
static const double side_weight = 0.1;

/* A neighbour whose estimate is unchanged is most often the same but for names. It ranks as if slower by this
 * share. */
static const double sameness = 0.005;

bool selection_is_unseen(const struct search *search, const struct selection *selection, struct table *seen,
                         struct arena *arena)
{
    struct arena scratch = {0};
    int_list words =
        int_list_copy((int_list){selection->designs, search->platform->accelerator_count}, &scratch);
    PUSH(&scratch, &words,
         4 * search_microbatches(search) + 2 * selection->prefetches + selection->forgoes_overlap);
    for (int unit = 0; unit < search->graph->units.count; unit++)
        PUSH(&scratch, &words, selection->choices[unit]->number);
    const int64_t seen_before = seen->count;
    const bool is_unseen = identify_list(seen, words, arena) == seen_before;
    arena_free(&scratch);
    return is_unseen;
}

/* Returns each unit's share of the critical path; all are 0 if the mapping was not replayed. */
static const double *critical_shares(const struct unit_graph *graph, const struct score *score,
                                     struct arena *arena)
{
    double *shares = NEW_ARRAY(arena, double, graph->units.count);
    double total_s = DBL_MIN;
    for (int l = 0; score->layers && l < graph->workload->layers.count; l++)
        total_s += score->layers[l].critical_s;
    for (int l = 0; score->layers && l < graph->workload->layers.count; l++)
        if (graph->layer_units[l] != NONE)
            shares[graph->layer_units[l]] += score->layers[l].critical_s / total_s;
    return shares;
}

/* One draw in four is uniform, since traffic off the critical path can still contend with it for links. */
static int draw_unit(struct search *search, const double *shares)
{
    double left = random_chance(&search->random, 0.25) ? 0 : random_unit(&search->random);
    for (int unit = 0; left > 0 && unit < search->graph->units.count; unit++) {
        left -= shares[unit];
        if (left <= 0)
            return unit;
    }
    return random_below(&search->random, search->graph->units.count);
}

/* Adds up the times of the units in which the selection differs from the other, and of their edges. */
static double changed_sum_s(const struct search *search, const struct selection *selection,
                            const struct selection *other)
{
    const struct choice *const *choices = selection->choices;
    double sum_s = 0;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        if (choices[unit] != other->choices[unit])
            sum_s += choice_time_s(search->estimator, unit, choices[unit], selection->designs);
    EACH (edge, search->graph->edges)
        if (choices[edge->from] != other->choices[edge->from] ||
            choices[edge->to] != other->choices[edge->to])
            sum_s += edge_time_s(search->estimator, edge, choices[edge->from], choices[edge->to]);
    return sum_s;
}

static double hopeful_s(const struct search *search, const struct selection *neighbour,
                        const struct selection *current, double current_s, const double *shares)
{
    const double estimate_s =
        search_cost_s(search, neighbour) +
        side_weight * (changed_sum_s(search, neighbour, current) - changed_sum_s(search, current, neighbour));
    if (fabs(estimate_s - current_s) < 1e-9 * current_s)
        return current_s * (1 + sameness);
    double changed_share = 0;
    for (int unit = 0; unit < search->graph->units.count; unit++)
        changed_share += neighbour->choices[unit] != current->choices[unit] ? shares[unit] : 0;
    return estimate_s * (1 - doubt * sqrt(changed_share));
}

selection_list draw_neighbours(const struct solution *solution, const struct score *score,
                               const enum perturbation *perturbation, struct arena *scratch)
{
    struct search *search = &solution->subproblem->search;
    const struct selection *current = &solution->selection;
    /* By how much the estimate misses the current mapping's peak memory. Prefetching fills any memory. */
    const int64_t unseen_bytes =
        current->prefetches ? 0 : score->excess_bytes - selection_excess_bytes(search->estimator, current);
    const double current_s = search_cost_s(search, current);
    const double *shares = critical_shares(search->graph, score, scratch);
    struct table drawn = {0};
    entry_heap ranked = {0};
    selection_is_unseen(search, current, &drawn, scratch);
    for (int n = 0; n < NEIGHBOURS_A_ROUND && !evaluator_is_done(search->evaluator); n++) {
        struct solution *neighbour = NEW(scratch, struct solution);
        *neighbour = solution_copy(solution, scratch);
        if (perturbation)
            apply_random_perturbation(neighbour, *perturbation, scratch);
        for (bool moves = !perturbation; moves; moves = random_chance(&search->random, 0.25))
            apply_random_move(neighbour, draw_unit(search, shares), scratch);
        evaluator_count(search->evaluator, 1);
        if (!selection_is_unseen(search, &neighbour->selection, &drawn, scratch))
            continue;
        const double time_s = perturbation
                                  ? search_cost_s(search, &neighbour->selection)
                                  : hopeful_s(search, &neighbour->selection, current, current_s, shares);
        const int64_t excess_bytes =
            selection_excess_bytes(search->estimator, &neighbour->selection) + unseen_bytes;
        heap_push(&ranked, scratch,
                  (struct heap_entry){rank_key(excess_bytes, time_s), n, &neighbour->selection});
    }
    selection_list neighbours = {0};
    while (ranked.count > 0)
        PUSH(scratch, &neighbours, *(const struct selection *)heap_pop(&ranked).item);
    return neighbours;
}
