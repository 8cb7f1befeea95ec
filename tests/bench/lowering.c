/* make bench-lowering: the CPU time of each phase between a mapping and its replay, and the peak memory. With
 * no ARGUMENTS it runs the training steps below, each in a process of its own; or give a row's number, or
 *
 *     BLOCKS HIDDEN HEADS TENSOR PIPELINE DATA MICROBATCHES [ZERO [SEQUENCE]]   a GPT on dgx-a100
 *     PLATFORM WORKLOAD MAPPING                                                 files
 *
 * The digest is of the tasks, the dependencies and the memory: work on speed must leave it as it is. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "mapping/bound/bound.h"
#include "mapping/check/check.h"
#include "mapping/file/file.h"
#include "mapping/memory/memory.h"
#include "mapping/parallel/parallel.h"
#include "tests/support/platform_file.h"

struct training_step {
    int blocks, hidden, heads;
    int tensor, pipeline, data, microbatches;
    int zero, sequence;
    const char *shipped; /* a workload in place of the GPT, with fused attention and no recomputation */
};

static const struct training_step steps[] = {
    {128, 25600, 160, 8, 64, 6, 512}, {40, 6144, 48, 8, 1, 32, 4},
    {30, 3072, 32, 1, 1, 64, 4},      {80, 8192, 64, 8, 4, 16, 32, .shipped = "llama-3-70b"},
    {24, 2048, 16, 2, 2, 2, 8},
};

static const struct workload *step_workload(const struct training_step *step, struct arena *arena,
                                            struct error *error)
{
    const struct workload_options options = {.batch = (int64_t)step->data * step->microbatches,
                                             .attention = step->shipped ? ATTENTION_FUSED : ATTENTION_PLAIN};
    if (step->shipped)
        return workload_read(arena_printf(arena, "%s/workloads/%s.cfg", TEST_ROOT, step->shipped), &options,
                             arena, error);
    FILE *file = tmpfile();
    if (!file)
        return NULL;
    fprintf(file,
            "dtype = \"fp16\"; transformer = { layers = %d; hidden = %d; heads = %d; vocabulary = 51200; "
            "positions = 2048; head = \"loss\"; dropout = true; };\n",
            step->blocks, step->hidden, step->heads);
    fflush(file);
    const struct workload *workload =
        workload_read(arena_printf(arena, "/dev/fd/%d", fileno(file)), &options, arena, error);
    fclose(file);
    return workload;
}

static const struct mapping *step_mapping(const struct training_step *step, struct arena *arena,
                                          struct error *error)
{
    const char *size = arena_printf(arena, "gpu.count=%d", step->tensor * step->pipeline * step->data);
    const struct platform *platform =
        platform_read(TEST_ROOT "/platforms/dgx-a100.cfg", (name_list){&size, 1}, arena, error);
    const struct workload *workload = platform ? step_workload(step, arena, error) : NULL;
    if (!workload)
        return NULL;
    const struct parallel parallel = {step->data,
                                      step->tensor,
                                      step->pipeline,
                                      .recompute = step->shipped ? RECOMPUTE_NONE : RECOMPUTE_FULL,
                                      .sequence = step->sequence != 0,
                                      .zero = (enum zero)step->zero};
    struct run_settings run_settings = run_settings_default(stack_none());
    run_settings.mode = MODE_TRAINING;
    printf("%d blocks, %d x %d x %d, %d micro-batches: ", step->blocks, step->tensor, step->pipeline,
           step->data, step->microbatches);
    return parallel_expand(&parallel, &run_settings, workload, platform, (struct place){0}, arena, error);
}

static uint64_t stir(uint64_t digest, int64_t word)
{
    return (digest ^ (uint64_t)word) * UINT64_C(0x100000001B3) + (digest >> 29);
}

static uint64_t stir_task(uint64_t digest, const struct task *task)
{
    digest = stir(stir(digest, task->kind), task->block);
    if (task->kind == TASK_COMPUTE)
        return stir(stir(digest, task->compute.accelerator), (int64_t)(task->compute.time_s * 1e15));
    if (task->kind == TASK_TRANSFER)
        return stir(stir(stir(digest, task->transfer.from), task->transfer.to), task->transfer.bytes);
    for (int m = 0; task->kind == TASK_COLLECTIVE && m < task->collective.member_count; m++)
        digest = stir(stir(digest, task->collective.members[m]), task->collective.bytes);
    return digest;
}

static uint64_t digest_of(const struct lowered *lowered, const struct memory_use *uses)
{
    uint64_t digest = 0;
    EACH (task, lowered->graph->tasks)
        digest = stir_task(digest, task);
    EACH (dependency, lowered->graph->dependencies)
        digest = stir(stir(stir(digest, dependency->before), dependency->after), dependency->lag);
    for (int a = 0; a < lowered->mapping->platform->accelerator_count; a++)
        digest = stir(stir(stir(digest, uses[a].peak_bytes), uses[a].layer), uses[a].microbatches);
    return digest;
}

enum phase { PHASE_PLAN, PHASE_MEMORY, PHASE_LOWERING, PHASE_CHECKER, PHASE_BOUND, PHASE_COUNT };

struct stopwatch {
    clock_t last;
    double phase_ms[PHASE_COUNT];
};

static void lap(struct stopwatch *watch, enum phase phase)
{
    const clock_t now = clock();
    watch->phase_ms[phase] += 1e3 * (double)(now - watch->last) / CLOCKS_PER_SEC;
    watch->last = now;
}

static bool run_phases(const struct mapping *mapping, struct stopwatch *watch, bool prints,
                       struct error *error)
{
    struct arena arena = {0};
    watch->last = clock();
    const struct plan *plan = plan_create(mapping, &arena, error);
    if (!plan) {
        arena_free(&arena);
        return false;
    }
    lap(watch, PHASE_PLAN);
    const struct memory_use *uses = memory_measure(plan, &arena);
    lap(watch, PHASE_MEMORY);
    const struct lowered *lowered = plan_lower(plan, TASKS_NAMED, &arena);
    lap(watch, PHASE_LOWERING);
    const bool is_sound = lowered_check(lowered, error);
    lap(watch, PHASE_CHECKER);
    bounds_of(&(struct bound_scope){mapping->workload, mapping->platform, mapping->run_settings.mode});
    lap(watch, PHASE_BOUND);
    if (prints)
        printf("%d tasks, %d dependencies, digest %016" PRIx64 "\n", lowered->graph->tasks.count,
               lowered->graph->dependencies.count, digest_of(lowered, uses));
    arena_free(&arena);
    return is_sound;
}

/* What is quick is repeated for a fifth of a second, and the mean is given. */
static int measure(const struct mapping *mapping, struct error *error)
{
    static const char *const names[] = {"plan", "memory", "lowering", "checker", "bound"};
    struct stopwatch watch = {0};
    int runs = 0;
    for (const clock_t start = clock(); runs == 0 || clock() - start < CLOCKS_PER_SEC / 5; runs++) {
        if (!mapping || !run_phases(mapping, &watch, runs == 0, error)) {
            fprintf(stderr, "%s\n", error_message(error).text);
            return ERROR_INPUT;
        }
    }
    double all_ms = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        printf("  %s %.2f", names[phase], watch.phase_ms[phase] / runs);
        all_ms += watch.phase_ms[phase] / runs;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("  all %.2f ms, %ld MB\n", all_ms, usage.ru_maxrss / 1024);
    return 0;
}

static int measure_step(const struct training_step *step)
{
    struct arena arena = {0};
    struct error error = {0};
    const int status = measure(step_mapping(step, &arena, &error), &error);
    arena_free(&arena);
    return status;
}

static int measure_files(const char *const *paths)
{
    struct arena arena = {0};
    struct error error = {0};
    const struct platform *platform = platform_read(paths[0], (name_list){0}, &arena, &error);
    const struct workload *workload = platform ? workload_read(paths[1], NULL, &arena, &error) : NULL;
    const int status =
        measure(workload ? mapping_read(paths[2], workload, platform, &arena, &error) : NULL, &error);
    arena_free(&arena);
    return status;
}

static int measure_all(void)
{
    int status = 0;
    for (int row = 0; row < LENGTH(steps) && status == 0; row++) {
        const pid_t child = fork();
        if (child == 0)
            return measure_step(&steps[row]);
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return ERROR_SYSTEM;
    }
    return status != 0;
}

int main(int count, const char **arguments)
{
    if (count == 1)
        return measure_all();
    if (count == 4)
        return measure_files(arguments + 1);
    enum { REQUIRED = 7 };
    int sizes[REQUIRED + 2] = {0};
    bool are_sizes = count > REQUIRED && count <= LENGTH(sizes) + 1;
    for (int i = 0; i < LENGTH(sizes) && i + 1 < count; i++) {
        sizes[i] = (int)strtol(arguments[i + 1], NULL, 10);
        are_sizes = are_sizes && sizes[i] >= (i < REQUIRED);
    }
    if (count == 2 && sizes[0] >= 1 && sizes[0] <= LENGTH(steps))
        return measure_step(&steps[sizes[0] - 1]);
    if (are_sizes && sizes[7] <= ZERO_WEIGHTS)
        return measure_step(&(struct training_step){sizes[0], sizes[1], sizes[2], sizes[3], sizes[4],
                                                    sizes[5], sizes[6], sizes[7], sizes[8]});
    fputs("usage: bench-lowering [ROW | BLOCKS HIDDEN HEADS TENSOR PIPELINE DATA MICROBATCHES [ZERO "
          "[SEQUENCE]] | PLATFORM "
          "WORKLOAD MAPPING]\n",
          stderr);
    return ERROR_INPUT;
}
