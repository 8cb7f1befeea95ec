/* The search for a machine under limits, and for the mappings of several jobs together. */
#include "tests/study/allocation/small_choice.h"
#include "tests/support/program.h"

#define SEARCH "search -p slots.cfg --budget 300 -j1 "
#define ALONE SEARCH "-w pointwise.cfg "
#define JOB(name, keys) "{ name = \"" name "\"; workload = \"pointwise.cfg\"; " keys " }"

/* The layer has 1,048,576 MACs. A slow design does one a nanosecond, and a fast one four. */
static const double slow_s = 1048576e-9;

static void write_files(const char *jobs)
{
    test_file(
        "slots.cfg",
        "designs = (\n"
        "{ name = \"slow\"; model = \"roofline\"; peak = \"2GFLOP/s\"; cost = 1; area = \"3mm2\"; power = "
        "\"1W\"; },\n"
        "{ name = \"fast\"; model = \"roofline\"; peak = \"8GFLOP/s\"; cost = 3; area = \"20mm2\"; power = "
        "\"9W\"; });\n"
        "accelerators = ( { name = \"a\"; count = 4; memory = \"1GB\"; designs = [\"slow\", \"fast\"]; } );\n"
        "fabrics = ( { kind = \"full\"; over = \"a\"; bandwidth = \"1GB/s\"; latency = \"0s\"; } );");
    test_file("pointwise.cfg", "inputs = ( { name = \"x\"; shape = [1, 16, 64, 64]; } );\n"
                               "layers = ( { name = \"c\"; op = \"conv\"; out = 16; kernel = 1; } );");
    test_file("s.cfg", arena_printf(test_arena(), "jobs = (%s);", jobs));
}

TEST(each_limit_buys_the_fastest_machine_that_it_allows)
{
    write_files("");
    const json_t *by_cost = program_json(ALONE "--limit cost=6");
    ASSERT_NEAR(number_at(by_cost, "latency_s"), slow_s / 8);
    ck_assert_str_eq(text_at(by_cost, "machine.0.design"), "fast");
    ck_assert_double_eq(number_at(by_cost, "machine.0.count"), 2);
    const json_t *by_area = program_json(ALONE "--limit area=15mm2");
    ASSERT_NEAR(number_at(by_area, "latency_s"), slow_s / 4);
    ASSERT_NEAR(number_at(by_area, "area_mm2"), 12.0);
    const json_t *by_power = program_json(ALONE "--limit power=2.01W");
    ASSERT_NEAR(number_at(by_power, "latency_s"), slow_s / 2);
}
END_TEST

TEST(a_limit_on_power_builds_no_accelerator_that_would_only_idle)
{
    /* One slow accelerator draws 1 W. Three more that idled beside it would bring that to 2.5 W. */
    write_files(JOB("one", "") "," JOB("two", ""));
#define IDLING "--set slow.idle_power=0.5W --set fast.idle_power=4W --limit power=1.2W"
    const json_t *alone = program_json(ALONE IDLING);
    ASSERT_NEAR(number_at(alone, "latency_s"), slow_s);
    ASSERT_NEAR(number_at(alone, "power_w"), 1.0);
    ck_assert_double_eq(number_at(alone, "cost"), 1);
    const json_t *together = program_json(SEARCH "-s s.cfg " IDLING);
    ASSERT_NEAR(number_at(together, "latency_s"), 2 * slow_s);
    ck_assert_double_eq(number_at(together, "cost"), 1);
}
END_TEST

TEST(the_cheapest_machine_meets_the_limit_on_latency)
{
    write_files("");
    ck_assert_double_eq(number_at(program_json(ALONE "--objective cost --limit latency=600us"), "cost"), 2);
    ck_assert_double_eq(number_at(program_json(ALONE "--objective cost --limit latency=220us"), "cost"), 4);
}
END_TEST

TEST(a_limit_that_cannot_be_met_gives_the_nearest_miss)
{
    write_files("");
    program_refuses(ALONE "--limit cost=0.5", 1, "nearest");
    program_refuses(ALONE "--objective cost --limit latency=1us", 1, "65.54 us");
    program_write_samples();
    program_refuses("search -p duo.cfg -w chain.cfg --limit area=1mm2", 2, "--limit area=1mm2");
}
END_TEST

TEST(the_saved_machine_and_mapping_give_the_same_figures)
{
    write_files("");
    const json_t *found = program_json(ALONE "--limit cost=5 -o m.cfg --save-platform built.cfg");
    const char *const lines[] = {"simulate -p slots.cfg -w pointwise.cfg -m m.cfg",
                                 "simulate -p built.cfg -w pointwise.cfg -m m.cfg"};
    for (int i = 0; i < LENGTH(lines); i++) {
        const json_t *again = program_json(lines[i]);
        ASSERT_NEAR(number_at(again, "latency_s"), number_at(found, "latency_s"));
        ck_assert_double_eq(number_at(again, "cost"), 5);
    }
}
END_TEST

TEST(jobs_are_mapped_together_and_saved_as_a_scenario)
{
    write_files(JOB("one", "") "," JOB("two", "batch = 3;"));
    const json_t *found = program_json(SEARCH "-s s.cfg -o mapped.cfg");
    ASSERT_NEAR(number_at(found, "latency_s"), 4 * slow_s / 16);
    ck_assert_str_eq(text_at(found, "compared.2.name"), "even division");
    ASSERT_NEAR(number_at(found, "compared.2.latency_s"), 3 * slow_s / 8);
    ASSERT_NEAR(number_at(program_json("simulate -p slots.cfg -s mapped.cfg"), "latency_s"), 4 * slow_s / 16);
}
END_TEST

TEST(deadlines_come_before_the_cost)
{
    /* Together the jobs need 1.75 slow accelerators. */
    write_files(
        JOB("one", "period = \"1.2ms\"; repeat = 4;") "," JOB("two", "period = \"1.2ms\"; repeat = 4;"));
    const json_t *found =
        program_json(SEARCH "-s s.cfg --objective cost -o mapped.cfg --save-platform built.cfg");
    ck_assert_double_eq(number_at(found, "cost"), 2);
    ck_assert_double_eq(number_at(found, "compared.found.missed"), 0);
    ck_assert_double_eq(number_at(program_json("simulate -p built.cfg -s mapped.cfg"), "cost"), 2);
}
END_TEST

TEST(a_job_keeps_its_pins_and_the_others_agree_on_the_design)
{
    write_files(JOB("one", "pin = \"pin.cfg\";") "," JOB("two", ""));
    test_file("pin.cfg",
              "sets = ({ accelerators = [\"a2\"]; design = \"slow\"; layers = ({ name = \"c\"; }); });");
    const json_t *found = program_json(SEARCH "-s s.cfg -o mapped.cfg");
    ASSERT_NEAR(number_at(found, "jobs.one.latency_s"), slow_s);
    ck_assert_str_eq(text_at(found, "accelerators.a2.design"), "slow");
    ASSERT_NEAR(number_at(program_json("simulate -p slots.cfg -s mapped.cfg"), "latency_s"), slow_s);
}
END_TEST

TEST(jobs_that_prefetch_divide_the_free_memory)
{
    /* Each job's four layers have 8,192 bytes of weights, and either could fill the memory by prefetching. */
    test_file("one.cfg",
              "designs = ( { name = \"d\"; model = \"roofline\"; peak = \"2GFLOP/s\"; } );\n"
              "accelerators = ( { name = \"a\"; memory = \"36kB\"; design = \"d\"; } ); host = \"h\";\n"
              "links = ( { ends = [\"h\", \"a\"]; bandwidth = \"1GB/s\"; } );");
    test_file(
        "deep.cfg",
        "inputs = ( { name = \"x\"; shape = [1, 64]; } ); layers = (\n"
        "{ name = \"l0\"; op = \"linear\"; out = 64; }, { name = \"l1\"; op = \"linear\"; out = 64; },\n"
        "{ name = \"l2\"; op = \"linear\"; out = 64; }, { name = \"l3\"; op = \"linear\"; out = 64; });");
    test_file("m.cfg", "prefetch = true; weights = \"stream\"; sets = ({ accelerators = [\"a\"]; layers = ({ "
                       "name = \"l*\"; }); });");
    test_file("s.cfg", "jobs = ({ name = \"p\"; workload = \"deep.cfg\"; mapping = \"m.cfg\"; },\n"
                       "{ name = \"q\"; workload = \"deep.cfg\"; mapping = \"m.cfg\"; });");
    ck_assert_double_gt(
        number_at(program_json("simulate -p one.cfg -w deep.cfg -m m.cfg"), "peak_memory_bytes"), 18000);
    ck_assert_double_le(number_at(program_json("simulate -p one.cfg -s s.cfg"), "peak_memory_bytes"), 36000);
}
END_TEST

TEST_LOOP(one_search_is_near_an_enumeration_and_beats_its_baselines, 2)
{
    struct choice_outcome outcome;
    struct error error = {0};
    ASSERT_OK(
        (_i == 0 ? small_choice_under_cost : small_choice_of_division)(0, &outcome, test_arena(), &error),
        error);
    ck_assert_double_le(outcome.found_s, 1.03 * outcome.enumerated_s);
    ck_assert_double_le(outcome.found_s, 1.00001 * outcome.baseline_s);
}
END_TEST
