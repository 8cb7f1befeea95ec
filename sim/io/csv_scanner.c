/* libcsv is fed a line at a time, so that rows know their lines. Comments and empty rows are skipped. */
#include "sim/io/csv_scanner.h"

#include <csv.h>
#include <string.h>

#include "sim/base/text.h"

enum { MOST_CELLS = 16384, MOST_ROW_BYTES = 1 << 20 };

/* Trims a cell, and turns each run of spaces within it into one plain space. */
static char *trimmed(const char *text, struct arena *arena)
{
    char *start = arena_text(arena, text);
    char *end = start;
    text_skip_spaces(&text);
    while (*text) {
        *end++ = *text++;
        if (text_skip_spaces(&text) && *text)
            *end++ = ' ';
    }
    *end = '\0';
    return start;
}

static void take_cell(void *bytes, size_t size, void *context)
{
    struct csv_scanner *scanner = context;
    const int position = scanner->seen++;
    const char *cell = size > 0 ? trimmed(bytes, &scanner->arena) : "";
    if (!cell[0])
        return;
    if (position >= MOST_CELLS) {
        scanner->fault = (struct csv_fault){"this row has too many cells", "keep it to 16,384"};
        return;
    }
    while (scanner->cells.count < position)
        PUSH(&scanner->arena, &scanner->cells, "");
    PUSH(&scanner->arena, &scanner->cells, cell);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct csv_scanner *)context)->is_ended = true;
}

bool csv_is_comment(const char *text)
{
    static const char *const cells[] = {"#N/A",  "#REF!",  "#DIV/0!", "#VALUE!", "#NAME?",
                                        "#NUM!", "#NULL!", "#,",      "#;"};
    text_skip_spaces(&text);
    for (int i = 0; i < LENGTH(cells); i++)
        if (text_skip(&text, cells[i]))
            return false;
    return text_skip(&text, "#") || text_skip(&text, "//");
}

static size_t take_line(struct csv_scanner *scanner)
{
    const char *start = scanner->rest;
    const char *end = strchrnul(start, '\n');
    scanner->rest = end + (*end == '\n');
    scanner->line++;
    return (size_t)(scanner->rest - start);
}

static void parse_row(struct csv_scanner *scanner)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, scanner->separator);
    csv_set_blk_size(&parser, 4096);
    const char *start = scanner->rest;
    while (*scanner->rest && !scanner->is_ended && !scanner->fault.cause) {
        const char *line = scanner->rest;
        const size_t size = take_line(scanner);
        if (scanner->rest - start > MOST_ROW_BYTES ||
            csv_parse(&parser, line, size, take_cell, end_row, scanner) != size)
            scanner->fault =
                (struct csv_fault){"this row is too long", "close its quotes, and keep it under 1 MiB"};
    }
    if (!scanner->is_ended && !scanner->fault.cause) {
        /* The row goes on after a line end only if a quote is still open. */
        csv_parse(&parser, "\n", 1, take_cell, end_row, scanner);
        if (!scanner->is_ended)
            scanner->fault = (struct csv_fault){"a quote in this row is never closed",
                                                "close it, and double any quote within"};
    }
    csv_free(&parser);
}

bool csv_next_row(struct csv_scanner *scanner)
{
    while (*scanner->rest && !scanner->fault.cause) {
        if (*scanner->rest == '\n' || csv_is_comment(scanner->rest)) {
            take_line(scanner);
            continue;
        }
        arena_clear(&scanner->arena);
        scanner->cells = (name_list){0};
        scanner->seen = 0;
        scanner->is_ended = false;
        scanner->first_line = scanner->line + 1;
        parse_row(scanner);
        if (scanner->cells.count > 0 && !scanner->fault.cause)
            return true;
    }
    return false;
}
