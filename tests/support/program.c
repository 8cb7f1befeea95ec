/* The program's output goes to files, not pipes, so that no amount of it can block a test. */
#include "tests/support/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/io/file.h"

enum { EXIT_NOT_STARTED = 127, EXIT_SIGNAL_BASE = 128 };

static char **split_words(const char *program, const char *line)
{
    struct arena *arena = test_arena();
    LIST(char *) words = {0};
    PUSH(arena, &words, arena_text(arena, program));
    for (char *rest = arena_text(arena, line); rest && *rest;)
        PUSH(arena, &words, strsep(&rest, " "));
    PUSH(arena, &words, NULL);
    return words.items;
}

static int open_capture(const char *name)
{
    int descriptor = open(test_path(name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ck_assert_int_ge(descriptor, 0);
    return descriptor;
}

/* Under the limit, a program built for coverage would cut short the counters that all tests add to. */
static bool limit_file_size(int64_t bytes)
{
    const struct rlimit limit = {(rlim_t)bytes, (rlim_t)bytes};
    return setenv("GCOV_PREFIX", test_path(".coverage"), 1) == 0 &&
           setenv("GCOV_ERROR_FILE", "/dev/null", 1) == 0 && setrlimit(RLIMIT_FSIZE, &limit) == 0;
}

static bool prepare_child(struct program_setup setup, const char *folder)
{
    if (setup.file_size_limit > 0 && !limit_file_size(setup.file_size_limit))
        return false;
    return dup2(setup.out, STDOUT_FILENO) >= 0 && dup2(setup.err, STDERR_FILENO) >= 0 && chdir(folder) == 0;
}

pid_t program_start(const char *line, struct program_setup setup)
{
    char program[PATH_MAX];
    ck_assert_msg(realpath(TEST_PROGRAM, program), "%s is not built", TEST_PROGRAM);
    char **words = split_words(program, line);
    const char *folder = test_path(".");
    int out = open_capture(".out");
    int err = open_capture(".err");
    setup.out = setup.out ? setup.out : out;
    setup.err = setup.err ? setup.err : err;
    pid_t child = fork();
    if (child == 0) {
        if (prepare_child(setup, folder))
            execv(program, words);
        _exit(EXIT_NOT_STARTED);
    }
    ck_assert_int_gt(child, 0);
    close(out);
    close(err);
    return child;
}

const char *test_file_text(const char *name)
{
    struct file_text text;
    struct error error = {0};
    ASSERT_OK(file_read_text(test_path(name), &text, test_arena(), &error), error);
    return text.bytes;
}

bool program_has_ended(pid_t program)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)program, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

struct program_result program_wait(pid_t program)
{
    int status = 0;
    ck_assert_int_eq(waitpid(program, &status, 0), program);
    int exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
    return (struct program_result){exit_code, test_file_text(".out"), test_file_text(".err")};
}

struct program_result program_run(const char *line)
{
    return program_wait(program_start(line, (struct program_setup){0}));
}

const char *program_text(const char *line)
{
    struct program_result result = program_run(line);
    ck_assert_msg(result.exit_code == 0 && !*result.err, "%s: exit %d: %.1000s", line, result.exit_code,
                  result.err);
    return result.out;
}

const json_t *program_json(const char *line)
{
    return json_parsed(program_text(arena_printf(test_arena(), "%s --json", line)));
}

void program_refuses(const char *line, int exit_code, const char *message)
{
    struct program_result result = program_run(line);
    ck_assert_msg(result.exit_code == exit_code, "%s: exit %d: %.1000s", line, result.exit_code, result.err);
    ck_assert_str_eq(result.out, "");
    ASSERT_CONTAINS(result.err, message);
}

static void *allocate_for_test(size_t size)
{
    return arena_allocate(test_arena(), 1, size);
}

static void leave_to_arena(void *block)
{
    (void)block;
}

const json_t *json_parsed(const char *text)
{
    json_error_t fault;
    json_set_alloc_funcs(allocate_for_test, leave_to_arena);
    const json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    ck_assert_msg(root, "line %d: %s", fault.line, fault.text);
    return root;
}

static const json_t *json_step(const json_t *parent, const char *step)
{
    if (!json_is_array(parent))
        return json_object_get(parent, step);
    if (isdigit((unsigned char)*step))
        return json_array_get(parent, strtoul(step, NULL, 10));
    for (size_t i = 0; i < json_array_size(parent); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(parent, i), "name"));
        if (name && strcmp(name, step) == 0)
            return json_array_get(parent, i);
    }
    return NULL;
}

const json_t *json_at(const json_t *root, const char *path)
{
    const json_t *value = root;
    for (char *rest = arena_text(test_arena(), path); rest && value;)
        value = json_step(value, strsep(&rest, "."));
    ck_assert_msg(value, "the output has no %s", path);
    return value;
}

double number_at(const json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    ck_assert_msg(json_is_number(value), "%s is not a number", path);
    return json_number_value(value);
}

const char *text_at(const json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    ck_assert_msg(text, "%s is not text", path);
    return text;
}

void program_write_samples(void)
{
    test_file("duo.cfg",
              "designs = ({ name = \"plain\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
              "accelerators = ({ name = \"left\"; memory = \"1MB\"; design = \"plain\"; },\n"
              "                { name = \"right\"; memory = \"1MB\"; design = \"plain\"; });\n"
              "links = ({ ends = [\"left\", \"right\"]; bandwidth = \"1GB/s\"; latency = \"5us\"; });\n");
    test_file("chain.cfg", "dtype = \"fp16\";\n"
                           "inputs = ({ name = \"image\"; shape = [1, 8, 16, 16]; });\n"
                           "layers = (\n"
                           "  { name = \"first\"; op = \"conv\"; from = [\"image\"]; out = 8; kernel = [3, "
                           "3]; pad = [1, 1]; },\n"
                           "  { name = \"second\"; op = \"conv\"; from = [\"first\"]; out = 8; kernel = [3, "
                           "3]; pad = [1, 1]; });\n");
    test_file("rows.cfg", "sets = ({ accelerators = [\"left\", \"right\"];\n"
                          "  layers = ({ name = \"first\"; es = { H = 2; }; },\n"
                          "            { name = \"second\"; es = { H = 2; }; }); });\n");
    test_file(
        "send.json",
        "{\"tasks\": [{\"name\": \"send\", \"from\": \"left\", \"to\": \"right\", \"bytes\": 500000}]}\n");
}
