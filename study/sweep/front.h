/* The front of a sweep in two or three figures: the points that no other point beats in all of them. */
#pragma once

#include "study/sweep/sweep.h"

enum { MOST_FRONT_FIGURES = 3 };

struct front_figure {
    const char *name;
    const char *metric;        /* its key in metric_fields */
    const char *steady_metric; /* optional: takes that place where the objective rates a full pipeline */
    bool is_maximised;
    const char *remedy; /* for where it is unknown */
};

struct front_choice {
    const struct front_figure *figures[MOST_FRONT_FIGURES];
    int count;
    const char *text; /* as the user wrote it; NULL for the default */
};

/* Cost and latency. */
struct front_choice front_default(void);

/* Reads "latency,cost". NULL gives the default. */
bool front_choose(const char *text, struct front_choice *choice, struct arena *arena, struct error *error);

const struct metric_field *front_field(const struct sweep *sweep, const struct front_figure *figure);

/* Refuses a figure that the user chose and that is unknown in `known`. */
bool front_check_known(const struct sweep *sweep, const struct front_choice *choice,
                       const struct metrics *known, struct arena *arena, struct error *error);

/* The same for a figure that no point has, unless no point has an answer. */
bool front_check_points(const struct sweep *sweep, const struct front_choice *choice, struct arena *arena,
                        struct error *error);

/* Whether a point of the grid is done, and has an answer with all the figures. */
bool front_can_place(const struct sweep *sweep, const struct front_choice *choice, int point);

/* The points' numbers, the best in the first figure first. Of points that are equal in all, only the lowest.
 */
int_list front_find(const struct sweep *sweep, const struct front_choice *choice, struct arena *arena);
