/* The interface of a design model. A model is one file in this folder and one row of the table in
 * design.c. */
#pragma once

#include "sim/io/keys.h"
#include "sim/platform/designs/design.h"

/* A family holds what several models share. Their parameters must begin with the family's struct. */
struct design_family {
    const struct key *keys;
    double (*least_share_s)(const struct design *design, const struct work *work, int uncut_role);
};

/* A model is never asked about a view or measured work. If it has no family, its least time must round
 * nothing up, because it then serves as the least share too. */
struct design_model {
    const char *name;
    size_t parameters_size;
    const struct key *keys;
    const struct design_family *family; /* optional */
    /* Optional: refuses parameters that contradict each other. */
    bool (*check)(const void *parameters, const struct setting *entry, struct error *error);
    /* Optional: completes the parameters with what the keys only name, such as a file. */
    bool (*load)(void *parameters, const struct setting *entry, name_list *notes, struct arena *arena,
                 struct error *error);
    double (*time_s)(const void *parameters, const struct work *work);
    double (*least_time_s)(const void *parameters, const struct work *work);
    /* Optional. A model needs it if its least time includes what its kernels lose against the peak. */
    double (*peak_time_s)(const void *parameters, const struct work *work);
    /* Optional: says whether the time of the work is inferred from measurements of other shapes. */
    bool (*extrapolates)(const void *parameters, const struct work *work);
    /* Optional, as a pair: whether the parameters hold energies, and the energy of the work, which is 0 if
     * not. */
    bool (*has_energies)(const void *parameters);
    double (*energy_j)(const void *parameters, const struct work *work);
};

extern const struct design_model roofline_model, superlip_model, systolic_model, winograd_model;
extern const struct design_model array_model, scalesim_model, table_model, gpu_model, h2h_model, dpu_model;

/* Reads one entry of a platform's `designs`. */
bool design_read(const struct setting *entry, struct design *design, name_list *notes, struct arena *arena,
                 struct error *error);

/* A rate of 0 stands for a memory whose bandwidth was not given, and is no limit. */
static inline double memory_time_s(double bytes, double bytes_per_s)
{
    return bytes_per_s > 0 ? bytes / bytes_per_s : 0;
}

static inline double touched_bytes(const struct work *work)
{
    return (double)work->input_bytes + (double)work->weight_bytes + (double)work->output_bytes;
}
