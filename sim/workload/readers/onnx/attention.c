/* Translates the attention operators of opset 23. Their inputs are [N, heads, S, C], or [N, S, heads x C]
 * with an attribute that counts the heads. */
#include "sim/workload/readers/onnx/operators.h"

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, KEY_COUNTS };

static const int64_t heads_second[] = {0, 2, 1, 3};

static const struct value *by_head(struct importer *importer, const struct value *value,
                                   const char *attribute)
{
    const int64_t heads = onnx_integer(importer, attribute, 0);
    const int64_t *sizes = value->shape.sizes;
    if (value->shape.rank == 4)
        return value;
    if (value->shape.rank != 3 || heads < 1 || sizes[2] % heads != 0)
        return onnx_refuse(importer, "it needs four axes, or three and a `%s` that divides the last",
                           attribute);
    value = onnx_reshaped(importer, value, (struct shape){4, {sizes[0], sizes[1], heads, sizes[2] / heads}},
                          "heads");
    return onnx_transposed(importer, value, heads_second, "by_head");
}

/* Returns the result in the layout that the first input had. */
static const struct value *as_given(struct importer *importer, const struct value *result)
{
    const int64_t *sizes = result->shape.sizes;
    if (importer->operands[0]->shape.rank == 4 || importer->has_failed)
        return result;
    return onnx_reshaped(importer, onnx_transposed(importer, result, heads_second, "by_token"),
                         (struct shape){3, {sizes[0], sizes[2], onnx_product(sizes[1], sizes[3])}}, "merged");
}

const struct value *onnx_attention(struct importer *importer)
{
    const struct value *inputs[VALUE + 1];
    for (int i = QUERY; i <= VALUE; i++) {
        inputs[i] = by_head(importer, importer->operands[i], i == QUERY ? "q_num_heads" : "kv_num_heads");
        const struct value *parts[] = {i == QUERY ? NULL : onnx_operand(importer, PAST_KEY + i - KEY),
                                       inputs[i]};
        if (inputs[i] && parts[0])
            inputs[i] = onnx_joined(importer, parts, 2, 2, "present");
        if (importer->has_failed || !inputs[i] || inputs[i]->shape.rank != 4)
            return onnx_refuse(importer, "its past keys and values need four axes");
        onnx_mix_axes(importer, inputs[i], ~1U);
        if (i > QUERY && onnx_wants(importer, i))
            importer->results[i] = inputs[i];
    }
    if (onnx_operand(importer, MASK) || onnx_operand(importer, KEY_COUNTS))
        notes_add(
            importer->notes, importer->arena,
            "An Attention node does not read its mask, and computes every score that is_causal leaves.");
    struct shape shape = inputs[QUERY]->shape;
    shape.sizes[3] = inputs[VALUE]->shape.sizes[3];
    if (inputs[QUERY]->origin)
        onnx_fix_batch(importer);
    const struct new_layer layer = onnx_layer_of(importer, "attention", NULL, inputs, LENGTH(inputs), shape);
    if (onnx_integer(importer, "is_causal", 0) && shape.sizes[2] <= inputs[KEY]->shape.sizes[2])
        setting_add_bool(layer.keys, "causal", true, importer->arena);
    onnx_count_product(importer, inputs[QUERY], inputs[KEY]);
    return as_given(importer, layer.value);
}

/* It is one pass over its input. The sines and cosines are small beside that, and are not read. */
const struct value *onnx_rotary(struct importer *importer)
{
    onnx_given(importer, "num_heads"); /* each element is rotated, whichever head it is of */
    return onnx_combined(importer, "map", NULL, importer->operands, 1);
}
