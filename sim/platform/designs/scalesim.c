/* Models the systolic array of SCALE-Sim v2, without its stalls. Two sizes of a matrix product are laid over
 * the rows and the columns, a fold at a time, and the third streams through each fold. */
#include "sim/platform/designs/fpga.h"
#include "sim/platform/designs/product.h"

enum dataflow { OUTPUT_STATIONARY, WEIGHT_STATIONARY, INPUT_STATIONARY };

struct scalesim {
    struct fpga fpga;
    int64_t rows, columns;
    enum dataflow dataflow;
};

static const char *const dataflows[] = {"os", "ws", "is", NULL};

static const struct key scalesim_keys[] = {
    {"rows", KEY_COUNT, offsetof(struct scalesim, rows), .fallback = "32"},
    {"columns", KEY_COUNT, offsetof(struct scalesim, columns), .fallback = "32"},
    {"dataflow", KEY_CHOICE, offsetof(struct scalesim, dataflow), .fallback = "os", .choices = dataflows},
    {0},
};

struct layout {
    double over_rows, over_columns, streamed;
    double fill_cycles; /* for each fold: the skew across the array, and loading a stationary factor */
};

static struct layout layout_of(const struct scalesim *design, const struct work *work)
{
    const struct product product = product_of(work);
    const double skew = (double)design->rows + (double)design->columns - 2;
    if (design->dataflow == OUTPUT_STATIONARY)
        return (struct layout){product.m, product.n, product.k, skew};
    if (design->dataflow == WEIGHT_STATIONARY)
        return (struct layout){product.k, product.n, product.m, skew + (double)design->rows};
    return (struct layout){product.k, product.m, product.n, skew + (double)design->rows};
}

static double fold_count(const struct scalesim *design, struct layout layout)
{
    return ceil(layout.over_rows / (double)design->rows) *
           ceil(layout.over_columns / (double)design->columns);
}

/* SCALE-Sim reports the number of the last cycle, counting from 0, so it counts one too few. An array of one
 * cell has no fill to take that from, and would do a single MAC in no time. */
static double uncounted_cycles(struct layout layout)
{
    return fmin(1, layout.fill_cycles);
}

static double groups_time_s(const struct scalesim *design, const struct work *work, double group_cycles)
{
    const double cycles =
        work->extents[ROLE_BATCH] > 0 ? (double)work->extents[ROLE_GROUP] * group_cycles : 0;
    return fpga_whole_time_s(&design->fpga, work, cycles, touched_bytes(work));
}

static double scalesim_time_s(const void *parameters, const struct work *work)
{
    const struct scalesim *design = parameters;
    const struct layout layout = layout_of(design, work);
    const double cycles = fold_count(design, layout) * (layout.streamed + layout.fill_cycles);
    return groups_time_s(design, work, cycles - uncounted_cycles(layout));
}

/* Each fold may be a tile, with its own uncounted cycle. Folds are not rounded up with several samples, as
 * the bound takes the time to be in proportion to them, nor with several groups, as tiles straddle those. */
static double scalesim_least_time_s(const void *parameters, const struct work *work)
{
    const struct scalesim *design = parameters;
    const struct layout layout = layout_of(design, work);
    const double folds = work->extents[ROLE_BATCH] == 1 && work->extents[ROLE_GROUP] == 1
                             ? fold_count(design, layout)
                             : unrounded_passes(layout.over_rows, design->rows) *
                                   unrounded_passes(layout.over_columns, design->columns);
    return groups_time_s(design, work,
                         folds * (layout.streamed + layout.fill_cycles - uncounted_cycles(layout)));
}

const struct design_model scalesim_model = {
    .name = "scalesim",
    .parameters_size = sizeof(struct scalesim),
    .keys = scalesim_keys,
    .family = &fpga_family,
    .time_s = scalesim_time_s,
    .least_time_s = scalesim_least_time_s,
};
