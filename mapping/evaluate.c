#include "mapping/evaluate.h"

#include <math.h>

#include "mapping/bound/bound.h"
#include "mapping/check/check.h"

static bool stream_latency(const struct mapping *mapping, int microbatches,
                           const struct replay_options *options, double *latency_s, struct error *error)
{
    struct mapping stream = *mapping;
    stream.regime.microbatches = stream.waves[0].count = microbatches;
    stream.waves[1].count = 0;
    struct arena arena = {0};
    struct timeline timeline = {0};
    const struct plan *plan = plan_create(&stream, &arena, error);
    if (!plan)
        error_append(error, " (in the long stream that gives the steady throughput)");
    const bool ran = plan && replay(plan_lower(plan, TASKS_UNNAMED, &arena)->graph, mapping->platform,
                                    options, &timeline, &arena, error);
    *latency_s = timeline.latency_s;
    arena_free(&arena);
    return ran;
}

bool mapping_steady_rate(const struct mapping *mapping, const struct replay_options *options,
                         double *samples_per_s, struct error *error)
{
    struct arena arena = {0};
    const int count = 2 * staging_create(mapping, &arena)->stages.count + 2;
    arena_free(&arena);
    double shorter_s = 0;
    double longer_s = 0;
    if (!stream_latency(mapping, count, options, &shorter_s, error) ||
        !stream_latency(mapping, 2 * count, options, &longer_s, error))
        return false;
    *samples_per_s = (double)mapping->waves[0].workload->batch * count / (longer_s - shorter_s);
    return true;
}

static double bubble_of(const struct timeline *timeline, int accelerator_count)
{
    double compute_s = 0;
    int in_use = 0;
    for (int a = 0; a < accelerator_count; a++) {
        compute_s += timeline->accelerators[a].compute_s;
        in_use += timeline->accelerators[a].compute_s > 0;
    }
    return in_use > 0 ? fmax(0, 1 - compute_s / in_use / timeline->latency_s) : 0;
}

static bool check_and_replay(const struct lowered *lowered, const struct replay_options *options,
                             struct timeline *timeline, struct arena *arena, struct error *error)
{
    return lowered_check(lowered, error) &&
           replay(lowered->graph, lowered->mapping->platform, options, timeline, arena, error);
}

bool mapping_predict(const struct mapping *mapping, const struct replay_options *options, double *latency_s,
                     int64_t *excess_bytes, struct arena *arena, struct error *error)
{
    const struct plan *plan = plan_create(mapping, arena, error);
    struct timeline timeline;
    if (!plan || !check_and_replay(plan_lower(plan, TASKS_UNNAMED, arena), options, &timeline, arena, error))
        return false;
    int fullest = 0;
    *latency_s = timeline.latency_s;
    *excess_bytes = memory_excess(mapping->platform, memory_measure(plan, arena), &fullest);
    return true;
}

bool mapping_simulate(const struct mapping *mapping, const struct replay_options *options,
                      struct simulation *simulation, struct arena *arena, struct error *error)
{
    const struct plan *plan = plan_create(mapping, arena, error);
    if (!plan)
        return false;
    *simulation = (struct simulation){
        .mapping = mapping, .staging = plan->staging, .memory = memory_measure(plan, arena)};
    if (!memory_fits(mapping, simulation->memory, error))
        return false;
    simulation->lowered = plan_lower(plan, TASKS_NAMED, arena);
    simulation->graph = simulation->lowered->graph;
    struct replay_options both = *options;
    both.also_alone = true;
    if (!check_and_replay(simulation->lowered, &both, &simulation->timeline, arena, error))
        return false;

    const bool trains = mapping->regime.mode == MODE_TRAINING;
    simulation->latency_no_contention_s = simulation->timeline.alone_s;
    simulation->lower_bound_s =
        (trains ? training_bound_s : latency_bound_s)(mapping->workload, mapping->platform);
    simulation->bubble = bubble_of(&simulation->timeline, mapping->platform->accelerator_count);
    const struct replay_options steady = {.detail = simulation->timeline.detail,
                                          .is_plain = options->is_plain};
    return trains || mapping->regime.microbatches == 1 ||
           mapping_steady_rate(mapping, &steady, &simulation->steady_per_s, error);
}
