/* marsim sweep and marsim merge.
 *
 * With rows.cfg the samples take 147.456 us of compute, the link's latency, and 256 B over its bandwidth. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/program.h"

#define HELD "sweep -p duo.cfg -w chain.cfg -m rows.cfg "
#define SEARCHED "sweep -p duo.cfg -w chain.cfg --budget 40 "
#define GRID "--vary link.bandwidth=1MB/s..1GB/s:4log --vary batch=1,2,1000 "

static const json_t *point_at(const json_t *result, int index)
{
    return json_at(result, arena_printf(test_arena(), "points.%d", index));
}

TEST(points_come_in_order_with_the_last_key_changing_fastest)
{
    program_write_samples();
    const json_t *result =
        program_json(HELD "--vary link.bandwidth=1GB/s,1MB/s --vary link.latency=0us..8us:3");
    ck_assert_uint_eq(json_array_size(json_at(result, "points")), 6);
    for (int i = 0; i < 6; i++)
        ASSERT_NEAR(number_at(point_at(result, i), "latency_s"),
                    147.456e-6 + (i % 3) * 4e-6 + (i < 3 ? 0.256e-6 : 256e-6));
}
END_TEST

TEST(a_held_point_equals_a_lone_run_and_a_searched_one_is_no_worse)
{
    program_write_samples();
    const json_t *held = program_json(HELD GRID "-j 2");
    const json_t *lone =
        program_json("simulate -p duo.cfg -w chain.cfg -m rows.cfg --set link.bandwidth=10MB/s --batch 2");
    ck_assert_double_eq(number_at(held, "points.4.latency_s"), number_at(lone, "latency_s"));

    const json_t *searched = program_json("sweep -p duo.cfg -p f1 -w alexnet --method baseline --method best "
                                          "--budget 40 --seed 3 --until conv2 --vary batch=1,2");
    lone = program_json("search -p f1 -w alexnet --budget 40 --seed 3 --until conv2 --batch 2");
    ck_assert_double_le(number_at(searched, "points.7.latency_s"), number_at(lone, "latency_s"));
    const char *path = arena_printf(test_arena(), "mappings.%.0f", number_at(searched, "points.7.mapping"));
    test_file("best.cfg", text_at(searched, path));
    lone = program_json("simulate -p f1 -w alexnet -m best.cfg --until conv2 --batch 2");
    ck_assert_double_eq(number_at(searched, "points.7.latency_s"), number_at(lone, "latency_s"));
}
END_TEST

TEST(a_point_with_no_answer_is_a_row_that_says_why)
{
    program_write_samples();
    const json_t *result = program_json(HELD "--vary batch=1000,1");
    ck_assert(json_is_null(json_at(result, "points.0.latency_s")));
    ASSERT_CONTAINS(text_at(result, "points.0.error"), "memory");
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), 152.712e-6);
}
END_TEST

static const char *const mistakes[][2] = {
    {"--vary link.bandwith=1Gbps", "did you mean \"bandwidth\""},
    {"--vary link.bandwidth=1Gbps,2", "no unit"},
    {"--vary link.bandwidth=1Gbps..2ms:3", "ends of a range"},
    {"--vary link.bandwidth=1Gbps..2Gbps", "1Gbps..2Gbps:7"},
    {"--vary link.latency=0us..1us:3log", "cannot reach zero"},
    {"--vary batch=1,,2", "a value is missing"},
    {"--vary batch=1,0", "whole number"},
    {"--vary bandwidth=1Gbps", "TARGET.KEY=VALUES"},
    {"--vary batch=1 --vary batch=2", "varied twice"},
    {"--vary batch=1..1000 --vary link.latency=1us..2us:1000", "--vary: the sweep has more than 100,000"},
    {"--vary batch=1,2 --batch 4", "batch is both set and varied"},
    {"--vary link.latency=1us,2us --set link.latency=3us", "link.latency is both set and varied"},
    {"--csv ./out.jsonl", "would overwrite the output of -o"},
    {"--shard 0/2", "from 1 to N"},
    {"--seed 2", "does nothing"},
    {"--target 5", "no unit"},
    {"--csv duo.cfg", "would overwrite"},
    {"--html out.jsonl", "would overwrite the output of -o"},
    {"--plot a.txt", ".svg"},
};

TEST_LOOP(a_mistake_is_refused_before_any_work, LENGTH(mistakes))
{
    program_write_samples();
    program_refuses(arena_printf(test_arena(), HELD "-o out.jsonl %s", mistakes[_i][0]), 2, mistakes[_i][1]);
    ck_assert_int_ne(access(test_path("out.jsonl"), F_OK), 0);
}
END_TEST

static const char *const searches_that_cannot_run[][2] = {
    {"-w chain.cfg --train --method best --method baseline", "--method baseline cannot plan training"},
    {"-w chain.cfg --method gpipe", "add --train"},
    {"-w chain.cfg --objective throughput --method mars", "cannot plan for throughput"},
    {"-s one.cfg --train --method baseline", "--method baseline cannot plan training"},
    {"-s one.cfg --objective throughput", "give them periods"},
    {"-s two.cfg --objective cost", "duo states no cost"},
};

TEST_LOOP(a_search_that_no_point_could_run_is_refused_at_once, LENGTH(searches_that_cannot_run))
{
    program_write_samples();
    test_file("one.cfg", "jobs = ({ name = \"a\"; workload = \"chain.cfg\"; });");
    test_file("two.cfg", "jobs = ({ name = \"a\"; workload = \"chain.cfg\"; },\n{ name = \"b\"; workload = "
                         "\"chain.cfg\"; });");
    program_refuses(arena_printf(test_arena(), "sweep -p duo.cfg --vary link.latency=1us,2us %s",
                                 searches_that_cannot_run[_i][0]),
                    2, searches_that_cannot_run[_i][1]);
}
END_TEST

TEST(the_least_bandwidth_near_the_limit_is_named)
{
    program_write_samples();
    /* Unlimited, 152.456 us; 5% of that is 7.6228 us, in which 256 B need 33.58 MB/s. */
    const json_t *result = program_json(HELD "--vary link.bandwidth=1GB/s,34MB/s,33MB/s");
    ASSERT_NEAR(number_at(result, "saturations.0.unlimited_latency_s"), 152.456e-6);
    ck_assert_str_eq(text_at(result, "saturations.0.least"), "34MB/s");
    ASSERT_CONTAINS(program_text(HELD "--vary link.bandwidth=33MB/s"), "none of these");
}
END_TEST

TEST(the_best_mapping_changes_where_a_cut_begins_to_pay)
{
    program_write_samples();
    /* At 1 B/s and 10 B/s, one accelerator does it all, in 294.912 us. */
    const json_t *result = program_json(SEARCHED "--vary link.bandwidth=1B/s,10B/s,1GB/s");
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), 294.912e-6);
    ck_assert_uint_eq(json_array_size(json_at(result, "mapping_changes")), 1);
    ck_assert_double_eq(number_at(result, "mapping_changes.0.to_point"), 2);
}
END_TEST

TEST(the_target_names_the_cheapest_point_that_meets_it)
{
    program_write_samples();
    /* 2,048 bits take 2.048, 2048, 20.48 and 204.8 us, on top of 152.456 us. */
    const json_t *result =
        program_json(HELD "--vary link.cost_per_gbps=10,20 --vary link.bandwidth=1Gbps,1Mbps,100Mbps,10Mbps "
                          "--target 200us");
    ck_assert_double_eq(number_at(result, "cheapest_point"), 2);
    ASSERT_NEAR(number_at(result, "points.2.cost"), 1.0);
    ck_assert(json_equal(json_at(result, "front"), json_parsed("[1, 3, 2, 0]")));
    ASSERT_CONTAINS(program_text(HELD "--set link.cost=1 --target 1us"), "No point with a cost meets");
}
END_TEST

TEST(a_sweep_cut_off_anywhere_resumes_to_the_same_result)
{
    program_write_samples();
    const char *line = SEARCHED "--vary link.bandwidth=1MB/s,1GB/s --json -j 1 -o out.jsonl";
    const char *whole = program_text(line);
    const char *file = test_file_text("out.jsonl");
    const int header = (int)strcspn(file, "\n") + 1;
    const int size = (int)strlen(file);
    const int cuts[] = {0, 20, header - 1, header, header + 9, (header + size) / 2, size - 1, size};
    for (int i = 0; i < LENGTH(cuts); i++) {
        test_file("out.jsonl", arena_printf(test_arena(), "%.*s", cuts[i], file));
        ck_assert_str_eq(program_text(line), whole);
        ck_assert_str_eq(test_file_text("out.jsonl"), file);
    }
}
END_TEST

static const int signals[] = {SIGKILL, SIGINT};

TEST_LOOP(killed_and_resumed_equals_uninterrupted, LENGTH(signals))
{
    program_write_samples();
    test_file("out.jsonl", "");
    const char *line = HELD "--vary link.latency=1us..60us:60 --json -o out.jsonl";
    const pid_t program = program_start(line, (struct program_setup){0});
    while (!strstr(test_file_text("out.jsonl"), "\"point\""))
        usleep(1000);
    kill(program, signals[_i]);
    program_wait(program);
    ck_assert(
        json_equal(json_parsed(program_text(line)), program_json(HELD "--vary link.latency=1us..60us:60")));
}
END_TEST

TEST(a_file_of_other_inputs_is_refused_and_kept)
{
    program_write_samples();
    program_text(HELD "--vary batch=1,2 -o out.jsonl");
    const char *before = test_file_text("out.jsonl");
    program_refuses(HELD "--vary batch=1,3 -o out.jsonl", 2, "other inputs");
    program_refuses(HELD "--vary batch=1,2 --dtype fp32 -o out.jsonl", 2, "other inputs");
    program_refuses(HELD "--vary batch=1,2 --shard 1/2 -o out.jsonl", 2, "holds shard 1/1");
    program_refuses(HELD "--vary batch=1,2 -o out.jsonl --csv ./out.jsonl", 2, "would overwrite");
    char *platform = arena_text(test_arena(), test_file_text("duo.cfg"));
    *strstr(platform, "5us") = '6';
    test_file("duo.cfg", platform);
    program_refuses(HELD "--vary batch=1,2 -o out.jsonl", 2, "other inputs");
    ck_assert_str_eq(test_file_text("out.jsonl"), before);
    test_file("notes.txt", "my notes");
    program_refuses(HELD "-o notes.txt", 2, "not a sweep's");
    ck_assert_str_eq(test_file_text("notes.txt"), "my notes");
}
END_TEST

TEST(merged_shards_equal_the_whole)
{
    program_write_samples();
    for (int i = 1; i <= 3; i++)
        program_text(arena_printf(test_arena(), SEARCHED GRID "--shard %d/3 -o %d.jsonl", i, i));
    ck_assert_str_eq(program_text("merge 3.jsonl 1.jsonl 2.jsonl --json --csv merged.csv"),
                     program_text(SEARCHED GRID "--json --csv whole.csv -o whole.jsonl"));
    ck_assert_str_eq(test_file_text("merged.csv"), test_file_text("whole.csv"));
    ck_assert_str_eq(program_text("merge 3.jsonl 1.jsonl 2.jsonl"),
                     program_text(SEARCHED GRID "-o whole.jsonl"));
}
END_TEST

TEST(merge_notices_shards_that_do_not_make_a_whole)
{
    program_write_samples();
    program_text(HELD "--vary batch=1..4 --shard 1/2 -o 1.jsonl");
    program_text(HELD "--vary batch=1..4 --shard 2/2 -o 2.jsonl");
    program_text(HELD "--vary batch=1..4 --shard 2/3 -o third.jsonl");
    program_text(HELD "--vary batch=2..5 --shard 2/2 -o other.jsonl");
    program_refuses("merge 1.jsonl", 2, "results of 2/2");
    program_refuses("merge 1.jsonl 2.jsonl 1.jsonl", 2, "both hold shard 1/2");
    program_refuses("merge 1.jsonl other.jsonl", 2, "another sweep");
    program_refuses("merge 1.jsonl third.jsonl", 2, "one of 3 shards");
    program_refuses("merge 1.jsonl duo.cfg", 2, "duo.cfg:1: this is not a sweep's");
    const char *second = test_file_text("2.jsonl");
    test_file("2.jsonl", arena_printf(test_arena(), "%.*s", (int)strlen(second) - 5, second));
    program_refuses("merge 1.jsonl 2.jsonl", 2, "2.jsonl is not finished");
    test_file("2.jsonl", arena_printf(test_arena(), "%s{\"point\":99}\n", second));
    program_refuses("merge 1.jsonl 2.jsonl", 2, "2.jsonl:4: this line is damaged");
}
END_TEST

TEST(names_stay_text_and_the_numbers_come_without_gnuplot)
{
    program_write_samples();
    const char *name = "=cmd()<script>\"`\u00e9";
    test_file(arena_printf(test_arena(), "%s.cfg", name), test_file_text("duo.cfg"));
    setenv("PATH", test_path("nothing"), 1);
    const json_t *result = program_json(
        arena_printf(test_arena(), HELD "-p %s.cfg --vary batch=1,2 --csv out.csv --plot out.svg", name));
    ck_assert_str_eq(text_at(result, "points.2.values.platform"), name);
    ASSERT_CONTAINS(text_at(result, "notes.0"), "gnuplot");
    ASSERT_CONTAINS(test_file_text("out.csv"), "\n\"'=cmd()<script>\"\"`\u00e9\",1,0.000152712,");
}
END_TEST

TEST(a_merged_page_is_that_of_the_whole_sweep_and_has_the_given_mapping)
{
    program_write_samples();
    setenv("PATH", test_path("nothing"), 1);
    program_text(HELD GRID "--html whole.html");
    program_text(HELD GRID "--shard 1/2 -o 1.jsonl --html part.html");
    program_text(HELD GRID "--shard 1/2 -o 1.jsonl");
    program_text(HELD GRID "--shard 2/2 -o 2.jsonl");
    program_text("merge 1.jsonl 2.jsonl --html merged.html");
    ck_assert(strcmp(test_file_text("whole.html"), test_file_text("merged.html")) == 0);
    ck_assert_ptr_nonnull(strstr(test_file_text("merged.html"), "\"held\":\""));
    ck_assert_ptr_nonnull(strstr(test_file_text("part.html"), "8 of 15 points are done"));
}
END_TEST

TEST(a_scenario_is_swept_over_a_jobs_offset)
{
    program_write_samples();
    test_file("two.cfg", "format = 1; jobs = ({ name = \"a\"; tasks = \"send.json\"; },"
                         "{ name = \"b\"; tasks = \"send.json\"; });");
    /* Each takes 5 us and then 500 us of the link: together twice that, apart no longer than alone. */
    const char *line = "sweep -p duo.cfg -s two.cfg --vary b.offset=0ms,2ms -o out.jsonl";
    const json_t *result = program_json(line);
    ASSERT_NEAR(number_at(result, "points.0.jobs.a.latency_s"), 1005e-6);
    ASSERT_NEAR(number_at(result, "points.1.jobs.a.latency_s"), 505e-6);
    ASSERT_NEAR(number_at(result, "points.1.latency_s"), 2505e-6);
    ck_assert(json_equal(program_json("merge out.jsonl"), result));
    program_refuses("sweep -p duo.cfg -s two.cfg --vary b.offset=1ms,2", 2, "no unit");
    program_refuses("sweep -p duo.cfg -s two.cfg --vary batch=2", 2, "its own batch");
    test_file("send.json", arena_printf(test_arena(), " %s", test_file_text("send.json")));
    program_refuses(line, 2, "other inputs");
}
END_TEST

TEST(a_job_without_a_mapping_is_searched_at_each_point)
{
    program_write_samples();
    test_file("beside.cfg", "format = 1; jobs = ({ name = \"net\"; workload = \"chain.cfg\"; },"
                            "{ name = \"b\"; tasks = \"send.json\"; });");
    const json_t *swept = program_json("sweep -p duo.cfg -s beside.cfg --budget 40 --vary b.offset=0ms,1ms");
    const json_t *lone = program_json("search -p duo.cfg -s beside.cfg --budget 40 --set b.offset=1ms");
    ck_assert_double_le(number_at(swept, "points.1.jobs.net.latency_s"),
                        number_at(lone, "jobs.net.latency_s"));
}
END_TEST
