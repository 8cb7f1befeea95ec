/* Builds a reduction over some axes. A sum, a mean and a maximum all have the same nest. */
#include <inttypes.h>

#include "sim/workload/operators/operators.h"

struct reduce {
    integer_list axes;
    bool keep;
};

static const struct key reduce_keys[] = {
    {"axes", KEY_INTEGERS, offsetof(struct reduce, axes), .required = true},
    {"keep", KEY_BOOL, offsetof(struct reduce, keep)},
    {0},
};

static bool mark_reduced(struct layer_builder *builder, integer_list axes)
{
    struct layer *layer = builder->layer;
    const int rank = layer->dimension_count;
    if (axes.count == 0)
        return REFUSE(builder, "axes", "`axes` is empty; name one or more");
    EACH (written, axes) {
        if (*written < -rank || *written >= rank)
            return REFUSE(builder, "axes", "%s has no axis %" PRId64 "; write 0 to %d, or -1 for the last",
                          builder_input_text(builder, 0), *written, rank - 1);
        const int axis = (int)(*written + rank) % rank;
        if (layer->dimensions[axis].kind == DIMENSION_REDUCED)
            return REFUSE(builder, "axes", "axis %d is named twice; keep one", axis);
        layer->dimensions[axis].kind = DIMENSION_REDUCED;
        if (layer->channel_dimension == axis)
            layer->channel_dimension = NONE;
    }
    return true;
}

bool build_reduce(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct reduce reduce = {0};
    builder_start_nest(builder, WORK_VECTOR, input);
    builder_add_input(builder, input);
    if (!builder_read_keys(builder, reduce_keys, &reduce) || !mark_reduced(builder, reduce.axes))
        return false;
    int kept[MAX_DIMENSIONS];
    int count = 0;
    struct shape output = {0};
    for (int axis = 0; axis < input->rank; axis++) {
        const bool is_kept = builder->layer->dimensions[axis].kind != DIMENSION_REDUCED;
        if (is_kept)
            kept[count++] = axis;
        if (is_kept || reduce.keep)
            output.sizes[output.rank++] = is_kept ? input->sizes[axis] : 1;
    }
    if (output.rank == 0)
        output = (struct shape){1, {1}};
    return builder_add_output(builder, kept, count) && builder_reshape_output(builder, &output);
}
