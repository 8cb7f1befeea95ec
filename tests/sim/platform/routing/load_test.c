/* The estimate of flows that start together. */
#include "sim/platform/routing/load.h"
#include "tests/sim/platform/sample.h"

static struct load *star_load(const char *override)
{
    const char *star = UNIT_DESIGN ACCELERATORS(
        "a[0-3]") "fabrics = ({ kind = 'switch'; over = 'a'; bandwidth = '1GB/s'; latency = '5us'; });";
    return load_create(sample_platform(star, override), test_arena());
}

TEST(flows_add_up_on_a_shared_channel_and_are_then_forgotten)
{
    struct load *load = star_load(NULL);
    load_add(load, 0, 2, 1000000);
    load_add(load, 1, 2, 2000000);
    load_add(load, 3, 3, 9000000);
    ASSERT_NEAR(load_drain_s(load), 10e-6 + 3e-3); /* two hops, and 3 MB into a2 */
    ASSERT_NEAR(load_drain_s(load), 0.0);
    load_add(load, 0, 2, 0);
    ASSERT_NEAR(load_drain_s(load), 10e-6);
}

TEST_LOOP(opposite_flows_share_only_a_half_duplex_link, 2)
{
    struct load *load = star_load(_i ? "link.duplex=half" : NULL);
    load_add(load, 0, 1, 1000000);
    load_add(load, 1, 0, 1000000);
    ASSERT_NEAR(load_drain_s(load), 10e-6 + (_i ? 2e-3 : 1e-3));
}
