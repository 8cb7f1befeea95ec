/* Files as people write them, their mistakes, shipped names, and the guards on files that we write. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/program.h"

/* Lines 1 to 3 are sound; `link_keys` stand on line 4. */
static void write_platform(const char *more_accelerators, const char *link_keys)
{
    program_write_samples();
    test_file("mine.cfg",
              arena_printf(test_arena(),
                           "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"1GFLOP/s\"; });\n"
                           "accelerators = ({ name = \"left\"; memory = 1000; design = \"d\"; },\n"
                           "  { name = \"right\"; memory = 1000; design = \"d\"; }%s);\n"
                           "links = ({ ends = [\"left\", \"right\"]; %s });\n",
                           more_accelerators, link_keys));
}

TEST(a_platform_saved_on_windows_reads_like_any_other)
{
    program_write_samples();
    test_file("saved.cfg", "\xef\xbb\xbf"
                           "designs = ({ name = \"d\"; model = \"roofline\"; peak = \"1GFLOP/s\"; },);\r\n"
                           "accelerators = ({ name = \"left\"; memory = 34359738368; design = \"d\"; },\r\n"
                           "  { name = \"right\"; memory = 1000; design = \"d\"; },);\r\n"
                           "links = ({ ends = [\"left\", \"right\"]; bandwidth = \"4 Gbps\"; latency = \"20 "
                           "\xc2\xb5s\"; },);\r\n"
                           "# and no line end");
    /* 20 us, then 500 kB at 0.5 GB/s. */
    ASSERT_NEAR(number_at(program_json("replay -p saved.cfg send.json"), "latency_s"), 20e-6 + 1e-3);
    const json_t *platform = program_json("describe -p saved.cfg");
    ck_assert_int_eq(json_integer_value(json_at(platform, "accelerators.left.memory_bytes")), 32LL << 30);
}
END_TEST

TEST(a_rate_without_a_unit_is_refused_at_its_line)
{
    write_platform("", "bandwidth = 40;");
    program_refuses("replay -p mine.cfg send.json", 2, "mine.cfg:4");
    program_refuses("replay -p mine.cfg send.json", 2, "unit");
}
END_TEST

TEST(a_misspelt_key_gets_the_right_one)
{
    write_platform("", "bandwith = \"1GB/s\";");
    program_refuses("replay -p mine.cfg send.json", 2, "mine.cfg:4");
    program_refuses("replay -p mine.cfg send.json", 2, "did you mean \"bandwidth\"?");
}
END_TEST

TEST(an_accelerator_without_a_link_is_named)
{
    write_platform(", { name = \"stray\"; memory = 1000; design = \"d\"; }", "bandwidth = \"1GB/s\";");
    program_refuses("replay -p mine.cfg send.json", 2, "stray");
}
END_TEST

TEST(every_set_applies)
{
    program_write_samples();
    const json_t *result =
        program_json("replay -p duo.cfg send.json --set link.bandwidth=2Gbps --set link.latency=1ms");
    ASSERT_NEAR(number_at(result, "latency_s"), 1e-3 + 2e-3); /* 500 kB at 250 MB/s */
}
END_TEST

TEST(an_unknown_name_gets_the_shipped_ones)
{
    program_refuses("describe -w resnet43", 2, "did you mean \"resnet34\"?");
    program_refuses("describe -p supercomputer", 2, "f1");
    program_refuses("describe -p absent/f1", 2, "absent/f1");
}
END_TEST

TEST(a_file_hides_a_shipped_name_but_a_folder_does_not)
{
    program_write_samples();
    test_file("alexnet", test_file_text("chain.cfg"));
    ck_assert_int_eq(mkdir(test_path("f1"), 0700), 0);
    const json_t *both = program_json("describe -w alexnet -p f1");
    ck_assert_uint_eq(json_array_size(json_at(both, "layers")), 2);
    ck_assert_uint_eq(json_array_size(json_at(both, "accelerators")), 8);
}
END_TEST

TEST(the_environment_moves_the_shipped_files)
{
    program_write_samples();
    ck_assert_int_eq(mkdir(test_path("platforms"), 0700), 0);
    test_file("platforms/bench.cfg", test_file_text("duo.cfg"));
    setenv("MARSIM_DATA_DIR", test_path("."), 1);
    ck_assert_str_eq(text_at(program_json("describe -p bench"), "accelerators.0.name"), "left");
    program_refuses("describe -w alexnet", 2, "set MARSIM_DATA_DIR");
    unsetenv("MARSIM_DATA_DIR");
}
END_TEST

TEST(an_output_never_replaces_an_input)
{
    program_write_samples();
    const char *before = test_file_text("chain.cfg");
    ck_assert_int_eq(symlink("chain.cfg", test_path("alias.cfg")), 0);
    program_refuses("search -p duo.cfg -w chain.cfg -o ./duo.cfg", 2, "would overwrite the input duo.cfg");
    program_refuses("search -p duo.cfg -w chain.cfg -o alias.cfg", 2, "would overwrite the input chain.cfg");
    program_refuses("simulate -p duo.cfg -w chain.cfg -m rows.cfg --tasks rows.cfg", 2, "would overwrite");
    program_refuses("search -p duo.cfg -w chain.cfg --pin rows.cfg -o rows.cfg", 2, "the input rows.cfg");
    program_refuses("search -p duo.cfg -w chain.cfg --start rows.cfg --html rows.cfg", 2,
                    "the input rows.cfg");
    program_refuses("replay -p duo.cfg send.json --astra-groups rows.cfg --trace rows.cfg", 2,
                    "the input rows.cfg");
    ck_assert_str_eq(test_file_text("chain.cfg"), before);
}
END_TEST

TEST(two_outputs_never_share_a_file)
{
    program_write_samples();
    program_refuses("search -p duo.cfg -w chain.cfg -o new --html ./new", 2,
                    "--html ./new would overwrite the output of -o");
    ck_assert_int_eq(symlink("rows.cfg", test_path("alias")), 0);
    program_refuses("replay -p duo.cfg send.json --trace rows.cfg --html alias", 2, "the output of --trace");
    ASSERT_CONTAINS(program_text("replay -p duo.cfg send.json --trace /dev/null --html /dev/null"),
                    "Latency");
}
END_TEST

TEST(an_unwritable_output_is_refused_before_the_search)
{
    struct program_result result = program_run("search -p f1 -w alexnet --budget 100 -o absent/best.cfg");
    ck_assert_int_ge(result.exit_code, 2);
    ASSERT_CONTAINS(result.err, "absent");
    ck_assert_str_eq(result.out, ""); /* a search that ran prints its result even if it cannot save it */
}
END_TEST

TEST(an_accelerator_without_memory_is_refused)
{
    program_write_samples();
    program_refuses("describe -p duo.cfg --set accelerators.memory=0GB", 2, "has no memory");
}
