#include "mapping/file/file.h"
#include "tests/mapping/problem.h"

#define ALONE(memory) \
    UNITS(1, memory) "host = 'cpu'; links = ({ ends = ['a0', 'cpu']; bandwidth = '1GB/s'; });"

/* 131,072 B of weights, 8,192 B in and out, and 1,048.576 us. */
#define HEAVY NETWORK("[1, 256, 4, 4]", "{ name = 'c'; op = 'conv'; out = 256; kernel = 1; }")

/* Activations of 131,072 B between two layers of 128 B of weights. */
#define WIDE                                                                         \
    NETWORK("[1, 4, 64, 64]", "{ name = 'up'; op = 'conv'; out = 16; kernel = 1; }," \
                              "{ name = 'down'; op = 'conv'; out = 4; kernel = 1; }")

static struct search_result best(const char *platform, const char *workload, struct search_options options)
{
    options.budget = options.budget > 0 ? options.budget : 100;
    return search_of(problem_workload(workload), problem_platform(platform), options);
}

TEST(weights_larger_than_the_memory_stream_behind_the_compute)
{
    /* No slower than four tiles: their first weights, the input, and the last output are exposed. */
    ck_assert_double_le(best(ALONE("90kB"), HEAVY, (struct search_options){0}).metrics.latency_s,
                        (32768 + 8192 + 1048576 + 2048) * 1e-9 * (1 + 1e-9));
}

TEST(activations_larger_than_the_memory_stay_on_the_chip_by_running_depth_first)
{
    const struct search_result deep = best(ALONE("40kB"), WIDE, (struct search_options){0});
    ck_assert(deep.mapping->layers[1].sharding.is_depth_first);
    ck_assert_int_le(deep.metrics.traffic_bytes, 2 * 32768 + 2 * 128);
    const struct search_result flat =
        best(ALONE("40kB"), WIDE, (struct search_options){.without[FEATURE_DEPTH_FIRST] = true});
    ck_assert_int_ge(flat.metrics.traffic_bytes, 2 * 32768 + 2 * 131072);
}

TEST(ample_memory_needs_no_tiles)
{
    ck_assert(!mapping_waits_for_room(best(ALONE("1GB"), WIDE, (struct search_options){0}).mapping));
}

TEST(a_search_may_be_told_to_stream_all_weights)
{
    const struct search_result result =
        best(ALONE("1GB"), HEAVY, (struct search_options){.weights = WEIGHTS_STREAMED});
    const struct evaluation evaluation = evaluation_of(result.mapping);
    ck_assert_int_eq(evaluation.memory[0].weight_bytes, 0);
    ck_assert_int_ge(evaluation.metrics.traffic_bytes, 131072 + 2 * 8192);
}

TEST(streaming_all_weights_needs_a_store)
{
    struct error error = {0};
    struct search_result result;
    ck_assert(!search_run(problem_workload(HEAVY), problem_platform(FULL(2)),
                          &(struct search_options){.worker_count = 1, .weights = WEIGHTS_STREAMED}, &result,
                          test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "no host or memory to stream weights from");
}

static const struct {
    const char *pins, *message;
    struct search_options options;
} conflicts[] = {
    {ONE_SET("a0", "{ name = 'c'; es = { }; }"),
     "pinned with resident weights",
     {.weights = WEIGHTS_STREAMED}},
    {ONE_SET("a0", "{ name = 'c'; tiles = { H = 2; }; }"), "has tiles", {.without[FEATURE_TILES] = true}},
    {ONE_SET("a0", "{ name = 'c'; depth_first = true; }"),
     "depth first",
     {.without[FEATURE_DEPTH_FIRST] = true}},
};

static const struct pins *pins_of(const char *text, const struct workload *workload,
                                  const struct platform *platform)
{
    struct error error = {0};
    const struct pins *pins =
        pins_read(test_file("pins.cfg", setting_format(problem_settings(text), test_arena())), workload,
                  platform, test_arena(), &error);
    ASSERT_OK(pins, error);
    return pins;
}

TEST_LOOP(pins_that_contradict_the_options_are_refused, LENGTH(conflicts))
{
    struct error error = {0};
    const struct workload *workload = problem_workload(HEAVY);
    struct search_options options = conflicts[_i].options;
    options.pins = pins_of(conflicts[_i].pins, workload, problem_platform(ALONE("1GB")));
    ck_assert(!search_check(workload, &options, &error));
    ASSERT_CONTAINS(message_of(&error), conflicts[_i].message);
}

TEST(prefetching_can_be_pinned_off)
{
    const struct workload *workload = problem_workload(HEAVY);
    const struct platform *platform = problem_platform(ALONE("90kB"));
    const struct search_options options = {
        .budget = 50, .pins = pins_of("prefetch = false; sets = ();", workload, platform)};
    ck_assert(!search_of(workload, platform, options).mapping->prefetch);
}

/* The thrifty design takes a quarter of the energy, and twice or eight times as long. */
#define THRIFTY_OR_FAST(thrifty_peak)                                                                \
    "designs = ({ name = 'fast'; model = 'roofline'; peak = '16GFLOP/s'; energy_per_mac = '4pJ'; }," \
    "{ name = 'thrifty'; model = 'roofline'; peak = '" thrifty_peak "'; energy_per_mac = '1pJ'; });" \
    "accelerators = ({ name = 'a'; count = 4; memory = '1GB'; designs = ['fast', 'thrifty']; });"    \
    "fabrics = ({ kind = 'full'; over = 'a'; bandwidth = '1GB/s'; energy_per_bit = '1pJ/b'; });"

TEST(the_least_energy_takes_the_thrifty_design_and_meets_its_bound)
{
    const struct metrics metrics =
        evaluation_of(
            best(THRIFTY_OR_FAST("2GFLOP/s"), WIDE, (struct search_options){.objective = "energy"}).mapping)
            .metrics;
    ASSERT_NEAR(metrics.energy_j, 524288e-12);
    ASSERT_NEAR(metrics.energy_bound_j, 524288e-12);
}

TEST(energy_times_delay_takes_the_design_with_the_lesser_product)
{
    const struct search_options options = {.objective = "edp"};
    ASSERT_NEAR(best(THRIFTY_OR_FAST("8GFLOP/s"), WIDE, options).metrics.edp_js, 524288e-12 * 524288e-9 / 16);
    ASSERT_NEAR(best(THRIFTY_OR_FAST("2GFLOP/s"), WIDE, options).metrics.edp_js,
                4 * 524288e-12 * 524288e-9 / 32);
}

/* Every workload fits whole in 1 GB. A winner has passed the checker, and evaluation_of fails if it does not
 * fit. */
TEST(tiles_let_more_random_networks_fit_in_two_thirds_of_their_peak)
{
    int fitting[2] = {0, 0}; /* with tiles, and without */
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct random random = random_seeded(9500 + seed);
        const struct workload *workload = random_workload(&random);
        const struct platform *platform = problem_platform(STAR(2) HOST);
        struct search_options options = {
            .budget = 12, .worker_count = 1, .without[FEATURE_MICROBATCHES] = true};
        const int64_t whole_bytes = search_of(workload, platform, options).metrics.peak_memory_bytes;
        for (int a = 0; a < platform->accelerator_count; a++)
            platform->nodes.items[a].memory_bytes = whole_bytes * 2 / 3;
        for (int without = 0; without < 2; without++) {
            struct error error = {0};
            struct search_result result;
            options.without[FEATURE_TILES] = without;
            const bool fits = search_run(workload, platform, &options, &result, test_arena(), &error);
            ck_assert_msg(fits || error.kind == ERROR_NO_ANSWER, "%s", message_of(&error));
            ck_assert(!fits || evaluation_of(result.mapping).metrics.latency_s == result.metrics.latency_s);
            fitting[without] += fits;
        }
    }
    ck_assert_int_gt(fitting[0], fitting[1]);
}
