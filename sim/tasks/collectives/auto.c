/* The "auto" algorithm estimates the others and takes the fastest. It tries them in the table's order, and a
 * later one must win by more than rounding. "nccl" is tried only on a platform with a library. */
#include <math.h>

#include "sim/tasks/collectives/script.h"

#define LEAST_GAIN 1e-9

const struct collective_algorithm *collective_choose(const struct collective *collective,
                                                     const struct platform *platform)
{
    struct collective trial = *collective;
    trial.algorithm = NULL;
    const struct collective_algorithm *best = collective_algorithm_of(&trial);
    double best_s = INFINITY;
    struct arena scratch = {0};
    for (trial.algorithm = collective_algorithms; trial.algorithm->name; trial.algorithm++) {
        const bool is_tried = trial.member_count <= trial.algorithm->most_members_tried ||
                              (platform->library && trial.algorithm->describe == describe_nccl);
        if (!is_tried || !algorithm_does(trial.algorithm, trial.kind))
            continue;
        const double time_s = collective_estimate_s(&trial, platform, &scratch);
        arena_clear(&scratch);
        if (time_s < best_s * (1 - LEAST_GAIN)) {
            best = trial.algorithm;
            best_s = time_s;
        }
    }
    arena_free(&scratch);
    return best;
}

void describe_auto(const struct collective *collective, struct script *script)
{
    collective_choose(collective, script->platform)->describe(collective, script);
}
