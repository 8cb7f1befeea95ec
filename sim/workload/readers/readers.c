/* Picks a file's format from its first bytes, so that a large or binary file is never loaded to be looked
 * at. */
#include "sim/workload/readers/readers.h"

#include "sim/workload/readers/transformer/transformer.h"

enum { START_BYTES = 64 << 10 };

static bool lacks_transformer_options(const struct translation *translation)
{
    const struct workload_options *options = &translation->options;
    return (options->sequence == 0 && !options->decodes && options->attention == ATTENTION_USUAL) ||
           FAIL(translation->error, ERROR_INPUT,
                OPTION("seq") ", " OPTION("decode") " and " OPTION(
                    "attention") " are for a transformer's configuration, and %s is none; "
                                 "leave them out",
                translation->path);
}

static struct setting *translate_own(struct translation *translation)
{
    struct setting *root =
        setting_read_text(translation->text.bytes, translation->path, translation->arena, translation->error);
    if (root && setting_find(root, "transformer"))
        return transformer_expand(root, translation);
    return root && lacks_transformer_options(translation) ? root : NULL;
}

static const struct format own_format = {.translate = translate_own, .is_text = true, .is_transformer = true};

static const struct format *const formats[] = {
    &onnx_format,
    &huggingface_format,
    &pipedream_format,
    &scalesim_format,
};

static const struct format *recognise(struct file_text start, struct arena *scratch)
{
    for (int i = 0; i < LENGTH(formats); i++)
        if (formats[i]->recognise(start, scratch))
            return formats[i];
    return &own_format;
}

static bool takes_options(const struct format *format, const struct translation *translation)
{
    const struct workload_options *options = &translation->options;
    const char *path = translation->path;
    if (options->profile_batch > 0 && !format->is_profile)
        return FAIL_AT(translation->error, (struct place){OPTION("profile_batch")},
                       "%s is not a profile and states its own batch; use " OPTION("batch") " to change it",
                       path);
    if (options->sizes.count > 0 && !format->has_symbols)
        return FAIL_AT(translation->error, (struct place){OPTION("dim")},
                       "%s is no ONNX model and has no symbolic sizes; leave it out", path);
    return format->is_transformer || lacks_transformer_options(translation);
}

static struct setting *read_and_translate(struct translation *translation, struct arena *scratch)
{
    const char *path = translation->path;
    struct file_text start;
    const bool is_regular = file_read_start(path, START_BYTES, &start, scratch);
    if (!is_regular && !file_read_text(path, &translation->text, scratch, translation->error))
        return NULL;
    const struct format *format = recognise(is_regular ? start : translation->text, scratch);
    if (is_regular && format->is_text &&
        !file_read_text(path, &translation->text, scratch, translation->error))
        return NULL;
    return takes_options(format, translation) ? format->translate(translation) : NULL;
}

struct setting *translate_workload(struct translation *translation)
{
    struct arena scratch = {0};
    struct setting *root = read_and_translate(translation, &scratch);
    translation->text = (struct file_text){0};
    arena_free(&scratch);
    return root;
}
