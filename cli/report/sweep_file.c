/* The file is only ever added to, a whole line at a time, so a kill can spoil no more than its last line. A
 * line counts once it has its end; a torn one is cut off when the sweep resumes, and its point is done again.
 */
#include "cli/report/sweep_file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static const char *line_of(struct record root)
{
    char *text = json_dumps(root.json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER);
    const char *line = arena_printf(root.arena, "%s\n", text ? text : "");
    free(text);
    json_decref(root.json);
    return line;
}

const char *sweep_line(const struct sweep_point *point, int index, struct arena *arena)
{
    const struct record root = record_create(arena);
    record_integer(root, "point", index);
    record_sweep_figures(root, point);
    if (point->mapping_text)
        record_text(root, "mapping", point->mapping_text);
    return line_of(root);
}

static const char *header_line(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena)
{
    const struct record root = record_create(arena);
    record_integer(root, "format", FORMAT);
    record_text(root, "sweep", sweep->title);
    record_text(root, "fingerprint", sweep->fingerprint);
    record_integer(root, "shard", shard.number);
    record_integer(root, "shards", shard.count);
    record_bool(root, "seeks_throughput", sweep->seeks_throughput);
    record_sweep_axes(root, sweep);
    return line_of(root);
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
    if (!key || values.count == 0 || sweep->axes.count == MAX_SWEEP_AXES)
        return false;
    struct sweep_axis axis = sweep_axis_of(key, values, arena);
    axis.is_logarithmic = json_is_true(json_object_get(entry, "logarithmic"));
    PUSH(arena, &sweep->axes, axis);
    return true;
}

/* A file being read. */
struct reading {
    const struct sweep_file *file;
    struct sweep sweep; /* as its header has it, without points */
    struct sweep_shard shard;
    const char *line; /* the last read, perhaps torn; "" at the end */
    int line_number;
    int64_t sound_bytes; /* up to the end of the last whole line */
    struct arena *arena;
    struct error *error;
};

static bool next_line(struct reading *reading)
{
    char *line = NULL;
    size_t capacity = 0;
    const ssize_t size = getline(&line, &capacity, reading->file->stream);
    const bool is_whole = size > 0 && line[size - 1] == '\n';
    reading->line = size > 0 ? arena_text(reading->arena, line) : "";
    reading->line_number++;
    reading->sound_bytes += is_whole ? size : 0;
    free(line);
    return is_whole;
}

static bool read_header_keys(const json_t *root, struct reading *reading)
{
    struct sweep *sweep = &reading->sweep;
    sweep->title = text_from(json_object_get(root, "sweep"), reading->arena);
    sweep->fingerprint = text_from(json_object_get(root, "fingerprint"), reading->arena);
    sweep->seeks_throughput = json_is_true(json_object_get(root, "seeks_throughput"));
    reading->shard.count = whole_under(root, "shards", MAX_SWEEP_POINTS);
    reading->shard.number = whole_under(root, "shard", reading->shard.count);
    const json_t *axes = json_object_get(root, "axes");
    for (size_t i = 0; i < json_array_size(axes); i++)
        if (!read_axis(json_array_get(axes, i), sweep, reading->arena))
            return false;
    return sweep->title && sweep->fingerprint && reading->shard.number > 0 &&
           sweep_find_axis(sweep, PLATFORM_AXIS) == 0;
}

static bool read_header(struct reading *reading)
{
    json_t *root = next_line(reading) ? json_loads(reading->line, 0, NULL) : NULL;
    const int format = json_object_get(root, "sweep") ? whole_under(root, "format", INT_MAX) : NONE;
    const bool is_sound = format == FORMAT && read_header_keys(root, reading);
    json_decref(root);
    const struct place place = {reading->file->path, 1};
    if (format > FORMAT)
        return FAIL_AT(reading->error, place, "this is format %d, and this marsim reads %d; use a newer one",
                       format, FORMAT);
    return is_sound || FAIL_AT(reading->error, place, "this is not a sweep's results file; name another");
}

static bool fail_on(const struct sweep_file *file, enum error_kind kind, struct error *error)
{
    return FAIL(error, kind, "%s: %s", file->path, strerror(errno));
}

static bool read_points(struct reading *reading, struct sweep *sweep)
{
    while (next_line(reading))
        if (!sweep_take_line(sweep, reading->shard, reading->line, reading->arena))
            return FAIL_AT(reading->error, (struct place){reading->file->path, reading->line_number},
                           "this line is damaged, repeated or of another shard; delete it, and run the "
                           "sweep again");
    return !ferror(reading->file->stream) || fail_on(reading->file, ERROR_SYSTEM, reading->error);
}

static bool open_stream(struct sweep_file *file, const char *path, const char *mode, struct error *error)
{
    *file = (struct sweep_file){path};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, ERROR_INPUT,
                    "%s is not a regular file, as a sweep's results file is; name another", path);
    file->stream = fopen(path, mode);
    return file->stream || fail_on(file, ERROR_INPUT, error);
}

static bool cut_at(const struct sweep_file *file, int64_t size, struct error *error)
{
    return (ftruncate(fileno(file->stream), size) == 0 && fseek(file->stream, 0, SEEK_END) == 0) ||
           fail_on(file, ERROR_SYSTEM, error);
}

bool sweep_file_open(struct sweep_file *file, const char *path, struct sweep *sweep, struct sweep_shard shard,
                     struct arena *arena, struct error *error)
{
    if (!open_stream(file, path, "a+e", error))
        return false;
    /* A lock of this kind is not inherited by workers. Some shared file systems have no locks at all. */
    if (lockf(fileno(file->stream), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES))
        return FAIL(error, ERROR_INPUT, "another sweep is writing %s; wait for it, or name another file",
                    path);
    rewind(file->stream);
    const char *header = header_line(sweep, shard, arena);
    struct reading reading = {file, .arena = arena, .error = error};
    if (!read_header(&reading)) {
        const size_t size = strlen(reading.line);
        const bool is_torn = ftell(file->stream) == (long)size && strncmp(reading.line, header, size) == 0;
        return is_torn && cut_at(file, 0, error) && sweep_file_append(file, header, error);
    }
    if (strcmp(reading.sweep.fingerprint, sweep->fingerprint) != 0)
        return FAIL(error, ERROR_INPUT,
                    "%s holds a sweep with other inputs or options; name another file, or delete this one",
                    path);
    if (reading.shard.number != shard.number || reading.shard.count != shard.count)
        return FAIL(error, ERROR_INPUT, "%s holds shard %d/%d, not %d/%d; give each shard its own file", path,
                    reading.shard.number, reading.shard.count, shard.number, shard.count);
    return read_points(&reading, sweep) && cut_at(file, reading.sound_bytes, error);
}

bool sweep_file_append(const struct sweep_file *file, const char *line, struct error *error)
{
    return !file->stream || (fputs(line, file->stream) != EOF && fflush(file->stream) == 0) ||
           fail_on(file, ERROR_SYSTEM, error);
}

void sweep_file_close(struct sweep_file *file)
{
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
}

struct merging {
    struct sweep *sweep;
    const char *first_path;
    int shard_count;
    const char **paths; /* by shard, from 1 */
};

static bool merge_file(struct merging *merging, struct reading *reading)
{
    const char *path = reading->file->path;
    if (!read_header(reading))
        return false;
    if (!merging->paths) {
        *merging->sweep = reading->sweep;
        merging->shard_count = reading->shard.count;
        merging->paths = NEW_ARRAY(reading->arena, const char *, reading->shard.count + 1);
        if (!sweep_lay_out(merging->sweep, reading->arena, reading->error))
            return false;
    }
    if (strcmp(reading->sweep.fingerprint, merging->sweep->fingerprint) != 0)
        return FAIL(reading->error, ERROR_INPUT,
                    "%s is of another sweep than %s: their inputs or options differ; leave one out", path,
                    merging->first_path);
    if (reading->shard.count != merging->shard_count)
        return FAIL(reading->error, ERROR_INPUT, "%s is one of %d shards, and %s one of %d; leave one out",
                    path, reading->shard.count, merging->first_path, merging->shard_count);
    const char **holder = &merging->paths[reading->shard.number];
    if (*holder)
        return FAIL(reading->error, ERROR_INPUT, "%s and %s both hold shard %d/%d; leave one out", *holder,
                    path, reading->shard.number, reading->shard.count);
    *holder = path;
    return read_points(reading, merging->sweep);
}

static bool check_whole(const struct merging *merging, struct arena *arena, struct error *error)
{
    name_list missing = {0};
    for (int number = 1; number <= merging->shard_count; number++)
        if (!merging->paths[number])
            PUSH(arena, &missing, arena_printf(arena, "%d/%d", number, merging->shard_count));
    if (missing.count > 0)
        return FAIL(error, ERROR_INPUT, "a shard is missing; add the results of %s",
                    names_join(missing, ", ", arena));
    for (int index = 0; index < merging->sweep->point_count; index++)
        if (!merging->sweep->points[index].is_done)
            return FAIL(error, ERROR_INPUT, "%s is not finished; run its sweep again, which resumes",
                        merging->paths[sweep_shard_of(index, merging->shard_count)]);
    return true;
}

bool sweep_files_merge(name_list paths, struct sweep *sweep, struct arena *arena, struct error *error)
{
    struct merging merging = {sweep, paths.items[0]};
    EACH (path, paths) {
        struct sweep_file file;
        struct reading reading = {&file, .arena = arena, .error = error};
        const bool merged = open_stream(&file, *path, "re", error) && merge_file(&merging, &reading);
        sweep_file_close(&file);
        if (!merged)
            return false;
    }
    return check_whole(&merging, arena, error);
}
