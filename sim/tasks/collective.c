/* The table of collective algorithms, and the estimate of a collective's time from its script. */
#include "sim/tasks/collective.h"

#include <math.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/platform/load.h"
#include "sim/tasks/script.h"

const char *const collective_kind_names[] = {
    "all-reduce", "reduce-scatter", "all-gather", "all-to-all", "broadcast",
    "reduce",     "gather",         "scatter",    "barrier",    NULL};

enum {
    EVERY_KIND = (1U << (COLLECTIVE_BARRIER + 1)) - 1,
    ALL_REDUCE = 1U << COLLECTIVE_ALL_REDUCE,
    ALL_REDUCE_AND_HALVES = ALL_REDUCE | 1U << COLLECTIVE_REDUCE_SCATTER | 1U << COLLECTIVE_ALL_GATHER,
    BROADCAST_AND_REDUCE = 1U << COLLECTIVE_BROADCAST | 1U << COLLECTIVE_REDUCE,
    BARRIER = 1U << COLLECTIVE_BARRIER,
    ANY_NUMBER = 1 << 24,
};

/* A kind's usual algorithm is the first that does it. On more than 256 members, "direct" soon has more flows
 * at once than a replay takes. */
const struct collective_algorithm collective_algorithms[] = {
    {"ring", ALL_REDUCE_AND_HALVES | BROADCAST_AND_REDUCE, ANY_NUMBER, ANY_NUMBER, describe_ring},
    {"direct", EVERY_KIND - BARRIER, 1024, 256, describe_direct},
    {"tree", ALL_REDUCE | BROADCAST_AND_REDUCE | BARRIER, ANY_NUMBER, ANY_NUMBER, describe_tree},
    {"halving-doubling", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_halving_doubling},
    {"hierarchical", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_hierarchical},
    {"rings", ALL_REDUCE_AND_HALVES, ANY_NUMBER, ANY_NUMBER, describe_rings},
    {"nccl", ALL_REDUCE_AND_HALVES, ANY_NUMBER, 0, describe_nccl},
    {"auto", EVERY_KIND, ANY_NUMBER, 0, describe_auto},
    {NULL},
};

enum { ALGORITHM_COUNT = LENGTH(collective_algorithms) - 1 };

const struct collective_algorithm *collective_find_algorithm(const char *name, struct error *error)
{
    const char *names[ALGORITHM_COUNT];
    for (int i = 0; i < ALGORITHM_COUNT; i++) {
        if (strcmp(collective_algorithms[i].name, name) == 0)
            return &collective_algorithms[i];
        names[i] = collective_algorithms[i].name;
    }
    error_set(error, ERROR_INPUT, "unknown algorithm \"%s\"", name);
    names_suggest(error, name, names, LENGTH(names));
    return NULL;
}

const char *collective_algorithm_name(const struct collective_algorithm *algorithm)
{
    return algorithm->name;
}

static const struct collective_algorithm *usual_algorithm(enum collective_kind kind)
{
    int row = 0;
    while (row + 1 < ALGORITHM_COUNT && !algorithm_does(&collective_algorithms[row], kind))
        row++;
    return &collective_algorithms[row];
}

const struct collective_algorithm *collective_algorithm_of(const struct collective *collective)
{
    return collective->algorithm ? collective->algorithm : usual_algorithm(collective->kind);
}

const struct collective_algorithm *collective_algorithm_on(const struct collective *collective,
                                                           const struct platform *platform)
{
    if (collective->algorithm || !platform->library)
        return collective_algorithm_of(collective);
    const struct collective_algorithm *algorithm =
        collective_find_algorithm(platform->library->algorithm, &(struct error){0});
    return algorithm_does(algorithm, collective->kind) ? algorithm : usual_algorithm(collective->kind);
}

bool collective_check(const struct collective *collective, struct error *error)
{
    const struct collective_algorithm *algorithm = collective_algorithm_of(collective);
    if (algorithm->describe == describe_auto) /* it can always fall back on this one */
        algorithm = usual_algorithm(collective->kind);
    if (!algorithm_does(algorithm, collective->kind))
        return FAIL(error, ERROR_INPUT, "the algorithm \"%s\" cannot do %s; write \"%s\"", algorithm->name,
                    collective_kind_names[collective->kind], usual_algorithm(collective->kind)->name);
    if (collective->member_count > algorithm->most_members)
        return FAIL(error, ERROR_INPUT,
                    "the algorithm \"%s\" takes up to %d members, not %d; use smaller groups",
                    algorithm->name, algorithm->most_members, collective->member_count);
    return true;
}

void collective_make_key(const struct collective *collective, integer_list *key, struct arena *arena)
{
    key->count = 0;
    PUSH(arena, key, collective->kind);
    PUSH(arena, key, (intptr_t)collective->algorithm);
    PUSH(arena, key, (intptr_t)collective->overheads);
    PUSH(arena, key, collective->bytes);
    for (int i = 0; i < collective->member_count; i++)
        PUSH(arena, key, collective->members[i]);
}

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
