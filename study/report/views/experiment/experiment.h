/* The report of an experiment, and the folder of files that goes with it. */
#pragma once

#include "study/experiment/comparison.h"
#include "study/report/formats/chart.h"
#include "study/report/report.h"

struct experiment_folder {
    const struct experiment_result *result;
    const char *path;
    const char **mapping_files; /* of the median seeds, by row and then contender; NULL where nothing fits */
    const char *chart_note;     /* why no chart was drawn, or NULL */
    struct arena *arena;
};

/* Names the files of the folder at `path`. Writes nothing. */
struct experiment_folder experiment_folder_of(const struct experiment_result *result, const char *path,
                                              struct arena *arena);

/* Writes the mappings, rows.csv, means.csv, the chart and README.md. */
bool experiment_folder_save(struct experiment_folder *folder, struct error *error);

/* Adds the experiment's notes and tables, for people. */
bool view_experiment(struct report *report, const struct experiment_folder *folder, struct error *error);

/* Adds an entry to the list `experiments`, and the experiment's rows to `rows`. */
void record_experiment(struct record *experiments, struct record *rows,
                       const struct experiment_folder *folder);
