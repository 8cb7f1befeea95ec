/* Holds the table of formats, which are tried in order, and the helpers that their translations share. */
#include "sim/platform/readers/readers.h"

#include "sim/platform/readers/format.h"
#include "sim/platform/readers/stack_file.h"

static struct setting *translate_own(const struct platform_source *source)
{
    return setting_read_text(source->text, source->path, source->arena, source->error);
}

static const struct platform_format own_format = {.translate = translate_own};

static const struct platform_format *const formats[] = {
    &astra_format,
    &nvidia_format,
};

static const struct platform_format *recognise(const char *text)
{
    struct arena scratch = {0};
    const struct platform_format *format = &own_format;
    for (int i = 0; i < LENGTH(formats) && format == &own_format; i++)
        if (formats[i]->recognise(text, &scratch))
            format = formats[i];
    arena_free(&scratch);
    return format;
}

static bool read_gpu(struct platform_source *source, const struct platform_format *format, const char *gpu,
                     const char *folder)
{
    if (!format->takes_gpu)
        return FAIL_AT(source->error, (struct place){OPTION("gpu")}, "%s names its own designs; leave it out",
                       source->path);
    source->chip = chip_read(gpu, folder, source->arena, source->error);
    return source->chip != NULL;
}

static const char *design_folder(const char *path, const struct platform_options *options,
                                 struct arena *arena)
{
    return options->design_folder ? options->design_folder : file_beside(path, "designs", arena);
}

static struct setting *supply(struct setting *root, const char *path, const struct platform_options *options,
                              struct arena *arena, struct error *error)
{
    const char *stacks = options->stack_folder ? options->stack_folder : file_beside(path, "stacks", arena);
    return root && chips_supply(root, design_folder(path, options, arena), arena, error) &&
                   stack_supply(root, options->stack, stacks, arena, error)
               ? root
               : NULL;
}

struct setting *platform_translate(const char *path, const struct platform_options *options,
                                   struct arena *arena, struct error *error)
{
    const struct platform_options chosen = options ? *options : (struct platform_options){0};
    struct file_text text;
    if (!file_read_text(path, &text, arena, error))
        return NULL;
    struct platform_source source = {
        .path = arena_text(arena, path), .text = text.bytes, .arena = arena, .error = error};
    const struct platform_format *format = recognise(source.text);
    if (chosen.gpu && !read_gpu(&source, format, chosen.gpu, design_folder(path, &chosen, arena)))
        return NULL;
    return supply(format->translate(&source), path, &chosen, arena, error);
}

struct setting *platform_complete(struct setting *root, const struct platform_options *options,
                                  struct arena *arena, struct error *error)
{
    if (!root)
        return NULL;
    struct platform_source source = {.path = root->place.file, .arena = arena, .error = error};
    return options->gpu && !read_gpu(&source, &own_format, options->gpu, NULL)
               ? NULL
               : supply(root, source.path, options, arena, error);
}

struct setting *machine_add_entry(struct setting *root, const char *section, struct arena *arena)
{
    struct setting *list = setting_find(root, section);
    return setting_add(list ? list : setting_add(root, section, SETTING_LIST, arena), NULL, SETTING_GROUP,
                       arena);
}

struct setting *machine_start(const struct platform_source *source, const struct chip *chip,
                              const char *prefix, int64_t count)
{
    struct arena *arena = source->arena;
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    root->place.file = source->path;
    setting_add_copy(setting_add(root, "designs", SETTING_LIST, arena), NULL, chip->design, arena);
    struct setting *entry = machine_add_entry(root, "accelerators", arena);
    setting_add_text(entry, "name", prefix, arena);
    setting_add_integer(entry, "count", count, arena);
    setting_add_copy(entry, "memory", chip->memory, arena);
    setting_add_text(entry, "design", chip->name, arena);
    return root;
}
