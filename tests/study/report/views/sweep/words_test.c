/* Keys and values in words. */
#include "study/report/views/sweep/words.h"
#include "tests/study/report/views/sweep/made_up.h"
#include "tests/support/test.h"

/* What was typed, the axis's label, and its last value. */
static const char *const axes[][3] = {
    {"link.bandwidth=1GB/s,25GB/s", "Link bandwidth (GB/s)", "25 GB/s"},
    {"nvlink.bandwidth=500MB/s,8Gbps", "NVLink bandwidth (MB/s)", "1000 MB/s"},
    {"link.latency=0s..2us:3", "Link latency (µs)", "2 µs"},
    {"accelerators.memory=1GiB,512MiB", "Accelerator memory (GiB)", "0.5 GiB"},
    {"dram.port_bandwidth=1 GB/s,2 GB/s", "DRAM port bandwidth (GB/s)", "2 GB/s"},
    {"link.cost_per_gbps=1,2.5", "Link cost per Gbps", "2.5"},
    {"a.clock=1GHz,3.16228GHz", "A clock (GHz)", "3.16 GHz"},
    {"a.clock=3.161GHz,3.16228GHz", "A clock (GHz)", "3.162 GHz"},
    {"batch=1,4", "Batch size", "4"},
    {"limit.area=1cm2,50mm2", "Area limit (cm²)", "0.5 cm²"},
    {"gpu.count=1..4", "Number of GPU accelerators", "4"},
    {"my_job.offset=1ms,1s", "Offset of job my_job (ms)", "1000 ms"},
    {"link.kind=ring,full", "Link topology", "full"},
};

TEST_LOOP(an_axis_is_named_in_words_and_in_the_first_unit_typed, LENGTH(axes))
{
    struct sweep_axis axis;
    struct error error = {0};
    ASSERT_OK(sweep_axis_read(axes[_i][0], &axis, test_arena(), &error), error);
    ck_assert_str_eq(axis_label(&axis, test_arena()), axes[_i][1]);
    ck_assert_str_eq(axis_value_words(&axis, axis.values.count - 1, test_arena()), axes[_i][2]);
}
END_TEST

TEST(a_point_is_named_by_what_varies_and_a_number_comes_with_its_key)
{
    const struct made_up made =
        made_up_sweep("batch=1,4 link.kind=ring,full a.clock=1GHz a.forwards=true,false", NULL);
    ck_assert_str_eq(point_words(&made.sweep, 5, NONE, test_arena()), "Batch size 4, ring, a forwards false");
    ck_assert_str_eq(point_words(&made.sweep, 2, 4, test_arena()), "Batch size 1, full");
}
END_TEST
