/* A problem lends its helpers to evaluations. */
#pragma once

#include "api/helper.h"

/* Keeps the problem until one more marsim_problem_free. */
void problem_retain(marsim_problem *problem);

/* Returns an idle helper, or starts one. Returns NULL and sets errno on failure. */
struct helper *problem_take_helper(marsim_problem *problem);
void problem_return_helper(marsim_problem *problem, struct helper *helper);
