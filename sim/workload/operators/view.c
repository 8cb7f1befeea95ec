/* Builds views, which show the input in another way at no cost. The nest runs over the output's axes. A
 * reshape is an operand whose shape differs from its tensor's. A transpose or a slice only changes which
 * index an axis follows. */
#include <inttypes.h>

#include "sim/base/number.h"
#include "sim/workload/operators/operators.h"

struct slice {
    const struct setting *axis, *begin, *end;
    int64_t step;
};

static const struct key flatten_keys[] = {{"axis", KEY_ANY}, {0}};
static const struct key reshape_keys[] = {{"shape", KEY_INTEGERS, .required = true}, {0}};
static const struct key transpose_keys[] = {{"order", KEY_INTEGERS, .required = true}, {0}};
static const struct key slice_keys[] = {
    {"axis", KEY_ANY, offsetof(struct slice, axis), .required = true},
    {"begin", KEY_ANY, offsetof(struct slice, begin)},
    {"end", KEY_ANY, offsetof(struct slice, end)},
    {"step", KEY_COUNT, offsetof(struct slice, step)},
    {0},
};

/* Starts the nest of a view that sees its input as `seen`. Returns the input's axes. */
static struct axis *start_view(struct layer_builder *builder, const struct shape *seen,
                               const struct shape *output)
{
    builder_start_nest(builder, WORK_VIEW, output);
    return builder_add_input(builder, seen);
}

bool build_flatten(struct layer_builder *builder)
{
    struct shape flat = builder->shapes[0];
    const struct setting *written = NULL;
    int axis = 0;
    if (!builder_read_keys(builder, flatten_keys, (void *)&written) ||
        !builder_read_axis(builder, written, 1, flat.rank, &axis))
        return false;
    for (; flat.rank > axis + 1; flat.rank--) {
        flat.sizes[axis] *= flat.sizes[flat.rank - 1];
        flat.sizes[flat.rank - 1] = 0;
    }
    start_view(builder, &flat, &flat);
    return builder_add_whole_output(builder);
}

/* Replaces each 0 by the input's size there, and a -1 by what is left over. */
static bool complete_shape(struct shape *shape, const struct shape *input)
{
    int64_t left = shape_elements(input);
    int64_t *inferred = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t *size = &shape->sizes[axis];
        if (*size == 0 && axis < input->rank)
            *size = input->sizes[axis];
        if (*size == -1 && !inferred)
            inferred = size;
        else if (*size < 1 || left % *size != 0)
            return false;
        else
            left /= *size;
    }
    if (inferred)
        *inferred = left;
    return inferred || left == 1;
}

bool build_reshape(struct layer_builder *builder)
{
    integer_list sizes = {0};
    if (!builder_read_keys(builder, reshape_keys, &sizes))
        return false;
    if (sizes.count < 1 || sizes.count > MAX_RANK)
        return REFUSE(builder, "shape", "shape has %d axes; write 1 to %d", sizes.count, MAX_RANK);
    struct shape written = {0};
    EACH (size, sizes)
        written.sizes[written.rank++] = *size;
    struct shape shape = written;
    if (!complete_shape(&shape, &builder->shapes[0]))
        return REFUSE(
            builder, "shape",
            "%s cannot become %s; keep the number of elements (0 copies a size, and one -1 is inferred)",
            builder_input_text(builder, 0), shape_text(&written, builder->arena));
    if (reshape_row_count(&shape, &builder->shapes[0]) > MOST_GAPS)
        return REFUSE(builder, "shape", "the reshape splits an axis into too many rows; keep it to %d",
                      MOST_GAPS);
    start_view(builder, &shape, &shape);
    return builder_add_whole_output(builder);
}

static bool is_permutation(integer_list order, int rank)
{
    bool seen[MAX_RANK] = {false};
    EACH (axis, order) {
        if (*axis < 0 || *axis >= rank || seen[*axis])
            return false;
        seen[*axis] = true;
    }
    return order.count == rank;
}

bool build_transpose(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    integer_list order = {0};
    if (!builder_read_keys(builder, transpose_keys, &order))
        return false;
    if (!is_permutation(order, input->rank))
        return REFUSE(builder, "order", "order does not fit %s; write each of 0 to %d once",
                      builder_input_text(builder, 0), input->rank - 1);
    struct shape output = {.rank = input->rank};
    for (int axis = 0; axis < order.count; axis++)
        output.sizes[axis] = input->sizes[order.items[axis]];
    struct axis *axes = start_view(builder, input, &output);
    for (int axis = 0; axis < order.count; axis++)
        axes[order.items[axis]] = axis_following(axis);
    return builder_add_whole_output(builder);
}

/* A negative bound counts from the end. An absent one leaves `bound` as it is. */
static bool read_bound(const struct layer_builder *builder, const struct setting *value, int64_t size,
                       int64_t *bound)
{
    if (!value)
        return true;
    if (value->type != SETTING_INTEGER || value->integer < -size || value->integer > size)
        return REFUSE(builder, value->name,
                      "%s is not an index of that axis of %s; write -%" PRId64 " to %" PRId64, value->name,
                      builder_input_text(builder, 0), size, size);
    *bound = value->integer < 0 ? value->integer + size : value->integer;
    return true;
}

bool build_slice(struct layer_builder *builder)
{
    struct shape output = builder->shapes[0];
    struct slice slice = {.step = 1};
    int axis = 0;
    if (!builder_read_keys(builder, slice_keys, &slice) ||
        !builder_read_axis(builder, slice.axis, 0, output.rank, &axis))
        return false;
    int64_t size = output.sizes[axis];
    struct span kept = {0, size};
    if (!read_bound(builder, slice.begin, size, &kept.begin) ||
        !read_bound(builder, slice.end, size, &kept.end))
        return false;
    if (span_size(kept) <= 0)
        return REFUSE(builder, "end", "the slice is empty; put `end` after `begin`");
    output.sizes[axis] = divide_up(span_size(kept), slice.step);
    if (slice.step > 1 && output.sizes[axis] > MOST_GAPS)
        return REFUSE(builder, "step", "a slice with a step is too long; keep it to %d positions", MOST_GAPS);
    struct axis *axes = start_view(builder, &builder->shapes[0], &output);
    axes[axis] = axis_following(axis);
    axes[axis].terms[0].stride = min_int64(slice.step, size);
    axes[axis].offset = kept.begin;
    return builder_add_whole_output(builder);
}
