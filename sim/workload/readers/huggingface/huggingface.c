/* Reads the keys of a family from the JSON, and works out the blocks. Each key is taken out of its object as
 * it is read, so what is left at the end is what the notes must name. */
#include <math.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/workload/readers/huggingface/config.h"

enum { MOST_JSON_BYTES = 8 << 20, DEFAULT_CLASSES = 2 };

struct reader {
    struct translation *translation;
    struct place place;
    json_t *outer; /* the whole file */
    json_t *json;  /* the same, or its `text_config` */
    const struct family *family;
    struct config config;
    const char *first_keys[sizeof(struct config) / sizeof(int64_t)]; /* by field: the alias that set it */
};

/* A nested model inherits a few keys from the file that holds it. The caller frees the result. */
static json_t *take(struct reader *reader, const char *key)
{
    json_t *value = json_incref(json_object_get(reader->json, key));
    json_object_del(reader->json, key);
    if (!words_include("*dtype tie_word_embeddings architectures *_config quantization num_labels id2label",
                       key))
        return value;
    if (!value || json_is_null(value) ||
        (json_object_get(reader->outer, key) && strcmp(key, "architectures") == 0)) {
        json_decref(value);
        value = json_incref(json_object_get(reader->outer, key));
    }
    json_object_del(reader->outer, key);
    return value;
}

/* A null is 0, which as a size asks for the default that follows from the others. */
static void add_setting(struct setting *parent, const char *name, const json_t *value, struct arena *arena)
{
    const double number = json_number_value(value);
    if (json_is_string(value)) {
        setting_add_text(parent, name, json_string_value(value), arena);
    } else if (json_is_boolean(value)) {
        setting_add_bool(parent, name, json_is_true(value), arena);
    } else if (json_is_array(value) || json_is_object(value)) {
        struct setting *list =
            setting_add(parent, name, json_is_array(value) ? SETTING_LIST : SETTING_GROUP, arena);
        for (size_t i = 0; name && i < json_array_size(value); i++)
            add_setting(list, NULL, json_array_get(value, i), arena);
    } else if (number == trunc(number) && fabs(number) < 1e18) {
        setting_add_integer(parent, name, (int64_t)number, arena);
    } else {
        setting_add(parent, name, SETTING_REAL, arena)->real = number;
    }
}

static bool read_value(struct reader *reader, const struct key *key, const json_t *value)
{
    struct arena *arena = reader->translation->arena;
    struct setting *group = setting_add(NULL, NULL, SETTING_GROUP, arena);
    group->place = reader->place;
    add_setting(group, key->name, value, arena);
    if (key->type != KEY_WHOLE && key->type != KEY_COUNT)
        return keys_read_one(group, key, &reader->config, arena, reader->translation->error);
    const char **first_key = &reader->first_keys[key->offset / sizeof(int64_t)];
    const int64_t *field = (const int64_t *)((const char *)&reader->config + key->offset);
    const int64_t before = *field;
    if (!keys_read_one(group, key, &reader->config, arena, reader->translation->error))
        return false;
    if (*first_key && *field != before)
        return FAIL_AT(reader->translation->error, reader->place,
                       "%s and %s are the same key, and differ; make them agree, or remove one", *first_key,
                       key->name);
    *first_key = key->name;
    return true;
}

static bool read_keys(struct reader *reader, const struct key *keys)
{
    bool is_read = true;
    for (const struct key *key = keys; is_read && key->name; key++) {
        json_t *value = take(reader, key->name);
        const bool is_empty = json_is_array(value) && json_array_size(value) == 0;
        if (is_empty && key->offset == offsetof(struct config, sparse_list))
            reader->config.dense_layers = INT64_MAX;
        if (value && !is_empty && (!json_is_null(value) || key->type == KEY_WHOLE || key->type == KEY_NUMBER))
            is_read = read_value(reader, key, value);
        json_decref(value);
    }
    return is_read;
}

/* Returns our name for a PyTorch type, or NULL for any other text, such as "auto". */
static const char *our_dtype(const char *theirs)
{
    static const char *const names[][2] = {
        {"*bfloat16", "bf16"}, {"*float16", "fp16"}, {"*float32", "fp32"}, {"*float64", "fp64"}};
    for (int i = 0; i < LENGTH(names); i++)
        if (words_include(names[i][0], theirs))
            return names[i][1];
    return NULL;
}

/* All activations have the same nest, so the many kinds of GELU need not be told apart. */
static enum transformer_activation our_activation(const char *theirs)
{
    if (strstr(theirs, "relu"))
        return TRANSFORMER_RELU;
    return strstr(theirs, "silu") || strstr(theirs, "swish") ? TRANSFORMER_SILU : TRANSFORMER_GELU;
}

/* One number is both the height and the width. */
static bool read_sides(const struct reader *reader, const char *key, integer_list sizes, int64_t *sides)
{
    if (sizes.count > 2 || (sizes.count > 0 && sizes.items[0] < 1))
        return FAIL_AT(reader->translation->error, reader->place,
                       "%s is no size; write one above 0, or a height and a width", key);
    for (int side = 0; sizes.count > 0 && side < 2; side++)
        sides[side] = sizes.items[side % sizes.count];
    return true;
}

static bool convert(struct reader *reader)
{
    struct translation *translation = reader->translation;
    struct config *config = &reader->config;
    struct transformer *model = &config->model;
    if (config->has_cross_attention ||
        (config->position_kind && strcmp(config->position_kind, "absolute") != 0))
        return FAIL_AT(translation->error, reader->place,
                       "%s cannot be built from a configuration; export the model to ONNX",
                       config->has_cross_attention ? "add_cross_attention" : "this position_embedding_type");
    if (strcmp(file_stem(translation->path, translation->arena), "config") == 0)
        model->name = reader->family->model_type;
    model->activation = config->activation ? our_activation(config->activation) : model->activation;
    model->dtype = config->dtype ? our_dtype(config->dtype) : NULL;
    if (config->dtype && !model->dtype && !translation->options.dtype)
        notes_add(&translation->notes, translation->arena,
                  "The type \"%.80s\" is taken as fp16; " OPTION("dtype") " changes that.", config->dtype);
    model->has_dropout = config->dropout > 0;
    model->caps_scores = config->score_cap > 0;
    model->caps_logits = config->logit_cap > 0;
    model->is_causal &= !config->is_bidirectional;
    model->has_qkv_bias |= config->has_attention_bias;
    model->has_out_bias |= config->has_attention_bias;
    model->head_norms = config->has_bare_head_norms ? HEAD_NORMS_BARE : model->head_norms;
    model->top = model->experts > 0 ? model->top : 0;
    if (config->shared_experts > 0 &&
        !checked_multiply(config->shared_experts, model->expert_ffn, &model->shared_ffn))
        model->shared_ffn = INT64_MAX;
    return read_sides(reader, "image_size", config->image, model->image) &&
           read_sides(reader, "patch_size", config->patch, model->patch);
}

static bool is_listed(integer_list layers, int layer)
{
    EACH (listed, layers)
        if (*listed == layer)
            return true;
    return false;
}

static bool ends_period(int layer, int64_t period)
{
    return period > 0 && (layer + 1) % period == 0;
}

static struct transformer_block block_at(const struct config *config, int layer)
{
    struct transformer_block block = {.lacks_rotary = config->rotary_flags.count > 0
                                                          ? config->rotary_flags.items[layer] == 0
                                                          : ends_period(layer, config->plain_period)};
    const bool is_full = config->layer_types.count > 0
                             ? strcmp(config->layer_types.items[layer], "full_attention") == 0
                             : block.lacks_rotary || layer < config->full_layers ||
                                   ends_period(layer, config->full_period) ||
                                   (config->windowed_end > 0 && layer >= config->windowed_end);
    const bool is_sparse = config->sparse_list.count > 0
                               ? is_listed(config->sparse_list, layer)
                               : ends_period(layer, max_int64(1, config->sparse_period));
    block.window = is_full ? 0 : config->model.window;
    block.is_dense =
        config->model.experts > 0 && (!is_sparse || layer % max_int64(1, config->sparse_stride) != 0 ||
                                      layer < config->dense_layers || is_listed(config->dense_list, layer));
    return block;
}

static bool check_layer_lists(const struct reader *reader)
{
    const struct config *config = &reader->config;
    const int counts[] = {config->layer_types.count, config->rotary_flags.count};
    for (int i = 0; i < LENGTH(counts); i++)
        if (counts[i] > 0 && counts[i] < config->model.layers)
            return FAIL_AT(reader->translation->error, reader->place,
                           "%s has %d entries for %d layers; give each layer one",
                           i == 0 ? "layer_types" : "no_rope_layers", counts[i], (int)config->model.layers);
    if (max_int64(config->sparse_list.count, config->dense_list.count) > MOST_BLOCKS)
        return FAIL_AT(reader->translation->error, reader->place,
                       "a list of layers is too long; keep it to %d", MOST_BLOCKS);
    EACH (type, config->layer_types)
        if (!words_include("full_attention sliding_attention chunked_attention", *type))
            return FAIL_AT(reader->translation->error, reader->place,
                           "layer_types has \"%.80s\", which cannot be built; export the model to ONNX",
                           *type);
    return true;
}

/* A type for the weights among the options takes the place of the file's quantisation. */
static bool read_blocks(struct reader *reader)
{
    struct transformer *model = &reader->config.model;
    if (model->layers > MOST_BLOCKS)
        return true; /* transformer_settings refuses it */
    if (!check_layer_lists(reader))
        return false;
    struct transformer_block *blocks =
        NEW_ARRAY(reader->translation->arena, struct transformer_block, model->layers);
    for (int layer = 0; layer < model->layers; layer++)
        blocks[layer] = block_at(&reader->config, layer);
    model->blocks = blocks;
    static const char *const keys[] = {"quantization_config", "compression_config", "quantization"};
    bool is_read = true;
    bool is_settled = reader->translation->options.weight_dtype != NULL;
    for (int i = 0; i < LENGTH(keys); i++) {
        json_t *json = take(reader, keys[i]);
        if (json && !json_is_null(json) && !is_settled) {
            is_read = quantisation_read(json, reader->family, model, blocks, reader->translation);
            is_settled = true;
        }
        json_decref(json);
    }
    return is_read;
}

static bool read_head(struct reader *reader)
{
    struct transformer *model = &reader->config.model;
    json_t *labels = take(reader, "id2label");
    json_t *names = take(reader, "architectures");
    const char *name = json_string_value(json_is_array(names) ? json_array_get(names, 0) : names);
    model->classes = json_object_size(labels) > 0 ? (int64_t)json_object_size(labels) : model->classes;
    const bool is_read = !name || architecture_read(name, model, reader->translation);
    json_decref(labels);
    json_decref(names);
    return is_read;
}

/* A key that is null or false asks for nothing. The other keys of a file that nests the model describe its
 * other parts, such as a vision tower. */
static void note_the_rest(const struct reader *reader)
{
    struct translation *translation = reader->translation;
    struct unused unused = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_t *const objects[] = {reader->json, reader->outer};
    for (int i = 0; i < LENGTH(objects); i++)
        json_object_foreach (objects[i], key, value)
            if (!json_is_null(value) && !json_is_false(value) && !family_key_is_irrelevant(key) &&
                !words_include("model_type text_config", key))
                unused_add(&unused, key, translation->arena);
    if (reader->json != reader->outer)
        notes_add(
            &translation->notes, translation->arena,
            "Only the language model in text_config is built. A vision tower or any other part is left out.");
    notes_add_unused(&translation->notes, translation->path, "key", &unused, translation->arena);
}

/* A nested configuration may leave its type to the file that holds it. */
static const char *model_type_of(const struct reader *reader)
{
    static const char *const nested[][2] = {{"gemma3", "gemma3_text"},
                                            {"llama4", "llama4_text"},
                                            {"llava", "llama"},
                                            {"mistral3", "mistral"},
                                            {"paligemma", "gemma"}};
    const char *own = json_string_value(json_object_get(reader->json, "model_type"));
    const char *outer = json_string_value(json_object_get(reader->outer, "model_type"));
    for (int i = 0; !own && outer && i < LENGTH(nested); i++)
        if (strcmp(outer, nested[i][0]) == 0)
            return nested[i][1];
    return own ? own : outer;
}

static bool read_config(struct reader *reader)
{
    json_t *nested = json_object_get(reader->outer, "text_config");
    reader->json = json_is_object(nested) ? nested : reader->outer;
    reader->family = family_find(model_type_of(reader), reader->translation);
    if (!reader->family)
        return false;
    reader->config = reader->family->defaults;
    reader->config.model.classes = DEFAULT_CLASSES;
    for (int table = 0; table < MOST_TABLES && reader->family->keys[table]; table++)
        if (!read_keys(reader, reader->family->keys[table]))
            return false;
    if (reader->family->finish)
        reader->family->finish(&reader->config);
    if (!convert(reader) || !read_head(reader) || !read_blocks(reader))
        return false;
    note_the_rest(reader);
    return true;
}

/* Python also writes Infinity and NaN. Outside strings, they give way to numbers of as many letters. */
static const char *without_special_numbers(struct file_text text, struct arena *scratch)
{
    char *copy = arena_text(scratch, text.bytes);
    bool is_quoted = false;
    for (char *at = copy; *at; at += is_quoted && at[0] == '\\' && at[1] ? 2 : 1) {
        is_quoted ^= *at == '"';
        const char *rest = at;
        if (!is_quoted && (text_skip(&rest, "Infinity") || text_skip(&rest, "NaN")))
            memcpy(at, *at == 'I' ? "1.00e308" : "0.5", (size_t)(rest - at));
    }
    return copy;
}

static struct setting *translate(struct translation *translation)
{
    struct reader reader = {translation, {translation->path}};
    if (translation->text.size > MOST_JSON_BYTES) {
        error_set_at(translation->error, reader.place,
                     "this is too large for a configuration; keep it under %d MiB", MOST_JSON_BYTES >> 20);
        return NULL;
    }
    struct arena scratch = {0};
    json_error_t fault;
    reader.outer =
        json_loads(without_special_numbers(translation->text, &scratch), JSON_DECODE_INT_AS_REAL, &fault);
    arena_free(&scratch);
    if (!reader.outer) {
        error_set_at(translation->error, (struct place){translation->path, fault.line},
                     "%s; write valid JSON", fault.text);
        return NULL;
    }
    const bool is_read = read_config(&reader);
    json_decref(reader.outer);
    return is_read ? transformer_settings(&reader.config.model, reader.place, translation) : NULL;
}

/* No other format of workloads starts with a brace. */
static bool recognise(struct file_text start, struct arena *scratch)
{
    const char *text = file_ascii(start, scratch);
    return text[strspn(text, " \t\n")] == '{';
}

const struct format huggingface_format = {recognise, translate, .is_text = true, .is_transformer = true};
