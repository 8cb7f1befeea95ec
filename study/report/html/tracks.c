/* The critical path and each link have one lane of bars. An accelerator has two: what it computes, and its
 * arrivals, the transfers on their way to it. Runs come in the order of their ends. Each swallows the bars
 * that it overlaps, or that it fits in one grain of time with. Arrivals may overlap, and merge only if they
 * end within one grain. The grain starts at nothing, and grows until the bars are few enough. */
#include "study/report/html/tracks.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "study/analysis/activity.h"
#include "study/analysis/layer_times.h"
#include "study/analysis/stage_inputs.h"
#include "study/printable.h"

enum {
    PATH_LANE = 0,
    FINEST_GRAINS = 1 << 16,
    UNLIKE_GRAINS = 8,
    TASK_NAME_WIDTH = 120,
    BYTES_A_BAR = 42,
    BYTES_A_TASK = 40,
    BYTES_AN_ESCAPE = 6
};

struct bar {
    double start_s, end_s;
    double busy_s; /* its runs' times, summed */
    double first_end_s;
    int named; /* its longest run or, among arrivals, its last */
    int run_count;
    bool is_critical; /* some run of it */
};

struct lane {
    LIST(struct bar);
    bool has_arrivals;
};

struct tracks {
    const struct result *result;
    struct arena *arena;
    const struct excerpt *excerpt;
    int *accelerator_lanes; /* the first of its two; PATH_LANE where it is not shown */
    int *channel_lanes;     /* likewise */
    int_list *task_lanes;
    bool *is_critical; /* by run */
    LIST(struct lane) lanes;
    int64_t bar_count, most_bytes;
    double grain_s;
    int *task_entries; /* by task: 1 plus its place in the record's tasks, or 0 */
};

static int add_lane(struct tracks *tracks, bool has_arrivals)
{
    PUSH(tracks->arena, &tracks->lanes, (struct lane){.has_arrivals = has_arrivals});
    return tracks->lanes.count - 1;
}

static void add_lanes(struct tracks *tracks)
{
    const struct platform *platform = tracks->result->problem->platform;
    tracks->accelerator_lanes = NEW_ARRAY(tracks->arena, int, platform->accelerator_count);
    tracks->channel_lanes = NEW_ARRAY(tracks->arena, int, platform_channel_count(platform));
    add_lane(tracks, false);
    EACH (accelerator, tracks->excerpt->accelerators) {
        tracks->accelerator_lanes[*accelerator] = add_lane(tracks, false);
        add_lane(tracks, true);
    }
    EACH (channel, tracks->excerpt->channels)
        tracks->channel_lanes[*channel] = add_lane(tracks, false);
}

static void add_receiver(const struct tracks *tracks, int_list *lanes, int node)
{
    if (node < tracks->result->problem->platform->accelerator_count &&
        tracks->accelerator_lanes[node] != PATH_LANE)
        PUSH(tracks->arena, lanes, tracks->accelerator_lanes[node] + 1);
}

static int_list lanes_of(const struct tracks *tracks, int index)
{
    const struct task *task = &tracks->result->graph->tasks.items[index];
    int_list lanes = {0};
    if (task->kind == TASK_COMPUTE && tracks->accelerator_lanes[task->compute.accelerator] != PATH_LANE)
        PUSH(tracks->arena, &lanes, tracks->accelerator_lanes[task->compute.accelerator]);
    EACH (load, tracks->excerpt->loads[index])
        PUSH(tracks->arena, &lanes, tracks->channel_lanes[load->channel]);
    const struct node_span receivers = task_receivers(task);
    EACH (receiver, receivers)
        add_receiver(tracks, &lanes, *receiver);
    return lanes;
}

static double time_of(const struct tracks *tracks, int run)
{
    const struct run *runs = tracks->excerpt->timeline.runs;
    return runs[run].end_s - runs[run].start_s;
}

static const char *activity_of(const struct tracks *tracks, const struct bar *bar)
{
    const int task = tracks->excerpt->timeline.runs[bar->named].task;
    return activity_name(tracks->result->evaluation, &tracks->result->graph->tasks.items[task]);
}

/* Bars of different colours merge only within a part of the grain, so that a pass stays in sight. */
static bool swallows(const struct tracks *tracks, const struct lane *lane, const struct bar *bar)
{
    const struct bar *last = &lane->items[lane->count - 1];
    if (lane->has_arrivals)
        return bar->end_s - last->first_end_s < tracks->grain_s;
    const bool is_alike = strcmp(activity_of(tracks, last), activity_of(tracks, bar)) == 0;
    return last->end_s > bar->start_s ||
           bar->end_s - last->start_s <= tracks->grain_s / (is_alike ? 1 : UNLIKE_GRAINS);
}

static void add_bar(struct tracks *tracks, struct lane *lane, int index)
{
    const struct run *run = &tracks->excerpt->timeline.runs[index];
    struct bar bar = {run->start_s, run->end_s, time_of(tracks, index),    run->end_s,
                      index,        1,          tracks->is_critical[index]};
    for (; lane->count > 0 && swallows(tracks, lane, &bar); lane->count--, tracks->bar_count--) {
        const struct bar *earlier = &lane->items[lane->count - 1];
        bar.start_s = fmin(bar.start_s, earlier->start_s);
        bar.first_end_s = earlier->first_end_s;
        bar.busy_s += earlier->busy_s;
        bar.run_count += earlier->run_count;
        bar.is_critical |= earlier->is_critical;
        if (!lane->has_arrivals && time_of(tracks, earlier->named) >= time_of(tracks, bar.named))
            bar.named = earlier->named;
    }
    PUSH(tracks->arena, lane, bar);
    tracks->bar_count++;
}

static const char *shown_name(const struct task_graph *graph, int task, struct arena *arena)
{
    return text_clip(task_label(graph, task, arena), TASK_NAME_WIDTH, arena);
}

/* The bytes of JSON that the bars and the tasks that they name will take, or a little more. */
static int64_t lanes_size(const struct tracks *tracks)
{
    struct arena scratch = {0};
    bool *is_counted = NEW_ARRAY(&scratch, bool, tracks->result->graph->tasks.count);
    int64_t bytes = 0;
    EACH (lane, tracks->lanes) {
        EACH (bar, *lane) {
            const int task = tracks->excerpt->timeline.runs[bar->named].task;
            bytes += BYTES_A_BAR + (bar->run_count > 1 ? BYTES_A_BAR / 2 : 0) +
                     (is_counted[task] ? 0 : BYTES_A_TASK);
            for (const char *c = is_counted[task] ? "" : shown_name(tracks->result->graph, task, &scratch);
                 *c; c++)
                bytes += isprint((unsigned char)*c) && !strchr("<\"\\", *c) ? 1 : BYTES_AN_ESCAPE;
            is_counted[task] = true;
        }
    }
    arena_free(&scratch);
    return bytes;
}

/* False if the bars are too many. */
static bool fill_lanes(struct tracks *tracks)
{
    const struct timeline *timeline = &tracks->excerpt->timeline;
    EACH (lane, tracks->lanes)
        lane->count = 0;
    tracks->bar_count = 0;
    for (int run = 0; run < timeline->run_count; run++) {
        if (time_of(tracks, run) <= 0)
            continue;
        if (tracks->is_critical[run])
            add_bar(tracks, &tracks->lanes.items[PATH_LANE], run);
        EACH (index, tracks->task_lanes[timeline->runs[run].task])
            add_bar(tracks, &tracks->lanes.items[*index], run);
        if (tracks->bar_count * BYTES_A_BAR > tracks->most_bytes)
            return false;
    }
    return lanes_size(tracks) <= tracks->most_bytes;
}

/* The layer of a mapping, or the job of a scenario, that a task belongs to; or NONE. */
static int owner_of(const struct result *result, const struct task *task)
{
    if (result->evaluation)
        return charged_layer(result->evaluation, task);
    return result->scenario ? task->origin : NONE;
}

/* A task is recorded when a bar first names it: its name, kind, repeats and owner. Traffic adds its bytes,
 * and a transfer its sender. */
static int task_entry(struct tracks *tracks, struct record *tasks, int index)
{
    if (tracks->task_entries[index] > 0)
        return tracks->task_entries[index] - 1;
    const struct task_graph *graph = tracks->result->graph;
    const struct task *task = &graph->tasks.items[index];
    struct record *entry = record_list(tasks, NULL);
    record_text(entry, NULL, NULL, shown_name(graph, index, tasks->arena));
    record_text(entry, NULL, NULL, activity_name(tracks->result->evaluation, task));
    record_integer(entry, NULL, NULL, task_repeats(graph, index));
    record_integer(entry, NULL, NULL, owner_of(tracks->result, task));
    if (task->kind == TASK_COLLECTIVE)
        record_integer(entry, NULL, NULL, task->collective.bytes);
    if (task->kind == TASK_TRANSFER) {
        record_integer(entry, NULL, NULL, task->transfer.bytes);
        record_integer(entry, NULL, NULL, task->transfer.from);
    }
    tracks->task_entries[index] = tasks->entries.count;
    return tracks->task_entries[index] - 1;
}

/* A bar is its start, end, task, instance and whether it is critical; then, if it is of several runs, how
 * many and their summed time. */
static void record_lane(struct tracks *tracks, struct record *bars, struct record *tasks, int index)
{
    EACH (bar, tracks->lanes.items[index]) {
        const struct run *run = &tracks->excerpt->timeline.runs[bar->named];
        struct record *entry = record_list(bars, NULL);
        record_real(entry, NULL, bar->start_s);
        record_real(entry, NULL, bar->end_s);
        record_integer(entry, NULL, NULL, task_entry(tracks, tasks, run->task));
        record_integer(entry, NULL, NULL, run->instance);
        record_integer(entry, NULL, NULL, bar->is_critical);
        if (bar->run_count == 1)
            continue;
        record_integer(entry, NULL, NULL, bar->run_count);
        record_real(entry, NULL, bar->busy_s);
    }
}

static const char *channel_name(const struct platform *platform, int channel, struct arena *arena)
{
    return arena_printf(arena, "%s %s %s", channel_end(platform, channel, 0),
                        channel_link(platform, channel)->half_duplex ? "↔" : "→",
                        channel_end(platform, channel, 1));
}

/* By accelerator: the first stage of a pipeline that it is in, counted from 1; or 0. */
static const int *first_stages(const struct result *result, struct arena *arena)
{
    const struct evaluation *evaluation = result->evaluation;
    int *stages = NEW_ARRAY(arena, int, result->problem->platform->accelerator_count);
    const int count =
        evaluation && evaluation_is_pipelined(evaluation) ? evaluation->staging->stages.count : 0;
    for (int stage = count - 1; stage >= 0; stage--)
        EACH (accelerator, evaluation->mapping->sets.items[evaluation->staging->stages.items[stage].set])
            stages[*accelerator] = stage + 1;
    return stages;
}

static void record_lanes(struct tracks *tracks, struct record *timeline)
{
    const struct platform *platform = tracks->result->problem->platform;
    struct record *tasks = record_list(timeline, "tasks");
    record_lane(tracks, record_list(timeline, "path"), tasks, PATH_LANE);
    const int *stages = first_stages(tracks->result, tracks->arena);
    struct record *accelerators = record_list(timeline, "accelerators");
    EACH (accelerator, tracks->excerpt->accelerators) {
        struct record *track = record_object(accelerators, NULL);
        record_text(track, "name", NULL,
                    excerpt_track_name(tracks->excerpt, platform, *accelerator, tracks->arena));
        if (stages[*accelerator] > 0)
            record_integer(track, "stage", NULL, stages[*accelerator] - 1);
        record_lane(tracks, record_list(track, "bars"), tasks, tracks->accelerator_lanes[*accelerator]);
        record_lane(tracks, record_list(track, "arrivals"), tasks,
                    tracks->accelerator_lanes[*accelerator] + 1);
    }
    struct record *links = record_list(timeline, "links");
    EACH (channel, tracks->excerpt->channels) {
        struct record *track = record_object(links, NULL);
        record_text(track, "name", NULL, channel_name(platform, *channel, tracks->arena));
        if (tracks->excerpt->entered_stages[*channel] > 0)
            record_integer(track, "enteredStage", NULL, tracks->excerpt->entered_stages[*channel]);
        record_lane(tracks, record_list(track, "bars"), tasks, tracks->channel_lanes[*channel]);
    }
}

void record_tracks(struct record *timeline, const struct result *result, const struct excerpt *excerpt,
                   int_list critical_runs, int64_t most_bytes)
{
    struct arena *arena = timeline->arena;
    const struct task_graph *graph = result->graph;
    struct tracks tracks = {.result = result,
                            .arena = arena,
                            .excerpt = excerpt,
                            .most_bytes = most_bytes,
                            .task_lanes = NEW_ARRAY(arena, int_list, graph->tasks.count),
                            .is_critical = NEW_ARRAY(arena, bool, excerpt->timeline.run_count),
                            .task_entries = NEW_ARRAY(arena, int, graph->tasks.count)};
    add_lanes(&tracks);
    for (int task = 0; task < graph->tasks.count; task++)
        tracks.task_lanes[task] = lanes_of(&tracks, task);
    EACH (run, critical_runs)
        tracks.is_critical[*run] = true;
    /* With a grain far beyond the latency, a lane has one bar, and nothing more can be saved. */
    while (!fill_lanes(&tracks) && tracks.grain_s <= UNLIKE_GRAINS * excerpt->timeline.latency_s)
        tracks.grain_s = fmax(2 * tracks.grain_s, excerpt->timeline.latency_s / FINEST_GRAINS);
    record_real(timeline, "grain_s", tracks.grain_s);
    record_text(timeline, "choice", NULL,
                result->problem->is_shown ? "named"
                : excerpt->class_sizes    ? "classes"
                                          : "busiest");
    record_lanes(&tracks, timeline);
}
