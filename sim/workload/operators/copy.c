/* Builds pad, expand and tile, which copy into a larger tensor. They are not views, as an element of the
 * output may have no source, or share it with others. */
#include <inttypes.h>

#include "sim/workload/operators/operators.h"

static const struct key pad_keys[] = {{"pad", KEY_INTEGERS, .required = true}, {0}};
static const struct key expand_keys[] = {{"shape", KEY_INTEGERS, .required = true}, {0}};
static const struct key tile_keys[] = {{"repeats", KEY_INTEGERS, .required = true}, {0}};

static bool check_range(const struct layer_builder *builder, const char *key, integer_list values,
                        int64_t least)
{
    EACH (value, values)
        if (*value < least || *value > MOST_ELEMENTS)
            return REFUSE(builder, key, "%s has %" PRId64 "; write %" PRId64 " to 2^56", key, *value, least);
    return true;
}

bool build_pad(struct layer_builder *builder)
{
    struct shape output = builder->shapes[0];
    integer_list pad = {0};
    if (!builder_read_keys(builder, pad_keys, &pad) || !check_range(builder, "pad", pad, -MOST_ELEMENTS))
        return false;
    if (pad.count != 2 * output.rank)
        return REFUSE(builder, "pad",
                      "pad has %d values; write the beginning of each axis of %s, then each end", pad.count,
                      builder_input_text(builder, 0));
    for (int axis = 0; axis < output.rank; axis++) {
        output.sizes[axis] += pad.items[axis] + pad.items[output.rank + axis];
        if (output.sizes[axis] < 1)
            return REFUSE(builder, "pad", "pad crops all of axis %d; write less", axis);
    }
    builder_start_nest(builder, WORK_VECTOR, &output);
    struct axis *axes = builder_add_input(builder, &builder->shapes[0]);
    for (int axis = 0; axis < output.rank; axis++) {
        axes[axis] = axis_following(axis);
        axes[axis].offset = -pad.items[axis];
    }
    return builder_add_whole_output(builder);
}

bool build_expand(struct layer_builder *builder)
{
    integer_list sizes = {0};
    if (!builder_read_keys(builder, expand_keys, &sizes) || !check_range(builder, "shape", sizes, 1))
        return false;
    if (sizes.count < 1 || sizes.count > MAX_RANK)
        return REFUSE(builder, "shape", "shape has %d axes; write 1 to %d", sizes.count, MAX_RANK);
    struct shape output = {0};
    EACH (size, sizes)
        output.sizes[output.rank++] = *size;
    if (!shape_broadcast(&output, &builder->shapes[0]))
        return REFUSE(builder, "shape",
                      "%s does not broadcast to %s; from the last axis back, make each pair equal, or 1",
                      builder_input_text(builder, 0), shape_text(&output, builder->arena));
    builder_start_nest(builder, WORK_VECTOR, &output);
    builder_add_input(builder, &builder->shapes[0]);
    return builder_add_whole_output(builder);
}

/* The copies along a repeated axis are a dimension of their own, which the input does not follow. */
bool build_tile(struct layer_builder *builder)
{
    struct shape output = builder->shapes[0];
    integer_list repeats = {0};
    if (!builder_read_keys(builder, tile_keys, &repeats) || !check_range(builder, "repeats", repeats, 1))
        return false;
    if (repeats.count != output.rank)
        return REFUSE(builder, "repeats", "repeats has %d values; write one for each axis of %s",
                      repeats.count, builder_input_text(builder, 0));
    builder_start_nest(builder, WORK_VECTOR, &output);
    builder_add_input(builder, &output);
    int order[MAX_DIMENSIONS];
    int count = 0;
    for (int axis = 0; axis < output.rank; axis++) {
        if (repeats.items[axis] > 1 && builder->layer->dimension_count == MAX_DIMENSIONS)
            return REFUSE(builder, "repeats",
                          "too many axes repeat; keep the axes and those that repeat to %d", MAX_DIMENSIONS);
        if (repeats.items[axis] > 1)
            order[count++] = builder_add_dimension(builder, arena_printf(builder->arena, "R%d", axis),
                                                   repeats.items[axis], DIMENSION_PARALLEL, ROLE_BATCH);
        order[count++] = axis;
    }
    if (!builder_add_output(builder, order, count))
        return false;
    for (int axis = 0; axis < output.rank; axis++)
        output.sizes[axis] *= repeats.items[axis];
    return builder_reshape_output(builder, &output);
}
