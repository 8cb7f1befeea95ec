/* A key `stack` that is no text is left for the stack's reader. */
#include "sim/platform/readers/stack_file.h"

#include <string.h>

#include "sim/io/file.h"
#include "sim/platform/readers/folder.h"

/* Every key of a stack is optional, so a file that lost its contents would pass for one with no costs. */
static const struct setting *read_stack_file(const char *path, struct arena *arena, struct error *error)
{
    struct file_text text;
    if (!file_read_text(path, &text, arena, error))
        return NULL;
    if (text.bytes[strspn(text.bytes, " \t\n")])
        return setting_read_text(text.bytes, path, arena, error);
    error_set_at(error, (struct place){path},
                 "the file is empty; for no software costs, name the stack \"none\"");
    return NULL;
}

bool stack_supply(struct setting *root, const char *chosen, const char *folder, struct arena *arena,
                  struct error *error)
{
    const struct setting *named = setting_find(root, "stack");
    if (!chosen && (!named || named->type != SETTING_TEXT))
        return true;
    const struct place place =
        chosen ? (struct place){arena_printf(arena, OPTION("stack") " %s", chosen)} : named->place;
    const char *name = chosen ? chosen : named->text;
    const char *path = folder_find(folder, "stack", name, chosen ? name : file_named_at(place, name, arena),
                                   place, arena, error);
    const struct setting *file = path ? read_stack_file(path, arena, error) : NULL;
    if (!file)
        return false;
    struct setting *stack = setting_add_copy(root, "stack", file, arena);
    if (!setting_find(stack, "name"))
        setting_add_text(stack, "name", file_stem(path, arena), arena);
    if (chosen)
        setting_add_bool(stack, "inference", true, arena);
    return true;
}
