/* The ranks and tasks of a task graph or a trace. The text lists the tasks that ended last, as those set the
 * latency. The data lists every run, in the order of the file and then by instance. */
#include <stdlib.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"
#include "study/printable.h"
#include "study/report/views/result/parts.h"

enum { TASK_LINES = 12, RANK_LINES = 8, TASK_WIDTH = 50 };

/* In the text, neighbouring ranks that read the same share a line. */
static void view_ranks(struct report *report, const struct trace *trace, const struct timeline *timeline)
{
    struct arena *arena = report->arena;
    double *ends_s = NEW_ARRAY(arena, double, trace->rank_count);
    for (const struct run *run = timeline->runs; run < timeline->runs + timeline->run_count; run++) {
        const struct task *task = &trace->graph->tasks.items[run->task];
        ends_s[task->origin] = run->end_s; /* the runs stand in the order in which they ended */
        for (int i = 0; task->kind == TASK_COLLECTIVE && i < task->collective.member_count; i++)
            ends_s[task->collective.members[i]] = run->end_s;
    }
    struct record *ranks = record_list(report->data, "ranks");
    struct table_view view = {ranks, RANK_LINES};
    for (int rank = 0, first = 0; rank < trace->rank_count; rank++) {
        struct record *row = record_object(ranks, NULL);
        record_integer(row, "rank", NULL, rank);
        record_text(row, NULL, "Rank",
                    first == rank ? arena_printf(arena, "%d", rank)
                                  : arena_printf(arena, "%d-%d", first, rank));
        record_figure(row, "end_s", "Finish", UNIT_SECONDS, ends_s[rank]);
        if (rank + 1 == trace->rank_count ||
            strcmp(time_text(ends_s[rank + 1]).text, time_text(ends_s[rank]).text) != 0) {
            PUSH(arena, &view.rows, rank);
            first = rank + 1;
        }
    }
    report_spaced_table(report, view);
}

/* `heading` is NULL for a row that people do not see. */
static void add_run(struct record *table, const struct problem *problem, const struct run *run,
                    const char *heading)
{
    struct arena *arena = table->arena;
    const bool repeats = task_repeats(problem->graph, run->task) > 1;
    const char *name = problem->trace ? trace_task_label(problem->trace, run->task, arena)
                                      : problem->graph->tasks.items[run->task].name;
    const char *shown = NULL;
    if (heading) {
        shown = name ? text_clip(name, TASK_WIDTH, arena) : arena_printf(arena, "task %d", run->task);
        shown = repeats ? arena_printf(arena, "%s (instance %d)", shown, run->instance) : shown;
    }
    struct record *row = record_object(table, NULL);
    record_text(row, "name", heading, name)->shown = shown;
    if (repeats)
        record_integer(row, "instance", NULL, run->instance);
    record_figure(row, "ready_s", "Ready", UNIT_SECONDS, run->ready_s);
    record_figure(row, "start_s", "Start", UNIT_SECONDS, run->start_s);
    record_figure(row, "end_s", "End", UNIT_SECONDS, run->end_s);
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return a->task != b->task ? a->task - b->task : a->instance - b->instance;
}

void view_tasks(struct report *report, const struct result *result)
{
    const struct timeline *timeline = result->timeline;
    const int count = timeline->run_count;
    if (result->problem->trace)
        view_ranks(report, result->problem->trace, timeline);
    struct record *last = table_create(report->arena);
    for (int64_t i = max_int64(0, count - TASK_LINES); i < count; i++)
        add_run(last, result->problem, &timeline->runs[i], count > TASK_LINES ? "Last tasks to end" : "Task");
    report_spaced_table(report, (struct table_view){last});
    if (!report->needs_data)
        return;
    struct run *runs = COPY_ARRAY(report->arena, struct run, timeline->runs, count);
    qsort(runs, (size_t)count, sizeof *runs, compare_runs);
    struct record *tasks = record_list(report->data, "tasks");
    for (int i = 0; i < count; i++)
        add_run(tasks, result->problem, &runs[i], NULL);
}
