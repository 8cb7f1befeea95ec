/* Reads tables as people save them: any encoding of file_read_text; commas, semicolons or tabs; quotes;
 * blank rows, titles, and comments after # or //. Columns are found by their headings. Other columns, titles
 * below the headings and a spreadsheet's totals are left out, and named in the table's notes.
 *
 *     static const struct csv_column columns[] = {
 *         {"bytes|size", COLUMN_COUNT, offsetof(struct sample, bytes), .required = true},
 *         {"time", COLUMN_TIME, offsetof(struct sample, time_s), .required = true},
 *         {0},
 *     };
 *     const struct csv_table *table = csv_read_file(path, columns, arena, error);
 *     EACH (row, table->rows) {
 *         struct sample sample = {0};
 *         if (!csv_read_row(table, row, &sample, error))
 *             return false;
 *     }
 *
 * A comma in a number marks decimals. "1,234" could also be a thousand, so it is refused unless another
 * number of the table, such as "0,5", settles that; "1.234" is then refused in its turn. */
#pragma once

#include <stddef.h>

#include "sim/io/file.h"
#include "sim/io/notes.h"

/* Each comment gives the C type of the field that such a column fills. */
enum column_type {
    COLUMN_TEXT,    /* const char *, which lives in the table's arena */
    COLUMN_COUNT,   /* int64_t, 1 or more */
    COLUMN_WHOLE,   /* int64_t, 0 or more */
    COLUMN_NUMBER,  /* double, 0 or more */
    COLUMN_TIME,    /* double, seconds; the unit is in the heading, as in "Time (us)", or in the cell */
    COLUMN_ENERGY,  /* double, joules; the unit is given as for a time */
    COLUMN_IGNORED, /* none: any number of columns with these headings, which are known not to matter */
};

struct csv_column {
    /* The headings that the column may have, best first, separated by |. NULL ends the list of columns. Case,
     * spaces, brackets, _ and - are ignored. A heading that fits two columns goes to the earlier one. */
    const char *names;
    enum column_type type;
    size_t offset;
    bool required; /* if not, an absent column or an empty cell leaves the field as it was */
};

struct csv_row {
    struct place place;
    const char **cells; /* one for each declared column, trimmed; "" where there is none */
};

struct csv_heading {
    const char *text; /* as written; NULL if the file lacks the column */
    const char *unit; /* the unit that the heading of a time or an energy states, or "" */
    int position;     /* its index among the cells of a row, or NONE */
};

struct csv_table {
    const struct csv_column *columns;
    int column_count;
    struct place place;           /* the line of the headings */
    struct csv_heading *headings; /* one for each declared column */
    LIST(struct csv_row) rows;    /* one or more */
    name_list notes;
    bool has_decimal_commas;
};

/* Read a table. Its headings are the first row, within the first 200, that has every required column. The
 * table borrows `columns`. `text` must be as file_read_text gives it. */
struct csv_table *csv_read_file(const char *path, const struct csv_column *columns, struct arena *arena,
                                struct error *error);
struct csv_table *csv_read_text(const char *text, const char *file_name, const struct csv_column *columns,
                                struct arena *arena, struct error *error);

/* Fills the struct that the columns' offsets refer to. An error names the line, the column and the cell. */
bool csv_read_row(const struct csv_table *table, const struct csv_row *row, void *fields,
                  struct error *error);

/* Returns the largest number of required columns that any one row names. `start` is the first bytes of a
 * file, not yet decoded. Readers use this to tell formats apart. */
int csv_count_headings(struct file_text start, const struct csv_column *columns, struct arena *scratch);
