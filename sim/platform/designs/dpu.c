/* Models the engines of Xilinx's DPU (DPUCZDX8G). One does convolutions. A narrower one does depthwise
 * convolutions and pools, and a third works element by element. Only their cycles are counted: a DPU has no
 * DRAM of its own, so its loads and stores are transfers over the platform's links. */
#include "sim/platform/designs/fpga.h"

struct dpu {
    double clock_hz;
    int64_t channels, rows, window_rows, packed_inputs;
};

static const struct key dpu_keys[] = {
    {"clock", KEY_FREQUENCY, offsetof(struct dpu, clock_hz), .fallback = "300MHz"},
    {"channels", KEY_COUNT, offsetof(struct dpu, channels), .fallback = "16"},
    {"rows", KEY_COUNT, offsetof(struct dpu, rows), .fallback = "8"},
    {"window_rows", KEY_COUNT, offsetof(struct dpu, window_rows), .fallback = "4"},
    {"packed_inputs", KEY_COUNT, offsetof(struct dpu, packed_inputs), .fallback = "32"},
    {0},
};

static double extent(const struct work *work, enum role role)
{
    return (double)work->extents[role];
}

/* A concatenation only decides where its inputs are written. */
static bool is_free(const struct work *work)
{
    return work_concatenates(work) || work->kind == WORK_ACTIVATION || work->kind == WORK_NORM;
}

/* Returns the inputs under one row of the kernel. */
static double row_inputs(const struct work *work)
{
    return extent(work, ROLE_IN_CHANNEL) * extent(work, ROLE_KERNEL_COLUMN);
}

static double convolution_cycles(const struct dpu *dpu, const struct work *work)
{
    const double row_passes =
        row_inputs(work) <= (double)dpu->packed_inputs
            ? ceil(row_inputs(work) / (double)dpu->channels)
            : role_passes(work, ROLE_IN_CHANNEL, dpu->channels) * extent(work, ROLE_KERNEL_COLUMN);
    return extent(work, ROLE_BATCH) * extent(work, ROLE_GROUP) *
           role_passes(work, ROLE_OUT_CHANNEL, dpu->channels) * role_passes(work, ROLE_ROW, dpu->rows) *
           extent(work, ROLE_COLUMN) * extent(work, ROLE_KERNEL_ROW) * row_passes;
}

static double window_cycles(const struct dpu *dpu, const struct work *work)
{
    const double channels =
        extent(work, ROLE_GROUP) * extent(work, ROLE_OUT_CHANNEL) * extent(work, ROLE_IN_CHANNEL);
    return extent(work, ROLE_BATCH) * ceil(channels / (double)dpu->channels) *
           role_passes(work, ROLE_ROW, dpu->window_rows) * extent(work, ROLE_COLUMN) * kernel_points(work);
}

static double dpu_time_s(const void *parameters, const struct work *work)
{
    const struct dpu *dpu = parameters;
    if (is_free(work))
        return 0;
    if (work->kind == WORK_MACS && !work_is_depthwise(work))
        return convolution_cycles(dpu, work) / dpu->clock_hz;
    if (work->kind == WORK_MACS || kernel_points(work) > 1)
        return window_cycles(dpu, work) / dpu->clock_hz;
    return (double)divide_up(work->points, dpu->channels) / dpu->clock_hz;
}

/* No tile fills more of an engine than the whole work does. A tile of one channel a group changes engines. */
static double dpu_least_time_s(const void *parameters, const struct work *work)
{
    const struct dpu *dpu = parameters;
    const double channels = (double)dpu->channels;
    const double window_rate = channels * (double)dpu->window_rows;
    if (is_free(work))
        return 0;
    if (work->kind != WORK_MACS)
        return (double)work->points / window_rate / dpu->clock_hz;
    const double convolution_rate = fmin(channels, extent(work, ROLE_OUT_CHANNEL)) *
                                    fmin(channels, row_inputs(work)) *
                                    fmin((double)dpu->rows, extent(work, ROLE_ROW));
    return (double)work->macs /
           (work_is_depthwise(work) ? window_rate : fmax(window_rate, convolution_rate)) / dpu->clock_hz;
}

const struct design_model dpu_model = {
    .name = "dpu",
    .parameters_size = sizeof(struct dpu),
    .keys = dpu_keys,
    .time_s = dpu_time_s,
    .least_time_s = dpu_least_time_s,
};
