/* The parameters of the `gpu` design model, for those who fit them. docs/designs.md explains each. */
#pragma once

#include "sim/platform/designs/model.h"

/* A kind of kernel that only streams its bytes. */
struct gpu_stream {
    double launch_s;
    double efficiency; /* of the memory's bandwidth */
};

struct gpu {
    /* From the data sheet. The peaks are operations a second; `peak` is that of 16-bit floats. */
    int64_t multiprocessors;
    double peak, peak_fp64, peak_fp32, peak_tf32, peak_fp8, peak_int8;
    double memory_bytes_per_s;
    int64_t cache_bytes;

    /* Fitted on timings of products. */
    double launch_s;
    double tensor_efficiency, plain_efficiency; /* of the peak, on tensor cores and off them */
    double memory_efficiency;
    double load_bytes_per_s, store_bytes_per_s; /* of one multiprocessor */
    double step_s;                              /* the least for one step along the sum */
    double wave_s, split_s;
    double tail_share;    /* of the last wave's idle part, what is paid for */
    double exposed_share; /* of the shorter of two overlapped times, when they are equal */
    double winograd_gain, stride_cost;

    /* Fitted on timings of operators without MACs. */
    struct gpu_stream vector, activation, norm;
    double cache_share; /* of their time, what is saved when all fits in the cache */

    double attention_efficiency; /* against a plain product's rate */

    /* Of the software stack. */
    double product_factor, vector_factor, accumulation;
};

/* The kernel alone, as a benchmark times it: nothing of the software stack counts. */
double gpu_kernel_s(const struct gpu *gpu, const struct work *work);
