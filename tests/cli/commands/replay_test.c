/* marsim replay. */
#include "tests/support/program.h"

TEST(two_flows_on_one_link_show_their_contention)
{
    program_write_samples();
    test_file("both.json",
              "{\"tasks\": [{\"name\": \"one\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000},\n"
              " {\"name\": \"two\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000},\n"
              " {\"name\": \"use\", \"on\": \"left\", \"time_s\": 5e-6, \"after\": [\"one\", \"two\"]}]}");
    /* 5 us of latency, 190 us for both flows or 95 us for either alone, 5 us of work. */
    const json_t *result = program_json("replay -p duo.cfg both.json");
    ASSERT_NEAR(number_at(result, "latency_s"), 200e-6);
    ASSERT_NEAR(number_at(result, "latency_no_contention_s"), 105e-6);
    ASSERT_NEAR(number_at(result, "tasks.use.start_s"), 195e-6);
    ASSERT_NEAR(number_at(result, "accelerators.left.waiting_s"), 195e-6);
    ASSERT_NEAR(number_at(result, "accelerators.right.idle_s"), 200e-6);
    ck_assert_uint_eq(json_array_size(json_at(result, "links")), 1);
    ck_assert_str_eq(text_at(result, "links.0.from"), "right");
    ck_assert_double_eq(number_at(result, "links.0.bytes"), 190000);
    ASSERT_NEAR(number_at(result, "links.0.utilisation"), 0.95);
    const char *text = program_text("replay -p duo.cfg both.json");
    ASSERT_CONTAINS(text, "47.5%  of the latency");
    ASSERT_CONTAINS(text, "right -> left");
}
END_TEST

TEST(flows_in_turn_take_as_long_as_alone)
{
    program_write_samples();
    test_file("turns.json",
              "{\"tasks\": [{\"name\": \"one\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000},\n"
              " {\"name\": \"two\", \"from\": \"right\", \"to\": \"left\", \"bytes\": 95000, \"after\": "
              "[\"one\"]}]}");
    /* Twice 5 us of latency and 95 us of bytes. */
    ASSERT_NEAR(number_at(program_json("replay -p duo.cfg turns.json"), "latency_no_contention_s"), 200e-6);
    ASSERT_NEAR(number_at(program_json("replay -p duo.cfg turns.json --plain"), "latency_no_contention_s"),
                200e-6);
}
END_TEST

TEST(a_cycle_is_bad_input)
{
    program_write_samples();
    test_file("loop.json",
              "{\"tasks\": [{\"name\": \"ping\", \"on\": \"left\", \"time_s\": 1, \"after\": [\"pong\"]},\n"
              " {\"name\": \"pong\", \"on\": \"left\", \"time_s\": 1, \"after\": [\"ping\"]}]}");
    program_refuses("replay -p duo.cfg loop.json", 2, "pong");
}
END_TEST

TEST(a_graph_that_takes_no_time_divides_nothing_by_zero)
{
    program_write_samples();
    test_file("nil.json", "{\"tasks\": [{\"name\": \"\\u001b[2J\", \"on\": \"left\", \"time_s\": 0}]}");
    const char *text = program_text("replay -p duo.cfg nil.json");
    ck_assert(!strstr(text, "nan") && !strchr(text, '\033'));
    ck_assert_str_eq(text_at(program_json("replay -p duo.cfg nil.json"), "tasks.0.name"), "\033[2J");
}
END_TEST

TEST(only_tasks_that_repeat_have_an_instance)
{
    program_write_samples();
    test_file("twice.json", "{\"blocks\": [{\"name\": \"loop\", \"repeat\": 2}], \"tasks\": [\n"
                            " {\"name\": \"step\", \"block\": \"loop\", \"on\": \"left\", \"time_s\": 2},\n"
                            " {\"name\": \"once\", \"on\": \"right\", \"time_s\": 1}]}");
    const json_t *result = program_json("replay -p duo.cfg twice.json");
    ck_assert_double_eq(number_at(result, "tasks.1.instance"), 1);
    ASSERT_NEAR(number_at(result, "tasks.1.end_s"), 4.0); /* it queues behind instance 0 */
    ck_assert_str_eq(text_at(result, "tasks.2.name"), "once");
    ck_assert_ptr_null(json_object_get(json_at(result, "tasks.2"), "instance"));
}
END_TEST
