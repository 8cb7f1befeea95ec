/* Implements the helpers behind every operator. Each tensor passes through builder_add_tensor, which checks
 * its size, so that no later code can overflow on it. */
#include "sim/workload/operators/builder.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "sim/base/number.h"

#define MOST_TOTAL_BYTES ((int64_t)1 << 60)

void builder_refuse(const struct layer_builder *builder, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset_at(builder->error, setting_place(builder->setting, key), format, arguments);
    va_end(arguments);
    error_add_subject(builder->error, (struct place){0}, "layer \"%s\"", builder->layer->name);
}

bool builder_read_keys(const struct layer_builder *builder, const struct key *keys, void *fields)
{
    /* These keys are read when the blocks are expanded, or by types.c. */
    static const struct key common_keys[] = {{"name", KEY_ANY},
                                             {"op", KEY_ANY},
                                             {"from", KEY_ANY},
                                             {"when", KEY_ANY},
                                             {"share_weights", KEY_ANY},
                                             {"weight_dtype", KEY_ANY},
                                             {"scale_bits", KEY_ANY},
                                             {"product_dtype", KEY_ANY},
                                             {0}};
    const struct setting *ignored = NULL;
    const struct key_target targets[] = {{common_keys, (void *)&ignored}, {keys, fields}};
    return keys_read_several(builder->setting, targets, keys ? 2 : 1, builder->arena, builder->error);
}

bool builder_read_axis(const struct layer_builder *builder, const struct setting *value, int fallback,
                       int rank, int *axis)
{
    int64_t written = value ? value->integer : fallback;
    if ((value && value->type != SETTING_INTEGER) || written < -rank || written >= rank)
        return REFUSE(builder, "axis", "%s has no such axis; write axis = 0 to %d, or -1 for the last",
                      builder_input_text(builder, 0), rank - 1);
    *axis = (int)(written < 0 ? written + rank : written);
    return true;
}

const char *builder_input_text(const struct layer_builder *builder, int input)
{
    const struct tensor *tensor = &builder->workload->tensors.items[builder->sources.items[input]];
    return arena_printf(builder->arena, "\"%s\" %s", tensor->name,
                        shape_text(&tensor->shape, builder->arena));
}

int builder_add_dimension(struct layer_builder *builder, const char *name, int64_t size,
                          enum dimension_kind kind, enum role role)
{
    struct layer *layer = builder->layer;
    assert(layer->dimension_count < MAX_DIMENSIONS);
    if (strcmp(name, "C") == 0 || strcmp(name, "Cout") == 0)
        layer->channel_dimension = layer->dimension_count;
    layer->dimensions[layer->dimension_count] = (struct dimension){name, size, kind, role};
    return layer->dimension_count++;
}

static enum role role_of_letter(char letter)
{
    if (letter == 'C')
        return ROLE_OUT_CHANNEL;
    if (letter == 'H')
        return ROLE_ROW;
    return letter == 'W' || letter == 'S' ? ROLE_COLUMN : ROLE_BATCH;
}

void builder_start_nest(struct layer_builder *builder, enum work_kind work, const struct shape *shape)
{
    builder->layer->work = work;
    static const char *const letters_by_rank[] = {"", "N", "NC", "NSC", "NCHW", "NCDHW"};
    const char *letters = shape->rank < LENGTH(letters_by_rank) ? letters_by_rank[shape->rank] : "NC";
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *name = axis < (int)strlen(letters) ? arena_printf(builder->arena, "%c", letters[axis])
                                                       : arena_printf(builder->arena, "D%d", axis);
        builder_add_dimension(builder, name, shape->sizes[axis], DIMENSION_PARALLEL, role_of_letter(name[0]));
    }
}

struct axis *builder_add_input(struct layer_builder *builder, const struct shape *shape)
{
    struct layer *layer = builder->layer;
    assert(layer->inputs.count < builder->sources.count && shape->rank <= layer->dimension_count);
    struct axis *axes = NEW_ARRAY(builder->arena, struct axis, shape->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        int dimension = layer->dimension_count - shape->rank + axis;
        bool same_size = layer->dimensions[dimension].size == shape->sizes[axis];
        axes[axis] = same_size ? axis_following(dimension) : axis_whole(shape->sizes[axis]);
    }
    struct operand input = {builder->sources.items[layer->inputs.count], *shape, axes};
    PUSH(builder->arena, &layer->inputs, input);
    return axes;
}

bool builder_size_tensor(struct layer_builder *builder, struct tensor *tensor, int64_t bytes,
                         struct place place)
{
    if (bytes > MOST_TOTAL_BYTES - builder->total_bytes)
        return FAIL_AT(builder->error, place,
                       "with \"%s\" the network is too large; keep its tensors to 2^60 bytes in all",
                       tensor->name);
    tensor->bytes = bytes;
    builder->total_bytes += bytes;
    return true;
}

bool builder_add_tensor(struct layer_builder *builder, struct tensor tensor, int64_t stated_bytes,
                        struct place place)
{
    tensor.elements = 1;
    for (int axis = 0; axis < tensor.shape.rank; axis++)
        if (!checked_multiply(tensor.elements, tensor.shape.sizes[axis], &tensor.elements) ||
            tensor.elements > MOST_ELEMENTS)
            return FAIL_AT(builder->error, place, "\"%s\" %s is too large; keep a tensor to 2^56 elements",
                           tensor.name, shape_text(&tensor.shape, builder->arena));
    const int64_t usual_bytes = divide_up(tensor.elements * builder->workload->dtype->bits, 8);
    if (!builder_size_tensor(builder, &tensor, stated_bytes == NONE ? usual_bytes : stated_bytes, place))
        return false;
    PUSH(builder->arena, &builder->workload->tensors, tensor);
    return true;
}

static struct operand operand_following(const struct layer_builder *builder, const int *dimensions, int count)
{
    struct axis *axes = NEW_ARRAY(builder->arena, struct axis, count);
    struct operand operand = {.tensor = NONE, .shape.rank = count, .axes = axes};
    for (int axis = 0; axis < count; axis++) {
        int dimension = dimensions ? dimensions[axis] : axis;
        operand.shape.sizes[axis] = builder->layer->dimensions[dimension].size;
        axes[axis] = axis_following(dimension);
    }
    return operand;
}

void builder_add_input_following(struct layer_builder *builder, const int *dimensions, int count)
{
    struct operand input = operand_following(builder, dimensions, count);
    input.tensor = builder->sources.items[builder->layer->inputs.count];
    PUSH(builder->arena, &builder->layer->inputs, input);
}

/* Adds a weight as an operand. If layers share it, the one that is built first makes its tensor. */
static bool attach_weight(struct layer_builder *builder, const char *part, struct operand weight,
                          int64_t stated_bytes)
{
    const char *name = arena_printf(builder->arena, "%s.%s", builder->weight_owner, part);
    weight.tensor = table_get_text(&builder->weight_names, name);
    if (weight.tensor == NONE) {
        weight.tensor = builder->workload->tensors.count;
        table_put_text(&builder->weight_names, builder->arena, name, weight.tensor);
        struct tensor tensor = {.name = name, .kind = TENSOR_WEIGHT, .shape = weight.shape, .producer = NONE};
        if (!builder_add_tensor(builder, tensor, stated_bytes, builder->layer->place))
            return false;
    }
    const struct shape *made = &builder->workload->tensors.items[weight.tensor].shape;
    if (!shape_equal(made, &weight.shape))
        return REFUSE(
            builder, "share_weights",
            "the shared \"%s\" is %s, but this layer needs %s; share only between layers of one size", name,
            shape_text(made, builder->arena), shape_text(&weight.shape, builder->arena));
    PUSH(builder->arena, &builder->layer->inputs, weight);
    return true;
}

bool builder_add_weight(struct layer_builder *builder, const char *part, const int *dimensions, int count)
{
    return attach_weight(builder, part, operand_following(builder, dimensions, count), NONE);
}

bool builder_add_weight_operand(struct layer_builder *builder, const char *part, const struct shape *shape,
                                const struct axis *axes)
{
    struct operand weight = {NONE, *shape, COPY_ARRAY(builder->arena, struct axis, axes, shape->rank)};
    return attach_weight(builder, part, weight, NONE);
}

bool builder_add_sinks(struct layer_builder *builder, int rank)
{
    static const int heads[MAX_RANK] = {1, 2, 3, 4, 5, 6, 7};
    return rank > 3 ? builder_add_weight(builder, "sinks", heads, rank - 3)
                    : REFUSE(builder, "sinks", "%s has no axis of heads; leave `sinks` out",
                             builder_input_text(builder, 0));
}

bool builder_add_cache(struct layer_builder *builder, const char *part, int input, int axis, int64_t length)
{
    struct operand cache = builder->layer->inputs.items[input];
    struct axis *axes = COPY_ARRAY(builder->arena, struct axis, cache.axes, cache.shape.rank);
    axes[axis].offset += length;
    cache.shape.sizes[axis] = length;
    cache.axes = axes;
    cache.tensor = builder->workload->tensors.count;
    PUSH(builder->arena, &builder->layer->inputs, cache);
    struct tensor tensor = {.name = arena_printf(builder->arena, "%s.%s", builder->layer->name, part),
                            .kind = TENSOR_WEIGHT,
                            .shape = cache.shape,
                            .producer = NONE,
                            .is_state = true};
    return builder_add_tensor(builder, tensor, NONE, builder->layer->place);
}

bool builder_add_opaque_weight(struct layer_builder *builder, int64_t bytes)
{
    int64_t elements = divide_up(min_int64(bytes, MOST_ELEMENTS) * 8, builder->workload->dtype->bits);
    struct axis axis = axis_whole(elements);
    struct operand weight = {.shape = {1, {elements}},
                             .axes = COPY_ARRAY(builder->arena, struct axis, &axis, 1)};
    return attach_weight(builder, "weight", weight, bytes);
}

static bool attach_output(struct layer_builder *builder, struct operand output, int64_t stated_bytes)
{
    struct layer *layer = builder->layer;
    layer->output = output;
    layer->output.tensor = builder->workload->tensors.count;
    struct tensor tensor = {.name = layer->name,
                            .kind = TENSOR_ACTIVATION,
                            .shape = output.shape,
                            .producer = builder->workload->layers.count};
    return builder_add_tensor(builder, tensor, stated_bytes, layer->place);
}

bool builder_add_output(struct layer_builder *builder, const int *dimensions, int count)
{
    return attach_output(builder, operand_following(builder, dimensions, count), NONE);
}

bool builder_add_opaque_output(struct layer_builder *builder, int64_t bytes)
{
    return attach_output(builder, operand_following(builder, NULL, builder->layer->dimension_count), bytes);
}

bool builder_add_whole_output(struct layer_builder *builder)
{
    return builder_add_opaque_output(builder, NONE);
}

bool builder_reshape_output(struct layer_builder *builder, const struct shape *shape)
{
    const struct operand *output = &builder->layer->output;
    assert(shape_elements(shape) == shape_elements(&output->shape));
    if (reshape_row_count(&output->shape, shape) > MOST_GAPS)
        return REFUSE(builder, "op", "an axis of its output has too many pieces; keep it to %d", MOST_GAPS);
    builder->workload->tensors.items[output->tensor].shape = *shape;
    return true;
}

bool builder_count_macs(struct layer_builder *builder, const int64_t *factors, int count)
{
    int64_t *macs = &builder->layer->macs;
    *macs = max_int64(*macs, 1);
    for (int i = 0; i < count; i++)
        if (!checked_multiply(*macs, factors[i], macs))
            return REFUSE(builder, "op", "its work is too large; keep it under 2^63 operations");
    return true;
}
