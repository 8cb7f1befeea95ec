/* The long commands under a full disk, a closed pipe, killed workers and Ctrl-C. Each test adopts the
 * program's orphans, so none can go unseen. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/formats/samples.h"

#define OLD "the old file\n"

static const struct job {
    const char *line, *output;
} quick_jobs[] = {
    {"search -p pair.cfg -w workload.cfg --method baseline -o old.out", "old.out"},
    {"sweep -p pair.cfg -w workload.cfg --method baseline --vary batch=1,2 --csv old.out", "old.out"},
    {"reproduce experiment.cfg --quick -o results", "results/experiment/rows.csv"},
    {"validate runs.csv --csv old.out", "old.out"},
    {"calibrate kernels.csv --gpu design.cfg -o old.out", "old.out"},
    {"describe -w workload.cfg -o old.out", "old.out"},
    {"merge sweep.jsonl --csv old.out", "old.out"},
    {"simulate -p platform.cfg -w workload.cfg -m mapping.cfg --tasks old.out", "old.out"},
    {"simulate -p platform.cfg -s scenario.cfg --html old.out", "old.out"},
    {"replay -p platform.cfg tasks.json --trace old.out", "old.out"},
};

/* None of these ends by itself within a test's time. */
static const struct long_job {
    struct job job;
    bool ends_early; /* at a signal it gives what is done so far, with exit 0 */
} long_jobs[] = {
    {{"search -p f1 -w resnet34 --budget 1000000000000 -j2", "old.out"}, true},
    {{"sweep -p pair.cfg -w workload.cfg --budget 1000000000000 --vary batch=1,2 -j2", "old.out"}, true},
    {{"reproduce endless.cfg -o results -j2", "results/endless/rows.csv"}, true},
    {{"validate endless.csv --csv old.out -j2", "old.out"}, false},
    {{"simulate -p platform.cfg -s scenario.cfg --offsets 10000 --html old.out", "old.out"}, false},
};

static void write_endless_inputs(void)
{
    test_file("endless.cfg",
              "platform = \"f1\"; cases = ({ workload = \"resnet34\"; }); budget = 2000000000;\n"
              "references = ({ method = \"baseline\"; }); methods = ({ method = \"best\"; });\n");
    FILE *runs = fopen(test_path("endless.csv"), "w");
    ck_assert_ptr_nonnull(runs);
    fputs("platform,gpus,layers,hidden,heads,seq,vocab,global_batch,tp,pp,dp,micro_batch,recompute\n", runs);
    for (int run = 0; run < 1000; run++)
        fprintf(runs, "pair.cfg,2,32,64,4,16,128,%d,1,2,1,1,none\n", 10000 + run);
    ck_assert_int_eq(fclose(runs), 0);
}

static void prepare(const struct job *job)
{
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    samples_copy();
    for (const char *slash = strchr(job->output, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = arena_printf(test_arena(), "%.*s", (int)(slash - job->output), job->output);
        ck_assert_int_eq(mkdir(test_path(folder), 0700), 0);
    }
    test_file(job->output, OLD);
}

/* An orphan that lived on would hold this up until the test's time is out. */
static void assert_nothing_is_left(const struct job *job)
{
    while (wait(NULL) > 0)
        continue;
    ck_assert_int_eq(errno, ECHILD);
    ck_assert_str_eq(test_file_text(job->output), OLD);
    static const char *const patterns[] = {".marsim-*", "*/*/.marsim-*", "*/*/*/.marsim-*"};
    for (int i = 0; i < LENGTH(patterns); i++) {
        glob_t found;
        ck_assert_int_eq(glob(test_path(patterns[i]), 0, NULL, &found), GLOB_NOMATCH);
        globfree(&found);
    }
}

TEST_LOOP(a_full_disk_is_exit_3_and_the_old_file_stays, LENGTH(quick_jobs))
{
    prepare(&quick_jobs[_i]);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct program_setup setup = {.out = nowhere, .file_size_limit = 60};
    const struct program_result result = program_wait(program_start(quick_jobs[_i].line, setup));
    close(nowhere);
    ck_assert_int_eq(result.exit_code, 3);
    assert_nothing_is_left(&quick_jobs[_i]);
}
END_TEST

TEST_LOOP(a_closed_pipe_is_exit_3_and_the_file_is_still_saved, LENGTH(quick_jobs))
{
    prepare(&quick_jobs[_i]);
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    close(ends[0]);
    const pid_t program = program_start(quick_jobs[_i].line, (struct program_setup){.out = ends[1]});
    close(ends[1]);
    ck_assert_int_eq(program_wait(program).exit_code, 3);
    ck_assert_str_ne(test_file_text(quick_jobs[_i].output), OLD);
}
END_TEST

/* 0 while there is none. */
static pid_t first_worker(pid_t program)
{
    char path[64];
    char text[32] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", program, program);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, text, sizeof text - 1) < 0)
        ck_abort_msg("cannot read %s", path);
    close(file);
    return (pid_t)strtol(text, NULL, 10);
}

static pid_t start_long_job(const struct job *job)
{
    prepare(job);
    write_endless_inputs();
    return program_start(job->line, (struct program_setup){0});
}

TEST_LOOP(a_signal_leaves_no_process_and_no_temporary_file, 2 * LENGTH(long_jobs))
{
    const struct long_job *job = &long_jobs[_i / 2];
    const int number = _i % 2 == 0 ? SIGINT : SIGTERM;
    const pid_t program = start_long_job(&job->job);
    while (!first_worker(program) && !program_has_ended(program))
        usleep(500);
    kill(program, number);
    ck_assert_int_eq(program_wait(program).exit_code, job->ends_early ? 0 : 128 + number);
    assert_nothing_is_left(&job->job);
}
END_TEST

TEST_LOOP(workers_that_keep_being_killed_are_reported, LENGTH(long_jobs))
{
    /* At exit LeakSanitizer starts a child of its own, and would wait for ever if that were killed too. */
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    const pid_t program = start_long_job(&long_jobs[_i].job);
    while (!program_has_ended(program)) {
        const pid_t worker = first_worker(program);
        if (worker > 0)
            kill(worker, SIGKILL);
        usleep(200);
    }
    const struct program_result result = program_wait(program);
    ck_assert_int_eq(result.exit_code, 3);
    ASSERT_CONTAINS(result.err, "killed twice");
    assert_nothing_is_left(&long_jobs[_i].job);
}
END_TEST

/* The script fits under the limit, and the picture does not. gnuplot would not notice that. */
TEST_LOOP(a_picture_is_replaced_whole_or_not_at_all, 2)
{
    static const struct job pictures[] = {
        {"merge sweep.jsonl --plot old.svg", "old.svg"},
        {"reproduce experiment.cfg --quick -o results", "results/experiment/chart.svg"},
    };
    prepare(&pictures[_i]);
    const char *gnuplot = test_file("gnuplot", "#!/bin/sh\nprintf '%9000s' picture\nexit 0\n");
    ck_assert_int_eq(chmod(gnuplot, 0700), 0);
    setenv("PATH", test_path("."), 1);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const struct program_setup setup = {.out = nowhere, .file_size_limit = 8000};
    const struct program_result result = program_wait(program_start(pictures[_i].line, setup));
    close(nowhere);
    ck_assert_int_eq(result.exit_code, 3);
    ASSERT_CONTAINS(result.err, pictures[_i].output);
    assert_nothing_is_left(&pictures[_i]);
}
END_TEST
