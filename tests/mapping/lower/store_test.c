#include "tests/mapping/problem.h"

/* Two accelerators behind one switch, and a memory whose one link carries 100 MB/s. */
#define DRAM "memories = 'dram'; links = ({ ends = ['dram', 's']; bandwidth = '100MB/s'; });"
#define CHIPLETS(memory) \
    UNITS(2, memory) "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; });" DRAM

static const double conv_s = 2359296e-9;

TEST(accelerators_that_stream_from_one_memory_share_its_link)
{
    /* Each needs all 4,608 B of the weights. */
    const struct evaluation evaluation =
        problem_evaluate(CHIPLETS("1MB"), NETWORK("[1, 16, 32, 32]", CONV("c")),
                         ONE_SET("a[0-1]", "{ name = 'c'; es = { H = 2; }; weights = 'stream'; }"));
    ASSERT_NEAR(evaluation.timeline.latency_s, 2 * 4608 / 100e6 + conv_s / 2);
    ASSERT_NEAR(evaluation.metrics.latency_no_contention_s, 4608 / 100e6 + conv_s / 2);
}

TEST(an_accelerator_uses_the_nearest_memory_before_the_host)
{
    const struct platform *platform =
        problem_platform(UNITS(2, "1MB") "host = 'cpu'; memories = ({ name = 'm'; count = 2; });"
                                         "links = ({ ends = ['a', 'cpu']; bandwidth = '1GB/s'; }, { ends = "
                                         "['a', 'm']; bandwidth = '1GB/s'; });");
    ck_assert_int_eq(platform_backing_store(platform, 0), platform_find_node(platform, "m0"));
    ck_assert_int_eq(platform_backing_store(platform, 1), platform_find_node(platform, "m1"));
}

TEST(a_spilled_activation_is_written_once_and_read_by_each_shard)
{
    /* Both halves of Cout read all 32,768 B. */
    const struct evaluation evaluation = problem_evaluate(
        CHIPLETS("1MB"), TWO_CONVS,
        ONE_SET("a[0-1]", "{ name = 'c1'; }, { name = 'c2'; es = { Cout = 2; }; activations = 'spill'; }"));
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, INT64_C(3) * 32768);
    ASSERT_NEAR(evaluation.timeline.latency_s, 1.5 * conv_s + 3 * 32768 / 100e6);
}

/* Four skips of 32,768 B, each added only after the last convolution. */
#define SUM(name, from)                                                               \
    "{ name = '" name ".conv'; op = 'conv'; out = 16; kernel = 1; }, { name = '" name \
    "'; op = 'add'; from = ['" name ".conv', '" from "']; }"
#define SKIPS                                                                                              \
    NETWORK("[1, 16, 32, 32]",                                                                             \
            CONV("c1") "," CONV("c2") "," CONV("c3") "," CONV("c4") "," CONV("c5") "," CONV("c6") "," SUM( \
                "u4", "c4") "," SUM("u3", "c3") "," SUM("u2", "c2") "," SUM("u1", "c1"))

TEST(what_is_spilled_takes_no_room_while_it_waits)
{
    const int64_t resident =
        problem_evaluate(CHIPLETS("1MB"), SKIPS, ONE_SET("a0", "{ name = ['c[1-6]', '*.conv']; }"))
            .memory[0]
            .peak_bytes;
    const int64_t spilled =
        problem_evaluate(CHIPLETS("1MB"), SKIPS,
                         "overlap = false;" ONE_SET(
                             "a0", "{ name = 'c[1-6]'; }, { name = '*.conv'; activations = 'spill'; }"))
            .memory[0]
            .peak_bytes;
    /* Six tensors are alive at c6, or else three at a sum. */
    ck_assert_int_eq(resident - spilled, INT64_C(3) * 32768);
}

TEST(the_search_spills_where_nothing_else_fits)
{
    const struct search_result result = search_of(
        problem_workload(SKIPS),
        problem_platform(UNITS(
            1, "180kB") "memories = 'dram'; links = ({ ends = ['dram', 'a0']; bandwidth = '1GB/s'; });"),
        (struct search_options){.budget = 30});
    ck_assert_int_le(evaluation_of(result.mapping).memory[0].peak_bytes, 180000);
}

TEST(spilling_needs_a_store)
{
    struct error error = {0};
    ck_assert_ptr_null(problem_try(FULL(2), TWO_CONVS,
                                   ONE_SET("a0", "{ name = 'c[1-2]'; activations = 'spill'; }"), &error));
    ASSERT_CONTAINS(message_of(&error), "no host or memory to spill");
}

TEST(the_bound_lets_weights_come_from_a_memory)
{
    /* Of three layers' 200 kB, one can stay and another needs room to stream. Half of the third might stay:
     * 300 kB, mostly on the memory's link. */
    const struct evaluation evaluation = problem_evaluate(
        UNITS(1, "500kB") "host = 'cpu'; memories = 'dram'; links = ({ ends = ['a0', 'cpu']; bandwidth = "
                          "'1MB/s'; }, { ends = ['a0', 'dram']; bandwidth = '99MB/s'; });",
        NETWORK("[1, 1]",
                "{ name = 'l1'; op = 'measured'; forward = '1us'; output = 0; weights = '200kB'; }, { name = "
                "'l2'; op = 'measured'; forward = '1us'; output = 0; weights = '200kB'; }, { name = 'l3'; op "
                "= 'measured'; forward = '1us'; output = 0; weights = '200kB'; }"),
        ONE_SET("a0", "{ name = 'l[1-3]'; weights = 'stream'; }"));
    ASSERT_NEAR(evaluation.metrics.untiled_bound_s, 300002 / 100e6);
    ASSERT_NEAR(evaluation.metrics.lower_bound_s, 100002 / 100e6);
}

#define SMALL_DRAM(capacity)                                                         \
    UNITS(2, "1MB")                                                                  \
    "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; });" \
    "memories = ({ name = 'dram'; ports = 'a'; bandwidth = '100MB/s'; capacity = " #capacity "; });"
#define STREAMED_AND_SPILLED                                                   \
    ONE_SET("a[0-1]", "{ name = 'c1'; es = { H = 2; }; weights = 'stream'; }," \
                      "{ name = 'c2'; es = { Cout = 2; }; weights = 'stream'; activations = 'spill'; }")

/* It holds 4,608 B of each layer's weights, though both shards of c1 load them, and c1's 32,768 B of output.
 */
TEST(a_memory_holds_what_is_streamed_from_it_and_spilled_to_it)
{
    const struct evaluation evaluation = problem_evaluate(SMALL_DRAM(41984), TWO_CONVS, STREAMED_AND_SPILLED);
    const struct memory_use *use =
        &evaluation.memory[platform_find_node(evaluation.mapping->platform, "dram")];
    ck_assert_int_eq(use->weight_bytes, INT64_C(2) * 4608);
    ck_assert_int_eq(use->activation_bytes, 32768);
    ck_assert_int_lt(evaluation.excess_bytes, 0);

    struct evaluation refused;
    struct error error = {0};
    ck_assert(!mapping_evaluate(problem_mapping(SMALL_DRAM(41983), TWO_CONVS, STREAMED_AND_SPILLED),
                                &(struct evaluation_options){0}, &refused, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "dram runs out of memory at layer \"c1\": it needs 41,984 bytes");
    ASSERT_CONTAINS(message_of(&error), "give it more capacity");
}

/* The outputs of c1 and c2 are both in the memory while c2 runs. That of c1 has left before c3's comes. */
TEST(a_spilled_activation_leaves_the_memory_after_its_last_reader)
{
    const struct evaluation evaluation =
        problem_evaluate(SMALL_DRAM(1000000),
                         NETWORK("[1, 16, 32, 32]", CONV("c1") "," CONV("c2") "," CONV("c3") "," CONV("c4")),
                         ONE_SET("a0", "{ name = 'c[1-4]'; activations = 'spill'; }"));
    ck_assert_int_eq(evaluation.memory[platform_find_node(evaluation.mapping->platform, "dram")].peak_bytes,
                     INT64_C(2) * 32768);
}

/* 8 tokens pick rows of 64 B from a table of 1,000. The memory's link carries 100 MB/s. */
#define LOOKUP NETWORK("[1, 8]", "{ name = 'e'; op = 'embedding'; count = 1000; out = 32; }")

TEST(a_streamed_table_moves_and_holds_only_the_rows_that_are_read)
{
    const struct evaluation evaluation =
        problem_evaluate(CHIPLETS("2kB"), LOOKUP, ONE_SET("a0", "{ name = 'e'; weights = 'stream'; }"));
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, INT64_C(8) * 64);
    ck_assert_int_eq(evaluation.memory[0].buffer_bytes, INT64_C(8) * 64);
    ck_assert_double_le(evaluation.metrics.lower_bound_s, evaluation.metrics.latency_s);
}

/* The 16 B of tokens take 16 us from the host, and only then can the rows be fetched. The output takes 512 us
 * back. */
TEST(the_rows_of_a_table_are_loaded_once_the_tokens_are_known)
{
    const struct evaluation evaluation = problem_evaluate(
        UNITS(1, "2kB") "host = 'cpu'; memories = 'dram'; links = ({ ends = ['a0', 'cpu']; bandwidth = "
                        "'1MB/s'; }, { ends = ['a0', 'dram']; bandwidth = '100MB/s'; });",
        LOOKUP, ONE_SET("a0", "{ name = 'e'; weights = 'stream'; }"));
    ASSERT_NEAR(evaluation.timeline.latency_s - evaluation.timeline.accelerators[0].compute_s,
                16e-6 + 512 / 100e6 + 512e-6);
}

TEST(the_rows_of_a_table_are_loaded_after_the_spilled_tokens_that_pick_them)
{
    const struct lowered *lowered = lowered_of(
        problem_mapping(
            CHIPLETS("2kB"),
            NETWORK("[1, 8]", "{ name = 'l'; op = 'linear'; out = 8; }, { name = 'e'; op = 'embedding'; "
                              "count = 1000; out = 32; }"),
            ONE_SET("a0", "{ name = 'l'; }, { name = 'e'; weights = 'stream'; activations = 'spill'; }")),
        TASKS_UNNAMED);
    const struct task *tasks = lowered->graph->tasks.items;
    bool waits = false;
    EACH (wait, lowered->graph->dependencies)
        waits |= tasks[wait->before].kind == TASK_TRANSFER && tasks[wait->before].transfer.to == 0 &&
                 tasks[wait->after].kind == TASK_TRANSFER &&
                 tasks[wait->after].transfer.bytes == INT64_C(8) * 64;
    ck_assert(waits);
}
