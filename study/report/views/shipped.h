/* What comes with the program: each file's name, and the summary that it gives of itself. */
#pragma once

#include "study/report/report.h"

/* The names of the kinds of files, such as "platforms". */
name_list shipped_kind_names(struct arena *arena);

/* The files of the kind with this name, or of every kind if it is NULL. */
bool view_shipped(struct report *report, const char *kind_name, struct error *error);

/* The experiments, with their titles. */
bool view_shipped_experiments(struct report *report, struct error *error);
