/* The last axis with several values runs across, and each combination of the other axes is a line. Where two
 * parameters vary and nothing else, or the values across are not numbers, the lines are rows of a heat map.
 */
#include <math.h>

#include "study/report/formats/plot.h"
#include "study/report/views/sweep.h"

static const char latency_label[] = "Latency (ms)";

static const struct scale {
    const char *suffix;
    double unit;
} scales[] = {
    [AXIS_SIZE] = {" (MB)", 1e6},       [AXIS_RATE] = {" (Gbps)", 1e9 / 8},  [AXIS_TIME] = {" (us)", 1e-6},
    [AXIS_FREQUENCY] = {" (MHz)", 1e6}, [AXIS_FLOPS] = {" (TFLOP/s)", 1e12}, [AXIS_NUMBER] = {"", 1},
};

struct layout {
    const struct sweep *sweep;
    int across;
    int up;          /* the one other axis with several values, if it is a varied one; or NONE */
    int_list starts; /* the first point of each line */
    struct arena *arena;
};

static struct layout layout_of(const struct sweep *sweep, struct arena *arena)
{
    int_list several = {0};
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (sweep->axes.items[axis].values.count > 1)
            PUSH(arena, &several, axis);
    struct layout layout = {sweep, sweep->axes.count - 1, NONE, .arena = arena};
    if (several.count > 0)
        layout.across = several.items[several.count - 1];
    if (several.count == 2 && several.items[0] >= sweep_first_varied(sweep))
        layout.up = several.items[0];
    for (int index = 0; index < sweep->grid_count; index++)
        if (sweep_position(sweep, index, layout.across) == 0)
            PUSH(arena, &layout.starts, index);
    return layout;
}

/* Every axis after the one across has one value, so a line's points are consecutive. */
static double latency_ms(const struct sweep *sweep, int index)
{
    return sweep->points[index].is_done ? sweep->points[index].latency_s * 1e3 : NAN;
}

static bool write_heat_map(const struct layout *layout, const char *path, const char **note,
                           struct error *error)
{
    const struct sweep *sweep = layout->sweep;
    const struct sweep_axis *across = &sweep->axes.items[layout->across];
    double *values = NEW_ARRAY(layout->arena, double, sweep->grid_count);
    for (int index = 0; index < sweep->grid_count; index++)
        values[index] = latency_ms(sweep, index);
    struct heat_map map = {sweep->title, across->key, NULL, latency_label, across->values, .values = values};
    if (layout->up != NONE)
        map.y_label = sweep->axes.items[layout->up].key;
    EACH (start, layout->starts)
        PUSH(layout->arena, &map.rows,
             layout->up != NONE ? sweep_value(sweep, *start, layout->up)
                                : sweep_label(sweep, *start, layout->across, layout->arena));
    return heat_map_write(&map, path, note, layout->arena, error);
}

bool sweep_plot(const struct sweep *sweep, const struct sweep_outputs *outputs, const char **note,
                struct arena *arena, struct error *error)
{
    const struct layout layout = layout_of(sweep, arena);
    const struct sweep_axis *across = &sweep->axes.items[layout.across];
    if (layout.up != NONE || across->unit == AXIS_TEXT)
        return write_heat_map(&layout, outputs->plot_path, note, error);
    const struct scale *scale = &scales[across->unit];
    struct plot plot = {sweep->title, arena_printf(arena, "%s%s", across->key, scale->suffix), latency_label,
                        across->is_logarithmic};
    EACH (start, layout.starts) {
        struct plot_line line = {sweep_label(sweep, *start, layout.across, arena)};
        for (int i = 0; i < across->values.count; i++)
            PUSH(arena, &line.points,
                 (struct plot_point){across->numbers[i] / scale->unit, latency_ms(sweep, *start + i)});
        PUSH(arena, &plot.lines, line);
    }
    if (isfinite(outputs->target_s))
        PUSH(arena, &plot.marks, (struct chart_mark){"target", outputs->target_s * 1e3});
    return plot_write(&plot, outputs->plot_path, note, arena, error);
}
