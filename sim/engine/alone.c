/* The back end without contention. A flow has its route's whole bandwidth, so every job's end is known when
 * it starts, and a heap of dates is all the simulation that there is. */
#include "sim/engine/dispatcher.h"
#include "sim/engine/heap.h"

struct calendar {
    const struct program *program;
    struct arena *arena;
    entry_heap flow_starts, ends; /* jobs, by date and then in the order handed out */
    int64_t job_count;
};

static void schedule(struct calendar *calendar, struct job *job, double now_s)
{
    struct heap_entry entry = {now_s + job->delay_s, calendar->job_count++, job};
    if (job->bytes > 0) {
        heap_push(&calendar->flow_starts, calendar->arena, entry);
        entry.key += slowed_flow_s(calendar->program->options.slowdowns, calendar->program->platform,
                                   job->route, entry.key, job->bytes);
    }
    heap_push(&calendar->ends, calendar->arena, entry);
}

static bool is_due(const entry_heap *events, double now_s)
{
    return events->count > 0 && (events->items[0].key <= now_s || events->items[0].key - now_s < INSTANT_S);
}

bool replay_alone(const struct program *program, struct timeline *timeline, struct arena *arena,
                  struct error *error)
{
    struct dispatcher *dispatcher = dispatcher_create(program, arena);
    struct calendar calendar = {program, arena};
    for (double now_s = 0;;) {
        dispatcher_settle(dispatcher, now_s);
        for (struct job *job = NULL; (job = dispatcher_take_job(dispatcher));)
            schedule(&calendar, job, now_s);
        if (calendar.ends.count == 0)
            return dispatcher_finish(dispatcher, timeline, error);
        now_s = calendar.ends.items[0].key;
        while (is_due(&calendar.flow_starts, now_s)) {
            const struct heap_entry start = heap_pop(&calendar.flow_starts);
            dispatcher_job_flows(dispatcher, start.item, start.key < now_s ? start.key : now_s);
        }
        while (is_due(&calendar.ends, now_s))
            dispatcher_job_ended(dispatcher, heap_pop(&calendar.ends).item);
    }
}
