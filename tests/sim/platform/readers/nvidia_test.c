/* The output of nvidia-smi topo -m. */
#include "sim/platform/readers/readers.h"
#include "tests/sim/platform/sample.h"

/* Goes by way of our own format, as a file that `describe -o` wrote would. */
static const struct platform *try_matrix(const char *text, const char *gpu, struct error *error)
{
    const struct platform_options options = {gpu, TEST_ROOT "/platforms/designs"};
    const struct setting *root =
        platform_translate(test_file("topo.txt", text), &options, test_arena(), error);
    return root ? platform_from_settings(test_settings(setting_format(root, test_arena())), (name_list){0},
                                         test_arena(), error)
                : NULL;
}

static const struct platform *read_matrix(const char *text, const char *gpu)
{
    struct error error = {0};
    const struct platform *platform = try_matrix(text, gpu, &error);
    ASSERT_OK(platform, error);
    return platform;
}

TEST(bonds_beyond_the_chips_links_mean_an_nvswitch)
{
    /* An A100 has 12 links: two bonds of 6 are cables, and two of 12 cannot be. */
    const struct platform *direct = read_matrix("GPU0 X NV6 NV6\nGPU1 NV6 X NV6\nGPU2 NV6 NV6 X\n", "a100");
    ck_assert_str_eq(sample_route(direct, "gpu0", "gpu2"), "gpu0 gpu2");
    ASSERT_NEAR(platform_route(direct, 0, 2)->bytes_per_s, 6 * 25e9);
    const struct platform *switched =
        read_matrix("GPU0 X NV12 NV12\nGPU1 NV12 X NV12\nGPU2 NV12 NV12 X\n", "A100");
    ck_assert_str_eq(sample_route(switched, "gpu0", "gpu2"), "gpu0 nvswitch0 gpu2");
    ASSERT_NEAR(platform_route(switched, 0, 2)->bytes_per_s, 12 * 25e9);
    ck_assert(!switched->nodes.items[0].forwards);
}

TEST(gpus_forward_where_nvlink_needs_a_third)
{
    const struct platform *line = read_matrix("GPU0 X NV2 SYS\nGPU1 NV2 X NV1\nGPU2 SYS NV1 X\n", "v100");
    ck_assert_str_eq(sample_route(line, "gpu0", "gpu2"), "gpu0 gpu1 gpu2");
}

TEST(distances_make_a_pcie_tree)
{
    const struct platform *server =
        read_matrix("GPU0 X PIX PXB PHB NODE SYS\nGPU1 PIX X PXB PHB NODE SYS\n"
                    "GPU2 PXB PXB X PHB NODE SYS\nGPU3 PHB PHB PHB X NODE SYS\n"
                    "GPU4 NODE NODE NODE NODE X SYS\nGPU5 SYS SYS SYS SYS SYS X\n",
                    "rtx4090");
    ck_assert_str_eq(sample_route(server, "gpu0", "gpu1"), "gpu0 pix0 gpu1");
    ck_assert_str_eq(sample_route(server, "gpu0", "gpu5"), "gpu0 pix0 pxb0 phb0 numa0 sys0 gpu5");
    ASSERT_NEAR(platform_route(server, 0, 5)->bytes_per_s, 32e9);
}

TEST(a_nic_places_gpus_whose_distance_nvlink_hides_however_it_is_pasted)
{
    static const char *const pastes[] = {
        "me@box:~$ nvidia-smi topo -m\r\n\t\x1b[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tGPU NUMA "
        "ID\x1b[0m\r\n"
        "GPU0\t X \tNV4\tSYS\tPIX\t0-7,16-23\t\tN/A\r\nGPU1\tNV4\t X \tSYS\tPIX\t0-7,16-23\t\tN/A\r\n"
        "GPU2\tSYS\tSYS\t X \tSYS\t8-15\t\tN/A\r\nNIC0\tPIX\tPIX\tSYS\t X \r\n\r\nLegend:\r\n  X    = "
        "Self\r\n"
        "  SYS  = far\r\nNIC Legend:\r\n  NIC0: mlx5_0\r\nme@box:~$ ",
        "```\n| | [4mGPU0 | GPU1 | GPU2 | mlx5_0 |\n|---|---|\n| gpu0 | x | nv4 | soc | pix |\n"
        "| GPU1 | NV4 | X | SOC | PIX |\n| GPU2 |\xc2\xa0SOC | SOC | X | SOC |\n```",
    };
    for (int i = 0; i < LENGTH(pastes); i++) {
        const struct platform *server = read_matrix(pastes[i], "a100");
        ck_assert_int_eq(server->accelerator_count, 3);
        ck_assert_str_eq(sample_route(server, "gpu1", "gpu2"), "gpu1 pix0 sys0 gpu2");
        ck_assert_str_eq(sample_route(server, "gpu1", "nic0"), "gpu1 pix0 nic0");
    }
    ck_assert_int_eq(read_matrix("\tGPU0\tCPU Affinity\nGPU0\t X \t0-7\n", "h100")->accelerator_count, 1);
}

TEST(a_broken_matrix_or_a_wrong_gpu_is_refused)
{
    static const char *const cases[][3] = {
        {"GPU0 X SYS\nGPU1 SYS X\n", NULL, "add --gpu"},
        {"GPU0 X SYS\nGPU1 SYS X\n", "a10", "did you mean \"a100\""},
        {"GPU0 X SYS\nGPU1 SYS X\n", "tpu-v4", "states no pcie_bandwidth"},
        {"GPU0 X NV12\nGPU1 NV12 X\n", "v100", ":1: this needs 12 NVLinks on a GPU, and v100 has 6"},
        {"GPU0 X NV1\nGPU1 NV1 X\n", "rtx4090", "rtx4090 has 0"},
        {"GPU0 X SYS\nGPU1 PIX X\n", "a100", ":2: GPU1 has PIX for cell 1"},
        {"GPU0 X OK\nGPU1 SYS X\n", "a100", ":1: GPU0 has \"OK\" for cell 2 of 2"},
        {"GPU0 X OK\nGPU1 OK X\n", "a100", "\"OK\""},
        {"GPU0 GPU1\nGPU0 X SYS\n", "a100", ":2: the matrix stops after GPU0"},
        {"GPU0 X SYS\n", "a100", "the matrix stops after"},
        {"GPU0 X SYS\nGPU1 SYS\n", "a100", ":2: GPU1 stops at cell 1"},
        {"GPU0 X\nGPU0 X\n", "a100", ":2: GPU0 is row 2"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct error error = {0};
        ck_assert_msg(!try_matrix(cases[i][0], cases[i][1], &error), "accepted: %s", cases[i][0]);
        ASSERT_CONTAINS(message_of(&error), cases[i][2]);
    }
}
