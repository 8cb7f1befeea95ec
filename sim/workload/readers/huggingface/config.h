/* Reads a Hugging Face config.json. Each family of models is a row of families.c, with the defaults of its
 * configuration class in the transformers library and the keys that change its shape. */
#pragma once

#include <jansson.h>

#include "sim/io/keys.h"
#include "sim/workload/readers/transformer/transformer.h"

/* A transformer, and the values of keys that need converting before they can fill its fields. */
struct config {
    struct transformer model;
    const char *activation, *dtype, *position_kind;
    double dropout, score_cap, logit_cap;
    bool norms_before, norms_have_weights, removes_final_norm, has_cross_attention, is_bidirectional;
    bool has_attention_bias; /* in all of attention's projections */
    bool has_bare_head_norms;
    integer_list image, patch;

    /* Unless `layer_types` says otherwise, the first `full_layers` have no window. Nor has each
     * `full_period`-th, if that is not 0, nor any from `windowed_end` on, if that is not 0. */
    bool uses_window;
    int64_t full_layers, full_period, windowed_end;
    name_list layer_types;
    integer_list rotary_flags; /* by layer */
    int64_t plain_period;      /* without those, each so-manyth layer lacks rotary positions */

    /* The first `dense_layers` have no experts. Of the others, each `sparse_period`-th has. */
    int64_t dense_layers, sparse_period;
    int64_t sparse_stride; /* if not 0, only the layers whose number it divides have any */
    integer_list dense_list, sparse_list;
    int64_t shared_experts; /* each as wide as the others */
};

enum { MOST_TABLES = 7 };

struct family {
    const char *model_type;
    struct config defaults;
    const struct key *keys[MOST_TABLES];
    void (*finish)(struct config *config); /* optional */
    const char *ffn_module; /* the library's name for a block's feed-forward part; NULL for "mlp" */
};

/* Returns NULL, with an error, if the type is NULL or unknown. */
const struct family *family_find(const char *model_type, const struct translation *translation);

/* Says whether a key changes neither a shape nor the work to be done. */
bool family_key_is_irrelevant(const char *key);

/* Sets the model's head from the name of its class, such as "LlamaForCausalLM". */
bool architecture_read(const char *name, struct transformer *model, struct translation *translation);

/* Reads a `quantization_config`, and marks the parts of `blocks` that it leaves out. */
bool quantisation_read(json_t *json, const struct family *family, struct transformer *model,
                       struct transformer_block *blocks, struct translation *translation);

/* Marks what a list of patterns of module names leaves unquantised. `json` may be NULL. */
bool exclusions_read(const json_t *json, const struct family *family, struct transformer *model,
                     struct transformer_block *blocks, struct translation *translation);
