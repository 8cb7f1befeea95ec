/* The ranges and tics of a chart. Ranges are always stated, since gnuplot refuses to scale to a single value.
 */
#include "study/printable.h"
#include "study/report/formats/script/script.h"

enum { MOST_MAP_TICS = 16, MOST_SERIES_ABOVE = 8 };
enum { UPRIGHT_TICS_WIDTH = 80, PRINTED_TICS_WIDTH = 50 }; /* the characters that fit along x */

/* gnuplot reads a tic's label as a format, so "%" is doubled. */
void script_add_named_axis(struct script *script, char axis, name_list names)
{
    const bool is_map = script->chart->kind == CHART_HEAT_MAP;
    const int step = is_map ? (names.count + MOST_MAP_TICS - 1) / MOST_MAP_TICS : 1;
    const int width = script->chart->is_for_print ? PRINTED_TICS_WIDTH : UPRIGHT_TICS_WIDTH;
    bool is_crowded = false;
    ADD(script, "set %crange [%g:%g]\nset %ctics nomirror scale 0 (", axis, is_map ? 0.5 : 0.4,
        names.count + (is_map ? 0.5 : 0.6), axis);
    for (int i = 0; i < names.count; i += step) {
        ADD(script, "%s", i == 0 ? "" : ", \\\n    ");
        for (const char *at = quoted(script, names.items[i]); *at; at++)
            ADD(script, "%c%s", *at, *at == '%' ? "%" : "");
        ADD(script, " %d", i + 1);
        is_crowded |= text_width(text_printable(names.items[i], script->arena)) > width * step / names.count;
    }
    ADD(script, ")\n%s",
        axis != 'x' || !is_crowded ? ""
        : is_map                   ? "set xtics rotate by 40 right\n"
                                   : "set xtics rotate by 40 right\nset lmargin 18\n");
}

static void add_x_axis(struct script *script)
{
    const struct chart_range x = script->x;
    if (script->chart->categories.count > 0) {
        script_add_named_axis(script, 'x', script->chart->categories);
    } else if (script->chart->is_x_logarithmic && script->chart->kind == CHART_FRONT) {
        script_add_logarithmic_tics(script, "x", x);
        ADD(script, "set xrange [%.9e:%.9e]\n", x.least / 1.25, x.most * 1.25);
    } else if (script->chart->is_x_logarithmic && x.least > 0 && x.most >= 4 * x.least) {
        /* A narrower range may hold no two powers of two, and so too few tics to read. */
        ADD(script, "set logscale x %d\nset xrange [%.9e:%.9e]\n", x.most / x.least > 2000 ? 10 : 2,
            x.least / 1.1, x.most * 1.1);
    } else {
        const double margin = 0.03 * (x.most > x.least ? x.most - x.least : fmax(fabs(x.most), 1));
        ADD(script, "set xrange [%.9e:%.9e]\n", x.least - margin, x.most + margin);
    }
    for (int i = 0; i < script->chart->x_tics.count; i++)
        ADD(script, "%s%.9e%s", i == 0 ? "set xtics (" : "", script->chart->x_tics.items[i],
            i + 1 < script->chart->x_tics.count ? ", " : ")\n");
}

/* gnuplot's own tics are the powers of ten, of which a narrow range has too few. */
void script_add_logarithmic_tics(struct script *script, const char *axis, struct chart_range range)
{
    static const int multiples[] = {1, 2, 5};
    ADD(script, "set logscale %s 10\n", axis);
    if (range.most / range.least > 1000)
        return;
    ADD(script, "set %stics (", axis);
    const int first = (int)floor(log10(range.least));
    for (int i = 0; i < 4 * LENGTH(multiples); i++) {
        const int power = first + i / LENGTH(multiples);
        ADD(script, "%s%de%d", i == 0 ? "" : ", ", multiples[i % LENGTH(multiples)], power);
    }
    ADD(script, ")\n");
}

/* A linear axis starts at zero, so that heights compare as ratios. A front shows differences, which that
 * would hide. */
static void add_value_axis(struct script *script, struct chart_range y)
{
    if (script->chart->is_value_logarithmic) {
        const double margin = pow(y.most / y.least, 0.06);
        y = (struct chart_range){y.least / margin, y.most * margin};
        script_add_logarithmic_tics(script, "y", y);
    } else if (script->chart->kind == CHART_FRONT && y.most > 1.001 * y.least) {
        const double margin = 0.1 * (y.most - y.least);
        y = (struct chart_range){fmax(0, y.least - margin), y.most + margin};
    } else {
        const double margin = script->chart->is_for_print ? 1.1 : 1.05; /* room for a knee or a name */
        y = (struct chart_range){fmin(0, margin * y.least), y.most > 0 ? margin * y.most : 1};
    }
    script->y = y;
    ADD(script, "set yrange [%.9e:%.9e]\n", y.least, y.most);
}

/* Above the chart, it leaves the whole width to the curves. One of many lines would leave them no height. */
static void add_printed_legend(struct script *script)
{
    const struct chart *chart = script->chart;
    if (chart->series.count > MOST_SERIES_ABOVE)
        ADD(script, "set key samplen 2 font \",%.0f\"\n", 0.55 * script->printed.font);
    else
        ADD(script, "set key above left horizontal samplen 2 width -1 font \",%.0f\"\n",
            0.8 * script->printed.font);
}

void script_add_axes(struct script *script)
{
    struct chart_range y = script->values;
    EACH (mark, script->chart->marks)
        range_cover(&y, mark->value);
    EACH (bound, script->chart->bounds)
        for (int i = 0; i < chart_position_count(script->chart); i++)
            range_cover(&y, bound->values[i]);
    if (script->chart->kind == CHART_PARITY) {
        const struct chart_range both = {fmin(script->x.least, y.least) / 1.3,
                                         fmax(script->x.most, y.most) * 1.3};
        ADD(script, "set size square\nset logscale xy %d\nset xrange [%.9e:%.9e]\nset yrange [%.9e:%.9e]\n",
            both.most / both.least > 200 ? 10 : 2, both.least, both.most, both.least, both.most);
    } else {
        add_x_axis(script);
        add_value_axis(script, y);
    }
    ADD(script,
        "set format \"%%g\"\nset tics nomirror\nset border 3\nset key outside right top reverse Left\n"
        "set grid %sytics linetype 1 linecolor rgb \"#e0e0e0\"\n",
        script->chart->categories.count > 0 ? "" : "xtics ");
    if (script->chart->is_for_print)
        add_printed_legend(script);
}
