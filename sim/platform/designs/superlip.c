/* Models Super-LIP (Jiang et al. 2019). An array of output by input channels works through the output in
 * tiles of rows by columns. A tile takes the longest of loading its inputs, loading its weights and
 * computing. The tiles that sum over the input channels overlap with storing the outputs. */
#include <math.h>

#include "sim/platform/designs/fpga.h"

struct superlip {
    struct fpga fpga;
    int64_t out_channels, in_channels, rows, columns; /* the paper's Tm, Tn, Tr, Tc */
};

static const struct key superlip_keys[] = {
    {"out_channels", KEY_COUNT, offsetof(struct superlip, out_channels), .fallback = "64"},
    {"in_channels", KEY_COUNT, offsetof(struct superlip, in_channels), .fallback = "7"},
    {"rows", KEY_COUNT, offsetof(struct superlip, rows), .fallback = "7"},
    {"columns", KEY_COUNT, offsetof(struct superlip, columns), .fallback = "14"},
    {0},
};

static double dram_cycles(const struct fpga *fpga, const struct work *work, double elements)
{
    return memory_time_s(elements * work->element_bits / 8, fpga->memory_bytes_per_s) * fpga->clock_hz;
}

static double tile_extent(const struct work *work, enum role role, int64_t width)
{
    return (double)min_int64(work->extents[role], width);
}

static double spatial_tiles(const struct superlip *design, const struct work *work)
{
    return role_passes(work, ROLE_ROW, design->rows) * role_passes(work, ROLE_COLUMN, design->columns);
}

static double output_tile_cycles(const struct superlip *design, const struct work *work)
{
    double out_channels = tile_extent(work, ROLE_OUT_CHANNEL, design->out_channels);
    double in_channels = tile_extent(work, ROLE_IN_CHANNEL, design->in_channels);
    double rows = tile_extent(work, ROLE_ROW, design->rows);
    double columns = tile_extent(work, ROLE_COLUMN, design->columns);
    double inputs = in_channels * inputs_under(rows, work->row_stride, work->extents[ROLE_KERNEL_ROW]) *
                    inputs_under(columns, work->column_stride, work->extents[ROLE_KERNEL_COLUMN]);
    double weights = out_channels * in_channels * kernel_points(work) * weight_width(work);

    double step =
        fmax(kernel_points(work) * rows * columns, dram_cycles(&design->fpga, work, fmax(inputs, weights)));
    double store = dram_cycles(&design->fpga, work, out_channels * rows * columns);
    return fmax(role_passes(work, ROLE_IN_CHANNEL, design->in_channels) * step, store);
}

static double superlip_time_s(const void *parameters, const struct work *work)
{
    const struct superlip *design = parameters;
    double tiles = spatial_tiles(design, work) * role_passes(work, ROLE_OUT_CHANNEL, design->out_channels);
    return fpga_time_s(&design->fpga, work, tiles * output_tile_cycles(design, work));
}

/* A cut along the tiles' edges saves the rounding of rows and columns, but no cut saves that of the channels,
 * or the loading of all the weights for each spatial tile. */
static double superlip_least_time_s(const void *parameters, const struct work *work)
{
    const struct superlip *design = parameters;
    const int64_t *extents = work->extents;
    double compute = least_out_channel_passes(work, design->out_channels) *
                     least_in_channel_share(work, design->in_channels) *
                     role_passes(work, ROLE_IN_CHANNEL, design->in_channels) * kernel_points(work) *
                     (double)extents[ROLE_ROW] * (double)extents[ROLE_COLUMN];
    double weights = (double)extents[ROLE_OUT_CHANNEL] * (double)extents[ROLE_IN_CHANNEL] *
                     kernel_points(work) * weight_width(work);
    double loading = spatial_tiles(design, work) * dram_cycles(&design->fpga, work, weights);
    return fpga_time_s(&design->fpga, work, fmax(compute, loading));
}

const struct design_model superlip_model = {
    .name = "superlip",
    .parameters_size = sizeof(struct superlip),
    .keys = superlip_keys,
    .family = &fpga_family,
    .time_s = superlip_time_s,
    .least_time_s = superlip_least_time_s,
};
