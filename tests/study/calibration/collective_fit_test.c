/* Reading timings of collectives, and fitting a platform to them. */
#include "sim/base/text.h"
#include "study/calibration/collective_timings.h"
#include "tests/support/program.h"

#define RANKS                                         \
    "# Using devices\n"                               \
    "#  Rank 0 Pid 1 on left device 0 [0x07] A100\n"  \
    "#  Rank 1 Pid 1 on left device 1 [0x0a] A100\n"  \
    "#  Rank 2 Pid 2 on right device 0 [0x07] A100\n" \
    "#  Rank 3 Pid 2 on right device 1 [0x0a] A100\n"
#define OLD_HEADINGS "# size count type redop time algbw busbw error\n"
#define NEW_HEADINGS "# size count type redop root time algbw busbw #wrong\n"

static collective_timing_list read_timings(const char *name, const char *text, struct error *error)
{
    collective_timing_list timings = {0};
    const bool is_read =
        collective_timings_read(test_file(name, text), "a100", &timings, test_arena(), error);
    return is_read ? timings : (collective_timing_list){0};
}

TEST(a_log_is_known_by_its_content_and_last_by_its_name)
{
    /* On four GPUs, the bus carries 1.5 times the buffer in an all-reduce and 0.75 in the others. */
    static const struct {
        const char *name, *text;
        enum collective_kind kind;
    } logs[] = {
        {"a", RANKS OLD_HEADINGS "NCCL INFO\n8000 2000 float sum 2.0 4.00 6.00 N/A\n", COLLECTIVE_ALL_REDUCE},
        {"b", RANKS NEW_HEADINGS "\033[32m8000\u00a0500\tfloat sum -1 2.0 4.00 3.00\033[0m 0\n",
         COLLECTIVE_REDUCE_SCATTER},
        {"c", RANKS OLD_HEADINGS "8000 500 float 2.0 4.00 3.00 N/A\n", COLLECTIVE_ALL_TO_ALL},
        {"d", RANKS "# size count type time algbw busbw\n8000 500 float 2.0 4.00 3.00\n",
         COLLECTIVE_ALL_GATHER},
        {"AllToAll.log", RANKS NEW_HEADINGS "8000 500 float none -1 2.0 4.00 3.00 0\n",
         COLLECTIVE_ALL_TO_ALL},
        {"alltoall",
         "# Collective test starting: all_gather_perf\n" RANKS NEW_HEADINGS
         "8000 500 float none -1 2.0 4.00 3.00 0\n",
         COLLECTIVE_ALL_GATHER},
        {"e",
         "gpu;collective;gpus;nodes;bytes;time "
         "(ms)\nH100;broadcast;2;1;8;1\nA100;ReduceScatter;4;2;8000;0,002\n",
         COLLECTIVE_REDUCE_SCATTER},
    };
    for (int i = 0; i < LENGTH(logs); i++) {
        struct error error = {0};
        const collective_timing_list timings = read_timings(logs[i].name, logs[i].text, &error);
        ASSERT_OK(timings.count == 1, error);
        const struct collective_timing *timing = timings.items;
        ck_assert_int_eq(timing->kind, logs[i].kind);
        ck_assert(timing->gpus == 4 && timing->nodes == 2 && timing->bytes == 8000);
        ASSERT_NEAR(timing->time_s, 2e-6);
    }
}

TEST(timings_that_make_no_sense_are_refused_at_their_line)
{
    static const char *const refusals[][2] = {
        {RANKS NEW_HEADINGS "8000 500 float none -1 2.0 4.00 3.00 0\n", ":7: the log does not show which"},
        {RANKS NEW_HEADINGS "8000 500 float sum -1 2.\n", ":7: the row is cut short"},
        {"# Using devices\n" OLD_HEADINGS "8000 2000 float sum 2.0 4.00 6.00\n", ":3: no \"Rank\" lines"},
        {"collective,gpus,bytes,time_us\nsendrecv,2,8,1\n", ":2: \"sendrecv\" is no collective"},
        {"collective,gpus,bytes,time_us\nall_reduce,2,8,0\n", ":2: no collective takes"},
        {"collective,gpus,bytes,time_us\nall_reduce,99999,8,1\n", ":2: this is too large"},
        {"collective,gpus,nodes,bytes,time_us\nall_reduce,3,2,8,1\n", ":2: the GPUs are not spread evenly"},
        {"collective,gpus,gpu,bytes,time_us\nall_reduce,2,H100,8,1\n", "--rows"},
    };
    for (int i = 0; i < LENGTH(refusals); i++) {
        struct error error = {0};
        ck_assert_int_eq(read_timings("timings", refusals[i][0], &error).count, 0);
        ASSERT_CONTAINS(message_of(&error), refusals[i][1]);
    }
}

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
