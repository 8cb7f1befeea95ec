/* Opens instances on demand, and counts each task's unmet dependencies. An instance with a ready task is
 * always open, so opening one later never finds a task that should have started already. */
#include "sim/engine/instances.h"

#include <assert.h>
#include <math.h>

#include "sim/base/number.h"

struct instance {
    int number;
    int tasks_left;
    struct instance *next_spare;
    struct live_task *tasks; /* indexed by position in the block */
};

struct block_state {
    struct instance **window; /* open instances, each at its number modulo the size */
    int window_size;          /* a power of two */
    struct instance *spare;
    int made, booked;      /* counts instances with memory, and instances charged to the limits */
    unsigned char *closed; /* one bit for each instance */
};

static struct instance **window_place(const struct block_state *block, int number)
{
    return &block->window[number & (block->window_size - 1)];
}

static struct instance *find_open(const struct block_state *block, int number)
{
    struct instance *instance = *window_place(block, number);
    return instance && instance->number == number ? instance : NULL;
}

/* Doubles the window. Instances that did not collide in the old one cannot collide in the new one. */
static void widen_window(struct block_state *block, struct arena *arena)
{
    const struct block_state old = *block;
    block->window_size *= 2;
    block->window = NEW_ARRAY(arena, struct instance *, block->window_size);
    for (int i = 0; i < old.window_size; i++)
        if (old.window[i])
            *window_place(block, old.window[i]->number) = old.window[i];
}

/* Counts a task's waits in an instance that is not open yet. So far only LAG_ALL waits can have been met. */
static int count_unmet(const struct instances *instances, int task, int number)
{
    const struct program *program = instances->program;
    if (instances->inner_waits[task] != NONE)
        return instances->inner_waits[task];
    int unmet = 0;
    for (int i = program->waits.first[task]; i < program->waits.first[task + 1]; i++) {
        const struct dependency *wait = &program->waits.items[i];
        unmet += wait->lag == LAG_ALL ? !instances->wholly_met[i]
                                      : awaited_instance(program->graph, wait, number) != NONE;
    }
    return unmet;
}

/* Notes that `count` instances of the block will be open at once. */
static void book(struct instances *instances, int block_index, int count)
{
    struct block_state *block = &instances->blocks[block_index];
    if (count <= block->booked)
        return;
    instances->instance_count += count - block->booked;
    instances->live_count +=
        (count - max_int64(block->booked, 1)) * instances->program->block_tasks[block_index].count;
    instances->overflowed =
        instances->live_count > MOST_OPEN_TASKS || instances->instance_count > MOST_OPEN_INSTANCES;
    block->booked = count;
}

static struct instance *take_spare(struct instances *instances, int block_index)
{
    struct block_state *block = &instances->blocks[block_index];
    struct instance *instance = block->spare;
    if (instance) {
        block->spare = instance->next_spare;
        return instance;
    }
    book(instances, block_index, ++block->made);
    instance = NEW(instances->arena, struct instance);
    instance->tasks =
        NEW_ARRAY(instances->arena, struct live_task, instances->program->block_tasks[block_index].count);
    return instance;
}

static struct instance *open_instance(struct instances *instances, int block_index, int number, int cause)
{
    struct block_state *block = &instances->blocks[block_index];
    const int_list tasks = instances->program->block_tasks[block_index];
    struct instance *instance = take_spare(instances, block_index);
    instance->number = number;
    instance->tasks_left = tasks.count;
    while (*window_place(block, number))
        widen_window(block, instances->arena);
    *window_place(block, number) = instance;
    for (int i = 0; i < tasks.count; i++) {
        struct live_task *live = &instance->tasks[i];
        *live = (struct live_task){{tasks.items[i], number, .cause = cause},
                                   count_unmet(instances, tasks.items[i], number),
                                   .instance = instance};
        if (live->unmet == 0)
            PUSH(instances->arena, &instances->ready, live);
    }
    return instance;
}

static void close_instance(struct block_state *block, struct instance *instance)
{
    *window_place(block, instance->number) = NULL;
    block->closed[instance->number / CHAR_BIT] |= (unsigned char)(1U << (instance->number % CHAR_BIT));
    instance->next_spare = block->spare;
    block->spare = instance;
}

static bool is_inner(const struct program *program, const struct dependency *wait)
{
    const struct task *tasks = program->graph->tasks.items;
    return wait->lag == 0 && tasks[wait->before].block == tasks[wait->after].block;
}

static int count_inner_waits(const struct program *program, int task)
{
    int count = 0;
    for (int i = program->waits.first[task]; i < program->waits.first[task + 1]; i++)
        count += is_inner(program, &program->waits.items[i]);
    return count;
}

static void index_task(struct instances *instances, int task)
{
    const struct program *program = instances->program;
    const int first = program->first_follower[task];
    const int end = program->first_follower[task + 1];
    int next = first;
    for (int i = first; i < end; i++) {
        const struct dependency *wait = &program->waits.items[program->followers[i]];
        if (is_inner(program, wait))
            instances->releases[next++] = program->facts[wait->after].position;
    }
    instances->tasks[task] = (struct task_state){task_repeats(program->graph, task), first, next, end};
    for (int i = first; i < end; i++)
        if (!is_inner(program, &program->waits.items[program->followers[i]]))
            instances->releases[next++] = program->followers[i];
    const int waits = program->waits.first[task + 1] - program->waits.first[task];
    instances->inner_waits[task] = count_inner_waits(program, task) == waits ? waits : NONE;
}

/* A task with no waits left opens all its instances at once. Booking them first catches an overflow before
 * the memory is spent. */
static void book_if_free(struct instances *instances, int task)
{
    const struct program *program = instances->program;
    for (int i = program->waits.first[task]; i < program->waits.first[task + 1]; i++)
        if (!instances->wholly_met[i])
            return;
    book(instances, program->graph->tasks.items[task].block, task_repeats(program->graph, task));
}

/* Opens the instances in which `task` is ready. None of them can have been closed, as the task has not
 * run. */
static void open_where_ready(struct instances *instances, int task, int cause)
{
    const struct task_graph *graph = instances->program->graph;
    const int block = graph->tasks.items[task].block;
    if (count_inner_waits(instances->program, task) > 0)
        return;
    for (int number = 0; number < task_repeats(graph, task) && !instances->overflowed; number++)
        if (!find_open(&instances->blocks[block], number) && count_unmet(instances, task, number) == 0)
            open_instance(instances, block, number, cause);
}

void instances_start(struct instances *instances, const struct program *program, struct arena *arena)
{
    const struct task_graph *graph = program->graph;
    *instances = (struct instances){program, arena};
    instances->blocks = NEW_ARRAY(arena, struct block_state, graph->blocks.count);
    instances->tasks = NEW_ARRAY(arena, struct task_state, graph->tasks.count);
    instances->releases = NEW_ARRAY(arena, int, graph->dependencies.count);
    instances->inner_waits = NEW_ARRAY(arena, int, graph->tasks.count);
    for (int task = 0; task < graph->tasks.count; task++)
        index_task(instances, task);
    instances->wholly_met = NEW_ARRAY(arena, bool, graph->dependencies.count);
    for (int i = 0; i < graph->blocks.count; i++) {
        const int repeats = program->block_tasks[i].count > 0 ? graph->blocks.items[i].repeats : 0;
        instances->blocks[i] = (struct block_state){NEW(arena, struct instance *), 1};
        instances->blocks[i].closed = NEW_ARRAY(arena, unsigned char, repeats / CHAR_BIT + 1);
    }
    for (int task = 0; task < graph->tasks.count; task++)
        book_if_free(instances, task);
    for (int task = 0; task < graph->tasks.count; task++)
        open_where_ready(instances, task, NONE);
}

static void meet(struct instances *instances, struct instance *instance, int position, int cause)
{
    struct live_task *live = &instance->tasks[position];
    assert(live->unmet > 0);
    if (--live->unmet > 0)
        return;
    live->run.cause = cause;
    PUSH(instances->arena, &instances->ready, live);
}

static void meet_in_every_instance(struct instances *instances, int wait, int cause)
{
    const struct task_graph *graph = instances->program->graph;
    const int task = instances->program->waits.items[wait].after;
    const struct block_state *block = &instances->blocks[graph->tasks.items[task].block];
    for (int i = 0; i < block->window_size; i++)
        if (block->window[i])
            meet(instances, block->window[i], instances->program->facts[task].position, cause);
    instances->wholly_met[wait] = true;
    book_if_free(instances, task);
    open_where_ready(instances, task, cause);
}

static void meet_lagged(struct instances *instances, const struct dependency *wait, int ended, int cause)
{
    const struct task_graph *graph = instances->program->graph;
    const int block = graph->tasks.items[wait->after].block;
    if (wait->lag >= graph->blocks.items[block].repeats - ended || instances->overflowed)
        return;
    struct instance *instance = find_open(&instances->blocks[block], ended + wait->lag);
    if (!instance)
        instance = open_instance(instances, block, ended + wait->lag, cause);
    meet(instances, instance, instances->program->facts[wait->after].position, cause);
}

void instances_end_task(struct instances *instances, struct live_task *live, int cause)
{
    const struct program *program = instances->program;
    const int task = live->run.task;
    struct task_state *state = &instances->tasks[task];
    const bool was_last = --state->instances_left == 0;
    live->unmet = NONE;
    for (int i = state->first_release; i < state->first_outer; i++)
        meet(instances, live->instance, instances->releases[i], cause);
    for (int i = state->first_outer; i < state->end; i++) {
        const struct dependency *wait = &program->waits.items[instances->releases[i]];
        if (wait->lag != LAG_ALL)
            meet_lagged(instances, wait, live->run.instance, cause);
        else if (was_last)
            meet_in_every_instance(instances, instances->releases[i], cause);
    }
    if (--live->instance->tasks_left == 0)
        close_instance(&instances->blocks[program->graph->tasks.items[task].block], live->instance);
}

bool instances_has_ended(const struct instances *instances, int task, int instance)
{
    const struct block_state *block = &instances->blocks[instances->program->graph->tasks.items[task].block];
    const struct instance *open = find_open(block, instance);
    if (open)
        return open->tasks[instances->program->facts[task].position].unmet == NONE;
    return (block->closed[instance / CHAR_BIT] & (1U << (instance % CHAR_BIT))) != 0;
}

struct run *instances_list_left(const struct instances *instances, int count)
{
    const struct program *program = instances->program;
    struct run *runs = NEW_ARRAY(instances->arena, struct run, count);
    for (int task = 0; task < program->graph->tasks.count; task++) {
        const struct block_state *block = &instances->blocks[program->graph->tasks.items[task].block];
        for (int number = task_repeats(program->graph, task) - 1,
                 left = instances->tasks[task].instances_left;
             left > 0; number--) {
            if (instances_has_ended(instances, task, number))
                continue;
            const struct instance *open = find_open(block, number);
            const struct live_task *live = open ? &open->tasks[program->facts[task].position] : NULL;
            const bool is_ready = live && live->unmet == 0;
            runs[--count] = (struct run){
                task, number, is_ready ? live->run.ready_s : NAN, is_ready ? live->run.start_s : NAN,
                NAN,  NONE};
            left--;
        }
    }
    return runs;
}
