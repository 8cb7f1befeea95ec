/* The platform file: long and short forms, and what is refused. */
#include "tests/sim/platform/sample.h"
#include "tests/support/platform_file.h"

#define FOUR UNIT_DESIGN ACCELERATORS("a[0-3]")
#define RING "fabrics = ({ kind = 'ring'; over = 'a'; bandwidth = '1GB/s'; });\n"

TEST(accelerators_come_first_and_links_have_defaults)
{
    const struct platform *platform = sample_platform(
        "host = 'cpu'; switches = ('s', { name = 't'; forwards = false; });\n" UNIT_DESIGN ACCELERATORS(
            "a") "links = ({ ends = ['a', 's']; bandwidth = '8Gbps'; },\n"
                 "  { ends = ['s', 'cpu']; bandwidth = '1MB/s'; latency = '2us'; class = 'up'; duplex = "
                 "'half'; });",
        NULL);
    ck_assert_str_eq(platform->name, "test");
    ck_assert_int_eq(platform->accelerator_count, 1);
    ck_assert_int_eq(platform_find_node(platform, "a"), 0);
    ck_assert_int_eq(platform_find_node(platform, "cpu"), platform->host);
    ck_assert_int_eq(platform->nodes.items[0].memory_bytes, 1000000000);
    ck_assert(platform->nodes.items[1].forwards && !platform->nodes.items[2].forwards);
    const struct link *links = platform->links.items;
    ASSERT_NEAR(links[0].bytes_per_s, 1e9);
    ck_assert(links[0].latency_s == 0 && !links[0].half_duplex && links[1].half_duplex);
    ck_assert_str_eq(links[0].class_name, "link");
    ck_assert_str_eq(links[1].class_name, "up");
    ASSERT_NEAR(links[1].latency_s, 2e-6);
}

TEST(counts_number_on_from_one_prefix)
{
    const struct platform *platform = sample_platform(
        UNIT_DESIGN "accelerators = ({ name = 'a'; count = 2; memory = 1; design = 'unit'; },\n"
                    "  { name = 'a'; count = 3; memory = 2; design = 'unit'; });\n" RING,
        NULL);
    ck_assert_int_eq(platform->accelerator_count, 5);
    ck_assert_int_eq(platform->nodes.items[platform_find_node(platform, "a1")].memory_bytes, 1);
    ck_assert_int_eq(platform->nodes.items[platform_find_node(platform, "a2")].memory_bytes, 2);
}

TEST(ranges_join_pairwise_or_many_to_one)
{
    const struct platform *platform = sample_platform(
        FOUR "switches = 's'; links = ({ ends = ['a[0-1]', 'a[2-3]']; bandwidth = '1GB/s'; },\n"
             "  { ends = ['s', 'a[2-3]']; bandwidth = '1GB/s'; });",
        NULL);
    ck_assert_int_eq(platform->links.count, 4);
    ck_assert_str_eq(sample_route(platform, "a0", "a1"), "a0 a2 s a3 a1");
}

static const struct {
    const char *keys;
    int members, links, switches;
} fabrics[] = {
    {"kind = 'full';", 5, 10, 0},                      /* 5 x 4 / 2 */
    {"kind = 'full'; group = 6;", 10, 15 + 6 + 10, 1}, /* runs of 6 and 4, and the links to the host */
    {"kind = 'ring';", 1, 0, 0},
    {"kind = 'ring';", 2, 1, 0},
    {"kind = 'ring';", 3, 3, 0},
    {"kind = 'switch';", 7, 7, 1},
    {"kind = 'switch'; group = 2;", 6, 6 + 6, 3 + 1},
};

TEST_LOOP(a_fabric_makes_the_links_of_its_kind, LENGTH(fabrics))
{
    const char *text = arena_printf(
        test_arena(),
        UNIT_DESIGN "accelerators = ({ name = 'a'; count = %d; memory = 1; design = 'unit'; });\n"
                    "fabrics = ({ %s over = 'a'; bandwidth = '1GB/s'; }); %s",
        fabrics[_i].members, fabrics[_i].keys,
        strstr(fabrics[_i].keys, "group")
            ? "host = 'h'; links = ({ ends = ['a', 'h']; bandwidth = '1GB/s'; });"
            : "");
    const struct platform *platform = sample_platform(text, NULL);
    ck_assert_int_eq(platform->links.count, fabrics[_i].links);
    ck_assert_int_eq(platform->nodes.count, fabrics[_i].members + fabrics[_i].switches);
}

TEST(f1_is_two_groups_of_four_behind_a_host)
{
    struct error error = {0};
    const struct platform *f1 = platform_read("platforms/f1.cfg", (name_list){0}, test_arena(), &error);
    ASSERT_OK(f1, error);
    ck_assert_int_eq(f1->accelerator_count, 8);
    ck_assert_int_eq(f1->links.count, 2 * 6 + 8);
    ck_assert_int_eq(f1->nodes.items[7].designs.count, 3);
    ck_assert_str_eq(sample_route(f1, "fpga0", "fpga3"), "fpga0 fpga3");
    ck_assert_str_eq(sample_route(f1, "fpga3", "fpga4"), "fpga3 host fpga4");
    ASSERT_NEAR(platform_route(f1, 0, 3)->bytes_per_s, 8e9 / 8);
    ASSERT_NEAR(platform_route(f1, 3, 4)->bytes_per_s, 2e9 / 8);
    ASSERT_NEAR(platform_route(f1, 3, 4)->latency_s, 2e-6);
}

static const struct {
    const char *text, *says;
} mistakes[] = {
    {FOUR "links = ({ ends = ['a[0-1]', 'a[1,3]']; bandwidth = '1GB/s'; });",
     "test.cfg:2: \"a2\" cannot reach"},
    {FOUR RING "host = 'cpu';", "test.cfg:4: \"cpu\" cannot reach"},
    {FOUR "switches = ['a1'];", "test.cfg:3: the name \"a1\" is already used on line 2"},
    {FOUR "switches = [7];", "test.cfg:3: each of the switches must be a name"},
    {FOUR "host = 'h[0-1]';", "test.cfg:3: a platform has at most one host"},
    {FOUR "links = ({ ends = ['a', 'a1']; bandwidth = '1GB/s'; });",
     "test.cfg:3: a link joins \"a1\" to itself"},
    {FOUR "links = ({ ends = ['a0', 'b1']; bandwidth = '1GB/s'; });", "test.cfg:3: unknown node \"b1\""},
    {FOUR "links = ({ ends = ['a0']; bandwidth = '1GB/s'; });", "test.cfg:3: ends must be two"},
    {FOUR "links = ({ ends = ['a[0-1]', 'a[1-3]']; bandwidth = '1GB/s'; });",
     "test.cfg:3: the ends name 2 and 3"},
    {FOUR "links = ({ ends = ['a0', 'a1']; bandwidth = '1GB/s'; latancy = '1us'; });", "\"latency\""},
    {FOUR "fabrics = ({ kind = 'rign'; over = 'a'; bandwidth = '1GB/s'; });", "test.cfg:3: unknown kind"},
    {FOUR "fabrics = ({ kind = 'ring'; over = ['a', 'a2']; bandwidth = '1GB/s'; });",
     "\"a2\" is listed twice"},
    {FOUR RING "routes = ({ path = ['a0', 'a2']; });", "test.cfg:4: no link joins \"a0\" and \"a2\""},
    {FOUR RING "routes = ({ path = 'a0'; });", "test.cfg:4: the path has no hop"},
    {FOUR RING "routes = ({ path = 'a[0-1]'; }, { path = 'a[1,0]'; });", "is already stated"},
    {UNIT_DESIGN ACCELERATORS("a[0-1999]") "fabrics = ({ kind = 'full'; over = 'a'; bandwidth = '1GB/s'; });",
     "test.cfg:3: the platform has more than 1,048,576 links"},
    {UNIT_DESIGN "accelerators = ();", "test.cfg:2:"},
    {UNIT_DESIGN "accelerators = ({ name = 'a'; memory = 1; });", "test.cfg:2: \"a\" has no design"},
    {UNIT_DESIGN "accelerators = ({ name = 'a'; memory = 1; design = 'unti'; });",
     "test.cfg:2: unknown design"},
    {UNIT_DESIGN "accelerators = ({ name = 'a'; memory = 1; design = 'unit'; designs = 'unit'; });",
     "keep one"},
    {UNIT_DESIGN "accelerators = ({ name = 'a'; memory = 1; design = 'unit'; count = 999999999; });",
     "test.cfg:2: count 999,999,999 is too large"},
    {"designs = ({ name = 'unit'; model = 'systolc'; });" ACCELERATORS("a"), "did you mean \"systolic\""},
    {"designs = ({ name = 'unit'; model = 'winograd'; tile = 2; });" ACCELERATORS("a"),
     "test.cfg:1: a tile of 2"},
    {"designs = ({ name = 'unit'; model = 'winograd'; }, { name = 'unit'; model = 'systolic'; "
     "});" ACCELERATORS("a"),
     "test.cfg:1: two designs"},
};

TEST_LOOP(a_mistake_is_named_with_its_place, LENGTH(mistakes))
{
    ASSERT_CONTAINS(sample_refusal(mistakes[_i].text, NULL), mistakes[_i].says);
}
