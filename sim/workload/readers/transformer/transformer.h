/* Describes a transformer by its figures, such as layers and heads, and builds the network that they make. */
#pragma once

#include "sim/workload/readers/readers.h"

enum transformer_norm {
    TRANSFORMER_LAYER_NORM,
    TRANSFORMER_RMS_NORM,
    TRANSFORMER_BARE_NORM /* no weights */
};
enum transformer_activation { TRANSFORMER_GELU, TRANSFORMER_RELU, TRANSFORMER_SILU };

/* The head follows the blocks. */
enum transformer_head {
    HEAD_LOGITS,
    HEAD_LOSS,           /* the logits, their softmax, and one value for each token */
    HEAD_POOLER,         /* the states of all tokens, and a product with the first */
    HEAD_NONE,           /* the states of all tokens */
    HEAD_CLASSES,        /* from the first token */
    HEAD_POOLED_CLASSES, /* from the pooler */
    HEAD_TOKEN_CLASSES,  /* for each token */
};

enum head_norms { HEAD_NORMS_NONE, HEAD_NORMS_WEIGHTED, HEAD_NORMS_BARE };

/* The products of a block that can be quantised apart from each other. */
enum block_part { PART_QKV, PART_OUT, PART_UP, PART_DOWN, PART_SHARED, PART_EXPERTS, PART_COUNT };

/* What may differ from block to block. */
struct transformer_block {
    int64_t window;      /* the keys that a query sees; 0 for all */
    bool is_dense;       /* it has one feed-forward network, though the model has experts */
    bool lacks_rotary;   /* and norms of its queries and keys */
    unsigned wide_parts; /* a bit for each part that is not quantised */
};

/* Each type is NULL where it is the workload's. */
struct quantisation {
    const char *weight_dtype, *product_dtype, *cache_dtype;
    double scale_bits;
    bool has_head; /* the head is quantised too */
};

/* Latent attention makes its queries, keys and values from narrow vectors, as in DeepSeek-V3. */
struct latent_attention {
    int64_t kv_rank;                 /* 0 for ordinary attention */
    int64_t query_rank;              /* 0 if the queries come straight from the input */
    int64_t plain_size, rotary_size; /* the two parts of a head's query or key */
    int64_t value_size;
};

enum { MOST_BLOCKS = 4096 };

struct transformer {
    const char *name;                 /* NULL takes the file's name */
    const char *dtype;                /* NULL takes a workload's default */
    const struct setting *short_form; /* the settings whose lines errors name, or NULL */
    int64_t layers, hidden, heads;
    int64_t kv_heads;                       /* 0 for `heads` */
    int64_t head_size;                      /* 0 for hidden / heads */
    int64_t ffn;                            /* 0 for 4 x hidden */
    const struct transformer_block *blocks; /* by layer; NULL if all have `window`, and nothing else */
    struct quantisation quantisation;

    /* The model reads tokens or, if `image` is not 0, the patches of an image. */
    int64_t vocabulary, positions;
    int64_t spare_positions; /* rows of a learned table that no token uses */
    int64_t token_types;
    int64_t embedding;          /* the width of the table; 0 for `hidden` */
    int64_t image[2], patch[2]; /* height and width */
    int64_t channels;

    bool is_rotary; /* if not, positions are learned */
    bool is_causal;
    bool has_dropout;              /* attention's probabilities get a dropout */
    bool has_sinks;                /* each head has a learned term in its softmax */
    bool caps_scores, caps_logits; /* they pass through a tanh */
    enum head_norms head_norms;    /* of each query and key */
    int64_t window;
    struct latent_attention latent;

    int64_t experts, top; /* 0 for one feed-forward network */
    int64_t expert_ffn;   /* 0 for `ffn` */
    int64_t shared_ffn;   /* of a network beside the experts, which every token passes through; or 0 */
    bool has_shared_gate; /* a learned share of that network's output counts */
    bool has_expert_bias; /* and so has the router */
    bool is_gated;
    enum transformer_activation activation;
    bool has_qkv_bias, has_out_bias, has_ffn_bias;

    enum transformer_norm norm;
    bool norms_after;      /* a norm follows each sum, instead of preceding each branch */
    bool has_branch_norms; /* a further norm ends each branch */
    bool is_parallel;      /* the feed-forward network reads the block's input, beside attention */
    bool has_embedding_norm, has_final_norm;

    enum transformer_head head;
    bool is_tied; /* the logits use the embedding's table */
    int64_t classes;
    bool lacks_class_bias;
    int64_t pooler; /* its width; 0 for `hidden` */
};

/* Returns a decoder like GPT-2, with logits and no dropout. Its sizes are 0, for the caller to fill in. */
struct transformer transformer_gpt(void);

/* Returns the network as settings for workload_from_settings, all at `place`. It uses the `options`, `arena`
 * and `error` of `translation`, and may add to its `notes`. */
struct setting *transformer_settings(const struct transformer *transformer, struct place place,
                                     struct translation *translation);

/* Does the same for a workload file that has the key `transformer`. */
struct setting *transformer_expand(const struct setting *root, struct translation *translation);
