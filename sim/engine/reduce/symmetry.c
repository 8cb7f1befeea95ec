/* Builds the quotient of a program: a task for each class of tasks, and a stream for each class of streams.
 *
 * Max-min sharing gives twin flows the same rate, so where m of them cross each channel of a class, one flow
 * that counts m times on one channel gets that rate too. Its route lists the channel m times, and SimGrid
 * adds up the weights. Classes stand in the order of their first members, which keeps the order of the tasks
 * on every accelerator, and so every tie. */
#include "sim/engine/reduce/symmetry.h"

#include "sim/engine/reduce/symmetry_classes.h"

struct divider {
    const struct program *whole;
    const struct twin_classes *classes;
    struct twins *twins;
    struct task_graph *graph;
    struct arena *arena;
    int_list *crossings; /* by class of flows: the channels of its route in the quotient */
    LIST(struct route *) routes;
    struct table route_numbers;
    int *stream_places; /* by class of streams: where it stands in its script */
    int *last_joined;   /* by accelerator: the last collective that it was made a member of, plus one */
};

/* Locks and computes that take no time are served in the order of the whole graph, which tells twins apart.
 */
static bool may_have_twins(const struct program *program)
{
    const struct replay_options *options = &program->options;
    const bool keeps_every_run = options->keep_runs && !options->keeps_one_of_each_class;
    if (options->is_plain || keeps_every_run || options->keep_flows || options->slowdowns.count > 0 ||
        options->ends_with_last_task)
        return false;
    EACH (task, program->graph->tasks)
        if (task->locks || (task->kind == TASK_COMPUTE && task->compute.time_s == 0))
            return false;
    return true;
}

static int *find_leaders(const struct partition *partition, struct arena *arena)
{
    int *by_class = NEW_ARRAY(arena, int, partition->class_count);
    for (int i = partition->count - 1; i >= 0; i--)
        by_class[partition->class_of[i]] = i;
    int *leaders = NEW_ARRAY(arena, int, partition->count);
    for (int i = 0; i < partition->count; i++)
        leaders[i] = by_class[partition->class_of[i]];
    return leaders;
}

static void list_crossings(struct divider *divider)
{
    const struct twin_classes *classes = divider->classes;
    divider->crossings =
        NEW_ARRAY(divider->arena, int_list, classes->tasks.count + classes->streams.class_count);
    for (int channel = 0; channel < classes->channels.count; channel++)
        if (divider->twins->channel_leaders[channel] == channel)
            EACH (flow, classes->flows[channel])
                PUSH(divider->arena, &divider->crossings[flow_class(classes, *flow)], channel);
}

/* Flows that cross the same channels after the same latency share one. It has no nodes. */
static const struct route *divide_route(struct divider *divider, int flow, const struct route *route)
{
    int_list *channels = &divider->crossings[flow_class(divider->classes, flow)];
    if (channels->count == 0)
        return route;
    const size_t size = (size_t)channels->count * sizeof(int);
    const int known = table_get(&divider->route_numbers, channels->items, size);
    if (known != NONE && divider->routes.items && divider->routes.items[known]->latency_s == route->latency_s)
        return divider->routes.items[known];
    struct route *divided = NEW(divider->arena, struct route);
    *divided = (struct route){channels->count, channels->items, NULL, route->latency_s, route->bytes_per_s};
    table_put(&divider->route_numbers, divider->arena, channels->items, size, divider->routes.count);
    PUSH(divider->arena, &divider->routes, divided);
    return divided;
}

static bool script_has_wait(const struct script *script, struct stream_wait wait)
{
    for (int i = script->waits.count - 1; i >= 0 && script->waits.items[i].after == wait.after; i--) {
        const struct stream_wait *other = &script->waits.items[i];
        if (other->before == wait.before && other->head == wait.head && other->stride == wait.stride)
            return true;
    }
    return false;
}

/* A stream that waits for its twin, as in an even ring, waits only for what it has itself sent before. */
static void divide_waits(const struct divider *divider, const struct pattern *pattern, const int *classes,
                         int stream, struct script *script)
{
    for (int i = pattern->first_wait[stream]; i < pattern->first_wait[stream + 1]; i++) {
        struct stream_wait wait = pattern->script.waits.items[i];
        wait.before = divider->stream_places[classes[wait.before]];
        wait.after = divider->stream_places[classes[stream]];
        if (wait.before != wait.after && wait_counts(divider->whole, &wait) && !script_has_wait(script, wait))
            PUSH(divider->arena, &script->waits, wait);
    }
}

static struct pattern divide_pattern(struct divider *divider, int task)
{
    const struct pattern *pattern = &divider->whole->patterns.items[divider->whole->facts[task].pattern];
    const int first = divider->classes->first_stream[task];
    const int *classes = &divider->classes->streams.class_of[first];
    int_list kept = {0};
    for (int i = 0; i < pattern->script.streams.count; i++) {
        if (divider->stream_places[classes[i]] == NONE) {
            divider->stream_places[classes[i]] = kept.count;
            PUSH(divider->arena, &kept, i);
        }
    }
    struct pattern divided = {{divider->arena, pattern->script.platform,
                               .extra_latencies = pattern->script.extra_latencies,
                               .pause_s = pattern->script.pause_s, .tail_s = pattern->script.tail_s},
                              NEW_ARRAY(divider->arena, const struct route *, kept.count)};
    EACH (stream, kept) {
        const int place = script_add_stream(&divided.script, pattern->script.streams.items[*stream]);
        divided.routes[place] =
            divide_route(divider, divider->classes->tasks.count + first + *stream, pattern->routes[*stream]);
        divide_waits(divider, pattern, classes, *stream, &divided.script);
    }
    return divided;
}

/* The members only say who waits meanwhile: the script has its routes. */
static void divide_members(struct divider *divider, int task, struct collective *collective)
{
    int_list members = {0};
    for (int i = 0; i < collective->member_count; i++) {
        const int leader = divider->twins->accelerator_leaders[collective->members[i]];
        if (divider->last_joined[leader] != task + 1)
            PUSH(divider->arena, &members, leader);
        divider->last_joined[leader] = task + 1;
    }
    collective->members = members.items;
    collective->member_count = members.count;
}

static void add_task(struct divider *divider, int index)
{
    const struct program *whole = divider->whole;
    struct program *quotient = &divider->twins->quotient;
    const int *leaders = divider->twins->accelerator_leaders;
    const int copy = task_graph_copy_task(divider->graph, index);
    struct task *task = &divider->graph->tasks.items[copy];
    struct task_facts *facts = &quotient->facts[copy];
    if (task->kind == TASK_COMPUTE) {
        task->compute.accelerator = leaders[task->compute.accelerator];
    } else if (task->kind == TASK_TRANSFER) {
        facts->route = divide_route(divider, index, whole->facts[index].route);
        if (task->transfer.to < whole->platform->accelerator_count)
            task->transfer.to = leaders[task->transfer.to];
    } else if (task->kind == TASK_COLLECTIVE) {
        const struct pattern pattern = divide_pattern(divider, index);
        facts->pattern = quotient->patterns.count;
        PUSH(divider->arena, &quotient->patterns, pattern);
        divide_members(divider, index, &task->collective);
    }
}

static void add_dependencies(struct divider *divider, int task, struct table *added)
{
    const struct dependency_index waits = divider->whole->waits;
    const int *classes = divider->classes->tasks.class_of;
    for (int i = waits.first[task]; i < waits.first[task + 1]; i++) {
        const struct dependency wait = {classes[waits.items[i].before], classes[task], waits.items[i].lag};
        if (table_add(added, divider->arena, &wait, sizeof wait))
            task_graph_depend(divider->graph, wait.before, wait.after, wait.lag);
    }
}

static void add_orders(struct divider *divider)
{
    EACH (order, divider->whole->graph->orders) {
        struct order divided = {.turns = order->turns};
        EACH (accelerator, order->accelerators)
            if (divider->twins->accelerator_leaders[*accelerator] == *accelerator)
                PUSH(divider->arena, &divided.accelerators, *accelerator);
        if (divided.accelerators.count > 0)
            PUSH(divider->arena, &divider->graph->orders, divided);
    }
}

static void divide(struct divider *divider)
{
    const struct twin_classes *classes = divider->classes;
    const struct program *whole = divider->whole;
    struct program *quotient = &divider->twins->quotient;
    *quotient = (struct program){divider->graph, whole->platform, whole->options};
    quotient->facts = NEW_ARRAY(divider->arena, struct task_facts, classes->tasks.class_count);
    divider->last_joined = NEW_ARRAY(divider->arena, int, classes->accelerators.count);
    divider->stream_places = NEW_ARRAY(divider->arena, int, classes->streams.class_count);
    for (int i = 0; i < classes->streams.class_count; i++)
        divider->stream_places[i] = NONE;
    list_crossings(divider);
    struct table dependencies = {0};
    for (int task = 0; task < classes->tasks.count; task++) {
        if (classes->tasks.class_of[task] == divider->graph->tasks.count) {
            add_task(divider, task);
            add_dependencies(divider, task, &dependencies);
        }
    }
    add_orders(divider);
    program_index(quotient, divider->arena);
}

struct twins *twins_find(const struct program *program, struct arena *arena)
{
    struct arena scratch = {0};
    struct twin_classes classes;
    struct twins *twins = NULL;
    if (may_have_twins(program) && twin_classes_find(&classes, program, &scratch)) {
        twins = NEW(arena, struct twins);
        twins->whole = program;
        twins->accelerator_leaders = find_leaders(&classes.accelerators, arena);
        twins->channel_leaders = find_leaders(&classes.channels, arena);
        divide(&(struct divider){program, &classes, twins, task_graph_derive(program->graph, arena), arena});
    }
    arena_free(&scratch);
    return twins;
}

void twins_spread(const struct twins *twins, struct timeline *timeline, struct arena *arena)
{
    const struct platform *platform = twins->whole->platform;
    struct accelerator_time *times = NEW_ARRAY(arena, struct accelerator_time, platform->accelerator_count);
    for (int i = 0; i < platform->accelerator_count; i++)
        times[i] = timeline->accelerators[twins->accelerator_leaders[i]];
    struct channel_use *uses = NEW_ARRAY(arena, struct channel_use, platform_channel_count(platform));
    for (int i = 0; i < platform_channel_count(platform); i++)
        uses[i] = timeline->channels[twins->channel_leaders[i]];
    struct run *runs = COPY_ARRAY(arena, struct run, timeline->runs, timeline->run_count);
    for (int i = 0; i < timeline->run_count; i++)
        runs[i].task = twins->quotient.graph->source_tasks.items[runs[i].task];
    timeline->runs = timeline->runs ? runs : NULL;
    timeline->accelerators = times;
    timeline->channels = uses;
    timeline->traffic_bytes = twins->whole->traffic_bytes;
}
