/* Builds sliding windows. An input index is output x stride + kernel x dilation - padding. A design model
 * knows only rows and columns, so depth counts as batch, and the kernel's depth as input channels.
 *
 * A transposed window swaps input and output in that rule. Its nest still runs over the output, so that a cut
 * needs a halo and leaves no overlapping sums. An output meets one tap in `stride`, and which depends on its
 * place, so the kernel's dimensions count those taps and cannot be cut. */
#include "sim/workload/operators/window.h"

#include <inttypes.h>
#include <string.h>

#include "sim/base/number.h"

/* This limit is small enough that no index can overflow. */
enum { MOST_WINDOW_VALUE = 1 << 30 };

static const struct {
    const char *output, *kernel;
    enum role output_role, kernel_role;
} spatial[MAX_WINDOW_RANK] = {
    {"D", "Kd", ROLE_BATCH, ROLE_IN_CHANNEL},
    {"H", "Kh", ROLE_ROW, ROLE_KERNEL_ROW},
    {"W", "Kw", ROLE_COLUMN, ROLE_KERNEL_COLUMN},
};

bool window_start(const struct layer_builder *builder, struct window *window)
{
    *window = (struct window){.rank = builder->shapes[0].rank - 2};
    if (window->rank < 1 || window->rank > MAX_WINDOW_RANK)
        return REFUSE(builder, "from",
                      "%s cannot read %s; give it [N, C, W], [N, C, H, W] or [N, C, D, H, W]",
                      builder->layer->op, builder_input_text(builder, 0));
    return true;
}

static bool check_values(const struct layer_builder *builder, const char *key, integer_list values, int rank,
                         int least)
{
    bool is_pad = strcmp(key, "pad") == 0;
    int count = values.count;
    bool absent = count == 0 && !setting_find(builder->setting, key);
    if (!absent && count != 1 && count != rank && !(is_pad && count == 2 * rank))
        return REFUSE(builder, key, "%s has %d values; write one, or one for each of the %d spatial axes%s",
                      key, count, rank, is_pad ? ", or all their beginnings and then all their ends" : "");
    EACH (value, values)
        if (*value < least || *value > MOST_WINDOW_VALUE)
            return REFUSE(builder, key, "%s is %" PRId64 "; write %d to 2^30", key, *value, least);
    return true;
}

/* A single value serves every axis, and a value for each axis serves both of that axis's ends. */
static int64_t value_at(integer_list values, int index, int64_t fallback)
{
    return values.count == 0 ? fallback : values.items[index % values.count];
}

static bool count_outputs(const struct layer_builder *builder, struct window_axis *axis, int64_t size,
                          int64_t pad_end, bool ceil)
{
    int64_t reach = (axis->kernel - 1) * axis->dilation + 1;
    int64_t padded = axis->pad_begin + size + pad_end;
    int64_t room = padded - reach + (ceil ? axis->stride - 1 : 0);
    if (room < 0)
        return REFUSE(builder, "kernel",
                      "the kernel spans %" PRId64 ", but %s has only %" PRId64
                      " with padding; shrink it or add `pad`",
                      reach, builder_input_text(builder, 0), padded);
    axis->outputs = room / axis->stride + 1;
    /* As in PyTorch and ONNX, rounding up adds no window that starts past the input. */
    if (ceil && (axis->outputs - 1) * axis->stride >= axis->pad_begin + size)
        axis->outputs--;
    int64_t gaps = 0;
    if (!checked_multiply(axis->stride > 1 ? axis->outputs : 1, axis->dilation > 1 ? axis->kernel : 1,
                          &gaps) ||
        gaps > MOST_GAPS)
        return REFUSE(builder, "stride", "a strided or dilated axis is too long; keep it to %d positions",
                      MOST_GAPS);
    return true;
}

static bool count_transposed_outputs(const struct layer_builder *builder, struct window_axis *axis,
                                     int64_t size, int64_t cropped_end)
{
    if (size > MOST_WINDOW_VALUE)
        return REFUSE(builder, "from", "%s is too long; keep each axis to 2^30",
                      builder_input_text(builder, 0));
    axis->outputs =
        (size - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1 - axis->pad_begin - cropped_end;
    return axis->outputs > 0 || REFUSE(builder, "pad", "pad crops the whole output; write less");
}

bool window_read(const struct layer_builder *builder, const struct window_keys *keys, struct window *window)
{
    if (!window_start(builder, window) || !check_values(builder, "kernel", keys->kernel, window->rank, 1) ||
        !check_values(builder, "stride", keys->stride, window->rank, 1) ||
        !check_values(builder, "dilation", keys->dilation, window->rank, 1) ||
        !check_values(builder, "pad", keys->pad, window->rank, 0) ||
        !check_values(builder, "output_pad", keys->output_pad, window->rank, 0))
        return false;
    window->is_transposed = keys->is_transposed;
    for (int i = 0; i < window->rank; i++) {
        window->axes[i] = (struct window_axis){.kernel = value_at(keys->kernel, i, 1),
                                               .stride = value_at(keys->stride, i, 1),
                                               .dilation = value_at(keys->dilation, i, 1),
                                               .pad_begin = value_at(keys->pad, i, 0)};
        int64_t pad_end = value_at(keys->pad, window->rank + i, 0);
        int64_t size = builder->shapes[0].sizes[2 + i];
        if (keys->is_transposed ? !count_transposed_outputs(builder, &window->axes[i], size,
                                                            pad_end - value_at(keys->output_pad, i, 0))
                                : !count_outputs(builder, &window->axes[i], size, pad_end, keys->ceil))
            return false;
    }
    return true;
}

static struct axis sliding_axis(const struct window_axis *axis, int output, int kernel)
{
    return (struct axis){.terms = {{output, axis->stride, 1}, {kernel, axis->dilation, 1}},
                         .term_count = 2,
                         .offset = -axis->pad_begin,
                         .width = 1};
}

/* Reads the inputs that reach any of `stride` outputs in a row. That is exact for cuts at multiples of it. */
static struct axis transposed_axis(const struct window_axis *axis, int output)
{
    int64_t back = (axis->kernel - 1) * axis->dilation - axis->pad_begin;
    int64_t first = back >= 0 ? -(back / axis->stride) : divide_up(-back, axis->stride);
    return (struct axis){.terms = {{output, 1, axis->stride}},
                         .term_count = 1,
                         .offset = first,
                         .width = divide_up(axis->pad_begin, axis->stride) - first + 1};
}

struct axis *window_add(struct layer_builder *builder, const struct window *window)
{
    int first = builder->layer->dimension_count;
    int unused = MAX_WINDOW_RANK - window->rank;
    for (int i = 0; i < window->rank; i++)
        builder_add_dimension(builder, spatial[unused + i].output, window->axes[i].outputs,
                              DIMENSION_PARALLEL, spatial[unused + i].output_role);
    for (int i = 0; i < window->rank; i++)
        builder_add_dimension(
            builder, spatial[unused + i].kernel,
            divide_up(window->axes[i].kernel, window->is_transposed ? window->axes[i].stride : 1),
            window->is_transposed ? DIMENSION_SEQUENTIAL : DIMENSION_REDUCED,
            spatial[unused + i].kernel_role);
    struct axis *axes = builder_add_input(builder, &builder->shapes[0]);
    axes[0] = axis_following(0);
    for (int i = 0; i < window->rank; i++)
        axes[2 + i] = window->is_transposed
                          ? transposed_axis(&window->axes[i], first + i)
                          : sliding_axis(&window->axes[i], first + i, first + window->rank + i);
    return axes;
}
