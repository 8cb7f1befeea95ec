/* A row is a total if its label is a word such as "Total". The last row is also one if each of its numbers is
 * the sum of those above, and its label has no digit. That covers other languages, and spares a layer that is
 * merely called "sum". */
#include "sim/io/csv_totals.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two rows can add up to a third by chance, so a total with no label needs more above it. */
enum { FEWEST_ROWS_IF_LABELLED = 2, FEWEST_ROWS = 4 };

struct csv_totals csv_totals_create(struct csv_table *table, struct arena *arena)
{
    return (struct csv_totals){table, NEW_ARRAY(arena, double, table->column_count), .arena = arena};
}

/* The label is the first cell that is not empty, unless that is a number. */
static const char *label_of(name_list cells)
{
    EACH (cell, cells)
        if (**cell)
            return isdigit((unsigned char)**cell) ? "" : *cell;
    return "";
}

static bool says_total(const char *label)
{
    char word[sizeof "grand totals"] = "";
    const size_t size = strcspn(label, ":");
    for (size_t i = 0; size < sizeof word && i < size; i++)
        word[i] = (char)(label[i] == ' ' ? '-' : tolower((unsigned char)label[i]));
    return words_include("total totals subtotal sub-total grand-total grand-totals", word);
}

static void note_total(const struct csv_totals *totals, const char *label, struct place place)
{
    notes_add(&totals->table->notes, totals->arena, "%s:%d: the row \"%.80s\" is a total, and is left out.",
              place.file, place.line, label);
}

/* Adds the row to the sums, and says whether it equalled them. */
static bool add_row(const struct csv_totals *totals, name_list cells)
{
    int equal_count = 0;
    int number_count = 0;
    for (int i = 0; i < totals->table->column_count; i++) {
        const int position = totals->table->headings[i].position;
        if (totals->table->columns[i].type == COLUMN_TEXT || position == NONE || position >= cells.count ||
            !*cells.items[position])
            continue;
        const double number = strtod(cells.items[position], NULL);
        number_count++;
        equal_count += fabs(number - totals->sums[i]) <= 1e-6 * number;
        totals->sums[i] += number;
    }
    return number_count > 1 && equal_count == number_count;
}

bool csv_totals_take(struct csv_totals *totals, name_list cells, struct place place)
{
    const char *label = label_of(cells);
    totals->label_of_last = NULL;
    if (says_total(label)) {
        note_total(totals, label, place);
        memset(totals->sums, 0, (size_t)totals->table->column_count * sizeof *totals->sums);
        totals->row_count = 0;
        return true;
    }
    if (add_row(totals, cells) && totals->row_count >= (*label ? FEWEST_ROWS_IF_LABELLED : FEWEST_ROWS) &&
        !strpbrk(label, "0123456789"))
        totals->label_of_last = arena_text(totals->arena, label);
    totals->row_count++;
    return false;
}

void csv_totals_finish(struct csv_totals *totals)
{
    struct csv_table *table = totals->table;
    if (totals->label_of_last)
        note_total(totals, totals->label_of_last, table->rows.items[--table->rows.count].place);
}
