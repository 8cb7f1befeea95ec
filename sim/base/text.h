/* Builds text piece by piece in an arena, and scans text with a cursor. */
#pragma once

#include "sim/base/list.h"

/* A zeroed builder is empty. */
typedef LIST(char) text_builder;

void text_add(text_builder *text, struct arena *arena, const char *piece);
void text_add_bytes(text_builder *text, struct arena *arena, const char *bytes, size_t size);
void text_printf(text_builder *text, struct arena *arena, const char *format, ...) PRINTF_LIKE(3, 4);

/* Returns the text so far. The pointer is valid until the next addition. */
const char *text_finish(text_builder *text, struct arena *arena);

/* If `*cursor` starts with `start`, moves it past that and returns true. */
bool text_skip(const char **cursor, const char *start);

/* Moves past spaces and tabs, and the no-break, thin and zero-width spaces that documents put in. */
bool text_skip_spaces(const char **cursor);

size_t text_count_digits(const char *text);
