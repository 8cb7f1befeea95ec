/* Splits the text of a table into rows of cells. Set `rest` and `separator` to begin, and free `arena` at the
 * end. */
#pragma once

#include "sim/base/arena.h"
#include "sim/io/names.h"

struct csv_fault {
    const char *cause, *remedy; /* NULL while all is well */
};

struct csv_scanner {
    const char *rest;
    int line; /* the last line that was read */
    unsigned char separator;
    /* The remaining fields describe the current row. */
    struct arena arena;
    name_list cells; /* up to the last that is not empty */
    int seen;        /* counts its cells, empty or not */
    int first_line;
    bool is_ended;
    struct csv_fault fault;
};

/* Moves to the next row that is not empty. Returns false at the end of the text, or at a fault. */
bool csv_next_row(struct csv_scanner *scanner);

/* A line that starts with a spreadsheet's error value, or with a heading "#", is a row and no comment. */
bool csv_is_comment(const char *text);
