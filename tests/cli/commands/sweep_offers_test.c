/* The points of a searched sweep take each other's mappings.
 *
 * On one accelerator, the baseline runs both layers of chain.cfg in 294.912 us. On two, it gives each a
 * layer, which only adds 5 us and 4,096 B at 1 GB/s: 304.008 us. On four, it cuts each layer in two. */
#include "tests/support/program.h"

#define BASELINE "sweep -p row.cfg -w chain.cfg --method baseline "

static void write_platform(const char *name, const char *accelerators, const char *over)
{
    test_file(name,
              arena_printf(test_arena(),
                           "designs = ({ name = \"plain\"; model = \"roofline\"; peak = \"2GFLOP/s\"; },"
                           "{ name = \"fast\"; model = \"roofline\"; peak = \"4GFLOP/s\"; });"
                           "accelerators = (%s); fabrics = ({ kind = \"full\"; over = %s;"
                           "bandwidth = \"1GB/s\"; latency = \"5us\"; });",
                           accelerators, over));
}

#define ACCELERATOR(name, memory, design) \
    "{ name = \"" name "\"; memory = \"" memory "\"; design = \"" design "\"; }"

static void write_samples(void)
{
    program_write_samples();
    write_platform("row.cfg", "{ name = \"a\"; count = 2; memory = \"1MB\"; design = \"plain\"; }", "\"a\"");
}

static double figure_at(const json_t *result, int point, const char *key)
{
    return number_at(result, arena_printf(test_arena(), "points.%d.%s", point, key));
}

TEST(a_point_takes_a_faster_mapping_with_all_its_figures)
{
    write_samples();
    const json_t *result =
        program_json(BASELINE "--vary accelerators.count=1,2,4 --set link.cost=3 --csv out.csv");
    ASSERT_NEAR(figure_at(result, 1, "latency_s"), 294.912e-6);
    /* The mapping for four is the fastest, but names accelerators that the others lack. */
    const int sources[] = {0, 0, 2};
    for (int point = 0; point < LENGTH(sources); point++)
        ck_assert_double_eq(figure_at(result, point, "mapping_from_point"), sources[point]);
    ck_assert_double_eq(figure_at(result, 1, "mapping"), 0);
    ASSERT_CONTAINS(test_file_text("out.csv"), ",mapping_from_point");

    test_file("taken.cfg", text_at(result, "mappings.0"));
    const json_t *lone = program_json("simulate -p row.cfg -w chain.cfg -m taken.cfg --set link.cost=3");
    const char *keys[] = {
        "latency_s",     "latency_no_contention_s", "lower_bound_s", "gap_to_bound",    "cost",
        "traffic_bytes", "peak_memory_bytes",       "bubble",        "throughput_per_s"};
    for (int i = 0; i < LENGTH(keys); i++)
        ck_assert_double_eq(figure_at(result, 1, keys[i]), number_at(lone, keys[i]));
}
END_TEST

TEST(a_point_whose_search_fails_takes_an_offer_that_fits)
{
    write_samples();
    write_platform("uneven.cfg", ACCELERATOR("a0", "1MB", "plain") "," ACCELERATOR("a1", "1kB", "plain"),
                   "[\"a0\", \"a1\"]");
    write_platform("one.cfg", "{ name = \"a\"; count = 1; memory = \"1MB\"; design = \"plain\"; }", "\"a\"");
    program_refuses("search -p uneven.cfg -w chain.cfg --method baseline", 1, "no mapping that fits");
    const json_t *result = program_json("sweep -p uneven.cfg -p one.cfg -w chain.cfg --method baseline");
    ASSERT_NEAR(figure_at(result, 0, "latency_s"), 294.912e-6);
    ck_assert_ptr_null(json_object_get(json_at(result, "points.0"), "error"));

    /* Both layers on one accelerator need 2 x 1,152 B of weights and 2 x 4,096 B of activations. */
    result = program_json(BASELINE "--vary accelerators.memory=10kB,1MB --vary accelerators.count=1,2");
    ASSERT_CONTAINS(text_at(result, "points.0.error"), "fits");
    ck_assert(json_is_null(json_at(result, "points.0.mapping_from_point")));
    ASSERT_NEAR(figure_at(result, 1, "latency_s"), 304.008e-6);
}
END_TEST

TEST(unlimited_bandwidth_gets_offers_too)
{
    write_samples();
    /* Point 3 is two accelerators with unlimited bandwidth. Its own mapping takes 299.912 us. */
    program_text(BASELINE "--vary accelerators.count=1,2 --vary link.bandwidth=1GB/s -j 1 -o out.jsonl");
    ASSERT_CONTAINS(test_file_text("out.jsonl"), "{\"point\":3,\"latency_s\":0.0002949");
}
END_TEST

TEST(methods_do_not_mix_and_held_mappings_make_no_offers)
{
    write_samples();
    const json_t *result = program_json(BASELINE "--method best --budget 20 --vary batch=1");
    ASSERT_NEAR(figure_at(result, 0, "latency_s"), 304.008e-6);
    ck_assert_double_lt(figure_at(result, 1, "latency_s"), 300e-6);
    result = program_json("sweep -p duo.cfg -w chain.cfg -m rows.cfg --vary batch=1,2 -o out.jsonl");
    ck_assert(json_is_null(json_at(result, "points.0.mapping_from_point")));
    ck_assert_ptr_null(strstr(test_file_text("out.jsonl"), "offers"));
}
END_TEST

TEST(more_bandwidth_or_memory_never_reads_as_slower)
{
    const json_t *result =
        program_json("sweep -p f1 -w alexnet --until conv3 --method mars --budget 8 --seed 2 "
                     "--vary accelerators.memory=4MB,1GB --vary link.bandwidth=2Gbps..32Gbps:5log");
    for (int point = 0; point < 10; point++) {
        const double latency_s = figure_at(result, point, "latency_s");
        ck_assert(point % 5 == 0 || latency_s <= figure_at(result, point - 1, "latency_s"));
        ck_assert(point < 5 || latency_s <= figure_at(result, point - 5, "latency_s"));
    }
}
END_TEST

TEST(a_scenario_is_ranked_by_its_searched_job)
{
    write_samples();
    /* The late job ends the scenario, so only the searched job's own latency tells the mappings apart. */
    test_file("whole.cfg", "sets = ({ accelerators = \"a0\"; layers = ({ name = \"*\"; }); });");
    test_file(
        "two.cfg",
        "jobs = ({ name = \"late\"; workload = \"chain.cfg\"; mapping = \"whole.cfg\"; offset = \"1ms\"; },"
        "{ name = \"net\"; workload = \"chain.cfg\"; });");
    const json_t *result = program_json(
        "sweep -p row.cfg -s two.cfg --method baseline --vary accelerators.count=1,2 -o out.jsonl");
    ASSERT_NEAR(figure_at(result, 1, "latency_s"), 1294.912e-6);
    ASSERT_NEAR(figure_at(result, 1, "jobs.net.latency_s"), 294.912e-6);
    ck_assert(json_equal(program_json("merge out.jsonl"), result));
}
END_TEST

static const char *const goals[][2] = {
    {"--train --method data", "latency_s"},
    {"--objective throughput --method efftra", "steady_throughput_per_s"},
};

TEST_LOOP(training_and_throughput_make_offers, LENGTH(goals))
{
    write_samples();
    const json_t *result = program_json(arena_printf(
        test_arena(),
        "sweep -p row.cfg -w chain.cfg --batch 2 --vary accelerators.count=1,2 -j 1 -o out.jsonl %s",
        goals[_i][0]));
    /* A second accelerator that stays idle changes nothing. */
    char *line = arena_text(test_arena(), strchr(test_file_text("out.jsonl"), '\n') + 1);
    const json_t *offer = json_at(json_parsed(strsep(&line, "\n")), "offers.0");
    ck_assert_double_eq(number_at(offer, "point"), 1);
    ck_assert_double_eq(number_at(offer, goals[_i][1]), figure_at(result, 0, goals[_i][1]));
}
END_TEST

TEST(an_offer_must_keep_the_pins_where_it_arrives)
{
    write_samples();
    write_platform("slow.cfg", ACCELERATOR("x", "1MB", "plain") "," ACCELERATOR("y", "1MB", "fast"),
                   "[\"x\", \"y\"]");
    write_platform("fast.cfg", ACCELERATOR("y", "1MB", "fast") "," ACCELERATOR("x", "1MB", "plain"),
                   "[\"x\", \"y\"]");
    test_file("first.cfg", "parallel = { data = 1; };"); /* all on the platform's first accelerator */
    const json_t *result =
        program_json("sweep -p slow.cfg -p fast.cfg -w chain.cfg --budget 10 --pin first.cfg");
    ASSERT_NEAR(figure_at(result, 0, "latency_s"), 294.912e-6);
    ASSERT_NEAR(figure_at(result, 1, "latency_s"), 147.456e-6);
}
END_TEST

/* The second has more points than one point makes offers to. */
static const char *const grids[] = {
    BASELINE "--vary accelerators.count=4,2,1 --vary link.bandwidth=1MB/s,1GB/s --json",
    BASELINE "--vary accelerators.count=2,1 --vary link.latency=1us..160us:160 --json",
};

TEST_LOOP(workers_shards_and_a_resume_change_nothing, LENGTH(grids))
{
    write_samples();
    struct arena *arena = test_arena();
    const char *whole = program_text(arena_printf(arena, "%s -j 1 -o out.jsonl", grids[_i]));
    ck_assert_double_ne(figure_at(json_parsed(whole), 2, "mapping_from_point"), 2);
    ck_assert_uint_eq(json_array_size(json_at(json_parsed(whole), "notes")), 0);
    ck_assert(strcmp(program_text(arena_printf(arena, "%s -j 3", grids[_i])), whole) == 0);
    for (int i = 1; i <= 2; i++)
        ASSERT_CONTAINS(text_at(json_parsed(program_text(
                                    arena_printf(arena, "%s --shard %d/2 -o %d.jsonl", grids[_i], i, i))),
                                "notes.0"),
                        "may still improve");
    ck_assert(strcmp(program_text("merge 2.jsonl 1.jsonl --json"), whole) == 0);
    const char *file = test_file_text("out.jsonl");
    test_file("out.jsonl", arena_printf(arena, "%.*s", (int)strlen(file) / 2, file));
    ck_assert(strcmp(program_text(arena_printf(arena, "%s -j 2 -o out.jsonl", grids[_i])), whole) == 0);
}
END_TEST
