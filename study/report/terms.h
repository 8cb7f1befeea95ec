/* What the labels of reports mean, in one line each. A page explains those that it shows. */
#pragma once

struct explained_term {
    const char *name; /* a row's label, a column's heading or an entry of a legend, as it is shown */
    const char *meaning;
};

extern const struct explained_term explained_terms[]; /* ends with a row that has no name */
