#include "tests/mapping/problem.h"

#include "mapping/file/file.h"
#include "mapping/search/best/options/forks.h"
#include "mapping/search/best/options/packing.h"
#include "mapping/search/cuts.h"

static const double conv_s = 2359296e-9;

#define BRANCH(name) "{ name = '" name "'; op = 'measured'; from = 'x'; forward = '1ms'; output = 0; }"
#define THREE_BRANCHES                          \
    NETWORK(                                    \
        "[1, 1]",                               \
        BRANCH("p") "," BRANCH("q") "," BRANCH( \
            "r") ", { name = 'j'; op = 'measured'; from = ['p', 'q', 'r']; forward = '1ms'; output = 0; }")

static struct search_result best(const char *platform, const char *workload, struct search_options options)
{
    options.budget = options.budget ? options.budget : 300;
    return search_of(problem_workload(workload), problem_platform(platform), options);
}

/* A random graph whose units are series-parallel: each step reads the last and, at most, the one before
 * that. */
static const struct workload *ladder(struct random *random)
{
    const char *layers = CONV("s0") "," CONV("s1");
    for (int step = 2; step < 4; step++) {
        const int channels = random_between(random, 0, 1);
        layers =
            channels
                ? arena_printf(test_arena(), "%s, { name = 's%d'; op = 'conv'; out = 16; kernel = 1; }",
                               layers, step)
                : arena_printf(test_arena(),
                               "%s, " CONV("c%d") ", { name = 's%d'; op = 'add'; from = ['c%d', 's%d']; }",
                               layers, step, step, step, step - 2);
    }
    return problem_workload(arena_printf(test_arena(), NETWORK("[1, 16, 8, 8]", "%s"), layers));
}

static double brute_force_s(const struct search *search, const struct unit_options **options,
                            const struct pricing *pricing, const struct choice **choices, int unit)
{
    double time_s = 0;
    if (unit == search->graph->units.count) {
        EACH (edge, search->graph->edges)
            time_s += edge_time_s(search->estimator, edge, choices[edge->from], choices[edge->to]);
        return time_s;
    }
    time_s = INFINITY;
    EACH (choice, options[unit]->choices) {
        choices[unit] = *choice;
        time_s = fmin(time_s, choice_cost_s(search, unit, *choice, pricing) +
                                  brute_force_s(search, options, pricing, choices, unit + 1));
    }
    return time_s;
}

TEST_LOOP(the_solver_equals_brute_force_on_series_parallel_graphs, 20)
{
    struct search search = {.random = random_seeded((uint64_t)_i), .arena = test_arena()};
    search.workload = ladder(&search.random);
    search.platform = random_platform(&search.random);
    search.graph = unit_graph_create(search.workload, NULL, test_arena());
    search.estimator = estimator_create(search.graph, search.platform, MODE_INFERENCE, true, test_arena());
    struct solver *solver = solver_create(&search, false);
    const struct unit_options *options[4];
    for (int unit = 0; unit < LENGTH(options); unit++) {
        choice_list choices = {0};
        for (int first = 0; first < 2; first++) {
            const int set = estimator_add_set(search.estimator, (int_list){(int[]){first, 1 - first}, 2});
            const sharding_list even = even_shardings(unit_layer(search.graph, unit), 2, test_arena());
            EACH (sharding, even)
                PUSH(test_arena(), &choices, estimator_choice(search.estimator, unit, set, sharding));
        }
        options[unit] = solver_options(solver, choices);
    }
    const struct pricing pricing = {(int[]){search.platform->nodes.items[0].designs.items[0],
                                            search.platform->nodes.items[1].designs.items[0]}};
    const struct choice *choices[4];
    const double solved_s = solver_solve(solver, options, &pricing, choices);
    ck_assert_double_eq_tol(solved_s, brute_force_s(&search, options, &pricing, choices, 0), 1e-6 * solved_s);
    estimator_free(search.estimator);
}

TEST(a_slower_accelerator_gets_less_work)
{
    const struct search_result result =
        best(FAST_AND_SLOW, NETWORK("[1, 16, 32, 32]", CONV("c1")), (struct search_options){0});
    ck_assert_str_eq(result.method, "best");
    ASSERT_NEAR(result.metrics.latency_s, conv_s / 4);
}

TEST(branches_run_side_by_side)
{
    /* None can be cut. The three branches take 1 ms together, then the empty messages 10 us, then the
     * join. */
    ASSERT_NEAR(best(FULL(3), THREE_BRANCHES, (struct search_options){.budget = 1}).metrics.latency_s,
                2e-3 + 10e-6);
}

TEST(forks_lie_between_the_layers_that_every_path_passes)
{
    const fork_list forks =
        find_forks(unit_graph_create(shipped_workload("resnet34"), NULL, test_arena()), test_arena());
    ck_assert_int_eq(forks.count, 3); /* the blocks with a projection */
    ck_assert_int_eq(forks.items[0].items[0].count, 2);
    ck_assert_int_eq(forks.items[0].items[1].count, 1);
}

TEST(a_small_layer_takes_fewer_accelerators)
{
    /* 64 ns of work, and any hand-over costs 10 us. */
    const char *network =
        NETWORK("[1, 8]", "{ name = 'f'; op = 'linear'; out = 8; }, { name = 'g'; op = 'linear'; out = 8; },"
                          "{ name = 'h'; op = 'linear'; out = 8; }");
    const struct search_result result = best(FULL(8), network, (struct search_options){0});
    ck_assert_double_le(result.metrics.latency_s, 192e-9 * (1 + 1e-9));
    ck_assert_int_eq(sharding_size(&result.mapping->layers[1].sharding), 1);
}

TEST(only_the_weights_that_do_not_fit_are_streamed)
{
    /* Four layers of 20,000 B each in 70 kB: two stay, and a third's room is the one buffer that the others
     * need. */
    const char *network =
        "blocks = { b = { layers = { name = 'f'; op = 'linear'; out = 100; }; }; };" NETWORK(
            "[1, 100]", "{ name = 's'; block = 'b'; repeat = 4; }");
    const struct search_result result =
        best(UNITS(1, "70kB") HOST, network,
             (struct search_options){.without = {[FEATURE_OVERLAP] = true, [FEATURE_TILES] = true}});
    int streamed = 0;
    for (int l = 0; l < 4; l++)
        streamed += result.mapping->layers[l].sharding.weights == WEIGHTS_STREAMED;
    ck_assert_int_eq(streamed, 2);
}

static struct search_result pinned(const char *platform_text, const char *pins_text)
{
    const struct workload *workload = problem_workload(TWO_CONVS);
    const struct platform *platform = problem_platform(platform_text);
    struct error error = {0};
    const char *path = test_file("pins.cfg", setting_format(problem_settings(pins_text), test_arena()));
    const struct pins *pins = pins_read(path, workload, platform, test_arena(), &error);
    ASSERT_OK(pins, error);
    return search_of(workload, platform, (struct search_options){.budget = 300, .pins = pins});
}

TEST(a_pinned_layer_keeps_its_cut_and_the_rest_is_searched)
{
    const struct search_result result = pinned(FULL(4), ONE_SET("a3", "{ name = 'c1'; es = { }; }"));
    ck_assert_int_eq(result.mapping->sets.items[result.mapping->layers[0].set].items[0], 3);
    ck_assert_int_eq(sharding_size(&result.mapping->layers[0].sharding), 1);
    ck_assert_int_eq(sharding_size(&result.mapping->layers[1].sharding), 4);
}

TEST(layers_pinned_to_a_set_are_cut_within_it)
{
    const struct search_result result = pinned(FULL(4), ONE_SET("a[2-3]", "{ name = '*'; }"));
    ck_assert_int_eq(result.mapping->sets.count, 1);
    ck_assert(int_lists_equal(result.mapping->sets.items[0], (int_list){(int[]){2, 3}, 2}));
    ck_assert_double_le(result.metrics.latency_s, (conv_s + 11.024e-6) * (1 + 1e-9));
}

TEST(a_pinned_design_is_kept_though_another_is_faster)
{
    const struct search_result result = pinned(CHOICE, "sets = ({ accelerators = 'a0'; design = 'slow'; });");
    ck_assert_str_eq(mapping_design(result.mapping, 0)->name, "slow");
    ck_assert_str_eq(mapping_design(result.mapping, 1)->name, "fast");
}

TEST(a_starting_point_is_improved)
{
    const struct mapping *start = problem_mapping(FULL(2), TWO_CONVS, ONE_SET("a0", "{ name = '*'; }"));
    const struct search_result result =
        search_of(start->workload, start->platform, (struct search_options){.budget = 300, .start = start});
    ck_assert_double_lt(result.metrics.latency_s, 1.01 * conv_s);
}

TEST(a_pinned_collective_is_kept)
{
    const struct search_result result =
        pinned(FULL(4), "collective = 'tree';" ONE_SET("a[0-3]", "{ name = 'c1'; es = { Cin = 4; }; }"));
    ck_assert_ptr_nonnull(result.mapping->run_settings.algorithm);
    ck_assert_str_eq(collective_algorithm_name(result.mapping->run_settings.algorithm), "tree");
}

/* A ring of 8 pays 10 us in each of 14 steps, and the direct exchange in 2. One evaluation leaves no room to
 * make up for that. */
TEST(a_starting_point_keeps_the_collective_that_makes_it_fast)
{
    const struct mapping *start =
        problem_mapping(FULL(8), NETWORK("[1, 1000000]", "{ name = 'sum'; op = 'linear'; out = 1; }"),
                        "collective = 'direct';" ONE_SET("a[0-7]", "{ name = 'sum'; es = { Cin = 8; }; }"));
    const struct search_result result =
        search_of(start->workload, start->platform, (struct search_options){.budget = 1, .start = start});
    ck_assert_double_le(result.metrics.latency_s, evaluation_of(start).timeline.latency_s);
}

/* One more than the number is written, seven bits to a byte: 126 is the last to take one. */
TEST(packed_numbers_come_back)
{
    const int64_t numbers[] = {NONE, 0, 126, 127, INT64_MAX};
    byte_list bytes = {0};
    for (int n = 0; n < LENGTH(numbers); n++)
        pack_number(&bytes, numbers[n], test_arena());
    ck_assert_int_eq(bytes.count, 1 + 1 + 1 + 2 + 10);
    const uint8_t *cursor = bytes.items;
    for (int n = 0; n < LENGTH(numbers); n++)
        ck_assert_int_eq(unpack_number(&cursor), numbers[n]);
}

TEST(a_packed_choice_comes_back_as_the_same_choice)
{
    const struct unit_graph *graph = unit_graph_create(problem_workload(TWO_CONVS), NULL, test_arena());
    struct estimator *estimator =
        estimator_create(graph, shipped_platform("f1"), MODE_INFERENCE, true, test_arena());
    const struct layer *layer = unit_layer(graph, 1);
    struct sharding sharding = sharding_whole();
    sharding.cuts[sharding.cut_count++] =
        (struct cut){layer_find_dimension(layer, "H"), 2, (int64_t[]){300, 100}};
    sharding.cuts[sharding.cut_count++] = (struct cut){layer_find_dimension(layer, "Cin"), 2};
    sharding.shared_dimension = layer_find_dimension(layer, "Cout");
    sharding.reduction = REDUCTION_SCATTER;
    sharding.scatter_dimension = layer_find_dimension(layer, "W");
    sharding.gathering = GATHERING_RING;
    sharding.weights = WEIGHTS_STREAMED;
    sharding.activations = ACTIVATIONS_SPILLED;
    const int set = estimator_add_set(estimator, (int_list){(int[]){5, 0, 7, 2}, 4});
    const struct choice *choice = estimator_choice(estimator, 1, set, &sharding);
    byte_list bytes = {0};
    pack_choice(&bytes, estimator, choice, test_arena());
    const uint8_t *cursor = bytes.items;
    ck_assert_ptr_eq(unpack_choice(&cursor, estimator, 1, test_arena()), choice);
    ck_assert_ptr_eq(cursor, bytes.items + bytes.count);
    estimator_free(estimator);
}

TEST(best_beats_mars_and_repeats_at_any_number_of_workers)
{
    const struct workload *workload = shipped_workload("alexnet");
    const struct platform *f1 = shipped_platform("f1");
    const struct search_result one = search_of(workload, f1, (struct search_options){"best", 3, 300, 1});
    const struct search_result two = search_of(workload, f1, (struct search_options){"best", 3, 300, 2});
    ck_assert_double_eq(one.metrics.latency_s, two.metrics.latency_s);
    ck_assert_int_eq(one.simulations, two.simulations);
    ck_assert_int_eq(one.overturned_pairs, two.overturned_pairs);
    ck_assert_double_eq(evaluation_of(one.mapping).timeline.latency_s, one.metrics.latency_s);
    ck_assert_double_lt(one.metrics.latency_s,
                        search_of(workload, f1, (struct search_options){"mars-dp"}).metrics.latency_s);
}

TEST(mars_comes_within_five_percent_of_the_optimum_of_its_space)
{
    const struct workload *workload = shipped_workload("alexnet");
    const struct platform *f1 = shipped_platform("f1");
    ck_assert_double_le(search_of(workload, f1, (struct search_options){"mars", 1, 240}).metrics.latency_s,
                        1.05 * search_of(workload, f1, (struct search_options){"mars-dp"}).metrics.latency_s);
}

TEST(without_feedback_only_the_baseline_and_the_winner_are_replayed)
{
    const struct search_result result =
        best(FULL(4), TWO_CONVS, (struct search_options){.without = {[FEATURE_FEEDBACK] = true}});
    ck_assert_int_eq(result.simulations, 2);
    ck_assert_double_eq(evaluation_of(result.mapping).timeline.latency_s, result.metrics.latency_s);
}
