/* Viewers draw a "process" as a group and a "thread" as a track, on which slices may nest but not overlap. So
 * a channel has as many lanes as it ever has tasks at once: runs are taken in order of their start, and each
 * goes to the lane that fell free first. Events go one by one to a temporary file, never into memory. */
#include "study/report/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/base/heap.h"
#include "sim/io/file.h"
#include "study/analysis/activity.h"
#include "study/analysis/critical_path.h"
#include "study/printable.h"
#include "study/report/excerpt.h"

enum group { GROUP_PATH = 1, GROUP_ACCELERATORS, GROUP_LINKS };

struct track {
    enum group group;
    int id;
};

struct tracer {
    const struct result *result;
    FILE *stream;
    struct excerpt excerpt;
    struct arena arena, scratch;
    int track_count;
    bool *critical;             /* by run */
    struct track *accelerators; /* by accelerator */
    entry_heap *lanes;          /* by channel: its tracks, by when they fall free */
};

static void put_text(struct tracer *tracer, const char *text)
{
    fputc('"', tracer->stream);
    for (const char *at = text_valid(text, &tracer->scratch); *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '"' || *at == '\\')
            fprintf(tracer->stream, "\\u%04x", (unsigned)*at);
        else
            fputc(*at, tracer->stream);
    }
    fputc('"', tracer->stream);
}

/* `kind` is "process" or "thread". */
static void put_label(struct tracer *tracer, const char *kind, struct track track, const char *name, int rank)
{
    fprintf(tracer->stream,
            "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":", kind,
            (int)track.group, track.id);
    put_text(tracer, name);
    fprintf(
        tracer->stream,
        "}},\n{\"ph\":\"M\",\"name\":\"%s_sort_index\",\"pid\":%d,\"tid\":%d,\"args\":{\"sort_index\":%d}}",
        kind, (int)track.group, track.id, rank);
}

static struct track add_track(struct tracer *tracer, enum group group, const char *name, int rank)
{
    const struct track track = {group, GROUP_LINKS + ++tracer->track_count};
    fputs(",\n", tracer->stream);
    put_label(tracer, "thread", track, name, rank);
    return track;
}

static const char *kind_name(const struct task *task)
{
    return task->kind == TASK_COLLECTIVE ? collective_kind_names[task->collective.kind]
                                         : activity_name(NULL, task);
}

/* Both ends are rounded to a viewer's nanoseconds, so that slices that touch do not come to overlap.
 * `link_bytes` is NONE off a link. */
static void put_slice(struct tracer *tracer, struct track track, int index, int64_t link_bytes)
{
    const struct run *run = &tracer->excerpt.timeline.runs[index];
    const struct task *task = &tracer->result->graph->tasks.items[run->task];
    const double start_ns = round(run->start_s * 1e9);
    const bool critical = tracer->critical[index];
    fputs(",\n{\"ph\":\"X\",\"name\":", tracer->stream);
    put_text(tracer, task_label(tracer->result->graph, run->task, &tracer->scratch));
    fprintf(tracer->stream,
            ",\"cat\":\"%s%s\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,"
            "\"args\":{\"instance\":%d,\"critical\":%s",
            kind_name(task), critical ? ",critical" : "", (int)track.group, track.id, start_ns / 1e3,
            (round(run->end_s * 1e9) - start_ns) / 1e3, run->instance, critical ? "true" : "false");
    if (task->kind == TASK_TRANSFER || task->kind == TASK_COLLECTIVE)
        fprintf(tracer->stream, ",\"bytes\":%" PRId64,
                task->kind == TASK_TRANSFER ? task->transfer.bytes : task->collective.bytes);
    if (link_bytes != NONE)
        fprintf(tracer->stream, ",\"link_bytes\":%" PRId64, link_bytes);
    fputs("}}", tracer->stream);
    arena_clear(&tracer->scratch);
}

static struct track *add_lane(struct tracer *tracer, int channel)
{
    const struct platform *platform = tracer->result->problem->platform;
    const struct link *link = channel_link(platform, channel);
    const int count = tracer->lanes[channel].count;
    const char *name = arena_printf(&tracer->scratch, "%s %s %s%s", channel_end(platform, channel, 0),
                                    link->half_duplex ? "<->" : "->", channel_end(platform, channel, 1),
                                    count > 0 ? arena_printf(&tracer->scratch, " (lane %d)", count + 1) : "");
    struct track *track = NEW(&tracer->arena, struct track);
    *track = add_track(tracer, GROUP_LINKS, name, channel);
    return track;
}

static struct track take_lane(struct tracer *tracer, int channel, const struct run *run)
{
    entry_heap *lanes = &tracer->lanes[channel];
    const bool is_free = lanes->count > 0 && lanes->items[0].key <= run->start_s;
    struct track *track = is_free ? heap_pop(lanes).item : add_lane(tracer, channel);
    heap_push(lanes, &tracer->arena, (struct heap_entry){run->end_s, track->id, track});
    return *track;
}

static void put_run(struct tracer *tracer, int index)
{
    const struct run *run = &tracer->excerpt.timeline.runs[index];
    const struct task *task = &tracer->result->graph->tasks.items[run->task];
    if (task->kind == TASK_COMPUTE && tracer->excerpt.shows_accelerator[task->compute.accelerator])
        put_slice(tracer, tracer->accelerators[task->compute.accelerator], index, NONE);
    EACH (load, tracer->excerpt.loads[run->task])
        put_slice(tracer, take_lane(tracer, load->channel, run), index, load->bytes);
}

struct start {
    double start_s;
    int run;
};

static int compare_starts(const void *left, const void *right)
{
    const struct start *a = left;
    const struct start *b = right;
    if (a->start_s != b->start_s)
        return a->start_s < b->start_s ? -1 : 1;
    return a->run - b->run;
}

static void put_runs(struct tracer *tracer)
{
    const struct timeline *timeline = &tracer->excerpt.timeline;
    struct start *starts = NEW_ARRAY(&tracer->arena, struct start, timeline->run_count);
    for (int i = 0; i < timeline->run_count; i++)
        starts[i] = (struct start){timeline->runs[i].start_s, i};
    qsort(starts, (size_t)timeline->run_count, sizeof *starts, compare_starts);
    for (int i = 0; i < timeline->run_count && !ferror(tracer->stream); i++)
        put_run(tracer, starts[i].run);
}

static void put_path(struct tracer *tracer)
{
    const struct result *result = tracer->result;
    const struct track track = add_track(tracer, GROUP_PATH, "critical path", 0);
    const struct critical_path path = critical_path_of(result, &tracer->excerpt.timeline, &tracer->arena);
    EACH (run, path.runs) {
        tracer->critical[*run] = true;
        if (result->graph->tasks.items[tracer->excerpt.timeline.runs[*run].task].kind != TASK_JOIN)
            put_slice(tracer, track, *run, NONE);
    }
}

static void put_trace(struct tracer *tracer)
{
    static const char *const names[] = {
        [GROUP_PATH] = "Critical path", [GROUP_ACCELERATORS] = "Accelerators", [GROUP_LINKS] = "Links"};
    const struct platform *platform = tracer->result->problem->platform;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", tracer->stream);
    for (int group = GROUP_PATH; group <= GROUP_LINKS; group++) {
        fputs(group == GROUP_PATH ? "\n" : ",\n", tracer->stream);
        put_label(tracer, "process", (struct track){(enum group)group, group}, names[group], group);
    }
    put_path(tracer);
    EACH (i, tracer->excerpt.accelerators)
        tracer->accelerators[*i] =
            add_track(tracer, GROUP_ACCELERATORS,
                      excerpt_track_name(&tracer->excerpt, platform, *i, &tracer->scratch), *i);
    put_runs(tracer);
    fputs("\n]}\n", tracer->stream);
}

static bool fail_in_temporary(const char *path, struct error *error)
{
    return FAIL(error, ERROR_SYSTEM, "%s: cannot prepare it in a temporary file: %s", path, strerror(errno));
}

static bool publish(FILE *stream, const char *path, struct error *error)
{
    const long size = fflush(stream) == 0 && !ferror(stream) ? ftell(stream) : -1;
    char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fileno(stream), 0) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return fail_in_temporary(path, error);
    const bool written = file_replace(path, bytes, size, error);
    munmap(bytes, (size_t)size);
    return written;
}

static bool write_excerpt(struct tracer *tracer, const char *path, struct error *error)
{
    const struct platform *platform = tracer->result->problem->platform;
    tracer->stream = tmpfile();
    if (!tracer->stream)
        return fail_in_temporary(path, error);
    tracer->critical = NEW_ARRAY(&tracer->arena, bool, tracer->excerpt.timeline.run_count);
    tracer->accelerators = NEW_ARRAY(&tracer->arena, struct track, platform->accelerator_count);
    tracer->lanes = NEW_ARRAY(&tracer->arena, entry_heap, platform_channel_count(platform));
    put_trace(tracer);
    const bool written = publish(tracer->stream, path, error);
    fclose(tracer->stream);
    return written;
}

bool trace_write(const struct result *result, const char *path, struct error *error)
{
    struct tracer tracer = {result};
    const struct excerpt_limits limits = {MOST_KEPT_RUNS, INT_MAX, INT_MAX};
    const bool written = excerpt_create(result, limits, &tracer.excerpt, &tracer.arena, error) &&
                         write_excerpt(&tracer, path, error);
    arena_free(&tracer.arena);
    arena_free(&tracer.scratch);
    return written;
}
