/* The lower bound on energy. */
#pragma once

#include "mapping/bound/bound.h"
#include "sim/workload/nest.h"

typedef LIST(struct work) work_list;

/* What no mapping in a scope avoids. */
struct unavoidable {
    work_list works; /* of whole layers */
    double latency_s;
    double input_bytes, streamed_bytes; /* from the host, and from the stores */
};

/* Returns the least power that the accelerators and links draw while nothing runs. */
double machine_standing_w(const struct platform *platform);

double energy_bound_j(const struct bound_scope *scope, const struct unavoidable *unavoidable);
