/* Expands and compresses ranges of names. A bracket is a range only if it opens with a digit. */
#include "sim/io/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"

enum { MOST_NAMES = 1 << 20, MOST_DIGITS = 15, MOST_PATTERN_BYTES = 4096, MOST_NAME_BYTES = 64 << 20 };

struct range {
    int64_t first;
    int64_t last;
    int width; /* the least number of digits */
};

static const char *find_bracket(const char *text)
{
    const char *bracket = strchr(text, '[');
    while (bracket && !isdigit((unsigned char)bracket[1]))
        bracket = strchr(bracket + 1, '[');
    return bracket;
}

static bool read_number(const char **cursor, int64_t *number)
{
    text_skip_spaces(cursor);
    size_t digits = text_count_digits(*cursor);
    if (digits == 0 || digits > MOST_DIGITS)
        return false;
    *number = strtoll(*cursor, NULL, 10);
    *cursor += digits;
    text_skip_spaces(cursor);
    return true;
}

static bool read_range(const char **cursor, struct range *range)
{
    text_skip_spaces(cursor);
    range->width = **cursor == '0' ? (int)text_count_digits(*cursor) : 1;
    if (!read_number(cursor, &range->first))
        return false;
    range->last = range->first;
    if (text_skip(cursor, "-") || text_skip(cursor, "\u2013"))
        return read_number(cursor, &range->last) && range->first <= range->last;
    return true;
}

typedef LIST(struct range) range_list;

/* Reads from just inside a bracket to just past its end. */
static bool read_bracket(const char **cursor, range_list *ranges, struct arena *arena)
{
    do {
        struct range range = {0};
        if (!read_range(cursor, &range))
            return false;
        PUSH(arena, ranges, range);
    } while (text_skip(cursor, ","));
    return text_skip(cursor, "]");
}

/* Returns at most MOST_NAMES + 1. The sum cannot overflow, as a pattern and its numbers are short. */
static int64_t count_numbers(range_list ranges)
{
    int64_t count = 0;
    EACH (range, ranges)
        count += range->last - range->first + 1;
    return count > MOST_NAMES ? MOST_NAMES + 1 : count;
}

static name_list multiply(name_list starts, const char *middle, range_list ranges, struct arena *arena)
{
    name_list product = {0};
    EACH (start, starts)
        EACH (range, ranges)
            for (int64_t number = range->first; number <= range->last; number++)
                PUSH(arena, &product,
                     arena_printf(arena, "%s%s%0*" PRId64, *start, middle, range->width, number));
    return product;
}

bool names_expand(const char *pattern, struct place place, name_list *names, struct arena *arena,
                  struct error *error)
{
    int64_t pattern_bytes = (int64_t)strlen(pattern);
    if (pattern_bytes > MOST_PATTERN_BYTES)
        return FAIL_AT(error, place, "the name \"%.40s...\" is too long; keep it within %d bytes", pattern,
                       MOST_PATTERN_BYTES);
    if (!find_bracket(pattern)) {
        PUSH(arena, names, arena_text(arena, pattern));
        return true;
    }
    name_list starts = {0};
    PUSH(arena, &starts, "");
    const char *rest = pattern;
    for (const char *bracket = find_bracket(rest); bracket; bracket = find_bracket(rest)) {
        const char *middle = arena_printf(arena, "%.*s", (int)(bracket - rest), rest);
        range_list ranges = {0};
        rest = bracket + 1;
        if (!read_bracket(&rest, &ranges, arena))
            return FAIL_AT(error, place, "\"%s\" has a bad range; write it rising, as [0-7] or [0,2,4-5]",
                           pattern);
        int64_t count = starts.count * count_numbers(ranges);
        if (names->count + count > MOST_NAMES || count * pattern_bytes > MOST_NAME_BYTES)
            return FAIL_AT(error, place, "\"%s\" makes too many names; keep to %d short ones", pattern,
                           MOST_NAMES);
        starts = multiply(starts, middle, ranges, arena);
    }
    EACH (start, starts)
        PUSH(arena, names, arena_printf(arena, "%s%s", *start, rest));
    return true;
}

/* A name, with the position and value of one number in it. */
struct numbered {
    const char *name;
    int start; /* where the number starts */
    int digits;
    int64_t number;
};

/* Finds the number in which `name` first differs from `next`. Returns false if there is none. */
static bool split_number(const char *name, const char *next, struct numbered *parts)
{
    int start = 0;
    while (name[start] && name[start] == next[start])
        start++;
    while (start > 0 && isdigit((unsigned char)name[start - 1]))
        start--;
    const int digits = (int)text_count_digits(name + start);
    if (digits == 0 || digits >= MOST_DIGITS || strchr(name, '['))
        return false;
    *parts = (struct numbered){name, start, digits, strtoll(name + start, NULL, 10)};
    return true;
}

/* Whether `name` is the one that comes `steps` after `first` in a range. */
static bool continues(const struct numbered *first, int steps, const char *name, struct arena *arena)
{
    const char *expected =
        arena_printf(arena, "%.*s%0*" PRId64 "%s", first->start, first->name, first->digits,
                     first->number + steps, first->name + first->start + first->digits);
    return strcmp(name, expected) == 0;
}

name_list names_compress(name_list names, struct arena *arena)
{
    name_list patterns = {0};
    for (int at = 0; at < names.count;) {
        const char *pattern = names.items[at];
        struct numbered first = {0};
        int run = 1;
        if (at + 1 < names.count && split_number(pattern, names.items[at + 1], &first))
            while (at + run < names.count && continues(&first, run, names.items[at + run], arena))
                run++;
        if (run > 1)
            pattern = arena_printf(arena, "%.*s[%.*s-%0*" PRId64 "]%s", first.start, pattern, first.digits,
                                   pattern + first.start, first.digits, first.number + run - 1,
                                   pattern + first.start + first.digits);
        PUSH(arena, &patterns, pattern);
        at += run;
    }
    return patterns;
}

const char *names_join(name_list names, const char *separator, struct arena *arena)
{
    text_builder text = {0};
    for (int i = 0; i < names.count; i++) {
        text_add(&text, arena, i > 0 ? separator : "");
        text_add(&text, arena, names.items[i]);
    }
    return text_finish(&text, arena);
}

bool names_contain(name_list names, const char *wanted)
{
    EACH (name, names)
        if (strcmp(*name, wanted) == 0)
            return true;
    return false;
}
