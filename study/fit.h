/* Fits a few positive parameters to timings. */
#pragma once

#include "sim/base/arena.h"

struct fit_parameter {
    double value;       /* where to start, and then the result */
    double least, most; /* 0 < least < most */
};

struct fit {
    struct fit_parameter *parameters;
    int parameter_count;
    int error_count;
    /* Fills one error for each timing, as log(predicted / measured), from one value for each parameter. */
    void (*find_errors)(const void *context, const double *values, double *errors);
    const void *context;
};

/* Finds the nearest minimum, and returns its loss for comparing starts. Large errors count by their size and
 * not its square, so a few wild timings do little harm. A parameter that no timing depends on stays where it
 * started, so there may be fewer timings than parameters. */
double fit_run(const struct fit *fit, struct arena *arena);

/* Sorts the values. Returns NAN if there are none. */
double median_of(double *values, int count);
