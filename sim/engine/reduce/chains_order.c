/* Finds implied dependencies, and tasks that run back to back. It looks at task groups: the compute tasks of
 * one accelerator in one block of its order, which it runs in one turn. A task `follows_all` if it depends,
 * however indirectly, on all earlier tasks of its group, and `precedes_all` if all later ones depend on it. A
 * task that does both is a sync point. The search follows only paths of rising indices, and only so far. A
 * path that it misses costs a merge, but never makes a result wrong.
 *
 * Compute tasks outside the order, such as a weight update, run whenever they are ready. So the sequence is
 * known only up to the last task on which each of these unordered tasks waits in all its instances. */
#include "sim/engine/reduce/chains_order.h"

#include "sim/base/number.h"

enum { MOST_WAITS_SEARCHED = 256 }; /* for each task, which keeps the work linear */

struct member {
    struct task_group *group; /* NULL for a task that is in no group */
    int ancestor, successor;  /* in the group: the latest and earliest found, or NONE and INT_MAX */
    bool follows_all, precedes_all;
    int first_waiter; /* the first task that waits for this one, on the accelerator analysed last */
};

/* Among the tasks of a group that `waiter` waits for, the latest one that `follows_all`. */
struct latest_wait {
    int waiter, task;
};

struct task_group {
    int accelerator;
    int_list tasks;
    const struct task_group *compared; /* the last group for which `is_earlier` was worked out */
    bool is_earlier;
    struct latest_wait awaited[2]; /* for waits without a lag, and for those with LAG_ALL */
};

struct block_turns {
    const struct order *order; /* the last order read that mentions the block */
    int *turns;                /* the turn of each instance */
    int last_turn;
    struct task_group *group; /* the last group made of this block */
};

struct analysis {
    const struct task_graph *graph;
    struct dependency_index waits;
    struct arena *arena;
    struct member *members;     /* by task */
    struct block_turns *blocks; /* by block */
    const struct order *order;  /* that of the accelerator being analysed */
    struct precedence found;
};

static struct block_turns *block_of(const struct analysis *analysis, int task)
{
    return &analysis->blocks[analysis->graph->tasks.items[task].block];
}

static void read_order(struct analysis *analysis, const struct order *order)
{
    for (int i = 0; i < order->turns.count; i++) {
        const struct turn turn = order->turns.items[i];
        struct block_turns *block = &analysis->blocks[turn.block];
        if (!block->turns)
            block->turns = NEW_ARRAY(analysis->arena, int, analysis->graph->blocks.items[turn.block].repeats);
        block->order = order;
        block->turns[turn.instance] = block->last_turn = i;
    }
    analysis->order = order;
}

/* Finds the tasks of its group that `task` waits for, directly or through tasks that do not compute. */
static void find_ancestors(struct analysis *analysis, int task)
{
    const struct task *tasks = analysis->graph->tasks.items;
    struct member *member = &analysis->members[task];
    int queue[MOST_WAITS_SEARCHED + 1];
    int count = 0;
    queue[count++] = task;
    for (int next = 0, budget = MOST_WAITS_SEARCHED; next < count && budget > 0; next++) {
        const int *first = &analysis->waits.first[queue[next]];
        if (next > 0 && first[1] - first[0] > budget)
            continue;
        budget -= first[1] - first[0];
        for (const struct dependency *wait = &analysis->waits.items[first[0]];
             wait < &analysis->waits.items[first[1]]; wait++) {
            struct member *before = &analysis->members[wait->before];
            if (wait->lag != 0 || wait->before >= wait->after ||
                tasks[wait->before].block != tasks[task].block)
                continue;
            if (before->group == member->group) {
                member->ancestor = (int)max_int64(member->ancestor, wait->before);
                before->successor = (int)min_int64(before->successor, task);
            } else if (tasks[wait->before].kind != TASK_COMPUTE && count < LENGTH(queue)) {
                queue[count++] = wait->before;
            }
        }
    }
}

/* A task follows all earlier ones if each of those has a successor that is no later than this task. */
static void find_sync_points(struct analysis *analysis, int_list tasks)
{
    EACH (task, tasks)
        find_ancestors(analysis, *task);
    int64_t reach = NONE;
    EACH (task, tasks) {
        analysis->members[*task].follows_all = reach <= *task;
        reach = max_int64(reach, analysis->members[*task].successor);
    }
    reach = INT_MAX;
    for (int i = tasks.count - 1; i >= 0; i--) {
        analysis->members[tasks.items[i]].precedes_all = reach >= tasks.items[i];
        reach = min_int64(reach, analysis->members[tasks.items[i]].ancestor);
    }
}

/* Whether each instance of `task` has its turn after the same instance of `other`, on the same
 * accelerator. */
static bool has_later_turns(const struct analysis *analysis, int task, int other)
{
    struct task_group *group = analysis->members[other].group;
    if (group->compared == analysis->members[task].group)
        return group->is_earlier;
    const int repeats = task_repeats(analysis->graph, task);
    group->compared = analysis->members[task].group;
    group->is_earlier = repeats == task_repeats(analysis->graph, other);
    for (int i = 0; i < repeats && group->is_earlier; i++)
        group->is_earlier = block_of(analysis, other)->turns[i] < block_of(analysis, task)->turns[i];
    return group->is_earlier;
}

static bool share_accelerator(const struct analysis *analysis, int task, int other)
{
    const struct task_group *group = other == NONE ? NULL : analysis->members[other].group;
    return group && group->accelerator == analysis->members[task].group->accelerator;
}

/* Whether `before` has ended by the start of the sync point, or of the turn, that `task` waits for anyway. */
static bool ends_beforehand(const struct analysis *analysis, int before, int task, int sync_point)
{
    const int witness =
        share_accelerator(analysis, task, before) ? before : analysis->members[before].first_waiter;
    if (!share_accelerator(analysis, task, witness))
        return false;
    if (analysis->members[witness].group == analysis->members[task].group)
        return witness <= sync_point && before != sync_point;
    return analysis->members[task].ancestor != NONE && has_later_turns(analysis, task, witness);
}

static void drop_waits_met_beforehand(struct analysis *analysis, int_list tasks)
{
    int sync_point = NONE;
    EACH (task, tasks) {
        for (int i = analysis->waits.first[*task]; i < analysis->waits.first[*task + 1]; i++) {
            const struct dependency *wait = &analysis->waits.items[i];
            if (wait->lag != 0)
                continue;
            analysis->found.is_implied[i] = ends_beforehand(analysis, wait->before, *task, sync_point);
            if (!share_accelerator(analysis, *task, analysis->members[wait->before].first_waiter))
                analysis->members[wait->before].first_waiter = *task;
        }
        if (analysis->members[*task].follows_all && analysis->members[*task].precedes_all)
            sync_point = *task;
    }
}

/* Returns a key that orders an accelerator's tasks by when their last instances run. */
static int64_t last_place(const struct analysis *analysis, int task)
{
    return (int64_t)block_of(analysis, task)->last_turn * INT_MAX + task;
}

/* Returns the last_place of the latest task that must end before the unordered task is ready, or NONE. */
static int64_t place_awaited(const struct analysis *analysis, int unordered, int accelerator)
{
    int64_t place = NONE;
    for (int i = analysis->waits.first[unordered]; i < analysis->waits.first[unordered + 1]; i++) {
        const struct dependency *wait = &analysis->waits.items[i];
        const struct task_group *group = analysis->members[wait->before].group;
        if (wait->lag == LAG_ALL && group && group->accelerator == accelerator)
            place = max_int64(place, last_place(analysis, wait->before));
    }
    return place;
}

static void find_neighbours(struct analysis *analysis, int_list tasks, int64_t last_known_place)
{
    for (int i = 1; i < tasks.count && last_place(analysis, tasks.items[i]) <= last_known_place; i++)
        if (analysis->members[tasks.items[i - 1]].follows_all &&
            analysis->members[tasks.items[i]].precedes_all)
            analysis->found.previous[tasks.items[i]] = tasks.items[i - 1];
}

static void join_group(struct analysis *analysis, int task, int accelerator)
{
    struct block_turns *block = block_of(analysis, task);
    if (!block->group || block->group->accelerator != accelerator) {
        block->group = NEW(analysis->arena, struct task_group);
        *block->group = (struct task_group){accelerator, .awaited = {{NONE}, {NONE}}};
    }
    PUSH(analysis->arena, &block->group->tasks, task);
    analysis->members[task].group = block->group;
}

static void analyse_accelerator(struct analysis *analysis, int accelerator, int_list tasks)
{
    EACH (task, tasks)
        if (block_of(analysis, *task)->order == analysis->order)
            join_group(analysis, *task, accelerator);
    int64_t last_known_place = INT64_MAX;
    EACH (task, tasks)
        if (!analysis->members[*task].group)
            last_known_place = min_int64(last_known_place, place_awaited(analysis, *task, accelerator));
    EACH (task, tasks) {
        const struct task_group *group = analysis->members[*task].group;
        if (!group || group->tasks.items[0] != *task)
            continue;
        find_sync_points(analysis, group->tasks);
        drop_waits_met_beforehand(analysis, group->tasks);
        find_neighbours(analysis, group->tasks, last_known_place);
    }
}

/* A wait for a task that `follows_all` implies the same kind of wait for the earlier tasks of its group. */
static void drop_waits_covered(struct analysis *analysis, int task)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int i = analysis->waits.first[task]; i < analysis->waits.first[task + 1]; i++) {
            const struct dependency *wait = &analysis->waits.items[i];
            const struct member *before = &analysis->members[wait->before];
            if (!before->group || wait->lag > 0 || wait->before >= task)
                continue;
            struct latest_wait *latest = &before->group->awaited[wait->lag == LAG_ALL];
            if (latest->waiter == task && wait->before < latest->task)
                analysis->found.is_implied[i] = true;
            else if (before->follows_all)
                *latest = (struct latest_wait){task, wait->before};
        }
    }
}

struct precedence precedence_find(const struct task_graph *graph, struct dependency_index waits,
                                  int accelerator_count, struct arena *arena)
{
    const int count = graph->tasks.count;
    struct analysis analysis = {
        graph,
        waits,
        arena,
        NEW_ARRAY(arena, struct member, count),
        NEW_ARRAY(arena, struct block_turns, graph->blocks.count),
        .found = {NEW_ARRAY(arena, bool, waits.first[count]), NEW_ARRAY(arena, int, count)}};
    int_list *computed = NEW_ARRAY(arena, int_list, accelerator_count);
    for (int task = 0; task < count; task++) {
        analysis.members[task] = (struct member){NULL, NONE, INT_MAX, .first_waiter = NONE};
        analysis.found.previous[task] = NONE;
        if (graph->tasks.items[task].kind == TASK_COMPUTE)
            PUSH(arena, &computed[graph->tasks.items[task].compute.accelerator], task);
    }
    EACH (order, graph->orders) {
        read_order(&analysis, order);
        EACH (accelerator, order->accelerators) {
            analyse_accelerator(&analysis, *accelerator, computed[*accelerator]);
            computed[*accelerator].count = 0; /* tasks of any further order counted as unordered */
        }
    }
    for (int task = 0; task < count; task++)
        drop_waits_covered(&analysis, task);
    return analysis.found;
}
