/* Meshes, fat trees, strides and templates: their sizes, worked by hand, and their routes. */
#include "tests/sim/platform/sample.h"

static const char *machine(int count, const char *rest)
{
    return arena_printf(test_arena(),
                        UNIT_DESIGN
                        "accelerators = ({ name = 'a'; count = %d; memory = 1; design = 'unit'; });\n%s",
                        count, rest);
}

static const char *fabric(int count, const char *keys)
{
    return machine(count,
                   arena_printf(test_arena(), "fabrics = ({ over = 'a'; bandwidth = '1GB/s'; %s });", keys));
}

/* The most flows on one channel when each accelerator sends to the one `shift` further on. */
static int worst_load(const struct platform *platform, int shift)
{
    int *loads = NEW_ARRAY(test_arena(), int, platform_channel_count(platform));
    int worst = 0;
    for (int from = 0; from < platform->accelerator_count; from++) {
        const struct route *route =
            platform_route(platform, from, (from + shift) % platform->accelerator_count);
        for (int hop = 0; hop < route->hop_count; hop++)
            if (++loads[route->channels[hop]] > worst)
                worst++;
    }
    return worst;
}

TEST(every_route_of_a_mesh_goes_along_x_then_y_then_z)
{
    const struct platform *mesh = sample_platform(fabric(24, "kind = 'mesh'; shape = [4, 3, 2];"), NULL);
    ck_assert_int_eq(mesh->links.count, 3 * 6 + 2 * 8 + 1 * 12);
    bool ordered = true;
    for (int pair = 0; pair < 24 * 24; pair++) {
        const int to = pair % 24;
        const struct route *route = platform_route(mesh, pair / 24, to);
        for (int hop = 0; hop < route->hop_count; hop++) {
            int at = route->nodes[hop];
            int step = at % 4 != to % 4     ? (at % 4 < to % 4 ? 1 : -1)
                       : at % 12 != to % 12 ? (at % 12 < to % 12 ? 4 : -4)
                                            : to - at;
            ordered &= route->nodes[hop + 1] == at + step;
        }
    }
    ck_assert(ordered);
}

TEST(a_torus_wraps_the_short_way_and_a_pair_gets_one_link)
{
    const char *text = fabric(25, "kind = 'torus';");
    const struct platform *torus = sample_platform(text, NULL);
    ck_assert_int_eq(torus->links.count, 25 + 25);
    ck_assert_str_eq(sample_route(torus, "a0", "a18"), "a0 a4 a3 a23 a18");
    /* 10 is 2 x 5: five pairs and two rings. 7 is one ring, and 1 has no link. */
    ck_assert_int_eq(sample_platform(text, "a.count=10")->links.count, 5 + 10);
    ck_assert_int_eq(sample_platform(text, "a.count=7")->links.count, 7);
    ck_assert_int_eq(sample_platform(text, "a.count=1")->links.count, 0);
    ck_assert_int_eq(sample_platform(text, "link.shape=25x1")->links.count, 25);
}

TEST(a_full_fat_tree_has_the_textbook_size_and_no_shift_collides)
{
    /* Radix k = 8 (Al-Fares et al.): k^3 / 4 members, 5 k^2 / 4 switches, and k^3 / 4 links a level. */
    const struct platform *tree = sample_platform(fabric(128, "kind = 'fat-tree'; radix = 8;"), NULL);
    ck_assert_int_eq(tree->nodes.count, 128 + 80);
    ck_assert_int_eq(tree->links.count, 128 + 128 + 128);
    /* 127 = 31 x 4 + 3 takes the pod's spine 3, and 31 = 7 x 4 + 3 that spine's core 3. */
    ck_assert_str_eq(sample_route(tree, "a0", "a127"), "a0 leaf0 spine3 core15 spine31 leaf31 a127");
    for (int shift = 1; shift < 128; shift += 3)
        ck_assert_int_eq(worst_load(tree, shift), 1);
}

TEST(oversubscription_is_the_load_of_an_uplink)
{
    /* 12 ports down and 4 up: four leaves, four spines. */
    const struct platform *tree =
        sample_platform(fabric(48, "kind = 'fat-tree'; radix = 16;"), "link.oversubscription=3");
    ck_assert_int_eq(tree->nodes.count, 48 + 4 + 4);
    ck_assert_int_eq(worst_load(tree, 12), 3);
}

TEST(rails_put_equal_ranks_under_one_leaf_and_still_use_every_spine)
{
    /* Eight servers of four; a leaf holds one rank of four servers. */
    const struct platform *tree =
        sample_platform(fabric(32, "kind = 'fat-tree'; radix = 8; rails = 4;"), NULL);
    ck_assert_str_eq(sample_route(tree, "a1", "a13"), "a1 leaf1 a13");
    ck_assert_str_eq(sample_route(tree, "a1", "a21"), "a1 leaf1 spine1 leaf5 a21");
    ck_assert_int_eq(worst_load(tree, 16), 1);
    const struct platform *behind_nics = sample_platform(
        machine(32,
                "fabrics = ({ kind = 'switch'; name = 'nic'; over = 'a'; group = 1; bandwidth = '1GB/s'; },"
                "{ kind = 'fat-tree'; over = 'nic'; radix = 8; rails = 4; bandwidth = '1GB/s'; });"),
        NULL);
    ck_assert_int_eq(worst_load(behind_nics, 16), 1);
}

TEST(a_stride_interleaves_runs_even_in_a_short_block)
{
    const struct platform *rails = sample_platform(
        machine(11, "fabrics = ({ kind = 'switch'; name = 'rail'; over = 'a'; group = 2; stride = 4; "
                    "bandwidth = '1GB/s'; },"
                    "{ kind = 'switch'; name = 'top'; over = 'rail'; bandwidth = '1GB/s'; });"),
        NULL);
    ck_assert_int_eq(rails->nodes.count, 11 + 4 + 3 + 1);
    ck_assert_str_eq(sample_route(rails, "a2", "a6"), "a2 rail2 a6");
    ck_assert_str_eq(sample_route(rails, "a2", "a10"), "a2 rail2 top rail6 a10");
}

#define SERVERS                                                                                             \
    "templates = ({ over = 'a'; group = 4; switches = ('nic[0-1]');\n"                                      \
    "  fabrics = ({ kind = 'switch'; name = 'hub'; over = 'a'; class = 'inner'; bandwidth = '9GB/s'; });\n" \
    "  links = ({ ends = ['a[0,3]', 'nic']; bandwidth = '2GB/s'; }); });\n"                                 \
    "fabrics = ({ kind = 'switch'; name = 'top'; over = 'nic'; bandwidth = '1GB/s'; });"

TEST(a_template_is_repeated_with_its_names_numbered_on)
{
    const struct platform *cluster = sample_platform(machine(10, SERVERS), "inner.bandwidth=7GB/s");
    ck_assert_str_eq(sample_route(cluster, "a5", "a6"), "a5 hub1 a6");
    ck_assert_str_eq(sample_route(cluster, "a7", "a9"), "a7 nic3 top nic4 a8 hub2 a9");
    ASSERT_NEAR(platform_route(cluster, 8, 9)->bytes_per_s, 7e9);
    /* The third server has two members, so no link to its second NIC. */
    ck_assert_int_eq(cluster->links.count, 10 + 5 + 6);
}

TEST(impossible_fabrics_are_refused)
{
    static const char *const cases[][2] = {
        {"kind = 'mesh'; shape = [4, 4];", "the shape has 16 places for 20 members"},
        {"kind = 'mesh'; shape = [-4, -5];", "shape must be"},
        {"kind = 'torus'; shape = '4x';", "shape must be"},
        {"kind = 'torus'; dimensions = 99;", "dimensions is too large"},
        {"kind = 'fat-tree'; radix = 4;", "need 10 leaves, and 3 levels of radix 4 join only 8"},
        {"kind = 'fat-tree'; radix = 6; levels = 2;", "or write levels = 3"},
        {"kind = 'fat-tree'; radix = 8; levels = 4;", "levels must be 2 or 3"},
        {"kind = 'fat-tree'; radix = 8; oversubscription = 8;", "no port up"},
        {"kind = 'fat-tree'; radix = 8; oversubscription = 0.5;", "below 1"},
    };
    for (int i = 0; i < LENGTH(cases); i++)
        ASSERT_CONTAINS(sample_refusal(fabric(20, cases[i][0]), NULL), cases[i][1]);
    ASSERT_CONTAINS(sample_refusal(machine(8, "templates = { over = 'a'; group = 2;\n"
                                              "links = { ends = ['a0', 'a2']; bandwidth = '1GB/s'; }; };"),
                                   NULL),
                    ":4: unknown node \"a2\"");
}
