/* The axes of a sweep are the platforms, then the methods if points are searched, and then each key that is
 * varied. A point's values go into a copy of the request, as if the user had typed them. Nothing is carried
 * from one point's search to the next, so their order cannot matter. */
#include "study/sweep/setup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/allocation/allocation.h"
#include "study/printable.h"
#include "study/scenario/scenario.h"
#include "study/sweep/fingerprint.h"

struct reader {
    struct sweep_setup *setup;
    const struct problem *sample; /* the first problem whose mapping, pins or scenario could be read */
    struct metrics known;         /* not NaN for the figures that the points that were tried will have */
    struct error unsuited;        /* why those could not be read at the first point */
    struct arena *arena;
    struct error *error;
};

static bool read_shard(const char *text, struct sweep_shard *shard, struct error *error)
{
    *shard = (struct sweep_shard){1, 1};
    if (!text)
        return true;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    const long count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > MOST_SWEEP_POINTS)
        return FAIL(error, ERROR_INPUT,
                    OPTION("shard") " cannot be \"%s\"; write I/N with I from 1 to N, as in 1/4", text);
    *shard = (struct sweep_shard){(int)number, (int)count};
    return true;
}

/* Whether one of `texts` is "KEY=...". */
static bool states_key(name_list texts, const char *key)
{
    EACH (text, texts)
        if (strcspn(*text, "=") == strlen(key) && strncmp(*text, key, strlen(key)) == 0)
            return true;
    return false;
}

/* Platforms go by their files' stems, which are the same on every machine, unless two share one. */
static bool read_files(struct reader *reader)
{
    struct sweep_setup *setup = reader->setup;
    struct arena *arena = reader->arena;
    const name_list names = request_texts(&setup->request, "platform", arena);
    struct request request = request_copy(&setup->request, arena);
    /* A workload's reader refuses a batch where it cannot scale, so it must hear that there will be one. */
    if (states_key(request.varied, BATCH_AXIS))
        request.workload_options.batch = 1;
    struct problem problem = {0};
    name_list stems = {0};
    bool are_distinct = true;
    EACH (name, names) {
        problem.platform_settings = NULL;
        problem.files = (name_list){0};
        if (!request_set(&request, (struct request_value){request_key("platform"), *name}, arena,
                         reader->error) ||
            !problem_read_files(&request, &problem, arena, reader->error))
            return false;
        EACH (path, problem.files)
            PUSH(arena, &setup->files, *path);
        const char *stem = file_stem(problem.files.items[0], arena);
        are_distinct = are_distinct && !names_contain(stems, stem);
        PUSH(arena, &stems, stem);
        problem.files = (name_list){0};
        PUSH(arena, &setup->problems, problem);
    }
    PUSH(arena, &setup->sweep.axes, sweep_axis_of(PLATFORM_AXIS, are_distinct ? stems : names, arena));
    return true;
}

/* Reads the scenario on the first platform, with one more override or with none. */
static bool read_scenario(const struct sweep_setup *setup, const char *override, struct problem *problem,
                          struct arena *arena, struct error *error)
{
    struct request request = request_copy(&setup->request, arena);
    if (override)
        PUSH(arena, &request.overrides, override);
    *problem = setup->problems.items[0];
    return problem_read(&request, problem, arena, error);
}

static bool read_methods(struct reader *reader, bool searches)
{
    struct sweep_setup *setup = reader->setup;
    EACH (value, setup->request.values)
        if (!searches && value->key->group & (KEYS_METHOD | KEYS_GOAL) && value->key != request_key("limit"))
            return FAIL(
                reader->error, ERROR_INPUT,
                OPTION("%s") " does nothing where every mapping is held; leave it out, or the mapping",
                value->key->name);
    name_list methods = request_texts(&setup->request, "method", reader->arena);
    if (methods.count == 0)
        PUSH(reader->arena, &methods, search_method_at(0)->name);
    if (searches)
        PUSH(reader->arena, &setup->sweep.axes, sweep_axis_of(METHOD_AXIS, methods, reader->arena));
    return true;
}

/* Returns "cost" for "limit.cost", and NULL for a key that is no limit's. */
static const char *limited_figure(const char *key)
{
    return text_skip(&key, LIMIT_AXES) ? key : NULL;
}

static bool is_set(const struct request *request, const char *key, struct arena *arena)
{
    if (limited_figure(key))
        return states_key(request_texts(request, "limit", arena), limited_figure(key));
    return strcmp(key, BATCH_AXIS) == 0 ? request_find(request, "batch") != NULL
                                        : states_key(request->overrides, key);
}

static bool read_varied(struct reader *reader)
{
    const struct request *request = &reader->setup->request;
    struct sweep *sweep = &reader->setup->sweep;
    const struct place place = {OPTION("vary")};
    if (request->varied.count > MOST_SWEEP_AXES - 2)
        return FAIL_AT(reader->error, place, "too many keys are varied; keep to %d", MOST_SWEEP_AXES - 2);
    int64_t count = 1;
    for (int i = 0; i < request->varied.count && count <= MOST_SWEEP_POINTS;
         i++) { /* sweep_lay_out refuses more */
        struct sweep_axis axis;
        if (!sweep_axis_read(request->varied.items[i], &axis, reader->arena, reader->error))
            return false;
        const bool is_batch = strcmp(axis.key, BATCH_AXIS) == 0;
        if (sweep_find_axis(sweep, axis.key) != NONE)
            return FAIL(reader->error, ERROR_INPUT,
                        "%s is varied twice; give all its values in one " OPTION("vary"), axis.key);
        if (is_set(request, axis.key, reader->arena))
            return FAIL(reader->error, ERROR_INPUT,
                        "%s is both set and varied; give its values in " OPTION("vary") " alone", axis.key);
        if (is_batch && request->scenario)
            return FAIL(reader->error, ERROR_INPUT,
                        "each job of a scenario has its own batch; change it in %s", request->scenario);
        PUSH(reader->arena, &sweep->axes, axis);
        count *= axis.values.count;
    }
    return sweep_lay_out(sweep, place, reader->arena, reader->error);
}

static const char *override_at(const struct sweep *sweep, int point, int axis, struct arena *arena)
{
    return arena_printf(arena, "%s=%s", sweep->axes.items[axis].key, sweep_value(sweep, point, axis));
}

/* An axis is a limit; or, if its key has a dot, an override of the platform or the scenario; or else a key of
 * the request. */
static bool add_value(const struct sweep *sweep, int point, int axis, struct request *request,
                      struct arena *arena, struct error *error)
{
    const char *key = sweep->axes.items[axis].key;
    const char *text = override_at(sweep, point, axis, arena);
    if (limited_figure(key)) {
        const struct place place = {arena_printf(arena, OPTION("vary") " %s", text)};
        return request_add(request, (struct request_value){request_key("limit"), limited_figure(text), place},
                           arena, error);
    }
    if (!strchr(key, '.'))
        return request_set(
            request,
            (struct request_value){request_key(key), sweep_value(sweep, point, axis), {OPTION("vary")}},
            arena, error);
    PUSH(arena, &request->overrides, text);
    return true;
}

static bool request_at(const struct sweep_setup *setup, int point, struct request *request,
                       struct arena *arena, struct error *error)
{
    *request = request_copy(&setup->request, arena);
    for (int axis = 1; axis < setup->sweep.axes.count; axis++)
        if (!add_value(&setup->sweep, point, axis, request, arena, error))
            return false;
    return true;
}

bool sweep_build_point(const struct sweep_setup *setup, int point, struct request *request,
                       struct problem *problem, struct arena *arena, struct error *error)
{
    *problem = setup->problems.items[sweep_position(&setup->sweep, point, 0)];
    return request_at(setup, point, request, arena, error) && problem_build(request, problem, arena, error) &&
           limits_check_platform(&request->search.limits, problem->platform, error);
}

static void add_known_figures(struct reader *reader, const struct platform *platform)
{
    struct metrics *known = &reader->known;
    known->latency_s = 0;
    known->cost = fmin(known->cost, platform_cost(platform, NULL));
    known->area_mm2 = fmin(known->area_mm2, platform_area_mm2(platform, NULL));
    if (platform_states_energy(platform))
        known->energy_j = known->power_w = 0;
    if (!reader->setup->request.scenario)
        known->throughput_per_s = known->steady_throughput_per_s = 0;
}

/* A value that is the scenario's is tried on the first platform, which the scenario is known to suit. */
static bool try_point(struct reader *reader, int point, int axis, struct arena *scratch)
{
    const struct sweep_setup *setup = reader->setup;
    const char *override = override_at(&setup->sweep, point, axis, scratch);
    struct arena *arena = reader->sample ? scratch : reader->arena;
    struct problem *problem = NEW(arena, struct problem);
    struct request request;
    if ((axis > 0 && setup->request.scenario && !limited_figure(override) &&
         scenario_takes_override(override) &&
         !read_scenario(setup, override, problem, scratch, reader->error)) ||
        !sweep_build_point(setup, point, &request, problem, arena, reader->error))
        return false;
    if (!reader->sample && problem_read_work(&request, problem, arena, reader->error))
        reader->sample = problem;
    else if (!reader->sample && reader->unsuited.kind == ERROR_NONE)
        reader->unsuited = *reader->error;
    add_known_figures(reader, problem->platform);
    notes_add_all(&reader->setup->notes, problem_notes(problem, scratch), reader->arena);
    return true;
}

static bool is_count(const struct sweep_axis *axis)
{
    const char *last_part = strrchr(axis->key, '.');
    return axis->unit == AXIS_NUMBER && last_part && strcmp(last_part, ".count") == 0;
}

/* The point of the first platform that has the greatest of each count, and the first of each other value. */
static int fullest_point(const struct sweep *sweep)
{
    int point = 0;
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (is_count(&sweep->axes.items[axis]))
            point += sweep_stride(sweep, axis) * sweep_axis_greatest(&sweep->axes.items[axis]);
    return point;
}

/* A count of 0 may leave no machine. That is no mistake, but the answer of those points. */
static bool try_axis(struct reader *reader, int base, int axis, struct arena *scratch)
{
    const struct sweep *sweep = &reader->setup->sweep;
    const struct sweep_axis *along = &sweep->axes.items[axis];
    const int own = sweep_position(sweep, base, axis);
    for (int i = 0; i < along->values.count; i++) {
        const bool is_sound = try_point(reader, base + (i - own) * sweep_stride(sweep, axis), axis, scratch);
        arena_clear(scratch);
        if (!is_sound && !(is_count(along) && along->numbers[i] == 0))
            return false;
    }
    return true;
}

static bool try_values(struct reader *reader)
{
    const struct sweep *sweep = &reader->setup->sweep;
    struct arena scratch = {0};
    bool are_sound = true;
    for (int base = fullest_point(sweep); are_sound && base < sweep->grid_count;
         base += sweep_stride(sweep, 0)) {
        are_sound = try_point(reader, base, 0, &scratch);
        for (int axis = 1; are_sound && axis < sweep->axes.count; axis++)
            are_sound = try_axis(reader, base, axis, &scratch);
    }
    arena_free(&scratch);
    if (are_sound && !reader->sample)
        *reader->error = reader->unsuited;
    return are_sound && reader->sample;
}

static bool try_methods(const struct reader *reader)
{
    const struct sweep *sweep = &reader->setup->sweep;
    const int axis = sweep_find_axis(sweep, METHOD_AXIS);
    for (int i = 0; axis != NONE && i < sweep->axes.items[axis].values.count; i++) {
        struct request request;
        const int point = fullest_point(sweep) + i * sweep_stride(sweep, axis);
        if (!request_at(reader->setup, point, &request, reader->arena, reader->error) ||
            !request_check_search(&request, reader->sample, reader->error))
            return false;
    }
    return true;
}

bool sweep_set_up(const struct request *request, struct sweep_setup *setup, struct arena *arena,
                  struct error *error)
{
    *setup = (struct sweep_setup){*request, .sweep.objective = search_objective(&request->search)};
    struct reader reader = {setup, .known = metrics_unknown(), .arena = arena, .error = error};
    if (!read_shard(request->shard, &setup->shard, error) ||
        !front_choose(request->front, &setup->front, arena, error) || !read_files(&reader))
        return false;
    struct problem first = setup->problems.items[0];
    if (request->scenario) {
        if (!read_scenario(setup, NULL, &first, arena, error))
            return false;
        reader.sample = &first;
    }
    const bool searches = problem_needs_search(&first);
    if (searches && first.scenario && !allocation_is_needed(&first, &request->search))
        setup->sweep.searched_job =
            text_valid(first.scenario->jobs.items[scenario_unmapped_job(first.scenario, 0)].name, arena);
    if (!read_methods(&reader, searches) || !read_varied(&reader) || !try_values(&reader) ||
        !try_methods(&reader) ||
        !front_check_known(&setup->sweep, &setup->front, &reader.known, arena, error))
        return false;
    EACH (path, reader.sample->files)
        PUSH(arena, &setup->files, *path);
    setup->sweep.title =
        arena_printf(arena, "%s on %s, %s", first.scenario ? first.scenario->name : first.workload->name,
                     names_join(setup->sweep.axes.items[0].values, ", ", arena),
                     searches ? "searched at each point" : "with mappings held");
    if (first.mapping_settings)
        setup->sweep.held_mapping = setting_format(first.mapping_settings, arena);
    setup->sweep.fingerprint = sweep_fingerprint(setup, reader.sample, arena);
    return true;
}
