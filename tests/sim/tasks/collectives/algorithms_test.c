/* The algorithms beyond the ring and the direct one, against closed forms. Times are in the comments' units:
 * a is a route's latency and T the time of the whole buffer on it. */
#include "sim/tasks/collectives/groups.h"
#include "sim/tasks/json.h"
#include "tests/sim/engine/bench.h"

static const int member_counts[] = {1, 2, 3, 5, 6, 7, 12};
static const char *const names[] = {"tree", "halving-doubling", "hierarchical", "rings", "auto"};

#define MIB (INT64_C(1) << 20)

static const struct platform *machine(int accelerators, const char *rest)
{
    const char *text = arena_printf(
        test_arena(),
        "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
        "accelerators = ({ name = \"a\"; count = %d; memory = \"1GB\"; design = \"unit\"; });\n%s\n",
        accelerators, rest);
    struct error error = {0};
    const struct platform *platform =
        platform_from_settings(test_settings(text), (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

/* Links of 1 GB/s and 10 us. */
static const struct platform *mesh(int accelerators, const char *kind)
{
    return machine(
        accelerators,
        arena_printf(
            test_arena(),
            "fabrics = ({ kind = \"%s\"; over = \"a\"; bandwidth = \"1GB/s\"; latency = \"10us\"; });",
            kind));
}

/* Servers with a switch each, and a NIC for each accelerator. No latency. */
static const struct platform *servers(int accelerators, int size, const char *inner, const char *nic)
{
    return machine(accelerators,
                   arena_printf(test_arena(),
                                "fabrics = ({ kind = \"switch\"; name = \"server\"; over = \"a\"; group = "
                                "%d; bandwidth = \"%s\"; },"
                                "{ kind = \"switch\"; name = \"net\"; over = \"a\"; bandwidth = \"%s\"; });",
                                size, inner, nic));
}

static struct task_graph *graph_of_one(enum collective_kind kind, const char *algorithm, int members,
                                       int64_t bytes)
{
    struct task_graph *graph = bench_graph();
    bench_collective(graph, kind, algorithm, 0, members, bytes);
    return graph;
}

static const struct collective *collective_of(const struct task_graph *graph)
{
    return &graph->tasks.items[0].collective;
}

static void assert_replays_take(const struct task_graph *graph, const struct platform *platform,
                                double wanted_s)
{
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_STEPS, false).latency_s, wanted_s);
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_FOLDED, false).latency_s, wanted_s);
}

static void assert_takes(const struct task_graph *graph, const struct platform *platform, double wanted_s)
{
    assert_replays_take(graph, platform, wanted_s);
    ASSERT_NEAR(collective_estimate_s(collective_of(graph), platform, test_arena()), wanted_s);
}

static int log2_down(int n)
{
    return (int)floor(log2(n));
}

TEST_LOOP(tree_pipelines_chunks_over_its_depth, LENGTH(member_counts))
{
    /* With a link for each edge, the first of c chunks takes h hops and each other one more. */
    const int n = member_counts[_i];
    const struct platform *platform = mesh(12, "full");
    const double hop_s = 10e-6 + MIB / 1e9;
    for (int chunks = 1; chunks <= 5; chunks += 4) {
        const int rest = n > 1 ? chunks - 1 : 0;
        assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "tree", n, chunks * MIB), platform,
                     (2 * log2_down(n) + rest) * hop_s);
        assert_takes(graph_of_one(COLLECTIVE_BROADCAST, "tree", n, chunks * MIB), platform,
                     (log2_down(n) + rest) * hop_s);
    }
}

TEST_LOOP(halving_doubling_takes_two_logarithms_and_two_steps_for_extra_members, LENGTH(member_counts))
{
    /* p peers take log p steps each way, of T/2, T/4, ... T/p. Extra members add a + T at each end. */
    const int n = member_counts[_i];
    const int p = 1 << log2_down(n);
    const double wanted_s =
        2 * (log2_down(n) * 10e-6 + 8e-3 * (p - 1) / p) + (n > p ? 2 * (10e-6 + 8e-3) : 0);
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "halving-doubling", n, 8000000),
                 bench_star(12, "1GB/s", "5us"), wanted_s);
}

TEST(halving_and_doubling_alone_carry_the_pieces_of_extra_members)
{
    /* On 8, pieces of 1 MB: 4 + 2 + 1 either way. On 3, a1 is the extra member of a0. Scattering, it hands
     * over 3 MB, a2 sends a0 2 MB and a1 gets 1 MB. Gathering, it hands over 1, a0 sends a2 2, and a1 gets
     * 2. */
    const struct platform *platform = mesh(8, "full");
    assert_takes(graph_of_one(COLLECTIVE_REDUCE_SCATTER, "halving-doubling", 8, 8000000), platform,
                 30e-6 + 7e-3);
    assert_takes(graph_of_one(COLLECTIVE_ALL_GATHER, "halving-doubling", 8, 8000000), platform, 30e-6 + 7e-3);
    assert_takes(graph_of_one(COLLECTIVE_REDUCE_SCATTER, "halving-doubling", 3, 3000000), platform,
                 30e-6 + 6e-3);
    /* a1's result needs only a2's 1 MB, so it leaves while a0's 2 MB are still on their way to a2. */
    assert_replays_take(graph_of_one(COLLECTIVE_ALL_GATHER, "halving-doubling", 3, 3000000), platform,
                        30e-6 + 4e-3);
}

TEST_LOOP(hierarchical_hides_all_but_one_chunk_of_the_inner_phases, 3)
{
    /* Three servers of four, and c chunks of 12 MiB. A chunk's inner phase sends 9 MiB at 10 GB/s. A segment
     * has 3 MiB, of which each half of its ring sends 2 MiB at 1 GB/s. */
    const enum collective_kind kind = (enum collective_kind)_i;
    const struct platform *platform = servers(12, 4, "10GB/s", "1GB/s");
    const int halves = kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    for (int chunks = 1; chunks <= 8; chunks *= 2)
        assert_takes(graph_of_one(kind, "hierarchical", 12, 12 * MIB * chunks), platform,
                     halves * (9 * MIB / 10e9 + chunks * 2.0 * MIB / 1e9));
}

TEST(hierarchical_joins_groups_of_six_and_four)
{
    /* Each of the four sends and receives a quarter of 2.4 MB through its NIC, half in each of two steps. The
     * inner links take no time to speak of. */
    const struct platform *platform = servers(10, 6, "1000000000000GB/s", "1GB/s");
    const struct task_graph *graph = graph_of_one(COLLECTIVE_ALL_REDUCE, "hierarchical", 10, 2400000);
    for (enum detail detail = DETAIL_STEPS; detail <= DETAIL_FOLDED; detail++) {
        const struct timeline timeline = bench_replay(graph, platform, detail, false);
        ck_assert_double_eq_tol(timeline.latency_s, 0.6e-3, 1e-9);
        for (int member = 0; member < 10; member++) {
            const int nic = platform_route(platform, member, member < 6 ? 6 : 0)->channels[0];
            ck_assert_int_eq(timeline.channels[nic].bytes, member < 6 ? 400000 : 600000);
        }
    }
    /* Scattering, the four end with 4/10 of the buffer and so receive that much: 0.24 MB each. */
    const struct timeline scatter = bench_replay(
        graph_of_one(COLLECTIVE_REDUCE_SCATTER, "hierarchical", 10, 2400000), platform, DETAIL_STEPS, true);
    ck_assert_int_eq(scatter.channels[platform_route(platform, 0, 9)->channels[1]].bytes, 240000);
}

TEST(groups_come_from_routes_and_not_from_the_order_of_members)
{
    const int members[] = {0, 4, 8, 5, 1, 6};
    const group_list groups = groups_find(&(struct collective){.members = members, .member_count = 6},
                                          servers(12, 4, "10GB/s", "1GB/s"), test_arena());
    ck_assert_int_eq(groups.count, 3);
    ck_assert(int_lists_equal(groups.items[0], (int_list){(int[]){0, 4}, 2}));
    ck_assert(int_lists_equal(groups.items[1], (int_list){(int[]){1, 3, 5}, 3}));
    ck_assert(int_lists_equal(groups.items[2], (int_list){(int[]){2}, 1}));
}

/* Two switches of three accelerators at 1 GB/s, and a link between them. */
static const struct platform *two_leaves(const char *uplink)
{
    return machine(6, arena_printf(test_arena(),
                                   "fabrics = ({ kind = \"switch\"; name = \"leaf\"; over = \"a\"; group = "
                                   "3; bandwidth = \"1GB/s\"; },"
                                   "{ kind = \"full\"; over = \"leaf\"; bandwidth = \"%s\"; });",
                                   uplink));
}

TEST(equal_links_are_grouped_by_hops)
{
    const struct task_graph *graph = graph_of_one(COLLECTIVE_ALL_GATHER, "rings", 6, 6000000);
    ck_assert_int_eq(groups_find(collective_of(graph), two_leaves("1GB/s"), test_arena()).count, 2);
}

TEST(one_narrow_uplink_gets_one_ring)
{
    /* Five steps of 1 MB at 0.5 GB/s. */
    const struct task_graph *graph = graph_of_one(COLLECTIVE_ALL_GATHER, "rings", 6, 6000000);
    const struct platform *platform = two_leaves("500MB/s");
    ck_assert_int_eq(collective_script(collective_of(graph), platform, test_arena()).streams.count, 6);
    assert_takes(graph, platform, 10e-3);
}

TEST(rings_take_a_double_link_twice)
{
    /* A square with sides of 2, 1, 2 and 1 GB/s and diagonals of 1 GB/s has room for four rings: 0123 and
     * 0132, each both ways. Each takes three steps of 1 MB. */
    const struct platform *platform =
        machine(4, "links = ({ ends = [\"a[0,2]\", \"a[1,3]\"]; bandwidth = \"2GB/s\"; },"
                   "{ ends = [\"a0\", \"a[2-3]\"]; bandwidth = \"1GB/s\"; },"
                   "{ ends = [\"a1\", \"a[2-3]\"]; bandwidth = \"1GB/s\"; });");
    assert_takes(graph_of_one(COLLECTIVE_ALL_GATHER, "rings", 4, 16000000), platform, 3e-3);
}

TEST(eight_rings_use_the_eight_nics_of_a_server)
{
    /* One ring sends 2 x 31/32 x 4 GiB through one NIC of 25 GB/s: 332.9 ms. Eight take an eighth: 41.6
     * ms. */
    const struct platform *platform = servers(32, 8, "300GB/s", "200Gbps");
    const double one_ring_s = 2 * 31.0 / 32 * 4096 * MIB / 25e9;
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "ring", 32, 4096 * MIB), platform, one_ring_s);
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "rings", 32, 4096 * MIB), platform, one_ring_s / 8);
}

TEST_LOOP(rings_are_as_many_as_the_smallest_group_has_nics, 5)
{
    /* Members, those of a full server, and rings. Each ring takes n - 1 steps of T/n over its share. */
    static const int cases[][3] = {{12, 4, 4}, {6, 2, 2}, {10, 6, 4}, {7, 4, 3}, {5, 4, 1}};
    const int n = cases[_i][0];
    assert_takes(graph_of_one(COLLECTIVE_REDUCE_SCATTER, "rings", n, n * INT64_C(12000000)),
                 servers(n, cases[_i][1], "100GB/s", "1GB/s"), (n - 1) * 12e-3 / cases[_i][2]);
}

TEST_LOOP(rings_on_a_mesh_share_no_link, 8)
{
    /* A full mesh of n has n - 1 rings with no link in common, but for 4 and 6, which have n - 2. A ring of
     * links has its two directions. */
    static const struct {
        const char *kind;
        int members, rings;
    } cases[] = {{"full", 2, 1}, {"full", 3, 2}, {"full", 5, 4},  {"full", 6, 4},
                 {"full", 7, 6}, {"full", 8, 7}, {"ring", 12, 2}, {"ring", 70, 2}};
    const int n = cases[_i].members;
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "rings", n, INT64_C(1000000) * n * cases[_i].rings),
                 mesh(n, cases[_i].kind), 2 * (n - 1) * (10e-6 + 1e-3));
}

TEST_LOOP(one_switch_leaves_hierarchical_and_rings_a_plain_ring, LENGTH(member_counts))
{
    const int n = member_counts[_i];
    const struct platform *platform = bench_star(12, "1GB/s", "5us");
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "hierarchical", n, n * INT64_C(1000000)), platform,
                 2 * (n - 1) * 1.01e-3);
    assert_takes(graph_of_one(COLLECTIVE_ALL_GATHER, "rings", n, n * INT64_C(1000000)), platform,
                 (n - 1) * 1.01e-3);
}

static void check_bytes(const struct task_graph *graph, const struct platform *platform)
{
    /* The buffer goes n - 1 times a phase. An extra member in a reduce-scatter also gets back its piece. */
    const struct collective *collective = collective_of(graph);
    const int n = collective->member_count;
    int64_t wanted = collective->bytes * (n - 1) * (collective->kind == COLLECTIVE_ALL_REDUCE ? 2 : 1);
    const struct collective_algorithm *algorithm = collective->algorithm->describe == describe_auto
                                                       ? collective_choose(collective, platform)
                                                       : collective->algorithm;
    if (algorithm->describe == describe_halving_doubling && collective->kind == COLLECTIVE_REDUCE_SCATTER)
        for (int extra = 1; extra < 2 * (n - (1 << log2_down(n))); extra += 2)
            wanted += collective->bytes / n + (extra < collective->bytes % n);
    for (enum detail detail = DETAIL_STEPS; detail <= DETAIL_FOLDED; detail++) {
        const struct timeline timeline = bench_replay(graph, platform, detail, true);
        int64_t carried = 0;
        for (int channel = 0; channel < platform_channel_count(platform); channel++)
            carried += timeline.channels[channel].bytes;
        ck_assert_int_eq(timeline.traffic_bytes, wanted);
        ck_assert_int_eq(carried, 2 * wanted); /* every route has two hops */
    }
}

TEST_LOOP(every_algorithm_conserves_bytes, LENGTH(names))
{
    const struct platform *platform = servers(12, 5, "10GB/s", "1GB/s");
    const int64_t sizes[] = {0, 1, 11, (INT64_C(1) << 32) + 1, INT64_C(1) << 50};
    for (enum collective_kind kind = 0; kind <= COLLECTIVE_BROADCAST; kind++) {
        for (int i = 0; i < LENGTH(member_counts) * LENGTH(sizes); i++) {
            const struct task_graph *graph =
                graph_of_one(kind, names[_i], member_counts[i / LENGTH(sizes)], sizes[i % LENGTH(sizes)]);
            if (collective_check(collective_of(graph), &(struct error){0}))
                check_bytes(graph, platform);
            else
                ck_assert_int_ne(kind, COLLECTIVE_ALL_REDUCE);
        }
    }
}

TEST(auto_takes_the_lowest_estimate)
{
    /* On one switch, direct has the ring's bytes and 2 latencies for its 10. */
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "auto", 6, 6000000), bench_star(6, "1GB/s", "5us"),
                 20e-6 + 10e-3);
    /* On 4 servers of 8, hierarchical sends 2 x 3/4 x 512 MiB a NIC, and one chunk of 8 shows its two inner
     * phases of 7/8 x 512 MiB: 35.3 ms, where rings take 41.6. */
    assert_takes(graph_of_one(COLLECTIVE_ALL_REDUCE, "auto", 32, 4096 * MIB),
                 servers(32, 8, "300GB/s", "200Gbps"), 768 * MIB / 25e9 + 2.0 * 448 * MIB / 300e9);
}

TEST(auto_has_the_limits_of_the_usual_algorithm)
{
    struct error error = {0};
    ASSERT_OK(collective_check(collective_of(graph_of_one(COLLECTIVE_ALL_REDUCE, "auto", 2000, 1)), &error),
              error);
    ck_assert(!collective_check(collective_of(graph_of_one(COLLECTIVE_ALL_TO_ALL, "auto", 2000, 1)), &error));
    ASSERT_CONTAINS(message_of(&error), "up to 1024 members");
}

TEST_LOOP(algorithm_is_written_back_by_its_name, LENGTH(names))
{
    const struct platform *platform = bench_pair();
    struct error error = {0};
    ASSERT_OK(task_graph_write(graph_of_one(COLLECTIVE_ALL_REDUCE, names[_i], 2, 8), platform,
                               test_path("g.json"), &error),
              error);
    const struct task_graph *graph = task_graph_read(test_path("g.json"), platform, test_arena(), &error);
    ASSERT_OK(graph, error);
    ck_assert_str_eq(collective_of(graph)->algorithm->name, names[_i]);
}

TEST_LOOP(script_for_16384_members_has_a_few_streams_for_each, 4)
{
    /* An edge up and down; 14 swaps each way; three phases of one chunk; eight rings. */
    const int wanted[] = {2 * 16383, 28 * 16384, 3 * 16384, 8 * 16384};
    const struct script script =
        collective_script(collective_of(graph_of_one(COLLECTIVE_ALL_REDUCE, names[_i], 16384, 4096 * MIB)),
                          servers(16384, 8, "300GB/s", "200Gbps"), test_arena());
    ck_assert_int_eq(script.streams.count, wanted[_i]);
    ck_assert_int_le(script.waits.count, 2 * (int64_t)wanted[_i]);
}

TEST(a_reduce_flows_one_way_by_any_algorithm)
{
    /* 1 MB from each of two members shares the root's port: one latency and 2 ms. */
    const struct platform *platform = bench_star(3, "1GB/s", "5us");
    assert_takes(graph_of_one(COLLECTIVE_REDUCE, "direct", 3, 1000000), platform, 2010e-6);
    assert_takes(graph_of_one(COLLECTIVE_REDUCE, "tree", 3, 1000000), platform, 2010e-6);
}
END_TEST

TEST(a_barrier_needs_no_bytes_and_takes_the_latencies_of_a_tree)
{
    /* Four members make two levels: two latencies up and two down. */
    const struct platform *platform = bench_star(4, "1GB/s", "5us");
    assert_takes(
        bench_read(platform,
                   "{'tasks': [{'name': 'b', 'collective': 'barrier', 'over': ['a0', 'a1', 'a2', 'a3']}]}"),
        platform, 40e-6);
}
END_TEST
