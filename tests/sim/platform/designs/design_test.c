/* The design models by hand, and their lower bounds against random tilings. */
#include "sim/base/number.h"
#include "sim/base/random.h"
#include "tests/sim/platform/sample.h"

static const double cycle_s = 1 / 200e6;

static const struct design *design_of(const char *keys)
{
    const char *text =
        arena_printf(test_arena(), "designs = ({ name = 'unit'; %s });" ACCELERATORS("a"), keys);
    return &sample_platform(text, NULL)->designs.items[0];
}

/* Fills in what follows from the extents of a 16-bit convolution without padding. */
static struct work completed(struct work work)
{
    const int64_t *extents = work.extents;
    int64_t repeats = extents[ROLE_BATCH] * extents[ROLE_GROUP];
    int64_t kernel_rows = extents[ROLE_KERNEL_ROW];
    int64_t kernel_columns = extents[ROLE_KERNEL_COLUMN];
    int64_t filter = extents[ROLE_IN_CHANNEL] * kernel_rows * kernel_columns;
    int64_t outputs = repeats * extents[ROLE_OUT_CHANNEL] * extents[ROLE_ROW] * extents[ROLE_COLUMN];
    int64_t rows = (extents[ROLE_ROW] - 1) * min_int64(work.row_stride, kernel_rows) + kernel_rows;
    int64_t columns =
        (extents[ROLE_COLUMN] - 1) * min_int64(work.column_stride, kernel_columns) + kernel_columns;
    work.element_bits = 16;
    work.points = outputs * filter;
    work.macs = work.kind == WORK_MACS ? work.points : 0;
    work.input_bytes = 2 * repeats * extents[ROLE_IN_CHANNEL] * rows * columns;
    work.weight_bytes = 2 * extents[ROLE_GROUP] * extents[ROLE_OUT_CHANNEL] * filter;
    work.output_bytes = 2 * outputs;
    return work;
}

static struct work convolution(int64_t out, int64_t in, int64_t side, int64_t kernel, int64_t stride)
{
    return completed((struct work){.kind = WORK_MACS,
                                   .extents = {1, 1, out, in, side, side, kernel, kernel},
                                   .row_stride = stride,
                                   .column_stride = stride});
}

TEST(a_roofline_takes_the_larger_of_arithmetic_and_memory)
{
    const struct design *plain = design_of("model = 'roofline'; peak = '2GFLOP/s';");
    const struct design *limited =
        design_of("model = 'roofline'; peak = '2GFLOP/s'; memory_bandwidth = '1GB/s';");
    struct work work = {
        .kind = WORK_MACS, .macs = 500, .input_bytes = 100, .weight_bytes = 200, .output_bytes = 300};
    ASSERT_NEAR(design_time_s(plain, &work), 500e-9);
    ASSERT_NEAR(design_time_s(limited, &work), 600e-9);
    work.kind = WORK_VECTOR;
    work.macs = 0;
    ASSERT_NEAR(design_time_s(plain, &work), 0.0);
    work.kind = WORK_VIEW;
    ASSERT_NEAR(design_time_s(limited, &work), 0.0);
    work.kind = WORK_MEASURED;
    work.stated_s = 1e-9;
    ASSERT_NEAR(design_time_s(limited, &work), 1e-9);
    ASSERT_NEAR(design_least_time_s(limited, &work), 1e-9);
}

static const struct {
    const char *keys;
    int64_t kernel, stride;
    double cycles, least_cycles;
} by_hand[] = {
    /* 128 output and 64 input channels, and 20 x 20 outputs. */
    {"model = 'superlip';", 3, 1, 3 * 2 * 2 * 10 * 9 * 7 * 14, 2 * 10 * 9 * 20 * 20},
    {"model = 'systolic';", 3, 1, 12 * 2 * 8 * 20 * 9, 12 * 2 * 8 * 20 * 9},
    {"model = 'winograd';", 3, 1, 32 * 16 * 5 * 5, 32 * 16 * 5 * 5},
    {"model = 'winograd';", 1, 1, 32 * 16 * 5 * 5, 32 * 16 * 5 * 5},
    /* 39 outputs at stride 1 are 10 patches, and a kernel of 7 is 3 of 3. */
    {"model = 'winograd';", 7, 2, 32 * 16 * 10 * 10 * 3 * 3, 32 * 16 * 10 * 10 * 3 * 3},
    /* 96 outputs at stride 1 are 24 patches, of which only 20 hold one that is kept. */
    {"model = 'winograd';", 3, 5, 32 * 16 * 24 * 24, 32 * 16 * 20 * 20},
};

TEST_LOOP(cycles_follow_the_formula_and_batch_and_groups_multiply, LENGTH(by_hand))
{
    const struct design *design = design_of(by_hand[_i].keys);
    struct work work = convolution(128, 64, 20, by_hand[_i].kernel, by_hand[_i].stride);
    ASSERT_NEAR(design_time_s(design, &work), by_hand[_i].cycles * cycle_s);
    ASSERT_NEAR(design_least_time_s(design, &work), by_hand[_i].least_cycles * cycle_s);
    work.extents[ROLE_BATCH] = 2;
    work.extents[ROLE_GROUP] = 3;
    ASSERT_NEAR(design_time_s(design, &work), 6 * by_hand[_i].cycles * cycle_s);
}

static const struct {
    enum work_kind kind;
    int64_t groups, out, in, side, kernel;
    double cycles;
} dpu_by_hand[] = {
    /* 40 outputs and 20 inputs are 3 and 2 passes of 16; 14 rows are 2 passes of 8. */
    {WORK_MACS, 1, 40, 20, 14, 3, 3 * 2 * 2 * 14 * 9},
    /* A kernel's row of 7 x 3 inputs is packed into 2 passes. One of 11 x 3 is too long for that. */
    {WORK_MACS, 1, 16, 3, 8, 7, 8 * 7 * 2},
    {WORK_MACS, 1, 16, 3, 8, 11, 8 * 11 * 11},
    /* Groups run one after another, unless they are single channels: 40 of those are 3 passes, at 4 rows. */
    {WORK_MACS, 2, 16, 16, 8, 1, 2 * 8},
    {WORK_MACS, 40, 1, 1, 14, 3, 3 * 4 * 14 * 9},
    /* So is a pool. Other work takes 16 elements a cycle, and an activation nothing. */
    {WORK_VECTOR, 1, 40, 1, 14, 3, 3 * 4 * 14 * 9},
    {WORK_VECTOR, 1, 40, 1, 14, 1, 490},
    {WORK_ACTIVATION, 1, 40, 1, 14, 1, 0},
};

TEST_LOOP(a_dpu_gives_each_kind_of_work_to_its_engine, LENGTH(dpu_by_hand))
{
    struct work work =
        convolution(dpu_by_hand[_i].out, dpu_by_hand[_i].in, dpu_by_hand[_i].side, dpu_by_hand[_i].kernel, 1);
    work.kind = dpu_by_hand[_i].kind;
    work.extents[ROLE_GROUP] = dpu_by_hand[_i].groups;
    work = completed(work);
    ASSERT_NEAR(design_time_s(design_of("model = 'dpu'; clock = '200MHz';"), &work),
                dpu_by_hand[_i].cycles * cycle_s);
}

TEST(a_superlip_tile_waits_for_its_slowest_stream)
{
    /* An element takes one cycle to move. */
    const struct design *design = design_of("model = 'superlip'; memory_bandwidth = '400MB/s';");
    /* 2 x 1 x 10 tiles each load 64 x 7 x 9 weights, against 7 x 9 x 16 inputs and 882 cycles of compute. */
    struct work work = convolution(64, 70, 14, 3, 1);
    ASSERT_NEAR(design_time_s(design, &work), 20 * 4032 * cycle_s);
    /* With one output channel, 2 x 1 x 2 tiles each load 7 x 15 x 29 inputs at stride 2. */
    work = convolution(1, 8, 14, 3, 2);
    ASSERT_NEAR(design_time_s(design, &work), 4 * 3045 * cycle_s);
    /* 3 x 2 tiles each store 64 x 7 x 14 outputs. */
    work = convolution(64, 1, 15, 1, 1);
    ASSERT_NEAR(design_time_s(design, &work), 6 * 6272 * cycle_s);
}

TEST(dram_limits_a_linear_layer)
{
    /* 1000 x 1000 weights and 2 x 1000 activations of 2 bytes, against 91 x 125 cycles or 57 us. */
    struct work work = convolution(1000, 1000, 1, 1, 1);
    ASSERT_NEAR(design_time_s(design_of("model = 'systolic'; memory_bandwidth = '1GB/s';"), &work), 2.004e-3);
}

TEST(work_without_macs_runs_on_the_vector_unit_unless_fused)
{
    const struct design *fused = design_of("model = 'winograd';");
    struct work work = {.kind = WORK_VECTOR, .points = 650};
    ASSERT_NEAR(design_time_s(fused, &work), 11 * cycle_s);
    work.kind = WORK_NORM;
    ASSERT_NEAR(design_time_s(fused, &work), 0.0);
    work.kind = WORK_ACTIVATION;
    ASSERT_NEAR(design_time_s(fused, &work), 0.0);
    ASSERT_NEAR(design_time_s(design_of("model = 'superlip'; fuse = false; vector_width = 10;"), &work),
                65 * cycle_s);
}

TEST(the_bound_allows_for_tiles_that_straddle_groups)
{
    /* Two groups of 12 channels take 4 passes of 11. Cut at 11 they are 11, and two groups of 7: 3 passes. */
    struct work work = convolution(12, 1, 1, 1, 1);
    work.extents[ROLE_GROUP] = 2;
    ck_assert_double_le(design_least_time_s(design_of("model = 'systolic';"), &work), 3 * cycle_s);
}

/* Cuts a random piece along a random role, `cuts` times, and sums the pieces' times. */
static double random_tiling_s(const struct design *design, struct work whole, int cuts, struct random *random)
{
    LIST(struct work) pieces = {0};
    struct arena arena = {0};
    PUSH(&arena, &pieces, whole);
    for (int i = 0; i < cuts; i++) {
        struct work *piece = &pieces.items[random_below(random, pieces.count)];
        int role = random_below(random, ROLE_COUNT);
        if (piece->extents[role] == 1)
            continue;
        struct work rest = *piece;
        rest.extents[role] = random_between(random, 1, (int)piece->extents[role] - 1);
        piece->extents[role] -= rest.extents[role];
        PUSH(&arena, &pieces, rest);
    }
    double sum_s = 0;
    EACH (piece, pieces) {
        *piece = completed(*piece);
        sum_s += design_time_s(design, piece);
    }
    arena_free(&arena);
    return sum_s;
}

static const char *const bounded[] = {
    "model = 'roofline'; peak = '20GFLOP/s'; memory_bandwidth = '1GB/s';",
    "model = 'superlip';",
    "model = 'superlip'; memory_bandwidth = '1GB/s';",
    "model = 'systolic';",
    "model = 'systolic'; memory_bandwidth = '1GB/s';",
    "model = 'winograd';",
    "model = 'winograd'; tile = 7; memory_bandwidth = '1GB/s';",
    "model = 'dpu';",
};

TEST_LOOP(no_tiling_beats_the_least_time, LENGTH(bounded))
{
    static const int largest[ROLE_COUNT] = {2, 2, 150, 40, 30, 30, 5, 5};
    const struct design *design = design_of(bounded[_i]);
    struct random random = random_seeded(7);
    double closest = 0;
    for (int round = 0; round < 20000; round++) {
        struct work work = {.kind = round % 8 ? WORK_MACS : WORK_VECTOR};
        work.row_stride = random_between(&random, 1, 6);
        work.column_stride = random_between(&random, 1, 3);
        for (int role = 0; role < ROLE_COUNT; role++)
            work.extents[role] = random_between(&random, 1, largest[role]);
        work = completed(work);
        double tiled_s = random_tiling_s(design, work, random_below(&random, 10), &random);
        double ratio = design_least_time_s(design, &work) / tiled_s;
        closest = work.kind == WORK_MACS || ratio > 1 + 1e-9 ? fmax(closest, ratio) : closest;
    }
    /* Never above, and sometimes reached by work with MACs. */
    ASSERT_NEAR(closest, 1.0);
}

TEST_LOOP(a_backward_tile_that_straddles_groups_does_not_beat_the_least_time, LENGTH(bounded))
{
    /* Four groups' output channels are summed over. A third of them is taken as two smaller groups. */
    const struct design *design = design_of(bounded[_i]);
    for (int64_t channels = 3; channels <= 60; channels += 3) {
        const struct work whole = completed((struct work){.kind = WORK_MACS,
                                                          .extents = {1, 4, 8, channels, 8, 8, 3, 3},
                                                          .row_stride = 1,
                                                          .column_stride = 1,
                                                          .is_backward = true});
        struct work third = whole;
        third.extents[ROLE_GROUP] = 2;
        third.extents[ROLE_IN_CHANNEL] = 2 * channels / 3;
        third = completed(third);
        ck_assert_double_le(design_least_time_s(design, &whole),
                            3 * design_time_s(design, &third) * (1 + 1e-9));
    }
}
