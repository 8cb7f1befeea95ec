/* Each step of the graph is drawn once for each replica, from the same random numbers. */
#include "tests/sim/engine/reduce/replicas.h"

#include "sim/tasks/collectives/script.h"

const struct platform *two_levels(int accelerators, int group)
{
    return bench_platform(
        accelerators,
        arena_printf(test_arena(),
                     "fabrics = ({ kind = \"switch\"; name = \"leaf\"; over = \"a[0-%d]\"; group = %d;"
                     "  bandwidth = \"2GB/s\"; latency = \"1us\"; },"
                     "{ kind = \"switch\"; name = \"core\"; over = \"leaf\"; bandwidth = \"1GB/s\"; });",
                     accelerators - 1, group));
}

/* The same random graph on each replica's accelerators, and ties between the replicas. */
struct replication {
    struct task_graph *graph;
    struct random random;
    bool is_interleaved;
    bool are_tied;
    int tasks[STEPS][REPLICAS];
};

static int accelerator_of(const struct replication *replication, int replica, int place)
{
    return replication->is_interleaved ? place * REPLICAS + replica % REPLICAS
                                       : replica % REPLICAS * WIDTH + place;
}

/* Within the replica or, at `place`, across all of them. */
static struct collective draw_collective(const struct replication *replication, struct random *random,
                                         int replica, int place)
{
    struct collective collective = {.member_count = place == NONE ? WIDTH : REPLICAS};
    do {
        collective.kind = (enum collective_kind)random_below(random, COLLECTIVE_BARRIER + 1);
        collective.algorithm = &collective_algorithms[random_below(random, 6)];
    } while (!algorithm_does(collective.algorithm, collective.kind) ||
             (place != NONE && collective.kind > COLLECTIVE_ALL_GATHER) ||
             (place != NONE && collective.algorithm->describe == describe_tree));
    int *members = NEW_ARRAY(test_arena(), int, collective.member_count);
    for (int i = 0; i < collective.member_count; i++)
        members[i] =
            place == NONE ? accelerator_of(replication, replica, i) : accelerator_of(replication, i, place);
    collective.members = members;
    collective.bytes = 640000 * random_between(random, 1, 9) + (place == NONE ? random_below(random, 3) : 0);
    return collective;
}

static struct task draw_task(const struct replication *replication, struct random *random, int replica)
{
    const int place = random_below(random, WIDTH);
    const int here = accelerator_of(replication, replica, place);
    const int kind = random_below(random, 12);
    if (kind < 5)
        return (struct task){TASK_COMPUTE, .compute = {here, 1e-3 * random_between(random, 1, 3)}};
    if (kind < 8) {
        const int to = accelerator_of(replication, replica + (replication->are_tied && kind == 7),
                                      random_below(random, WIDTH));
        return (struct task){TASK_TRANSFER,
                             .transfer = {here, to, INT64_C(500000) * random_between(random, 0, 5)}};
    }
    if (kind < 11)
        return (struct task){TASK_COLLECTIVE, .collective = draw_collective(
                                                  replication, random, replica,
                                                  kind < 10 || !replication->are_tied ? NONE : place)};
    return (struct task){TASK_DELAY, .delay_s = 1e-3 * random_below(random, 3)};
}

/* Every replica draws the same numbers. A collective across them is added once. */
static void add_step(struct replication *replication, int step)
{
    const struct random start = replication->random;
    for (int replica = 0; replica < REPLICAS; replica++) {
        struct random *random = &replication->random;
        *random = start;
        const struct task task = draw_task(replication, random, replica);
        const bool is_shared = task.kind == TASK_COLLECTIVE && task.collective.member_count == REPLICAS;
        const int index = replication->tasks[step][replica] =
            is_shared && replica > 0 ? replication->tasks[step][0]
                                     : task_graph_add_task(replication->graph, &task);
        for (int i = random_below(random, 3); step > 0 && i > 0; i--)
            task_graph_depend(replication->graph, replication->tasks[random_below(random, step)][replica],
                              index, 0);
        if (random_chance(random, 0.5))
            task_graph_depend(replication->graph, index,
                              replication->tasks[random_below(random, step + 1)][replica],
                              random_between(random, 1, 2));
    }
}

struct task_graph *replicated_graph(int seed, bool is_interleaved, bool are_tied, int repeats)
{
    struct replication replication = {bench_graph(), random_seeded((uint64_t)seed), is_interleaved, are_tied};
    replication.graph->blocks.items[0].repeats = repeats;
    for (int step = 0; step < STEPS; step++)
        add_step(&replication, step);
    if (random_chance(&replication.random, 0.5)) {
        struct order order = {0};
        for (int i = 0; i < REPLICAS * WIDTH; i++)
            PUSH(test_arena(), &order.accelerators, i);
        for (int i = 0; i < repeats; i++)
            PUSH(test_arena(), &order.turns, (struct turn){0, i});
        PUSH(test_arena(), &replication.graph->orders, order);
    }
    return replication.graph;
}
