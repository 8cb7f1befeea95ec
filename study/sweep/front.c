/* The points are sorted by the first figure, then by the second and the third. A point can then be beaten
 * only by an earlier one, and if it is, also by an earlier one of the front. */
#include "study/sweep/front.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FIGURE_COST, FIGURE_LATENCY };

static const struct front_figure figures[] = {
    [FIGURE_COST] = {"cost", "cost", .remedy = "give a design or a link a cost"},
    [FIGURE_LATENCY] = {"latency", "latency_s", .remedy = "leave it out"},
    {"throughput", "throughput_per_s", "steady_throughput_per_s", true,
     "a scenario has none, so leave it out"},
    {"energy", "energy_j", .remedy = "give a design a power or an energy_per_mac"},
    {"area", "area_mm2", .remedy = "give a design an area"},
    {"power", "power_w", .remedy = "give a design a power"},
};

struct front_choice front_default(void)
{
    return (struct front_choice){{&figures[FIGURE_COST], &figures[FIGURE_LATENCY]}, 2};
}

static struct place place_of(const struct front_choice *choice, struct arena *arena)
{
    return (struct place){arena_printf(arena, OPTION("front") " %s", choice->text)};
}

bool front_choose(const char *text, struct front_choice *choice, struct arena *arena, struct error *error)
{
    *choice = text ? (struct front_choice){.text = text} : front_default();
    if (!text)
        return true;
    const struct place place = place_of(choice, arena);
    name_list known = {0};
    for (int i = 0; i < LENGTH(figures); i++)
        PUSH(arena, &known, figures[i].name);
    char *rest = arena_text(arena, text);
    while (rest && choice->count < MOST_FRONT_FIGURES) {
        const char *name = strsep(&rest, ",");
        const int index = names_find(known, name + strspn(name, " "), "figure", place, error);
        if (index == NONE)
            return false;
        for (int i = 0; i < choice->count; i++)
            if (choice->figures[i] == &figures[index])
                return FAIL_AT(error, place, "%s is named twice; name each figure once", figures[index].name);
        choice->figures[choice->count++] = &figures[index];
    }
    return (!rest && choice->count >= 2) ||
           FAIL_AT(error, place, "a front has two or three figures; write them as in latency,cost");
}

const struct metric_field *front_field(const struct sweep *sweep, const struct front_figure *figure)
{
    return metric_field(sweep->objective->is_steady && figure->steady_metric ? figure->steady_metric
                                                                             : figure->metric);
}

bool front_check_known(const struct sweep *sweep, const struct front_choice *choice,
                       const struct metrics *known, struct arena *arena, struct error *error)
{
    for (int i = 0; choice->text && i < choice->count; i++)
        if (isnan(metric_get(known, front_field(sweep, choice->figures[i]))))
            return FAIL_AT(error, place_of(choice, arena), "nothing in this sweep states its %s; %s",
                           choice->figures[i]->name, choice->figures[i]->remedy);
    return true;
}

static bool has_answer(const struct sweep *sweep, int point)
{
    return sweep->points[point] && !sweep->points[point]->error;
}

bool front_check_points(const struct sweep *sweep, const struct front_choice *choice, struct arena *arena,
                        struct error *error)
{
    struct metrics known = metrics_unknown();
    bool has_any = false;
    for (int i = 0; i < choice->count; i++) {
        const struct metric_field *field = front_field(sweep, choice->figures[i]);
        for (int point = 0; point < sweep->grid_count; point++) {
            has_any |= has_answer(sweep, point);
            if (sweep->points[point] && !isnan(metric_get(&sweep->points[point]->metrics, field)))
                metric_set(&known, field, 0);
        }
    }
    return !has_any || front_check_known(sweep, choice, &known, arena, error);
}

bool front_can_place(const struct sweep *sweep, const struct front_choice *choice, int point)
{
    bool has_all = has_answer(sweep, point);
    for (int i = 0; has_all && i < choice->count; i++)
        has_all =
            isfinite(metric_get(&sweep->points[point]->metrics, front_field(sweep, choice->figures[i])));
    return has_all;
}

struct candidate {
    double scores[MOST_FRONT_FIGURES]; /* less is better; 0 past the last figure */
    int point;
};

/* Keeps about 11 digits, so that sums which differ only in their order are equal. */
static double rounded(double value)
{
    enum { KEPT_BITS = 36 };
    int exponent = 0;
    const double fraction = frexp(value, &exponent);
    return ldexp(round(ldexp(fraction, KEPT_BITS)), exponent - KEPT_BITS);
}

static struct candidate candidate_of(const struct sweep *sweep, const struct front_choice *choice, int point)
{
    struct candidate candidate = {.point = point};
    for (int i = 0; i < choice->count; i++) {
        const double value =
            metric_get(&sweep->points[point]->metrics, front_field(sweep, choice->figures[i]));
        candidate.scores[i] = rounded(choice->figures[i]->is_maximised ? -value : value);
    }
    return candidate;
}

static int best_first(const void *one, const void *other)
{
    const struct candidate *a = one;
    const struct candidate *b = other;
    for (int i = 0; i < MOST_FRONT_FIGURES; i++)
        if (a->scores[i] != b->scores[i])
            return a->scores[i] < b->scores[i] ? -1 : 1;
    return a->point - b->point;
}

static bool is_no_worse(const struct candidate *one, const struct candidate *other)
{
    for (int i = 0; i < MOST_FRONT_FIGURES; i++)
        if (one->scores[i] > other->scores[i])
            return false;
    return true;
}

int_list front_find(const struct sweep *sweep, const struct front_choice *choice, struct arena *arena)
{
    struct candidate *candidates = NEW_ARRAY(arena, struct candidate, sweep->grid_count);
    int count = 0;
    for (int point = 0; point < sweep->grid_count; point++)
        if (front_can_place(sweep, choice, point))
            candidates[count++] = candidate_of(sweep, choice, point);
    qsort(candidates, (size_t)count, sizeof *candidates, best_first);
    int_list front = {0}; /* its candidates gather at the start of the array */
    for (int i = 0; i < count; i++) {
        /* Of two figures, the front's latest point is its best in the second, so no other need be asked. */
        const int earliest = choice->count == 2 && front.count > 0 ? front.count - 1 : 0;
        bool is_beaten = false;
        for (int kept = front.count - 1; !is_beaten && kept >= earliest; kept--)
            is_beaten = is_no_worse(&candidates[kept], &candidates[i]);
        if (is_beaten)
            continue;
        candidates[front.count] = candidates[i];
        PUSH(arena, &front, candidates[i].point);
    }
    return front;
}
