/* The numbering of points. An unlimited point is numbered by its line: the grid with that one axis taken out.
 */
#include "study/sweep/sweep.h"

#include <math.h>
#include <string.h>

#include "sim/io/quantity.h"

/* An exabyte takes a second, so no transfer's time shows beside a link's latency or a layer's. */
static const char unlimited_rate[] = "1EB/s";

static int unlimited_count(const struct sweep *sweep, int axis)
{
    const struct sweep_axis *along = &sweep->axes.items[axis];
    return along->is_bandwidth ? sweep->grid_count / along->values.count : 0;
}

bool sweep_lay_out(struct sweep *sweep, struct place place, struct arena *arena, struct error *error)
{
    int64_t count = 1;
    EACH (axis, sweep->axes) {
        count *= axis->values.count;
        if (count > MOST_SWEEP_POINTS)
            return FAIL_AT(error, place, "the sweep has more than %s points; give fewer values",
                           count_text(MOST_SWEEP_POINTS).text);
    }
    sweep->point_count = sweep->grid_count = (int)count;
    for (int axis = 0; axis < sweep->axes.count; axis++)
        sweep->point_count += unlimited_count(sweep, axis);
    sweep->points = NEW_ARRAY(arena, const struct summary *, sweep->point_count);
    sweep->answers = NEW_ARRAY(arena, struct sweep_answer *, sweep->point_count);
    return true;
}

int sweep_find_axis(const struct sweep *sweep, const char *key)
{
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (strcmp(sweep->axes.items[axis].key, key) == 0)
            return axis;
    return NONE;
}

int sweep_first_varied(const struct sweep *sweep)
{
    return sweep_find_axis(sweep, METHOD_AXIS) == NONE ? 1 : 2;
}

int sweep_stride(const struct sweep *sweep, int axis)
{
    int stride = 1;
    for (int later = axis + 1; later < sweep->axes.count; later++)
        stride *= sweep->axes.items[later].values.count;
    return stride;
}

int sweep_position(const struct sweep *sweep, int point, int axis)
{
    if (point < sweep->grid_count)
        return point / sweep_stride(sweep, axis) % sweep->axes.items[axis].values.count;
    int line = point - sweep->grid_count;
    int unlimited = 0;
    while (line >= unlimited_count(sweep, unlimited))
        line -= unlimited_count(sweep, unlimited++);
    if (unlimited == axis)
        return NONE;
    const int stride = sweep_stride(sweep, unlimited);
    const int start = line / stride * stride * sweep->axes.items[unlimited].values.count + line % stride;
    return sweep_position(sweep, start, axis);
}

const char *sweep_value(const struct sweep *sweep, int point, int axis)
{
    const int position = sweep_position(sweep, point, axis);
    return position == NONE ? unlimited_rate : sweep->axes.items[axis].values.items[position];
}

int sweep_unlimited_point(const struct sweep *sweep, int point, int axis)
{
    int first = sweep->grid_count;
    for (int earlier = 0; earlier < axis; earlier++)
        first += unlimited_count(sweep, earlier);
    const int stride = sweep_stride(sweep, axis);
    return first + point / stride / sweep->axes.items[axis].values.count * stride + point % stride;
}

double sweep_score(const struct sweep *sweep, const struct summary *summary)
{
    double score = objective_score(sweep->objective, &summary->metrics);
    EACH (job, summary->jobs)
        if (sweep->searched_job && strcmp(job->name, sweep->searched_job) == 0)
            score = job->latency_s;
    return summary->error || isnan(score) ? INFINITY : score;
}

int sweep_compare(const struct sweep *sweep, const struct summary *one, const struct summary *other)
{
    double score = sweep_score(sweep, one);
    double other_score = sweep_score(sweep, other);
    if (score == other_score && isfinite(score) && sweep->objective->is_of_machine) {
        score = one->metrics.latency_s;
        other_score = other->metrics.latency_s;
    }
    return (score > other_score) - (score < other_score);
}

bool sweep_can_rank(const struct sweep *sweep, const struct summary *summary)
{
    const double score = sweep_score(sweep, summary);
    const bool is_free = score == 0 && sweep->objective->is_of_machine;
    return summary->metrics.latency_s > 0 && (score > 0 || is_free) && isfinite(score);
}

int sweep_done_count(const struct sweep *sweep)
{
    int count = 0;
    for (int point = 0; point < sweep->point_count; point++)
        count += sweep->points[point] != NULL;
    return count;
}

const struct summary *sweep_point_with_jobs(const struct sweep *sweep)
{
    for (int point = 0; point < sweep->grid_count; point++)
        if (sweep->points[point] && sweep->points[point]->jobs.count > 0)
            return sweep->points[point];
    return NULL;
}

int_list sweep_points_to_do(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena)
{
    int_list points = {0};
    for (int point = 0; point < sweep->point_count; point++)
        if (sweep_shard_of(point, shard.count) == shard.number && !sweep->points[point])
            PUSH(arena, &points, point);
    return points;
}
