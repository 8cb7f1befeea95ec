/* Lays out a sweep as the command would, and gives each point an empty summary. */
#include "tests/study/report/views/sweep/made_up.h"

#include "tests/support/test.h"

struct made_up made_up_sweep(const char *axes, const char *objective)
{
    struct arena *arena = test_arena();
    struct sweep sweep = {"made up", .objective = objective_find(objective)};
    struct error error = {0};
    name_list platforms = {0};
    PUSH(arena, &platforms, "machine");
    PUSH(arena, &sweep.axes, sweep_axis_of(PLATFORM_AXIS, platforms, arena));
    for (char *rest = arena_text(arena, axes); rest;) {
        struct sweep_axis axis;
        ASSERT_OK(sweep_axis_read(strsep(&rest, " "), &axis, arena, &error), error);
        PUSH(arena, &sweep.axes, axis);
    }
    ASSERT_OK(sweep_lay_out(&sweep, (struct place){0}, arena, &error), error);
    struct summary *points = NEW_ARRAY(arena, struct summary, sweep.point_count);
    for (int i = 0; i < sweep.point_count; i++) {
        points[i].metrics = metrics_unknown();
        sweep.points[i] = &points[i];
        sweep.answers[i] = NEW(arena, struct sweep_answer);
        sweep.answers[i]->source = i;
    }
    return (struct made_up){sweep, points};
}

struct sweep_findings made_up_findings(const struct made_up *made_up, double target_s)
{
    return sweep_find(&made_up->sweep, front_default(), target_s, test_arena());
}
