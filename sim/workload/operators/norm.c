/* Normalisation and softmax. A batch norm uses stored statistics, so all its dimensions are parallel. The
 * others take theirs along normalised dimensions: mean and variance, mean square, or maximum and sum. */
#include "sim/workload/operators/operators.h"

enum norm_kind { NORM_BATCH, NORM_LAYER, NORM_RMS };

struct norm {
    enum norm_kind kind;
    const struct setting *axis;
    bool scale, shift;
};

static const char *const norm_kinds[] = {"batch", "layer", "rms", NULL};
static const int statistic_counts[] = {[NORM_BATCH] = 0, [NORM_LAYER] = 2, [NORM_RMS] = 1};

static const struct key norm_keys[] = {
    {"kind", KEY_CHOICE, offsetof(struct norm, kind), .choices = norm_kinds},
    {"axis", KEY_ANY, offsetof(struct norm, axis)},
    {"scale", KEY_BOOL, offsetof(struct norm, scale)},
    {"shift", KEY_BOOL, offsetof(struct norm, shift)},
    {0},
};

static const struct key softmax_keys[] = {{"axis", KEY_ANY}, {0}};

bool build_norm(struct builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    struct norm norm = {.kind = NORM_BATCH, .scale = true};
    int first = 0;
    if (!builder_read_keys(builder, norm_keys, &norm) ||
        !builder_read_axis(builder, norm.axis, norm.kind == NORM_BATCH ? 1 : -1, input->rank, &first))
        return false;
    if (!setting_find(builder->setting, "shift"))
        norm.shift = norm.kind != NORM_RMS;

    struct layer *layer = builder->layer;
    layer->work = WORK_NORM;
    layer->statistic_count = statistic_counts[norm.kind];
    builder_add_dimensions_of(builder, input);
    builder_add_input(builder, input);
    int scaled[MAX_DIMENSIONS] = {first};
    int count = norm.kind == NORM_BATCH ? 1 : input->rank - first;
    for (int i = 0; norm.kind != NORM_BATCH && i < count; i++) {
        scaled[i] = first + i;
        layer->dimensions[first + i].kind = DIMENSION_NORMALISED;
    }
    return (!norm.scale || builder_add_weight(builder, "scale", scaled, count)) &&
           (!norm.shift || builder_add_weight(builder, "shift", scaled, count)) &&
           builder_add_whole_output(builder);
}

bool build_softmax(struct builder *builder)
{
    const struct shape *input = &builder->shapes[0];
    const struct setting *written = NULL;
    int axis = 0;
    if (!builder_read_keys(builder, softmax_keys, (void *)&written) ||
        !builder_read_axis(builder, written, -1, input->rank, &axis))
        return false;
    builder->layer->work = WORK_VECTOR;
    builder->layer->statistic_count = 2;
    builder_add_dimensions_of(builder, input);
    builder->layer->dimensions[axis].kind = DIMENSION_NORMALISED;
    builder_add_input(builder, input);
    return builder_add_whole_output(builder);
}
