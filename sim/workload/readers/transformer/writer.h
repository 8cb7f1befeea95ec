/* A transformer is written as the text of a workload, which is then parsed. These are the helpers that the
 * files of its parts share. */
#pragma once

#include <inttypes.h>

#include "sim/base/text.h"
#include "sim/workload/readers/transformer/transformer.h"

struct writer {
    struct transformer model; /* all its sizes are filled in */
    int64_t tokens, cached;   /* for one sample */
    struct transformer_kernels kernels;
    bool is_plain;
    struct transformer_block block; /* the one being written */
    text_builder text;
    struct arena *arena;
};

#define WRITE(writer, ...) text_printf(&(writer)->text, (writer)->arena, __VA_ARGS__)

/* Makes the printf format of a layer, whose other keys are `keys`. */
#define LAYER(name, op, keys) "{ name = \"" name "\"; op = \"" op "\"; " keys " },\n"
#define FROM(name) "from = \"" name "\"; "
#define FROM_TWO(first, second) "from = [\"" first "\", \"" second "\"]; "

/* Return the keys that give a product the model's quantisation, or "". */
const char *quantised_keys(const struct writer *writer);
const char *part_keys(const struct writer *writer, enum block_part part);

/* `from` is NULL for the layer before. `keys` are further keys. */
void write_linear(struct writer *writer, const char *name, const char *from, int64_t out, bool has_bias,
                  const char *keys);

/* Writes the model's kind of norm, which reads `from`. Returns `name`, or `from` if it is not wanted. */
const char *write_norm_if(struct writer *writer, bool is_wanted, const char *name, const char *from);

/* Write a branch of a block, which reads `input`. They return the name of its last layer. */
const char *write_attention(struct writer *writer, const char *input);
const char *write_feed_forward(struct writer *writer, const char *input);
