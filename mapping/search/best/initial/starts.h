/* Chooses where the default search starts from. A start fixes what the dynamic program does not choose. */
#pragma once

#include "mapping/search/best/subproblem.h"

struct start {
    struct subproblem *subproblem; /* and so the number of micro-batches */
    const int *designs;
    double outline_s; /* for the whole batch */
    bool is_leading;  /* its mappings get alternatives */
};

typedef LIST(struct start) start_list;

struct start start_of(struct subproblem *subproblem, const int *designs);

/* Returns the most promising starts, varied in kind. The budget decides how many, but there is at least
 * one. */
start_list choose_starts(const struct search *search, subproblem_list subproblems);
