/* Measured times of collectives, from a table or from the output of nccl-tests. */
#pragma once

#include "sim/tasks/collectives/collective.h"
#include "study/calibration/calibration.h"

struct collective_timing {
    struct place place;
    enum collective_kind kind;
    int64_t gpus, nodes; /* 0 nodes: as few as hold the GPUs */
    int64_t bytes;       /* the whole buffer */
    double time_s;
};

typedef LIST(struct collective_timing) collective_timing_list;

/* Adds the file's timings on two GPUs or more whose `gpu` holds `wanted`. It is an error if it has none. */
bool collective_timings_read(const char *path, const char *wanted, collective_timing_list *timings,
                             name_list *notes, struct arena *arena, struct error *error);

extern const struct timing_kind collective_table_kind, nccl_log_kind;

/* In collective_fit.c. */
calibrator calibrate_collectives;
