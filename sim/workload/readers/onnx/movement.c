/* Translates the operators that copy elements into a tensor of another size, such as Concat and Pad. */
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

/* A constant such as a class token has to grow with the batch before it can be joined to `like`. Only
 * broadcasting can express that, so it is combined with one position of `like`. */
static const struct value *for_each_sample(struct importer *importer, const struct value *constant,
                                           const struct value *like, int axis)
{
    if (like->batch_axis == NONE || like->batch_axis == axis) {
        onnx_fix_batch(importer);
        return constant;
    }
    const struct value *sources[] = {onnx_sliced(importer, like, axis, (struct span){0, 1}, 1, "samples"),
                                     constant};
    return onnx_combined(importer, "map", "repeat", sources, 2);
}

static void fold_concat(struct importer *importer, struct value *result, const struct value *const *parts,
                        int count, int axis)
{
    for (int i = 0; i < count; i++)
        if (!parts[i]->numbers)
            return;
    double *numbers = onnx_make_known(importer, result);
    for (int64_t row = 0; numbers && count > 0 && row < onnx_elements(&result->shape, 0, axis); row++)
        for (int i = 0; i < count; i++) {
            const int64_t run = onnx_elements(&parts[i]->shape, axis, result->shape.rank);
            memcpy(numbers, parts[i]->numbers + row * run, (size_t)run * sizeof(double));
            numbers += run;
        }
}

static bool joins(const struct shape *a, struct shape b, int axis)
{
    b.sizes[axis] = a->sizes[axis];
    return shape_equal(a, &b);
}

const struct value *onnx_joined(struct importer *importer, const struct value *const *sources, int count,
                                int64_t written_axis, const char *name)
{
    LIST(const struct value *) parts = {0};
    const struct value *like = NULL;
    for (int i = 0; i < count; i++) {
        const struct value *part = sources[i];
        if (!part || shape_elements(&part->shape) == 0)
            continue;
        PUSH(importer->scratch, &parts, part);
        like = like || part->origin ? like : part;
    }
    if (parts.count < 2)
        return parts.count == 1 ? parts.items[0] : sources[0];
    struct shape shape = parts.items[0]->shape;
    const int axis = onnx_axis(importer, written_axis, shape.rank);
    shape.sizes[axis] = 0;
    EACH (part, parts) {
        shape.sizes[axis] += (*part)->shape.sizes[axis];
        if (importer->has_failed || !joins(&shape, (*part)->shape, axis) ||
            !onnx_check_shape(importer, &shape))
            return onnx_refuse(importer, "its inputs differ in more than axis %d", axis);
        if (like && (*part)->origin)
            *part = for_each_sample(importer, *part, like, axis);
        if (like && (*part)->batch_axis != like->batch_axis)
            onnx_fix_batch(importer);
    }
    const struct new_layer layer = onnx_layer_of(importer, "concat", name, parts.items, parts.count, shape);
    setting_add_integer(layer.keys, "axis", axis, importer->arena);
    fold_concat(importer, layer.value, parts.items, parts.count, axis);
    return layer.value;
}

const struct value *onnx_concat(struct importer *importer)
{
    return onnx_joined(importer, importer->operands, importer->operand_count,
                       onnx_integer(importer, "axis", 1), NULL);
}

/* The scale and zero point of the output come first, and each input is followed by its own. */
const struct value *onnx_quantised_concat(struct importer *importer)
{
    int count = 0;
    for (int i = 2; i < importer->operand_count; i += 3)
        importer->operands[count++] = importer->operands[i];
    importer->operand_count = count;
    return onnx_concat(importer);
}

/* Writes a layer that changes the sizes of some axes. If the batch's axis is one of them, the batch is
 * fixed. */
static struct new_layer resized(struct importer *importer, const char *op, const struct value *value,
                                struct shape shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] != value->shape.sizes[axis])
            onnx_mix_axes(importer, value, 1U << axis);
    return onnx_layer(importer, op, NULL, value, shape);
}

const struct value *onnx_tile(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const integer_list repeats = onnx_integers(importer, "repeats", 1);
    struct shape shape = value->shape;
    if (repeats.count != shape.rank)
        return onnx_refuse(importer, "it has %d repeats for %d axes", repeats.count, shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = onnx_product(shape.sizes[axis], repeats.items[axis]);
    if (shape_equal(&shape, &value->shape))
        return value;
    const struct new_layer layer = resized(importer, "tile", value, shape);
    onnx_put(importer, layer.keys, "repeats", repeats.items, repeats.count);
    if (layer.value->origin)
        layer.value->origin->kind = ORIGIN_REPEATED;
    double *numbers = value->numbers && shape.rank == 1 ? onnx_make_known(importer, layer.value) : NULL;
    for (int i = 0; numbers && i < shape.sizes[0]; i++)
        numbers[i] = value->numbers[i % value->shape.sizes[0]];
    return layer.value;
}

/* Returns the axes that the node lists, or all axes if it lists none. */
static int_list axes_or_all(struct importer *importer, int operand, int rank)
{
    const integer_list listed = onnx_integers(importer, "axes", operand);
    int_list axes = {0};
    for (int i = 0; i < (listed.count > 0 ? listed.count : rank); i++)
        PUSH(importer->scratch, &axes, listed.count > 0 ? onnx_axis(importer, listed.items[i], rank) : i);
    return axes;
}

/* Negative padding crops. */
const struct value *onnx_pad(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const int rank = value->shape.rank;
    const integer_list listed = onnx_integers(importer, "pads", 1);
    const int_list axes = axes_or_all(importer, 3, rank);
    if (listed.count != 2 * axes.count || importer->has_failed)
        return onnx_refuse(importer, "it has %d pads for %d axes", listed.count, axes.count);
    int64_t pads[2 * MAX_RANK] = {0};
    for (int i = 0; i < axes.count; i++) {
        const int axis = axes.items[i];
        const int64_t before = listed.items[i];
        const int64_t after = listed.items[axes.count + i];
        const struct span kept = {max_int64(0, -before), value->shape.sizes[axis] + min_int64(0, after)};
        if (span_size(kept) < 0)
            return onnx_refuse(importer, "it crops more than there is");
        value = onnx_sliced(importer, value, axis, kept, 1, "crop");
        pads[axis] = max_int64(0, before);
        pads[rank + axis] = max_int64(0, after);
    }
    struct shape shape = value->shape;
    for (int axis = 0; axis < rank; axis++)
        shape.sizes[axis] += pads[axis] + pads[rank + axis];
    if (shape_equal(&shape, &value->shape))
        return value;
    const struct new_layer layer = resized(importer, "pad", value, shape);
    onnx_put(importer, layer.keys, "pad", pads, 2 * rank);
    return layer.value;
}

const struct value *onnx_stretched(struct importer *importer, const struct value *value, struct shape shape)
{
    int64_t written[MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        written[axis] = shape.sizes[axis] == value->shape.sizes[axis] ? 0 : shape.sizes[axis];
        onnx_mix_axes(importer, value, (unsigned)(written[axis] != 0) << axis);
    }
    if (shape_equal(&shape, &value->shape))
        return value;
    const struct new_layer layer = onnx_layer(importer, "resize", "spread", value, shape);
    onnx_put(importer, layer.keys, "shape", written, shape.rank);
    return layer.value;
}

/* Scales are in single precision, and so is their product with a size. */
static int64_t scaled(int64_t size, double scale)
{
    return onnx_whole(floorf((float)size * (float)fmax(-1, fmin(scale, 1e18))));
}

const struct value *onnx_resize(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const int_list axes = axes_or_all(importer, NONE, value->shape.rank);
    const integer_list sizes = onnx_integers(importer, "sizes", 3);
    const number_list scales = onnx_numbers(importer, "scales", importer->operand_count == 2 ? 1 : 2);
    if ((sizes.count > 0 ? sizes.count : scales.count) != axes.count)
        return onnx_refuse(importer, "it needs a scale or a size for each of %d axes", axes.count);
    if (strcmp(onnx_text(importer, "keep_aspect_ratio_policy", "stretch"), "stretch") != 0 ||
        strcmp(onnx_text(importer, "coordinate_transformation_mode", ""), "tf_crop_and_resize") == 0)
        return onnx_refuse(importer,
                           "cropping and keeping the aspect ratio are not supported; state the sizes");
    struct shape shape = value->shape;
    int64_t written[MAX_RANK] = {0};
    for (int i = 0; i < axes.count; i++) {
        const int axis = axes.items[i];
        shape.sizes[axis] =
            sizes.count > 0 ? sizes.items[i] : scaled(value->shape.sizes[axis], scales.items[i]);
        written[axis] = shape.sizes[axis] == value->shape.sizes[axis] ? 0 : shape.sizes[axis];
    }
    const struct new_layer layer = resized(importer, "resize", value, shape);
    const char *mode = onnx_text(importer, "mode", "nearest");
    onnx_put(importer, layer.keys, "shape", written, shape.rank);
    setting_add_text(layer.keys, "mode", strstr(mode, "linear") ? "linear" : mode, importer->arena);
    return layer.value;
}
