/* marsim list: shows the shipped files, each with the summary that it gives of itself. */
#include <string.h>

#include "cli/commands/command.h"
#include "sim/io/file.h"
#include "study/experiment/experiment.h"
#include "study/report/formats/record.h"
#include "study/shipped.h"

static const struct shelf {
    const char *name; /* the operand, and the key in JSON */
    const char *kind, *heading;
    const char *(*summarise)(const char *path, struct arena *arena, struct error *error);
} shelves[] = {
    {"platforms", "platform", "Platforms", shipped_summary},
    {"designs", "design", "Designs", shipped_summary},
    {"workloads", "workload", "Workloads", shipped_summary},
    {"experiments", "experiment", "Experiments", experiment_title},
    {"runs", "table of runs", "Tables of runs", shipped_summary},
};

struct entry {
    const char *name, *summary, *path;
};

typedef LIST(struct entry) entry_list;

name_list list_kinds(struct arena *arena)
{
    name_list names = {0};
    for (int i = 0; i < LENGTH(shelves); i++)
        PUSH(arena, &names, shelves[i].name);
    return names;
}

static bool is_wanted(const struct call *call, const struct shelf *shelf)
{
    return !call->arguments.operand || strcmp(call->arguments.operand, shelf->name) == 0;
}

static bool read_shelf(const struct shelf *shelf, entry_list *entries, struct arena *arena,
                       struct error *error)
{
    const name_list paths = shipped_files(shelf->kind, arena);
    EACH (path, paths) {
        const char *summary = shelf->summarise(*path, arena, error);
        if (!summary)
            return false;
        PUSH(arena, entries, (struct entry){file_stem(*path, arena), summary, *path});
    }
    return true;
}

static void print_json(const struct call *call, const entry_list *entries)
{
    struct record root = record_create(call->arena);
    record_text(root, "folder", shipped_folder(call->arena));
    for (int i = 0; i < LENGTH(shelves); i++) {
        if (!is_wanted(call, &shelves[i]))
            continue;
        struct record array = record_array(root, shelves[i].name);
        EACH (entry, entries[i]) {
            struct record object = record_object(array, NULL);
            record_text(object, "name", entry->name);
            record_text(object, "summary", entry->summary);
            record_text(object, "path", entry->path);
        }
    }
    record_print(root, call->page);
}

/* Only names are indented, which is how bash's completion finds them. */
static void print_text(const struct call *call, const entry_list *entries)
{
    for (int i = 0; i < LENGTH(shelves); i++) {
        if (!is_wanted(call, &shelves[i]))
            continue;
        page_line(call->page, "%s:%s", shelves[i].heading, entries[i].count > 0 ? "" : " none");
        struct grid grid = GRID(call->page, "");
        grid.indent = 2;
        EACH (entry, entries[i])
            GRID_ROW(&grid, entry->name, entry->summary);
        grid_print(&grid, ALL_ROWS);
        page_blank_line(call->page);
    }
    page_line(call->page, "The files are under %s", shipped_folder(call->arena));
}

static bool run_list(const struct call *call, struct error *error)
{
    entry_list entries[LENGTH(shelves)] = {0};
    bool is_known = false;
    for (int i = 0; i < LENGTH(shelves); i++) {
        if (!is_wanted(call, &shelves[i]))
            continue;
        is_known = true;
        if (!read_shelf(&shelves[i], &entries[i], call->arena, error))
            return false;
    }
    if (!is_known) {
        const name_list kinds = list_kinds(call->arena);
        error_set(error, ERROR_INPUT, "there is no list of \"%s\"", call->arguments.operand);
        names_suggest(error, call->arguments.operand, kinds.items, kinds.count);
        return false;
    }
    if (argument_given(&call->arguments, OPTION_JSON))
        print_json(call, entries);
    else
        print_text(call, entries);
    return true;
}

static const struct option_use options[] = {{OPTION_JSON}, {OPTION_HELP}, {OPTION_LAST}};

static const char *const description[] = {
    "Shows what comes with marsim, by the names that the other commands take.",
    "KIND is platforms, designs, workloads, experiments or runs.",
    NULL,
};

static const char *const examples[] = {"marsim list", "marsim list workloads --json", NULL};

const struct command list_command = {
    .syntax = {"list", options, .operand = "KIND", .operand_is_optional = true},
    .summary = "show the shipped platforms, workloads and experiments",
    .description = description,
    .examples = examples,
    .run = run_list,
};
