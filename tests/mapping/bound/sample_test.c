#include "tests/mapping/problem.h"

#include "mapping/bound/barrier.h"
#include "mapping/bound/bound.h"
#include "mapping/bound/grid.h"
#include "mapping/bound/reading.h"
#include "mapping/bound/share.h"
#include "sim/base/text.h"

#define PAIR(designs, bandwidth)                                                                \
    "designs = (" designs "); accelerators = ({ name = 'a0'; memory = '1GB'; design = 'd0'; }," \
    "{ name = 'a1'; memory = '1GB'; design = 'd1'; });"                                         \
    "links = ({ ends = ['a0', 'a1']; bandwidth = '" bandwidth "'; });"
#define ARRAY(name, sizes) "{ name = '" name "'; model = 'systolic'; clock = '1GHz'; " sizes " }"
#define CELL(name) ARRAY(name, "rows = 1; columns = 1; lanes = 1;")
#define POINTWISE(name, out) "{ name = '" name "'; op = 'conv'; out = " #out "; kernel = 1; }"

/* The delay of the only layer, on one accelerator of each of two designs. */
static double delay_s(const char *platform, const char *workload_text, bool from_input)
{
    const struct workload *workload = problem_workload(workload_text);
    const int *choice = (int[]){1, 1};
    struct grid *grid =
        grid_create(workload, problem_platform(platform), (choice_list){&choice, 1}, test_arena());
    return grid_delays_s(grid, workload->layers.items,
                         from_input ? workload->layers.items->inputs.items : NULL)[0];
}

TEST(a_slab_keeps_the_rounding_of_its_columns)
{
    /* Five columns take two passes of 100 ns. Cut by rows or by columns, each array is left with 100 ns.
     * Without the rounding, their 8 cells would need 62.5 ns. */
#define FOUR_WIDE(name) ARRAY(name, "rows = 1; columns = 4; lanes = 1;")
    ASSERT_NEAR(delay_s(PAIR(FOUR_WIDE("d0") "," FOUR_WIDE("d1"), "1GB/s"),
                        NETWORK("[1, 1, 100, 5]", POINTWISE("c", 1)), false),
                100e-9);
}

TEST(a_ring_shortens_the_delay_unless_its_passes_are_slow)
{
    /* Each cell has 1,000 ns of work. A ring of two leaves 3/4 of it, and adds 1/9 of the time of 200 B. */
    const char *workload = NETWORK("[1, 100]", "{ name = 'l'; op = 'linear'; out = 20; }");
    ASSERT_NEAR(delay_s(PAIR(CELL("d0") "," CELL("d1"), "1GB/s"), workload, true), 750e-9 + 200e-9 / 9);
    ASSERT_NEAR(delay_s(PAIR(CELL("d0") "," CELL("d1"), "10MB/s"), workload, true), 1000e-9);
}

TEST(a_cut_kernel_does_not_count_its_points_on_padding)
{
    /* Each cell has 150 ns of work, and 2 of the 300 points are on padding. */
    ASSERT_NEAR(delay_s(PAIR(CELL("d0") "," CELL("d1"), "1GB/s"),
                        NETWORK("[1, 1, 100, 1]",
                                "{ name = 'c'; op = 'conv'; out = 1; kernel = [3, 1]; pad = [1, 0]; }"),
                        true),
                150e-9 * (298.0 / 300) * (298.0 / 300));
}

TEST(layers_that_suit_different_designs_overlap_only_with_several_samples)
{
    /* Each layer takes 100 ns on one design and 800 on the other, so 800 / 9 on both together. */
    const struct platform *platform = problem_platform(PAIR(
        ARRAY("d0", "rows = 8; columns = 1; lanes = 1;") "," ARRAY("d1", "rows = 1; columns = 1; lanes = 8;"),
        "1MB/s"));
#define WIDEN_AND_NARROW(shape) problem_workload(NETWORK(shape, POINTWISE("c1", 8) "," POINTWISE("c2", 1)))
    ASSERT_NEAR(untiled_bound_s(WIDEN_AND_NARROW("[1, 1, 100, 1]"), platform), 2 * 800e-9 / 9);
    ASSERT_NEAR(untiled_bound_s(WIDEN_AND_NARROW("[100, 1, 1, 1]"), platform), 100e-9);
}

TEST(a_linear_layer_waits_for_the_input_of_the_last_convolution)
{
    /* One accelerator of 1 MAC a nanosecond, and one of 3. c1 has 4,000 MACs, and all but 4 / 8 of l's 8,000
     * come after it. */
    const struct workload *workload = problem_workload(
        NETWORK("[1, 40, 10, 10]",
                POINTWISE("c1", 1) "," POINTWISE(
                    "c2", 8) ", { name = 'f'; op = 'flatten'; }, { name = 'l'; op = 'linear'; out = 10; }"));
    const struct barrier barrier = barrier_find(workload, 2, test_arena());
    ck_assert_int_eq(barrier.tensor, workload->layers.items[0].output.tensor);
    const struct tile tiles[] = {
        tile_whole(&workload->layers.items[0]), tile_whole(&workload->layers.items[1]),
        tile_whole(&workload->layers.items[2]), tile_whole(&workload->layers.items[3])};
    struct work works[LENGTH(tiles)];
    for (int l = 0; l < LENGTH(tiles); l++)
        works[l] = tile_work(workload, &workload->layers.items[l], &tiles[l], test_arena());
    const struct work_bound work =
        work_bound(works, LENGTH(works), problem_platform(FAST_AND_SLOW), NULL, test_arena());
    ASSERT_NEAR(work_time_s(&work, 0, barrier.before, INFINITY), 1000e-9);
    ASSERT_NEAR(work_time_s(&work, 0, barrier.after, INFINITY), 1000e-9);
    ck_assert_int_eq(barrier_find(workload, 4, test_arena()).tensor, NONE); /* every task may be narrow */
}

static const struct {
    const char *keys;
    bool is_even;
    int overlap_count;
} windows[] = {
    {"kernel = 1;", true, 0},
    {"kernel = 2; stride = 2; groups = 2;", true, 0},
    {"kernel = 3; pad = 1;", true, 2},
    {"kernel = [3, 1]; stride = [2, 1]; pad = [1, 0];", true, 1},
    {"kernel = 1; stride = 2;", false}, /* skips inputs */
    {"kernel = 3; stride = 2;", false}, /* misses the last */
    {"kernel = 3; pad = 3;", false},    /* has outputs that read only padding */
    {"kernel = 3; pad = 2; dilation = 2;", false},
};

TEST_LOOP(a_window_reads_evenly_if_it_holds_its_part_of_the_input, LENGTH(windows))
{
    const struct layer *layer =
        problem_workload(arena_printf(test_arena(),
                                      NETWORK("[1, 4, 8, 8]", "{ name = 'c'; op = 'conv'; out = 4; %s }"),
                                      windows[_i].keys))
            ->layers.items;
    const struct reading reading = reading_of(layer, layer->inputs.items);
    ck_assert_int_eq(reading.is_even, windows[_i].is_even);
    ck_assert_int_eq(reading.overlap_count, windows[_i].overlap_count);
}

#define PICK(random, items) ((items)[random_below((random), LENGTH(items))])

/* Two to four accelerators that choose among three designs. Half of the platforms have links that are
 * free. */
static const struct platform *random_arrays(struct random *random)
{
    static const char *const models[] = {
        "model = 'systolic'; rows = 1; columns = 4; lanes = 1;",
        "model = 'systolic'; rows = 4; columns = 1; lanes = 1;",
        "model = 'winograd'; tile = 4; in_channels = 1; out_channels = 1;",
        "model = 'superlip'; out_channels = 1; in_channels = 4; rows = 2; memory_bandwidth = '2GB/s';",
        "model = 'array'; columns = 3; kernel_rows = 2;",
        "model = 'scalesim'; rows = 3; columns = 2;",
        "model = 'roofline'; peak = '1GFLOP/s'; memory_bandwidth = '1GB/s';",
    };
    static const char *const bandwidths[] = {"1000TB/s", "1000TB/s", "300MB/s", "30MB/s"};
    text_builder text = {0};
    for (int d = 0; d < 3; d++)
        text_printf(&text, test_arena(), "%s{ name = 'd%d'; %s }", d == 0 ? "designs = (" : ",", d,
                    PICK(random, models));
    const int count = random_between(random, 2, 4);
    text_printf(
        &text, test_arena(),
        "); accelerators = ({ name = 'a'; count = %d; memory = '1GB'; designs = ['d0', 'd1', 'd2']; });"
        "fabrics = ({ kind = 'full'; over = 'a'; bandwidth = '%s'; });",
        count, PICK(random, bandwidths));
    return problem_platform(text_finish(&text, test_arena()));
}

/* A chain of small layers, on which rounding, padding and uneven pieces all matter. */
static const struct workload *random_chain(struct random *random, int batch)
{
    static const char *const layers[] = {
        "op = 'conv'; out = 8; kernel = 1;",
        "op = 'conv'; out = 2; kernel = 1;",
        "op = 'conv'; out = 3; kernel = 3; pad = 1;",
        "op = 'conv'; out = 1; kernel = [1, 5]; pad = [0, 2];",
        "op = 'conv'; out = 4; kernel = 3; stride = 2; pad = 1;",
        "op = 'conv'; out = 2; kernel = 2; pad = [1, 1, 0, 0];",
        "op = 'maxpool'; kernel = 3; stride = 1; pad = 1;",
    };
    text_builder text = {0};
    const int rows = random_between(random, 1, 8);
    text_printf(&text, test_arena(), "inputs = ({ name = 'x'; shape = [%d, 2, %d, %d]; }); layers = (", batch,
                rows, random_between(random, 1, 10));
    for (int l = random_between(random, 2, 5); l > 0; l--)
        text_printf(&text, test_arena(), "{ name = 'c%d'; %s },", l, PICK(random, layers));
    if (random_chance(random, 0.4))
        text_printf(
            &text, test_arena(),
            "{ name = 'wide'; op = 'conv'; out = 32; kernel = 1; }, { name = 'flat'; op = 'flatten'; },"
            "{ name = 'l1'; op = 'linear'; out = 6; }, { name = 'l2'; op = 'linear'; out = 200; }");
    text_printf(&text, test_arena(), ");");
    return problem_workload(text_finish(&text, test_arena()));
}

static struct metrics metrics_of(const struct mapping *mapping, unsigned steps, struct arena *arena)
{
    struct error error = {0};
    struct evaluation evaluation;
    if (!mapping_evaluate(mapping, &(struct evaluation_options){steps}, &evaluation, arena, &error))
        ck_abort_msg("%s", message_of(&error));
    return evaluation.metrics;
}

/* Random mappings are far from the bound, so this keeps each random change of a layer that is no slower. */
static void descend(struct random *random, struct mapping *mapping, int steps)
{
    struct arena scratch = {0};
    double least_s = INFINITY;
    for (int step = 0; step < steps; step++) {
        arena_clear(&scratch);
        const struct mapping *donor =
            random_mapping(random, mapping_smallest_workload(mapping), mapping->platform);
        const int l = random_below(random, mapping->workload->layers.count);
        const struct assignment kept = mapping->layers[l];
        if (donor->layers[l].set != NONE)
            mapping_assign(mapping, l, donor->sets.items[donor->layers[l].set], &donor->layers[l].sharding,
                           test_arena());
        const double latency_s = metrics_of(mapping, EVALUATE_REPLAY, &scratch).latency_s;
        if (latency_s <= least_s)
            least_s = latency_s;
        else
            mapping->layers[l] = kept;
    }
    arena_free(&scratch);
}

static void assert_bounds_hold(const struct mapping *mapping)
{
    const struct metrics metrics = evaluation_of(mapping).metrics;
    ck_assert_double_le(metrics.lower_bound_s, metrics.design_bound_s);
    ck_assert_double_le(metrics.lower_bound_s, metrics.untiled_bound_s);
    ck_assert_double_le(metrics.untiled_bound_s, metrics.latency_s * (1 + 1e-9));
    ck_assert_double_le(metrics.design_bound_s, metrics.latency_s * (1 + 1e-9));
}

TEST_LOOP(no_improved_mapping_of_a_chain_beats_the_bounds, 20)
{
    struct random random = random_seeded(8000 + (uint64_t)_i);
    const struct workload *workload = random_chain(&random, _i % 5 == 4 ? 4 : 1);
    struct mapping *mapping = random_mapping(&random, workload, random_arrays(&random));
    if (workload->batch > 1)
        randomise_run_settings(&random, mapping);
    descend(&random, mapping, 150);
    assert_bounds_hold(mapping);
}

TEST_LOOP(no_random_mapping_of_one_sample_beats_the_bounds, 50)
{
    struct random random = random_seeded(9000 + (uint64_t)_i);
    struct error error = {0};
    const struct workload *workload = workload_at_batch(random_workload(&random), 1, test_arena(), &error);
    ASSERT_OK(workload, error);
    struct mapping *mapping =
        random_mapping(&random, workload, _i % 2 ? random_platform(&random) : random_arrays(&random));
    descend(&random, mapping, 10);
    assert_bounds_hold(mapping);
}

/* The least time covers a tile that is cut again, into phases. */
TEST_LOOP(no_tile_beats_the_share_of_a_part_with_its_columns, 30)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct workload *workload = random_chain(&random, 1);
    const struct platform *platform = random_arrays(&random);
    for (int draw = 0; draw < 200; draw++) {
        const struct layer *layer = &workload->layers.items[random_below(&random, workload->layers.count)];
        const struct tile all = tile_whole(layer);
        struct tile outer = all;
        struct tile inner = all;
        for (int d = 0; d < layer->dimension_count; d++) {
            outer.spans[d].end = random_between(&random, 1, (int)all.spans[d].end);
            const int size = layer->dimensions[d].role == ROLE_COLUMN
                                 ? (int)outer.spans[d].end
                                 : random_between(&random, 1, (int)outer.spans[d].end);
            inner.spans[d].begin = random_between(&random, 0, (int)all.spans[d].end - size);
            inner.spans[d].end = inner.spans[d].begin + size;
        }
        const struct work whole = tile_work(workload, layer, &all, test_arena());
        const struct work part = tile_work(workload, layer, &outer, test_arena());
        const struct work tile = tile_work(workload, layer, &inner, test_arena());
        EACH (design, platform->designs)
            if (design_least_time_s(design, &tile) * (double)whole.points * (1 + 1e-9) <
                design_part_share_s(design, &whole, &part, ROLE_COLUMN) * (double)tile.points)
                ck_abort_msg("a tile of %s beats its share on %s", layer->name, design_model_name(design));
    }
}
