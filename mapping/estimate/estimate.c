/* Creates an estimator, and keeps its sets of accelerators with their traits. It also times whole layers on
 * one accelerator. choice.c times the ways to run a unit, and traffic.c their transfers. */
#include "mapping/estimate/estimate.h"

#include "mapping/estimate/estimator.h"
#include "mapping/estimate/probe.h"
#include "sim/base/number.h"

/* A hand-over of more transfers than this is slow to estimate, slower to replay and never a good idea, so it
 * is given a time that no search will choose. */
enum { MOST_TRANSFERS = 4096 };

struct estimator *estimator_create(const struct unit_graph *graph, const struct platform *platform,
                                   enum mode mode, bool overlap, struct arena *arena)
{
    struct estimator *estimator = NEW(arena, struct estimator);
    *estimator = (struct estimator){
        .graph = graph,
        .platform = platform,
        .overlap = overlap,
        .most_transfers = MOST_TRANSFERS,
        .profiler = {graph, platform, arena, mode == MODE_TRAINING},
        .load = load_create(platform, arena),
        .assigned_bytes = NEW_ARRAY(arena, int64_t, platform->accelerator_count),
        .handovers = NEW_ARRAY(arena, struct handover, HANDOVER_CACHE_SIZE),
        .network_times_s = NEW_ARRAY(arena, double, platform->designs.count),
        .arena = arena,
    };
    return estimator;
}

void estimator_free(struct estimator *estimator)
{
    arena_free(&estimator->profiler.scratch);
    arena_free(&estimator->scratch);
}

void estimator_limit_transfers(struct estimator *estimator, int64_t most)
{
    estimator->most_transfers = min_int64(most, MOST_TRANSFERS);
}

void estimator_stream_all(struct estimator *estimator)
{
    estimator->streams_all = true;
}

void estimator_price_energy(struct estimator *estimator, double s_per_j)
{
    estimator->s_per_j = s_per_j;
    estimator->profiler.wants_energy = s_per_j > 0;
}

static struct set_traits measure_set(struct estimator *estimator, int_list members)
{
    enum { MOST_SENDERS = 7, PROBE_BYTES = 1 << 30 };
    const int count = members.count;
    const int senders = (int)min_int64(count - 1, MOST_SENDERS);
    struct shift shifts[MOST_SENDERS];
    for (int s = 0; s < senders; s++)
        shifts[s] = (struct shift){members, 0, count, count - (s + 1) * count / (senders + 1), true};
    struct set_traits traits = {
        count, INT64_MAX, probe_s_per_byte(estimator->load, shifts, senders, PROBE_BYTES),
        .latency_s = probe_s_per_byte(estimator->load, shifts, senders, 1),
        probe_s_per_byte(estimator->load, &(struct shift){members, 0, count, 1, true}, 1, 1)};
    EACH (member, members) {
        const int store = platform_backing_store(estimator->platform, *member);
        traits.memory_bytes =
            min_int64(traits.memory_bytes, estimator->platform->nodes.items[*member].memory_bytes);
        if (store != NONE)
            load_add(estimator->load, store, *member, PROBE_BYTES);
    }
    traits.store_s_per_byte = load_drain_s(estimator->load) / PROBE_BYTES;
    return traits;
}

int estimator_add_set(struct estimator *estimator, int_list accelerators)
{
    const int set = identify_list(&estimator->known_sets, accelerators, estimator->arena);
    if (set == estimator->sets.count) {
        PUSH(estimator->arena, &estimator->sets, int_list_copy(accelerators, estimator->arena));
        PUSH(estimator->arena, &estimator->set_traits, measure_set(estimator, accelerators));
    }
    return set;
}

int_list estimator_set(const struct estimator *estimator, int set)
{
    return estimator->sets.items[set];
}

struct set_traits estimator_set_traits(const struct estimator *estimator, int set)
{
    return estimator->set_traits.items[set];
}

double units_time_s(struct estimator *estimator, int design, int first, int end)
{
    const struct sharding whole = sharding_whole();
    const struct device_mesh mesh = mesh_of_sharding(&whole);
    double time_s = 0;
    for (int unit = first; unit < end; unit++)
        EACH (layer, estimator->graph->units.items[unit].layers)
            time_s += profile_of(&estimator->profiler, *layer, &whole, &mesh)->times_s[design];
    return time_s;
}

double network_time_s(struct estimator *estimator, int design)
{
    if (estimator->network_times_s[design] == 0)
        estimator->network_times_s[design] =
            units_time_s(estimator, design, 0, estimator->graph->units.count);
    return estimator->network_times_s[design];
}
