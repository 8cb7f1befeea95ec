/* Collectives on a platform that describes its library. Times in the comments are in microseconds. */
#include "sim/platform/library.h"

#include "sim/tasks/collectives/script.h"
#include "tests/sim/engine/bench.h"
#include "tests/sim/platform/sample.h"

/* Servers of four. As achieved, 8 GB/s within and 0.5 GB/s through each of two NICs; an edge costs 2 + 1
 * within and 4 + 6 between. */
static const char cluster_text[] = UNIT_DESIGN
    "accelerators = { name = 'a'; count = 4; memory = '1GB'; design = 'unit'; forwards = false; };\n"
    "fabrics = ({ kind = 'switch'; name = 's'; over = 'a'; group = 4; class = 'inner';"
    "             bandwidth = '10GB/s'; latency = '1us'; cost_per_gbps = 1; },"
    "  { kind = 'switch'; name = 'nic'; over = 'a'; group = 2; class = 'bus'; bandwidth = '2GB/s'; },"
    "  { kind = 'switch'; name = 'core'; over = 'nic'; class = 'outer'; bandwidth = '1GB/s'; latency = "
    "'2us'; });\n"
    "collectives = { launch = '7us'; links = ({ class = 'inner'; efficiency = 0.8; step = '1us'; },\n"
    "  { class = 'outer'; efficiency = 0.5; step = '6us'; trees = true; }); };\n";

static const struct {
    const char *override, *algorithm;
    enum collective_kind kind;
    int members, stride;
    int64_t bytes;
    double wanted_us;
} cases[] = {
    /* The launch, 6 steps of 3, and 1.5 x 8 MB at 8 GB/s. */
    {NULL, NULL, COLLECTIVE_ALL_REDUCE, 4, 1, 8000000, 7 + 18 + 1500},
    {NULL, "ring", COLLECTIVE_ALL_REDUCE, 4, 1, 8000000, 7 + 18 + 1500},
    {NULL, NULL, COLLECTIVE_ALL_GATHER, 4, 1, 8000000, 7 + 9 + 750},
    {NULL, NULL, COLLECTIVE_ALL_TO_ALL, 4, 1, 8000000, 7 + 3 + 750},
    {NULL, NULL, COLLECTIVE_ALL_REDUCE, 1, 1, 8000000, 0},

    /* A piece of 2 MB. */
    {"collectives.copy_bandwidth=20GB/s", NULL, COLLECTIVE_ALL_GATHER, 4, 1, 8000000, 766 + 100},
    /* All four pieces would stream for 1,000, and sqrt(10 x 1,000) = 100. */
    {"collectives.inner.ramp=10us", NULL, COLLECTIVE_ALL_GATHER, 4, 1, 8000000, 766 + 100},
    /* 1.25 buffers for the ring's 1.5; at half the rate, the ring is kept. */
    {"collectives.inner.in_switch=1", NULL, COLLECTIVE_ALL_REDUCE, 4, 1, 8000000, 7 + 18 + 1250},
    {"collectives.inner.in_switch=0.5", NULL, COLLECTIVE_ALL_REDUCE, 4, 1, 8000000, 7 + 18 + 1500},
    /* Both NICs carry 7/8 of 4 MB. A lap is 6 x 3 + 2 x 10, of which a piece goes 7/8. */
    {"a.count=8", NULL, COLLECTIVE_ALL_GATHER, 8, 1, 8000000, 7 + 33.25 + 7000},
    /* Twice the bytes, and twice a chain of 3 x 3 and one level of 10. */
    {"a.count=8", NULL, COLLECTIVE_ALL_REDUCE, 8, 1, 8000000, 7 + 38 + 14000},
    /* Two members a server, with a NIC each: two rings, and a chain of one edge. */
    {"a.count=8", NULL, COLLECTIVE_ALL_REDUCE, 4, 2, 8000000, 7 + 26 + 12000},
    /* One member in each of 32 servers: 5 levels up and down, where a ring has 62 steps. */
    {"a.count=128", NULL, COLLECTIVE_ALL_REDUCE, 32, 4, 0, 7 + 100},
    {"a.count=128", NULL, COLLECTIVE_ALL_GATHER, 32, 4, 0, 7 + 310},
};

static struct collective *add_collective(struct task_graph *graph, enum collective_kind kind,
                                         const char *algorithm, int_list places, int64_t bytes)
{
    const struct collective collective = {
        kind, algorithm ? collective_find_algorithm(algorithm, &(struct error){0}) : NULL, places.items,
        places.count, bytes};
    const int task = task_graph_add_task(graph, &(struct task){TASK_COLLECTIVE, .collective = collective});
    return &graph->tasks.items[task].collective;
}

static int_list spaced(int first, int count, int stride)
{
    int_list members = {0};
    for (int i = 0; i < count; i++)
        PUSH(test_arena(), &members, first + i * stride);
    return members;
}

TEST_LOOP(replays_and_estimates_pay_the_costs_of_the_library, LENGTH(cases))
{
    const struct platform *platform = sample_platform(cluster_text, cases[_i].override);
    struct task_graph *graph = bench_graph();
    const struct collective *collective =
        add_collective(graph, cases[_i].kind, cases[_i].algorithm,
                       spaced(0, cases[_i].members, cases[_i].stride), cases[_i].bytes);
    const double wanted_s = cases[_i].wanted_us * 1e-6;
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_STEPS, false).latency_s, wanted_s);
    ASSERT_NEAR(collective_estimate_s(collective, platform, test_arena()), wanted_s);
    struct load *load = load_create(platform, test_arena());
    const double beyond_s = collective_add_load(collective, platform, load, test_arena());
    ASSERT_NEAR(beyond_s + load_drain_s(load), wanted_s);
}

TEST(groups_that_share_a_nic_share_its_rate)
{
    /* Each sends 1 MB each way through the same NICs: 4,000 for both, after two edges and the launch. */
    struct task_graph *graph = bench_graph();
    for (int group = 0; group < 2; group++)
        add_collective(graph, COLLECTIVE_ALL_REDUCE, NULL, spaced(group, 2, 4), 1000000);
    const struct platform *platform = sample_platform(cluster_text, "a.count=8");
    ASSERT_NEAR(bench_replay(graph, platform, DETAIL_STEPS, false).latency_s, 4027e-6);
}

TEST(a_transfer_sees_the_achieved_rate_and_the_price_the_stated_one)
{
    const struct platform *platform = sample_platform(cluster_text, NULL);
    ASSERT_NEAR(platform_route(platform, 0, 1)->bytes_per_s, 8e9);
    ASSERT_NEAR(platform_cost(platform, NULL), 4 * 80.0);
}

TEST(the_algorithm_of_the_library_serves_where_none_is_named_and_it_can)
{
    static const char *const names[] = {"nccl", "rings", "ring", "auto"};
    for (int i = 0; i < LENGTH(names); i++) {
        const struct platform *platform =
            sample_platform(cluster_text, arena_printf(test_arena(), "collectives.algorithm=%s", names[i]));
        ck_assert_str_eq(collective_algorithm_on(&(struct collective){COLLECTIVE_ALL_REDUCE}, platform)->name,
                         names[i]);
    }
    const struct platform *platform = sample_platform(cluster_text, NULL);
    ck_assert_str_eq(collective_algorithm_on(&(struct collective){COLLECTIVE_BARRIER}, platform)->name,
                     "tree");
}

TEST(a_wrong_library_is_refused)
{
    static const char *const refusals[][2] = {
        {"collectives.lanch=1us", "launch"},
        {"collectives.launch=2e6s", "at most 1e+06s"},
        {"collectives.algorithm=tree", "nccl"},
        {"collectives.inner.efficiency=80", "a share from"},
        {"collectives.inner.efficiency=0", "a share from"},
        {"collectives.inner.in_switch=2", "a share from"},
        {"collectives.inner.class=outer", "listed twice"},
        {"collectives.inner.class=iner", "no link has the class"},
        {"collectives.iner.step=1us", "collectives.inner"},
    };
    for (int i = 0; i < LENGTH(refusals); i++)
        ASSERT_CONTAINS(sample_refusal(cluster_text, refusals[i][0]), refusals[i][1]);
}
