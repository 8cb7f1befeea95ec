/* Declares a model's inputs, after binding their symbolic sizes and finding their batch axes. Our inputs have
 * the batch first, so one that has it elsewhere is declared that way and transposed back, at no cost. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/workload/readers/onnx/operators.h"

enum use { USE_WEIGHT, USE_STEPS_FIRST };
enum { MOST_INPUTS = 10000, MOST_NAMED_SYMBOLS = 16 };

struct binding {
    struct table uses; /* from an input's name to its enum use, where a node shows it */
    name_list symbols; /* all symbolic sizes that were met */
    struct table symbol_indices;
    name_list unbound;
    const struct workload_options *options;
};

static void find_uses(struct importer *importer, struct binding *binding)
{
    EACH (node, importer->model->graph.nodes) {
        const struct onnx_operator *row = onnx_operator_find(node);
        if (!row || !row->owns_weights || node->inputs.count == 0)
            continue;
        const bool is_recurrent = row->translate == onnx_recurrent;
        const struct onnx_attribute *layout = onnx_attribute(node, "layout");
        const bool is_steps_first =
            is_recurrent && !(layout && layout->numbers.count > 0 && layout->numbers.items[0] != 0);
        for (int i = 0; i < node->inputs.count; i++) {
            const bool is_data = i == 0 || (is_recurrent && i > 3);
            if (!is_data || is_steps_first)
                table_put_text(&binding->uses, importer->scratch, node->inputs.items[i],
                               is_data ? USE_STEPS_FIRST : USE_WEIGHT);
        }
    }
}

static int batch_axis_of(const struct binding *binding, const struct onnx_tensor *input)
{
    for (int axis = 0; axis < input->symbols.count; axis++)
        if (strcasestr(input->symbols.items[axis], "batch"))
            return axis;
    if (input->sizes.count == 3 && table_get_text(&binding->uses, input->name) == USE_STEPS_FIRST)
        return 1;
    return input->sizes.count > 0 ? 0 : NONE;
}

/* Returns the last size that the `dim` option gives the symbol, or NONE. */
static int64_t given_size(struct importer *importer, const struct binding *binding, const char *symbol)
{
    int64_t size = NONE;
    EACH (argument, binding->options->sizes) {
        const char *text = *argument;
        if (!text_skip(&text, symbol) || *text != '=')
            continue;
        char *end = NULL;
        errno = 0;
        size = strtoll(text + 1, &end, 10);
        if (errno != 0 || end == text + 1 || *end || size < 0)
            onnx_refuse(
                importer,
                OPTION("dim") " %s: the size is no whole number; write one, as in " OPTION("dim") " %s=8",
                *argument, symbol);
    }
    return size;
}

static int64_t bound_size(struct importer *importer, struct binding *binding, const char *symbol,
                          bool is_batch)
{
    const bool is_new = table_add(&binding->symbol_indices, importer->scratch, symbol, strlen(symbol));
    if (is_new)
        PUSH(importer->scratch, &binding->symbols, symbol);
    const int64_t size = given_size(importer, binding, symbol);
    if (size >= 0)
        return size;
    if (!is_batch && is_new)
        PUSH(importer->scratch, &binding->unbound, symbol);
    if (is_batch && importer->batch == 0 && binding->options->batch == 0)
        notes_add(importer->notes, importer->arena,
                  "The size \"%s\" is taken as the batch, and as 1; " OPTION("batch") " changes it.", symbol);
    return importer->batch > 0 ? importer->batch : max_int64(1, binding->options->batch);
}

/* Returns the input's shape with its symbols bound. A size without a name is called after its axis: "x:2". */
static struct shape bound_shape(struct importer *importer, struct binding *binding,
                                const struct onnx_tensor *input, int batch_axis)
{
    struct shape shape = onnx_shape(importer, input->sizes);
    if (!input->has_shape)
        onnx_refuse(importer, "the input \"%s\" is no tensor of a stated shape; export the model with one",
                    input->name);
    for (int axis = 0; axis < shape.rank; axis++) {
        const char *symbol = input->symbols.items[axis];
        if (shape.sizes[axis] > 0 || (shape.sizes[axis] == 0 && axis != batch_axis))
            continue;
        if (!*symbol || strcmp(symbol, "?") == 0)
            symbol = arena_printf(importer->scratch, "%s:%d", input->name, axis);
        shape.sizes[axis] = bound_size(importer, binding, symbol, axis == batch_axis);
    }
    onnx_check_shape(importer, &shape);
    return shape;
}

static const struct value *declared(struct importer *importer, const struct onnx_tensor *input,
                                    struct shape shape, int batch_axis)
{
    if (importer->batch == 0)
        importer->batch = batch_axis == NONE ? 1 : shape.sizes[batch_axis];
    struct value value = {
        shape,           input->type, onnx_name(importer, input->name), .is_input = true, .batch_axis = NONE,
        .batch_outer = 1};
    int64_t order[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    if (batch_axis != NONE && shape.sizes[batch_axis] == importer->batch) {
        value.batch_axis = 0;
        for (int axis = 0; axis <= batch_axis; axis++) {
            order[axis] = (axis + 1) % (batch_axis + 1);
            value.shape.sizes[order[axis]] = shape.sizes[axis];
        }
    }
    struct setting *entry = onnx_declare(importer, importer->inputs, value.name, &value.shape);
    if (value.batch_axis == NONE && importer->inputs->children.count > 1)
        setting_add_bool(entry, "batched", false, importer->arena);
    importer->label = value.name;
    return onnx_transposed(importer, onnx_copy(importer, &value), order, "as_exported");
}

static void check_symbols(struct importer *importer, const struct binding *binding)
{
    EACH (argument, binding->options->sizes) {
        const char *sign = strrchr(*argument, '=');
        const char *symbol =
            arena_printf(importer->scratch, "%.*s", sign ? (int)(sign - *argument) : 0, *argument);
        if (importer->has_failed || table_get_text(&binding->symbol_indices, symbol) != NONE)
            continue;
        if (!sign) {
            onnx_refuse(importer, OPTION("dim") " %s has no size; write " OPTION("dim") " NAME=SIZE",
                        *argument);
        } else if (binding->symbols.count == 0) {
            onnx_refuse(
                importer,
                OPTION("dim") " %s: the model has no symbolic sizes; leave it out, or use " OPTION("batch"),
                *argument);
        } else {
            onnx_refuse(importer, OPTION("dim") " %s: no input has the symbolic size \"%s\"", *argument,
                        symbol);
            names_suggest(importer->error, symbol, binding->symbols.items, binding->symbols.count);
        }
    }
    text_builder flags = {0};
    for (int i = 0; i < binding->unbound.count && i < MOST_NAMED_SYMBOLS; i++) {
        const char *symbol = binding->unbound.items[i];
        text_printf(&flags, importer->scratch,
                    strpbrk(symbol, " *()") ? " " OPTION("dim") " '%s=SIZE'" : " " OPTION("dim") " %s=SIZE",
                    symbol);
    }
    if (binding->unbound.count > 0)
        onnx_refuse(importer, "its inputs have symbolic sizes; add%s",
                    text_finish(&flags, importer->scratch));
}

bool onnx_add_inputs(struct importer *importer, struct scope *scope, const struct workload_options *options)
{
    struct binding binding = {.options = options};
    find_uses(importer, &binding);
    bool has_tensors = false;
    EACH (input, importer->model->graph.inputs)
        has_tensors =
            has_tensors || (input->sizes.count > 0 && table_get_text(&scope->indices, input->name) == NONE);
    EACH (input, importer->model->graph.inputs) {
        if (importer->has_failed || table_get_text(&scope->indices, input->name) != NONE)
            continue;
        const bool is_weight = table_get_text(&binding.uses, input->name) == USE_WEIGHT;
        const int batch_axis = is_weight ? NONE : batch_axis_of(&binding, input);
        const struct shape shape = bound_shape(importer, &binding, input, batch_axis);
        /* A scalar, such as a temperature, is the same for all samples, and too small to count. */
        const bool is_constant = is_weight || shape_elements(&shape) == 0 || (shape.rank == 0 && has_tensors);
        const struct value *value = is_constant ? onnx_constant(importer, input->name, shape, input->type)
                                                : declared(importer, input, shape, batch_axis);
        if (is_weight)
            value->origin->kind = ORIGIN_LEARNED;
        onnx_bind(importer, scope, input->name, value);
        if (importer->inputs->children.count > MOST_INPUTS)
            onnx_refuse(importer, "it has too many inputs; keep them to %d", MOST_INPUTS);
    }
    check_symbols(importer, &binding);
    return !importer->has_failed;
}
