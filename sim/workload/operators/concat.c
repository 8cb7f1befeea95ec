/* Builds a concatenation. Each input follows the output at an offset. What falls outside it is dropped like
 * padding, so a tile reads only the inputs that it covers. A cache, if there is one, comes before them
 * all. */
#include "sim/workload/operators/operators.h"

struct concat {
    const struct setting *axis;
    int64_t cached;
};

static const struct key concat_keys[] = {
    {"axis", KEY_ANY, offsetof(struct concat, axis)},
    {"cached", KEY_WHOLE, offsetof(struct concat, cached)},
    {0},
};

static bool join_shapes(const struct layer_builder *builder, int axis, struct shape *joined)
{
    *joined = builder->shapes[0];
    for (int i = 1; i < builder->sources.count; i++) {
        struct shape other = builder->shapes[i];
        other.sizes[axis] = joined->sizes[axis];
        if (!shape_equal(&other, joined))
            return REFUSE(builder, "from", "%s cannot be joined to %s; make them equal on every axis but %d",
                          builder_input_text(builder, i), builder_input_text(builder, 0), axis);
        joined->sizes[axis] += builder->shapes[i].sizes[axis];
        if (joined->sizes[axis] > MOST_ELEMENTS)
            return REFUSE(builder, "from", "its output is too large; keep a tensor to 2^56 elements");
    }
    return true;
}

bool build_concat(struct layer_builder *builder)
{
    struct concat concat = {0};
    int axis = 0;
    struct shape joined;
    if (!builder_read_keys(builder, concat_keys, &concat) ||
        !builder_read_axis(builder, concat.axis, 1, builder->shapes[0].rank, &axis) ||
        !join_shapes(builder, axis, &joined))
        return false;
    if (concat.cached > MOST_ELEMENTS)
        return REFUSE(builder, "cached", "the cache is too large; keep a tensor to 2^56 elements");
    joined.sizes[axis] += concat.cached;
    builder_start_nest(builder, WORK_VECTOR, &joined);
    int64_t start = concat.cached;
    for (int i = 0; i < builder->sources.count; i++) {
        struct axis *axes = builder_add_input(builder, &builder->shapes[i]);
        axes[axis] = axis_following(axis);
        axes[axis].offset = -start;
        start += builder->shapes[i].sizes[axis];
    }
    return (concat.cached == 0 || builder_add_cache(builder, "cache", 0, axis, concat.cached)) &&
           builder_add_whole_output(builder);
}
