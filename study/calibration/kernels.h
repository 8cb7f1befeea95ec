/* Timings of a GPU's kernels, and the fit of a `gpu` design to them. */
#pragma once

#include "sim/workload/nest.h"
#include "study/calibration/calibration.h"

extern const struct timing_kind gemm_timings, convolution_timings, operator_timings, attention_timings;

struct timed_kernel {
    struct work work;
    struct timing timing; /* without its prediction */
};

typedef LIST(struct timed_kernel) kernel_list;

/* Adds the rows of one file that are of `gpu`, and a note on the others. Every second one is held out. */
bool kernels_read(const char *path, const char *gpu, kernel_list *kernels, name_list *notes,
                  struct arena *arena, struct error *error);

calibrator calibrate_kernels;
