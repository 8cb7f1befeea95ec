/* Walks text a character at a time with a strict UTF-8 decoder, so that no result but a character's width
 * depends on the locale. */
#include "study/report/formats/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "sim/io/quantity.h"

enum { STRAY_BYTE = -1, ESCAPE_SIZE = 4 };

struct character {
    int32_t code; /* or STRAY_BYTE */
    size_t size;
};

static struct character character_at(const char *text)
{
    static const int32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000}; /* by size; less is an overlong form */
    const struct character stray = {STRAY_BYTE, 1};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return stray;
    size_t size = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    int32_t code = bytes[0] & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return stray;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least_code[size] || code > 0x10ffff || is_surrogate ? stray
                                                                      : (struct character){code, size};
}

static bool is_printable(int32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !moves_text;
}

static int character_width(struct character character)
{
    int width = wcwidth((wchar_t)character.code);
    return width < 0 ? 1 : width;
}

const char *text_valid(const char *text, struct arena *arena)
{
    static const char replacement[] = "\xef\xbf\xbd";
    char *valid = arena_allocate(arena, (int64_t)strlen(text) + 1, sizeof replacement);
    for (char *end = valid; *text;) {
        struct character character = character_at(text);
        end = character.code == STRAY_BYTE ? stpcpy(end, replacement) : mempcpy(end, text, character.size);
        text += character.size;
    }
    return valid;
}

const char *text_printable(const char *text, struct arena *arena)
{
    char *printable = arena_allocate(arena, (int64_t)strlen(text) + 1, ESCAPE_SIZE);
    for (char *end = printable; *text;) {
        struct character character = character_at(text);
        if (is_printable(character.code)) {
            end = mempcpy(end, text, character.size);
            text += character.size;
        } else {
            end += snprintf(end, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)*text++);
        }
    }
    return printable;
}

int text_width(const char *printable)
{
    int width = 0;
    for (const char *at = printable; *at; at += character_at(at).size)
        width += character_width(character_at(at));
    return width;
}

/* The end of the longest start of `printable` that fits in `width` columns. */
static const char *after_columns(const char *printable, int width)
{
    const char *end = printable;
    while (*end && (width -= character_width(character_at(end))) >= 0)
        end += character_at(end).size;
    return end;
}

/* Keeps at most `tail_width` columns of the end, and as much of the start as there is room for. */
static const char *clip(const char *text, int width, int tail_width, struct arena *arena)
{
    static const char mark[] = "...";
    const char *printable = text_printable(text, arena);
    const int whole_width = text_width(printable);
    if (whole_width <= width)
        return printable;
    const char *tail = after_columns(printable, whole_width - tail_width);
    if (text_width(tail) > tail_width)
        tail += character_at(tail).size;
    const char *end = after_columns(printable, width - text_width(mark) - text_width(tail));
    return arena_printf(arena, "%.*s%s%s", (int)(end - printable), printable, mark, tail);
}

const char *text_clip(const char *text, int width, struct arena *arena)
{
    return clip(text, width, width > 2 ? (width - 2) / 2 : 0, arena);
}

const char *text_clip_end(const char *text, int width, struct arena *arena)
{
    return clip(text, width, 0, arena);
}

static const char *and_more(int count, struct arena *arena)
{
    return count > 0 ? arena_printf(arena, " and %s more", count_text(count).text) : "";
}

const char *text_list(name_list names, int width, struct arena *arena)
{
    const char *all = text_printable(names_join(names, ", ", arena), arena);
    if (names.count == 0 || text_width(all) <= width)
        return all;
    const char *rest = and_more(names.count - 1, arena);
    const char *shown = text_clip(names.items[0], width - text_width(rest), arena);
    for (int i = 1; i < names.count; i++) {
        const char *longer = arena_printf(arena, "%s, %s", shown, text_printable(names.items[i], arena));
        const char *fewer = and_more(names.count - 1 - i, arena);
        if (text_width(longer) + text_width(fewer) > width)
            break;
        shown = longer;
        rest = fewer;
    }
    return arena_printf(arena, "%s%s", shown, rest);
}

const char *text_counted(int64_t count, const char *noun, struct arena *arena)
{
    return arena_printf(arena, "%s %s%s", count_text(count).text, noun, count == 1 ? "" : "s");
}

const char *text_percent(double part, double whole, struct arena *arena)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    return arena_printf(arena, "%.1f%%", fabs(percent) < 0.05 ? 0 : percent); /* never "-0.0%" */
}
