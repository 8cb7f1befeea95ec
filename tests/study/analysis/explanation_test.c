/* The critical path, the doubling of link classes and energy, as reports give them. */
#include "tests/support/program.h"

/* a, b and c hang on one switch: a by a link of class "thin" at 1 GB/s, the others by "wide" at 4 GB/s. */
static void write_star(void)
{
    test_file("star.cfg", "designs = ({ name = \"plain\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
                          "accelerators = ({ name = \"a\"; memory = \"1MB\"; design = \"plain\"; },\n"
                          "  { name = \"b\"; memory = \"1MB\"; design = \"plain\"; },\n"
                          "  { name = \"c\"; memory = \"1MB\"; design = \"plain\"; });\n"
                          "switches = [\"hub\"];\n"
                          "links = ({ ends = [\"a\", \"hub\"]; bandwidth = \"1GB/s\"; class = \"thin\"; },\n"
                          "  { ends = [\"b\", \"hub\"]; bandwidth = \"4GB/s\"; class = \"wide\"; },\n"
                          "  { ends = [\"c\", \"hub\"]; bandwidth = \"4GB/s\"; class = \"wide\"; });\n");
}

static const json_t *replay_on_star(const char *tasks, const char *options)
{
    write_star();
    test_file("tasks.json", arena_printf(test_arena(), "{\"tasks\": [%s]}", tasks));
    return program_json(arena_printf(test_arena(), "replay -p star.cfg tasks.json%s", options));
}

static const char two_flows[] = "{\"name\": \"one\", \"from\": \"a\", \"to\": \"b\", \"bytes\": 1e6},"
                                "{\"name\": \"two\", \"from\": \"a\", \"to\": \"c\", \"bytes\": 1e6},"
                                "{\"name\": \"aside\", \"on\": \"a\", \"time_s\": 1e-3},"
                                "{\"name\": \"use\", \"on\": \"b\", \"time_s\": 3e-3, \"after\": [\"one\"]}";

TEST(the_path_splits_into_compute_transfer_and_contention)
{
    /* "one" takes 1 ms alone and 2 ms beside "two"; then 3 ms of work. "aside" is off the path. */
    const json_t *result = replay_on_star(two_flows, "");
    ASSERT_NEAR(number_at(result, "critical_path.compute_s"), 3e-3);
    ASSERT_NEAR(number_at(result, "critical_path.transfer_s"), 1e-3);
    ASSERT_NEAR(number_at(result, "critical_path.contention_s"), 1e-3);
    ck_assert_ptr_null(json_object_get(result, "energy"));
    ASSERT_CONTAINS(program_text("replay -p star.cfg tasks.json"),
                    "60.0%  compute, 20.0% transfer, 20.0% contention");
}
END_TEST

TEST(the_path_follows_the_task_that_held_the_accelerator)
{
    /* "late" is ready after 1 ms of transfer, but "long" holds b for 5 ms. */
    const json_t *result =
        replay_on_star("{\"name\": \"long\", \"on\": \"b\", \"time_s\": 5e-3},"
                       "{\"name\": \"send\", \"from\": \"a\", \"to\": \"b\", \"bytes\": 1e6},"
                       "{\"name\": \"late\", \"on\": \"b\", \"time_s\": 1e-3, \"after\": [\"send\"]}",
                       "");
    ASSERT_NEAR(number_at(result, "critical_path.compute_s"), 6e-3);
    ck_assert_double_eq(number_at(result, "critical_path.transfer_s"), 0);
    ASSERT_CONTAINS(program_text("replay -p star.cfg tasks.json"), "no gain");
}
END_TEST

TEST(the_messages_of_one_collective_contend)
{
    /* 1 MB goes from each to each other, so two pieces share a's link each way: 2 ms, and 1 ms alone. */
    const json_t *result = replay_on_star("{\"name\": \"swap\", \"collective\": \"all-to-all\", \"over\": "
                                          "[\"a\", \"b\", \"c\"], \"bytes\": 3e6}",
                                          "");
    ASSERT_NEAR(number_at(result, "critical_path.transfer_s"), 1e-3);
    ASSERT_NEAR(number_at(result, "critical_path.contention_s"), 1e-3);
    ASSERT_NEAR(number_at(result, "latency_no_contention_s"), 1e-3);
}
END_TEST

static void assert_brief(const json_t *result)
{
    ck_assert(json_is_null(json_object_get(result, "latency_no_contention_s")));
    ck_assert(json_is_null(json_object_get(result, "critical_path")));
    ck_assert(json_is_null(json_object_get(result, "doublings")));
}

TEST(a_brief_result_has_the_latency_and_none_of_the_further_figures)
{
    const json_t *result = replay_on_star(two_flows, " --brief");
    ASSERT_NEAR(number_at(result, "latency_s"), 5e-3);
    ASSERT_NEAR(number_at(result, "tasks.use.start_s"), 2e-3);
    assert_brief(result);
    ck_assert_ptr_null(strstr(program_text("replay -p star.cfg tasks.json --brief"), "Contention"));
}
END_TEST

TEST(a_brief_scenario_has_no_times_alone)
{
    /* Four flows of 1 MB share 1 GB/s until 4 ms, and the two jobs' 3 ms of work then queue on b. */
    replay_on_star(two_flows, "");
    test_file(
        "both.cfg",
        "jobs = ({ name = \"x\"; tasks = \"tasks.json\"; }, { name = \"y\"; tasks = \"tasks.json\"; });");
    const json_t *result = program_json("simulate -p star.cfg -s both.cfg --brief");
    ASSERT_NEAR(number_at(result, "jobs.x.latency_s"), 7e-3);
    ASSERT_NEAR(number_at(result, "jobs.y.latency_s"), 10e-3);
    ck_assert(json_is_null(json_at(result, "jobs.y.alone_s")));
    assert_brief(result);
    ASSERT_NEAR(number_at(program_json("simulate -p star.cfg -s both.cfg"), "jobs.y.alone_s"), 5e-3);
}
END_TEST

TEST(a_brief_mapping_keeps_its_bound_and_loses_its_steady_throughput)
{
    test_file("plan.cfg", "parallel = { data = 1; pipeline = 2; micro_batch = 1; };");
    const json_t *whole = program_json("simulate -p dgx-a100 -w gpt2 --seq 64 --batch 4 -m plan.cfg");
    const json_t *brief = program_json("simulate -p dgx-a100 -w gpt2 --seq 64 --batch 4 -m plan.cfg --brief");
    ck_assert_double_eq(number_at(brief, "latency_s"), number_at(whole, "latency_s"));
    ck_assert_double_eq(number_at(brief, "lower_bound_s"), number_at(whole, "lower_bound_s"));
    ck_assert_double_gt(number_at(whole, "steady_throughput_per_s"), 0);
    ck_assert(json_is_null(json_object_get(brief, "steady_throughput_per_s")));
    assert_brief(brief);
}
END_TEST

TEST(collectives_contend_with_each_other)
{
    /* Each has two steps of 1 MB at 1 GB/s: 2 ms alone, and 4 ms together. */
    const json_t *result = replay_on_star(
        "{\"name\": \"x\", \"collective\": \"all-reduce\", \"over\": [\"a\", \"b\"], \"bytes\": 2e6},"
        "{\"name\": \"y\", \"collective\": \"all-reduce\", \"over\": [\"a\", \"c\"], \"bytes\": 2e6}",
        "");
    ASSERT_NEAR(number_at(result, "critical_path.transfer_s"), 2e-3);
    ASSERT_NEAR(number_at(result, "critical_path.contention_s"), 2e-3);
}
END_TEST

TEST_LOOP(the_class_that_gains_most_comes_first, 2)
{
    /* The flows' 2 ms halve with "thin" doubled: 4 ms in place of 5. "wide" is no bottleneck. */
    const json_t *result = replay_on_star(two_flows, _i ? " --set wide.duplex=half" : "");
    ck_assert_uint_eq(json_array_size(json_at(result, "doublings")), 2);
    ck_assert_str_eq(text_at(result, "doublings.0.class"), "thin");
    ASSERT_NEAR(number_at(result, "doublings.0.latency_s"), 4e-3);
    ASSERT_NEAR(number_at(result, "doublings.0.gain"), 0.2);
    ASSERT_NEAR(number_at(result, "doublings.1.latency_s"), 5e-3);
    ASSERT_CONTAINS(program_text("replay -p star.cfg tasks.json"),
                    "20.0%  less time at twice the bandwidth in class thin\n");
}
END_TEST

TEST(a_class_that_carries_nothing_is_not_tried)
{
    const json_t *result =
        replay_on_star("{\"name\": \"s\", \"from\": \"b\", \"to\": \"c\", \"bytes\": 4e6}", "");
    ck_assert_uint_eq(json_array_size(json_at(result, "doublings")), 1);
    ASSERT_NEAR(number_at(result, "doublings.0.latency_s"), 0.5e-3); /* 4 MB at 8 GB/s */
}
END_TEST

TEST(energy_is_given_where_power_is)
{
    /* 1 + 3 ms of compute at 100 W, and 3 x 5 - 4 ms at 10 W. */
    const json_t *result = replay_on_star(two_flows, " --set plain.power=100W --set plain.idle_power=10W");
    ASSERT_NEAR(number_at(result, "energy.compute_j"), 0.4);
    ASSERT_NEAR(number_at(result, "energy.total_j"), 0.51);
    ASSERT_CONTAINS(program_text("replay -p star.cfg tasks.json --set plain.power=100W"), "400.0 mJ");
}
END_TEST

TEST(accelerators_that_state_no_power_are_named)
{
    program_write_samples();
    test_file("mixed.cfg",
              "designs = ({ name = \"known\"; model = \"roofline\"; peak = \"2GFLOP/s\"; power = \"1W\"; },\n"
              "  { name = \"silent\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
              "accelerators = ({ name = \"left\"; memory = \"1MB\"; design = \"known\"; },\n"
              "  { name = \"right\"; memory = \"1MB\"; design = \"silent\"; });\n"
              "links = ({ ends = [\"left\", \"right\"]; bandwidth = \"1GB/s\"; });\n");
    const char *note = text_at(program_json("simulate -p mixed.cfg -w chain.cfg -m rows.cfg"), "notes.0");
    ASSERT_CONTAINS(note, "right");
    ASSERT_CONTAINS(note, "states no power, and counts as 0 W");
}
END_TEST

TEST(a_huge_replay_leaves_the_path_out)
{
    write_star();
    test_file("many.json",
              "{\"blocks\": [{\"name\": \"loop\", \"repeat\": 1000001}], \"tasks\": [{\"name\": \"j\","
              " \"block\": \"loop\", \"after\": [{\"task\": \"j\", \"lag\": 1}]}]}");
    const char *text = program_text("replay -p star.cfg many.json");
    ASSERT_CONTAINS(text, "1,000,001 tasks");
    ASSERT_CONTAINS(text, "left out");
}
END_TEST

TEST(the_parts_of_a_training_step_add_up_to_its_latency)
{
    const json_t *result = program_json("search -p pcie -w alexnet --train --batch 64 --budget 30");
    ASSERT_NEAR(number_at(result, "critical_path.compute_s") + number_at(result, "critical_path.transfer_s") +
                    number_at(result, "critical_path.contention_s"),
                number_at(result, "latency_s"));
}
END_TEST

TEST(the_path_through_one_of_each_class_of_twins_splits_as_the_plain_one)
{
    test_file("plan.cfg", "mode = \"training\"; parallel = { data = 2; tensor = 2; pipeline = 2; };");
    const char *command = "simulate -p dgx-a100 -w gpt2 --seq 64 --batch 4 -m plan.cfg --detail folded";
    const json_t *quick = program_json(command);
    const json_t *plain = program_json(arena_printf(test_arena(), "%s --plain", command));
    ck_assert(json_is_true(json_object_get(json_object_get(quick, "shortcuts"), "twins")));
    ck_assert_double_gt(number_at(plain, "critical_path.transfer_s"), 0);
    ASSERT_NEAR(number_at(quick, "critical_path.compute_s"), number_at(plain, "critical_path.compute_s"));
    ASSERT_NEAR(number_at(quick, "critical_path.transfer_s"), number_at(plain, "critical_path.transfer_s"));
}
END_TEST

TEST(a_result_says_what_was_assumed_about_the_workload)
{
    test_file("plan.cfg", "parallel = { data = 1; };");
    ASSERT_CONTAINS(program_text("simulate -p dgx-a100 -w gpt2 -m plan.cfg"), "1024 tokens a sample");
}
END_TEST
