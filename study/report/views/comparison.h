/* Several mappings of one workload on one platform, side by side. */
#pragma once

#include "study/analysis/basis.h"
#include "study/report/report.h"

struct compared_mapping {
    const char *name;
    struct metrics metrics;
    const struct error *error; /* if not NULL, there are no figures */
};

typedef LIST(struct compared_mapping) compared_list;

void view_comparison(struct report *report, const struct problem *problem, compared_list mappings,
                     const struct basis *basis);

/* Adds one mapping's figures or its error, without its name. */
void record_compared(struct record *row, const struct compared_mapping *mapping);
