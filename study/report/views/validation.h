/* Predicted runs beside their measurements. */
#pragma once

#include "study/report/formats/chart.h"
#include "study/report/report.h"
#include "study/validation/stack_fit.h"

struct validation {
    run_list runs;
    const struct forecast *forecasts;
    const struct stack_fit *fit; /* or NULL */
    name_list notes;
};

/* Returns the table of runs, which is also the CSV. */
const struct record *view_validation(struct report *report, const struct validation *validation);

struct chart validation_chart(const struct validation *validation, struct arena *arena);
