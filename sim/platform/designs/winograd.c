/* Models a Winograd engine (Lu et al. 2017). Each cycle it turns a square tile of inputs into a patch of
 * outputs, for a few input and output channels. It has one kernel size and only stride 1. Other kernels are
 * padded or cut to that size, and a larger stride drops outputs. */
#include <math.h>

#include "sim/platform/designs/fpga.h"

struct winograd {
    struct fpga fpga;
    int64_t tile, kernel, in_channels, out_channels;
};

static const struct key winograd_keys[] = {
    {"tile", KEY_COUNT, offsetof(struct winograd, tile), .fallback = "6"},
    {"kernel", KEY_COUNT, offsetof(struct winograd, kernel), .fallback = "3"},
    {"in_channels", KEY_COUNT, offsetof(struct winograd, in_channels), .fallback = "2"},
    {"out_channels", KEY_COUNT, offsetof(struct winograd, out_channels), .fallback = "8"},
    {0},
};

static bool winograd_check(const void *parameters, const struct setting *entry, struct error *error)
{
    const struct winograd *design = parameters;
    if (design->tile >= design->kernel)
        return true;
    return FAIL_AT(
        error, setting_place(entry, setting_find(entry, "tile") ? "tile" : "kernel"),
        "a tile of %lld cannot hold a kernel of %lld; write a tile at least as large as the kernel",
        (long long)design->tile, (long long)design->kernel);
}

static int64_t patch_side(const struct winograd *design)
{
    return design->tile - design->kernel + 1;
}

static double patches_along(const struct winograd *design, int64_t outputs, int64_t stride)
{
    double at_stride_one = (double)(outputs - 1) * (double)stride + 1;
    return ceil(at_stride_one / (double)patch_side(design));
}

/* Returns the cycles of one patch, in one pass over the output channels. */
static double patch_cycles(const struct winograd *design, const struct work *work)
{
    return role_passes(work, ROLE_IN_CHANNEL, design->in_channels) *
           role_passes(work, ROLE_KERNEL_ROW, design->kernel) *
           role_passes(work, ROLE_KERNEL_COLUMN, design->kernel);
}

static double winograd_time_s(const void *parameters, const struct work *work)
{
    const struct winograd *design = parameters;
    double patches = patches_along(design, work->extents[ROLE_ROW], work->row_stride) *
                     patches_along(design, work->extents[ROLE_COLUMN], work->column_stride);
    double passes = role_passes(work, ROLE_OUT_CHANNEL, design->out_channels);
    return fpga_time_s(&design->fpga, work, passes * patches * patch_cycles(design, work));
}

/* A cut can start each patch on an output that is kept. The patch then holds side / stride, rounded up. */
static double winograd_least_time_s(const void *parameters, const struct work *work)
{
    const struct winograd *design = parameters;
    double patches = role_passes(work, ROLE_ROW, divide_up(patch_side(design), work->row_stride)) *
                     role_passes(work, ROLE_COLUMN, divide_up(patch_side(design), work->column_stride));
    double passes = least_out_channel_passes(work, design->out_channels) *
                    least_in_channel_share(work, design->in_channels);
    return fpga_time_s(&design->fpga, work, passes * patches * patch_cycles(design, work));
}

const struct design_model winograd_model = {
    .name = "winograd",
    .parameters_size = sizeof(struct winograd),
    .keys = winograd_keys,
    .family = &fpga_family,
    .check = winograd_check,
    .time_s = winograd_time_s,
    .least_time_s = winograd_least_time_s,
};
