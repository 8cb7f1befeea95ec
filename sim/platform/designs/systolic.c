/* Models a systolic array (Wei et al. 2017). Its rows take output channels, its columns take output columns,
 * and the SIMD lanes of each cell take input channels. */
#include "sim/platform/designs/fpga.h"

struct systolic {
    struct fpga fpga;
    int64_t rows, columns, lanes;
};

static const struct key systolic_keys[] = {
    {"rows", KEY_COUNT, offsetof(struct systolic, rows), .fallback = "11"},
    {"columns", KEY_COUNT, offsetof(struct systolic, columns), .fallback = "13"},
    {"lanes", KEY_COUNT, offsetof(struct systolic, lanes), .fallback = "8"},
    {0},
};

/* Returns the cycles of one pass over the output channels. */
static double pass_cycles(const struct systolic *design, const struct work *work)
{
    return role_passes(work, ROLE_COLUMN, design->columns) *
           role_passes(work, ROLE_IN_CHANNEL, design->lanes) * (double)work->extents[ROLE_ROW] *
           kernel_points(work);
}

static double systolic_time_s(const void *parameters, const struct work *work)
{
    const struct systolic *design = parameters;
    double passes = role_passes(work, ROLE_OUT_CHANNEL, design->rows);
    return fpga_time_s(&design->fpga, work, passes * pass_cycles(design, work));
}

static double systolic_least_time_s(const void *parameters, const struct work *work)
{
    const struct systolic *design = parameters;
    double passes =
        least_out_channel_passes(work, design->rows) * least_in_channel_share(work, design->lanes);
    return fpga_time_s(&design->fpga, work, passes * pass_cycles(design, work));
}

const struct design_model systolic_model = {
    .name = "systolic",
    .parameters_size = sizeof(struct systolic),
    .keys = systolic_keys,
    .family = &fpga_family,
    .time_s = systolic_time_s,
    .least_time_s = systolic_least_time_s,
};
