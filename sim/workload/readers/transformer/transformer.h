/* Describes a transformer by its figures, such as layers and heads, and builds the network that they make. */
#pragma once

#include "sim/workload/readers/readers.h"

enum transformer_norm {
    TRANSFORMER_LAYER_NORM,
    TRANSFORMER_RMS_NORM,
    TRANSFORMER_BARE_NORM /* no weights */
};
enum transformer_activation { TRANSFORMER_GELU, TRANSFORMER_RELU, TRANSFORMER_SILU };

/* The head follows the blocks. A loss is the logits, their softmax, and one value for each token. */
enum transformer_head { HEAD_LOGITS, HEAD_LOSS, HEAD_POOLER, HEAD_CLASSES };

struct transformer {
    const char *name;                 /* NULL takes the file's name */
    const char *dtype;                /* NULL takes a workload's default */
    const struct setting *short_form; /* the settings whose lines errors name, or NULL */
    int64_t layers, hidden, heads;
    int64_t kv_heads;  /* 0 for `heads` */
    int64_t head_size; /* 0 for hidden / heads */
    int64_t ffn;       /* 0 for 4 x hidden */

    /* The model reads tokens or, if `image` is not 0, the square patches of a square image. */
    int64_t vocabulary, positions;
    int64_t spare_positions; /* rows of a learned table that no token uses */
    int64_t token_types;
    int64_t embedding; /* the width of the table; 0 for `hidden` */
    int64_t image, patch, channels;

    bool is_rotary; /* if not, positions are learned */
    bool is_causal;
    bool has_dropout;     /* attention's probabilities get a dropout */
    bool has_head_norms;  /* each query and key gets a norm */
    int64_t window;       /* the keys that a query sees; 0 for all */
    int64_t full_layers;  /* this many layers at the start have no window */
    int64_t experts, top; /* 0 for one feed-forward network */
    bool is_gated;
    enum transformer_activation activation;
    bool has_qkv_bias, has_out_bias, has_ffn_bias;
    enum transformer_norm norm;
    bool norms_after; /* a norm follows each sum, instead of preceding each branch */
    bool has_embedding_norm, has_final_norm;

    enum transformer_head head;
    bool is_loss_unfused; /* the loss makes three more passes over the logits, as in Megatron-LM */
    bool is_tied;         /* the logits use the embedding's table */
    int64_t classes;
};

/* Returns a decoder like GPT-2, with logits and no dropout. Its sizes are 0, for the caller to fill in. */
struct transformer transformer_gpt(void);

/* Returns the network as settings for workload_from_settings, all at `place`. It uses the `options`, `arena`
 * and `error` of `translation`, and may set its `note`. */
struct setting *transformer_settings(const struct transformer *transformer, struct place place,
                                     struct translation *translation);

/* Does the same for a workload file that has the key `transformer`. */
struct setting *transformer_expand(const struct setting *root, struct translation *translation);
