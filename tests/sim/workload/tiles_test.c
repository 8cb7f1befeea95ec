/* What a cut of the less regular operators reads and costs, and that any mapping of them is sound. */
#include "sim/workload/gradient.h"
#include "tests/mapping/problem.h"
#include "tests/sim/workload/support.h"

static const struct workload *one_layer(const char *shape, const char *keys)
{
    return problem_workload(arena_printf(test_arena(), NETWORK("%s", "{ name = 'y'; %s }"), shape, keys));
}

static struct tile tile_of(const struct layer *layer, const char *dimension, struct span span)
{
    struct tile tile = tile_whole(layer);
    tile.spans[layer_find_dimension(layer, dimension)] = span;
    return tile;
}

static struct work work_of(const struct workload *workload, const char *dimension, struct span span)
{
    const struct layer *layer = layer_named(workload, "y");
    const struct tile tile = tile_of(layer, dimension, span);
    return tile_work(workload, layer, &tile, test_arena());
}

/* Of an input of [1, 16, 16]: the span of a dimension, and what that reads of an axis of the last input. */
static const struct {
    const char *keys, *dimension;
    struct span cut;
    int axis;
    struct span read;
} halos[] = {
    /* Input i reaches outputs 2i - 1 to 2i + 2. */
    {"op = 'conv_transpose'; out = 1; kernel = 4; stride = 2; pad = 1;", "W", {8, 16}, 2, {3, 9}},
    {"op = 'conv_transpose'; out = 1; kernel = 2; stride = 2;", "W", {8, 16}, 2, {4, 8}},
    {"op = 'resize'; shape = [0, 0, 32];", "C", {8, 16}, 2, {4, 8}},
    /* Outputs 8 and 15 lie at 3.75 and 7.25. */
    {"op = 'resize'; shape = [0, 0, 32]; mode = 'linear';", "C", {8, 16}, 2, {3, 9}},
    {"op = 'resize'; shape = [0, 0, 32]; mode = 'cubic';", "C", {8, 16}, 2, {2, 10}},
    /* At 4.5 and 6.5. */
    {"op = 'resize'; shape = [0, 0, 8]; mode = 'linear';", "C", {2, 4}, 2, {4, 8}},
    /* 10 x 16 / 31 = 5.2 and 19 x 16 / 31 = 9.8. */
    {"op = 'resize'; shape = [0, 0, 31];", "C", {10, 20}, 2, {5, 10}},
    {"op = 'pad'; pad = [0, 0, 3, 0, 0, 0];", "C", {0, 8}, 2, {0, 5}},
    {"op = 'lrn'; size = 5;", "S", {4, 8}, 1, {2, 10}},
    {"op = 'glu';", "C", {2, 4}, 2, {4, 8}},
    {"op = 'norm'; kind = 'group'; groups = 4;", "G", {1, 2}, 1, {4, 8}},
    {"op = 'attention'; from = ['x', 'x', 'x']; causal = true; window = 3;", "S", {8, 12}, 1, {6, 12}},
};

TEST(a_cut_reads_its_part_and_its_halo)
{
    for (int i = 0; i < LENGTH(halos); i++) {
        const struct workload *workload = one_layer("[1, 16, 16]", halos[i].keys);
        const struct layer *layer = layer_named(workload, "y");
        const struct tile tile = tile_of(layer, halos[i].dimension, halos[i].cut);
        struct span read[] = {{0, 1}, {0, 16}, {0, 16}};
        read[halos[i].axis] = halos[i].read;
        const struct operand *input = &layer->inputs.items[layer->fusion == FUSION_ATTENTION ? 2 : 0];
        ck_assert_msg(region_equal(operand_region(workload, input, &tile, test_arena()),
                                   region_of_spans(read, 3, test_arena())),
                      "%s", halos[i].keys);
    }
}

TEST(a_lookup_is_charged_for_the_rows_that_it_reads)
{
    const struct workload *workload = one_layer("[2, 10]", "op = 'embedding'; count = 1000; out = 8;");
    /* 20 rows of 8 x 2 B. A quarter of the table serves 5, but writes all 20. */
    ck_assert_int_eq(work_of(workload, "V", (struct span){0, 1000}).weight_bytes, 320);
    const struct work quarter = work_of(workload, "V", (struct span){0, 250});
    ck_assert_int_eq(quarter.weight_bytes, 80);
    ck_assert_int_eq(quarter.output_bytes, 320);
    ck_assert_int_eq(quarter.points, 160);
}

TEST(experts_are_charged_for_the_tokens_that_pick_them)
{
    const struct workload *workload =
        one_layer("[1, 20, 8]", "op = 'experts'; from = ['x', 'x']; inner = 10; top = 2;");
    /* An expert has 2 x 8 x 10 weights. One token reads two; one expert sees 20 x 2 / 8 tokens. */
    ck_assert_int_eq(work_of(workload, "S", (struct span){0, 1}).weight_bytes, 640);
    const struct work expert = work_of(workload, "E", (struct span){3, 4});
    ck_assert_int_eq(expert.weight_bytes, 320);
    ck_assert_int_eq(expert.macs, 800);
    ck_assert_int_eq(expert.extents[ROLE_COLUMN], 5);
    ck_assert_int_eq(workload->mac_weights, 1280);
}

TEST(heads_that_share_keys_read_them_once)
{
    const struct workload *workload = problem_workload(
        "inputs = ({ name = 'q'; shape = [1, 8, 4, 2]; }); weights = ({ name = 'k'; shape = [1, 2, 4, 2]; });"
        "layers = ({ name = 'y'; op = 'attention'; from = ['q', 'k', 'k']; causal = true; });");
    /* Heads 4 to 7 share 4 x 2 x 2 B; heads 3 and 4 do not. */
    const struct work group = work_of(workload, "G", (struct span){4, 8});
    ck_assert_int_eq(group.weight_bytes, 16);
    ck_assert_int_eq(work_of(workload, "G", (struct span){3, 5}).weight_bytes, 32);
    ASSERT_NEAR(group.layer->masked_share, 6.0 / 16);
    /* Four products of 4 heads x 4 x 4 x 2, though the queries have no gradient of their own. */
    const struct gradient_work backward = work_backward(workload, &group);
    ck_assert_int_eq(backward.parts[0].macs + backward.parts[1].macs, 512);
}

/* The first has caches, and so is not trained. */
static const char *const networks[] = {
    NETWORK(
        "[4, 2, 6]",
        "{ name = 'a'; op = 'concat'; cached = 3; },"
        "{ name = 'b'; op = 'attention'; from = ['x', 'a', 'a']; causal = true; window = 6; cached = 4; }"),
    NETWORK(
        "[4, 4, 3, 3]",
        "{ name = 'a'; op = 'conv_transpose'; out = 4; kernel = 3; stride = 2; pad = 1; groups = 2; },"
        "{ name = 'b'; op = 'norm'; kind = 'group'; groups = 2; },"
        "{ name = 'c'; op = 'resize'; shape = [0, 0, 3, 8]; mode = 'linear'; },"
        "{ name = 'd'; op = 'lrn'; size = 3; }, { name = 'e'; op = 'pad'; pad = [0, 0, 4, -1, 0, 0, 0, 0]; },"
        "{ name = 'f'; op = 'tile'; repeats = [1, 2, 1, 1]; }, { name = 'g'; op = 'norm'; kind = 'instance'; "
        "},"
        "{ name = 'h'; op = 'reduce'; axes = [1, 3]; keep = true; },"
        "{ name = 'i'; op = 'expand'; shape = [3, 1, 2]; }"),
    NETWORK(
        "[4, 6]",
        "{ name = 'a'; op = 'embedding'; count = 30; out = 8; },"
        "{ name = 'b'; op = 'lstm'; hidden = 4; directions = 2; },"
        "{ name = 'c'; op = 'attention'; from = ['b', 'a', 'a']; causal = true; window = 4; },"
        "{ name = 'd'; op = 'experts'; from = ['c', 'b']; inner = 6; top = 2; }, { name = 'e'; op = 'glu'; },"
        "{ name = 'g'; op = 'gru'; hidden = 5; last = true; }"),
    "inputs = ({ name = 'x'; shape = [4, 6]; }); weights = ({ name = 'w'; shape = [3]; });"
    "layers = ({ name = 'a'; op = 'linear'; out = 9; }, { name = 'b'; op = 'gather'; from = ['a', 'w']; axis "
    "= 1; },"
    "{ name = 'c'; op = 'linear'; out = 2; });",
};

TEST_LOOP(any_mapping_passes_the_checker_and_keeps_to_the_bound, LENGTH(networks))
{
    struct random random = random_seeded(7);
    const struct workload *workload = problem_workload(networks[_i]);
    for (int trial = 0; trial < 12; trial++) {
        struct mapping *mapping = random_mapping(&random, workload, random_platform(&random));
        if (_i > 0 && trial % 2)
            randomise_run_settings(&random, mapping);
        const struct evaluation evaluation = evaluation_of(mapping);
        ck_assert_double_le(evaluation.metrics.lower_bound_s, evaluation.timeline.latency_s * (1 + 1e-9));
    }
}
