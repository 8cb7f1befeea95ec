/* Counts of 0, and how links, routes and grids follow a count that an override changes. */
#include "sim/platform/file/override.h"
#include "tests/sim/platform/sample.h"

#define GROUP(name, count) "{ name = '" name "'; count = " #count "; memory = 1; design = 'unit'; }"
#define MIX(big, small) UNIT_DESIGN "accelerators = (" GROUP("big", big) "," GROUP("small", small) ");\n"
#define RATE "bandwidth = '1GB/s';"
#define SMALL_RING "{ kind = 'ring'; over = 'small'; " RATE " }"
#define GRID(kind, keys)                                                                                  \
    UNIT_DESIGN "accelerators = (" GROUP("a", 16) ");\n"                                                  \
                                                  "fabrics = { kind = '" kind "'; over = 'a'; " keys RATE \
                                                  " };\n"

static const char *notes_of(const struct platform *platform)
{
    return names_join(platform->notes, " ", test_arena());
}

/* Each leaves the ring of the three small ones, and nothing else. */
static const char *const uses_of_an_empty_group[] = {
    "fabrics = { kind = 'ring'; over = ['big', 'small']; " RATE " };",
    "fabrics = " SMALL_RING "; links = ({ ends = ['big', 'small']; " RATE " });",
    "fabrics = " SMALL_RING "; links = ({ ends = ['small[0-1]', 'big[0-1]']; " RATE " });",
    "fabrics = " SMALL_RING "; routes = ({ path = ['small0', 'big0', 'small1']; });",
    "fabrics = (" SMALL_RING ", { kind = 'mesh'; over = 'big'; shape = [2, 2]; " RATE " });",
    "fabrics = (" SMALL_RING ", { kind = 'switch'; name = 'hub'; over = 'big'; " RATE " });"
    "links = ({ ends = ['hub', 'small0']; " RATE " });",
    "fabrics = (" SMALL_RING ", { kind = 'fat-tree'; radix = 4; over = 'big'; " RATE " });"
    "links = ({ ends = ['leaf0', 'small0']; " RATE " });",
    "templates = { over = 'big'; group = 2; switches = 'nic'; links = { ends = ['big', 'nic']; " RATE " }; };"
    "fabrics = { kind = 'ring'; over = ['nic', 'small']; " RATE " };",
};

TEST_LOOP(a_group_of_none_is_absent_with_all_that_hangs_on_it, LENGTH(uses_of_an_empty_group))
{
    const char *uses = uses_of_an_empty_group[_i];
    const struct platform *platforms[] = {
        sample_platform(arena_printf(test_arena(), MIX(0, 3) "%s", uses), NULL),
        sample_platform(arena_printf(test_arena(), MIX(4, 3) "%s", uses), "big.count=0")};
    for (int i = 0; i < LENGTH(platforms); i++) {
        ck_assert_int_eq(platforms[i]->nodes.count, 3);
        ck_assert_int_eq(platforms[i]->links.count, 3);
    }
}
END_TEST

TEST(a_platform_needs_one_accelerator)
{
    ASSERT_CONTAINS(sample_refusal(MIX(0, 0), NULL), ":2: the platform has no accelerator");
    ASSERT_CONTAINS(sample_refusal(MIX(1, 0), "big.count=0"), "--set big.count=0: the platform has no");
}
END_TEST

/* A whole x by y mesh has (x - 1) y + x (y - 1) links. 7 members are rows of 3, 3 and 1, and 10 are rows of
 * 4, 4 and 2. A torus closes each line of three or more. */
static const struct {
    const char *text;
    int count, links;
    const char *shape;
} grids[] = {
    {GRID("mesh", "shape = [4, 4];"), 64, 112, "is 8x8."},
    {GRID("mesh", "shape = [4, 4];"), 8, 10, "is 2x4."},
    {GRID("mesh", "shape = [4, 4];"), 1, 0, "is 1x1."},
    {GRID("mesh", "shape = [4, 4];"), 7, 4 + 4, "is 3x3, and its last places are empty."},
    {GRID("mesh", "shape = [4, 4];"), 10, 7 + 6, "is 4x3, and its last"},
    {GRID("torus", "shape = [4, 4];"), 7, 8 + 2 + 1, "is 3x3, and"},
    {GRID("mesh", "shape = '2x2x4';"), 8, 12, "is 2x2x2."},
    {GRID("mesh", "follows_count = true;"), 7, 8, ""},
};

TEST_LOOP(a_shape_follows_the_count, LENGTH(grids))
{
    const struct platform *platform =
        sample_platform(grids[_i].text, arena_printf(test_arena(), "a.count=%d", grids[_i].count));
    ck_assert_int_eq(platform->links.count, grids[_i].links);
    ASSERT_CONTAINS(notes_of(platform), grids[_i].shape);
}
END_TEST

TEST(a_route_goes_round_the_empty_places)
{
    const struct platform *platform = sample_platform(GRID("mesh", "shape = [4, 4];"), "a.count=7");
    ck_assert_str_eq(sample_route(platform, "a6", "a2"), "a6 a3 a4 a5 a2");
}
END_TEST

static const struct platform *with_two(const char *text, const char *first, const char *second,
                                       struct error *error)
{
    char *quoted = arena_text(test_arena(), text);
    for (char *at = strchr(quoted, '\''); at; at = strchr(at, '\''))
        *at = '"';
    return platform_from_settings(test_settings(quoted), (name_list){(const char *[]){first, second}, 2},
                                  test_arena(), error);
}

TEST(a_shape_stays_where_it_fits_or_is_overridden)
{
    struct error error = {0};
    const struct platform *row =
        with_two(MIX(2, 2) "fabrics = { kind = 'mesh'; over = ['big', 'small']; shape = [4, 1]; " RATE " };",
                 "big.count=1", "small.count=3", &error);
    ASSERT_OK(row, error);
    ck_assert_int_eq(row->links.count, 3);
    ck_assert_ptr_null(with_two(GRID("mesh", "shape = [4, 4];"), "a.count=8", "link.shape=3x3", &error));
    ASSERT_CONTAINS(error_message(&error).text, "9 places for 8 members");
}
END_TEST

#define CORNERS                                           \
    GRID("mesh", "shape = [4, 4];")                       \
    "host = 'cpu'; memories = 'dram';\n"                  \
    "links = ({ ends = ['cpu', 'a[0,15]']; " RATE " },\n" \
    "         { ends = ['a[12,15]', 'dram']; " RATE " });"

TEST(links_to_members_that_are_gone_are_noted_and_no_memory_is_cut_off)
{
    const struct platform *platform = sample_platform(CORNERS, "a.count=4");
    ck_assert_int_eq(platform->links.count, 4 + 1 + 1);
    ck_assert_str_eq(sample_route(platform, "a3", "dram"), "a3 dram");
    ASSERT_CONTAINS(notes_of(platform), "names a15, which the count leaves out");
    ASSERT_CONTAINS(notes_of(platform), "dram would have no link left, so it is linked to a3");
}
END_TEST

TEST(a_name_that_the_file_never_had_is_still_a_mistake)
{
    ASSERT_CONTAINS(
        sample_refusal(GRID("mesh", "") "links = { ends = ['a0', 'a16']; " RATE " };", "a.count=4"),
        "unknown node \"a16\"");
    ASSERT_CONTAINS(sample_refusal(UNIT_DESIGN
                                   "accelerators = { name = 'a'; slots = 2; memory = 1; design = 'unit'; };",
                                   NULL),
                    "slots needs a count");
}
END_TEST

TEST(overridden_settings_read_the_same_once_they_are_saved)
{
    struct error error = {0};
    const struct setting *file = test_settings(
        UNIT_DESIGN "accelerators = { name = \"a\"; count = 16; memory = 1; design = \"unit\"; };"
                    "fabrics = { kind = \"mesh\"; over = \"a\"; shape = [4, 4]; bandwidth = \"1GB/s\"; };"
                    "links = { ends = [\"a0\", \"a15\"]; bandwidth = \"1GB/s\"; };");
    const struct setting *edited =
        overrides_apply(file, (name_list){(const char *[]){"a.count=7"}, 1}, test_arena(), &error);
    ASSERT_OK(edited, error);
    ck_assert_int_eq(sample_platform(setting_format(edited, test_arena()), NULL)->links.count, 8);
}
END_TEST
