/* Writes a transformer as the text of a workload, and parses that. Each layer is a kernel or a view. Each sum
 * names its branch first, so that it runs where the branch ends. */
#include "sim/workload/readers/transformer/transformer.h"

#include <assert.h>

#include "sim/workload/readers/transformer/check.h"
#include "sim/workload/readers/transformer/writer.h"

struct transformer transformer_gpt(void)
{
    return (struct transformer){.is_causal = true,
                                .has_qkv_bias = true,
                                .has_out_bias = true,
                                .has_ffn_bias = true,
                                .has_final_norm = true,
                                .is_tied = true};
}

static void write_block(struct writer *writer, const char *name)
{
    const struct transformer *model = &writer->model;
    const bool after = model->norms_after;
    WRITE(writer, "%s = { layers = (\n", name);
    const char *branch = write_attention(writer, write_norm_if(writer, !after, "norm1", "input"));
    branch = write_norm_if(writer, model->has_branch_norms, "out_norm", branch);
    WRITE(writer, LAYER("add1", "add", FROM_TWO("%s", "input")), branch);
    const char *normed =
        write_norm_if(writer, true, after ? "norm1" : "norm2", model->is_parallel ? "input" : "add1");
    branch = write_feed_forward(writer, normed);
    branch = write_norm_if(writer, model->has_branch_norms, "down_norm", branch);
    WRITE(writer, LAYER("add2", "add", FROM_TWO("%s", "%s")), branch, after ? "norm1" : "add1");
    write_norm_if(writer, after, "norm2", NULL);
    WRITE(writer, "); };\n");
}

/* Defines a block for each kind of layer, and returns the name of each layer's. */
static name_list write_blocks(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    struct table kinds = {0};
    name_list definitions = {0};
    name_list by_layer = {0};
    WRITE(writer, "blocks = {\n");
    for (int layer = 0; layer < model->layers; layer++) {
        const struct transformer_block block =
            model->blocks ? model->blocks[layer] : (struct transformer_block){model->window};
        const char *kind = arena_printf(writer->arena, "%" PRId64 " %d %d %u", block.window, block.is_dense,
                                        block.lacks_rotary, block.wide_parts);
        if (table_get_text(&kinds, kind) == NONE) {
            table_put_text(&kinds, writer->arena, kind, definitions.count);
            const char *name = layer == 0
                                   ? "transformer"
                                   : arena_printf(writer->arena, "transformer%d", definitions.count + 1);
            PUSH(writer->arena, &definitions, name);
            writer->block = block;
            write_block(writer, name);
        }
        assert(definitions.items);
        PUSH(writer->arena, &by_layer, definitions.items[table_get_text(&kinds, kind)]);
    }
    WRITE(writer, "};\n");
    return by_layer;
}

/* Returns the name of the last block. */
static const char *write_repeats(struct writer *writer, name_list blocks)
{
    bool are_alike = true;
    EACH (block, blocks)
        are_alike = are_alike && *block == blocks.items[0];
    if (are_alike) {
        WRITE(writer, "{ name = \"block\"; block = \"transformer\"; repeat = %d; },\n", blocks.count);
        return "block";
    }
    for (int layer = 0; layer < blocks.count; layer++)
        WRITE(writer, "{ name = \"block.%d\"; block = \"%s\"; },\n", layer, blocks.items[layer]);
    return arena_printf(writer->arena, "block.%d", blocks.count - 1);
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
    if (model->image[0] > 0)
        WRITE(writer,
              "inputs = ({ name = \"image\"; shape = [1, %" PRId64 ", %" PRId64 ", %" PRId64 "]; });\n",
              model->channels, model->image[0], model->image[1]);
    else
        WRITE(writer, "inputs = ({ name = \"tokens\"; shape = [1, %" PRId64 "]; });\n", writer->tokens);
    if (model->is_rotary && model->image[0] == 0)
        return;
    WRITE(writer, "weights = (\n");
    write_table_if(writer, true, "positions",
                   model->image[0] > 0 ? writer->tokens : model->positions + model->spare_positions);
    write_table_if(writer, model->image[0] > 0, "class_token", 1);
    write_table_if(writer, model->token_types > 0, "token_types", model->token_types);
    WRITE(writer, ");\n");
}

static void write_patches(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    const char *patch =
        arena_printf(writer->arena, "[%" PRId64 ", %" PRId64 "]", model->patch[0], model->patch[1]);
    WRITE(writer, LAYER("embed", "conv", "out = %" PRId64 "; kernel = %s; stride = %s; bias = true;"),
          model->hidden, patch, patch);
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
        write_linear(writer, "widen", NULL, model->hidden, false, "");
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

/* An unfused loss makes three more passes over the logits, as in Megatron-LM. */
static void write_logits(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    write_linear(writer, "head", NULL, model->vocabulary, false,
                 model->is_tied                 ? "share_weights = \"embed\";"
                 : model->quantisation.has_head ? quantised_keys(writer)
                                                : "");
    if (model->caps_logits)
        WRITE(writer, LAYER("capped", "tanh", ""));
    if (model->head == HEAD_LOSS && writer->kernels.loss == LOSS_UNFUSED)
        WRITE(writer, LAYER("cast", "map", "") LAYER("shifted", "map", "") LAYER("raised", "map", ""));
    if (model->head == HEAD_LOSS)
        WRITE(writer, LAYER("probabilities", "softmax", "") LAYER("loss", "reduce", "axes = -1;"));
}

static void write_head(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    const bool pools = model->head == HEAD_POOLER || model->head == HEAD_POOLED_CLASSES;
    if (model->embedding != model->hidden)
        write_linear(writer, "narrow", NULL, model->embedding, false, "");
    if (model->head == HEAD_LOGITS || model->head == HEAD_LOSS)
        write_logits(writer);
    if (pools || model->head == HEAD_CLASSES)
        WRITE(writer, LAYER("first", "slice", "axis = 1; end = 1;"));
    if (pools) {
        write_linear(writer, model->head == HEAD_POOLER ? "head" : "pooler", NULL, model->pooler, true, "");
        WRITE(writer, LAYER("pooled", "tanh", ""));
    }
    if (model->head >= HEAD_CLASSES)
        write_linear(writer, "head", NULL, model->classes, !model->lacks_class_bias, "");
}

static void write_network(struct writer *writer)
{
    const struct transformer *model = &writer->model;
    if (model->quantisation.cache_dtype)
        WRITE(writer, "cache_dtype = \"%s\";\n", model->quantisation.cache_dtype);
    write_declarations(writer);
    const name_list blocks = write_blocks(writer);
    WRITE(writer, "layers = (\n");
    if (model->image[0] > 0)
        write_patches(writer);
    else
        write_embedding(writer);
    write_norm_if(writer, model->has_embedding_norm, "embed_norm", NULL);
    const char *last = write_repeats(writer, blocks);
    const char *states = write_norm_if(writer, model->has_final_norm, "final_norm", last);
    write_head(writer);
    WRITE(writer, ");\n");
    if (model->head == HEAD_POOLER)
        WRITE(writer, "outputs = [\"%s\", \"pooled\"];\n", states);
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
    struct writer writer = {.model = *transformer,
                            .is_plain = translation->options.attention == ATTENTION_PLAIN,
                            .kernels = translation->options.kernels,
                            .arena = arena};
    if (translation->options.is_trained && writer.kernels.loss != LOSS_AS_WRITTEN &&
        transformer->head == HEAD_LOGITS)
        writer.model.head = HEAD_LOSS;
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
