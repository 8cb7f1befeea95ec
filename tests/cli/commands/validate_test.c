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
