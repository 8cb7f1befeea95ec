/* Fitting a platform to timings of collectives. */
#include "sim/base/text.h"
#include "tests/support/program.h"

/* All-gathers by the manual's formula: a launch of 20 us, steps of 2 us, 0.6 of 10 GB/s, a ramp of 30 us and
 * copies at 50 GB/s. Those on four GPUs are made `factor` times as long. */
static void write_samples(double factor)
{
    test_file("box.cfg",
              "designs = { name = \"unit\"; model = \"roofline\"; peak = \"1GFLOP/s\"; };\n"
              "accelerators = { name = \"a\"; count = 2; memory = \"1GB\"; design = \"unit\"; };\n"
              "fabrics = { kind = \"switch\"; name = \"s\"; over = \"a\"; bandwidth = \"10GB/s\"; };\n");
    text_builder text = {0};
    text_add(&text, test_arena(), "collective,gpus,bytes,time_us\n");
    for (int n = 2; n <= 8; n *= 2)
        for (int bytes = 1 << 10; bytes <= 1 << 26; bytes <<= 4) {
            const double whole_us = bytes / 6e3;
            const double time_us =
                20 + 2 * (n - 1) + whole_us * (n - 1) / n + sqrt(30 * whole_us) + bytes / 5e4 / n;
            text_printf(&text, test_arena(), "all_gather,%d,%d,%.4f\n", n, bytes,
                        time_us * (n == 4 ? factor : 1));
        }
    test_file("times.csv", text_finish(&text, test_arena()));
}

TEST(the_fit_finds_the_costs_again_and_never_sees_what_is_held_out)
{
    write_samples(2);
    const json_t *result = program_json("calibrate -p box.cfg times.csv --hold-out 4 -o fitted.cfg");
    const json_t *parameters = json_at(result, "parameters");
    ck_assert_double_eq_tol(number_at(parameters, "launch"), 20e-6, 1e-6);
    ck_assert_double_eq_tol(json_number_value(json_object_get(parameters, "link.efficiency")), 0.6, 0.01);
    ck_assert_double_eq_tol(number_at(result, "sets.from 1 MiB on 4 GPUs.held_out.bias"), -0.5, 0.01);
    ck_assert_double_lt(number_at(result, "sets.from 1 MiB on 8 GPUs.fitted.mean_error"), 0.01);

    ASSERT_CONTAINS(program_text("describe -p fitted.cfg"), "2 accelerators");
}

TEST(what_is_held_out_must_be_there_and_leave_something)
{
    write_samples(1);
    program_refuses("calibrate -p box.cfg times.csv --hold-out 3", 2, "no timing is on \"3\" GPUs");
    program_refuses("calibrate -p box.cfg times.csv --hold-out 2,4,8", 2, "no timing is left");
    program_refuses("calibrate times.csv", 2, "name it with -p");
}

TEST(a_slow_network_is_fitted_as_that_and_the_rest_stays)
{
    /* Each of two GPUs sends half the buffer, at a tenth of the link's 10 GB/s. */
    write_samples(1);
    test_file("times.csv", "collective,gpus,bytes,time_us\nall_gather,2,2000000,1000\n"
                           "all_gather,2,20000000,10000\nall_gather,2,200000000,100000\n");
    const json_t *result = program_json("calibrate -p box.cfg times.csv");
    ck_assert_double_eq_tol(
        json_number_value(json_object_get(json_at(result, "parameters"), "link.efficiency")), 0.1, 0.002);
    ASSERT_CONTAINS(text_at(result, "notes.0"), "stay as in the platform: copy_bandwidth");
}

TEST(a_poor_fit_is_a_warning)
{
    write_samples(10);
    ASSERT_CONTAINS(program_text("calibrate -p box.cfg times.csv"), "Warning: the fit is poor");
    write_samples(1);
    ck_assert_ptr_null(strstr(program_text("calibrate -p box.cfg times.csv"), "Warning"));
}
