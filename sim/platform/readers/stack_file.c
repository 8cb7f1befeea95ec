/* A key `stack` that is no text is left for the stack's reader. */
#include "sim/platform/readers/stack_file.h"

#include "sim/io/file.h"
#include "sim/platform/readers/folder.h"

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
    const struct setting *file = path ? setting_read_file(path, arena, error) : NULL;
    if (!file)
        return false;
    struct setting *stack = setting_add_copy(root, "stack", file, arena);
    if (!setting_find(stack, "name"))
        setting_add_text(stack, "name", file_stem(path, arena), arena);
    if (chosen)
        setting_add_bool(stack, "inference", true, arena);
    return true;
}
