/* Reads an ONNX model. model.c decodes the file without its weights, and graph.c turns its nodes into layers.
 * This file finishes the tree with its data type, its outputs, and a guard if the batch is fixed. */
#include <inttypes.h>

#include "sim/workload/readers/entries.h"
#include "sim/workload/readers/onnx/import.h"
#include "sim/workload/readers/readers.h"

enum { VERSION_TAG = 0x08, MOST_VERSION = 31, OLDEST_OPSET = 7, NEWEST_OPSET = 24 };

/* A model starts with the version of its format, in two bytes with which no text starts. */
static bool recognise(struct file_text start, struct arena *scratch)
{
    (void)scratch;
    return start.size >= 2 && start.bytes[0] == VERSION_TAG && (unsigned char)start.bytes[1] <= MOST_VERSION;
}

static void add_outputs(struct importer *importer, struct setting *root, const struct value *const *outputs)
{
    struct table seen = {0};
    struct setting *list = NULL;
    for (int i = 0; i < importer->model->graph.outputs.count; i++) {
        const struct value *value = outputs[i];
        if (!value || value->origin || value->is_input || table_get_text(&seen, value->name) != NONE)
            continue;
        table_put_text(&seen, importer->scratch, value->name, i);
        list = list ? list : setting_add(root, "outputs", SETTING_LIST, importer->arena);
        setting_add_text(list, NULL, value->name, importer->arena);
    }
}

/* Adds a reshape of the first input to its own literal shape, which fails at any other batch. It becomes the
 * first layer, so that its name is the one in the error. */
static void add_batch_guard(struct importer *importer)
{
    const struct setting *input = importer->inputs->children.items[0];
    struct setting *guard =
        entry_add(importer->layers, onnx_name(importer, "batch_is_fixed"), input->place, importer->arena);
    setting_add_text(guard, "op", "reshape", importer->arena);
    setting_add_copy(guard, "from", setting_find(input, "name"), importer->arena);
    setting_add_copy(guard, "shape", setting_find(input, "shape"), importer->arena);
    struct setting **layers = importer->layers->children.items;
    for (int i = importer->layers->children.count - 1; i > 0; i--)
        layers[i] = layers[i - 1];
    layers[0] = guard;
    notes_add(importer->notes, importer->arena, "The batch is fixed at %" PRId64 ", as %s.", importer->batch,
              importer->batch_fixed_by);
}

/* The `batch` option also binds a symbolic batch, so it is wrong only if the model ended up with another. */
static bool check_batch(struct importer *importer, int64_t asked)
{
    if (importer->batch_fixed_by && asked > 0 && asked != importer->batch)
        onnx_refuse(importer,
                    "its batch is fixed at %" PRId64
                    ", as %s; leave out " OPTION("batch") ", or export it at that batch",
                    importer->batch, importer->batch_fixed_by);
    return !importer->has_failed;
}

static struct setting *build_tree(struct importer *importer, const struct workload_options *options)
{
    struct arena *arena = importer->arena;
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place = (struct place){arena_text(arena, importer->path), 0};
    struct setting *dtype = setting_add_text(root, "dtype", "", arena);
    importer->inputs = setting_add(root, "inputs", SETTING_LIST, arena);
    importer->weights = setting_add(root, "weights", SETTING_LIST, arena);
    importer->layers = setting_add(root, "layers", SETTING_LIST, arena);
    if (importer->model->opset > 0 && importer->model->opset < OLDEST_OPSET)
        onnx_refuse(importer, "opset %" PRId64 " is too old; convert the model to %d or later",
                    importer->model->opset, OLDEST_OPSET);
    const struct value *const *outputs =
        importer->has_failed ? NULL : onnx_translate_graph(importer, options);
    if (outputs && importer->layers->children.count == 0)
        onnx_refuse(importer, "it computes nothing from its inputs");
    if (!outputs || !check_batch(importer, options->batch))
        return NULL;
    dtype->text = onnx_choose_types(importer);
    add_outputs(importer, root, outputs);
    if (importer->batch_fixed_by)
        add_batch_guard(importer);
    if (importer->folded_products > 0)
        notes_add(importer->notes, importer->arena,
                  "Products of constants alone count as done beforehand: %d.", importer->folded_products);
    if (importer->model->opset > NEWEST_OPSET)
        notes_add(importer->notes, arena, "Opset %" PRId64 " is read as opset %d.", importer->model->opset,
                  NEWEST_OPSET);
    notes_add_unused(importer->notes, importer->path, "attribute", &importer->unused_attributes, arena);
    return root;
}

static struct setting *translate(struct translation *translation)
{
    struct arena scratch = {0};
    struct onnx_model model;
    struct table shared_names = {0};
    const struct importer fresh = {translation->path,
                                   &model,
                                   translation->arena,
                                   &scratch,
                                   translation->error,
                                   .notes = &translation->notes,
                                   .shared_names = &shared_names};
    struct importer importer = fresh;
    const bool was_read = onnx_model_read(translation->path, &model, &scratch, translation->error);
    struct setting *root = was_read ? build_tree(&importer, &translation->options) : NULL;
    if (root && shared_names.count > 0) {
        importer = fresh;
        translation->notes.count = 0;
        root = build_tree(&importer, &translation->options);
    }
    arena_free(&scratch);
    return root;
}

const struct format onnx_format = {.recognise = recognise, .translate = translate, .has_symbols = true};
