/* marsim reproduce: runs an experiment file and those that it includes, each into a folder of its own. */
#include <string.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "study/printable.h"
#include "study/report/formats/folder.h"
#include "study/report/views/experiment/experiment.h"
#include "study/report/views/shipped.h"

static bool list_experiments(const struct call *call, struct error *error)
{
    EACH (value, call->request.values)
        if (value->key != request_key("json"))
            return FAIL(error, ERROR_INPUT, OPTION("%s") " does nothing without NAME; add one, such as all",
                        value->key->name);
    if (!view_shipped_experiments(call->report, error))
        return false;
    report_blank_line(call->report);
    report_line(call->report, "\"marsim reproduce NAME\" runs one; --quick gives a first look.");
    call_print(call);
    return true;
}

static const char *folder_path(const struct call *call, const struct experiment *experiment)
{
    const char *parent = call->request.output ? call->request.output : "marsim-results";
    const bool is_only_dots = experiment->name[strspn(experiment->name, ".")] == '\0';
    return arena_printf(call->arena, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/",
                        is_only_dots ? "unnamed" : experiment->name);
}

/* A full disk is no reason to lose the printed figures too. */
static bool save_and_print(const struct call *call, const struct experiment_results *results, int wanted,
                           struct error *error)
{
    struct report *report = call->report;
    const int count = results->finished.count;
    record_bool(report->data, "quick", call->request.is_quick);
    record_bool(report->data, "interrupted", count < wanted);
    record_integer(report->data, "searches", NULL, results->search_count);
    struct record *experiments = record_list(report->data, "experiments");
    struct record *rows = record_list(report->data, "rows");
    LIST(struct experiment_folder) folders = {0};
    bool is_saved = true;
    EACH (result, results->finished) {
        struct experiment_folder folder =
            experiment_folder_of(result, folder_path(call, result->experiment), call->arena);
        is_saved = is_saved && experiment_folder_save(&folder, error);
        if (!view_experiment(report, &folder, error))
            return false;
        report_blank_line(report);
        record_experiment(experiments, rows, &folder);
        PUSH(call->arena, &folders, folder);
    }
    for (int i = 0; is_saved && i < folders.count; i++) {
        report_line(report, "Tables, mappings and the chart's files are in %s", folders.items[i].path);
        if (folders.items[i].chart_note)
            report_line(report, "%s", folders.items[i].chart_note);
    }
    if (count < wanted)
        report_line(report, "Interrupted, with %d of %s finished.", count,
                    text_counted(wanted, "experiment", call->arena));
    call_print(call);
    return is_saved;
}

static bool run_reproduce(struct call *call, struct error *error)
{
    if (!call_operand(call))
        return list_experiments(call, error);
    const char *path =
        locate_file(SHIPPED_EXPERIMENTS, call_operand(call), (struct place){0}, call->arena, error);
    experiment_list experiments;
    if (!path || !experiments_read(path, call->request.data_folder, &experiments, call->arena, error))
        return false;
    EACH (experiment, experiments)
        if (!folder_create(folder_path(call, experiment), call->arena, error))
            return false;

    struct progress_line line;
    struct experiment_results results = {0};
    call->request.search.monitor = progress_start(call, &line, interrupt_catch());
    const bool ran = trials_run(experiments, &call->request, &results, call->arena, error);
    progress_end(&line);
    if (ran)
        return save_and_print(call, &results, experiments.count, error);
    if (results.finished.count > 0) /* the first failure is the one to tell */
        save_and_print(call, &results, experiments.count, &(struct error){0});
    return false;
}

static const struct option_use options[] = {
    {"output", .value_name = "DIR", .summary = "the folder for the results (default marsim-results)"},
    {"quick"},
    {"data"},
    {"jobs"},
    {"json"},
    {"help"},
    {0},
};

static const char *const description[] = {
    "Runs a shipped experiment, or an experiment file of your own, and writes its tables,",
    "its chart and the mappings behind its figures. With no NAME it lists the shipped ones.",
    "Ctrl-C ends it early: the experiments that are finished are printed and saved.",
    NULL,
};

static const char *const examples[] = {
    "marsim reproduce",
    "marsim reproduce mars-ablation --quick -o first-look",
    NULL,
};

const struct command reproduce_command = {
    .syntax = {"reproduce", options, .operand = "NAME", .operand_is_optional = true},
    .summary = "run a paper's experiment, as tables and charts",
    .description = description,
    .examples = examples,
    .run = run_reproduce,
};
