/* Reads a Hugging Face config.json. Each family of models is a row, with the defaults of its configuration
 * class in the transformers library and the keys that change its shape. Other keys are ignored. */
#include <jansson.h>
#include <string.h>

#include "sim/io/keys.h"
#include "sim/workload/readers/transformer/transformer.h"

/* A transformer, and the values of keys that need converting before they can fill its fields. */
struct config {
    struct transformer model;
    const char *activation, *dtype, *position_kind;
    double dropout;
    bool norms_before, norms_have_weights, removes_final_norm, uses_window, has_cross_attention;
};

#define MODEL(field) offsetof(struct config, model.field)
#define OTHER(field) offsetof(struct config, field)

static const struct key common_keys[] = {
    {"hidden_size", KEY_WHOLE, MODEL(hidden)},
    {"num_hidden_layers", KEY_WHOLE, MODEL(layers)},
    {"num_attention_heads", KEY_WHOLE, MODEL(heads)},
    {"max_position_embeddings", KEY_WHOLE, MODEL(positions)},
    {"vocab_size", KEY_WHOLE, MODEL(vocabulary)},
    {"tie_word_embeddings", KEY_BOOL, MODEL(is_tied)},
    {"add_cross_attention", KEY_BOOL, OTHER(has_cross_attention)},
    {"torch_dtype", KEY_TEXT, OTHER(dtype)},
    {"dtype", KEY_TEXT, OTHER(dtype)},
    {0},
};

static const struct key gpt2_keys[] = {
    {"n_embd", KEY_WHOLE, MODEL(hidden)},       {"n_layer", KEY_WHOLE, MODEL(layers)},
    {"n_head", KEY_WHOLE, MODEL(heads)},        {"n_positions", KEY_WHOLE, MODEL(positions)},
    {"n_inner", KEY_WHOLE, MODEL(ffn)},         {"activation_function", KEY_TEXT, OTHER(activation)},
    {"attn_pdrop", KEY_NUMBER, OTHER(dropout)}, {0},
};

static const struct key opt_keys[] = {
    {"ffn_dim", KEY_WHOLE, MODEL(ffn)},
    {"word_embed_proj_dim", KEY_WHOLE, MODEL(embedding)},
    {"enable_bias", KEY_BOOL, MODEL(has_ffn_bias)},
    {"do_layer_norm_before", KEY_BOOL, OTHER(norms_before)},
    {"layer_norm_elementwise_affine", KEY_BOOL, OTHER(norms_have_weights)},
    {"_remove_final_layer_norm", KEY_BOOL, OTHER(removes_final_norm)},
    {"activation_function", KEY_TEXT, OTHER(activation)},
    {"attention_dropout", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key encoder_keys[] = {
    {"intermediate_size", KEY_WHOLE, MODEL(ffn)},
    {"hidden_act", KEY_TEXT, OTHER(activation)},
    {"attention_probs_dropout_prob", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key bert_keys[] = {
    {"type_vocab_size", KEY_WHOLE, MODEL(token_types)},
    {"is_decoder", KEY_BOOL, MODEL(is_causal)},
    {"position_embedding_type", KEY_TEXT, OTHER(position_kind)},
    {0},
};

static const struct key vit_keys[] = {
    {"image_size", KEY_COUNT, MODEL(image)},      {"patch_size", KEY_COUNT, MODEL(patch)},
    {"num_channels", KEY_COUNT, MODEL(channels)}, {"qkv_bias", KEY_BOOL, MODEL(has_qkv_bias)},
    {"num_labels", KEY_WHOLE, MODEL(classes)},    {0},
};

static const struct key rotary_keys[] = {
    {"intermediate_size", KEY_WHOLE, MODEL(ffn)},      {"num_key_value_heads", KEY_WHOLE, MODEL(kv_heads)},
    {"head_dim", KEY_WHOLE, MODEL(head_size)},         {"hidden_act", KEY_TEXT, OTHER(activation)},
    {"attention_dropout", KEY_NUMBER, OTHER(dropout)}, {0},
};

static const struct key attention_bias_keys[] = {{"attention_bias", KEY_BOOL, MODEL(has_out_bias)}, {0}};
static const struct key llama_keys[] = {{"mlp_bias", KEY_BOOL, MODEL(has_ffn_bias)}, {0}};
static const struct key window_keys[] = {{"sliding_window", KEY_WHOLE, MODEL(window)}, {0}};

static const struct key mixtral_keys[] = {
    {"num_local_experts", KEY_COUNT, MODEL(experts)},
    {"num_experts_per_tok", KEY_COUNT, MODEL(top)},
    {0},
};

static const struct key qwen_keys[] = {
    {"sliding_window", KEY_WHOLE, MODEL(window)},
    {"use_sliding_window", KEY_BOOL, OTHER(uses_window)},
    {"max_window_layers", KEY_WHOLE, MODEL(full_layers)},
    {0},
};

static void finish_opt(struct config *config, const json_t *json)
{
    (void)json;
    struct transformer *model = &config->model;
    model->has_qkv_bias = model->has_out_bias = model->has_ffn_bias;
    model->norms_after = !config->norms_before;
    model->has_final_norm = config->norms_before && !config->removes_final_norm;
    model->norm = config->norms_have_weights ? TRANSFORMER_LAYER_NORM : TRANSFORMER_BARE_NORM;
}

static void finish_vit(struct config *config, const json_t *json)
{
    const char *architecture = json_string_value(json_array_get(json_object_get(json, "architectures"), 0));
    const size_t labels = json_object_size(json_object_get(json, "id2label"));
    if (labels > 0)
        config->model.classes = (int64_t)labels;
    if (architecture && strstr(architecture, "ForImageClassification"))
        config->model.head = HEAD_CLASSES;
}

/* `attention_bias` is for all four of attention's projections. */
static void finish_llama(struct config *config, const json_t *json)
{
    (void)json;
    config->model.has_qkv_bias |= config->model.has_out_bias;
}

static void finish_qwen(struct config *config, const json_t *json)
{
    finish_llama(config, json);
    if (!config->uses_window)
        config->model.window = 0;
}

#define BASE \
    .layers = 12, .hidden = 768, .heads = 12, .has_qkv_bias = true, .has_out_bias = true, .has_ffn_bias = true
#define DECODER .is_causal = true, .has_final_norm = true
#define ROTARY                                                                               \
    DECODER, .layers = 32, .hidden = 4096, .heads = 32, .is_rotary = true, .is_gated = true, \
             .activation = TRANSFORMER_SILU, .norm = TRANSFORMER_RMS_NORM
#define MISTRAL ROTARY, .ffn = 14336, .kv_heads = 8, .vocabulary = 32000, .positions = 131072
#define QWEN                                                                                        \
    ROTARY, .ffn = 22016, .kv_heads = 32, .vocabulary = 151936, .positions = 32768, .window = 4096, \
            .full_layers = 28

enum { MOST_TABLES = 4 };

static const struct family {
    const char *model_type;
    struct config defaults;
    const struct key *keys[MOST_TABLES];
    void (*finish)(struct config *config, const json_t *json);
} families[] = {
    {"gpt2",
     {{BASE, DECODER, .vocabulary = 50257, .positions = 1024, .is_tied = true}, .dropout = 0.1},
     {common_keys, gpt2_keys}},
    {"opt",
     {{BASE, DECODER, .ffn = 3072, .vocabulary = 50272, .positions = 2048, .spare_positions = 2,
       .activation = TRANSFORMER_RELU, .is_tied = true},
      .norms_before = true,
      .norms_have_weights = true},
     {common_keys, opt_keys},
     finish_opt},
    {"bert",
     {{BASE, .ffn = 3072, .vocabulary = 30522, .positions = 512, .token_types = 2, .norms_after = true,
       .has_embedding_norm = true, .head = HEAD_POOLER},
      .dropout = 0.1},
     {common_keys, encoder_keys, bert_keys}},
    {"vit",
     {{BASE, .ffn = 3072, .image = 224, .patch = 16, .channels = 3, .has_final_norm = true,
       .head = HEAD_POOLER, .classes = 2}},
     {common_keys, encoder_keys, vit_keys},
     finish_vit},
    {"llama",
     {{ROTARY, .ffn = 11008, .vocabulary = 32000, .positions = 2048}},
     {common_keys, rotary_keys, attention_bias_keys, llama_keys},
     finish_llama},
    {"mistral", {{MISTRAL, .window = 4096}}, {common_keys, rotary_keys, window_keys}},
    {"mixtral", {{MISTRAL, .experts = 8, .top = 2}}, {common_keys, rotary_keys, window_keys, mixtral_keys}},
    {"qwen2", {{QWEN, .has_qkv_bias = true}}, {common_keys, rotary_keys, qwen_keys}, finish_qwen},
    {"qwen3",
     {{QWEN, .head_size = 128, .has_head_norms = true}},
     {common_keys, rotary_keys, qwen_keys, attention_bias_keys},
     finish_qwen},
};

static const struct family *find_family(const json_t *json, const struct translation *translation)
{
    const char *type = json_string_value(json_object_get(json, "model_type"));
    name_list known = {0};
    for (int i = 0; i < LENGTH(families); i++) {
        if (type && strcmp(type, families[i].model_type) == 0)
            return &families[i];
        PUSH(translation->arena, &known, families[i].model_type);
    }
    const struct place place = {translation->path};
    const char *names = names_join(known, ", ", translation->arena);
    if (type)
        error_set_at(translation->error, place,
                     "model_type \"%.80s\" is not known; give one of %s, or export the model to ONNX", type,
                     names);
    else
        error_set_at(translation->error, place,
                     "this JSON has no model_type; give a Hugging Face config.json of %s", names);
    return NULL;
}

/* A null size is read as 0, which asks for the default that follows from the others. Other nulls are
 * skipped. */
static bool read_key(const json_t *json, const struct key *key, struct config *config,
                     const struct translation *translation)
{
    struct arena *arena = translation->arena;
    const json_t *value = json_object_get(json, key->name);
    if (!value || (json_is_null(value) && key->type != KEY_WHOLE))
        return true;
    struct setting *group = setting_add(NULL, NULL, SETTING_GROUP, arena);
    group->place = (struct place){translation->path};
    if (json_is_string(value))
        setting_add_text(group, key->name, json_string_value(value), arena);
    else if (json_is_boolean(value))
        setting_add_bool(group, key->name, json_is_true(value), arena);
    else if (json_is_real(value))
        setting_add(group, key->name, SETTING_REAL, arena)->real = json_real_value(value);
    else if (json_is_integer(value) || json_is_null(value))
        setting_add_integer(group, key->name, json_integer_value(value), arena);
    else
        setting_add(group, key->name, json_is_array(value) ? SETTING_LIST : SETTING_GROUP, arena);
    return keys_read_one(group, key, config, arena, translation->error);
}

/* Returns our name for a PyTorch type, or NULL for any other text, such as "auto". */
static const char *our_dtype(const char *theirs)
{
    static const char *const names[][2] = {
        {"float16", "fp16"}, {"bfloat16", "bf16"}, {"float32", "fp32"}, {"float64", "fp64"}};
    for (int i = 0; theirs && i < LENGTH(names); i++)
        if (strcmp(theirs, names[i][0]) == 0)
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

static bool read_config(const json_t *json, struct config *config, const struct translation *translation)
{
    const struct family *family = find_family(json, translation);
    if (!family)
        return false;
    *config = family->defaults;
    for (int table = 0; table < MOST_TABLES && family->keys[table]; table++)
        for (const struct key *key = family->keys[table]; key->name; key++)
            if (!read_key(json, key, config, translation))
                return false;
    if (family->finish)
        family->finish(config, json);
    if (config->has_cross_attention ||
        (config->position_kind && strcmp(config->position_kind, "absolute") != 0))
        return FAIL_AT(translation->error, (struct place){translation->path},
                       "%s cannot be built from a configuration; export the model to ONNX",
                       config->has_cross_attention ? "add_cross_attention" : "this position_embedding_type");
    if (strcmp(file_stem(translation->path, translation->arena), "config") == 0)
        config->model.name = family->model_type;
    if (config->activation)
        config->model.activation = our_activation(config->activation);
    config->model.dtype = our_dtype(config->dtype);
    config->model.has_dropout = config->dropout > 0;
    return true;
}

static struct setting *translate(struct translation *translation)
{
    json_error_t fault;
    json_t *json = json_loadb(translation->text.bytes, (size_t)translation->text.size, 0, &fault);
    if (!json) {
        error_set_at(translation->error, (struct place){translation->path, fault.line},
                     "%s; write valid JSON", fault.text);
        return NULL;
    }
    struct config config;
    const bool is_read = read_config(json, &config, translation);
    json_decref(json);
    return is_read ? transformer_settings(&config.model, (struct place){translation->path}, translation)
                   : NULL;
}

/* No other format of workloads starts with a brace. */
static bool recognise(struct file_text start, struct arena *scratch)
{
    const char *text = file_ascii(start, scratch);
    return text[strspn(text, " \t\n")] == '{';
}

const struct format huggingface_format = {recognise, translate, .is_text = true, .is_transformer = true};
