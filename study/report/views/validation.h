/* Predicted runs beside their measurements: text, JSON, CSV and a picture. */
#pragma once

#include "study/report/formats/record.h"
#include "study/validation/stack_fit.h"

struct validation {
    run_list runs;
    const struct forecast *forecasts;
    const struct stack_fit *fit; /* or NULL */
};

void report_validation(const struct page *page, const struct validation *validation);
void record_validation(struct record root, const struct validation *validation);
const char *validation_csv(const struct validation *validation, struct arena *arena);

/* `note` is as for plot_write. */
bool validation_plot(const struct validation *validation, const char *path, const char **note,
                     struct arena *arena, struct error *error);
