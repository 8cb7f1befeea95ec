/* Bounds the time of part of a layer on one design, when other designs may compute the rest. */
#pragma once

#include "sim/platform/designs/design.h"

/* A tile with the fraction f of the nest takes at least f times this. It can be less than
 * design_least_time_s, since the part that rounds badly on one design can go to another. */
double design_share_s(const struct design *design, const struct work *whole);

/* The same for tiles that are no larger than `part` in any dimension, which may round worse than the whole.
 * `uncut_role` is NONE, or a role in which they are as large as it. */
double design_part_share_s(const struct design *design, const struct work *whole, const struct work *part,
                           int uncut_role);

/* Whether each point is one MAC, and the design sees all of them. */
static inline bool work_is_plain_product(const struct work *whole)
{
    const struct tile tile = tile_whole(whole->layer);
    return whole->macs == whole->points && whole->points == tile_volume(whole->layer, &tile);
}

/* Whether some point of the nest falls outside the operand: on padding, or on another input of a concat. */
bool operand_is_padded(const struct layer *layer, const struct operand *operand);
