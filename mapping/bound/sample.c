/* Each tensor gets a mean time for each choice of designs: its elements are complete no sooner on average. A
 * layer that reads an input evenly adds its delay to that input's mean time. Like layers share their
 * delays. */
#include "mapping/bound/sample.h"

#include <math.h>

#include "mapping/bound/barrier.h"
#include "mapping/bound/grid.h"
#include "mapping/bound/reading.h"
#include "mapping/follow.h"
#include "mapping/identity.h"

struct paths {
    const struct workload *workload;
    struct grid *grid;
    int choice_count;
    double *mean_s;                /* by tensor, then by choice */
    double *latest_s;              /* by choice */
    struct table known;            /* kinds of layer and input */
    LIST(const double *) delays_s; /* of each of those */
    struct arena *arena;
};

/* `input` is the number of an input, or NONE to count from time 0. */
static void add_delay(struct paths *paths, const struct layer *layer, int kind, int input)
{
    const struct operand *operand = input == NONE ? NULL : &layer->inputs.items[input];
    const int known = IDENTIFY(&paths->known, paths->arena, kind, input);
    if (known == paths->delays_s.count)
        PUSH(paths->arena, &paths->delays_s, grid_delays_s(paths->grid, layer, operand));
    for (int c = 0; c < paths->choice_count; c++) {
        const double from_s = operand ? paths->mean_s[operand->tensor * paths->choice_count + c] : 0;
        double *to_s = &paths->mean_s[layer->output.tensor * paths->choice_count + c];
        *to_s = fmax(*to_s, from_s + paths->delays_s.items[known][c]);
        paths->latest_s[c] = fmax(paths->latest_s[c], *to_s);
    }
}

static void follow_paths(struct paths *paths, const struct platform *platform)
{
    const struct workload *workload = paths->workload;
    const int *kinds =
        layer_kinds(workload, mapping_create(workload, platform, paths->arena)->layers, paths->arena);
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        bool starts_a_path = true;
        EACH (input, layer->inputs) {
            if (workload->tensors.items[input->tensor].producer == NONE || !reading_of(layer, input).is_even)
                continue;
            add_delay(paths, layer, kinds[l], (int)(input - layer->inputs.items));
            starts_a_path = false;
        }
        if (starts_a_path)
            add_delay(paths, layer, kinds[l], NONE);
    }
}

double one_sample_bound_s(const struct workload *workload, const struct platform *platform,
                          const struct work_bound *work, struct arena *arena)
{
    const int count = work->choices.count;
    if (workload->batch > 1 || count == 0)
        return 0;
    struct grid *grid = grid_create(workload, platform, work->choices, arena);
    struct paths paths = {workload,
                          grid,
                          count,
                          NEW_ARRAY(arena, double, (int64_t)count * workload->tensors.count),
                          NEW_ARRAY(arena, double, count),
                          .arena = arena};
    if (grid)
        follow_paths(&paths, platform);
    const struct barrier barrier = barrier_find(workload, platform->accelerator_count, arena);
    double least_s = INFINITY;
    for (int c = 0; c < count; c++) {
        double bound_s = paths.latest_s[c];
        if (barrier.tensor != NONE && bound_s < least_s) {
            const double before_s =
                fmax(paths.mean_s[barrier.tensor * count + c], work_time_s(work, c, barrier.before, least_s));
            bound_s = fmax(bound_s, before_s + work_time_s(work, c, barrier.after, least_s - before_s));
        }
        if (bound_s < least_s)
            least_s = fmin(least_s, fmax(bound_s, work_time_s(work, c, NULL, least_s)));
    }
    return least_s;
}
