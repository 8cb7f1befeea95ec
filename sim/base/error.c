/* Fills in errors. Each part is a buffer of fixed size, so reporting an error never allocates memory. */
#include "sim/base/error.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

static PRINTF_LIKE(2, 0) void part_vadd(char part[ERROR_PART_SIZE], const char *format, va_list arguments)
{
    const size_t used = strlen(part);
    const int length = vsnprintf(part + used, ERROR_PART_SIZE - used, format, arguments);
    if (length >= 0 && (size_t)length < ERROR_PART_SIZE - used)
        return;
    size_t cut = ERROR_PART_SIZE - sizeof "...";
    while (cut > 0 && utf8proc_utf8class[(unsigned char)part[cut]] == 0) /* not inside a UTF-8 character */
        cut--;
    memcpy(part + cut, "...", sizeof "...");
}

static PRINTF_LIKE(2, 3) void part_add(char part[ERROR_PART_SIZE], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    part_vadd(part, format, arguments);
    va_end(arguments);
}

/* Prints the format up to its first "; " into the cause. The remedy is what the whole format prints beyond
 * that, since there is no way to pass over the arguments that the cause has used. */
static PRINTF_LIKE(2, 0) void append(struct error *error, const char *format, va_list arguments)
{
    const char *boundary = strstr(format, "; ");
    if (*error->remedy || !boundary) {
        part_vadd(*error->remedy ? error->remedy : error->cause, format, arguments);
        return;
    }
    enum { MOST_BYTES = 16 * ERROR_PART_SIZE };
    char cause_format[ERROR_PART_SIZE];
    char text[MOST_BYTES];
    snprintf(cause_format, sizeof cause_format, "%.*s", (int)(boundary - format), format);
    va_list copy;
    va_copy(copy, arguments);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* it is the start of a format that was checked */
    const int cause_length = vsnprintf(NULL, 0, cause_format, copy);
#pragma GCC diagnostic pop
    va_end(copy);
    vsnprintf(text, sizeof text, format, arguments);
    part_add(error->cause, "%.*s", cause_length, text);
    if (cause_length >= 0 && cause_length + 2 < MOST_BYTES)
        part_add(error->remedy, "%s", text + cause_length + 2);
}

/* The new error is built in a copy, because an argument may point into the old one. */
void error_vset_at(struct error *error, struct place place, const char *format, va_list arguments)
{
    struct error built = {.kind = ERROR_INPUT};
    error_add_place(&built, place);
    append(&built, format, arguments);
    *error = built;
}

void error_set_at(struct error *error, struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset_at(error, place, format, arguments);
    va_end(arguments);
}

void error_set(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vset_at(error, (struct place){0}, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

void error_append(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(error, format, arguments);
    va_end(arguments);
}

static void add_place_text(char part[ERROR_PART_SIZE], struct place place)
{
    if (place.line > 0)
        part_add(part, "%s:%d: ", place.file, place.line);
    else if (*place.file)
        part_add(part, "%s: ", place.file);
}

/* Puts a place and a subject in front of the error. `subject` is empty, or ends with ": ". */
static void enclose(struct error *error, struct place place, const char *subject)
{
    const bool is_new_place = place.file && strcmp(place.file, error->file) != 0;
    char *part = is_new_place && *error->file ? error->context : error->cause;
    char longer[ERROR_PART_SIZE] = "";
    if (part == error->context) {
        add_place_text(longer, place);
    } else if (is_new_place) {
        part_add(error->file, "%s", place.file);
        error->line = place.line;
    }
    part_add(longer, "%s%s", subject, part);
    memcpy(part, longer, sizeof longer);
}

void error_add_place(struct error *error, struct place place)
{
    enclose(error, place, "");
}

void error_add_subject(struct error *error, struct place place, const char *format, ...)
{
    char subject[ERROR_PART_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    part_vadd(subject, format, arguments);
    va_end(arguments);
    part_add(subject, ": ");
    enclose(error, place, subject);
}

struct error_message error_message(const struct error *error)
{
    struct error_message message;
    char place[ERROR_PART_SIZE] = "";
    add_place_text(place, (struct place){error->file, error->line});
    snprintf(message.text, sizeof message.text, "%s%s%s%s%s", error->context, place, error->cause,
             *error->remedy ? "; " : "", error->remedy);
    return message;
}
