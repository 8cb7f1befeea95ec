/* Walks a graph's nodes in their order, which ONNX requires to be topological, and translates each. A call of
 * a local function, and the taken branch of an If, are walked in place. */
#include <string.h>

#include "sim/workload/readers/onnx/import.h"

enum { MOST_WORK = 2000000, MOST_ARITY = 4096, MOST_ATTRIBUTES = 64, MOST_NAMED_OPERATORS = 12 };

struct walk {
    struct importer *importer;
    struct table functions, annotations;
    int64_t work; /* counts nodes and names, at each call again */
    int depth;
};

struct frame {
    struct scope scope;
    const char *prefix;
    const struct onnx_node *call, *signature; /* NULL outside a function */
};

void onnx_bind(struct importer *importer, struct scope *scope, const char *name, const struct value *value)
{
    table_put_text(&scope->indices, importer->scratch, name, scope->values.count);
    PUSH(importer->scratch, &scope->values, value);
}

static bool spend(struct walk *walk, int64_t work)
{
    walk->work += work;
    if (walk->work > MOST_WORK)
        onnx_refuse(walk->importer, "the model is too large; keep it to %d nodes and connections", MOST_WORK);
    return !walk->importer->has_failed;
}

/* Returns a name's value, or NULL for an omitted input. Some tools strip the weights from a model and leave
 * only annotations of their shapes, so those are searched last. */
static const struct value *look_up(struct walk *walk, struct frame *frame, const char *name)
{
    struct importer *importer = walk->importer;
    if (!*name)
        return NULL;
    for (const struct scope *scope = &frame->scope; scope; scope = scope->outer) {
        const int index = table_get_text(&scope->indices, name);
        if (index == NONE)
            continue;
        if (!scope->values.items[index] && !frame->call)
            onnx_refuse(importer, "\"%s\" is a further output of its node, which is not supported", name);
        return scope->values.items[index];
    }
    const int index = table_get_text(&walk->annotations, name);
    if (index == NONE)
        return onnx_refuse(importer,
                           "nothing before it makes \"%s\"; sort the nodes, or export the model again", name);
    const struct value *value = onnx_stored(importer, &importer->model->graph.annotations.items[index], name);
    onnx_bind(importer, &frame->scope, name, value);
    return value;
}

static const char *full_op(struct walk *walk, const struct onnx_node *node)
{
    return *node->domain ? arena_printf(walk->importer->scratch, "%.100s:%.200s", node->domain, node->op)
                         : node->op;
}

static const char *function_key(struct walk *walk, const struct onnx_node *node)
{
    return *node->overload
               ? arena_printf(walk->importer->scratch, "%s %.200s", full_op(walk, node), node->overload)
               : full_op(walk, node);
}

/* Returns the local function that a node calls, or NULL. A function wins over an operator of the same name,
 * unless that is one of a single input, such as an activation, that we translate as a whole. */
static const struct onnx_function *function_of(struct walk *walk, const struct onnx_node *node)
{
    const int index = table_get_text(&walk->functions, function_key(walk, node));
    if (index == NONE)
        return NULL;
    const struct onnx_operator *row = onnx_operator_find(node);
    const bool is_activation = row && row->required == 1 && row->op && node->inputs.count == 1;
    return is_activation ? NULL : &walk->importer->model->functions.items[index];
}

static bool is_known(struct walk *walk, const struct onnx_node *node)
{
    return onnx_operator_find(node) || function_of(walk, node) || strcmp(node->op, "If") == 0;
}

/* Reports all unknown operators at once and first, so that nobody mends a model that cannot be read
 * anyway. */
static bool check_operators(struct walk *walk, const struct onnx_graph *graph)
{
    struct arena *scratch = walk->importer->scratch;
    struct table seen = {0};
    name_list unknown = {0};
    EACH (node, graph->nodes)
        if (unknown.count < MOST_NAMED_OPERATORS && !is_known(walk, node) &&
            table_add(&seen, scratch, node->op, strlen(node->op)))
            PUSH(scratch, &unknown, full_op(walk, node));
    if (unknown.count > 0)
        onnx_refuse(walk->importer,
                    "%s not supported: %s; export the model with plain operators in their place",
                    unknown.count > 1 ? "these operators are" : "this operator is",
                    names_join(unknown, ", ", scratch));
    return unknown.count == 0;
}

/* Returns the node with each reference to an attribute of its function's caller replaced by that
 * attribute. */
static const struct onnx_node *resolved(struct importer *importer, const struct frame *frame,
                                        const struct onnx_node *node)
{
    if (!frame->call)
        return node;
    struct onnx_node *copy = COPY_ARRAY(importer->scratch, struct onnx_node, node, 1);
    copy->attributes = (onnx_attributes){0};
    EACH (attribute, node->attributes) {
        const struct onnx_attribute *given =
            *attribute->reference ? onnx_attribute(frame->call, attribute->reference) : attribute;
        given = given ? given : onnx_attribute(frame->signature, attribute->reference);
        if (!given)
            continue;
        PUSH(importer->scratch, &copy->attributes, *given);
        copy->attributes.items[copy->attributes.count - 1].name = attribute->name;
    }
    return copy;
}

static bool walk_graph(struct walk *walk, struct frame *frame, const struct onnx_graph *graph);

static void add_initializers(struct walk *walk, struct frame *frame, const struct onnx_graph *graph)
{
    EACH (tensor, graph->initializers)
        onnx_bind(walk->importer, &frame->scope, tensor->name,
                  onnx_stored(walk->importer, tensor, tensor->name));
}

static void call(struct walk *walk, struct frame *frame, const struct onnx_function *function,
                 const struct value **results)
{
    struct importer *importer = walk->importer;
    const struct onnx_node *node = importer->node;
    const struct onnx_node *signature = &function->signature;
    struct frame inner = {.prefix = arena_printf(importer->scratch, "%s.", importer->label),
                          .call = node,
                          .signature = signature};
    if (!spend(walk, signature->inputs.count + signature->attributes.count) ||
        !check_operators(walk, &function->body))
        return;
    for (int i = 0; i < signature->inputs.count; i++)
        onnx_bind(importer, &inner.scope, signature->inputs.items[i],
                  i < node->inputs.count ? look_up(walk, frame, node->inputs.items[i]) : NULL);
    if (!walk_graph(walk, &inner, &function->body))
        return;
    for (int i = 0; i < node->outputs.count && i < signature->outputs.count; i++)
        results[i] = look_up(walk, &inner, signature->outputs.items[i]);
}

static void branch(struct walk *walk, struct frame *frame, const struct value **results)
{
    struct importer *importer = walk->importer;
    const struct onnx_node *node = importer->node;
    const struct value *condition =
        node->inputs.count == 1 ? look_up(walk, frame, node->inputs.items[0]) : NULL;
    const bool is_decided = condition && condition->numbers && shape_elements(&condition->shape) == 1;
    const struct onnx_attribute *taken =
        is_decided ? onnx_attribute(node, condition->numbers[0] != 0 ? "then_branch" : "else_branch") : NULL;
    if (!taken || !taken->graph) {
        onnx_refuse(importer, "its condition is not a constant; export the model with one branch");
        return;
    }
    const struct onnx_graph *graph = taken->graph;
    struct frame inner = *frame;
    inner.scope = (struct scope){.outer = &frame->scope};
    if (!spend(walk, graph->initializers.count) || !check_operators(walk, graph))
        return;
    add_initializers(walk, &inner, graph);
    if (!walk_graph(walk, &inner, graph))
        return;
    for (int i = 0; i < node->outputs.count && i < graph->outputs.count; i++)
        results[i] = look_up(walk, &inner, graph->outputs.items[i].name);
}

static void translate_node(struct walk *walk, struct frame *frame, const struct value **results)
{
    struct importer *importer = walk->importer;
    const name_list *names = &importer->node->inputs;
    const struct onnx_operator *row = onnx_operator_find(importer->node);
    if (!row) {
        onnx_refuse(importer, "it is not supported; export the model with plain operators in its place");
        return;
    }
    importer->row = row;
    importer->read_attributes = 0;
    importer->results = results;
    importer->operand_count = row->operands ? (int)strlen(row->operands) : names->count;
    importer->operands = NEW_ARRAY(importer->scratch, const struct value *, importer->operand_count + 1);
    for (int i = 0; i < importer->operand_count; i++) {
        const int input = row->operands ? row->operands[i] - '0' : i;
        importer->operands[i] = input < names->count ? look_up(walk, frame, names->items[input]) : NULL;
    }
    for (int i = 0; i < row->required; i++)
        if (!onnx_operand(importer, i))
            onnx_refuse(importer, "one of its inputs is missing");
    if (importer->has_failed)
        return;
    const struct value *result = results[0] = row->translate(importer);
    onnx_note_unused_attributes(importer);
    /* Masks and indices decide the type only where there is nothing else. */
    if (result && !result->origin)
        importer->activation_votes[result->type] +=
            (double)shape_elements(&result->shape) * (onnx_type_is_index(result->type) ? 1e-20 : 1);
}

static void walk_node(struct walk *walk, struct frame *frame, const struct onnx_node *node)
{
    struct importer *importer = walk->importer;
    const char *output =
        node->outputs.count > 0 && *node->outputs.items[0] ? node->outputs.items[0] : node->op;
    importer->label =
        arena_printf(importer->scratch, "%.200s%.200s", frame->prefix, *node->name ? node->name : output);
    importer->node = node;
    if (node->outputs.count < 1 || node->outputs.count > MOST_ARITY || node->inputs.count > MOST_ARITY ||
        node->attributes.count > MOST_ATTRIBUTES)
        onnx_refuse(importer, "it needs an output, and may have %d inputs or outputs and %d attributes",
                    MOST_ARITY, MOST_ATTRIBUTES);
    if (!spend(walk, 1 + node->inputs.count + node->outputs.count + node->attributes.count))
        return;
    importer->node = resolved(importer, frame, node);
    const struct value **results = NEW_ARRAY(importer->scratch, const struct value *, node->outputs.count);
    const struct onnx_function *function = function_of(walk, node);
    if (function)
        call(walk, frame, function, results);
    else if (strcmp(node->op, "If") == 0)
        branch(walk, frame, results);
    else
        translate_node(walk, frame, results);
    for (int i = 0; i < node->outputs.count; i++)
        onnx_bind(importer, &frame->scope, node->outputs.items[i], results[i]);
}

static bool walk_graph(struct walk *walk, struct frame *frame, const struct onnx_graph *graph)
{
    if (walk->depth++ > MOST_NESTING)
        onnx_refuse(walk->importer,
                    "functions and branches nest too deep, or call themselves; keep to %d levels",
                    MOST_NESTING);
    for (int i = 0; i < graph->nodes.count && !walk->importer->has_failed; i++)
        walk_node(walk, frame, &graph->nodes.items[i]);
    walk->depth--;
    return !walk->importer->has_failed;
}

/* Walks only as far as the layer `until`, and says whether it got there. A node that fails on the way makes
 * nothing, which matters only if that layer needs it. */
static bool walk_until(struct walk *walk, struct frame *frame, const struct onnx_graph *graph,
                       const char *until)
{
    struct importer *importer = walk->importer;
    struct error *error = importer->error;
    struct error first = {0};
    struct error later;
    bool has_arrived = false;
    for (int i = 0; i < graph->nodes.count && !has_arrived && walk->work <= MOST_WORK; i++) {
        const struct onnx_node *node = &graph->nodes.items[i];
        const int layer_count = importer->layers->children.count;
        const bool was_named = table_get_text(&importer->names, until) != NONE;
        importer->error = first.kind == ERROR_NONE ? &first : &later;
        walk_node(walk, frame, node);
        for (int o = 0; importer->has_failed && o < node->outputs.count; o++)
            onnx_bind(importer, &frame->scope, node->outputs.items[o], NULL);
        has_arrived = !importer->has_failed && !was_named && table_get_text(&importer->names, until) != NONE;
        importer->layers->children.count =
            importer->has_failed ? layer_count : importer->layers->children.count;
        importer->has_failed = false;
    }
    importer->error = error;
    importer->has_failed = !has_arrived && first.kind != ERROR_NONE;
    if (importer->has_failed)
        *error = first;
    return has_arrived;
}

/* Indexes the annotations of tensors that no node makes. Those are weights that were stripped. */
static void index_annotations(struct walk *walk, const struct onnx_graph *graph)
{
    struct arena *scratch = walk->importer->scratch;
    struct table made = {0};
    EACH (node, graph->nodes)
        EACH (output, node->outputs)
            table_put_text(&made, scratch, *output, 0);
    for (int i = 0; i < graph->annotations.count; i++) {
        const struct onnx_tensor *tensor = &graph->annotations.items[i];
        if (tensor->has_shape && table_get_text(&made, tensor->name) == NONE)
            table_put_text(&walk->annotations, scratch, tensor->name, i);
    }
}

const struct value **onnx_translate_graph(struct importer *importer, const struct workload_options *options)
{
    const struct onnx_model *model = importer->model;
    const struct onnx_graph *graph = &model->graph;
    struct walk walk = {importer};
    struct frame frame = {.prefix = ""};
    for (int i = 0; i < model->functions.count; i++)
        table_put_text(&walk.functions, importer->scratch,
                       function_key(&walk, &model->functions.items[i].signature), i);
    index_annotations(&walk, graph);
    add_initializers(&walk, &frame, graph);
    if ((!options->until && !check_operators(&walk, graph)) ||
        !onnx_add_inputs(importer, &frame.scope, options))
        return NULL;
    const bool has_stopped = options->until && walk_until(&walk, &frame, graph, options->until);
    if (!options->until)
        walk_graph(&walk, &frame, graph);
    importer->node = NULL;
    const struct value **outputs =
        NEW_ARRAY(importer->scratch, const struct value *, graph->outputs.count + 1);
    for (int i = 0; !has_stopped && i < graph->outputs.count; i++)
        outputs[i] = look_up(&walk, &frame, graph->outputs.items[i].name);
    return importer->has_failed ? NULL : outputs;
}
