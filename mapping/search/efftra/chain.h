/* Dynamic programming for pipelines, after EffTra (Zeng et al., DAC 2021). The network is a chain of
 * sections, each a run of units. The solver cuts it into stages, and gives each a run of devices and a
 * variant, for the shortest step. A callback gives each stage's cost and the variants' meaning. */
#pragma once

#include <signal.h>

#include "mapping/schedule/schedule.h"
#include "sim/base/list.h"

/* The sections from `first` up to `end`, on `devices` devices from `offset`. */
struct stage_spec {
    int first, end;
    int offset, devices;
    int variant;
};

/* What a stage costs for one micro-batch. */
struct stage_cost {
    double work_s;      /* on its devices; it never falls as `end` grows */
    double latency_s;   /* that, with its share of the hand-overs */
    double period_s;    /* from one micro-batch to the next, when it is the slowest */
    double backward_s;  /* the part of its latency behind which later stages can reduce their gradients */
    double exposed_s;   /* by how much its own reduction and update outlast its last backward pass */
    int most_in_flight; /* the micro-batches that its memory can hold; 0 if it cannot be used at all */
};

struct chain {
    int length;
    int device_count;
    int_list sizes; /* the device counts that a stage may have, ascending; the first divides the others */
    int variant_count;
    int microbatches;
    const struct schedule *schedule; /* says how many micro-batches each stage must hold */
    bool uses_all;                   /* no device may be left over */
    bool is_steady;                  /* only the period counts */
    /* By section, and one more: a lower bound on the device-seconds of all the sections before it. */
    const double *least_work_s;
    struct stage_cost (*cost)(void *context, struct stage_spec stage);
    void *context;
    const volatile sig_atomic_t *stop; /* optional: once it is set, no more stages are tried */
};

struct partition {
    LIST(struct stage_spec) stages; /* empty if there is no partition */
    double step_s;
};

/* Returns the best partition whose step is below `limit_s`. */
struct partition chain_solve(const struct chain *chain, double limit_s, struct arena *arena);
