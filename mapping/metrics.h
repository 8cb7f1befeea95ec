/* The figures of a result. A mapping, a scenario, a task graph and a point of a sweep all report these, and
 * every output is rendered from the one table of them, `metric_fields`. */
#pragma once

#include <stddef.h>

#include "mapping/memory/memory.h"
#include "sim/engine/replay.h"

/* A number of bytes is an int64_t, and any other figure a double, even a count. A figure that does not apply,
 * or was not asked for, is NaN; a number of bytes is then NONE. */
struct metrics {
    double latency_s;
    double latency_no_contention_s; /* with every flow alone on its route */
    double lower_bound_s;           /* for any mapping of the workload on the platform */
    double design_bound_s;          /* for any mapping with the designs chosen */
    double untiled_bound_s;         /* for any mapping without tiles */
    double gap_to_bound;            /* the latency over the bound, less 1 */
    int64_t traffic_bytes;          /* payload, once a transfer */
    int64_t peak_memory_bytes;      /* of the accelerator that is nearest to full */
    double bubble;           /* the share of the latency in which the accelerators in use do not compute */
    double throughput_per_s; /* samples: the batch over the latency */
    double tokens_per_s;
    double steady_throughput_per_s; /* samples, once the pipeline of an inference is full */
    double energy_j, energy_bound_j;
    double edp_js, edp_bound_js; /* energy x latency */
    double power_w;              /* the mean: the energy over the latency */
    double area_mm2;             /* of the accelerators */
    double cost;                 /* of the machine, with the designs chosen */
    double charged_latency_s;    /* where some traffic is free: the same mapping's latency if none is */
    double own_latency_s, own_energy_j; /* as the search method itself reckons them; see struct own_figures */
};

/* How a figure is shown to people. JSON and CSV have the bare number. */
enum figure_unit {
    UNIT_COUNT,         /* 1024 */
    UNIT_NUMBER,        /* 3.25 */
    UNIT_SECONDS,       /* 1.250 ms */
    UNIT_BYTES,         /* 16.38 kB */
    UNIT_JOULES,        /* 2.445 mJ */
    UNIT_JOULE_SECONDS, /* 4.621 mJ ms */
    UNIT_AREA,          /* 12.5 mm2 */
    UNIT_WATTS,         /* 75.00 W */
    UNIT_RATE,          /* 1,250/s */
    UNIT_SHARE,         /* 12.5%, for 0.125 */
    UNIT_RATIO,         /* 2.08x */
};

struct metric_field {
    const char *key; /* in JSON and CSV; it ends in its unit, if it has one */
    const char *label;
    enum figure_unit unit;
    size_t offset;
    /* Optional. With it, the text shows the figure wherever it is known: as a row of a result's summary,
     * followed by this remark, and as a column of comparisons, sweeps and experiments. */
    const char *remark;
};

extern const struct metric_field metric_fields[]; /* ends with a row that has no key */

/* Returns the row with this key, which must exist. */
const struct metric_field *metric_field(const char *key);

/* Returns any field as a double, which is NaN where the figure is unknown. */
double metric_get(const struct metrics *metrics, const struct metric_field *field);

/* For a field in UNIT_BYTES, whose exact value a double may not hold. */
int64_t metric_get_bytes(const struct metrics *metrics, const struct metric_field *field);
void metric_set(struct metrics *metrics, const struct metric_field *field, double value);
void metric_set_bytes(struct metrics *metrics, const struct metric_field *field, int64_t bytes);

struct metrics metrics_unknown(void);

/* Fills in the cost and the area. */
void metrics_add_machine(struct metrics *metrics, const struct platform *platform, const int *designs);

/* Fills in the figures that any replay gives, with or without a mapping. `designs` and `memory` are by
 * accelerator, and may be NULL. */
void metrics_add_replay(struct metrics *metrics, const struct platform *platform, const int *designs,
                        const struct memory_use *memory, const struct task_graph *graph,
                        const struct timeline *timeline);
