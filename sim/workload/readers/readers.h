/* The formats of workload files. Each is recognised by its first bytes and translated into the tree of our
 * own format, whose reader does all further checks. A new format is one file and one row in readers.c. */
#pragma once

#include "sim/io/file.h"
#include "sim/workload/workload.h"

struct translation {
    const char *path;
    struct workload_options options;
    struct file_text text; /* the whole file, decoded; only for a format that `is_text` */
    const char *note;      /* a format may say here what it had to assume */
    struct arena *arena;
    struct error *error;
};

struct format {
    /* `start` is at most the first 64 KiB, as saved: it may hold NULs and end anywhere. Of a pipe, which can
     * be read only once and only as text, it is the decoded text. */
    bool (*recognise)(struct file_text start, struct arena *scratch);
    struct setting *(*translate)(struct translation *translation);
    bool is_text;        /* if not, `translate` opens the path itself */
    bool is_profile;     /* whether `profile_batch` means anything to it */
    bool has_symbols;    /* likewise `sizes` */
    bool is_transformer; /* likewise `sequence`, `decodes` and `attention` */
};

extern const struct format onnx_format;
extern const struct format huggingface_format;
extern const struct format pipedream_format;
extern const struct format scalesim_format;

/* Needs `path`, `options`, `arena` and `error`. A file that no format recognises is taken for our own. */
struct setting *translate_workload(struct translation *translation);
