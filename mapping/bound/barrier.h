/* A barrier is a tensor that must be complete before most of the later work can start. There is one where
 * convolutions end and linear layers begin. It holds only for a batch of one sample. */
#pragma once

#include "sim/workload/workload.h"

struct barrier {
    int tensor; /* or NONE */
    /* By layer: the part of its work that ends before the tensor is complete, and the part that starts
     * after. */
    const double *before, *after;
};

/* Returns the first barrier in the order of the layers. */
struct barrier barrier_find(const struct workload *workload, int accelerator_count, struct arena *arena);
