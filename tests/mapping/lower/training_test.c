#include "tests/mapping/problem.h"

#include "mapping/check/check.h"
#include "mapping/file/file.h"

#define INSTANT(count) \
    UNITS(count, "1GB") "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; bandwidth = '1GB/s'; });\n"
#define TRAINING "mode = 'training';"
#define ONE_STAGE \
    NETWORK(      \
        "[8, 1]", \
        "{ name = 'l'; op = 'measured'; forward = '4ms'; backward = '8ms'; weights = '4MB'; output = 0; }")
#define DATA_PARALLEL ONE_SET("a[0-3]", "{ name = '*'; es = { N = 4; }; }")

/* Layer i takes forward_ms[i] a sample, and twice that backwards. */
static const char *chain(int batch, int count, const int *forward_ms, const char *output)
{
    const char *layers = "";
    for (int l = 0; l < count; l++)
        layers = arena_printf(test_arena(),
                              "%s{ name = 'l%d'; op = 'measured'; forward = '%dms'; output = '%s'; },",
                              layers, l, batch * (forward_ms ? forward_ms[l] : 1), output);
    return arena_printf(test_arena(), NETWORK("[%d, 1]", "%s"), batch, layers);
}

/* Layer i runs on accelerator i mod `stages`. */
static const char *round_robin(const char *run_settings, int layer_count, int stages)
{
    const char *sets = "";
    for (int stage = 0; stage < stages; stage++) {
        const char *names = "";
        for (int l = stage; l < layer_count; l += stages)
            names = arena_printf(test_arena(), "%s'l%d',", names, l);
        sets = arena_printf(test_arena(), "%s{ accelerators = 'a%d'; layers = { name = [%s]; }; },", sets,
                            stage, names);
    }
    return arena_printf(test_arena(), "%s sets = (%s);", run_settings, sets);
}

static struct evaluation four_stages(const char *run_settings, const int *forward_ms, const char *output)
{
    return problem_evaluate(INSTANT(4), chain(8, 4, forward_ms, output), round_robin(run_settings, 4, 4));
}

TEST(a_stream_fills_the_pipeline_and_then_runs_at_its_slowest_stage)
{
    const struct evaluation evaluation = four_stages("microbatches = 8;", (int[]){1, 3, 2, 1}, "0B");
    ASSERT_NEAR(evaluation.timeline.latency_s, 7e-3 + 7 * 3e-3);
    ASSERT_NEAR(evaluation.metrics.steady_throughput_per_s, 1 / 3e-3);
}

TEST_LOOP(gpipe_equals_its_closed_form_for_unequal_stages, 10)
{
    struct random random = random_seeded((uint64_t)_i);
    int forward_ms[4];
    int sum = 0;
    int most = 0;
    for (int stage = 0; stage < 4; stage++) {
        sum += forward_ms[stage] = random_between(&random, 1, 9);
        most = forward_ms[stage] > most ? forward_ms[stage] : most;
    }
    const double forward_s = (sum + 7 * most) * 1e-3;
    ASSERT_NEAR(
        four_stages(TRAINING "microbatches = 8; schedule = 'gpipe';", forward_ms, "0B").timeline.latency_s,
        3 * forward_s);
    ASSERT_NEAR(
        four_stages(TRAINING "microbatches = 8; schedule = 'gpipe'; recompute = 'full';", forward_ms, "0B")
            .timeline.latency_s,
        4 * forward_s);
}

TEST(uneven_microbatches_give_the_first_ones_more)
{
    /* 3, 3 and 2 samples: the first fills three stages, and the last stage then works on all eight. */
    ASSERT_NEAR(four_stages("microbatches = 3;", NULL, "0B").timeline.latency_s, 3 * 3e-3 + 8e-3);
}

TEST(one_f_one_b_holds_as_many_microbatches_as_there_are_stages_to_come)
{
    const struct evaluation paced = four_stages(TRAINING "microbatches = 8; schedule = '1f1b';", NULL, "8kB");
    const struct evaluation flushed =
        four_stages(TRAINING "microbatches = 8; schedule = 'gpipe';", NULL, "8kB");
    for (int stage = 0; stage < 4; stage++) {
        ck_assert_int_eq(paced.memory[stage].microbatches, 4 - stage);
        ck_assert_int_eq(flushed.memory[stage].microbatches, 8);
    }
    /* A micro-batch leaves 1 kB of input and 1 kB of output. */
    ck_assert_int_eq(paced.memory[1].activation_bytes, 6000);
    ck_assert_int_eq(flushed.memory[1].activation_bytes, 16000);
    ck_assert_int_eq(paced.timeline.traffic_bytes, 48000); /* three hand-overs, there and back */
}

/* The order is checked against the replay itself, not only against the account of memory. */
TEST(no_stage_of_one_f_one_b_runs_further_ahead)
{
    const struct evaluation evaluation = four_stages(TRAINING "microbatches = 8;", (int[]){1, 1, 1, 5}, "0B");
    int ahead[4] = {0};
    int most = 0;
    for (int r = 0; r < evaluation.timeline.run_count; r++) {
        const struct origin *origin =
            &evaluation.lowered->origins
                 .items[evaluation.lowered->graph->tasks.items[evaluation.timeline.runs[r].task].origin];
        if (origin->kind != ORIGIN_SHARD)
            continue;
        ahead[origin->accelerator] += origin->pass == PASS_FORWARD ? 1 : -1;
        ck_assert_int_le(ahead[origin->accelerator], 4 - origin->accelerator);
        most = ahead[0] > most ? ahead[0] : most;
    }
    ck_assert_int_eq(most, 4);
}

TEST_LOOP(interleaving_shrinks_the_bubble_by_its_factor, 4)
{
    /* Each of 4 accelerators has `chunks` layers of 3 ms a micro-batch; the bubble is 3 of those, not 3 x
     * chunks. */
    const int chunks = _i + 1;
    const struct evaluation evaluation =
        problem_evaluate(INSTANT(4), chain(8, 4 * chunks, NULL, "0B"),
                         round_robin(TRAINING "microbatches = 8; schedule = 'interleaved';", 4 * chunks, 4));
    ASSERT_NEAR(evaluation.timeline.latency_s, (8 * chunks + 3) * 3e-3);
    ASSERT_NEAR(evaluation.metrics.bubble, 3.0 / (8 * chunks + 3));
}

TEST(recomputation_keeps_only_what_enters_a_segment)
{
    /* Four layers on one accelerator, 1 kB each, and two micro-batches in flight. The input is 2 B. */
#define FLUSHED TRAINING "microbatches = 2; schedule = 'gpipe';"
    const char *network = chain(2, 4, NULL, "2kB");
    ck_assert_int_eq(problem_evaluate(INSTANT(2), network, FLUSHED ONE_SET("a0", "{ name = '*'; }"))
                         .memory[0]
                         .activation_bytes,
                     8004);
    ck_assert_int_eq(
        problem_evaluate(INSTANT(2), network, FLUSHED "recompute = true;" ONE_SET("a0", "{ name = '*'; }"))
            .memory[0]
            .activation_bytes,
        4004);
    /* With a checkpoint, l1's output is kept for both, and l2 and l3 are the larger segment. */
    ck_assert_int_eq(problem_evaluate(INSTANT(2), network,
                                      FLUSHED "recompute = true;" ONE_SET(
                                          "a0", "{ name = '*'; }, { name = 'l2'; checkpoint = true; }"))
                         .memory[0]
                         .activation_bytes,
                     2004 + 2000);
}

TEST(data_parallelism_adds_up_the_gradients)
{
    const struct evaluation evaluation = problem_evaluate(INSTANT(4), ONE_STAGE, TRAINING DATA_PARALLEL);
    ASSERT_NEAR(evaluation.timeline.latency_s, 3e-3 + 6e-3);
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, 24000000);
    ASSERT_NEAR(evaluation.metrics.lower_bound_s, 3e-3);
    ck_assert_int_eq(
        problem_evaluate(INSTANT(4), ONE_STAGE, TRAINING "gradient_dtype = 'fp32';" DATA_PARALLEL)
            .timeline.traffic_bytes,
        48000000);
}

TEST(a_bucket_travels_during_the_rest_of_the_backward_pass)
{
    /* Each layer: 4 ms forwards and 8 back on a quarter of the batch, and 6 ms for its gradients. */
#define LAYER(name) "{ name = '" name "'; op = 'measured'; forward = '16ms'; weights = '4MB'; output = 0; }"
    const char *network = NETWORK("[8, 1]", LAYER("p") "," LAYER("q"));
    ASSERT_NEAR(
        problem_evaluate(INSTANT(4), network, TRAINING "bucket = '4MB';" DATA_PARALLEL).timeline.latency_s,
        24e-3 + 6e-3);
    ASSERT_NEAR(
        problem_evaluate(INSTANT(4), network, TRAINING "bucket = '8MB';" DATA_PARALLEL).timeline.latency_s,
        24e-3 + 12e-3);
}

/* 4 MB of fp16 weights on four accelerators, in two micro-batches; Adam keeps 12 B a weight. A reduce-scatter
 * or an all-gather moves 12 MB. */
static const struct {
    int64_t weight_mb, gradient_mb, optimizer_mb, rounds;
} zero_stages[] = {{4, 4, 24, 2}, {4, 4, 6, 2}, {4, 1, 6, 2 + 1}, {1, 1, 6, 2 + 4}};

TEST_LOOP(each_stage_of_zero_trades_memory_for_traffic, LENGTH(zero_stages))
{
    const struct evaluation evaluation = problem_evaluate(
        INSTANT(4), ONE_STAGE,
        arena_printf(test_arena(), TRAINING "microbatches = 2; zero = %d;" DATA_PARALLEL, _i));
    ck_assert_int_eq(evaluation.memory[0].weight_bytes, zero_stages[_i].weight_mb * 1000000);
    ck_assert_int_eq(evaluation.memory[0].gradient_bytes, zero_stages[_i].gradient_mb * 1000000);
    ck_assert_int_eq(evaluation.memory[0].optimizer_bytes, zero_stages[_i].optimizer_mb * 1000000);
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, zero_stages[_i].rounds * 12000000);
}

TEST(the_first_layer_makes_no_gradient_for_the_input)
{
    /* Two products forwards; backwards two for c2 and one for c1. */
    ASSERT_NEAR(
        problem_evaluate(INSTANT(2), TWO_CONVS, TRAINING ONE_SET("a0", "{ name = '*'; }")).timeline.latency_s,
        5 * 2359296e-9);
}

TEST(halos_come_back_as_gradients)
{
    /* A row each way in each pass, and an all-reduce of both kernels. */
    const struct evaluation evaluation = problem_evaluate(
        INSTANT(2), TWO_CONVS, TRAINING ONE_SET("a[0-1]", "{ name = '*'; es = { H = 2; }; }"));
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, 4 * 1024 + 2 * 2 * 4608);
}

#define BLOCKS(count)                                                                                       \
    "blocks = { b = { layers = ({ name = 'up'; op = 'linear'; out = 24; }, { name = 'act'; op = 'gelu'; }," \
    "{ name = 'down'; op = 'linear'; out = 12; }, { name = 'sum'; op = 'add'; from = ['down', 'input']; "   \
    "}); }; };" NETWORK("[36, 12]", "{ name = 'b'; block = 'b'; repeat = " #count "; }")

TEST(tensor_parallelism_has_one_all_reduce_a_block_in_each_pass)
{
    const char *mapping = TRAINING ONE_SET(
        "a[0-3]", "{ name = '*.up'; es = { Cout = 4; }; }, { name = '*.down'; es = { Cin = 4; }; }");
    ck_assert_int_eq(problem_evaluate(INSTANT(4), BLOCKS(3), mapping).timeline.traffic_bytes,
                     INT64_C(2) * 3 * 6 * 36 * 12 * 2);
}

TEST(the_update_streams_weights_and_state_through_memory)
{
    /* 4 MB of weights and 24 MB of state are read and written, and 4 MB of gradients read, at 1 GB/s. */
    const char *platform =
        "designs = ({ name = 'd'; model = 'roofline'; peak = '2GFLOP/s'; memory_bandwidth = '1GB/s'; });"
        "accelerators = ({ name = 'a0'; memory = '1GB'; design = 'd'; });";
    ASSERT_NEAR(
        problem_evaluate(platform, ONE_STAGE, TRAINING ONE_SET("a0", "{ name = 'l'; }")).timeline.latency_s,
        12e-3 + 60e-3);
}

static void assert_split_ends(int data, int tensor, int stages, const struct schedule *schedule)
{
    const int chunks = schedule->interleaves ? 24 / stages : stages;
    const char *sets = "";
    for (int stage = 0; stage < stages; stage++) {
        const char *layers = "";
        for (int block = 0; block < 24; block++)
            if ((schedule->interleaves ? block % stages : block * chunks / 24) == stage)
                layers = arena_printf(test_arena(),
                                      "%s{ name = 'b.%d.up'; es = { N = %d; Cout = %d; }; }, { name = "
                                      "'b.%d.down'; es = { N = %d; Cin = %d; }; },",
                                      layers, block, data, tensor, block, data, tensor);
        sets = arena_printf(test_arena(), "%s{ accelerators = 'a[%d-%d]'; layers = (%s); },", sets,
                            stage * data * tensor, (stage + 1) * data * tensor - 1, layers);
    }
    const char *mapping = arena_printf(
        test_arena(), TRAINING "microbatches = 3; schedule = '%s'; sets = (%s);", schedule->name, sets);
    const struct evaluation evaluation = problem_evaluate(STAR(12), BLOCKS(24), mapping);
    ck_assert_double_ge(evaluation.timeline.latency_s * (1 + 1e-9), evaluation.metrics.design_bound_s);
}

TEST_LOOP(every_split_of_up_to_twelve_accelerators_ends_under_every_schedule, 12)
{
    const int data = _i + 1;
    for (int tensor = 1; data * tensor <= 12; tensor++)
        for (int stages = 1; data * tensor * stages <= 12; stages++)
            for (const struct schedule *schedule = schedules; schedule->name; schedule++)
                assert_split_ends(data, tensor, stages, schedule);
}

static struct mapping *draw(int seed)
{
    struct random random = random_seeded((uint64_t)seed + 5000);
    const struct workload *workload = random_workload(&random);
    struct mapping *mapping = random_mapping(&random, workload, random_platform(&random));
    randomise_run_settings(&random, mapping);
    return mapping;
}

TEST_LOOP(random_run_settings_pass_the_checker_end_and_read_back, 200)
{
    const struct mapping *mapping = draw(_i);
    const struct evaluation evaluation = evaluation_of(mapping);
    ck_assert_double_ge(evaluation.timeline.latency_s * (1 + 1e-6), evaluation.metrics.lower_bound_s);
    struct error error = {0};
    const struct mapping *read =
        mapping_from_settings(mapping_to_settings(mapping, test_arena()), mapping->workload,
                              mapping->platform, test_arena(), &error);
    ASSERT_OK(read, error);
    ck_assert_double_eq(evaluation_of(read).timeline.latency_s, evaluation.timeline.latency_s);
}

static const char *const mutated[] = {
    TRAINING "microbatches = 2;" ONE_SET(
        "a[0-3]", "{ name = 'c0'; es = { N = 2; H = 2; }; }, { name = 'c1'; es = { Cin = 2; W = 2; }; }, { "
                  "name = 'c2'; es = { Cout = 4; }; gather = 'ring'; }"),
    TRAINING "zero = 1; recompute = true;" ONE_SET(
        "a[0-3]", "{ name = 'c0'; es = { Cout = 2; }; }, { name = 'c1'; es = { Cin = 2; }; reduce = "
                  "'reduce-scatter'; }, { name = 'c2'; es = { H = 4; }; }"),
    TRAINING
    "zero = 3; bucket = 0;" ONE_SET("a[0-3]", "{ name = 'c0'; es = { N = 4; }; }, { name = 'c1'; es = { Cout "
                                              "= 2; }; ss = 'Cin'; }, { name = 'c2'; es = { N = 4; }; }"),
};

static struct lowered *lower_mutable(int index)
{
    const char *network = NETWORK("[4, 16, 8, 8]", CONV("c0") "," CONV("c1") "," CONV("c2"));
    return lowered_of(problem_mapping(FULL(4), network, mutated[index]), TASKS_NAMED);
}

TEST_LOOP(dropping_any_task_of_a_training_step_is_caught, LENGTH(mutated))
{
    const struct lowered *lowered = lower_mutable(_i);
    struct error error = {0};
    ASSERT_OK(lowered_check(lowered, &error), error);
    EACH (origin, lowered->origins) {
        const enum origin_kind kind = origin->kind;
        origin->kind = ORIGIN_GATE;
        ck_assert_msg(kind == ORIGIN_GATE || !lowered_check(lowered, &error), "%s was not missed",
                      lowered->graph->tasks.items[origin - lowered->origins.items].name);
        origin->kind = kind;
    }
}

TEST(an_update_that_waits_for_only_the_first_microbatch_is_caught)
{
    const struct lowered *lowered = lower_mutable(0);
    struct error error = {0};
    EACH (dependency, lowered->graph->dependencies)
        if (dependency->lag == LAG_ALL)
            dependency->lag = 0;
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "not waited for");
}

TEST(a_gradient_that_is_sent_before_it_is_made_is_caught)
{
    const struct lowered *lowered = lower_mutable(0);
    struct error error = {0};
    int mutations = 0;
    EACH (dependency, lowered->graph->dependencies) {
        if (lowered->origins.items[dependency->after].kind != ORIGIN_GRADIENT_MOVE)
            continue;
        dependency->lag = 1;
        ck_assert(!lowered_check(lowered, &error));
        dependency->lag = 0;
        mutations++;
    }
    ck_assert_int_gt(mutations, 0);
}

static const struct {
    const char *mapping, *message;
} refusals[] = {
    {"microbatches = 9;" DATA_PARALLEL, "a batch of 8 cannot make 9 micro-batches"},
    {"microbatches = 3;" DATA_PARALLEL, "in a micro-batch of 2: "},
    {"zero = 1;" DATA_PARALLEL, "add mode = \"training\""},
    {TRAINING "recompute = 'some';" DATA_PARALLEL, "write true or false"},
    {TRAINING "zero = 4;" DATA_PARALLEL, "write 0, 1, 2 or 3"},
    {TRAINING "collective = 'rign';" DATA_PARALLEL, "did you mean \"ring\""},
    {TRAINING ONE_SET("a0", "{ name = 'l'; weights = 'stream'; }"), "cannot be trained"},
};

TEST_LOOP(a_bad_run_setting_is_refused_with_its_place, LENGTH(refusals))
{
    struct error error = {0};
    ck_assert_ptr_null(problem_try(INSTANT(4) HOST, ONE_STAGE, refusals[_i].mapping, &error));
    ASSERT_CONTAINS(message_of(&error), "test.cfg:");
    ASSERT_CONTAINS(message_of(&error), refusals[_i].message);
}

/* c0's partial sums make its gradient an all-reduce, which is proved for one member and taken for the
 * others. */
TEST(a_gradient_that_its_collective_does_not_wait_for_is_caught)
{
    const struct lowered *lowered =
        lowered_of(problem_mapping(FULL(4), NETWORK("[4, 16, 8, 8]", CONV("c0") "," CONV("c1")),
                                   TRAINING ONE_SET("a[0-3]", "{ name = 'c0'; es = { Cin = 4; }; },"
                                                              "{ name = 'c1'; es = { Cout = 4; }; }")),
                   TASKS_NAMED);
    struct error error = {0};
    int mutations = 0;
    EACH (dependency, lowered->graph->dependencies) {
        if (lowered->origins.items[dependency->after].kind != ORIGIN_GRADIENT_RING ||
            lowered->origins.items[dependency->before].pass != PASS_BACKWARD)
            continue;
        dependency->lag = 1;
        ck_assert(!lowered_check(lowered, &error));
        ASSERT_CONTAINS(message_of(&error), "does not reach");
        dependency->lag = 0;
        mutations++;
    }
    ck_assert_int_eq(mutations, 4);
}
