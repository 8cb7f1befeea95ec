/* ASTRA-sim's network files. */
#include "tests/sim/platform/sample.h"
#include "tests/support/platform_file.h"

static struct platform *try_network(const char *text, struct error *error)
{
    return platform_read(test_file("network.yml", text), (name_list){0}, test_arena(), error);
}

TEST(bandwidth_is_binary_and_latency_is_in_nanoseconds)
{
    struct error error = {0};
    const struct platform *ring = try_network(
        "# a ring\ntopology: [ Ring ]\nnpus_count: [ 8 ]\nbandwidth: [ 50.0 ]  # GB/s\nlatency: [ 500 ]",
        &error);
    ASSERT_OK(ring, error);
    ck_assert_int_eq(ring->accelerator_count, 8);
    ck_assert_int_eq(ring->links.count, 8);
    ASSERT_NEAR(ring->links.items[0].bytes_per_s, 50.0 * 1024 * 1024 * 1024);
    ASSERT_NEAR(ring->links.items[0].latency_s, 500e-9);
    ck_assert_str_eq(sample_route(ring, "npu7", "npu1"), "npu7 npu0 npu1");
}

TEST(the_first_dimension_changes_fastest)
{
    struct error error = {0};
    const struct platform *cube =
        try_network("topology:\n- Ring\n- fullyconnected\n- Switch\n"
                    "npus_count: [4, 3, 2]\nbandwidth: [4, 2, 1]\nlatency: [1, 2, 3]\n",
                    &error);
    ASSERT_OK(cube, error);
    /* 6 rings of 4 links, 8 triangles, and 12 switches of 2 links. */
    ck_assert_int_eq(cube->accelerator_count, 24);
    ck_assert_int_eq(cube->links.count, 24 + 24 + 24);
    ck_assert_str_eq(sample_route(cube, "npu4", "npu7"), "npu4 npu7");
    ck_assert_str_eq(sample_route(cube, "npu13", "npu21"), "npu13 npu21");
    ck_assert_str_eq(sample_route(cube, "npu5", "npu17"), "npu5 switch5 npu17");
    ASSERT_NEAR(platform_route(cube, 13, 21)->latency_s, 2e-9);
    ASSERT_NEAR(platform_route(cube, 5, 17)->latency_s, 6e-9);
}

TEST(a_bad_network_is_refused_at_its_line)
{
#define TAIL "bandwidth: [1]\nlatency: [1]\n"
    static const char *const cases[][2] = {
        {"topology: [Rnig]\nnpus_count: [4]\n" TAIL, ":1: unknown topology \"Rnig\"; did you mean \"Ring\""},
        {"topology: [Ring]\nnpus_count: [4, 2]\n" TAIL, ":2: npus_count lists 2 and topology 1"},
        {"topology: [Ring]\nnpus_count: [2.5]\n" TAIL, ":2: npus_count cannot be \"2.5\""},
        {"topology: [Ring]\nnpus_count: [1e30]\n" TAIL, ":2: npus_count makes more than"},
        {"topology: [Ring]\nnpus_count: [[4]]\n" TAIL, ":2: npus_count must list plain values"},
        {"topology: [Ring]\nnpu_count: [4]\n" TAIL, ":2: unknown key \"npu_count\""},
        {"topology: [Ring]\nnpus_count: [4]\nbandwidth: [1e40]\nlatency: [1]\n",
         ":3: bandwidth is too large"},
        {"topology: [Ring]\nnpus_count: [4]\nbandwidth: [1]\nlatency: [1e40]\n", ":4: latency is too large"},
        {"topology: [Ring]\ntopology: [Ring]\n", ":2: topology is given twice"},
        {"topology: [Ring]\n" TAIL, "npus_count is missing"},
        {"topology: [Ring\n", "not valid YAML"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error = {0};
        ck_assert(!try_network(cases[i][0], &error));
        ASSERT_CONTAINS(message_of(&error), cases[i][1]);
    }
}
