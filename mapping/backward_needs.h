/* Which activations the backward pass needs. That decides what training keeps, and what it recomputes. */
#pragma once

#include "sim/workload/workload.h"

/* Says whether the backward pass of some layer needs this activation. If not, it is dropped once it is read.
 */
bool training_keeps(const struct workload *workload, int tensor);

/* Says whether recomputation can stop before this layer, if it can before the next. The segment's last layer
 * is `last`. */
bool training_can_skip(const struct workload *workload, int layer, int last);
