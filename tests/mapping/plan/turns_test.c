#include "mapping/file/file.h"
#include "tests/mapping/occupancy.h"
#include "tests/mapping/problem.h"

#define ALONE(memory) \
    UNITS(1, memory) "host = 'cpu'; links = ({ ends = ['a0', 'cpu']; bandwidth = '1GB/s'; });"

/* 131,072 B of weights, 8,192 B in and out, and 1,048.576 us. */
#define HEAVY NETWORK("[1, 256, 4, 4]", "{ name = 'c'; op = 'conv'; out = 256; kernel = 1; }")
#define POINTWISE(name) "{ name = '" name "'; op = 'conv'; out = 16; kernel = 1; }"

TEST(streamed_weights_arrive_a_tile_at_a_time_into_two_buffers)
{
    const struct evaluation evaluation = problem_evaluate(
        ALONE("90kB"), HEAVY, ONE_SET("a0", "{ name = 'c'; weights = 'stream'; tiles = { Cout = 4; }; }"));
    /* The first tile's weights and the input, all the compute, and the last tile's output. */
    ASSERT_NEAR(evaluation.metrics.latency_s, (32768 + 8192 + 1048576 + 2048) * 1e-9);
    ck_assert_int_eq(evaluation.metrics.traffic_bytes, 131072 + 2 * 8192);
    ck_assert_int_eq(evaluation.memory[0].peak_bytes, 2 * 32768 + 8192 + 2 * 2048);
}

TEST(without_overlap_a_tile_has_one_buffer_and_waits_for_its_load)
{
    const struct evaluation evaluation = problem_evaluate(
        ALONE("50kB"), HEAVY,
        "overlap = false;" ONE_SET("a0", "{ name = 'c'; weights = 'stream'; tiles = { Cout = 4; }; }"));
    ASSERT_NEAR(evaluation.metrics.latency_s, (131072 + 1048576 + 2 * 8192) * 1e-9);
    ck_assert_int_eq(evaluation.memory[0].peak_bytes, 32768 + 8192 + 2048);
}

TEST(successive_tiles_that_read_the_same_weights_load_them_once)
{
#define TRAFFIC(tiles)                                                                          \
    problem_evaluate(ALONE("1MB"), HEAVY,                                                       \
                     ONE_SET("a0", "{ name = 'c'; weights = 'stream'; tiles = {" tiles "}; }")) \
        .metrics.traffic_bytes
    ck_assert_int_eq(TRAFFIC("Cout = 4; H = 2;"), 131072 + 4 * 8192 + 8192);
    ck_assert_int_eq(TRAFFIC("H = 2; Cout = 4;"), 2 * 131072 + 8192 + 8192);
}

TEST(tiles_of_a_summed_dimension_add_up_in_place_in_the_accumulator)
{
    const struct evaluation evaluation = problem_evaluate(
        "designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; accumulator = 'fp32'; });"
        "accelerators = ({ name = 'a0'; memory = '1MB'; design = 'unit'; });",
        HEAVY, ONE_SET("a0", "{ name = 'c'; tiles = { Cin = 4; }; }"));
    ck_assert_int_eq(evaluation.metrics.traffic_bytes, 0);
    ck_assert_int_eq(evaluation.memory[0].peak_bytes, 131072 + 8192 + 2 * 8192);
}

TEST(a_tile_is_reduced_while_the_next_is_computed)
{
    /* A tile takes 131.072 us, and its all-reduce two steps of 10 us and 1,024 B. */
    const struct evaluation evaluation = problem_evaluate(
        FULL(2), HEAVY, ONE_SET("a[0-1]", "{ name = 'c'; es = { Cin = 2; }; tiles = { Cout = 4; }; }"));
    ASSERT_NEAR(evaluation.metrics.latency_s, 4 * 131.072e-6 + 2 * 11.024e-6);
}

TEST(layers_that_run_depth_first_never_hold_a_whole_activation)
{
#define CHAIN NETWORK("[1, 16, 32, 32]", POINTWISE("c1") ", { name = 'r'; op = 'relu'; }," POINTWISE("c2"))
#define PEAK(flag)                                                                                      \
    problem_evaluate(ALONE("1MB"), CHAIN, ONE_SET("a0", "{ name = 'c*'; tiles = { H = 8; };" flag "}")) \
        .memory[0]                                                                                      \
        .peak_bytes
    /* 1,024 B of weights, and tiles of 4,096 B. Depth first, c2 holds its input, its output and the one
     * before, while the next input arrives. Otherwise all of c1's output waits beside one or two tiles. */
    ck_assert_int_eq(PEAK("depth_first = true;"), 1024 + 4 * 4096);
    ck_assert_int_eq(PEAK(""), 1024 + 32768 + 4096);
}

TEST(a_depth_first_layer_spills_only_what_comes_from_before_its_run)
{
#define THREE NETWORK("[1, 16, 32, 32]", POINTWISE("c1") "," POINTWISE("c2") "," POINTWISE("c3"))
    const struct evaluation evaluation = problem_evaluate(
        ALONE("1MB"), THREE,
        ONE_SET("a0", "{ name = 'c3'; tiles = { H = 8; }; activations = 'spill'; depth_first = true; },"
                      "{ name = 'c*'; tiles = { H = 8; }; activations = 'spill'; }"));
    /* The input, c1's output out and back, and the output. */
    ck_assert_int_eq(evaluation.metrics.traffic_bytes, INT64_C(4) * 32768);
}

TEST(a_pool_with_fewer_rows_than_tiles_keeps_pace_with_its_producer)
{
    const struct evaluation evaluation = problem_evaluate(
        STAR(2) HOST,
        NETWORK("[1, 16, 64, 4]", POINTWISE("c") ", { name = 'p'; op = 'maxpool'; kernel = 2; stride = 2; }"),
        ONE_SET("a[0-1]", "{ name = 'c'; es = { H = 2; }; tiles = { H = 32; }; }"));
    /* 512 B of weights, and rows of 128 B: two of the input, two for the pool, and two of its own of 64 B. */
    ck_assert_int_le(evaluation.metrics.peak_memory_bytes, 512 + 4 * 128 + 2 * 64);
}

TEST(the_host_launches_a_shard_once_however_many_tiles_it_has)
{
    const struct evaluation evaluation =
        problem_evaluate("designs = ({ name = 'unit'; model = 'roofline'; peak = '2GFLOP/s'; dispatch = "
                         "'1ms'; run_ahead = '0s'; });"
                         "accelerators = ({ name = 'a0'; memory = '1MB'; design = 'unit'; });",
                         HEAVY, ONE_SET("a0", "{ name = 'c'; tiles = { Cout = 4; }; }"));
    ASSERT_NEAR(evaluation.metrics.latency_s, 1e-3 + 1048.576e-6);
}

TEST(neighbours_meet_at_their_border_so_halos_do_not_hold_up_a_run)
{
#define TALL NETWORK("[1, 16, 256, 2]", CONV("c1") "," CONV("c2"))
    const struct evaluation evaluation = problem_evaluate(
        STAR(4) HOST, TALL,
        ONE_SET("a[0-3]", "{ name = 'c*'; es = { H = 4; }; tiles = { H = 16; }; depth_first = true; }"));
    /* A member's part of an activation is 4,096 B. */
    ck_assert_int_lt(evaluation.metrics.peak_memory_bytes, 2 * 4608 + 4096);
}

TEST(prefetched_weights_come_as_early_as_they_fit)
{
    /* Each layer has 32,768 B of weights. The first takes 1,048.576 us, and the others 16.384 each. */
#define SLOW_FIRST                                                                                          \
    NETWORK("[1, 128, 8, 8]",                                                                               \
            "{ name = 'l0'; op = 'conv'; out = 128; kernel = 1; }, { name = 'p'; op = 'global_avgpool'; }," \
            "{ name = 'l1'; op = 'conv'; out = 128; kernel = 1; }, { name = 'l2'; op = 'conv'; out = 128; " \
            "kernel = 1; },"                                                                                \
            "{ name = 'l3'; op = 'conv'; out = 128; kernel = 1; }")
#define LATENCY(memory, flag)                                                      \
    problem_evaluate(ALONE(memory), SLOW_FIRST,                                    \
                     "weights = 'stream';" flag ONE_SET("a0", "{ name = 'l*'; }")) \
        .metrics.latency_s
    const double ends_s = (32768 + 16384 + 1048576 + 256) * 1e-9;
    ASSERT_NEAR(LATENCY("1MB", ""), ends_s + (2 * 32768 + 16384) * 1e-9);
    /* The input now shares the link with the second layer's weights. */
    ASSERT_NEAR(LATENCY("1MB", "prefetch = true;"), ends_s + 3 * 16384 * 1e-9);
    ck_assert_double_gt(LATENCY("100kB", "prefetch = true;"), LATENCY("1MB", "prefetch = true;"));
}

TEST(layers_that_are_left_out_stream_their_weights_if_the_mapping_does)
{
#define NORMED NETWORK("[1, 16, 4, 4]", POINTWISE("c") ", { name = 'n'; op = 'norm'; kind = 'layer'; }")
    const struct evaluation all =
        problem_evaluate(ALONE("1MB"), NORMED, "weights = 'stream';" ONE_SET("a0", "{ name = 'c'; }"));
    const struct evaluation one =
        problem_evaluate(ALONE("1MB"), NORMED, ONE_SET("a0", "{ name = 'c'; weights = 'stream'; }"));
    ck_assert_int_eq(all.memory[0].weight_bytes, 0);
    ck_assert_int_gt(one.memory[0].weight_bytes, 0);
    ck_assert_int_eq(all.metrics.traffic_bytes, one.metrics.traffic_bytes + one.memory[0].weight_bytes);
}

static const struct {
    const char *mapping, *message;
} refusals[] = {
    {ONE_SET("a0", "{ name = 'c'; tiles = { Cout = 256; Cin = 256; }; }"),
     "test.cfg:2: a shard of layer \"c\" has over 4096 tiles"},
    {ONE_SET("a0", "{ name = 'c'; tiles = { Cout = 9000000000L; }; }"), "layer \"c\" has over 4096 tiles"},
    {ONE_SET("a[0-1]", "{ name = 'c'; es = { H = 2; }; tiles = { H = 3; }; }"),
     "layer \"c\" has 2 of H, so one of its 3 tiles"},
    {ONE_SET("a0", "{ name = 'c'; tiles = { H = [9, 1]; }; }"), "one of its 2 tiles would be empty"},
    {ONE_SET("a0", "{ name = 'c'; tiles = { Cot = 2; }; }"), "has no dimension \"Cot\""},
    {ONE_SET("a[0-1]", "{ name = 'c'; es = { H = 2; }; ss = 'Cout'; tiles = { W = 2; }; }"),
     "remove tiles or ss"},
    {"mode = 'training';" ONE_SET("a0", "{ name = 'c'; tiles = { H = 2; }; }"),
     "training keeps every activation"},
    {"prefetch = true;" ONE_SET("a0", "{ name = 'c'; }"), "no host or memory to stream weights from"},
    {"prefetch = true; overlap = false;" ONE_SET("a0", "{ name = 'c'; }"), "remove prefetch or overlap"},
    {"weights = 'stream'; parallel = { data = 1; };", "a parallel plan keeps its weights resident"},
};

TEST_LOOP(tiles_that_cannot_work_are_refused, LENGTH(refusals))
{
    struct error error = {0};
    ck_assert_ptr_null(problem_try(FULL(2), HEAVY, refusals[_i].mapping, &error));
    ASSERT_CONTAINS(message_of(&error), refusals[_i].message);
}

static const char *failure_of(const struct mapping *mapping)
{
    struct error error = {0};
    struct evaluation evaluation;
    ck_assert(!mapping_evaluate(mapping, &(struct evaluation_options){EVALUATE_ALL}, &evaluation,
                                test_arena(), &error));
    return message_of(&error);
}

TEST(a_tile_that_does_not_fit_names_its_layer)
{
    ASSERT_CONTAINS(failure_of(problem_mapping(
                        ALONE("90kB"), HEAVY,
                        ONE_SET("a0", "{ name = 'c'; weights = 'stream'; tiles = { Cout = 2; }; }"))),
                    "a0 runs out of memory at layer \"c\"");
}

TEST(too_many_tiles_in_all_name_the_layer_with_most)
{
    ASSERT_CONTAINS(
        failure_of(problem_mapping(
            STAR(256), NETWORK("[256, 64, 1, 1]", "{ name = 'c'; op = 'conv'; out = 64; kernel = 1; }"),
            ONE_SET("a[0-255]", "{ name = 'c'; es = { N = 256; }; tiles = { Cout = 64; Cin = 64; }; }"))),
        "layer \"c\" has the most tiles, 1,048,576");
}

TEST(one_tile_is_no_tile)
{
    const struct evaluation plain =
        problem_evaluate(STAR(2) HOST, TWO_CONVS, ONE_SET("a[0-1]", "{ name = 'c*'; es = { H = 2; }; }"));
    const struct evaluation tiled =
        problem_evaluate(STAR(2) HOST, TWO_CONVS,
                         ONE_SET("a[0-1]", "{ name = 'c*'; es = { H = 2; }; tiles = { Cout = 1; }; }"));
    ck_assert_double_eq(tiled.metrics.latency_s, plain.metrics.latency_s);
    ck_assert_int_eq(tiled.metrics.peak_memory_bytes, plain.metrics.peak_memory_bytes);
}

static double replayed_macs(const struct evaluation *evaluation)
{
    const struct mapping *mapping = evaluation->mapping;
    double macs = 0;
    for (int r = 0; r < evaluation->timeline.run_count; r++) {
        const struct task *task = &evaluation->lowered->graph->tasks.items[evaluation->timeline.runs[r].task];
        const struct origin *origin = &evaluation->lowered->origins.items[task->origin];
        const struct workload *workload = mapping->microbatch_groups[origin->group].workload;
        if (origin->kind == ORIGIN_SHARD)
            macs += (double)tile_work(workload, &workload->layers.items[origin->layer], origin->tile,
                                      test_arena())
                        .macs /
                    mapping->layers[origin->layer].sharding.replicas;
    }
    return macs;
}

static double workload_macs_of(const struct workload *workload)
{
    double macs = 0;
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        macs += (double)tile_work(workload, layer, &whole, test_arena()).macs;
    }
    return macs;
}

/* Leaves each accelerator a random part of what it would take to prefetch everything. */
static void shrink_memories(struct random *random, struct mapping *mapping)
{
    struct mapping plain = *mapping;
    plain.prefetch = false;
    const struct memory_use *least = evaluation_of(&plain).memory;
    const struct memory_use *most = evaluation_of(mapping).memory;
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        mapping->platform->nodes.items[a].memory_bytes =
            least[a].peak_bytes +
            (int64_t)(random_unit(random) * (double)(most[a].peak_bytes - least[a].peak_bytes));
}

static void state_energies(struct random *random, const struct platform *platform)
{
    EACH (design, platform->designs) {
        design->power_w = 1e-3 * random_unit(random);
        design->idle_power_w = 1e-4 * random_unit(random);
        design->joules_per_mac = 1e-12 * random_unit(random);
        design->joules_per_byte = 1e-11 * random_unit(random);
        design->states_work_energy = true;
    }
    EACH (link, platform->links)
        link->joules_per_bit = 1e-13 * random_unit(random);
}

/* The checker runs in evaluation_of. */
TEST_LOOP(random_tiles_keep_the_macs_the_peak_and_the_bound, 150)
{
    struct random random = random_seeded(9000 + (uint64_t)_i);
    const struct workload *workload = random_workload(&random);
    struct platform platform = *random_platform(&random);
    platform.has_multicast = _i % 3 == 0;
    state_energies(&random, &platform);
    struct mapping *mapping = random_mapping(&random, workload, &platform);
    do
        randomise_tiles(&random, mapping);
    while (!mapping_waits_for_room(mapping));
    shrink_memories(&random, mapping);
    const struct evaluation evaluation = evaluation_of(mapping);
    ASSERT_NEAR(replayed_macs(&evaluation), workload_macs_of(workload));
    ck_assert_double_le(evaluation.metrics.design_bound_s, evaluation.metrics.latency_s * (1 + 1e-9));
    ck_assert_double_le(evaluation.metrics.energy_bound_j, evaluation.metrics.energy_j * (1 + 1e-9));
    for (int a = 0; a < platform.accelerator_count; a++)
        ck_assert_int_le(replayed_peak_bytes(&evaluation, a), evaluation.memory[a].peak_bytes);

    struct error error = {0};
    const struct mapping *saved = mapping_from_settings(mapping_to_settings(mapping, test_arena()), workload,
                                                        &platform, test_arena(), &error);
    ASSERT_OK(saved, error);
    ck_assert_double_eq(evaluation_of(saved).metrics.latency_s, evaluation.metrics.latency_s);
}
