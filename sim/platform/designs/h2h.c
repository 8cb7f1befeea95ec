/* The accelerators of H2H (Zhang et al., DAC 2022), as its authors' code times them. A convolution runs in
 * tiles, whose loading and computing add up, and a partial tile costs a whole one. Any other product takes
 * the longest of loading, computing and storing, and a recurrence loads its weights again at each step. Work
 * without MACs is free. */
#include <math.h>

#include "sim/platform/designs/model.h"

struct h2h_design {
    double operations_per_s, memory_bytes_per_s;
    int64_t out_channels, in_channels, rows, columns; /* the code's Tm, Tn, Tr and Tc */
    int64_t input_rows, input_columns;                /* of the input that a tile loads, for any kernel */
};

#define AT(field) offsetof(struct h2h_design, field)

static const struct key h2h_keys[] = {
    {"peak", KEY_FLOPS, AT(operations_per_s), .required = true},
    {"memory_bandwidth", KEY_RATE, AT(memory_bytes_per_s), .required = true},
    {"out_channels", KEY_COUNT, AT(out_channels), .fallback = "32"},
    {"in_channels", KEY_COUNT, AT(in_channels), .fallback = "32"},
    {"rows", KEY_COUNT, AT(rows), .fallback = "16"},
    {"columns", KEY_COUNT, AT(columns), .fallback = "14"},
    {"input_rows", KEY_COUNT, AT(input_rows), .fallback = "16"},
    {"input_columns", KEY_COUNT, AT(input_columns), .fallback = "16"},
    {0},
};

static double tile_count(const struct work *work, enum role role, int64_t width, bool rounds_up)
{
    const double count = (double)work->extents[role] / (double)width;
    return rounds_up ? ceil(count) : count;
}

static double convolution_s(const struct h2h_design *design, const struct work *work, bool rounds_up)
{
    const int64_t *extents = work->extents;
    const double element_s = work->element_bits / 8.0 / design->memory_bytes_per_s;
    const double positions = (double)design->rows * (double)design->columns;
    const double weights = (double)design->out_channels * (double)design->in_channels *
                           (double)extents[ROLE_KERNEL_ROW] * (double)extents[ROLE_KERNEL_COLUMN];
    const double inputs =
        (double)design->in_channels * (double)design->input_rows * (double)design->input_columns;
    const double tile_s = 2 * positions * weights / design->operations_per_s +
                          (weights * weight_width(work) + inputs) * element_s;
    const double store_s = (double)design->out_channels * positions * element_s;
    return (double)extents[ROLE_BATCH] * (double)extents[ROLE_GROUP] *
           tile_count(work, ROLE_ROW, design->rows, rounds_up) *
           tile_count(work, ROLE_COLUMN, design->columns, rounds_up) *
           tile_count(work, ROLE_OUT_CHANNEL, design->out_channels, rounds_up) *
           (tile_count(work, ROLE_IN_CHANNEL, design->in_channels, rounds_up) * tile_s + store_s);
}

static double product_s(const struct h2h_design *design, const struct work *work, bool rounds_up)
{
    if (work->macs == 0)
        return 0;
    const enum product_kind kind = work->layer ? layer_product_kind(work->layer) : PRODUCT_LINEAR;
    if (kind == PRODUCT_CONVOLUTION)
        return convolution_s(design, work, rounds_up);
    const double loads = kind == PRODUCT_RECURRENT ? (double)work->extents[ROLE_BATCH] : 1;
    const double bytes =
        fmax(loads * (double)work->weight_bytes + (double)work->input_bytes, (double)work->output_bytes);
    return fmax(2 * (double)work->macs / design->operations_per_s, bytes / design->memory_bytes_per_s);
}

static double h2h_time_s(const void *parameters, const struct work *work)
{
    return product_s(parameters, work, true);
}

static double h2h_least_time_s(const void *parameters, const struct work *work)
{
    return product_s(parameters, work, false);
}

static double h2h_peak_time_s(const void *parameters, const struct work *work)
{
    const struct h2h_design *design = parameters;
    return 2 * (double)work->macs / design->operations_per_s;
}

const struct design_model h2h_model = {
    .name = "h2h",
    .parameters_size = sizeof(struct h2h_design),
    .keys = h2h_keys,
    .time_s = h2h_time_s,
    .least_time_s = h2h_least_time_s,
    .peak_time_s = h2h_peak_time_s,
};
