/* Designs that run only some kinds of layer. */
#include "tests/mapping/problem.h"

#define KINDS(second)                                                                            \
    "designs = ({ name = 'c'; model = 'roofline'; peak = '200GFLOP/s'; runs = 'convolution'; }," \
    "{ name = 'l'; model = 'roofline'; peak = '2GFLOP/s'; runs = " second "; });"                \
    "accelerators = ({ name = 'a[0-1]'; memory = '1GB'; design = 'c'; },"                        \
    "{ name = 'a2'; memory = '1GB'; design = 'l'; });"                                           \
    "fabrics = ({ kind = 'full'; over = 'a[0-2]'; bandwidth = '1GB/s'; });"
#define MIXED                                                                                             \
    NETWORK("[1, 16, 32, 32]",                                                                            \
            CONV("c1") ", { name = 'f'; op = 'flatten'; }, { name = 'fc'; op = 'linear'; out = 16; }, { " \
                       "name = 'r'; op = 'reshape'; shape = [0, 16, 1, 1]; }," CONV("c2"))

static const char *const methods[] = {"best", "mars", "mars-dp", "h2h", "baseline", "exhaustive"};

TEST_LOOP(every_search_keeps_layers_to_their_kind, LENGTH(methods))
{
    const struct search_result result =
        search_of(problem_workload(MIXED), problem_platform(KINDS("['linear', 'recurrent']")),
                  (struct search_options){methods[_i]});
    const struct mapping *mapping = result.mapping;
    const struct assignment *fc = &mapping->layers[workload_find_layer(mapping->workload, "fc")];
    ck_assert_int_eq(sharding_size(&fc->sharding), 1);
    ck_assert_int_eq(mapping->sets.items[fc->set].items[0], 2);
    /* The linear layer has 262,144 MACs, and the rest takes less than its traffic of 33 us and 24 us of
     * compute. */
    ck_assert_double_gt(result.metrics.latency_s, 262.144e-6);
    ck_assert_double_lt(result.metrics.latency_s, 330e-6);
}

TEST(a_layer_on_another_kind_is_refused)
{
    struct error error = {0};
    struct evaluation evaluation;
    const struct mapping *mapping =
        problem_mapping(KINDS("'linear'"), TWO_CONVS, ONE_SET("a[1-2]", "{ name = 'c*'; es = { H = 2; }; }"));
    ck_assert(!mapping_evaluate(mapping, &(struct evaluation_options){EVALUATE_ALL}, &evaluation,
                                test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "layer c1 is on a2, whose design l runs no convolution layer");

    struct search_result result;
    ck_assert(!search_run(problem_workload(MIXED), problem_platform(KINDS("'recurrent'")),
                          &(struct search_options){.worker_count = 1}, &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ASSERT_CONTAINS(message_of(&error), "runs fc, which is a linear layer");
}
