/* Convolution. Cout counts all output channels and Cin those of one group; an output channel finds its
 * group's inputs by division. */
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

static bool add_weights_and_output(struct builder *builder, int rank, bool bias)
{
    int weight[2 + MAX_WINDOW_RANK] = {COUT, CIN};
    int output[2 + MAX_WINDOW_RANK] = {N, COUT};
    for (int i = 0; i < rank; i++) {
        output[2 + i] = FIRST_SPATIAL + i;
        weight[2 + i] = FIRST_SPATIAL + rank + i;
    }
    return builder_add_weight(builder, "weight", weight, 2 + rank) &&
           (!bias || builder_add_weight(builder, "bias", weight, 1)) &&
           builder_add_output(builder, output, 2 + rank);
}

bool build_conv(struct builder *builder)
{
    struct conv conv = {.groups = 1};
    struct window window;
    if (!builder_read_keys(builder, conv_keys, &conv) || !window_read(builder, &conv.window, &window))
        return false;
    int64_t channels = builder->shapes[0].sizes[1];
    if (channels % conv.groups != 0 || conv.out % conv.groups != 0)
        return REFUSE(
            builder, "groups",
            "%lld groups do not divide %lld input and %lld output channels; write a divisor of both",
            (long long)conv.groups, (long long)channels, (long long)conv.out);

    builder->layer->work = WORK_MACS;
    builder_add_dimension(builder, "N", builder->shapes[0].sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    builder_add_dimension(builder, "Cout", conv.out, DIMENSION_PARALLEL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cin", channels / conv.groups, DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    struct axis grouped = {.terms = {{COUT, channels / conv.groups, conv.out / conv.groups}, {CIN, 1, 1}},
                           .term_count = 2,
                           .width = 1};
    window_add(builder, &window)[1] = conv.groups > 1 ? grouped : axis_following(CIN);
    return add_weights_and_output(builder, window.rank, conv.bias);
}
