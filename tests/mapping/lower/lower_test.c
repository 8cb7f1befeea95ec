#include "tests/mapping/problem.h"

#include "mapping/lower/lower.h"

static const double conv_s = 2359296e-9;

#define BOTH(cut) "{ name = 'c1'; " cut " }, { name = 'c2'; " cut " }"
#define HEAVY NETWORK("[1, 256, 4, 4]", "{ name = 'c1'; op = 'conv'; out = 256; kernel = 1; }")
#define MLP                                                                                            \
    NETWORK("[8, 256]", "{ name = 'up'; op = 'linear'; out = 1024; }, { name = 'act'; op = 'relu'; }," \
                        "{ name = 'down'; op = 'linear'; out = 256; }")
#define LAYER_EACH                                                                                           \
    "sets = ({ accelerators = 'a0'; layers = { name = 'c1'; }; }, { accelerators = 'a1'; layers = { name = " \
    "'c2'; }; });"

static void assert_result(struct evaluation evaluation, double latency_s, int64_t traffic_bytes)
{
    ASSERT_NEAR(evaluation.timeline.latency_s, latency_s);
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, traffic_bytes);
}

TEST(one_accelerator_sends_nothing)
{
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, ONE_SET("a0", BOTH(""))), 2 * conv_s, 0);
}

TEST(a_cut_of_rows_sends_one_halo_each_way)
{
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, ONE_SET("a[0-1]", BOTH("es = { H = 2; };"))),
                  conv_s + 10e-6 + 1.024e-6, 2048);
}

TEST(the_first_parts_of_an_uneven_cut_get_one_more)
{
    /* 11, 11 and 10 rows, and a1 sends two halos through one link. */
    assert_result(problem_evaluate(STAR(4), TWO_CONVS, ONE_SET("a[0-2]", BOTH("es = { H = 3; };"))),
                  2 * conv_s * 11 / 32 + 10e-6 + 2.048e-6, 4096);
}

TEST(a_cut_of_channels_gathers_the_other_half)
{
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, ONE_SET("a[0-1]", BOTH("es = { Cout = 2; };"))),
                  conv_s + 10e-6 + 16.384e-6, 32768);
}

TEST(a_ring_gather_takes_a_step_for_each_other_member)
{
    assert_result(
        problem_evaluate(FULL(4), TWO_CONVS, ONE_SET("a[0-3]", BOTH("es = { Cout = 4; }; gather = 'ring';"))),
        conv_s / 2 + 3 * (10e-6 + 8.192e-6), 3 * INT64_C(32768));
}

TEST(a_cut_of_input_channels_is_followed_by_an_all_reduce)
{
    const char *mapping =
        ONE_SET("a[0-1]", "{ name = 'c1'; es = { Cout = 2; }; }, { name = 'c2'; es = { Cin = 2; }; }");
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, mapping), conv_s + 2 * (10e-6 + 16.384e-6), 65536);
}

TEST(a_reduce_scatter_leaves_the_channels_where_the_next_layer_wants_them)
{
    const char *mapping = ONE_SET("a[0-1]", BOTH("es = { Cin = 2; }; reduce = 'reduce-scatter';"));
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, mapping), conv_s + 2 * (10e-6 + 16.384e-6), 65536);
}

TEST(a_scatter_of_rows_leaves_only_halos_to_send)
{
    const char *mapping =
        ONE_SET("a[0-1]", "{ name = 'c1'; es = { Cin = 2; }; reduce = 'reduce-scatter'; scatter = 'H'; },"
                          "{ name = 'c2'; es = { H = 2; }; }");
    assert_result(problem_evaluate(FULL(2), TWO_CONVS, mapping), conv_s + 20e-6 + 17.408e-6, 32768 + 2048);
}

TEST(nothing_goes_to_the_same_receiver_twice)
{
    const char *residual = NETWORK(
        "[1, 16, 32, 32]", CONV("c1") "," CONV("c2") ", { name = 'sum'; op = 'add'; from = ['c2', 'c1']; }");
    assert_result(problem_evaluate(FULL(2), residual, LAYER_EACH), 2 * conv_s + 10e-6 + 32.768e-6, 32768);
}

TEST(a_stride_fetches_only_what_it_reads)
{
    const char *strided = NETWORK(
        "[1, 16, 32, 32]", CONV("c1") ", { name = 'c2'; op = 'conv'; out = 16; kernel = 1; stride = 2; }");
    assert_result(problem_evaluate(FULL(2), strided, LAYER_EACH), conv_s + 65536e-9 + 10e-6 + 8.192e-6, 8192);
}

TEST(inputs_start_and_outputs_end_at_the_host)
{
    /* 17 rows in and 16 out, at 4.096 us a row. */
    assert_result(problem_evaluate(FULL(2) HOST, TWO_CONVS, ONE_SET("a[0-1]", BOTH("es = { H = 2; };"))),
                  conv_s + 33 * 4.096e-6 + 11.024e-6, 68 * INT64_C(1024));
}

TEST(streamed_weights_load_during_the_layer_before_only_with_overlap)
{
    /* 4,608 B of weights a layer. The first share the link with the input, and the output follows the
     * last. */
    const double first_and_last_s = (32768 + 4608 + 32768) / 250e6;
    const int64_t traffic_bytes = INT64_C(2) * (32768 + 4608);
    const struct evaluation waiting = problem_evaluate(
        FULL(2) HOST, TWO_CONVS, "overlap = false;" ONE_SET("a0", BOTH("weights = 'stream';")));
    assert_result(waiting, 2 * conv_s + first_and_last_s + 4608 / 250e6, traffic_bytes);
    const char *three = NETWORK("[1, 16, 32, 32]", CONV("c0") "," CONV("c1") "," CONV("c2"));
    const struct evaluation hidden = problem_evaluate(
        FULL(2) HOST, three, ONE_SET("a0", "{ name = 'c[0-1]'; }, { name = 'c2'; weights = 'stream'; }"));
    assert_result(hidden, 3 * conv_s + 65536 / 250e6, 65536 + 4608);
}

TEST(shared_shards_pass_between_phases_or_behind_them)
{
#define SHARED ONE_SET("a[0-1]", "{ name = 'c1'; es = { H = 2; }; ss = 'Cout'; }")
    assert_result(problem_evaluate(FULL(2), HEAVY, "overlap = false;" SHARED), 524.288e-6 + 75.536e-6,
                  131072);
    assert_result(problem_evaluate(FULL(2), HEAVY, SHARED), 524.288e-6, 131072);
}

TEST(shared_shards_of_four_make_three_passes)
{
    /* Phases of 65.536 us, and pieces of 32,768 B. */
    const char *mapping =
        "overlap = false;" ONE_SET("a[0-3]", "{ name = 'c1'; es = { H = 4; }; ss = 'Cin'; }");
    assert_result(problem_evaluate(FULL(4), HEAVY, mapping), 4 * 65.536e-6 + 3 * 42.768e-6,
                  12 * INT64_C(32768));
}

TEST(a_weighted_cut_gives_the_faster_accelerator_more)
{
    const struct evaluation evaluation =
        problem_evaluate(FAST_AND_SLOW, NETWORK("[1, 16, 32, 32]", CONV("c1")),
                         ONE_SET("a[0-1]", "{ name = 'c1'; es = { H = [3, 1]; }; }"));
    assert_result(evaluation, conv_s / 4, 0);
    ASSERT_NEAR(evaluation.metrics.lower_bound_s, conv_s / 4);
}

TEST(proportions_are_rounded_by_largest_remainder)
{
    /* 10 in 1:2:4 is 1.43, 2.86 and 5.71, so 1, 3 and 6; 4 in 1:1:1 ties, and the first wins. */
    const struct cut uneven = {0, 3, (const int64_t[]){1, 2, 4}};
    ck_assert_int_eq(cut_bounds(&uneven, 10, test_arena())[1], 1);
    ck_assert_int_eq(cut_bounds(&uneven, 10, test_arena())[2], 4);
    ck_assert_int_eq(cut_bounds(&uneven, 10, test_arena())[3], 10);
    ck_assert_int_eq(cut_bounds(&(struct cut){0, 3, (const int64_t[]){1, 1, 1}}, 4, test_arena())[1], 2);
}

TEST(proportions_reach_thousands_of_members)
{
    /* 1:2:1:2... of 3 x 2,048 + 1: the remainders of the twos are larger, and the first of them wins. */
    int64_t proportions[4096];
    for (int p = 0; p < LENGTH(proportions); p++)
        proportions[p] = 1 + p % 2;
    const struct device_mesh mesh = {{{{0, LENGTH(proportions), proportions}, 1}}, 1, LENGTH(proportions)};
    const struct tile *tiles = mesh_tiles(&mesh, &(struct tile){{{0, 3 * 2048 + 1}}}, test_arena());
    for (int p = 0; p < LENGTH(proportions); p++)
        ck_assert_int_eq(span_size(tiles[p].spans[0]), proportions[p] + (p == 1));
}

TEST(a_cut_is_carried_through_a_long_chain_of_views)
{
    /* An odd number of transposes, under a relu that follows. 4 x 4 x 2 MACs each, and nothing moves. */
    const char *network =
        "blocks = { turn = { layers = ({ name = 't'; op = 'transpose'; order = [0, 2, 1]; }); }; };" NETWORK(
            "[1, 4, 4]", "{ name = 'f'; op = 'linear'; out = 4; },"
                         "{ name = 'v'; block = 'turn'; repeat = 20001; }, { name = 'r'; op = 'relu'; }");
    assert_result(
        problem_evaluate(FULL(2), network, ONE_SET("a[0-1]", "{ name = 'f'; es = { Cout = 2; }; }")), 32e-9,
        0);
}

TEST(the_last_named_dimension_changes_fastest)
{
    const struct evaluation evaluation =
        problem_evaluate(FULL(4), HEAVY, ONE_SET("a[0-3]", "{ name = 'c1'; es = { H = 2; Cout = 2; }; }"));
    const struct origin *second = &evaluation.lowered->origins.items[1];
    ck_assert_int_eq(second->accelerator, 1);
    ck_assert_int_eq(second->tile->spans[1].begin, 128);
    ck_assert_int_eq(second->tile->spans[3].begin, 0);
}

TEST(an_activation_follows_its_input_between_the_halves_of_tensor_parallelism)
{
    const char *mapping =
        ONE_SET("a[0-3]", "{ name = 'up'; es = { Cout = 4; }; }, { name = 'down'; es = { Cin = 4; }; }");
    assert_result(problem_evaluate(STAR(4), MLP, mapping), 2 * 524.288e-6 + 6 * 11.024e-6, 24576);
}

TEST(cuts_pass_through_a_flatten)
{
    const char *network =
        NETWORK("[1, 16, 32, 32]",
                CONV("c1") ", { name = 'flat'; op = 'flatten'; },"
                           "{ name = 'act'; op = 'relu'; }, { name = 'fc'; op = 'linear'; out = 10; }");
    const char *mapping =
        ONE_SET("a[0-1]", "{ name = 'c1'; es = { Cout = 2; }; }, { name = 'fc'; es = { Cin = 2; }; }");
    assert_result(problem_evaluate(FULL(2), network, mapping), conv_s / 2 + 81920e-9 + 2 * 10.01e-6, 40);
}

TEST(a_global_pool_of_cut_rows_combines_partial_results)
{
    const char *network =
        NETWORK("[1, 16, 32, 32]", CONV("c1") ", { name = 'pool'; op = 'global_avgpool'; }");
    assert_result(problem_evaluate(FULL(2), network, ONE_SET("a[0-1]", "{ name = 'c1'; es = { H = 2; }; }")),
                  conv_s / 2 + 2 * 10.016e-6, 64);
}

TEST(a_cut_softmax_exchanges_statistics)
{
    /* A maximum and a sum for each of 8 rows: an all-reduce of 32 B. */
    const char *network =
        NETWORK("[8, 256]", "{ name = 'fc'; op = 'linear'; out = 64; }, { name = 'p'; op = 'softmax'; }");
    assert_result(
        problem_evaluate(FULL(2), network, ONE_SET("a[0-1]", "{ name = 'fc'; es = { Cout = 2; }; }")),
        65.536e-6 + 2 * 10.016e-6, 64);
}

TEST(replicas_share_the_sending)
{
    /* a0 and a1 both hold c1, so each serves one reader, and neither link of the star carries two. */
    const char *mapping = "sets = ({ accelerators = 'a[0-1]'; layers = { name = 'c1'; replicate = 2; }; },"
                          "{ accelerators = 'a[2-3]'; layers = { name = 'c2'; es = { Cout = 2; }; }; });";
    assert_result(problem_evaluate(STAR(4), TWO_CONVS, mapping), 1.5 * conv_s + 10e-6 + 32.768e-6, 65536);
}

TEST(independent_branches_run_at_the_same_time)
{
    const char *network =
        NETWORK("[1, 16, 32, 32]",
                CONV("c1") ", { name = 'c2'; op = 'conv'; from = 'x'; out = 16;"
                           "kernel = 3; pad = 1; }, { name = 'sum'; op = 'add'; from = ['c1', 'c2']; }");
    assert_result(problem_evaluate(FULL(2), network, LAYER_EACH), conv_s + 10e-6 + 32.768e-6, 32768);
}

TEST(an_empty_tensor_still_pays_the_latency)
{
    const char *network = NETWORK("[1, 1]", "{ name = 'c1'; op = 'measured'; forward = '1ms'; output = 0; },"
                                            "{ name = 'c2'; op = 'measured'; forward = '2ms'; output = 0; }");
    assert_result(problem_evaluate(FULL(2), network, LAYER_EACH), 3e-3 + 10e-6, 0);
}
