/* Translates the operators that sum along axes: norms, softmax and reductions. */
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

/* From this opset on a softmax runs along one axis, and before it along that and all later ones. */
enum { ONE_AXIS_SOFTMAX_OPSET = 13 };

static struct new_layer start_norm(struct importer *importer, const struct value *value, const char *kind,
                                   int scale_operand)
{
    for (int i = scale_operand; i < importer->operand_count; i++)
        if (importer->operands[i] && !importer->operands[i]->origin)
            onnx_refuse(importer, "its scale or shift depends on the data; only constant ones are supported");
    const struct new_layer layer = onnx_layer(importer, "norm", NULL, value, value->shape);
    setting_add_text(layer.keys, "kind", kind, importer->arena);
    if (!onnx_operand(importer, scale_operand))
        setting_add_bool(layer.keys, "scale", false, importer->arena);
    const bool shifts = onnx_operand(importer, scale_operand + 1) != NULL;
    if (shifts == (strcmp(kind, "rms") == 0))
        setting_add_bool(layer.keys, "shift", shifts, importer->arena);
    return layer;
}

const struct value *onnx_channel_norm(struct importer *importer)
{
    const char *kind = importer->row->op;
    onnx_mix_axes(importer, importer->operands[0], strcmp(kind, "batch") == 0 ? 2U : ~1U);
    const struct new_layer layer = start_norm(importer, importer->operands[0], kind, 1);
    if (strcmp(kind, "group") == 0)
        setting_add_integer(layer.keys, "groups", onnx_integer(importer, "num_groups", 1), importer->arena);
    return layer.value;
}

static const struct value *normalised(struct importer *importer, const struct value *value, const char *kind,
                                      int scale_operand)
{
    const int axis = onnx_axis(importer, onnx_integer(importer, "axis", -1), value->shape.rank);
    onnx_mix_axes(importer, value, ~0U << axis);
    const struct new_layer layer = start_norm(importer, value, kind, scale_operand);
    if (axis != value->shape.rank - 1)
        setting_add_integer(layer.keys, "axis", axis, importer->arena);
    return layer.value;
}

const struct value *onnx_layer_norm(struct importer *importer)
{
    return normalised(importer, importer->operands[0], importer->row->op, 1);
}

/* The operands are the input, the skip, a bias, the scale and the shift. The fourth output is their sum. */
const struct value *onnx_skip_norm(struct importer *importer)
{
    const struct value *sum = onnx_combined(importer, "add", "sum", importer->operands, 3);
    if (onnx_wants(importer, 3))
        importer->results[3] = sum;
    return normalised(importer, sum, importer->row->op, 3);
}

const struct value *onnx_lrn(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    onnx_mix_axes(importer, value, 2U);
    const struct new_layer layer = onnx_layer(importer, "lrn", NULL, value, value->shape);
    setting_add_integer(layer.keys, "size", onnx_integer(importer, "size", 1), importer->arena);
    return layer.value;
}

static const struct value *along_axis(struct importer *importer, const struct value *value, int axis)
{
    onnx_mix_axes(importer, value, 1U << axis);
    const struct new_layer layer = onnx_layer(importer, "softmax", NULL, value, value->shape);
    setting_add_integer(layer.keys, "axis", axis, importer->arena);
    return layer.value;
}

const struct value *onnx_softmax(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const struct shape shape = value->shape;
    const bool spans_the_rest =
        onnx_integer(importer, "opset", importer->model->opset) < ONE_AXIS_SOFTMAX_OPSET &&
        strcmp(importer->row->op, "softmax") == 0;
    const int axis = onnx_axis(importer, onnx_integer(importer, "axis", spans_the_rest ? 1 : -1), shape.rank);
    const bool merges = spans_the_rest && onnx_elements(&shape, axis + 1, shape.rank) > 1;
    if (merges) {
        struct shape rows = {axis + 1};
        for (int i = 0; i <= axis; i++)
            rows.sizes[i] = onnx_elements(&shape, i, i < axis ? i + 1 : shape.rank);
        value = onnx_reshaped(importer, value, rows, "rows");
    }
    return onnx_reshaped(importer, along_axis(importer, value, axis), shape, "restored");
}

/* A running sum is modelled as a softmax: it takes a pass along the axis, and a cut exchanges totals. */
const struct value *onnx_running_sum(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const integer_list axes = onnx_integers(importer, "axis", 1);
    if (axes.count != 1)
        return onnx_refuse(importer, "it needs one axis");
    return along_axis(importer, value, onnx_axis(importer, axes.items[0], value->shape.rank));
}

/* Choosing the largest is also a pass along the axis. The indices are as many as the values. */
const struct value *onnx_top(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const integer_list count = onnx_integers(importer, "k", 1);
    const int axis = onnx_axis(importer, onnx_integer(importer, "axis", -1), value->shape.rank);
    if (count.count != 1 || count.items[0] < 0 || count.items[0] > value->shape.sizes[axis])
        return onnx_refuse(importer, "it needs one k, of at most the size of its axis");
    value = onnx_sliced(importer, along_axis(importer, value, axis), axis, (struct span){0, count.items[0]},
                        1, "top");
    if (onnx_wants(importer, 1)) {
        struct value *indices = onnx_copy(importer, value);
        indices->type = TYPE_INT64;
        importer->results[1] = indices;
    }
    return value;
}

/* Folds a reduction to a single number, which is the only kind that shapes ever need. */
static void fold_reduce(struct importer *importer, struct value *result, const struct value *value)
{
    const char *op = importer->node->op + strlen("Reduce");
    if (!value->numbers || shape_elements(&result->shape) != 1 || shape_elements(&value->shape) == 0)
        return;
    double totals[] = {0, 1, INFINITY, -INFINITY};
    for (int i = 0; i < shape_elements(&value->shape); i++) {
        totals[0] += value->numbers[i];
        totals[1] *= value->numbers[i];
        totals[2] = fmin(totals[2], value->numbers[i]);
        totals[3] = fmax(totals[3], value->numbers[i]);
    }
    static const char *const names[] = {"Sum", "Prod", "Min", "Max"};
    for (int i = 0; i < LENGTH(names); i++)
        if (strcmp(op, names[i]) == 0)
            result->numbers = COPY_ARRAY(importer->scratch, double, &totals[i], 1);
}

static struct value *reduced(struct importer *importer, unsigned axes)
{
    const struct value *value = importer->operands[0];
    const bool keeps = onnx_integer(importer, "keepdims", 1) != 0;
    struct shape shape = {0};
    integer_list listed = {0};
    int batch_axis = NONE;
    for (int axis = 0; axis < value->shape.rank; axis++) {
        const bool is_reduced = axes >> axis & 1U;
        if (is_reduced)
            PUSH(importer->scratch, &listed, axis);
        else if (axis == value->batch_axis)
            batch_axis = shape.rank;
        if (!is_reduced || keeps)
            shape.sizes[shape.rank++] = is_reduced ? 1 : value->shape.sizes[axis];
    }
    onnx_mix_axes(importer, value, axes);
    const struct new_layer layer = onnx_layer(importer, "reduce", NULL, value, shape);
    onnx_put(importer, layer.keys, "axes", listed.items, listed.count);
    setting_add_bool(layer.keys, "keep", keeps, importer->arena);
    layer.value->batch_axis = batch_axis;
    return layer.value;
}

const struct value *onnx_reduce(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const unsigned axes = onnx_axis_set(importer, onnx_integers(importer, "axes", 1), value->shape.rank);
    const bool does_nothing = onnx_integer(importer, "noop_with_empty_axes", 0) && axes == 0;
    onnx_given(importer, "keepdims");
    if (value->shape.rank == 0 || does_nothing)
        return value;
    struct value *result = reduced(importer, axes ? axes : ~0U);
    fold_reduce(importer, result, value);
    return result;
}

const struct value *onnx_arg_reduce(struct importer *importer)
{
    struct value *result = reduced(importer, 1U << onnx_axis(importer, onnx_integer(importer, "axis", 0),
                                                             importer->operands[0]->shape.rank));
    result->type = TYPE_INT64;
    return result;
}
