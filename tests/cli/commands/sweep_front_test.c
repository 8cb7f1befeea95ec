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

static const char *const plotted[][2] = {{"cost,latency", "Latency (µs)"},
                                         {"cost,latency,throughput", "Throughput (10³ samples/s)"}};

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
    ASSERT_CONTAINS(test_file_text("out.svg"), "Front (platform, number of big accelerators)");
}
END_TEST

static const char *const mistakes[][2] = {
    {"--front latency", "--front latency: a front has two or three figures"},
    {"--front latency,cost,energy,throughput", "two or three figures"},
    {"--front latency,cots", "did you mean \"cost\""},
    {"--front cost,cost", "cost is named twice"},
    {"--front cost,energy", "--front cost,energy: nothing in this sweep states its energy"},
    {"--front area,latency", "states its area"},
    {"--limit area=5mm2", "--limit area=5mm2: mix states no area"},
    {"--vary limit.power=1W,2W", "--vary limit.power=1W: mix states no power"},
    {"--vary limit.cots=1,2", "did you mean \"cost\""},
    {"--vary limit.cost=4,0", "--vary limit.cost=0: "},
    {"--vary limit.cost=4,8 --limit cost=3", "limit.cost is both set and varied"},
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

#define BOTH "sweep -p mix.cfg -w chain.cfg --budget 40 "

TEST(a_varied_limit_gives_a_front_and_no_point_takes_what_it_cannot_afford)
{
    write_samples();
    const json_t *result = program_json(
        BOTH "--vary limit.cost=1,3,6,9 --set fast.area=9mm2 --set slow.area=1mm2 --front area,latency");
    ck_assert(json_is_null(json_at(result, "points.0.latency_s")));
    ASSERT_CONTAINS(text_at(result, "points.0.error"), "limit");
    ASSERT_NEAR(number_at(result, "points.1.cost"), 2.0);
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), 294.912e-6);
    ASSERT_NEAR(number_at(result, "points.2.cost"), 5.0);
    ASSERT_NEAR(number_at(result, "points.2.latency_s"), 147.456e-6);
    assert_json(result, "front", "[1, 2]");
}
END_TEST

TEST(the_cheapest_machine_follows_a_varied_latency)
{
    write_samples();
    const json_t *result = program_json(BOTH "--objective cost --vary limit.latency=100us,200us,300us");
    ck_assert(json_is_null(json_at(result, "points.0.latency_s")));
    ASSERT_NEAR(number_at(result, "points.1.cost"), 5.0);
    ASSERT_NEAR(number_at(result, "points.2.cost"), 2.0);
}
END_TEST

TEST(a_point_leaves_out_an_accelerator_that_would_slow_it)
{
    write_samples();
    /* With two small ones the baseline gives each a layer, and waits for the link. */
    const json_t *result = program_json("sweep -p mix.cfg -w chain.cfg --method baseline --set big.count=0 "
                                        "--vary small.count=1,2 --limit cost=10");
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), number_at(result, "points.0.latency_s"));
    ASSERT_NEAR(number_at(result, "points.1.cost"), 2.0);
}
END_TEST

TEST(a_given_mapping_keeps_its_figures_where_it_misses_a_limit)
{
    write_samples();
    /* 2,048 bits take 2048, 20.48 and 2.048 us, on top of 152.456 us. */
    const json_t *result = program_json("sweep -p duo.cfg -w chain.cfg -m rows.cfg --set "
                                        "link.cost_per_gbps=10 --limit cost=5 --limit latency=1ms "
                                        "--vary link.bandwidth=1Mbps,100Mbps,1Gbps --target 160us");
    ck_assert_str_eq(text_at(result, "points.0.error"), "misses --limit latency=1ms");
    ck_assert_ptr_null(json_object_get(json_at(result, "points.1"), "error"));
    ck_assert_str_eq(text_at(result, "points.2.error"), "misses --limit cost=5");
    ASSERT_NEAR(number_at(result, "points.2.latency_s"), 154.504e-6);
    assert_json(result, "front", "[1]");
    ck_assert(json_is_null(json_at(result, "cheapest_point")));
    ck_assert(json_is_null(json_at(result, "saturations.0.least")));
}
END_TEST

TEST(a_results_file_holds_to_its_limits)
{
    write_samples();
    const char *whole =
        program_text(BOTH "--objective cost --limit latency=200us --vary batch=1,2 -o out.jsonl");
    ck_assert_str_eq(program_text("merge out.jsonl"), whole);
    program_refuses(BOTH "--objective cost --limit latency=300us --vary batch=1,2 -o out.jsonl", 2,
                    "other inputs");
}
END_TEST

TEST(a_limit_on_power_takes_a_range)
{
    write_samples();
    const json_t *result =
        program_json(BOTH "--set fast.power=10W --set slow.power=1W --vary limit.power=2W..12W:3");
    assert_json(result, "axes.2.values", "[\"2W\", \"7W\", \"12W\"]");
    ASSERT_NEAR(number_at(result, "points.2.latency_s"), 147.456e-6);
    ck_assert_double_le(number_at(result, "points.0.power_w"), 2);
}
END_TEST
