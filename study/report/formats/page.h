/* Text for people: lines, and tables with aligned columns. All of it passes through text_printable, so no
 * report need think about what a name holds. Write errors stay in the stream, for whoever closes it.
 *
 *     struct grid grid = GRID(page, "Link", ">Bytes");
 *     GRID_ROW(&grid, name, size_text(bytes).text);
 *     grid_print(&grid, ALL_ROWS);
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "sim/io/names.h"

struct page {
    FILE *stream;
    struct arena *arena;
};

void page_line(const struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_blank_line(const struct page *page);

enum { MOST_COLUMNS = 10, ALL_ROWS = INT_MAX };

struct grid_row {
    const char *cells[MOST_COLUMNS]; /* NULL is empty */
};

struct grid {
    const struct page *page;
    struct grid_row headings; /* one that starts with ">" aligns its column right; all empty: no line */
    LIST(struct grid_row) rows;
    int indent;
};

/* Copies the cells. */
void grid_add(struct grid *grid, const struct grid_row *row);

/* At most `line_limit` lines below the headings; where rows are left out, the last says how many. */
void grid_print(const struct grid *grid, int line_limit);

#define GRID(on, ...) ((struct grid){.page = (on), .headings = {{__VA_ARGS__}}})
#define GRID_ROW(grid, ...) grid_add((grid), &(const struct grid_row){{__VA_ARGS__}})
