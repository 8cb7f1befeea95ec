/* On a machine of 1 GMAC/s with free links and free vector work, a step takes its MACs in nanoseconds. */
#include "tests/support/program.h"

#define HEADINGS "platform,gpus,hidden,layers,heads,seq,vocab,tp,pp,dp,micro_batch,global_batch,recompute"

/* For 8 tokens a block of width 16 has 8 x 12 x 256 + 2 x 8 x 8 x 16 MACs, and a head of 128 words 8 x 16 x
 * 128. */
static const double block_s = 26624e-9, head_s = 16384e-9;

static void write_machine(void)
{
    test_file("toy.cfg",
              "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });"
              "accelerators = ({ name = \"gpu\"; count = 1; memory = \"1GB\"; design = \"unit\"; });"
              "fabrics = ({ kind = \"switch\"; over = \"gpu\"; bandwidth = \"1000000TB/s\"; });");
}

TEST(a_run_is_predicted_without_its_measurement)
{
    write_machine();
    test_file(
        "runs.csv", HEADINGS
        ",measured_s\ntoy.cfg,2,16,2,2,8,100,1,1,2,1,4,none,\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,FULL,0.001\n");
    const json_t *result = program_json("validate runs.csv");
    ck_assert_double_eq_tol(number_at(result, "runs.0.predicted_s"), 2 * 3 * (2 * block_s + head_s), 1e-9);
    const double recomputing_s = 4 * 2 * block_s + 3 * head_s;
    ck_assert_double_eq_tol(number_at(result, "runs.1.predicted_s"), recomputing_s, 1e-9);
    ck_assert_double_eq_tol(number_at(result, "mean_error"), 1 - recomputing_s / 0.001, 1e-6);
}

TEST_LOOP(rival_plans_are_ranked_against_the_best_measured, 2)
{
    /* The plan without recomputation is predicted fastest. */
    write_machine();
    test_file("runs.csv",
              arena_printf(test_arena(),
                           HEADINGS ",measured_s\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,none,%s\ntoy.cfg,1,16,2,2,"
                                    "8,100,1,1,1,1,1,full,1\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,selective,2\n",
                           _i ? "1.04" : "1.06"));
    const json_t *result = program_json("validate runs.csv");
    ck_assert_double_eq(number_at(result, "groups"), 1);
    ck_assert_double_eq(number_at(result, "groups_ranked_well"), _i);
}

TEST(a_fit_finds_the_constant_behind_the_measurements)
{
    /* One block and two, at 1.25 GMAC/s: 0.8 x 3 x (26.624 + 16.384) and 0.8 x 3 x (53.248 + 16.384) us. */
    write_machine();
    test_file("runs.csv", HEADINGS ",measured_us\ntoy.cfg,1,16,1,2,8,100,1,1,1,1,1,none,103.2192\ntoy.cfg,1,"
                                   "16,2,2,8,100,1,1,1,1,1,none,167.1168\n");
    const json_t *result = program_json("validate runs.csv --fit unit.peak=2GFLOP/s");
    ASSERT_CONTAINS(text_at(result, "fitted.0"), "unit.peak=2.");
    ck_assert_double_lt(number_at(result, "mean_error"), 0.01);
    ck_assert_double_lt(number_at(result, "left_out.1.mean_error"), 0.01);
    program_refuses("validate runs.csv --fit unit.peak=fast", 2, "no number above 0");
}

#define TODAY HEADINGS ",stack,kv_heads,ffn,gated,tied,experts,top_k,cp,ep,zero,attention,dtype"

TEST(todays_columns_describe_the_model_its_ranks_and_its_stack)
{
    /* For 8 tokens: qkv 16 x 32 and out 16 x 16, a router 16 x 4, and 2 picks of three matrices 16 x 10. */
    const double layer_s = (8 * (512 + 256 + 64 + 960) + 2 * 8 * 8 * 16) * 1e-9;
    write_machine();
    test_file("slow.cfg", "product_factor = 2;");
    test_file("runs.csv",
              TODAY "\ntoy.cfg,4,16,2,2,8,100,1,1,2,1,2,none,slow.cfg,1,10,1,0,4,2,2,4,1,fused,bf16\n");
    const json_t *result = program_json("validate runs.csv");
    ck_assert_double_eq_tol(number_at(result, "runs.0.predicted_s"), 2 * 3 * (2 * layer_s + head_s) / 2,
                            1e-9);
    ck_assert_str_eq(text_at(result, "runs.0.stack"), "slow");
    ck_assert_str_eq(text_at(result, "runs.0.plan"), "t1 p1 d2 c2 e4 b1 z1 none");
    ck_assert_double_eq_tol(number_at(program_json("validate runs.csv --stack none"), "runs.0.predicted_s"),
                            3 * (2 * layer_s + head_s) / 2, 1e-9);
}

TEST(measured_memory_and_status_are_compared_and_change_no_prediction)
{
    write_machine();
    test_file("runs.csv", HEADINGS ",status,peak_memory_gib\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,none,ok,0.5\n"
                                   "toy.cfg,1,16,2,2,8,100,1,1,1,1,1,none,OOM,\n");
    const json_t *result = program_json("validate runs.csv");
    ck_assert_double_eq(number_at(result, "runs.0.predicted_s"), number_at(result, "runs.1.predicted_s"));
    ck_assert(json_is_true(json_at(result, "runs.1.fits")));
    ck_assert_double_eq(number_at(result, "fits_right"), 0.5);
    ASSERT_NEAR(number_at(result, "memory_error"),
                1 - number_at(result, "runs.0.peak_memory_bytes") / (1 << 29));
}

TEST(a_fit_leaves_out_a_stall_and_the_median_shrugs_it_off)
{
    /* The measurements of a_fit_finds_the_constant_behind_the_measurements, and one that took ten times as
     * long. */
    write_machine();
    test_file("runs.csv", HEADINGS
              ",measured_us\ntoy.cfg,1,16,1,2,8,100,1,1,1,1,1,none,103.2192\ntoy.cfg,1,"
              "16,2,2,8,100,1,1,1,1,1,none,167.1168\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,none,1671.168\n");
    const json_t *result = program_json("validate runs.csv --fit stack.product_factor=1");
    ck_assert_double_eq(number_at(result, "stalled_runs"), 1);
    ck_assert_double_lt(number_at(result, "median_error"), 0.01);
    ck_assert_double_eq_tol(number_at(result, "mean_error"), 0.9 / 3, 0.01);
}

static const char *const bad_cells[][3] = {
    {"status", "slow", "runs.csv:2: status cannot be \"slow\"; write ok or oom"},
    {"attention", "flash", "runs.csv:2: attention cannot be"},
    {"zero", "4", "runs.csv:2: there is no ZeRO stage 4"},
    {"cp", "2", "runs.csv:2: tp x pp x dp x cp is 1 x 1 x 1 x 2"},
    {"stack", "nemmo", "runs.csv:2: nemmo: no file and no shipped stack"},
    {"dtype", "fp9", "runs.csv:2:"},
    {"peak_memory_gib", "12GB", "is not a number"},
};

TEST_LOOP(a_bad_cell_of_an_optional_column_is_refused_at_its_line, LENGTH(bad_cells))
{
    write_machine();
    test_file("runs.csv",
              arena_printf(test_arena(), HEADINGS ",%s\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,none,%s\n",
                           bad_cells[_i][0], bad_cells[_i][1]));
    program_refuses("validate runs.csv", 2, bad_cells[_i][2]);
}

TEST(a_bad_row_is_named_and_the_others_are_kept)
{
    write_machine();
    test_file("runs.csv", HEADINGS "\ntoy.cfg,4,16,2,2,8,100,1,1,2,1,4,none\n");
    program_refuses("validate runs.csv", 2, "runs.csv:2: tp x pp x dp");
    test_file("runs.csv",
              HEADINGS "\ntoy.cfg,1,16,2,3,8,100,1,1,1,1,1,none\ntoy.cfg,1,16,2,2,8,100,1,1,1,1,1,none\n");
    const struct program_result result = program_run("validate runs.csv --json");
    ck_assert_int_eq(result.exit_code, 2);
    ASSERT_CONTAINS(result.err, "runs.csv:2:");
    ASSERT_CONTAINS(text_at(json_parsed(result.out), "runs.0.error"), "runs.csv:2:");
    ck_assert_double_eq_tol(number_at(json_parsed(result.out), "runs.1.predicted_s"),
                            3 * (2 * block_s + head_s), 1e-9);
}

TEST(the_published_megatron_runs_are_met)
{
    const json_t *result = program_json("validate megatron");
    ck_assert_double_eq(number_at(result, "measured_runs"), 8);
    ck_assert_double_lt(number_at(result, "mean_error"), 0.035);
    ck_assert_double_lt(number_at(result, "worst_error"), 0.08);
}
