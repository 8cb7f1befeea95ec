/* A point is built from the settings up, with its values as overrides, and then takes the path of a lone
 * `simulate` or `search`. Nothing is carried from one point to the next, so their order cannot matter. */
#include "study/sweep/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mapping/evaluate.h"
#include "mapping/file/file.h"
#include "sim/base/text.h"
#include "study/request.h"
#include "study/scenario/merged_graph.h"

/* The inputs at one point. */
struct instance {
    const struct sweep_problem *problem;
    const struct platform *platform;
    const struct workload *workload;
    const struct mapping *mapping;
    struct scenario *scenario;
    name_list platform_overrides, scenario_overrides;
    struct search_options search;
    struct arena *arena;
    struct error *error;
};

static bool set_batch(struct instance *instance, const char *text)
{
    enum { MOST_DIGITS = 18 };
    if (!instance->workload)
        return FAIL(instance->error, ERROR_INPUT, "each job of a scenario has its own batch; change it in %s",
                    instance->problem->scenario_path);
    const size_t digits = text_count_digits(text);
    const int64_t batch = text[digits] || digits > MOST_DIGITS ? 0 : strtoll(text, NULL, 10);
    if (batch < 1)
        return FAIL(instance->error, ERROR_INPUT,
                    OPTION("vary") ": batch cannot be \"%s\"; write a whole number from 1 up", text);
    const struct workload_options options = {batch, instance->workload->dtype->name,
                                             instance->problem->until};
    instance->workload =
        workload_from_settings(instance->workload->settings, &options, instance->arena, instance->error);
    return instance->workload != NULL;
}

static bool is_for_scenario(const struct sweep_problem *problem, const char *override)
{
    return problem->scenario_path && scenario_takes_override(override);
}

static void add_override(struct instance *instance, const char *override)
{
    name_list *overrides = is_for_scenario(instance->problem, override) ? &instance->scenario_overrides
                                                                        : &instance->platform_overrides;
    PUSH(instance->arena, overrides, override);
}

static struct instance instance_of(const struct sweep_problem *problem, struct arena *arena,
                                   struct error *error)
{
    struct instance instance = {problem, .workload = problem->workload, .search = problem->search,
                                .arena = arena, .error = error};
    EACH (override, problem->overrides)
        add_override(&instance, *override);
    return instance;
}

static bool read_platform(struct instance *instance, int platform)
{
    instance->platform =
        platform_from_settings(instance->problem->platforms.items[platform], instance->platform_overrides,
                               instance->arena, instance->error);
    return instance->platform != NULL;
}

static const char *override_at(const struct sweep *sweep, int index, int axis, struct arena *arena)
{
    return arena_printf(arena, "%s=%s", sweep->axes.items[axis].key, sweep_value(sweep, index, axis));
}

static bool set_values(struct instance *instance, const struct sweep *sweep, int index)
{
    for (int axis = 1; axis < sweep->axes.count; axis++) {
        const char *key = sweep->axes.items[axis].key;
        if (strcmp(key, METHOD_AXIS) == 0)
            instance->search.method = sweep_value(sweep, index, axis);
        else if (strcmp(key, BATCH_AXIS) != 0)
            add_override(instance, override_at(sweep, index, axis, instance->arena));
        else if (!set_batch(instance, sweep_value(sweep, index, axis)))
            return false;
    }
    return read_platform(instance, sweep_position(sweep, index, 0));
}

/* The scenario or the held mapping, if there is one. */
static bool read_work(struct instance *instance)
{
    const struct sweep_problem *problem = instance->problem;
    if (problem->scenario_path) {
        instance->scenario =
            scenario_read(problem->scenario_path, instance->platform, instance->scenario_overrides,
                          problem->resolve, instance->arena, instance->error);
        return instance->scenario != NULL;
    }
    if (problem->mapping)
        instance->mapping = mapping_from_settings(problem->mapping, instance->workload, instance->platform,
                                                  instance->arena, instance->error);
    return !problem->mapping || instance->mapping;
}

const struct scenario *sweep_scenario(const struct sweep_problem *problem, struct arena *arena,
                                      struct error *error)
{
    struct instance instance = instance_of(problem, arena, error);
    return read_platform(&instance, 0) && read_work(&instance) ? instance.scenario : NULL;
}

struct probing {
    const struct sweep_problem *problem;
    const struct sweep *sweep;
    bool work_suits;
    struct error misfit; /* the first */
    struct arena scratch;
};

/* A value that is the scenario's is tried on the platform that sweep_scenario found it to suit. */
static bool probe_scenario(struct probing *probing, const char *override, struct error *error)
{
    struct instance instance = instance_of(probing->problem, &probing->scratch, error);
    add_override(&instance, override);
    return read_platform(&instance, 0) && read_work(&instance);
}

static bool probe(struct probing *probing, int index, int axis, struct error *error)
{
    arena_clear(&probing->scratch);
    const char *override = override_at(probing->sweep, index, axis, &probing->scratch);
    if (axis > 0 && is_for_scenario(probing->problem, override) && !probe_scenario(probing, override, error))
        return false;
    struct instance instance = instance_of(probing->problem, &probing->scratch, error);
    if (!set_values(&instance, probing->sweep, index))
        return false;
    probing->work_suits = probing->work_suits || read_work(&instance);
    if (!probing->work_suits && probing->misfit.kind == ERROR_NONE)
        probing->misfit = *error;
    return true;
}

static bool probe_axes(struct probing *probing, struct error *error)
{
    const struct sweep *sweep = probing->sweep;
    for (int start = 0; start < sweep->grid_count; start += sweep_stride(sweep, 0)) {
        if (!probe(probing, start, 0, error))
            return false;
        for (int axis = 1; axis < sweep->axes.count; axis++)
            for (int i = 0; i < sweep->axes.items[axis].values.count; i++)
                if (!probe(probing, start + i * sweep_stride(sweep, axis), axis, error))
                    return false;
    }
    return true;
}

bool sweep_check(const struct sweep_problem *problem, const struct sweep *sweep, struct error *error)
{
    struct probing probing = {problem, sweep};
    const bool sound = probe_axes(&probing, error);
    arena_free(&probing.scratch);
    if (sound && !probing.work_suits)
        *error = probing.misfit;
    return sound && probing.work_suits;
}

/* FNV-1a. The NUL is hashed too, so that where one text ends counts. */
static void mix(uint64_t *hash, const char *text)
{
    do
        *hash = (*hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++);
}

static void mix_all(uint64_t *hash, name_list texts)
{
    EACH (text, texts)
        mix(hash, *text);
    mix(hash, "");
}

const char *sweep_fingerprint(const struct sweep_problem *problem, const struct sweep *sweep, name_list more,
                              struct arena *arena)
{
    uint64_t hash = 0xcbf29ce484222325;
    EACH (platform, problem->platforms)
        mix(&hash, setting_format(*platform, arena));
    mix(&hash, problem->workload ? setting_format(problem->workload->settings, arena) : "");
    mix(&hash, problem->mapping ? setting_format(problem->mapping, arena) : "");
    mix_all(&hash, problem->overrides);
    EACH (axis, sweep->axes) {
        mix(&hash, axis->key);
        mix_all(&hash, axis->values);
    }
    const struct search_options *search = &problem->search;
    mix(&hash, arena_printf(arena, "%" PRId64 " %" PRId64 " %d %d %d", search->seed, search->budget,
                            (int)search->replay.detail, search->trains, search_objective(search)->is_steady));
    mix_all(&hash, more);
    return arena_printf(arena, "%016" PRIx64, hash);
}

static bool measure_mapping(struct instance *instance, bool seeks_throughput, struct sweep_point *point)
{
    struct arena *arena = instance->arena;
    struct error *error = instance->error;
    const struct replay_options options = instance->search.replay;
    if (!instance->mapping) {
        struct search_result result;
        if (!search_run(instance->workload, instance->platform, &instance->search, &result, arena, error))
            return false;
        instance->mapping = result.mapping;
        point->mapping_text = setting_format(mapping_to_settings(result.mapping, arena), arena);
    }
    point->cost = platform_cost(instance->platform, instance->mapping->designs);
    struct evaluation evaluation;
    if (!mapping_evaluate(
            instance->mapping,
            &(struct evaluation_options){EVALUATE_ALL | (seeks_throughput ? EVALUATE_STEADY : 0), options},
            &evaluation, arena, error))
        return false;
    point->latency_s = evaluation.timeline.latency_s;
    point->latency_no_contention_s = evaluation.metrics.latency_no_contention_s;
    point->lower_bound_s = evaluation.metrics.lower_bound_s;
    point->steady_per_s =
        evaluation.metrics.steady_throughput_per_s > 0 ? evaluation.metrics.steady_throughput_per_s : NAN;
    return true;
}

static bool measure_scenario(struct instance *instance, struct sweep_point *point)
{
    struct arena *arena = instance->arena;
    struct scenario *scenario = instance->scenario;
    if (unmapped_job(scenario, 0) != NONE) {
        struct search_result found;
        if (!scenario_search(scenario, &instance->search, 0, &found, arena, instance->error))
            return false;
        point->mapping_text = setting_format(mapping_to_settings(found.mapping, arena), arena);
    }
    const struct scenario_options options = {instance->search.replay, .worker_count = 1};
    struct scenario_result result;
    if (!scenario_simulate(scenario, &options, &result, arena, instance->error))
        return false;
    point->latency_s = result.timeline.latency_s;
    point->latency_no_contention_s = result.latency_no_contention_s;
    point->cost = platform_cost(instance->platform, result.designs);
    for (int job = 0; job < scenario->job_count; job++)
        PUSH(arena, &point->jobs,
             (struct sweep_job){scenario->tenants.items[job].name, result.jobs[job].latency_s,
                                result.jobs[job].alone_s});
    return true;
}

bool sweep_measure(const struct sweep_problem *problem, const struct sweep *sweep, int index,
                   struct sweep_point *point, struct arena *arena, struct error *error)
{
    *point = (struct sweep_point){true, NULL, NAN, NAN, NAN, NAN, NAN};
    struct instance instance = instance_of(problem, arena, error);
    if (set_values(&instance, sweep, index) && read_work(&instance) &&
        (instance.scenario ? measure_scenario(&instance, point)
                           : measure_mapping(&instance, sweep->seeks_throughput, point)))
        return true;
    point->error = arena_text(arena, request_spell(error_message(error).text, arena));
    return error->kind != ERROR_SYSTEM;
}
