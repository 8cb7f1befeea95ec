/* Estimates a collective's time from its script, without a replay. Streams are sorted into phases by their
 * waits, and each phase takes as long as its busiest link, plus latencies. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/tasks/collectives/script.h"

/* When a folded stream starts: in which phase, and how long after that phase's start. */
struct stream_start {
    int phase;
    double lead_s;
};

/* Works out when each stream starts. Returns the number of the last phase. */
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
            start.lead_s += stream_alone_s(script, before, wait->head,
                                           member_route(collective, platform, before->from, before->to));
        struct stream_start *latest = &starts[wait->after];
        if (start.phase > latest->phase || (start.phase == latest->phase && start.lead_s > latest->lead_s))
            *latest = start;
        last_phase = (int)max_int64(last_phase, start.phase);
    }
    return last_phase;
}

/* Phases follow one another. Each takes the time to drain its bytes, which includes one latency, plus the
 * longest that any of its streams spends before it starts and on its other latencies. */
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
            const struct route *route = member_route(collective, platform, stream->from, stream->to);
            const double each_s = message_delay_s(&script, stream, route);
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
    script_add_load(collective, &script, load);
    double delay_s = 0;
    EACH (stream, script.streams) {
        const struct route *route = member_route(collective, platform, stream->from, stream->to);
        delay_s =
            fmax(delay_s, stream->message_count * message_delay_s(&script, stream, route) - route->latency_s);
    }
    return delay_s + script.tail_s;
}
