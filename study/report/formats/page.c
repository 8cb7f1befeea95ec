/* A column is as wide as its widest cell among the rows shown. Padding is owed, and written only ahead of
 * text, so that no line ends in spaces. */
#include "study/report/formats/page.h"

#include <stdarg.h>

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"

enum { COLUMN_GAP = 2 };

struct column {
    int width;
    bool aligns_right;
};

void page_line(const struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(page->arena, format, arguments);
    va_end(arguments);
    fprintf(page->stream, "%s\n", text_printable(line, page->arena));
}

void page_blank_line(const struct page *page)
{
    fputc('\n', page->stream);
}

void grid_add(struct grid *grid, const struct grid_row *row)
{
    struct grid_row printable;
    for (int i = 0; i < MOST_COLUMNS; i++)
        printable.cells[i] = row->cells[i] ? text_printable(row->cells[i], grid->page->arena) : "";
    PUSH(grid->page->arena, &grid->rows, printable);
}

static void widen(struct column *columns, const struct grid_row *row)
{
    for (int i = 0; i < MOST_COLUMNS; i++) {
        int width = text_width(row->cells[i]);
        if (width > columns[i].width)
            columns[i].width = width;
    }
}

static void print_row(const struct grid *grid, const struct column *columns, const struct grid_row *row)
{
    int owed = grid->indent;
    for (int i = 0; i < MOST_COLUMNS; i++) {
        int slack = columns[i].width - text_width(row->cells[i]);
        int ahead = columns[i].aligns_right ? slack : 0;
        owed += ahead;
        if (*row->cells[i]) {
            fprintf(grid->page->stream, "%*s%s", owed, "", row->cells[i]);
            owed = 0;
        }
        owed += slack - ahead + COLUMN_GAP;
    }
    fputc('\n', grid->page->stream);
}

void grid_print(const struct grid *grid, int line_limit)
{
    struct column columns[MOST_COLUMNS] = {0};
    struct grid_row titles;
    bool has_titles = false;
    for (int i = 0; i < MOST_COLUMNS; i++) {
        const char *heading = grid->headings.cells[i] ? grid->headings.cells[i] : "";
        columns[i].aligns_right = *heading == '>';
        titles.cells[i] = columns[i].aligns_right ? heading + 1 : heading;
        has_titles = has_titles || *titles.cells[i];
    }
    int shown = grid->rows.count <= line_limit ? grid->rows.count : line_limit - 1;
    widen(columns, &titles);
    for (int i = 0; i < shown; i++)
        widen(columns, &grid->rows.items[i]);
    if (has_titles)
        print_row(grid, columns, &titles);
    for (int i = 0; i < shown; i++)
        print_row(grid, columns, &grid->rows.items[i]);
    if (shown < grid->rows.count)
        page_line(grid->page, "%*sand %s more", grid->indent, "", count_text(grid->rows.count - shown).text);
}
