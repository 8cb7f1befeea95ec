/* Layers count as alike only if every tile of theirs reads, makes and costs the same. */
#include "tests/mapping/problem.h"

#include "sim/workload/layer_classes.h"

TEST(layers_differ_by_any_detail_of_their_nest)
{
    const struct workload *workload = problem_workload(
        NETWORK("[1, 16, 8, 8]",
                CONV("reads_an_input") "," CONV("b") "," CONV(
                    "c") ","
                         "{ name = 'dilated'; op = 'conv'; out = 16; kernel = 3; pad = 2; dilation = 2; },"
                         "{ name = 'two_tensors'; op = 'add'; from = ['b', 'c']; },"
                         "{ name = 'one_twice'; op = 'add'; from = ['dilated', 'dilated']; },"
                         "{ name = 'two_more'; op = 'add'; from = ['two_tensors', 'one_twice']; }"));
    const int expected[] = {0, 1, 1, 2, 3, 4, 3};
    const int *classes = workload_layer_classes(workload, test_arena());
    for (int l = 0; l < LENGTH(expected); l++)
        ck_assert_int_eq(classes[l], expected[l]);
}

static void assert_same_tile(const struct workload *workload, const struct layer *a, const struct layer *b,
                             const struct tile *tile)
{
    for (int i = 0; i <= a->inputs.count; i++) {
        const bool is_input = i < a->inputs.count;
        ck_assert(region_equal(
            operand_region(workload, is_input ? &a->inputs.items[i] : &a->output, tile, test_arena()),
            operand_region(workload, is_input ? &b->inputs.items[i] : &b->output, tile, test_arena())));
    }
    const struct work x = tile_work(workload, a, tile, test_arena());
    const struct work y = tile_work(workload, b, tile, test_arena());
    ck_assert(x.macs == y.macs && x.points == y.points && x.input_bytes == y.input_bytes &&
              x.weight_bytes == y.weight_bytes && x.output_bytes == y.output_bytes);
    ck_assert_mem_eq(x.extents, y.extents, sizeof x.extents);
}

TEST(random_tiles_of_alike_layers_agree)
{
    const char *const names[] = {"gpt2", "resnet34"};
    struct random random = random_seeded(1);
    for (int n = 0; n < LENGTH(names); n++) {
        const struct workload *workload = shipped_workload(names[n]);
        const int *classes = workload_layer_classes(workload, test_arena());
        int_list firsts = {0};
        for (int l = 0; l < workload->layers.count; l++) {
            if (classes[l] == firsts.count)
                PUSH(test_arena(), &firsts, l);
            ck_assert_ptr_nonnull(firsts.items);
            const struct layer *layer = &workload->layers.items[l];
            struct tile tile = tile_whole(layer);
            for (int d = 0; d < layer->dimension_count; d++)
                tile.spans[d].begin = random_below(&random, (int)tile.spans[d].end);
            assert_same_tile(workload, &workload->layers.items[firsts.items[classes[l]]], layer, &tile);
        }
        ck_assert_int_lt(firsts.count, workload->layers.count / 2);
    }
}
