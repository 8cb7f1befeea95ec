/* A design's time is the largest of up to three terms: passes of an array over the extents, MACs and bytes at
 * a steady rate, and points through a vector unit. Each is asked for alone, with its rounding taken out. */
#include "mapping/bound_share.h"

#include <math.h>

/* So long that rounding it up to an array's width changes nothing in a double. */
#define ENDLESS (INT64_C(1) << 60)

bool operand_is_padded(const struct layer *layer, const struct operand *operand)
{
    for (int a = 0; a < operand->shape.rank; a++) {
        const struct axis *axis = &operand->axes[a];
        int64_t end = axis->offset + axis->width;
        for (const struct term *term = axis->terms; term < axis->terms + axis->term_count; term++)
            end += term_value(term, layer->dimensions[term->dimension].size - 1) * term->stride;
        if (axis->offset < 0 || end > operand->shape.sizes[a])
            return true;
    }
    return false;
}

static struct work without_counts(const struct work *whole)
{
    struct work work = *whole;
    work.macs = work.points = work.input_bytes = work.weight_bytes = work.output_bytes = 0;
    return work;
}

/* An extent that fits in one pass is used best whole. No part of a longer one does better than an endless
 * one.
 */
static double array_share_s(const struct design *design, const struct work *whole)
{
    struct work work = without_counts(whole);
    for (int role = ROLE_OUT_CHANNEL; role < ROLE_COUNT; role++)
        work.extents[role] = ENDLESS;
    double scale = 1;
    for (int role = ROLE_OUT_CHANNEL; role < ROLE_COUNT; role++) {
        work.extents[role] = 1;
        const double one_s = design_least_time_s(design, &work);
        work.extents[role] = whole->extents[role];
        if (design_least_time_s(design, &work) <= one_s)
            continue;
        work.extents[role] = ENDLESS;
        scale *= (double)whole->extents[role] / (double)ENDLESS;
    }
    return scale * design_least_time_s(design, &work);
}

/* A tile on padding touches less than its share of the input, so a padded input does not count. */
static double steady_share_s(const struct design *design, const struct work *whole)
{
    struct work work = *whole;
    work.extents[ROLE_BATCH] = work.points = 0;
    EACH (input, whole->layer->inputs)
        if (operand_is_padded(whole->layer, input))
            work.input_bytes = 0;
    if (whole->kind != WORK_MACS && work.input_bytes == 0)
        work.weight_bytes = 0;
    return design_least_time_s(design, &work);
}

/* Rounding up adds less than the time of one point. */
static double vector_share_s(const struct design *design, const struct work *whole)
{
    struct work work = without_counts(whole);
    work.points = 1;
    const double one_s = design_least_time_s(design, &work);
    work.points = whole->points;
    return design_least_time_s(design, &work) - one_s;
}

double design_share_s(const struct design *design, const struct work *whole)
{
    const double rounded_s =
        whole->kind == WORK_MACS ? array_share_s(design, whole) : vector_share_s(design, whole);
    return fmax(rounded_s, steady_share_s(design, whole));
}
