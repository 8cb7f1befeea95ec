/* Products that overlap their collectives, and inputs that are gathered again. */
#include "tests/mapping/problem.h"

#include "mapping/check/check.h"

#define PAIR(bandwidth) UNITS(2, "1GB") "links = ({ ends = ['a0', 'a1']; bandwidth = '" bandwidth "'; });"
#define OVERLAPS "stack = { overlap_activations = true; inference = true; };"

/* Half of a layer takes 1 ms, and one token has 2,000 B. */
#define LINEAR(name) "{ name = '" name "'; op = 'linear'; out = 1000; }"
#define TWO_LAYERS NETWORK("[1, 2, 1000]", LINEAR("l1") "," LINEAR("l2"))
#define GATHERING(keys)                                                                                    \
    ONE_SET("a[0-1]",                                                                                      \
            "{ name = 'l1'; es = { S = 2; }; }, { name = 'l2'; es = { Cout = 2; }; gather = 'ring'; " keys \
            "}")
#define SCATTERING                                                                                        \
    ONE_SET("a[0-1]", "{ name = 'l1'; es = { Cin = 2; }; reduce = 'reduce-scatter'; scatter = 'S'; }, { " \
                      "name = 'l2'; es = { S = 2; }; }")
#define TRAINING "mode = 'training'; optimizer = 'sgd';"

static double latency_ms(const char *platform, const char *mapping)
{
    return 1e3 * problem_evaluate(platform, TWO_LAYERS, mapping).timeline.latency_s;
}

TEST_LOOP(half_of_a_product_on_two_ranks_hides_its_collective, 2)
{
    const char *mapping = _i == 0 ? GATHERING("") : SCATTERING;
    ASSERT_NEAR(latency_ms(PAIR("10MB/s"), mapping), 2.2);
    ASSERT_NEAR(latency_ms(PAIR("10MB/s") OVERLAPS, mapping), 2.0);
    /* A token now travels for 1 ms, of which half a product hides 0.5. */
    ASSERT_NEAR(latency_ms(PAIR("2MB/s") OVERLAPS, mapping), 2.5);
}

TEST(an_input_that_is_gathered_again_travels_twice_and_is_not_kept)
{
    const struct evaluation kept = problem_evaluate(PAIR("10MB/s"), TWO_LAYERS, TRAINING GATHERING(""));
    const struct evaluation again =
        problem_evaluate(PAIR("10MB/s"), TWO_LAYERS, TRAINING GATHERING("regather = true;"));
    ck_assert_int_eq(again.metrics.traffic_bytes - kept.metrics.traffic_bytes, 4000);
    ck_assert_int_eq(kept.memory[0].activation_bytes - again.memory[0].activation_bytes, 2000);
    /* The 0.2 ms of the gather hide behind the 1 ms of the data's gradient. */
    ASSERT_NEAR(again.timeline.latency_s, kept.timeline.latency_s);
}

TEST(the_backward_pass_hides_a_reduce_scatter_behind_the_weights_gradient)
{
    const double saved_ms = latency_ms(PAIR("10MB/s"), TRAINING GATHERING("")) -
                            latency_ms(PAIR("10MB/s") OVERLAPS, TRAINING GATHERING(""));
    ASSERT_NEAR(saved_ms, 0.2 + 0.2);
}

static struct task *first_task(const struct lowered *lowered, enum origin_kind kind, enum pass pass)
{
    EACH (task, lowered->graph->tasks)
        if (lowered->origins.items[task->origin].kind == kind &&
            lowered->origins.items[task->origin].pass == pass)
            return task;
    ck_abort_msg("there is no such task");
    return NULL;
}

static void assert_rejected(const struct lowered *lowered, const char *fault)
{
    struct error error = {0};
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), fault);
}

TEST(the_checker_adds_up_a_lead_and_its_shard)
{
    const struct lowered *lowered =
        lowered_of(problem_mapping(PAIR("10MB/s") OVERLAPS, TWO_LAYERS, SCATTERING), TASKS_NAMED);
    first_task(lowered, ORIGIN_LEAD, PASS_FORWARD)->compute.time_s /= 2;
    assert_rejected(lowered, "does not take its design's time");
}

TEST(the_checker_weighs_a_carrier)
{
    const struct lowered *lowered =
        lowered_of(problem_mapping(PAIR("10MB/s") OVERLAPS, TWO_LAYERS, SCATTERING), TASKS_NAMED);
    first_task(lowered, ORIGIN_CARRIER, PASS_FORWARD)->collective.bytes--;
    assert_rejected(lowered, "no carrier moves");
}

TEST(the_checker_misses_an_input_that_was_dropped_and_not_gathered_again)
{
    const struct lowered *lowered = lowered_of(
        problem_mapping(PAIR("10MB/s"), TWO_LAYERS, TRAINING GATHERING("regather = true;")), TASKS_NAMED);
    lowered->origins.items[first_task(lowered, ORIGIN_GATHER, PASS_BACKWARD)->origin].kind = ORIGIN_GATE;
    assert_rejected(lowered, "reads an operand that has not arrived");
}
