/* Translates element-wise operators. A constant of one element is part of the function, not an operand. */
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

bool onnx_broadcast(struct importer *importer, struct shape *shape, const struct shape *other)
{
    if (!shape_broadcast(shape, other))
        onnx_refuse(importer, "%s does not broadcast with %s", shape_text(shape, importer->scratch),
                    shape_text(other, importer->scratch));
    return onnx_check_shape(importer, shape) && !importer->has_failed;
}

/* Returns the constant for one sample, where the exporter repeated it for each sample of the batch. A weight
 * that merely has the batch's size stays whole. */
const struct value *onnx_without_repeats(struct importer *importer, const struct value *constant, int axis,
                                         bool is_factor)
{
    if (axis < 0 || constant->shape.sizes[axis] == 1)
        return constant;
    const enum origin_kind kind = constant->origin->kind;
    if (constant->shape.sizes[axis] != importer->batch || kind == ORIGIN_LEARNED ||
        (is_factor && kind != ORIGIN_REPEATED)) {
        onnx_fix_batch(importer);
        return constant;
    }
    struct value *once = onnx_copy(importer, constant);
    once->shape.sizes[axis] = 1;
    return once;
}

void onnx_align_batch(struct importer *importer, const struct value **sources, int count,
                      struct value *result, int rank, bool are_factors)
{
    result->batch_axis = NONE;
    for (int i = 0; i < count; i++) {
        const struct value *source = sources[i];
        if (source->origin || source->batch_axis == NONE)
            continue;
        const int axis = source->batch_axis + result->shape.rank - source->shape.rank;
        if (result->batch_axis == NONE) {
            result->batch_axis = axis;
            result->batch_outer = source->batch_outer;
        } else if (axis != result->batch_axis || axis >= rank) {
            onnx_fix_batch(importer);
        }
        if (axis < rank && source->shape.sizes[source->batch_axis] != result->shape.sizes[axis])
            onnx_fix_batch(importer);
    }
    for (int i = 0; i < count && result->batch_axis != NONE && result->batch_axis < rank; i++)
        if (sources[i]->origin)
            sources[i] = onnx_without_repeats(
                importer, sources[i], result->batch_axis - result->shape.rank + sources[i]->shape.rank,
                are_factors);
}

static const char *op_for(const char *op, int count)
{
    const bool scales = strcmp(op, "mul") == 0 || strcmp(op, "div") == 0;
    const bool is_binary = scales || strcmp(op, "add") == 0 || strcmp(op, "sub") == 0;
    if (is_binary == (count > 1))
        return op;
    return scales ? "scale" : "map";
}

struct value *onnx_combined(struct importer *importer, const char *op, const char *part,
                            const struct value *const *sources, int count)
{
    struct value result = {0};
    LIST(const struct value *) kept = {0};
    for (int i = 0; i < count; i++)
        if (sources[i])
            onnx_broadcast(importer, &result.shape, &sources[i]->shape);
    /* Activations come first, as a layer without MACs runs where its first input is. */
    for (int i = 0; i < 2 * count; i++) {
        const struct value *source = sources[i % count];
        if (!source || (source->origin != NULL) != (i >= count))
            continue;
        if (!source->origin || kept.count == 0 || shape_elements(&source->shape) > 1 ||
            source->shape.rank > kept.items[0]->shape.rank)
            PUSH(importer->scratch, &kept, source);
    }
    if (!importer->has_failed)
        onnx_align_batch(importer, kept.items, kept.count, &result, result.shape.rank, false);
    op = op_for(op, kept.count);
    const struct new_layer layer = onnx_layer_of(importer, op, part, kept.items, kept.count, result.shape);
    if (strcmp(op, "map") == 0)
        setting_add_text(layer.keys, "function", part ? part : importer->node->op, importer->arena);
    if (!layer.value->origin && result.batch_axis != NONE) {
        layer.value->batch_axis = result.batch_axis;
        layer.value->batch_outer = result.batch_outer;
    }
    return layer.value;
}

const struct value *onnx_elementwise(struct importer *importer)
{
    struct value *result =
        onnx_combined(importer, importer->row->op, NULL, importer->operands, importer->operand_count);
    if (words_include("*Where", importer->node->op) && onnx_operand(importer, 1))
        result->type = importer->operands[1]->type;
    onnx_fold_elementwise(importer, result);
    return result;
}

const struct value *onnx_comparison(struct importer *importer)
{
    struct value *result = onnx_combined(importer, "map", NULL, importer->operands, 2);
    result->type = TYPE_BOOL;
    onnx_fold_elementwise(importer, result);
    return result;
}

static double bound_of(struct importer *importer, const char *name, int operand, double fallback)
{
    const struct onnx_attribute *attribute = onnx_given(importer, name);
    const struct value *value = onnx_operand(importer, operand);
    if (attribute && attribute->numbers.count > 0)
        return attribute->numbers.items[0];
    if (!value)
        return fallback;
    return value->numbers && shape_elements(&value->shape) == 1 ? value->numbers[0] : NAN;
}

const struct value *onnx_clip(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const double least = bound_of(importer, "min", 1, -INFINITY);
    const double most = bound_of(importer, "max", 2, INFINITY);
    struct value *result = onnx_combined(importer, least == 0 && most == 6 ? "relu6" : "map", NULL,
                                         importer->operands, importer->operand_count);
    const bool is_known =
        value->numbers && !isnan(least) && !isnan(most) && shape_equal(&value->shape, &result->shape);
    double *numbers = is_known ? onnx_make_known(importer, result) : NULL;
    for (int i = 0; numbers && i < shape_elements(&value->shape); i++)
        numbers[i] = fmin(fmax(value->numbers[i], least), most);
    return result;
}

/* Converts the first operand to another type. A converted constant is still the same weight. */
static struct value *converted(struct importer *importer, enum element_type type)
{
    const struct value *value = importer->operands[0];
    struct value *result =
        value->origin ? onnx_copy(importer, value) : onnx_combined(importer, "map", NULL, &value, 1);
    result->type = type;
    result->numbers = NULL;
    return result;
}

const struct value *onnx_cast(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const struct value *like = onnx_operand(importer, 1);
    const enum element_type type = like ? like->type : onnx_type(onnx_integer(importer, "to", TYPE_FLOAT));
    if (type == value->type)
        return value;
    struct value *result = converted(importer, type);
    double *numbers = value->numbers ? onnx_make_known(importer, result) : NULL;
    for (int i = 0; numbers && i < shape_elements(&value->shape); i++)
        numbers[i] = onnx_rounded(value->numbers[i], type);
    return result;
}

/* Returns the bits of scales for each element of a tensor that is quantised in blocks. */
static double scale_bits_of(struct importer *importer)
{
    const struct value *scale = onnx_operand(importer, 1);
    const int64_t block = onnx_integer(importer, "block_size", 0);
    onnx_given(importer, "axis"); /* the blocks are as large along any */
    return scale && block > 0 ? onnx_type_bits(scale->type) / (double)block : 0;
}

/* A scale and a zero point found at run time are one number each, and are taken as constants. */
const struct value *onnx_quantise(struct importer *importer)
{
    const struct value *zero = onnx_operand(importer, 2);
    scale_bits_of(importer);
    for (int i = 1; i < importer->node->outputs.count; i++)
        importer->results[i] =
            onnx_constant(importer, importer->label, (struct shape){0}, i == 1 ? TYPE_FLOAT : TYPE_UINT8);
    return converted(importer,
                     zero ? zero->type : onnx_type(onnx_integer(importer, "output_dtype", TYPE_UINT8)));
}

/* The result keeps the narrow type, as a product between such nodes stands for a quantised product. */
const struct value *onnx_dequantise(struct importer *importer)
{
    const double scale_bits = scale_bits_of(importer);
    if (importer->operands[0]->origin)
        importer->operands[0]->origin->scale_bits = scale_bits;
    return converted(importer, importer->operands[0]->type);
}

const struct value *onnx_dropout(struct importer *importer)
{
    const struct value *result = onnx_combined(importer, "dropout", NULL, importer->operands, 1);
    if (onnx_wants(importer, 1))
        importer->results[1] = result;
    return result;
}
