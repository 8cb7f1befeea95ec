/* Maps a tile to the indices that it touches. Over a span of its dimension a term is an arithmetic
 * progression, and an axis is the sum of its terms. Adding the progressions from the smallest stride up keeps
 * a window without gaps a single span, so only one with gaps is ever enumerated. */
#include "sim/workload/nest.h"

#include <assert.h>

#include "sim/base/number.h"
#include "sim/workload/regions/indices.h"

struct progression {
    int64_t count, stride;
};

struct tile tile_whole(const struct layer *layer)
{
    struct tile tile = {0};
    for (int i = 0; i < layer->dimension_count; i++)
        tile.spans[i].end = layer->dimensions[i].size;
    return tile;
}

int64_t tile_volume(const struct layer *layer, const struct tile *tile)
{
    int64_t volume = 1;
    for (int i = 0; i < layer->dimension_count; i++)
        volume *= max_int64(0, span_size(tile->spans[i]));
    return volume;
}

static const struct term *find_term(const struct operand *operand, int dimension)
{
    for (int axis = 0; axis < operand->shape.rank; axis++)
        for (int i = 0; i < operand->axes[axis].term_count; i++)
            if (operand->axes[axis].terms[i].dimension == dimension)
                return &operand->axes[axis].terms[i];
    return NULL;
}

bool operand_follows(const struct operand *operand, int dimension)
{
    return find_term(operand, dimension) != NULL;
}

int64_t term_value(const struct term *term, int64_t index)
{
    return index * max_int64(term->multiplier, 1) / term->divisor;
}

/* Returns the range of term_value over a span, which must not be empty. */
static struct span term_values(const struct term *term, struct span span)
{
    if (term->divisor == 1)
        return span;
    return (struct span){term_value(term, span.begin), term_value(term, span.end - 1) + 1};
}

static struct indices axis_indices(const struct axis *axis, int64_t size, const struct tile *tile,
                                   struct arena *arena)
{
    struct progression sorted[MAX_TERMS];
    int count = axis->term_count;
    struct span solid = {axis->offset, axis->offset + axis->width};
    for (int i = 0; i < count; i++) {
        const struct term *term = &axis->terms[i];
        if (span_size(tile->spans[term->dimension]) <= 0)
            return (struct indices){0};
        struct span values = term_values(term, tile->spans[term->dimension]);
        solid.begin += values.begin * term->stride;
        solid.end += values.begin * term->stride;
        int at = i;
        for (; at > 0 && sorted[at - 1].stride > term->stride; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = (struct progression){span_size(values), term->stride};
    }

    int next = 0;
    for (; next < count && (sorted[next].count == 1 || sorted[next].stride <= span_size(solid)); next++)
        solid.end += (sorted[next].count - 1) * sorted[next].stride;
    if (next == count)
        return indices_of_span((struct span){max_int64(solid.begin, 0), min_int64(solid.end, size)}, arena);

    struct indices indices = indices_of_span(solid, arena);
    for (; next < count; next++)
        indices = indices_repeat(indices, sorted[next].count, sorted[next].stride, arena);
    return indices_intersect(indices, indices_of_span((struct span){0, size}, arena), arena);
}

/* Returns what the tile touches of an operand, in the shape in which the nest sees it. */
static struct region touched(const struct operand *operand, const struct tile *tile, struct arena *arena)
{
    struct indices *axes = NEW_ARRAY(arena, struct indices, operand->shape.rank);
    for (int axis = 0; axis < operand->shape.rank; axis++) {
        axes[axis] = axis_indices(&operand->axes[axis], operand->shape.sizes[axis], tile, arena);
        if (axes[axis].count == 0)
            return (struct region){0};
    }
    struct box box = {axes, operand->shape.rank};
    return (struct region){COPY_ARRAY(arena, struct box, &box, 1), 1};
}

struct region operand_region(const struct workload *workload, const struct operand *operand,
                             const struct tile *tile, struct arena *arena)
{
    const struct shape *own = &workload->tensors.items[operand->tensor].shape;
    return region_reshape(touched(operand, tile, arena), &operand->shape, own, arena);
}

/* A view's axis follows one dimension, one to one and in rising order. */
static struct indices view_axis_source(const struct axis *axis, struct box box, struct arena *arena)
{
    assert(axis->term_count == 1 && axis->width == 1 && axis->terms[0].divisor == 1);
    struct indices indices = box.axes[axis->terms[0].dimension];
    int64_t stride = axis->terms[0].stride;
    if (stride == 1 && axis->offset == 0)
        return indices;
    span_list source = {0};
    EACH (span, indices) {
        int64_t run = stride == 1 ? span_size(*span) : 1;
        for (int64_t index = span->begin; index < span->end; index += run) {
            int64_t begin = axis->offset + index * stride;
            spans_append(&source, (struct span){begin, begin + run}, arena);
        }
    }
    return indices_of_list(source);
}

struct region view_source(const struct workload *workload, const struct layer *view, struct region region,
                          struct arena *arena)
{
    assert(view->work == WORK_VIEW);
    const struct operand *input = &view->inputs.items[0];
    struct box *boxes = NEW_ARRAY(arena, struct box, region.count);
    for (int i = 0; i < region.count; i++) {
        struct indices *axes = NEW_ARRAY(arena, struct indices, input->shape.rank);
        for (int axis = 0; axis < input->shape.rank; axis++)
            axes[axis] = view_axis_source(&input->axes[axis], region.items[i], arena);
        boxes[i] = (struct box){axes, input->shape.rank};
    }
    const struct shape *own = &workload->tensors.items[input->tensor].shape;
    return region_reshape((struct region){boxes, region.count}, &input->shape, own, arena);
}

/* Finds the term that selects a group: an output-channel term in an axis of the first input's channels. */
static const struct term *group_term(const struct layer *layer)
{
    const struct operand *input = &layer->inputs.items[0];
    for (int i = 0; i < input->shape.rank; i++) {
        const struct axis *axis = &input->axes[i];
        if (axis->term_count == 2 && layer->dimensions[axis->terms[0].dimension].role == ROLE_OUT_CHANNEL &&
            layer->dimensions[axis->terms[1].dimension].role == ROLE_IN_CHANNEL)
            return &axis->terms[0];
    }
    return NULL;
}

int layer_picked_dimension(const struct layer *layer)
{
    for (int i = 0; i < layer->dimension_count; i++)
        if (layer->dimensions[i].picks > 0)
            return i;
    return NONE;
}

/* Returns how many of the picks that `pickers` points make fall in the tile's span of the picked
 * dimension. */
static int64_t hits_in(const struct layer *layer, int picked, const struct tile *tile, int64_t pickers)
{
    const struct dimension *dimension = &layer->dimensions[picked];
    return share_of(pickers * dimension->picks, span_size(tile->spans[picked]), dimension->size);
}

bool operand_is_picked(const struct layer *layer, const struct operand *input)
{
    const int picked = layer_picked_dimension(layer);
    return picked != NONE && operand_follows(input, picked);
}

/* The picks are taken to hit as many rows as they can. */
int64_t picked_elements(const struct layer *layer, const struct operand *input, const struct tile *tile,
                        int64_t elements)
{
    if (!operand_is_picked(layer, input))
        return elements;
    const int picked = layer_picked_dimension(layer);
    int64_t pickers = 1;
    for (int i = 0; i < layer->dimension_count; i++)
        pickers *= operand_follows(input, i) ? 1 : span_size(tile->spans[i]);
    const int64_t rows = span_size(tile->spans[picked]);
    return share_of(elements, min_int64(rows, hits_in(layer, picked, tile, pickers)), rows);
}

/* Takes the picked dimension out of the work's extents, as it is not looped over. A product instead gets one
 * column for each pick that falls in the tile, and touches only those tokens. A lookup still writes all its
 * output. */
static void discount_picks(struct work *work, const struct tile *tile)
{
    const struct layer *layer = work->layer;
    const int picked = layer_picked_dimension(layer);
    if (picked == NONE)
        return;
    work->points /= span_size(tile->spans[picked]);
    work->extents[layer->dimensions[picked].role] /= span_size(tile->spans[picked]);
    if (layer->work != WORK_MACS)
        return;
    const int64_t tokens = work->extents[ROLE_COLUMN];
    const int64_t hits = work->extents[ROLE_COLUMN] = hits_in(layer, picked, tile, tokens);
    const int64_t width = work->extents[ROLE_OUT_CHANNEL];
    work->routed_bytes = share_of(share_of(work->output_bytes, hits, tokens),
                                  width + work->extents[ROLE_IN_CHANNEL] * work->extents[ROLE_GROUP], width);
    work->input_bytes = share_of(work->input_bytes, min_int64(hits, tokens), tokens);
    work->output_bytes = share_of(work->output_bytes, min_int64(hits, tokens), tokens);
}

static int64_t tile_macs(const struct layer *layer, int64_t points)
{
    int64_t all_points = 1;
    for (int i = 0; i < layer->dimension_count; i++)
        all_points *= layer->dimensions[i].size;
    return layer->macs == all_points ? points : share_of(layer->macs, points, all_points);
}

static void measure_extents(struct work *work, const struct tile *tile)
{
    const struct layer *layer = work->layer;
    for (int role = 0; role < ROLE_COUNT; role++)
        work->extents[role] = 1;
    for (int i = 0; i < layer->dimension_count; i++) {
        enum role role = layer->dimensions[i].role;
        work->extents[role] *= max_int64(0, span_size(tile->spans[i]));
        if (role != ROLE_ROW && role != ROLE_COLUMN)
            continue;
        const struct term *term = find_term(&layer->inputs.items[0], i);
        if (term)
            *(role == ROLE_ROW ? &work->row_stride : &work->column_stride) = term->stride;
    }
    const struct term *group = group_term(layer);
    if (!group || work->points == 0)
        return;
    int64_t groups = span_size(term_values(group, tile->spans[group->dimension]));
    work->extents[ROLE_GROUP] *= groups;
    work->extents[ROLE_OUT_CHANNEL] = divide_up(work->extents[ROLE_OUT_CHANNEL], groups);
}

/* Counts the elements that input `index` touches and no earlier one does, as a layer may read a tensor
 * twice. */
static int64_t fresh_elements(const struct workload *workload, const struct layer *layer, int index,
                              const struct tile *tile, struct arena *scratch)
{
    const struct operand *input = &layer->inputs.items[index];
    struct region fresh = touched(input, tile, scratch);
    for (const struct operand *earlier = layer->inputs.items; earlier < input; earlier++) {
        if (earlier->tensor != input->tensor)
            continue;
        struct region seen =
            region_reshape(operand_region(workload, earlier, tile, scratch),
                           &workload->tensors.items[input->tensor].shape, &input->shape, scratch);
        fresh = region_subtract(fresh, seen, scratch);
    }
    return region_volume(fresh);
}

static void measure_bytes(struct work *work, const struct workload *workload, const struct tile *tile,
                          struct arena *scratch)
{
    const struct layer *layer = work->layer;
    for (int i = 0; i < layer->inputs.count; i++) {
        const struct tensor *tensor = &workload->tensors.items[layer->inputs.items[i].tensor];
        int64_t spanned = fresh_elements(workload, layer, i, tile, scratch);
        int64_t bytes = tensor_bytes(tensor, picked_elements(layer, &layer->inputs.items[i], tile, spanned));
        *(tensor->kind == TENSOR_WEIGHT ? &work->weight_bytes : &work->input_bytes) += bytes;
        if (tensor->dtype && !tensor->is_state)
            work->weight_bits = tensor->dtype->bits;
    }
    work->output_bytes = tensor_bytes(&workload->tensors.items[layer->output.tensor],
                                      region_volume(touched(&layer->output, tile, scratch)));
}

/* Attention's second input is its keys, whose last two axes are the positions and the channels. */
static void measure_key_sets(struct work *work, const struct tile *tile)
{
    const struct operand *keys = &work->layer->inputs.items[1];
    work->samples = span_size(tile->spans[0]);
    work->key_sets = 1;
    for (const struct axis *axis = keys->axes; axis < keys->axes + keys->shape.rank - 2; axis++)
        if (axis->term_count > 0)
            work->key_sets *= span_size(term_values(axis->terms, tile->spans[axis->terms->dimension]));
}

struct work tile_work(const struct workload *workload, const struct layer *layer, const struct tile *tile,
                      struct arena *scratch)
{
    const struct dtype *dtype = layer->product_dtype ? layer->product_dtype : workload->dtype;
    struct work work = {.layer = layer,
                        .kind = layer->work,
                        .row_stride = 1,
                        .column_stride = 1,
                        .points = tile_volume(layer, tile),
                        .element_bits = dtype->bits,
                        .element_format = dtype->format};
    measure_extents(&work, tile);
    if (work.points == 0)
        return work;
    measure_bytes(&work, workload, tile, scratch);
    if (layer->work == WORK_MACS)
        work.macs = tile_macs(layer, work.points);
    if (layer->fusion == FUSION_ATTENTION)
        measure_key_sets(&work, tile);
    discount_picks(&work, tile);
    if (dtype->bits < workload->dtype->bits)
        work.cast_bytes = work.routed_bytes > 0 ? work.routed_bytes / 2 : work.input_bytes;
    if (layer->work == WORK_MEASURED)
        work.stated_s = layer->forward_s * (double)work.points / (double)layer->dimensions[0].size;
    return work;
}

struct work work_streaming(int64_t points, int64_t input_bytes, int64_t output_bytes, int element_bits)
{
    struct work work = {.kind = WORK_VECTOR,
                        .row_stride = 1,
                        .column_stride = 1,
                        .points = points,
                        .input_bytes = input_bytes,
                        .output_bytes = output_bytes,
                        .element_bits = element_bits};
    for (int role = 0; role < ROLE_COUNT; role++)
        work.extents[role] = role == ROLE_BATCH ? points : 1;
    return work;
}

double work_executed_macs(const struct work *work)
{
    const double with_scores_again = 1.25; /* five products, where the backward work counts four */
    if (!work->layer || work->layer->fusion != FUSION_ATTENTION)
        return (double)work->macs;
    return (double)work->macs * (1 - work->layer->masked_share) * (work->is_backward ? with_scores_again : 1);
}
