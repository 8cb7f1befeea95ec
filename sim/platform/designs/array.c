/* Models any array of multipliers, which is described by how much of each role it takes in a cycle. If its
 * buffer holds neither the inputs nor the weights, it reads some of them from DRAM again. */
#include "sim/platform/designs/fpga.h"
#include "sim/platform/designs/product.h"

struct array {
    struct fpga fpga;
    int64_t widths[ROLE_COUNT];
    int64_t buffer_bytes; /* 0 for no limit */
};

static const struct key array_keys[] = {
    {"batch", KEY_COUNT, offsetof(struct array, widths[ROLE_BATCH]), .fallback = "1"},
    {"groups", KEY_COUNT, offsetof(struct array, widths[ROLE_GROUP]), .fallback = "1"},
    {"out_channels", KEY_COUNT, offsetof(struct array, widths[ROLE_OUT_CHANNEL]), .fallback = "1"},
    {"in_channels", KEY_COUNT, offsetof(struct array, widths[ROLE_IN_CHANNEL]), .fallback = "1"},
    {"rows", KEY_COUNT, offsetof(struct array, widths[ROLE_ROW]), .fallback = "1"},
    {"columns", KEY_COUNT, offsetof(struct array, widths[ROLE_COLUMN]), .fallback = "1"},
    {"kernel_rows", KEY_COUNT, offsetof(struct array, widths[ROLE_KERNEL_ROW]), .fallback = "1"},
    {"kernel_columns", KEY_COUNT, offsetof(struct array, widths[ROLE_KERNEL_COLUMN]), .fallback = "1"},
    {"buffer", KEY_SIZE, offsetof(struct array, buffer_bytes)},
    {0},
};

static bool array_check(const void *parameters, const struct setting *entry, struct error *error)
{
    const struct array *design = parameters;
    const struct place place = setting_place(entry, "buffer");
    if (!setting_find(entry, "buffer"))
        return true;
    if (design->buffer_bytes == 0)
        return FAIL_AT(error, place, "the buffer is empty; write a size, or leave it out for no limit");
    return design->fpga.memory_bytes_per_s > 0 ||
           FAIL_AT(
               error, place,
               "buffer needs memory_bandwidth; add the rate that fills it, as memory_bandwidth = \"25GB/s\"");
}

/* Returns the number of input elements of one group. */
static double input_elements(const struct work *work)
{
    const int64_t *extents = work->extents;
    return (double)extents[ROLE_BATCH] * (double)extents[ROLE_IN_CHANNEL] *
           inputs_under((double)extents[ROLE_ROW], work->row_stride, extents[ROLE_KERNEL_ROW]) *
           inputs_under((double)extents[ROLE_COLUMN], work->column_stride, extents[ROLE_KERNEL_COLUMN]);
}

/* Returns the bytes that are read more than once. The buffer holds one block after another of the weights,
 * the inputs or the outputs, whichever costs least. The other operands are read again for each block. */
static double reread_bytes(const struct array *design, const struct work *work)
{
    if (design->buffer_bytes == 0 || work->macs == 0)
        return 0;
    const double element_bytes = work->element_bits / 8.0;
    const double room = fmax(1, floor((double)design->buffer_bytes / element_bytes));
    const struct product product = product_of(work);
    const double inputs = input_elements(work);
    const double weights = product.n * product.k * weight_width(work);
    const double block_n = fmin(product.n, floor(fmax(sqrt(room), room / product.m)));
    const double block_m = floor(room / block_n);

    const double keeping_weights = inputs * (ceil(weights / room) - 1);
    const double keeping_inputs = weights * (ceil(inputs / room) - 1);
    const double keeping_outputs =
        inputs * (ceil(product.n / block_n) - 1) + weights * (ceil(product.m / block_m) - 1);
    return (double)work->extents[ROLE_GROUP] * element_bytes *
           fmin(keeping_outputs, fmin(keeping_weights, keeping_inputs));
}

static double array_time_s(const void *parameters, const struct work *work)
{
    const struct array *design = parameters;
    double cycles = 1;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        cycles *= role_passes(work, role, design->widths[role]);
    return fpga_whole_time_s(&design->fpga, work, cycles, touched_bytes(work) + reread_bytes(design, work));
}

/* Small tiles fit in the buffer, so the bound counts no rereading. It takes the time to be in proportion to
 * samples and groups, so those are not rounded up. Nor are a group's channels, as tiles straddle groups. */
static double array_least_time_s(const void *parameters, const struct work *work)
{
    const struct array *design = parameters;
    const enum role first_rounded = work->extents[ROLE_GROUP] > 1 ? ROLE_ROW : ROLE_OUT_CHANNEL;
    double cycles = 1;
    for (enum role role = 0; role < ROLE_COUNT; role++)
        cycles *= role >= first_rounded ? role_passes(work, role, design->widths[role])
                                        : unrounded_passes((double)work->extents[role], design->widths[role]);
    return fpga_whole_time_s(&design->fpga, work, cycles, touched_bytes(work));
}

const struct design_model array_model = {
    .name = "array",
    .parameters_size = sizeof(struct array),
    .keys = array_keys,
    .family = &fpga_family,
    .check = array_check,
    .time_s = array_time_s,
    .least_time_s = array_least_time_s,
};
