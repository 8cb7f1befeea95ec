/* The costs of software, on a roofline of one MAC and one byte a nanosecond. */
#include "sim/platform/designs/design.h"

#include "tests/mapping/problem.h"

#define DESIGN(keys)                                                                                    \
    "designs = ({ name = 'd'; model = 'roofline'; peak = '2GFLOP/s'; memory_bandwidth = '1GB/s'; " keys \
    " });"                                                                                              \
    "accelerators = ({ name = 'a0'; memory = '1GB'; design = 'd'; });"

struct times {
    double forward_ns, backward_ns;
};

/* Returns what the keys add to the last layer. */
static struct times added_by(const char *platform, const char *network)
{
    const struct workload *workload = problem_workload(network);
    const struct layer *layer = &workload->layers.items[workload->layers.count - 1];
    const struct tile tile = tile_whole(layer);
    const struct work work = tile_work(workload, layer, &tile, test_arena());
    const struct design *bare = problem_platform(DESIGN(""))->designs.items;
    const struct design *design = problem_platform(platform)->designs.items;
    return (struct times){
        1e9 * (design_time_s(design, &work) - design_time_s(bare, &work)),
        1e9 * (design_backward_s(design, workload, &work) - design_backward_s(bare, workload, &work))};
}

#define FIRST "{ name = 'first'; op = 'linear'; out = 100; },"

TEST(a_narrow_product_casts_its_input_and_its_outputs_gradient)
{
    const struct times narrow = added_by(
        DESIGN("cast = 3;"),
        NETWORK("[10, 100]", FIRST "{ name = 'l'; op = 'linear'; out = 50; product_dtype = 'fp8'; }"));
    ASSERT_NEAR(narrow.forward_ns, 3 * 2000);
    ASSERT_NEAR(narrow.backward_ns, 3 * 1000);
    ASSERT_NEAR(
        added_by(DESIGN("cast = 3;"), NETWORK("[10, 100]", FIRST "{ name = 'l'; op = 'linear'; out = 50; }"))
            .forward_ns,
        0);
}

TEST(routing_passes_over_each_copy_of_a_token_and_its_hidden_activations)
{
    /* 10 tokens x 2 picks, each of 100 + 2 x 30 values in fp16. */
    const struct times times =
        added_by(DESIGN("routing = 5;"),
                 NETWORK("[1, 10, 100]", FIRST
                         "{ name = 'r'; op = 'linear'; out = 4; },"
                         "{ name = 'e'; op = 'experts'; from = ['first', 'r']; inner = 30; top = 2; }"));
    ASSERT_NEAR(times.forward_ns, 5 * 6400);
    ASSERT_NEAR(times.backward_ns, 5 * 6400);
}

TEST(attention_does_no_more_operations_a_byte_than_its_kernel_can)
{
    /* 2 x 100 x 100 x 10 MACs take 200 us at the peak, and 400 us at one operation a byte. */
    const char *network =
        NETWORK("[1, 100, 10]", "{ name = 'a'; op = 'attention'; from = ['x', 'x', 'x']; }");
    ASSERT_NEAR(added_by(DESIGN("attention_intensity = 1;"), network).forward_ns, 200000);
    ASSERT_NEAR(added_by(DESIGN("attention_intensity = 3;"), network).forward_ns, 0);
}

TEST(linear_dtype_spares_attention_and_the_last_product)
{
    const struct workload *workload = problem_workload("linear_dtype = 'fp8';" NETWORK(
        "[1, 10, 100]", FIRST "{ name = 'a'; op = 'attention'; from = ['first', 'first', 'first']; }, { name "
                              "= 'head'; op = 'linear'; out = 4; }"));
    ck_assert_str_eq(workload->layers.items[0].product_dtype->name, "fp8");
    ck_assert_ptr_null(workload->layers.items[1].product_dtype);
    ck_assert_ptr_null(workload->layers.items[2].product_dtype);
}
