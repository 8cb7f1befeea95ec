/* Settles an instant in three stages, so that no accelerator chooses before all its candidates are known.
 *
 * First come the consequences that need no accelerator: ends, joins, transfers, collectives. Then compute
 * tasks that take no time and are first in line run one by one in graph order, each followed by its own
 * consequences, and after them the tasks that can have their locks. Only when none is left do free
 * accelerators take work that lets time pass. */
#include "sim/engine/state.h"
#include "sim/io/quantity.h"

static void enqueue(struct errand_queue *queue, struct errand *errand)
{
    errand->next = NULL;
    if (queue->first)
        queue->last->next = errand;
    else
        queue->first = errand;
    queue->last = errand;
}

static struct errand *dequeue(struct errand_queue *queue)
{
    struct errand *errand = queue->first;
    if (errand)
        queue->first = errand->next;
    return errand;
}

void dispatcher_launch(struct dispatcher *dispatcher, struct errand errand)
{
    struct errand *copy = dispatcher->spare_errands;
    if (copy)
        dispatcher->spare_errands = copy->next;
    else
        copy = NEW(dispatcher->arena, struct errand);
    *copy = errand;
    if (copy->job.route && copy->job.route->hop_count == 0)
        copy->job.bytes = 0;
    enqueue(copy->job.delay_s > 0 || copy->job.bytes > 0 ? &dispatcher->to_start : &dispatcher->ended, copy);
}

static const struct task *task_of(const struct dispatcher *dispatcher, const struct slot *slot)
{
    return &dispatcher->program->graph->tasks.items[slot->run.task];
}

static int64_t graph_order(const struct slot *slot)
{
    return (int64_t)slot->run.instance * INT_MAX + slot->run.task;
}

static struct slot *first_in_line(const struct accelerator_state *accelerator)
{
    return accelerator->busy || accelerator->ready.count == 0 ? NULL : accelerator->ready.items[0].item;
}

/* To be called whenever an accelerator's first in line may have changed. */
static void touch(struct dispatcher *dispatcher, int index)
{
    struct accelerator_state *accelerator = &dispatcher->accelerators[index];
    struct slot *slot = first_in_line(accelerator);
    if (!slot)
        return;
    if (task_of(dispatcher, slot)->compute.time_s == 0)
        heap_push(&dispatcher->timeless, dispatcher->arena,
                  (struct heap_entry){0, graph_order(slot), accelerator});
    if (!accelerator->touched)
        PUSH(dispatcher->arena, &dispatcher->touched, index);
    accelerator->touched = true;
}

static void line_up(struct dispatcher *dispatcher, struct accelerator_state *accelerator, struct slot *slot)
{
    heap_push(&accelerator->ready, dispatcher->arena,
              (struct heap_entry){slot->run.ready_s, graph_order(slot), slot});
}

/* Moves on to the next turn in which the accelerator has work. */
static void next_turn(struct dispatcher *dispatcher, int index)
{
    const struct lane *lane = &dispatcher->program->lanes.items[index];
    struct lane_state *state = &dispatcher->lanes[index];
    while (state->left_in_turn == 0 && ++state->turn < lane->order->turns.count)
        state->left_in_turn = program_turn_size(dispatcher->program, lane->accelerator,
                                                lane->order->turns.items[state->turn].block);
    while (state->held.count > 0 && state->held.items[0].key == state->turn)
        line_up(dispatcher, &dispatcher->accelerators[lane->accelerator], heap_pop(&state->held).item);
}

static void offer_compute(struct dispatcher *dispatcher, struct slot *slot)
{
    const int index = task_of(dispatcher, slot)->compute.accelerator;
    const struct task_facts *facts = &dispatcher->program->facts[slot->run.task];
    if (facts->turns && facts->turns[slot->run.instance] != dispatcher->lanes[facts->lane].turn) {
        heap_push(&dispatcher->lanes[facts->lane].held, dispatcher->arena,
                  (struct heap_entry){facts->turns[slot->run.instance], graph_order(slot), slot});
        return;
    }
    line_up(dispatcher, &dispatcher->accelerators[index], slot);
    touch(dispatcher, index);
}

static void start_compute(struct dispatcher *dispatcher, struct accelerator_state *accelerator)
{
    struct slot *slot = heap_pop(&accelerator->ready).item;
    const struct task *task = task_of(dispatcher, slot);
    accelerator->busy = true;
    slot->run.start_s = dispatcher->now_s;
    if (slot->run.ready_s < dispatcher->instant_s)
        slot->run.cause = accelerator->last_run;
    usage_note_task(&dispatcher->usage, task, 1, dispatcher->now_s);
    const double time_s = slowed_compute_s(dispatcher->program->options.slowdowns, task->compute.accelerator,
                                           dispatcher->now_s, task->compute.time_s);
    dispatcher_launch(dispatcher, (struct errand){{task->compute.accelerator, time_s}, slot});
}

static void free_accelerator(struct dispatcher *dispatcher, int index, const struct slot *slot)
{
    struct accelerator_state *accelerator = &dispatcher->accelerators[index];
    accelerator->busy = false;
    accelerator->last_run = dispatcher->run_count;
    const struct task_facts *facts = &dispatcher->program->facts[slot->run.task];
    if (facts->turns && --dispatcher->lanes[facts->lane].left_in_turn == 0)
        next_turn(dispatcher, facts->lane);
    touch(dispatcher, index);
}

static void end_task(struct dispatcher *dispatcher, struct slot *slot)
{
    const struct task *task = task_of(dispatcher, slot);
    slot->run.end_s = dispatcher->latency_s = dispatcher->now_s;
    usage_note_task(&dispatcher->usage, task, -1, dispatcher->now_s);
    if (task->kind == TASK_COMPUTE)
        free_accelerator(dispatcher, task->compute.accelerator, slot);
    if (task->locks)
        locks_release(&dispatcher->locks, task->locks, dispatcher->run_count);
    if (dispatcher->runs)
        dispatcher->runs[dispatcher->run_count] = slot->run;
    dispatcher->is_cut_off = dispatcher->program->options.ends_with_last_task &&
                             slot->run.task == dispatcher->program->graph->tasks.count - 1;
    instances_end_task(&dispatcher->instances, slot, dispatcher->run_count++);
}

/* Of any kind but compute. */
static void start_task(struct dispatcher *dispatcher, struct slot *slot)
{
    const struct task *task = task_of(dispatcher, slot);
    slot->run.start_s = dispatcher->now_s;
    usage_note_task(&dispatcher->usage, task, 1, dispatcher->now_s);
    if (task->kind == TASK_TRANSFER) {
        const struct route *route = dispatcher->program->facts[slot->run.task].route;
        dispatcher_launch(dispatcher,
                          (struct errand){{NONE, task->transfer.is_streamed ? 0 : route->latency_s, route,
                                           task->transfer.bytes},
                                          slot});
    } else if (task->kind == TASK_DELAY) {
        dispatcher_launch(dispatcher, (struct errand){{NONE, task->delay_s}, slot});
    } else if (task->kind == TASK_JOIN || exchange_start(dispatcher, slot)) {
        end_task(dispatcher, slot);
    }
}

static void take_ready(struct dispatcher *dispatcher, struct slot *slot)
{
    const struct task *task = task_of(dispatcher, slot);
    slot->run.ready_s = dispatcher->instant_s;
    if (task->kind == TASK_COMPUTE)
        offer_compute(dispatcher, slot);
    else if (task->locks)
        locks_request(&dispatcher->locks, (struct heap_entry){slot->run.ready_s, graph_order(slot), slot});
    else
        start_task(dispatcher, slot);
}

static void start_locked(struct dispatcher *dispatcher)
{
    struct slot *slot = locks_grant(&dispatcher->locks, dispatcher->instant_s);
    if (slot)
        start_task(dispatcher, slot);
}

static void end_flow(struct dispatcher *dispatcher, const struct errand *errand)
{
    usage_end_flow(&dispatcher->usage, errand->job.route, errand->job.bytes, dispatcher->now_s);
    dispatcher->ended_bytes += errand->job.bytes;
    if (dispatcher->program->options.keep_flows)
        PUSH(dispatcher->arena, &dispatcher->flows,
             (struct flow_record){errand->slot->run.task, errand->job.route, errand->job.bytes,
                                  errand->job.flow_start_s, dispatcher->now_s});
}

static void take_ended(struct dispatcher *dispatcher, struct errand *errand)
{
    if (errand->job.bytes > 0)
        end_flow(dispatcher, errand);
    if (!errand->exchange || exchange_continue(dispatcher, errand))
        end_task(dispatcher, errand->slot);
    errand->next = dispatcher->spare_errands;
    dispatcher->spare_errands = errand;
}

/* An entry is stale if its task has since started or lost its place. */
static void start_timeless(struct dispatcher *dispatcher)
{
    const struct heap_entry entry = heap_pop(&dispatcher->timeless);
    const struct slot *slot = first_in_line(entry.item);
    if (slot && graph_order(slot) == entry.tie)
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
        else if (dispatcher->timeless.count > 0)
            start_timeless(dispatcher);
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
}

struct dispatcher *dispatcher_create(const struct program *program, struct arena *arena)
{
    struct dispatcher *dispatcher = NEW(arena, struct dispatcher);
    *dispatcher = (struct dispatcher){program, arena, .usage = usage_create(program->platform, arena)};
    dispatcher->accelerators =
        NEW_ARRAY(arena, struct accelerator_state, program->platform->accelerator_count);
    dispatcher->locks = locks_create(program, arena);
    dispatcher->spare_exchanges = NEW_ARRAY(arena, struct exchange *, program->patterns.count);
    if (program->options.keep_runs)
        dispatcher->runs = NEW_ARRAY(arena, struct run, program->run_count);
    for (int i = 0; i < program->platform->accelerator_count; i++)
        dispatcher->accelerators[i].last_run = NONE;
    dispatcher->lanes = NEW_ARRAY(arena, struct lane_state, program->lanes.count);
    for (int lane = 0; lane < program->lanes.count; lane++) {
        dispatcher->lanes[lane].turn = NONE;
        next_turn(dispatcher, lane);
    }
    instances_start(&dispatcher->instances, program, arena);
    return dispatcher;
}

struct job *dispatcher_take_job(struct dispatcher *dispatcher)
{
    struct errand *errand = dequeue(&dispatcher->to_start);
    return errand && !dispatcher->is_cut_off ? &errand->job : NULL;
}

void dispatcher_job_flows(struct dispatcher *dispatcher, struct job *job, double now_s)
{
    job->flow_start_s = now_s;
    if (!dispatcher->is_cut_off)
        usage_begin_flow(&dispatcher->usage, job->route, now_s);
}

void dispatcher_job_ended(struct dispatcher *dispatcher, struct job *job)
{
    const struct errand *errand = (const struct errand *)job;
    if (dispatcher->is_cut_off && dispatcher->program->options.keep_flows && job->bytes > 0 &&
        errand->job.flow_start_s < dispatcher->latency_s)
        PUSH(dispatcher->arena, &dispatcher->flows,
             (struct flow_record){errand->slot->run.task, job->route, 0, errand->job.flow_start_s,
                                  dispatcher->latency_s});
    enqueue(&dispatcher->ended, (struct errand *)job);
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
    return true;
}
