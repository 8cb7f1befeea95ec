/* Turns a chart into a picture file. The script that draws it is written in script/. */
#include "study/report/formats/chart.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "study/printable.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/script/script.h"

static const struct picture_format {
    const char *extension, *terminal;
    double width, height;
    const char *unit; /* of those; "" for pixels */
    int font_size;
    struct print_sizes printed;
} picture_formats[] = {
    {".svg", "svg", 960, 560, "", 13, {22, 0.6}},
    {".png", "pngcairo", 960, 560, "", 11, {17, 1}},
    {".pdf", "pdfcairo", 8, 4.67, "in", 12, {20, 0.9}},
};

/* The script draws on standard output. A chart of strips is as high as they need. */
static const char *script_finish(struct script *script, const struct picture_format *format)
{
    const struct chart *chart = script->chart;
    const bool has_strips = chart->kind == CHART_STRIPS;
    const double height = has_strips ? fmin(0.27 + 0.11 * chart->categories.count, 2) : 1;
    ADD(script,
        "set encoding utf8\nset terminal %s size %g%s,%g%s font \"sans,%d\" noenhanced background "
        "\"white\"\n",
        format->terminal, format->width, format->unit,
        *format->unit ? height * format->height : round(height * format->height), format->unit,
        chart->is_for_print ? format->printed.font : format->font_size + (has_strips ? 3 : 0));
    script->printed = format->printed;
    add_label(script, "title", chart->title);
    add_label(script, "xlabel", chart->x_label);
    script_add_plot(script);
    return text_finish(&script->text, script->arena);
}

static const struct picture_format *find_format(const char *path, struct error *error)
{
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < LENGTH(picture_formats); i++)
        if (strcasecmp(extension, picture_formats[i].extension) == 0)
            return &picture_formats[i];
    error_set_at(error, (struct place){path},
                 "this names no kind of picture; end the name in .svg, .png or .pdf");
    return NULL;
}

bool chart_check_path(const char *path, struct error *error)
{
    return find_format(path, error) && file_check_writable(path, error);
}

bool chart_draw(const struct chart *chart, const char *path, const char **note, struct arena *arena,
                struct error *error)
{
    const struct picture_format *format = find_format(path, error);
    struct script script = script_start(chart, "$data", arena);
    const char *reason = "no point has a value";
    *note = NULL;
    ADD(&script, "$data << END\n%sEND\n", script_data(&script));
    if (!format || (script.values.least <= script.values.most &&
                    !gnuplot_draw(script_finish(&script, format), path, &reason, arena, error)))
        return false;
    if (reason)
        *note = arena_printf(arena, "No plot was drawn to %s: %s.", text_printable(path, arena), reason);
    return true;
}

bool chart_save(const struct chart *chart, const char *folder, const char *name, const char **note,
                struct arena *arena, struct error *error)
{
    const char *picture = arena_printf(arena, "%s/%s.svg", folder, name);
    struct script script = script_start(chart, arena_printf(arena, "\"%s.dat\"", name), arena);
    const char *data = arena_printf(
        arena, "# The category's number, then one column for each series. The script names them.\n%s",
        script_data(&script));
    ADD(&script, "# To redraw, run `gnuplot %s.gp` in this folder.\nset output \"%s.svg\"\n", name, name);
    *note = NULL;
    if (!folder_write(folder, arena_printf(arena, "%s.dat", name), data, arena, error) ||
        !folder_write(folder, arena_printf(arena, "%s.gp", name), script_finish(&script, &picture_formats[0]),
                      arena, error) ||
        !chart_draw(chart, picture, note, arena, error))
        return false;
    if (*note)
        unlink(picture);
    return true;
}
