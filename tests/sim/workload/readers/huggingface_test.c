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
    };
    for (int i = 0; i < LENGTH(refusals); i++) {
        struct error error = {0};
        ck_assert(!read_config(refusals[i][0], (struct workload_options){0}, &error));
        ASSERT_CONTAINS(message_of(&error), refusals[i][1]);
    }
}
