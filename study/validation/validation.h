/* Predicts many runs, and compares the predictions with their measurements. */
#pragma once

#include <math.h>

#include "study/validation/runs.h"

struct forecast {
    struct prediction prediction; /* its time is NAN where there is a refusal */
    const struct error *refusal;  /* or NULL */
};

/* One forecast for each run. A run that cannot be predicted gets a refusal; NULL means that the workers
 * failed. */
const struct forecast *runs_predict(const struct request *request, run_list runs, struct arena *arena,
                                    struct error *error);

/* Relative to the measurement, with its sign; NAN where either time is missing. */
static inline double forecast_error(const struct forecast *forecast, const struct measured_run *run)
{
    return forecast->prediction.step_s / run->measured_s - 1;
}

/* Likewise, for the peak memory. */
static inline double forecast_memory_error(const struct forecast *forecast, const struct measured_run *run)
{
    return forecast->refusal
               ? NAN
               : (double)forecast->prediction.peak_memory_bytes / 0x1p30 / run->peak_memory_gib - 1;
}

static inline bool forecast_fits(const struct forecast *forecast)
{
    return !forecast->refusal && forecast->prediction.excess_bytes <= 0;
}

/* The errors are absolute, and NAN where no run has both times. */
struct accuracy {
    int run_count;
    double mean_error, median_error, worst_error, bias;
    int memory_count;             /* the runs with a measured peak */
    double memory_error;          /* their mean */
    int status_count, fits_right; /* the runs with a status, and those for which `fits` agrees with it */
    /* A group is three or more training runs that differ only in how they are parallelised. It is ranked well
     * if the run that is predicted to be fastest measured within 5% of the fastest. */
    int groups, groups_ranked_well;
};

struct accuracy accuracy_of(run_list runs, const struct forecast *forecasts, struct arena *arena);
