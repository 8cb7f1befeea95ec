/* --trace. */
#include "tests/support/program.h"

enum { MOST_SLICES = 8 };

struct slices {
    const json_t *items[MOST_SLICES];
    int count;
};

static const json_t *trace_of(const char *line)
{
    program_write_samples();
    program_text(arena_printf(test_arena(), "%s --trace trace.json", line));
    return json_at(json_parsed(test_file_text("trace.json")), "traceEvents");
}

static struct slices slices_on(const json_t *events, const char *track)
{
    struct slices slices = {0};
    double id = NONE;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(text_at(event, "name"), "thread_name") == 0 &&
            strcmp(text_at(event, "args.name"), track) == 0)
            id = number_at(event, "tid");
        if (strcmp(text_at(event, "ph"), "X") == 0 && number_at(event, "tid") == id) {
            ck_assert_int_lt(slices.count, MOST_SLICES);
            slices.items[slices.count++] = event;
        }
    }
    return slices;
}

TEST(flows_that_overlap_get_a_lane_each_and_a_free_lane_is_used_again)
{
    test_file("three.json",
              "{\"tasks\": [{\"name\": \"short\", \"from\": \"left\", \"to\": \"right\", \"bytes\": 10000},"
              "{\"name\": \"long\", \"from\": \"left\", \"to\": \"right\", \"bytes\": 90000},"
              "{\"name\": \"next\", \"from\": \"left\", \"to\": \"right\", \"bytes\": 10000, \"after\": "
              "[\"short\"]}]}");
    const json_t *events = trace_of("replay -p duo.cfg three.json");
    const struct slices first = slices_on(events, "left -> right");
    ck_assert_int_eq(first.count, 2);
    ck_assert_str_eq(text_at(first.items[1], "name"), "next");
    ASSERT_NEAR(number_at(first.items[1], "ts"), 25.0); /* 5 us, and 10 kB at half of 1 GB/s */
    ck_assert(json_is_false(json_at(first.items[1], "args.critical")));
    const struct slices second = slices_on(events, "left -> right (lane 2)");
    ck_assert_int_eq(second.count, 1);
    ASSERT_NEAR(number_at(second.items[0], "dur"), 115.0); /* the link is never idle: 5 us and 110 kB */
    ck_assert(json_is_true(json_at(second.items[0], "args.critical")));
    ck_assert_int_eq(slices_on(events, "right -> left").count, 0);
}
END_TEST

TEST(a_collective_stands_on_its_links_under_any_name)
{
    test_file("sum.json",
              "{\"tasks\": [{\"name\": \"<a \\\"\\\\\\n\\u00e9>\", \"collective\": \"all-gather\","
              " \"over\": [\"left\", \"right\"], \"bytes\": 2000}]}");
    const struct slices back = slices_on(trace_of("replay -p duo.cfg sum.json"), "right -> left");
    ck_assert_int_eq(back.count, 1);
    ck_assert_str_eq(text_at(back.items[0], "name"), "<a \"\\\n\xC3\xA9>");
    ck_assert_double_eq(number_at(back.items[0], "args.bytes"), 2000);
    ck_assert_double_eq(number_at(back.items[0], "args.link_bytes"), 1000); /* its own half */
}
END_TEST

TEST(the_critical_track_fills_the_latency)
{
    const json_t *events = trace_of("simulate -p duo.cfg -w chain.cfg -m rows.cfg");
    const struct slices path = slices_on(events, "critical path");
    double total_us = 0;
    for (int i = 0; i < path.count; i++)
        total_us += number_at(path.items[i], "dur");
    ASSERT_NEAR(total_us, 2 * 73.728 + 5.256); /* half of each layer, and a halo */
    ck_assert_int_eq(slices_on(events, "left").count, 2);
}
END_TEST

TEST(a_trace_does_not_overwrite_the_task_graph)
{
    program_write_samples();
    program_refuses("replay -p duo.cfg send.json --trace send.json", 2, "would overwrite");
}
END_TEST

TEST_LOOP(named_ranks_are_traced_with_their_own_links, 3)
{
    static const char *const ranks[] = {"2,3", "2 --ranks gpu3", "gpu[2-3]"};
    test_file("sum.json", "{\"tasks\": [{\"name\": \"sum\", \"collective\": \"all-reduce\", \"over\": "
                          "[\"gpu0\", \"gpu1\", \"gpu2\", \"gpu3\"], \"bytes\": 4000},"
                          "{\"name\": \"zero\", \"on\": \"gpu0\", \"time_s\": 1e-6}, {\"name\": \"three\", "
                          "\"on\": \"gpu3\", \"time_s\": 1e-6}]}");
    const json_t *events =
        trace_of(arena_printf(test_arena(), "replay -p dgx-a100 sum.json --ranks %s", ranks[_i]));
    ck_assert_str_eq(text_at(slices_on(events, "gpu3").items[0], "name"), "three");
    ck_assert_int_eq(slices_on(events, "gpu2 -> nvswitch0").count, 1);
    ck_assert_int_eq(slices_on(events, "gpu0").count + slices_on(events, "gpu0 -> nvswitch0").count, 0);
}
END_TEST

TEST(ranks_must_be_accelerators_and_have_something_to_be_shown_in)
{
    test_file("one.json", "{\"tasks\": [{\"name\": \"one\", \"on\": \"gpu0\", \"time_s\": 1e-6}]}");
    program_refuses("replay -p dgx-a100 one.json --trace t.json --ranks 8", 2, "a number from 0 to 7");
    program_refuses("replay -p dgx-a100 one.json --trace t.json --ranks nvswitch0", 2, "is no accelerator");
    program_refuses("replay -p dgx-a100 one.json --trace t.json --ranks gpuu1", 2, "gpu1");
    program_refuses("replay -p dgx-a100 one.json --ranks 1", 2, "does nothing without --trace or --html");
}
END_TEST
