/* Translates the operators that read or write elements at indices. Indices that are not known are taken to be
 * uniform. */
#include <inttypes.h>

#include "sim/workload/readers/onnx/operators.h"

static int64_t index_at(struct importer *importer, const struct value *indices, int64_t at, int64_t size)
{
    const int64_t index = onnx_whole(indices->numbers[at]);
    if (index >= -size && index < size)
        return index < 0 ? index + size : index;
    onnx_refuse(importer, "the index %" PRId64 " is outside an axis of %" PRId64, index, size);
    return 0;
}

static void fold_gather(struct importer *importer, struct value *result, int axis)
{
    const struct value *table = importer->operands[0];
    const struct value *indices = importer->operands[1];
    double *numbers = table->numbers && indices->numbers ? onnx_make_known(importer, result) : NULL;
    const int64_t run = onnx_elements(&table->shape, axis + 1, table->shape.rank);
    const int64_t count = shape_elements(&indices->shape);
    const int64_t size = table->shape.sizes[axis];
    for (int64_t i = 0; numbers && i < shape_elements(&result->shape); i++) {
        const int64_t index = index_at(importer, indices, i / run % count, size);
        numbers[i] =
            importer->has_failed ? 0 : table->numbers[(i / run / count * size + index) * run + i % run];
    }
}

static struct shape gathered_shape(struct importer *importer, const struct shape *table,
                                   const struct shape *indices, int axis)
{
    integer_list sizes = {0};
    for (int i = 0; i < table->rank; i++) {
        for (int j = 0; i == axis && j < indices->rank; j++)
            PUSH(importer->scratch, &sizes, indices->sizes[j]);
        if (i != axis)
            PUSH(importer->scratch, &sizes, table->sizes[i]);
    }
    return onnx_shape(importer, sizes);
}

const struct value *onnx_gather(struct importer *importer)
{
    const struct value *table = importer->operands[0];
    const struct value *indices = importer->operands[1];
    const int axis = onnx_axis(importer, onnx_integer(importer, "axis", 0), table->shape.rank);
    const struct shape shape = gathered_shape(importer, &table->shape, &indices->shape, axis);
    if (importer->has_failed)
        return NULL;
    onnx_mix_axes(importer, table, indices->origin ? 1U << axis : ~0U);
    if (!table->origin && indices->numbers && shape_elements(&indices->shape) == 1) {
        const int64_t index = index_at(importer, indices, 0, table->shape.sizes[axis]);
        return onnx_reshaped(importer,
                             onnx_sliced(importer, table, axis, (struct span){index, index + 1}, 1, "slice"),
                             shape, NULL);
    }
    if (indices->shape.rank == 0 && !(table->origin && indices->origin))
        return onnx_refuse(importer,
                           "a lone index that depends on the data is not supported; give it an axis");
    const struct new_layer layer = onnx_layer_of(importer, "gather", NULL, importer->operands, 2, shape);
    setting_add_integer(layer.keys, "axis", axis, importer->arena);
    layer.value->type = table->type;
    if (table->origin && layer.value->batch_axis != NONE)
        layer.value->batch_axis += axis;
    else if (layer.value->batch_axis > axis)
        layer.value->batch_axis += indices->shape.rank - 1;
    fold_gather(importer, layer.value, axis);
    return layer.value;
}

/* Writes a gather along the table's axis `shared`. The table and the indices go together along the axes
 * before. */
static const struct value *gathered_apart(struct importer *importer, const struct value *table,
                                          const struct value *indices, int shared)
{
    struct shape rest = {indices->shape.rank - shared};
    for (int axis = 0; axis < rest.rank; axis++)
        rest.sizes[axis] = indices->shape.sizes[shared + axis];
    const struct shape shape = gathered_shape(importer, &table->shape, &rest, shared);
    const struct value *lead = indices->origin ? table : indices;
    const struct value *sources[] = {table, indices};
    onnx_mix_axes(importer, table, ~0U << shared);
    for (int i = 0; i < 2 && lead->batch_axis != NONE && lead->batch_axis < shared; i++) {
        if (sources[i]->origin)
            sources[i] = onnx_without_repeats(importer, sources[i], lead->batch_axis, false);
        else if (sources[i]->batch_axis != lead->batch_axis)
            onnx_fix_batch(importer);
    }
    if (!table->origin && lead->batch_axis >= shared)
        onnx_fix_batch(importer);
    const struct new_layer layer = onnx_layer_of(importer, "gather", NULL, sources, 2, shape);
    setting_add_integer(layer.keys, "axis", shared, importer->arena);
    setting_add_integer(layer.keys, "shared", shared, importer->arena);
    layer.value->type = table->type;
    layer.value->batch_axis = layer.value->origin || lead->batch_axis >= shape.rank ? NONE : lead->batch_axis;
    layer.value->batch_outer = lead->batch_outer;
    return layer.value;
}

/* The picked axis goes last, so that all the others are shared. */
const struct value *onnx_gather_elements(struct importer *importer)
{
    const struct value *table = importer->operands[0];
    const struct value *indices = importer->operands[1];
    const int rank = table->shape.rank;
    const int picked = onnx_axis(importer, onnx_integer(importer, "axis", 0), rank);
    int64_t order[MAX_RANK] = {0};
    for (int axis = 0; axis < rank && !importer->has_failed; axis++) {
        order[axis] = axis == picked ? rank - 1 : axis == rank - 1 ? picked : axis;
        if (indices->shape.rank != rank ||
            (axis != picked && indices->shape.sizes[axis] > table->shape.sizes[axis]))
            return onnx_refuse(importer, "its indices do not fit its data");
        if (axis != picked)
            table =
                onnx_sliced(importer, table, axis, (struct span){0, indices->shape.sizes[axis]}, 1, "part");
    }
    if (importer->has_failed)
        return NULL;
    table = onnx_transposed(importer, table, order, "table");
    indices = onnx_transposed(importer, indices, order, "indices");
    return onnx_transposed(importer, gathered_apart(importer, table, indices, rank - 1), order, "order");
}

/* Returns the shape with its axes from `begin` up to `end` merged into one. */
static struct shape with_merged(const struct shape *shape, int begin, int end)
{
    struct shape merged = {0};
    for (int axis = 0; axis < shape->rank; axis = axis == begin ? end : axis + 1)
        merged.sizes[merged.rank++] = onnx_elements(shape, axis, axis == begin ? end : axis + 1);
    return merged;
}

/* The last axis of the indices holds the parts of one index. Returns the first part, without that axis. */
static const struct value *first_parts(struct importer *importer, const struct value *indices)
{
    struct shape shape = indices->shape;
    shape.sizes[--shape.rank] = 0;
    return onnx_reshaped(importer, onnx_sliced(importer, indices, shape.rank, (struct span){0, 1}, 1, "part"),
                         shape, "indices");
}

/* Exporters index a mask by each sample's own number. Constant indices that start with as many rows as there
 * are samples are taken to do that, so the batch can still change. */
const struct value *onnx_gather_nd(struct importer *importer)
{
    const struct value *table = importer->operands[0];
    const struct value *indices = importer->operands[1];
    const int64_t stated = onnx_integer(importer, "batch_dims", 0);
    const int64_t parts = indices->shape.rank > 0 ? indices->shape.sizes[indices->shape.rank - 1] : 0;
    if (stated < 0 || stated >= indices->shape.rank || parts < 1 || stated + parts > table->shape.rank)
        return onnx_refuse(importer, "its indices do not fit its data");
    const bool keeps_samples = stated == 0 && parts > 1 && indices->origin && indices->shape.rank > 1 &&
                               table->batch_axis == 0 && indices->shape.sizes[0] == table->shape.sizes[0];
    const int shared = keeps_samples ? 1 : (int)stated;
    for (int axis = 0; axis < shared; axis++)
        if (indices->shape.sizes[axis] != table->shape.sizes[axis])
            return onnx_refuse(importer, "its indices and its data differ in axis %d", axis);
    table =
        onnx_reshaped(importer, table, with_merged(&table->shape, shared, (int)(stated + parts)), "table");
    indices = first_parts(importer, indices);
    if (indices->shape.rank > 0)
        return gathered_apart(importer, table, indices, shared);
    const struct value *row =
        gathered_apart(importer, table, onnx_reshaped(importer, indices, (struct shape){1, {1}}, "index"), 0);
    return onnx_reshaped(importer, row, gathered_shape(importer, &table->shape, &indices->shape, 0), "row");
}

/* A scatter is one pass over its data. Its updates, and indices that depend on the data, are spread over
 * that. */
static const struct value *scattered(struct importer *importer, const struct value *data,
                                     const struct value *indices, const struct value *updates)
{
    const struct value *sources[] = {data, updates, indices};
    for (int i = 1; i < LENGTH(sources); i++) {
        if (!sources[i] || sources[i]->origin || shape_elements(&sources[i]->shape) == 0) {
            sources[i] = NULL;
            continue;
        }
        if (sources[i]->shape.rank != data->shape.rank)
            return onnx_refuse(importer, "its updates or indices do not fit its data");
        struct shape shape = data->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.sizes[axis] = sources[i]->shape.sizes[axis] == 1 ? 1 : shape.sizes[axis];
        sources[i] = onnx_stretched(importer, sources[i], shape);
    }
    struct value *result = onnx_combined(importer, "map", NULL, sources, LENGTH(sources));
    result->type = data->type;
    return result;
}

const struct value *onnx_scatter_elements(struct importer *importer)
{
    onnx_given(importer, "axis"); /* the shapes show it */
    return scattered(importer, importer->operands[0], onnx_operand(importer, 2), importer->operands[1]);
}

const struct value *onnx_scatter_nd(struct importer *importer)
{
    const struct value *data = importer->operands[0];
    const struct value *indices = importer->operands[1];
    const struct value *updates = importer->operands[2];
    if (indices->origin && updates->origin)
        return scattered(importer, data, NULL, NULL);
    const int64_t parts = indices->shape.rank > 0 ? indices->shape.sizes[indices->shape.rank - 1] : 0;
    if (parts < 1 || parts > data->shape.rank)
        return onnx_refuse(importer, "its indices do not fit its data");
    const struct shape rows = with_merged(&data->shape, 0, (int)parts);
    struct shape of_updates = rows;
    struct shape of_indices = rows;
    of_updates.sizes[0] = onnx_elements(&indices->shape, 0, indices->shape.rank - 1);
    for (int axis = 0; axis < rows.rank; axis++)
        of_indices.sizes[axis] = axis == 0 ? of_updates.sizes[0] : 1;
    indices = onnx_reshaped(importer, first_parts(importer, indices), of_indices, "rows");
    updates = onnx_reshaped(importer, updates, of_updates, "updates");
    const struct value *result =
        scattered(importer, onnx_reshaped(importer, data, rows, "data"), indices, updates);
    return result ? onnx_reshaped(importer, result, data->shape, "restored") : NULL;
}

const struct value *onnx_one_hot(struct importer *importer)
{
    const struct value *indices = importer->operands[0];
    const integer_list depth = onnx_integers(importer, "depth", 1);
    if (depth.count != 1 || depth.items[0] < 1 || indices->shape.rank == MAX_RANK)
        return onnx_refuse(importer, "it needs one depth above 0, and room for an axis");
    struct shape shape = {indices->shape.rank + 1};
    const int added = onnx_axis(importer, onnx_integer(importer, "axis", -1), shape.rank);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = axis == added ? 1 : indices->shape.sizes[axis - (axis > added)];
    indices = onnx_reshaped(importer, indices, shape, "column");
    shape.sizes[added] = depth.items[0];
    indices = onnx_expanded(importer, indices, shape);
    struct value *result = onnx_combined(importer, "map", "hot", &indices, 1);
    result->type = importer->operands[2]->type;
    return result;
}
