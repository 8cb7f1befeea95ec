/* A chip's peak rates for each type of number, as a data sheet gives them. */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/nest.h"

/* Operations a second. All but the first are 0 where they are not stated. */
struct peaks {
    double fp16, fp32, fp64, tf32, fp8, int8;
};

/* The rows of a table of keys, for a struct that begins with its peaks. */
// clang-format off
#define PEAK_KEYS(needs_fp32)                                                         \
    {"peak", KEY_FLOPS, offsetof(struct peaks, fp16), .required = true},              \
    {"peak_fp32", KEY_FLOPS, offsetof(struct peaks, fp32), .required = (needs_fp32)}, \
    {"peak_fp64", KEY_FLOPS, offsetof(struct peaks, fp64)},                           \
    {"peak_tf32", KEY_FLOPS, offsetof(struct peaks, tf32)},                           \
    {"peak_fp8", KEY_FLOPS, offsetof(struct peaks, fp8)},                             \
    {"peak_int8", KEY_FLOPS, offsetof(struct peaks, int8)}
// clang-format on

static inline double stated_or(double stated, double otherwise)
{
    return stated > 0 ? stated : otherwise;
}

/* Returns the peak for the work's type. If only the first is stated, it serves for all. */
static inline double peak_for(const struct peaks *peaks, const struct work *work)
{
    const bool is_integer = work->element_format == NUMBER_INTEGER;
    if (work->element_bits <= 8)
        return stated_or(is_integer ? peaks->int8 : peaks->fp8, peaks->fp16);
    if (work->element_bits > 32)
        return stated_or(peaks->fp64, stated_or(peaks->fp32 / 2, peaks->fp16));
    const double fp32 = stated_or(peaks->fp32, peaks->fp16);
    if (work->element_format == NUMBER_TENSOR_FLOAT)
        return stated_or(peaks->tf32, fp32);
    return work->element_bits == 16 && !is_integer ? peaks->fp16 : fp32;
}
