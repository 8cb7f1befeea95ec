/* Lists a folder's files with glob. */
#include "sim/platform/readers/folder.h"

#include <glob.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/io/file.h"

name_list folder_names(const char *folder, struct arena *arena)
{
    text_builder pattern = {0};
    for (const char *letter = folder; *letter; letter++)
        text_printf(&pattern, arena, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    text_add(&pattern, arena, "/*.cfg");
    name_list names = {0};
    glob_t found = {0};
    if (glob(text_finish(&pattern, arena), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(arena, &names, file_stem(found.gl_pathv[i], arena));
    globfree(&found);
    return names;
}

const char *folder_path(const char *folder, const char *name, struct arena *arena)
{
    return arena_printf(arena, "%s/%s.cfg", folder, name);
}

const char *folder_find(const char *folder, const char *noun, const char *name, const char *own_path,
                        struct place place, struct arena *arena, struct error *error)
{
    name_list known = folder_names(folder, arena);
    EACH (shipped, known)
        if (strcasecmp(*shipped, name) == 0)
            return folder_path(folder, *shipped, arena);
    if (strchr(name, '/') || access(own_path, F_OK) == 0)
        return own_path;
    error_set_at(error, place, "no file and no shipped %s has this name", noun);
    if (known.count > 0)
        names_suggest(error, name, known.items, known.count);
    else
        error_append(error, ", and %s holds none; give the path of a %s's file", folder, noun);
    return NULL;
}
