/* Searches for the mapping of one job of a scenario. Every candidate is replayed beside the other jobs. The
 * estimate cannot see those, so it is given a copy of the platform with only what they leave. */
#include <math.h>

#include "sim/base/number.h"
#include "study/scenario/merged_graph.h"

struct beside {
    struct lowered_jobs lowered;
    int job;
    int trial_count;
};

static bool time_beside(const void *context, const struct mapping *mapping, const struct task_graph *graph,
                        double *latency_s, struct arena *arena, struct error *error)
{
    (void)mapping;
    const struct beside *beside = context;
    struct lowered_jobs lowered = beside->lowered;
    lowered.graphs =
        COPY_ARRAY(arena, const struct task_graph *, lowered.graphs, lowered.scenario->job_count);
    lowered.alone_s = COPY_ARRAY(arena, double, lowered.alone_s, lowered.scenario->job_count);
    struct timeline alone;
    if (!replay(graph, lowered.scenario->platform, &lowered.options, &alone, arena, error))
        return false;
    lowered.graphs[beside->job] = graph;
    lowered.alone_s[beside->job] = alone.latency_s;
    *latency_s = 0;
    for (int trial = 0; trial < beside->trial_count; trial++) {
        struct merged_graph merged;
        if (!merged_graph_replay(&lowered, (struct merge_options){trial}, &merged, arena, error))
            return false;
        *latency_s += merged_graph_job(&merged, beside->job).latency_s / beside->trial_count;
    }
    return true;
}

/* Adds the background flows and the slowdowns to what the jobs occupy. */
static void add_disturbances(const struct scenario *scenario, struct occupancy *busy)
{
    const struct platform *platform = scenario->platform;
    EACH (own, scenario->jobs) {
        const struct route *route =
            own->is_background ? platform_route(platform, own->flow.from, own->flow.to) : NULL;
        for (int hop = 0; route && hop < route->hop_count; hop++)
            busy->links[route->channels[hop] / 2] +=
                own->flow.bytes_per_s > 0 ? fmin(1, own->flow.bytes_per_s / route->bytes_per_s) : 1;
    }
    EACH (slowdown, scenario->slowdowns)
        if (slowdown->link != NONE)
            busy->links[slowdown->link] += fmax(0, 1 / slowdown->factor - 1);
}

/* The platform as the others leave it, for the estimate to rank by: their memory taken, their designs fixed
 * and, if `busy` is given, their links slower. Routes stay the real platform's. */
static const struct platform *platform_left(const struct lowered_jobs *lowered, const struct occupancy *busy,
                                            struct arena *arena)
{
    struct platform *left = COPY_ARRAY(arena, struct platform, lowered->scenario->platform, 1);
    left->nodes.items = COPY_ARRAY(arena, struct node, left->nodes.items, left->nodes.count);
    left->links.items = COPY_ARRAY(arena, struct link, left->links.items, left->links.count);
    for (int a = 0; a < left->accelerator_count; a++) {
        left->nodes.items[a].memory_bytes -= lowered->needed_bytes[a];
        if (lowered->designs[a] != NONE && lowered->designs[a] != UNBUILT)
            left->nodes.items[a].designs = (int_list){&lowered->designs[a], 1};
    }
    EACH (memory, left->memories) { /* a capacity of 0 would mean no limit */
        int64_t *capacity = &left->nodes.items[*memory].memory_bytes;
        *capacity = *capacity > 0 ? max_int64(1, *capacity - lowered->memory[*memory].peak_bytes) : 0;
    }
    for (int l = 0; busy && l < left->links.count; l++)
        left->links.items[l].bytes_per_s /= 1 + busy->links[l];
    return left;
}

static bool is_slowed(const struct scenario *scenario, int accelerator)
{
    EACH (slowdown, scenario->slowdowns)
        if (slowdown->link == NONE && slowdown->accelerator == accelerator && slowdown->factor < 1)
            return true;
    return false;
}

/* The accelerators that no other job uses. */
static int_list idle_accelerators(const struct scenario *scenario, const struct occupancy *busy,
                                  bool with_slowed, struct arena *arena)
{
    int_list idle = {0};
    for (int a = 0; a < scenario->platform->accelerator_count; a++)
        if (busy->accelerators[a] == 0 && (with_slowed || !is_slowed(scenario, a)))
            PUSH(arena, &idle, a);
    return idle;
}

/* Pins every layer to those accelerators; NULL if that is all of them, or none. */
static const struct pins *pins_to_idle(const struct workload *workload, const struct platform *platform,
                                       int_list idle, struct arena *arena)
{
    if (idle.count == 0 || idle.count == platform->accelerator_count)
        return NULL;
    struct mapping *mapping = mapping_create(workload, platform, arena);
    const struct sharding whole = sharding_whole();
    for (int l = 0; l < workload->layers.count; l++)
        if (layer_needs_assignment(&workload->layers.items[l]))
            mapping_assign(mapping, l, idle, &whole, arena);
    return COPY_ARRAY(arena, struct pins,
                      (&(struct pins){mapping, NEW_ARRAY(arena, bool, workload->layers.count)}), 1);
}

/* The estimate cannot see that an accelerator is busy, so a method that takes pins also searches on the idle
 * ones alone. */
static bool search_idle_too(const struct workload *workload, const struct platform *left,
                            int_list accelerators, struct search_options options,
                            struct search_result *result, struct arena *arena, struct error *error)
{
    if (!search_method_of(&options)->takes_pins || options.trains || options.pins || options.start ||
        result->interrupted)
        return true;
    options.pins = pins_to_idle(workload, left, accelerators, arena);
    struct search_result idle;
    if (!options.pins || !search_run(workload, left, &options, &idle, arena, error))
        return !options.pins || error->kind == ERROR_NO_ANSWER;
    if (idle.score < result->score) {
        result->mapping = idle.mapping;
        result->score = idle.score;
        result->metrics = idle.metrics;
        result->estimate_s = idle.estimate_s;
    }
    result->evaluations += idle.evaluations;
    result->simulations += idle.simulations;
    result->compared_pairs += idle.compared_pairs;
    result->overturned_pairs += idle.overturned_pairs;
    result->interrupted = idle.interrupted;
    return true;
}

bool scenario_search_check(const struct scenario *scenario, const struct search_options *options,
                           struct error *error)
{
    const int job = scenario_unmapped_job(scenario, 0);
    if (job == NONE)
        return FAIL_AT(error, (struct place){scenario->file},
                       "every job has a mapping; remove that of the one to search for");
    return search_check(scenario->jobs.items[job].workload, options, error);
}

bool scenario_search(struct scenario *scenario, const struct search_options *options, int offset_count,
                     struct search_result *result, struct arena *arena, struct error *error)
{
    if (!scenario_search_check(scenario, options, error))
        return false;
    struct beside beside = {.job = scenario_unmapped_job(scenario, 0),
                            .trial_count = (int)max_int64(1, offset_count)};
    struct occupancy busy;
    if (!jobs_lower(scenario, options->replay, false, &beside.lowered, arena, error) ||
        !jobs_measure_occupancy(&beside.lowered, &busy, arena, error))
        return false;
    add_disturbances(scenario, &busy);
    struct job *own = &scenario->jobs.items[beside.job];
    struct search_options timed = *options;
    timed.timer = (struct graph_timer){time_beside, &beside};
    /* Slower links would make false the bounds by which an exact method prunes. */
    const bool is_exact = search_method_of(options)->prunes_by_bounds;
    const struct platform *left = platform_left(&beside.lowered, is_exact ? NULL : &busy, arena);
    const int_list idle = idle_accelerators(scenario, &busy, true, arena);
    const int_list unslowed = idle_accelerators(scenario, &busy, false, arena);
    if (!search_run(own->workload, left, &timed, result, arena, error) ||
        !search_idle_too(own->workload, left, idle, timed, result, arena, error) ||
        (unslowed.count < idle.count &&
         !search_idle_too(own->workload, left, unslowed, timed, result, arena, error)))
        return false;
    struct mapping *mapping = mapping_copy(result->mapping, arena);
    mapping->platform = scenario->platform;
    own->mapping = result->mapping = mapping;
    return true;
}
