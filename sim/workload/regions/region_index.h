/* An index finds which of many regions of one tensor meet a given region, without trying them all. */
#pragma once

#include "sim/base/list.h"
#include "sim/workload/regions/region.h"

/* Returns the least span that holds the region along an axis. For an empty region it ends before it
 * begins. */
struct span region_extent(struct region region, int axis);

struct region_index;

/* The index borrows the regions, which must outlive it. */
const struct region_index *region_index_create(const struct region *regions, int count, struct arena *arena);

/* Returns the numbers of the regions that share an element with `region`, in rising order. */
int_list region_index_find(const struct region_index *index, struct region region, struct arena *arena);
