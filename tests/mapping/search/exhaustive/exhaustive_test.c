#include "tests/mapping/problem.h"

#include "mapping/bound/bound.h"
#include "mapping/search/exhaustive/graph_bound.h"
#include "mapping/search/exhaustive/prefix_bound.h"
#include "mapping/search/exhaustive/symmetry.h"
#include "tests/mapping/search/small_problem.h"

static struct search_result search_with(const char *method, const char *platform, const char *workload)
{
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {.method = method, .seed = 1, .worker_count = 1};
    ASSERT_OK(search_run(problem_workload(workload), problem_platform(platform), &options, &result,
                         test_arena(), &error),
              error);
    return result;
}

#define LINEAR(name) "{ name = '" name "'; op = 'linear'; out = 1000; }"
#define TWO_LINEARS NETWORK("[1, 1000]", LINEAR("l1") "," LINEAR("l2"))

TEST(it_covers_its_space_and_finds_the_optimum)
{
    /* A layer is whole on either of two; or in either order Cout/2, alone or with ss Cin, or Cin/2 with
     * either reduction: 10 ways. With Cout/2 twice and ss Cin on the second, each starts on the half that it
     * made while the other half travels, so both are always busy: 2,000,000 MACs on two. */
    const struct search_result result = search_with("exhaustive", FULL(2), TWO_LINEARS);
    ck_assert_int_eq(result.evaluations, 100);
    ASSERT_NEAR(result.metrics.latency_s, 1e-3);
}

TEST(a_problem_over_the_budget_is_refused_with_its_size)
{
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {.method = "exhaustive", .budget = 99, .worker_count = 1};
    ck_assert(!search_run(problem_workload(TWO_LINEARS), problem_platform(FULL(2)), &options, &result,
                          test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), "1.00e2 mappings, more than the budget; write --budget 100");
    ck_assert_ptr_eq(strstr(error.remedy, "write "), error.remedy);
}

/* What it skips is safe to skip only if this holds. */
TEST_LOOP(no_bound_is_above_a_replay, 40)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct small_problem problem = small_problem_draw((uint64_t)_i, test_arena());
    const struct workload *workload = problem_workload(problem.workload);
    const struct platform *platform = problem_platform(problem.platform);
    struct error error = {0};
    struct search_options options = {0};
    const struct search search = {workload,
                                  platform,
                                  &options,
                                  unit_graph_create(workload, NULL, test_arena()),
                                  .evaluator = evaluator_create(&options, INT64_MAX, test_arena()),
                                  .arena = test_arena()};
    struct space space;
    ASSERT_OK(space_create(&search, &space, &error), error);
    struct prefix *prefix = prefix_create(&search, &space);
    const int *designs = random_mapping(&random, workload, platform)->designs;
    prefix_restart(prefix, designs);
    for (int draw = 0; draw < 4; draw++) {
        struct mapping *mapping = mapping_create(workload, platform, test_arena());
        mapping->designs = COPY_ARRAY(test_arena(), int, designs, platform->accelerator_count);
        double bound_s = 0;
        for (int u = 0; u < search.graph->units.count; u++) {
            const int index = random_below(&random, space.units[u].options.count);
            const struct option *option = &space.units[u].options.items[index];
            mapping_assign(mapping, unit_head(search.graph, u), option->accelerators,
                           &space.units[u].shardings.items[option->sharding], test_arena());
            bound_s = fmax(bound_s, prefix_extend(prefix, u, index, INFINITY));
        }
        const struct evaluation evaluation = evaluation_of(mapping);
        ck_assert_double_le(bound_s, evaluation.timeline.latency_s * (1 + 1e-9));
        ck_assert_double_le(graph_bound_s(evaluation.lowered->graph, platform, test_arena()),
                            evaluation.timeline.latency_s * (1 + 1e-9));
    }
}

TEST(only_accelerators_with_the_same_routes_are_symmetric)
{
    const struct platform *line =
        problem_platform(UNITS(3, "1GB") "links = ({ ends = ['a0', 'a1']; bandwidth = '1GB/s'; }, { ends = "
                                         "['a1', 'a2']; bandwidth = '1GB/s'; });");
    ck_assert_mem_eq(platform_symmetry_classes(line, test_arena()), ((int[]){NONE, NONE, 0}),
                     3 * sizeof(int));
    ck_assert_mem_eq(platform_symmetry_classes(problem_platform(STAR(3) HOST), test_arena()),
                     ((int[]){NONE, 0, 1}), 3 * sizeof(int));
}

/* The seeds from 128 on need a perturbation: moves alone do not lead from an initial mapping to the
 * optimum. */
static const int quick_seeds[] = {0, 3, 128, 131, 171};

TEST_LOOP(best_is_within_a_hundredth_of_it_and_the_bound_below_both, LENGTH(quick_seeds))
{
    const struct small_problem problem = small_problem_draw((uint64_t)quick_seeds[_i], test_arena());
    const struct search_result best = search_with("best", problem.platform, problem.workload);
    const double exhaustive_s =
        search_with("exhaustive", problem.platform, problem.workload).metrics.latency_s;
    ck_assert_double_le(best.metrics.latency_s, 1.01 * exhaustive_s);
    ck_assert_double_le(untiled_bound_s(best.mapping->workload, best.mapping->platform),
                        fmin(best.metrics.latency_s, exhaustive_s) * (1 + 1e-9));
}
