/* Give each accelerator a weight, the weights adding up to 1. The latency is at least the weighted mean of
 * their busy times, and a layer adds to that mean at least its least time on the accelerator where weight
 * times time is smallest. Any weights will do; those in proportion to speed are exact where speeds keep their
 * ratio. */
#include "mapping/bound.h"

#include <math.h>

#include "sim/workload/nest.h"

static double least_time_s(const struct platform *platform, int accelerator, const struct work *work)
{
    double least_s = INFINITY;
    EACH (design, platform->nodes.items[accelerator].designs)
        least_s = fmin(least_s, design_least_time_s(&platform->designs.items[*design], work));
    return least_s;
}

double latency_bound_s(const struct workload *workload, const struct platform *platform)
{
    struct arena arena = {0};
    LIST(struct work) works = {0};
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        PUSH(&arena, &works, tile_work(workload, layer, &whole, &arena));
    }
    double *speeds = NEW_ARRAY(&arena, double, platform->accelerator_count);
    double total_speed = 0;
    for (int a = 0; a < platform->accelerator_count; a++) {
        double alone_s = 0;
        EACH (work, works)
            alone_s += least_time_s(platform, a, work);
        speeds[a] = 1 / alone_s;
        total_speed += speeds[a];
    }
    double bound_s = 0;
    for (int l = 0; isfinite(total_speed) && l < works.count; l++) {
        double least_s = INFINITY;
        for (int a = 0; a < platform->accelerator_count; a++)
            least_s = fmin(least_s, speeds[a] / total_speed * least_time_s(platform, a, &works.items[l]));
        bound_s += least_s;
    }
    arena_free(&arena);
    return bound_s;
}
