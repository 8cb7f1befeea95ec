/* Reads the cells of a row into the fields of a struct. A number is first rewritten with a decimal point. It
 * is refused if its comma or point might separate thousands. */
#include "sim/io/csv_cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/csv.h"
#include "sim/io/quantity.h"

enum { MOST_NUMBER_BYTES = 80 };

struct cell {
    const char *text;
    const struct csv_heading *heading;
    struct place place;
    struct error *error;
    char number[MOST_NUMBER_BYTES + 8]; /* the text with a decimal point, and room for a unit */
};

static bool may_group_thousands(const char *text, char mark)
{
    const size_t whole = text_count_digits(text);
    return whole >= 1 && whole <= 3 && text[0] != '0' && text[whole] == mark &&
           text_count_digits(text + whole + 1) == 3 && text[whole + 4] != 'e' && text[whole + 4] != 'E';
}

bool cell_has_decimal_comma(const char *cell)
{
    const char *mark = cell + text_count_digits(cell);
    return *mark == ',' && text_count_digits(mark + 1) > 0 && !strpbrk(mark + 1, ",.") &&
           !may_group_thousands(cell, ',');
}

static bool refuse(const struct cell *cell, const char *fault, const char *remedy)
{
    return FAIL_AT(cell->error, cell->place, "\"%.80s\" in the column \"%.80s\" %s; %s", cell->text,
                   cell->heading->text, fault, remedy);
}

static bool rewrite_number(struct cell *cell, bool is_whole, bool has_decimal_commas)
{
    const char *text = cell->text + (cell->text[0] == '+');
    if (strlen(text) > MOST_NUMBER_BYTES)
        return refuse(cell, "is too long", "write a number");
    if ((may_group_thousands(text, ',') && (is_whole || !has_decimal_commas)) ||
        (may_group_thousands(text, '.') && (is_whole || has_decimal_commas)))
        return refuse(cell, "could have decimals or thousands",
                      "write no mark for thousands, and one kind of mark for decimals, as in 1234.5");
    snprintf(cell->number, sizeof cell->number, "%s", text);
    char *comma = strchr(cell->number, ',');
    if (comma)
        *comma = '.';
    return true;
}

/* The characters are checked too, as strtod alone would also take "nan", "0x10" and a minus sign. */
static bool parse_number(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return text[0] != '-' && text[strspn(text, "0123456789.eE+-")] == '\0' && end != text && *end == '\0' &&
           isfinite(*value);
}

/* Spreadsheets also write whole numbers as 64.0 and 1E+05. */
static bool read_whole(const struct cell *cell, int64_t least, int64_t *whole)
{
    double value = 0;
    if (!parse_number(cell->number, &value) || value != floor(value) || value < (double)least)
        return least > 0 ? refuse(cell, "is not a count", "write a whole number, 1 or more")
                         : refuse(cell, "is not a whole number", "write one, 0 or more");
    if (value >= 0x1p53)
        return refuse(cell, "is too large", "keep it under 2^53");
    *whole = (int64_t)value;
    return true;
}

static bool read_quantity(struct cell *cell, enum quantity_kind kind, double *value)
{
    double bare = 0;
    if (parse_number(cell->number, &bare)) {
        if (!cell->heading->unit[0])
            return refuse(cell, "has no unit",
                          kind == QUANTITY_TIME
                              ? "write one in the cell, as 2.5ms, or in the heading, as time_ms"
                              : "write one in the cell, as 2.5uJ, or in the heading, as energy_uJ");
        const size_t length = strlen(cell->number);
        snprintf(cell->number + length, sizeof cell->number - length, "%s", cell->heading->unit);
    }
    return quantity_parse(cell->number, kind, cell->heading->text, cell->place, value, cell->error);
}

static bool read_cell(struct cell *cell, enum column_type type, bool has_decimal_commas, void *field)
{
    if (strchr(cell->text, '\n'))
        return refuse(cell, "runs over several lines", "close its quote");
    if (type == COLUMN_TEXT) {
        *(const char **)field = cell->text;
        return true;
    }
    const bool is_whole = type == COLUMN_COUNT || type == COLUMN_WHOLE;
    if (!rewrite_number(cell, is_whole, has_decimal_commas))
        return false;
    if (type == COLUMN_NUMBER)
        return parse_number(cell->number, field) ||
               refuse(cell, "is not a number", "write one, 0 or more, without a unit");
    return is_whole ? read_whole(cell, type == COLUMN_COUNT, field)
                    : read_quantity(cell, type == COLUMN_TIME ? QUANTITY_TIME : QUANTITY_ENERGY, field);
}

bool csv_read_row(const struct csv_table *table, const struct csv_row *row, void *fields, struct error *error)
{
    for (int i = 0; i < table->column_count; i++) {
        const struct csv_column *column = &table->columns[i];
        struct cell cell = {row->cells[i], &table->headings[i], row->place, error};
        if (!cell.text[0] && column->required)
            return FAIL_AT(error, row->place, "the column \"%.80s\" is empty in this row; fill it in",
                           cell.heading->text);
        if (cell.text[0] &&
            !read_cell(&cell, column->type, table->has_decimal_commas, (char *)fields + column->offset))
            return false;
    }
    return true;
}
