/* A figure that a point lacks is null in its line. Whatever is not as it should be makes a line unsound. */
#include "study/report/views/sweep_line.h"

#include <math.h>
#include <string.h>

enum { FORMAT = 1 };

static const struct figure_key {
    const char *key;
    size_t offset;
} figure_keys[] = {
    {"latency_s", offsetof(struct sweep_point, latency_s)},
    {"latency_no_contention_s", offsetof(struct sweep_point, latency_no_contention_s)},
    {"lower_bound_s", offsetof(struct sweep_point, lower_bound_s)},
    {"steady_throughput_per_s", offsetof(struct sweep_point, steady_per_s)},
    {"cost", offsetof(struct sweep_point, cost)},
};

void record_sweep_figures(struct record record, const struct sweep_point *point)
{
    for (int i = 0; i < LENGTH(figure_keys); i++) {
        double figure = 0;
        memcpy(&figure, (const char *)point + figure_keys[i].offset, sizeof figure);
        record_real(record, figure_keys[i].key, figure);
    }
    if (point->error)
        record_text(record, "error", point->error);
    if (point->jobs.count == 0)
        return;
    const struct record jobs = record_array(record, "jobs");
    EACH (job, point->jobs) {
        const struct record entry = record_object(jobs, NULL);
        record_text(entry, "name", job->name);
        record_real(entry, "latency_s", job->latency_s);
        record_real(entry, "alone_s", job->alone_s);
    }
}

void record_sweep_axes(struct record root, const struct sweep *sweep)
{
    const struct record axes = record_array(root, "axes");
    EACH (axis, sweep->axes) {
        const struct record entry = record_object(axes, NULL);
        record_text(entry, "key", axis->key);
        record_names(entry, "values", axis->values);
        record_bool(entry, "logarithmic", axis->is_logarithmic);
    }
}

const char *sweep_line(const struct sweep_point *point, int index, struct arena *arena)
{
    const struct record root = record_create(arena);
    record_integer(root, "point", index);
    record_sweep_figures(root, point);
    if (point->mapping_text)
        record_text(root, "mapping", point->mapping_text);
    return record_line(root);
}

const char *sweep_header_line(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena)
{
    const struct record root = record_create(arena);
    record_integer(root, "format", FORMAT);
    record_text(root, "sweep", sweep->title);
    record_text(root, "fingerprint", sweep->fingerprint);
    record_integer(root, "shard", shard.number);
    record_integer(root, "shards", shard.count);
    record_bool(root, "seeks_throughput", sweep->seeks_throughput);
    record_sweep_axes(root, sweep);
    return record_line(root);
}

static const char *text_from(const json_t *value, struct arena *arena)
{
    return json_is_string(value) ? arena_text(arena, json_string_value(value)) : NULL;
}

static double real_under(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* NONE unless it is a whole number from 0 to `most`. */
static int whole_under(const json_t *object, const char *key, int most)
{
    const json_t *value = json_object_get(object, key);
    const json_int_t whole = json_is_integer(value) ? json_integer_value(value) : NONE;
    return whole >= 0 && whole <= most ? (int)whole : NONE;
}

static bool read_point(const json_t *root, struct sweep_point *point, struct arena *arena)
{
    for (int i = 0; i < LENGTH(figure_keys); i++) {
        const double figure = real_under(root, figure_keys[i].key);
        memcpy((char *)point + figure_keys[i].offset, &figure, sizeof figure);
    }
    point->error = text_from(json_object_get(root, "error"), arena);
    point->mapping_text = text_from(json_object_get(root, "mapping"), arena);
    const json_t *jobs = json_object_get(root, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        const char *name = text_from(json_object_get(job, "name"), arena);
        if (!name)
            return false;
        PUSH(arena, &point->jobs,
             (struct sweep_job){name, real_under(job, "latency_s"), real_under(job, "alone_s")});
    }
    point->is_done = point->error || isfinite(point->latency_s);
    return point->is_done;
}

bool sweep_take_line(struct sweep *sweep, struct sweep_shard shard, const char *line, struct arena *arena)
{
    json_t *root = json_loads(line, 0, NULL);
    const int index = whole_under(root, "point", sweep->point_count - 1);
    const bool taken = index != NONE && sweep_shard_of(index, shard.count) == shard.number &&
                       !sweep->points[index].is_done && read_point(root, &sweep->points[index], arena);
    json_decref(root);
    return taken;
}

static bool read_axis(const json_t *entry, struct sweep *sweep, struct arena *arena)
{
    const char *key = text_from(json_object_get(entry, "key"), arena);
    const json_t *texts = json_object_get(entry, "values");
    name_list values = {0};
    for (size_t i = 0; json_is_string(json_array_get(texts, i)); i++)
        PUSH(arena, &values, text_from(json_array_get(texts, i), arena));
    if (!key || values.count == 0 || sweep->axes.count == MOST_SWEEP_AXES)
        return false;
    struct sweep_axis axis = sweep_axis_of(key, values, arena);
    axis.is_logarithmic = json_is_true(json_object_get(entry, "logarithmic"));
    PUSH(arena, &sweep->axes, axis);
    return true;
}

static bool read_header(const json_t *root, struct sweep *sweep, struct sweep_shard *shard,
                        struct arena *arena)
{
    sweep->title = text_from(json_object_get(root, "sweep"), arena);
    sweep->fingerprint = text_from(json_object_get(root, "fingerprint"), arena);
    sweep->seeks_throughput = json_is_true(json_object_get(root, "seeks_throughput"));
    shard->count = whole_under(root, "shards", MOST_SWEEP_POINTS);
    shard->number = whole_under(root, "shard", shard->count);
    const json_t *axes = json_object_get(root, "axes");
    for (size_t i = 0; i < json_array_size(axes); i++)
        if (!read_axis(json_array_get(axes, i), sweep, arena))
            return false;
    return sweep->title && sweep->fingerprint && shard->number > 0 &&
           sweep_find_axis(sweep, PLATFORM_AXIS) == 0;
}

bool sweep_take_header(struct sweep *sweep, struct sweep_shard *shard, const char *line, struct place place,
                       struct arena *arena, struct error *error)
{
    json_t *root = json_loads(line, 0, NULL);
    const int format = json_object_get(root, "sweep") ? whole_under(root, "format", INT_MAX) : NONE;
    const bool is_sound = format == FORMAT && read_header(root, sweep, shard, arena);
    json_decref(root);
    if (format > FORMAT)
        return FAIL_AT(error, place, "this is format %d, and this marsim reads %d; use a newer one", format,
                       FORMAT);
    return is_sound || FAIL_AT(error, place, "this is not a sweep's results file; name another");
}
