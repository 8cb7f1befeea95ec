/* Finds which of many regions of one tensor meet another, without trying them all. */
#pragma once

#include "sim/base/list.h"
#include "sim/workload/regions/region.h"

/* The least span that holds the region along an axis. Of an empty region, it ends before it begins. */
struct span region_extent(struct region region, int axis);

struct region_index;

/* Borrows the regions. */
const struct region_index *region_index_create(const struct region *regions, int count, struct arena *arena);

/* The numbers of those that share an element with `region`, rising. */
int_list region_index_find(const struct region_index *index, struct region region, struct arena *arena);
