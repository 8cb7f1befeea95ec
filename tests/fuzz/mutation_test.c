/* A quick seeded pass over the fuzzer's table of readers. */
#include <sys/stat.h>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/readers.h"
#include "tests/support/test.h"

enum { MUTANTS = 100, MOST_SEED_BYTES = 8192 };

static struct fuzz_ground prepared(void)
{
    struct fuzz_ground ground;
    struct error error = {0};
    ASSERT_OK(fuzz_prepare(test_path("."), &ground, test_arena(), &error), error);
    return ground;
}

TEST_LOOP(a_seed_is_read_and_its_mutants_are_read_or_refused, FUZZ_READER_COUNT)
{
    const struct fuzz_reader *reader = &fuzz_readers[_i];
    const struct fuzz_ground ground = prepared();
    const name_list seeds = fuzz_files(arena_printf(test_arena(), "seeds/%s", reader->name), test_arena());
    struct random random = random_seeded((uint64_t)_i);
    int refusals = 0;
    EACH (path, seeds) {
        struct file_text seed;
        struct error error;
        ck_assert(file_read_start(*path, MOST_SEED_BYTES, &seed, test_arena()));
        ck_assert_msg(fuzz_read(reader, &ground, seed.bytes, (size_t)seed.size, &error) == FUZZ_READ,
                      "%s: %s", *path, message_of(&error));
        for (int i = 0; i < MUTANTS / seeds.count; i++) {
            const struct file_text mutant = fuzz_mutated(seed, &random, test_arena());
            const enum fuzz_verdict verdict =
                fuzz_read(reader, &ground, mutant.bytes, (size_t)mutant.size, &error);
            ck_assert_msg(verdict != FUZZ_FAULT, "%s, mutant %d: %s", *path, i, message_of(&error));
            refusals += verdict == FUZZ_REFUSED;
        }
    }
    ck_assert_int_gt(refusals, 0);
}

static const struct fuzz_reader *reader_named(const char *name)
{
    int index = 0;
    while (index < FUZZ_READER_COUNT - 1 && strcmp(fuzz_readers[index].name, name) != 0)
        index++;
    ck_assert_str_eq(fuzz_readers[index].name, name);
    return &fuzz_readers[index];
}

/* Opening a pipe that nobody writes waits for ever. */
TEST(a_file_may_not_name_a_pipe)
{
    static const char *const cases[][2] = {
        {"workload", "@include \"pipe\"\n"},
        {"platform", "designs = ({ name = \"d\"; from = \"pipe\"; });"},
        {"platform", "designs = ({ name = \"d\"; model = \"table\"; file = \"pipe\"; });"
                     "accelerators = ({ name = \"a\"; memory = \"1GB\"; });"},
        {"scenario", "jobs = ({ name = \"j\"; tasks = \"pipe\"; });"},
        {"experiment", "include = [\"pipe\"]; title = \"t\";"},
    };
    const struct fuzz_ground ground = prepared();
    ck_assert_int_eq(mkfifo(test_path("pipe"), S_IRWXU), 0);
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error;
        ck_assert_int_eq(
            fuzz_read(reader_named(cases[i][0]), &ground, cases[i][1], strlen(cases[i][1]), &error),
            FUZZ_REFUSED);
        ASSERT_CONTAINS(message_of(&error), "input.cfg:1: ");
        ASSERT_CONTAINS(message_of(&error), "is a device or a pipe");
    }
}
