/* An accelerator's design is a model of compute time, with its parameters. It gives the time of any work. */
#pragma once

#include "sim/platform/designs/measured.h"
#include "sim/platform/designs/software.h"

struct design_model;

struct design {
    const char *name;
    const struct design_model *model;
    const void *parameters; /* the model's own struct */
    struct software_costs software;
    double throttle;       /* how many times longer products take under the steady load of training */
    unsigned lacked_kinds; /* a bit for each enum product_kind that it cannot run */
    const struct dtype *accumulator; /* the type of its partial sums, or NULL for the workload's */

    const struct design_calibration *calibration; /* NULL if it states none */

    /* The remaining figures are for one accelerator of this design. Each is NAN where it is not stated. */
    double cost, area_mm2;
    double power_w, idle_power_w;           /* while it computes, and while it does not */
    double joules_per_mac, joules_per_byte; /* a byte is one that the work touches */
    bool states_work_energy;                /* it has one of those two, or a table with energies */
};

/* Estimates give this time to what a mapping must not do, so that no search chooses it. */
#define PROHIBITIVE_S 1e6

/* Every design runs the layers without MACs. */
bool design_runs(const struct design *design, const struct layer *layer);

/* Returns the time of the work. On every design, measured work takes its stated time and a view takes none.
 * Work that the design does not run takes PROHIBITIVE_S. */
double design_time_s(const struct design *design, const struct work *work);

/* Returns the time of the backward pass of the work, or 0 if no gradient passes through it. */
double design_backward_s(const struct design *design, const struct workload *workload,
                         const struct work *forward);

/* Return the energy of the work, or of its backward pass, beyond what the design's power gives. Work that
 * takes no time takes none. */
double design_energy_j(const struct design *design, const struct work *work);
double design_backward_j(const struct design *design, const struct workload *workload,
                         const struct work *forward);

/* Return what an accelerator draws whether it computes or not, and what it draws on top while it does. */
double design_standing_w(const struct design *design);
double design_busy_w(const struct design *design);

/* Says whether the design states its power, or the energy of its work. */
bool design_states_energy(const struct design *design);

/* Returns the size of partial sums of `elements` of the layer's output. An accumulator is never narrower than
 * the output. */
int64_t design_partial_bytes(const struct design *design, const struct workload *workload,
                             const struct layer *layer, int64_t elements);

/* Returns a lower bound: however `work` is cut into tiles, their times on this design add up to this or
 * more. */
double design_least_time_s(const struct design *design, const struct work *work);

/* Returns a time T such that a tile with the fraction f of the work's points and bytes takes at least f x T.
 * It can be below the least time, since the part that rounds badly on one design can go to another.
 * `uncut_role` is NONE, or a role in which the tile has the work's whole extent, so that its rounding
 * counts. */
double design_least_share_s(const struct design *design, const struct work *work, int uncut_role);

/* Returns the time of the work's MACs alone, at the best rate that the data sheet gives for them. */
double design_peak_time_s(const struct design *design, const struct work *work);

/* Say whether the design is a table of measurements, and whether that has no row of this work's shape. */
bool design_can_extrapolate(const struct design *design);
bool design_extrapolates(const struct design *design, const struct work *work);

const char *design_model_name(const struct design *design);
