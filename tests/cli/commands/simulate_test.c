/* marsim simulate. */
#include "tests/support/program.h"

TEST(a_cut_by_rows_pays_for_one_halo)
{
    program_write_samples();
    /* Half of each layer, 73.728 us; between them a row of 8 x 16 x 2 = 256 B each way, 5.256 us. */
    const json_t *result = program_json("simulate -p duo.cfg -w chain.cfg -m rows.cfg");
    ASSERT_NEAR(number_at(result, "latency_s"), 2 * 73.728e-6 + 5.256e-6);
    ASSERT_NEAR(number_at(result, "lower_bound_s"), 2 * 73.728e-6);
    ASSERT_NEAR(number_at(result, "accelerators.left.compute_s"), 2 * 73.728e-6);
    ck_assert_double_eq(number_at(result, "traffic_bytes"), 2 * 256);
    ck_assert_double_eq(number_at(result, "accelerators.right.weight_bytes"), 2 * 8 * 8 * 3 * 3 * 2);
    ck_assert_str_eq(text_at(result, "accelerators.right.design"), "plain");
    const char *text = program_text("simulate -p duo.cfg -w chain.cfg -m rows.cfg");
    ASSERT_CONTAINS(text, "152.7");
    ASSERT_CONTAINS(text, "first .. second");
    ASSERT_CONTAINS(text, "H/2");
}
END_TEST

TEST(a_mapping_that_does_not_fit_has_no_answer)
{
    program_write_samples();
    /* Each holds half of 1,000 images of 4,096 B, in 1 MB. */
    program_refuses("simulate -p duo.cfg -w chain.cfg -m rows.cfg --batch 1000", 1, "memory");
}
END_TEST

static const char *const details[] = {"steps", "folded"};

TEST_LOOP(the_written_task_graph_replays_to_the_same_latency, LENGTH(details))
{
    program_text("search -p f1 -w alexnet --budget 100 -o best.cfg");
    const json_t *simulated = program_json(arena_printf(
        test_arena(), "simulate -p f1 -w alexnet -m best.cfg --tasks tasks.json --detail %s", details[_i]));
    const json_t *replayed =
        program_json(arena_printf(test_arena(), "replay -p f1 tasks.json --detail %s", details[_i]));
    ck_assert_str_eq(text_at(simulated, "detail"), details[_i]);
    ck_assert_double_eq(number_at(replayed, "latency_s"), number_at(simulated, "latency_s"));
    ck_assert(json_equal(json_at(replayed, "links"), json_at(simulated, "links")));
}
END_TEST

#define TWO_RANKS "simulate -p pcie -w gpt2 --seq 16 --batch 2 -m plan.cfg"

TEST(a_plan_says_if_it_leaves_accelerators_unused)
{
    test_file("plan.cfg", "parallel = { data = 2; };");
    ASSERT_CONTAINS(program_text(TWO_RANKS), "It uses 2 of the 16 accelerators.");
    ck_assert_ptr_null(strstr(program_text(TWO_RANKS " --set gpu.count=2"), "It uses"));
}
END_TEST

TEST(a_plan_that_does_not_fit_is_told_the_keys_of_a_plan)
{
    test_file("plan.cfg", "mode = \"training\"; parallel = { data = 2; };");
    program_refuses(TWO_RANKS " --set gpu.memory=1MB", 1, "a smaller micro_batch");
}
END_TEST

TEST(a_write_that_fails_midway_leaves_the_old_file_whole)
{
    program_text("search -p f1 -w resnet34 --method baseline -o best.cfg");
    test_file("tasks.json", "the old graph");
    const struct program_setup setup = {.file_size_limit = 30000};
    struct program_result result =
        program_wait(program_start("simulate -p f1 -w resnet34 -m best.cfg --tasks tasks.json", setup));
    ck_assert_int_eq(result.exit_code, 3);
    ASSERT_CONTAINS(result.err, "tasks.json");
    ck_assert_str_eq(test_file_text("tasks.json"), "the old graph");
}
END_TEST
