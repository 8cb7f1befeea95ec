/* Files in any encoding, and replacement that is whole or nothing. */
#include "sim/io/file.h"

#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

static void assert_holds(const char *path, const char *wanted)
{
    struct error error = {0};
    struct file_text text = {"", 0};
    ASSERT_OK(file_read_text(path, &text, test_arena(), &error), error);
    ck_assert_str_eq(text.bytes, wanted);
}

TEST(text_is_brought_to_utf8_and_plain_line_ends)
{
    struct error error = {0};
    ASSERT_OK(file_replace(test_path("wide"), "\xFF\xFE\xB5\0\r\0\n\0", 8, &error), error);
    assert_holds(test_path("wide"), "\u00B5\n");
    assert_holds(test_file("western", "\xB5s\r"), "\u00B5s\n");
}

/* Detectors that guess from letter frequencies misread files like these, which have too few letters. */
TEST(short_files_keep_their_text)
{
    struct error error = {0};
    ASSERT_OK(file_replace(test_path("little"), "a\0\xE8\0", 4, &error), error);
    assert_holds(test_path("little"), "a\u00E8");
    ASSERT_OK(file_replace(test_path("big"), "\0a\0\xE8", 4, &error), error);
    assert_holds(test_path("big"), "a\u00E8");
    assert_holds(test_file("western", "\x93mod\xE8le\xA0\x35\x94"), "\u201Cmod\u00E8le\u00A05\u201D");
    assert_holds(test_file("utf8", "5\u00B5s"), "5\u00B5s");
}

TEST(replacing_follows_a_link_and_keeps_the_mode)
{
    struct error error = {0};
    struct stat status;
    const char *path = test_file("real", "old");
    ck_assert_int_eq(chmod(path, 0640), 0);
    ck_assert_int_eq(symlink("real", test_path("link")), 0);
    ASSERT_OK(file_replace(test_path("link"), "new", 3, &error), error);
    assert_holds(path, "new");
    ck_assert_int_eq(stat(path, &status), 0);
    ck_assert_uint_eq(status.st_mode & ALLPERMS, 0640);
    ck_assert(!file_check_writable(test_path("no/folder"), &error));
    ck_assert_str_eq(error.file, test_path("no/folder"));
}

TEST(a_failed_write_leaves_the_old_file_and_nothing_else)
{
    enum { LIMIT = 1 << 20 };
    struct error error = {0};
    const char *path = test_file("out", "old");
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, LIMIT}), 0);
    ck_assert(!file_replace(path, NEW_ARRAY(test_arena(), char, LIMIT + 1), LIMIT + 1, &error));
    assert_holds(path, "old");
    glob_t found;
    ck_assert_int_eq(glob(test_path(".*.tmp"), 0, NULL, &found), GLOB_NOMATCH);
}

TEST(a_fatal_signal_in_mid_write_leaves_no_temporary_file)
{
    /* The kernel sends SIGXFSZ at the write that passes the limit: a signal at the worst moment. */
    const char *path = test_file("kept", "old");
    const pid_t writer = fork();
    if (writer == 0) {
        signal(SIGXFSZ, SIG_DFL);
        prctl(PR_SET_DUMPABLE, 0);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4});
        file_replace(path, "longer", 6, &(struct error){0});
        _exit(0);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(writer, &status, 0), writer);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
    assert_holds(path, "old");
    glob_t found;
    ck_assert_int_eq(glob(test_path(".marsim-*"), 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}
END_TEST
