/* H2H's model of an accelerator, by hand, at 1 MAC and 1 byte a nanosecond. */
#include "tests/sim/platform/sample.h"
#include "tests/sim/workload/support.h"

static const struct {
    const char *shape, *layer;
    double time_s;
} layers[] = {
    /* 2 x 2 x 2 output tiles. Each has two steps of 224 x 9,216 MACs that load 9,216 + 8,192 values, and
     * stores 7,168. */
    {"[1, 40, 20, 20]", "op = \"conv\"; out = 33; kernel = 3; pad = 1;",
     8 * (2 * (2064384 + 34816) + 14336) * 1e-9},
    /* 5,000 MACs wait for 5,100 values; ten times the MACs do not. */
    {"[1, 100]", "op = \"linear\"; out = 50;", 10200e-9},
    {"[10, 100]", "op = \"linear\"; out = 50;", 50000e-9},
    /* Each of three steps loads 48 weights and 4 inputs. */
    {"[1, 3, 4]", "op = \"lstm\"; hidden = 2;", 312e-9},
    {"[1, 4, 8, 8]", "op = \"maxpool\"; kernel = 2;", 0},
};

TEST_LOOP(a_layer_takes_the_time_of_its_kind, LENGTH(layers))
{
    const struct design *design =
        sample_platform("designs = ({ name = 'unit'; model = 'h2h'; peak = '2GFLOP/s'; memory_bandwidth = "
                        "'1GB/s'; });" ACCELERATORS("a"),
                        NULL)
            ->designs.items;
    const struct workload *workload =
        network_of(layers[_i].shape, arena_printf(test_arena(), "{ name = \"l\"; %s }", layers[_i].layer));
    const struct tile whole = tile_whole(workload->layers.items);
    const struct work work = tile_work(workload, workload->layers.items, &whole, test_arena());
    ASSERT_NEAR(design_time_s(design, &work), layers[_i].time_s);
    ck_assert_double_le(design_least_time_s(design, &work), layers[_i].time_s * (1 + 1e-9));
}
