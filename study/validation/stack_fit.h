/* Fits a few constants of a software stack to measured training steps, and says how well the fit carries over
 * to a model that it has not seen. */
#pragma once

#include "study/validation/validation.h"

enum { MOST_STACK_CONSTANTS = 5 };

struct left_out_model {
    const char *name;
    name_list constants; /* as fitted on the other models */
    struct accuracy accuracy;
};

struct stack_fit {
    name_list constants;                  /* as arguments of --set */
    const struct forecast *forecasts;     /* with those */
    LIST(struct left_out_model) left_out; /* each model in turn, if there are several */
};

/* Each of `starts` is an argument of --set whose value is a number above 0, with any unit. */
const struct stack_fit *stack_fit(const struct validator *validator, run_list runs, name_list starts,
                                  struct arena *arena, struct error *error);
