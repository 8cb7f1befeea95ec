/* Writes a transformer as the text of a workload, with one repeated block, and parses that. Each layer is a
 * kernel or a view. Each sum names its branch first, so that it runs where the branch ends. Columns that
 * belong together are neighbours, so that tensor parallelism needs no traffic but its reductions. */
#include "sim/workload/readers/transformer/transformer.h"

#include <inttypes.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/workload/readers/transformer/check.h"

struct writer {
    struct transformer model; /* all its sizes are filled in */
    int64_t tokens, cached;   /* for one sample */
    bool is_plain;
    text_builder text;
    struct arena *arena;
};

#define WRITE(writer, ...) text_printf(&(writer)->text, (writer)->arena, __VA_ARGS__)

/* Makes the printf format of a layer, whose other keys are `keys`. */
#define LAYER(name, op, keys) "{ name = \"" name "\"; op = \"" op "\"; " keys " },\n"
#define FROM(name) "from = \"" name "\"; "
#define FROM_TWO(first, second) "from = [\"" first "\", \"" second "\"]; "

struct transformer transformer_gpt(void)
{
    return (struct transformer){.is_causal = true,
                                .has_qkv_bias = true,
                                .has_out_bias = true,
                                .has_ffn_bias = true,
                                .has_final_norm = true,
                                .is_tied = true};
}

static void write_linear(struct writer *writer, const char *name, int64_t out, bool has_bias)
{
    WRITE(writer, LAYER("%s", "linear", "out = %" PRId64 "; %s"), name, out, has_bias ? "bias = true;" : "");
}

static const char *norm_keys(const struct writer *writer)
{
    static const char *const keys[] = {
        [TRANSFORMER_LAYER_NORM] = "kind = \"layer\";",
        [TRANSFORMER_RMS_NORM] = "kind = \"rms\";",
        [TRANSFORMER_BARE_NORM] = "kind = \"layer\"; scale = false; shift = false;",
    };
    return keys[writer->model.norm];
}

static void write_norm_if(struct writer *writer, bool is_wanted, const char *name)
{
    if (is_wanted)
        WRITE(writer, LAYER("%s", "norm", "%s"), name, norm_keys(writer));
}

/* Writes the query, key or value. Returns the name of the layer that gives it. */
static const char *write_part(struct writer *writer, const char *part, bool has_norm)
{
    const struct transformer *model = &writer->model;
    WRITE(
        writer,
        LAYER("%s", "split_heads", FROM("%s") "part = \"%s\"; heads = %" PRId64 "; kv_heads = %" PRId64 ";"),
        part, model->is_rotary ? "rotary" : "qkv", part, model->heads, model->kv_heads);
    const char *name = has_norm ? arena_printf(writer->arena, "%s_norm", part) : part;
    write_norm_if(writer, has_norm, name);
    return name;
}

static void write_plain_attention(struct writer *writer, const char *query, const char *key,
                                  const char *value)
{
    if (writer->cached > 0) {
        WRITE(writer, LAYER("keys", "concat", FROM("%s") "axis = 3; cached = \"$cached\";"), key);
        WRITE(writer, LAYER("values", "concat", FROM("%s") "axis = 3; cached = \"$cached\";"), value);
        key = "keys";
        value = "values";
    }
    WRITE(writer, LAYER("scores", "matmul", FROM_TWO("%s", "%s") "transpose_b = true;"), query, key);
    WRITE(writer, LAYER("softmax", "softmax", ""));
    if (writer->model.has_dropout)
        WRITE(writer, LAYER("dropout", "dropout", ""));
    WRITE(writer, LAYER("context", "matmul", FROM_TWO("%s", "%s")),
          writer->model.has_dropout ? "dropout" : "softmax", value);
}

static void write_attention(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    write_linear(writer, "qkv", (model->heads + 2 * model->kv_heads) * model->head_size, model->has_qkv_bias);
    if (model->is_rotary)
        WRITE(writer, LAYER("rotary", "map", "function = \"rotary\";"));
    const char *query = write_part(writer, "query", model->has_head_norms);
    const char *key = write_part(writer, "key", model->has_head_norms);
    const char *value = write_part(writer, "value", false);
    if (writer->is_plain)
        write_plain_attention(writer, query, key, value);
    else
        WRITE(writer, LAYER("attention", "attention", "from = [\"%s\", \"%s\", \"%s\"]; %s %s %s"), query,
              key, value, model->is_causal ? "causal = true;" : "",
              model->window > 0 ? "window = \"$window\";" : "",
              writer->cached > 0 ? "cached = \"$cached\";" : "");
    WRITE(writer, LAYER("by_token", "transpose", "order = [0, 3, 1, 2, 4];"));
    WRITE(writer, LAYER("merged", "flatten", "axis = 2;"));
    write_linear(writer, "out", model->hidden, model->has_out_bias);
}

/* Returns the name of the last layer that it writes. */
static const char *write_feed_forward(struct writer *writer, const char *input)
{
    static const char *const activations[] = {"gelu", "relu", "silu"};
    const struct transformer *model = &writer->model;
    if (model->experts > 0) {
        write_linear(writer, "router", model->experts, false);
        WRITE(writer, LAYER("choice", "softmax", ""));
        WRITE(writer,
              LAYER("experts", "experts",
                    FROM_TWO("%s", "choice") "inner = %" PRId64 "; top = %" PRId64 "; %s"),
              input, model->ffn, model->top, model->is_gated ? "gated = true;" : "");
        return "experts";
    }
    write_linear(writer, "up", model->ffn * (model->is_gated ? 2 : 1), model->has_ffn_bias);
    if (model->is_gated)
        WRITE(writer, LAYER("act", "glu", "function = \"%s\";"), activations[model->activation]);
    else
        WRITE(writer, LAYER("act", "%s", ""), activations[model->activation]);
    write_linear(writer, "down", model->hidden, model->has_ffn_bias);
    return "down";
}

/* A layer with a window keeps only the keys that the new token sees. */
static int64_t cached_under(const struct writer *writer, int64_t window)
{
    return window > 0 ? min_int64(writer->cached, window - 1) : writer->cached;
}

static void write_block(struct writer *writer)
{
    const int64_t window = writer->model.window;
    const bool after = writer->model.norms_after;
    WRITE(writer, "blocks = { transformer = {\n");
    if (window > 0 || writer->cached > 0)
        WRITE(writer, "parameters = { window = %" PRId64 "; cached = %" PRId64 "; };\n", window,
              cached_under(writer, window));
    WRITE(writer, "layers = (\n");
    write_norm_if(writer, !after, "norm1");
    write_attention(writer);
    WRITE(writer, LAYER("add1", "add", FROM_TWO("out", "input")));
    write_norm_if(writer, true, after ? "norm1" : "norm2");
    const char *branch = write_feed_forward(writer, after ? "norm1" : "norm2");
    WRITE(writer, LAYER("add2", "add", FROM_TWO("%s", "%s")), branch, after ? "norm1" : "add1");
    write_norm_if(writer, after, "norm2");
    WRITE(writer, "); }; };\n");
}

static void write_repeats(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    WRITE(writer, "{ name = \"block\"; block = \"transformer\"; repeat = %" PRId64 ";", model->layers);
    if (model->window > 0 && model->full_layers > 0) {
        WRITE(writer, "each = { window = [");
        for (int layer = 0; layer < model->layers; layer++)
            WRITE(writer, "%" PRId64 ",", layer < model->full_layers ? 0 : model->window);
        WRITE(writer, "]; cached = [");
        for (int layer = 0; layer < model->layers; layer++)
            WRITE(writer, "%" PRId64 ",",
                  cached_under(writer, layer < model->full_layers ? 0 : model->window));
        WRITE(writer, "]; };");
    }
    WRITE(writer, "},\n");
}

static void write_table_if(struct writer *writer, bool is_wanted, const char *name, int64_t rows)
{
    if (is_wanted)
        WRITE(writer, "{ name = \"%s\"; shape = [%" PRId64 ", %" PRId64 "]; },\n", name, rows,
              writer->model.hidden);
}

static void write_declarations(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    if (model->image > 0)
        WRITE(writer,
              "inputs = ({ name = \"image\"; shape = [1, %" PRId64 ", %" PRId64 ", %" PRId64 "]; });\n",
              model->channels, model->image, model->image);
    else
        WRITE(writer, "inputs = ({ name = \"tokens\"; shape = [1, %" PRId64 "]; });\n", writer->tokens);
    if (model->is_rotary && model->image == 0)
        return;
    WRITE(writer, "weights = (\n");
    write_table_if(writer, true, "positions",
                   model->image > 0 ? writer->tokens : model->positions + model->spare_positions);
    write_table_if(writer, model->image > 0, "class_token", 1);
    write_table_if(writer, model->token_types > 0, "token_types", model->token_types);
    WRITE(writer, ");\n");
}

static void write_patches(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    WRITE(
        writer,
        LAYER("embed", "conv", "out = %" PRId64 "; kernel = %" PRId64 "; stride = %" PRId64 "; bias = true;"),
        model->hidden, model->patch, model->patch);
    WRITE(writer, LAYER("patches", "flatten", "axis = 2;"));
    WRITE(writer, LAYER("by_patch", "transpose", "order = [0, 2, 1];"));
    WRITE(writer, LAYER("with_class", "pad", "pad = [0, 1, 0, 0, 0, 0];"));
    WRITE(writer, LAYER("embedded", "add", "from = [\"with_class\", \"positions\", \"class_token\"];"));
}

/* Every token is taken to be of the first token type. */
static void write_embedding(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    const bool projects = model->embedding != model->hidden;
    WRITE(writer, LAYER("embed", "embedding", "count = %" PRId64 "; out = %" PRId64 ";"), model->vocabulary,
          model->embedding);
    if (projects)
        write_linear(writer, "widen", model->hidden, false);
    if (model->is_rotary)
        return;
    const int64_t first = model->spare_positions + writer->cached;
    WRITE(writer,
          LAYER("position", "slice", FROM("positions") "axis = 0; begin = %" PRId64 "; end = %" PRId64 ";"),
          first, first + writer->tokens);
    if (model->token_types > 0)
        WRITE(writer, LAYER("token_type", "slice", FROM("token_types") "axis = 0; end = 1;"));
    WRITE(writer, LAYER("embedded", "add", "from = [\"%s\", \"position\"%s];"), projects ? "widen" : "embed",
          model->token_types > 0 ? ", \"token_type\"" : "");
}

static void write_logits(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    if (model->embedding != model->hidden)
        write_linear(writer, "narrow", model->embedding, false);
    WRITE(writer, LAYER("head", "linear", "out = %" PRId64 "; %s"), model->vocabulary,
          model->is_tied ? "share_weights = \"embed\";" : "");
    if (model->head == HEAD_LOSS && model->is_loss_unfused)
        WRITE(writer, LAYER("cast", "map", "") LAYER("shifted", "map", "") LAYER("raised", "map", ""));
    if (model->head == HEAD_LOSS)
        WRITE(writer, LAYER("probabilities", "softmax", "") LAYER("loss", "reduce", "axes = -1;"));
    WRITE(writer, ");\n");
}

/* Writes a head that reads the first token. With a pooler, the states of all tokens are an output too. */
static void write_first_token_head(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    WRITE(writer, LAYER("first", "slice", "axis = 1; end = 1;"));
    write_linear(writer, "head", model->head == HEAD_POOLER ? model->hidden : model->classes, true);
    if (model->head == HEAD_POOLER)
        WRITE(writer, LAYER("pooled", "tanh", "") ");\noutputs = [\"%s\", \"pooled\"];\n",
              model->has_final_norm ? "final_norm" : "block");
    else
        WRITE(writer, ");\n");
}

static void write_network(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    write_declarations(writer);
    write_block(writer);
    WRITE(writer, "layers = (\n");
    if (model->image > 0)
        write_patches(writer);
    else
        write_embedding(writer);
    write_norm_if(writer, model->has_embedding_norm, "embed_norm");
    write_repeats(writer);
    write_norm_if(writer, model->has_final_norm, "final_norm");
    if (model->head == HEAD_LOGITS || model->head == HEAD_LOSS)
        write_logits(writer);
    else
        write_first_token_head(writer);
}

static void place_all(struct setting *setting, struct place place)
{
    setting->place = place;
    EACH (child, setting->children)
        place_all(*child, place);
}

struct setting *transformer_settings(const struct transformer *transformer, struct place place,
                                     struct translation *translation)
{
    struct arena *arena = translation->arena;
    struct writer writer = {
        .model = *transformer, .is_plain = translation->options.attention == ATTENTION_PLAIN, .arena = arena};
    if (!transformer_complete(&writer.model, place, translation->error) ||
        !transformer_count_tokens(&writer.model, place, translation, &writer.tokens, &writer.cached))
        return NULL;
    write_network(&writer);
    const struct setting *network =
        setting_read_text(text_finish(&writer.text, arena), "transformer", arena, translation->error);
    if (!network)
        return NULL;
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    if (transformer->name)
        setting_add_text(root, "name", transformer->name, arena);
    if (transformer->dtype)
        setting_add_text(root, "dtype", transformer->dtype, arena);
    EACH (child, network->children)
        PUSH(arena, &root->children, *child);
    place_all(root, (struct place){place.file ? arena_text(arena, place.file) : NULL, place.line});
    return root;
}
