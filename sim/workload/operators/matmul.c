/* Builds a matrix product over the last two axes, broadcast over the others. One operand plays the part of a
 * convolution's filters and gives Cout. That is the second, unless only the first is a weight. */
#include "sim/workload/operators/operators.h"

struct matmul {
    bool transposed[2];
};

static const struct key matmul_keys[] = {
    {"transpose_a", KEY_BOOL, offsetof(struct matmul, transposed[0])},
    {"transpose_b", KEY_BOOL, offsetof(struct matmul, transposed[1])},
    {0},
};

struct factor {
    struct shape batch;
    int kept_axis, summed_axis;
};

static struct factor factor_of(const struct shape *shape, bool sums_last_axis)
{
    struct factor factor = {.batch = *shape,
                            .kept_axis = shape->rank - (sums_last_axis ? 2 : 1),
                            .summed_axis = shape->rank - (sums_last_axis ? 1 : 2)};
    factor.batch.rank -= 2;
    return factor;
}

static bool is_weight(const struct workload *workload, int index)
{
    const struct tensor *tensor = &workload->tensors.items[index];
    while (tensor->producer != NONE && workload->layers.items[tensor->producer].work == WORK_VIEW)
        tensor = &workload->tensors.items[workload->layers.items[tensor->producer].inputs.items[0].tensor];
    return tensor->kind == TENSOR_WEIGHT;
}

static bool varies_along(const struct factor *factor, const struct shape *batch, int axis)
{
    int own = axis - (batch->rank - factor->batch.rank);
    return own >= 0 && factor->batch.sizes[own] > 1;
}

static void add_batch_dimensions(struct layer_builder *builder, const struct shape *batch,
                                 const struct factor *data, const struct factor *filters)
{
    static const char *const names[MAX_DIMENSIONS - 3] = {"N", "G", "G2", "G3", "G4", "G5", "G6"};
    for (int axis = 0; axis < batch->rank; axis++) {
        enum role role = ROLE_BATCH;
        if (varies_along(filters, batch, axis))
            role = varies_along(data, batch, axis) ? ROLE_GROUP : ROLE_OUT_CHANNEL;
        builder_add_dimension(builder, names[axis], batch->sizes[axis], DIMENSION_PARALLEL, role);
    }
}

static void add_factor(struct layer_builder *builder, int input, const struct factor *factor, int batch_rank,
                       int kept)
{
    const struct shape *shape = &builder->shapes[input];
    struct axis *axes = builder_add_input(builder, shape);
    for (int axis = 0; axis < factor->batch.rank; axis++) {
        int dimension = batch_rank - factor->batch.rank + axis;
        bool follows = builder->layer->dimensions[dimension].size == shape->sizes[axis];
        axes[axis] = follows ? axis_following(dimension) : axis_whole(1);
    }
    axes[factor->kept_axis] = axis_following(kept);
    axes[factor->summed_axis] = axis_following(layer_find_dimension(builder->layer, "Cin"));
}

static bool add_product(struct layer_builder *builder, const struct factor *factors,
                        const struct shape *batch)
{
    const int *sources = builder->sources.items;
    int filters =
        is_weight(builder->workload, sources[0]) && !is_weight(builder->workload, sources[1]) ? 0 : 1;
    int data = 1 - filters;
    const int64_t *data_sizes = builder->shapes[data].sizes;
    int64_t rows = data_sizes[factors[data].kept_axis];
    int output[MAX_DIMENSIONS] = {0, 1, 2, 3, 4, 5, 6};
    int *kept = &output[batch->rank];

    builder->layer->work = WORK_MACS;
    add_batch_dimensions(builder, batch, &factors[data], &factors[filters]);
    if (batch->rank == 0)
        kept[data] = builder_add_dimension(builder, "N", rows, DIMENSION_PARALLEL, ROLE_BATCH);
    kept[filters] =
        builder_add_dimension(builder, "Cout", builder->shapes[filters].sizes[factors[filters].kept_axis],
                              DIMENSION_PARALLEL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cin", data_sizes[factors[data].summed_axis], DIMENSION_REDUCED,
                          ROLE_IN_CHANNEL);
    if (batch->rank > 0)
        kept[data] = builder_add_dimension(builder, "S", rows, DIMENSION_PARALLEL, ROLE_COLUMN);
    for (int input = 0; input < 2; input++)
        add_factor(builder, input, &factors[input], batch->rank, kept[input]);
    return builder_add_output(builder, output, batch->rank + 2);
}

bool build_matmul(struct layer_builder *builder)
{
    struct matmul matmul = {0};
    if (!builder_read_keys(builder, matmul_keys, &matmul))
        return false;
    const struct shape *shapes = builder->shapes;
    for (int input = 0; input < 2; input++)
        if (shapes[input].rank < 2 || shapes[input].rank >= MAX_DIMENSIONS)
            return REFUSE(builder, "from", "matmul cannot read %s; reshape it to have 2 to %d axes",
                          builder_input_text(builder, input), MAX_DIMENSIONS - 1);
    const struct factor factors[] = {factor_of(&shapes[0], !matmul.transposed[0]),
                                     factor_of(&shapes[1], matmul.transposed[1])};
    if (shapes[0].sizes[factors[0].summed_axis] != shapes[1].sizes[factors[1].summed_axis])
        return REFUSE(
            builder, "from",
            "the inner sizes of %s and %s differ; make them equal, or set transpose_a or transpose_b",
            builder_input_text(builder, 0), builder_input_text(builder, 1));
    struct shape batch = factors[0].batch;
    if (!shape_broadcast(&batch, &factors[1].batch))
        return REFUSE(builder, "from",
                      "the leading axes of %s and %s do not broadcast; make each pair equal, or 1",
                      builder_input_text(builder, 0), builder_input_text(builder, 1));
    return add_product(builder, factors, &batch);
}
