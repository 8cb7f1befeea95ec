/* Estimates the time and memory of a whole selection, and converts it to and from a mapping. */
#include <math.h>

#include "mapping/estimate/estimator.h"
#include "sim/base/heap.h"
#include "sim/base/number.h"

static double inputs_ready_s(struct estimator *estimator, const struct selection *selection, int layer,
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
        const struct edge_tensor tensor = {graph->layer_slots[source], graph->layer_slots[layer], input};
        const double travel_s = from == unit ? 0
                                             : edge_tensor_s(estimator, tensor, selection->choices[from],
                                                             selection->choices[unit]);
        ready_s = fmax(ready_s, ends_s[source] + travel_s);
    }
    return ready_s;
}

/* The state of the list scheduling of a selection's layers. */
struct buffered_load {
    int64_t bytes;
    double freed_s;
};

struct list_schedule {
    const struct selection *selection;
    double *ends_s;     /* by layer */
    double *free_s;     /* by accelerator */
    int *unmet;         /* by layer: inputs whose producers are still to run */
    entry_heap ready;   /* layers whose inputs are made, by when those arrive; the tie is the layer */
    double *freed_s;    /* by accelerator: when the layer with MACs before its last one ended */
    double loaded_s;    /* when the last streamed weights arrived */
    double streaming_s; /* the time of all those loads */
    double *begun_s;    /* by accelerator: when it first computed */
    double period_s;    /* the longest that any accelerator has taken from then to its last end */
    double input_s;     /* the longest that inputs take from the host */
    /* If it prefetches: */
    int64_t spare_bytes;                 /* the room for that */
    LIST(struct buffered_load) buffered; /* the loads so far; those from `oldest` on take room */
    int oldest;
    int64_t buffered_bytes;
};

/* Returns when enough earlier loads have been used for this one to fit. */
static double prefetch_room_s(struct list_schedule *schedule, const struct choice *choice)
{
    double room_s = 0;
    while (schedule->oldest < schedule->buffered.count &&
           schedule->buffered_bytes + choice->streamed_bytes / choice->load_pieces > schedule->spare_bytes) {
        room_s = schedule->buffered.items[schedule->oldest].freed_s;
        schedule->buffered_bytes -= schedule->buffered.items[schedule->oldest++].bytes;
    }
    return room_s;
}

/* Returns when the first piece of the unit's streamed weights has arrived. They need a free buffer, and
 * follow the weights before. */
static double load_weights(const struct estimator *estimator, struct list_schedule *schedule,
                           const struct choice *choice)
{
    const bool overlaps = estimator->overlap && !schedule->selection->forgoes_overlap;
    const int *nodes = estimator->sets.items[choice->set].items;
    double room_s = 0;
    EACH (member, choice->profiles[0]->members) {
        const int node = nodes[*member];
        room_s = fmax(room_s, overlaps ? schedule->freed_s[node] : schedule->free_s[node]);
        schedule->freed_s[node] = schedule->free_s[node];
    }
    if (choice->load_s == 0)
        return 0;
    if (overlaps && schedule->selection->prefetches)
        room_s = fmin(room_s, prefetch_room_s(schedule, choice));
    const double start_s = fmax(schedule->loaded_s, room_s);
    schedule->loaded_s = start_s + choice->load_s;
    schedule->streaming_s += choice->load_s;
    return start_s + choice->load_s / choice->load_pieces;
}

/* The pieces that there is no room for ahead come while the unit runs. Returns how long it then takes. */
static double finish_loading(struct estimator *estimator, struct list_schedule *schedule,
                             const struct choice *choice, double start_s, double busy_s)
{
    if (choice->load_pieces > 1) {
        const double ahead =
            fmax(2.0 / choice->load_pieces, (double)schedule->spare_bytes / (double)choice->streamed_bytes);
        schedule->loaded_s = fmax(schedule->loaded_s, start_s + choice->load_s * (1 - ahead));
        busy_s = fmax(busy_s, schedule->loaded_s + busy_s / choice->load_pieces - start_s);
    }
    if (schedule->selection->prefetches) {
        const int64_t bytes = min_int64(choice->streamed_bytes, schedule->spare_bytes);
        PUSH(&estimator->scratch, &schedule->buffered, (struct buffered_load){bytes, start_s + busy_s});
        schedule->buffered_bytes += bytes;
    }
    return busy_s;
}

static void run_layer(struct estimator *estimator, struct list_schedule *schedule, int layer, double start_s)
{
    const struct choice *choice = schedule->selection->choices[estimator->graph->layer_units[layer]];
    const int slot = estimator->graph->layer_slots[layer];
    const int *nodes = estimator->sets.items[choice->set].items;
    double busy_s = slot_compute_s(estimator, choice, slot, schedule->selection->designs);
    const int_list occupied = busy_s > 0 ? choice->profiles[slot]->members : (int_list){0};
    double traffic_s = choice->traffic_s[slot] - (slot == 0 ? choice->load_s : 0);
    traffic_s -= hidden_by_tiles_s(choice, busy_s, traffic_s);
    start_s = fmax(start_s, slot == 0 ? load_weights(estimator, schedule, choice) : 0);
    EACH (member, occupied)
        start_s = fmax(start_s, schedule->free_s[nodes[*member]]);
    if (slot == 0 && choice->load_s > 0)
        busy_s = finish_loading(estimator, schedule, choice, start_s, busy_s);
    if (estimator->graph->source_counts[layer] == 0)
        schedule->input_s = fmax(schedule->input_s, traffic_s);
    /* Inputs are counted after the compute of the layer that reads them, though they come before it. */
    const double begun_s = start_s + (estimator->graph->source_counts[layer] == 0 ? traffic_s : 0);
    EACH (member, occupied) {
        const int node = nodes[*member];
        schedule->begun_s[node] = schedule->free_s[node] > 0 ? schedule->begun_s[node] : begun_s;
        schedule->free_s[node] = start_s + busy_s;
        schedule->period_s =
            fmax(schedule->period_s, fmax(busy_s, start_s + busy_s - schedule->begun_s[node]));
    }
    schedule->ends_s[layer] = start_s + busy_s + traffic_s;
}

/* An accelerator ends its part of one micro-batch before it begins the next, while the next inputs arrive. */
double selection_stream_s(struct estimator *estimator, const struct selection *selection, int microbatches)
{
    const struct unit_graph *graph = estimator->graph;
    const int count = graph->workload->layers.count;
    struct arena *scratch = &estimator->scratch;
    const int64_t spare_bytes =
        selection->prefetches ? max_int64(0, -selection_excess_bytes(estimator, selection)) : 0;
    arena_clear(scratch);
    struct list_schedule schedule = {
        selection,
        NEW_ARRAY(scratch, double, count),
        NEW_ARRAY(scratch, double, estimator->platform->accelerator_count),
        COPY_ARRAY(scratch, int, graph->source_counts, count),
        .spare_bytes = spare_bytes,
        .freed_s = NEW_ARRAY(scratch, double, estimator->platform->accelerator_count),
        .begun_s = NEW_ARRAY(scratch, double, estimator->platform->accelerator_count)};
    for (int layer = 0; layer < count; layer++)
        if (graph->layer_units[layer] != NONE && schedule.unmet[layer] == 0)
            heap_push(&schedule.ready, scratch, (struct heap_entry){0, layer});
    double latency_s = 0;
    while (schedule.ready.count > 0) {
        const struct heap_entry next = heap_pop(&schedule.ready);
        const int layer = (int)next.tie;
        run_layer(estimator, &schedule, layer, next.key);
        latency_s = fmax(latency_s, schedule.ends_s[layer]);
        EACH (reader, graph->readers[layer]) {
            if (--schedule.unmet[*reader] > 0)
                continue;
            const double ready_s = inputs_ready_s(estimator, selection, *reader, schedule.ends_s);
            heap_push(&schedule.ready, scratch, (struct heap_entry){ready_s, *reader});
        }
    }
    return latency_s + (microbatches - 1) * fmax(schedule.period_s, schedule.input_s + schedule.streaming_s);
}

double selection_latency_s(struct estimator *estimator, const struct selection *selection)
{
    return selection_stream_s(estimator, selection, 1);
}

/* With overlap, streamed weights arrive while the unit before still has its buffers. */
int64_t selection_excess_bytes(struct estimator *estimator, const struct selection *selection)
{
    const int count = estimator->platform->accelerator_count;
    arena_clear(&estimator->scratch);
    int64_t *weight_bytes = NEW_ARRAY(&estimator->scratch, int64_t, count);
    int64_t *buffer_bytes = NEW_ARRAY(&estimator->scratch, int64_t, count);
    int64_t *previous_bytes = NEW_ARRAY(&estimator->scratch, int64_t, count);
    const bool overlaps = estimator->overlap && !selection->forgoes_overlap;
    for (int unit = 0; unit < estimator->graph->units.count; unit++) {
        const struct choice *choice = selection->choices[unit];
        for (int slot = 0; slot < estimator->graph->units.items[unit].layers.count; slot++) {
            const struct profile *profile = choice->profiles[slot];
            for (int s = 0; s < profile->members.count; s++) {
                const int accelerator = estimator->sets.items[choice->set].items[profile->members.items[s]];
                weight_bytes[accelerator] += is_resident(choice, slot) ? profile->weight_bytes[s] : 0;
                const int64_t ahead_bytes =
                    overlaps && slot == 0 && !is_resident(choice, slot)
                        ? previous_bytes[accelerator] + profile->load_bytes[s] / choice->load_pieces
                        : 0;
                buffer_bytes[accelerator] =
                    max_int64(buffer_bytes[accelerator], max_int64(choice->buffer_bytes, ahead_bytes));
                previous_bytes[accelerator] = choice->buffer_bytes;
            }
        }
    }
    int64_t most = INT64_MIN;
    for (int a = 0; a < count; a++)
        most = max_int64(most, weight_bytes[a] + buffer_bytes[a] -
                                   estimator->platform->nodes.items[a].memory_bytes);
    return most;
}

struct selection selection_create(const struct estimator *estimator, struct arena *arena)
{
    const struct platform *platform = estimator->platform;
    int *designs = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++)
        designs[a] = platform->nodes.items[a].designs.items[0];
    return (struct selection){NEW_ARRAY(arena, const struct choice *, estimator->graph->units.count),
                              designs};
}

struct selection selection_copy(const struct estimator *estimator, const struct selection *selection,
                                struct arena *arena)
{
    return (struct selection){
        COPY_ARRAY(arena, const struct choice *, selection->choices, estimator->graph->units.count),
        COPY_ARRAY(arena, int, selection->designs, estimator->platform->accelerator_count),
        selection->forgoes_overlap,
        selection->prefetches,
    };
}

/* Shards take the first members of their set, so a set can be replaced by a longer one that starts with
 * it. */
static int_list longest_set_beginning(const struct estimator *estimator, int_list used, int set)
{
    int_list longest = estimator->sets.items[set];
    EACH (other, used)
        if (int_list_starts_with(estimator->sets.items[*other], longest))
            longest = estimator->sets.items[*other];
    return longest;
}

struct mapping *selection_mapping(const struct estimator *estimator, const struct selection *selection,
                                  struct arena *arena)
{
    struct mapping *mapping = mapping_create(estimator->graph->workload, estimator->platform, arena);
    mapping->overlap = estimator->overlap && !selection->forgoes_overlap;
    mapping->prefetch = mapping->overlap && selection->prefetches;
    mapping->weights = estimator->streams_all ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT;
    int_list used = {0};
    for (int unit = 0; unit < estimator->graph->units.count; unit++)
        if (int_list_find(used, selection->choices[unit]->set) == NONE)
            PUSH(arena, &used, selection->choices[unit]->set);
    for (int unit = 0; unit < estimator->graph->units.count; unit++) {
        const struct choice *choice = selection->choices[unit];
        mapping_assign(mapping, unit_head(estimator->graph, unit),
                       longest_set_beginning(estimator, used, choice->set), &choice->sharding, arena);
    }
    EACH (set, mapping->sets)
        EACH (accelerator, *set)
            mapping->designs[*accelerator] = selection->designs[*accelerator];
    return mapping;
}

struct selection selection_of_mapping(struct estimator *estimator, const struct mapping *mapping,
                                      struct arena *arena)
{
    const struct unit_graph *graph = estimator->graph;
    struct selection selection = selection_create(estimator, arena);
    selection.prefetches = mapping->prefetch;
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        if (mapping->designs[a] != NONE)
            selection.designs[a] = mapping->designs[a];
    for (int unit = 0; unit < graph->units.count; unit++) {
        const struct assignment *assignment = &mapping->layers[unit_head(graph, unit)];
        const int set =
            estimator_add_set(estimator, mapping->sets.items[assignment->set == NONE ? 0 : assignment->set]);
        selection.choices[unit] = estimator_choice(estimator, unit, set, &assignment->sharding);
    }
    return selection;
}
