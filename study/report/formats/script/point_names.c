/* Names the points of a front. Each name takes the first side of its point where it is inside the chart and
 * clear of the names before it, and if it can, away from the front's other points. A name with no room is
 * left out, as two on top of each other could not be read. Lengths are shares of the chart's width and
 * height. */
#include "study/printable.h"
#include "study/report/formats/script/script.h"

static const double character_width = 0.0125, line_height = 0.055;

struct box {
    double left, bottom, width;
};

typedef LIST(struct box) box_list;

static const struct side {
    double share_to_left; /* of the name, from its point */
    bool is_below;
    const char *placing;
} sides[] = {
    {0, false, "left offset 0.5,0.5"},   {1, true, "right offset -0.5,-0.5"},
    {0.5, false, "center offset 0,0.7"}, {0.5, true, "center offset 0,-0.7"},
    {1, false, "right offset -0.5,0.5"}, {0, true, "left offset 0.5,-0.5"},
};

static double share_of(double value, struct chart_range range, bool is_logarithmic)
{
    if (range.least == range.most)
        return 0.5;
    return is_logarithmic && range.least > 0 ? log(value / range.least) / log(range.most / range.least)
                                             : (value - range.least) / (range.most - range.least);
}

static bool is_free(struct box box, box_list taken)
{
    EACH (other, taken)
        if (fabs(box.bottom - other->bottom) < line_height && box.left + 1e-9 < other->left + other->width &&
            other->left + 1e-9 < box.left + box.width)
            return false;
    return box.left >= -0.04 && box.left + box.width <= 1.04;
}

/* A box of no width. */
static struct box point_box(const struct script *script, int position)
{
    const struct chart *chart = script->chart;
    return (struct box){
        share_of(chart_x_at(chart, position), script->x, chart->is_x_logarithmic),
        share_of(chart->series.items[0].values[position], script->y, chart->is_value_logarithmic)};
}

/* Such a name could be taken for that of the other point. */
static bool is_beside_another(const struct script *script, struct box box, int position)
{
    for (int i = 0; i < script->chart->point_names.count; i++) {
        const struct box point = point_box(script, i);
        if (i != position && fabs(point.bottom - box.bottom - line_height / 2) < 1.5 * line_height &&
            point.left > box.left && point.left < box.left + box.width + character_width)
            return true;
    }
    return false;
}

static void add_name(struct script *script, int position, box_list *taken)
{
    const struct chart *chart = script->chart;
    const char *name = chart->point_names.items[position];
    const struct box point = point_box(script, position);
    const double width = character_width * (text_width(text_printable(name, script->arena)) + 1);
    for (int i = 0; i < 2 * LENGTH(sides); i++) {
        const struct side *side = &sides[i % LENGTH(sides)];
        const struct box box = {point.left - side->share_to_left * width,
                                point.bottom - (side->is_below ? 1.2 * line_height : 0), width};
        if (!is_free(box, *taken) || (i < LENGTH(sides) && is_beside_another(script, box, position)))
            continue;
        PUSH(script->arena, taken, box);
        ADD(script, "set label %s at first %.9e, first %.9e %s front font \",%.0f\"\n", quoted(script, name),
            chart_x_at(chart, position), chart->series.items[0].values[position], side->placing,
            0.75 * script->printed.font);
        return;
    }
}

void script_add_point_names(struct script *script)
{
    box_list taken = {0};
    for (int i = 0; i < script->chart->point_names.count; i++)
        if (script->chart->point_names.items[i])
            add_name(script, i, &taken);
}
