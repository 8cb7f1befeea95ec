/* Recognises the rows in which a spreadsheet adds up its columns, for csv.c. */
#pragma once

#include "sim/io/csv.h"

struct csv_totals {
    struct csv_table *table;
    double *sums; /* by declared column, over the rows since the last total */
    int row_count;
    const char *label_of_last; /* if the last row equals the sums before it; or else NULL */
    struct arena *arena;
};

struct csv_totals csv_totals_create(struct csv_table *table, struct arena *arena);

/* Give it each row in turn. It returns true, and adds a note, if the row's label says that it is a total. */
bool csv_totals_take(struct csv_totals *totals, name_list cells, struct place place);

/* Removes the table's last row, with a note, if its figures show that it is a total. */
void csv_totals_finish(struct csv_totals *totals);
