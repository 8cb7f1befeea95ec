/* The keys and values of a sweep as the reader of a chart sees them. */
#pragma once

#include "study/sweep/sweep.h"

/* "link bandwidth" for link.bandwidth. */
const char *key_words(const char *key, struct arena *arena);

/* "Link bandwidth (GB/s)", in the unit that the user typed. */
const char *axis_label(const struct sweep_axis *axis, struct arena *arena);

/* A value as it stands along that axis: "0.5" for 500MB/s. */
const char *axis_tic(const struct sweep_axis *axis, int position, struct arena *arena);

/* The same with its unit: "0.5 GB/s". */
const char *axis_value_words(const struct sweep_axis *axis, int position, struct arena *arena);

/* "f1, batch size 4": the point's values on the axes that have several, but for `except`. */
const char *point_words(const struct sweep *sweep, int point, int except, struct arena *arena);

const char *capitalised(const char *words, struct arena *arena);
