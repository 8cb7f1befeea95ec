/* Reads the short form of a transformer in a workload file. What the file leaves out is as in GPT-2. */
#include "sim/io/keys.h"
#include "sim/workload/readers/transformer/transformer.h"

#define FIELD(name) offsetof(struct transformer, name)

static const char *const norms[] = {"layer", "rms", NULL};
static const char *const activations[] = {"gelu", "relu", "silu", NULL};
static const char *const heads[] = {"logits", "loss", "pooler", NULL};

static const struct key file_keys[] = {
    {"name", KEY_TEXT, FIELD(name)},
    {"dtype", KEY_TEXT, FIELD(dtype)},
    {"transformer", KEY_GROUP, FIELD(short_form), .required = true},
    {0},
};

static const struct key transformer_keys[] = {
    {"layers", KEY_COUNT, FIELD(layers), .required = true},
    {"hidden", KEY_COUNT, FIELD(hidden), .required = true},
    {"heads", KEY_COUNT, FIELD(heads), .required = true},
    {"vocabulary", KEY_COUNT, FIELD(vocabulary), .required = true},
    {"positions", KEY_COUNT, FIELD(positions), .required = true},
    {"kv_heads", KEY_COUNT, FIELD(kv_heads)},
    {"head_size", KEY_COUNT, FIELD(head_size)},
    {"ffn", KEY_COUNT, FIELD(ffn)},
    {"token_types", KEY_WHOLE, FIELD(token_types)},
    {"window", KEY_WHOLE, FIELD(window)},
    {"experts", KEY_WHOLE, FIELD(experts)},
    {"top", KEY_WHOLE, FIELD(top)},
    {"rotary", KEY_BOOL, FIELD(is_rotary)},
    {"causal", KEY_BOOL, FIELD(is_causal)},
    {"dropout", KEY_BOOL, FIELD(has_dropout)},
    {"gated", KEY_BOOL, FIELD(is_gated)},
    {"bias", KEY_BOOL, FIELD(has_ffn_bias)},
    {"norms_after", KEY_BOOL, FIELD(norms_after)},
    {"tied", KEY_BOOL, FIELD(is_tied)},
    {"activation", KEY_CHOICE, FIELD(activation), .choices = activations},
    {"norm", KEY_CHOICE, FIELD(norm), .choices = norms},
    {"head", KEY_CHOICE, FIELD(head), .choices = heads},
    {0},
};

struct setting *transformer_expand(const struct setting *root, struct translation *translation)
{
    struct transformer model = transformer_gpt();
    if (!keys_read(root, file_keys, &model, translation->arena, translation->error) ||
        (model.dtype && !dtype_find(model.dtype, setting_place(root, "dtype"), translation->error)) ||
        !keys_read(model.short_form, transformer_keys, &model, translation->arena, translation->error))
        return NULL;
    model.has_qkv_bias = model.has_out_bias = model.has_ffn_bias;
    model.has_embedding_norm = model.norms_after;
    model.has_final_norm = !model.norms_after;
    return transformer_settings(&model, model.short_form->place, translation);
}
