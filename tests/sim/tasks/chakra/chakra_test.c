/* Chakra traces: their nodes, their groups and their faults. */
#include <stdio.h>
#include <unistd.h>

#include "tests/sim/tasks/chakra/support.h"
#include "tests/support/program.h"

TEST(data_and_control_dependencies_hold_in_any_order_of_ids)
{
    /* The CPU's 30 us follow 10 and precede 20. The control dependency on the absent 99 is left out. */
    write_ranks(0, 0,
                NODES(COMPUTE(7, 20, 9), {9, TRACE_COMPUTE, 30, {0}, {{"is_cpu_op", 1}}, .controller = 2},
                      {2, TRACE_COMPUTE, 10, .controller = 99}));
    ASSERT_NEAR(latency_s(1, NULL), 60e-6);
    ASSERT_CONTAINS(read_trace(star(1), with_system(NULL))->notes.items[0], "Control dependencies");
}
END_TEST

TEST(a_control_dependency_that_opposes_the_data_is_left_out)
{
    write_ranks(0, 0, NODES({1, TRACE_COMPUTE, 10, .controller = 2}, COMPUTE(2, 20, 1)));
    ASSERT_NEAR(latency_s(1, NULL), 30e-6);
    ASSERT_CONTAINS(notes_with(1, NULL), "would form a cycle");
}
END_TEST

TEST_LOOP(kernels_and_collectives_of_one_stream_run_in_order, 2)
{
    /* The all-reduce takes 2 x 510 us. */
    write_ranks(0, 1,
                NODES({1, TRACE_COLLECTIVE, 0, {0}, {{"comm_type", 0}, {"comm_size", MB}, {"stream", 7}}},
                      {2, TRACE_COMPUTE, 300, {0}, {{"stream", 7 + _i}}}));
    ASSERT_NEAR(latency_s(2, NULL), _i == 0 ? 1320e-6 : 1020e-6);
    ASSERT_NEAR(latency_s(2, "{}"), 1020e-6);
}
END_TEST

TEST(an_unknown_attribute_is_noted)
{
    write_ranks(0, 0, NODES({1, TRACE_COMPUTE, 1, {0}, {{"rf_id", 5}, {"repeats", 3}}}));
    ASSERT_CONTAINS(notes_with(1, NULL), "the attribute \"repeats\" is not used");
}
END_TEST

TEST(cpu_operations_run_one_at_a_time_beside_the_accelerator)
{
    write_ranks(0, 0, NODES(COMPUTE(1, 40, 0), CPU(2, 30), CPU(3, 20)));
    ASSERT_NEAR(latency_s(1, NULL), 50e-6);
}
END_TEST

TEST(the_design_times_only_what_has_no_duration)
{
    /* 6,000 operations are 3 us; sint64 stores them doubled. The second node keeps its own 10 us. */
    write_ranks(0, 0,
                NODES({1, TRACE_COMPUTE, 0, {0}, {{"num_ops", 12000, .field = 17}}},
                      {2, TRACE_COMPUTE, 10, {1}, {{"num_ops", MB}}}));
    ASSERT_NEAR(latency_s(1, NULL), 13e-6);
}
END_TEST

TEST(loads_and_stores_cross_the_link_to_the_host)
{
    write_ranks(0, 0,
                NODES({1, TRACE_LOAD, 0, {0}, {{"tensor_size", MB}}},
                      {2, TRACE_STORE, 0, {1}, {{"tensor_size", MB / 2}}},
                      {3, TRACE_STORE, 7, {2}, {{"tensor_size", MB}}}));
    const struct platform *platform = bench_platform(
        1, "host = \"h\"; links = ({ ends = [\"a0\", \"h\"]; bandwidth = \"1GB/s\"; latency = \"0s\"; });");
    ASSERT_NEAR(latency_on_s(platform, NULL, DETAIL_STEPS), 1507e-6);
}
END_TEST

TEST(a_receive_waits_for_the_send_with_its_tag)
{
    /* Tag 2 leaves at 5,000 us and takes 10 + 1,000; then 100 of compute. */
    write_ranks(0, 0, NODES(SEND(1, 0, 1, 1, MB), COMPUTE(2, 5000, 0), SEND(3, 2, 1, 2, MB)));
    write_ranks(1, 1, NODES(RECEIVE(1, 0, 0, 2, MB), COMPUTE(2, 100, 1), RECEIVE(3, 0, 0, 1, MB)));
    ASSERT_NEAR(latency_s(2, NULL), 6110e-6);
}
END_TEST

TEST(a_send_without_a_peer_goes_to_the_other_member_of_its_group)
{
    write_ranks(0, 0, NODES({1, TRACE_SEND, .attributes = {{"comm_size", MB}, {"pg_name", 0, "pair"}}}));
    write_ranks(1, 1, NODES(COMPUTE(1, 1, 0)));
    write_ranks(2, 2,
                NODES({1, TRACE_RECEIVE, .attributes = {{"comm_size", MB}, {"pg_name", 0, "pair"}}},
                      COMPUTE(2, 100, 1)));
    ASSERT_NEAR(latency_s(3, NULL), 1110e-6);
    assert_refused(3, (struct trace_options){NULL, test_file("g.json", "{\"pair\": [0, 1, 2]}")},
                   "comm_dst is missing");
}
END_TEST

/* On three ranks with a comm_size of 3 MB. A step is 10 us and its bytes. */
static const double collective_us[] = {
    [WRITTEN_ALL_REDUCE] = 4 * 1010,
    [WRITTEN_REDUCE] = 3 * 1510,     /* two halves up a line of two edges */
    [WRITTEN_ALL_GATHER] = 2 * 3010, /* the size is a shard's */
    [WRITTEN_GATHER] = 2010,         /* two thirds share the root's port */
    [WRITTEN_SCATTER] = 2010,
    [WRITTEN_BROADCAST] = 3 * 1510,
    [WRITTEN_ALL_TO_ALL] = 2010,
    [WRITTEN_REDUCE_SCATTER] = 2 * 1010,
    [WRITTEN_REDUCE_SCATTER_BLOCK] = 2 * 1010,
    [WRITTEN_BARRIER] = 2 * 10, /* up and down one level */
};

TEST_LOOP(a_collective_is_one_task_that_waits_for_the_last_rank, LENGTH(collective_us))
{
    for (int rank = 0; rank < 3; rank++)
        write_ranks(rank, rank, NODES(COMPUTE(1, 100 * (rank + 1), 0), CALL(2, 1, _i, 3000000, NULL)));
    ck_assert_int_eq(read_trace(star(3), with_system(NULL))->graph->tasks.count, 4);
    ASSERT_NEAR(latency_s(3, NULL), (300 + collective_us[_i]) * 1e-6);
}
END_TEST

TEST(a_gather_flows_to_the_root_that_the_trace_names)
{
    write_ranks(0, 2,
                NODES({1,
                       TRACE_COLLECTIVE,
                       0,
                       {0},
                       {{"comm_type", WRITTEN_GATHER}, {"comm_size", 3000}, {"comm_dst", 2}}}));
    const struct platform *platform = star(3);
    const struct timeline timeline =
        bench_replay(read_trace(platform, with_system(NULL))->graph, platform, DETAIL_STEPS, true);
    ck_assert_int_eq(timeline.channels[5].bytes, 2000); /* from the switch to a2 */
    ck_assert_int_eq(timeline.channels[4].bytes, 0);
}
END_TEST

static void assert_members(struct trace_options options, int first, int second)
{
    const struct task_graph *graph = read_trace(star(3), options)->graph;
    int found = 0;
    EACH (task, graph->tasks) {
        found += task->kind == TASK_COLLECTIVE && task->collective.member_count == 2 &&
                 task->collective.members[0] == first && task->collective.members[1] == second;
    }
    ck_assert_int_eq(found, 1);
}

TEST(an_older_trace_names_its_group_in_comm_group)
{
    write_ranks(0, 0, NODES(COMPUTE(1, 1, 0)));
    write_ranks(
        1, 2, NODES({1, TRACE_COLLECTIVE, 0, {0}, {{"comm_type", 0}, {"comm_size", MB}, {"comm_group", 4}}}));
    assert_members(with_system(NULL), 1, 2);
}
END_TEST

TEST(a_group_comes_from_the_file_or_the_metadata_or_those_who_name_it)
{
    write_ranks(0, 2, NODES(SUM(1, 0, MB, "dp")));
    write_ranks(1, 1, NODES(COMPUTE(1, 1, 0)));
    assert_members(with_system(NULL), 0, 2);
    write_ranks(1, 1, NODES({1, TRACE_METADATA, .inputs = "['[{\"pg_name\": \"dp\", \"ranks\": [2, 0]}]']"}));
    assert_members(with_system(NULL), 2, 0);
    assert_members((struct trace_options){NULL, test_file("g.json", "{\"dp\": [0, 2]}")}, 0, 2);
    assert_refused(3, (struct trace_options){NULL, test_file("g.json", "{\"dp\": [0]}")},
                   "rank 2 calls a collective of group \"dp\" and is no member");
    assert_refused(3, (struct trace_options){NULL, test_file("g.json", "{\"dp\": [0, 2, 0]}")},
                   "has rank 0 twice");
}
END_TEST

static const struct {
    struct written_node ranks[2][3];
    const char *message;
} refusals[] = {
    {{{COMPUTE(1, 1, 2), COMPUTE(2, 1, 1)}},
     "\"rank 0 node 1\": is in a dependency cycle: it waits for \"rank 0 node 2\""},
    {{{SUM(1, 0, 8, "a"), SUM(2, 1, 8, "b")}, {SUM(1, 0, 8, "b"), SUM(2, 1, 8, "a")}}, "dependency cycle"},
    {{{COMPUTE(1, 1, 5)}}, "t.0.et: node 1: it depends on node 5, which is not in the file"},
    {{{COMPUTE(1, 1, 0), COMPUTE(1, 1, 0)}}, "two nodes have the id 1"},
    {{{SEND(1, 0, 1, 3, 8)}}, "t.0.et: rank 0 node 1: this send is unmatched: with tag 3"},
    {{{{0}}, {RECEIVE(4, 0, 0, 0, 8)}}, "t.1.et: rank 1 node 4: this receive is unmatched"},
    {{{SEND(1, 0, 1, 0, 8)}, {RECEIVE(1, 0, 0, 0, 9)}}, "it receives 9 bytes, but rank 0 node 1 sends 8"},
    {{{SEND(1, 0, 2, 0, 8)}}, "rank 2 is missing"},
    {{{SEND(1, 0, 1, 0, -1)}}, "comm_size is out of range"},
    {{{SUM(1, 0, 8, NULL)}, {SUM(1, 0, 9, NULL)}}, "t.1.et: node 1: the ranks of group \"0\" disagree"},
    {{{SUM(1, 0, 8, NULL)}, {CALL(1, 0, WRITTEN_REDUCE, 8, NULL)}},
     "this is reduce of 8 bytes, but rank 0 node 1 is all-reduce"},
    {{{SUM(1, 0, 8, NULL), SUM(2, 0, 8, NULL)}, {SUM(1, 0, 8, NULL)}}, "rank 0 node 2: rank 1 never joins"},
    {{{CALL(1, 0, 10, 8, NULL)}}, "comm_type is unknown"},
    {{{{0}}}, "has no nodes"},
};

TEST(a_faulty_trace_is_refused_with_its_place)
{
    for (int i = 0; i < LENGTH(refusals); i++) {
        write_ranks(0, 0, refusals[i].ranks[0]);
        write_ranks(1, 1, refusals[i].ranks[1]);
        assert_refused(2, with_system(NULL), refusals[i].message);
    }
}
END_TEST

TEST(a_missing_rank_is_named)
{
    write_ranks(0, 2, NODES(SUM(1, 0, 8, NULL)));
    assert_refused(2, with_system(NULL), "the trace has 3 ranks");
    assert_refused(4, with_system(NULL), "rank 3 is missing");
    ck_assert_int_eq(unlink(test_path("t.1.et")), 0);
    assert_refused(3, with_system(NULL), "t.1.et: rank 1 is missing");
}
END_TEST

TEST(a_file_cut_within_a_record_is_refused_plain_or_gzipped)
{
    const text_builder whole = chakra_encode(NODES(SUM(1, 0, 8, NULL)), test_arena());
    for (int size = 9; size < whole.count; size++) { /* the metadata take 8 bytes */
        write_bytes(0, (text_builder){whole.items, size}, size % 2);
        assert_refused(1, with_system(NULL), "t.0.et: the trace is cut off in record 2");
    }
    write_bytes(0, whole, true);
    ck_assert_int_eq(read_trace(star(1), with_system(NULL))->graph->tasks.count, 1);
    ck_assert_int_eq(truncate(test_path("t.0.et"), 20), 0);
    assert_refused(1, with_system(NULL), "cut off");
}
END_TEST

TEST(a_damaged_byte_gives_a_graph_or_an_error_about_the_input)
{
    const struct platform *platform = star(1);
    const text_builder bytes =
        chakra_encode(NODES({1, TRACE_METADATA, .inputs = "['[{\"pg_name\": \"1\", \"ranks\": [0]}]']"},
                            SUM(2, 1, 8, "1"), SEND(3, 2, 0, 0, 8), RECEIVE(4, 0, 0, 0, 8)),
                      test_arena());
    EACH (byte, bytes) {
        const char original = *byte;
        *byte = (char)(original ^ (1 << (byte - bytes.items) % 8));
        write_bytes(0, bytes, false);
        struct error error = {0};
        ck_assert(
            trace_read(test_path("t.0.et"), &(struct trace_options){0}, platform, test_arena(), &error) ||
            error.kind == ERROR_INPUT);
        *byte = original;
    }
}
END_TEST

TEST(replay_takes_any_ranks_file_or_the_prefix_and_reports_each_rank)
{
    program_write_samples();
    write_ranks(0, 0, NODES(SEND(1, 0, 1, 0, MB)));
    write_bytes(1, chakra_encode(NODES(RECEIVE(1, 0, 0, 0, MB), COMPUTE(2, 100, 1)), test_arena()), true);
    const json_t *result = program_json("replay -p duo.cfg t.1.et");
    ASSERT_NEAR(number_at(result, "ranks.0.end_s"), 1005e-6);
    ASSERT_NEAR(number_at(result, "ranks.1.end_s"), 1105e-6);
    ASSERT_CONTAINS(program_text("replay -p duo.cfg t"), "rank 1 node 2");
    program_refuses("replay -p duo.cfg t.0.et --trace t.1.et", 2, "would overwrite a Chakra trace");
    program_refuses("replay -p duo.cfg send.json --astra-system send.json", 2, "is for Chakra traces");
}
END_TEST

TEST(a_trace_is_known_by_its_content)
{
    write_ranks(0, 0, NODES(SUM(1, 0, 8, NULL)));
    ck_assert_int_eq(rename(test_path("t.0.et"), test_path("step.bin")), 0);
    ck_assert(trace_recognise(test_path("step.bin")));
    ck_assert(!trace_recognise(test_file("g.0.et", "{\n  \"tasks\": [{\"name\": \"t\"}]}")));
}
END_TEST

TEST(a_trace_can_be_a_job_of_a_scenario)
{
    program_write_samples();
    write_ranks(0, 1, NODES(COMPUTE(1, 100, 0)));
    test_file("s.cfg", "jobs = ({ name = \"step\"; tasks = \"t.0.et\"; repeat = 3; });");
    ASSERT_NEAR(number_at(program_json("simulate -p duo.cfg -s s.cfg"), "latency_s"), 300e-6);
}
END_TEST

TEST(nodes_and_dependencies_are_counted_up_to_their_limits)
{
    /* Two nodes, with three packed dependencies, of which one takes two bytes, and one unpacked. */
    write_ranks(0, 0, NODES(COMPUTE(1, 1, 0), {2, TRACE_COMPUTE, 1, {1, 300, 1}, .controller = 1}));
    const char *path = test_path("t.0.et");
    struct trace_size size = {.nodes = MOST_TRACE_NODES - 2, .waits = MOST_TRACE_WAITS - 4};
    struct error error = {0};
    ASSERT_OK(records_read(path, (struct record_visitor){trace_count_node, &size}, test_arena(), &error),
              error);
    ASSERT_OK(records_read(path, (struct record_visitor){trace_count_waits, &size}, test_arena(), &error),
              error);
    ck_assert_int_eq(size.nodes, MOST_TRACE_NODES);
    ck_assert_int_eq(size.waits, MOST_TRACE_WAITS);
    ck_assert(!records_read(path, (struct record_visitor){trace_count_node, &size}, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "over 10,000,000 nodes");
    ck_assert(!records_read(path, (struct record_visitor){trace_count_waits, &size}, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "over 100,000,000 dependencies");
}
