/* Runs a replay. It merges chains, prepares the graph and reduces it by symmetry. It then runs the event loop
 * in this process until flows contend. From there a child process continues on SimGrid, and sends the
 * timeline back as one message: the struct, and then its arrays. */
#include "sim/engine/replay.h"

#include <math.h>
#include <string.h>

#include "sim/base/workers.h"
#include "sim/engine/reduce/chains.h"
#include "sim/engine/reduce/split.h"
#include "sim/engine/simgrid/sharing.h"

const char *const detail_names[] = {"auto", "steps", "folded", NULL};

/* The offsets at which the timeline's arrays start in a message. */
struct layout {
    size_t accelerators, channels, runs, flows, end;
};

static struct layout layout_of(const struct program *program, const struct timeline *timeline)
{
    const struct platform *platform = program->platform;
    struct layout at = {sizeof(struct timeline)};
    at.channels = at.accelerators + (size_t)platform->accelerator_count * sizeof(struct accelerator_time);
    at.runs = at.channels + (size_t)platform_channel_count(platform) * sizeof(struct channel_use);
    at.flows = at.runs + (size_t)timeline->run_count * sizeof(struct run);
    at.end = at.flows + (size_t)timeline->flow_count * sizeof(struct flow_record);
    return at;
}

struct attempt {
    const struct program *program;
    struct event_loop *loop; /* NULL on the plain back end */
    enum update update;
};

static bool needs_simgrid(const struct attempt *attempt)
{
    return !attempt->loop || attempt->loop->contended.count > 0;
}

static bool finish(const struct attempt *attempt, struct timeline *timeline, struct arena *arena,
                   struct error *error)
{
    if (!attempt->loop)
        return replay_on_simgrid(attempt->program, timeline, arena, error);
    return needs_simgrid(attempt)
               ? event_loop_finish_on_simgrid(attempt->loop, attempt->update, timeline, error)
               : event_loop_finish(attempt->loop, timeline, error);
}

static bool finish_and_pack(void *context, int item, struct message *message, struct arena *arena,
                            struct error *error)
{
    (void)item;
    const struct attempt *attempt = context;
    const struct program *program = attempt->program;
    struct timeline timeline = {0};
    const bool needed_simgrid = needs_simgrid(attempt);
    if (!finish(attempt, &timeline, arena, error))
        return false;
    timeline.shortcuts.needed_simgrid = needed_simgrid;
    const struct layout at = layout_of(program, &timeline);
    char *bytes = arena_allocate(arena, (int64_t)at.end, 1);
    memcpy(bytes, &timeline, sizeof timeline);
    memcpy(bytes + at.accelerators, timeline.accelerators, at.channels - at.accelerators);
    memcpy(bytes + at.channels, timeline.channels, at.runs - at.channels);
    if (timeline.runs)
        memcpy(bytes + at.runs, timeline.runs, at.flows - at.runs);
    if (timeline.flows)
        memcpy(bytes + at.flows, timeline.flows, at.end - at.flows);
    *message = (struct message){bytes, (int64_t)at.end};
    return true;
}

static void unpack(const struct program *program, struct message message, struct timeline *timeline,
                   struct arena *arena)
{
    const char *bytes = message.bytes;
    memcpy(timeline, bytes, sizeof *timeline);
    const struct layout at = layout_of(program, timeline);
    timeline->accelerators = COPY_ARRAY(arena, struct accelerator_time, bytes + at.accelerators,
                                        program->platform->accelerator_count);
    timeline->channels =
        COPY_ARRAY(arena, struct channel_use, bytes + at.channels, platform_channel_count(program->platform));
    if (timeline->runs)
        timeline->runs = COPY_ARRAY(arena, struct run, bytes + at.runs, timeline->run_count);
    timeline->flows = COPY_ARRAY(arena, struct flow_record, bytes + at.flows, timeline->flow_count);
}

/* A child that gives up leaves this process's event loop as it was, for the next to start from. */
static bool finish_in_child(struct attempt *attempt, struct message *message, struct arena *arena,
                            struct error *error)
{
    const struct worker_batch batch = {
        .item_count = 1, .worker_count = 1, .context = attempt, .run = finish_and_pack};
    const struct worker_result *result = workers_run(&batch, arena, error);
    while (result && !result->done) {
        attempt->update++;
        result = workers_run(&batch, arena, error);
    }
    if (result)
        *message = result->message;
    return result != NULL;
}

/* The plain back end is used if links change speed: the event loop cannot hand SimGrid a flow on such a
 * link. */
static bool run_program(const struct program *program, struct timeline *timeline, struct arena *scratch,
                        struct arena *arena, struct error *error)
{
    const struct replay_options *options = &program->options;
    struct attempt attempt = {program};
    if (options->without_contention || !(options->is_plain || slows_links(options->slowdowns))) {
        attempt.loop = event_loop_create(program, scratch);
        event_loop_run(attempt.loop);
    }
    struct message message = {0};
    if (!(needs_simgrid(&attempt) ? finish_in_child(&attempt, &message, scratch, error)
                                  : finish_and_pack(&attempt, 0, &message, scratch, error)))
        return false;
    unpack(program, message, timeline, arena);
    return true;
}

/* Returns false if the program cannot be replayed in two parts. If that is for an error, a replay in one
 * meets it too. */
static bool run_in_two(const struct program *program, struct timeline *timeline, struct arena *arena)
{
    struct arena scratch = {0};
    struct error error;
    struct timeline paused;
    const struct split *split = split_find(program, &scratch);
    bool ran =
        split && run_program(&split->symmetry->reduced, &paused, &scratch, &scratch, &error) && paused.runs;
    if (ran) {
        symmetry_expand(split->symmetry, &paused, &scratch);
        ran = run_program(split_rest(split, &paused, &scratch), timeline, &scratch, arena, &error);
    }
    if (ran)
        split_join(split, &paused, timeline, arena);
    arena_free(&scratch);
    return ran;
}

static bool run_parts(const struct program *program, struct timeline *timeline, struct arena *scratch,
                      struct arena *arena, struct error *error)
{
    return run_in_two(program, timeline, arena) || run_program(program, timeline, scratch, arena, error);
}

/* Finds the latency without contention. If no flows contended, the first replay has already given it. */
static bool time_alone(const struct program *program, struct timeline *timeline, struct arena *scratch,
                       struct error *error)
{
    struct program alone = *program;
    alone.options.without_contention = true;
    alone.options.keep_runs = alone.options.keep_flows = false;
    struct timeline uncontended = *timeline;
    if (timeline->shortcuts.needed_simgrid && !run_parts(&alone, &uncontended, scratch, scratch, error))
        return false;
    timeline->alone_s = uncontended.latency_s;
    return true;
}

static bool run_graph(const struct task_graph *graph, const struct platform *platform,
                      const struct replay_options *options, struct timeline *timeline, struct arena *scratch,
                      struct arena *arena, struct error *error)
{
    struct program program;
    if (!program_prepare(&program, graph, platform, options, scratch, error))
        return false;
    const struct symmetry *symmetry = symmetry_find(&program, scratch);
    const struct program *smallest = symmetry ? &symmetry->reduced : &program;
    const int64_t kept_count = symmetry ? symmetry_kept_run_count(symmetry) : program.run_count;
    if (!program_check_size(smallest, kept_count, error) ||
        !run_parts(smallest, timeline, scratch, arena, error))
        return false;
    if (symmetry)
        symmetry_expand(symmetry, timeline, arena);
    timeline->alone_s = NAN;
    return !options->also_alone || time_alone(smallest, timeline, scratch, error);
}

bool replay(const struct task_graph *graph, const struct platform *platform,
            const struct replay_options *options, struct timeline *timeline, struct arena *arena,
            struct error *error)
{
    struct arena scratch = {0};
    const struct task_graph *merged =
        chains_pay(graph, options) ? chains_merge(graph, platform->accelerator_count, &scratch) : graph;
    const bool done = run_graph(merged, platform, options, timeline, &scratch, arena, error);
    if (done)
        timeline->was_cut_short = options->ends_with_last_task;
    if (done && merged != graph)
        timeline->shortcuts.merged_runs = graph_run_count(graph) - graph_run_count(merged);
    if (!done && graph->file && error->kind == ERROR_INPUT)
        error_add_place(error, (struct place){graph->file});
    arena_free(&scratch);
    return done;
}
