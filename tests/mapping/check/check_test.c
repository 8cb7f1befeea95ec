/* Properties of random mappings, and mutations that the checker must catch. */
#include "tests/mapping/problem.h"

#include "mapping/check/check.h"
#include "sim/platform/routing/route.h"

static struct mapping *draw(int seed)
{
    struct random random = random_seeded((uint64_t)seed + 1000);
    const struct workload *workload = random_workload(&random);
    return random_mapping(&random, workload, random_platform(&random));
}

static struct lowered *lower(const struct mapping *mapping)
{
    return lowered_of(mapping, TASKS_NAMED);
}

static bool passes(const struct lowered *lowered)
{
    struct error error = {0};
    return lowered_check(lowered, &error);
}

static int64_t payload_bytes(const struct task *task)
{
    if (task->kind != TASK_COLLECTIVE)
        return task->kind == TASK_TRANSFER ? task->transfer.bytes : 0;
    const int rounds = task->collective.kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    return task->collective.bytes * rounds * (task->collective.member_count - 1);
}

/* With no waiting for accelerators or links, and collectives free. */
static double critical_path_s(const struct task_graph *graph, const struct platform *platform)
{
    double *ends_s = NEW_ARRAY(test_arena(), double, graph->tasks.count);
    double longest_s = 0;
    for (int t = 0; t < graph->tasks.count; t++) {
        const struct task *task = &graph->tasks.items[t];
        EACH (dependency, graph->dependencies)
            if (dependency->after == t)
                ends_s[t] = fmax(ends_s[t], ends_s[dependency->before]);
        if (task->kind == TASK_COMPUTE)
            ends_s[t] += task->compute.time_s;
        if (task->kind == TASK_TRANSFER) {
            const struct route *route = platform_route(platform, task->transfer.from, task->transfer.to);
            ends_s[t] += route->latency_s + (double)task->transfer.bytes / route->bytes_per_s;
        }
        longest_s = fmax(longest_s, ends_s[t]);
    }
    return longest_s;
}

static void assert_macs_conserved(const struct lowered *lowered)
{
    const struct mapping *mapping = lowered->mapping;
    int64_t *macs = NEW_ARRAY(test_arena(), int64_t, mapping->workload->layers.count);
    EACH (origin, lowered->origins)
        if (origin->kind == ORIGIN_SHARD)
            macs[origin->layer] +=
                tile_work(mapping->workload, &mapping->workload->layers.items[origin->layer], origin->tile,
                          test_arena())
                    .macs;
    for (int l = 0; l < mapping->workload->layers.count; l++)
        ck_assert_int_eq(macs[l],
                         mapping->workload->layers.items[l].macs * mapping->layers[l].sharding.replicas);
}

TEST_LOOP(random_mappings_pass_conserve_and_respect_the_bounds, 200)
{
    const struct evaluation evaluation = evaluation_of(draw(_i));
    const struct platform *platform = evaluation.mapping->platform;
    assert_macs_conserved(evaluation.lowered);
    int64_t traffic_bytes = 0;
    EACH (task, evaluation.lowered->graph->tasks)
        traffic_bytes += payload_bytes(task);
    ck_assert_int_eq(evaluation.timeline.traffic_bytes, traffic_bytes);

    const double latency_s = evaluation.timeline.latency_s * (1 + 1e-6);
    ck_assert_double_ge(latency_s, critical_path_s(evaluation.lowered->graph, platform));
    ck_assert_double_ge(latency_s, evaluation.metrics.lower_bound_s);
    for (int c = 0; c < platform_channel_count(platform); c++)
        ck_assert_double_ge(latency_s, (double)evaluation.timeline.channels[c].bytes /
                                           channel_link(platform, c)->bytes_per_s);
}

/* Without ring gathers and shared shards, which fetch slices of their own, no element travels to a node
 * twice. */
TEST_LOOP(no_transfer_repeats_another, 40)
{
    struct mapping *mapping = draw(_i);
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        mapping->layers[l].sharding.shared_dimension = NONE;
        mapping->layers[l].sharding.weights = WEIGHTS_RESIDENT;
        mapping->layers[l].sharding.activations = ACTIVATIONS_RESIDENT;
    }
    const struct lowered *lowered = lower(mapping);
    int64_t repeated = 0;
    EACH (a, lowered->origins)
        for (const struct origin *b = lowered->origins.items; b < a; b++)
            if (a->kind == ORIGIN_MOVE && b->kind == ORIGIN_MOVE && a->accelerator == b->accelerator &&
                a->data.tensor == b->data.tensor)
                repeated += region_overlap(a->data.region, b->data.region);
    ck_assert_int_eq(repeated, 0);
}

/* Plain shardings, in which every transfer and every dependency carries something that is needed. */
static struct mapping *draw_plain(int seed)
{
    struct mapping *mapping = draw(seed);
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        struct sharding *sharding = &mapping->layers[l].sharding;
        sharding->shared_dimension = NONE;
        sharding->weights = WEIGHTS_RESIDENT;
        sharding->activations = ACTIVATIONS_RESIDENT;
        sharding->gathering = GATHERING_DIRECT;
    }
    return mapping;
}

TEST_LOOP(a_transfer_that_delivers_nothing_is_caught, 40)
{
    const struct lowered *lowered = lower(draw_plain(_i));
    ck_assert(passes(lowered));
    EACH (task, lowered->graph->tasks) {
        if (task->kind != TASK_TRANSFER)
            continue;
        const int to = task->transfer.to;
        task->transfer.to = task->transfer.from;
        ck_assert_msg(!passes(lowered), "%s was not missed", task->name);
        task->transfer.to = to;
        task->transfer.bytes--;
        ck_assert_msg(!passes(lowered), "%s may be short", task->name);
        task->transfer.bytes++;
    }
}

static bool reaches(const struct task_graph *graph, int from, int to)
{
    bool *reached = NEW_ARRAY(test_arena(), bool, graph->tasks.count);
    reached[from] = true;
    for (int task = from; task < to; task++)
        EACH (dependency, graph->dependencies)
            if (dependency->before == task && reached[task])
                reached[dependency->after] = true;
    return reached[to];
}

/* A dependency matters unless other ones imply it. */
TEST_LOOP(a_missing_dependency_is_caught_if_it_matters, 40)
{
    const struct lowered *lowered = lower(draw_plain(_i));
    struct task_graph *graph = lowered->graph;
    for (int d = 0; d < graph->dependencies.count; d++) {
        const struct dependency removed = graph->dependencies.items[d];
        graph->dependencies.items[d] = graph->dependencies.items[--graph->dependencies.count];
        ck_assert_msg(passes(lowered) == reaches(graph, removed.before, removed.after), "%s before %s",
                      graph->tasks.items[removed.before].name, graph->tasks.items[removed.after].name);
        graph->dependencies.items[graph->dependencies.count++] = graph->dependencies.items[d];
        graph->dependencies.items[d] = removed;
    }
}

#define CUT(keys) ONE_SET("a[0-1]", "{ name = 'c1'; es = { Cout = 2; }; }, { name = 'c2'; " keys " }")

static const char *const kinds_of_traffic[] = {
    CUT("es = { H = 2; }; ss = 'Cout';"),
    CUT("es = { Cout = 2; }; ss = 'H';"),
    CUT("es = { Cout = 2; }; gather = 'ring';"),
    CUT("es = { Cin = 2; };"),
    CUT("weights = 'stream';"),
};

TEST_LOOP(passes_gathers_reductions_and_streams_are_all_needed, LENGTH(kinds_of_traffic))
{
    const struct lowered *lowered = lower(problem_mapping(FULL(2) HOST, TWO_CONVS, kinds_of_traffic[_i]));
    EACH (origin, lowered->origins) {
        if (origin->kind == ORIGIN_SHARD)
            continue;
        /* An exchange of statistics brings no data, so it stands in for a task that is gone. */
        struct task *task = &lowered->graph->tasks.items[origin - lowered->origins.items];
        const struct task whole_task = *task;
        const struct origin whole_origin = *origin;
        *task = (struct task){TASK_COLLECTIVE, .name = task->name, .origin = task->origin};
        *origin = (struct origin){ORIGIN_STATISTICS};
        ck_assert_msg(!passes(lowered), "%s was not missed", task->name);
        *task = whole_task;
        *origin = whole_origin;
    }
    ck_assert(passes(lowered));
}

TEST(shards_that_leave_a_gap_overlap_or_skip_work_are_caught)
{
    const struct lowered *lowered =
        lower(problem_mapping(FULL(2), NETWORK("[1, 16, 32, 32]", CONV("c1")),
                              ONE_SET("a[0-1]", "{ name = 'c1'; es = { Cout = 2; }; }")));
    struct task *task = &lowered->graph->tasks.items[1];
    struct tile tile = *lowered->origins.items[1].tile;
    lowered->origins.items[1].tile = &tile;
    lowered->holdings.items[3].data.region =
        region_whole(&lowered->mapping->workload->tensors.items[1].shape, test_arena());
    struct error error = {0};

    tile.spans[1] = (struct span){7, 15};
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "overlap");
    tile.spans[1] = (struct span){8, 12};
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "design's time");
    task->compute.time_s /= 2;
    ck_assert(!lowered_check(lowered, &error));
    ASSERT_CONTAINS(message_of(&error), "not covered");
}

TEST(an_exchange_of_too_few_statistics_is_caught)
{
    const char *network =
        NETWORK("[8, 256]", "{ name = 'fc'; op = 'linear'; out = 64; }, { name = 'p'; op = 'softmax'; }");
    const struct lowered *lowered =
        lower(problem_mapping(FULL(2), network, ONE_SET("a[0-1]", "{ name = 'fc'; es = { Cout = 2; }; }")));
    ck_assert(passes(lowered));
    EACH (task, lowered->graph->tasks)
        if (task->kind == TASK_COLLECTIVE)
            task->collective.bytes--;
    ck_assert(!passes(lowered));
}

/* Each shard in turn is moved by one row. It then takes as long, and the volume is the same, but it meets a
 * neighbour. */
TEST(one_misplaced_shard_among_many_is_caught)
{
    const struct lowered *lowered = lower(problem_mapping(
        FULL(32), NETWORK("[1, 16, 32, 32]", "{ name = 'c1'; op = 'conv'; out = 16; kernel = 1; }"),
        ONE_SET("a[0-31]", "{ name = 'c1'; es = { W = 4; H = 4; Cout = 2; }; }")));
    EACH (holding, lowered->holdings)
        holding->data.region = region_whole(
            &lowered->mapping->workload->tensors.items[holding->data.tensor].shape, test_arena());
    ck_assert(passes(lowered));
    const int row = layer_find_dimension(lowered->mapping->workload->layers.items, "H");
    EACH (origin, lowered->origins) {
        const struct tile *own = origin->tile;
        struct tile moved = *own;
        const int step = own->spans[row].begin == 0 ? 1 : -1;
        moved.spans[row] = (struct span){own->spans[row].begin + step, own->spans[row].end + step};
        origin->tile = &moved;
        struct error error = {0};
        ck_assert(!lowered_check(lowered, &error));
        ASSERT_CONTAINS(message_of(&error), "overlap");
        origin->tile = own;
    }
}
