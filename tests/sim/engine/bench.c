/* Everything here fails the test rather than return an error. */
#include "tests/sim/engine/bench.h"

#include <stdlib.h>

#include "sim/tasks/json.h"

const struct platform *bench_platform(int accelerators, const char *rest)
{
    name_list items = {0};
    for (int i = 0; i < accelerators; i++)
        PUSH(test_arena(), &items,
             arena_printf(test_arena(), "{ name = \"a%d\"; memory = \"1GB\"; design = \"unit\"; }", i));
    const char *text =
        arena_printf(test_arena(),
                     "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"2GFLOP/s\"; });\n"
                     "accelerators = (%s);\n%s\n",
                     names_join(items, ",\n", test_arena()), rest);
    struct error error = {0};
    const struct platform *platform =
        platform_from_settings(test_settings(text), (name_list){0}, test_arena(), &error);
    ASSERT_OK(platform, error);
    return platform;
}

const struct platform *bench_pair(void)
{
    return bench_platform(
        2, "links = ({ ends = [\"a0\", \"a1\"]; bandwidth = \"1GB/s\"; latency = \"10us\"; });");
}

const struct platform *bench_star(int accelerators, const char *bandwidth, const char *latency)
{
    name_list links = {0};
    for (int i = 0; i < accelerators; i++)
        PUSH(test_arena(), &links,
             arena_printf(test_arena(), "{ ends = [\"a%d\", \"s\"]; bandwidth = \"%s\"; latency = \"%s\"; }",
                          i, bandwidth, latency));
    return bench_platform(accelerators, arena_printf(test_arena(), "switches = [\"s\"]; links = (%s);",
                                                     names_join(links, ",\n", test_arena())));
}

const struct platform *bench_random_platform(struct random *random, int accelerators)
{
    name_list links = {0};
    for (int i = 0; i <= accelerators; i++) {
        const char *end = i < accelerators ? arena_printf(test_arena(), "a%d", i) : "s0";
        const int hub = i < accelerators ? i % 2 : 1;
        const int rate = 1 << random_below(random, 3);
        const int latency = 50 * random_below(random, 3);
        PUSH(test_arena(), &links,
             arena_printf(test_arena(),
                          "{ ends = [\"%s\", \"s%d\"]; bandwidth = \"%dGB/s\"; latency = \"%dus\"; }", end,
                          hub, rate, latency));
    }
    return bench_platform(accelerators,
                          arena_printf(test_arena(), "switches = [\"s0\", \"s1\"]; links = (%s);",
                                       names_join(links, ",", test_arena())));
}

struct task_graph *bench_graph(void)
{
    struct task_graph *graph = task_graph_create(test_arena());
    task_graph_add_block(graph, "once", 1);
    return graph;
}

int bench_compute(struct task_graph *graph, int accelerator, double time_s)
{
    return task_graph_add_task(graph, &(struct task){TASK_COMPUTE, .compute = {accelerator, time_s}});
}

int bench_transfer(struct task_graph *graph, int from, int to, int64_t bytes)
{
    return task_graph_add_task(graph, &(struct task){TASK_TRANSFER, .transfer = {from, to, bytes}});
}

int bench_collective(struct task_graph *graph, enum collective_kind kind, const char *algorithm, int first,
                     int count, int64_t bytes)
{
    int *members = NEW_ARRAY(test_arena(), int, count);
    for (int i = 0; i < count; i++)
        members[i] = first + i;
    struct error error = {0};
    const struct collective collective = {kind, collective_find_algorithm(algorithm, &error), members, count,
                                          bytes};
    ASSERT_OK(collective.algorithm, error);
    return task_graph_add_task(graph, &(struct task){TASK_COLLECTIVE, .collective = collective});
}

const char *bench_file(const char *json)
{
    char *text = arena_text(test_arena(), json);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return test_file("graph.json", text);
}

struct task_graph *bench_read(const struct platform *platform, const char *json)
{
    struct error error = {0};
    struct task_graph *graph = task_graph_read(bench_file(json), platform, test_arena(), &error);
    ASSERT_OK(graph, error);
    return graph;
}

struct timeline bench_replay(const struct task_graph *graph, const struct platform *platform,
                             enum detail detail, bool without_contention)
{
    const struct replay_options options = {detail, without_contention, .keep_runs = true};
    struct timeline timeline = {0};
    struct error error = {0};
    ASSERT_OK(replay(graph, platform, &options, &timeline, test_arena(), &error), error);
    return timeline;
}

const struct run *bench_run(const struct timeline *timeline, int task, int instance)
{
    int i = 0;
    while (i < timeline->run_count &&
           (timeline->runs[i].task != task || timeline->runs[i].instance != instance))
        i++;
    ck_assert_int_lt(i, timeline->run_count);
    return &timeline->runs[i];
}

static double largest_difference_s(const struct platform *platform, const struct timeline *a,
                                   const struct timeline *b)
{
    double worst_s = fabs(a->latency_s - b->latency_s);
    for (int i = 0; i < platform->accelerator_count; i++) {
        worst_s = fmax(worst_s, fabs(a->accelerators[i].compute_s - b->accelerators[i].compute_s));
        worst_s = fmax(worst_s, fabs(a->accelerators[i].waiting_s - b->accelerators[i].waiting_s));
        worst_s = fmax(worst_s, fabs(a->accelerators[i].idle_s - b->accelerators[i].idle_s));
    }
    for (int i = 0; i < platform_channel_count(platform); i++)
        worst_s = fmax(worst_s, fabs(a->channels[i].busy_s - b->channels[i].busy_s));
    return worst_s;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return a->task != b->task ? a->task - b->task : a->instance - b->instance;
}

static const struct run *sorted_runs(const struct timeline *timeline)
{
    struct run *runs = COPY_ARRAY(test_arena(), struct run, timeline->runs, timeline->run_count);
    qsort(runs, (size_t)timeline->run_count, sizeof *runs, compare_runs);
    return runs;
}

/* Each run must also start as its cause ends. */
static double largest_run_difference_s(const struct timeline *got, const struct timeline *wanted)
{
    const struct run *a = sorted_runs(got);
    const struct run *b = sorted_runs(wanted);
    double worst_s = 0;
    for (int i = 0; i < got->run_count; i++) {
        worst_s = fmax(worst_s, compare_runs(&a[i], &b[i]) == 0 ? fabs(a[i].end_s - b[i].end_s) : INFINITY);
        worst_s = fmax(worst_s, fmax(fabs(a[i].ready_s - b[i].ready_s), fabs(a[i].start_s - b[i].start_s)));
        worst_s = fmax(worst_s, fabs(a[i].start_s - (a[i].cause == NONE ? 0 : got->runs[a[i].cause].end_s)));
    }
    return worst_s;
}

struct timeline bench_assert_exact(const struct task_graph *graph, const struct task_graph *plain,
                                   const struct platform *platform, struct replay_options options)
{
    struct timeline got = {0};
    struct timeline wanted = {0};
    struct error error = {0};
    ASSERT_OK(replay(graph, platform, &options, &got, test_arena(), &error), error);
    options.is_plain = true;
    ASSERT_OK(replay(plain, platform, &options, &wanted, test_arena(), &error), error);
    ck_assert_double_le(largest_difference_s(platform, &got, &wanted), 1e-9 * wanted.latency_s);
    int wrong_channels = 0;
    for (int i = 0; i < platform_channel_count(platform); i++)
        wrong_channels += got.channels[i].bytes != wanted.channels[i].bytes;
    ck_assert_int_eq(wrong_channels, 0);
    ck_assert_int_eq(got.traffic_bytes, wanted.traffic_bytes);
    ck_assert_int_eq(got.run_count, wanted.run_count);
    ck_assert_double_le(largest_run_difference_s(&got, &wanted), 1e-9 * wanted.latency_s);
    ck_assert_int_eq(got.flow_count, wanted.flow_count);
    return got;
}

void bench_assert_same(const struct timeline *a, const struct timeline *b)
{
    ck_assert_int_eq(a->run_count, b->run_count);
    ck_assert_int_eq(a->traffic_bytes, b->traffic_bytes);
    for (int i = 0; i < a->run_count; i++) {
        const struct run *x = &a->runs[i];
        const struct run *y = &b->runs[i];
        ck_assert(x->task == y->task && x->instance == y->instance && x->cause == y->cause);
        ck_assert(x->start_s == y->start_s && x->end_s == y->end_s);
    }
}
