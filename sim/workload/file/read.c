/* Reads a workload. It expands the blocks, puts the layers in order, lets each one's operator build its nest,
 * and counts the MACs and weights. */
#include <inttypes.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/file.h"
#include "sim/workload/file/outline.h"
#include "sim/workload/file/types.h"
#include "sim/workload/readers/readers.h"
#include "sim/workload/workload.h"

struct header {
    const char *name;
    const char *dtype;
    struct outline_source source;
    const struct setting *read_later;
};

static const struct key header_keys[] = {
    {"name", KEY_TEXT, offsetof(struct header, name)},
    {"dtype", KEY_TEXT, offsetof(struct header, dtype), .fallback = "fp16"},
    {"weight_dtype", KEY_ANY, offsetof(struct header, read_later)},
    {"cache_dtype", KEY_ANY, offsetof(struct header, read_later)},
    {"linear_dtype", KEY_ANY, offsetof(struct header, read_later)},
    {"inputs", KEY_GROUPS, offsetof(struct header, source.inputs), .required = true},
    {"weights", KEY_GROUPS, offsetof(struct header, source.weights)},
    {"blocks", KEY_GROUP, offsetof(struct header, source.blocks)},
    {"layers", KEY_GROUPS, offsetof(struct header, source.layers), .required = true},
    {"outputs", KEY_NAMES, offsetof(struct header, source.outputs)},
    {0},
};

struct declaration {
    const char *name;
    integer_list shape;
    bool is_batched;
    const struct setting *read_later;
};

static const struct key declaration_keys[] = {
    {"name", KEY_TEXT, offsetof(struct declaration, name), .required = true},
    {"shape", KEY_INTEGERS, offsetof(struct declaration, shape), .required = true},
    {"batched", KEY_BOOL, offsetof(struct declaration, is_batched)},
    {"dtype", KEY_ANY, offsetof(struct declaration, read_later)},
    {"scale_bits", KEY_ANY, offsetof(struct declaration, read_later)},
    {0},
};

struct reader {
    struct layer_builder builder;
    struct outline outline;
    int *tensors;      /* the tensor that each node became */
    int64_t batch;     /* 0 keeps the file's own batch */
    const char *until; /* NULL for the whole network */
};

static bool read_shape(const struct layer_builder *builder, const struct outline_node *node,
                       struct shape *shape, bool *is_batched)
{
    struct declaration declared = {.is_batched = node->kind == OUTLINE_INPUT};
    if (!keys_read(node->setting, declaration_keys, &declared, builder->arena, builder->error))
        return false;
    *is_batched = declared.is_batched;
    if (declared.is_batched ? node->kind != OUTLINE_INPUT : builder->workload->tensors.count == 0)
        return FAIL_AT(builder->error, setting_place(node->setting, "batched"),
                       "the first input has the batch, and a weight has none; leave `batched` out");
    struct place place = setting_place(node->setting, "shape");
    if (declared.shape.count < 1 || declared.shape.count > MAX_RANK)
        return FAIL_AT(builder->error, place, "the shape of \"%s\" has %d axes; write 1 to %d", node->name,
                       declared.shape.count, MAX_RANK);
    EACH (size, declared.shape) {
        if (*size < 1)
            return FAIL_AT(builder->error, place,
                           "the shape of \"%s\" has the size %" PRId64 "; write 1 or more", node->name,
                           *size);
        shape->sizes[shape->rank++] = *size;
    }
    return true;
}

static bool add_declared(struct reader *reader, const struct outline_node *node)
{
    struct layer_builder *builder = &reader->builder;
    bool is_input = node->kind == OUTLINE_INPUT;
    struct tensor tensor = {
        .name = node->name, .kind = is_input ? TENSOR_INPUT : TENSOR_WEIGHT, .producer = NONE};
    bool is_batched = false;
    if (!read_shape(builder, node, &tensor.shape, &is_batched))
        return false;
    if (builder->workload->tensors.count == 0) {
        builder->file_batch = tensor.shape.sizes[0];
        builder->workload->batch = reader->batch > 0 ? reader->batch : builder->file_batch;
    }
    if (is_batched && reader->batch > 0)
        tensor.shape.sizes[0] = reader->batch;
    return builder_add_tensor(builder, tensor, NONE, setting_place(node->setting, "shape")) &&
           types_read_declared(builder, node->setting);
}

static bool check_input_count(const struct layer_builder *builder, const struct operation *operation,
                              int count)
{
    if (operation->least_inputs <= count && count <= operation->most_inputs)
        return true;
    bool few = count < operation->least_inputs;
    bool exact = operation->least_inputs == operation->most_inputs;
    int bound = few ? operation->least_inputs : operation->most_inputs;
    const char *side = few ? "at least " : "at most ";
    return REFUSE(builder, "from", "%s takes %s%d input%s, not %d; name %s in `from`", operation->name,
                  exact ? "" : side, bound, bound == 1 ? "" : "s", count, bound == 1 ? "it" : "them");
}

static void gather_sources(struct reader *reader, const struct outline_node *node)
{
    struct layer_builder *builder = &reader->builder;
    struct shape *shapes = NEW_ARRAY(builder->arena, struct shape, node->from.count);
    builder->sources.count = 0;
    for (int i = 0; i < node->from.count; i++) {
        int tensor = reader->tensors[node->from.items[i]];
        PUSH(builder->arena, &builder->sources, tensor);
        shapes[i] = builder->workload->tensors.items[tensor].shape;
    }
    builder->shapes = shapes;
}

/* A measured layer's output has a size but no real shape, so a nest built on it would be made up. */
static bool check_sources_have_shapes(const struct layer_builder *builder)
{
    const struct workload *workload = builder->workload;
    EACH (source, builder->sources) {
        const struct tensor *tensor = &workload->tensors.items[*source];
        if (tensor->producer != NONE && workload->layers.items[tensor->producer].work == WORK_MEASURED)
            return REFUSE(builder, "from",
                          "\"%s\" is measured and has no shape; only a measured layer can read it",
                          tensor->name);
    }
    return true;
}

static bool count_macs(const struct layer_builder *builder)
{
    struct layer *layer = builder->layer;
    int64_t points = 1;
    for (int i = 0; i < layer->dimension_count; i++)
        if (!checked_multiply(points, layer->dimensions[i].size, &points))
            return REFUSE(builder, "op", "its work is too large; keep it under 2^63 operations");
    if (layer->work == WORK_MACS && layer->macs == 0)
        layer->macs = points;
    builder->workload->macs += layer->macs;
    return true;
}

static void append_layer(struct workload *workload, const struct layer *layer, struct arena *arena)
{
    int index = workload->layers.count;
    EACH (input, layer->inputs) {
        int_list *readers = &workload->tensors.items[input->tensor].readers;
        if (readers->count == 0 || readers->items[readers->count - 1] != index)
            PUSH(arena, readers, index);
    }
    table_put_text(&workload->layer_names, arena, layer->name, index);
    PUSH(arena, &workload->layers, *layer);
}

static bool add_layer(struct reader *reader, const struct outline_node *node, struct layer *layer)
{
    struct layer_builder *builder = &reader->builder;
    const struct operation *operation = operation_find(node->setting, builder->arena, builder->error);
    if (!operation)
        return false;
    *layer = (struct layer){.name = node->name,
                            .op = operation->name,
                            .place = node->setting->place,
                            .channel_dimension = NONE,
                            .backward_need = operation->backward_need};
    builder->layer = layer;
    builder->setting = node->setting;
    builder->weight_owner = reader->outline.nodes.items[node->weight_owner].name;
    gather_sources(reader, node);
    if (!check_input_count(builder, operation, node->from.count) ||
        (strcmp(operation->name, "measured") != 0 && !check_sources_have_shapes(builder)) ||
        !operation->build(builder) || !types_read_layer(builder) || !count_macs(builder))
        return false;
    append_layer(builder->workload, layer, builder->arena);
    return true;
}

static bool add_nodes(struct reader *reader)
{
    struct layer_builder *builder = &reader->builder;
    int_list order = {0};
    if (!outline_order(&reader->outline, &order, builder->arena, builder->error) ||
        (reader->until && !outline_end_at(&reader->outline, reader->until, builder->workload->name, &order,
                                          builder->arena, builder->error)))
        return false;
    reader->tensors = NEW_ARRAY(builder->arena, int, reader->outline.nodes.count);
    struct layer *layer = NEW(builder->arena, struct layer);
    EACH (index, order) {
        const struct outline_node *node = &reader->outline.nodes.items[*index];
        if (!(node->kind == OUTLINE_LAYER ? add_layer(reader, node, layer) : add_declared(reader, node)))
            return false;
        reader->tensors[*index] = builder->workload->tensors.count - 1;
    }
    return true;
}

/* Returns the first weight that the node's operator made, or NONE. */
static int first_weight(const struct reader *reader, int node)
{
    const struct workload *workload = reader->builder.workload;
    const struct layer *layer =
        &workload->layers.items[workload->tensors.items[reader->tensors[node]].producer];
    int named = reader->outline.nodes.items[node].from.count;
    return layer->inputs.count > named ? layer->inputs.items[named].tensor : NONE;
}

static bool check_sharing(const struct reader *reader)
{
    const struct outline_node *nodes = reader->outline.nodes.items;
    for (int i = 0; i < reader->outline.nodes.count; i++) {
        int owner = nodes[i].weight_owner;
        if (owner == i ||
            (first_weight(reader, i) != NONE && first_weight(reader, i) == first_weight(reader, owner)))
            continue;
        return FAIL_AT(reader->builder.error, setting_place(nodes[i].setting, "share_weights"),
                       "\"%s\" cannot share the weights of \"%s\"; name a like layer with weights of its own",
                       nodes[i].name, nodes[owner].name);
    }
    return true;
}

static void mark_outputs(const struct reader *reader)
{
    struct workload *workload = reader->builder.workload;
    EACH (node, reader->outline.outputs)
        workload->tensors.items[reader->tensors[*node]].is_output = true;
    if (reader->outline.outputs.count == 0)
        EACH (tensor, workload->tensors)
            tensor->is_output = tensor->kind == TENSOR_ACTIVATION && tensor->readers.count == 0;
}

/* MACs multiply a layer's first two operands, directly or through views, and a third is a bias. In a layer of
 * experts the second is the router's choice, and the weight is the third. */
static const bool *find_multiplied(const struct workload *workload, struct arena *arena)
{
    bool *multiplied = NEW_ARRAY(arena, bool, workload->tensors.count);
    for (int i = workload->layers.count - 1; i >= 0; i--) {
        const struct layer *layer = &workload->layers.items[i];
        if (layer->work == WORK_MACS)
            multiplied[layer->inputs.items[layer->fusion == FUSION_EXPERTS ? 2 : 1].tensor] = true;
        if (layer->work == WORK_MACS || (layer->work == WORK_VIEW && multiplied[layer->output.tensor]))
            multiplied[layer->inputs.items[0].tensor] = true;
    }
    return multiplied;
}

static void count_weights(struct workload *workload, const bool *multiplied)
{
    for (int i = 0; i < workload->tensors.count; i++) {
        const struct tensor *tensor = &workload->tensors.items[i];
        if (tensor->kind != TENSOR_WEIGHT || tensor->is_state)
            continue;
        workload->parameters += tensor->elements;
        workload->mac_weights += multiplied[i] ? tensor->elements : 0;
    }
}

static bool read_header(const struct setting *root, const struct workload_options *options,
                        const struct layer_builder *builder, struct outline_source *source)
{
    struct header header = {0};
    if (!keys_read(root, header_keys, &header, builder->arena, builder->error))
        return false;
    if (header.source.inputs->children.count == 0)
        return FAIL_AT(
            builder->error, setting_place(root, "inputs"),
            "the workload has no inputs; write one, as { name = \"x\"; shape = [1, 3, 224, 224]; }");
    struct workload *workload = builder->workload;
    workload->file = root->place.file ? root->place.file : "workload";
    workload->name = header.name ? header.name : file_stem(workload->file, builder->arena);
    workload->dtype = dtype_find(header.dtype, setting_place(root, "dtype"), builder->error);
    if (workload->dtype && options && options->dtype)
        workload->dtype = dtype_find(options->dtype, (struct place){0}, builder->error);
    *source = header.source;
    source->outputs_place = setting_place(root, "outputs");
    return workload->dtype != NULL;
}

/* A measured layer states a backward time, so its output has a gradient whatever its weights. */
static void mark_gradients(struct workload *workload)
{
    struct tensor *tensors = workload->tensors.items;
    EACH (tensor, workload->tensors)
        tensor->has_gradient = tensor->kind == TENSOR_WEIGHT;
    EACH (layer, workload->layers) {
        tensors[layer->output.tensor].has_gradient = layer->work == WORK_MEASURED;
        EACH (input, layer->inputs)
            tensors[layer->output.tensor].has_gradient |= tensors[input->tensor].has_gradient;
    }
}

struct workload *workload_from_settings(const struct setting *root, const struct workload_options *options,
                                        struct arena *arena, struct error *error)
{
    struct workload *workload = NEW(arena, struct workload);
    struct reader reader = {.builder = {.workload = workload, .arena = arena, .error = error},
                            .batch = options ? options->batch : 0,
                            .until = options ? options->until : NULL};
    struct outline_source source;
    if (!read_header(root, options, &reader.builder, &source) ||
        !outline_expand(&source, &reader.outline, arena, error) || !add_nodes(&reader) ||
        !check_sharing(&reader))
        return NULL;
    if (workload->layers.count == 0) {
        error_set_at(
            error, setting_place(root, "layers"),
            "the workload has no layers; write one, as { name = \"fc\"; op = \"linear\"; out = 10; }");
        return NULL;
    }
    mark_outputs(&reader);
    const bool *multiplied = find_multiplied(workload, arena);
    if (!types_read_defaults(&reader.builder, root, multiplied))
        return NULL;
    count_weights(workload, multiplied);
    mark_gradients(workload);
    workload->settings = root;
    workload->until = reader.until ? arena_text(arena, reader.until) : NULL;
    return workload;
}

struct workload *workload_at_batch(const struct workload *workload, int64_t batch, struct arena *arena,
                                   struct error *error)
{
    struct workload *scaled = workload_from_settings(
        workload->settings, &(struct workload_options){batch, workload->dtype->name, workload->until}, arena,
        error);
    if (scaled)
        scaled->notes = workload->notes;
    return scaled;
}

struct workload *workload_from_translation(struct setting *root, struct translation *translation)
{
    struct arena *arena = translation->arena;
    if (!root ||
        !types_apply_options(root, &translation->options, &translation->notes, arena, translation->error))
        return NULL;
    struct workload *workload =
        workload_from_settings(root, &translation->options, arena, translation->error);
    if (workload)
        workload->notes = translation->notes;
    return workload;
}

struct workload *workload_read(const char *path, const struct workload_options *options, struct arena *arena,
                               struct error *error)
{
    struct translation translation = {.path = path,
                                      .options = options ? *options : (struct workload_options){0},
                                      .arena = arena,
                                      .error = error};
    return workload_from_translation(translate_workload(&translation), &translation);
}
