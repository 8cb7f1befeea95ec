/* marsim reproduce: runs an experiment file and those that it includes, each into a folder of its own. */
#include <string.h>

#include "cli/commands/command.h"
#include "cli/report/folder.h"
#include "cli/report/outcome.h"
#include "cli/report/progress.h"
#include "cli/shipped.h"
#include "sim/base/file.h"
#include "sim/base/workers.h"

static bool list_experiments(const struct call *call, struct error *error)
{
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

static const struct outcome *run_experiments(const struct call *call, experiment_list experiments,
                                             int *search_count, struct error *error)
{
    EACH (experiment, experiments)
        if (!folder_create(results_folder(call, experiment), call->arena, error))
            return NULL;
    struct progress progress = progress_start();
    const struct trial_options options = {
        .quick = argument_given(&call->arguments, OPTION_QUICK),
        .worker_count = (int)argument_number(&call->arguments, OPTION_JOBS, workers_available()),
        .report_progress = show_progress,
        .progress_context = &progress,
    };
    const struct outcome *outcomes = trials_run(experiments, &options, search_count, call->arena, error);
    progress_end(&progress);
    return outcomes;
}

static void print_json(const struct call *call, const struct outcome_report *reports, int count,
                       int search_count)
{
    struct record root = record_create(call->arena);
    record_bool(root, "quick", argument_given(&call->arguments, OPTION_QUICK));
    record_integer(root, "searches", search_count);
    struct record experiments = record_array(root, "experiments");
    struct record rows = record_array(root, "rows");
    for (int i = 0; i < count; i++)
        record_outcome(experiments, rows, &reports[i]);
    record_print(root, call->page);
}

static void print_text(const struct page *page, const struct outcome_report *reports, int count, bool saved)
{
    for (int i = 0; i < count; i++)
        outcome_print(&reports[i], page);
    for (int i = 0; i < count && saved; i++) {
        page_line(page, "Tables, mappings and the chart's files are in %s", reports[i].folder);
        if (reports[i].chart_note)
            page_line(page, "%s", reports[i].chart_note);
    }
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
    int search_count = 0;
    const struct outcome *outcomes = run_experiments(call, experiments, &search_count, error);
    if (!outcomes)
        return false;
    struct outcome_report *reports = NEW_ARRAY(call->arena, struct outcome_report, experiments.count);
    bool saved = true; /* a full disk is no reason to lose the printed figures too */
    for (int i = 0; i < experiments.count; i++) {
        const char *folder = results_folder(call, &experiments.items[i]);
        if (!outcome_report_create(&outcomes[i], folder, &reports[i], call->arena, error))
            return false;
        saved = saved && outcome_save(&reports[i], error);
    }
    if (argument_given(&call->arguments, OPTION_JSON))
        print_json(call, reports, experiments.count, search_count);
    else
        print_text(call->page, reports, experiments.count, saved);
    return saved;
}

static const struct option_use options[] = {
    {OPTION_FOLDER}, {OPTION_QUICK}, {OPTION_JOBS}, {OPTION_JSON}, {OPTION_HELP}, {OPTION_END},
};

static const char *const description[] = {
    "Runs a shipped experiment, or an experiment file of your own, and writes its tables,",
    "its chart and the mappings behind its figures. With no NAME it lists the shipped ones.",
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
