/* The numbers of a chart. The data holds numbers alone, and the script names them. */
#include <stdlib.h>

#include "study/report/formats/script/script.h"

struct script script_start(const struct chart *chart, const char *source, struct arena *arena)
{
    struct script script = {chart, source, {INFINITY, -INFINITY}, {INFINITY, -INFINITY}, .arena = arena};
    for (int i = 0; i < chart_position_count(chart); i++) {
        range_cover(&script.x, chart_x_at(chart, i));
        EACH (series, chart->series)
            if (series != colours_of(chart))
                range_cover(&script.values, isfinite(chart_x_at(chart, i)) ? series->values[i] : NAN);
    }
    return script;
}

static int leftmost_first(const void *first, const void *second, void *script)
{
    const int a = *(const int *)first;
    const int b = *(const int *)second;
    const struct chart *chart = ((const struct script *)script)->chart;
    return chart_x_at(chart, a) == chart_x_at(chart, b)  ? a - b
           : chart_x_at(chart, a) < chart_x_at(chart, b) ? -1
                                                         : 1;
}

const char *script_data(struct script *script)
{
    const struct chart *chart = script->chart;
    struct arena *arena = script->arena;
    int_list order = {NEW_ARRAY(arena, int, chart_position_count(chart))};
    for (int i = 0; i < chart_position_count(chart); i++)
        if (isfinite(chart_x_at(chart, i)))
            order.items[order.count++] = i;
    qsort_r(order.items, (size_t)order.count, sizeof(int), leftmost_first, script);
    text_builder text = {0};
    EACH (position, order) {
        text_printf(&text, arena, "%.9g", chart_x_at(chart, *position));
        EACH (series, chart->series)
            text_printf(&text, arena, " %.6g",
                        isfinite(series->values[*position]) ? series->values[*position] : NAN);
        EACH (bound, chart->bounds)
            text_printf(&text, arena, " %.6g",
                        isfinite(bound->values[*position]) ? bound->values[*position] : NAN);
        text_add(&text, arena, "\n");
    }
    return text_finish(&text, arena);
}
