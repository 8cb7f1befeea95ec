/* The designs that a user states in a file: by hand, and their bounds against seeded cuts of real nests. */
#include "mapping/bound/share.h"
#include "sim/base/number.h"
#include "sim/base/random.h"
#include "sim/workload/gradient.h"
#include "tests/sim/platform/sample.h"
#include "tests/support/platform_file.h"

static const char *platform_text(const char *keys)
{
    return arena_printf(test_arena(), "designs = ({ name = 'unit'; %s });" ACCELERATORS("a"), keys);
}

static double time_on(const char *keys, const char *override, struct work work)
{
    return design_time_s(&sample_platform(platform_text(keys), override)->designs.items[0], &work);
}

/* Of elements of one byte. */
static struct work gemm(int64_t m, int64_t n, int64_t k)
{
    return (struct work){.kind = WORK_MACS,
                         .extents = {1, 1, n, k, 1, m, 1, 1},
                         .row_stride = 1,
                         .column_stride = 1,
                         .macs = m * n * k,
                         .points = m * n * k,
                         .input_bytes = m * k,
                         .weight_bytes = n * k,
                         .output_bytes = m * n,
                         .element_bits = 8};
}

TEST(an_array_rounds_each_role_up_to_its_width)
{
    const char *keys = "model = 'array'; clock = '1Hz'; batch = 2; groups = 3; out_channels = 4; "
                       "in_channels = 5; rows = 6; columns = 7; kernel_rows = 2; vector_width = 10;";
    const struct work work = {.kind = WORK_MACS, .extents = {3, 7, 17, 5, 13, 8, 3, 3}};
    ASSERT_NEAR(time_on(keys, NULL, work), 2.0 * 3 * 5 * 1 * 3 * 2 * 2 * 3);
    ASSERT_NEAR(time_on(keys, "unit.kernel_columns=3", work), 2.0 * 3 * 5 * 1 * 3 * 2 * 2 * 1);
    ASSERT_NEAR(time_on(keys, NULL, (struct work){.kind = WORK_VECTOR, .points = 41}), 5.0);
}

TEST(a_small_buffer_rereads_by_the_cheapest_of_three_orders)
{
    const char *keys = "model = 'array'; memory_bandwidth = '1B/s'; buffer = 100;";
    /* The 100 weights fit: only the 500 + 100 + 500 bytes touched move. */
    ASSERT_NEAR(time_on(keys, NULL, gemm(50, 10, 10)), 1100.0);
    /* 200 weights are two blocks, so the 200 inputs come twice; 10 x 10 blocks of outputs reread 1,800
     * more. */
    ASSERT_NEAR(time_on(keys, NULL, gemm(100, 100, 2)), 10400.0 + 200);
    /* 2 x 2 blocks of outputs read each factor of 20,000 bytes twice. */
    ASSERT_NEAR(time_on(keys, NULL, gemm(20, 20, 1000)), 80400.0);
    ASSERT_NEAR(time_on(keys, "unit.buffer=400", gemm(20, 20, 1000)), 40400.0);
    ASSERT_CONTAINS(sample_refusal(platform_text("model = 'array'; buffer = 9;"), NULL),
                    "needs memory_bandwidth");
}

TEST(the_three_dataflows_take_the_cycles_that_scalesim_reports)
{
    /* SCALE-Sim v2 on 32 x 32, for the first layer of its AlphaGoZero table. */
    const char *keys = "model = 'scalesim'; clock = '1Hz';";
    ASSERT_NEAR(time_on(keys, NULL, gemm(289, 256, 153)), 17199.0);
    ASSERT_NEAR(time_on(keys, "unit.dataflow=ws", gemm(289, 256, 153)), 15319.0);
    ASSERT_NEAR(time_on(keys, "unit.dataflow=is", gemm(289, 256, 153)), 17499.0);
    /* On 4 x 8, 3 x 2 folds of 5 + 2 x 4 + 8 - 2 cycles, less one, for each of two groups. */
    struct work work = gemm(5, 9, 10);
    work.extents[ROLE_GROUP] = 2;
    ASSERT_NEAR(
        time_on("model = 'scalesim'; clock = '1Hz'; rows = 4; columns = 8; dataflow = 'ws';", NULL, work),
        2.0 * 113);
}

#define TIMES                                                                          \
    "model = 'table'; times = ({ out_channels = 10; in_channels = 10; time = '2s'; }," \
    "{ out_channels = 10; in_channels = 10; columns = 100; time = '50s'; });"

TEST(a_table_gives_its_times_and_scales_the_nearest_row)
{
    ASSERT_NEAR(time_on(TIMES, NULL, gemm(1, 10, 10)), 2.0);
    ASSERT_NEAR(time_on(TIMES, NULL, gemm(100, 10, 10)), 50.0);
    /* 20 is 5 times from 100 and 20 times from 1. */
    ASSERT_NEAR(time_on(TIMES, NULL, gemm(20, 10, 10)), 10.0);
    /* 10 is as far from both: the mean of 20 s and 5 s. */
    ASSERT_NEAR(time_on(TIMES, NULL, gemm(10, 10, 10)), 12.5);
    ASSERT_NEAR(time_on(TIMES, "unit.overhead=1s", gemm(20, 10, 10)), 1 + 49.0 / 5);
    ASSERT_CONTAINS(sample_refusal(platform_text(TIMES), "unit.overhead=2s"),
                    "not above the design's overhead");
    ASSERT_CONTAINS(sample_refusal(platform_text("model = 'table';"), NULL), "the table has no times");
}

TEST(a_table_comes_from_a_file_beside_the_platform)
{
    test_file("gemms.csv", "M;N;K;Time (ms)\n2;3;4;0,5\n2;3;4;1,5\n");
    test_file("layers.csv", "layer,N,Cout,Cin,time_us\nfc,2,3,4,1000\n");
    static const char *const files[] = {"gemms.csv", "layers.csv"};
    for (int i = 0; i < LENGTH(files); i++) {
        const char *text = arena_printf(
            test_arena(),
            "designs = ({ name = \"unit\"; model = \"table\"; file = \"%s\"; });" ACCELERATORS("a"),
            files[i]);
        struct error error = {0};
        const struct platform *platform =
            platform_read(test_file("p.cfg", text), (name_list){0}, test_arena(), &error);
        ASSERT_OK(platform, error);
        const struct work work = gemm(2, 3, 4);
        ASSERT_NEAR(design_time_s(&platform->designs.items[0], &work), 1e-3);
    }
}

static const struct platform *platform_with_table(const char *csv)
{
    test_file("times.csv", csv);
    const char *path = test_file(
        "p.cfg",
        "designs = ({ name = \"unit\"; model = \"table\"; file = \"times.csv\"; });" ACCELERATORS("a"));
    struct error error = {0};
    const struct platform *platform = platform_read(path, (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

/* The work is half of the first row, which is the nearer. */
TEST(a_table_scales_the_energy_of_the_nearest_row)
{
    static const char *const tables[] = {"M,N,K,time_us,Energy (uJ)\n4,3,4,10,6\n900,900,900,10,1\n",
                                         "M;N;K;time;energy\n4;3;4;10us;0,006mJ\n900;900;900;10us;1uJ\n"};
    const struct work work = gemm(2, 3, 4);
    for (int i = 0; i < LENGTH(tables); i++) {
        const struct platform *platform = platform_with_table(tables[i]);
        ASSERT_NEAR(design_energy_j(platform->designs.items, &work), 3e-6);
        ck_assert_int_eq(platform->notes.count, 0);
    }
    ASSERT_CONTAINS(
        sample_refusal(
            platform_text("model = 'table'; times = ({ out_channels = 1; in_channels = 1; time = '1us'; },"
                          "{ out_channels = 2; in_channels = 1; time = '1us'; energy = '1uJ'; });"),
            NULL),
        "only some rows have an energy");
}

TEST(a_table_with_unusable_energies_gives_its_times_and_a_note)
{
    static const char *const tables[][2] = {
        {"M,N,K,time_us,energy\n2,3,4,10,6\n", "has no unit"},
        {"M,N,K,time_us,energy_uJ\n2,3,4,10,6\n9,9,9,10,\n", "only some rows"}};
    const struct work work = gemm(2, 3, 4);
    for (int i = 0; i < LENGTH(tables); i++) {
        const struct platform *platform = platform_with_table(tables[i][0]);
        ASSERT_NEAR(design_time_s(platform->designs.items, &work), 10e-6);
        ck_assert(!design_states_energy(platform->designs.items));
        ASSERT_CONTAINS(notes_text(platform->notes), "The table's energies are left out");
        ASSERT_CONTAINS(notes_text(platform->notes), tables[i][1]);
    }
}

static const struct workload *random_convolution(struct random *random, struct arena *arena)
{
    const int groups = random_below(random, 2) ? 1 : random_between(random, 2, 5);
    const int batch = random_below(random, 2) ? 1 : random_between(random, 2, 9);
    const int in = groups * random_between(random, 1, 11);
    const int out = groups * random_between(random, 1, 11);
    const int kernel = random_between(random, 1, 3);
    const int side = kernel + (random_below(random, 3) ? random_below(random, 9) : 0);
    const int stride = random_between(random, 1, 2);
    const char *text = arena_printf(
        arena,
        "inputs = ({ name = \"x\"; shape = [%d, %d, %d, %d]; }); layers = ({ name = \"n\"; op = \"norm\"; },"
        "{ name = \"c\"; op = \"conv\"; out = %d; groups = %d; kernel = %d; stride = %d; });",
        batch, in, side, side, out, groups, kernel, stride);
    struct error error = {0};
    const struct workload *workload = workload_from_settings(test_settings(text), NULL, arena, &error);
    ASSERT_OK(workload, error);
    return workload;
}

enum { CUTS = 4, PASSES = 3 };

/* Cuts right across the nest, anywhere, so that tiles straddle groups. */
static int cut_at_random(const struct layer *layer, struct tile *tiles, struct random *random)
{
    int count = 1;
    tiles[0] = tile_whole(layer);
    for (int cut = random_below(random, CUTS + 1); cut > 0; cut--) {
        const int dimension = random_below(random, layer->dimension_count);
        const int at = random_below(random, (int)layer->dimensions[dimension].size);
        for (int i = count - 1; i >= 0; i--) {
            struct span *span = &tiles[i].spans[dimension];
            if (at <= span->begin || at >= span->end)
                continue;
            tiles[count] = tiles[i];
            tiles[count++].spans[dimension].begin = span->end = at;
        }
    }
    return count;
}

/* The forward pass, or one of the two backward ones. */
static struct work pass_work(const struct workload *workload, const struct tile *tile, int pass,
                             struct arena *arena)
{
    const struct work forward = tile_work(workload, &workload->layers.items[1], tile, arena);
    return pass == 0 ? forward : work_backward(workload, &forward).parts[pass - 1];
}

static const char *const bounded[] = {
    "model = 'array'; batch = 4; groups = 2; out_channels = 4; in_channels = 3; columns = 5; kernel_rows = "
    "2;",
    "model = 'array'; out_channels = 8; rows = 3; memory_bandwidth = '1GB/s'; buffer = 64;",
    "model = 'scalesim'; rows = 4; columns = 3;",
    "model = 'scalesim'; rows = 1; columns = 1;",
    "model = 'scalesim'; rows = 4; columns = 3; dataflow = 'ws';",
    "model = 'scalesim'; rows = 2; columns = 5; dataflow = 'is'; memory_bandwidth = '1GB/s';",
    TIMES "overhead = '1s';",
};

/* Returns the least time as a fraction of the tiles' sum. Check's assertions are too slow for this loop. */
static double check_bounds(const struct design *design, const struct work *whole, const struct work *parts,
                           int count)
{
    const double share_s = design_share_s(design, whole);
    double sum_s = 0;
    for (const struct work *part = parts; part < parts + count; part++) {
        const double time_s = design_time_s(design, part);
        if (share_s * (double)part->macs / (double)whole->macs > time_s * (1 + 1e-9))
            ck_abort_msg("a tile beats its share on %s", design_model_name(design));
        sum_s += time_s;
    }
    return design_least_time_s(design, whole) / sum_s;
}

TEST(no_cut_beats_the_least_time_and_no_tile_its_share)
{
    const struct design *designs[LENGTH(bounded)];
    double closest[LENGTH(bounded)] = {0};
    for (int d = 0; d < LENGTH(bounded); d++)
        designs[d] = sample_platform(platform_text(bounded[d]), NULL)->designs.items;
    struct random random = random_seeded(11);
    struct arena arena = {0};
    for (int round = 0; round < 1500; round++) {
        arena_clear(&arena);
        const struct workload *workload = random_convolution(&random, &arena);
        const struct tile all = tile_whole(&workload->layers.items[1]);
        struct tile tiles[1 << CUTS];
        const int count = cut_at_random(&workload->layers.items[1], tiles, &random);
        for (int pass = 0; pass < PASSES; pass++) {
            const struct work whole = pass_work(workload, &all, pass, &arena);
            struct work parts[1 << CUTS];
            for (int i = 0; i < count; i++)
                parts[i] = pass_work(workload, &tiles[i], pass, &arena);
            for (int d = 0; d < LENGTH(bounded); d++)
                closest[d] = fmax(closest[d], check_bounds(designs[d], &whole, parts, count));
        }
    }
    arena_free(&arena);
    /* Never above, and sometimes reached. */
    for (int d = 0; d < LENGTH(bounded); d++)
        ASSERT_NEAR(closest[d], 1.0);
}
