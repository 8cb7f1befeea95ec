/* make bench-plans: compares the estimates of parallel configurations with their replays, and the one that
 * `megatron` finds with the best of all. With any argument it prints every configuration. */
#include <math.h>
#include <stdio.h>

#include "mapping/search/megatron/enumerate.h"
#include "mapping/search/method.h"
#include "sim/base/workers.h"
#include "tests/support/platform_file.h"

/* Of the best estimate: more than any estimate here is too high by. */
static const double tolerance = 1.3;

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

static void compare(const struct estimated_config *config, const struct score *score, struct errors *errors)
{
    const double error = fabs(config->estimate.step_s / score->value - 1);
    errors->count++;
    errors->time += error;
    errors->worst_time = fmax(errors->worst_time, error);
    errors->memory +=
        fabs((double)config->estimate.peak_bytes / (double)score->metrics.peak_memory_bytes - 1);
}

static bool measure(const struct workload *workload, const struct platform *platform, bool prints_all,
                    struct arena *arena, struct error *error)
{
    const struct search_options options = {
        .method = "megatron", .trains = true, .worker_count = workers_available()};
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.mode = MODE_TRAINING;
    const config_list configs =
        configs_enumerate(workload, platform, &run_settings, platform->designs.items, NULL, tolerance, arena);
    struct search_result found;
    struct evaluator *evaluator = evaluator_create(&options, 0, arena);
    struct errors errors = {0};
    struct arena scratch = {0};
    EACH (config, configs) {
        arena_clear(&scratch);
        struct candidate candidate = {parallel_expand(&config->parallel, &run_settings, workload, platform,
                                                      (struct place){0}, &scratch, error)};
        if (!candidate.mapping || !evaluator_run(evaluator, &candidate, 1, error))
            return false;
        if (isfinite(candidate.score.value))
            compare(config, &candidate.score, &errors);
        if (prints_all)
            printf("%g s, estimated %g; %g B, estimated %g: %s\n", candidate.score.value,
                   config->estimate.step_s, (double)candidate.score.metrics.peak_memory_bytes,
                   (double)config->estimate.peak_bytes, parallel_text(&config->parallel, arena));
    }
    arena_free(&scratch);
    const double best_s = evaluator_best(evaluator)->score.value;
    evaluator_free(evaluator);
    if (!search_run(workload, platform, &options, &found, arena, error))
        return false;
    printf("| %s, batch %d, %d GPUs | %d | %.1f%% | %.0f%% | %.1f%% | %.3f |\n", workload->name,
           (int)workload->batch, platform->accelerator_count, errors.count, 100 * errors.time / errors.count,
           100 * errors.worst_time, 100 * errors.memory / errors.count, found.metrics.latency_s / best_s);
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
