/* Finds symmetry classes by colour refinement. Each round writes a signature for every item: its class so
 * far, what it is, and the classes of what its times depend on. Equal signatures make the next classes, until
 * no class splits. Signatures are compared in full, so a collision of hashes cannot join two classes.
 *
 * Where the graph is in topological order, a task reads the classes that its predecessors got in the same
 * round. A difference then travels the graph's whole depth at once, and a few rounds are enough. */
#include "sim/engine/reduce/symmetry_classes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A round costs about an eighth of what SimGrid takes for as many events, and half of a replay without it. */
enum { ROUNDS_A_REPLAY = 8, REPLAYS_ALONE_A_ROUND = 2, LEAST_ROUNDS = 3, MOST_ROUNDS = 1000 };
enum { MOST_STREAMS = 10000000, MOST_SORTED_BY_INSERTION = 64 };

/* The classes of one kind of item, while a round makes them. */
struct classifier {
    struct partition *partition;
    int *before; /* the classes of the last round */
    struct table signatures;
};

struct refiner {
    const struct program *program;
    struct symmetry_classes *classes;
    struct arena *arena;
    struct arena round_arena;
    struct classifier tasks, scripts, streams, accelerators, locks, channels;
    struct table uses;  /* signatures of scripts without their streams */
    struct table waits; /* numbers the distinct waits of streams */
    integer_list signature;
    int_list *computes;   /* by accelerator */
    int_list *receptions; /* by accelerator: the tasks during which it counts as waiting */
    int_list *orders;     /* by accelerator; orders with the same turns have one number */
    int_list *holders;    /* by lock */
    int_list *users;      /* by script: its collectives */
    /* By task: its place among the tasks of its accelerator, or of each of its locks. Places break ties. */
    int_list places;
    int *first_place;
    int *kept_streams; /* by script: the number of classes among its streams */
    int *flow_counts;  /* by class of flows; all 0 between channels */
    bool is_topological;
};

static void note(struct refiner *refiner, int64_t number)
{
    if (refiner->signature.count < refiner->signature.capacity)
        refiner->signature.items[refiner->signature.count++] = number;
    else
        PUSH(refiner->arena, &refiner->signature, number);
}

static void note_real(struct refiner *refiner, double real)
{
    int64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    note(refiner, bits);
}

static int64_t pair(int high, int low)
{
    return (int64_t)high << 32 | (uint32_t)low;
}

static int compare_numbers(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a;
    const int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Sorts the numbers noted from `start` on, so that their order does not count in the signature. */
static void end_multiset(struct refiner *refiner, int start)
{
    int64_t *items = refiner->signature.items;
    const int end = refiner->signature.count;
    for (int sorted = start + 1; sorted < end; sorted++) {
        if (items[sorted - 1] <= items[sorted])
            continue;
        if (end - start > MOST_SORTED_BY_INSERTION) {
            qsort(items + start, (size_t)(end - start), sizeof *items, compare_numbers);
            return;
        }
        const int64_t item = items[sorted];
        int place = sorted;
        for (; place > start && items[place - 1] > item; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Sorts them too, and drops repeats, so that they count as a set. They must not be negative. */
static void end_set(struct refiner *refiner, int start)
{
    end_multiset(refiner, start);
    int64_t *items = refiner->signature.items;
    int kept = start;
    for (int i = start; i < refiner->signature.count; i++)
        if (i == start || items[i] != items[kept - 1])
            items[kept++] = items[i];
    refiner->signature.count = kept;
    note(refiner, NONE);
}

/* Returns the signature's number in `table`, and empties the signature for the next item. */
static int end_signature(struct refiner *refiner, struct table *table)
{
    const size_t size = (size_t)refiner->signature.count * sizeof(int64_t);
    refiner->signature.count = 0;
    return table_number(table, &refiner->round_arena, refiner->signature.items, size);
}

static void classify(struct refiner *refiner, struct classifier *classifier, int index)
{
    note(refiner, classifier->before[index]);
    classifier->partition->class_of[index] = end_signature(refiner, &classifier->signatures);
}

static void note_route(struct refiner *refiner, const struct route *route, int64_t bytes)
{
    note(refiner, route->hop_count == 0 ? NONE : bytes);
    note_real(refiner, route->latency_s);
    if (isfinite(route->window_bytes_per_s))
        note_real(refiner, route->window_bytes_per_s);
    const int start = refiner->signature.count;
    for (int hop = 0; bytes > 0 && hop < route->hop_count; hop++)
        note(refiner, refiner->channels.before[route->channels[hop]]);
    end_set(refiner, start);
}

static bool needs_single_messages(const struct program *program, const struct routed_script *routed,
                                  int stream)
{
    EACH (follower, routed->followers[stream]) {
        const int head = routed->script.waits.items[*follower].head;
        if (head > 0 && head < routed->script.streams.items[stream].message_count)
            return true;
    }
    for (int i = routed->first_wait[stream]; i < routed->first_wait[stream + 1]; i++) {
        const struct stream_wait *wait = &routed->script.waits.items[i];
        if (wait->head > 0 && wait->stride > 0)
            return true;
    }
    return program->options.detail != DETAIL_FOLDED;
}

/* A wait consists of three numbers. It is given a single one, so that it can be an item of a set. */
static int number_wait(struct refiner *refiner, const struct stream_wait *wait, int first_stream)
{
    const int *classes = wait->head > 0 ? refiner->classes->streams.class_of : refiner->streams.before;
    const int key[] = {classes[first_stream + wait->before], wait->head, wait->stride};
    return table_number(&refiner->waits, &refiner->round_arena, key, sizeof key);
}

static void note_stream(struct refiner *refiner, const struct routed_script *routed, int index,
                        int first_stream)
{
    const struct stream *stream = &routed->script.streams.items[index];
    note(refiner, stream->message_count);
    if (stream->pause_s > 0)
        note_real(refiner, -stream->pause_s);
    note_route(refiner, routed->routes[index], stream_bytes(stream, stream->message_count));
    const int start = refiner->signature.count;
    for (int i = routed->first_wait[index]; i < routed->first_wait[index + 1]; i++)
        if (wait_counts(refiner->program, &routed->script.waits.items[i]))
            note(refiner, number_wait(refiner, &routed->script.waits.items[i], first_stream));
    end_set(refiner, start);
    if (!needs_single_messages(refiner->program, routed, index))
        return;
    const bool is_even = stream->buffer_bytes % stream->pieces == 0;
    note(refiner, is_even ? NONE : stream->buffer_bytes);
    note(refiner, is_even ? NONE : pair(stream->pieces, 2 * stream->first_piece + stream->backwards));
}

/* A script's streams start together and it ends with the last, so their classes count as a set. */
static void classify_script(struct refiner *refiner, int index)
{
    const struct routed_script *routed = &refiner->program->scripts.items[index];
    EACH (task, refiner->users[index])
        note(refiner, refiner->tasks.before[*task]);
    end_multiset(refiner, 0);
    note(refiner, routed->script.extra_latencies);
    note_real(refiner, routed->script.pause_s);
    note_real(refiner, routed->script.tail_s);
    const int use = end_signature(refiner, &refiner->uses);

    const int first = refiner->classes->first_stream[index];
    for (int i = 0; i < routed->script.streams.count; i++) {
        note(refiner, use);
        note_stream(refiner, routed, i, first);
        classify(refiner, &refiner->streams, first + i);
    }
    for (int i = 0; i < routed->script.streams.count; i++)
        note(refiner, refiner->classes->streams.class_of[first + i]);
    end_set(refiner, 0);
    refiner->kept_streams[index] = refiner->signature.count - 1;
    note(refiner, use);
    classify(refiner, &refiner->scripts, index);
}

static void note_collective(struct refiner *refiner, int task)
{
    const struct collective *collective = &refiner->program->graph->tasks.items[task].collective;
    note(refiner, refiner->classes->scripts.class_of[refiner->program->facts[task].script]);
    const int start = refiner->signature.count;
    for (int i = 0; i < collective->member_count; i++)
        note(refiner, refiner->accelerators.before[collective->members[i]]);
    end_set(refiner, start);
}

static void note_locks(struct refiner *refiner, int task)
{
    const int *locks = refiner->program->graph->tasks.items[task].locks;
    const int start = refiner->signature.count;
    for (int i = 0; locks && locks[i] != NONE; i++)
        note(refiner,
             pair(refiner->locks.before[locks[i]], refiner->places.items[refiner->first_place[task] + i]));
    end_set(refiner, start);
}

static void note_predecessors(struct refiner *refiner, int task)
{
    const struct dependency_index waits = refiner->program->waits;
    const int start = refiner->signature.count;
    for (int i = waits.first[task]; i < waits.first[task + 1]; i++) {
        const struct dependency *wait = &waits.items[i];
        const bool is_fresh = refiner->is_topological && wait->lag <= 0;
        const int *classes = is_fresh ? refiner->classes->tasks.class_of : refiner->tasks.before;
        note(refiner, pair(classes[wait->before], wait->lag));
    }
    end_set(refiner, start);
}

static void note_receivers(struct refiner *refiner, const struct task *transfer)
{
    const int start = refiner->signature.count;
    const struct node_span receivers = task_receivers(transfer);
    EACH (to, receivers)
        note(refiner,
             *to < refiner->program->platform->accelerator_count ? refiner->accelerators.before[*to] : NONE);
    end_set(refiner, start);
}

static void classify_task(struct refiner *refiner, int index)
{
    const struct program *program = refiner->program;
    const struct task *task = &program->graph->tasks.items[index];
    note(refiner, pair((int)task->kind, task->block));
    note_predecessors(refiner, index);
    note_locks(refiner, index);
    if (task->kind == TASK_COMPUTE) {
        note(refiner, pair(refiner->accelerators.before[task->compute.accelerator],
                           refiner->places.items[refiner->first_place[index]]));
        note_real(refiner, task->compute.time_s);
    } else if (task->kind == TASK_TRANSFER) {
        note_receivers(refiner, task);
        note(refiner, task->transfer.is_streamed);
        note_route(refiner, program->facts[index].route, task->transfer.bytes);
    } else if (task->kind == TASK_DELAY) {
        note_real(refiner, task->delay_s);
    } else if (task->kind == TASK_COLLECTIVE) {
        note_collective(refiner, index);
    }
    classify(refiner, &refiner->tasks, index);
}

static void classify_accelerator(struct refiner *refiner, int accelerator)
{
    const int *task_classes = refiner->classes->tasks.class_of;
    EACH (order, refiner->orders[accelerator])
        note(refiner, *order);
    end_set(refiner, 0);
    const int start = refiner->signature.count;
    EACH (task, refiner->receptions[accelerator])
        note(refiner, task_classes[*task]);
    end_set(refiner, start);
    EACH (task, refiner->computes[accelerator])
        note(refiner, task_classes[*task]);
    classify(refiner, &refiner->accelerators, accelerator);
}

static void classify_lock(struct refiner *refiner, int lock)
{
    EACH (task, refiner->holders[lock])
        note(refiner, refiner->classes->tasks.class_of[*task]);
    classify(refiner, &refiner->locks, lock);
}

static void classify_channel(struct refiner *refiner, int channel)
{
    EACH (flow, refiner->classes->flows[channel]) {
        const int class = flow_class(refiner->classes, *flow);
        if (refiner->flow_counts[class]++ == 0)
            note(refiner, class);
    }
    end_multiset(refiner, 0);
    EACH (item, refiner->signature) {
        const int class = (int)*item;
        *item = pair(class, refiner->flow_counts[class]);
        refiner->flow_counts[class] = 0;
    }
    note_real(refiner, channel_link(refiner->program->platform, channel)->bytes_per_s);
    classify(refiner, &refiner->channels, channel);
}

/* Returns whether a class has split. */
static bool end_round(struct classifier *classifier)
{
    struct partition *partition = classifier->partition;
    const bool has_split = classifier->signatures.count > partition->class_count;
    partition->class_count = (int)classifier->signatures.count;
    memcpy(classifier->before, partition->class_of, (size_t)partition->count * sizeof(int));
    classifier->signatures = (struct table){0};
    return has_split;
}

/* Runs one round. Returns whether a class has split. */
static bool refine(struct refiner *refiner)
{
    const struct symmetry_classes *classes = refiner->classes;
    for (int script = 0; script < classes->scripts.count; script++)
        classify_script(refiner, script);
    for (int task = 0; task < classes->tasks.count; task++)
        classify_task(refiner, task);
    for (int accelerator = 0; accelerator < classes->accelerators.count; accelerator++)
        classify_accelerator(refiner, accelerator);
    for (int lock = 0; lock < classes->locks.count; lock++)
        classify_lock(refiner, lock);
    for (int channel = 0; channel < classes->channels.count; channel++)
        classify_channel(refiner, channel);
    const int splits = end_round(&refiner->tasks) + end_round(&refiner->scripts) +
                       end_round(&refiner->streams) + end_round(&refiner->locks) +
                       end_round(&refiner->accelerators) + end_round(&refiner->channels);
    refiner->uses = refiner->waits = (struct table){0};
    arena_clear(&refiner->round_arena);
    return splits > 0;
}

static struct classifier start_classifier(struct partition *partition, int count, struct arena *arena)
{
    *partition = (struct partition){NEW_ARRAY(arena, int, count), count};
    return (struct classifier){partition, NEW_ARRAY(arena, int, count)};
}

static void list_flow(struct refiner *refiner, int flow, const struct route *route, int64_t bytes)
{
    for (int hop = 0; bytes > 0 && hop < route->hop_count; hop++)
        PUSH(refiner->arena, &refiner->classes->flows[route->channels[hop]], flow);
}

static void take_place(struct refiner *refiner, int_list *line, int task)
{
    PUSH(refiner->arena, &refiner->places, line->count);
    PUSH(refiner->arena, line, task);
}

/* Adds the task to the lists of its accelerators, locks, channels and script. */
static void list_task(struct refiner *refiner, int index)
{
    const struct program *program = refiner->program;
    const struct task *task = &program->graph->tasks.items[index];
    refiner->first_place[index] = refiner->places.count;
    for (const int *lock = task->locks; lock && *lock != NONE; lock++)
        take_place(refiner, &refiner->holders[*lock], index);
    if (task->kind == TASK_COMPUTE) {
        take_place(refiner, &refiner->computes[task->compute.accelerator], index);
    } else if (task->kind == TASK_TRANSFER) {
        list_flow(refiner, index, program->facts[index].route, task->transfer.bytes);
    } else if (task->kind == TASK_COLLECTIVE) {
        PUSH(refiner->arena, &refiner->users[program->facts[index].script], index);
    }
    const struct node_span receivers = task_receivers(task);
    EACH (receiver, receivers)
        if (*receiver < program->platform->accelerator_count)
            PUSH(refiner->arena, &refiner->receptions[*receiver], index);
}

static void list_streams(struct refiner *refiner, int script)
{
    const struct routed_script *routed = &refiner->program->scripts.items[script];
    int *first_stream = &refiner->classes->first_stream[script];
    first_stream[1] = *first_stream + routed->script.streams.count;
    const int first_flow = refiner->program->graph->tasks.count + *first_stream;
    for (int i = 0; refiner->users[script].count > 0 && i < routed->script.streams.count; i++) {
        const struct stream *stream = &routed->script.streams.items[i];
        list_flow(refiner, first_flow + i, routed->routes[i], stream_bytes(stream, stream->message_count));
    }
}

static void list_orders(struct refiner *refiner)
{
    struct table numbers = {0};
    EACH (order, refiner->program->graph->orders) {
        EACH (turn, order->turns)
            note(refiner, pair(turn->block, turn->instance));
        note(refiner, NONE);
        const int number = end_signature(refiner, &numbers);
        EACH (accelerator, order->accelerators)
            PUSH(refiner->arena, &refiner->orders[*accelerator], number);
    }
}

static void start_refiner(struct refiner *refiner)
{
    struct symmetry_classes *classes = refiner->classes;
    struct arena *arena = refiner->arena;
    const struct task_graph *graph = refiner->program->graph;
    const int accelerators = refiner->program->platform->accelerator_count;
    const int channels = platform_channel_count(refiner->program->platform);
    const int locks = accelerators * LOCK_KIND_COUNT;
    const int scripts = refiner->program->scripts.count;
    classes->first_stream = NEW_ARRAY(arena, int, scripts + 1);
    classes->flows = NEW_ARRAY(arena, int_list, channels);
    refiner->computes = NEW_ARRAY(arena, int_list, accelerators);
    refiner->receptions = NEW_ARRAY(arena, int_list, accelerators);
    refiner->orders = NEW_ARRAY(arena, int_list, accelerators);
    refiner->holders = NEW_ARRAY(arena, int_list, locks);
    refiner->users = NEW_ARRAY(arena, int_list, scripts);
    refiner->kept_streams = NEW_ARRAY(arena, int, scripts);
    refiner->first_place = NEW_ARRAY(arena, int, graph->tasks.count);
    for (int task = 0; task < graph->tasks.count; task++)
        list_task(refiner, task);
    for (int script = 0; script < scripts; script++)
        list_streams(refiner, script);
    refiner->flow_counts = NEW_ARRAY(arena, int, graph->tasks.count + classes->first_stream[scripts]);
    list_orders(refiner);
    refiner->tasks = start_classifier(&classes->tasks, graph->tasks.count, arena);
    refiner->streams = start_classifier(&classes->streams, classes->first_stream[scripts], arena);
    refiner->scripts = start_classifier(&classes->scripts, scripts, arena);
    refiner->locks = start_classifier(&classes->locks, locks, arena);
    refiner->accelerators = start_classifier(&classes->accelerators, accelerators, arena);
    refiner->channels = start_classifier(&classes->channels, channels, arena);
    refiner->is_topological = true;
    EACH (dependency, graph->dependencies)
        refiner->is_topological &= dependency->lag > 0 || dependency->before < dependency->after;
}

/* Returns the number of rounds that cost about as much as the whole replay would. */
static int affordable_rounds(const struct program *program)
{
    double streams = 0;
    EACH (routed, program->scripts)
        streams += routed->script.streams.count;
    const double events = (double)program->run_count + program_message_count(program);
    if (streams > MOST_STREAMS)
        return 0;
    const double rounds =
        events / (program->graph->tasks.count + streams) *
        (program->options.without_contention ? 1.0 / REPLAYS_ALONE_A_ROUND : ROUNDS_A_REPLAY);
    return rounds < MOST_ROUNDS ? (int)rounds : MOST_ROUNDS;
}

/* Classes only ever split, so once they save too little, no later round can mend that. */
static bool saves_a_quarter(const struct refiner *refiner)
{
    const struct program *program = refiner->program;
    int64_t whole = 0;
    int64_t kept = 0;
    for (int task = 0, next_class = 0; task < program->graph->tasks.count; task++) {
        const bool is_collective = program->graph->tasks.items[task].kind == TASK_COLLECTIVE;
        const int script = program->facts[task].script;
        whole += 1 + (is_collective ? program->scripts.items[script].script.streams.count : 0);
        if (refiner->classes->tasks.class_of[task] == next_class) {
            kept += 1 + (is_collective ? refiner->kept_streams[script] : 0);
            next_class++;
        }
    }
    return 4 * kept <= 3 * whole;
}

bool symmetry_classes_find(struct symmetry_classes *classes, const struct program *program,
                           struct arena *arena)
{
    const int rounds = affordable_rounds(program);
    if (rounds < LEAST_ROUNDS)
        return false;
    *classes = (struct symmetry_classes){0};
    struct refiner refiner = {program, classes, arena};
    start_refiner(&refiner);
    bool is_stable = false;
    for (int round = 0; round < rounds && !is_stable && saves_a_quarter(&refiner); round++)
        is_stable = !refine(&refiner);
    arena_free(&refiner.round_arena);
    return is_stable;
}
