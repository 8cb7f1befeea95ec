/* An experiment's outcome as tables, files and JSON. */
#pragma once

#include "study/experiment/score.h"
#include "study/report/formats/record.h"
#include "study/report/formats/sheet.h"

typedef LIST(struct sheet) sheet_list;

struct outcome_report {
    const struct outcome *outcome;
    const char *folder;
    const char **mapping_files; /* by row, then by contender; NULL where no mapping fits */
    const char *chart_note;     /* why no chart was drawn, or NULL */
    sheet_list sheets;          /* for people */
    name_list notes;
    struct arena *arena;
};

/* For the folder that will hold the files. Writes nothing. */
bool outcome_report_create(const struct outcome *outcome, const char *folder, struct outcome_report *report,
                           struct arena *arena, struct error *error);

void report_outcome(const struct page *page, const struct outcome_report *report);

/* Mappings, README.md, rows.csv, means.csv and the chart. */
bool outcome_save(struct outcome_report *report, struct error *error);

/* Adds to the arrays `experiments` and `rows`. */
void record_outcome(struct record experiments, struct record rows, const struct outcome_report *report);

/* The saved mapping of the median seed, and the command that times it; both NULL where none fits. */
const char *outcome_mapping_file(const struct outcome_report *report, int row, int contender);
const char *outcome_command(const struct outcome_report *report, int row, int contender);

/* "all" for the pooled groups, and for the rows of a file that has no groups. */
const char *summary_group(const struct experiment *experiment, const struct summary *summary);

static inline enum figure_kind measure_figure(const struct experiment *experiment)
{
    return experiment->measure == MEASURE_SPEEDUP ? FIGURE_RATIO : FIGURE_SHARE;
}

static inline const char *measure_title(const struct experiment *experiment)
{
    return experiment->measure == MEASURE_SPEEDUP ? "Speed-up" : "Reduction";
}

static inline const char *contender_name(const struct experiment *experiment, int contender)
{
    return experiment->contenders.items[contender].name;
}
