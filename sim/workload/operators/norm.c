/* Builds norms and softmax. A batch norm uses stored statistics, so all its dimensions are parallel. The
 * others compute theirs along normalised dimensions: mean and variance, mean square, or maximum and sum. */
#include "sim/base/number.h"
#include "sim/workload/operators/operators.h"

enum norm_kind { NORM_BATCH, NORM_LAYER, NORM_RMS, NORM_INSTANCE, NORM_GROUP };

struct norm {
    enum norm_kind kind;
    const struct setting *axis;
    int64_t groups;
    bool scale, shift;
};

static const char *const norm_kinds[] = {"batch", "layer", "rms", "instance", "group", NULL};
static const int statistic_counts[] = {
    [NORM_BATCH] = 0, [NORM_LAYER] = 2, [NORM_RMS] = 1, [NORM_INSTANCE] = 2, [NORM_GROUP] = 2};

static const struct key norm_keys[] = {
    {"kind", KEY_CHOICE, offsetof(struct norm, kind), .choices = norm_kinds},
    {"axis", KEY_ANY, offsetof(struct norm, axis)},
    {"groups", KEY_COUNT, offsetof(struct norm, groups)},
    {"scale", KEY_BOOL, offsetof(struct norm, scale)},
    {"shift", KEY_BOOL, offsetof(struct norm, shift)},
    {0},
};

struct softmax {
    const struct setting *axis;
    bool sinks;
};

static const struct key softmax_keys[] = {
    {"axis", KEY_ANY, offsetof(struct softmax, axis)},
    {"sinks", KEY_BOOL, offsetof(struct softmax, sinks)},
    {0},
};

static const struct key lrn_keys[] = {{"size", KEY_COUNT, .required = true}, {0}};

static bool add_weights(struct layer_builder *builder, const struct norm *norm, const int *dimensions,
                        int count)
{
    return (!norm->scale || builder_add_weight(builder, "scale", dimensions, count)) &&
           (!norm->shift || builder_add_weight(builder, "shift", dimensions, count));
}

static void normalise_from(struct layer *layer, int first)
{
    for (int i = first; i < layer->dimension_count; i++)
        layer->dimensions[i].kind = DIMENSION_NORMALISED;
}

/* The nest sees the channels as G groups of C. */
static bool add_group_norm(struct layer_builder *builder, const struct norm *norm)
{
    const struct shape *input = &builder->shapes[0];
    if (norm->groups == 0 || norm->groups > MOST_GAPS || input->sizes[1] % norm->groups != 0)
        return REFUSE(builder, "groups",
                      "a group norm needs `groups`; write a divisor of the channels of %s, up to %d",
                      builder_input_text(builder, 0), MOST_GAPS);
    struct shape one_group = *input;
    one_group.sizes[1] /= norm->groups;
    builder_start_nest(builder, WORK_NORM, &one_group);
    normalise_from(builder->layer, 1);
    int order[MAX_DIMENSIONS] = {
        0, builder_add_dimension(builder, "G", norm->groups, DIMENSION_PARALLEL, ROLE_GROUP)};
    for (int axis = 1; axis < input->rank; axis++)
        order[axis + 1] = axis;
    builder_add_input_following(builder, order, input->rank + 1);
    return add_weights(builder, norm, &order[1], 2) && builder_add_output(builder, order, input->rank + 1) &&
           builder_reshape_output(builder, input);
}

static bool check_kind(const struct layer_builder *builder, const struct norm *norm)
{
    const int rank = builder->shapes[0].rank;
    if (norm->groups > 0 && norm->kind != NORM_GROUP)
        return REFUSE(builder, "groups", "only a group norm has groups; write kind = \"group\"");
    if (norm->kind != NORM_INSTANCE && norm->kind != NORM_GROUP)
        return true;
    if (norm->axis)
        return REFUSE(builder, "axis", "its channels are axis 1; leave `axis` out");
    return (rank >= 2 && rank < MAX_RANK) ||
           REFUSE(builder, "from", "this norm cannot read %s; give it [N, C] and up to %d more axes",
                  builder_input_text(builder, 0), MAX_RANK - 3);
}

bool build_norm(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct norm norm = {.kind = NORM_BATCH, .scale = true};
    if (!builder_read_keys(builder, norm_keys, &norm) || !check_kind(builder, &norm))
        return false;
    const bool is_by_channel = norm.kind != NORM_LAYER && norm.kind != NORM_RMS;
    int first = 0;
    if (!builder_read_axis(builder, norm.axis, is_by_channel ? 1 : -1, input->rank, &first))
        return false;
    if (!setting_find(builder->setting, "shift"))
        norm.shift = norm.kind != NORM_RMS;

    builder->layer->statistic_count = statistic_counts[norm.kind];
    if (norm.kind == NORM_GROUP)
        return add_group_norm(builder, &norm);
    builder_start_nest(builder, WORK_NORM, input);
    builder_add_input(builder, input);
    if (norm.kind != NORM_BATCH)
        normalise_from(builder->layer, is_by_channel ? 2 : first);
    int scaled[MAX_DIMENSIONS] = {0};
    int count = is_by_channel ? 1 : input->rank - first;
    for (int i = 0; i < count; i++)
        scaled[i] = first + i;
    return add_weights(builder, &norm, scaled, count) && builder_add_whole_output(builder);
}

/* In local response normalisation each channel reads its neighbours, so a cut of the channels needs a
 * halo. */
bool build_lrn(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    int64_t size = 0;
    if (!builder_read_keys(builder, lrn_keys, &size))
        return false;
    if (input->rank < 2)
        return REFUSE(builder, "from", "%s has no channels; give it [N, C] and any more axes",
                      builder_input_text(builder, 0));
    builder_start_nest(builder, WORK_VECTOR, input);
    struct axis *channels = &builder_add_input(builder, input)[1];
    channels->width = min_int64(size, 2 * input->sizes[1]);
    channels->offset = -((channels->width - 1) / 2);
    return builder_add_whole_output(builder);
}

bool build_softmax(struct layer_builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct softmax softmax = {0};
    int axis = 0;
    if (!builder_read_keys(builder, softmax_keys, &softmax) ||
        !builder_read_axis(builder, softmax.axis, -1, input->rank, &axis))
        return false;
    builder->layer->statistic_count = 2;
    builder_start_nest(builder, WORK_VECTOR, input);
    builder->layer->dimensions[axis].kind = DIMENSION_NORMALISED;
    builder_add_input(builder, input);
    return (!softmax.sinks || builder_add_sinks(builder, input->rank)) && builder_add_whole_output(builder);
}
