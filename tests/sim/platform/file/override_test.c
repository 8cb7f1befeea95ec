/* Overrides of a platform's keys, written TARGET.KEY=VALUE. */
#include "tests/sim/platform/sample.h"

/* Three links in the ring, then three to the host. The design "gpu" shares its name with a prefix. */
static const char machine[] =
    "designs = ({ name = 'gpu'; model = 'roofline'; peak = '2GFLOP/s'; }, { name = 'v1.2'; model = "
    "'systolic'; });\n"
    "accelerators = ({ name = 'gpu'; count = 2; memory = 1; designs = ['gpu', 'v1.2']; },\n"
    "  { name = 'fpga[0-0]'; memory = 1; design = 'gpu'; });\n"
    "host = 'cpu';\n"
    "fabrics = { kind = 'ring'; over = ['gpu', 'fpga']; bandwidth = '1GB/s'; };\n"
    "links = ({ ends = ['gpu', 'cpu']; bandwidth = '1GB/s'; class = 'host'; },\n"
    "  { ends = ['fpga0', 'cpu']; bandwidth = '1GB/s'; });";

TEST(a_class_covers_its_links_and_fabrics_and_no_others)
{
    const struct link *links = sample_platform(machine, "link.bandwidth=16Gbps")->links.items;
    ASSERT_NEAR(links[0].bytes_per_s, 2e9);
    ASSERT_NEAR(links[3].bytes_per_s, 1e9);
    ASSERT_NEAR(links[5].bytes_per_s, 2e9);
    ASSERT_NEAR(sample_platform(machine, "host.latency = 3us")->links.items[3].latency_s, 3e-6);
    ck_assert(sample_platform(machine, "host.duplex=half")->links.items[4].half_duplex);
}

TEST(accelerators_answer_to_their_prefix_or_all_together)
{
    const struct node *nodes = sample_platform(machine, "fpga.memory=2kB")->nodes.items;
    ck_assert(nodes[1].memory_bytes == 1 && nodes[2].memory_bytes == 2000);
    nodes = sample_platform(machine, "accelerators.memory=7")->nodes.items;
    ck_assert(nodes[0].memory_bytes == 7 && nodes[2].memory_bytes == 7);
    nodes = sample_platform(machine, "gpu.design=v1.2")->nodes.items;
    ck_assert(nodes[0].designs.count == 1 && nodes[0].designs.items[0] == 1);
}

TEST(links_follow_a_changed_count)
{
    const struct platform *platform = sample_platform(machine, "gpu.count=5");
    ck_assert_int_eq(platform->accelerator_count, 6);
    ck_assert_int_eq(platform->links.count, 6 + 6);
}

static const char grid_machine[] =
    UNIT_DESIGN "accelerators = ({ name = \"a\"; count = 8; memory = 1; design = \"unit\"; });\n"
                "fabrics = { kind = \"mesh\"; shape = [4, 2]; over = \"a\"; bandwidth = \"1GB/s\"; };";

/* A 4 x 2 mesh has 3 x 2 + 4 links; its torus closes the two long lines. The tree has four leaves and two
 * spines. */
static const struct {
    const char *override;
    int links, switches;
} kind_changes[] = {
    {"link.kind=mesh", 10, 0}, {"link.kind=torus", 12, 0}, {"link.kind=ring", 8, 0},
    {"link.kind=full", 28, 0}, {"link.kind=switch", 8, 1}, {"link.kind=fat-tree", 8 + 4 * 2, 4 + 2},
};

TEST_LOOP(a_fabric_of_another_kind_keeps_the_keys_that_it_has_a_use_for, LENGTH(kind_changes))
{
    const char *texts[] = {"link.switch_cost=7", "link.radix=4", kind_changes[_i].override};
    struct error error = {0};
    const struct platform *platform =
        platform_from_settings(test_settings(grid_machine), (name_list){texts, 3}, test_arena(), &error);
    ASSERT_OK(platform, error);
    ck_assert_int_eq(platform->links.count, kind_changes[_i].links);
    ck_assert_int_eq(platform->nodes.count, 8 + kind_changes[_i].switches);
    for (int i = 8; i < platform->nodes.count; i++)
        ASSERT_NEAR(platform->nodes.items[i].cost, 7.0);
}

TEST(a_design_takes_any_of_its_parameters)
{
    /* 2 x 1000 operations at 4 GFLOP/s; then one cycle at 1 kHz. */
    struct work work = {.kind = WORK_MACS, .macs = 1000, .extents = {1, 1, 1, 1, 1, 1, 1, 1}};
    ASSERT_NEAR(design_time_s(&sample_platform(machine, "gpu.peak=4GFLOP/s")->designs.items[0], &work), 5e-7);
    ASSERT_NEAR(design_time_s(&sample_platform(machine, "v1.2.clock=1kHz")->designs.items[1], &work), 1e-3);
}

TEST(the_last_override_wins_and_the_settings_stay_as_they_were)
{
    const struct setting *root = test_settings(UNIT_DESIGN ACCELERATORS("a"));
    const char *texts[] = {"a.memory=5", "a.memory=6"};
    struct error error = {0};
    const struct platform *changed =
        platform_from_settings(root, (name_list){texts, 2}, test_arena(), &error);
    const struct platform *plain = platform_from_settings(root, (name_list){0}, test_arena(), &error);
    ASSERT_OK(changed && plain, error);
    ck_assert_int_eq(changed->nodes.items[0].memory_bytes, 6);
    ck_assert_int_eq(plain->nodes.items[0].memory_bytes, 1000000000);
}

static const struct {
    const char *override, *says;
} mistakes[] = {
    {"links.bandwidth=1GB/s", "did you mean \"link\""},
    {"link.bandwith=1GB/s", "did you mean \"bandwidth\""},
    {"v1.2.colums=4", "did you mean \"columns\""},
    {"link.bandwidth=25", "unit"},
    {"gpu.count=-1", "count"},
    {"fpga.count=4", "plain prefix"},
    {"gpu.design=none", "unknown design"},
    {"gpu.name=tpu", "cannot be overridden"},
    {"bandwidth=1.5GB/s", "TARGET.KEY=VALUE"},
    {"link.bandwidth", "TARGET.KEY=VALUE"},
};

TEST_LOOP(a_mistake_is_placed_at_the_override, LENGTH(mistakes))
{
    const char *message = sample_refusal(machine, mistakes[_i].override);
    ASSERT_CONTAINS(message, arena_printf(test_arena(), "--set %s: ", mistakes[_i].override));
    ASSERT_CONTAINS(message, mistakes[_i].says);
}
