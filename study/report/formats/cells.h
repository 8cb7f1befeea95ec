/* A table as people see it: the part that text, Markdown and pages share. */
#pragma once

#include "study/report/report.h"

struct column {
    bool aligns_right;            /* figures do, and texts do not */
    name_list cells;              /* printable: the heading, and then one for each row shown */
    const struct entry **entries; /* by row shown; NULL where the row ends early */
};

struct cells {
    LIST(struct column) columns;
    int row_count;      /* shown */
    int left_out_count; /* by the line limit */
};

struct cells cells_of(const struct table_view *view, struct arena *arena);

const struct record *row_shown(const struct table_view *view, int index);
