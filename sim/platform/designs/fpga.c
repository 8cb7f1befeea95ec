/* The designs are double-buffered, so work takes the larger of its compute time and its DRAM time. Samples
 * and groups run one after another. */
#include "sim/platform/designs/fpga.h"

#include <math.h>

const struct key fpga_keys[] = {
    {"clock", KEY_FREQUENCY, offsetof(struct fpga, clock_hz), .fallback = "200MHz"},
    {"memory_bandwidth", KEY_RATE, offsetof(struct fpga, memory_bytes_per_s)},
    {"vector_width", KEY_COUNT, offsetof(struct fpga, vector_width), .fallback = "64"},
    {"fuse", KEY_BOOL, offsetof(struct fpga, fuse), .fallback = "true"},
    {0},
};

double fpga_whole_time_s(const struct fpga *fpga, const struct work *work, double cycles, double bytes)
{
    if (fpga->fuse && (work->kind == WORK_ACTIVATION || work->kind == WORK_NORM))
        return 0;
    if (work->kind != WORK_MACS)
        cycles = (double)divide_up(work->points, fpga->vector_width);
    return fmax(cycles / fpga->clock_hz, memory_time_s(bytes, fpga->memory_bytes_per_s));
}

double fpga_time_s(const struct fpga *fpga, const struct work *work, double cycles)
{
    double repeats = (double)work->extents[ROLE_BATCH] * (double)work->extents[ROLE_GROUP];
    return fpga_whole_time_s(fpga, work, repeats * cycles, touched_bytes(work));
}

/* A tile that straddles groups counts as equal groups, which can round better than the real ones. Of the
 * rounding, only the one pass that each group needs is then certain. */
double least_out_channel_passes(const struct work *work, int64_t width)
{
    if (work->extents[ROLE_GROUP] == 1)
        return role_passes(work, ROLE_OUT_CHANNEL, width);
    return fmax(1, (double)work->extents[ROLE_OUT_CHANNEL] / (double)width);
}

double least_in_channel_share(const struct work *work, int64_t width)
{
    if (!work->is_backward || work->extents[ROLE_GROUP] == 1)
        return 1;
    return fmax(1, (double)work->extents[ROLE_IN_CHANNEL] / (double)width) /
           role_passes(work, ROLE_IN_CHANNEL, width);
}
