/* Recognises a trace by its first bytes, and finds the other ranks' files in the same folder. */
#include "sim/tasks/chakra/files.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/base/number.h"
#include "sim/base/text.h"
#include "sim/io/file.h"
#include "sim/tasks/chakra/trace.h"

enum { MOST_RANK_DIGITS = 8, TELLING_BYTES = 16 };

static const char *const usual_suffixes[] = {".et", ".et.gz"};

/* A trace must be in regular files and not in pipes, as it is read twice. */
static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Reads a dot and a number with no leading zero, and moves past them. Returns NONE if they are not there. */
static int take_rank(const char **cursor)
{
    if (**cursor != '.')
        return NONE;
    const char *number = *cursor + 1;
    const size_t digits = text_count_digits(number);
    if (digits == 0 || digits > MOST_RANK_DIGITS || (digits > 1 && *number == '0'))
        return NONE;
    *cursor = number + digits;
    return (int)strtol(number, NULL, 10);
}

/* Splits a file's name around its rank, which is the last dotted part of it that is a number. */
static struct rank_files split_name(const char *path, struct arena *arena)
{
    struct rank_files files = {path, NULL, 1};
    for (const char *at = basename(path); *at; at++) {
        const char *rest = at;
        const int rank = take_rank(&rest);
        if (rank != NONE && (*rest == '.' || *rest == '\0'))
            files = (struct rank_files){arena_printf(arena, "%.*s", (int)(at - path), path), rest, rank + 1};
    }
    return files;
}

/* Raises the count until it includes the highest rank that has a file. */
static void count_ranks(struct rank_files *files, struct arena *arena)
{
    const char *stem = basename(files->prefix);
    DIR *folder = opendir(arena_printf(arena, "%.*s.", (int)(stem - files->prefix), files->prefix));
    if (!folder)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        const char *rest = entry->d_name;
        const int rank = text_skip(&rest, stem) ? take_rank(&rest) : NONE;
        if (rank != NONE && strcmp(rest, files->suffix) == 0)
            files->count = (int)max_int64(files->count, rank + 1);
    }
    closedir(folder);
}

static struct rank_files files_with_prefix(const char *prefix, struct arena *arena)
{
    struct rank_files files = {prefix};
    for (int i = 0; i < LENGTH(usual_suffixes) && files.count == 0; i++) {
        files.suffix = usual_suffixes[i];
        count_ranks(&files, arena);
    }
    return files;
}

const char *rank_file(const struct rank_files *files, int rank, struct arena *arena)
{
    return files->suffix ? arena_printf(arena, "%s.%d%s", files->prefix, rank, files->suffix) : files->prefix;
}

bool rank_files_find(const char *path, struct rank_files *files, struct arena *arena, struct error *error)
{
    *files = is_file(path) ? split_name(path, arena) : files_with_prefix(path, arena);
    if (files->count == 0)
        return FAIL_AT(error, (struct place){path},
                       "there is no such trace; name a file such as PREFIX.0.et");
    if (files->suffix)
        count_ranks(files, arena);
    for (int rank = 0; rank < files->count; rank++) {
        const char *file = rank_file(files, rank, arena);
        if (!is_file(file))
            return FAIL_AT(error, (struct place){file},
                           "rank %d is missing, though rank %d has a file; add this one", rank,
                           files->count - 1);
    }
    return true;
}

/* A trace is gzipped, or opens with a length and then an attribute or a version number. */
static bool starts_as_trace(struct file_text start)
{
    if (strncmp(start.bytes, "\x1F\x8B", 2) == 0)
        return true;
    const unsigned char *field = (const unsigned char *)start.bytes + 1;
    if (start.size < TELLING_BYTES)
        return false;
    for (int i = 0; i < 4 && field[-1] >= 0x80; i++)
        field++;
    return field[0] == 0x12 || (field[0] == 0x0A && isdigit(field[2]));
}

/* The name decides for a file that is too damaged to be recognised by its content. */
static bool is_named_as_trace(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, usual_suffixes[0]) == 0;
}

bool trace_file_recognise(const char *path)
{
    struct arena scratch = {0};
    struct file_text start;
    const bool is_trace = file_read_start(path, TELLING_BYTES, &start, &scratch) &&
                          (starts_as_trace(start) || (is_named_as_trace(path) && start.bytes[0] != '{'));
    arena_free(&scratch);
    return is_trace;
}

bool trace_recognise(const char *path)
{
    if (is_file(path))
        return trace_file_recognise(path);
    struct arena scratch = {0};
    const bool is_prefix = files_with_prefix(path, &scratch).count > 0;
    arena_free(&scratch);
    return is_prefix;
}
