/* Output that did not arrive is never a success. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/support/program.h"

TEST(a_full_disk_under_standard_output_is_exit_3)
{
    const struct program_setup setup = {.file_size_limit = 200};
    struct program_result result = program_wait(program_start("describe -w resnet34 --json", setup));
    ck_assert_int_eq(result.exit_code, 3);
    ASSERT_CONTAINS(result.err, "cannot write to standard output");
}
END_TEST

TEST(a_closed_pipe_is_exit_3_without_a_word)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    close(ends[0]);
    struct program_result result =
        program_wait(program_start("--help", (struct program_setup){.out = ends[1]}));
    close(ends[1]);
    ck_assert_int_eq(result.exit_code, 3);
    ck_assert_str_eq(result.err, "");
}
END_TEST

TEST(an_error_sends_no_control_character_to_the_terminal)
{
    program_refuses("describe -w a\033[2Jb", 2, "a\\x1b[2Jb");
}
END_TEST

TEST(the_version_names_simgrid_too)
{
    const char *version = program_text("--version");
    ck_assert_ptr_eq(strstr(version, "marsim "), version);
    ASSERT_CONTAINS(version, "(SimGrid ");
}
END_TEST
