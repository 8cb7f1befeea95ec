/* The points that no other beats in two or three figures. */
#include "study/sweep/front.h"
#include "tests/support/test.h"

static const struct {
    double latency_s, cost, energy_j, throughput_per_s;
} figures[] = {
    {4, 1, 9, 1}, {2, 2, 8, 9}, {3, 3, 1, 2},     {1, 5, 9, 3},
    {2, 2, 8, 9}, {3, 4, 2, 2}, {5, NAN, 0.5, 1}, {4 - 1e-15, 2, 9, 1},
};

/* Point 4 repeats 1, point 2 beats 5 in all, 0 beats 7 but for rounding, and 6 has no cost. */
static const char *const fronts[][2] = {
    {NULL, "0 1 3"},
    {"latency,cost", "3 1 0"},
    {"latency,energy", "3 1 2 6"},
    {"cost,latency,energy", "0 1 2 3"},
    {"throughput,cost", "1 0"},
    {"energy,throughput", "6 2 1"},
};

TEST_LOOP(a_front_has_the_unbeaten_points_in_the_order_of_its_first_figure, LENGTH(fronts))
{
    struct arena *arena = test_arena();
    struct summary summaries[LENGTH(figures)];
    const struct summary *points[LENGTH(figures)];
    for (int i = 0; i < LENGTH(figures); i++) {
        summaries[i] = (struct summary){{.latency_s = figures[i].latency_s,
                                         .cost = figures[i].cost,
                                         .energy_j = figures[i].energy_j,
                                         .throughput_per_s = figures[i].throughput_per_s}};
        points[i] = &summaries[i];
    }
    const struct sweep sweep = {
        .objective = objective_find(NULL), .grid_count = LENGTH(figures), .points = points};
    struct front_choice choice;
    struct error error = {0};
    ASSERT_OK(front_choose(fronts[_i][0], &choice, arena, &error), error);
    const int_list front = front_find(&sweep, &choice, arena);
    name_list numbers = {0};
    EACH (point, front)
        PUSH(arena, &numbers, arena_printf(arena, "%d", *point));
    ck_assert_str_eq(names_join(numbers, " ", arena), fronts[_i][1]);
}
END_TEST
