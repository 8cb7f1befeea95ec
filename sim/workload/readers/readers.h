/* Reads a workload file of any format. The format is recognised by its first bytes and translated into the
 * settings of our own, whose reader does all further checks. A new format is one file and one row in
 * readers.c. */
#pragma once

#include "sim/io/file.h"
#include "sim/workload/workload.h"

struct translation {
    const char *path;
    struct workload_options options;
    struct file_text text; /* the whole file, decoded; only for a format that `is_text` */
    name_list notes;       /* in `arena` */
    struct arena *arena;
    struct error *error;
};

struct format {
    /* `start` is at most the first 64 KiB, not decoded, so it may hold NULs and end anywhere. A pipe can be
     * read only once, so there it is the whole decoded text. */
    bool (*recognise)(struct file_text start, struct arena *scratch);
    struct setting *(*translate)(struct translation *translation);
    bool is_text;        /* if not, `translate` opens the path itself */
    bool is_profile;     /* it takes the option `profile_batch` */
    bool has_symbols;    /* it takes `sizes` */
    bool is_transformer; /* it takes `sequence`, `decodes` and `attention` */
};

extern const struct format onnx_format;
extern const struct format huggingface_format;
extern const struct format pipedream_format;
extern const struct format scalesim_format;

/* The caller sets `path`, `options`, `arena` and `error`. A file of no known format is taken for our own. */
struct setting *translate_workload(struct translation *translation);

/* Builds the workload from a translation's result, with its options and notes. Returns NULL if `root` is. */
struct workload *workload_from_translation(struct setting *root, struct translation *translation);
