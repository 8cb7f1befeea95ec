/* Builds a fully connected layer, on [N, Cin] or on a sequence [N, S, Cin]. */
#include "sim/workload/operators/operators.h"

enum { N, COUT, CIN, S };

struct linear {
    int64_t out;
    bool bias;
};

static const struct key linear_keys[] = {
    {"out", KEY_COUNT, offsetof(struct linear, out), .required = true},
    {"bias", KEY_BOOL, offsetof(struct linear, bias)},
    {0},
};

bool build_linear(struct layer_builder *builder)
{
    struct linear linear = {0};
    if (!builder_read_keys(builder, linear_keys, &linear))
        return false;
    const struct shape *input = &builder->shapes[0];
    if (input->rank != 2 && input->rank != 3)
        return REFUSE(builder, "from", "linear reads [N, C] or [N, S, C], not %s; put a %s layer before it",
                      builder_input_text(builder, 0), input->rank > 3 ? "flatten" : "reshape");

    int last = input->rank - 1;
    builder->layer->work = WORK_MACS;
    builder_add_dimension(builder, "N", input->sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    builder_add_dimension(builder, "Cout", linear.out, DIMENSION_PARALLEL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cin", input->sizes[last], DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    if (input->rank == 3)
        builder_add_dimension(builder, "S", input->sizes[1], DIMENSION_PARALLEL, ROLE_COLUMN);

    int output[] = {N, S, COUT};
    output[last] = COUT;
    struct axis *axes = builder_add_input(builder, input);
    for (int axis = 0; axis <= last; axis++)
        axes[axis] = axis_following(axis == last ? CIN : output[axis]);
    static const int weight[] = {COUT, CIN};
    return builder_add_weight(builder, "weight", weight, 2) &&
           (!linear.bias || builder_add_weight(builder, "bias", weight, 1)) &&
           builder_add_output(builder, output, input->rank);
}
