/* marsim reproduce: runs an experiment file and those that it includes, each into a folder of its own. */
#include <string.h>

#include "cli/asked.h"
#include "cli/commands/command.h"
#include "cli/interrupt.h"
#include "cli/progress.h"
#include "sim/io/file.h"
#include "study/report/formats/folder.h"
#include "study/report/formats/text.h"
#include "study/report/views/outcome.h"
#include "study/shipped.h"

static bool list_experiments(const struct call *call, struct error *error)
{
    static const enum option_id for_a_run[] = {OPTION_FOLDER, OPTION_QUICK, OPTION_JOBS};
    for (int i = 0; i < LENGTH(for_a_run); i++)
        if (argument_given(&call->arguments, for_a_run[i]))
            return FAIL(error, ERROR_INPUT, "%s does nothing without NAME; add one, such as all",
                        option_flag(for_a_run[i], call->arena));

    const name_list paths = shipped_files("experiment", call->arena);
    name_list titles = {0};
    EACH (path, paths) {
        const char *title = experiment_title(*path, call->arena, error);
        if (!title)
            return false;
        PUSH(call->arena, &titles, title);
    }
    if (argument_given(&call->arguments, OPTION_JSON)) {
        struct record root = record_create(call->arena);
        struct record experiments = record_array(root, "experiments");
        for (int i = 0; i < titles.count; i++) {
            struct record entry = record_object(experiments, NULL);
            record_text(entry, "name", file_stem(paths.items[i], call->arena));
            record_text(entry, "title", titles.items[i]);
        }
        record_array(root, "rows");
        record_print(root, call->page);
        return true;
    }
    struct grid grid = GRID(call->page, "Experiment", "Title");
    for (int i = 0; i < titles.count; i++)
        GRID_ROW(&grid, file_stem(paths.items[i], call->arena), titles.items[i]);
    grid_print(&grid, ALL_ROWS);
    page_blank_line(call->page);
    page_line(call->page, "\"marsim reproduce NAME\" runs one; --quick gives a first look.");
    return true;
}

static const char *results_folder(const struct call *call, const struct experiment *experiment)
{
    const char *given = argument_text(&call->arguments, OPTION_FOLDER);
    const char *parent = given ? given : "marsim-results";
    const bool is_only_dots = experiment->name[strspn(experiment->name, ".")] == '\0';
    return arena_printf(call->arena, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/",
                        is_only_dots ? "unnamed" : experiment->name);
}

static void show_progress(void *context, int done, int total)
{
    progress_show(context, "Reproducing: %d of %d searches", done, total);
}

static bool run_experiments(const struct call *call, experiment_list experiments,
                            struct trial_results *results, struct error *error)
{
    EACH (experiment, experiments)
        if (!folder_create(results_folder(call, experiment), call->arena, error))
            return false;

    struct progress_line progress_line = progress_start();
    const struct trial_options options = {
        .quick = argument_given(&call->arguments, OPTION_QUICK),
        .worker_count = asked_worker_count(&call->arguments),
        .stop = interrupt_catch(),
        .report_progress = show_progress,
        .progress_context = &progress_line,
    };
    const bool ran = trials_run(experiments, &options, results, call->arena, error);
    progress_end(&progress_line);
    return ran;
}

static void print_json(const struct call *call, const struct trial_results *results,
                       const struct outcome_report *reports, bool interrupted)
{
    struct record root = record_create(call->arena);
    record_bool(root, "quick", argument_given(&call->arguments, OPTION_QUICK));
    record_bool(root, "interrupted", interrupted);
    record_integer(root, "searches", results->search_count);
    struct record experiments = record_array(root, "experiments");
    struct record rows = record_array(root, "rows");
    for (int i = 0; i < results->outcomes.count; i++)
        record_outcome(experiments, rows, &reports[i]);
    record_print(root, call->page);
}

static void print_text(const struct page *page, const struct outcome_report *reports, int count, int wanted,
                       bool saved)
{
    for (int i = 0; i < count; i++)
        report_outcome(page, &reports[i]);
    for (int i = 0; i < count && saved; i++) {
        page_line(page, "Tables, mappings and the chart's files are in %s", reports[i].folder);
        if (reports[i].chart_note)
            page_line(page, "%s", reports[i].chart_note);
    }
    if (count < wanted)
        page_line(page, "Interrupted, with %d of %s finished.", count,
                  text_counted(wanted, "experiment", page->arena));
}

/* A full disk is no reason to lose the printed figures too. */
static bool save_and_print(const struct call *call, const struct trial_results *results, int wanted,
                           struct error *error)
{
    const int count = results->outcomes.count;
    struct outcome_report *reports = NEW_ARRAY(call->arena, struct outcome_report, count);
    bool saved = true;
    for (int i = 0; i < count; i++) {
        const struct outcome *outcome = &results->outcomes.items[i];
        if (!outcome_report_create(outcome, results_folder(call, outcome->experiment), &reports[i],
                                   call->arena, error))
            return false;
        saved = saved && outcome_save(&reports[i], error);
    }
    if (argument_given(&call->arguments, OPTION_JSON))
        print_json(call, results, reports, count < wanted);
    else
        print_text(call->page, reports, count, wanted, saved);
    return saved;
}

static bool run_reproduce(const struct call *call, struct error *error)
{
    if (!call->arguments.operand)
        return list_experiments(call, error);
    const char *path = shipped_resolve("experiment", call->arguments.operand, call->arena, error);
    experiment_list experiments;
    if (!path || !experiments_read(path, shipped_resolve, shipped_design_folder(call->arena), &experiments,
                                   call->arena, error))
        return false;

    struct trial_results results = {0};
    if (run_experiments(call, experiments, &results, error))
        return save_and_print(call, &results, experiments.count, error);
    if (results.outcomes.count > 0) /* the first failure is the one to tell */
        save_and_print(call, &results, experiments.count, &(struct error){0});
    return false;
}

static const struct option_use options[] = {
    {OPTION_FOLDER}, {OPTION_QUICK}, {OPTION_JOBS}, {OPTION_JSON}, {OPTION_HELP}, {OPTION_LAST},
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
