/* The accelerators that stay connected as the slowest links are removed, one after another. */
#pragma once

#include "sim/platform/platform.h"

struct cluster {
    int_list accelerators; /* rising */
    /* Whether it is a whole group: one that is left once every link of some speed has gone. */
    bool is_group;
};

typedef LIST(struct cluster) cluster_list;

/* Each cluster comes before those within it: all the accelerators first, and single ones last. Any two are
 * disjoint, or one holds the other. */
cluster_list platform_clusters(const struct platform *platform, struct arena *arena);
