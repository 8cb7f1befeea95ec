/* A table as people see it: the part that the text and Markdown formats share. */
#pragma once

#include "study/report/report.h"

struct column {
    bool aligns_right; /* figures do, and texts do not */
    name_list cells;   /* printable: the heading, and then one for each row shown */
};

struct cells {
    LIST(struct column) columns;
    int row_count;      /* shown */
    int left_out_count; /* by the line limit */
};

struct cells cells_of(const struct table_view *view, struct arena *arena);
