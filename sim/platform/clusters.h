/* Finds well-connected clusters of accelerators, which searches use as sets. They are the components that
 * appear as links are removed one by one, the slowest first. */
#pragma once

#include "sim/platform/platform.h"

struct cluster {
    int_list accelerators; /* in ascending order */
    /* A group is a cluster that remains once all links up to some speed are gone, such as a server. */
    bool is_group;
};

typedef LIST(struct cluster) cluster_list;

/* Each cluster comes before those within it: all the accelerators first, and single ones last. Any two are
 * disjoint, or one holds the other. */
cluster_list platform_clusters(const struct platform *platform, struct arena *arena);

/* Returns the largest groups of several accelerators short of the whole platform, in their order. */
cluster_list platform_groups(const struct platform *platform, struct arena *arena);

/* The groups are those of `layout`, which has the same accelerators and may differ in its bandwidths. */
void platform_set_conventions(struct platform *platform, struct conventions conventions,
                              const struct platform *layout, struct arena *arena);

/* Says whether the conventions let these accelerators form a set. */
bool platform_allows_set(const struct platform *platform, int_list accelerators);
