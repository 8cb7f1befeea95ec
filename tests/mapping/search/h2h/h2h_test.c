#include "tests/mapping/problem.h"

#include "mapping/search/h2h/knapsack.h"
#include "mapping/search/search.h"
#include "tests/support/platform_file.h"

static struct search_result h2h(const struct workload *workload, const struct platform *platform)
{
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {.method = "h2h", .worker_count = 1};
    ASSERT_OK(search_run(workload, platform, &options, &result, test_arena(), &error), error);
    return result;
}

static const struct {
    const char *path;
    int64_t weights;
} published[] = {
    {TEST_ROOT "/workloads/casia-surf.cfg", 13239360},
    {TEST_ROOT "/workloads/facebagnet.cfg", 14511168},
};

TEST_LOOP(its_networks_have_the_weights_of_their_sources_and_map_on_its_platform, LENGTH(published))
{
    struct error error = {0};
    const struct workload *workload = workload_read(published[_i].path, NULL, test_arena(), &error);
    ASSERT_OK(workload, error);
    ck_assert_int_eq(workload->mac_weights, published[_i].weights);
    const struct platform *platform =
        platform_read(TEST_ROOT "/platforms/h2h.cfg", (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    const struct mapping *mapping = h2h(workload, platform).mapping;
    ck_assert_int_ge(mapping->sets.count, 3); /* the three branches run at once */
}

/* From the authors' code at 1 Gbit/s. It ran as published for CNN-LSTM. For the others, it had the faults
 * mended that docs/internals/search.md lists. */
static const struct {
    const char *name;
    double steps_ms[MOST_OWN_STEPS], energy_j;
} authors[] = {
    {"cnn-lstm", {678.227, 342.870, 82.823, 81.179}, 3.478},
    {"casia-surf", {1141.418, 767.414, 644.583, 354.613}, 24.812},
    {"facebag", {915.400, 205.226, 188.307, 139.510}, 5.471},
};

TEST_LOOP(its_own_figures_are_those_of_its_authors_code, LENGTH(authors))
{
    struct error error = {0};
    const struct workload *workload =
        workload_read(arena_printf(test_arena(), "%s/workloads/%s.cfg", TEST_ROOT, authors[_i].name),
                      &(struct workload_options){.dtype = "fp32"}, test_arena(), &error);
    ASSERT_OK(workload, error);
    const struct own_figures own = h2h(workload, shipped_platform("h2h-pool")).own;
    ck_assert_int_eq(own.step_count, MOST_OWN_STEPS);
    for (int step = 0; step < own.step_count; step++)
        ck_assert_double_eq_tol(own.steps_s[step] * 1e3, authors[_i].steps_ms[step], 1e-3);
    ck_assert_double_eq_tol(own.energy_j, authors[_i].energy_j, 1e-3);
}

TEST(its_other_models_have_the_weights_of_their_source)
{
    ck_assert_int_eq(shipped_workload("facebag")->mac_weights, 24738294);
    ck_assert_int_eq(shipped_workload("vlocnet")->mac_weights, 191982144);
    ck_assert_int_eq(shipped_workload("vfs")->mac_weights, 365666360);
    ck_assert_int_eq(shipped_workload("mocap")->mac_weights, 4068640);
}

TEST(by_computation_alone_all_goes_through_the_host)
{
    /* Each layer moves 4,608 B of weights, 4 x 32,768 in and 32,768 out at 250 MB/s, and computes. */
    const struct search_result result = search_of(
        problem_workload(TWO_CONVS), problem_platform(UNITS(1, "1GB") HOST),
        (struct search_options){"h2h", .without = {[FEATURE_LOCALITY] = true, [FEATURE_RESIDENCE] = true}});
    ck_assert_int_eq(result.own.step_count, 2);
    ASSERT_NEAR(result.own.steps_s[1], 2 * (168448 / 250e6 + 2.359296e-3));
    ck_assert_int_eq(result.mapping->layers[1].sharding.weights, WEIGHTS_STREAMED);
    ck_assert_int_eq(result.mapping->layers[1].sharding.activations, ACTIVATIONS_SPILLED);
}

TEST(the_knapsack_beats_taking_the_largest_first)
{
    const bool *taken = knapsack_fill((int64_t[]){60, 50, 0, 50, 30}, 5, 105, test_arena());
    ck_assert(!taken[0] && taken[1] && taken[2] && taken[3] && !taken[4]);
}

#define MEASURED(name, from, time) \
    "{ name = '" name "'; op = 'measured'; from = " from "; forward = '" time "'; output = 0; },"

TEST(branches_run_at_once_and_a_join_waits_for_the_longest)
{
    const struct search_result result =
        h2h(problem_workload(NETWORK("[1, 4]", MEASURED("short", "'x'", "1ms") MEASURED("long", "'x'", "5ms")
                                                   MEASURED("join", "['short', 'long']", "2ms"))),
            problem_platform(FULL(2)));
    ASSERT_NEAR(result.metrics.latency_s, 7e-3);
    ASSERT_NEAR(result.estimate_s, 7e-3);
}

/* The 3 x 3 layer is faster on a0, in 36,864 cycles against at least 165,888; the 1 x 1 on a1, in 21,952
 * against 36,864. */
#define UNLIKE(bandwidth)                                                                                   \
    "designs = ({ name = 'w'; model = 'winograd'; }, { name = 's'; model = 'superlip'; out_channels = 16; " \
    "in_channels = 32; });\naccelerators = ({ name = 'a0'; memory = '1GB'; design = 'w'; },"                \
    "{ name = 'a1'; memory = '1GB'; design = 's'; }); host = 'cpu';\n"                                      \
    "links = ({ ends = ['a[0-1]', 'cpu']; bandwidth = '" bandwidth "'; });"
#define MIXED                                                                                  \
    NETWORK("[1, 64, 48, 48]", "{ name = 'c1'; op = 'conv'; out = 64; kernel = 3; pad = 1; }," \
                               "{ name = 'c2'; op = 'conv'; out = 64; kernel = 1; }")

TEST(a_layer_joins_its_neighbour_only_if_the_transfer_costs_more_than_it_gains)
{
    ck_assert_int_eq(h2h(problem_workload(MIXED), problem_platform(UNLIKE("1000GB/s"))).mapping->sets.count,
                     2);
    ck_assert_int_eq(h2h(problem_workload(MIXED), problem_platform(UNLIKE("1MB/s"))).mapping->sets.count, 1);
}

TEST(weights_beyond_half_the_memory_are_streamed)
{
    /* 12,000, 9,600 and 8,000 B of weights, and room for 18,000: the last two fill most. */
    const struct mapping *mapping =
        h2h(problem_workload(NETWORK("[1, 100]", "{ name = 'l1'; op = 'linear'; out = 60; },"
                                                 "{ name = 'l2'; op = 'linear'; out = 80; },"
                                                 "{ name = 'l3'; op = 'linear'; out = 50; }")),
            problem_platform(UNITS(1, "36kB") HOST))
            .mapping;
    for (int l = 0; l < 3; l++)
        ck_assert_int_eq(mapping->layers[l].sharding.weights, l == 0 ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT);
}

TEST_LOOP(it_cuts_no_layer_on_any_platform, 20)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct search_result result = h2h(workload, random_platform(&random));
    for (int l = 0; l < workload->layers.count; l++)
        ck_assert_int_eq(sharding_size(&result.mapping->layers[l].sharding), 1);
    ASSERT_NEAR(evaluation_of(result.mapping).timeline.latency_s, result.metrics.latency_s);
}
