/* A case has 16 accelerators on one of six fabrics, two to four collectives of any algorithm on random
 * members, and one to eight transfers. Sizes are from 1 to 64 MB, evenly on a log scale, and all start within
 * the time that 8 MB take on a link. */
#include "tests/sim/engine/contention.h"

#include <math.h>

#include "sim/base/random.h"
#include "tests/support/shuffle.h"

enum { ACCELERATORS = 16 };

#define LINKS "bandwidth = \"25GB/s\"; latency = \"1us\";"

static const struct fabric {
    const char *name, *text;
} fabrics[] = {
    {"switch", "{ kind = \"switch\"; over = \"a\"; " LINKS " }"},
    {"two levels",
     "{ kind = \"switch\"; name = \"node\"; over = \"a\"; group = 4; bandwidth = \"100GB/s\"; },"
     "{ kind = \"switch\"; name = \"top\"; over = \"node\"; " LINKS " }"},
    {"ring", "{ kind = \"ring\"; over = \"a\"; " LINKS " }"},
    {"mesh", "{ kind = \"mesh\"; over = \"a\"; " LINKS " }"},
    {"torus", "{ kind = \"torus\"; over = \"a\"; " LINKS " }"},
    {"fat tree", "{ kind = \"fat-tree\"; over = \"a\"; radix = 8; " LINKS " }"},
};

static const struct method {
    const char *algorithm;
    enum collective_kind kind;
} methods[] = {
    {"ring", COLLECTIVE_ALL_REDUCE},     {"ring", COLLECTIVE_ALL_GATHER},
    {"ring", COLLECTIVE_REDUCE_SCATTER}, {"ring", COLLECTIVE_BROADCAST},
    {"direct", COLLECTIVE_ALL_REDUCE},   {"direct", COLLECTIVE_ALL_TO_ALL},
    {"tree", COLLECTIVE_ALL_REDUCE},     {"halving-doubling", COLLECTIVE_ALL_REDUCE},
    {"rings", COLLECTIVE_ALL_REDUCE},    {"hierarchical", COLLECTIVE_ALL_REDUCE},
};

static const struct platform *make_platform(const struct fabric *fabric, struct arena *arena,
                                            struct error *error)
{
    const char *text =
        arena_printf(arena,
                     "designs = ({ name = \"unit\"; model = \"roofline\"; peak = \"1TFLOP/s\"; });\n"
                     "accelerators = ({ name = \"a\"; count = %d; memory = \"1GB\"; design = \"unit\"; });\n"
                     "fabrics = (%s);\n",
                     ACCELERATORS, fabric->text);
    const struct setting *root = setting_read_text(text, fabric->name, arena, error);
    return root ? platform_from_settings(root, (name_list){0}, arena, error) : NULL;
}

static int64_t draw_bytes(struct random *random)
{
    return (int64_t)(1e6 * exp2(6 * random_unit(random)));
}

static const int *draw_members(struct random *random, struct arena *arena)
{
    int *members = NEW_ARRAY(arena, int, ACCELERATORS);
    const int first = random_below(random, ACCELERATORS);
    for (int i = 0; i < ACCELERATORS; i++)
        members[i] = (first + i) % ACCELERATORS;
    if (random_chance(random, 0.5))
        random_shuffle(random, members, ACCELERATORS);
    return members;
}

static int add_late(struct task_graph *graph, const struct task *task, struct random *random)
{
    const int delay =
        task_graph_add_task(graph, &(struct task){TASK_DELAY, .delay_s = 8e6 / 25e9 * random_unit(random)});
    const int added = task_graph_add_task(graph, task);
    task_graph_depend(graph, delay, added, 0);
    return added;
}

/* Its last task is a transfer. */
static const struct task_graph *draw_graph(struct random *random, struct arena *arena, struct error *error)
{
    struct task_graph *graph = task_graph_create(arena);
    task_graph_add_block(graph, "once", 1);
    for (int left = random_between(random, 2, 4); left > 0; left--) {
        const struct method *method = &methods[random_below(random, LENGTH(methods))];
        struct collective collective = {method->kind, collective_find_algorithm(method->algorithm, error),
                                        draw_members(random, arena)};
        collective.member_count = 4 << random_below(random, 3);
        collective.bytes = draw_bytes(random);
        add_late(graph, &(struct task){TASK_COLLECTIVE, .collective = collective}, random);
    }
    for (int left = random_between(random, 1, 8); left > 0; left--) {
        const int *ends = draw_members(random, arena);
        add_late(graph, &(struct task){TASK_TRANSFER, .transfer = {ends[0], ends[1], draw_bytes(random)}},
                 random);
    }
    return graph;
}

static double duration_s(const struct timeline *timeline, int task)
{
    const struct run *run = timeline->runs;
    while (run->task != task)
        run++;
    return run->end_s - run->start_s;
}

bool contention_compare(int seed, struct folding_errors *errors, struct arena *arena, struct error *error)
{
    const struct fabric *fabric = &fabrics[seed % LENGTH(fabrics)];
    const struct platform *platform = make_platform(fabric, arena, error);
    struct random random = random_seeded((uint64_t)seed);
    const struct task_graph *graph = draw_graph(&random, arena, error);
    struct timeline steps;
    struct timeline folded;
    struct timeline alone;
    if (!platform ||
        !replay(graph, platform, &(struct replay_options){DETAIL_STEPS, .keep_runs = true}, &steps, arena,
                error) ||
        !replay(graph, platform, &(struct replay_options){DETAIL_FOLDED, .keep_runs = true}, &folded, arena,
                error) ||
        !replay(graph, platform, &(struct replay_options){DETAIL_STEPS, .without_contention = true}, &alone,
                arena, error))
        return false;
    const int transfer = graph->tasks.count - 1;
    *errors = (struct folding_errors){folded.latency_s / steps.latency_s - 1,
                                      duration_s(&folded, transfer) / duration_s(&steps, transfer) - 1,
                                      steps.latency_s / alone.latency_s - 1};
    return true;
}
