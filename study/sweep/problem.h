/* What the points of a sweep have in common, and the measuring of one. */
#pragma once

#include "study/scenario/scenario.h"
#include "study/sweep/sweep.h"

/* Files are held as settings, read once, so one that is edited while a sweep runs does not change it. Only a
 * scenario and the files of its jobs are read at each point. */
struct sweep_problem {
    LIST(const struct setting *) platforms;
    name_list overrides;
    const struct workload *workload; /* NULL with a scenario */
    const char *until;               /* as it was read with */
    const struct setting *mapping;   /* NULL unless it is held */
    const char *scenario_path;       /* or NULL */
    name_resolver *resolve;
    struct search_options search; /* each point has its own method; the detail is for replays too */
};

/* The scenario on the first platform, before anything is varied. */
const struct scenario *sweep_scenario(const struct sweep_problem *problem, struct arena *arena,
                                      struct error *error);

/* Tries every value of every axis on every platform, so that a mistake shows before any work. A mapping need
 * only suit one of them: elsewhere, that it does not is the point's answer. */
bool sweep_check(const struct sweep_problem *problem, const struct sweep *sweep, struct error *error);

/* A hash of the problem, the axes and `more`, which is whatever else decides the figures. */
const char *sweep_fingerprint(const struct sweep_problem *problem, const struct sweep *sweep, name_list more,
                              struct arena *arena);

/* Fails only where the system does: a point with no answer says why, and is done. */
bool sweep_measure(const struct sweep_problem *problem, const struct sweep *sweep, int index,
                   struct sweep_point *point, struct arena *arena, struct error *error);
