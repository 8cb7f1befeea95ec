/* The parameters of the `gpu` design model. They are public so that calibration can fit them. */
#pragma once

#include "sim/platform/designs/model.h"

/* The parameters of a kind of kernel that only streams its bytes. */
struct gpu_stream {
    double launch_s;
    double efficiency; /* the share of the memory's bandwidth that it achieves */
};

struct gpu {
    /* These come from the data sheet. The peaks are operations a second; `peak` is that of 16-bit floats. */
    int64_t multiprocessors;
    double peak, peak_fp64, peak_fp32, peak_tf32, peak_fp8, peak_int8;
    double memory_bytes_per_s;
    int64_t cache_bytes;

    /* These are fitted on timings of matrix products. */
    double launch_s;
    double tensor_efficiency, plain_efficiency; /* shares of the peak, on tensor cores and off them */
    double memory_efficiency;
    double load_bytes_per_s, store_bytes_per_s; /* the rates of one multiprocessor */
    double step_s;                              /* the least time of one step along the sum */
    double wave_s, split_s;
    double tail_share;    /* the share of the last wave's idle part that is paid for */
    double exposed_share; /* the share of the shorter of two equal overlapped times that shows */
    double winograd_gain, stride_cost;

    /* These are fitted on timings of operators without MACs. */
    struct gpu_stream vector, activation, norm;
    double cache_share; /* the share of their time that is saved when all fits in the cache */

    double attention_efficiency; /* attention's rate as a share of a plain product's */
};

/* Returns the time of the kernel alone, as a benchmark measures it, without the software stack's factors. */
double gpu_kernel_s(const struct gpu *gpu, const struct work *work);
