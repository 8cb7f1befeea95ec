/* marsim sweep: repeats a simulation or a search over the values of some keys. */
#include "cli/commands/sweep.h"

#include "cli/interrupt.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/formats.h"
#include "study/report/html/sweep_page.h"
#include "study/report/views/metrics.h"
#include "study/report/views/sweep/chart.h"
#include "study/report/views/sweep/sweep.h"
#include "study/sweep/run.h"

bool report_sweep(const struct call *call, const struct sweep *sweep, struct front_choice front,
                  name_list input_notes, struct error *error)
{
    const struct request *request = &call->request;
    const struct sweep_findings findings = sweep_find(sweep, front, request->target_s, call->arena);
    bool is_written =
        !request->csv_path ||
        text_write(request->csv_path, csv_of(sweep_table(sweep, &findings, call->arena)), error);
    const char *note = NULL;
    if (is_written && request->plot_path) {
        const struct chart chart = front.text ? sweep_front_chart(sweep, &findings, call->arena)
                                              : sweep_chart(sweep, &findings, call->arena);
        is_written = chart_draw(&chart, request->plot_path, &note, call->arena, error);
    }
    view_sweep(call->report, sweep, &findings);
    if (call->is_for_library) /* whose caller has no use for a CSV file, but wants its flat rows */
        *record_list(call->report->data, "rows") = *sweep_table(sweep, &findings, call->arena);
    name_list notes = {0};
    if (sweep_find_axis(sweep, METHOD_AXIS) != NONE && sweep_done_count(sweep) < sweep->point_count)
        PUSH(call->arena, &notes,
             "These figures may still improve, as the other points will offer their mappings.");
    if (note)
        PUSH(call->arena, &notes, note);
    EACH (input_note, input_notes)
        PUSH(call->arena, &notes, *input_note);
    report_notes(call->report, notes);
    return is_written && (!request->html_path ||
                          sweep_page_write(sweep, &findings, notes, request->html_path, call->arena, error));
}

/* The outputs are checked again once the results file exists, as only then can a link to it be seen. */
static bool run_points(const struct call *call, struct sweep_setup *setup, struct error *error)
{
    const char *path = call->request.output;
    struct sweep_file file = {0};
    bool ran = outputs_check(&call->request, setup->files, call->arena, error) &&
               (!path || sweep_file_open(&file, path, &setup->sweep, setup->shard, call->arena, error)) &&
               outputs_check(&call->request, setup->files, call->arena, error);
    if (ran) {
        struct progress_line line;
        setup->request.search.monitor = progress_start(call, &line, interrupt_catch());
        ran = sweep_run(setup, &file, call->arena, error);
        progress_end(&line);
    }
    sweep_file_close(&file);
    return ran;
}

static bool run_sweep(struct call *call, struct error *error)
{
    struct sweep_setup setup;
    if (!sweep_set_up(&call->request, &setup, call->arena, error) || !run_points(call, &setup, error) ||
        !front_check_points(&setup.sweep, &setup.front, call->arena, error))
        return false;
    const bool is_written = report_sweep(call, &setup.sweep, setup.front, setup.notes, error);
    if (sweep_points_to_do(&setup.sweep, setup.shard, call->arena).count > 0)
        report_line(call->report, "Interrupted. %s",
                    call->request.output ? "The same command resumes."
                                         : "With -o FILE, a sweep can be resumed.");
    call_print(call);
    return is_written;
}

static const struct option_use options[] = {
    {"platform", .is_required = true, .repeats = true},
    {"workload", .is_required = true},
    {.groups = KEYS_MAPPING},
    {"scenario"},
    {"vary"},
    {"output", .summary = "keep each finished point here, and resume"},
    {"shard"},
    {"target"},
    {"front"},
    {"csv"},
    {"plot"},
    {"html", .summary = SWEEP_PAGE_SUMMARY},
    {"method", .repeats = true},
    {.groups = KEYS_METHOD | KEYS_GOAL},
    {"jobs"},
    {.groups = KEYS_PLATFORM},
    {.groups = KEYS_WORKLOAD | KEYS_MODEL | KEYS_REPLAY},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Times every combination of the values given: of the batch, of limit.KEY, or of a key of --set.",
    "With -m the mapping is held; without, each point is searched, and takes another's mapping if better.",
    "VALUES is a list, as 1Gbps,8Gbps, or a range: 1Gbps..64Gbps:7, or 1Gbps..64Gbps:7log.",
    "--front takes latency, throughput, energy, cost, area and power.",
    NULL,
};

static const char *const examples[] = {
    "marsim search -p f1 -w alexnet -o best.cfg",
    "marsim sweep -p f1 -w alexnet -m best.cfg --vary link.bandwidth=1Gbps..64Gbps:7log --plot links.svg",
    "marsim sweep -p f1 -w alexnet --budget 50 --vary batch=1,4 -o batches.jsonl --csv batches.csv",
    NULL,
};

const struct command sweep_command = {
    .syntax = {"sweep", options},
    .summary = "repeat a simulation or a search over values of parameters",
    .description = description,
    .examples = examples,
    .run = run_sweep,
};
