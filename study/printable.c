/* Walks text a character at a time with utf8proc, so that no result depends on the locale. */
#include "study/printable.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "sim/base/text.h"
#include "sim/io/quantity.h"

enum { STRAY_BYTE = -1, ESCAPE_SIZE = 4 };

struct character {
    int32_t code; /* or STRAY_BYTE */
    size_t size;
};

static struct character character_at(const char *text)
{
    int32_t code = STRAY_BYTE;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), &code);
    return size > 0 ? (struct character){code, (size_t)size} : (struct character){STRAY_BYTE, 1};
}

static bool is_printable(int32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !moves_text;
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
        width += utf8proc_charwidth(character_at(at).code);
    return width;
}

/* The end of the longest start of `printable` that fits in `width` columns. */
static const char *after_columns(const char *printable, int width)
{
    const char *end = printable;
    while (*end && (width -= utf8proc_charwidth(character_at(end).code)) >= 0)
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

const char *text_quoted(const char *text, char quote, const char *spelling, struct arena *arena)
{
    text_builder result = {0};
    for (const char *at = text; *at; at++)
        text_add_bytes(&result, arena, *at == quote ? spelling : at, *at == quote ? strlen(spelling) : 1);
    return arena_printf(arena, "%c%s%c", quote, text_finish(&result, arena), quote);
}

static bool is_plain_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_./=+,:", *at))
            return false;
    return *word != '\0';
}

const char *shell_line(name_list words, struct arena *arena)
{
    name_list spelt = {0};
    EACH (word, words)
        PUSH(arena, &spelt, is_plain_word(*word) ? *word : text_quoted(*word, '\'', "'\\''", arena));
    return names_join(spelt, " ", arena);
}
