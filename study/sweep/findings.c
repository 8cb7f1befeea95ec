/* A point with no answer has NaN for its figures, so it loses every comparison here. */
#include "study/sweep/findings.h"

#include <math.h>
#include <stdlib.h>

#include "sim/base/table.h"

static const double near_limit = 1.05;

/* Less is better. */
static double score_s(const struct sweep *sweep, int index)
{
    const struct sweep_point *point = &sweep->points[index];
    return sweep->seeks_throughput ? 1 / point->steady_per_s : point->latency_s;
}

static void number_mappings(const struct sweep *sweep, struct sweep_findings *findings, struct arena *arena)
{
    int *mapping_of = NEW_ARRAY(arena, int, sweep->grid_count);
    struct table numbers = {0};
    for (int index = 0; index < sweep->grid_count; index++) {
        const char *text = sweep->points[index].mapping_text;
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
        if (score_s(sweep, index) < (best == NONE ? INFINITY : score_s(sweep, best)))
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

/* More bandwidth may draw routes onto links of more latency, or lead a search astray. It can always be left
 * unused, so a given value that does better stands for the limit. */
static int limit_of(const struct sweep *sweep, int start, int axis)
{
    int limit = sweep_limit(sweep, start, axis);
    for (int i = 0; i < sweep->axes.items[axis].values.count; i++) {
        const int index = start + i * sweep_stride(sweep, axis);
        if (score_s(sweep, index) < score_s(sweep, limit))
            limit = index;
    }
    return limit;
}

static struct saturation saturation_of(const struct sweep *sweep, int start, int axis)
{
    const struct sweep_axis *along = &sweep->axes.items[axis];
    struct saturation saturation = {axis, start, limit_of(sweep, start, axis), NONE};
    double least = INFINITY;
    for (int i = 0; i < along->values.count; i++) {
        const int index = start + i * sweep_stride(sweep, axis);
        if (along->numbers[i] < least &&
            score_s(sweep, index) <= near_limit * score_s(sweep, saturation.limit)) {
            least = along->numbers[i];
            saturation.enough = index;
        }
    }
    return saturation;
}

struct offer {
    double cost, latency_s;
    int index;
};

static int compare_offers(const void *one, const void *other)
{
    const struct offer *a = one;
    const struct offer *b = other;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    if (a->latency_s != b->latency_s)
        return a->latency_s < b->latency_s ? -1 : 1;
    return a->index - b->index;
}

static void find_front(const struct sweep *sweep, struct sweep_findings *findings, struct arena *arena)
{
    struct offer *offers = NEW_ARRAY(arena, struct offer, sweep->grid_count);
    int count = 0;
    for (int index = 0; index < sweep->grid_count; index++)
        if (isfinite(sweep->points[index].cost) && isfinite(sweep->points[index].latency_s))
            offers[count++] =
                (struct offer){sweep->points[index].cost, sweep->points[index].latency_s, index};
    qsort(offers, (size_t)count, sizeof *offers, compare_offers);
    double fastest_s = INFINITY;
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        if (offer->latency_s >= fastest_s)
            continue;
        fastest_s = offer->latency_s;
        PUSH(arena, &findings->front, offer->index);
        if (findings->cheapest == NONE && offer->latency_s <= findings->target_s)
            findings->cheapest = offer->index;
    }
}

struct sweep_findings sweep_find(const struct sweep *sweep, double target_s, struct arena *arena)
{
    struct sweep_findings findings = {.target_s = target_s, .cheapest = NONE};
    number_mappings(sweep, &findings, arena);
    if (sweep_done_count(sweep) < sweep->point_count)
        return findings;
    for (int axis = sweep_first_varied(sweep); axis < sweep->axes.count; axis++) {
        find_changes(sweep, axis, &findings, arena);
        for (int index = 0; sweep->axes.items[axis].is_bandwidth && index < sweep->grid_count; index++)
            if (sweep_position(sweep, index, axis) == 0)
                PUSH(arena, &findings.saturations, saturation_of(sweep, index, axis));
    }
    find_front(sweep, &findings, arena);
    return findings;
}
