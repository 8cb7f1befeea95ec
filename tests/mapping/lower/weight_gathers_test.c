/* When ZeRO gathers the weights, and among whom. */
#include "tests/mapping/problem.h"

#define LINKED(count, stack) \
    UNITS(count, "1GB")      \
    "fabrics = ({ kind = 'full'; over = 'a'; bandwidth = '1GB/s'; }); stack = { " stack " };"

/* A sample takes 1 ms. The weights have 2 MB, so that two accelerators gather or scatter them in 1 ms. */
#define LINEAR(name) "{ name = '" name "'; op = 'linear'; out = 1000; }"
#define TWO_LAYERS NETWORK("[2, 1000]", LINEAR("l1") "," LINEAR("l2"))
#define ON_TWO(keys) "mode = 'training'; " keys ONE_SET("a[0-1]", "{ name = '*'; es = { N = 2; }; }")

static double latency_ms(const char *platform, const char *mapping)
{
    return 1e3 * problem_evaluate(platform, TWO_LAYERS, mapping).timeline.latency_s;
}

TEST(the_next_forward_pass_hides_all_but_the_first_gather)
{
    /* Compute takes 2 + 3 ms, the last reduction 1, and the two gathers 1 each. */
    ASSERT_NEAR(latency_ms(LINKED(2, ""), ON_TWO("zero = 1; bucket = '1MB';")), 8);
    ASSERT_NEAR(latency_ms(LINKED(2, "overlap_weights = true;"), ON_TWO("zero = 1; bucket = '1MB';")), 7);
}

TEST(without_overlap_all_gradients_wait_for_the_end)
{
    /* An all-reduce takes 2 ms a layer. That of l2 can start 1 ms before the end. */
    ASSERT_NEAR(latency_ms(LINKED(2, "bucket = '1MB';"), ON_TWO("")), 5 + 3);
    ASSERT_NEAR(latency_ms(LINKED(2, "overlap_gradients = false;"), ON_TWO("")), 5 + 4);
    ASSERT_NEAR(latency_ms(LINKED(2, "bucket = '1MB'; bucket_per_rank = '2MB';"), ON_TWO("")), 5 + 4);
    ASSERT_NEAR(latency_ms(LINKED(2, "overlap_gradients = false;"), ON_TWO("bucket = '1MB';")), 5 + 3);
}

TEST(without_prefetching_every_gather_of_zero_3_is_exposed)
{
    /* Four gathers and one reduction of both layers, besides the compute. */
    ASSERT_NEAR(latency_ms(LINKED(2, "zero_prefetch = false;"), ON_TWO("zero = 3;")), 5 + 4 + 2);
}

TEST(groups_gather_within_themselves_and_add_up_their_shares)
{
    const struct evaluation evaluation = problem_evaluate(
        LINKED(4, ""), NETWORK("[4, 1000]", LINEAR("l1")),
        "mode = 'training'; zero = 3; zero_group = 2;" ONE_SET("a[0-3]", "{ name = '*'; es = { N = 4; }; }"));
    /* Each member sends 1 MB in each of two gathers, in the reduce-scatter, and in the all-reduce of its
     * half. */
    ck_assert_int_eq(evaluation.metrics.traffic_bytes, 16000000);
    ck_assert_int_eq(evaluation.memory[3].weight_bytes, 1000000);
    ck_assert_int_eq(evaluation.memory[3].optimizer_bytes, 6000000);
}

static int count_of(const struct evaluation *evaluation, enum origin_kind kind)
{
    int count = 0;
    EACH (origin, evaluation->lowered->origins)
        count += origin->kind == kind;
    return count;
}

TEST(a_block_is_gathered_whole_and_once_for_recomputation_and_its_backward_pass)
{
    const struct evaluation evaluation = problem_evaluate(
        LINKED(2, "zero_unit = 'block';"),
        NETWORK("[2, 1000]", LINEAR("l1") ", { name = 'n1'; op = 'norm'; kind = 'layer'; }," LINEAR(
                                 "l2") ", { name = 'n2'; op = 'norm'; kind = 'layer'; }"),
        "mode = 'training'; parallel = { zero = 3; recompute = 'full'; };");
    ck_assert_int_eq(count_of(&evaluation, ORIGIN_WEIGHTS), 4);
    ck_assert_int_eq(count_of(&evaluation, ORIGIN_BUCKET), 2);
}

TEST(recomputation_can_stop_before_a_product_whose_output_nothing_needs)
{
    /* l3 keeps its own input, so only l1 has to run again, for the backward pass of l2. */
    const char *network = NETWORK("[1, 1000]", LINEAR("l1") "," LINEAR("l2") "," LINEAR("l3"));
    const char *mapping =
        "mode = 'training';" ONE_SET("a0", "{ name = ['l1', 'l2']; recompute = true; }, { name = 'l3'; }");
    ASSERT_NEAR(problem_evaluate(LINKED(2, ""), network, mapping).timeline.latency_s, (3 + 2 + 5) * 1e-3);
    ASSERT_NEAR(problem_evaluate(LINKED(2, "early_stop = true;"), network, mapping).timeline.latency_s,
                (3 + 1 + 5) * 1e-3);
}
