/* The file is only ever added to, a whole line at a time, so a kill can spoil no more than its last line. A
 * line counts once it has its end; a torn one is cut off when the sweep resumes, and its point is done
 * again. */
#include "study/sweep/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "study/sweep/line.h"

enum { FORMAT = 1 };

/* A file being read. */
struct reading {
    const struct sweep_file *file;
    struct sweep sweep; /* as its header has it, without points */
    struct sweep_shard shard;
    const char *line;        /* the last read, perhaps torn; "" at the end */
    struct arena line_arena; /* holds that line alone */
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
    arena_clear(&reading->line_arena);
    reading->line = size > 0 ? arena_text(&reading->line_arena, line) : "";
    reading->line_number++;
    reading->sound_bytes += is_whole ? size : 0;
    free(line);
    return is_whole;
}

static const char *header_line(const struct sweep *sweep, struct sweep_shard shard, struct arena *arena)
{
    json_t *axes = json_array();
    EACH (axis, sweep->axes) {
        json_t *values = json_array();
        EACH (value, axis->values)
            json_array_append_new(values, json_text(*value, arena));
        json_array_append_new(axes, json_pack("{sososb}", "key", json_text(axis->key, arena), "values",
                                              values, "logarithmic", axis->is_logarithmic));
    }
    json_t *root = json_pack("{sisosssisisbssso}", "format", FORMAT, "sweep", json_text(sweep->title, arena),
                             "fingerprint", sweep->fingerprint, "shard", shard.number, "shards", shard.count,
                             "seeks_throughput", sweep->objective->is_steady, "objective",
                             sweep->objective->name, "axes", axes);
    json_object_set_new(root, "searched_job", json_text(sweep->searched_job, arena));
    json_object_set_new(root, "held_mapping", json_text(sweep->held_mapping, arena));
    return json_line(root, arena);
}

/* NONE unless the key holds a whole number from 0 to `most`. */
static int whole_at(const json_t *object, const char *key, int most)
{
    const json_t *value = json_object_get(object, key);
    const json_int_t whole = json_is_integer(value) ? json_integer_value(value) : NONE;
    return whole >= 0 && whole <= most ? (int)whole : NONE;
}

static bool read_axis(const json_t *entry, struct sweep *sweep, struct arena *arena)
{
    const char *key = json_text_at(entry, "key", arena);
    const json_t *texts = json_object_get(entry, "values");
    name_list values = {0};
    for (size_t i = 0; json_is_string(json_array_get(texts, i)); i++)
        PUSH(arena, &values, arena_text(arena, json_string_value(json_array_get(texts, i))));
    if (!key || values.count == 0 || sweep->axes.count == MOST_SWEEP_AXES)
        return false;
    struct sweep_axis axis = sweep_axis_of(key, values, arena);
    axis.is_logarithmic = json_is_true(json_object_get(entry, "logarithmic"));
    PUSH(arena, &sweep->axes, axis);
    return true;
}

/* A header without `objective` has only `seeks_throughput`. */
static bool read_header_keys(const json_t *root, struct reading *reading)
{
    struct sweep *sweep = &reading->sweep;
    const char *objective = json_text_at(root, "objective", reading->arena);
    const bool seeks_throughput = json_is_true(json_object_get(root, "seeks_throughput"));
    sweep->objective = objective_find(!objective && seeks_throughput ? "throughput" : objective);
    sweep->searched_job = json_text_at(root, "searched_job", reading->arena);
    sweep->held_mapping = json_text_at(root, "held_mapping", reading->arena);
    sweep->title = json_text_at(root, "sweep", reading->arena);
    sweep->fingerprint = json_text_at(root, "fingerprint", reading->arena);
    reading->shard.count = whole_at(root, "shards", MOST_SWEEP_POINTS);
    reading->shard.number = whole_at(root, "shard", reading->shard.count);
    const json_t *axes = json_object_get(root, "axes");
    for (size_t i = 0; i < json_array_size(axes); i++)
        if (!read_axis(json_array_get(axes, i), sweep, reading->arena))
            return false;
    return sweep->objective && sweep->title && sweep->fingerprint && reading->shard.number > 0 &&
           sweep_find_axis(sweep, PLATFORM_AXIS) == 0;
}

static bool read_header(struct reading *reading)
{
    const struct place place = {reading->file->path, 1};
    json_t *root = json_loads(next_line(reading) ? reading->line : "", 0, NULL);
    const int format = json_object_get(root, "sweep") ? whole_at(root, "format", INT_MAX) : NONE;
    const bool is_sound = format == FORMAT && read_header_keys(root, reading);
    json_decref(root);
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
    while (next_line(reading)) {
        json_t *line = json_loads(reading->line, 0, NULL);
        const struct place place = {reading->file->path, reading->line_number};
        const bool is_taken =
            sweep_take_line(sweep, reading->shard, line, place, reading->arena, reading->error);
        json_decref(line);
        if (!is_taken)
            return false;
    }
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
    return file->stream ||
           fail_on(file, errno == ENOSPC || errno == EDQUOT ? ERROR_SYSTEM : ERROR_INPUT, error);
}

static bool cut_at(const struct sweep_file *file, int64_t size, struct error *error)
{
    return (ftruncate(fileno(file->stream), size) == 0 && fseek(file->stream, 0, SEEK_END) == 0) ||
           fail_on(file, ERROR_SYSTEM, error);
}

/* Writes the header if the file has none, or only a torn one. */
static bool start_or_resume(struct reading *reading, struct sweep *sweep, struct sweep_shard shard)
{
    const struct sweep_file *file = reading->file;
    struct error *error = reading->error;
    const char *header = header_line(sweep, shard, reading->arena);
    if (!read_header(reading)) {
        const size_t size = strlen(reading->line);
        const bool is_torn = ftell(file->stream) == (long)size && strncmp(reading->line, header, size) == 0;
        return is_torn && cut_at(file, 0, error) && sweep_file_append(file, header, error);
    }
    if (strcmp(reading->sweep.fingerprint, sweep->fingerprint) != 0)
        return FAIL(error, ERROR_INPUT,
                    "%s holds a sweep with other inputs or options, or of another version; name another "
                    "file, or delete this one",
                    file->path);
    if (reading->shard.number != shard.number || reading->shard.count != shard.count)
        return FAIL(error, ERROR_INPUT, "%s holds shard %d/%d, not %d/%d; give each shard its own file",
                    file->path, reading->shard.number, reading->shard.count, shard.number, shard.count);
    return read_points(reading, sweep) && cut_at(file, reading->sound_bytes, error);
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
    struct reading reading = {file, .arena = arena, .error = error};
    const bool is_ready = start_or_resume(&reading, sweep, shard);
    arena_free(&reading.line_arena);
    return is_ready;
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
        if (!sweep_lay_out(merging->sweep, (struct place){path, 1}, reading->arena, reading->error))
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
        if (!merging->sweep->points[index])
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
        arena_free(&reading.line_arena);
        if (!merged)
            return false;
    }
    return check_whole(&merging, arena, error);
}
