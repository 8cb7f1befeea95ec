/* Copies of a network that run layer by layer. On the test's board a MAC takes 1 ns, and so does a byte
 * through a port or the DRAM. Work without MACs is free. */
#include "tests/support/program.h"

#define HEADINGS "platform,workload,dtype,copies,measured_s\n"

static const double ns = 1e-9;

/* `more` is further settings of the platform. */
static void write_board(const char *more)
{
    test_file(
        "board.cfg",
        arena_printf(test_arena(),
                     "designs = { name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; };"
                     "accelerators = { name = \"core\"; count = 2; memory = \"1MB\"; design = \"unit\"; };"
                     "memories = { name = \"dram\"; ports = \"core\"; bandwidth = \"1GB/s\"; port_bandwidth "
                     "= \"1GB/s\"; }; %s",
                     more));
}

/* The input has 10 channels of 10 x 10, which are 1,000 bytes in int8. */
static void write_network(const char *name, const char *layers)
{
    test_file(name,
              arena_printf(
                  test_arena(),
                  "dtype = \"fp16\"; inputs = ({ name = \"x\"; shape = [1, 10, 10, 10]; }); layers = (%s);",
                  layers));
}

static double predicted_s(int copies, const char *options)
{
    test_file("runs.csv", arena_printf(test_arena(), HEADINGS "board.cfg,net.cfg,int8,%d,\n", copies));
    return number_at(
        program_json(arena_printf(test_arena(), "validate runs.csv%s%s", *options ? " " : "", options)),
        "runs.0.predicted_s");
}

/* Alone, it loads 1,000 + 100 bytes, does 10,000 MACs, and stores 1,000 bytes. */
#define POINTWISE(name) "{ name = \"" name "\"; op = \"conv\"; out = 10; kernel = 1; }"
enum { POINTWISE_NS = 12100 };

static const struct {
    const char *layers;
    double time_ns;
} networks[] = {
    {POINTWISE("a"), POINTWISE_NS},
    /* What lies between two products goes through the DRAM. */
    {POINTWISE("a") "," POINTWISE("b"), 2 * POINTWISE_NS},
    /* Only the pool's 250 bytes are stored. */
    {POINTWISE("a") ", { name = \"r\"; op = \"relu\"; }, { name = \"p\"; op = \"maxpool\"; kernel = 2; }",
     POINTWISE_NS - 750},
    /* The addition loads the result of `a` again. */
    {POINTWISE("a") "," POINTWISE("b") ", { name = \"sum\"; op = \"add\"; from = [\"a\", \"b\"]; }",
     2 * POINTWISE_NS + 1000},
    /* A depthwise layer adds its 90 weights. Its 9,000 MACs run beside the 10,000. */
    {POINTWISE("a") ", { name = \"d\"; op = \"conv\"; out = 10; groups = 10; kernel = 3; pad = 1; }",
     POINTWISE_NS + 90},
    /* A concatenation moves nothing. The pool after it is a super layer of its own, from 2,000 bytes to 500.
     */
    {POINTWISE("a") "," POINTWISE("b") ", { name = \"both\"; op = \"concat\"; from = [\"a\", \"b\"]; },"
                                       "{ name = \"p\"; op = \"maxpool\"; kernel = 2; }",
     2 * POINTWISE_NS + 2500},
    {"{ name = \"flat\"; op = \"flatten\"; }", 0},
};

TEST_LOOP(each_super_layer_loads_computes_and_stores, LENGTH(networks))
{
    write_board("");
    write_network("net.cfg", networks[_i].layers);
    ASSERT_NEAR(predicted_s(1, ""), networks[_i].time_ns * ns);
}

TEST(a_super_layer_pays_one_launch_and_an_image_its_way_from_the_host_and_back)
{
    write_board("host = \"cpu\"; links = { ends = [\"cpu\", \"core\"]; bandwidth = \"100MB/s\"; };");
    write_network("net.cfg", POINTWISE("a") ", { name = \"r\"; op = \"relu\"; }," POINTWISE("b"));
    ASSERT_NEAR(predicted_s(1, "--set unit.dispatch=3us"), (2 * 10000 + 2 * (3000 + POINTWISE_NS)) * ns);
}

TEST(tiles_hide_all_transfers_but_the_first_and_the_last)
{
    /* 2,100 bytes in tiles of 2,100 / 4 are 4 tiles, which each load 275 bytes and store 250. */
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    ASSERT_NEAR(predicted_s(1, "--set core.memory=2100B"), (275 + 10000 + 250) * ns);
}

TEST(operands_that_do_not_fit_are_loaded_again)
{
    /* In 50 bytes, the 100 weights are 2 parts, and the 1,000 inputs are loaded for each: 2,100 bytes, which
     * are 64 tiles of 33 with 16 bytes of output. The MACs take next to no time, so only the last store is
     * not hidden. */
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    ck_assert_double_eq_tol(predicted_s(1, "--set core.memory=50B --set unit.peak=1000TFLOP/s"),
                            (64 * 33 + 16) * ns, 0.1 * ns);
}

TEST(without_a_store_only_the_compute_is_left)
{
    test_file("board.cfg", "designs = { name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; };"
                           "accelerators = { name = \"core\"; memory = \"1MB\"; design = \"unit\"; };");
    write_network("net.cfg", POINTWISE("a"));
    ASSERT_NEAR(predicted_s(1, ""), 10000 * ns);
}

TEST(copies_slow_each_other_only_through_the_dram)
{
    /* With next to no compute and one DRAM for both directions, each copy always has a flow on it. */
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    const char *options = "--set unit.peak=1000TFLOP/s --set dram.duplex=half";
    ck_assert_double_eq_tol(predicted_s(1, options), 2100 * ns, ns);
    ck_assert_double_eq_tol(predicted_s(2, options), 4200 * ns, ns);
    ck_assert_double_eq_tol(
        predicted_s(2, arena_printf(test_arena(), "%s --set dram.bandwidth=2GB/s", options)), 2100 * ns, ns);
}

TEST(copies_are_out_of_phase)
{
    /* In step, they would always meet and lose 2,100 ns. Evenly spread, they would never meet. At a random
     * phase, loads of 1,100 ns in 12,100 meet with a chance of 2 x 1,100 / 12,100, and then lose 550 ns on
     * average: 100 ns. The stores likewise lose 83 ns. */
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    ck_assert_double_eq_tol(predicted_s(2, ""), (POINTWISE_NS + 183) * ns, 90 * ns);
}

TEST(a_fit_finds_the_rate_of_one_board_and_predicts_the_network_left_out)
{
    /* At 0.8 GB/s, the 2,100 bytes of a layer take 2,625 ns. */
    write_board("");
    write_network("one.cfg", POINTWISE("a"));
    write_network("two.cfg", POINTWISE("a") "," POINTWISE("b"));
    test_file(
        "runs.csv", HEADINGS
        "board.cfg,one.cfg,int8,1,12.625e-6\nzcu102,one.cfg,int8,1,1\nboard.cfg,two.cfg,int8,1,25.25e-6\n");
    const json_t *result = program_json("validate runs.csv --rows board --fit dram.bandwidth=0.85GB/s");
    ck_assert_double_eq(number_at(result, "measured_runs"), 2);
    ck_assert_double_lt(number_at(result, "mean_error"), 0.003);
    ck_assert_double_eq_tol(number_at(result, "left_out.two.runs.0.predicted_s"), 25250 * ns, 100 * ns);
    program_refuses("validate runs.csv --rows zcu104", 2, "--rows zcu104 matches no run");
}

TEST(the_measurement_does_not_reach_the_prediction_and_the_type_does)
{
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    test_file("runs.csv", HEADINGS "board.cfg,net.cfg,int8,1,1e-5\nboard.cfg,net.cfg,,1,\n");
    const json_t *result = program_json("validate runs.csv");
    ASSERT_NEAR(number_at(result, "runs.0.predicted_s"), POINTWISE_NS * ns);
    ASSERT_NEAR(number_at(result, "runs.1.predicted_s"), (POINTWISE_NS + 2100) * ns);
    ASSERT_NEAR(number_at(result, "mean_error"), 0.21);
}

static const struct {
    const char *table, *message;
} bad_tables[] = {
    {HEADINGS "board.cfg,net.cfg,int8,3,\n",
     "runs.csv:2: copies is 3, and each needs an accelerator of board; write at most 2"},
    {HEADINGS "board.cfg,net.cfg,int8,0,\n", "runs.csv:2:"},
    {HEADINGS "board.cfg,net.cfg,int9,1,\n", "runs.csv:2: unknown dtype \"int9\""},
    {HEADINGS "board.cfg,absent.cfg,int8,1,\n", "runs.csv:2:"},
    {HEADINGS "board.cfg,net.cfg,int8,1,1e9\n", "runs.csv:2: no image takes"},
    {HEADINGS "h2h-pool,alexnet,int8,1,\n", "runs.csv:2: design \"acc1\" does not run layer \"fc6\""},
    {"platform,workload\nboard.cfg,net.cfg\n", "runs.csv:1: the column \"copies\" is missing"},
};

TEST_LOOP(a_bad_row_is_named, LENGTH(bad_tables))
{
    write_board("");
    write_network("net.cfg", POINTWISE("a"));
    test_file("runs.csv", bad_tables[_i].table);
    const struct program_result result = program_run("validate runs.csv");
    ck_assert_int_eq(result.exit_code, 2);
    ASSERT_CONTAINS(result.err, bad_tables[_i].message);
}

TEST(training_and_inference_do_not_mix)
{
    test_file("runs.csv", HEADINGS "zcu102,alexnet,int8,1,\n");
    program_refuses("validate megatron runs.csv", 2,
                    "runs.csv:1: training and inference cannot be validated together");
}
