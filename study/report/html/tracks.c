/* A lane is bars that do not overlap. The critical path and each link have one lane; an accelerator has two,
 * for what it computes and what is on its way to it. Runs come in the order of their ends, and each swallows
 * the bars that it overlaps, or that it fits in one grain of time with. The grain starts at nothing, and
 * grows until the bars are few enough. */
#include "study/report/html/tracks.h"

#include <math.h>

#include "study/analysis/activity.h"
#include "study/printable.h"

enum { PATH_LANE = 0, FINEST_GRAINS = 1 << 16, TASK_NAME_WIDTH = 120 };

struct bar {
    double start_s, end_s;
    double busy_s; /* its runs' times, summed */
    int longest;   /* of its runs */
    int run_count;
    bool is_critical; /* some run of it */
};

typedef LIST(struct bar) lane;

struct tracks {
    const struct result *result;
    struct arena *arena;
    const struct excerpt *excerpt;
    int *accelerator_lanes; /* the first of its two; PATH_LANE where it is not shown */
    int *channel_lanes;     /* likewise */
    int_list *task_lanes;
    bool *is_critical; /* by run */
    LIST(lane) lanes;
    int bar_count;
    double grain_s;
    int *task_entries; /* by task: 1 plus its place in the record's tasks, or 0 */
};

static int add_lane(struct tracks *tracks)
{
    PUSH(tracks->arena, &tracks->lanes, (lane){0});
    return tracks->lanes.count - 1;
}

static void add_lanes(struct tracks *tracks)
{
    const struct platform *platform = tracks->result->problem->platform;
    tracks->accelerator_lanes = NEW_ARRAY(tracks->arena, int, platform->accelerator_count);
    tracks->channel_lanes = NEW_ARRAY(tracks->arena, int, platform_channel_count(platform));
    add_lane(tracks);
    EACH (accelerator, tracks->excerpt->accelerators) {
        tracks->accelerator_lanes[*accelerator] = add_lane(tracks);
        add_lane(tracks);
    }
    EACH (channel, tracks->excerpt->channels)
        tracks->channel_lanes[*channel] = add_lane(tracks);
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

static void swallow(const struct tracks *tracks, struct bar *bar, const struct bar *earlier)
{
    bar->start_s = fmin(bar->start_s, earlier->start_s);
    bar->busy_s += earlier->busy_s;
    bar->run_count += earlier->run_count;
    bar->is_critical |= earlier->is_critical;
    if (time_of(tracks, earlier->longest) >= time_of(tracks, bar->longest))
        bar->longest = earlier->longest;
}

static void add_bar(struct tracks *tracks, lane *bars, int index)
{
    const struct run *run = &tracks->excerpt->timeline.runs[index];
    struct bar bar = {run->start_s, run->end_s, time_of(tracks, index), index, 1, tracks->is_critical[index]};
    for (; bars->count > 0; bars->count--, tracks->bar_count--) {
        const struct bar *last = &bars->items[bars->count - 1];
        if (last->end_s <= bar.start_s && bar.end_s - last->start_s > tracks->grain_s)
            break;
        swallow(tracks, &bar, last);
    }
    PUSH(tracks->arena, bars, bar);
    tracks->bar_count++;
}

/* False as soon as the bars are too many. */
static bool fill_lanes(struct tracks *tracks)
{
    const struct timeline *timeline = &tracks->excerpt->timeline;
    EACH (bars, tracks->lanes)
        bars->count = 0;
    tracks->bar_count = 0;
    for (int run = 0; run < timeline->run_count && tracks->bar_count <= MOST_BARS; run++) {
        if (time_of(tracks, run) <= 0)
            continue;
        if (tracks->is_critical[run])
            add_bar(tracks, &tracks->lanes.items[PATH_LANE], run);
        EACH (index, tracks->task_lanes[timeline->runs[run].task])
            add_bar(tracks, &tracks->lanes.items[*index], run);
    }
    return tracks->bar_count <= MOST_BARS;
}

/* A task is recorded when a bar first names it: its name, kind, repeats and bytes. */
static int task_entry(struct tracks *tracks, struct record *tasks, int index)
{
    if (tracks->task_entries[index] > 0)
        return tracks->task_entries[index] - 1;
    const struct task_graph *graph = tracks->result->graph;
    const struct task *task = &graph->tasks.items[index];
    struct record *entry = record_list(tasks, NULL);
    record_text(entry, NULL, NULL,
                text_clip(task_label(graph, index, tasks->arena), TASK_NAME_WIDTH, tasks->arena));
    record_text(entry, NULL, NULL, activity_name(tracks->result->evaluation, task));
    record_integer(entry, NULL, NULL, task_repeats(graph, index));
    if (task->kind == TASK_TRANSFER || task->kind == TASK_COLLECTIVE)
        record_integer(entry, NULL, NULL,
                       task->kind == TASK_TRANSFER ? task->transfer.bytes : task->collective.bytes);
    tracks->task_entries[index] = tasks->entries.count;
    return tracks->task_entries[index] - 1;
}

/* A bar is its start, end, task, instance and whether it is critical; then, if it is of several runs, how
 * many and their summed time. */
static void record_lane(struct tracks *tracks, struct record *bars, struct record *tasks, int index)
{
    EACH (bar, tracks->lanes.items[index]) {
        const struct run *run = &tracks->excerpt->timeline.runs[bar->longest];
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

static void record_lanes(struct tracks *tracks, struct record *timeline)
{
    const struct platform *platform = tracks->result->problem->platform;
    struct record *tasks = record_list(timeline, "tasks");
    record_lane(tracks, record_list(timeline, "path"), tasks, PATH_LANE);
    struct record *accelerators = record_list(timeline, "accelerators");
    EACH (accelerator, tracks->excerpt->accelerators) {
        struct record *track = record_object(accelerators, NULL);
        record_text(track, "name", NULL,
                    excerpt_track_name(tracks->excerpt, platform, *accelerator, tracks->arena));
        record_lane(tracks, record_list(track, "bars"), tasks, tracks->accelerator_lanes[*accelerator]);
        record_lane(tracks, record_list(track, "waits"), tasks, tracks->accelerator_lanes[*accelerator] + 1);
    }
    struct record *links = record_list(timeline, "links");
    EACH (channel, tracks->excerpt->channels) {
        struct record *track = record_object(links, NULL);
        record_text(track, "name", NULL, channel_name(platform, *channel, tracks->arena));
        record_lane(tracks, record_list(track, "bars"), tasks, tracks->channel_lanes[*channel]);
    }
}

void record_tracks(struct record *timeline, const struct result *result, const struct excerpt *excerpt,
                   int_list critical_runs)
{
    struct arena *arena = timeline->arena;
    const struct task_graph *graph = result->graph;
    struct tracks tracks = {.result = result,
                            .arena = arena,
                            .excerpt = excerpt,
                            .task_lanes = NEW_ARRAY(arena, int_list, graph->tasks.count),
                            .is_critical = NEW_ARRAY(arena, bool, excerpt->timeline.run_count),
                            .task_entries = NEW_ARRAY(arena, int, graph->tasks.count)};
    add_lanes(&tracks);
    for (int task = 0; task < graph->tasks.count; task++)
        tracks.task_lanes[task] = lanes_of(&tracks, task);
    EACH (run, critical_runs)
        tracks.is_critical[*run] = true;
    /* This ends: with a grain as long as the latency, a lane has one bar. */
    while (!fill_lanes(&tracks))
        tracks.grain_s = fmax(2 * tracks.grain_s, excerpt->timeline.latency_s / FINEST_GRAINS);
    record_real(timeline, "grain_s", tracks.grain_s);
    record_text(timeline, "choice", NULL,
                result->problem->is_shown ? "named"
                : excerpt->class_sizes    ? "classes"
                                          : "busiest");
    record_lanes(&tracks, timeline);
}
