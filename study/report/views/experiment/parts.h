/* What the files of this folder share. */
#pragma once

#include "study/report/views/experiment/experiment.h"

static inline enum figure_unit measure_unit(const struct experiment *experiment)
{
    return experiment->measure == MEASURE_SPEEDUP ? UNIT_RATIO : UNIT_SHARE;
}

static inline const char *contender_name(const struct experiment *experiment, int contender)
{
    return experiment->contenders.items[contender].name;
}

/* tables.c. The means are one table for people, for JSON and for means.csv. */
name_list experiment_notes(const struct experiment_folder *folder);
void record_means(struct record *table, const struct experiment_result *result);

/* "all" for the pooled groups, and for the rows of a file that has no groups. */
const char *group_name(const struct experiment *experiment, const struct mean *mean);

/* rows.c. One flat row for each comparison, so that the columns are the same for every experiment. */
const struct record *comparison_table(const struct experiment_folder *folder);

/* verdicts.c. There are verdicts only where a file lists set-ups, or several references for a figure. */
bool has_verdicts(const struct experiment *experiment);
void record_verdicts(struct record *table, const struct experiment_result *result);
void view_verdicts(struct report *report, const struct experiment_folder *folder);
bool save_verdicts(const struct experiment_folder *folder, struct error *error);

/* chart.c. A chart shows a share in per cent. */
double chart_scale(const struct experiment *experiment);
const char *chart_value_label(const struct experiment *experiment, struct arena *arena);
struct chart_mark published_mark(const struct experiment *experiment, const struct published *published,
                                 struct arena *arena);
struct chart experiment_chart(const struct experiment_result *result, struct arena *arena);
