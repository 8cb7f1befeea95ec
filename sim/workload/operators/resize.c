/* Builds a resize by interpolation. With r inputs for each output, output o lies at floor(o x r) for
 * `nearest`, and otherwise between the inputs around (o + 1/2) x r - 1/2, as in PyTorch and ONNX. */
#include "sim/base/number.h"
#include "sim/workload/operators/operators.h"

enum mode { MODE_NEAREST, MODE_LINEAR, MODE_CUBIC };

struct resize {
    integer_list shape;
    enum mode mode;
};

static const char *const modes[] = {"nearest", "linear", "cubic", NULL};

static const struct key resize_keys[] = {
    {"shape", KEY_INTEGERS, offsetof(struct resize, shape), .required = true},
    {"mode", KEY_CHOICE, offsetof(struct resize, mode), .choices = modes},
    {0},
};

/* Returns the inputs that any output o may read, counted from floor(o x r), where r = inputs / outputs. */
static struct span taps_of(enum mode mode, int64_t inputs, int64_t outputs)
{
    if (mode == MODE_NEAREST)
        return (struct span){0, 1};
    const int further = mode == MODE_CUBIC;
    const int64_t first = inputs < outputs ? -1 : (inputs - outputs) / (2 * outputs);
    return (struct span){first - further, (inputs + outputs - 2) / (2 * outputs) + 2 + further};
}

static struct axis resized_axis(enum mode mode, int dimension, int64_t from, int64_t to)
{
    struct span taps = taps_of(mode, from / to, 1);
    struct term term = {dimension, from / to, 1};
    if (from % to != 0) {
        /* A tile reads everything between its ends, so the taps are widened to leave no gap between tiles. */
        term = (struct term){dimension, 1, to, from};
        taps = taps_of(mode, from, to);
        taps.end = max_int64(taps.end, taps.begin + divide_up(from, to));
    }
    return (struct axis){.terms = {term}, .term_count = 1, .offset = taps.begin, .width = span_size(taps)};
}

bool build_resize(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct resize resize = {0};
    if (!builder_read_keys(builder, resize_keys, &resize))
        return false;
    if (resize.shape.count != input->rank)
        return REFUSE(builder, "shape", "shape has %d axes; write a size, or 0, for each axis of %s",
                      resize.shape.count, builder_input_text(builder, 0));
    struct shape output = *input;
    for (int axis = 0; axis < input->rank; axis++) {
        const int64_t size = resize.shape.items[axis];
        if (size == 0 || size == input->sizes[axis])
            continue;
        if (size < 0 || max_int64(size, input->sizes[axis]) > MOST_GAPS)
            return REFUSE(builder, "shape",
                          "axis %d cannot be resized; keep it from 1 to %d, before and after", axis,
                          MOST_GAPS);
        output.sizes[axis] = size;
    }
    builder_start_nest(builder, WORK_VECTOR, &output);
    struct axis *axes = builder_add_input(builder, input);
    for (int axis = 0; axis < input->rank; axis++)
        if (output.sizes[axis] != input->sizes[axis])
            axes[axis] = resized_axis(resize.mode, axis, input->sizes[axis], output.sizes[axis]);
    return builder_add_whole_output(builder);
}
