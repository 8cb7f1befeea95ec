/* What merges and what must not, and merged graphs against the plain replay of the graphs as written. */
#include "sim/engine/reduce/chains.h"

#include "mapping/lower/lower.h"
#include "tests/mapping/problem.h"
#include "tests/sim/engine/bench.h"

enum { ACCELERATORS = 2, FORWARD = 1, BACKWARD = 2, LAYERS = 4, CASES = 400 };

/* Block 0 runs once. Each accelerator alternates between the other two. */
static struct task_graph *alternating(int repeats)
{
    struct task_graph *graph = bench_graph();
    task_graph_add_block(graph, "forward", repeats);
    task_graph_add_block(graph, "backward", repeats);
    struct order order = {0};
    for (int a = 0; a < ACCELERATORS; a++)
        PUSH(test_arena(), &order.accelerators, a);
    for (int turn = 0; turn < 2 * repeats; turn++)
        PUSH(test_arena(), &order.turns, (struct turn){FORWARD + turn % 2, turn / 2});
    PUSH(test_arena(), &graph->orders, order);
    return graph;
}

/* Tasks 0 to 3 go forwards, with a residual from 0 to 3. Tasks 4 to 7 go back, each after its own. */
static struct task_graph *training(int repeats)
{
    struct task_graph *graph = alternating(repeats);
    for (int task = 0; task < 2 * LAYERS; task++) {
        bench_compute(graph, 0, 1e-3);
        graph->tasks.items[task].block = task < LAYERS ? FORWARD : BACKWARD;
        if (task > 0)
            task_graph_depend(graph, task - 1, task, 0);
        if (task > LAYERS)
            task_graph_depend(graph, 2 * LAYERS - 1 - task, task, 0);
    }
    task_graph_depend(graph, 0, LAYERS - 1, 0);
    return graph;
}

static int tasks_left(const struct task_graph *graph, const struct platform *platform,
                      bool without_contention)
{
    const struct task_graph *merged = chains_merge(graph, platform->accelerator_count, test_arena());
    bench_assert_exact(merged, graph, platform,
                       (struct replay_options){.without_contention = without_contention});
    return merged->tasks.count;
}

TEST(chains_see_through_residuals_and_waits_for_the_forward_pass)
{
    struct task_graph *graph = training(3);
    ck_assert_int_eq(tasks_left(graph, bench_pair(), false), 2);
    const int update = bench_compute(graph, 0, 1e-3);
    for (int task = LAYERS; task < 2 * LAYERS; task++)
        task_graph_depend(graph, task, update, LAG_ALL);
    ck_assert_int_eq(tasks_left(graph, bench_pair(), false), 3);
}

/* Left: 0-1, 2-3, the backward pass and the transfer. */
TEST(a_chain_ends_where_it_is_observed)
{
    struct task_graph *graph = training(3);
    task_graph_depend(graph, 1, bench_transfer(graph, 0, 1, 1000), 0);
    ck_assert_int_eq(tasks_left(graph, bench_pair(), false), 4);
}

TEST(nothing_merges_where_another_task_could_come_between)
{
    struct task_graph *graph = training(3);
    const int arrival = bench_transfer(graph, 1, 0, 1500000);
    task_graph_depend(graph, arrival, bench_compute(graph, 0, 1e-3), 0);
    ck_assert_int_eq(tasks_left(graph, bench_pair(), false), graph->tasks.count);
}

/* Of 8 tasks 2 are left, so 6 x 50 runs are saved. */
TEST(a_replay_merges_if_the_graph_repeats_and_no_run_is_kept)
{
    static const struct {
        int repeats;
        struct replay_options options;
        int64_t merged_runs;
    } cases[] = {
        {50, {0}, 300}, {2}, {50, {.keep_runs = true}}, {50, {.keep_flows = true}}, {50, {.is_plain = true}}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const struct task_graph *graph = training(cases[i].repeats);
        ck_assert_int_eq(
            bench_assert_exact(graph, graph, bench_pair(), cases[i].options).shortcuts.merged_runs,
            cases[i].merged_runs);
    }
}

/* The graph must be one whose chains are merged. */
static struct error failure_of(const struct task_graph *graph)
{
    const struct replay_options options = {.without_contention = true};
    struct timeline timeline;
    struct error error = {0};
    ck_assert(chains_pay(graph, &options));
    ck_assert(!replay(graph, bench_pair(), &options, &timeline, test_arena(), &error));
    return error;
}

/* The backward pass has the first turn, and waits for the forward pass. Each pass is one chain, which goes by
 * the name of its first task. Unmerged, the message would list the whole forward pass. */
TEST(a_deadlock_of_merged_chains_names_their_first_tasks)
{
    struct task_graph *graph = training(50);
    graph->dependencies.count = 0;
    for (int task = 1; task < 2 * LAYERS; task++)
        task_graph_depend(graph, task - 1, task, 0);
    struct turn *turns = graph->orders.items[0].turns.items;
    turns[0].block = BACKWARD;
    turns[1].block = FORWARD;
    graph->tasks.items[0].name = "embed";
    const struct error error = failure_of(graph);
    ck_assert_int_eq(error.kind, ERROR_NO_ANSWER);
    ck_assert_str_eq(error.cause, "deadlock: \"embed\" (instance 0) on a0 is ordered after \"#4\" (instance "
                                  "0) on a0, which waits for \"embed\" (instance 0) on a0");
}

/* Each of these is task 8 as written, and task 2 once the two passes are merged. */
TEST(a_bad_task_of_a_merged_graph_keeps_its_number)
{
    struct task_graph *graph = training(50);
    graph->file = "graph.json";
    bench_collective(graph, COLLECTIVE_ALL_TO_ALL, "ring", 0, 2, 1000);
    struct error error = failure_of(graph);
    ck_assert_str_eq(error.file, "graph.json");
    ASSERT_CONTAINS(error.cause, "task \"#8\": the algorithm \"ring\" cannot do all-to-all");

    graph = training(50);
    bench_compute(graph, 1, 2 * LONGEST_TASK_S);
    error = failure_of(graph);
    ASSERT_CONTAINS(error.cause, "for task \"#8\"");
}

/* The 8 x 50 runs of the two passes merge into 100, but the message counts them all. */
TEST(a_merged_graph_that_is_too_large_is_counted_as_written)
{
    struct task_graph *graph = training(50);
    const int block = task_graph_add_block(graph, "long", MOST_REPEATS);
    for (int i = 1; i <= 21; i++)
        task_graph_add_task(graph, &(struct task){TASK_DELAY, block, .delay_s = i});
    const struct error error = failure_of(graph);
    ASSERT_CONTAINS(error.cause, "has 2,100,000,400 tasks");
}

TEST(a_graph_of_joins_alone_is_not_merged_into_nothing)
{
    struct task_graph *graph = alternating(50);
    task_graph_add_task(graph, &(struct task){TASK_JOIN, FORWARD});
    ck_assert_double_eq(bench_assert_exact(graph, graph, bench_pair(), (struct replay_options){0}).latency_s,
                        0);
}

static struct task random_task(struct random *random, int block, int accelerator)
{
    const int kind = random_below(random, 12);
    if (kind == 0)
        return (struct task){
            TASK_TRANSFER, block,
            .transfer = {accelerator, 1 - accelerator, INT64_C(100000) * random_below(random, 4)}};
    if (kind == 1)
        return (struct task){TASK_DELAY, block, .delay_s = 1e-4 * random_below(random, 9)};
    if (kind < 4)
        return (struct task){TASK_JOIN, block};
    return (struct task){TASK_COMPUTE, block, .compute = {accelerator, 1e-4 * random_below(random, 9)}};
}

static void add_random_waits(struct task_graph *graph, struct random *random, int task)
{
    const bool is_unordered = graph->tasks.items[task].block == 0;
    if (random_chance(random, 0.9))
        task_graph_depend(graph, task - 1 - random_below(random, task > 3 && is_unordered ? 4 : 1), task,
                          is_unordered ? LAG_ALL : 0);
    while (random_chance(random, is_unordered ? 0.7 : 0.3))
        task_graph_depend(graph, random_below(random, task), task,
                          is_unordered && random_chance(random, 0.8) ? LAG_ALL : 0);
    if (random_chance(random, 0.05))
        task_graph_depend(graph, random_below(random, graph->tasks.count), task,
                          random_between(random, 1, 2));
}

/* Mostly chains, with forks, lags, unordered tasks and turns out of order. Some of these deadlock. */
static struct task_graph *random_graph(struct random *random)
{
    struct task_graph *graph = alternating(3);
    struct turn *turns = graph->orders.items[0].turns.items;
    while (random_chance(random, 0.4)) {
        const int place = random_below(random, 5);
        const struct turn moved = turns[place];
        turns[place] = turns[place + 1];
        turns[place + 1] = moved;
    }
    int accelerator = 0;
    for (int task = 0, count = 20 + random_below(random, 4); task < count; task++) {
        accelerator = random_chance(random, 0.2) ? 1 - accelerator : accelerator;
        const struct task drawn = random_task(random, task < 20 ? FORWARD + task / 10 : 0, accelerator);
        task_graph_add_task(graph, &drawn);
    }
    for (int task = 1; task < graph->tasks.count; task++)
        add_random_waits(graph, random, task);
    return graph;
}

static bool ends(const struct task_graph *graph, const struct platform *platform)
{
    struct timeline timeline;
    struct error error = {0};
    return replay(graph, platform, &(struct replay_options){.without_contention = true}, &timeline,
                  test_arena(), &error);
}

static bool has_fewer_computes(const struct task_graph *graph, int accelerator_count)
{
    const struct task_graph *merged = chains_merge(graph, accelerator_count, test_arena());
    int fewer = 0;
    EACH (task, graph->tasks)
        fewer += task->kind == TASK_COMPUTE;
    EACH (task, merged->tasks)
        fewer -= task->kind == TASK_COMPUTE;
    return fewer > 0;
}

/* Merging does not touch flows, so most cases go without SimGrid, which is far quicker. */
TEST(random_graphs_end_as_they_do_unmerged)
{
    const struct platform *platform = bench_pair();
    int shortened = 0;
    for (int seed = 0; seed < CASES; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct task_graph *graph = random_graph(&random);
        if (!ends(graph, platform)) {
            ck_assert(!ends(chains_merge(graph, ACCELERATORS, test_arena()), platform));
            continue;
        }
        tasks_left(graph, platform, seed % 20 > 0);
        shortened += has_fewer_computes(graph, ACCELERATORS);
    }
    ck_assert_int_ge(shortened, CASES / 4);
}

TEST(random_pipelines_end_as_they_do_unmerged)
{
    int shortened = 0;
    int pipelines = 0;
    for (int seed = 0; seed < CASES / 2; seed++) {
        struct random random = random_seeded((uint64_t)seed);
        const struct workload *workload = random_workload(&random);
        struct mapping *mapping = random_mapping(&random, workload, random_platform(&random));
        randomise_run_settings(&random, mapping);
        if (mapping->run_settings.microbatches == 1)
            continue;
        const struct task_graph *graph = lowered_of(mapping, TASKS_UNNAMED)->graph;
        tasks_left(graph, mapping->platform, seed % 10 > 0);
        pipelines++;
        shortened += has_fewer_computes(graph, mapping->platform->accelerator_count);
    }
    ck_assert_int_gt(shortened, pipelines / 8);
}
