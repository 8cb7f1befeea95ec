/* Implements the heap. Pushing and popping move a hole along one path, and write the entry only once. */
#include "sim/base/heap.h"

#include <assert.h>

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

void heap_push(entry_heap *heap, struct arena *arena, struct heap_entry entry)
{
    PUSH(arena, heap, entry);
    int hole = heap->count - 1;
    for (; hole > 0 && precedes(&entry, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = entry;
}

struct heap_entry heap_pop(entry_heap *heap)
{
    assert(heap->count > 0);
    const struct heap_entry least = heap->items[0];
    const struct heap_entry last = heap->items[--heap->count];
    int hole = 0;
    for (int child = 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count && precedes(&heap->items[child + 1], &heap->items[child]))
            child++;
        if (!precedes(&heap->items[child], &last))
            break;
        heap->items[hole] = heap->items[child];
        hole = child;
    }
    heap->items[hole] = last;
    return least;
}
