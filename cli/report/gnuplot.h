/* What charts and plots share: quoting, colours, and running gnuplot. */
#pragma once

#include "sim/base/file.h"

/* A user's text, clipped, as a string of gnuplot's. The terminal must be `noenhanced`. */
const char *gnuplot_string(const char *text, struct arena *arena);

/* Of a series, as "#0072B2". */
const char *gnuplot_colour(int series);

/* These two return NULL, or why there is no picture. The first runs a script that lies in `folder`; the
 * second runs `script` itself, and gives what it drew on standard output. */
const char *gnuplot_run_file(const char *folder, const char *name, struct arena *arena);
const char *gnuplot_run_text(const char *script, struct file_text *picture, struct arena *arena);
