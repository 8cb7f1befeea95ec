/* The table of figures, and the figures that follow from a replay alone. Those that need the mapping are
 * computed in evaluate.c. */
#include "mapping/metrics.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "sim/engine/energy.h"

#define AT(field) offsetof(struct metrics, field)

const struct metric_field metric_fields[] = {
    {"latency_s", "Latency", UNIT_SECONDS, AT(latency_s)},
    {"latency_no_contention_s", "Without contention", UNIT_SECONDS, AT(latency_no_contention_s)},
    {"lower_bound_s", "Lower bound", UNIT_SECONDS, AT(lower_bound_s)},
    {"steady_throughput_per_s", "Samples/s", UNIT_COUNT, AT(steady_throughput_per_s)},
    {"cost", "Cost", UNIT_NUMBER, AT(cost), "of the accelerators, switches, memories and links"},
    {"energy_j", "Energy", UNIT_JOULES, AT(energy_j), "of the accelerators and links"},
    {"gap_to_bound", "Gap to bound", UNIT_SHARE, AT(gap_to_bound)},
    {"traffic_bytes", "Traffic", UNIT_BYTES, AT(traffic_bytes)},
    {"peak_memory_bytes", "Peak memory", UNIT_BYTES, AT(peak_memory_bytes)},
    {"bubble", "Bubble", UNIT_SHARE, AT(bubble)},
    {"throughput_per_s", "Throughput", UNIT_RATE, AT(throughput_per_s)},
    {"tokens_per_s", "Tokens/s", UNIT_COUNT, AT(tokens_per_s)},
    {"design_bound_s", "Design bound", UNIT_SECONDS, AT(design_bound_s)},
    {"charged_latency_s", "Full model", UNIT_SECONDS, AT(charged_latency_s), "with the free traffic charged"},
    {"own_latency_s", "Own latency", UNIT_SECONDS, AT(own_latency_s), "by the method's own rules"},
    {"own_energy_j", "Own energy", UNIT_JOULES, AT(own_energy_j), "by the method's own rules"},
    {"untiled_bound_s", "Untiled bound", UNIT_SECONDS, AT(untiled_bound_s)},
    {"energy_bound_j", "Energy bound", UNIT_JOULES, AT(energy_bound_j)},
    {"edp_js", "Energy x delay", UNIT_JOULE_SECONDS, AT(edp_js)},
    {"edp_bound_js", "EDP bound", UNIT_JOULE_SECONDS, AT(edp_bound_js)},
    {"area_mm2", "Area", UNIT_AREA, AT(area_mm2), "of the accelerators"},
    {"power_w", "Power", UNIT_WATTS, AT(power_w)},
    {0},
};

const struct metric_field *metric_field(const char *key)
{
    const struct metric_field *field = metric_fields;
    while (field->key && strcmp(field->key, key) != 0)
        field++;
    assert(field->key);
    return field;
}

int64_t metric_get_bytes(const struct metrics *metrics, const struct metric_field *field)
{
    return *(const int64_t *)((const char *)metrics + field->offset);
}

double metric_get(const struct metrics *metrics, const struct metric_field *field)
{
    if (field->unit != UNIT_BYTES)
        return *(const double *)((const char *)metrics + field->offset);
    return metric_get_bytes(metrics, field) == NONE ? NAN : (double)metric_get_bytes(metrics, field);
}

void metric_set(struct metrics *metrics, const struct metric_field *field, double value)
{
    *(double *)((char *)metrics + field->offset) = value;
}

void metric_set_bytes(struct metrics *metrics, const struct metric_field *field, int64_t bytes)
{
    *(int64_t *)((char *)metrics + field->offset) = bytes;
}

struct metrics metrics_unknown(void)
{
    struct metrics metrics = {0};
    for (const struct metric_field *field = metric_fields; field->key; field++) {
        if (field->unit == UNIT_BYTES)
            metric_set_bytes(&metrics, field, NONE);
        else
            metric_set(&metrics, field, NAN);
    }
    return metrics;
}

static double bubble_of(const struct timeline *timeline, int accelerator_count)
{
    double compute_s = 0;
    int in_use = 0;
    for (int a = 0; a < accelerator_count; a++) {
        compute_s += timeline->accelerators[a].compute_s;
        in_use += timeline->accelerators[a].compute_s > 0;
    }
    return in_use > 0 ? fmax(0, 1 - compute_s / in_use / timeline->latency_s) : 0;
}

void metrics_add_machine(struct metrics *metrics, const struct platform *platform, const int *designs)
{
    metrics->cost = platform_cost(platform, designs);
    metrics->area_mm2 = platform_area_mm2(platform, designs);
}

void metrics_add_replay(struct metrics *metrics, const struct platform *platform, const int *designs,
                        const struct memory_use *memory, const struct task_graph *graph,
                        const struct timeline *timeline)
{
    const struct energy energy = energy_of(platform, designs, graph, timeline);
    metrics->latency_s = timeline->latency_s;
    metrics->latency_no_contention_s = timeline->alone_s;
    metrics->traffic_bytes = timeline->traffic_bytes;
    metrics->peak_memory_bytes = memory ? memory[memory_fullest(platform, memory)].peak_bytes : NONE;
    metrics->bubble = bubble_of(timeline, platform->accelerator_count);
    metrics->energy_j = energy.is_known ? energy.total_j : NAN;
    metrics->edp_js = metrics->energy_j * metrics->latency_s;
    metrics->power_w = metrics->energy_j == 0 ? 0 : metrics->energy_j / metrics->latency_s;
    metrics_add_machine(metrics, platform, designs);
}
