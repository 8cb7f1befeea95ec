/* A memory with ports: what it builds, how routes use it, and how it is overridden. */
#include "sim/platform/clusters.h"
#include "tests/sim/platform/sample.h"

#define LINE(memory, rest)                                                                             \
    UNIT_DESIGN ACCELERATORS(                                                                          \
        "a[0-5]") "fabrics = ({ kind = 'mesh'; over = 'a'; shape = [6, 1]; bandwidth = '1GB/s'; });\n" \
                  "memories = ({ name = 'dram'; " memory " });\n" rest
#define ENDS "ports = 'a[0,5]'; bandwidth = '4GB/s';"

static const struct route *route_to(const struct platform *platform, const char *from, int to)
{
    return platform_route(platform, platform_find_node(platform, from), to);
}

TEST(a_memory_is_reached_at_the_nearest_port_and_is_no_shortcut)
{
    const struct platform *platform = sample_platform(LINE(ENDS, ""), NULL);
    ck_assert_str_eq(sample_route(platform, "dram", "a1"), "dram dram_controller a0 a1");
    ck_assert_str_eq(sample_route(platform, "a4", "dram"), "a4 a5 dram_controller dram");
    ck_assert_str_eq(sample_route(platform, "a0", "a5"), "a0 a1 a2 a3 a4 a5");
    ck_assert_int_eq(route_to(platform, "dram", 0)->channels[0], route_to(platform, "dram", 5)->channels[0]);
}

TEST(the_host_reaches_the_accelerators_through_a_memory_only_if_it_must)
{
    const struct platform *behind = sample_platform(
        LINE(ENDS, "host = 'cpu'; links = ({ ends = ['cpu', 'dram']; bandwidth = '9GB/s'; });"), NULL);
    ck_assert_str_eq(sample_route(behind, "cpu", "a5"), "cpu dram dram_controller a5");
    const struct platform *beside =
        sample_platform(LINE(ENDS, "host = 'cpu'; links = ({ ends = ['cpu', 'dram']; bandwidth = '9GB/s'; }, "
                                   "{ ends = ['cpu', 'a0']; bandwidth = '9GB/s'; });"),
                        NULL);
    ck_assert_str_eq(sample_route(beside, "cpu", "a5"), "cpu a0 a1 a2 a3 a4 a5");
    ck_assert_str_eq(sample_route(beside, "dram", "a0"), "dram dram_controller a0");
}

TEST(accelerators_with_no_other_link_meet_at_the_controller)
{
    const struct platform *platform =
        sample_platform(UNIT_DESIGN ACCELERATORS(
                            "a[0-1]") "memories = ({ name = 'dram'; ports = 'a'; bandwidth = '1GB/s'; });",
                        NULL);
    ck_assert_str_eq(sample_route(platform, "a0", "a1"), "a0 dram_controller a1");
}

TEST(a_port_is_as_fast_as_the_memory_unless_it_says_otherwise)
{
    ASSERT_NEAR(route_to(sample_platform(LINE(ENDS, ""), NULL), "dram", 0)->bytes_per_s, 4e9);
    ASSERT_NEAR(route_to(sample_platform(LINE(ENDS, ""), "dram.bandwidth=8GB/s"), "dram", 0)->bytes_per_s,
                8e9);
    ASSERT_NEAR(
        route_to(sample_platform(LINE(ENDS, ""), "dram.port_bandwidth=2GB/s"), "dram", 0)->bytes_per_s, 2e9);
    ASSERT_NEAR(route_to(sample_platform(LINE(ENDS "class = 'ddr';", ""), "ddr.bandwidth=8GB/s"), "dram", 0)
                    ->bytes_per_s,
                8e9);
    ASSERT_NEAR(route_to(sample_platform(LINE(ENDS, ""), "link.bandwidth=8GB/s"), "dram", 0)->bytes_per_s,
                4e9);
}

TEST(latency_and_cost_count_once_for_a_memory_with_ports)
{
    const struct platform *platform = sample_platform(LINE(ENDS "latency = '60ns'; cost = 7;", ""), NULL);
    ASSERT_NEAR(route_to(platform, "dram", 0)->latency_s, 60e-9);
    ASSERT_NEAR(platform_cost(platform, NULL), 7.0);
}

TEST(a_faulty_memory_is_refused_with_the_cause)
{
    ASSERT_CONTAINS(sample_refusal(LINE("ports = 'a0';", ""), NULL), "bandwidth");
    ASSERT_CONTAINS(sample_refusal(LINE("ports = 'b0'; bandwidth = '1GB/s';", ""), NULL), "\"b0\"");
    ASSERT_CONTAINS(sample_refusal(LINE(ENDS "count = 2;", ""), NULL), "count cannot go with ports");
    ASSERT_CONTAINS(sample_refusal(LINE("bandwidth = '1GB/s';", ""), NULL), "is for a memory with ports");
    ASSERT_CONTAINS(sample_refusal(LINE(ENDS, ""), "dram.capacity=0"), "\"dram\" has no capacity");
    ASSERT_CONTAINS(
        sample_refusal(UNIT_DESIGN ACCELERATORS(
                           "a0") "memories = ({ name = 'm[0-1]'; ports = 'a0'; bandwidth = '1GB/s'; });",
                       NULL),
        "is a range");
}

TEST(fast_ports_do_not_make_a_group_of_their_accelerators)
{
    const cluster_list clusters = platform_clusters(sample_platform(LINE(ENDS, ""), NULL), test_arena());
    EACH (cluster, clusters)
        ck_assert(!cluster->is_group || cluster->accelerators.count == 1 || cluster->accelerators.count == 6);
}
