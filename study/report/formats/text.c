/* Text for a terminal. A column is as wide as its widest cell. A table of many columns is printed in bands,
 * each of which repeats the first column. */
#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "study/printable.h"
#include "study/report/formats/cells.h"
#include "study/report/formats/formats.h"

enum { COLUMN_GAP = 2, INDENT = 2, BAND_COLUMNS = 10 };

/* Prints the first column, and those from `first` on that the band has room for. Padding is owed, and is
 * written only ahead of text, so that no line ends in spaces. */
static void print_band(const struct cells *cells, int first, int indent, FILE *stream)
{
    const int count = (int)min_int64(BAND_COLUMNS, 1 + cells->columns.count - first);
    const struct column *columns[BAND_COLUMNS] = {0};
    int widths[BAND_COLUMNS] = {0};
    bool has_headings = false;
    for (int c = 0; c < count; c++) {
        columns[c] = &cells->columns.items[c == 0 ? 0 : first + c - 1];
        has_headings = has_headings || *columns[c]->cells.items[0];
        EACH (cell, columns[c]->cells)
            widths[c] = (int)max_int64(widths[c], text_width(*cell));
    }
    for (int row = has_headings ? 0 : 1; row <= cells->row_count; row++) {
        int owed = indent;
        for (int c = 0; c < count; c++) {
            const char *cell = columns[c]->cells.items[row];
            const int slack = widths[c] - text_width(cell);
            const int ahead = columns[c]->aligns_right ? slack : 0;
            owed += ahead;
            if (*cell) {
                fprintf(stream, "%*s%s", owed, "", cell);
                owed = 0;
            }
            owed += slack - ahead + COLUMN_GAP;
        }
        fputc('\n', stream);
    }
}

static void print_table(const struct table_view *view, FILE *stream, struct arena *arena)
{
    const struct cells cells = cells_of(view, arena);
    const int indent = view->title || view->is_indented ? INDENT : 0;
    if (view->title)
        fprintf(stream, "%s\n", text_printable(view->title, arena));
    print_band(&cells, 1, indent, stream);
    for (int first = BAND_COLUMNS; first < cells.columns.count; first += BAND_COLUMNS - 1) {
        fputc('\n', stream);
        print_band(&cells, first, indent, stream);
    }
    if (cells.left_out_count > 0)
        fprintf(stream, "%*sand %s more\n", indent, "", count_text(cells.left_out_count).text);
}

void text_print(const struct report *report, FILE *stream)
{
    EACH (paragraph, report->paragraphs) {
        if (paragraph->table.table)
            print_table(&paragraph->table, stream, report->arena);
        else if (paragraph->line)
            fprintf(stream, "%s\n", text_printable(paragraph->line, report->arena));
    }
    EACH (note, report->notes)
        fprintf(stream, "%sNote: %s\n", note == report->notes.items ? "\n" : "",
                text_printable(*note, report->arena));
}
