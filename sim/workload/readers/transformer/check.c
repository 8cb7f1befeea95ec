/* Checks a transformer's sizes. Each is held to 2^30, so no product of two overflows while the network is
 * written. The workload's reader checks the rest. */
#include "sim/workload/readers/transformer/check.h"

#include <inttypes.h>

#include "sim/base/number.h"

enum { MOST_SIZE = 1 << 30, USUAL_SEQUENCE = 2048 };

static struct place place_of(const struct transformer *model, const char *key, struct place whole)
{
    return model->short_form ? setting_place(model->short_form, key) : whole;
}

static bool check_sizes(const struct transformer *model, struct place place, struct error *error)
{
    const bool reads_image = model->image[0] > 0;
    const bool is_latent = model->latent.kv_rank > 0;
    const struct {
        const char *what;
        int64_t size, least, most;
        const char *key; /* its key in the short form, if it has one */
    } sizes[] = {
        {"number of layers", model->layers, 1, MOST_BLOCKS, "layers"},
        {"hidden size", model->hidden, 1, MOST_SIZE, "hidden"},
        {"number of heads", model->heads, 1, MOST_SIZE, "heads"},
        {"number of key heads", model->kv_heads, 0, MOST_SIZE, "kv_heads"},
        {"head size", model->head_size, 0, MOST_SIZE, "head_size"},
        {"feed-forward size", model->ffn, 0, MOST_SIZE, "ffn"},
        {"vocabulary", model->vocabulary, !reads_image, MOST_SIZE, "vocabulary"},
        {"number of positions", model->positions, !reads_image, MOST_SIZE, "positions"},
        {"number of spare positions", model->spare_positions, 0, MOST_SIZE},
        {"embedding size", model->embedding, 0, MOST_SIZE},
        {"image height", model->image[0], 0, MOST_SIZE},
        {"image width", model->image[1], reads_image, MOST_SIZE},
        {"patch height", model->patch[0], reads_image, reads_image ? model->image[0] : MOST_SIZE},
        {"patch width", model->patch[1], reads_image, reads_image ? model->image[1] : MOST_SIZE},
        {"number of channels", model->channels, reads_image, MOST_SIZE},
        {"window", model->window, 0, MOST_SIZE, "window"},
        {"number of token types", model->token_types, 0, MOST_SIZE, "token_types"},
        {"number of experts", model->experts, 0, MOST_SIZE, "experts"},
        {"number of experts a token", model->top, model->experts > 0, model->experts, "top"},
        {"experts' feed-forward size", model->expert_ffn, 0, MOST_SIZE},
        {"shared feed-forward size", model->shared_ffn, 0, MOST_SIZE},
        {"rank of the keys and values", model->latent.kv_rank, 0, MOST_SIZE},
        {"rank of the queries", model->latent.query_rank, 0, MOST_SIZE},
        {"size of a key's plain part", model->latent.plain_size, is_latent, MOST_SIZE},
        {"size of a key's rotary part", model->latent.rotary_size, is_latent, MOST_SIZE},
        {"size of a value", model->latent.value_size, is_latent, MOST_SIZE},
        {"number of classes", model->classes, model->head >= HEAD_CLASSES, MOST_SIZE},
        {"pooler size", model->pooler, 0, MOST_SIZE},
    };
    if (model->top > 0 && model->experts == 0)
        return FAIL_AT(error, place_of(model, "top", place),
                       "there are no experts; add `experts`, or leave `top` out");
    for (int i = 0; i < LENGTH(sizes); i++)
        if (sizes[i].size < sizes[i].least || sizes[i].size > sizes[i].most)
            return FAIL_AT(error, place_of(model, sizes[i].key, place),
                           "the %s is %" PRId64 "; write %" PRId64 " to %" PRId64, sizes[i].what,
                           sizes[i].size, sizes[i].least, sizes[i].most);
    return true;
}

static bool check_parts(const struct transformer *model, struct place place, struct error *error)
{
    if (model->image[0] > 0 && (model->head == HEAD_LOGITS || model->head == HEAD_LOSS))
        return FAIL_AT(error, place,
                       "a model of images has no vocabulary; give it a pooler or classes as its head");
    if (model->window > 0 && !model->is_causal && !model->blocks)
        return FAIL_AT(error, place_of(model, "window", place),
                       "a window ends at its query; make the model causal, or leave the window out");
    if (model->token_types > 0 && (model->is_rotary || model->image[0] > 0))
        return FAIL_AT(error, place_of(model, "token_types", place),
                       "token types go with tokens and learned positions; leave them out");
    return true;
}

bool transformer_complete(struct transformer *model, struct place place, struct error *error)
{
    if (!check_sizes(model, place, error) || !check_parts(model, place, error))
        return false;
    if (model->head_size == 0 && model->latent.kv_rank == 0 && model->hidden % model->heads != 0)
        return FAIL_AT(error, place_of(model, "heads", place),
                       "%" PRId64 " heads do not divide the hidden size %" PRId64 "; write a divisor",
                       model->heads, model->hidden);
    model->head_size = model->head_size > 0 ? model->head_size : model->hidden / model->heads;
    model->kv_heads = model->kv_heads > 0 ? model->kv_heads : model->heads;
    model->ffn = model->ffn > 0 ? model->ffn : 4 * model->hidden;
    model->expert_ffn = model->expert_ffn > 0 ? model->expert_ffn : model->ffn;
    model->pooler = model->pooler > 0 ? model->pooler : model->hidden;
    model->embedding = model->embedding > 0 ? model->embedding : model->hidden;
    return model->heads % model->kv_heads == 0 ||
           FAIL_AT(error, place_of(model, "kv_heads", place),
                   "%" PRId64 " key heads do not divide %" PRId64 " heads; write a divisor", model->kv_heads,
                   model->heads);
}

bool transformer_count_tokens(const struct transformer *model, struct place place,
                              struct translation *translation, int64_t *tokens, int64_t *cached)
{
    const struct workload_options *options = &translation->options;
    if (options->decodes && (!model->is_causal || model->image[0] > 0))
        return FAIL_AT(translation->error, place,
                       "an encoder makes no tokens; leave " OPTION("decode") " out");
    if (model->image[0] > 0) {
        *tokens = (model->image[0] / model->patch[0]) * (model->image[1] / model->patch[1]) + 1;
        return options->sequence == 0 ||
               FAIL_AT(translation->error, place,
                       "the image and its patches set the sequence; leave " OPTION("seq") " out");
    }
    const int64_t room = model->positions - options->decodes;
    const int64_t sequence = options->sequence > 0 ? options->sequence : min_int64(room, USUAL_SEQUENCE);
    const int64_t most = model->is_rotary ? MOST_SIZE : room;
    if (sequence > most)
        return FAIL_AT(translation->error, place,
                       "the model has no position for token %" PRId64 "; write " OPTION("seq") " %" PRId64
                                                                                               " or less",
                       most + options->decodes + 1, most);
    if (options->sequence == 0)
        notes_add(&translation->notes, translation->arena,
                  "%" PRId64 " %stokens a sample; " OPTION("seq") " changes that", sequence,
                  options->decodes ? "cached " : "");
    *tokens = options->decodes ? 1 : sequence;
    *cached = options->decodes ? sequence : 0;
    return true;
}
