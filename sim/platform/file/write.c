/* Once included files and shipped designs are merged in, the only paths left are those of designs' tables. */
#include "sim/platform/file/write.h"

#include "sim/io/file.h"

const struct setting *platform_settings_for(const struct setting *root, const char *path, struct arena *arena)
{
    struct setting *copy = setting_add_copy(NULL, NULL, root, arena);
    const setting_list designs = setting_items(setting_find(copy, "designs"), arena);
    EACH (design, designs) {
        struct setting *file = setting_find(*design, "file");
        if (file && file->type == SETTING_TEXT && file->text[0] != '/')
            file->text = file_as_seen_from(path, file_named_at(file->place, file->text, arena), arena);
    }
    return copy;
}
