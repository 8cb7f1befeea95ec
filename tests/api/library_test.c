/* libmarsim through its header alone. tests/python has the tests that need an installed tree. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/marsim.h"
#include "tests/support/program.h"

/* chain.cfg on one accelerator: two layers of 147,456 MACs, at one a nanosecond. */
static const char on_left[] = "{\"sets\": [{\"accelerators\": \"left\", \"layers\": [{\"name\": \"*\"}]}]}";
static const double on_left_s = 294.912e-6;

static marsim_request *chain_request(const char *command)
{
    program_write_samples();
    marsim_request *request = marsim_request_new(command);
    marsim_request_add(request, "platform", test_path("duo.cfg"));
    marsim_request_add(request, "workload", test_path("chain.cfg"));
    return request;
}

static marsim_result *run(marsim_request *request)
{
    marsim_result *result = marsim_run(request);
    marsim_request_free(request);
    return result;
}

static marsim_problem *chain_problem(void)
{
    marsim_request *request = chain_request("simulate");
    marsim_problem *problem = marsim_problem_new(request);
    marsim_request_free(request);
    return problem;
}

static double latency_of(marsim_result *result)
{
    const double latency_s = marsim_number(result, "latency_s");
    marsim_result_free(result);
    return latency_s;
}

/* It also frees the result. */
static void assert_fails(marsim_result *result, marsim_status status, const char *part)
{
    const marsim_error *error = marsim_error_of(result);
    ck_assert_ptr_nonnull(error);
    ASSERT_CONTAINS(error->message, part);
    ck_assert_int_eq(error->status, status);
    marsim_result_free(result);
}

/* A search that would take hours, once it has shown progress. */
static marsim_result *long_search(void)
{
    marsim_request *request = marsim_request_new("search");
    marsim_request_add(request, "platform", "f1");
    marsim_request_add(request, "workload", "alexnet");
    marsim_request_add(request, "method", "mars");
    marsim_request_add(request, "budget", "100000000");
    marsim_result *result = run(request);
    while (!marsim_progress_of(result) || marsim_progress_of(result)->done == 0)
        ck_assert_int_eq(marsim_wait(result, 10), MARSIM_RUNNING);
    return result;
}

/* The first child of this thread, or 0. */
static pid_t first_child(void)
{
    char text[32] = "";
    const int file = open("/proc/thread-self/children", O_RDONLY);
    ck_assert_int_ge(read(file, text, sizeof text - 1), 0);
    close(file);
    return (pid_t)strtol(text, NULL, 10);
}

TEST(a_result_has_what_the_command_prints)
{
    marsim_request *request = chain_request("simulate");
    marsim_request_add(request, "mapping", test_path("rows.cfg"));
    marsim_request_add(request, "weight_dtype", "int8");
    marsim_request_add(request, "plain", NULL);
    marsim_result *result = run(request);
    const char line[] = "simulate -p duo.cfg -w chain.cfg -m rows.cfg --weight-dtype int8 --plain";
    ck_assert_ptr_null(marsim_error_of(result));
    ck_assert(json_equal(json_parsed(marsim_json(result, "")), program_json(line)));
    ck_assert_str_eq(marsim_text(result), program_text(line));
    ck_assert_uint_eq(marsim_length(result, "accelerators"), 2);
    ck_assert_str_eq(marsim_string(result, "accelerators.1.name"), "right");
    ck_assert_str_eq(marsim_json(result, "accelerators.1.name"), "\"right\"");
    ck_assert_double_eq(marsim_number(result, "shortcuts.twins"), 0);
    ck_assert(isnan(marsim_number(result, "accelerators.2.compute_s")));
    ck_assert_ptr_null(marsim_string(result, "latency_s"));
    ck_assert_ptr_null(marsim_json(result, "accelerators.first"));
    marsim_result_free(result);
    ck_assert_int_eq(first_child(), 0);
}
END_TEST

TEST(a_path_finds_a_key_with_dots)
{
    marsim_request *request = chain_request("sweep");
    marsim_request_add_json(request, "mapping", on_left);
    marsim_request_add(request, "vary", "link.bandwidth=1Gbps,8Gbps");
    marsim_result *result = run(request);
    ck_assert_str_eq(marsim_string(result, "points.1.values.link.bandwidth"), "8Gbps");
    ASSERT_NEAR(marsim_number(result, "rows.1.link.bandwidth_bytes_per_s"), 1e9);
    marsim_result_free(result);
}
END_TEST

TEST(an_error_has_its_status_and_place)
{
    marsim_request *request = marsim_request_new("describe");
    marsim_request_add(request, "platform", test_file("bad.cfg", "\n\nacelerators = ();"));
    marsim_result *result = run(request);
    ck_assert_str_eq(marsim_error_of(result)->file, test_path("bad.cfg"));
    ck_assert_int_eq(marsim_error_of(result)->line, 3);
    ck_assert_ptr_null(marsim_json(result, ""));
    assert_fails(result, MARSIM_BAD_INPUT, "bad.cfg:3: unknown key");

    request = chain_request("search");
    marsim_request_add(request, "set", "accelerators.memory=1B");
    marsim_request_add(request, "sed", "1");
    assert_fails(run(request), MARSIM_BAD_INPUT, "no option --sed");
    request = chain_request("search");
    marsim_request_add_json(request, "stack", "{}");
    assert_fails(run(request), MARSIM_BAD_INPUT, "--stack cannot be a dict or JSON");
    request = chain_request("simulate");
    marsim_request_add(request, "mapping", "-");
    assert_fails(run(request), MARSIM_BAD_INPUT, "no standard input");
    assert_fails(run(marsim_request_new("serch")), MARSIM_BAD_INPUT, "search");
}
END_TEST

TEST(every_function_takes_a_missing_handle)
{
    marsim_request_add(NULL, "seed", "1");
    marsim_stop(NULL);
    assert_fails(run(NULL), MARSIM_FAILED, "memory");
    assert_fails(marsim_evaluate(NULL, on_left), MARSIM_FAILED, "memory");
    ck_assert(isnan(marsim_number(NULL, "latency_s")));
    ck_assert_str_eq(marsim_text(NULL), "");
    marsim_problem_free(NULL);
}
END_TEST

TEST(a_stopped_search_gives_its_best_so_far)
{
    marsim_result *result = long_search();
    ck_assert_str_eq(marsim_progress_of(result)->activity, "Searching");
    marsim_stop(result);
    ck_assert_int_eq(marsim_wait(result, MARSIM_FOREVER), MARSIM_OK);
    ck_assert_double_eq(marsim_number(result, "interrupted"), 1);
    ck_assert_double_gt(latency_of(result), 0);
}
END_TEST

TEST(a_helper_that_dies_is_an_error)
{
    marsim_result *result = long_search();
    kill(first_child(), SIGKILL);
    assert_fails(result, MARSIM_FAILED, "died");
}
END_TEST

TEST(freeing_a_result_ends_its_helper)
{
    marsim_result_free(long_search());
    ck_assert_int_eq(first_child(), 0);
}
END_TEST

/* The orphans of the killed caller become our children, so waiting for them all shows that they end. */
TEST(no_helper_outlives_a_killed_caller)
{
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    if (fork() == 0) {
        long_search();
        raise(SIGKILL);
    }
    int killed = 0;
    for (int status = 0; wait(&status) > 0;)
        killed += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    ck_assert_int_ge(killed, 2);
}
END_TEST

TEST(a_problem_is_read_once_and_survives_bad_mappings)
{
    marsim_problem *problem = chain_problem();
    marsim_result *loaded = marsim_load(problem);
    ck_assert_str_eq(marsim_json(loaded, "notes"), "[]");
    marsim_result_free(loaded);
    const double rows_s =
        number_at(program_json("simulate -p duo.cfg -w chain.cfg -m rows.cfg"), "latency_s");
    ck_assert_int_eq(unlink(test_path("chain.cfg")), 0);
    assert_fails(marsim_evaluate(problem, "{\n\"sets\": ,"), MARSIM_BAD_INPUT, "<mapping>:2:");
    ASSERT_NEAR(latency_of(marsim_evaluate(problem, test_path("rows.cfg"))), rows_s);
    marsim_result *last = marsim_evaluate(problem, on_left);
    marsim_problem_free(problem);
    ASSERT_NEAR(latency_of(last), on_left_s);
    ck_assert_int_eq(first_child(), 0);
}
END_TEST

TEST(a_problem_that_cannot_load_says_so_each_time)
{
    marsim_problem *problem = chain_problem();
    test_file("chain.cfg", "layers = 1;");
    for (int i = 0; i < 3; i++)
        assert_fails(marsim_evaluate(problem, on_left), MARSIM_BAD_INPUT, "chain.cfg:1:");
    marsim_problem_free(problem);
}
END_TEST

TEST(a_mapping_whose_helper_dies_is_tried_again)
{
    marsim_problem *problem = chain_problem();
    ASSERT_NEAR(latency_of(marsim_evaluate(problem, on_left)), on_left_s);
    const pid_t helper = first_child();
    kill(helper, SIGSTOP);
    marsim_result *result = marsim_evaluate(problem, on_left);
    ck_assert_int_eq(marsim_wait(result, 0), MARSIM_RUNNING);
    kill(helper, SIGKILL);
    ASSERT_NEAR(latency_of(result), on_left_s);
    marsim_problem_free(problem);
}
END_TEST

enum { THREADS = 4, EVALUATIONS = 25 };

struct share {
    marsim_problem *problem;
    double total_s;
};

static void *evaluate_share(void *context)
{
    struct share *share = context;
    for (int i = 0; i < EVALUATIONS; i++)
        share->total_s += latency_of(marsim_evaluate(share->problem, on_left));
    return NULL;
}

TEST(threads_share_a_problem_and_its_helpers_outlast_them)
{
    marsim_problem *problem = chain_problem();
    pthread_t threads[THREADS];
    struct share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (struct share){problem};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, evaluate_share, &shares[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ASSERT_NEAR(shares[i].total_s, EVALUATIONS * on_left_s);
    }
    ck_assert_int_eq(unlink(test_path("chain.cfg")), 0);
    ASSERT_NEAR(latency_of(marsim_evaluate(problem, on_left)), on_left_s);
    marsim_problem_free(problem);
}
END_TEST

TEST(the_callers_signals_and_streams_do_not_matter)
{
    marsim_request *request = chain_request("search");
    marsim_request_add(request, "jobs", "2");
    const double latency_s = number_at(program_json("search -p duo.cfg -w chain.cfg"), "latency_s");
    signal(SIGCHLD, SIG_IGN);
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    ASSERT_NEAR(latency_of(run(request)), latency_s);
    ck_assert(signal(SIGINT, SIG_DFL) == SIG_DFL && signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}
END_TEST
