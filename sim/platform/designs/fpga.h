/* What the models of FPGA-like designs share: a clock, a DRAM, and a vector unit beside the array that does
 * the MACs. Each model only has to count its array's cycles. */
#pragma once

#include "sim/base/number.h"
#include "sim/platform/designs/model.h"

/* This must be the first member of each such model's parameters. */
struct fpga {
    double clock_hz;
    double memory_bytes_per_s;
    int64_t vector_width;
    bool fuse;
};

extern const struct design_family fpga_family;

/* Returns the time of the work. `cycles` is what the array needs for one group of one sample, and is ignored
 * for work without MACs. All else in it is subadditive, so a lower bound on the cycles gives one on the
 * time. */
double fpga_time_s(const struct fpga *fpga, const struct work *work, double cycles);

/* Like fpga_time_s, but `cycles` is for all of the work, and `bytes` is what it moves to and from the
 * DRAM. */
double fpga_whole_time_s(const struct fpga *fpga, const struct work *work, double cycles, double bytes);

/* Returns the passes of a unit that takes `width` of a role at once. No cut of the work lessens their sum. */
static inline double role_passes(const struct work *work, enum role role, int64_t width)
{
    return (double)divide_up(work->extents[role], width);
}

/* Returns at least one pass, not rounded up. A part with the fraction f of `extent` needs f times this or
 * more. */
static inline double unrounded_passes(double extent, int64_t width)
{
    return extent > 0 ? fmax(1, extent / (double)width) : 0;
}

/* Returns how many inputs the windows of `outputs` read along one axis. Inputs between windows are
 * skipped. */
static inline double inputs_under(double outputs, int64_t stride, int64_t kernel)
{
    return (outputs - 1) * (double)min_int64(stride, kernel) + (double)kernel;
}

/* Returns the fewest passes over a group's output channels, on average, that any cut can leave. */
double least_out_channel_passes(const struct work *work, int64_t width);

/* In the backward pass, a group's output channels become its input channels. Returns the share of the passes
 * over them that no cut can save. */
double least_in_channel_share(const struct work *work, int64_t width);

static inline double kernel_points(const struct work *work)
{
    return (double)work->extents[ROLE_KERNEL_ROW] * (double)work->extents[ROLE_KERNEL_COLUMN];
}
