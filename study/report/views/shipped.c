/* In the text only the files' names are indented, which is how bash's completion finds them. */
#include "study/report/views/shipped.h"

#include <string.h>

#include "sim/io/file.h"
#include "study/experiment/experiment.h"

name_list shipped_kind_names(struct arena *arena)
{
    name_list names = {0};
    for (enum shipped_kind kind = SHIPPED_NONE + 1; kind < SHIPPED_KIND_COUNT; kind++)
        PUSH(arena, &names, shipped_shelves[kind].name);
    return names;
}

static bool view_kind(struct report *report, enum shipped_kind kind, struct error *error)
{
    const name_list paths = shipped_files(kind, report->arena);
    struct record *table = record_list(report->data, shipped_shelves[kind].name);
    EACH (path, paths) {
        const char *summary =
            (kind == SHIPPED_EXPERIMENTS ? experiment_title : shipped_summary)(*path, report->arena, error);
        if (!summary)
            return false;
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "", file_stem(*path, report->arena));
        record_text(row, "summary", "", summary);
        record_text(row, "path", NULL, *path);
    }
    report_line(report, "%s:%s", shipped_shelves[kind].heading, paths.count > 0 ? "" : " none");
    report_table(report, (struct table_view){table, .is_indented = true});
    report_blank_line(report);
    return true;
}

bool view_shipped(struct report *report, const char *kind_name, struct error *error)
{
    const name_list known = shipped_kind_names(report->arena);
    if (kind_name && !names_contain(known, kind_name)) {
        error_set(error, ERROR_INPUT, "there is no list of \"%s\"", kind_name);
        names_suggest(error, kind_name, known.items, known.count);
        return false;
    }
    record_text(report->data, "folder", NULL, shipped_root(report->arena));
    for (enum shipped_kind kind = SHIPPED_NONE + 1; kind < SHIPPED_KIND_COUNT; kind++)
        if ((!kind_name || strcmp(kind_name, shipped_shelves[kind].name) == 0) &&
            !view_kind(report, kind, error))
            return false;
    report_line(report, "The files are under %s", shipped_root(report->arena));
    return true;
}

bool view_shipped_experiments(struct report *report, struct error *error)
{
    const name_list paths = shipped_files(SHIPPED_EXPERIMENTS, report->arena);
    struct record *table = record_list(report->data, "experiments");
    EACH (path, paths) {
        const char *title = experiment_title(*path, report->arena, error);
        if (!title)
            return false;
        struct record *row = record_object(table, NULL);
        record_text(row, "name", "Experiment", file_stem(*path, report->arena));
        record_text(row, "title", "Title", title);
    }
    record_list(report->data, "rows");
    report_table(report, (struct table_view){table});
    return true;
}
