/* What a collective costs beyond its messages, and the estimate of its time from its script. */
#include <math.h>

#include "sim/base/number.h"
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

static const struct route *route_of(const struct collective *collective, const struct stream *stream,
                                    const struct platform *platform)
{
    return member_route(collective, platform, stream->from, stream->to);
}

static void add_streams(const struct collective *collective, const struct script *script, struct load *load)
{
    EACH (stream, script->streams)
        load_add(load, collective->members[stream->from], collective->members[stream->to],
                 stream_bytes(stream, stream->message_count));
}

/* How long the script's bytes alone keep its busiest link busy. */
static double streaming_s(const struct collective *collective, const struct script *script)
{
    struct arena scratch = {0};
    struct load *load = load_create(script->platform, &scratch);
    add_streams(collective, script, load);
    double busiest_s = 0;
    EACH (stream, script->streams)
        busiest_s = fmax(busiest_s, load_busiest_with_s(load, collective->members[stream->from],
                                                        collective->members[stream->to], 0));
    arena_free(&scratch);
    return busiest_s;
}

/* The narrowest route sets the costs. Larger slices take longer to fill the pipeline and smaller ones cost
 * more in all; at the best size, the loss grows as the square root of the time to stream every piece. */
static void add_library_costs(const struct collective *collective, struct script *script)
{
    const struct library *library = script->platform->library;
    const struct route *narrowest = route_of(collective, script->streams.items, script->platform);
    EACH (stream, script->streams) {
        const struct route *route = route_of(collective, stream, script->platform);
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
    collective_algorithm_on(collective, platform)->describe(collective, &script);
    if (platform->library)
        add_library_costs(collective, &script);
    if (collective->overheads)
        add_overheads(collective, &script);
    return script;
}

/* When a folded stream starts: in which phase, and how long after that phase's start. */
struct stream_start {
    int phase;
    double lead_s;
};

/* Returns the last phase. */
static int find_starts(const struct collective *collective, const struct script *script,
                       const struct platform *platform, struct stream_start *starts)
{
    int last_phase = 0;
    EACH (wait, script->waits) {
        if (wait->head == 0)
            continue;
        const struct stream *before = &script->streams.items[wait->before];
        struct stream_start start = starts[wait->before];
        if (wait->head >= before->message_count)
            start = (struct stream_start){start.phase + 1, 0};
        else
            start.lead_s +=
                stream_alone_s(script, before, wait->head, route_of(collective, before, platform));
        struct stream_start *latest = &starts[wait->after];
        if (start.phase > latest->phase || (start.phase == latest->phase && start.lead_s > latest->lead_s))
            *latest = start;
        last_phase = (int)max_int64(last_phase, start.phase);
    }
    return last_phase;
}

/* Phases follow one another. Each takes the time to drain its bytes, which counts one latency, and the
 * longest that any of its streams spends on its lead and its other latencies. */
double collective_estimate_s(const struct collective *collective, const struct platform *platform,
                             struct arena *scratch)
{
    const struct script script = collective_script(collective, platform, scratch);
    struct stream_start *starts = NEW_ARRAY(scratch, struct stream_start, script.streams.count);
    const int last_phase = find_starts(collective, &script, platform, starts);
    struct load *load = load_create(platform, scratch);
    double total_s = script.tail_s;
    for (int phase = 0; phase <= last_phase; phase++) {
        double delay_s = 0;
        for (int i = 0; i < script.streams.count; i++) {
            const struct stream *stream = &script.streams.items[i];
            if (starts[i].phase != phase)
                continue;
            load_add(load, collective->members[stream->from], collective->members[stream->to],
                     stream_bytes(stream, stream->message_count));
            const struct route *route = route_of(collective, stream, platform);
            const double each_s = message_delay_s(&script, route);
            delay_s = fmax(delay_s, starts[i].lead_s + (stream->message_count - 1) * each_s +
                                        (each_s - route->latency_s));
        }
        total_s += delay_s + load_drain_s(load);
    }
    return total_s;
}

double collective_add_load(const struct collective *collective, const struct platform *platform,
                           struct load *load, struct arena *scratch)
{
    const struct script script = collective_script(collective, platform, scratch);
    add_streams(collective, &script, load);
    double delay_s = 0;
    EACH (stream, script.streams) {
        const struct route *route = route_of(collective, stream, platform);
        delay_s = fmax(delay_s, stream->message_count * message_delay_s(&script, route) - route->latency_s);
    }
    return delay_s + script.tail_s;
}
