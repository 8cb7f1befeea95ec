#include "tests/mapping/problem.h"

#include "mapping/bound/bound.h"
#include "mapping/bound/share.h"
#include "mapping/bound/streaming.h"
#include "sim/base/text.h"
#include "sim/workload/nest.h"

static double bound_s(const char *platform, const char *workload)
{
    return untiled_bound_s(problem_workload(workload), problem_platform(platform));
}

#define PAIR(designs, first, second)                                                             \
    "designs = (" designs ");\naccelerators = ({ name = 'a0'; memory = '1GB'; designs = [" first \
    "]; }, { name = 'a1'; memory = '1GB'; designs = [" second "]; });\n"                         \
    "links = ({ ends = ['a0', 'a1']; bandwidth = '1000TB/s'; });"
#define POINTWISE(name, out) "{ name = '" name "'; op = 'conv'; out = " #out "; kernel = 1; }"
#define LINEAR(name, out) "{ name = '" name "'; op = 'linear'; out = " #out "; }"
#define ARRAY(name, rows, lanes)                                                          \
    "{ name = '" name "'; model = 'systolic'; clock = '1GHz'; columns = 1; rows = " #rows \
    "; lanes = " #lanes "; }"

TEST(unlike_accelerators_add_their_speeds)
{
    /* 64^4 MACs at 3 + 1 a nanosecond. */
    ASSERT_NEAR(bound_s(PAIR("{ name = 'fast'; model = 'roofline'; peak = '6GFLOP/s'; },"
                             "{ name = 'slow'; model = 'roofline'; peak = '2GFLOP/s'; }",
                             "'fast'", "'slow'"),
                        NETWORK("[1, 64, 64, 64]", POINTWISE("c1", 64))),
                0.004194304);
}

/* On `tall` the first layer takes 100 ns and the second 800; on `deep`, 800 and 100. */
#define TALL_AND_DEEP ARRAY("tall", 8, 1) "," ARRAY("deep", 1, 8)
#define WIDEN_AND_NARROW NETWORK("[100, 1]", LINEAR("l1", 8) "," LINEAR("l2", 1))

TEST(prices_find_the_balance_that_speeds_miss)
{
    /* With 16 outputs the first takes 200 or 1,600 ns, and the second, on its own input, 800 or 100. `deep`
     * takes the second and 1/18 of the first: 100 + 1600 / 18 = 200 x 17 / 18. */
    const double found_s = bound_s(
        PAIR(TALL_AND_DEEP, "'tall'", "'deep'"),
        "inputs = ({ name = 'x'; shape = [100, 1]; }, { name = 'y'; shape = [100, 8]; });\nlayers = (" LINEAR(
            "l1", 16) ", { name = 'l2'; op = 'linear'; from = 'y'; out = 1; });");
    ck_assert_double_le(found_s, 200e-9 * 17 / 18);
    ck_assert_double_ge(found_s, 200e-9 * 17 / 18 * 0.995);
}

TEST(an_accelerator_keeps_one_design)
{
    ASSERT_NEAR(bound_s("designs = (" TALL_AND_DEEP "); accelerators = ({ name = 'a'; memory = '1GB'; "
                        "designs = ['tall', 'deep']; });",
                        WIDEN_AND_NARROW),
                900e-9);
}

TEST(what_rounds_badly_on_one_design_can_go_to_another)
{
    /* Nine channels take either array 2 or 9 passes, but 8 and 1 take one pass each: 1,000 ns. */
    const struct evaluation evaluation =
        problem_evaluate(PAIR(ARRAY("tall", 8, 1) "," ARRAY("small", 1, 1), "'tall'", "'small'"),
                         NETWORK("[1000, 1]", LINEAR("l1", 9)),
                         ONE_SET("a[0-1]", "{ name = 'l1'; es = { Cout = [8, 1]; }; }"));
    ASSERT_NEAR(evaluation.timeline.latency_s, 1e-6);
    ASSERT_NEAR(evaluation.metrics.lower_bound_s, 1e-6);
}

#define MEASURED(name) "{ name = '" name "'; op = 'measured'; forward = '6ms'; output = 0; }"

TEST(a_measured_layer_is_cut_no_further_than_its_samples)
{
    ASSERT_NEAR(bound_s(FULL(8), NETWORK("[1, 4]", MEASURED("m1") "," MEASURED("m2"))), 12e-3);
    ASSERT_NEAR(bound_s(FULL(8), NETWORK("[2, 4]", MEASURED("m1") "," MEASURED("m2"))), 6e-3);
    ASSERT_NEAR(bound_s(FULL(2), NETWORK("[3, 4]", MEASURED("m1"))), 4e-3); /* one has two samples */
}

TEST(only_the_inputs_that_are_read_cross_the_hosts_links)
{
    /* One in 16 of 64 x 64 x 4 elements: 2,048 B over two links of 250 MB/s. */
    ASSERT_NEAR(
        bound_s(UNITS(2, "1GB") HOST,
                NETWORK("[1, 4, 64, 64]", "{ name = 'c'; op = 'conv'; out = 1; kernel = 1; stride = 4; }")),
        2048 / 500e6);
}

TEST(weights_that_cannot_stay_cross_the_hosts_links)
{
    /* A layer that streams its 20,000 B leaves no room for another to stay. The input is 200 B. */
    ASSERT_NEAR(bound_s(UNITS(1, "25kB") HOST,
                        NETWORK("[1, 100]", LINEAR("l1", 100) "," LINEAR("l2", 100) "," LINEAR("l3", 100))),
                60200 / 250e6);
}

TEST(what_needs_all_the_input_comes_after_it)
{
    /* Each output depends on every input, so the 2,000 B out follow the 2,000 B in. */
    ck_assert_double_ge(
        bound_s(UNITS(1, "1GB") HOST, NETWORK("[1, 1000]", LINEAR("l1", 1) "," LINEAR("l2", 1000))),
        2 * 2000 / 250e6);
}

static const struct {
    const char *platform, *workload, *mapping;
} near_optimal[] = {
    {FULL(4) HOST, NETWORK("[1, 64, 64, 64]", "{ name = 'c1'; op = 'global_avgpool'; }," POINTWISE("c2", 8)),
     ONE_SET("a[0-3]", "{ name = 'c1'; es = { C = 4; }; }, { name = 'c2'; }")},
    {FULL(4), TWO_CONVS, ONE_SET("a[0-3]", "{ name = 'c*'; es = { H = 4; }; }")},
};

TEST_LOOP(it_is_within_a_tenth_where_the_host_or_compute_is_the_limit, LENGTH(near_optimal))
{
    const struct evaluation evaluation =
        problem_evaluate(near_optimal[_i].platform, near_optimal[_i].workload, near_optimal[_i].mapping);
    ck_assert_double_le(evaluation.metrics.lower_bound_s, evaluation.timeline.latency_s);
    ck_assert_double_ge(evaluation.metrics.lower_bound_s, 0.9 * evaluation.timeline.latency_s);
}

TEST_LOOP(no_random_mapping_beats_it, 100)
{
    struct random random = random_seeded(7000 + (uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct evaluation evaluation =
        evaluation_of(random_mapping(&random, workload, random_platform(&random)));
    ck_assert_double_le(evaluation.metrics.lower_bound_s, evaluation.metrics.design_bound_s);
    ck_assert_double_le(evaluation.metrics.design_bound_s, evaluation.timeline.latency_s * (1 + 1e-9));
}

static struct tile random_tile(struct random *random, const struct layer *layer)
{
    struct tile tile = tile_whole(layer);
    for (int d = 0; d < layer->dimension_count; d++) {
        if (random_chance(random, 0.5))
            continue;
        tile.spans[d].begin = random_below(random, (int)tile.spans[d].end);
        tile.spans[d].end = random_between(random, (int)tile.spans[d].begin + 1, (int)tile.spans[d].end);
    }
    return tile;
}

TEST_LOOP(no_tile_takes_less_than_its_share_on_any_design, 30)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    const struct platform *platform = problem_platform(
        PAIR("{ name = 'r'; model = 'roofline'; peak = '1TFLOP/s'; memory_bandwidth = '1GB/s'; }," ARRAY(
                 "s", 3, 5) ","
                            "{ name = 'w'; model = 'winograd'; out_channels = 3; },"
                            "{ name = 'l'; model = 'superlip'; out_channels = 3; in_channels = 5; rows = 4; "
                            "memory_bandwidth = '1GB/s'; },"
                            "{ name = 'm'; model = 'superlip'; in_channels = 3; memory_bandwidth = "
                            "'100MB/s'; vector_width = 5; }",
             "'r'", "'s'"));
    EACH (layer, workload->layers) {
        const struct tile all = tile_whole(layer);
        const struct work whole = tile_work(workload, layer, &all, test_arena());
        for (int draw = 0; draw < 100; draw++) {
            const struct tile tile = random_tile(&random, layer);
            const struct work part = tile_work(workload, layer, &tile, test_arena());
            EACH (design, platform->designs)
                if (design_time_s(design, &part) * (double)whole.points * (1 + 1e-9) <
                    design_share_s(design, &whole) * (double)part.points)
                    ck_abort_msg("a tile of %s (%s) beats its share on %s", layer->name, layer->op,
                                 design->name);
        }
    }
}

static double streamed_bytes(struct weight_use *weights, int count, double memory_bytes)
{
    return least_streamed_bytes((weight_use_list){weights, count}, memory_bytes, test_arena());
}

TEST(a_streamed_tensor_takes_room_from_the_resident_ones)
{
    struct weight_use weights[] = {{30, true}, {70, true}, {8, true}};
    ASSERT_NEAR(streamed_bytes(weights, 3, 108), 0.0);
    ASSERT_NEAR(streamed_bytes(weights, 3, 104), 38.0); /* 70 stays; 30 streams, and leaves no room for 8 */
    ASSERT_NEAR(streamed_bytes(weights, 3, 96), 100.0); /* 70 streams, and leaves no room for 30 */
    weights[0].is_whole = false;
    ASSERT_NEAR(streamed_bytes(weights, 3, 96), 12.0); /* only the excess, all from the 30 */
}

TEST(alexnet_streams_two_layers_in_96_megabytes)
{
    /* fc6 and fc7 do not fit together, and fc6 leaves no room for fc7. With the image, at 8 x 250 MB/s. */
    const struct platform *platform = shipped_platform("f1");
    for (int a = 0; a < platform->accelerator_count; a++)
        platform->nodes.items[a].memory_bytes = 12000000;
    ASSERT_NEAR(untiled_bound_s(shipped_workload("alexnet"), platform),
                1e-6 + 2 * (9216 * 4096 + 4096 * 4096 + 3 * 224 * 224) / 2e9);
}

TEST(the_design_bound_keeps_the_designs_chosen)
{
    /* 4,000 MACs at 4 + 4 a nanosecond, or at 1 + 4 where one is slow and the other still has the choice. */
    const struct metrics metrics =
        problem_evaluate(CHOICE, NETWORK("[4, 100]", LINEAR("l1", 10)),
                         "sets = ({ accelerators = 'a0'; design = 'slow'; layers = ({ name = 'l1'; }); });")
            .metrics;
    ASSERT_NEAR(metrics.lower_bound_s, 500e-9);
    ASSERT_NEAR(metrics.design_bound_s, 800e-9);
}

/* Linear layers of unequal sizes. Some have the weights of an earlier one. */
static const struct workload *random_linears(struct random *random)
{
    text_builder text = {0};
    text_printf(&text, test_arena(), "inputs = ({ name = 'x'; shape = [4, 64]; }); layers = (");
    int width = 0;
    for (int l = 0, first = 0; l < 3; l++) {
        const bool is_shared = l > 0 && random_chance(random, 0.4);
        first = is_shared ? first : l;
        width = is_shared ? width : 16 << random_below(random, 5);
        const char *shares = is_shared ? arena_printf(test_arena(), "share_weights = 'up%d';", first) : "";
        text_printf(&text, test_arena(),
                    "{ name = 'up%d'; op = 'linear'; out = %d; %s },"
                    "{ name = 'down%d'; op = 'linear'; out = 64; bias = true; },",
                    l, width, shares, l);
    }
    text_printf(&text, test_arena(), ");");
    return problem_workload(text_finish(&text, test_arena()));
}

TEST_LOOP(no_mapping_that_only_just_fits_streams_less, 40)
{
    struct random random = random_seeded(6000 + (uint64_t)_i);
    const struct workload *workload = random_linears(&random);
    const struct platform *platform = problem_platform(
        UNITS(2, "1GB") "host = 'cpu'; links = ({ ends = ['a0', 'cpu']; bandwidth = '1MB/s'; },"
                        "{ ends = ['a0', 'a1']; bandwidth = '1TB/s'; });");
    struct mapping *mapping = random_mapping(&random, workload, platform);
    for (int l = 0; l < workload->layers.count; l++) {
        mapping->layers[l].sharding.replicas = 1;
        mapping->layers[l].sharding.weights =
            random_chance(&random, 0.7) ? WEIGHTS_STREAMED : WEIGHTS_RESIDENT;
        mapping->layers[l].sharding.activations = ACTIVATIONS_RESIDENT;
    }
    const struct evaluation evaluation = evaluation_of(mapping);
    for (int a = 0; a < platform->accelerator_count; a++)
        platform->nodes.items[a].memory_bytes = evaluation.memory[a].peak_bytes;
    ck_assert_double_le(untiled_bound_s(workload, platform), evaluation.timeline.latency_s * (1 + 1e-9));
}
