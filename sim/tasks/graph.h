/* The task graph is all that the engine sees. Mappings and traces are lowered to it.
 *
 * Every task belongs to a block, and a block runs `repeats` times, so a graph stays small however many
 * micro-batches it stands for. One run of a block is an instance. Ties are broken in graph order, which is by
 * instance and then by the task's index. */
#pragma once

#include <limits.h>

#include "sim/platform/routing/route.h"
#include "sim/tasks/collectives/collective.h"

enum task_kind {
    TASK_COMPUTE,
    TASK_TRANSFER,
    TASK_COLLECTIVE,
    TASK_JOIN,  /* takes no time and no accelerator: it ends when it is ready */
    TASK_DELAY, /* takes `delay_s`, and no accelerator */
};

/* Besides its compute unit, each accelerator has a network port and a CPU, which a task may lock. */
enum lock_kind { LOCK_PORT, LOCK_CPU, LOCK_KIND_COUNT };

static inline int lock_of(int accelerator, enum lock_kind kind)
{
    return accelerator * LOCK_KIND_COUNT + (int)kind;
}

struct task {
    enum task_kind kind;
    int block;
    const char *name; /* may be NULL; names are unique, except in a trace */
    int origin;       /* for whoever made the graph; the simulator never looks at it */
    union {
        struct {
            int accelerator;
            double time_s;
            double energy_j; /* beyond what the accelerator's power gives */
            int priority;    /* of its ready tasks, an accelerator takes one with the highest */
        } compute;
        struct {
            int from, to; /* accelerators or the host; a transfer to oneself takes no time */
            int64_t bytes;
            bool is_streamed;   /* it continues an earlier transfer, and so pays no latency */
            int_list receivers; /* of a multicast: two or more, of which `to` is the first; or else empty */
        } transfer;
        double delay_s;
        struct collective collective;
    };
    /* NULL, or a list of locks that ends with NONE. The task starts when all are free, and holds them to its
     * end. The task that was ready first goes first, and then graph order decides. Compute tasks have
     * none. */
    const int *locks;
};

struct block {
    const char *name;
    int repeats;
};

enum { LAG_ALL = INT_MIN };

/* Instance i of `after` waits for instance i - lag of `before`, if there is one. The lag is 0 or more; with
 * LAG_ALL, every instance of `after` waits for every instance of `before`. */
struct dependency {
    int before, after;
    int lag;
};

struct turn {
    int block, instance;
};

/* An order fixes a sequence of turns. Each of these accelerators runs all its compute tasks of one turn
 * before any of the next. Its tasks in other blocks run whenever they are ready. An order that mentions a
 * block has each of its instances once, and no two orders of an accelerator mention the same block. */
struct order {
    int_list accelerators;
    LIST(struct turn) turns;
};

struct task_graph {
    struct arena *arena;
    const char *file; /* for messages; NULL unless it was read from one */
    LIST(struct block) blocks;
    LIST(struct task) tasks;
    LIST(struct dependency) dependencies; /* may hold repeats */
    LIST(struct order) orders;

    /* A graph that the engine has reduced knows the one it was made from, so that messages can speak of that.
     * Task t stands for task source_tasks.items[t] there. Both are empty for any other graph. */
    const struct task_graph *source;
    int_list source_tasks;
};

struct task_graph *task_graph_create(struct arena *arena);

/* Add a block or a task, and return its index. What the task points at must outlive the graph. */
int task_graph_add_block(struct task_graph *graph, const char *name, int repeats);
int task_graph_add_task(struct task_graph *graph, const struct task *task);

void task_graph_depend(struct task_graph *graph, int before, int after, int lag);

/* Starts a graph with the blocks of `source` and no tasks. task_graph_copy_task then adds copies of those. */
struct task_graph *task_graph_derive(const struct task_graph *source, struct arena *arena);
int task_graph_copy_task(struct task_graph *graph, int source_task);

/* These limits keep every sum of times finite, and a collective's sums of pieces within 64 bits. */
enum { MOST_REPEATS = 100000000 };
#define MOST_TASK_BYTES (INT64_C(1) << 60)
#define LONGEST_TASK_S 1e12
#define MOST_TASK_J 1e60

static inline int task_repeats(const struct task_graph *graph, int task)
{
    return graph->blocks.items[graph->tasks.items[task].block].repeats;
}

struct node_span {
    const int *items;
    int count;
};

/* Returns the nodes to which a transfer or a collective brings data. Other tasks have none. */
static inline struct node_span task_receivers(const struct task *task)
{
    if (task->kind == TASK_COLLECTIVE)
        return (struct node_span){task->collective.members, task->collective.member_count};
    if (task->kind == TASK_TRANSFER && task->transfer.receivers.count > 0)
        return (struct node_span){task->transfer.receivers.items, task->transfer.receivers.count};
    return (struct node_span){&task->transfer.to, task->kind == TASK_TRANSFER};
}

/* Gives a transfer one more receiver, which makes it a multicast. */
void transfer_add_receiver(struct task *task, int node, struct arena *arena);

const struct route *transfer_route(const struct task *task, const struct platform *platform);

/* Counts all instances of all tasks. */
int64_t graph_run_count(const struct task_graph *graph);

bool graph_has_priorities(const struct task_graph *graph);

/* Returns the task's name for messages, or "#index" if it has none. Both are as the graph was written. */
const char *task_label(const struct task_graph *graph, int task, struct arena *arena);

/* Dependencies grouped by task: those of task t are items[first[t]] up to items[first[t + 1]]. */
struct dependency_index {
    const int *first;
    const struct dependency *items;
};

/* Groups the dependencies by `after`, so they are each task's waits. They keep the order of their adding. */
struct dependency_index task_graph_waits(const struct task_graph *graph, struct arena *arena);

/* Fails, naming the tasks and ending with `remedy`, if an instance waits for itself. Orders are ignored. */
bool task_graph_check_cycles(const struct task_graph *graph, const char *remedy, struct error *error);
