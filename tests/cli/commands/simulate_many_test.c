/* simulate with several mappings, and with mappings as JSON. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/program.h"

#define ROWS_JSON                                                                                       \
    "{\"sets\": [{\"accelerators\": [\"left\", \"right\"], \"layers\": [{\"name\": \"first\", \"es\": " \
    "{\"H\": 2}}, "                                                                                     \
    "{\"name\": \"second\", \"es\": {\"H\": 2.0}}]}]}"

/* Half of each layer, and one halo between them. */
#define ROWS_S (2 * 73.728e-6 + 5.256e-6)

static void write_mappings(void)
{
    program_write_samples();
    test_file("one.cfg", "sets = ({ accelerators = [\"left\"];\n"
                         "  layers = ({ name = \"first\"; }, { name = \"second\"; }); });\n");
    test_file("rows.json", "\xEF\xBB\xBF\r\n" ROWS_JSON "\r\n");
}

TEST(mappings_are_compared_in_the_order_given)
{
    write_mappings();
    const char *line = "simulate -p duo.cfg -w chain.cfg -m one.cfg -m rows.json";
    const json_t *result = program_json(line);
    ck_assert_str_eq(text_at(result, "mappings.0.name"), "one.cfg");
    ASSERT_NEAR(number_at(result, "mappings.0.gap_to_bound"), 1.0); /* one accelerator of two */
    ASSERT_NEAR(number_at(result, "mappings.1.latency_s"), ROWS_S);
    ASSERT_CONTAINS(strstr(program_text(line), "rows.json"), "fastest");
}
END_TEST

TEST(a_mapping_that_does_not_fit_is_a_row_that_says_why)
{
    write_mappings();
    /* A layer's input and output are 150 x 4,096 B each: 1.2 MB whole, and about half of that by rows. */
    const char *line = "simulate -p duo.cfg -w chain.cfg -m one.cfg -m rows.cfg --batch 150";
    const json_t *result = program_json(line);
    ASSERT_CONTAINS(text_at(result, "mappings.0.error"), "memory");
    ck_assert_double_lt(number_at(result, "mappings.1.peak_memory_bytes"), 1e6);
    ASSERT_CONTAINS(program_text(line), text_at(result, "mappings.0.error"));
}
END_TEST

TEST(what_needs_one_mapping_is_refused_with_several)
{
    write_mappings();
    program_refuses("simulate -p duo.cfg -w chain.cfg -m one.cfg -m rows.cfg --trace t.json", 2,
                    "one mapping");
    program_refuses("simulate -p duo.cfg -w chain.cfg -m one.cfg -m -", 2, "no other -m");
    program_refuses("simulate -p duo.cfg -w chain.cfg -m one.cfg -m absent.cfg", 2, "absent.cfg");
}
END_TEST

TEST(the_mapping_in_a_searchs_json_reads_back_to_the_same_latency)
{
    const json_t *found = program_json("search -p f1 -w alexnet --budget 30");
    ck_assert_int_eq(json_dump_file(json_at(found, "mapping"), test_path("best.json"), JSON_INDENT(2)), 0);
    ck_assert_double_eq(number_at(program_json("simulate -p f1 -w alexnet -m best.json"), "latency_s"),
                        number_at(found, "latency_s"));
}
END_TEST

static const struct {
    const char *line, *message;
} bad_lines[] = {
    {"{\"sets\": [", "stdin:1: "},
    {"[1]", "not an object"},
    {"{\"sets\": [null]}", "null"},
    {"{\"sets\": null}", "sets is null"},
    {"{\"format\": 2}", "format 1"},
    {"{\"sets\": [], \"sets\": []}", "duplicate"},
    {"{\"set\": []}", "sets"},
    {"{\"sets\": [{\"accelerators\": [\"lift\"], \"layers\": [{\"name\": \"first\"}]}]}", "lift"},
};

/* The pipe stays open, so an answer that is not flushed, or an early end, fails the test. */
TEST_LOOP(each_line_is_answered_before_the_next_and_a_bad_one_is_not_the_end, LENGTH(bad_lines))
{
    write_mappings();
    int in[2];
    int out[2];
    ck_assert(pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0);
    ck_assert_int_eq(dup2(in[0], STDIN_FILENO), STDIN_FILENO);
    const pid_t program =
        program_start("simulate -p duo.cfg -w chain.cfg -m -", (struct program_setup){.out = out[1]});
    close(out[1]);
    FILE *answers = fdopen(out[0], "r");
    ck_assert_ptr_nonnull(answers);
    char answer[2 * ERROR_PART_SIZE];
    dprintf(in[1], "%s\n", bad_lines[_i].line);
    ck_assert_ptr_nonnull(fgets(answer, sizeof answer, answers));
    ASSERT_CONTAINS(text_at(json_parsed(answer), "error"), bad_lines[_i].message);
    dprintf(in[1], "\r\n" ROWS_JSON "\r\n");
    ck_assert_ptr_nonnull(fgets(answer, sizeof answer, answers));
    ck_assert_double_eq(number_at(json_parsed(answer), "line"), 3);
    ASSERT_NEAR(number_at(json_parsed(answer), "latency_s"), ROWS_S);
    close(in[1]);
    ck_assert_int_eq(program_wait(program).exit_code, 0);
    fclose(answers);
}
END_TEST

/* Returns the answers of a scenario to these lines. The file has `fixed` on the left, and leaves `open` open.
 */
static const char *scenario_answers(const char *lines, const char *options)
{
    write_mappings();
    test_file("s.cfg",
              "jobs = ({ name = \"fixed\"; workload = \"chain.cfg\"; mapping = \"one.cfg\"; priority = 1; },"
              "{ name = \"open\"; workload = \"chain.cfg\"; deadline = \"400us\"; },"
              "{ name = \"copy\"; tasks = \"send.json\"; offset = \"1s\"; });");
    ck_assert_ptr_nonnull(freopen(test_file("lines.json", lines), "r", stdin));
    return program_text(arena_printf(test_arena(), "simulate -p duo.cfg -s s.cfg -m - %s", options));
}

static const json_t *next_answer(const char **answers)
{
    const int length = (int)strcspn(*answers, "\n");
    const json_t *answer = json_parsed(arena_printf(test_arena(), "%.*s", length, *answers));
    *answers += length + 1;
    return answer;
}

#define ALL_ON(accelerator)                         \
    "{\"sets\": [{\"accelerators\": \"" accelerator \
    "\", \"layers\": [{\"name\": \"first\"}, {\"name\": \"second\"}]}]}"

TEST(a_line_maps_the_jobs_that_it_names_and_no_later_line)
{
    /* Each job takes 2 x 147.456 us, and `open` goes second if they share an accelerator. */
    const char *answers = scenario_answers(
        "{\"open\": " ALL_ON("left") ", \"fixed\": " ALL_ON("right") "}\n{\"open\": " ALL_ON("left") "}\n",
        "--offsets 2");
    const json_t *apart = next_answer(&answers);
    ASSERT_NEAR(number_at(apart, "jobs.open.worst_response_s"), 2 * 147.456e-6);
    ck_assert_double_eq(number_at(apart, "jobs.open.over_offsets.missed"), 0);
    const json_t *together = next_answer(&answers);
    ASSERT_NEAR(number_at(together, "jobs.open.worst_response_s"), 4 * 147.456e-6);
    ck_assert_double_eq(number_at(together, "jobs.open.missed"), 1);
    ASSERT_NEAR(number_at(together, "latency_s"), 1 + 505e-6);
}
END_TEST

static const struct {
    const char *line, *message;
} bad_job_lines[] = {
    {"{", "stdin:1: "},
    {"{}", "stdin:1: job \"open\" has no mapping"},
    {"{\"opne\": {}}", "stdin:1: the scenario has no job \"opne\""},
    {"{\"open\": \"one.cfg\"}", "stdin:1: job \"open\" is not given a mapping"},
    {"{\"copy\": {}}", "stdin:1: job \"copy\" has tasks"},
    {"{\"open\": " ALL_ON("lift") "}", "stdin:1: job \"open\""},
};

TEST_LOOP(a_bad_line_for_a_scenario_gets_an_error_and_the_next_its_figures, LENGTH(bad_job_lines))
{
    const char *answers = scenario_answers(
        arena_printf(test_arena(), "%s\n{\"open\": " ALL_ON("right") "}", bad_job_lines[_i].line), "--brief");
    ASSERT_CONTAINS(text_at(next_answer(&answers), "error"), bad_job_lines[_i].message);
    ASSERT_NEAR(number_at(next_answer(&answers), "jobs.open.end_s"), 2 * 147.456e-6);
    program_refuses("simulate -p duo.cfg -s s.cfg -m one.cfg", 2, "-m does not go with -s");
}
END_TEST
