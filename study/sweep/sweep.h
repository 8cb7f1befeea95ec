/* A sweep: a grid of points, and what was measured at each.
 *
 * The points of the grid are numbered with the last axis changing fastest. After them come the unlimited
 * points: for each axis of bandwidths, one more point on every line along it, at which that bandwidth is
 * unlimited. */
#pragma once

#include <assert.h>

#include "study/analysis/basis.h"
#include "study/summary.h"

enum { MOST_SWEEP_POINTS = 100000, MOST_SWEEP_AXES = 18 };

#define PLATFORM_AXIS "platform"
#define METHOD_AXIS "method"
#define BATCH_AXIS "batch"
#define LIMIT_AXES "limit." /* and then the key of a limit */

/* All but the last two are those of enum quantity_kind. */
enum axis_unit {
    AXIS_SIZE,
    AXIS_RATE,
    AXIS_TIME,
    AXIS_FREQUENCY,
    AXIS_FLOPS,
    AXIS_POWER,
    AXIS_ENERGY,
    AXIS_BIT_ENERGY,
    AXIS_AREA,
    AXIS_NUMBER,
    AXIS_TEXT
};

struct sweep_axis {
    const char *key;
    name_list values; /* one or more, as an override takes them */
    bool is_logarithmic;
    bool is_bandwidth; /* of a link or a design; a background flow's rate is none */
    enum axis_unit unit;
    const double *numbers; /* by value, in bytes, seconds and so on; NaN for text */
};

/* The axis of these values; its unit is the one that they share. */
struct sweep_axis sweep_axis_of(const char *key, name_list values, struct arena *arena);

/* A unit as the user typed it. */
struct typed_unit {
    const char *name; /* "GB/s"; "" for bare numbers and for text */
    double size;      /* in the unit of `numbers` */
};

/* That of the first value which is not zero, since a range from "0s" is in the unit of its other end. */
struct typed_unit sweep_axis_unit(const struct sweep_axis *axis, struct arena *arena);

/* The position of the greatest value. */
int sweep_axis_greatest(const struct sweep_axis *axis);

/* Reads a key with its values: "KEY=A,B,C..D:N,E..F:Nlog". */
bool sweep_axis_read(const char *text, struct sweep_axis *axis, struct arena *arena, struct error *error);

/* The best that is known for a point. */
struct sweep_answer {
    struct summary summary;
    int source; /* the point whose search found its mapping; the point itself, unless it took an offer */
};

struct sweep {
    const char *title;
    const char *fingerprint;           /* of all that decides the figures */
    const struct objective *objective; /* which says which of two points is better */
    const char *searched_job;          /* of a scenario, by name; or NULL */
    const char *held_mapping;          /* the one that was given for a workload, as a file; or NULL */
    LIST(struct sweep_axis) axes; /* the platform; the method, if points are searched; then those varied */
    int grid_count;
    int point_count;               /* with the unlimited ones */
    const struct summary **points; /* NULL for one that is still to do */
    struct sweep_answer *
        *answers;       /* by point, which `points` refer to; NULL until its line or an offer comes */
    struct basis basis; /* of all points that are done */
};

/* Counts the points of the axes, and makes room for them. `place` is where the axes were stated. */
bool sweep_lay_out(struct sweep *sweep, struct place place, struct arena *arena, struct error *error);

/* An index, or NONE. */
int sweep_find_axis(const struct sweep *sweep, const char *key);

/* The first axis after those of the platforms and the methods. */
int sweep_first_varied(const struct sweep *sweep);

/* How far apart in number two points are that are neighbours along `axis`. */
int sweep_stride(const struct sweep *sweep, int axis);

/* The index of the point's value on `axis`; NONE where it is unlimited. */
int sweep_position(const struct sweep *sweep, int point, int axis);
const char *sweep_value(const struct sweep *sweep, int point, int axis);

/* The unlimited point of the line through a point of the grid, along an axis of bandwidths. */
int sweep_unlimited_point(const struct sweep *sweep, int point, int axis);

/* What the sweep's searches minimise: the objective's score, or the searched job's latency. It is infinite
 * where there is no answer. */
double sweep_score(const struct sweep *sweep, const struct summary *summary);

/* Below 0 if `one` is the better, and above 0 if `other` is. Of two machines that score the same, the faster
 * is. */
int sweep_compare(const struct sweep *sweep, const struct summary *one, const struct summary *other);

/* Whether it is an answer, with a score that a replay can give. */
bool sweep_can_rank(const struct sweep *sweep, const struct summary *summary);

int sweep_done_count(const struct sweep *sweep);

/* A point that has all the jobs of a scenario, as one with no answer has none; or NULL. */
const struct summary *sweep_point_with_jobs(const struct sweep *sweep);

/* Points are dealt to shards in turn, so that each gets its share of the slow ones. */
struct sweep_shard {
    int number, count; /* from 1 */
};

static inline int sweep_shard_of(int point, int shard_count)
{
    assert(shard_count > 0);
    return point % shard_count + 1;
}

int_list sweep_points_to_do(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena);
