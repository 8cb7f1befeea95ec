/* The table of objectives. The option, its help and the ranking of a sweep's points all follow from it. */
#include "mapping/search/objective.h"

#include <string.h>

const struct objective objectives[] = {
    {"latency", "the time of one batch", "latency_s", .latency_power = 1},
    {"throughput", "samples a second, once the pipeline is full", "steady_throughput_per_s",
     .is_maximised = true, .is_steady = true},
    /* A little weight on time breaks ties. */
    {"energy", "the energy of one batch", "energy_j", .latency_power = 0.01, .energy_power = 1},
    {"edp", "that energy x its latency", "edp_js", .latency_power = 1, .energy_power = 1},
    {"cost", "the cost of the machine, of which only what gets work is built", "cost", .latency_power = 1,
     .is_of_machine = true},
    {0},
};

const struct objective *objective_find(const char *name)
{
    for (const struct objective *objective = objectives; objective->name; objective++)
        if (!name || strcmp(objective->name, name) == 0)
            return objective;
    return NULL;
}

double objective_score(const struct objective *objective, const struct metrics *metrics)
{
    const double value = metric_get(metrics, metric_field(objective->metric));
    return objective->is_maximised ? 1 / value : value;
}

bool objective_is_latency(const struct objective *objective)
{
    return strcmp(objective->metric, "latency_s") == 0;
}
