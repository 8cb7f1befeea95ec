/* make bench-estimate: how well the estimate predicts and ranks what SimGrid replays. The candidates are the
 * best mapping found, with from one to twenty random moves of the local search applied. */
#include <math.h>
#include <stdio.h>

#include "mapping/search/best/initial/dynamic_program.h"
#include "mapping/search/best/local/moves.h"
#include "sim/base/workers.h"
#include "tests/support/platform_file.h"

enum { SELECTIONS = 200, MOST_MOVES = 20 };

static const char *const problems[][2] = {
    {"f1", "alexnet"},  {"f1", "vgg16"},       {"f1", "resnet34"},    {"f1", "resnet101"},
    {"f1", "wrn-50-2"}, {"h2h", "casia-surf"}, {"h2h", "facebagnet"},
};

/* Equal values share the mean of their ranks. */
static double rank_of(const double *values, int index)
{
    double rank = 0;
    for (int c = 0; c < SELECTIONS; c++)
        rank += values[c] < values[index] ? 1 : values[c] == values[index] ? 0.5 : 0;
    return rank - SELECTIONS / 2.0;
}

static void print_row(const char *const problem[2], const double *estimates_s, const double *latencies_s)
{
    double mean_error = 0;
    double worst_error = 0;
    double sums[3] = {0};
    for (int c = 0; c < SELECTIONS; c++) {
        const double error = fabs(estimates_s[c] / latencies_s[c] - 1);
        mean_error += error / SELECTIONS;
        worst_error = fmax(worst_error, error);
        sums[0] += rank_of(estimates_s, c) * rank_of(latencies_s, c);
        sums[1] += pow(rank_of(estimates_s, c), 2);
        sums[2] += pow(rank_of(latencies_s, c), 2);
    }
    printf("| %s on %s | %.1f%% | %.0f%% | %.3f |\n", problem[1], problem[0], 100 * mean_error,
           100 * worst_error, sums[0] / sqrt(sums[1] * sums[2]));
}

static void draw_selections(struct search *search, const struct mapping *best, struct selection *selections)
{
    struct subproblem *whole = subproblems_of(search).items[0];
    const struct selection start = selection_of_mapping(search->estimator, best, search->arena);
    struct solution solution = solution_unsolved(whole, whole->rules->all, &(struct pricing){start.designs});
    for (int c = 0; c < SELECTIONS; c++) {
        solution.selection = selection_copy(search->estimator, &start, search->arena);
        for (int move = 0; move <= c % MOST_MOVES; move++)
            apply_random_move(&solution, random_below(&search->random, search->graph->units.count),
                              search->arena);
        selections[c] = solution.selection;
    }
}

static bool measure(const char *const problem[2], struct arena *arena, struct error *error)
{
    const struct search_options options = {.seed = 1, .worker_count = workers_available()};
    struct search_result result;
    struct search search = {.options = &options,
                            .evaluator = evaluator_create(&options, 0, arena),
                            .random = random_seeded(1),
                            .arena = arena};
    search.platform = platform_read(arena_printf(arena, "%s/platforms/%s.cfg", TEST_ROOT, problem[0]),
                                    (name_list){0}, arena, error);
    search.workload =
        workload_read(arena_printf(arena, "%s/workloads/%s.cfg", TEST_ROOT, problem[1]), NULL, arena, error);
    if (!search.platform || !search.workload ||
        !search_run(search.workload, search.platform, &options, &result, arena, error))
        return false;
    search.graph = unit_graph_create(search.workload, result.mapping->layers, arena);
    search.estimator = estimator_create(search.graph, search.platform, MODE_INFERENCE, true, arena);

    struct selection selections[SELECTIONS];
    struct score scores[SELECTIONS];
    double estimates_s[SELECTIONS];
    double latencies_s[SELECTIONS];
    draw_selections(&search, result.mapping, selections);
    const bool ran = search_evaluate_selections(&search, selections, SELECTIONS, scores, error);
    for (int c = 0; ran && c < SELECTIONS; c++) {
        estimates_s[c] = selection_latency_s(search.estimator, &selections[c]);
        latencies_s[c] = scores[c].value;
    }
    if (ran)
        print_row(problem, estimates_s, latencies_s);
    estimator_free(search.estimator);
    evaluator_free(search.evaluator);
    return ran;
}

int main(void)
{
    struct error error = {0};
    printf("| Problem | Mean error | Worst | Rank correlation |\n|---|--:|--:|--:|\n");
    for (int p = 0; p < LENGTH(problems) && error.kind == ERROR_NONE; p++) {
        struct arena arena = {0};
        if (!measure(problems[p], &arena, &error))
            fprintf(stderr, "%s\n", error_message(&error).text);
        arena_free(&arena);
    }
    return (int)error.kind;
}
