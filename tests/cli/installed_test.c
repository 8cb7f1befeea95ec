/* The man page, bash's completion, and the program as `make install` lays it out. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "tests/support/program.h"

/* What a script prints, run in the test's folder. Any command that fails ends it, and the test. */
static const char *bash_prints(const char *script)
{
    test_file("script", arena_printf(test_arena(), "set -e; root='%s' program='%s'\n%s", TEST_ROOT,
                                     TEST_PROGRAM, script));
    const pid_t child = fork();
    if (child == 0) {
        if (chdir(test_path(".")) == 0 && freopen("printed", "w", stdout))
            execlp("bash", "bash", "script", (char *)NULL);
        _exit(1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    return test_file_text("printed");
}

static const char *without_backslashes(const char *text)
{
    char *plain = arena_text(test_arena(), text), *end = plain;
    for (; *text; text++)
        if (*text != '\\')
            *end++ = *text;
    *end = '\0';
    return plain;
}

TEST(the_man_page_has_each_option_under_its_command)
{
    const char *page = program_text("help --man");
    ASSERT_CONTAINS(page, "\\fB\\-p, \\-\\-platform PLATFORM\\fR");
    const char *rest = without_backslashes(page);
    for (const struct command *const *command = commands; *command; command++) {
        rest = strstr(rest, arena_printf(test_arena(), ".SS marsim %s ", (*command)->syntax.name));
        ck_assert(rest);
        const char *end = strstr(rest, "\n.EE");
        const char *section = arena_printf(test_arena(), "%.*s", (int)(end - rest), rest);
        const option_list options = syntax_options(&(*command)->syntax, test_arena());
        EACH (option, options)
            ASSERT_CONTAINS(section, request_long_flag(option->key, test_arena()));
    }
    program_refuses("help search --man", 2, "one of");
}
END_TEST

/* The offers for the last of `words`, which are split as bash splits them. */
static const char *completed(const char *words)
{
    return bash_prints(arena_printf(test_arena(),
                                    "set +e; . ./completion; COMP_WORDS=(\"$program\" %s)\n"
                                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _marsim \"$program\"\n"
                                    "printf %%s \"${COMPREPLY[*]}\"",
                                    words));
}

TEST(bash_completes_commands_choices_and_shipped_names)
{
    test_file("completion", program_text("help --completion"));
    test_file("resnet1.onnx", "");
    ck_assert_str_eq(completed("sw"), "sweep");
    ck_assert_str_eq(completed("--v"), "--version");
    ck_assert_str_eq(completed("help si"), "simulate");
    ck_assert_str_eq(completed("search --method ma"), "mars mars-dp");
    ck_assert_str_eq(completed("search --objective ="), "latency throughput energy edp cost");
    ck_assert_str_eq(completed("search --objective = t"), "throughput");
    ck_assert_str_eq(completed("search -w resnet1"), "resnet101 resnet1.onnx");
    ck_assert_str_eq(completed("reproduce --quick fee"), "feedback");
    ck_assert_str_eq(completed("search -o ''"), "");
}
END_TEST

TEST(bash_offers_exactly_the_options_of_a_command)
{
    test_file("completion", program_text("help --completion"));
    for (const struct command *const *command = commands; *command; command++) {
        const char *flags = "";
        const option_list options = syntax_options(&(*command)->syntax, test_arena());
        EACH (option, options)
            flags = arena_printf(test_arena(), "%s %s", flags, request_long_flag(option->key, test_arena()));
        ck_assert_str_eq(completed(arena_printf(test_arena(), "%s --", (*command)->syntax.name)), flags + 1);
    }
}
END_TEST

TEST(an_installed_program_finds_its_own_data_and_uninstalling_spares_the_users)
{
    const char *printed =
        bash_prints("here=$PWD; ln -s 'stage/my tools/bin/marsim' "
                    "link\n"
                    "walk() { (cd \"$root\" && sh packaging/install $1 \"${program%/*}\" \"$here/stage\" "
                    "'/my tools'); }\n"
                    "walk add; ./link list; touch 'stage/my tools/share/marsim/workloads/mine.cfg'\n"
                    "walk remove; echo left: $(find stage ! -type d -o -name platforms -o -name docs) .");
    ASSERT_CONTAINS(printed, "\n  f1 ");
    ck_assert(!strstr(printed, ": none"));
    ASSERT_CONTAINS(printed, "/stage/my tools/share/marsim\n");
    ASSERT_CONTAINS(printed, "left: stage/my tools/share/marsim/workloads/mine.cfg .");
}
END_TEST
