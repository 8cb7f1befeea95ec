/* What a search can aim for. An objective is one row of the table in objective.c. */
#pragma once

#include "mapping/evaluate.h"

struct objective {
    const char *name;
    const char *summary;
    const char *metric; /* the key of the figure that it ranks by, in metric_fields */
    bool is_maximised;
    /* The objective rates a full pipeline, not one batch. The evaluator then replays long streams, and the
     * methods that build pipelines count only the period of the slowest stage. */
    bool is_steady;
    bool is_of_machine; /* it ranks what is built, so a search chooses that */
    /* The figure is about the latency and the energy, each to this power. The estimate weighs them so. */
    double latency_power, energy_power;
};

extern const struct objective objectives[]; /* the default first; ends with a row that has no name */

/* NULL names the default. Returns NULL if there is none such. */
const struct objective *objective_find(const char *name);

/* Less is better. NaN where `metrics` lacks the objective's figure. */
double objective_score(const struct objective *objective, const struct metrics *metrics);

/* Says whether it ranks by the latency. Only then can the bounds, or a few micro-batches, predict its scores.
 */
bool objective_is_latency(const struct objective *objective);
