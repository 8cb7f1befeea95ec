/* A transformer by its figures, and the network that they make. docs/transformers.md lists the layers. */
#pragma once

#include "sim/workload/readers/readers.h"

enum transformer_norm {
    TRANSFORMER_LAYER_NORM,
    TRANSFORMER_RMS_NORM,
    TRANSFORMER_BARE_NORM /* no weights */
};
enum transformer_activation { TRANSFORMER_GELU, TRANSFORMER_RELU, TRANSFORMER_SILU };

/* What follows the blocks. A loss is the logits, their softmax and one value a token. */
enum transformer_head { HEAD_LOGITS, HEAD_LOSS, HEAD_POOLER, HEAD_CLASSES };

struct transformer {
    const char *name;                 /* NULL for the file's */
    const char *dtype;                /* NULL for a workload's default */
    const struct setting *short_form; /* whose lines errors name, or NULL */
    int64_t layers, hidden, heads;
    int64_t kv_heads;  /* 0 for `heads` */
    int64_t head_size; /* 0 for hidden / heads */
    int64_t ffn;       /* 0 for 4 x hidden */

    /* It reads tokens or, if `image` is not 0, the square patches of a square image. */
    int64_t vocabulary, positions;
    int64_t spare_positions; /* rows of a learned table that no token uses */
    int64_t token_types;
    int64_t embedding; /* the width of the table; 0 for `hidden` */
    int64_t image, patch, channels;

    bool is_rotary; /* if not, positions are learned */
    bool is_causal;
    bool has_dropout;     /* of attention's probabilities */
    bool has_head_norms;  /* of each query and key */
    int64_t window;       /* the keys that a query sees; 0 for all */
    int64_t full_layers;  /* the first so many have no window */
    int64_t experts, top; /* 0 for one feed-forward network */
    bool is_gated;
    enum transformer_activation activation;
    bool has_qkv_bias, has_out_bias, has_ffn_bias;
    enum transformer_norm norm;
    bool norms_after; /* each sum, and not before each branch */
    bool has_embedding_norm, has_final_norm;

    enum transformer_head head;
    bool is_loss_unfused; /* it passes over the logits three more times, as Megatron-LM's does in fp32 */
    bool is_tied;         /* the logits use the embedding's table */
    int64_t classes;
};

/* A decoder like GPT-2, with logits and no dropout. Its sizes are 0, for the caller to fill in. */
struct transformer transformer_gpt(void);

/* The tree of our own format, for workload_from_settings, with every setting at `place`. Of `translation` it
 * needs `options`, `arena` and `error`, and it may set `note`. */
struct setting *transformer_settings(const struct transformer *transformer, struct place place,
                                     struct translation *translation);

/* The same from a workload file that has the key `transformer`. */
struct setting *transformer_expand(const struct setting *root, struct translation *translation);
