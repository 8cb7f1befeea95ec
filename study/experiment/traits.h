/* What mappings have in common, for claims such as "early layers are cut on H and W". */
#pragma once

#include "mapping/mapping.h"

enum depth { DEPTH_EARLY, DEPTH_LATE, DEPTH_COUNT }; /* the first and last third of the convolutions */

/* Sums over mappings. A convolution is a layer with MACs and more than one output row or column. */
struct traits {
    int layers[DEPTH_COUNT];
    int cut_on_space[DEPTH_COUNT];    /* with an exclusive cut of H or W */
    int cut_on_channels[DEPTH_COUNT]; /* of Cout, Cin or groups; a layer may count as both */
    double macs;
    double *design_macs; /* by design; a layer's MACs are shared evenly among its accelerators */
};

struct traits traits_create(const struct platform *platform, struct arena *arena);
void traits_add(struct traits *traits, const struct mapping *mapping, struct arena *scratch);

/* The time of all layers with MACs, each whole, on one accelerator of this design. */
double workload_time_s(const struct workload *workload, const struct design *design, struct arena *scratch);

/* The share of the MACs that lies in convolutions with a 1x1 kernel. */
double workload_pointwise_share(const struct workload *workload, struct arena *scratch);
