/* Fits a few constants of a software stack or a board to measured runs, and says how well the fit carries
 * over to a model that it has not seen. */
#pragma once

#include "study/validation/validation.h"

enum { MOST_STACK_CONSTANTS = 6 };

struct left_out_model {
    const char *name;
    name_list constants; /* as fitted on the other models */
    run_list runs;
    const struct forecast *forecasts; /* of its runs, with those constants */
};

struct stack_fit {
    name_list constants;                  /* as overrides */
    const struct forecast *forecasts;     /* with those */
    LIST(struct left_out_model) left_out; /* each model in turn, if there are several */
    int stalled_count;                    /* runs that were far too slow to be fitted */
};

/* The request's `fitted` lists the constants, each as an override whose value is a number above 0 to start
 * from. */
const struct stack_fit *stack_fit(const struct request *request, run_list runs, struct arena *arena,
                                  struct error *error);
