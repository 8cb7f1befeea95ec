/* A tensor is first sized by the workload's type, and resized here. A quantised weight also has scales, which
 * `scale_bits` spreads over its elements. */
#include "sim/workload/file/types.h"

#include <math.h>
#include <string.h>

enum { MOST_SCALE_BITS = 64 };

static void remove_keys(struct setting *group, const char *names, bool *has_removed)
{
    int kept = 0;
    EACH (child, group->children) {
        remove_keys(*child, names, has_removed);
        if ((*child)->name && (*child)->type != SETTING_GROUP && words_include(names, (*child)->name))
            *has_removed = true;
        else
            group->children.items[kept++] = *child;
    }
    group->children.count = kept;
}

/* Nobody trains in 8-bit floats throughout. */
static void confine_fp8(struct setting *root, struct workload_options *options, name_list *notes,
                        struct arena *arena)
{
    const struct setting *own = setting_find(root, "dtype");
    const char *name = options->dtype ? options->dtype : own && own->type == SETTING_TEXT ? own->text : "";
    const struct dtype *dtype = dtype_find(name, (struct place){0}, &(struct error){0});
    if (!options->is_trained || !dtype || dtype->bits > 8 || dtype->format != NUMBER_FLOAT)
        return;
    options->dtype = "bf16";
    setting_add_text(root, "linear_dtype", dtype->name, arena);
    notes_add(notes, arena,
              "In training, %s is for the products of the linear layers but the last. All else is bf16.",
              dtype->name);
}

bool types_apply_options(struct setting *root, struct workload_options *options, name_list *notes,
                         struct arena *arena, struct error *error)
{
    if ((options->weight_dtype &&
         !dtype_find(options->weight_dtype, (struct place){OPTION("weight_dtype")}, error)) ||
        (options->cache_dtype &&
         !dtype_find(options->cache_dtype, (struct place){OPTION("cache_dtype")}, error)))
        return false;
    bool has_removed = false;
    struct setting *declared = setting_find(root, "weights");
    if (options->weight_dtype || options->is_trained)
        remove_keys(root, "weight_dtype scale_bits product_dtype", &has_removed);
    if ((options->weight_dtype || options->is_trained) && declared)
        remove_keys(declared, "dtype", &has_removed);
    if (options->weight_dtype)
        setting_add_text(root, "weight_dtype", options->weight_dtype, arena);
    else if (has_removed)
        notes_add(notes, arena,
                  "Training keeps all weights in the workload's type, so its quantisation is left out.");
    if (options->cache_dtype)
        setting_add_text(root, "cache_dtype", options->cache_dtype, arena);
    confine_fp8(root, options, notes, arena);
    return true;
}

/* Leaves `*dtype` NULL if the key is absent. */
static bool read_dtype(const struct layer_builder *builder, const struct setting *group, const char *key,
                       const struct dtype **dtype)
{
    const char *name = NULL;
    if (!keys_read_one(group, &(struct key){key, KEY_TEXT}, (void *)&name, builder->arena, builder->error))
        return false;
    *dtype = name ? dtype_find(name, setting_place(group, key), builder->error) : NULL;
    return !name || *dtype;
}

static bool resize(struct layer_builder *builder, struct tensor *tensor, const struct dtype *dtype,
                   double scale_bits, struct place place)
{
    if (dtype == builder->workload->dtype && scale_bits == 0)
        return true;
    tensor->dtype = dtype;
    builder->total_bytes -= tensor->bytes;
    return builder_size_tensor(
        builder, tensor, (int64_t)ceil((double)tensor->elements * (dtype->bits + scale_bits) / 8), place);
}

/* `tensor` is NULL where the group has no weight that could take a type. */
static bool read_storage(struct layer_builder *builder, const struct setting *group, const char *key,
                         struct tensor *tensor)
{
    const struct dtype *dtype = NULL;
    double scale_bits = 0;
    if (!read_dtype(builder, group, key, &dtype) ||
        !keys_read_one(group, &(struct key){"scale_bits", KEY_NUMBER}, &scale_bits, builder->arena,
                       builder->error))
        return false;
    if (scale_bits > (dtype ? MOST_SCALE_BITS : 0))
        return FAIL_AT(builder->error, setting_place(group, "scale_bits"),
                       "scale_bits adds to the bits of %s; state that too, and write %d or less", key,
                       MOST_SCALE_BITS);
    if (dtype && !tensor)
        return FAIL_AT(builder->error, setting_place(group, key),
                       "there is no matrix of weights here for %s to apply to; leave it out", key);
    if (dtype)
        tensor->states_dtype = true;
    return !dtype || resize(builder, tensor, dtype, scale_bits, setting_place(group, key));
}

bool types_read_layer(struct layer_builder *builder)
{
    struct layer *layer = builder->layer;
    struct tensor *matrix = NULL;
    if (setting_find(builder->setting, "weight_dtype") && layer->work != WORK_MEASURED) {
        const int found = table_get_text(&builder->weight_names,
                                         arena_printf(builder->arena, "%s.weight", builder->weight_owner));
        matrix = found == NONE ? NULL : &builder->workload->tensors.items[found];
    }
    return read_storage(builder, builder->setting, "weight_dtype", matrix) &&
           read_dtype(builder, builder->setting, "product_dtype", &layer->product_dtype) &&
           (!layer->product_dtype || layer->work == WORK_MACS ||
            REFUSE(builder, "product_dtype", "it has no MACs; leave product_dtype out"));
}

bool types_read_declared(struct layer_builder *builder, const struct setting *declaration)
{
    struct tensor *tensor = &builder->workload->tensors.items[builder->workload->tensors.count - 1];
    return read_storage(builder, declaration, "dtype", tensor->kind == TENSOR_WEIGHT ? tensor : NULL);
}

/* The network's last product makes the logits, which need their precision. */
static void narrow_linear_layers(struct workload *workload, const struct dtype *dtype,
                                 const bool *is_multiplied)
{
    struct layer *last = NULL;
    EACH (layer, workload->layers)
        last = layer->work == WORK_MACS ? layer : last;
    EACH (layer, workload->layers) {
        bool has_matrix = false;
        EACH (input, layer->inputs) {
            const struct tensor *tensor = &workload->tensors.items[input->tensor];
            has_matrix |= is_multiplied[input->tensor] && tensor->kind == TENSOR_WEIGHT && !tensor->is_state;
        }
        if (has_matrix && layer->work == WORK_MACS && layer != last && !layer->product_dtype &&
            layer_product_kind(layer) == PRODUCT_LINEAR)
            layer->product_dtype = dtype;
    }
}

bool types_read_defaults(struct layer_builder *builder, const struct setting *root, const bool *is_multiplied)
{
    const struct dtype *of_weights = NULL;
    const struct dtype *of_caches = NULL;
    const struct dtype *of_linear_layers = NULL;
    if (!read_dtype(builder, root, "linear_dtype", &of_linear_layers) ||
        !read_dtype(builder, root, "weight_dtype", &of_weights) ||
        !read_dtype(builder, root, "cache_dtype", &of_caches))
        return false;
    if (of_linear_layers)
        narrow_linear_layers(builder->workload, of_linear_layers, is_multiplied);
    for (int t = 0; t < builder->workload->tensors.count; t++) {
        struct tensor *tensor = &builder->workload->tensors.items[t];
        const struct dtype *dtype = tensor->is_state ? of_caches : is_multiplied[t] ? of_weights : NULL;
        if (dtype && tensor->kind == TENSOR_WEIGHT && !tensor->states_dtype &&
            !resize(builder, tensor, dtype, 0, root->place))
            return false;
    }
    return true;
}
