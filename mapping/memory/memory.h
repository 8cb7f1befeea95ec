/* Peak memory. Layers are taken in the workload's order: a tensor lives on an accelerator from its
 * producer's turn, when it may arrive, to that of its last reader. */
#pragma once

#include "mapping/mapping.h"

struct plan;

/* One accelerator at its peak. The parts add up to `peak_bytes`. */
struct memory_use {
    int64_t peak_bytes;
    int64_t weight_bytes;     /* resident */
    int64_t activation_bytes; /* inputs and outputs too */
    int64_t buffer_bytes;     /* streamed weights, shared shards in transit, partial sums */
    int64_t gradient_bytes;   /* of the weights */
    int64_t optimizer_bytes;
    int microbatches; /* in training: the most whose activations it holds at once, counting each stage */
    int layer;        /* whose turn it is, or NONE on an accelerator that holds nothing */
};

/* One for each accelerator. */
const struct memory_use *memory_measure(const struct plan *plan, struct arena *arena);

/* What memory_measure does for a training step, where the schedule decides how long activations live. */
const struct memory_use *memory_measure_inference(const struct plan *plan, struct arena *arena);
const struct memory_use *memory_measure_training(const struct plan *plan, struct arena *arena);

/* An ERROR_NO_ANSWER names the accelerator that is furthest over, the layer, and the bytes needed and there.
 */
bool memory_fits(const struct mapping *mapping, const struct memory_use *uses, struct error *error);

/* By how many bytes the fullest accelerator is over; zero or less if all fit. */
int64_t memory_excess(const struct platform *platform, const struct memory_use *uses, int *accelerator);

/* The accelerator whose peak is the largest share of its memory. Its peak is the one that results report. */
int memory_fullest(const struct platform *platform, const struct memory_use *uses);
