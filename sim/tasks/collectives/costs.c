/* Makes a collective's script. The algorithm describes the messages, and this file adds the costs beyond
 * them: those of the platform's collective library, and the overheads that an ASTRA-sim system file
 * states. */
#include <math.h>

#include "sim/tasks/collectives/script.h"

/* Each member adds n - 1 pieces to its own. ASTRA-sim adds those that arrive together in the time of one. */
static int additions_in_series(const struct collective *collective, const struct platform *platform)
{
    const bool arrive_together = collective->kind != COLLECTIVE_REDUCE &&
                                 collective_algorithm_on(collective, platform)->describe == describe_direct;
    return arrive_together ? 1 : collective->member_count - 1;
}

static void add_overheads(const struct collective *collective, struct script *script)
{
    const struct overheads *overheads = collective->overheads;
    const bool adds = collective->kind == COLLECTIVE_ALL_REDUCE ||
                      collective->kind == COLLECTIVE_REDUCE_SCATTER || collective->kind == COLLECTIVE_REDUCE;
    script->extra_latencies = overheads->chunks - 1;
    script->pause_s += overheads->chunks * overheads->endpoint_delay_s;
    script->tail_s += overheads->chunks * overheads->endpoint_delay_s;
    if (adds && overheads->memory_bytes_per_s > 0)
        script->tail_s += 3 * (double)collective->bytes * additions_in_series(collective, script->platform) /
                          collective->member_count / overheads->memory_bytes_per_s;
}

/* Returns how long the script's bytes alone keep its busiest link busy. */
static double streaming_s(const struct collective *collective, const struct script *script)
{
    struct arena scratch = {0};
    struct load *load = load_create(script->platform, &scratch);
    script_add_load(collective, script, load);
    double busiest_s = 0;
    EACH (stream, script->streams)
        busiest_s = fmax(busiest_s, load_busiest_with_s(load, collective->members[stream->from],
                                                        collective->members[stream->to], 0));
    arena_free(&scratch);
    return busiest_s;
}

/* The narrowest route sets the library's costs. The library pipelines slices: larger ones take longer to fill
 * the pipeline, and smaller ones cost more in all. At the best size, the loss grows as the square root of the
 * time to stream every piece. */
static void add_library_costs(const struct collective *collective, struct script *script)
{
    const struct library *library = script->platform->library;
    const struct route *narrowest =
        member_route(collective, script->platform, script->streams.items->from, script->streams.items->to);
    EACH (stream, script->streams) {
        const struct route *route = member_route(collective, script->platform, stream->from, stream->to);
        narrowest = route->bytes_per_s < narrowest->bytes_per_s ? route : narrowest;
    }
    const struct class_costs costs = route_costs(script->platform, narrowest);
    const double count = collective->member_count;
    script->pause_s += costs.step_s;
    script->tail_s +=
        library->launch_s + sqrt(costs.ramp_s * streaming_s(collective, script) * count / (count - 1));
    if (library->copy_bytes_per_s > 0 && collective->kind != COLLECTIVE_BARRIER)
        script->tail_s += (double)collective->bytes / count / library->copy_bytes_per_s;
}

struct script collective_script(const struct collective *collective, const struct platform *platform,
                                struct arena *arena)
{
    struct script script = {arena, platform};
    if (collective->member_count < 2)
        return script;
    if (collective->overheads && collective->overheads->dimensions.count > 1) {
        describe_by_dimension(collective, &script);
        return script;
    }
    collective_algorithm_on(collective, platform)->describe(collective, &script);
    if (platform->library)
        add_library_costs(collective, &script);
    if (collective->overheads)
        add_overheads(collective, &script);
    return script;
}
