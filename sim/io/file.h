/* Reads and writes whole files, and works with their paths. */
#pragma once

#include "sim/base/arena.h"

/* The bytes are followed by a NUL, which `size` does not count. */
struct file_text {
    const char *bytes;
    int64_t size;
};

/* Reads a text file as UTF-8 with "\n" line ends and no byte-order mark, however it was saved (UTF-16,
 * CRLF, CR). Pipes work too. A directory, a binary file or one past the size limit is an error. */
bool file_read_text(const char *path, struct file_text *text, struct arena *arena, struct error *error);

/* Checks a path that a file names at `mention`. A device or a pipe is refused: reading it may never end. */
bool file_check_named(const char *path, struct place mention, struct error *error);

/* Reads at most the first `most_bytes` of a regular file, without decoding them. Returns false if that fails,
 * and does not open any other kind of file. file_read_text then reads it or says why not. */
bool file_read_start(const char *path, int64_t most_bytes, struct file_text *start, struct arena *arena);

/* Keeps only the ASCII characters of such bytes, with "\n" for "\r". They are the same in every encoding that
 * we read, and are enough to tell formats apart. */
char *file_ascii(struct file_text start, struct arena *arena);

/* Replaces `path` whole or not at all. A device or a pipe, such as /dev/stdout, is written in place. */
bool file_replace(const char *path, const char *bytes, int64_t size, struct error *error);

/* Checks, ahead of long work, whether file_replace could succeed. It changes nothing. */
bool file_check_writable(const char *path, struct error *error);

/* Resolves a `path` that the file `origin` names. A relative one starts from the folder of `origin`. */
const char *file_beside(const char *origin, const char *path, struct arena *arena);

/* The same for a path that is written at `mention`. One from an option has no line, and starts from here. */
static inline const char *file_named_at(struct place mention, const char *path, struct arena *arena)
{
    return file_beside(mention.line > 0 ? mention.file : NULL, path, arena);
}

/* The inverse: returns how the file `origin` should name `path`, which must exist. That is a relative path if
 * the two have a folder in common, and else an absolute one. */
const char *file_as_seen_from(const char *origin, const char *path, struct arena *arena);

/* Returns the file's name without its folder and extension: "dir/f1.cfg" gives "f1". */
const char *file_stem(const char *path, struct arena *arena);
