/* An operand is read evenly if each of its axes is. Axes of any form not known here count as uneven. */
#include "mapping/bound/reading.h"

/* Position p of n gets the inputs from p / n to (p + 1) / n of the axis. These bounds and the window's are
 * linear in p, so if the first and the last window hold their parts, all do. */
static bool windows_hold_parts(const struct axis *axis, int64_t inputs, int64_t positions, int64_t taps)
{
    const int64_t last = (positions - 1) * axis->terms[0].stride + axis->offset;
    const int64_t part = (inputs + positions - 1) / positions;
    return axis->offset <= 0 && part <= axis->offset + taps && last <= inputs - part && inputs <= last + taps;
}

static bool add_axis(struct reading *reading, const struct layer *layer, const struct axis *axis,
                     int64_t inputs)
{
    if (axis->term_count == 0)
        return axis->offset == 0 && axis->width == inputs;
    const struct term *position = &axis->terms[0];
    const struct term *tap = axis->term_count == 2 ? &axis->terms[1] : NULL;
    if (axis->term_count > 2 || axis->width != 1 || position->multiplier != 0 ||
        (tap && (tap->stride != 1 || tap->divisor != 1 || tap->multiplier != 0)))
        return false;
    const int64_t positions = layer->dimensions[position->dimension].size;
    const int64_t taps = tap ? layer->dimensions[tap->dimension].size : 1;
    if (axis->offset == 0 && position->stride == taps && positions % position->divisor == 0 &&
        positions / position->divisor * taps == inputs)
        return true; /* each input is read equally often */
    if (taps == 1 || position->divisor != 1 || layer->dimensions[tap->dimension].kind != DIMENSION_REDUCED ||
        inputs < positions || !windows_hold_parts(axis, inputs, positions, taps))
        return false;
    const int64_t pad = -axis->offset;
    const bool is_centred = position->stride == 1 && positions == inputs && taps == 2 * pad + 1;
    reading->overlaps[reading->overlap_count++] =
        (struct overlap){position->dimension, tap->dimension,
                         .padding = is_centred ? (double)pad * (double)(pad + 1) / (double)taps : 0,
                         .density = is_centred ? 1 : (double)inputs / (double)positions / (double)taps};
    return true;
}

struct reading reading_of(const struct layer *layer, const struct operand *input)
{
    struct reading reading = {.is_even = true};
    for (int a = 0; a < input->shape.rank && reading.is_even; a++)
        reading.is_even = add_axis(&reading, layer, &input->axes[a], input->shape.sizes[a]);
    return reading;
}
