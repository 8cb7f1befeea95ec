/* Users' names as text that is safe to show. Names come from files and may hold any bytes. */
#pragma once

#include "sim/io/names.h"

/* Valid UTF-8: each byte that is not part of a character becomes U+FFFD. */
const char *text_valid(const char *text, struct arena *arena);

/* Nothing that a terminal would act on: controls, direction overrides and stray bytes become "\xNN". */
const char *text_printable(const char *text, struct arena *arena);

/* The terminal columns that printable text takes. */
int text_width(const char *printable);

/* Printable, and at most `width` columns: "..." stands for the middle, since long names tend to differ at
 * their ends. */
const char *text_clip(const char *text, int width, struct arena *arena);

/* The same for a sentence, of which the start is kept. */
const char *text_clip_end(const char *text, int width, struct arena *arena);

/* As many names as `width` has room for, at least one: "a, b and 7 more". */
const char *text_list(name_list names, int width, struct arena *arena);

/* "1 layer", "1,024 layers". */
const char *text_counted(int64_t count, const char *noun, struct arena *arena);

/* A share of nothing is 0. */
static inline double fraction(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* That fraction as "12.5%". */
const char *text_percent(double part, double whole, struct arena *arena);

/* The text between two `quote` marks, each of which is spelt `spelling` within it. */
const char *text_quoted(const char *text, char quote, const char *spelling, struct arena *arena);

/* A line that a POSIX shell splits into exactly these words. */
const char *shell_line(name_list words, struct arena *arena);
