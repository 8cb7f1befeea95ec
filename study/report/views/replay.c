/* The text lists the tasks that ended last, as those set the latency. The JSON lists every run, in the
 * order of the file and then by instance. */
#include "study/report/views/replay.h"

#include <stdlib.h>
#include <string.h>

#include "sim/io/quantity.h"
#include "study/report/formats/text.h"

enum { TASK_LINES = 12, RANK_LINES = 8, NAME_WIDTH = 50 };

static bool is_repeated(const struct task_graph *graph, const struct run *run)
{
    return task_repeats(graph, run->task) > 1;
}

static const char *run_text(const struct task_graph *graph, const struct trace *trace, const struct run *run,
                            struct arena *arena)
{
    const char *name = trace ? trace_task_label(trace, run->task, arena) : graph->tasks.items[run->task].name;
    name = name ? text_clip(name, NAME_WIDTH, arena) : arena_printf(arena, "task %d", run->task);
    return is_repeated(graph, run) ? arena_printf(arena, "%s (instance %d)", name, run->instance) : name;
}

static void report_last_runs(const struct page *page, const struct task_graph *graph,
                             const struct trace *trace, const struct timeline *timeline)
{
    int first = timeline->run_count > TASK_LINES ? timeline->run_count - TASK_LINES : 0;
    struct grid grid = GRID(page, first > 0 ? "Last tasks to end" : "Task", ">Ready", ">Start", ">End");
    for (int i = first; i < timeline->run_count; i++) {
        const struct run *run = &timeline->runs[i];
        GRID_ROW(&grid, run_text(graph, trace, run, page->arena), time_text(run->ready_s).text,
                 time_text(run->start_s).text, time_text(run->end_s).text);
    }
    page_blank_line(page);
    grid_print(&grid, ALL_ROWS);
}

/* By rank. Runs stand in the order in which they ended. */
static const double *finish_times_s(const struct trace *trace, const struct timeline *timeline,
                                    struct arena *arena)
{
    double *times_s = NEW_ARRAY(arena, double, trace->rank_count);
    for (const struct run *run = timeline->runs; run < timeline->runs + timeline->run_count; run++) {
        const struct task *task = &trace->graph->tasks.items[run->task];
        times_s[task->origin] = run->end_s;
        for (int i = 0; task->kind == TASK_COLLECTIVE && i < task->collective.member_count; i++)
            times_s[task->collective.members[i]] = run->end_s;
    }
    return times_s;
}

/* Neighbours that read the same share a line. */
static void report_ranks(const struct page *page, const struct trace *trace, const struct timeline *timeline)
{
    const double *times_s = finish_times_s(trace, timeline, page->arena);
    struct grid grid = GRID(page, "Rank", ">Finish");
    for (int first = 0, last = 0; first < trace->rank_count; first = ++last) {
        while (last + 1 < trace->rank_count &&
               strcmp(time_text(times_s[last + 1]).text, time_text(times_s[first]).text) == 0)
            last++;
        GRID_ROW(&grid,
                 first == last ? arena_printf(page->arena, "%d", first)
                               : arena_printf(page->arena, "%d-%d", first, last),
                 time_text(times_s[first]).text);
    }
    page_blank_line(page);
    grid_print(&grid, RANK_LINES);
}

static void report_notes(const struct page *page, const struct trace *trace)
{
    if (trace->notes.count > 0)
        page_blank_line(page);
    EACH (note, trace->notes)
        page_line(page, "Note: %s.", *note);
}

void report_replay(const struct page *page, const struct replayed *replayed, const struct trace *trace,
                   const struct explanation *explanation)
{
    const struct task_graph *graph = replayed->graph;
    page_line(page, "%s on %s: %s", replayed->title, replayed->platform->name,
              text_counted(graph_run_count(graph), "task", page->arena));
    page_blank_line(page);
    struct grid summary = summary_start(page, replayed);
    summary_add_contention(&summary, replayed);
    summary_add_explanation(&summary, explanation);
    grid_print(&summary, ALL_ROWS);
    if (trace)
        report_ranks(page, trace, replayed->timeline);
    if (replayed->timeline->runs)
        report_last_runs(page, graph, trace, replayed->timeline);
    report_usage(page, replayed);
    if (trace)
        report_notes(page, trace);
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return a->task != b->task ? a->task - b->task : a->instance - b->instance;
}

static void record_ranks(struct record root, const struct trace *trace, const struct timeline *timeline)
{
    const double *times_s = finish_times_s(trace, timeline, root.arena);
    struct record ranks = record_array(root, "ranks");
    for (int rank = 0; rank < trace->rank_count; rank++) {
        struct record entry = record_object(ranks, NULL);
        record_integer(entry, "rank", rank);
        record_real(entry, "end_s", times_s[rank]);
    }
    record_names(root, "notes", trace->notes);
}

void record_replay(struct record root, const struct replayed *replayed, const struct trace *trace,
                   const struct explanation *explanation)
{
    const struct task_graph *graph = replayed->graph;
    record_latency(root, replayed);
    record_explanation(root, explanation);
    record_usage(root, replayed);
    if (trace)
        record_ranks(root, trace, replayed->timeline);
    int count = replayed->timeline->run_count;
    struct run *runs = COPY_ARRAY(root.arena, struct run, replayed->timeline->runs, count);
    qsort(runs, (size_t)count, sizeof *runs, compare_runs);
    struct record tasks = record_array(root, "tasks");
    for (const struct run *run = runs; run < runs + count; run++) {
        struct record entry = record_object(tasks, NULL);
        record_text(entry, "name",
                    trace ? trace_task_label(trace, run->task, root.arena)
                          : graph->tasks.items[run->task].name);
        if (is_repeated(graph, run))
            record_integer(entry, "instance", run->instance);
        record_real(entry, "ready_s", run->ready_s);
        record_real(entry, "start_s", run->start_s);
        record_real(entry, "end_s", run->end_s);
    }
}
