/* One row a layer. A dimension's kind is a mark after its size, explained below the table. */
#include "study/report/views/workload.h"

#include <inttypes.h>

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"
#include "study/request.h"

static const struct {
    const char *name, *mark, *legend;
} dimension_kinds[] = {
    [DIMENSION_PARALLEL] = {"parallel", "", NULL},
    [DIMENSION_REDUCED] = {"reduced", "+", "a cut leaves partial results to combine"},
    [DIMENSION_NORMALISED] = {"normalised", "~", "a cut exchanges statistics"},
    [DIMENSION_SEQUENTIAL] = {"sequential", "!", "cannot be cut"},
};

/* Weights that layers share count for each of them here, and once in the workload's total. */
static int64_t layer_parameters(const struct workload *workload, const struct layer *layer)
{
    int64_t parameters = 0;
    EACH (input, layer->inputs) {
        const struct tensor *tensor = &workload->tensors.items[input->tensor];
        if (tensor->kind == TENSOR_WEIGHT)
            parameters += tensor->elements;
    }
    return parameters;
}

static const struct shape *output_shape(const struct workload *workload, const struct layer *layer)
{
    return &workload->tensors.items[layer->output.tensor].shape;
}

static const char *sizes_text(const struct shape *shape, struct arena *arena)
{
    name_list sizes = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        PUSH(arena, &sizes, arena_printf(arena, "%" PRId64, shape->sizes[axis]));
    return names_join(sizes, "x", arena);
}

static const char *dimensions_text(const struct layer *layer, struct arena *arena)
{
    name_list parts = {0};
    for (int i = 0; i < layer->dimension_count; i++) {
        const struct dimension *dimension = &layer->dimensions[i];
        PUSH(arena, &parts,
             arena_printf(arena, "%s=%" PRId64 "%s", dimension->name, dimension->size,
                          dimension_kinds[dimension->kind].mark));
    }
    return names_join(parts, " ", arena);
}

static struct short_text count_or_dash(int64_t count)
{
    return count > 0 ? count_text(count) : (struct short_text){"-"};
}

static void report_totals(const struct page *page, const struct workload *workload)
{
    struct grid grid = GRID(page, "", ">");
    EACH (tensor, workload->tensors)
        if (tensor->kind == TENSOR_INPUT)
            GRID_ROW(&grid, "Input", sizes_text(&tensor->shape, page->arena), tensor->name);
    GRID_ROW(&grid, "MACs",
             workload->macs <= INT64_MAX ? count_text((int64_t)workload->macs).text
                                         : arena_printf(page->arena, "%.6g", (double)workload->macs));
    GRID_ROW(
        &grid, "Parameters", count_text(workload->parameters).text,
        arena_printf(page->arena, "%s of them multiplied in MACs", count_text(workload->mac_weights).text));
    grid_print(&grid, ALL_ROWS);
}

static bool has_dimension_of_kind(const struct workload *workload, enum dimension_kind kind)
{
    EACH (layer, workload->layers)
        for (int i = 0; i < layer->dimension_count; i++)
            if (layer->dimensions[i].kind == kind)
                return true;
    return false;
}

void report_workload(const struct page *page, const struct workload *workload)
{
    struct arena *arena = page->arena;
    page_line(page, "Workload %s: %s, %s, batch %" PRId64, workload->name,
              text_counted(workload->layers.count, "layer", arena), workload->dtype->name, workload->batch);
    if (workload->note)
        page_line(page, "%s", workload->note ? request_spell(workload->note, arena) : NULL);
    page_blank_line(page);
    report_totals(page, workload);
    page_blank_line(page);
    struct grid grid = GRID(page, "Layer", "Op", "Output", ">MACs", ">Parameters", "Dimensions");
    EACH (layer, workload->layers)
        GRID_ROW(&grid, layer->name, layer->op, sizes_text(output_shape(workload, layer), arena),
                 count_or_dash(layer->macs).text, count_or_dash(layer_parameters(workload, layer)).text,
                 dimensions_text(layer, arena));
    grid_print(&grid, ALL_ROWS);
    page_blank_line(page);
    page_line(page, "A dimension is parallel unless it is marked.");
    for (int kind = 0; kind < LENGTH(dimension_kinds); kind++)
        if (dimension_kinds[kind].legend && has_dimension_of_kind(workload, (enum dimension_kind)kind))
            page_line(page, "  %s %s: %s", dimension_kinds[kind].mark, dimension_kinds[kind].name,
                      dimension_kinds[kind].legend);
}

static void record_shape(struct record parent, const struct shape *shape)
{
    struct record sizes = record_array(parent, "shape");
    for (int axis = 0; axis < shape->rank; axis++)
        record_integer(sizes, NULL, shape->sizes[axis]);
}

static void record_layer(struct record entry, const struct workload *workload, const struct layer *layer)
{
    record_text(entry, "name", layer->name);
    record_text(entry, "op", layer->op);
    struct record from = record_array(entry, "from");
    EACH (input, layer->inputs)
        if (workload->tensors.items[input->tensor].kind != TENSOR_WEIGHT)
            record_text(from, NULL, workload->tensors.items[input->tensor].name);
    record_shape(entry, output_shape(workload, layer));
    record_integer(entry, "macs", layer->macs);
    record_integer(entry, "parameters", layer_parameters(workload, layer));
    struct record dimensions = record_array(entry, "dimensions");
    for (int i = 0; i < layer->dimension_count; i++) {
        struct record dimension = record_object(dimensions, NULL);
        record_text(dimension, "name", layer->dimensions[i].name);
        record_integer(dimension, "size", layer->dimensions[i].size);
        record_text(dimension, "kind", dimension_kinds[layer->dimensions[i].kind].name);
    }
}

void record_workload_heading(struct record root, const struct workload *workload)
{
    record_text(root, "workload", workload->name);
    record_text(root, "dtype", workload->dtype->name);
    record_integer(root, "batch", workload->batch);
    record_note(root, workload->note ? request_spell(workload->note, root.arena) : NULL);
}

void record_workload(struct record root, const struct workload *workload)
{
    record_workload_heading(root, workload);
    if (workload->macs <= INT64_MAX)
        record_integer(root, "macs", (int64_t)workload->macs);
    else
        record_real(root, "macs", (double)workload->macs);
    record_integer(root, "mac_weights", workload->mac_weights);
    record_integer(root, "parameters", workload->parameters);
    struct record inputs = record_array(root, "inputs");
    EACH (tensor, workload->tensors) {
        if (tensor->kind != TENSOR_INPUT)
            continue;
        struct record input = record_object(inputs, NULL);
        record_text(input, "name", tensor->name);
        record_shape(input, &tensor->shape);
    }
    struct record layers = record_array(root, "layers");
    EACH (layer, workload->layers)
        record_layer(record_object(layers, NULL), workload, layer);
}
