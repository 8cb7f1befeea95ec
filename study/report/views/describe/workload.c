/* One row a layer. A dimension's kind is a mark after its size, explained below the table. */
#include "study/report/views/describe/workload.h"

#include <inttypes.h>

#include "study/printable.h"
#include "study/report/views/metrics.h"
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

/* The parameters of the experts that a token does not pick. */
static int64_t unpicked_parameters(const struct workload *workload)
{
    int64_t parameters = 0;
    EACH (tensor, workload->tensors) {
        if (tensor->kind != TENSOR_WEIGHT || tensor->readers.count == 0)
            continue;
        const struct layer *layer = &workload->layers.items[tensor->readers.items[0]];
        for (int i = 0; layer->fusion == FUSION_EXPERTS && i < layer->dimension_count; i++) {
            const struct dimension *experts = &layer->dimensions[i];
            if (experts->picks > 0)
                parameters += tensor->elements / experts->size * (experts->size - experts->picks);
        }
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

static bool has_dimension_of_kind(const struct workload *workload, enum dimension_kind kind)
{
    EACH (layer, workload->layers)
        for (int i = 0; i < layer->dimension_count; i++)
            if (layer->dimensions[i].kind == kind)
                return true;
    return false;
}

static void record_shape(struct record *record, const struct shape *shape)
{
    struct record *sizes = record_list(record, "shape");
    for (int axis = 0; axis < shape->rank; axis++)
        record_integer(sizes, NULL, NULL, shape->sizes[axis]);
}

static void fill_layer(struct record *row, const struct workload *workload, const struct layer *layer)
{
    const int64_t parameters = layer_parameters(workload, layer);
    record_text(row, "name", "Layer", layer->name);
    record_text(row, "op", "Op", layer->op);
    struct record *from = record_list(row, "from");
    EACH (input, layer->inputs)
        if (workload->tensors.items[input->tensor].kind != TENSOR_WEIGHT)
            record_text(from, NULL, NULL, workload->tensors.items[input->tensor].name);
    record_shape(row, output_shape(workload, layer));
    record_text(row, NULL, "Output", sizes_text(output_shape(workload, layer), row->arena));
    record_integer(row, "macs", "MACs", layer->macs)->shown = layer->macs > 0 ? NULL : "-";
    record_integer(row, "parameters", "Parameters", parameters)->shown = parameters > 0 ? NULL : "-";
    record_text(row, NULL, "Dimensions", dimensions_text(layer, row->arena));
    struct record *dimensions = record_list(row, "dimensions");
    for (int i = 0; i < layer->dimension_count; i++) {
        struct record *dimension = record_object(dimensions, NULL);
        record_text(dimension, "name", NULL, layer->dimensions[i].name);
        record_integer(dimension, "size", NULL, layer->dimensions[i].size);
        record_text(dimension, "kind", NULL, dimension_kinds[layer->dimensions[i].kind].name);
    }
}

static void add_total(struct record *totals, const char *label, const char *value, const char *remark)
{
    struct record *row = record_object(totals, NULL);
    record_text(row, NULL, "", label);
    record_integer(row, NULL, "", 0)->shown = value;
    record_text(row, NULL, "", remark);
}

/* The MACs of a large model's batch may not fit in 64 bits. */
static void view_totals(struct report *report, const struct workload *workload)
{
    struct arena *arena = report->arena;
    struct record *totals = table_create(arena);
    struct record *inputs = record_list(report->data, "inputs");
    EACH (tensor, workload->tensors) {
        if (tensor->kind != TENSOR_INPUT)
            continue;
        struct record *input = record_object(inputs, NULL);
        record_text(input, "name", NULL, tensor->name);
        record_shape(input, &tensor->shape);
        add_total(totals, "Input", sizes_text(&tensor->shape, arena), tensor->name);
    }
    if (workload->macs <= INT64_MAX)
        add_total(totals, "MACs",
                  entry_text(record_integer(report->data, "macs", NULL, (int64_t)workload->macs), arena),
                  NULL);
    else
        add_total(
            totals, "MACs",
            entry_text(record_figure(report->data, "macs", NULL, UNIT_NUMBER, (double)workload->macs), arena),
            NULL);
    const char *multiplied =
        entry_text(record_integer(report->data, "mac_weights", NULL, workload->mac_weights), arena);
    add_total(totals, "Parameters",
              entry_text(record_integer(report->data, "parameters", NULL, workload->parameters), arena),
              arena_printf(arena, "%s of them multiplied in MACs", multiplied));
    const int64_t active = workload->parameters - unpicked_parameters(workload);
    if (active < workload->parameters)
        add_total(totals, "Active",
                  entry_text(record_integer(report->data, "active_parameters", NULL, active), arena),
                  "parameters, without the experts that a token does not pick");
    report_spaced_table(report, (struct table_view){totals});
}

void record_workload_heading(struct record *record, const struct workload *workload)
{
    record_text(record, "workload", NULL, workload->name);
    record_text(record, "dtype", NULL, workload->dtype->name);
    record_integer(record, "batch", NULL, workload->batch);
}

void view_workload(struct report *report, const struct workload *workload)
{
    record_workload_heading(report->data, workload);
    report_line(report, "Workload %s: %s, %s, batch %" PRId64, workload->name,
                text_counted(workload->layers.count, "layer", report->arena), workload->dtype->name,
                workload->batch);
    view_totals(report, workload);
    struct record *layers = record_list(report->data, "layers");
    EACH (layer, workload->layers)
        fill_layer(record_object(layers, NULL), workload, layer);
    report_spaced_table(report, (struct table_view){layers});
    report_blank_line(report);
    report_line(report, "A dimension is parallel unless it is marked.");
    for (int kind = 0; kind < LENGTH(dimension_kinds); kind++)
        if (dimension_kinds[kind].legend && has_dimension_of_kind(workload, (enum dimension_kind)kind))
            report_line(report, "  %s %s: %s", dimension_kinds[kind].mark, dimension_kinds[kind].name,
                        dimension_kinds[kind].legend);
}
