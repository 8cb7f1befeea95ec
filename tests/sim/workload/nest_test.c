/* What tiles touch, against a walk over every point, and what they cost, against sums by hand. */
#include "tests/sim/workload/support.h"

/* Marks what the point touches. Returns at once where an index is padding. */
static void mark_touched(bool *marks, const struct operand *operand, const int64_t *point, int axis,
                         int64_t position)
{
    if (axis == operand->shape.rank) {
        marks[position] = true;
        return;
    }
    const struct axis *rule = &operand->axes[axis];
    int64_t first = rule->offset;
    for (int i = 0; i < rule->term_count; i++)
        first += rule->terms[i].stride * (point[rule->terms[i].dimension] / rule->terms[i].divisor);
    for (int64_t index = first; index < first + rule->width; index++)
        if (index >= 0 && index < operand->shape.sizes[axis])
            mark_touched(marks, operand, point, axis + 1, position * operand->shape.sizes[axis] + index);
}

static void check_operand(const struct workload *workload, const struct layer *layer,
                          const struct operand *operand, const struct tile *tile)
{
    const struct tensor *tensor = &workload->tensors.items[operand->tensor];
    bool *marks = NEW_ARRAY(test_arena(), bool, tensor->elements);
    for (int64_t number = tile_volume(layer, tile) - 1; number >= 0; number--) {
        int64_t point[MAX_DIMENSIONS] = {0};
        for (int64_t i = 0, rest = number; i < layer->dimension_count; rest /= span_size(tile->spans[i++]))
            point[i] = tile->spans[i].begin + rest % span_size(tile->spans[i]);
        mark_touched(marks, operand, point, 0, 0);
    }
    assert_marks(operand_region(workload, operand, tile, test_arena()), &tensor->shape, marks);
}

static void check_random_tiles(const struct workload *workload, struct random *random, int trials)
{
    for (int trial = 0; trial < trials; trial++) {
        const struct layer *layer = &workload->layers.items[trial % workload->layers.count];
        struct tile tile = tile_whole(layer);
        for (int i = 0; i < layer->dimension_count; i++) {
            int begin = random_below(random, (int)tile.spans[i].end);
            if (random_chance(random, 0.6))
                tile.spans[i] =
                    (struct span){begin, random_between(random, begin + 1, (int)tile.spans[i].end)};
        }
        EACH (input, layer->inputs)
            check_operand(workload, layer, input, &tile);
        check_operand(workload, layer, &layer->output, &tile);
    }
}

TEST(a_convolution_touches_what_its_points_do)
{
    struct random random = random_seeded(4);
    for (int trial = 0; trial < 150; trial++) {
        int v[9];
        for (int i = 0; i < LENGTH(v); i++)
            v[i] = random_between(&random, 1, 3);
        const char *layer =
            arena_printf(test_arena(),
                         "{ name = \"c\"; op = \"conv\"; out = 6; groups = %d; kernel = [%d, %d];"
                         "stride = [%d, %d]; dilation = [%d, %d]; pad = [%d, 0, 1, %d]; }",
                         v[0], v[1], v[2], v[3], v[4] + 1, v[5], v[6], v[7], v[8]);
        check_random_tiles(network_of("[2, 6, 9, 13]", layer), &random, 4);
    }
}

static const char views[] = "{ name = \"r\"; op = \"reshape\"; shape = [0, 3, -1, 2]; },"
                            "{ name = \"t\"; op = \"transpose\"; order = [2, 0, 3, 1]; },"
                            "{ name = \"s\"; op = \"slice\"; axis = 0; begin = 1; step = 3; },"
                            "{ name = \"e\"; op = \"slice\"; axis = 3; begin = 1; },"
                            "{ name = \"f\"; op = \"flatten\"; }";

TEST(other_operators_touch_what_their_points_do)
{
    static const char others[] =
        "{ name = \"p\"; op = \"maxpool\"; kernel = 2; stride = 3; ceil = true; },"
        "{ name = \"g\"; op = \"global_avgpool\"; },"
        "{ name = \"m\"; op = \"mul\"; from = [\"x\", \"g\"]; },"
        "{ name = \"k\"; op = \"concat\"; from = [\"m\", \"x\", \"m\"]; axis = 2; },"
        "{ name = \"q\"; op = \"matmul\"; from = [\"k\", \"x\"]; transpose_b = true; },"
        "{ name = \"n\"; op = \"norm\"; kind = \"layer\"; }";
    struct random random = random_seeded(5);
    check_random_tiles(network_of("[2, 4, 3, 5]", others), &random, 120);
    check_random_tiles(network_of("[2, 4, 3, 5]", views), &random, 100);
}

TEST(a_view_stands_for_the_sources_of_its_elements)
{
    const struct workload *workload = network_of("[2, 4, 3, 5]", views);
    struct random random = random_seeded(6);
    for (int trial = 0; trial < 300; trial++) {
        const struct layer *view = &workload->layers.items[trial % workload->layers.count];
        const struct shape *shape = &view->output.shape;
        const struct tensor *source = &workload->tensors.items[view->inputs.items[0].tensor];
        struct region region = random_region(&random, shape);
        const bool *chosen = marks_of(region, shape);
        bool *wanted = NEW_ARRAY(test_arena(), bool, source->elements);
        for (int64_t position = 0; position < shape_elements(shape); position++) {
            int64_t point[MAX_DIMENSIONS] = {0};
            for (int64_t axis = shape->rank - 1, rest = position; axis >= 0; rest /= shape->sizes[axis--])
                point[axis] = rest % shape->sizes[axis];
            if (chosen[position])
                mark_touched(wanted, &view->inputs.items[0], point, 0, 0);
        }
        assert_marks(view_source(workload, view, region, test_arena()), &source->shape, wanted);
    }
}

TEST(half_the_rows_need_one_halo_row)
{
    const struct workload *workload =
        network_of("[1, 16, 32, 32]", "{ name = \"c\"; op = \"conv\"; out = 8; kernel = 3; pad = 1; }");
    const struct layer *layer = layer_named(workload, "c");
    struct tile tile = tile_whole(layer);
    tile.spans[layer_find_dimension(layer, "H")].begin = 16;
    struct work work = tile_work(workload, layer, &tile, test_arena());
    ck_assert_int_eq(work.input_bytes, 17408); /* 16 x 17 x 32 x 2 B */
    ck_assert_int_eq(work.weight_bytes, 2304); /* 8 x 16 x 9 x 2 B */
    ck_assert_int_eq(work.output_bytes, 8192); /* 8 x 16 x 32 x 2 B */
    ck_assert_int_eq(work.macs, 589824);       /* 8 x 16 x 32 outputs of 16 x 9 */
}

TEST(a_tile_across_groups_counts_as_equal_groups)
{
    const struct workload *workload =
        network_of("[1, 6, 9, 9]",
                   "{ name = \"c\"; op = \"conv\"; out = 12; kernel = 1; stride = [2, 3]; groups = 3; }");
    const struct layer *layer = layer_named(workload, "c");
    struct tile tile = tile_whole(layer);
    tile.spans[1] = (struct span){3, 8}; /* groups of 4: one channel of the first, and all of the second */
    struct work work = tile_work(workload, layer, &tile, test_arena());
    ck_assert_int_eq(work.extents[ROLE_GROUP], 2);
    ck_assert_int_eq(work.extents[ROLE_OUT_CHANNEL], 3);
    ck_assert_int_eq(work.extents[ROLE_IN_CHANNEL], 2);
    ck_assert_int_eq(work.row_stride, 2);
    ck_assert_int_eq(work.column_stride, 3);
    ck_assert_int_eq(work.input_bytes, 120); /* 4 channels x 5 rows x 3 columns x 2 B */
}

TEST(a_tensor_read_twice_counts_once)
{
    const struct workload *workload =
        network_of("[4, 8]", "{ name = \"a\"; op = \"mul\"; from = [\"x\", \"x\"]; }");
    struct tile tile = tile_whole(layer_named(workload, "a"));
    ck_assert_int_eq(tile_work(workload, layer_named(workload, "a"), &tile, test_arena()).input_bytes, 64);
}

TEST(a_tile_of_a_concatenation_reads_only_what_it_covers)
{
    const struct workload *workload =
        network_of("[1, 4]", "{ name = \"a\"; op = \"linear\"; out = 6; }, { name = \"k\"; op = \"concat\"; "
                             "from = [\"x\", \"a\"]; }");
    const struct operand *inputs = layer_named(workload, "k")->inputs.items;
    struct tile tile = {{{0, 1}, {5, 8}}};
    ck_assert_int_eq(operand_region(workload, &inputs[0], &tile, test_arena()).count, 0);
    ck_assert(region_equal(operand_region(workload, &inputs[1], &tile, test_arena()),
                           region_of_spans((struct span[]){{0, 1}, {1, 4}}, 2, test_arena())));
}

TEST(a_measured_layer_scales_with_its_share_of_the_batch)
{
    const char *text = network_text(
        "[8, 3]",
        "{ name = \"m\"; op = \"measured\"; forward = \"8ms\"; weights = \"4MB\"; output = \"1MB\"; }");
    const struct workload *workload = workload_of(text, &(struct workload_options){.batch = 12});
    struct tile tile = {{{0, 2}}};
    struct work work = tile_work(workload, layer_named(workload, "m"), &tile, test_arena());
    /* 1 ms and 125 kB a sample, whatever the batch. */
    ASSERT_NEAR(work.stated_s, 2e-3);
    ASSERT_NEAR(work.layer->backward_s, 24e-3);
    ck_assert_int_eq(work.output_bytes, 250000);
    ck_assert_int_eq(work.weight_bytes, 4000000);
    ck_assert_int_eq(work.input_bytes, 12);
}
