/* marsim search. */
#include "study/printable.h"
#include "tests/support/program.h"

TEST(no_cut_pays_for_a_very_slow_link)
{
    program_write_samples();
    const json_t *found = program_json("search -p duo.cfg -w chain.cfg --set link.bandwidth=1kB/s");
    ASSERT_NEAR(number_at(found, "latency_s"), 2 * 147.456e-6);
    ck_assert_double_eq(number_at(found, "traffic_bytes"), 0);
}
END_TEST

TEST(the_search_does_as_well_as_cutting_rows)
{
    program_write_samples();
    /* Half the work each, and at most one halo of 5.256 us. */
    double latency_s = number_at(program_json("search -p duo.cfg -w chain.cfg"), "latency_s");
    ck_assert_double_ge(latency_s, 147.456e-6 - 1e-12);
    ck_assert_double_le(latency_s, 147.456e-6 + 5.256e-6 + 1e-12);
}
END_TEST

TEST(both_accelerators_take_the_faster_design)
{
    test_file("choice.cfg",
              "designs = ({ name = \"tortoise\"; model = \"roofline\"; peak = \"2GFLOP/s\"; },\n"
              "           { name = \"hare\"; model = \"roofline\"; peak = \"10GFLOP/s\"; });\n"
              "accelerators = ({ name = \"n\"; count = 2; memory = \"1GB\"; designs = [\"tortoise\", "
              "\"hare\"]; });\n"
              "links = ({ ends = [\"n0\", \"n1\"]; bandwidth = \"1GB/s\"; latency = \"5us\"; });\n");
    test_file("mix.cfg",
              "dtype = \"fp16\"; inputs = ({ name = \"in\"; shape = [1, 10, 20, 20]; });\n"
              "layers = ({ name = \"mix\"; op = \"conv\"; from = [\"in\"]; out = 10; kernel = [1, 1]; });\n");
    const json_t *found = program_json("search -p choice.cfg -w mix.cfg --method mars");
    ASSERT_NEAR(number_at(found, "latency_s"), 4e-6); /* 40,000 MACs at 2 x 5 a nanosecond */
    ck_assert_str_eq(text_at(found, "accelerators.n0.design"), "hare");
    ck_assert_str_eq(text_at(found, "accelerators.n1.design"), "hare");
}
END_TEST

TEST(the_number_of_workers_changes_no_byte)
{
    const char *one = program_text("search -p f1 -w alexnet --budget 1000 --seed 5 --json -j1 -o one.cfg");
    const char *two = program_text("search -p f1 -w alexnet --budget 1000 --seed 5 --json -j2 -o two.cfg");
    ck_assert(strcmp(one, two) == 0);
    ck_assert(strcmp(test_file_text("one.cfg"), test_file_text("two.cfg")) == 0);
    ck_assert_double_eq(number_at(json_parsed(one), "seed"), 5);
}
END_TEST

TEST(the_saved_mapping_evaluates_to_the_same_figures)
{
    const json_t *found = program_json("search -p f1 -w resnet34 --budget 300 -o best.cfg");
    const json_t *saved = program_json("simulate -p f1 -w resnet34 -m best.cfg");
    ck_assert_double_eq(number_at(saved, "latency_s"), number_at(found, "latency_s"));
    ck_assert(json_equal(json_at(saved, "accelerators"), json_at(found, "accelerators")));
    ck_assert(json_equal(json_at(saved, "links"), json_at(found, "links")));
}
END_TEST

TEST(the_figures_of_a_search_agree_with_each_other)
{
    const json_t *found = program_json("search -p f1 -w alexnet --budget 500");
    const json_t *baseline = program_json("search -p f1 -w alexnet --method baseline");
    ck_assert_str_eq(text_at(baseline, "method"), "baseline");
    ck_assert_double_eq(number_at(found, "seed"), 1);
    ck_assert_double_eq(number_at(found, "baseline_s"), number_at(baseline, "latency_s"));
    ck_assert_double_le(number_at(found, "lower_bound_s"), number_at(found, "latency_s"));
    ck_assert_double_gt(number_at(found, "estimate_s"), 0);
    ck_assert_double_gt(number_at(found, "simulations"), 0);
    ck_assert_double_le(number_at(found, "overturned_pairs"), number_at(found, "compared_pairs"));
    ck_assert(json_is_false(json_at(found, "interrupted")));
    ck_assert_uint_gt(json_array_size(json_at(found, "mapping.sets")), 0);
}
END_TEST

TEST(resnet101_fits_one_screen)
{
    char *rest = arena_text(test_arena(), program_text("search -p f1 -w resnet101 --budget 200"));
    const char *const parts[] = {"\nLatency",  "\nBaseline",      "\nLower bound", "\nDesign bound",
                                 "\nEstimate", "\nContention",    "\nPeak memory", "\nSet ",
                                 "\nCut ",     "\nBusiest links", "\nAccelerator"};
    for (int i = 0; i < LENGTH(parts); i++)
        ASSERT_CONTAINS(rest, parts[i]);
    int line_count = 0;
    for (; rest && *rest; line_count++)
        ck_assert_int_le(text_width(strsep(&rest, "\n")), 100);
    ck_assert_int_le(line_count, 40);
}
END_TEST

TEST(a_search_with_no_answer_leaves_the_old_mapping)
{
    program_write_samples();
    test_file("best.cfg", "the old mapping");
    /* The input alone is 4 MB, and the platform has 2 MB. */
    program_refuses("search -p duo.cfg -w chain.cfg --batch 1000 --budget 100 -o best.cfg", 1, "memory");
    ck_assert_str_eq(test_file_text("best.cfg"), "the old mapping");
}
END_TEST

static void write_timed_chain(void)
{
    program_write_samples();
    test_file("timed.cfg", "inputs = ({ name = \"x\"; shape = [1, 1]; }); layers = (\n"
                           "{ name = \"p\"; op = \"measured\"; forward = \"30us\"; output = 0; },\n"
                           "{ name = \"q\"; op = \"measured\"; forward = \"10us\"; output = 0; },\n"
                           "{ name = \"r\"; op = \"measured\"; forward = \"5us\"; output = 0; },\n"
                           "{ name = \"s\"; op = \"measured\"; forward = \"5us\"; output = 0; });\n");
}

/* With p on one accelerator and the rest on the other, a sample leaves every 30 us. */
TEST(a_search_for_throughput_gives_its_estimate_as_a_rate)
{
    write_timed_chain();
    const char *text = program_text("search -p duo.cfg -w timed.cfg --objective throughput");
    ASSERT_CONTAINS(text, "\nEstimate       33,333/s");
    ASSERT_CONTAINS(text, "\nThroughput     33,333/s");
}
END_TEST

/* 30 and 20 of 50 us. */
TEST(measured_layers_are_weighed_by_their_times)
{
    write_timed_chain();
    const char *text = program_text("search -p duo.cfg -w timed.cfg --objective throughput");
    ASSERT_CONTAINS(text, "60.0%  p");
    ASSERT_CONTAINS(text, "40.0%  q");
}
END_TEST

TEST(a_transformers_plans_are_listed_and_the_best_is_saved_short)
{
    program_write_samples();
    test_file("tiny.cfg",
              "transformer = { layers = 2; hidden = 16; heads = 2; vocabulary = 32; positions = 8; };");
    const json_t *found =
        program_json("search -p duo.cfg -w tiny.cfg --batch 4 --train --method megatron -o plan.cfg");
    const double latency_s = number_at(found, "latency_s");
    ASSERT_NEAR(number_at(found, "plans.0.latency_s"), latency_s);
    ASSERT_NEAR(number_at(found, "plans.0.tokens_per_s"), 4 * 8 / latency_s);
    ASSERT_NEAR(number_at(found, "tokens_per_s"), 4 * 8 / number_at(found, "latency_s"));
    ASSERT_CONTAINS(test_file_text("plan.cfg"), "parallel = {");
    ck_assert_double_eq(
        number_at(program_json("simulate -p duo.cfg -w tiny.cfg --batch 4 -m plan.cfg"), "latency_s"),
        latency_s);
}
END_TEST

TEST(a_training_plan_for_one_sample_points_to_the_batch)
{
    const char *command = "search -p pcie --set gpu.count=2 -w alexnet --train --method gpipe";
    ASSERT_CONTAINS(program_text(command), "--batch gives");
    ck_assert_ptr_null(strstr(program_text(arena_printf(test_arena(), "%s --batch 2", command)), "--batch"));
}
END_TEST

TEST(on_a_cluster_that_data_parallelism_keeps_busy_no_pipeline_is_planned)
{
    const char *command =
        "search -p pcie --set gpu.count=32 -w resnet50 --train --batch 4096 --detail folded";
    const json_t *data = program_json(arena_printf(test_arena(), "%s --method data", command));
    const json_t *best = program_json(command);
    ck_assert_double_le(number_at(data, "bubble"), 0.1);
    ck_assert_double_le(number_at(best, "latency_s"), number_at(data, "latency_s"));
    /* Two rounds of tuning try five options each. */
    ck_assert_double_le(number_at(best, "evaluations"), number_at(data, "evaluations") + 2 * 5);
}
END_TEST

TEST(a_step_that_takes_no_time_has_no_figure_for_its_rate)
{
    test_file("free.cfg", "inputs = ({ name = \"x\"; shape = [1, 4]; }); layers = ({ name = \"a\"; op = "
                          "\"measured\"; forward = \"0s\"; output = 0; });");
    ASSERT_CONTAINS(program_text("search -p pcie -w free.cfg --train --method data"), "unbounded");
}
END_TEST
