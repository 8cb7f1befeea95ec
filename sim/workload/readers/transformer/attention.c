/* Writes a block's attention. Queries are [N, key heads, queries a key head, S, C], and keys and values have
 * 1 as their third size. Columns that belong together are neighbours, so that tensor parallelism needs no
 * traffic but its reductions. */
#include "sim/base/number.h"
#include "sim/workload/readers/transformer/writer.h"

/* The layers that give attention its inputs. */
struct heads {
    const char *query, *key, *value;
    bool is_latent; /* the values are the first columns of the keys */
};

/* Writes the query, key or value. Returns the name of the layer that gives it. */
static const char *write_part(struct writer *writer, const char *part, const char *from,
                              enum head_norms norms)
{
    const struct transformer *model = &writer->model;
    WRITE(
        writer,
        LAYER("%s", "split_heads", FROM("%s") "part = \"%s\"; heads = %" PRId64 "; kv_heads = %" PRId64 ";"),
        part, from, part, model->heads, model->kv_heads);
    const char *name = arena_printf(writer->arena, "%s_norm", part);
    if (norms != HEAD_NORMS_BARE)
        return write_norm_if(writer, norms == HEAD_NORMS_WEIGHTED, name, part);
    WRITE(writer, LAYER("%s", "norm", "kind = \"rms\"; scale = false;"), name);
    return name;
}

static struct heads write_ordinary_heads(struct writer *writer, const char *input)
{
    const struct transformer *model = &writer->model;
    const bool rotates = model->is_rotary && !writer->block.lacks_rotary;
    const enum head_norms norms = writer->block.lacks_rotary ? HEAD_NORMS_NONE : model->head_norms;
    write_linear(writer, "qkv", input, (model->heads + 2 * model->kv_heads) * model->head_size,
                 model->has_qkv_bias, part_keys(writer, PART_QKV));
    if (rotates)
        WRITE(writer, LAYER("rotary", "map", "function = \"rotary\";"));
    const char *packed = rotates ? "rotary" : "qkv";
    struct heads heads = {write_part(writer, "query", packed, norms)};
    heads.key = write_part(writer, "key", packed, norms);
    heads.value = write_part(writer, "value", packed, HEAD_NORMS_NONE);
    return heads;
}

static void write_columns(struct writer *writer, const char *name, const char *from, int64_t begin,
                          int64_t size)
{
    WRITE(writer, LAYER("%s", "slice", FROM("%s") "axis = -1; begin = %" PRId64 "; end = %" PRId64 ";"), name,
          from, begin, begin + size);
}

/* Turns [N, S, groups x heads x C] into [N, groups, heads, S, C]. */
static void write_by_head(struct writer *writer, const char *name, const char *from, int64_t groups,
                          int64_t heads)
{
    WRITE(
        writer,
        LAYER("%s_columns", "reshape", FROM("%s") "shape = [0, %" PRId64 ", %" PRId64 ", %" PRId64 ", -1];"),
        name, from, writer->tokens, groups, heads);
    WRITE(writer, LAYER("%s", "transpose", "order = [0, 2, 3, 1, 4];"), name);
}

/* Writes "query_up", with all heads' queries; "latent", from which keys and values are made; and
 * "key_rotary", the part of the key that all heads share. */
static void write_latents(struct writer *writer, const char *input)
{
    const struct transformer *model = &writer->model;
    const struct latent_attention *latent = &model->latent;
    const char *keys = part_keys(writer, PART_QKV);
    if (latent->query_rank > 0)
        write_linear(writer, "query_down", input, latent->query_rank, model->has_qkv_bias, keys);
    write_linear(writer, "query_up",
                 latent->query_rank > 0 ? write_norm_if(writer, true, "query_norm", NULL) : input,
                 model->heads * (latent->plain_size + latent->rotary_size), false, keys);
    WRITE(writer, LAYER("rotary", "map", "function = \"rotary\";"));
    write_linear(writer, "kv_down", input, latent->kv_rank + latent->rotary_size, model->has_qkv_bias, keys);
    write_columns(writer, "latent_columns", "kv_down", 0, latent->kv_rank);
    write_norm_if(writer, true, "latent", NULL);
    write_columns(writer, "shared_columns", "kv_down", latent->kv_rank, latent->rotary_size);
    WRITE(writer, LAYER("key_rotary", "map", "function = \"rotary\";"));
}

/* In prefill and training, each head's keys and values are made in full. */
static struct heads write_expanded_heads(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    const struct latent_attention *latent = &model->latent;
    write_linear(writer, "kv_up", "latent", model->heads * (latent->plain_size + latent->value_size), false,
                 part_keys(writer, PART_QKV));
    write_by_head(writer, "query", "rotary", model->heads, 1);
    write_by_head(writer, "kv", "kv_up", model->heads, 1);
    write_columns(writer, "key_plain", "kv", 0, latent->plain_size);
    write_columns(writer, "value", "kv", latent->plain_size, latent->value_size);
    write_by_head(writer, "key_shared", "key_rotary", 1, 1);
    WRITE(writer, LAYER("key_repeated", "expand", "shape = [1, %" PRId64 ", 1, 1, 1];"), model->heads);
    WRITE(writer, LAYER("key", "concat", FROM_TWO("key_plain", "key_repeated") "axis = -1;"));
    return (struct heads){"query", "key", "value"};
}

/* Writes a product of one token's [N, 1, heads, 1, C] in which each head has a matrix of its own. */
static void write_for_each_head(struct writer *writer, const char *name, const char *from, int64_t out)
{
    const int64_t heads = writer->model.heads;
    WRITE(writer, LAYER("%s_input", "flatten", FROM("%s") "axis = 1;"), name, from);
    WRITE(writer, LAYER("%s_channels", "reshape", "shape = [0, 0, 1];"), name);
    WRITE(writer, LAYER("%s", "conv", "out = %" PRId64 "; kernel = 1; groups = %" PRId64 "; %s"), name,
          heads * out, heads, part_keys(writer, PART_QKV));
    WRITE(writer, LAYER("%s_heads", "reshape", "shape = [0, 1, %" PRId64 ", 1, -1];"), name, heads);
}

/* In decoding only the latent vectors are cached, and all heads attend to those. The matrix that would make
 * the keys is applied to the queries instead, and that of the values to the result. */
static struct heads write_absorbed_heads(struct writer *writer)
{
    const struct latent_attention *latent = &writer->model.latent;
    write_by_head(writer, "query_whole", "rotary", 1, writer->model.heads);
    write_columns(writer, "query_plain", "query_whole", 0, latent->plain_size);
    write_for_each_head(writer, "key_up", "query_plain", latent->kv_rank);
    write_columns(writer, "query_rotary", "query_whole", latent->plain_size, latent->rotary_size);
    WRITE(writer, LAYER("query", "concat", FROM_TWO("key_up_heads", "query_rotary") "axis = -1;"));
    WRITE(writer, LAYER("key_whole", "concat", FROM_TWO("latent", "key_rotary") "axis = -1;"));
    write_by_head(writer, "key", "key_whole", 1, 1);
    return (struct heads){"query", "key", "value", .is_latent = true};
}

static const char *write_plain_core(struct writer *writer, struct heads heads, int64_t cached)
{
    const struct transformer *model = &writer->model;
    if (cached > 0) {
        WRITE(writer, LAYER("keys", "concat", FROM("%s") "axis = 3; cached = %" PRId64 ";"), heads.key,
              cached);
        heads.key = "keys";
    }
    if (heads.is_latent) {
        write_columns(writer, heads.value, heads.key, 0, model->latent.kv_rank);
    } else if (cached > 0) {
        WRITE(writer, LAYER("values", "concat", FROM("%s") "axis = 3; cached = %" PRId64 ";"), heads.value,
              cached);
        heads.value = "values";
    }
    WRITE(writer, LAYER("scores", "matmul", FROM_TWO("%s", "%s") "transpose_b = true;"), heads.query,
          heads.key);
    if (model->caps_scores)
        WRITE(writer, LAYER("capped", "tanh", ""));
    WRITE(writer, LAYER("softmax", "softmax", "%s"), model->has_sinks ? "sinks = true;" : "");
    if (model->has_dropout)
        WRITE(writer, LAYER("dropout", "dropout", ""));
    WRITE(writer, LAYER("context", "matmul", FROM_TWO("%s", "%s")),
          model->has_dropout ? "dropout" : "softmax", heads.value);
    return "context";
}

/* A window to both sides of a query takes as long as one of the same size that ends at it. */
static const char *write_fused_core(struct writer *writer, struct heads heads, int64_t cached)
{
    const struct transformer *model = &writer->model;
    const int64_t window = writer->block.window;
    if (heads.is_latent)
        write_columns(writer, heads.value, heads.key, 0, model->latent.kv_rank);
    const bool is_causal = model->is_causal || (window > 0 && window < writer->tokens);
    WRITE(writer, LAYER("attention", "attention", "from = [\"%s\", \"%s\", \"%s\"]; %s %s %s %s %s"),
          heads.query, heads.key, heads.value, is_causal ? "causal = true;" : "",
          is_causal && window > 0 ? arena_printf(writer->arena, "window = %" PRId64 ";", window) : "",
          cached > 0 ? arena_printf(writer->arena, "cached = %" PRId64 ";", cached) : "",
          heads.is_latent ? "latent = true;" : "", model->has_sinks ? "sinks = true;" : "");
    return "attention";
}

const char *write_attention(struct writer *writer, const char *input)
{
    const struct transformer *model = &writer->model;
    /* A block with a window keeps only the keys that the new token sees. */
    const int64_t window = writer->block.window;
    const int64_t cached = window > 0 ? min_int64(writer->cached, window - 1) : writer->cached;
    if (model->latent.kv_rank > 0)
        write_latents(writer, input);
    const struct heads heads = model->latent.kv_rank == 0 ? write_ordinary_heads(writer, input)
                               : writer->cached > 0       ? write_absorbed_heads(writer)
                                                          : write_expanded_heads(writer);
    const char *core = (writer->is_plain ? write_plain_core : write_fused_core)(writer, heads, cached);
    if (heads.is_latent)
        write_for_each_head(writer, "value_up", core, model->latent.value_size);
    WRITE(writer, LAYER("by_token", "transpose", "order = [0, 3, 1, 2, 4];"));
    WRITE(writer, LAYER("merged", "flatten", "axis = 2;"));
    write_linear(writer, "out", NULL, model->hidden, model->has_out_bias, part_keys(writer, PART_OUT));
    return "out";
}
