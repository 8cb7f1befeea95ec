/* Sweeps that choose a machine: mixes of counts, fronts and limits.
 *
 * chain.cfg has 294,912 MACs. A small accelerator takes 294.912 us for them and a big one half that. The link
 * is so slow that a second accelerator never helps. */
#include <unistd.h>

#include "tests/support/program.h"

#define MIXES "sweep -p mix.cfg -w chain.cfg --budget 40 --vary big.count=0,1 --vary small.count=0,1 "

static void write_samples(void)
{
    program_write_samples();
    test_file("mix.cfg",
              "designs = ({ name = \"fast\"; model = \"roofline\"; peak = \"4GFLOP/s\"; cost = 5; },\n"
              "           { name = \"slow\"; model = \"roofline\"; peak = \"2GFLOP/s\"; cost = 2; });\n"
              "accelerators = ({ name = \"big\"; count = 1; memory = \"1MB\"; design = \"fast\"; },\n"
              "                { name = \"small\"; count = 1; memory = \"1MB\"; design = \"slow\"; });\n"
              "fabrics = { kind = \"mesh\"; over = [\"big\", \"small\"]; shape = [2, 1]; bandwidth = "
              "\"1kB/s\"; };\n");
}

static void assert_json(const json_t *result, const char *path, const char *expected)
{
    ck_assert_msg(json_equal(json_at(result, path), json_parsed(expected)), "%s is not %s", path, expected);
}

TEST(a_sweep_varies_the_mix_and_the_empty_machine_has_no_answer)
{
    write_samples();
    const json_t *result = program_json(MIXES "-j 2");
    ASSERT_CONTAINS(text_at(result, "points.0.error"), "no accelerator");
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), 294.912e-6);
    ASSERT_NEAR(number_at(result, "points.2.latency_s"), 147.456e-6);
    ASSERT_NEAR(number_at(result, "points.3.cost"), 7.0);
    assert_json(result, "front", "[1, 2]");
    assert_json(result, "front_figures", "[\"cost\", \"latency_s\"]");
    program_refuses("sweep -p mix.cfg -w chain.cfg --vary big.count=0,-1,1", 2, "big.count=-1");
}
END_TEST

TEST(the_chosen_front_is_in_every_output_and_the_target_keeps_to_cost)
{
    write_samples();
    /* The small one takes 0.29 mJ, the big one 1.47 mJ. */
    const char *line = MIXES "--set fast.power=10W --set slow.power=1W -o out.jsonl --target 1ms ";
    const json_t *result =
        program_json(arena_printf(test_arena(), "%s--front throughput,energy --csv out.csv", line));
    assert_json(result, "front", "[2, 1]");
    assert_json(result, "front_figures", "[\"throughput_per_s\", \"energy_j\"]");
    ck_assert_double_eq(number_at(result, "cheapest_point"), 1);
    char *rest = arena_text(test_arena(), test_file_text("out.csv"));
    const char *const marks[] = {",on_front", ",false", ",true", ",true", ",false"};
    for (int i = 0; i < LENGTH(marks); i++)
        ASSERT_CONTAINS(strrchr(strsep(&rest, "\n"), ','), marks[i]);

    const char *text = program_text("merge out.jsonl --front throughput,energy,cost");
    ASSERT_CONTAINS(text, "The throughput-energy-cost front");
    ASSERT_CONTAINS(text, "Throughput");
    assert_json(program_json("merge out.jsonl --front energy,cost"), "front", "[1]");
}
END_TEST

static const char *const plotted[][2] = {{"cost,latency", "Latency (ms)"},
                                         {"cost,latency,throughput", "Throughput (samples/s)"}};

TEST_LOOP(the_plot_of_a_front_names_its_points_as_text, LENGTH(plotted))
{
    write_samples();
    test_file("`a`@b\".cfg", test_file_text("mix.cfg"));
    const char *text = program_text(arena_printf(test_arena(),
                                                 "sweep -p `a`@b\".cfg -p mix.cfg -w chain.cfg --budget 40 "
                                                 "--vary big.count=0,1 --front %s --plot out.svg",
                                                 plotted[_i][0]));
    if (strstr(text, "gnuplot is not installed"))
        return;
    ASSERT_CONTAINS(test_file_text("out.svg"), plotted[_i][1]);
    ASSERT_CONTAINS(test_file_text("out.svg"), "`a`@b");
    ASSERT_CONTAINS(test_file_text("out.svg"), "front (platform, big.count)");
}
END_TEST

static const char *const mistakes[][2] = {
    {"--front latency", "--front latency: a front has two or three figures"},
    {"--front latency,cost,energy,throughput", "two or three figures"},
    {"--front latency,cots", "did you mean \"cost\""},
    {"--front cost,cost", "cost is named twice"},
};

TEST_LOOP(a_mistake_is_refused_before_any_work, LENGTH(mistakes))
{
    write_samples();
    program_refuses(arena_printf(test_arena(), MIXES "-o out.jsonl %s", mistakes[_i][0]), 2, mistakes[_i][1]);
    ck_assert_int_ne(access(test_path("out.jsonl"), F_OK), 0);
}
END_TEST

TEST(merge_refuses_a_figure_that_no_point_has)
{
    write_samples();
    program_text(MIXES "-o out.jsonl");
    program_refuses("merge out.jsonl --front cost,energy", 2, "states its energy");
}
END_TEST
