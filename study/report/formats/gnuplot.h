/* Quoting for gnuplot, its colours, and running it. */
#pragma once

#include "sim/base/arena.h"

/* A user's text, clipped, as a string of gnuplot's. The terminal must be `noenhanced`. */
const char *gnuplot_string(const char *text, struct arena *arena);

/* Of a series, as "#0072B2". */
const char *gnuplot_colour(int series);

/* Runs `script`, and replaces `path` whole or not at all with what it draws on standard output. Where gnuplot
 * is missing or fails, this still succeeds and leaves `path` as it is. `*reason` then says why, and otherwise
 * is NULL. */
bool gnuplot_draw(const char *script, const char *path, const char **reason, struct arena *arena,
                  struct error *error);
