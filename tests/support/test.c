/* The test runner. Tests register themselves before main; each file is a suite, named without its "_test.c",
 * so `CK_RUN_SUITE=arena` runs one. Check forks for every test, so the statics below start afresh in each. */
#include "tests/support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sim/io/file.h"
#include "study/request.h"

/* Only a hang should reach it, even under the sanitizers on a busy machine. */
enum { TIMEOUT_S = 120 };

struct registration {
    const char *file;
    const TTest *test;
    int repeats;
};

static struct arena run_arena;
static LIST(struct registration) registrations;
static const char *run_folder;

static struct arena own_arena;
static const char *own_folder;

void test_register(const char *file, const TTest *test, int repeats)
{
    PUSH(&run_arena, &registrations, (struct registration){file, test, repeats});
}

struct arena *test_arena(void)
{
    return &own_arena;
}

static void end_test(void)
{
    arena_free(&own_arena);
    own_folder = NULL;
}

const char *test_path(const char *name)
{
    if (!own_folder)
        own_folder = mkdtemp(arena_printf(&own_arena, "%s/XXXXXX", run_folder));
    ck_assert_ptr_nonnull(own_folder);
    return arena_printf(&own_arena, "%s/%s", own_folder, name);
}

const char *test_file(const char *name, const char *text)
{
    char *path = arena_text(&own_arena, test_path(name));
    for (char *slash = strchr(path + strlen(path) - strlen(name), '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *stream = fopen(path, "we");
    ck_assert_ptr_nonnull(stream);
    ck_assert_int_ge(fputs(text, stream), 0);
    ck_assert_int_eq(fclose(stream), 0);
    return path;
}

const char *message_of(const struct error *error)
{
    return request_spell(error_message(error).text, &own_arena);
}

const char *notes_text(name_list notes)
{
    return request_spell(names_join(notes, "\n", &own_arena), &own_arena);
}

struct setting *test_settings(const char *text)
{
    struct error error = {0};
    struct setting *root = setting_read_text(text, "test.cfg", &own_arena, &error);
    ASSERT_OK(root, error);
    return root;
}

static TCase *add_suite(SRunner *runner, const char *file)
{
    char *name = arena_text(&run_arena, file_stem(file, &run_arena));
    char *ending = strrchr(name, '_');
    if (ending && strcmp(ending, "_test") == 0)
        *ending = '\0';
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_S);
    tcase_add_checked_fixture(tests, NULL, end_test);
    suite_add_tcase(suite, tests);
    srunner_add_suite(runner, suite);
    return tests;
}

/* TEST_SHARD=I/N keeps every Nth test, from the Ith, so that N processes can share a slow run. */
static void keep_shard(void)
{
    const char *text = getenv("TEST_SHARD");
    char *slash = NULL;
    const long shard = text ? strtol(text, &slash, 10) : 0;
    const long count = slash && *slash == '/' ? strtol(slash + 1, NULL, 10) : 0;
    if (shard < 1 || shard > count)
        return;
    int kept = 0;
    for (int i = 0; i < registrations.count; i++)
        if (i % count == shard - 1)
            registrations.items[kept++] = registrations.items[i];
    registrations.count = kept;
}

static SRunner *make_runner(void)
{
    keep_shard();
    SRunner *runner = srunner_create(NULL);
    TCase *tests = NULL;
    EACH (entry, registrations) {
        if (!tests || strcmp(entry->file, entry[-1].file) != 0)
            tests = add_suite(runner, entry->file);
        tcase_add_loop_test(tests, entry->test, 0, entry->repeats);
    }
    return runner;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int main(void)
{
    const char *temporary = getenv("TMPDIR");
    run_folder = mkdtemp(arena_printf(&run_arena, "%s/marsim-tests-XXXXXX", temporary ? temporary : "/tmp"));
    if (!run_folder) {
        perror("cannot make a folder for the tests");
        return EXIT_FAILURE;
    }
    SRunner *runner = make_runner();
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(run_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&run_arena);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
