/* A sweep: a grid of points, and what was measured at each.
 *
 * The points of the grid are numbered with the last axis changing fastest. After them come the limits: for
 * each axis of bandwidths, one more point on every line along it, at which that bandwidth is unlimited. */
#pragma once

#include <assert.h>

#include "sim/io/names.h"

enum { MOST_SWEEP_POINTS = 100000, MOST_SWEEP_AXES = 18 };

#define PLATFORM_AXIS "platform"
#define METHOD_AXIS "method"
#define BATCH_AXIS "batch"

/* The first five are those of enum quantity_kind. */
enum axis_unit { AXIS_SIZE, AXIS_RATE, AXIS_TIME, AXIS_FREQUENCY, AXIS_FLOPS, AXIS_NUMBER, AXIS_TEXT };

struct sweep_axis {
    const char *key;
    name_list values; /* one or more, as --set takes them */
    bool is_logarithmic;
    bool is_bandwidth; /* of a link or a design, as a flow's rate is not */
    enum axis_unit unit;
    const double *numbers; /* by value, in bytes, seconds and so on; NaN for text */
};

/* The axis of these values; its unit is the one that they share. */
struct sweep_axis sweep_axis_of(const char *key, name_list values, struct arena *arena);

/* Reads the argument of --vary: "KEY=A,B,C..D:N,E..F:Nlog". */
bool sweep_axis_read(const char *text, struct sweep_axis *axis, struct arena *arena, struct error *error);

struct sweep_job {
    const char *name;
    double latency_s, alone_s;
};

/* A figure that a point lacks is NaN. */
struct sweep_point {
    bool is_done;
    const char *error; /* why it has no answer, or NULL */
    double latency_s, latency_no_contention_s, lower_bound_s;
    double steady_per_s;
    double cost;
    const char *mapping_text;    /* a mapping file, where one was searched */
    LIST(struct sweep_job) jobs; /* of a scenario */
};

struct sweep {
    const char *title;
    const char *fingerprint;      /* of all that decides the figures */
    bool seeks_throughput;        /* then steady_per_s, not latency_s, says which point is better */
    LIST(struct sweep_axis) axes; /* the platform; the method, if points are searched; then those varied */
    int grid_count;
    int point_count; /* with the limits */
    struct sweep_point *points;
};

/* Counts the points of the axes, and makes room for them. `place` is where the axes were stated. */
bool sweep_lay_out(struct sweep *sweep, struct place place, struct arena *arena, struct error *error);

/* An index, or NONE. */
int sweep_find_axis(const struct sweep *sweep, const char *key);
int sweep_first_varied(const struct sweep *sweep);

/* How far apart in number two points are that are neighbours along `axis`. */
int sweep_stride(const struct sweep *sweep, int axis);

/* The index of the point's value on `axis`; NONE where it is unlimited. */
int sweep_position(const struct sweep *sweep, int point, int axis);
const char *sweep_value(const struct sweep *sweep, int point, int axis);

/* The limit of the line through a point of the grid, along an axis of bandwidths. */
int sweep_limit(const struct sweep *sweep, int point, int axis);

int sweep_done_count(const struct sweep *sweep);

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
