/* Drops the bytes that a tile is not sure to touch, and asks the design for its least time for the rest. */
#include "mapping/bound/share.h"

#include <math.h>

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

/* A tile on padding touches less than its share of the input, so a padded input does not count. */
double design_share_s(const struct design *design, const struct work *whole)
{
    struct work work = *whole;
    EACH (input, whole->layer->inputs)
        if (operand_is_padded(whole->layer, input))
            work.input_bytes = 0;
    if (whole->kind != WORK_MACS && work.input_bytes == 0)
        work.weight_bytes = 0;
    return design_least_share_s(design, &work, NONE);
}

/* The bytes of a part depend on where it lies, so only its MACs count. */
double design_part_share_s(const struct design *design, const struct work *whole, const struct work *part,
                           int uncut_role)
{
    const double share_s = design_share_s(design, whole);
    if (!work_is_plain_product(whole))
        return share_s;
    struct work work = *part;
    work.input_bytes = work.weight_bytes = work.output_bytes = 0;
    const double part_s = design_least_share_s(design, &work, uncut_role);
    return fmax(share_s, part_s * (double)whole->points / (double)part->points);
}
