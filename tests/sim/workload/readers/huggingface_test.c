/* Configurations of each family, against the parameters that their model cards and the library report. */
#include "tests/sim/workload/support.h"

/* `json` is written with ' for ". */
static const struct workload *read_config(const char *json, struct workload_options options,
                                          struct error *error)
{
    char *text = arena_printf(test_arena(), "%s", json);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return workload_read(test_file("config.json", text), &options, test_arena(), error);
}

static const struct workload *config_of(const char *json, struct workload_options options)
{
    struct error error = {0};
    const struct workload *workload = read_config(json, options, &error);
    ASSERT_OK(workload, error);
    return workload;
}

static const struct {
    const char *json;
    int64_t parameters;
} known[] = {
    {"\xEF\xBB\xBF\r\n{'model_type': 'gpt2', 'n_inner': null, 'unknown': [null]}", 124439808},
    {"{'model_type': 'bert'}", 109482240},
    {"{'model_type': 'opt'}", 125239296},
    /* OPT-350M. */
    {"{'model_type': 'opt', 'hidden_size': 1024, 'ffn_dim': 4096, 'num_hidden_layers': 24, "
     "'num_attention_heads': 16, 'word_embed_proj_dim': 512, 'do_layer_norm_before': false}",
     331196416},
    {"{'model_type': 'vit'}", 86389248},
    {"{'model_type': 'vit', 'architectures': ['ViTForImageClassification'], 'num_labels': 1000}", 86567656},
    {"{'model_type': 'llama'}", 6738415616},
    {"{'model_type': 'mistral'}", 7241732096},
    {"{'model_type': 'mixtral'}", 46702792704},
    {"{'model_type': 'gpt_neox'}", 20554567680},
    {"{'model_type': 'llama4_text'}", 107769861120},
    {"{'model_type': 'phi3'}", 3821079552},
    {"{'model_type': 'qwen2_moe'}", 14315784192},
    {"{'model_type': 'qwen3_moe'}", 15350731776},
    {"{'model_type': 'gemma'}", 8537680896},
    {"{'model_type': 'gemma2'}", 2614341888},
    {"{'model_type': 'gemma3_text'}", 2628658432},
    {"{'model_type': 'deepseek_v3'}", 671026404352},
    {"{'model_type': 'gpt_oss'}", 116829156672},
    {"{'model_type': 'roberta'}", 124644864},
    {"{'model_type': 'gemma3', 'text_config': {}, 'vision_config': {'limit': Infinity}}", 2628658432},
    /* Aliases, alone and agreeing. */
    {"{'model_type': 'gpt2', 'hidden_size': 1024, 'num_hidden_layers': 24, 'n_layer': 24, 'n_head': 16}",
     354823168},
    /* Three labels of 768 weights and a bias; Llama's score has no bias, and replaces 32,000 x 4,096. */
    {"{'model_type': 'bert', 'architectures': ['BertForSequenceClassification'], 'num_labels': 3}",
     109482240 + 3 * 769},
    {"{'model_type': 'llama', 'architectures': ['LlamaForSequenceClassification'], 'id2label': {'0': 'a'}}",
     6738415616 - 131072000 + 4096},
    {"{'model_type': 'llama', 'architectures': ['LlamaModel']}", 6738415616 - 131072000},
    /* Qwen2-0.5B and Qwen3-0.6B. */
    {"{'model_type': 'qwen2', 'hidden_size': 896, 'intermediate_size': 4864, 'num_hidden_layers': 24, "
     "'num_attention_heads': 14, 'num_key_value_heads': 2, 'tie_word_embeddings': true}",
     494032768},
    {"{'model_type': 'qwen3', 'hidden_size': 1024, 'intermediate_size': 3072, 'num_hidden_layers': 28, "
     "'num_attention_heads': 16, 'num_key_value_heads': 8, 'tie_word_embeddings': true}",
     596049920},
};

TEST(a_configuration_has_its_known_parameters)
{
    for (int i = 0; i < LENGTH(known); i++)
        ck_assert_int_eq(config_of(known[i].json, (struct workload_options){0})->parameters,
                         known[i].parameters);
}

static int64_t keys_seen(const char *json, const char *name)
{
    const struct layer *layer =
        layer_named(config_of(json, (struct workload_options){.sequence = 9000, .decodes = true}), name);
    return layer->dimensions[layer_find_dimension(layer, "T")].size;
}

TEST(a_window_holds_only_where_the_configuration_says)
{
    static const char qwen[] = "{'model_type': 'qwen2', 'use_sliding_window': true}";
    ck_assert_int_eq(keys_seen("{'model_type': 'mistral'}", "block.0.attention"), 4096);
    ck_assert_int_eq(keys_seen("{'model_type': 'mistral', 'sliding_window': null}", "block.0.attention"),
                     9001);
    ck_assert_int_eq(keys_seen("{'model_type': 'qwen2'}", "block.31.attention"), 9001);
    ck_assert_int_eq(keys_seen(qwen, "block.27.attention"), 9001);
    ck_assert_int_eq(keys_seen(qwen, "block.28.attention"), 4096);
}

TEST(layer_types_say_which_layers_have_a_window)
{
    static const char json[] = "{'model_type': 'gemma2', 'num_hidden_layers': 2, 'sliding_window': 100, "
                               "'layer_types': ['full_attention', 'sliding_attention']}";
    ck_assert_int_eq(keys_seen(json, "block.0.attention"), 9001);
    ck_assert_int_eq(keys_seen(json, "block.1.attention"), 100);
    ck_assert_int_eq(keys_seen("{'model_type': 'gemma2'}", "block.0.attention"), 4096);
}

/* Its two blocks have 327,680 weights in matrices. The head and the table have 128,000 each, the norms 640.
 */
static const char *small_llama(const char *more)
{
    return arena_printf(test_arena(),
                        "{'model_type': 'llama', 'hidden_size': 128, 'intermediate_size': 256, "
                        "'num_hidden_layers': 2, 'num_attention_heads': 4, 'vocab_size': 1000, %s}",
                        more);
}

static int64_t resident_bytes(const struct workload *workload, bool of_caches)
{
    int64_t bytes = 0;
    EACH (tensor, workload->tensors)
        bytes += tensor->kind == TENSOR_WEIGHT && tensor->is_state == of_caches ? tensor->bytes : 0;
    return bytes;
}

#define INT8_GROUP \
    "'config_groups': {'g': {'targets': ['Linear'], 'weights': {'num_bits': 8, 'type': 'int'}}}"

/* The bits of a weight in the blocks, on average, and in the head. */
static const struct {
    const char *json;
    double block_bits, head_bits;
} quantisations[] = {
    {"{'quant_method': 'awq', 'bits': 4, 'group_size': 128}", 4 + 20 / 128.0, 16},
    {"{'quant_method': 'gptq', 'bits': 8, 'group_size': -1, 'lm_head': true}", 8, 8},
    {"{'quant_method': 'bitsandbytes', 'load_in_4bit': true}", 4.5, 16},
    {"{'quant_method': 'fp8', 'weight_block_size': [128, 128]}", 8 + 32 / 16384.0, 16},
    {"{'quant_method': 'compressed-tensors', " INT8_GROUP "}", 8, 8},
    {"{'quant_method': 'compressed-tensors', 'ignore': ['lm_head'], " INT8_GROUP "}", 8, 16},
    {"{'quant_method': 'eetq', 'modules_to_not_convert': ['model.layers.0']}", 12, 16},
    /* The down products are a fifth of a block. */
    {"{'quant_method': 'eetq', 'ignore': ['re:.*down_proj$']}", 9.6, 16},
    {"{'bits': 4, 'group_size': 64}", 4.5, 4.5},
};

TEST_LOOP(quantised_weights_have_their_own_size, LENGTH(quantisations))
{
    const char *json =
        small_llama(arena_printf(test_arena(), "'quantization_config': %s", quantisations[_i].json));
    const struct workload *workload = config_of(json, (struct workload_options){0});
    const double bits = 327680 * quantisations[_i].block_bits + 128000 * quantisations[_i].head_bits;
    ASSERT_NEAR((double)resident_bytes(workload, false), bits / 8 + 2 * 128640);
    ck_assert_str_eq(workload->dtype->name, "fp16");

    workload = config_of(json, (struct workload_options){.is_trained = true});
    ck_assert_int_eq(resident_bytes(workload, false), 2 * workload->parameters);
    ASSERT_CONTAINS(notes_text(workload->notes), "quantisation is left out");
}

TEST(options_give_weights_and_the_cache_their_types)
{
    const char *json = small_llama("'quantization_config': {'quant_method': 'hqq'}");
    struct error error = {0};
    ck_assert(!read_config(json, (struct workload_options){0}, &error));
    ASSERT_CONTAINS(message_of(&error), "(hqq) cannot be honoured");
    const struct workload *workload =
        config_of(json, (struct workload_options){
                            .weight_dtype = "int4", .cache_dtype = "fp8", .sequence = 100, .decodes = true});
    ck_assert_int_eq(resident_bytes(workload, false), (327680 + 128000) / 2 + 2 * 128640);
    ck_assert_int_eq(resident_bytes(workload, true), 51200); /* 2 blocks x 100 keys and values x 128 */
}

TEST(latent_attention_caches_only_its_latent)
{
    const struct workload *workload = config_of("{'model_type': 'deepseek_v3'}",
                                                (struct workload_options){.sequence = 10, .decodes = true});
    ck_assert_int_eq(resident_bytes(workload, true), (int64_t)61 * 10 * (512 + 64) * 2);
}

TEST(what_is_not_used_is_noted)
{
    static const char *const cases[][2] = {
        {"{'model_type': 'llama', 'rope_theta': 1e4, 'exit_early': 3}", "the key \"exit_early\" is not used"},
        {"{'model_type': 'llava', 'text_config': {}, 'vision_config': {}}", "A vision tower"},
        {"{'model_type': 'llama', 'quantization_config': {'quant_method': 'awq', 'sparsity': 2}}",
         "quantisation key \"sparsity\" is not used"},
        {"{'model_type': 'llama', 'quantization_config': {'quant_method': 'awq', 'ignore': ['tower']}}",
         "unquantised module \"tower\" is not used"},
        {"{'model_type': 'bert', 'architectures': ['BertForMaskedLM']}", "pre-trained is left out"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        ASSERT_CONTAINS(notes_text(config_of(cases[i][0], (struct workload_options){0})->notes), cases[i][1]);
}

TEST(a_faulty_configuration_is_refused_with_its_cause)
{
    static const char *const refusals[][2] = {
        {"{'model_type': 'mamba'}", "\"mamba\" is not known"},
        {"{}", "no model_type"},
        {"{'model_type':\n}", "config.json:2:"},
        {"{'model_type': 'gpt2', 'n_head': 7}", "7 heads do not divide"},
        {"{'model_type': 'gpt2', 'n_head': 0}", "number of heads is 0"},
        {"{'model_type': 'gpt2', 'n_embd': 'wide'}", "n_embd"},
        {"{'model_type': 'gpt2', 'n_layer': 1000000000}", "1 to 4096"},
        {"{'model_type': 'llama', 'num_key_value_heads': 5}", "5 key heads"},
        {"{'model_type': 'mixtral', 'num_experts_per_tok': 9}", "1 to 8"},
        {"{'model_type': 'bert', 'add_cross_attention': true}", "add_cross_attention"},
        {"{'model_type': 'gpt2', 'n_layer': 2, 'num_hidden_layers': 3}", "the same key, and differ"},
        {"{'model_type': 'llama', 'architectures': ['LlamaForDancing']}", "\"LlamaForDancing\" is not known"},
        {"{'model_type': 'gemma2', 'layer_types': ['full_attention']}", "1 entries for 26 layers"},
        {"{'model_type': 'gpt2', 'n_layer': 1, 'layer_types': ['mamba']}",
         "\"mamba\", which cannot be built"},
        {"{'model_type': 'llama', 'quantization_config': {'quant_method': 'gptq', 'bits': 5}}", "`bits`"},
    };
    for (int i = 0; i < LENGTH(refusals); i++) {
        struct error error = {0};
        ck_assert(!read_config(refusals[i][0], (struct workload_options){0}, &error));
        ASSERT_CONTAINS(message_of(&error), refusals[i][1]);
    }
}
