#include "tests/mapping/problem.h"

#include "mapping/estimate/estimate.h"
#include "mapping/search/search.h"
#include "sim/platform/clusters.h"
#include "tests/mapping/search/small_problem.h"

#define HEAVY NETWORK("[1, 256, 4, 4]", "{ name = 'c1'; op = 'conv'; out = 256; kernel = 1; }")
#define PAIR(memory, bandwidth) \
    UNITS(2, memory) "links = ({ ends = ['a0', 'a1']; bandwidth = '" bandwidth "'; latency = '10us'; });"

static double estimate_s(const struct mapping *mapping)
{
    const struct unit_graph *graph = unit_graph_create(mapping->workload, mapping->layers, test_arena());
    struct estimator *estimator =
        estimator_create(graph, mapping->platform, MODE_INFERENCE, mapping->overlap, test_arena());
    const struct selection selection = selection_of_mapping(estimator, mapping, test_arena());
    const double latency_s = selection_latency_s(estimator, &selection);
    estimator_free(estimator);
    return latency_s;
}

#define PAIRED(first, second) ONE_SET("a[0-3]", "{ name = 'c1'; " first " }, { name = 'c2'; " second " }")

static const char *const lockstep[] = {
    PAIRED("es = { Cout = 4; };", "es = { Cout = 4; };"),
    PAIRED("es = { Cout = 4; };", "es = { Cin = 4; };"),
    PAIRED("es = { H = 2; };", "es = { Cin = 2; }; reduce = 'reduce-scatter';"),
    "overlap = false;" PAIRED("es = { Cout = 4; };", "es = { H = 2; W = 2; }; ss = 'Cout';"),
};

TEST_LOOP(the_estimate_is_exact_where_all_move_in_step, LENGTH(lockstep))
{
    const struct evaluation evaluation = problem_evaluate(STAR(4), TWO_CONVS, lockstep[_i]);
    ASSERT_NEAR(estimate_s(evaluation.mapping), evaluation.timeline.latency_s);
}

TEST(the_estimate_pays_the_costs_of_a_collective_library)
{
    const struct evaluation plain = problem_evaluate(STAR(4), TWO_CONVS, lockstep[1]);
    const struct evaluation costly =
        problem_evaluate(STAR(4) "collectives = { launch = '1ms'; };", TWO_CONVS, lockstep[1]);
    ASSERT_NEAR(costly.timeline.latency_s, plain.timeline.latency_s + 1e-3);
    ASSERT_NEAR(estimate_s(costly.mapping), costly.timeline.latency_s);
}

TEST(the_groups_of_f1_appear_when_the_host_links_go)
{
    int_list sizes = {0};
    const cluster_list clusters = platform_clusters(shipped_platform("f1"), test_arena());
    EACH (cluster, clusters)
        if (cluster->is_group && cluster->accelerators.count > 1)
            PUSH(test_arena(), &sizes, cluster->accelerators.count);
    ck_assert(int_lists_equal(sizes, (int_list){(int[]){8, 4, 4}, 3}));
    ck_assert_int_eq(clusters.count, 15);
}

TEST(the_baseline_gives_each_group_half_the_layers_cut_along_their_longest_dimensions)
{
    const struct workload *workload = shipped_workload("vgg16");
    const struct mapping *mapping =
        search_of(workload, shipped_platform("f1"), (struct search_options){"baseline"}).mapping;
    int layers_in[2] = {0, 0};
    for (int l = 0; l < workload->layers.count; l++)
        if (mapping->layers[l].set != NONE)
            layers_in[mapping->layers[l].set]++;
    ck_assert_int_eq(layers_in[0], 8);
    ck_assert_int_eq(layers_in[1], 8);
    ck_assert(int_lists_equal(mapping->sets.items[1], (int_list){(int[]){4, 5, 6, 7}, 4}));
    ck_assert_str_eq(sharding_text(&workload->layers.items[0], &mapping->layers[0].sharding, test_arena()),
                     "H/2 W/2");
}

TEST(mars_keeps_to_one_accelerator_when_no_split_pays)
{
    const struct search_result result = search_of(
        problem_workload(TWO_CONVS), problem_platform(PAIR("1GB", "1kB/s")), (struct search_options){"mars"});
    ASSERT_NEAR(result.metrics.latency_s, 2 * 2359296e-9);
}

TEST(mars_cuts_until_the_weights_fit)
{
    const struct search_result result = search_of(
        problem_workload(HEAVY), problem_platform(PAIR("100kB", "1GB/s")), (struct search_options){"mars"});
    ck_assert(isinf(result.baseline_s));
    ASSERT_NEAR(result.metrics.latency_s, 524.288e-6);
}

TEST(a_search_that_finds_no_fit_says_what_the_nearest_needed)
{
    struct error error = {0};
    struct search_result result;
    ck_assert(!search_run(problem_workload(HEAVY), problem_platform(PAIR("10kB", "1GB/s")),
                          &(struct search_options){.worker_count = 1, .without[FEATURE_TILES] = true},
                          &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    /* Half the weights, and 12,288 B of one whole map and half of the other. */
    ASSERT_CONTAINS(message_of(&error), "needs 77,824 bytes");
}

TEST(mars_beats_the_baseline_and_repeats_at_any_number_of_workers)
{
    const struct search_result one = search_of(shipped_workload("alexnet"), shipped_platform("f1"),
                                               (struct search_options){"mars", 7, 72, 1});
    const struct search_result two = search_of(shipped_workload("alexnet"), shipped_platform("f1"),
                                               (struct search_options){"mars", 7, 72, 2});
    ck_assert_double_lt(one.metrics.latency_s, 0.8 * one.baseline_s);
    ck_assert_double_eq(one.metrics.latency_s, two.metrics.latency_s);
    ck_assert_int_eq(one.evaluations, 72);
    ck_assert_int_eq(one.simulations, two.simulations);
    ck_assert_double_eq(evaluation_of(one.mapping).timeline.latency_s, one.metrics.latency_s);
}

TEST(a_search_stopped_at_once_still_has_a_mapping)
{
    const volatile sig_atomic_t stop = 1;
    const struct search_result result = search_of(shipped_workload("alexnet"), shipped_platform("f1"),
                                                  (struct search_options){.monitor.stop = &stop});
    ck_assert(result.interrupted);
    ck_assert_double_eq(result.metrics.latency_s, result.baseline_s);
}

static void assert_maps(const struct workload *workload, const struct platform *platform,
                        struct search_options options)
{
    const struct search_result result = search_of(workload, platform, options);
    const struct evaluation evaluation = evaluation_of(result.mapping);
    ck_assert_str_eq(result.method, options.method);
    ck_assert_int_eq(result.mapping->run_settings.mode, options.trains ? MODE_TRAINING : MODE_INFERENCE);
    ck_assert_double_eq(evaluation.timeline.latency_s, result.metrics.latency_s);
    ck_assert_double_le(evaluation.metrics.lower_bound_s, result.metrics.latency_s * (1 + 1e-9));
}

/* Every method of the table runs for each goal that it serves. One that proves its result by bounds gets a
 * problem that it can finish. */
TEST_LOOP(every_method_maps_random_problems, 10)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct platform *platform = random_platform(&random);
    struct small_problem small;
    do
        small = small_problem_draw((uint64_t)random_below(&random, 1000), test_arena());
    while (problem_platform(small.platform)->accelerator_count > 2);
    const struct search_options goals[] = {{0}, {.objective = "throughput"}, {.trains = true}};
    for (int m = 0; search_method_at(m); m++) {
        int goals_served = 0;
        for (int g = 0; g < LENGTH(goals); g++) {
            struct search_options options = goals[g];
            options.method = search_method_at(m)->name;
            options.seed = 1;
            if (!search_check(workload, &options, &(struct error){0}))
                continue;
            goals_served++;
            if (search_method_at(m)->prunes_by_bounds) {
                assert_maps(problem_workload(small.workload), problem_platform(small.platform), options);
                continue;
            }
            options.budget = 120;
            const bool needs_one_design = strcmp(options.method, "megatron") == 0;
            assert_maps(workload, needs_one_design ? problem_platform(STAR(4)) : platform, options);
        }
        ck_assert_int_gt(goals_served, 0);
    }
}

/* The steps of an LSTM cannot run side by side. A mapping that cuts them all the same, which no file could
 * state, is faster than any sound one, so the search would return it if the checker did not stop it. */
TEST(a_faulty_graph_that_would_win_fails_the_search)
{
    struct mapping *start =
        problem_mapping(FULL(2), NETWORK("[1, 8, 64]", "{ name = 'r'; op = 'lstm'; hidden = 64; }"),
                        ONE_SET("a[0-1]", "{ name = 'r'; }"));
    struct sharding *sharding = &start->layers[0].sharding;
    sharding->cuts[sharding->cut_count++] =
        (struct cut){layer_find_dimension(start->workload->layers.items, "S"), 2};
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {.budget = 1, .worker_count = 1, .start = start};
    ck_assert(!search_run(start->workload, start->platform, &options, &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_SYSTEM);
    ASSERT_CONTAINS(error.cause, "cuts a sequential dimension");
}

/* Leaves the latency unknown, as a platform without power figures leaves the energy. */
static bool time_nothing(const void *context, const struct mapping *mapping, const struct task_graph *graph,
                         double *latency_s, struct arena *arena, struct error *error)
{
    (void)context, (void)mapping, (void)graph, (void)arena, (void)error;
    *latency_s = NAN;
    return true;
}

TEST(an_objective_whose_figure_is_unknown_fails_the_search)
{
    struct error error = {0};
    struct search_result result;
    const struct search_options options = {.worker_count = 1, .timer = {time_nothing}};
    ck_assert(!search_run(problem_workload(TWO_CONVS), problem_platform(FULL(2)), &options, &result,
                          test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(error.cause, "ranks by latency_s, which is unknown");
    ck_assert(
        !search_check(problem_workload(TWO_CONVS), &(struct search_options){.objective = "beauty"}, &error));
    ASSERT_CONTAINS(error.cause, "there is no objective");
}

TEST(pins_for_training_are_refused_at_their_place)
{
    const struct mapping *pinned = problem_mapping(STAR(2), NETWORK("[2, 16, 8, 8]", CONV("c1")),
                                                   "mode = 'training';" ONE_SET("a0", "{ name = '*'; }"));
    struct error error = {0};
    ck_assert(
        !search_check(pinned->workload, &(struct search_options){.pins = &(struct pins){pinned}}, &error));
    ASSERT_CONTAINS(message_of(&error), "test.cfg:1: --pin takes a mapping for inference");
}
