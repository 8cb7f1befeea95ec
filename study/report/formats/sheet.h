/* A table that is built once and written as text, Markdown or CSV. In each, a user's text stays text.
 *
 *     struct sheet sheet = {"Latencies", arena};
 *     sheet_start_row(&sheet);
 *     sheet_text(&sheet, "Network", name);
 *     sheet_figure(&sheet, "Latency", FIGURE_TIME, latency_s);
 *
 * The first row's headings are the table's, and every row has as many cells.
 */
#pragma once

#include "study/report/formats/page.h"

/* How people see a figure. CSV has the bare number: seconds, or a fraction. */
enum figure_kind { FIGURE_NONE, FIGURE_TIME, FIGURE_SHARE, FIGURE_RATIO, FIGURE_COUNT };

struct sheet_cell {
    const char *heading;
    const char *text;
    enum figure_kind kind; /* FIGURE_NONE for text */
    double value;          /* one that is not finite shows as "-", and in CSV as nothing */
};

typedef LIST(struct sheet_cell) cell_list;

struct sheet {
    const char *title;
    struct arena *arena;
    LIST(cell_list) rows;
};

void sheet_start_row(struct sheet *sheet);
void sheet_text(struct sheet *sheet, const char *heading, const char *text); /* borrows both */
void sheet_figure(struct sheet *sheet, const char *heading, enum figure_kind kind, double value);

const char *figure_text(enum figure_kind kind, double value, struct arena *arena);

/* These three need a row or more. A table too wide for a grid is printed in bands, each with the first
 * column. Only sheet_print shows the title. */
void sheet_print(const struct sheet *sheet, const struct page *page);
const char *sheet_markdown(const struct sheet *sheet);
const char *sheet_csv(const struct sheet *sheet);

/* Text that Markdown shows as it is, in a table or out of one. */
const char *markdown_text(const char *text, struct arena *arena);

/* A line that a POSIX shell splits into exactly these words. */
const char *shell_line(name_list words, struct arena *arena);
