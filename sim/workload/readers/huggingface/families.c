/* Holds the table of model families. Keys and defaults are those of transformers 5.17, with the older names
 * of some keys. Keys that fill the same field are aliases. */
#include <string.h>

#include "sim/workload/readers/huggingface/config.h"

#define MODEL(field) offsetof(struct config, model.field)
#define OTHER(field) offsetof(struct config, field)

static const struct key common_keys[] = {
    {"hidden_size", KEY_WHOLE, MODEL(hidden)},
    {"num_hidden_layers", KEY_WHOLE, MODEL(layers)},
    {"num_attention_heads", KEY_WHOLE, MODEL(heads)},
    {"max_position_embeddings", KEY_WHOLE, MODEL(positions)},
    {"vocab_size", KEY_WHOLE, MODEL(vocabulary)},
    {"tie_word_embeddings", KEY_BOOL, MODEL(is_tied)},
    {"num_labels", KEY_WHOLE, MODEL(classes)},
    {"add_cross_attention", KEY_BOOL, OTHER(has_cross_attention)},
    {"layer_types", KEY_NAMES, OTHER(layer_types)},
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

static const struct key ffn_keys[] = {
    {"intermediate_size", KEY_WHOLE, MODEL(ffn)},
    {"hidden_act", KEY_TEXT, OTHER(activation)},
    {0},
};

static const struct key bert_keys[] = {
    {"type_vocab_size", KEY_WHOLE, MODEL(token_types)},
    {"is_decoder", KEY_BOOL, MODEL(is_causal)},
    {"position_embedding_type", KEY_TEXT, OTHER(position_kind)},
    {"attention_probs_dropout_prob", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key roberta_keys[] = {{"pad_token_id", KEY_WHOLE, MODEL(spare_positions)}, {0}};

static const struct key vit_keys[] = {
    {"image_size", KEY_INTEGERS, OTHER(image)},
    {"patch_size", KEY_INTEGERS, OTHER(patch)},
    {"num_channels", KEY_COUNT, MODEL(channels)},
    {"qkv_bias", KEY_BOOL, MODEL(has_qkv_bias)},
    {"pooler_output_size", KEY_WHOLE, MODEL(pooler)},
    {"attention_probs_dropout_prob", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key neox_keys[] = {
    {"use_parallel_residual", KEY_BOOL, MODEL(is_parallel)},
    {"attention_dropout", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key head_keys[] = {
    {"num_key_value_heads", KEY_WHOLE, MODEL(kv_heads)},
    {"head_dim", KEY_WHOLE, MODEL(head_size)},
    {"attention_dropout", KEY_NUMBER, OTHER(dropout)},
    {0},
};

static const struct key bias_keys[] = {{"attention_bias", KEY_BOOL, OTHER(has_attention_bias)}, {0}};
static const struct key llama_keys[] = {{"mlp_bias", KEY_BOOL, MODEL(has_ffn_bias)}, {0}};
static const struct key window_keys[] = {{"sliding_window", KEY_WHOLE, MODEL(window)}, {0}};

static const struct key expert_keys[] = {
    {"num_local_experts", KEY_WHOLE, MODEL(experts)},
    {"num_experts", KEY_WHOLE, MODEL(experts)},
    {"num_experts_per_tok", KEY_COUNT, MODEL(top)},
    {0},
};

static const struct key qwen_keys[] = {
    {"sliding_window", KEY_WHOLE, MODEL(window)},
    {"use_sliding_window", KEY_BOOL, OTHER(uses_window)},
    {"max_window_layers", KEY_WHOLE, OTHER(full_layers)},
    {0},
};

static const struct key qwen_expert_keys[] = {
    {"moe_intermediate_size", KEY_COUNT, MODEL(expert_ffn)},
    {"decoder_sparse_step", KEY_COUNT, OTHER(sparse_period)},
    {"mlp_only_layers", KEY_INTEGERS, OTHER(dense_list)},
    {0},
};

static const struct key qwen2_moe_keys[] = {
    {"shared_expert_intermediate_size", KEY_WHOLE, MODEL(shared_ffn)},
    {"qkv_bias", KEY_BOOL, MODEL(has_qkv_bias)},
    {0},
};

static const struct key gemma_keys[] = {
    {"hidden_activation", KEY_TEXT, OTHER(activation)},
    {"use_bidirectional_attention", KEY_BOOL, OTHER(is_bidirectional)},
    {0},
};

static const struct key gemma2_keys[] = {
    {"sliding_window", KEY_WHOLE, MODEL(window)},
    {"sliding_window_pattern", KEY_COUNT, OTHER(full_period)},
    {"_sliding_window_pattern", KEY_COUNT, OTHER(full_period)},
    {"attn_logit_softcapping", KEY_NUMBER, OTHER(score_cap)},
    {"final_logit_softcapping", KEY_NUMBER, OTHER(logit_cap)},
    {0},
};

static const struct key deepseek_keys[] = {
    {"n_routed_experts", KEY_WHOLE, MODEL(experts)},
    {"n_shared_experts", KEY_WHOLE, OTHER(shared_experts)},
    {"moe_intermediate_size", KEY_COUNT, MODEL(expert_ffn)},
    {"first_k_dense_replace", KEY_WHOLE, OTHER(dense_layers)},
    {"moe_layer_freq", KEY_COUNT, OTHER(sparse_stride)},
    {"kv_lora_rank", KEY_COUNT, MODEL(latent.kv_rank)},
    {"q_lora_rank", KEY_WHOLE, MODEL(latent.query_rank)},
    {"qk_nope_head_dim", KEY_COUNT, MODEL(latent.plain_size)},
    {"qk_rope_head_dim", KEY_COUNT, MODEL(latent.rotary_size)},
    {"v_head_dim", KEY_COUNT, MODEL(latent.value_size)},
    {0},
};

static const struct key oss_keys[] = {{"experts_per_token", KEY_COUNT, MODEL(top)}, {0}};

static const struct key llama4_keys[] = {
    {"intermediate_size", KEY_COUNT, MODEL(expert_ffn)},
    {"intermediate_size_mlp", KEY_COUNT, MODEL(ffn)},
    {"hidden_act", KEY_TEXT, OTHER(activation)},
    {"interleave_moe_layer_step", KEY_COUNT, OTHER(sparse_period)},
    {"moe_layers", KEY_INTEGERS, OTHER(sparse_list)},
    {"use_qk_norm", KEY_BOOL, OTHER(has_bare_head_norms)},
    {"attention_chunk_size", KEY_WHOLE, MODEL(window)},
    {"no_rope_layers", KEY_INTEGERS, OTHER(rotary_flags)},
    {"no_rope_layer_interval", KEY_COUNT, OTHER(plain_period)},
    {0},
};

static void finish_opt(struct config *config)
{
    struct transformer *model = &config->model;
    model->has_qkv_bias = model->has_out_bias = model->has_ffn_bias;
    model->norms_after = !config->norms_before;
    model->has_final_norm = config->norms_before && !config->removes_final_norm;
    model->norm = config->norms_have_weights ? TRANSFORMER_LAYER_NORM : TRANSFORMER_BARE_NORM;
}

/* Positions are counted from after the padding token, and the table's size includes those before. */
static void finish_roberta(struct config *config)
{
    config->model.spare_positions += config->model.spare_positions < INT64_MAX;
    config->model.positions -= config->model.spare_positions;
}

static void finish_qwen(struct config *config)
{
    if (!config->uses_window)
        config->model.window = 0;
}

/* Here `max_window_layers` is where the windows end, and not where they start. */
static void finish_qwen2_moe(struct config *config)
{
    finish_qwen(config);
    config->windowed_end = config->full_layers;
    config->full_layers = config->full_layers > 0 ? 0 : INT64_MAX;
}

/* It ignores `max_window_layers`. */
static void finish_qwen3_moe(struct config *config)
{
    finish_qwen(config);
    config->full_layers = 0;
}

#define BASE \
    .layers = 12, .hidden = 768, .heads = 12, .has_qkv_bias = true, .has_out_bias = true, .has_ffn_bias = true
#define BERT                                                                                                \
    BASE, .ffn = 3072, .positions = 512, .token_types = 2, .norms_after = true, .has_embedding_norm = true, \
          .head = HEAD_POOLER
#define DECODER .is_causal = true, .has_final_norm = true
#define GATED DECODER, .is_rotary = true, .is_gated = true, .norm = TRANSFORMER_RMS_NORM
#define SILU GATED, .activation = TRANSFORMER_SILU
#define LLAMA SILU, .layers = 32, .hidden = 4096, .heads = 32
#define MISTRAL LLAMA, .ffn = 14336, .kv_heads = 8, .vocabulary = 32000, .positions = 131072
#define QWEN .vocabulary = 151936, .positions = 32768, .window = 4096
#define DENSE_QWEN LLAMA, QWEN, .ffn = 22016, .kv_heads = 32
#define SPARSE_QWEN SILU, QWEN, .layers = 24, .hidden = 2048
#define GEMMA GATED, .head_size = 256, .is_tied = true
#define GEMMA2                                                                                   \
    GEMMA, .layers = 26, .hidden = 2304, .heads = 8, .kv_heads = 4, .ffn = 9216, .window = 4096, \
           .has_branch_norms = true
#define DECODER_KEYS common_keys, ffn_keys, head_keys

static const struct family families[] = {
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
    {"gpt_neox",
     {{DECODER, .layers = 44, .hidden = 6144, .heads = 64, .ffn = 24576, .vocabulary = 50432,
       .positions = 2048, .is_rotary = true, .is_parallel = true, .has_ffn_bias = true},
      .has_attention_bias = true},
     {common_keys, ffn_keys, bias_keys, neox_keys}},
    {"bert", {{BERT, .vocabulary = 30522}, .dropout = 0.1}, {common_keys, ffn_keys, bert_keys}},
    {"roberta",
     {{BERT, .vocabulary = 50265, .spare_positions = 1}, .dropout = 0.1},
     {common_keys, ffn_keys, bert_keys, roberta_keys},
     finish_roberta},
    {"xlm-roberta",
     {{BERT, .vocabulary = 30522, .spare_positions = 1}, .dropout = 0.1},
     {common_keys, ffn_keys, bert_keys, roberta_keys},
     finish_roberta},
    {"vit",
     {{BASE, .ffn = 3072, .image = {224, 224}, .patch = {16, 16}, .channels = 3, .has_final_norm = true,
       .head = HEAD_POOLER}},
     {common_keys, ffn_keys, vit_keys}},
    {"llama",
     {{LLAMA, .ffn = 11008, .vocabulary = 32000, .positions = 2048}},
     {DECODER_KEYS, bias_keys, llama_keys}},
    {"llama4_text",
     {{SILU, .layers = 48, .hidden = 5120, .heads = 40, .kv_heads = 8, .head_size = 128, .ffn = 16384,
       .vocabulary = 202048, .positions = 131072, .window = 8192, .experts = 16, .top = 1,
       .expert_ffn = 8192},
      .has_bare_head_norms = true,
      .plain_period = 4,
      .shared_experts = 1},
     {common_keys, head_keys, bias_keys, expert_keys, llama4_keys},
     .ffn_module = "feed_forward"},
    {"mistral", {{MISTRAL, .window = 4096}}, {DECODER_KEYS, window_keys}},
    {"mixtral",
     {{MISTRAL, .experts = 8, .top = 2}},
     {DECODER_KEYS, window_keys, expert_keys},
     .ffn_module = "block_sparse_moe"},
    {"phi3",
     {{SILU, .layers = 32, .hidden = 3072, .heads = 32, .ffn = 8192, .vocabulary = 32064, .positions = 4096}},
     {DECODER_KEYS, window_keys}},
    {"qwen2",
     {{DENSE_QWEN, .has_qkv_bias = true}, .full_layers = 28},
     {DECODER_KEYS, qwen_keys},
     finish_qwen},
    {"qwen3",
     {{DENSE_QWEN, .head_size = 128, .head_norms = HEAD_NORMS_WEIGHTED}, .full_layers = 28},
     {DECODER_KEYS, qwen_keys, bias_keys},
     finish_qwen},
    {"qwen2_moe",
     {{SPARSE_QWEN, .heads = 16, .kv_heads = 16, .ffn = 5632, .experts = 60, .top = 4, .expert_ffn = 1408,
       .shared_ffn = 5632, .has_shared_gate = true, .has_qkv_bias = true},
      .full_layers = 28,
      .full_period = 2},
     {DECODER_KEYS, qwen_keys, expert_keys, qwen_expert_keys, qwen2_moe_keys},
     finish_qwen2_moe},
    {"qwen3_moe",
     {{SPARSE_QWEN, .heads = 32, .kv_heads = 4, .ffn = 6144, .experts = 128, .top = 8, .expert_ffn = 768,
       .head_norms = HEAD_NORMS_WEIGHTED}},
     {DECODER_KEYS, qwen_keys, expert_keys, qwen_expert_keys, bias_keys},
     finish_qwen3_moe},
    {"gemma",
     {{GEMMA, .layers = 28, .hidden = 3072, .heads = 16, .kv_heads = 16, .ffn = 24576, .vocabulary = 256000,
       .positions = 8192}},
     {DECODER_KEYS, bias_keys, gemma_keys}},
    {"gemma2",
     {{GEMMA2, .vocabulary = 256000, .positions = 8192}, .score_cap = 50, .logit_cap = 30, .full_period = 2},
     {DECODER_KEYS, bias_keys, gemma_keys, gemma2_keys}},
    {"gemma3_text",
     {{GEMMA2, .vocabulary = 262208, .positions = 131072, .head_norms = HEAD_NORMS_WEIGHTED},
      .full_period = 6},
     {DECODER_KEYS, bias_keys, gemma_keys, gemma2_keys}},
    {"deepseek_v3",
     {{SILU, .layers = 61, .hidden = 7168, .heads = 128, .ffn = 18432, .vocabulary = 129280,
       .positions = 4096, .latent = {512, 1536, 128, 64, 128}, .experts = 256, .top = 8, .expert_ffn = 2048},
      .dense_layers = 3,
      .shared_experts = 1},
     {DECODER_KEYS, bias_keys, expert_keys, deepseek_keys}},
    {"gpt_oss",
     {{SILU, .layers = 36, .hidden = 2880, .heads = 64, .kv_heads = 8, .head_size = 64, .ffn = 2880,
       .vocabulary = 201088, .positions = 131072, .window = 128, .has_sinks = true, .experts = 128, .top = 4,
       .has_expert_bias = true},
      .has_attention_bias = true,
      .full_period = 2},
     {DECODER_KEYS, bias_keys, window_keys, expert_keys, oss_keys}},
};

const struct family *family_find(const char *model_type, const struct translation *translation)
{
    name_list known = {0};
    for (int i = 0; i < LENGTH(families); i++) {
        if (model_type && strcmp(model_type, families[i].model_type) == 0)
            return &families[i];
        PUSH(translation->arena, &known, families[i].model_type);
    }
    const struct place place = {translation->path};
    const char *names = names_join(known, ", ", translation->arena);
    if (model_type)
        error_set_at(translation->error, place,
                     "model_type \"%.80s\" is not known; give one of %s, or export the model to ONNX",
                     model_type, names);
    else
        error_set_at(translation->error, place,
                     "this JSON has no model_type; give a Hugging Face config.json of %s", names);
    return NULL;
}

bool family_key_is_irrelevant(const char *key)
{
    static const char *const kinds[] = {
        /* Bookkeeping, tokens and the generation of text. */
        "_* *_version *_token_id *_token_index auto_map label2id problem_type finetuning_task "
        "tokenizer_class task_specific_params return_dict output_* use_cache cache_implementation "
        "torchscript is_decoder is_encoder_decoder do_sample temperature top_k top_p max_length min_length "
        "num_beams repetition_penalty chunk_size_feed_forward gradient_checkpointing pretraining_tp ep_size "
        "n_ctx",
        /* Constants of the arithmetic. */
        "initializer_range init_std *_eps *_epsilon *dropout *dropout_prob *_pdrop layerdrop summary_* "
        "rope_* rotary_* partial_rotary_factor original_max_position_embeddings initial_context_length "
        "scale_attn_* reorder_and_upcast_attn query_pre_attn_scalar attn_scale attn_temperature_tuning "
        "floor_scale swiglu_limit pooler_act encoder_stride qk_head_dim",
        /* How experts are chosen. Tokens are taken to go to them uniformly. */
        "router_* norm_topk_prob routed_scaling_factor scoring_func topk_method n_group topk_group "
        "aux_loss_alpha seq_aux",
    };
    for (int i = 0; i < LENGTH(kinds); i++)
        if (words_include(kinds[i], key))
            return true;
    return false;
}
