/* What a task does, in one word. */
#pragma once

#include "mapping/evaluate.h"

/* "compute", "transfer", "collective" or "delay"; in a training step, compute is named by its pass.
 * `evaluation` is the one whose graph holds the task, or NULL. */
const char *activity_name(const struct evaluation *evaluation, const struct task *task);
