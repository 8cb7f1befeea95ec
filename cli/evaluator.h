/* Times many mappings of one problem, which it reads once. */
#pragma once

#include "cli/command.h"
#include "study/report/views/comparison.h"

/* The problem for mappings that train is read when the first one comes. */
struct evaluator {
    const struct call *call;
    struct problem plain, training;
    bool has_training;
};

/* Reads all that the call names, but for its mappings. */
bool evaluator_open(struct evaluator *evaluator, struct call *call, struct error *error);

/* `settings` is NULL where the mapping could not be read, and `error` then says why. The answer borrows
 * `error`. What it rests on is added to `basis`, unless that is NULL. */
struct compared_mapping evaluator_time(struct evaluator *evaluator, const struct setting *settings,
                                       struct basis *basis, struct arena *scratch, struct error *error);

/* The same, for the mappings of a scenario's jobs too. It adds the figures or the error to `answer`, and says
 * which. */
bool evaluator_answer(struct evaluator *evaluator, const struct setting *settings, struct report *answer,
                      struct error *error);
