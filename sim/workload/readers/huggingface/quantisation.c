/* Each method of quantisation is a row, whose function gives the types of the weights, the products and the
 * cache. A group of weights shares a scale, and perhaps a zero point, whose bits are spread over the group.
 */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "sim/workload/readers/huggingface/config.h"

enum { HALF_BITS = 16, SINGLE_BITS = 32 };

struct reader {
    const json_t *json;
    struct quantisation *quantisation;
    unsigned wide_parts; /* in every block */
};

/* Returns the text, or "" for any other value. */
static const char *text_of(const json_t *json, const char *key)
{
    const char *text = json_string_value(json_object_get(json, key));
    return text ? text : "";
}

static double number_of(const json_t *json, const char *key, double fallback)
{
    return json_is_number(json_object_get(json, key)) ? json_number_value(json_object_get(json, key))
                                                      : fallback;
}

static bool is_set(const json_t *json, const char *key)
{
    return json_is_true(json_object_get(json, key));
}

/* Returns NULL if there is no such type. */
static const char *type_of(double bits, bool is_float)
{
    static const struct {
        double bits;
        const char *names[2];
    } types[] = {{2, {"int2"}}, {3, {"int3"}}, {4, {"int4", "fp4"}}, {8, {"int8", "fp8"}}};
    for (int i = 0; i < LENGTH(types); i++)
        if (types[i].bits == bits)
            return types[i].names[is_float];
    return NULL;
}

/* A group of less than 1 is a whole row, whose scale is too little to count. */
static void set_weights(struct reader *reader, const char *dtype, double group_bits, double group)
{
    reader->quantisation->weight_dtype = dtype;
    reader->quantisation->scale_bits = group >= 1 ? group_bits / group : 0;
}

static double block_size(const json_t *sides)
{
    return json_number_value(json_array_get(sides, 0)) * json_number_value(json_array_get(sides, 1));
}

/* These functions return the key that cannot be honoured, or NULL. */
static const char *read_grouped(struct reader *reader)
{
    const json_t *json = reader->json;
    const double bits = number_of(json, "bits", number_of(json, "w_bit", 4));
    set_weights(reader, type_of(bits, false), HALF_BITS + bits,
                number_of(json, "group_size", number_of(json, "q_group_size", 128)));
    reader->quantisation->has_head = is_set(json, "lm_head");
    if (json_object_size(json_object_get(json, "dynamic")) > 0)
        return "dynamic";
    if (json_array_size(json_object_get(json, "modules_in_block_to_quantize")) > 0)
        return "modules_in_block_to_quantize";
    return reader->quantisation->weight_dtype ? NULL : "bits";
}

/* Blocks of 64 have a scale in fp32, or in 8 bits with a second scale for 256 of those. */
static const char *read_bitsandbytes(struct reader *reader)
{
    const double scale_bits =
        is_set(reader->json, "bnb_4bit_use_double_quant") ? 8 + SINGLE_BITS / 256.0 : SINGLE_BITS;
    if (is_set(reader->json, "load_in_4bit") || is_set(reader->json, "_load_in_4bit")) {
        set_weights(reader, "fp4", scale_bits, 64);
        return NULL;
    }
    reader->quantisation->weight_dtype = reader->quantisation->product_dtype = "int8";
    return is_set(reader->json, "load_in_8bit") || is_set(reader->json, "_load_in_8bit") ? NULL
                                                                                         : "load_in_8bit";
}

static const char *read_fp8(struct reader *reader)
{
    set_weights(reader, "fp8", SINGLE_BITS, block_size(json_object_get(reader->json, "weight_block_size")));
    reader->quantisation->product_dtype = "fp8";
    reader->quantisation->cache_dtype = *text_of(reader->json, "kv_cache_scheme") ? "fp8" : NULL;
    return NULL;
}

static const char *read_int8(struct reader *reader)
{
    set_weights(reader, "int8", 0, 0);
    return NULL;
}

/* It is for the experts alone. */
static const char *read_mxfp4(struct reader *reader)
{
    set_weights(reader, "fp4", 8, 32);
    reader->wide_parts = ~(1U << PART_EXPERTS);
    return NULL;
}

static const char *type_in_scheme(const json_t *scheme)
{
    return type_of(number_of(scheme, "num_bits", 8), strcmp(text_of(scheme, "type"), "float") == 0);
}

/* The weights of one group of modules. Scales are 8 bits wide beside fp4, and 16 otherwise. */
static const char *read_config_group(struct reader *reader)
{
    json_t *groups = json_object_get(reader->json, "config_groups");
    const json_t *group = json_object_iter_value(json_object_iter(groups));
    const json_t *targets = json_object_get(group, "targets");
    const char *target = json_string_value(json_array_get(targets, 0));
    const json_t *weights = json_object_get(group, "weights");
    const json_t *inputs = json_object_get(group, "input_activations");
    const json_t *cache = json_object_get(reader->json, "kv_cache_scheme");
    reader->quantisation->cache_dtype = json_is_object(cache) ? type_in_scheme(cache) : NULL;
    if (json_object_size(groups) == 0)
        return NULL;
    const char *dtype = json_is_object(weights) ? type_in_scheme(weights) : NULL;
    if (json_object_size(groups) > 1 || json_array_size(targets) > 1 ||
        (target && strcmp(target, "Linear") != 0) || !dtype)
        return "config_groups";
    const double zero_bits =
        json_is_false(json_object_get(weights, "symmetric")) ? number_of(weights, "num_bits", 8) : 0;
    set_weights(
        reader, dtype, (strcmp(dtype, "fp4") == 0 ? 8 : HALF_BITS) + zero_bits,
        fmax(number_of(weights, "group_size", 0), block_size(json_object_get(weights, "block_structure"))));
    reader->quantisation->product_dtype = json_is_object(inputs) ? type_in_scheme(inputs) : NULL;
    reader->quantisation->has_head = true;
    return NULL;
}

static const char *read_modelopt(struct reader *reader)
{
    if (json_object_get(reader->json, "config_groups"))
        return read_config_group(reader);
    const char *algorithm = text_of(reader->json, "quant_algo");
    const bool is_fp4 = strcasecmp(algorithm, "NVFP4") == 0;
    set_weights(reader, is_fp4 ? "fp4" : "fp8", 8, is_fp4 ? number_of(reader->json, "group_size", 16) : 0);
    reader->quantisation->product_dtype = reader->quantisation->weight_dtype;
    reader->quantisation->cache_dtype = *text_of(reader->json, "kv_cache_quant_algo") ? "fp8" : NULL;
    return is_fp4 || strncasecmp(algorithm, "FP8", strlen("FP8")) == 0 ? NULL : "quant_algo";
}

/* MLX names no method. Each group has a scale and an offset. */
static const char *read_unnamed(struct reader *reader)
{
    if (!json_object_get(reader->json, "bits"))
        return read_bitsandbytes(reader) ? "quant_method" : NULL;
    set_weights(reader, type_of(number_of(reader->json, "bits", 0), false), 2 * HALF_BITS,
                number_of(reader->json, "group_size", 0));
    reader->quantisation->has_head = true;
    return reader->quantisation->weight_dtype ? NULL : "bits";
}

static const struct method {
    const char *names;
    const char *(*read)(struct reader *reader);
} methods[] = {
    {"gptq awq auto-round", read_grouped},
    {"bitsandbytes", read_bitsandbytes},
    {"fp8 fbgemm_fp8", read_fp8},
    {"eetq", read_int8},
    {"mxfp4", read_mxfp4},
    {"compressed-tensors", read_config_group},
    {"modelopt", read_modelopt},
    {"unnamed", read_unnamed},
};

static const char *const exclusion_keys[] = {"modules_to_not_convert", "llm_int8_skip_modules", "ignore",
                                             "ignored_layers", "exclude_modules"};

static const char used_keys[] =
    "quant_method bits w_bit group_size q_group_size lm_head dynamic modules_in_block_to_quantize "
    "*load_in_4bit *load_in_8bit bnb_4bit_use_double_quant weight_block_size kv_cache_scheme "
    "kv_cache_quant_algo config_groups quant_algo modules_to_not_convert llm_int8_skip_modules ignore "
    "ignored_layers exclude_modules";

/* These say how the values were chosen or are laid out. */
static const char irrelevant_keys[] =
    "*version sym zero_point desc_act damp_* true_sequential static_groups dataset tokenizer batch_size "
    "model_* *_format format fmt scale_fmt backend meta producer pack_dtype use_* exllama_config bnb_4bit_* "
    "llm_int8_* activation_scheme activation_scale_ub quantization_status global_compression_ratio "
    "pad_token_id max_input_length cache_block_outputs block_name_to_quantize "
    "module_name_preceding_first_block";

static void note_the_rest(json_t *json, struct translation *translation)
{
    struct unused unused = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value)
        if (!json_is_null(value) && !json_is_false(value) &&
            !(json_is_object(value) && json_object_size(value) == 0) && !words_include(used_keys, key) &&
            !words_include(irrelevant_keys, key))
            unused_add(&unused, key, translation->arena);
    notes_add_unused(&translation->notes, translation->path, "quantisation key", &unused, translation->arena);
}

static void note_types(const struct quantisation *quantisation, struct translation *translation)
{
    struct arena *arena = translation->arena;
    if (quantisation->weight_dtype && !translation->options.is_trained)
        notes_add(&translation->notes, arena, "Quantised weights are %s%s, and are multiplied in %s.",
                  quantisation->weight_dtype,
                  quantisation->scale_bits > 0
                      ? arena_printf(arena, " with %.2g bits each for scales", quantisation->scale_bits)
                      : "",
                  quantisation->product_dtype ? quantisation->product_dtype : "the type of the activations");
}

bool quantisation_read(json_t *json, const struct family *family, struct transformer *model,
                       struct transformer_block *blocks, struct translation *translation)
{
    const char *name = *text_of(json, "quant_method") ? text_of(json, "quant_method") : "unnamed";
    struct reader reader = {json, &model->quantisation};
    const char *fault = "quant_method";
    for (int i = 0; i < LENGTH(methods); i++)
        if (words_include(methods[i].names, name))
            fault = methods[i].read(&reader);
    if (fault)
        return FAIL_AT(
            translation->error, (struct place){translation->path},
            "the quantisation (%.80s) cannot be honoured, because of its `%s`; give the weights' type "
            "with " OPTION("weight_dtype"),
            name, fault);
    for (int layer = 0; layer < model->layers; layer++)
        blocks[layer].wide_parts = reader.wide_parts & ((1U << PART_COUNT) - 1);
    for (int i = 0; i < LENGTH(exclusion_keys); i++)
        if (!exclusions_read(json_object_get(json, exclusion_keys[i]), family, model, blocks, translation))
            return false;
    note_types(&model->quantisation, translation);
    note_the_rest(json, translation);
    return true;
}
