/* What a design was fitted on, as its key `calibrated` states it. It changes no time. */
#pragma once

#include "sim/io/setting.h"

/* What each row of a table of measurements times. Steps are those of training a transformer. */
enum measured_level { MEASURED_KERNELS, MEASURED_NETWORKS, MEASURED_STEPS, MEASURED_LEVEL_COUNT };

extern const char *const measured_level_names[MEASURED_LEVEL_COUNT + 1]; /* ends with NULL */

struct design_calibration {
    enum measured_level level;
    const char *table;
    int64_t count;             /* of the measurements that were held out of the fit */
    double mean_error;         /* on those */
    const char *borrowed_from; /* the design that was measured, if it is another; or NULL */
};

const struct design_calibration *design_calibration_read(const struct setting *group, struct arena *arena,
                                                         struct error *error);

/* Replaces the key in a design's entry. With a count of 0 there is no error to state, so it removes it. */
void design_calibration_write(const struct design_calibration *calibration, struct setting *entry,
                              struct arena *arena);
