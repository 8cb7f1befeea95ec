/* Messages are built in place, so reporting an error never allocates. */
#include "sim/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void mark_cut(struct error *error)
{
    size_t at = sizeof error->message - sizeof "...";
    /* Never cut inside a UTF-8 character. */
    while (at > 0 && ((unsigned char)error->message[at] & 0xC0) == 0x80)
        at--;
    memcpy(error->message + at, "...", sizeof "...");
}

static PRINTF_LIKE(2, 0) void append(struct error *error, const char *format, va_list arguments)
{
    size_t used = strlen(error->message);
    size_t room = sizeof error->message - used;
    int length = vsnprintf(error->message + used, room, format, arguments);
    if (length < 0 || (size_t)length >= room)
        mark_cut(error);
}

/* Each of these builds a new error aside, as an argument may be the old message. */
void error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    struct error built = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    append(&built, format, arguments);
    va_end(arguments);
    *error = built;
}

void error_set_at(struct error *error, struct place place, const char *format, ...)
{
    struct error built = {.kind = ERROR_INPUT};
    if (place.file && place.line > 0)
        error_append(&built, "%s:%d: ", place.file, place.line);
    else if (place.file)
        error_append(&built, "%s: ", place.file);
    va_list arguments;
    va_start(arguments, format);
    append(&built, format, arguments);
    va_end(arguments);
    *error = built;
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error built = {.kind = error->kind};
    va_list arguments;
    va_start(arguments, format);
    append(&built, format, arguments);
    va_end(arguments);
    error_append(&built, "%s", error->message);
    *error = built;
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}
