/* Checks programs reduced by symmetry against the plain replay, and that they are as small as can be. */
#include "sim/engine/reduce/symmetry.h"

#include "mapping/file/file.h"
#include "mapping/lower/lower.h"
#include "tests/mapping/problem.h"
#include "tests/sim/engine/reduce/replicas.h"
#include "tests/support/platform_file.h"

static struct timeline replayed(const struct task_graph *graph, const struct platform *platform,
                                struct replay_options options)
{
    struct timeline timeline;
    struct error error;
    ASSERT_OK(replay(graph, platform, &options, &timeline, test_arena(), &error), error);
    return timeline;
}

static const struct symmetry *symmetry_of(const struct task_graph *graph, const struct platform *platform,
                                          struct replay_options options)
{
    struct program *program = NEW(test_arena(), struct program);
    struct error error;
    ASSERT_OK(program_prepare(program, graph, platform, &options, test_arena(), &error), error);
    return symmetry_find(program, test_arena());
}

static int count_representatives(const struct symmetry *symmetry)
{
    int count = 0;
    for (int i = 0; i < symmetry->whole->platform->accelerator_count; i++)
        count += symmetry->accelerator_representatives[i] == i;
    return count;
}

/* Returns the symmetry, which the graph must have. */
static const struct symmetry *assert_exact(const struct task_graph *graph, const struct platform *platform,
                                           struct replay_options options)
{
    const struct symmetry *symmetry = symmetry_of(graph, platform, options);
    ck_assert_ptr_nonnull(symmetry);
    bench_assert_exact(graph, graph, platform, options);
    return symmetry;
}

TEST(symmetric_flows_on_one_link_still_share_it)
{
    /* Three flows of 1 MB and one of 2 MB cross 1 GB/s after 2 us. All four have a quarter for 4 ms, and the
     * last has the link to itself for 1 ms more. */
    const struct platform *platform = two_levels(8, 4);
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 4; i++)
        bench_transfer(graph, i, 4 + i, i < 3 ? 1000000 : 2000000);
    const struct replay_options options = {DETAIL_STEPS};
    ck_assert_int_eq(assert_exact(graph, platform, options)->reduced.run_count, 2);
    const struct timeline timeline = replayed(graph, platform, options);
    ASSERT_NEAR(timeline.latency_s, 5.002e-3);
    ASSERT_NEAR(timeline.accelerators[6].waiting_s, 4.002e-3);
    ck_assert_int_eq(timeline.traffic_bytes, 5000000);
}

TEST_LOOP(an_even_ring_is_one_stream, 2)
{
    /* 2 x 7 steps, each of 2 us and 1 MB at 1 GB/s. */
    const struct platform *platform = bench_star(8, "1GB/s", "1us");
    struct task_graph *graph = bench_graph();
    bench_collective(graph, COLLECTIVE_ALL_REDUCE, "ring", 0, 8, 8000000);
    const struct replay_options options = {_i ? DETAIL_FOLDED : DETAIL_STEPS};
    ck_assert_int_eq(assert_exact(graph, platform, options)->reduced.scripts.items[0].script.streams.count,
                     1);
    ASSERT_NEAR(replayed(graph, platform, options).latency_s, 14 * 1.002e-3);
}

TEST(a_folded_ring_in_a_fat_tree_has_a_stream_for_each_length_of_route)
{
    /* With 8 ports a switch, 128 accelerators take three levels: an edge stays in a leaf, in a pod, or in
     * neither. */
    const struct platform *platform = bench_platform(
        128, "fabrics = ({ kind = \"fat-tree\"; over = \"a[0-127]\"; radix = 8; bandwidth = \"1GB/s\";"
             "latency = \"1us\"; });");
    struct task_graph *graph = bench_graph();
    bench_collective(graph, COLLECTIVE_ALL_REDUCE, "ring", 0, 128, 128000);
    const struct symmetry *symmetry = assert_exact(graph, platform, (struct replay_options){DETAIL_FOLDED});
    ck_assert_int_eq(symmetry->reduced.scripts.items[0].script.streams.count, 3);
}

TEST(the_order_of_an_accelerators_tasks_tells_it_apart)
{
    /* Each runs 1 s and 2 s, and 5 s follow the shorter. The last takes the longer first: 2 + 1 + 5. */
    const struct platform *platform = bench_star(4, "1GB/s", "1us");
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 4; i++) {
        const int first = bench_compute(graph, i, i < 3 ? 1 : 2);
        const int second = bench_compute(graph, i, i < 3 ? 2 : 1);
        const int delay = task_graph_add_task(graph, &(struct task){TASK_DELAY, .delay_s = 5});
        task_graph_depend(graph, i < 3 ? first : second, delay, 0);
    }
    ck_assert_int_eq(count_representatives(assert_exact(graph, platform, (struct replay_options){0})), 2);
    ASSERT_NEAR(replayed(graph, platform, (struct replay_options){0}).latency_s, 8.0);
}

TEST(what_could_break_the_symmetry_turns_the_shortcut_off)
{
    const struct platform *platform = bench_star(4, "1GB/s", "1us");
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 4; i++)
        bench_compute(graph, i, 1);
    ck_assert_ptr_nonnull(symmetry_of(graph, platform, (struct replay_options){0}));
    ck_assert_ptr_null(symmetry_of(graph, platform, (struct replay_options){.is_plain = true}));
    ck_assert_ptr_null(symmetry_of(graph, platform, (struct replay_options){.keep_flows = true}));
    for (int i = 0; i < 4; i++)
        graph->tasks.items[i].compute.time_s = 1 + i;
    ck_assert_ptr_null(symmetry_of(graph, platform, (struct replay_options){0}));
}

TEST(the_limit_on_instances_counts_those_replayed)
{
    /* 30 x 10^8 are over the limit of 2 x 10^9, and the 10^8 of one accelerator are not. */
    struct task_graph *graph = bench_graph();
    graph->blocks.items[0].repeats = MOST_REPEATS;
    for (int i = 0; i < 30; i++)
        bench_compute(graph, i, 1);
    const struct symmetry *symmetry =
        symmetry_of(graph, bench_star(30, "1GB/s", "1us"), (struct replay_options){0});
    struct error error;
    ck_assert(!program_check_size(symmetry->whole, 0, &error));
    ASSERT_OK(program_check_size(&symmetry->reduced, 0, &error), error);
}

static struct replay_options options_of(int seed)
{
    return (struct replay_options){seed % 2 ? DETAIL_FOLDED : DETAIL_STEPS,
                                   .without_contention = seed % 5 == 4, .keep_runs = seed % 3 == 0};
}

TEST_LOOP(replicas_replay_as_one, 12)
{
    /* Interleaved, only the replicas at the same place in their groups are sure to be symmetric. */
    const bool is_interleaved = _i / 2 % 2;
    const int64_t kinds = is_interleaved ? WIDTH : 1;
    const struct symmetry *symmetry = assert_exact(replicated_graph(_i, is_interleaved, true, REPEATS),
                                                   two_levels(REPLICAS * WIDTH, WIDTH), options_of(_i));
    ck_assert_int_le(symmetry->reduced.graph->tasks.count, kinds * STEPS);
    ck_assert_int_le(count_representatives(symmetry), kinds * WIDTH);
}

/* A transfer takes its sender's port, and a collective those of its members, as in ASTRA-sim. */
static void lock_ports(struct task_graph *graph)
{
    EACH (task, graph->tasks) {
        int_list locks = {0};
        if (task->kind == TASK_TRANSFER && task->transfer.bytes > 0 &&
            task->transfer.from != task->transfer.to)
            PUSH(test_arena(), &locks, lock_of(task->transfer.from, LOCK_PORT));
        for (int i = 0; task->kind == TASK_COLLECTIVE && i < task->collective.member_count; i++)
            PUSH(test_arena(), &locks, lock_of(task->collective.members[i], LOCK_PORT));
        PUSH(test_arena(), &locks, NONE);
        task->locks = locks.count > 1 ? locks.items : NULL;
    }
}

TEST_LOOP(replicas_that_queue_for_locks_replay_as_one, 12)
{
    struct task_graph *graph = replicated_graph(200 + _i, _i / 2 % 2, true, REPEATS);
    lock_ports(graph);
    assert_exact(graph, two_levels(REPLICAS * WIDTH, WIDTH),
                 (struct replay_options){_i % 2 ? DETAIL_FOLDED : DETAIL_STEPS, .keep_runs = true});
}

TEST(the_order_at_a_lock_tells_its_tasks_apart)
{
    /* Each of 8 tasks takes 1 s with its own lock and the next, round a ring. The even ones go first, and
     * then the odd. */
    enum { COUNT = 8, COPIES = 4 };
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < COUNT * COPIES; i++) {
        const int locks[] = {lock_of(i, LOCK_CPU), lock_of(i - i % COUNT + (i + 1) % COUNT, LOCK_CPU), NONE};
        task_graph_add_task(graph, &(struct task){TASK_DELAY, .delay_s = 1,
                                                  .locks = COPY_ARRAY(test_arena(), int, locks, 3)});
    }
    const struct timeline timeline = bench_assert_exact(
        graph, graph, bench_star(COUNT * COPIES, "1GB/s", "1us"), (struct replay_options){.keep_runs = true});
    ASSERT_NEAR(timeline.latency_s, 2.0);
}

TEST(a_lock_that_is_held_for_no_time_turns_the_shortcut_off)
{
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 4; i++)
        bench_transfer(graph, i, (i + 1) % 4, 1000);
    lock_ports(graph);
    const struct platform *platform = bench_star(4, "1GB/s", "0s");
    ck_assert_ptr_nonnull(symmetry_of(graph, platform, (struct replay_options){0}));
    EACH (task, graph->tasks)
        task->transfer.bytes = 0;
    ck_assert_ptr_null(symmetry_of(graph, platform, (struct replay_options){0}));
}

TEST(equal_collectives_at_once_share_their_links)
{
    /* Two all-gathers of 4 MB on 4: 3 steps, each of 2 us and two pieces of 1 MB at 1 GB/s. A third follows
     * alone. */
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 3; i++)
        bench_collective(graph, COLLECTIVE_ALL_GATHER, "ring", 0, 4, 4000000);
    task_graph_depend(graph, 0, 2, 0);
    const struct platform *platform = bench_star(4, "1GB/s", "1us");
    assert_exact(graph, platform, (struct replay_options){DETAIL_STEPS});
    ASSERT_NEAR(replayed(graph, platform, (struct replay_options){DETAIL_STEPS}).latency_s,
                3 * 2.002e-3 + 3 * 1.002e-3);
}

TEST(an_all_to_all_may_have_more_flows_than_simgrid_could_hold)
{
    /* 400 x 399 flows. Each link carries 399 pieces of 1 kB at 1 GB/s, after 2 us. */
    struct task_graph *graph = bench_graph();
    bench_collective(graph, COLLECTIVE_ALL_TO_ALL, "direct", 0, 400, 400000);
    ASSERT_NEAR(replayed(graph, bench_star(400, "1GB/s", "1us"), (struct replay_options){.keep_runs = true})
                    .latency_s,
                401e-6);
}

TEST(only_the_needed_runs_and_their_causes_are_kept)
{
    /* Each of 4 accelerators runs two tasks. Those of the first stand for the classes, and those of the last
     * are needed. */
    struct task_graph *graph = bench_graph();
    for (int i = 0; i < 8; i++)
        bench_compute(graph, i / 2, 1);
    const bool needed[8] = {[6] = true, [7] = true};
    const struct timeline timeline =
        replayed(graph, bench_star(4, "1GB/s", "1us"),
                 (struct replay_options){.keep_runs = true, .needed_tasks = needed});
    ck_assert_int_eq(timeline.run_count, 4);
    ck_assert_int_eq(timeline.runs[bench_run(&timeline, 7, 0)->cause].task, 6);
    ck_assert_int_eq(timeline.accelerator_representatives[3], 0);
}

/* Changes the last task of this kind that takes time. Returns false if there is none. */
static bool perturb(struct task_graph *graph, enum task_kind kind)
{
    for (int i = graph->tasks.count - 1; i >= 0; i--) {
        struct task *task = &graph->tasks.items[i];
        if (task->kind != kind)
            continue;
        if (kind == TASK_COMPUTE)
            task->compute.time_s *= 1.5;
        else if (kind == TASK_TRANSFER && task->transfer.from != task->transfer.to)
            task->transfer.bytes += 250000;
        else if (kind == TASK_COLLECTIVE && task->collective.kind != COLLECTIVE_BARRIER)
            task->collective.bytes *= 2;
        else
            continue;
        return true;
    }
    return false;
}

/* Flows between the replicas would carry the difference to all of them. Shared links carry it to a few. */
TEST_LOOP(a_replica_that_differs_is_replayed_for_itself, 12)
{
    const struct platform *platform = two_levels(REPLICAS * WIDTH, WIDTH);
    struct task_graph *graph = replicated_graph(100 + _i, _i / 2 % 2, false, REPEATS);
    const struct replay_options options = {_i % 2 ? DETAIL_FOLDED : DETAIL_STEPS};
    const int before = assert_exact(graph, platform, options)->reduced.graph->tasks.count;
    ck_assert(perturb(graph, (enum task_kind)(_i % (TASK_COLLECTIVE + 1))) || perturb(graph, TASK_COMPUTE));
    ck_assert_int_gt(assert_exact(graph, platform, options)->reduced.graph->tasks.count, before);
}

static const struct {
    const char *platform;
    int data, tensor, pipeline;
    const char *collective;
    enum detail detail;
    int most_representatives;
} layouts[] = {
    {"dgx-a100", 1, 2, 4, "ring", DETAIL_STEPS, 4},     /* one for each stage */
    {"dgx-a100", 6, 8, 2, "nccl", DETAIL_FOLDED, 2},    /* likewise */
    {"a100-4nic", 16, 1, 1, "rings", DETAIL_FOLDED, 1}, /* all alike */
    {"a100-4nic", 8, 2, 1, "ring", DETAIL_STEPS, 8},    /* one server of the two */
    {"a100-4nic", 2, 8, 2, "rings", DETAIL_FOLDED, 16}, /* one data rank of the two */
};

TEST_LOOP(the_ranks_of_a_transformer_are_symmetric, LENGTH(layouts))
{
    struct arena *arena = test_arena();
    struct error error;
    const int data = layouts[_i].data;
    name_list size = {0};
    PUSH(arena, &size, arena_printf(arena, "gpu.count=%d", data * layouts[_i].tensor * layouts[_i].pipeline));
    const struct platform *platform = platform_read(
        arena_printf(arena, "%s/platforms/%s.cfg", TEST_ROOT, layouts[_i].platform), size, arena, &error);
    ASSERT_OK(platform, error);
    const struct workload *workload = workload_read(
        test_file("model.cfg", "dtype = \"fp16\"; transformer = { layers = 4; hidden = 512; heads = 8;"
                               "vocabulary = 1024; positions = 256; tied = false; head = \"loss\"; };"),
        &(struct workload_options){.batch = INT64_C(2) * data}, arena, &error);
    ASSERT_OK(workload, error);
    const struct mapping *mapping =
        mapping_from_settings(problem_settings(arena_printf(
                                  arena,
                                  "mode = 'training'; collective = '%s';"
                                  "parallel = { data = %d; tensor = %d; pipeline = %d; };",
                                  layouts[_i].collective, data, layouts[_i].tensor, layouts[_i].pipeline)),
                              workload, platform, arena, &error);
    ASSERT_OK(mapping, error);
    const struct task_graph *graph = lowered_of(mapping, TASKS_UNNAMED)->graph;
    const struct symmetry *symmetry =
        assert_exact(graph, platform, (struct replay_options){layouts[_i].detail});
    ck_assert_int_le(count_representatives(symmetry), layouts[_i].most_representatives);
}
