/* Random graphs against a plain simulator that shares only the routes with the engine. Times and sizes are
 * round, so that ties are common. */
#include "sim/base/random.h"
#include "sim/platform/routing/route.h"
#include "tests/sim/engine/bench.h"

enum { ACCELERATORS = 5, TASKS = 60 };

static void add_random_task(struct task_graph *graph, struct random *random)
{
    const int kind = random_below(random, 5);
    const int from = random_below(random, ACCELERATORS);
    const int to = random_below(random, ACCELERATORS);
    const int size = random_below(random, 5);
    if (kind < 2)
        bench_compute(graph, from, (size + 1) * 1e-4);
    else if (kind < 4)
        bench_transfer(graph, from, to, size * INT64_C(100000));
    else
        task_graph_add_task(graph, &(struct task){TASK_JOIN});
}

enum stage { BLOCKED, QUEUED, TIMED, FLOWING, DONE };

struct reference {
    const struct task_graph *graph;
    const struct platform *platform;
    double now_s;
    enum stage stage[TASKS];
    double ready_s[TASKS], end_s[TASKS];
    double left[TASKS], rate[TASKS]; /* seconds at a rate of 1 while timed, then bytes */
};

static const struct route *route_of(const struct reference *model, int index)
{
    const struct task *task = &model->graph->tasks.items[index];
    return platform_route(model->platform, task->transfer.from, task->transfer.to);
}

static bool is_unblocked(const struct reference *model, int task)
{
    EACH (dependency, model->graph->dependencies)
        if (dependency->after == task && model->stage[dependency->before] != DONE)
            return false;
    return true;
}

/* Dependencies point forward, so one pass in order settles an instant. */
static void advance_stage(struct reference *model, int i)
{
    const struct task *task = &model->graph->tasks.items[i];
    const bool is_transfer = task->kind == TASK_TRANSFER && task->transfer.from != task->transfer.to;
    if (model->stage[i] == BLOCKED && is_unblocked(model, i)) {
        model->ready_s[i] = model->now_s;
        model->stage[i] = task->kind == TASK_COMPUTE ? QUEUED : TIMED;
        model->left[i] = is_transfer ? route_of(model, i)->latency_s : 0;
    }
    if (model->stage[i] == TIMED && model->left[i] < 1e-13) {
        model->stage[i] = FLOWING;
        model->left[i] = is_transfer ? (double)task->transfer.bytes : 0;
    }
    if (model->stage[i] == FLOWING && model->left[i] < 1e-4) {
        model->stage[i] = DONE;
        model->end_s[i] = model->now_s;
    }
}

static void choose_compute(struct reference *model, int accelerator)
{
    int best = NONE;
    for (int i = 0; i < TASKS; i++) {
        const struct task *task = &model->graph->tasks.items[i];
        if (task->kind != TASK_COMPUTE || task->compute.accelerator != accelerator)
            continue;
        if (model->stage[i] == TIMED)
            return;
        if (model->stage[i] == QUEUED && (best == NONE || model->ready_s[i] < model->ready_s[best] - 1e-12))
            best = i;
    }
    if (best == NONE)
        return;
    model->stage[best] = TIMED;
    model->left[best] = model->graph->tasks.items[best].compute.time_s;
}

static bool crosses(const struct reference *model, int task, int channel)
{
    for (int hop = 0; model->stage[task] == FLOWING && hop < route_of(model, task)->hop_count; hop++)
        if (route_of(model, task)->channels[hop] == channel)
            return true;
    return false;
}

/* What a channel could still give each of its flows that has no rate yet. */
static double fair_share(const struct reference *model, int channel)
{
    double room = channel_link(model->platform, channel)->bytes_per_s;
    int open = 0;
    for (int i = 0; i < TASKS; i++) {
        if (crosses(model, i, channel)) {
            room -= model->rate[i];
            open += model->rate[i] == 0;
        }
    }
    return open > 0 ? room / open : INFINITY;
}

static void fill_rates(struct reference *model)
{
    for (int i = 0; i < TASKS; i++)
        model->rate[i] = model->stage[i] == TIMED;
    for (;;) {
        int tightest = 0;
        for (int channel = 1; channel < platform_channel_count(model->platform); channel++)
            if (fair_share(model, channel) < fair_share(model, tightest))
                tightest = channel;
        const double share = fair_share(model, tightest);
        if (isinf(share))
            return;
        for (int i = 0; i < TASKS; i++)
            if (crosses(model, i, tightest) && model->rate[i] == 0)
                model->rate[i] = share;
    }
}

static void simulate(struct reference *model)
{
    for (;;) {
        for (int i = 0; i < TASKS; i++)
            advance_stage(model, i);
        for (int accelerator = 0; accelerator < ACCELERATORS; accelerator++)
            choose_compute(model, accelerator);
        fill_rates(model);
        double step_s = INFINITY;
        for (int i = 0; i < TASKS; i++)
            if (model->rate[i] > 0)
                step_s = fmin(step_s, model->left[i] / model->rate[i]);
        if (isinf(step_s))
            return;
        model->now_s += step_s;
        for (int i = 0; i < TASKS; i++)
            model->left[i] -= model->rate[i] * step_s;
    }
}

static void check_accounts(const struct task_graph *graph, const struct timeline *timeline)
{
    double compute_s[ACCELERATORS] = {0};
    EACH (task, graph->tasks)
        if (task->kind == TASK_COMPUTE)
            compute_s[task->compute.accelerator] += task->compute.time_s;
    for (int i = 0; i < ACCELERATORS; i++) {
        const struct accelerator_time *time = &timeline->accelerators[i];
        ASSERT_NEAR(time->compute_s, compute_s[i]);
        ASSERT_NEAR(time->compute_s + time->waiting_s + time->idle_s, timeline->latency_s);
    }
    for (const struct run *run = timeline->runs; run < timeline->runs + timeline->run_count; run++)
        ASSERT_NEAR(run->start_s, run->cause == NONE ? 0 : timeline->runs[run->cause].end_s);
}

TEST_LOOP(random_graph_matches_the_reference, 60)
{
    struct random random = random_seeded((uint64_t)_i);
    struct task_graph *graph = bench_graph();
    for (int task = 0; task < TASKS; task++) {
        add_random_task(graph, &random);
        for (int count = task < 5 ? 0 : random_below(&random, 3); count > 0; count--)
            task_graph_depend(graph, random_below(&random, task), task, 0);
    }
    struct reference model = {graph, bench_random_platform(&random, ACCELERATORS)};
    simulate(&model);
    const struct timeline timeline = bench_replay(graph, model.platform, DETAIL_AUTO, false);
    for (int task = 0; task < TASKS; task++)
        ASSERT_NEAR(bench_run(&timeline, task, 0)->end_s, model.end_s[task]);
    check_accounts(graph, &timeline);
}

enum { BLOCK_TASKS = 14, REPEATS = 4 };

/* Task t of instance i becomes task i x BLOCK_TASKS + t, or a join where its block has no such instance. */
static struct task_graph *written_out(const struct task_graph *graph)
{
    struct task_graph *flat = bench_graph();
    for (int i = 0; i < REPEATS * BLOCK_TASKS; i++) {
        struct task task = graph->tasks.items[i % BLOCK_TASKS];
        task.block = 0;
        task.kind = i / BLOCK_TASKS < task_repeats(graph, i % BLOCK_TASKS) ? task.kind : TASK_JOIN;
        task_graph_add_task(flat, &task);
    }
    EACH (wait, graph->dependencies)
        for (int after = 0; after < task_repeats(graph, wait->after); after++)
            for (int before = 0; before < task_repeats(graph, wait->before); before++)
                if (wait->lag == LAG_ALL || before == after - wait->lag)
                    task_graph_depend(flat, before * BLOCK_TASKS + wait->before,
                                      after * BLOCK_TASKS + wait->after, 0);
    return flat;
}

static struct task_graph *random_blocks(struct random *random)
{
    struct task_graph *graph = bench_graph();
    task_graph_add_block(graph, "few", 2);
    task_graph_add_block(graph, "many", REPEATS);
    for (int task = 0; task < BLOCK_TASKS; task++) {
        add_random_task(graph, random);
        graph->tasks.items[task].block = random_below(random, 3);
        const int lag = random_between(random, 1, 2);
        task_graph_depend(graph, random_below(random, BLOCK_TASKS), task, lag);
        for (int count = task == 0 ? 0 : random_below(random, 3); count > 0; count--) {
            const int before = random_below(random, task);
            task_graph_depend(graph, before, task, random_chance(random, 0.3) ? LAG_ALL : 0);
        }
    }
    return graph;
}

TEST_LOOP(blocks_equal_the_graph_written_out, 60)
{
    struct random random = random_seeded((uint64_t)_i);
    const struct platform *platform = bench_random_platform(&random, ACCELERATORS);
    const struct task_graph *graph = random_blocks(&random);
    const struct task_graph *flat = written_out(graph);
    struct error error = {0};
    const bool is_sound = task_graph_check_cycles(flat, "remove one", &error);
    ck_assert_int_eq(task_graph_check_cycles(graph, "remove one", &error), is_sound);
    if (!is_sound) {
        struct timeline none;
        ck_assert(!replay(graph, platform, &(struct replay_options){0}, &none, test_arena(), &error));
        ASSERT_CONTAINS(message_of(&error), "deadlock");
        return;
    }
    const struct timeline short_form = bench_replay(graph, platform, DETAIL_AUTO, _i % 2);
    const struct timeline long_form = bench_replay(flat, platform, DETAIL_AUTO, _i % 2);
    for (const struct run *run = short_form.runs; run < short_form.runs + short_form.run_count; run++)
        ASSERT_NEAR(run->end_s, bench_run(&long_form, run->instance * BLOCK_TASKS + run->task, 0)->end_s);
    ck_assert_int_eq(short_form.traffic_bytes, long_form.traffic_bytes);
}
