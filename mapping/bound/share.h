/* Bounds the time of part of a layer on one design, when other designs may compute the rest. */
#pragma once

#include "sim/platform/designs/design.h"

/* A tile with the fraction f of the nest takes at least f times this. It can be less than
 * design_least_time_s, since the part that rounds badly on one design can go to another. */
double design_share_s(const struct design *design, const struct work *whole);

/* Whether some point of the nest falls outside the operand: on padding, or on another input of a concat. */
bool operand_is_padded(const struct layer *layer, const struct operand *operand);
