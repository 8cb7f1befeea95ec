/* Translates the operators that only show a tensor in another way. A reshape is written with -1 for the axis
 * that holds the batch, whatever the file had, so it follows the batch even if the exporter baked one in. */
#include <inttypes.h>
#include <string.h>

#include "sim/workload/readers/onnx/operators.h"

/* Returns the axis of `shape` in which the batch ends up, or NONE if it is split. A batch of 1 may fit
 * several. The best is an axis of its own, then one that it leads, and last the channels. */
static int batch_axis_in(const struct importer *importer, int64_t outer, const struct shape *shape)
{
    int best = NONE;
    int best_score = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t before = onnx_elements(shape, 0, axis);
        if (outer % before != 0 || before * shape->sizes[axis] % onnx_product(outer, importer->batch) != 0)
            continue;
        int score = axis == shape->rank - 1 ? 1 : 2 + (before == outer);
        score = shape->sizes[axis] == importer->batch ? 4 : score;
        best = score > best_score ? axis : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

static const struct value *reshaped_to(struct importer *importer, const struct value *value,
                                       struct shape shape, int batch_axis, const char *part)
{
    if (shape_equal(&shape, &value->shape))
        return value;
    if (!onnx_check_shape(importer, &shape) || shape_elements(&shape) != shape_elements(&value->shape))
        onnx_refuse(importer, "%s cannot become %s", shape_text(&value->shape, importer->scratch),
                    shape_text(&shape, importer->scratch));
    const struct new_layer layer = onnx_layer(importer, "reshape", part, value, shape);
    if (layer.value->origin) {
        layer.value->numbers = importer->has_failed ? NULL : value->numbers;
        layer.value->origin = value->origin ? value->origin : layer.value->origin;
        return layer.value;
    }
    if (value->batch_axis != NONE) {
        const int64_t outer = onnx_elements(&value->shape, 0, value->batch_axis) * value->batch_outer;
        batch_axis = batch_axis == NONE ? batch_axis_in(importer, outer, &shape) : batch_axis;
        layer.value->batch_outer = max_int64(1, outer / onnx_elements(&shape, 0, batch_axis));
    }
    layer.value->batch_axis = batch_axis;
    if (batch_axis == NONE)
        onnx_fix_batch(importer);
    else
        shape.sizes[batch_axis] = -1;
    onnx_put_shape(importer, layer.keys, &shape);
    return layer.value;
}

const struct value *onnx_reshaped(struct importer *importer, const struct value *value, struct shape shape,
                                  const char *part)
{
    return reshaped_to(importer, value, shape, NONE, part);
}

const struct value *onnx_transposed(struct importer *importer, const struct value *value,
                                    const int64_t *order, const char *part)
{
    struct shape shape = value->shape;
    int64_t strides[MAX_RANK] = {0};
    int batch_axis = NONE;
    bool is_same = true;
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = value->shape.sizes[order[axis]];
        strides[axis] = onnx_elements(&value->shape, (int)order[axis] + 1, shape.rank);
        batch_axis = order[axis] == value->batch_axis ? axis : batch_axis;
        is_same &= order[axis] == axis;
    }
    if (is_same)
        return value;
    const struct new_layer layer = onnx_layer(importer, "transpose", part, value, shape);
    onnx_put(importer, layer.keys, "order", order, shape.rank);
    onnx_fold_strided(importer, layer.value, value, 0, strides);
    layer.value->batch_axis = batch_axis;
    if (value->origin) {
        layer.value->origin = value->origin;
        layer.value->is_transposed = shape.rank == 2 && !value->is_transposed;
    }
    return layer.value;
}

/* With a negative step the span runs downwards, which only a gather can express. */
const struct value *onnx_sliced(struct importer *importer, const struct value *value, int axis,
                                struct span span, int64_t step, const char *part)
{
    struct shape shape = value->shape;
    if (step == 1 && span_size(span) == shape.sizes[axis])
        return value;
    shape.sizes[axis] =
        divide_up(max_int64(0, step > 0 ? span_size(span) : -span_size(span)), step > 0 ? step : -step);
    onnx_mix_axes(importer, value, 1U << axis);
    const struct value *sources[] = {
        value, onnx_constant(importer, "indices", (struct shape){1, {shape.sizes[axis]}}, TYPE_INT64)};
    const struct new_layer layer =
        onnx_layer_of(importer, step > 0 ? "slice" : "gather", part, sources, step > 0 ? 1 : 2, shape);
    setting_add_integer(layer.keys, "axis", axis, importer->arena);
    if (step > 0) {
        setting_add_integer(layer.keys, "begin", span.begin, importer->arena);
        setting_add_integer(layer.keys, "end", span.end, importer->arena);
    }
    if (step > 1)
        setting_add_integer(layer.keys, "step", step, importer->arena);
    int64_t strides[MAX_RANK] = {0};
    for (int i = 0; i < shape.rank; i++)
        strides[i] = onnx_product(onnx_elements(&value->shape, i + 1, shape.rank), i == axis ? step : 1);
    onnx_fold_strided(importer, layer.value, value,
                      span.begin * onnx_elements(&value->shape, axis + 1, shape.rank), strides);
    return layer.value;
}

/* The value must broadcast to `shape`. */
const struct value *onnx_expanded(struct importer *importer, const struct value *value, struct shape shape)
{
    if (shape_equal(&shape, &value->shape) || importer->has_failed)
        return value;
    const struct new_layer layer = onnx_layer(importer, "expand", NULL, value, shape);
    const int added = shape.rank - value->shape.rank;
    int64_t strides[MAX_RANK] = {0};
    for (int axis = 0; axis < value->shape.rank; axis++) {
        if (value->shape.sizes[axis] != shape.sizes[added + axis]) {
            onnx_mix_axes(importer, value, 1U << axis);
            continue;
        }
        strides[added + axis] = onnx_elements(&value->shape, axis + 1, value->shape.rank);
        shape.sizes[added + axis] = 1;
    }
    onnx_put(importer, layer.keys, "shape", shape.sizes, shape.rank);
    onnx_fold_strided(importer, layer.value, value, 0, strides);
    layer.value->batch_axis += layer.value->batch_axis == NONE ? 0 : added;
    if (layer.value->origin && shape_elements(&layer.value->shape) > shape_elements(&value->shape))
        layer.value->origin->kind = ORIGIN_REPEATED;
    return layer.value;
}

const struct value *onnx_identity(struct importer *importer)
{
    return importer->operands[0];
}

const struct value *onnx_reshape(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    struct shape shape = onnx_shape(importer, onnx_integers(importer, "shape", 1));
    const bool allows_zero = onnx_integer(importer, "allowzero", 0) != 0;
    int inferred = NONE;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.sizes[axis] == 0 && axis < value->shape.rank && !allows_zero)
            shape.sizes[axis] = value->shape.sizes[axis];
        if (shape.sizes[axis] == -1 && inferred == NONE) {
            inferred = axis;
            shape.sizes[axis] = 1;
        }
    }
    if (inferred != NONE)
        shape.sizes[inferred] =
            shape_elements(&value->shape) / max_int64(1, onnx_elements(&shape, 0, shape.rank));
    return onnx_reshaped(importer, value, shape, NULL);
}

const struct value *onnx_flatten(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const int rank = value->shape.rank;
    const int64_t written = onnx_integer(importer, "axis", 1);
    const int axis = written == rank ? rank : onnx_axis(importer, written, rank);
    const struct shape shape = {
        2, {onnx_elements(&value->shape, 0, axis), onnx_elements(&value->shape, axis, rank)}};
    return reshaped_to(importer, value, shape, value->batch_axis == NONE ? NONE : value->batch_axis >= axis,
                       NULL);
}

const struct value *onnx_squeeze(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const unsigned axes = onnx_axis_set(importer, onnx_integers(importer, "axes", 1), value->shape.rank);
    struct shape shape = {0};
    int batch_axis = NONE;
    for (int axis = 0; axis < value->shape.rank; axis++) {
        if (axes ? axes >> axis & 1U : value->shape.sizes[axis] == 1)
            continue;
        batch_axis = axis == value->batch_axis ? shape.rank : batch_axis;
        shape.sizes[shape.rank++] = value->shape.sizes[axis];
    }
    return reshaped_to(importer, value, shape, batch_axis, NULL);
}

const struct value *onnx_unsqueeze(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const integer_list listed = onnx_integers(importer, "axes", 1);
    struct shape shape = {value->shape.rank + listed.count};
    if (shape.rank > MAX_RANK)
        return onnx_refuse(importer, "its output has %d axes; keep it to %d", shape.rank, MAX_RANK);
    const unsigned axes = onnx_axis_set(importer, listed, shape.rank);
    int batch_axis = NONE;
    for (int axis = 0, old = 0; axis < shape.rank; axis++) {
        const bool is_new = (axes >> axis & 1U) || old == value->shape.rank;
        batch_axis = !is_new && old == value->batch_axis ? axis : batch_axis;
        shape.sizes[axis] = is_new ? 1 : value->shape.sizes[old++];
    }
    return reshaped_to(importer, value, shape, batch_axis, NULL);
}

const struct value *onnx_transpose(struct importer *importer)
{
    const int rank = importer->operands[0]->shape.rank;
    const integer_list listed = onnx_integers(importer, "perm", NONE);
    if (listed.count > 0 &&
        (listed.count != rank || onnx_axis_set(importer, listed, rank) != (1U << rank) - 1))
        return onnx_refuse(importer, "`perm` does not name each of %d axes once", rank);
    int64_t order[MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        order[axis] = listed.count > 0 ? onnx_axis(importer, listed.items[axis], rank) : rank - 1 - axis;
    return onnx_transposed(importer, importer->operands[0], order, NULL);
}

static int64_t clamp_index(int64_t index, int64_t size, int64_t least, int64_t most)
{
    return min_int64(max_int64(index < 0 ? index + size : index, least), most);
}

const struct value *onnx_slice(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const integer_list starts = onnx_integers(importer, "starts", 1);
    const integer_list ends = onnx_integers(importer, "ends", 2);
    const integer_list axes = onnx_integers(importer, "axes", 3);
    const integer_list steps = onnx_integers(importer, "steps", 4);
    if (ends.count != starts.count || (axes.count > 0 && axes.count != starts.count) ||
        (steps.count > 0 && steps.count != starts.count) || starts.count > MAX_RANK)
        return onnx_refuse(importer, "it needs one start, end, axis and step for each axis that it cuts");
    for (int i = 0; i < starts.count; i++) {
        const int axis = onnx_axis(importer, axes.count > 0 ? axes.items[i] : i, value->shape.rank);
        const int64_t size = value->shape.sizes[axis];
        const int64_t step = steps.count > 0 ? steps.items[i] : 1;
        if (step == 0 || importer->has_failed)
            return onnx_refuse(importer, "a step is 0");
        const int64_t most = step > 0 ? size : size - 1;
        const struct span span = {clamp_index(starts.items[i], size, 0, most),
                                  clamp_index(ends.items[i], size, step > 0 ? 0 : -1, most)};
        value = onnx_sliced(importer, value, axis, span, step, NULL);
    }
    return value;
}

const struct value *onnx_split(struct importer *importer)
{
    const struct value *value = importer->operands[0];
    const int axis = onnx_axis(importer, onnx_integer(importer, "axis", 0), value->shape.rank);
    const integer_list sizes = onnx_integers(importer, "split", 1);
    const int count = importer->node->outputs.count;
    const int64_t total = value->shape.sizes[axis];
    if (sizes.count > 0 && sizes.count != count)
        return onnx_refuse(importer, "it has %d sizes for %d outputs", sizes.count, count);
    struct span span = {0};
    for (int i = 0; i < count && !importer->has_failed; i++) {
        const int64_t size =
            sizes.count > 0 ? sizes.items[i] : min_int64(divide_up(total, count), total - span.end);
        span = (struct span){span.end, span.end + size};
        if (size < 0 || span.end > total)
            return onnx_refuse(importer, "its sizes do not add up to %" PRId64, total);
        importer->results[i] =
            onnx_sliced(importer, value, axis, span, 1, arena_printf(importer->scratch, "%d", i));
    }
    return importer->results[0];
}

const struct value *onnx_expand(struct importer *importer)
{
    struct shape shape = onnx_shape(importer, onnx_integers(importer, "shape", 1));
    if (!onnx_broadcast(importer, &shape, &importer->operands[0]->shape))
        return NULL;
    return onnx_expanded(importer, importer->operands[0], shape);
}

/* Cuts an image into six axes, reorders them, and merges them into an image again. */
static const struct value *shuffled(struct importer *importer, struct shape cut, const int64_t *order,
                                    struct shape merged)
{
    const struct value *value = importer->operands[0];
    if (value->shape.rank != 4)
        return onnx_refuse(importer, "its input is not [N, C, H, W]");
    value = onnx_transposed(importer, onnx_reshaped(importer, value, cut, "blocks"), order, "order");
    return onnx_reshaped(importer, value, merged, NULL);
}

const struct value *onnx_depth_to_space(struct importer *importer)
{
    const int64_t *sizes = importer->operands[0]->shape.sizes;
    const int64_t block = max_int64(1, onnx_integer(importer, "blocksize", 1));
    const int64_t channels = sizes[1] / block / block;
    const struct shape merged = {
        4, {sizes[0], channels, onnx_product(sizes[2], block), onnx_product(sizes[3], block)}};
    if (strcmp(onnx_text(importer, "mode", "DCR"), "CRD") == 0)
        return shuffled(importer, (struct shape){6, {sizes[0], channels, block, block, sizes[2], sizes[3]}},
                        (const int64_t[]){0, 1, 4, 2, 5, 3}, merged);
    return shuffled(importer, (struct shape){6, {sizes[0], block, block, channels, sizes[2], sizes[3]}},
                    (const int64_t[]){0, 3, 4, 1, 5, 2}, merged);
}

const struct value *onnx_space_to_depth(struct importer *importer)
{
    const int64_t *sizes = importer->operands[0]->shape.sizes;
    const int64_t block = max_int64(1, onnx_integer(importer, "blocksize", 1));
    const int64_t rows = sizes[2] / block;
    const int64_t columns = sizes[3] / block;
    return shuffled(
        importer, (struct shape){6, {sizes[0], sizes[1], rows, block, columns, block}},
        (const int64_t[]){0, 3, 5, 1, 2, 4},
        (struct shape){4, {sizes[0], onnx_product(sizes[1], onnx_product(block, block)), rows, columns}});
}
