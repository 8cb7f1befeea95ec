/* Prices the energy of choices and hand-overs in seconds, so that a search can weigh it against time. */
#include "mapping/estimate/estimator.h"

double choice_energy_cost_s(const struct estimator *estimator, int unit, const struct choice *choice,
                            const int *designs)
{
    if (estimator->s_per_j == 0)
        return 0;
    const int *nodes = estimator->sets.items[choice->set].items;
    double energy_j = choice->traffic_j;
    for (int slot = 0; slot < estimator->graph->units.items[unit].layers.count; slot++) {
        const struct profile *profile = choice->profiles[slot];
        for (int s = 0; s < profile->members.count; s++)
            energy_j +=
                profile->energies_j[designs[nodes[profile->members.items[s]]] * profile->members.count + s];
    }
    return estimator->s_per_j * energy_j;
}

double edge_cost_s(struct estimator *estimator, const struct edge *edge, const struct choice *from,
                   const struct choice *to)
{
    estimator->spent_j = 0;
    const double time_s = edge_time_s(estimator, edge, from, to);
    return time_s + estimator->s_per_j * estimator->spent_j;
}

double selection_energy_cost_s(struct estimator *estimator, const struct selection *selection)
{
    if (estimator->s_per_j == 0)
        return 0;
    estimator->spent_j = 0;
    EACH (edge, estimator->graph->edges)
        edge_time_s(estimator, edge, selection->choices[edge->from], selection->choices[edge->to]);
    double cost_s = estimator->s_per_j * estimator->spent_j;
    for (int unit = 0; unit < estimator->graph->units.count; unit++)
        cost_s += choice_energy_cost_s(estimator, unit, selection->choices[unit], selection->designs);
    return cost_s;
}
