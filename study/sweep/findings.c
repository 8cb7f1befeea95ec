/* Draws conclusions from the points of a sweep. A point with no answer, or one that misses a limit, is never
 * chosen. */
#include "study/sweep/findings.h"

#include <math.h>

#include "sim/base/table.h"

static const double near_unlimited = 1.05;

/* Less is better. A given mapping that misses a limit has a score all the same. */
static double score_of(const struct sweep *sweep, int index)
{
    const double score = objective_score(sweep->objective, &sweep->points[index]->metrics);
    return isnan(score) ? INFINITY : score;
}

static void number_mappings(const struct sweep *sweep, struct sweep_findings *findings, struct arena *arena)
{
    int *mapping_of = NEW_ARRAY(arena, int, sweep->grid_count);
    struct table numbers = {0};
    for (int index = 0; index < sweep->grid_count; index++) {
        const char *text = sweep->points[index] ? sweep->points[index]->mapping_text : NULL;
        if (text && table_get_text(&numbers, text) == NONE) {
            table_put_text(&numbers, arena, text, findings->mappings.count);
            PUSH(arena, &findings->mappings, text);
        }
        mapping_of[index] = text ? table_get_text(&numbers, text) : NONE;
    }
    findings->mapping_of = mapping_of;
}

/* The winner among the methods, given the first method's point; NONE if none has an answer. */
static int best_of_methods(const struct sweep *sweep, int first, int method_axis)
{
    int best = NONE;
    for (int i = 0; i < sweep->axes.items[method_axis].values.count; i++) {
        const int index = first + i * sweep_stride(sweep, method_axis);
        if (isfinite(sweep_score(sweep, sweep->points[index])) &&
            (best == NONE || sweep_compare(sweep, sweep->points[index], sweep->points[best]) < 0))
            best = index;
    }
    return best;
}

static void find_changes(const struct sweep *sweep, int axis, struct sweep_findings *findings,
                         struct arena *arena)
{
    const int method_axis = sweep_find_axis(sweep, METHOD_AXIS);
    for (int index = 0; method_axis != NONE && index < sweep->grid_count; index++) {
        if (sweep_position(sweep, index, method_axis) > 0 || sweep_position(sweep, index, axis) == 0)
            continue;
        const int from = best_of_methods(sweep, index - sweep_stride(sweep, axis), method_axis);
        const int to = best_of_methods(sweep, index, method_axis);
        if (from != NONE && to != NONE && findings->mapping_of[from] != findings->mapping_of[to])
            PUSH(arena, &findings->changes, (struct mapping_change){axis, from, to});
    }
}

/* The point that shows what unlimited bandwidth gives. More bandwidth may draw routes onto links of more
 * latency. It could always be left unused, so a given value that does better stands in. So does one
 * where unlimited bandwidth costs more than a limit allows. */
static int unlimited_of(const struct sweep *sweep, int start, int axis)
{
    int unlimited = sweep_unlimited_point(sweep, start, axis);
    for (int i = 0; i < sweep->axes.items[axis].values.count; i++) {
        const int index = start + i * sweep_stride(sweep, axis);
        if (score_of(sweep, index) < score_of(sweep, unlimited))
            unlimited = index;
    }
    return unlimited;
}

static struct saturation saturation_of(const struct sweep *sweep, int start, int axis)
{
    const struct sweep_axis *along = &sweep->axes.items[axis];
    struct saturation saturation = {axis, start, unlimited_of(sweep, start, axis), NONE};
    double least = INFINITY;
    for (int i = 0; i < along->values.count; i++) {
        const int index = start + i * sweep_stride(sweep, axis);
        if (along->numbers[i] < least && !sweep->points[index]->error &&
            score_of(sweep, index) <= near_unlimited * score_of(sweep, saturation.unlimited)) {
            least = along->numbers[i];
            saturation.enough = index;
        }
    }
    return saturation;
}

/* The answer is on the front of cost and latency, whichever front is shown. */
static void find_cheapest(const struct sweep *sweep, struct sweep_findings *findings, struct arena *arena)
{
    for (int index = 0; index < sweep->grid_count; index++)
        findings->has_cost = findings->has_cost || isfinite(sweep->points[index]->metrics.cost);
    const struct front_choice cost_and_latency = front_default();
    const int_list front = front_find(sweep, &cost_and_latency, arena);
    EACH (point, front)
        if (findings->cheapest == NONE && sweep->points[*point]->metrics.latency_s <= findings->target_s)
            findings->cheapest = *point;
}

struct sweep_findings sweep_find(const struct sweep *sweep, struct front_choice front_choice, double target_s,
                                 struct arena *arena)
{
    bool *is_on_front = NEW_ARRAY(arena, bool, sweep->grid_count);
    struct sweep_findings findings = {
        .front_choice = front_choice, .is_on_front = is_on_front, .target_s = target_s, .cheapest = NONE};
    number_mappings(sweep, &findings, arena);
    if (sweep_done_count(sweep) < sweep->point_count)
        return findings;
    for (int axis = sweep_first_varied(sweep); axis < sweep->axes.count; axis++) {
        find_changes(sweep, axis, &findings, arena);
        for (int index = 0; sweep->axes.items[axis].is_bandwidth && index < sweep->grid_count; index++)
            if (sweep_position(sweep, index, axis) == 0)
                PUSH(arena, &findings.saturations, saturation_of(sweep, index, axis));
    }
    findings.front = front_find(sweep, &front_choice, arena);
    EACH (point, findings.front)
        is_on_front[*point] = true;
    find_cheapest(sweep, &findings, arena);
    return findings;
}
