/* Small platforms and graphs for the tests of the engine and of task graphs. Accelerators are a0, a1, ... */
#pragma once

#include "sim/base/random.h"
#include "sim/engine/replay.h"
#include "tests/support/test.h"

/* `rest` is the text of a platform file after its accelerators. */
const struct platform *bench_platform(int accelerators, const char *rest);

/* a0 and a1, joined at 1 GB/s and 10 us. */
const struct platform *bench_pair(void);

/* Every accelerator on one switch, so a route has twice `latency`. */
const struct platform *bench_star(int accelerators, const char *bandwidth, const char *latency);

/* Accelerators on two joined switches, with links of round, unlike speeds and latencies. */
const struct platform *bench_random_platform(struct random *random, int accelerators);

/* With block 0, which runs once and holds what the next three add. */
struct task_graph *bench_graph(void);
int bench_compute(struct task_graph *graph, int accelerator, double time_s);
int bench_transfer(struct task_graph *graph, int from, int to, int64_t bytes);

/* On `count` accelerators from `first`. */
int bench_collective(struct task_graph *graph, enum collective_kind kind, const char *algorithm, int first,
                     int count, int64_t bytes);

/* Writes "graph.json" from text in which ' stands for ", and returns its path. */
const char *bench_file(const char *json);
struct task_graph *bench_read(const struct platform *platform, const char *json);

/* Keeps the runs. */
struct timeline bench_replay(const struct task_graph *graph, const struct platform *platform,
                             enum detail detail, bool without_contention);
const struct run *bench_run(const struct timeline *timeline, int task, int instance);

/* Replays with `options`, and asserts that `plain` has the same times and bytes when it is replayed without
 * shortcuts. Returns the first timeline. */
struct timeline bench_assert_exact(const struct task_graph *graph, const struct task_graph *plain,
                                   const struct platform *platform, struct replay_options options);

/* To the last bit. */
void bench_assert_same(const struct timeline *a, const struct timeline *b);
