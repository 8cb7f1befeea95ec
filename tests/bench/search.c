/* How often `best` finds what exhaustive search finds, on seeded small problems.
 *
 *     bench-search               seeds 0 to 199
 *     bench-search SEED FOLDER   one problem; writes its files, and both methods' mappings, into FOLDER
 *
 * Exits 1 if fewer than 98% are within 1%, or if the lower bound is ever above a latency. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mapping/bound/bound.h"
#include "mapping/file/file.h"
#include "sim/base/workers.h"
#include "sim/io/file.h"
#include "tests/mapping/search/small_problem.h"

enum { PROBLEM_COUNT = 200 };

struct outcome {
    double best_s, exhaustive_s, bound_s;
    int64_t size, replays;
};

static bool save(const char *folder, const char *name, const char *text, struct arena *arena,
                 struct error *error)
{
    return !folder ||
           file_replace(arena_printf(arena, "%s/%s.cfg", folder, name), text, (int64_t)strlen(text), error);
}

static bool solve(uint64_t seed, const char *folder, struct outcome *outcome, struct arena *arena,
                  struct error *error)
{
    const struct small_problem problem = small_problem_draw(seed, arena);
    if (!save(folder, "platform", problem.platform, arena, error) ||
        !save(folder, "workload", problem.workload, arena, error))
        return false;
    const struct setting *machine = setting_read_text(problem.platform, "platform.cfg", arena, error);
    const struct setting *network = setting_read_text(problem.workload, "workload.cfg", arena, error);
    const struct platform *platform =
        machine ? platform_from_settings(machine, (name_list){0}, arena, error) : NULL;
    const struct workload *workload = network ? workload_from_settings(network, NULL, arena, error) : NULL;
    if (!platform || !workload)
        return false;
    const struct search_options options[] = {
        {"best", .seed = 1, .worker_count = 1},
        {"exhaustive", .budget = INT64_MAX, .worker_count = 1, .without = {[FEATURE_SS] = problem.is_large}}};
    struct search_result results[LENGTH(options)];
    for (int m = 0; m < LENGTH(options); m++)
        if (!search_run(workload, platform, &options[m], &results[m], arena, error) ||
            !save(folder, options[m].method,
                  setting_format(mapping_to_settings(results[m].mapping, arena), arena), arena, error))
            return false;
    *outcome = (struct outcome){results[0].metrics.latency_s, results[1].metrics.latency_s,
                                bounds_of(&(struct bound_scope){workload, platform}).untiled_s,
                                results[1].evaluations, results[1].simulations};
    return true;
}

static bool solve_item(void *context, int item, struct message *message, struct arena *arena,
                       struct error *error)
{
    (void)context;
    struct outcome *outcome = NEW(arena, struct outcome);
    *message = (struct message){outcome, sizeof *outcome};
    return solve((uint64_t)item, NULL, outcome, arena, error);
}

static bool show_progress(void *context, int item, const struct worker_result *result, struct error *error)
{
    if (result->error)
        return FAIL(error, ERROR_SYSTEM, "seed %d: %s", item, error_message(result->error).text);
    int *done = context;
    if (++*done % 20 == 0)
        fprintf(stderr, "%d of %d\n", *done, PROBLEM_COUNT);
    return true;
}

static void print_outcome(uint64_t seed, const struct outcome *outcome, struct arena *arena)
{
    printf("seed %llu: best %.4g s, exhaustive %.4g s (%+.1f%%), bound %.4g s; %.1e mappings, %lld replayed; "
           "%s\n",
           (unsigned long long)seed, outcome->best_s, outcome->exhaustive_s,
           100 * (outcome->best_s / outcome->exhaustive_s - 1), outcome->bound_s, (double)outcome->size,
           (long long)outcome->replays, small_problem_draw(seed, arena).summary);
}

static bool run_all(struct arena *arena, struct error *error)
{
    int done = 0;
    const struct worker_batch batch = {PROBLEM_COUNT, workers_available(), &done, solve_item, show_progress};
    const struct worker_result *results = workers_run(&batch, arena, error);
    if (!results)
        return false;
    int near = 0;
    int better = 0;
    int bounds_above = 0;
    for (int seed = 0; seed < PROBLEM_COUNT; seed++) {
        const struct outcome *outcome = results[seed].message.bytes;
        const bool is_near = outcome->best_s <= 1.01 * outcome->exhaustive_s;
        const double bound_s = outcome->bound_s * (1 - 1e-9);
        const bool is_above = bound_s > outcome->best_s || bound_s > outcome->exhaustive_s;
        near += is_near;
        better += outcome->best_s < 0.99 * outcome->exhaustive_s;
        bounds_above += is_above;
        if (!is_near || is_above)
            print_outcome((uint64_t)seed, outcome, arena);
    }
    printf("best is within 1%% of exhaustive, or better, on %d of %d (%.1f%%), and over 1%% better on %d\n"
           "the bound is above a latency on %d\n",
           near, PROBLEM_COUNT, 100.0 * near / PROBLEM_COUNT, better, bounds_above);
    return (100 * near >= 98 * PROBLEM_COUNT && bounds_above == 0) ||
           FAIL(error, ERROR_NO_ANSWER, "the aim is 98%%, and no bound above a latency");
}

static bool run_one(int count, char **arguments, struct arena *arena, struct error *error)
{
    char *end = NULL;
    const uint64_t seed = strtoull(arguments[1], &end, 10);
    if (count != 3 || end == arguments[1] || *end)
        return FAIL(error, ERROR_INPUT, "usage: bench-search [SEED FOLDER]");
    struct outcome outcome;
    if (!solve(seed, arguments[2], &outcome, arena, error))
        return false;
    print_outcome(seed, &outcome, arena);
    return true;
}

int main(int count, char **arguments)
{
    struct arena arena = {0};
    struct error error = {0};
    const bool ran = count == 1 ? run_all(&arena, &error) : run_one(count, arguments, &arena, &error);
    if (!ran)
        fprintf(stderr, "%s\n", error_message(&error).text);
    arena_free(&arena);
    return ran ? 0 : (int)error.kind;
}
