/* The roofline model takes the larger of the arithmetic's time at a peak rate and the memory's time for the
 * bytes touched. Cutting keeps the MACs and never touches fewer bytes, so the time is its own lower bound. */
#include <math.h>

#include "sim/platform/designs/model.h"
#include "sim/platform/designs/peaks.h"

struct roofline {
    struct peaks peaks;
    double memory_bytes_per_s;
};

static const struct key roofline_keys[] = {
    PEAK_KEYS(false),
    {"memory_bandwidth", KEY_RATE, offsetof(struct roofline, memory_bytes_per_s)},
    {0},
};

static double roofline_time_s(const void *parameters, const struct work *work)
{
    const struct roofline *roofline = parameters;
    return fmax(2 * (double)work->macs / peak_for(&roofline->peaks, work),
                memory_time_s(touched_bytes(work), roofline->memory_bytes_per_s));
}

const struct design_model roofline_model = {
    .name = "roofline",
    .parameters_size = sizeof(struct roofline),
    .keys = roofline_keys,
    .time_s = roofline_time_s,
    .least_time_s = roofline_time_s,
};
