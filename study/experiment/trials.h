/* Runs experiments. A trial is one search: of one row, by one contender, with one seed. */
#pragma once

#include "study/experiment/experiment.h"
#include "study/summary.h"

struct trial {
    int64_t seed;
    struct summary summary; /* with no mapping and no figures where nothing fits */
};

/* A contender's trials on a row, in the order of its seeds. */
typedef LIST(struct trial) trial_list;

struct experiment_result {
    const struct experiment *experiment;
    const trial_list *trials; /* by row, then by contender */
    bool is_quick;
};

struct experiment_results {
    LIST(struct experiment_result) finished; /* the experiments whose trials all ended, in their order */
    int search_count;                        /* that ended */
};

/* The request gives the workers and the monitor, and may ask for a quick run: the first seed only, with the
 * quick budgets. Identical searches run once, also across experiments. What was finished is in `results` even
 * if this fails or is stopped. */
bool trials_run(experiment_list experiments, const struct request *request,
                struct experiment_results *results, struct arena *arena, struct error *error);

static inline const trial_list *trials_of(const struct experiment_result *result, int row, int contender)
{
    return &result->trials[row * result->experiment->contenders.count + contender];
}
