/* The lines of a sweep's results file, each a JSON object. */
#pragma once

#include "study/report/formats/record.h"
#include "study/sweep/sweep.h"

/* The figures of a point, under the keys that the file and --json share. */
void record_sweep_figures(struct record record, const struct sweep_point *point);
void record_sweep_axes(struct record root, const struct sweep *sweep);

/* A point as its line, with the line's end; and back. False if it is not a point of this sweep that is still
 * to do. */
const char *sweep_line(const struct sweep_point *point, int index, struct arena *arena);
bool sweep_take_line(struct sweep *sweep, struct sweep_shard shard, const char *line, struct arena *arena);

/* The first line; and back, into a sweep that is zeroed and is not laid out. */
const char *sweep_header_line(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena);
bool sweep_take_header(struct sweep *sweep, struct sweep_shard *shard, const char *line, struct place place,
                       struct arena *arena, struct error *error);
