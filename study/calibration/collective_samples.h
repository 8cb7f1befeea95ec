/* Timings of collectives, each placed on the accelerators of the platform that is to be fitted. */
#pragma once

#include "sim/platform/platform.h"
#include "study/calibration/collective_timings.h"

struct sample {
    struct collective_timing timing;
    struct collective collective;
    name_list classes; /* of the narrowest links between neighbouring members */
};

struct sample_set {
    const struct setting *given;
    name_list overrides;             /* size the platform, and leave out what the timings do not hold */
    const struct platform *platform; /* with those */
    LIST(struct sample) samples;
    name_list notes;
    name_list classes;
    const char *inner_class; /* within a server */
};

bool samples_read(const struct request *request, const struct problem *problem, struct sample_set *set,
                  struct arena *arena, struct error *error);
