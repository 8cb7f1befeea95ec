/* Mappings and searches that are too large. */
#include "tests/mapping/problem.h"

#include "mapping/plan/size.h"
#include "mapping/search/evaluator.h"

#define CHAIN(batch, repeat)                                                               \
    "blocks = { b = { layers = { name = 'l'; op = 'linear'; out = 2048; }; }; };" NETWORK( \
        "[" #batch ", 2048]", "{ name = 's'; block = 'b'; repeat = " #repeat "; }")

static const struct {
    const char *platform, *workload;
    struct search_options options;
    const char *limit, *advice;
} searches[] = {
    {STAR(17),
     TWO_CONVS,
     {"mars-dp"},
     "mars-dp takes up to 16 accelerators for the 2 layers",
     "--set, or use --method best or mars or h2h or baseline"},
    {STAR(2),
     CHAIN(1, 257),
     {"exhaustive"},
     "exhaustive takes up to 256 layers",
     "--until, or use --method best or mars or mars-dp or h2h or baseline"},
    {STAR(1025),
     TWO_CONVS,
     {0},
     "best takes up to 1,024 accelerators",
     "--set, or use --method mars or h2h or baseline"},
    /* 1,000,000 / 1,000 layers. On repeated blocks, best takes what megatron does. */
    {STAR(1001),
     CHAIN(1, 1000),
     {"data", .trains = true},
     "data takes up to 1,000 accelerators for the 1,000 layers",
     "--set, or use --method best or megatron"},
    {STAR(513),
     NETWORK("[1, 16, 32, 32]", CONV("c1")),
     {.trains = true},
     "best takes up to 512 accelerators",
     "--set, or use --method megatron or gpipe or data"},
    {STAR(513), TWO_CONVS, {.objective = "throughput"}, "best takes up to 512 accelerators", "--set"},
};

TEST_LOOP(a_search_beyond_its_method_is_refused_with_the_methods_that_take_it, LENGTH(searches))
{
    struct error error = {0};
    struct search_result result;
    ck_assert(!search_run(problem_workload(searches[_i].workload), problem_platform(searches[_i].platform),
                          &searches[_i].options, &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), searches[_i].limit);
    ck_assert_str_eq(strstr(message_of(&error), " with --") + strlen(" with "), searches[_i].advice);
}

/* 2,048 shards in 2,048 phases are 4,194,304. */
#define LONG_RING ONE_SET("a[0-2047]", "{ name = '*'; es = { N = 2048; }; ss = 'Cout'; }")

TEST(the_evaluator_passes_over_a_mapping_that_is_too_large)
{
    struct candidate candidates[] = {
        {problem_mapping(STAR(2048), CHAIN(2048, 1), LONG_RING)},
        {problem_mapping(STAR(2048), CHAIN(2048, 1), ONE_SET("a0", "{ name = '*'; }"))},
    };
    const struct search_options options = {.worker_count = 1};
    struct evaluator *evaluator = evaluator_create(&options, 0, test_arena());
    struct error error = {0};
    ASSERT_OK(evaluator_run(evaluator, candidates, LENGTH(candidates), &error), error);
    ck_assert(isinf(candidates[0].score.value));
    ck_assert_int_eq(evaluator_nearest_miss(evaluator)->kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(evaluator_nearest_miss(evaluator)), "over 4,000,000 shards");
    const struct search_result result = evaluator_result(evaluator);
    ck_assert_int_eq(result.simulations, 1);
    ASSERT_NEAR(result.metrics.latency_s, 2048.0 * 2048 * 2048 * 1e-9);
    evaluator_free(evaluator);
}

TEST(a_search_with_only_such_mappings_says_so)
{
    /* 62 layers of 256 shards in 256 phases are 4,063,232. */
    const struct mapping *pinned = problem_mapping(
        STAR(256), CHAIN(256, 62), ONE_SET("a[0-255]", "{ name = '*'; es = { N = 256; }; ss = 'Cout'; }"));
    bool is_cut[62];
    memset(is_cut, true, sizeof is_cut);
    const struct search_options options = {
        .budget = 1, .worker_count = 1, .pins = &(struct pins){pinned, is_cut}};
    struct error error = {0};
    struct search_result result;
    ck_assert(!search_run(pinned->workload, pinned->platform, &options, &result, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error),
                    "shards and transfers a micro-batch; lower the count of accelerators");
}

static const struct {
    const char *platform, *workload, *mapping, *message;
} mappings[] = {
    {STAR(2048), CHAIN(2048, 1), "\n" LONG_RING, "test.cfg:2: the mapping makes over 4,000,000 shards"},
    /* 1,950 x 2,048 shards leave room for 6,400 transfers. */
    {STAR(2048), CHAIN(1, 1950), ONE_SET("a[0-2047]", "{ name = '*'; es = { Cout = 2048; }; }"),
     "test.cfg:1: the mapping makes over 4,000,000 shards and transfers"},
    /* 20,000,000 / (125 stages x 2 directions). */
    {STAR(125), CHAIN(80001, 125), "mode = 'training';\nparallel = { pipeline = 125; };",
     "test.cfg:2: 80001 micro-batches make over 20,000,000 visits to the 125 stages; keep to 80000"},
    {STAR(2), CHAIN(100001, 1), "microbatches = 100001;" ONE_SET("a0", "{ name = '*'; }"),
     "test.cfg:1: too many micro-batches; write at most 100000"},
    {STAR(2), CHAIN(100001, 1), "parallel = { data = 1; };", "test.cfg:1: 100001 micro-batches are too many"},
};

TEST_LOOP(a_mapping_that_is_too_large_is_refused_at_its_place, LENGTH(mappings))
{
    struct error error = {0};
    const struct mapping *mapping =
        problem_try(mappings[_i].platform, mappings[_i].workload, mappings[_i].mapping, &error);
    ck_assert(!mapping || !plan_create(mapping, test_arena(), &error));
    ck_assert_int_eq(error.kind, ERROR_INPUT);
    ASSERT_CONTAINS(message_of(&error), mappings[_i].message);
}

TEST(the_sets_together_are_limited)
{
    /* 123 x 8,192 is 1,007,616. */
    const char *sets = "";
    for (int s = 0; s < 122; s++)
        sets = arena_printf(test_arena(), "%s{ accelerators = 'a[0-8191]'; },\n", sets);
    struct error error = {0};
    ck_assert_ptr_null(
        problem_try(STAR(8192), TWO_CONVS,
                    arena_printf(test_arena(), "sets = (%s{ accelerators = 'a[0-8191]'; });", sets), &error));
    ASSERT_CONTAINS(message_of(&error), "test.cfg:123: the sets list over 1,000,000 accelerators");
}

TEST(stages_on_large_sets_are_limited)
{
    /* Layers take turns between two sets, so each is a stage: 2,442 x 8,192 is 20,004,864. */
    const struct mapping *mapping =
        problem_mapping(STAR(8192), CHAIN(1, 2442),
                        "sets = ({ accelerators = 'a[0-8191]'; layers = { name = '*[02468].l'; }; },"
                        "{ accelerators = 'a[0-8191]'; layers = { name = '*'; }; });");
    struct error error = {0};
    ck_assert_ptr_null(plan_create(mapping, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "the sets of the 2442 stages have over 20,000,000 accelerators");
}

TEST(moves_are_counted_ahead)
{
    /* Each of c2's four shards needs the three quarters that it lacks. */
    struct error error = {0};
    const struct plan *plan = plan_create(
        problem_mapping(STAR(4), TWO_CONVS, ONE_SET("a[0-3]", "{ name = '*'; es = { Cout = 4; }; }")),
        test_arena(), &error);
    ck_assert(plan_outgrows(plan, 11));
    ck_assert(!plan_outgrows(plan, 12));
}

TEST_LOOP(no_more_moves_are_counted_ahead_than_are_made, 100)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    struct error error = {0};
    const struct plan *plan =
        plan_create(random_mapping(&random, workload, random_platform(&random)), test_arena(), &error);
    int64_t moves = 0;
    for (int t = 0; t < workload->tensors.count; t++)
        moves += workload->tensors.items[t].producer != NONE ? plan->traffic[t].moves.count : 0;
    ck_assert(!plan_outgrows(plan, moves));
}
