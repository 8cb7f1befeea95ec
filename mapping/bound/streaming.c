/* A layer streams all its weights or none, and holds them while it runs, beside all resident weights. So each
 * whole tensor is tried as the largest that streams. The larger ones are then resident, and the smaller ones
 * share the room that is left. A tensor that is not whole may stream in any part, and needs no room for
 * it. */
#include "mapping/bound/streaming.h"

#include <math.h>
#include <stdlib.h>

static int larger_first(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a < b) - (a > b);
}

double least_streamed_bytes(weight_use_list weights, double memory_bytes, struct arena *arena)
{
    double *sizes = NEW_ARRAY(arena, double, weights.count);
    int count = 0;
    double all_bytes = 0;
    EACH (weight, weights) {
        all_bytes += weight->bytes;
        if (weight->is_whole)
            sizes[count++] = weight->bytes;
    }
    if (all_bytes <= memory_bytes)
        return 0;
    qsort(sizes, (size_t)count, sizeof *sizes, larger_first);
    double *before = NEW_ARRAY(arena, double, count + 1); /* the sum of the earlier sizes */
    for (int i = 0; i < count; i++)
        before[i + 1] = before[i] + sizes[i];
    /* Either the whole tensors can all stay, or not even the largest can run and no mapping fits. */
    if (before[count] <= memory_bytes || sizes[0] > memory_bytes)
        return all_bytes - memory_bytes;

    double least_bytes = INFINITY;
    int fitting = 0; /* the first smaller tensor that fits in the room */
    for (int largest = 0; largest < count && before[largest + 1] <= memory_bytes; largest++) {
        const double room = memory_bytes - before[largest + 1];
        while (fitting < count && (fitting <= largest || sizes[fitting] > room))
            fitting++;
        least_bytes = fmin(least_bytes,
                           before[fitting] - before[largest] + fmax(0, all_bytes - before[fitting] - room));
    }
    return least_bytes;
}
