/* Markdown. Each line of a report is a paragraph, and a table's title is a heading. */
#include <string.h>

#include "sim/base/text.h"
#include "study/printable.h"
#include "study/report/formats/cells.h"
#include "study/report/formats/formats.h"

const char *markdown_escape(const char *text, struct arena *arena)
{
    text_builder escaped = {0};
    for (const char *at = text_printable(text, arena); *at; at++) {
        if (strchr("<>&", *at)) /* not every Markdown takes a backslash before these */
            text_printf(&escaped, arena, "&#%d;", *at);
        else
            text_printf(&escaped, arena, "%s%c", strchr("\\`*_[]|~#$", *at) ? "\\" : "", *at);
    }
    return text_finish(&escaped, arena);
}

static void add_table(text_builder *text, const struct table_view *view, struct arena *arena)
{
    const struct cells cells = cells_of(view, arena);
    if (view->title)
        text_printf(text, arena, "## %s\n\n", markdown_escape(view->title, arena));
    for (int row = 0; row <= cells.row_count; row++) {
        EACH (column, cells.columns)
            text_printf(text, arena, "| %s ", markdown_escape(column->cells.items[row], arena));
        text_add(text, arena, "|\n");
        if (row > 0)
            continue;
        EACH (column, cells.columns)
            text_add(text, arena, column->aligns_right ? "|--:" : "|---");
        text_add(text, arena, "|\n");
    }
}

const char *markdown_of(const struct report *report)
{
    struct arena *arena = report->arena;
    text_builder text = {0};
    EACH (paragraph, report->paragraphs) {
        if (paragraph->markdown && !*paragraph->markdown)
            continue;
        text_add(&text, arena, text.count > 0 ? "\n" : "");
        if (paragraph->table.table)
            add_table(&text, &paragraph->table, arena);
        else
            text_printf(&text, arena, "%s\n",
                        paragraph->markdown ? paragraph->markdown : markdown_escape(paragraph->line, arena));
    }
    return text_finish(&text, arena);
}
