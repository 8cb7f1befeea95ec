/* The shipped machines and designs. */
#include "sim/platform/readers/readers.h"
#include "tests/sim/platform/sample.h"
#include "tests/support/platform_file.h"

static const struct platform *shipped(const char *name, const char *override)
{
    struct error error = {0};
    const struct platform *platform =
        platform_read(arena_printf(test_arena(), TEST_ROOT "/platforms/%s.cfg", name),
                      (name_list){&override, override != NULL}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

static const struct {
    const char *name;
    double server_bits_per_s;
} clusters[] = {{"dgx-1", 400e9},     {"dgx-a100", 1600e9}, {"dgx-h100", 3200e9},
                {"dgx-h200", 3200e9}, {"aws-p5", 3200e9},   {"a100-4nic", 800e9}};

static bool stays_on_nvlink(const struct platform *platform, const struct route *route)
{
    for (int hop = 0; hop < route->hop_count; hop++)
        if (strcmp(channel_link(platform, route->channels[hop])->class_name, "nvlink") != 0)
            return false;
    return true;
}

static bool crosses_a_gpu(const struct platform *platform, const struct route *route)
{
    for (int hop = 1; hop < route->hop_count; hop++)
        if (route->nodes[hop] < platform->accelerator_count)
            return true;
    return false;
}

TEST_LOOP(a_cluster_of_any_size_uses_nvlink_within_a_server_and_its_own_nic_beyond, LENGTH(clusters))
{
    ck_assert_int_eq(shipped(clusters[_i].name, NULL)->accelerator_count, 8);
    for (int count = 1; count <= 17; count++) {
        const struct platform *cluster =
            shipped(clusters[_i].name, arena_printf(test_arena(), "gpu.count=%d", count));
        bool sound = cluster->accelerator_count == count && cluster->host == NONE;
        for (int from = 0; from < count; from++)
            for (int to = 0; to < count; to++) {
                const struct route *route = platform_route(cluster, from, to);
                sound &=
                    from / 8 == to / 8 ? stays_on_nvlink(cluster, route) : !crosses_a_gpu(cluster, route);
            }
        ck_assert_msg(sound, "%d GPUs", count);
    }
}

TEST_LOOP(equal_ranks_of_two_servers_get_all_the_bandwidth_of_the_nics, LENGTH(clusters))
{
    const struct platform *cluster = shipped(clusters[_i].name, "gpu.count=24");
    int *flows = NEW_ARRAY(test_arena(), int, platform_channel_count(cluster));
    for (int gpu = 0; gpu < 24; gpu++) {
        const struct route *route = platform_route(cluster, gpu, (gpu + 8) % 24);
        for (int hop = 0; hop < route->hop_count; hop++)
            flows[route->channels[hop]]++;
    }
    double least_bytes_per_s = INFINITY;
    for (int channel = 0; channel < platform_channel_count(cluster); channel++) {
        const struct link *link = channel_link(cluster, channel);
        if (flows[channel] > 0)
            least_bytes_per_s =
                fmin(least_bytes_per_s, link->bytes_per_s / (1 - link->lost_share) / flows[channel]);
    }
    ASSERT_NEAR(8 * least_bytes_per_s, clusters[_i].server_bits_per_s / 8);
}

TEST(each_gpu_of_a_dgx_1_has_six_nvlinks)
{
    const struct platform *server = shipped("dgx-1", NULL);
    double bytes_per_s[8] = {0};
    EACH (link, server->links)
        for (int end = 0; end < 2 && strcmp(link->class_name, "nvlink") == 0; end++)
            bytes_per_s[link->ends[end]] += link->bytes_per_s;
    for (int gpu = 0; gpu < 8; gpu++)
        ASSERT_NEAR(bytes_per_s[gpu], 6 * 25e9);
}

TEST(the_torus_and_the_workstation_follow_their_count)
{
    /* 4 x 8 x 8: the far corner is at (2, 4, 4). */
    ck_assert_int_eq(platform_route(shipped("tpu-torus", "tpu.count=256"), 0, 2 + 4 * 4 + 4 * 32)->hop_count,
                     10);
    ck_assert_str_eq(sample_route(shipped("workstation", "gpu.count=2"), "gpu0", "gpu1"), "gpu0 cpu gpu1");
}

TEST(a_shipped_design_is_supplied_unless_the_file_defines_it)
{
    struct error error = {0};
    struct platform_options options = {.design_folder = TEST_ROOT "/platforms/designs"};
    const char *path =
        test_file("mixed.cfg",
                  "designs = { name = \"h100\"; model = \"roofline\"; peak = \"1TFLOP/s\"; cost = 5; };\n"
                  "accelerators = ({ name = \"x\"; design = \"a100\"; }, { name = \"y\"; design = \"h100\"; "
                  "memory = 7; },\n"
                  "  { name = \"z\"; design = \"a100\"; memory = 9; });\n"
                  "fabrics = { kind = \"full\"; over = [\"x\", \"y\", \"z\"]; bandwidth = \"1GB/s\"; };\n");
    const struct setting *root = platform_translate(path, &options, test_arena(), &error);
    ASSERT_OK(root, error);
    const char *override = "a100.cost=100";
    const struct platform *mixed =
        platform_from_settings(root, (name_list){&override, 1}, test_arena(), &error);
    ASSERT_OK(mixed, error);
    ck_assert_int_eq(mixed->designs.count, 2);
    ck_assert_int_eq(mixed->nodes.items[0].memory_bytes, INT64_C(80) << 30);
    ck_assert_int_eq(mixed->nodes.items[2].memory_bytes, 9);
    ASSERT_NEAR(platform_cost(mixed, NULL), 100.0 + 5 + 100);
    options.gpu = "a100";
    ck_assert(!platform_translate(path, &options, test_arena(), &error));
    ASSERT_CONTAINS(message_of(&error), "names its own designs");
}

TEST(on_simba_the_rate_falls_with_distance)
{
    /* 400 bytes in a round trip of 40 ns a hop. */
    const struct platform *simba = shipped("simba", NULL);
    ASSERT_NEAR(platform_route(simba, 0, 1)->bytes_per_s, 10e9);
    ASSERT_NEAR(platform_route(simba, 0, 35)->bytes_per_s, 1e9);
}

TEST(the_cores_of_set_reach_each_other_over_the_mesh_and_not_the_dram)
{
    const struct platform *set = shipped("set-4x4", NULL);
    ck_assert_int_eq(platform_route(set, 0, 15)->hop_count, 6);
    ASSERT_NEAR(platform_route(set, platform_backing_store(set, 5), 5)->bytes_per_s, 16e9);
}
