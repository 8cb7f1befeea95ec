/* The parameters of the `gpu` design model. They are public so that calibration can fit them. */
#pragma once

#include "sim/platform/designs/model.h"
#include "sim/platform/designs/peaks.h"

/* The parameters of a kind of kernel that only streams its bytes. */
struct gpu_stream {
    double launch_s;
    double efficiency; /* the share of the memory's bandwidth that it achieves */
};

/* The parameters of fused attention. */
struct gpu_attention {
    double efficiency; /* the inner loop's rate as a share of a plain product's */
    double launch_s, wave_s, split_s;
    double regroup_s;        /* to copy a decoding step's queries into the order of their keys */
    double tile_bytes_per_s; /* at which one multiprocessor takes in queries and puts out their results */
    double cache_efficiency; /* the share of the memory's bandwidth at which a prefill stores its keys */
};

struct gpu {
    /* These come from the data sheet. */
    struct peaks peaks;
    int64_t multiprocessors;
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

    /* Each of these is fitted on timings of its own, once the others are known. */
    double fp8_efficiency; /* the share of its peak that fp8 reaches, relative to the share of other types */
    struct gpu_attention attention;
};

/* Returns the time of the kernel alone, as a benchmark measures it, without the software stack's factors. */
double gpu_kernel_s(const struct gpu *gpu, const struct work *work);

/* Narrower floats count as fp8 too. */
static inline bool gpu_is_fp8(const struct work *work)
{
    return work->element_bits <= 8 && work->element_format != NUMBER_INTEGER;
}

/* The rest is shared by the model's two files. */

enum { GPU_MOST_SPLITS = 32 };

/* The shorter time hides behind the longer, the better the more they differ. They must not both be 0. */
static inline double gpu_overlapped_s(const struct gpu *gpu, double one_s, double other_s)
{
    const double longer_s = one_s > other_s ? one_s : other_s;
    const double shorter_s = one_s + other_s - longer_s;
    return longer_s + gpu->exposed_share * shorter_s * shorter_s / longer_s;
}

/* Returns the time of fused attention that has MACs. `macs_per_s` is the whole GPU's rate in the inner loop.
 * The time is never below that of the executed MACs at this rate, nor that of the bytes touched. */
double gpu_attention_s(const struct gpu *gpu, const struct work *work, double macs_per_s);
