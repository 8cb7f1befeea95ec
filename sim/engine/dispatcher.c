/* Decides which tasks start at each instant. It works in three stages, so that no accelerator chooses a task
 * before all its candidates are known.
 *
 * First it handles what needs no accelerator: ends of tasks, joins, transfers and collectives. Then it runs
 * the compute tasks that take no time and are first in line, one by one in graph order, and starts the tasks
 * that can get their locks. Only then do free accelerators take tasks that let time pass. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/engine/state.h"
#include "sim/io/quantity.h"

/* A replay that is to pause looks for a moment from this many instances before the end. */
enum { INSTANCES_TO_PAUSE = 2 };

static void enqueue(struct activity_queue *queue, struct activity *activity)
{
    activity->next = NULL;
    if (queue->first)
        queue->last->next = activity;
    else
        queue->first = activity;
    queue->last = activity;
}

static struct activity *dequeue(struct activity_queue *queue)
{
    struct activity *activity = queue->first;
    if (activity)
        queue->first = activity->next;
    return activity;
}

void dispatcher_launch(struct dispatcher *dispatcher, struct activity activity)
{
    struct activity *copy = dispatcher->spare_activities;
    if (copy)
        dispatcher->spare_activities = copy->next;
    else
        copy = NEW(dispatcher->arena, struct activity);
    *copy = activity;
    if (copy->route && copy->route->hop_count == 0)
        copy->bytes = 0;
    enqueue(copy->delay_s > 0 || copy->bytes > 0 ? &dispatcher->to_start : &dispatcher->ended, copy);
}

static const struct task *task_of(const struct dispatcher *dispatcher, const struct live_task *live)
{
    return &dispatcher->program->graph->tasks.items[live->run.task];
}

static int64_t graph_order(const struct live_task *live)
{
    return (int64_t)live->run.instance * INT_MAX + live->run.task;
}

/* The ready tasks of the highest priority, or NULL if none is ready. */
static entry_heap *first_line(const struct accelerator_state *accelerator)
{
    for (struct ready_line *line = accelerator->ready; line; line = line->lower)
        if (line->tasks.count > 0)
            return &line->tasks;
    return NULL;
}

static struct live_task *first_in_line(const struct accelerator_state *accelerator)
{
    const entry_heap *line = accelerator->busy ? NULL : first_line(accelerator);
    return line ? line->items[0].item : NULL;
}

/* Must be called whenever the first task in an accelerator's queue may have changed. */
static void touch(struct dispatcher *dispatcher, int index)
{
    struct accelerator_state *accelerator = &dispatcher->accelerators[index];
    struct live_task *live = first_in_line(accelerator);
    if (!live)
        return;
    if (task_of(dispatcher, live)->compute.time_s == 0)
        heap_push(&dispatcher->zero_time, dispatcher->arena,
                  (struct heap_entry){0, graph_order(live), accelerator});
    if (!accelerator->touched)
        PUSH(dispatcher->arena, &dispatcher->touched, index);
    accelerator->touched = true;
}

static void line_up(struct dispatcher *dispatcher, struct accelerator_state *accelerator,
                    struct live_task *live)
{
    const int priority = task_of(dispatcher, live)->compute.priority;
    struct ready_line **line = &accelerator->ready;
    while (*line && (*line)->priority > priority)
        line = &(*line)->lower;
    if (!*line || (*line)->priority < priority) {
        struct ready_line *added = NEW(dispatcher->arena, struct ready_line);
        *added = (struct ready_line){.priority = priority, .lower = *line};
        *line = added;
    }
    heap_push(&(*line)->tasks, dispatcher->arena,
              (struct heap_entry){live->run.ready_s, graph_order(live), live});
}

/* Advances an accelerator to the next turn in which it has work, and queues the tasks held for that turn. */
static void next_turn(struct dispatcher *dispatcher, int index)
{
    const struct device_order *device_order = &dispatcher->program->device_orders.items[index];
    struct order_cursor *state = &dispatcher->cursors[index];
    while (state->left_in_turn == 0 && ++state->turn < device_order->order->turns.count)
        state->left_in_turn = program_turn_size(dispatcher->program, device_order->accelerator,
                                                device_order->order->turns.items[state->turn].block);
    while (state->held.count > 0 && state->held.items[0].key == state->turn)
        line_up(dispatcher, &dispatcher->accelerators[device_order->accelerator],
                heap_pop(&state->held).item);
}

static void offer_compute(struct dispatcher *dispatcher, struct live_task *live)
{
    const int index = task_of(dispatcher, live)->compute.accelerator;
    const struct task_facts *facts = &dispatcher->program->facts[live->run.task];
    if (facts->turns && facts->turns[live->run.instance] != dispatcher->cursors[facts->device_order].turn) {
        heap_push(&dispatcher->cursors[facts->device_order].held, dispatcher->arena,
                  (struct heap_entry){facts->turns[live->run.instance], graph_order(live), live});
        return;
    }
    line_up(dispatcher, &dispatcher->accelerators[index], live);
    touch(dispatcher, index);
}

static void start_compute(struct dispatcher *dispatcher, struct accelerator_state *accelerator)
{
    struct live_task *live = heap_pop(first_line(accelerator)).item;
    const struct task *task = task_of(dispatcher, live);
    accelerator->busy = true;
    live->run.start_s = dispatcher->now_s;
    if (live->run.ready_s < dispatcher->instant_s)
        live->run.cause = accelerator->last_run;
    usage_note_task(&dispatcher->usage, task, 1, dispatcher->now_s);
    const double time_s = slowed_compute_s(dispatcher->program->options.slowdowns, task->compute.accelerator,
                                           dispatcher->now_s, task->compute.time_s);
    dispatcher_launch(dispatcher, (struct activity){task->compute.accelerator, time_s, .live = live});
}

static void free_accelerator(struct dispatcher *dispatcher, int index, const struct live_task *live)
{
    struct accelerator_state *accelerator = &dispatcher->accelerators[index];
    accelerator->busy = false;
    accelerator->last_run = dispatcher->run_count;
    const struct task_facts *facts = &dispatcher->program->facts[live->run.task];
    if (facts->turns && --dispatcher->cursors[facts->device_order].left_in_turn == 0)
        next_turn(dispatcher, facts->device_order);
    touch(dispatcher, index);
}

static void end_task(struct dispatcher *dispatcher, struct live_task *live)
{
    const struct task *task = task_of(dispatcher, live);
    live->run.end_s = dispatcher->latency_s = dispatcher->now_s;
    usage_note_task(&dispatcher->usage, task, -1, dispatcher->now_s);
    if (task->kind == TASK_COMPUTE)
        free_accelerator(dispatcher, task->compute.accelerator, live);
    if (task->locks)
        locks_release(&dispatcher->locks, task->locks, dispatcher->run_count);
    if (dispatcher->runs)
        dispatcher->runs[dispatcher->run_count] = live->run;
    dispatcher->is_cut_off = dispatcher->program->options.ends_with_last_task &&
                             live->run.task == dispatcher->program->graph->tasks.count - 1;
    dispatcher->sharing_runs -= live->has_shared;
    if (dispatcher->program->pauses_before && dispatcher->program->pauses_before[live->run.task])
        dispatcher->until_pause = (int)min_int64(
            dispatcher->until_pause, dispatcher->instances.tasks[live->run.task].instances_left - 1);
    instances_end_task(&dispatcher->instances, live, dispatcher->run_count++);
}

/* Starts a task of any kind but compute. */
static void start_task(struct dispatcher *dispatcher, struct live_task *live)
{
    const struct task *task = task_of(dispatcher, live);
    live->run.start_s = dispatcher->now_s;
    usage_note_task(&dispatcher->usage, task, 1, dispatcher->now_s);
    if (task->kind == TASK_TRANSFER) {
        const struct route *route = dispatcher->program->facts[live->run.task].route;
        const double delay_s = task->transfer.is_streamed ? 0 : route->latency_s;
        dispatcher_launch(dispatcher,
                          (struct activity){NONE, delay_s, route, task->transfer.bytes, .live = live});
    } else if (task->kind == TASK_DELAY) {
        dispatcher_launch(dispatcher, (struct activity){NONE, task->delay_s, .live = live});
    } else if (task->kind == TASK_JOIN || collective_start(dispatcher, live)) {
        end_task(dispatcher, live);
    }
}

static void take_ready(struct dispatcher *dispatcher, struct live_task *live)
{
    const struct task *task = task_of(dispatcher, live);
    live->run.ready_s = dispatcher->instant_s;
    live->run.start_s = NAN;
    if (task->kind == TASK_COMPUTE)
        offer_compute(dispatcher, live);
    else if (task->locks)
        locks_request(&dispatcher->locks, (struct heap_entry){live->run.ready_s, graph_order(live), live});
    else
        start_task(dispatcher, live);
}

static void start_locked(struct dispatcher *dispatcher)
{
    struct live_task *live = locks_grant(&dispatcher->locks, dispatcher->instant_s);
    if (live)
        start_task(dispatcher, live);
}

static void end_flow(struct dispatcher *dispatcher, const struct activity *activity)
{
    usage_end_flow(&dispatcher->usage, activity->route, activity->bytes, dispatcher->now_s);
    dispatcher->ended_bytes += activity->bytes;
    if (dispatcher->program->options.keep_flows)
        PUSH(dispatcher->arena, &dispatcher->flows,
             (struct flow_record){activity->live->run.task, activity->route, activity->bytes,
                                  activity->flow_start_s, dispatcher->now_s});
}

static void take_ended(struct dispatcher *dispatcher, struct activity *activity)
{
    if (activity->bytes > 0)
        end_flow(dispatcher, activity);
    if (!activity->collective || collective_continue(dispatcher, activity))
        end_task(dispatcher, activity->live);
    activity->next = dispatcher->spare_activities;
    dispatcher->spare_activities = activity;
}

/* Starts the first zero-time task, unless it has started or been overtaken since its entry was made. */
static void start_zero_time(struct dispatcher *dispatcher)
{
    const struct heap_entry entry = heap_pop(&dispatcher->zero_time);
    const struct live_task *live = first_in_line(entry.item);
    if (live && graph_order(live) == entry.tie)
        start_compute(dispatcher, entry.item);
}

void dispatcher_settle(struct dispatcher *dispatcher, double now_s)
{
    struct instances *instances = &dispatcher->instances;
    dispatcher->now_s = now_s;
    if (now_s - dispatcher->instant_s >= INSTANT_S)
        dispatcher->instant_s = now_s;
    while (!instances->overflowed && !dispatcher->is_cut_off) {
        if (instances->ready.count > 0)
            take_ready(dispatcher, instances->ready.items[--instances->ready.count]);
        else if (dispatcher->ended.first)
            take_ended(dispatcher, dequeue(&dispatcher->ended));
        else if (dispatcher->zero_time.count > 0)
            start_zero_time(dispatcher);
        else if (dispatcher->locks.offers.count > 0)
            start_locked(dispatcher);
        else
            break;
    }
    EACH (index, dispatcher->touched) {
        struct accelerator_state *accelerator = &dispatcher->accelerators[*index];
        accelerator->touched = false;
        if (first_in_line(accelerator) && !dispatcher->is_cut_off)
            start_compute(dispatcher, accelerator);
    }
    dispatcher->touched.count = 0;
    if (!dispatcher->is_cut_off &&
        (dispatcher->until_pause == 0 ||
         (dispatcher->until_pause <= INSTANCES_TO_PAUSE && dispatcher->sharing_runs == 0))) {
        dispatcher->is_cut_off = true;
        dispatcher->latency_s = now_s;
    }
}

struct dispatcher *dispatcher_create(const struct program *program, struct arena *arena)
{
    struct dispatcher *dispatcher = NEW(arena, struct dispatcher);
    *dispatcher = (struct dispatcher){program, arena,
                                      .usage = usage_create(program->platform, program->counts_from_s, arena),
                                      .until_pause = INT_MAX};
    dispatcher->accelerators =
        NEW_ARRAY(arena, struct accelerator_state, program->platform->accelerator_count);
    dispatcher->locks = locks_create(program, arena);
    dispatcher->spare_collectives = NEW_ARRAY(arena, struct collective_state *, program->scripts.count);
    if (program->options.keep_runs)
        dispatcher->runs = NEW_ARRAY(arena, struct run, program->run_count);
    for (int i = 0; i < program->platform->accelerator_count; i++)
        dispatcher->accelerators[i].last_run = NONE;
    dispatcher->cursors = NEW_ARRAY(arena, struct order_cursor, program->device_orders.count);
    for (int device_order = 0; device_order < program->device_orders.count; device_order++) {
        dispatcher->cursors[device_order].turn = NONE;
        next_turn(dispatcher, device_order);
    }
    instances_start(&dispatcher->instances, program, arena);
    return dispatcher;
}

struct activity *dispatcher_take_activity(struct dispatcher *dispatcher)
{
    struct activity *activity = dequeue(&dispatcher->to_start);
    return dispatcher->is_cut_off ? NULL : activity;
}

void dispatcher_activity_flows(struct dispatcher *dispatcher, struct activity *activity, double now_s)
{
    activity->flow_start_s = now_s;
    if (!dispatcher->is_cut_off)
        usage_begin_flow(&dispatcher->usage, activity->route, now_s);
}

void dispatcher_run_shares(struct dispatcher *dispatcher, struct live_task *live)
{
    dispatcher->sharing_runs += !live->has_shared;
    live->has_shared = true;
}

void dispatcher_activity_ended(struct dispatcher *dispatcher, struct activity *activity)
{
    if (dispatcher->is_cut_off && dispatcher->program->options.keep_flows && activity->bytes > 0 &&
        activity->flow_start_s < dispatcher->latency_s)
        PUSH(dispatcher->arena, &dispatcher->flows,
             (struct flow_record){activity->live->run.task, activity->route, 0, activity->flow_start_s,
                                  dispatcher->latency_s});
    enqueue(&dispatcher->ended, activity);
}

static void list_runs_left(const struct dispatcher *dispatcher, struct timeline *timeline)
{
    const int64_t left = dispatcher->program->run_count - dispatcher->run_count;
    if (dispatcher->until_pause == 0 || left > dispatcher->program->most_runs_left)
        return;
    timeline->run_count = (int)left;
    timeline->runs = instances_list_left(&dispatcher->instances, timeline->run_count);
}

bool dispatcher_finish(struct dispatcher *dispatcher, struct timeline *timeline, struct error *error)
{
    if (dispatcher->instances.overflowed)
        return FAIL(error, ERROR_INPUT,
                    "more than %s instances or %s tasks are open at once; repeat less, or chain the "
                    "repeats with a lag",
                    count_text(MOST_OPEN_INSTANCES).text, count_text(MOST_OPEN_TASKS).text);
    if (dispatcher->run_count < dispatcher->program->run_count && !dispatcher->is_cut_off) {
        deadlock_describe(dispatcher, error);
        return false;
    }
    usage_finish(&dispatcher->usage, dispatcher->latency_s);
    *timeline = (struct timeline){
        .latency_s = dispatcher->latency_s,
        .traffic_bytes = dispatcher->ended_bytes,
        .detail = dispatcher->program->options.detail,
        .is_plain = dispatcher->program->options.is_plain,
        .accelerators = dispatcher->usage.accelerators,
        .channels = dispatcher->usage.channels,
        .runs = dispatcher->runs,
        .run_count = dispatcher->runs ? dispatcher->run_count : 0,
        .flows = dispatcher->flows.items,
        .flow_count = dispatcher->flows.count,
    };
    if (dispatcher->program->pauses_before)
        list_runs_left(dispatcher, timeline);
    return true;
}
