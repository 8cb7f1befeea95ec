/* make bench-plans: the estimate of plans in the short form against their replay, and the plan that
 * `megatron` finds against the best of all. With any argument it prints every plan. */
#include <math.h>
#include <stdio.h>

#include "mapping/search/megatron/enumerate.h"
#include "mapping/search/method.h"
#include "sim/base/workers.h"

/* Of the best estimate: more than any estimate here is too high by. */
static const double reach = 1.3;

static const struct problem {
    const char *workload, *size;
    int64_t batch;
} problems[] = {
    {TEST_ROOT "/workloads/gpt2.cfg", "gpu.count=8", 16},
    {TEST_ROOT "/workloads/llama-3-8b.cfg", "gpu.count=16", 8},
};

struct errors {
    int count;
    double time, worst_time, memory;
};

static void compare(const struct estimated_plan *plan, const struct verdict *verdict, struct errors *errors)
{
    const double error = fabs(plan->estimate.step_s / verdict->latency_s - 1);
    errors->count++;
    errors->time += error;
    errors->worst_time = fmax(errors->worst_time, error);
    errors->memory += fabs((double)plan->estimate.peak_bytes / (double)verdict->peak_bytes - 1);
}

static bool measure(const struct workload *workload, const struct platform *platform, bool prints_all,
                    struct arena *arena, struct error *error)
{
    const struct search_options options = {
        .method = "megatron", .trains = true, .worker_count = workers_available()};
    struct run_settings run_settings = run_settings_default();
    run_settings.mode = MODE_TRAINING;
    const estimated_plans plans =
        plans_enumerate(workload, platform, &run_settings, platform->designs.items, NULL, reach, arena);
    struct search_result found;
    struct search_result best = {.latency_s = INFINITY};
    struct judge judge = {&options, &best, arena};
    struct errors errors = {0};
    struct arena scratch = {0};
    EACH (plan, plans) {
        arena_clear(&scratch);
        struct entrant entrant = {parallel_expand(&plan->parallel, &run_settings, workload, platform,
                                                  (struct place){0}, &scratch, error)};
        if (!entrant.mapping || !judge_replay(&judge, &entrant, 1, error))
            return false;
        if (isfinite(entrant.verdict.latency_s))
            compare(plan, &entrant.verdict, &errors);
        if (prints_all)
            printf("%g s, estimated %g; %g B, estimated %g: %s\n", entrant.verdict.latency_s,
                   plan->estimate.step_s, (double)entrant.verdict.peak_bytes,
                   (double)plan->estimate.peak_bytes, parallel_text(&plan->parallel, arena));
    }
    arena_free(&scratch);
    arena_free(&judge.best_arena);
    if (!search_run(workload, platform, &options, &found, arena, error))
        return false;
    printf("| %s, batch %d, %d GPUs | %d | %.1f%% | %.0f%% | %.1f%% | %.3f |\n", workload->name,
           (int)workload->batch, platform->accelerator_count, errors.count, 100 * errors.time / errors.count,
           100 * errors.worst_time, 100 * errors.memory / errors.count, found.latency_s / best.latency_s);
    return true;
}

int main(int argument_count, char **arguments)
{
    (void)arguments;
    puts("| On `dgx-a100` | Plans | Time: mean error | Worst | Memory: mean error | Found / best "
         "|\n|---|--:|--:|--:|--:|--:|");
    for (const struct problem *problem = problems; problem < problems + LENGTH(problems); problem++) {
        struct arena arena = {0};
        struct error error;
        const struct platform *platform =
            platform_read(TEST_ROOT "/platforms/dgx-a100.cfg",
                          (name_list){(const char *[]){problem->size}, 1}, &arena, &error);
        const struct workload *workload =
            platform
                ? workload_read(problem->workload, &(struct workload_options){problem->batch}, &arena, &error)
                : NULL;
        if (!workload || !measure(workload, platform, argument_count > 1, &arena, &error)) {
            fprintf(stderr, "%s\n", error_message(&error).text);
            return (int)error.kind;
        }
        arena_free(&arena);
    }
    return 0;
}
