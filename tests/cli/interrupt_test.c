/* Searches that would run for days, cut short. Standard error is a terminal of the test's own, and the
 * progress line there tells that the search is under way. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/program.h"

/* Returns once `progress` has been shown. */
static pid_t start_and_watch(const char *line, const char *progress)
{
    int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    ck_assert_int_ge(terminal, 0);
    setenv("TERM", "xterm", 1);
    pid_t program = program_start(line, (struct program_setup){.err = terminal});
    close(terminal);
    char shown[4096] = "";
    for (size_t size = 0; !strstr(shown, progress); size++)
        ck_assert_msg(size + 1 < sizeof shown && read(screen, shown + size, 1) == 1, "no progress in: %s",
                      shown);
    return program;
}

static pid_t start_endless_search(const char *options)
{
    return start_and_watch(
        arena_printf(test_arena(), "search -p f1 -w resnet34 --budget 1000000000000 %s", options),
        "of 1,000,000,000,000 evaluations");
}

static const int stop_signals[] = {SIGINT, SIGTERM};

TEST_LOOP(a_signal_prints_and_saves_the_best_so_far, LENGTH(stop_signals))
{
    pid_t search = start_endless_search("-o best.cfg --json");
    kill(search, stop_signals[_i]);
    struct program_result result = program_wait(search);
    ck_assert_int_eq(result.exit_code, 0);
    const json_t *found = json_parsed(result.out);
    ck_assert(json_is_true(json_at(found, "interrupted")));
    const json_t *saved = program_json("simulate -p f1 -w resnet34 -m best.cfg");
    ck_assert_double_eq(number_at(saved, "latency_s"), number_at(found, "latency_s"));
}
END_TEST

TEST(the_text_says_that_it_was_interrupted)
{
    pid_t search = start_endless_search("-j1");
    kill(search, SIGINT);
    ASSERT_CONTAINS(program_wait(search).out, "interrupted");
}
END_TEST

TEST(a_mapping_that_is_slow_to_replay_gets_a_short_report)
{
    test_file("one.cfg", "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"1GFLOP/s\"; });"
                         "accelerators = ({ name = \"a\"; memory = \"1GB\"; design = \"d\"; });");
    test_file("deep.cfg", "blocks = { b = { layers = { name = \"f\"; op = \"linear\"; out = 2; }; }; };"
                          "inputs = ({ name = \"x\"; shape = [1, 2]; }); layers = ({ name = \"s\"; block = "
                          "\"b\"; repeat = 16000; });");
    const pid_t search = start_and_watch(
        "search -p one.cfg -w deep.cfg --method mars --budget 1000000000000 -o best.cfg --json",
        " evaluations");
    kill(search, SIGINT);
    const struct program_result result = program_wait(search);
    ck_assert_int_eq(result.exit_code, 0);
    const json_t *found = json_parsed(result.out);
    ck_assert(json_is_true(json_at(found, "interrupted")));
    ck_assert_ptr_null(json_object_get(found, "links"));
    ck_assert_double_eq(number_at(program_json("simulate -p one.cfg -w deep.cfg -m best.cfg"), "latency_s"),
                        number_at(found, "latency_s"));
}
END_TEST

TEST_LOOP(a_signal_saves_the_experiments_that_are_finished, LENGTH(stop_signals))
{
    /* The first experiment is one search, which the second shares. */
    test_file("short.cfg", "platform = \"f1\"; cases = ({ workload = \"alexnet\"; }); references = { method "
                           "= \"baseline\"; }; methods = { name = \"again\"; method = \"baseline\"; };");
    test_file("long.cfg",
              "include = \"short.cfg\"; platform = \"f1\"; cases = ({ workload = \"alexnet\"; }); references "
              "= { method = \"baseline\"; }; methods = { method = \"mars\"; budget = 2000000000; };");
    const pid_t program = start_and_watch("reproduce long.cfg -o out -j1 --json", "1 of 2 searches");
    kill(program, stop_signals[_i]);
    const struct program_result result = program_wait(program);
    ck_assert_int_eq(result.exit_code, 0);
    const json_t *kept = json_parsed(result.out);
    ck_assert(json_is_true(json_at(kept, "interrupted")));
    ck_assert_uint_eq(json_array_size(json_at(kept, "experiments")), 1);
    ASSERT_CONTAINS(test_file_text("out/short/rows.csv"), "\nalexnet,again,baseline,");
    ck_assert_int_ne(access(test_path("out/long/rows.csv"), F_OK), 0);
}
END_TEST

TEST(a_second_ctrl_c_ends_at_once)
{
    /* Nobody reads this pipe, so saving the mapping would wait for ever. */
    ck_assert_int_eq(mkfifo(test_path("stuck"), 0600), 0);
    pid_t search = start_endless_search("-o stuck");
    while (!program_has_ended(search)) {
        kill(search, SIGINT);
        usleep(50000);
    }
    ck_assert_int_eq(program_wait(search).exit_code, 128 + SIGINT);
}
END_TEST
