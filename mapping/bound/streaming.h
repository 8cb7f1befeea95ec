/* Bounds the bytes of weights that a mapping must stream in order to fit in memory. */
#pragma once

#include "sim/base/list.h"

struct weight_use {
    double bytes;  /* that some layer reads */
    bool is_whole; /* each of its readers holds all those bytes at once */
};

typedef LIST(struct weight_use) weight_use_list;

/* `memory_bytes` is that of all accelerators together. */
double least_streamed_bytes(weight_use_list weights, double memory_bytes, struct arena *arena);
