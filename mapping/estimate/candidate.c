/* The time and memory of a whole candidate, and its conversion to and from a mapping. */
#include <math.h>

#include "mapping/estimate/estimator.h"
#include "sim/base/number.h"

static double inputs_ready_s(struct estimator *estimator, const struct candidate *candidate, int layer,
                             const double *ends_s)
{
    const struct unit_graph *graph = estimator->graph;
    const int unit = graph->layer_units[layer];
    double ready_s = 0;
    for (int input = 0; input < graph->workload->layers.items[layer].inputs.count; input++) {
        const int source = unit_graph_source(graph, layer, input);
        if (source == NONE)
            continue;
        const int from = graph->layer_units[source];
        const struct crossing crossing = {graph->layer_slots[source], graph->layer_slots[layer], input};
        const double travel_s = from == unit ? 0
                                             : crossing_s(estimator, crossing, candidate->choices[from],
                                                          candidate->choices[unit]);
        ready_s = fmax(ready_s, ends_s[source] + travel_s);
    }
    return ready_s;
}

/* A candidate's layers, being put on a time line. */
struct agenda {
    const struct candidate *candidate;
    double *ready_s, *ends_s; /* by layer */
    double *free_s;           /* by accelerator */
    int *unmet;               /* by layer: inputs whose producers are still to run */
    int_list ready;
};

static int take_earliest(struct agenda *agenda)
{
    int *earliest = agenda->ready.items;
    EACH (layer, agenda->ready)
        if (agenda->ready_s[*layer] < agenda->ready_s[*earliest] ||
            (agenda->ready_s[*layer] == agenda->ready_s[*earliest] && *layer < *earliest))
            earliest = layer;
    const int taken = *earliest;
    *earliest = agenda->ready.items[--agenda->ready.count];
    return taken;
}

static void run_layer(const struct estimator *estimator, struct agenda *agenda, int layer)
{
    const struct choice *choice = agenda->candidate->choices[estimator->graph->layer_units[layer]];
    const int slot = estimator->graph->layer_slots[layer];
    const int *nodes = estimator->sets.items[choice->set].items;
    const double busy_s = slot_compute_s(estimator, choice, slot, agenda->candidate->designs);
    const int_list occupied = busy_s > 0 ? choice->profiles[slot]->members : (int_list){0};
    double start_s = agenda->ready_s[layer];
    EACH (member, occupied)
        start_s = fmax(start_s, agenda->free_s[nodes[*member]]);
    EACH (member, occupied)
        agenda->free_s[nodes[*member]] = start_s + busy_s;
    agenda->ends_s[layer] = start_s + busy_s + choice->traffic_s[slot];
}

double candidate_latency_s(struct estimator *estimator, const struct candidate *candidate)
{
    const struct unit_graph *graph = estimator->graph;
    const int count = graph->workload->layers.count;
    struct arena *scratch = &estimator->scratch;
    arena_clear(scratch);
    struct agenda agenda = {candidate, NEW_ARRAY(scratch, double, count), NEW_ARRAY(scratch, double, count),
                            NEW_ARRAY(scratch, double, estimator->platform->accelerator_count),
                            COPY_ARRAY(scratch, int, graph->source_counts, count)};
    for (int layer = 0; layer < count; layer++)
        if (graph->layer_units[layer] != NONE && agenda.unmet[layer] == 0)
            PUSH(scratch, &agenda.ready, layer);
    double latency_s = 0;
    while (agenda.ready.count > 0) {
        const int layer = take_earliest(&agenda);
        run_layer(estimator, &agenda, layer);
        latency_s = fmax(latency_s, agenda.ends_s[layer]);
        EACH (reader, graph->readers[layer]) {
            if (--agenda.unmet[*reader] > 0)
                continue;
            agenda.ready_s[*reader] = inputs_ready_s(estimator, candidate, *reader, agenda.ends_s);
            PUSH(scratch, &agenda.ready, *reader);
        }
    }
    return latency_s;
}

int64_t candidate_excess_bytes(struct estimator *estimator, const struct candidate *candidate)
{
    const int count = estimator->platform->accelerator_count;
    arena_clear(&estimator->scratch);
    int64_t *weight_bytes = NEW_ARRAY(&estimator->scratch, int64_t, count);
    int64_t *buffer_bytes = NEW_ARRAY(&estimator->scratch, int64_t, count);
    for (int unit = 0; unit < estimator->graph->units.count; unit++) {
        const struct choice *choice = candidate->choices[unit];
        for (int slot = 0; slot < estimator->graph->units.items[unit].layers.count; slot++) {
            const struct profile *profile = choice->profiles[slot];
            for (int s = 0; s < profile->members.count; s++) {
                const int accelerator = estimator->sets.items[choice->set].items[profile->members.items[s]];
                weight_bytes[accelerator] += is_resident(choice, slot) ? profile->weight_bytes[s] : 0;
                buffer_bytes[accelerator] = max_int64(buffer_bytes[accelerator], choice->buffer_bytes);
            }
        }
    }
    int64_t most = INT64_MIN;
    for (int a = 0; a < count; a++)
        most = max_int64(most, weight_bytes[a] + buffer_bytes[a] -
                                   estimator->platform->nodes.items[a].memory_bytes);
    return most;
}

struct candidate candidate_copy(const struct estimator *estimator, const struct candidate *candidate,
                                struct arena *arena)
{
    return (struct candidate){
        COPY_ARRAY(arena, const struct choice *, candidate->choices, estimator->graph->units.count),
        COPY_ARRAY(arena, int, candidate->designs, estimator->platform->accelerator_count),
    };
}

/* Shards take the first members of their set, so a set that begins a longer one in use can be written as
 * that. */
static int_list longest_set_beginning(const struct estimator *estimator, int_list used, int set)
{
    int_list longest = estimator->sets.items[set];
    EACH (other, used)
        if (int_list_starts_with(estimator->sets.items[*other], longest))
            longest = estimator->sets.items[*other];
    return longest;
}

struct mapping *candidate_mapping(const struct estimator *estimator, const struct candidate *candidate,
                                  struct arena *arena)
{
    struct mapping *mapping = mapping_create(estimator->graph->workload, estimator->platform, arena);
    mapping->overlap = estimator->overlap;
    int_list used = {0};
    for (int unit = 0; unit < estimator->graph->units.count; unit++)
        if (int_list_find(used, candidate->choices[unit]->set) == NONE)
            PUSH(arena, &used, candidate->choices[unit]->set);
    for (int unit = 0; unit < estimator->graph->units.count; unit++) {
        const struct choice *choice = candidate->choices[unit];
        mapping_assign(mapping, estimator->graph->units.items[unit].layers.items[0],
                       longest_set_beginning(estimator, used, choice->set), &choice->sharding, arena);
    }
    EACH (set, mapping->sets)
        EACH (accelerator, *set)
            mapping->designs[*accelerator] = candidate->designs[*accelerator];
    return mapping;
}

struct candidate candidate_of_mapping(struct estimator *estimator, const struct mapping *mapping,
                                      struct arena *arena)
{
    const struct unit_graph *graph = estimator->graph;
    const struct candidate candidate = {
        NEW_ARRAY(arena, const struct choice *, graph->units.count),
        COPY_ARRAY(arena, int, mapping->designs, mapping->platform->accelerator_count),
    };
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        if (candidate.designs[a] == NONE)
            candidate.designs[a] = mapping->platform->nodes.items[a].designs.items[0];
    for (int unit = 0; unit < graph->units.count; unit++) {
        const struct assignment *assignment = &mapping->layers[graph->units.items[unit].layers.items[0]];
        const int set =
            estimator_add_set(estimator, mapping->sets.items[assignment->set == NONE ? 0 : assignment->set]);
        candidate.choices[unit] = estimator_choice(estimator, unit, set, &assignment->sharding);
    }
    return candidate;
}
