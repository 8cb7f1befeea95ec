/* The choice of SimGrid's update, and the whole update with its covered links, against the plain replay. */
#include "tests/sim/engine/bench.h"

enum { RANKS = 48 };

/* A ring whose first quarter has links that are twice as wide. */
static const struct platform *ring_with(const char *latency)
{
    const char *links = "";
    for (int i = 0; i < RANKS; i++) {
        links = arena_printf(test_arena(),
                             "%s%s{ ends = [\"a%d\", \"a%d\"]; bandwidth = \"%dGB/s\"; latency = \"%s\"; }",
                             links, i > 0 ? "," : "", i, (i + 1) % RANKS, i < RANKS / 4 ? 2 : 1, latency);
    }
    return bench_platform(RANKS, arena_printf(test_arena(), "links = (%s);", links));
}

/* Each rank sends five times at once, some way round the ring, in each of a few rounds. Round sizes make
 * ties, which the receivers' work then shows. Returns a task that ends after all. */
static int add_sends(struct task_graph *graph, struct random *random, int grain)
{
    enum { ROUNDS = 5, CHAINS = 5 * RANKS };
    for (int round = 0; round < ROUNDS; round++) {
        for (int chain = 0; chain < CHAINS; chain++) {
            const int to = (chain + random_between(random, 6, RANKS / 3)) % RANKS;
            const int send =
                bench_transfer(graph, chain % RANKS, to,
                               (int64_t)grain * random_between(random, 100000 / grain, 800000 / grain));
            task_graph_depend(graph, send, bench_compute(graph, to, 1e-4 * random_between(random, 1, 3)), 0);
            if (round > 0)
                task_graph_depend(graph, send + 1 - 2 * CHAINS, send, 0);
        }
    }
    const int end = task_graph_add_task(graph, &(struct task){TASK_JOIN});
    for (int task = 0; task < end; task++)
        task_graph_depend(graph, task, end, 0);
    return end;
}

static bool updates_whole(const struct task_graph *graph, const struct platform *platform)
{
    return bench_assert_exact(graph, graph, platform, (struct replay_options){.keep_runs = true})
        .shortcuts.updated_whole;
}

TEST_LOOP(connected_flows_are_updated_whole, 4)
{
    struct random random = random_seeded((uint64_t)_i);
    struct task_graph *graph = bench_graph();
    add_sends(graph, &random, _i % 2 ? 100000 : 1);
    ck_assert(updates_whole(graph, ring_with("1us")));
}

TEST(flows_without_latency_are_not)
{
    struct random random = random_seeded(1);
    struct task_graph *graph = bench_graph();
    add_sends(graph, &random, 1);
    ck_assert(!updates_whole(graph, ring_with("0s")));
}

TEST(nor_are_they_if_many_separate_groups_follow)
{
    /* The 7,680 flows that follow are on 96 separate channels. */
    enum { FLOWS_A_CHANNEL = 80 };
    struct random random = random_seeded(1);
    struct task_graph *graph = bench_graph();
    const int end = add_sends(graph, &random, 1);
    for (int i = 0; i < 2 * RANKS * FLOWS_A_CHANNEL; i++) {
        const int ends[] = {i / 2 % RANKS, (i / 2 + 1) % RANKS};
        task_graph_depend(
            graph, end,
            bench_transfer(graph, ends[i % 2], ends[1 - i % 2], random_between(&random, 1000, 900000)), 0);
    }
    ck_assert(!updates_whole(graph, ring_with("1us")));
}
