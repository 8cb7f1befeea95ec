/* Reading timings of collectives, from tables and from the logs of nccl-tests. */
#include "study/calibration/collective_timings.h"

#include "tests/support/test.h"

#define RANKS                                         \
    "# Using devices\n"                               \
    "#  Rank 0 Pid 1 on left device 0 [0x07] A100\n"  \
    "#  Rank 1 Pid 1 on left device 1 [0x0a] A100\n"  \
    "#  Rank 2 Pid 2 on right device 0 [0x07] A100\n" \
    "#  Rank 3 Pid 2 on right device 1 [0x0a] A100\n"
#define OLD_HEADINGS "# size count type redop time algbw busbw error\n"
#define NEW_HEADINGS "# size count type redop root time algbw busbw #wrong\n"

#define ROW "8000 2000 float sum -1 2.0 4.00 6.00 0\n"
#define PAIR_ROW "8000 2000 float sum -1 2.0 4.00 4.00 0\n"
#define RANK(number, group, host) \
    "# Rank " #number " Group " #group " Pid 1 on " #host " device 0 [0x07] A100\n"

static collective_timing_list read_noting(const char *name, const char *text, name_list *notes,
                                          struct error *error)
{
    collective_timing_list timings = {0};
    const bool is_read =
        collective_timings_read(test_file(name, text), "a100", &timings, notes, test_arena(), error);
    return is_read ? timings : (collective_timing_list){0};
}

static collective_timing_list read_timings(const char *name, const char *text, struct error *error)
{
    return read_noting(name, text, &(name_list){0}, error);
}

/* Each has one all-reduce of 8,000 bytes in 2 us. */
static const struct {
    const char *text;
    int gpus, nodes;
    const char *note;
} layouts[] = {
    {RANK(0, 0, a) RANK(1, 0, b) RANK(2, 0, a) RANK(3, 0, b) NEW_HEADINGS ROW, 4, 2, ""},
    {RANK(0, 0, a) RANK(1, 1, a) RANK(2, 0, b) RANK(3, 1, b) NEW_HEADINGS PAIR_ROW, 2, 2, "2 groups ran"},
    {RANK(0, 0, a) RANK(1, 0, a) RANK(0, 0, b) RANK(1, 0, b) NEW_HEADINGS PAIR_ROW, 2, 1, "2 runs on 2 GPUs"},
    {"[1,0]<stdout>:" RANK(0, 0, a) "[1,0]<stdout>:" RANK(1, 0, b) " 0: " NEW_HEADINGS " 0: " PAIR_ROW, 2, 2,
     ""},
    {RANKS NEW_HEADINGS "8000 2000 float sum -1left:7:9 [0] NCCL INFO Launch mode 1\n 2.0 4.00 6.00 0\n", 4,
     2, ""},
    {"# Collective test starting: sendrecv_perf\n" RANKS NEW_HEADINGS PAIR_ROW
     "# Collective test starting: all_reduce_perf\n" RANKS NEW_HEADINGS ROW,
     4, 2, ":9: this test is no collective"},
};

TEST_LOOP(ranks_groups_runs_and_other_output_are_told_apart, LENGTH(layouts))
{
    struct error error = {0};
    name_list notes = {0};
    const collective_timing_list timings = read_noting(
        "log", arena_printf(test_arena(), "# Using devices\n%s", layouts[_i].text), &notes, &error);
    ASSERT_OK(timings.count == 1, error);
    ck_assert_int_eq(timings.items->kind, COLLECTIVE_ALL_REDUCE);
    ck_assert_int_eq(timings.items->gpus, layouts[_i].gpus);
    ck_assert_int_eq(timings.items->nodes, layouts[_i].nodes);
    ASSERT_NEAR(timings.items->time_s, 2e-6);
    ck_assert_int_eq(notes.count, *layouts[_i].note != '\0');
    ASSERT_CONTAINS(notes_text(notes), layouts[_i].note);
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
        {RANKS "# size count type redop root cputime algbw busbw\n" ROW, ":6: cputime is the time to launch"},
        {RANKS NEW_HEADINGS PAIR_ROW, ":7: this test, such as sendrecv"},
        {"# Collective test starting: alltoallv_perf\n" RANKS NEW_HEADINGS ROW, ":8: this test, such as"},
        {RANKS RANK(0, 0, a) NEW_HEADINGS ROW, ":8: runs with different ranks"},
        {RANKS RANK(4, 0, left) NEW_HEADINGS ROW, ":8: the ranks are not spread evenly"},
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
