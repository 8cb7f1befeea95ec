/* Turns an array's cycles into time. The designs are double-buffered, so work takes the larger of its compute
 * time and its DRAM time. Samples and groups run one after another. */
#include "sim/platform/designs/fpga.h"

#include <math.h>

/* An extent so long that rounding it up to an array's width changes nothing in a double. */
#define ENDLESS (INT64_C(1) << 60)

static const struct key fpga_keys[] = {
    {"clock", KEY_FREQUENCY, offsetof(struct fpga, clock_hz), .fallback = "200MHz"},
    {"memory_bandwidth", KEY_RATE, offsetof(struct fpga, memory_bytes_per_s)},
    {"vector_width", KEY_COUNT, offsetof(struct fpga, vector_width), .fallback = "64"},
    {"fuse", KEY_BOOL, offsetof(struct fpga, fuse), .fallback = "true"},
    {0},
};

static bool is_fused(const struct fpga *fpga, const struct work *work)
{
    return fpga->fuse && (work->kind == WORK_ACTIVATION || work->kind == WORK_NORM);
}

double fpga_whole_time_s(const struct fpga *fpga, const struct work *work, double cycles, double bytes)
{
    if (is_fused(fpga, work))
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

/* A tile that straddles groups counts as equal groups, which can round better than the real ones. So the only
 * rounding that the bound can count is the one pass that each group needs. */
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

/* Returns the array's time without the rounding that a cut could avoid. An extent that fits in one pass is
 * used best whole. A longer one is timed as a fraction of an endless one, which no part of it can beat. */
static double array_share_s(const struct design *design, const struct work *whole, int uncut_role)
{
    struct work work = *whole;
    work.input_bytes = work.weight_bytes = work.output_bytes = 0;
    for (int role = ROLE_OUT_CHANNEL; role < ROLE_COUNT; role++)
        work.extents[role] = role == uncut_role ? whole->extents[role] : ENDLESS;
    double scale = 1;
    for (int role = ROLE_OUT_CHANNEL; role < ROLE_COUNT; role++) {
        work.extents[role] = 1;
        const double one_s = design_least_time_s(design, &work);
        work.extents[role] = whole->extents[role];
        if (role == uncut_role || design_least_time_s(design, &work) <= one_s)
            continue;
        work.extents[role] = ENDLESS;
        scale *= (double)whole->extents[role] / (double)ENDLESS;
    }
    return scale * design_least_time_s(design, &work);
}

/* Returns the larger of the DRAM's time and that of the array or vector unit, with its rounding taken out. */
static double fpga_least_share_s(const struct design *design, const struct work *work, int uncut_role)
{
    const struct fpga *fpga = design->parameters;
    if (is_fused(fpga, work))
        return 0;
    const double compute_s = work->kind == WORK_MACS
                                 ? array_share_s(design, work, uncut_role)
                                 : (double)(divide_up(work->points, fpga->vector_width) - 1) / fpga->clock_hz;
    return fmax(compute_s, memory_time_s(touched_bytes(work), fpga->memory_bytes_per_s));
}

const struct design_family fpga_family = {fpga_keys, fpga_least_share_s};
