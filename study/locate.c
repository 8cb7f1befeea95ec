#include "study/locate.h"

#include <string.h>
#include <sys/stat.h>

#include "sim/io/file.h"

const char *locate_file(name_resolver *resolve, const char *kind, const char **name, struct place place,
                        struct arena *arena, struct error *error)
{
    const char *beside = file_beside(place.file, *name, arena);
    if (!file_check_named(beside, place, error))
        return NULL;
    struct stat status;
    if (stat(beside, &status) == 0 && !S_ISDIR(status.st_mode))
        return *name = beside;
    if (!resolve || strchr(*name, '/')) {
        error_set_at(error, place, "there is no file %s; write a path from this file's folder", beside);
        return NULL;
    }
    const char *path = resolve(kind, *name, arena, error);
    if (!path)
        error_add_place(error, place);
    return path;
}

bool locate_node(const struct platform *platform, const char *name, struct place place, int *node,
                 struct error *error)
{
    *node = platform_find_node(platform, name);
    if (*node != NONE)
        return true;
    error_set_at(error, place, "%s has no node \"%s\"", platform->name, name);
    platform_suggest_node(platform, name, error);
    return false;
}
