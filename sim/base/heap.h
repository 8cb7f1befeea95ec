/* A binary min-heap. Entries are ordered by `key`, and equal keys by the `tie` that the caller gives. */
#pragma once

#include "sim/base/list.h"

struct heap_entry {
    double key;
    int64_t tie;
    void *item;
};

/* A zeroed heap is empty. The least entry is items[0]. */
typedef LIST(struct heap_entry) entry_heap;

void heap_push(entry_heap *heap, struct arena *arena, struct heap_entry entry);
struct heap_entry heap_pop(entry_heap *heap);
