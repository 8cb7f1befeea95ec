/* Rough figures of a workload on any pool of accelerators, for choosing among thousands of pools. */
#pragma once

#include "mapping/search/search.h"

struct rough_model;

/* It borrows the workload and the platform. */
struct rough_model *rough_model_create(const struct workload *workload, const struct platform *platform,
                                       struct arena *arena);
void rough_model_free(struct rough_model *model);

struct rough_figures {
    double latency_s; /* of the best outline, with ample memory */
    double work_s;    /* if the work were divided perfectly */
    double energy_j;  /* of the work so divided, beyond the standing power */
};

/* `pool` is in ascending order, and `designs` gives each of its accelerators one. */
struct rough_figures rough_figures_of(struct rough_model *model, int_list pool, const int *designs);
