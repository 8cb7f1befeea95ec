/* A design that is a table of times, and lacks the shapes that a mapping needs. */
#include <sys/stat.h>

#include "tests/support/program.h"

#define SIMULATE "simulate -p measured.cfg -w chain.cfg -m rows.cfg"

static void write_platform(void)
{
    program_write_samples();
    test_file("times.csv", "m,n,k,time_us\n8,8,8,1\n");
    test_file("measured.cfg", "designs = ({ name = \"bench\"; model = \"table\"; file = \"times.csv\"; });\n"
                              "accelerators = ({ name = \"left\"; memory = \"1MB\"; design = \"bench\"; },\n"
                              "  { name = \"right\"; memory = \"1MB\"; design = \"bench\"; });\n"
                              "links = ({ ends = [\"left\", \"right\"]; bandwidth = \"1GB/s\"; });\n");
}

TEST(the_missing_shapes_are_written_and_can_be_filled_in)
{
    write_platform();
    ASSERT_CONTAINS(program_text(SIMULATE " --missing-shapes wanted.csv"), "no row for 4 of its 4 shards");
    const char *wanted = test_file_text("wanted.csv");
    ASSERT_CONTAINS(wanted, "bench,first,4,1,1,8,8,8,16,3,3,\n");

    /* Each layer then takes 50 us, and the halo of 256 bytes 0.256 us. */
    test_file("times.csv", arena_printf(test_arena(), "%.*s50\n", (int)strlen(wanted) - 1, wanted));
    ck_assert_ptr_null(strstr(program_text(SIMULATE), "no row"));
    ASSERT_NEAR(number_at(program_json(SIMULATE), "latency_s"), 100.256e-6);
}

TEST(a_platform_saved_in_another_folder_still_finds_its_table)
{
    write_platform();
    ck_assert_int_eq(mkdir(test_path("saved"), 0700), 0);
    program_text("describe -p measured.cfg -o saved/copy.cfg");
    ASSERT_NEAR(number_at(program_json("simulate -p saved/copy.cfg -w chain.cfg -m rows.cfg"), "latency_s"),
                number_at(program_json(SIMULATE), "latency_s"));
}
