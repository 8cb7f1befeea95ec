/* What the default search decides beyond cuts: the mix of designs, the part of the machine, micro-batches,
 * overlap, streaming and spilling. */
#include "mapping/file/file.h"
#include "mapping/search/best/options/pools.h"
#include "tests/mapping/problem.h"
#include "tests/mapping/search/best/dominance.h"

#define LINEAR(name, out) "{ name = '" name "'; op = 'linear'; out = " #out "; }"

static struct search_result best(const char *platform, const char *workload, struct search_options options)
{
    options.budget = options.budget ? options.budget : 300;
    return search_of(problem_workload(workload), problem_platform(platform), options);
}

/* `wide` does 64 x 64 channels a cycle, and `deep` 64 groups. Each is 64 or 4,096 times slower at the other's
 * layer. */
static const char *two_kinds_of_array(int count)
{
    return arena_printf(
        test_arena(),
        "designs = ({ name = 'wide'; model = 'array'; clock = '1GHz'; out_channels = 64; in_channels = 64; },"
        "           { name = 'deep'; model = 'array'; clock = '1GHz'; groups = 64; });"
        "accelerators = ({ name = 'a'; count = %d; memory = '1GB'; designs = ['wide', 'deep']; });"
        "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1000TB/s'; latency = '0s'; });",
        count);
}

/* On its own design a layer takes a cycle for each of 120 x 120 positions and each tap: 14,400 and 129,600
 * cycles. With k of n accelerators `deep`, the two take 14,400 / (n - k) + 129,600 / k ns, which is least for
 * three in four. */
TEST_LOOP(designs_are_mixed_in_proportion_to_their_work, 3)
{
    const int count = (int[]){4, 8, 40}[_i];
    const struct search_result result =
        best(two_kinds_of_array(count),
             NETWORK("[1, 64, 120, 120]",
                     "{ name = 'point'; op = 'conv'; out = 64; kernel = 1; },"
                     "{ name = 'depth'; op = 'conv'; out = 64; kernel = 3; pad = 1; groups = 64; }"),
             (struct search_options){0});
    ck_assert_double_le(result.metrics.latency_s,
                        1.01 * (14400e-9 / (count / 4.0) + 129600e-9 / (count * 3 / 4.0)));
}

static bool offers_set(const char *platform, const char *workload, int_list wanted)
{
    struct search search = {problem_workload(workload), problem_platform(platform), .arena = test_arena()};
    search.graph = unit_graph_create(search.workload, NULL, test_arena());
    search.estimator = estimator_create(search.graph, search.platform, MODE_INFERENCE, true, test_arena());
    const struct set_rules rules = set_rules_of(&search, test_arena());
    const int_list sets =
        pool_sets(&search, &rules, rules.all, NEW_ARRAY(test_arena(), int, rules.all.count), test_arena());
    bool is_offered = false;
    EACH (set, sets)
        is_offered = is_offered || int_lists_equal(estimator_set(search.estimator, *set), wanted);
    estimator_free(search.estimator);
    return is_offered;
}

TEST(the_corners_of_a_mesh_are_sets)
{
    const char *mesh =
        UNITS(64, "1GB") "fabrics = ({ kind = 'mesh'; over = 'a'; shape = [8, 8]; bandwidth = '1GB/s'; });";
    const char *network = NETWORK("[1, 16, 24, 24]", CONV("c1"));
    ck_assert(offers_set(mesh, network, (int_list){(int[]){0, 1, 8, 9}, 4}));
    ck_assert(offers_set(mesh, network, (int_list){(int[]){0, 1, 2, 8, 9, 10, 16, 17, 18}, 9}));
}

TEST(a_count_that_divides_the_layer_is_used_on_an_odd_machine)
{
    /* Twelve samples of 1 ms, which nothing else can cut. */
    const struct search_result result =
        best(FULL(13), NETWORK("[12, 1]", "{ name = 'm'; op = 'measured'; forward = '12ms'; output = 0; }"),
             (struct search_options){.budget = 1});
    ASSERT_NEAR(result.metrics.latency_s, 1e-3);
}

/* A sample takes 1 ms to arrive and 1 ms to compute. */
#define SLOW_INPUT(batch)                                                                                   \
    NETWORK("[" #batch ", 125000]", "{ name = 'm'; op = 'measured'; forward = '" #batch "ms'; output = 0; " \
                                    "}")

TEST(micro_batches_hide_the_input_behind_compute)
{
    const struct search_result whole =
        best(UNITS(1, "1GB") HOST, SLOW_INPUT(100),
             (struct search_options){.without = {[FEATURE_MICROBATCHES] = true}});
    ASSERT_NEAR(whole.metrics.latency_s, 200e-3);
    const struct search_result cut = best(UNITS(1, "1GB") HOST, SLOW_INPUT(100), (struct search_options){0});
    ck_assert_int_eq(cut.mapping->run_settings.microbatches, 100);
    ASSERT_NEAR(cut.metrics.latency_s, 101e-3);
}

TEST(a_batch_that_fits_only_in_micro_batches_is_found_on_any_budget)
{
    /* 300 kB hold one sample of 250 kB. */
    const struct search_result result =
        best(UNITS(1, "300kB") HOST, SLOW_INPUT(7), (struct search_options){.budget = 1});
    ck_assert_int_eq(result.mapping->run_settings.microbatches, 7);
}

TEST(a_pinned_number_of_micro_batches_is_kept_and_a_start_keeps_its_own)
{
    const struct mapping *given = problem_mapping(UNITS(1, "1GB") HOST, SLOW_INPUT(100),
                                                  "microbatches = 4;" ONE_SET("a0", "{ name = '*'; }"));
    struct error error = {0};
    const struct pins *pins = pins_read(test_file("pins.cfg", "microbatches = 4; sets = ();"),
                                        given->workload, given->platform, test_arena(), &error);
    ASSERT_OK(pins, error);
    /* The first 25 samples arrive before any compute. */
    ASSERT_NEAR(
        search_of(given->workload, given->platform, (struct search_options){.budget = 50, .pins = pins})
            .metrics.latency_s,
        125e-3);
    ASSERT_NEAR(
        search_of(given->workload, given->platform, (struct search_options){.budget = 50, .start = given})
            .metrics.latency_s,
        125e-3);
}

/* Each layer has 20,000 B of weights, which take 80 us to stream, and 10 us of compute. */
#define THREE_LINEAR NETWORK("[1, 100]", LINEAR("f", 100) "," LINEAR("g", 100) "," LINEAR("h", 100))

TEST(overlap_is_given_up_where_only_one_buffer_fits)
{
    const struct search_result result =
        best(UNITS(1, "25kB") HOST, THREE_LINEAR,
             (struct search_options){.budget = 1, .without[FEATURE_TILES] = true});
    ck_assert(!result.mapping->overlap);
    ASSERT_NEAR(result.metrics.latency_s, 3 * 90e-6 + 2 * 0.8e-6); /* and 200 B each way */
}

TEST(pinned_overlap_is_kept_though_nothing_then_fits)
{
    const struct workload *workload = problem_workload(THREE_LINEAR);
    const struct platform *platform = problem_platform(UNITS(1, "25kB") HOST);
    struct error error = {0};
    struct search_result result;
    const struct pins *pins = pins_read(test_file("pins.cfg", "overlap = true; sets = ();"), workload,
                                        platform, test_arena(), &error);
    ASSERT_OK(pins, error);
    ck_assert(!search_run(workload, platform,
                          &(struct search_options){
                              .budget = 200, .worker_count = 1, .without[FEATURE_TILES] = true, .pins = pins},
                          &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
}

TEST(micro_batches_cannot_be_both_given_and_forbidden)
{
    const struct mapping *start = problem_mapping(UNITS(1, "1GB") HOST, SLOW_INPUT(100),
                                                  "microbatches = 4;" ONE_SET("a0", "{ name = '*'; }"));
    struct error error = {0};
    ck_assert(!search_check(
        start->workload, &(struct search_options){.start = start, .without = {[FEATURE_MICROBATCHES] = true}},
        &error));
    ASSERT_CONTAINS(message_of(&error), "has micro-batches, and --without forbids them");
}

TEST(a_large_batch_is_not_cut_far_finer_than_it_must_be)
{
    /* 25 MB hold 100 samples, so 200 micro-batches fit. Each further one saves less than 0.003%. */
    const struct search_result result =
        best(UNITS(1, "25MB") HOST, SLOW_INPUT(20000), (struct search_options){.budget = 1});
    ck_assert_int_ge(result.mapping->run_settings.microbatches, 200);
    ck_assert_int_lt(result.mapping->run_settings.microbatches, 20000);
}

/* As when another job of a scenario has filled it. */
TEST(an_accelerator_with_no_memory_left_is_avoided)
{
    const struct platform *given = problem_platform(UNITS(2, "25kB") HOST);
    struct platform platform = *given;
    platform.nodes.items = COPY_ARRAY(test_arena(), struct node, given->nodes.items, given->nodes.count);
    platform.nodes.items[0].memory_bytes = 0;
    const struct search_result result =
        search_of(problem_workload(THREE_LINEAR), &platform, (struct search_options){.budget = 1});
    ck_assert_int_eq(result.mapping->sets.items[0].items[0], 1);
}

TEST(an_activation_that_waits_is_spilled_where_it_does_not_fit)
{
    /* `keep` makes 8,000 B for the last layer. Between them run two layers that need 16,000 B, in 20,000. */
    const struct search_result result = best(
        UNITS(1, "20kB") HOST,
        NETWORK("[1, 1]",
                "{ name = 'keep'; op = 'measured'; forward = '1ms'; output = 8000; },"
                "{ name = 'p'; op = 'measured'; from = 'x'; forward = '1ms'; output = 8000; },"
                "{ name = 'q'; op = 'measured'; forward = '1ms'; output = 8000; },"
                "{ name = 'r'; op = 'measured'; forward = '1ms'; output = 2; },"
                "{ name = 'last'; op = 'measured'; from = ['keep', 'r']; forward = '1ms'; output = 2; }"),
        (struct search_options){.budget = 1});
    ck_assert_int_eq(result.mapping->layers[4].sharding.activations, ACTIVATIONS_SPILLED);
}

TEST(when_nothing_fits_the_tensor_is_named_and_not_the_layer_before)
{
    struct search_result result;
    struct error error = {0};
    const char *network = NETWORK("[1, 4, 8, 8]", "{ name = 'c'; op = 'conv'; out = 4; kernel = 1; }, { name "
                                                  "= 'pool'; op = 'maxpool'; kernel = 2; stride = 2; },"
                                                  "{ name = 'flat'; op = 'flatten'; }," LINEAR("big", 200));
    ck_assert(!search_run(
        problem_workload(network), problem_platform(UNITS(1, "20kB") HOST),
        &(struct search_options){.budget = 100, .worker_count = 1, .without[FEATURE_TILES] = true}, &result,
        test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "25.60 kB of the weights of layer \"big\""); /* 64 x 200 in fp16 */
    ck_assert_ptr_null(strstr(message_of(&error), "pool"));
}

TEST(a_baseline_that_is_slow_to_replay_and_hopeless_is_left_out)
{
    /* The baseline cuts the first layer by position and the second by channel, with an all-to-all between. */
    const char *network =
        NETWORK("[1, 3, 128, 128]", "{ name = 'c'; op = 'conv'; out = 64; kernel = 1; },"
                                    "{ name = 'd'; op = 'conv'; out = 256; kernel = 8; stride = 8; }");
    const struct search_result result = best(STAR(512), network, (struct search_options){.budget = 1});
    ck_assert(isnan(result.baseline_s));
    ck_assert_int_eq(result.simulations, 1);
}

/* The first two problems of `make bench-dominance` on AlexNet, which is quick, on a small budget. */
static const uint64_t quick_seeds[] = {6, 29};

TEST_LOOP(the_search_is_not_beaten_by_itself_with_less, LENGTH(quick_seeds))
{
    struct contest contest;
    struct error error = {0};
    ASSERT_OK(contest_run(quick_seeds[_i], 300, NULL, &contest, test_arena(), &error), error);
    ck_assert_msg(contest_ratio(&contest) <= 1.03, "%s: %g s, against %g s with %s", contest.summary,
                  contest.default_s, contest.rivals_s[contest_strongest(&contest)],
                  rival_names[contest_strongest(&contest)]);
}
