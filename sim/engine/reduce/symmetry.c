/* Builds the reduced program, which has one task for each class of tasks and one stream for each of streams.
 *
 * Max-min sharing gives symmetric flows the same rate. So where m of them cross each channel of a class, one
 * flow that counts m times on one channel gets that rate too. Its route lists the channel m times, and
 * SimGrid adds up the weights. Classes are ordered by their first members, which keeps the order of the tasks
 * on every accelerator and at every lock, and so every tie. */
#include "sim/engine/reduce/symmetry.h"

#include "sim/engine/reduce/symmetry_classes.h"

struct reducer {
    const struct program *whole;
    const struct symmetry_classes *classes;
    struct symmetry *symmetry;
    struct task_graph *graph;
    struct arena *arena;
    int_list *crossings; /* by class of flows: the channels of its reduced route */
    LIST(struct route *) routes;
    struct table route_numbers;
    int *stream_places; /* by class of streams: its index in the reduced script */
    int *last_joined;   /* by accelerator: the last collective that it was made a member of, plus one */
    const int *lock_representatives;
    int *copies;                 /* by class of collectives: how many of them run the script of the first */
    struct table script_numbers; /* from a class of scripts and such a count to a reduced script */
};

static bool lets_time_pass(const struct program *program, int index)
{
    const struct task *task = &program->graph->tasks.items[index];
    const struct task_facts *facts = &program->facts[index];
    switch (task->kind) {
    case TASK_COMPUTE:
        return task->compute.time_s > 0;
    case TASK_TRANSFER:
        return task->transfer.bytes > 0 && facts->route->hop_count > 0;
    case TASK_COLLECTIVE: {
        const struct routed_script *routed = &program->scripts.items[facts->script];
        return routed->bytes > 0 ||
               (routed->messages > 0 &&
                message_delay_s(&routed->script, routed->script.streams.items, routed->routes[0]) > 0);
    }
    case TASK_DELAY:
        return task->delay_s > 0;
    case TASK_JOIN:
        break;
    }
    return false;
}

/* Tasks that take an accelerator or a lock for no time run one by one, in the order of the whole graph. Each
 * can make others ready before the next is chosen, which breaks the symmetry. */
static bool may_use_symmetry(const struct program *program)
{
    const struct replay_options *options = &program->options;
    if (options->is_plain || options->keep_flows || options->slowdowns.count > 0 ||
        options->ends_with_last_task || graph_has_priorities(program->graph))
        return false;
    for (int index = 0; index < program->graph->tasks.count; index++) {
        const struct task *task = &program->graph->tasks.items[index];
        if ((task->locks || task->kind == TASK_COMPUTE) && !lets_time_pass(program, index))
            return false;
    }
    return true;
}

static int *find_representatives(const struct partition *partition, struct arena *arena)
{
    int *by_class = NEW_ARRAY(arena, int, partition->class_count);
    for (int i = partition->count - 1; i >= 0; i--)
        by_class[partition->class_of[i]] = i;
    int *representatives = NEW_ARRAY(arena, int, partition->count);
    for (int i = 0; i < partition->count; i++)
        representatives[i] = by_class[partition->class_of[i]];
    return representatives;
}

static void list_crossings(struct reducer *reducer)
{
    const struct symmetry_classes *classes = reducer->classes;
    reducer->crossings =
        NEW_ARRAY(reducer->arena, int_list, classes->tasks.count + classes->streams.class_count);
    for (int channel = 0; channel < classes->channels.count; channel++)
        if (reducer->symmetry->channel_representatives[channel] == channel)
            EACH (flow, classes->flows[channel])
                PUSH(reducer->arena, &reducer->crossings[flow_class(classes, *flow)], channel);
}

static void count_copies(struct reducer *reducer)
{
    const struct program *whole = reducer->whole;
    const struct partition *tasks = &reducer->classes->tasks;
    const int *representatives = find_representatives(tasks, reducer->arena);
    reducer->copies = NEW_ARRAY(reducer->arena, int, tasks->class_count);
    for (int task = 0; task < tasks->count; task++)
        if (whole->graph->tasks.items[task].kind == TASK_COLLECTIVE)
            reducer->copies[tasks->class_of[task]] +=
                whole->facts[task].script == whole->facts[representatives[task]].script;
}

/* Returns the reduced route of `copies` flows at once, which has no nodes. Flows with the same channels,
 * latency and window share one. */
static const struct route *reduce_route(struct reducer *reducer, int flow, int copies,
                                        const struct route *route)
{
    int_list *channels = &reducer->crossings[flow_class(reducer->classes, flow)];
    if (channels->count == 0)
        return route;
    int_list repeated = {0};
    for (int i = 0; copies > 1 && i < copies * channels->count; i++)
        PUSH(reducer->arena, &repeated, channels->items[i / copies]);
    channels = copies > 1 ? &repeated : channels;
    const size_t size = (size_t)channels->count * sizeof(int);
    const int known = table_get(&reducer->route_numbers, channels->items, size);
    if (known != NONE && reducer->routes.items &&
        reducer->routes.items[known]->latency_s == route->latency_s &&
        reducer->routes.items[known]->window_bytes_per_s == route->window_bytes_per_s)
        return reducer->routes.items[known];
    struct route *reduced = NEW(reducer->arena, struct route);
    *reduced = (struct route){channels->count,  channels->items,    NULL,
                              route->latency_s, route->bytes_per_s, route->window_bytes_per_s};
    table_put(&reducer->route_numbers, reducer->arena, channels->items, size, reducer->routes.count);
    PUSH(reducer->arena, &reducer->routes, reduced);
    return reduced;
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

/* Copies a stream's waits into the reduced script. A wait for a stream of its own class, as in an even ring,
 * is dropped, because it amounts to waiting for the stream's own earlier messages. */
static void reduce_waits(const struct reducer *reducer, const struct routed_script *routed,
                         const int *classes, int stream, struct script *script)
{
    for (int i = routed->first_wait[stream]; i < routed->first_wait[stream + 1]; i++) {
        struct stream_wait wait = routed->script.waits.items[i];
        wait.before = reducer->stream_places[classes[wait.before]];
        wait.after = reducer->stream_places[classes[stream]];
        if (wait.before != wait.after && wait_counts(reducer->whole, &wait) && !script_has_wait(script, wait))
            PUSH(reducer->arena, &script->waits, wait);
    }
}

static struct routed_script reduce_script(struct reducer *reducer, int script, int copies)
{
    const struct routed_script *routed = &reducer->whole->scripts.items[script];
    const int first = reducer->classes->first_stream[script];
    const int *classes = &reducer->classes->streams.class_of[first];
    int_list kept = {0};
    for (int i = 0; i < routed->script.streams.count; i++) {
        if (reducer->stream_places[classes[i]] == NONE) {
            reducer->stream_places[classes[i]] = kept.count;
            PUSH(reducer->arena, &kept, i);
        }
    }
    struct routed_script reduced = {{reducer->arena, routed->script.platform,
                                     .extra_latencies = routed->script.extra_latencies,
                                     .pause_s = routed->script.pause_s, .tail_s = routed->script.tail_s},
                                    NEW_ARRAY(reducer->arena, const struct route *, kept.count)};
    EACH (stream, kept) {
        const int place = script_add_stream(&reduced.script, routed->script.streams.items[*stream]);
        reduced.routes[place] = reduce_route(reducer, reducer->classes->tasks.count + first + *stream, copies,
                                             routed->routes[*stream]);
        reduce_waits(reducer, routed, classes, *stream, &reduced.script);
    }
    EACH (stream, kept)
        reducer->stream_places[classes[*stream]] = NONE;
    return reduced;
}

/* Returns the index of the collective's script in the reduced program. */
static int share_script(struct reducer *reducer, int task)
{
    const struct symmetry_classes *classes = reducer->classes;
    struct program *reduced = &reducer->symmetry->reduced;
    const int script = reducer->whole->facts[task].script;
    const int key[] = {classes->scripts.class_of[script], reducer->copies[classes->tasks.class_of[task]]};
    const int index = table_number(&reducer->script_numbers, reducer->arena, key, sizeof key);
    if (index == reduced->scripts.count) {
        const struct routed_script routed = reduce_script(reducer, script, key[1]);
        PUSH(reducer->arena, &reduced->scripts, routed);
    }
    return index;
}

static const int *reduce_locks(const struct reducer *reducer, const int *locks)
{
    int_list reduced = {0};
    for (; *locks != NONE; locks++)
        if (int_list_find(reduced, reducer->lock_representatives[*locks]) == NONE)
            PUSH(reducer->arena, &reduced, reducer->lock_representatives[*locks]);
    PUSH(reducer->arena, &reduced, NONE);
    return reduced.items;
}

/* The script already has its routes, so the members serve only to count who waits during the collective. */
static void reduce_members(struct reducer *reducer, int task, struct collective *collective)
{
    int_list members = {0};
    for (int i = 0; i < collective->member_count; i++) {
        const int representative = reducer->symmetry->accelerator_representatives[collective->members[i]];
        if (reducer->last_joined[representative] != task + 1)
            PUSH(reducer->arena, &members, representative);
        reducer->last_joined[representative] = task + 1;
    }
    collective->members = members.items;
    collective->member_count = members.count;
}

static void add_task(struct reducer *reducer, int index)
{
    const struct program *whole = reducer->whole;
    struct program *reduced = &reducer->symmetry->reduced;
    const int *representatives = reducer->symmetry->accelerator_representatives;
    const int copy = task_graph_copy_task(reducer->graph, index);
    struct task *task = &reducer->graph->tasks.items[copy];
    struct task_facts *facts = &reduced->facts[copy];
    if (task->locks)
        task->locks = reduce_locks(reducer, task->locks);
    if (task->kind == TASK_COMPUTE) {
        task->compute.accelerator = representatives[task->compute.accelerator];
    } else if (task->kind == TASK_TRANSFER) {
        facts->route = reduce_route(reducer, index, 1, whole->facts[index].route);
        if (task->transfer.to < whole->platform->accelerator_count)
            task->transfer.to = representatives[task->transfer.to];
        task->transfer.receivers = int_list_copy(task->transfer.receivers, reducer->arena);
        EACH (receiver, task->transfer.receivers)
            if (*receiver < whole->platform->accelerator_count)
                *receiver = representatives[*receiver];
    } else if (task->kind == TASK_COLLECTIVE) {
        facts->script = share_script(reducer, index);
        reduce_members(reducer, index, &task->collective);
    }
}

static void add_dependencies(struct reducer *reducer, int task, struct table *added)
{
    const struct dependency_index waits = reducer->whole->waits;
    const int *classes = reducer->classes->tasks.class_of;
    for (int i = waits.first[task]; i < waits.first[task + 1]; i++) {
        const struct dependency wait = {classes[waits.items[i].before], classes[task], waits.items[i].lag};
        if (table_add(added, reducer->arena, &wait, sizeof wait))
            task_graph_depend(reducer->graph, wait.before, wait.after, wait.lag);
    }
}

static void add_orders(struct reducer *reducer)
{
    EACH (order, reducer->whole->graph->orders) {
        struct order reduced = {.turns = order->turns};
        EACH (accelerator, order->accelerators)
            if (reducer->symmetry->accelerator_representatives[*accelerator] == *accelerator)
                PUSH(reducer->arena, &reduced.accelerators, *accelerator);
        if (reduced.accelerators.count > 0)
            PUSH(reducer->arena, &reducer->graph->orders, reduced);
    }
}

static void reduce(struct reducer *reducer)
{
    const struct symmetry_classes *classes = reducer->classes;
    const struct program *whole = reducer->whole;
    struct program *reduced = &reducer->symmetry->reduced;
    *reduced = (struct program){reducer->graph, whole->platform, whole->options};
    reduced->facts = NEW_ARRAY(reducer->arena, struct task_facts, classes->tasks.class_count);
    reducer->last_joined = NEW_ARRAY(reducer->arena, int, classes->accelerators.count);
    reducer->stream_places = NEW_ARRAY(reducer->arena, int, classes->streams.class_count);
    for (int i = 0; i < classes->streams.class_count; i++)
        reducer->stream_places[i] = NONE;
    reducer->lock_representatives = find_representatives(&classes->locks, reducer->arena);
    list_crossings(reducer);
    count_copies(reducer);
    struct table dependencies = {0};
    for (int task = 0; task < classes->tasks.count; task++) {
        if (classes->tasks.class_of[task] == reducer->graph->tasks.count) {
            add_task(reducer, task);
            add_dependencies(reducer, task, &dependencies);
        }
    }
    add_orders(reducer);
    program_index(reduced, reducer->arena);
}

struct symmetry *symmetry_find(const struct program *program, struct arena *arena)
{
    struct arena scratch = {0};
    struct symmetry_classes classes;
    struct symmetry *symmetry = NULL;
    if (may_use_symmetry(program) && symmetry_classes_find(&classes, program, &scratch)) {
        symmetry = NEW(arena, struct symmetry);
        symmetry->whole = program;
        symmetry->accelerator_representatives = find_representatives(&classes.accelerators, arena);
        symmetry->channel_representatives = find_representatives(&classes.channels, arena);
        symmetry->task_classes = COPY_ARRAY(arena, int, classes.tasks.class_of, classes.tasks.count);
        reduce(
            &(struct reducer){program, &classes, symmetry, task_graph_derive(program->graph, arena), arena});
    }
    arena_free(&scratch);
    return symmetry;
}
