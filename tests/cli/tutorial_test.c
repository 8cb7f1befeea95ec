/* A guide's blocks of shell are run as one script, which stops at the first command that fails. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "tests/support/program.h"

static const char *shell_blocks(const char *page)
{
    static const char opening[] = "\n```sh\n";
    text_builder script = {0};
    for (const char *at = strstr(page, opening); at; at = strstr(at, opening)) {
        const char *start = at + strlen(opening);
        at = strstr(start, "```");
        ck_assert_msg(at, "a block of the guide has no end");
        text_printf(&script, test_arena(), "%.*s", (int)(at - start), start);
    }
    return text_finish(&script, test_arena());
}

/* In the test's folder, with the program on PATH. Returns the status from waitpid. */
static int run_script(const char *script)
{
    const char *folder = test_path(".");
    const char *programs = file_beside(TEST_PROGRAM, ".", test_arena());
    setenv("PATH", arena_printf(test_arena(), "%s:%s", programs, getenv("PATH")), 1);
    test_file("script.sh", arena_printf(test_arena(), "exec >out.txt 2>err.txt\n%s", script));
    const pid_t child = fork();
    if (child == 0) {
        if (chdir(folder) == 0)
            execl("/bin/sh", "sh", "-e", "script.sh", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

static void run_guide(const char *path)
{
    struct file_text page = {0};
    struct error error = {0};
    ASSERT_OK(file_read_text(path, &page, test_arena(), &error), error);
    const int status = run_script(shell_blocks(page.bytes));
    ck_assert_msg(status == 0, "%.1000s", test_file_text("err.txt"));
}

TEST(every_command_of_the_tutorial_runs)
{
    run_guide(TEST_ROOT "/docs/guides/tutorial.md");
    ASSERT_CONTAINS(test_file_text("channels.cfg"), "\"conv*\"; es = { Cout = 4; }");
    ASSERT_CONTAINS(test_file_text("links.csv"), "64Gbps");
    ck_assert_msg(strstr(test_file_text("out.txt"), "early"), "the scenario's jobs are not reported");
    ck_assert_msg(strstr(test_file_text("found.html"), "</html>"), "the page is not whole");
}
END_TEST

TEST(every_command_of_the_guide_to_budgets_runs)
{
    ck_assert_int_eq(symlink(TEST_ROOT "/results", test_path("results")), 0);
    run_guide(TEST_ROOT "/docs/guides/budgets.md");
    ASSERT_CONTAINS(test_file_text("machine.cfg"), "built = ");
    if (!strstr(test_file_text("out.txt"), "gnuplot is not installed"))
        ASSERT_CONTAINS(test_file_text("front.svg"), "</svg>");
}
END_TEST

TEST(every_command_of_the_guide_to_mapping_several_networks_runs)
{
    ck_assert_int_eq(symlink(TEST_ROOT "/results", test_path("results")), 0);
    run_guide(TEST_ROOT "/docs/guides/together.md");
    ASSERT_CONTAINS(test_file_text("mapped.cfg"), "mapping = ");
    ASSERT_CONTAINS(test_file_text("out.txt"), "4 jobs were mapped together");
}
END_TEST
