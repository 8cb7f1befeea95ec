/* A kind's folder is listed, and a file's name is its stem, so shipping one more needs no code. */
#include "study/shipped.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/io/file.h"
#include "sim/io/names.h"

enum { MOST_SUMMARY_LINES = 3 };

const struct shipped_shelf shipped_shelves[SHIPPED_KIND_COUNT] = {
    [SHIPPED_PLATFORMS] = {"platforms", "platform", "Platforms", "platforms"},
    [SHIPPED_DESIGNS] = {"designs", "design", "Designs", "platforms/designs"},
    [SHIPPED_STACKS] = {"stacks", "stack", "Stacks", "platforms/stacks"},
    [SHIPPED_WORKLOADS] = {"workloads", "workload", "Workloads", "workloads"},
    [SHIPPED_EXPERIMENTS] = {"experiments", "experiment", "Experiments", "results"},
    [SHIPPED_RUNS] = {"runs", "table of runs", "Tables of runs", "results/runs"},
};

/* NULL unless the program is installed. Links to the program are followed, so the prefix may be moved. */
static const char *installed_folder(struct arena *arena)
{
    char program[PATH_MAX], folder[PATH_MAX];
    if (!realpath("/proc/self/exe", program) ||
        !realpath(file_beside(program, "../share/marsim", arena), folder))
        return NULL;
    return arena_text(arena, folder);
}

const char *shipped_root(struct arena *arena)
{
    const char *folder = getenv("MARSIM_DATA_DIR");
    if (!folder || !*folder)
        folder = installed_folder(arena);
    return folder ? folder : MARSIM_DATA_DIR;
}

const char *shipped_folder(enum shipped_kind kind, struct arena *arena)
{
    return arena_printf(arena, "%s/%s", shipped_root(arena), shipped_shelves[kind].folder);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

name_list shipped_files(enum shipped_kind kind, struct arena *arena)
{
    const char *folder = shipped_folder(kind, arena);
    name_list paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(arena, "%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.' && is_file(path))
            PUSH(arena, &paths, path);
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

static const char *find_shipped(enum shipped_kind kind, const char *name, struct place place,
                                struct arena *arena, struct error *error)
{
    const name_list paths = shipped_files(kind, arena);
    name_list known = {0};
    EACH (path, paths) {
        const char *stem = file_stem(*path, arena);
        if (strcmp(stem, name) == 0)
            return *path;
        PUSH(arena, &known, stem);
    }
    error_set_at(error, place, "%s: no file and no shipped %s has this name", name,
                 shipped_shelves[kind].noun);
    if (known.count > 0)
        names_suggest(error, name, known.items, known.count);
    else
        error_append(error, ", and %s holds none; set MARSIM_DATA_DIR to the folder that holds %s/",
                     shipped_folder(kind, arena), shipped_shelves[kind].folder);
    return NULL;
}

const char *name_from_here(const char *name, struct place place, struct arena *arena)
{
    const char *beside = place.file ? file_beside(place.file, name, arena) : name;
    return is_file(beside) ? beside : name;
}

const char *locate_file(enum shipped_kind kind, const char *name, struct place place, struct arena *arena,
                        struct error *error)
{
    const char *path = place.file ? file_beside(place.file, name, arena) : name;
    if (place.file && !file_check_named(path, place, error))
        return NULL;
    if (is_file(path))
        return path;
    if (kind != SHIPPED_NONE && !strchr(name, '/'))
        return find_shipped(kind, name, place, arena, error);
    if (!place.file) /* a path that leads nowhere is its reader's to explain */
        return path;
    error_set_at(error, place, "there is no file %s; write a path from this file's folder", path);
    return NULL;
}

/* The first lines of the opening comment, joined, up to an empty one. */
static char *opening_comment(const char *text, struct arena *arena)
{
    const char *comment = "";
    for (int line = 0; line < MOST_SUMMARY_LINES && strncmp(text, "# ", 2) == 0; line++) {
        const int length = (int)strcspn(text + 2, "\n");
        comment = arena_printf(arena, "%s%.*s ", comment, length, text + 2);
        text += 2 + length + (text[2 + length] == '\n');
    }
    return arena_text(arena, comment);
}

const char *shipped_summary(const char *path, struct arena *arena, struct error *error)
{
    struct file_text text;
    if (!file_read_text(path, &text, arena, error))
        return NULL;
    char *summary = opening_comment(text.bytes, arena);
    char *end = summary;
    for (const char *at = summary; at[0] && at[1]; at++) {
        const char *closing = strncmp(at, " (", 2) == 0 ? strchr(at, ')') : NULL;
        if (closing)
            at = closing;
        else if (strchr(".:", at[0]) && at[1] == ' ')
            break;
        else
            *end++ = *at;
    }
    *end = '\0';
    return summary;
}
