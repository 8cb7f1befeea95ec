/* What the designs with an array share: a clock, a DRAM, and a vector unit beside the array that does the
 * MACs. */
#pragma once

#include "sim/base/number.h"
#include "sim/platform/designs/model.h"

/* The first member of each design's parameters. */
struct fpga {
    double clock_hz;
    double memory_bytes_per_s;
    int64_t vector_width;
    bool fuse;
};

extern const struct design_family fpga_family;

/* `cycles` is what the array needs for one group of one sample; it is ignored for work without MACs.
 * All else that this adds is subadditive, so a lower bound on the cycles gives one on the time. */
double fpga_time_s(const struct fpga *fpga, const struct work *work, double cycles);

/* Likewise, from the array's cycles for all of the work and the bytes that it moves to and from the DRAM. */
double fpga_whole_time_s(const struct fpga *fpga, const struct work *work, double cycles, double bytes);

/* The passes of a unit that takes `width` of a role at once. No cut lessens their sum. */
static inline double role_passes(const struct work *work, enum role role, int64_t width)
{
    return (double)divide_up(work->extents[role], width);
}

/* At least one pass, but not rounded up: a part with the fraction f of `extent` needs f times this or more.
 */
static inline double unrounded_passes(double extent, int64_t width)
{
    return extent > 0 ? fmax(1, extent / (double)width) : 0;
}

/* Windows that do not overlap skip the inputs between them. */
static inline double inputs_under(double outputs, int64_t stride, int64_t kernel)
{
    return (outputs - 1) * (double)min_int64(stride, kernel) + (double)kernel;
}

/* The fewest passes over a group's output channels, on average, that any cut can leave. */
double least_out_channel_passes(const struct work *work, int64_t width);

/* Backwards those channels are the inputs: this share of the passes over them is certain. */
double least_in_channel_share(const struct work *work, int64_t width);

static inline double kernel_points(const struct work *work)
{
    return (double)work->extents[ROLE_KERNEL_ROW] * (double)work->extents[ROLE_KERNEL_COLUMN];
}
