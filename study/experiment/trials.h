/* Runs experiments. A trial is one search: a row, a contender and a seed. */
#pragma once

#include "study/experiment/experiment.h"

/* Where no mapping fits, the times are infinite and there is no mapping. */
struct trial {
    int64_t seed;
    double latency_s, latency_no_contention_s;
    double lower_bound_s;
    const char
        *mapping_text; /* a mapping file: the times are those of this very text, checked and replayed */
};

/* A contender on a row. */
struct standing {
    LIST(struct trial) trials; /* in the order of the seeds */
};

struct outcome {
    const struct experiment *experiment;
    const struct standing *standings; /* by row, then by contender */
    bool quick;
};

struct trial_options {
    bool quick; /* the first seed only, and the quick budgets */
    int worker_count;
    const volatile sig_atomic_t *stop; /* optional: once it is set, the searches that are left are given up */
    void (*report_progress)(void *context, int done, int total); /* optional */
    void *progress_context;
};

struct trial_results {
    LIST(struct outcome) outcomes; /* of the experiments whose trials all ended, in their order */
    int search_count;              /* that ended */
};

/* The results do not depend on the number of workers. Identical searches run once, also across experiments.
 * What was finished is in `results` even if this fails or is stopped. */
bool trials_run(experiment_list experiments, const struct trial_options *options,
                struct trial_results *results, struct arena *arena, struct error *error);

static inline const struct standing *outcome_standing(const struct outcome *outcome, int row, int contender)
{
    return &outcome->standings[row * outcome->experiment->contenders.count + contender];
}

/* The simulate command's options that state a row's problem, as separate words. */
name_list row_arguments(const struct experiment_row *row, struct arena *arena);

/* Reads a trial's mapping text. */
const struct mapping *row_mapping(const struct experiment_row *row, const char *text, struct arena *arena,
                                  struct error *error);
