/* Starts the command with no shell between, and takes its use of the machine from wait4. */
#include "tests/bench/targets/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sim/base/list.h"
#include "sim/io/file.h"

static char **split_command(const char *program, const char *arguments, struct arena *arena)
{
    LIST(char *) words = {0};
    PUSH(arena, &words, arena_text(arena, program));
    for (char *rest = arena_text(arena, arguments); rest;)
        PUSH(arena, &words, strsep(&rest, " "));
    PUSH(arena, &words, NULL);
    return words.items;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static bool run_once(char **words, const char *output_path, struct rusage *usage, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0644);
    pid_t child = 0;
    const int failure = posix_spawn(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (failure != 0 || wait4(child, &status, 0, usage) < 0)
        return FAIL(error, ERROR_SYSTEM, "cannot run %s: %s", words[0], strerror(failure ? failure : errno));
    if (WIFSIGNALED(status))
        return FAIL(error, ERROR_SYSTEM, "ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 || FAIL(error, ERROR_SYSTEM, "exit code %d", WEXITSTATUS(status));
}

static int compare_values(const void *left, const void *right)
{
    const double *a = left;
    const double *b = right;
    return (*a > *b) - (*a < *b);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_values);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool measure(const char *program, const char *arguments, const char *output_path, int repeats,
             struct cost *cost, struct arena *arena, struct error *error)
{
    char **words = split_command(program, arguments, arena);
    double *wall_s = NEW_ARRAY(arena, double, repeats);
    double *processor_s = NEW_ARRAY(arena, double, repeats);
    double *peak_bytes = NEW_ARRAY(arena, double, repeats);
    for (int i = 0; i < repeats; i++) {
        struct rusage usage = {0};
        const double start_s = now_s();
        if (!run_once(words, output_path, &usage, error))
            return false;
        wall_s[i] = now_s() - start_s;
        processor_s[i] = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
        peak_bytes[i] = 1024.0 * (double)usage.ru_maxrss;
    }
    struct file_text output;
    if (!file_read_text(output_path, &output, arena, error))
        return false;
    *cost = (struct cost){median(wall_s, repeats), median(processor_s, repeats), median(peak_bytes, repeats),
                          output.bytes};
    return true;
}
