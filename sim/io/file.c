/* Reads text files, and resolves paths. A file is read whole, converted to UTF-8 by iconv if need be, and
 * given "\n" line ends. */
#include "sim/io/file.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/base/number.h"

enum { MOST_TEXT_BYTES = 256 << 20, FIRST_READ_BYTES = 4096 };

/* A buffer always has room for a NUL after its `size` bytes. */
struct buffer {
    char *bytes;
    size_t size;
};

static bool fail_to_read(const char *path, int cause, struct error *error)
{
    struct place place = {path, 0};
    if (cause == EISDIR)
        return FAIL_AT(error, place, "this is a directory; name a file");
    if (cause == EFBIG)
        return FAIL_AT(error, place, "the file is too large; keep it under %d MiB", MOST_TEXT_BYTES >> 20);
    return FAIL_AT(error, place, "cannot read it: %s; check the path", strerror(cause));
}

/* Returns an errno value, or 0. */
static int read_all(FILE *stream, struct buffer *buffer, struct arena *arena)
{
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return errno;
    if (status.st_size >= MOST_TEXT_BYTES)
        return EFBIG;
    for (int64_t room = max_int64(status.st_size + 1, FIRST_READ_BYTES);;
         room = min_int64(2 * room, MOST_TEXT_BYTES)) {
        char *larger = NEW_ARRAY(arena, char, room);
        if (buffer->bytes)
            memcpy(larger, buffer->bytes, buffer->size);
        buffer->bytes = larger;
        buffer->size += fread(larger + buffer->size, 1, (size_t)room - buffer->size, stream);
        if (ferror(stream))
            return errno;
        if (buffer->size < (size_t)room)
            return 0;
        if (room == MOST_TEXT_BYTES)
            return EFBIG;
    }
}

static bool convert_from(const char *encoding, struct buffer *buffer, struct arena *arena)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    struct buffer input = *buffer;
    size_t room = 3 * input.size;
    char *start = NEW_ARRAY(arena, char, (int64_t)room + 1);
    char *end = start;
    bool converted = iconv(converter, &input.bytes, &input.size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    if (converted)
        *buffer = (struct buffer){start, (size_t)(end - start)};
    return converted;
}

static bool is_ascii(const struct buffer *buffer)
{
    for (size_t i = 0; i < buffer->size; i++)
        if (!isascii((unsigned char)buffer->bytes[i]))
            return false;
    return true;
}

/* Text that is neither UTF-16 nor valid UTF-8 is taken for Windows-1252. The detectors of uchardet and ICU
 * are not used, as they guess from letter frequencies and misread files with few accented letters. */
static bool decode(struct buffer *buffer, struct arena *arena)
{
    const char *bytes = buffer->bytes;
    if (buffer->size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1])))
        return convert_from("UTF-16LE", buffer, arena);
    if (buffer->size >= 2 && (memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1])))
        return convert_from("UTF-16BE", buffer, arena);
    return is_ascii(buffer) || convert_from("UTF-8", buffer, arena) || convert_from("CP1252", buffer, arena);
}

static struct file_text with_plain_line_ends(struct buffer buffer)
{
    const char *from = buffer.bytes + (strncmp(buffer.bytes, "\uFEFF", 3) == 0 ? 3 : 0);
    char *to = buffer.bytes;
    for (; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return (struct file_text){buffer.bytes, to - buffer.bytes};
}

bool file_read_text(const char *path, struct file_text *text, struct arena *arena, struct error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fail_to_read(path, errno, error);
    struct buffer buffer = {0};
    int cause = read_all(stream, &buffer, arena);
    fclose(stream);
    if (cause != 0 || !buffer.bytes)
        return fail_to_read(path, cause, error);
    if (!decode(&buffer, arena) || memchr(buffer.bytes, '\0', buffer.size))
        return FAIL_AT(error, (struct place){path, 0}, "this is a binary file; name a text file");
    *text = with_plain_line_ends(buffer);
    return true;
}

bool file_check_named(const char *path, struct place mention, struct error *error)
{
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ||
           FAIL_AT(error, mention, "%s is a device or a pipe; name a regular file", path);
}

bool file_read_start(const char *path, int64_t most_bytes, struct file_text *start, struct arena *arena)
{
    struct stat status;
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!stream)
        return false;
    char *bytes = NEW_ARRAY(arena, char, most_bytes + 1);
    *start = (struct file_text){bytes, (int64_t)fread(bytes, 1, (size_t)most_bytes, stream)};
    const bool is_read = !ferror(stream);
    fclose(stream);
    return is_read;
}

char *file_ascii(struct file_text start, struct arena *arena)
{
    char *text = NEW_ARRAY(arena, char, start.size + 1);
    char *end = text;
    for (const char *byte = start.bytes; byte < start.bytes + start.size; byte++) {
        if (*byte == '\r')
            *end++ = '\n';
        else if (*byte && isascii((unsigned char)*byte))
            *end++ = *byte;
    }
    return text;
}

const char *file_beside(const char *origin, const char *path, struct arena *arena)
{
    if (!origin || path[0] == '/')
        return arena_text(arena, path);
    return arena_printf(arena, "%.*s%s", (int)(basename(origin) - origin), origin, path);
}

const char *file_as_seen_from(const char *origin, const char *path, struct arena *arena)
{
    char target[PATH_MAX];
    char resolved[PATH_MAX];
    if (!realpath(path, target) || !realpath(file_beside(origin, ".", arena), resolved))
        return path;
    const char *folder = arena_printf(arena, "%s/", resolved);
    size_t common = 0;
    for (size_t i = 0; folder[i] && folder[i] == target[i]; i++)
        common = folder[i] == '/' ? i + 1 : common;
    if (common <= 1)
        return arena_text(arena, target);
    const char *relative = arena_text(arena, target + common);
    for (const char *slash = strchr(folder + common, '/'); slash; slash = strchr(slash + 1, '/'))
        relative = arena_printf(arena, "../%s", relative);
    return relative;
}

const char *file_stem(const char *path, struct arena *arena)
{
    char *stem = arena_text(arena, basename(path));
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    return stem;
}
