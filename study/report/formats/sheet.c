/* Every writer starts from printable text, which has no line ends, and then escapes what its format would
 * act on. */
#include "study/report/formats/sheet.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/quantity.h"
#include "study/report/formats/text.h"

void sheet_start_row(struct sheet *sheet)
{
    PUSH(sheet->arena, &sheet->rows, (cell_list){0});
}

static void add_cell(struct sheet *sheet, struct sheet_cell sheet_cell)
{
    assert(sheet->rows.count > 0);
    PUSH(sheet->arena, &sheet->rows.items[sheet->rows.count - 1], sheet_cell);
}

void sheet_text(struct sheet *sheet, const char *heading, const char *text)
{
    add_cell(sheet, (struct sheet_cell){heading, text});
}

const char *figure_text(enum figure_kind kind, double value, struct arena *arena)
{
    if (!isfinite(value))
        return "-";
    if (kind == FIGURE_TIME)
        return arena_text(arena, time_text(value).text);
    if (kind == FIGURE_SHARE)
        return text_percent(value, 1, arena);
    return arena_printf(arena, kind == FIGURE_RATIO ? "%.2fx" : "%.0f", value);
}

void sheet_figure(struct sheet *sheet, const char *heading, enum figure_kind kind, double value)
{
    add_cell(sheet, (struct sheet_cell){heading, figure_text(kind, value, sheet->arena), kind, value});
}

/* A grid takes a leading ">" as its own mark, so a text column whose heading has one is indented. */
static const char *grid_heading(const struct sheet_cell *sheet_cell, struct arena *arena)
{
    const char *plain = *sheet_cell->heading == '>' ? " " : "";
    return arena_printf(arena, "%s%s", sheet_cell->kind == FIGURE_NONE ? plain : ">",
                        text_printable(sheet_cell->heading, arena));
}

static void print_band(const struct sheet *sheet, int first, const struct page *page)
{
    struct grid grid = {.page = page, .indent = 2};
    EACH (row, sheet->rows) {
        struct grid_row line = {0};
        for (int i = 0; i < MOST_COLUMNS && first + i - 1 < row->count; i++) {
            const struct sheet_cell *sheet_cell = &row->items[i == 0 ? 0 : first + i - 1];
            line.cells[i] = sheet_cell->text;
            if (row == sheet->rows.items)
                grid.headings.cells[i] = grid_heading(sheet_cell, page->arena);
        }
        grid_add(&grid, &line);
    }
    grid_print(&grid, ALL_ROWS);
}

void sheet_print(const struct sheet *sheet, const struct page *page)
{
    page_line(page, "%s", sheet->title);
    print_band(sheet, 1, page);
    for (int first = MOST_COLUMNS; first < sheet->rows.items[0].count; first += MOST_COLUMNS - 1) {
        page_blank_line(page);
        print_band(sheet, first, page);
    }
}

const char *markdown_text(const char *text, struct arena *arena)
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

const char *sheet_markdown(const struct sheet *sheet)
{
    struct arena *arena = sheet->arena;
    text_builder text = {0};
    EACH (sheet_cell, sheet->rows.items[0])
        text_printf(&text, arena, "| %s ", markdown_text(sheet_cell->heading, arena));
    text_add(&text, arena, "|\n");
    EACH (sheet_cell, sheet->rows.items[0])
        text_add(&text, arena, sheet_cell->kind == FIGURE_NONE ? "|---" : "|--:");
    text_add(&text, arena, "|\n");
    EACH (row, sheet->rows) {
        EACH (sheet_cell, *row)
            text_printf(&text, arena, "| %s ", markdown_text(sheet_cell->text, arena));
        text_add(&text, arena, "|\n");
    }
    return text_finish(&text, arena);
}

/* Between two `quote` marks, each of which is spelt `spelling` within. */
static const char *quoted(const char *text, char quote, const char *spelling, struct arena *arena)
{
    text_builder result = {0};
    for (const char *at = text; *at; at++)
        text_add_bytes(&result, arena, *at == quote ? spelling : at, *at == quote ? strlen(spelling) : 1);
    return arena_printf(arena, "%c%s%c", quote, text_finish(&result, arena), quote);
}

/* A spreadsheet runs a field that starts like a formula, quoted or not; an apostrophe makes it text. */
static const char *csv_text(const char *text, struct arena *arena)
{
    const char *field = text_printable(text, arena);
    const char first = field[strspn(field, " ")];
    if (first && strchr("=+-@", first))
        field = arena_printf(arena, "'%s", field);
    return strpbrk(field, ",;\"") ? quoted(field, '"', "\"\"", arena) : field;
}

static const char *csv_field(const struct sheet_cell *sheet_cell, struct arena *arena)
{
    if (sheet_cell->kind == FIGURE_NONE)
        return csv_text(sheet_cell->text, arena);
    return isfinite(sheet_cell->value) ? arena_printf(arena, "%.10g", sheet_cell->value) : "";
}

const char *sheet_csv(const struct sheet *sheet)
{
    struct arena *arena = sheet->arena;
    text_builder text = {0};
    name_list fields = {0};
    EACH (sheet_cell, sheet->rows.items[0])
        PUSH(arena, &fields, csv_text(sheet_cell->heading, arena));
    text_printf(&text, arena, "%s\n", names_join(fields, ",", arena));
    EACH (row, sheet->rows) {
        fields.count = 0;
        EACH (sheet_cell, *row)
            PUSH(arena, &fields, csv_field(sheet_cell, arena));
        text_printf(&text, arena, "%s\n", names_join(fields, ",", arena));
    }
    return text_finish(&text, arena);
}

static bool is_plain_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_./=+,:", *at))
            return false;
    return *word != '\0';
}

const char *shell_line(name_list words, struct arena *arena)
{
    name_list spelt = {0};
    EACH (word, words)
        PUSH(arena, &spelt, is_plain_word(*word) ? *word : quoted(*word, '\'', "'\\''", arena));
    return names_join(spelt, " ", arena);
}
