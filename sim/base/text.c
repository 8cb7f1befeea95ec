/* Implements the helpers for writing and scanning text. None of them depends on the locale. */
#include "sim/base/text.h"

#include <string.h>

void text_add_bytes(text_builder *text, struct arena *arena, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        PUSH(arena, text, bytes[i]);
}

void text_add(text_builder *text, struct arena *arena, const char *piece)
{
    text_add_bytes(text, arena, piece, strlen(piece));
}

const char *text_finish(text_builder *text, struct arena *arena)
{
    PUSH(arena, text, '\0');
    text->count--;
    return text->items;
}

bool text_skip(const char **cursor, const char *start)
{
    const char *at = *cursor;
    while (*start)
        if (*at++ != *start++)
            return false;
    *cursor = at;
    return true;
}

static bool skip_space(const char **cursor)
{
    static const char *const spaces[] = {" ",      "\t",     "\f",     "\v",     "\u00A0", "\u2002",
                                         "\u2003", "\u2009", "\u200B", "\u202F", "\uFEFF"};
    for (int i = 0; i < LENGTH(spaces); i++)
        if (**cursor == spaces[i][0] && text_skip(cursor, spaces[i]))
            return true;
    return false;
}

bool text_skip_spaces(const char **cursor)
{
    bool skipped = false;
    while (skip_space(cursor))
        skipped = true;
    return skipped;
}

size_t text_count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

void text_printf(text_builder *text, struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add(text, arena, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}
