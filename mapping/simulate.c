#include "mapping/simulate.h"

#include "mapping/bound.h"
#include "mapping/check.h"

bool mapping_simulate(const struct mapping *mapping, const struct replay_options *options,
                      struct simulation *simulation, struct arena *arena, struct error *error)
{
    const struct plan *plan = plan_create(mapping, arena);
    *simulation = (struct simulation){.mapping = mapping, .memory = memory_measure(plan, arena)};
    if (!memory_fits(mapping, simulation->memory, error))
        return false;
    simulation->lowered = plan_lower(plan, TASKS_NAMED, arena);
    simulation->graph = simulation->lowered->graph;
    if (!lowered_check(simulation->lowered, error) ||
        !replay(simulation->graph, mapping->platform, options, &simulation->timeline, arena, error))
        return false;

    const struct replay_options alone = {.detail = simulation->timeline.detail, .without_contention = true};
    struct timeline uncontended;
    if (!replay(simulation->graph, mapping->platform, &alone, &uncontended, arena, error))
        return false;
    simulation->latency_no_contention_s = uncontended.latency_s;
    simulation->lower_bound_s = latency_bound_s(mapping->workload, mapping->platform);
    return true;
}
