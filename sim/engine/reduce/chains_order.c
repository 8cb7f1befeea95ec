/* A shift is the compute tasks of one accelerator in one block of its order: what it runs in one turn. A task
 * `closes` if it waits, however indirectly, for all earlier tasks of its shift, and `opens` if all later ones
 * wait for it. One that does both is a pivot. Only paths along which indices rise are followed, and only so
 * far; a path that is missed costs a merge, never exactness.
 *
 * Compute tasks outside the order, such as a weight update, are strays. They run whenever they are ready, so
 * the sequence is known only up to the last task that every stray waits for in all its instances. */
#include "sim/engine/reduce/chains_order.h"

#include "sim/base/number.h"

enum { MOST_WAITS_SEARCHED = 256 }; /* for one task, which keeps the work linear */

struct member {
    struct shift *shift;     /* NULL for a task in none */
    int ancestor, successor; /* in the shift: the latest and the earliest found; NONE and INT_MAX if none */
    bool closes, opens;
    int first_waiter; /* of any task: the first to wait for it on the accelerator last looked at */
};

/* The latest closing task of a shift that `waiter` waits for. */
struct latest_wait {
    int waiter, task;
};

struct shift {
    int accelerator;
    int_list tasks;
    const struct shift *compared; /* the last one for which `is_earlier` was worked out */
    bool is_earlier;
    struct latest_wait awaited[2]; /* without a lag, and with LAG_ALL */
};

struct block_turns {
    const struct order *order; /* the last one read that mentions the block */
    int *turns;                /* by instance */
    int last_turn;
    struct shift *shift; /* the last one made */
};

struct study {
    const struct task_graph *graph;
    struct dependency_index waits;
    struct arena *arena;
    struct member *members;     /* by task */
    struct block_turns *blocks; /* by block */
    const struct order *order;  /* of the accelerator being looked at */
    struct precedence found;
};

static struct block_turns *block_of(const struct study *study, int task)
{
    return &study->blocks[study->graph->tasks.items[task].block];
}

static void read_order(struct study *study, const struct order *order)
{
    for (int i = 0; i < order->turns.count; i++) {
        const struct turn turn = order->turns.items[i];
        struct block_turns *block = &study->blocks[turn.block];
        if (!block->turns)
            block->turns = NEW_ARRAY(study->arena, int, study->graph->blocks.items[turn.block].repeats);
        block->order = order;
        block->turns[turn.instance] = block->last_turn = i;
    }
    study->order = order;
}

/* Finds the tasks of its shift that `task` waits for, directly or through tasks that do not compute. */
static void find_ancestors(struct study *study, int task)
{
    const struct task *tasks = study->graph->tasks.items;
    struct member *member = &study->members[task];
    int queue[MOST_WAITS_SEARCHED + 1];
    int count = 0;
    queue[count++] = task;
    for (int next = 0, budget = MOST_WAITS_SEARCHED; next < count && budget > 0; next++) {
        const int *first = &study->waits.first[queue[next]];
        if (next > 0 && first[1] - first[0] > budget)
            continue;
        budget -= first[1] - first[0];
        for (const struct dependency *wait = &study->waits.items[first[0]];
             wait < &study->waits.items[first[1]]; wait++) {
            struct member *before = &study->members[wait->before];
            if (wait->lag != 0 || wait->before >= wait->after ||
                tasks[wait->before].block != tasks[task].block)
                continue;
            if (before->shift == member->shift) {
                member->ancestor = (int)max_int64(member->ancestor, wait->before);
                before->successor = (int)min_int64(before->successor, task);
            } else if (tasks[wait->before].kind != TASK_COMPUTE && count < LENGTH(queue)) {
                queue[count++] = wait->before;
            }
        }
    }
}

/* If each earlier task has a successor no later than this one, successors lead from all of them to it. */
static void find_pivots(struct study *study, int_list tasks)
{
    EACH (task, tasks)
        find_ancestors(study, *task);
    int64_t reach = NONE;
    EACH (task, tasks) {
        study->members[*task].closes = reach <= *task;
        reach = max_int64(reach, study->members[*task].successor);
    }
    reach = INT_MAX;
    for (int i = tasks.count - 1; i >= 0; i--) {
        study->members[tasks.items[i]].opens = reach >= tasks.items[i];
        reach = min_int64(reach, study->members[tasks.items[i]].ancestor);
    }
}

/* Whether each instance of `task` has its turn after the same instance of `other`, on the same accelerator.
 */
static bool has_later_turns(const struct study *study, int task, int other)
{
    struct shift *shift = study->members[other].shift;
    if (shift->compared == study->members[task].shift)
        return shift->is_earlier;
    const int repeats = task_repeats(study->graph, task);
    shift->compared = study->members[task].shift;
    shift->is_earlier = repeats == task_repeats(study->graph, other);
    for (int i = 0; i < repeats && shift->is_earlier; i++)
        shift->is_earlier = block_of(study, other)->turns[i] < block_of(study, task)->turns[i];
    return shift->is_earlier;
}

static bool share_accelerator(const struct study *study, int task, int other)
{
    const struct shift *shift = other == NONE ? NULL : study->members[other].shift;
    return shift && shift->accelerator == study->members[task].shift->accelerator;
}

/* Whether `before` has ended by the start of the pivot, or of the turn, that `task` waits for anyway. */
static bool is_long_over(const struct study *study, int before, int task, int pivot)
{
    const int witness = share_accelerator(study, task, before) ? before : study->members[before].first_waiter;
    if (!share_accelerator(study, task, witness))
        return false;
    if (study->members[witness].shift == study->members[task].shift)
        return witness <= pivot && before != pivot;
    return study->members[task].ancestor != NONE && has_later_turns(study, task, witness);
}

static void drop_waits_long_over(struct study *study, int_list tasks)
{
    int pivot = NONE;
    EACH (task, tasks) {
        for (int i = study->waits.first[*task]; i < study->waits.first[*task + 1]; i++) {
            const struct dependency *wait = &study->waits.items[i];
            if (wait->lag != 0)
                continue;
            study->found.is_implied[i] = is_long_over(study, wait->before, *task, pivot);
            if (!share_accelerator(study, *task, study->members[wait->before].first_waiter))
                study->members[wait->before].first_waiter = *task;
        }
        if (study->members[*task].closes && study->members[*task].opens)
            pivot = *task;
    }
}

/* Orders the tasks of an accelerator's shifts by their last instances. */
static int64_t last_place(const struct study *study, int task)
{
    return (int64_t)block_of(study, task)->last_turn * INT_MAX + task;
}

/* The last place that must have been passed before the stray is ready, or NONE. */
static int64_t place_awaited(const struct study *study, int stray, int accelerator)
{
    int64_t place = NONE;
    for (int i = study->waits.first[stray]; i < study->waits.first[stray + 1]; i++) {
        const struct dependency *wait = &study->waits.items[i];
        const struct shift *shift = study->members[wait->before].shift;
        if (wait->lag == LAG_ALL && shift && shift->accelerator == accelerator)
            place = max_int64(place, last_place(study, wait->before));
    }
    return place;
}

static void find_neighbours(struct study *study, int_list tasks, int64_t last_known_place)
{
    for (int i = 1; i < tasks.count && last_place(study, tasks.items[i]) <= last_known_place; i++)
        if (study->members[tasks.items[i - 1]].closes && study->members[tasks.items[i]].opens)
            study->found.previous[tasks.items[i]] = tasks.items[i - 1];
}

static void join_shift(struct study *study, int task, int accelerator)
{
    struct block_turns *block = block_of(study, task);
    if (!block->shift || block->shift->accelerator != accelerator) {
        block->shift = NEW(study->arena, struct shift);
        *block->shift = (struct shift){accelerator, .awaited = {{NONE}, {NONE}}};
    }
    PUSH(study->arena, &block->shift->tasks, task);
    study->members[task].shift = block->shift;
}

static void study_accelerator(struct study *study, int accelerator, int_list tasks)
{
    EACH (task, tasks)
        if (block_of(study, *task)->order == study->order)
            join_shift(study, *task, accelerator);
    int64_t last_known_place = INT64_MAX;
    EACH (task, tasks)
        if (!study->members[*task].shift)
            last_known_place = min_int64(last_known_place, place_awaited(study, *task, accelerator));
    EACH (task, tasks) {
        const struct shift *shift = study->members[*task].shift;
        if (!shift || shift->tasks.items[0] != *task)
            continue;
        find_pivots(study, shift->tasks);
        drop_waits_long_over(study, shift->tasks);
        find_neighbours(study, shift->tasks, last_known_place);
    }
}

/* Who waits for a closing task need not wait in the same way for the earlier ones of its shift. */
static void drop_waits_closed(struct study *study, int task)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int i = study->waits.first[task]; i < study->waits.first[task + 1]; i++) {
            const struct dependency *wait = &study->waits.items[i];
            const struct member *before = &study->members[wait->before];
            if (!before->shift || wait->lag > 0 || wait->before >= task)
                continue;
            struct latest_wait *latest = &before->shift->awaited[wait->lag == LAG_ALL];
            if (latest->waiter == task && wait->before < latest->task)
                study->found.is_implied[i] = true;
            else if (before->closes)
                *latest = (struct latest_wait){task, wait->before};
        }
    }
}

struct precedence precedence_find(const struct task_graph *graph, struct dependency_index waits,
                                  int accelerator_count, struct arena *arena)
{
    const int count = graph->tasks.count;
    struct study study = {
        graph,
        waits,
        arena,
        NEW_ARRAY(arena, struct member, count),
        NEW_ARRAY(arena, struct block_turns, graph->blocks.count),
        .found = {NEW_ARRAY(arena, bool, waits.first[count]), NEW_ARRAY(arena, int, count)}};
    int_list *computed = NEW_ARRAY(arena, int_list, accelerator_count);
    for (int task = 0; task < count; task++) {
        study.members[task] = (struct member){NULL, NONE, INT_MAX, .first_waiter = NONE};
        study.found.previous[task] = NONE;
        if (graph->tasks.items[task].kind == TASK_COMPUTE)
            PUSH(arena, &computed[graph->tasks.items[task].compute.accelerator], task);
    }
    EACH (order, graph->orders) {
        read_order(&study, order);
        EACH (accelerator, order->accelerators) {
            study_accelerator(&study, *accelerator, computed[*accelerator]);
            computed[*accelerator].count = 0; /* the tasks of any further order were strays */
        }
    }
    for (int task = 0; task < count; task++)
        drop_waits_closed(&study, task);
    return study.found;
}
