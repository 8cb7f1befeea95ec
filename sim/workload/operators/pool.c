/* Builds pooling, which reduces a window within each channel. Maximum and average have the same nest. */
#include "sim/workload/operators/operators.h"
#include "sim/workload/operators/window.h"

static const struct key pool_keys[] = {
    {"kernel", KEY_INTEGERS, offsetof(struct window_keys, kernel), .required = true},
    {"stride", KEY_INTEGERS, offsetof(struct window_keys, stride)},
    {"pad", KEY_INTEGERS, offsetof(struct window_keys, pad)},
    {"dilation", KEY_INTEGERS, offsetof(struct window_keys, dilation)},
    {"ceil", KEY_BOOL, offsetof(struct window_keys, ceil)},
    {0},
};

static bool add_pool(struct layer_builder *builder, const struct window *window)
{
    static const int output[] = {0, 1, 2, 3, 4};
    const struct shape *input = &builder->shapes[0];
    builder->layer->work = WORK_VECTOR;
    builder_add_dimension(builder, "N", input->sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    int channels = builder_add_dimension(builder, "C", input->sizes[1], DIMENSION_PARALLEL, ROLE_OUT_CHANNEL);
    window_add(builder, window)[1] = axis_following(channels);
    return builder_add_output(builder, output, input->rank);
}

bool build_pool(struct layer_builder *builder)
{
    struct window_keys keys = {0};
    if (!builder_read_keys(builder, pool_keys, &keys))
        return false;
    if (!setting_find(builder->setting, "stride"))
        keys.stride = keys.kernel;
    struct window window;
    return window_read(builder, &keys, &window) && add_pool(builder, &window);
}

bool build_global_pool(struct layer_builder *builder)
{
    struct window window;
    if (!builder_read_keys(builder, NULL, NULL) || !window_start(builder, &window))
        return false;
    for (int i = 0; i < window.rank; i++)
        window.axes[i] = (struct window_axis){
            .kernel = builder->shapes[0].sizes[2 + i], .stride = 1, .dilation = 1, .outputs = 1};
    return add_pool(builder, &window);
}
