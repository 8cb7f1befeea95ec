/* Builds plain and transposed convolutions. Cout counts all output channels, and Cin the input channels of
 * one group. An output channel finds its group's inputs by division. */
#include <inttypes.h>
#include <string.h>

#include "sim/workload/operators/operators.h"
#include "sim/workload/operators/window.h"

enum { N, COUT, CIN, FIRST_SPATIAL };

struct conv {
    int64_t out, groups;
    bool bias;
    struct window_keys window;
};

static const struct key conv_keys[] = {
    {"out", KEY_COUNT, offsetof(struct conv, out), .required = true},
    {"kernel", KEY_INTEGERS, offsetof(struct conv, window.kernel), .required = true},
    {"stride", KEY_INTEGERS, offsetof(struct conv, window.stride)},
    {"pad", KEY_INTEGERS, offsetof(struct conv, window.pad)},
    {"dilation", KEY_INTEGERS, offsetof(struct conv, window.dilation)},
    {"groups", KEY_COUNT, offsetof(struct conv, groups)},
    {"bias", KEY_BOOL, offsetof(struct conv, bias)},
    {0},
};

static const struct key output_pad_key = {"output_pad", KEY_INTEGERS,
                                          offsetof(struct conv, window.output_pad)};

static bool add_channels(struct layer_builder *builder, const struct conv *conv)
{
    int64_t channels = builder->shapes[0].sizes[1];
    if (channels % conv->groups != 0 || conv->out % conv->groups != 0)
        return REFUSE(builder, "groups",
                      "%" PRId64 " groups do not divide %" PRId64 " input and %" PRId64
                      " output channels; write a divisor of both",
                      conv->groups, channels, conv->out);
    builder->layer->work = WORK_MACS;
    builder_add_dimension(builder, "N", builder->shapes[0].sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    builder_add_dimension(builder, "Cout", conv->out, DIMENSION_PARALLEL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cin", channels / conv->groups, DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    return true;
}

static struct axis channel_axis(const struct layer_builder *builder, const struct conv *conv)
{
    struct axis grouped = {
        .terms = {{COUT, builder->layer->dimensions[CIN].size, conv->out / conv->groups}, {CIN, 1, 1}},
        .term_count = 2,
        .width = 1};
    return conv->groups > 1 ? grouped : axis_following(CIN);
}

static bool add_nest(struct layer_builder *builder, const struct conv *conv, const struct window *window)
{
    static const int output[] = {N, COUT, FIRST_SPATIAL, FIRST_SPATIAL + 1, FIRST_SPATIAL + 2};
    if (!add_channels(builder, conv))
        return false;
    window_add(builder, window)[1] = channel_axis(builder, conv);
    struct shape weight = {2 + window->rank, {conv->out, builder->layer->dimensions[CIN].size}};
    struct axis axes[2 + MAX_WINDOW_RANK] = {axis_following(COUT), axis_following(CIN)};
    for (int i = 0; i < window->rank; i++) {
        weight.sizes[2 + i] = window->axes[i].kernel;
        axes[2 + i] = window->is_transposed ? axis_whole(window->axes[i].kernel)
                                            : axis_following(FIRST_SPATIAL + window->rank + i);
    }
    return builder_add_weight_operand(builder, "weight", &weight, axes) &&
           (!conv->bias || builder_add_weight(builder, "bias", &output[1], 1)) &&
           builder_add_output(builder, output, 2 + window->rank);
}

bool build_conv(struct layer_builder *builder)
{
    struct conv conv = {.groups = 1};
    struct window window;
    return builder_read_keys(builder, conv_keys, &conv) && window_read(builder, &conv.window, &window) &&
           add_nest(builder, &conv, &window);
}

/* Its MACs are counted from the input: each element meets every tap of every output channel of its group. */
bool build_conv_transpose(struct layer_builder *builder)
{
    struct conv conv = {.groups = 1, .window.is_transposed = true};
    struct key keys[LENGTH(conv_keys) + 1] = {output_pad_key};
    memcpy(keys + 1, conv_keys, sizeof conv_keys);
    struct window window;
    if (!builder_read_keys(builder, keys, &conv) || !window_read(builder, &conv.window, &window) ||
        !add_nest(builder, &conv, &window))
        return false;
    int64_t factors[2 + MAX_WINDOW_RANK] = {shape_elements(&builder->shapes[0]), conv.out / conv.groups};
    for (int i = 0; i < window.rank; i++)
        factors[2 + i] = window.axes[i].kernel;
    return builder_count_macs(builder, factors, 2 + window.rank);
}
