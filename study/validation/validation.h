/* Predictions of many runs, held against their measurements. */
#pragma once

#include "study/validation/runs.h"

struct validator {
    name_list overrides; /* of every run's platform */
    const char *design_folder;
    int worker_count;
    void (*report_progress)(void *context, int done, int total); /* optional */
    void *progress_context;
    bool is_plain; /* replays take no shortcut */
};

struct forecast {
    struct prediction prediction; /* its time is NAN where there is a refusal */
    const struct error *refusal;  /* or NULL */
};

/* One for each run. NULL only if the workers fail. */
const struct forecast *validator_predict(const struct validator *validator, run_list runs,
                                         struct arena *arena, struct error *error);

/* Relative to the measurement, with its sign; NAN where either time is missing. */
static inline double forecast_error(const struct forecast *forecast, const struct measured_run *run)
{
    return forecast->prediction.step_s / run->measured_s - 1;
}

/* The errors are absolute, and NAN where no run has both times. */
struct accuracy {
    int run_count;
    double mean_error, worst_error, bias;
    /* Of three or more runs with one platform, model, sequence, GPU count and batch; and those in which the
     * run predicted fastest measured within 5% of the fastest. */
    int groups, groups_ranked_well;
};

struct accuracy accuracy_of(run_list runs, const struct forecast *forecasts);
