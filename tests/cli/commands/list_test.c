/* What `marsim list` shows of a folder of data. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/program.h"

TEST(every_kind_is_listed_by_the_names_that_commands_take)
{
    const json_t *list = program_json("list");
    ck_assert_str_eq(text_at(list, "platforms.f1.path"), TEST_ROOT "/platforms/f1.cfg");
    ck_assert_str_eq(text_at(list, "designs.a100.path"), TEST_ROOT "/platforms/designs/a100.cfg");
    ck_assert_str_eq(text_at(list, "workloads.vgg16.path"), TEST_ROOT "/workloads/vgg16.cfg");
    ck_assert_str_eq(text_at(list, "runs.megatron.path"), TEST_ROOT "/results/runs/megatron.csv");
    ASSERT_CONTAINS(text_at(list, "experiments.mars.summary"), "MARS");
}
END_TEST

TEST(one_kind_is_listed_alone)
{
    const char *text = program_text("list workloads");
    ASSERT_CONTAINS(text, "\n  resnet34 ");
    ck_assert(!strstr(text, "Platforms"));
    ck_assert(!json_object_get(program_json("list workloads"), "platforms"));
    program_refuses("list workload", 2, "workloads");
}
END_TEST

static const struct {
    const char *file, *summary;
} openings[] = {
    {"# A rack (Doe et al. 2020) of\n# v1.5 chips. More.\n", "A rack of v1.5 chips"},
    {"# A rack: four chips.\r\n", "A rack"},
    {"# No stop\n#\n# More.\n", "No stop"},
    {"# No end (of line", "No end (of line"},
    {"format = 1;\n# Too late.\n", ""},
};

TEST_LOOP(a_summary_is_the_first_clause_of_the_opening_comment, LENGTH(openings))
{
    ck_assert_int_eq(mkdir(test_path("platforms"), 0700), 0);
    test_file("platforms/rack.cfg", openings[_i].file);
    setenv("MARSIM_DATA_DIR", test_path("."), 1);
    ck_assert_str_eq(text_at(program_json("list"), "platforms.rack.summary"), openings[_i].summary);
    ASSERT_CONTAINS(program_text("list"), "Workloads: none");
    unsetenv("MARSIM_DATA_DIR");
}
END_TEST
