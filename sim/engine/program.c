/* Prepares a graph for replay, in a few passes over its tasks. The work does not grow with its repeats. */
#include "sim/engine/program.h"

#include <assert.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"

enum { MOST_MESSAGES_BY_STEPS = 100000, MOST_RUNS = 2000000000 };

struct preparer {
    struct program *program;
    struct arena *arena;
    struct arena scratch;
    struct table scripts, ordered_blocks;
    struct table device_orders; /* from an accelerator and a block to an index in the program's list */
    LIST(int *) turn_lists;     /* indexed by the values of `ordered_blocks` */
    integer_list key;
    double messages;
};

/* Followers are listed in task order, so the order in which dependencies were added cannot change a
 * result. */
static void index_dependencies(struct program *program, struct arena *arena)
{
    const struct task_graph *graph = program->graph;
    program->waits = task_graph_waits(graph, arena);
    program->followers = NEW_ARRAY(arena, int, graph->dependencies.count);
    int *first = program->first_follower = NEW_ARRAY(arena, int, graph->tasks.count + 1);
    EACH (dependency, graph->dependencies)
        first[dependency->before]++;
    for (int task = 0; task < graph->tasks.count; task++)
        first[task + 1] += first[task];
    for (int i = graph->dependencies.count - 1; i >= 0; i--)
        program->followers[--first[program->waits.items[i].before]] = i;
}

static void index_script(struct preparer *preparer, struct routed_script *routed)
{
    const int count = routed->script.streams.count;
    routed->first_wait = NEW_ARRAY(preparer->arena, int, count + 1);
    routed->followers = NEW_ARRAY(preparer->arena, int_list, count);
    for (int i = 0; i < routed->script.waits.count; i++) {
        routed->first_wait[routed->script.waits.items[i].after + 1]++;
        PUSH(preparer->arena, &routed->followers[routed->script.waits.items[i].before], i);
    }
    for (int i = 0; i < count; i++) {
        const struct stream *stream = &routed->script.streams.items[i];
        const int64_t bytes = stream_bytes(stream, stream->message_count);
        routed->first_wait[i + 1] += routed->first_wait[i];
        if (stream->from == stream->to)
            continue;
        routed->messages += stream->message_count;
        if (routed->bytes == NONE || !checked_add(routed->bytes, bytes, &routed->bytes))
            routed->bytes = NONE;
    }
}

/* An algorithm may allocate tables as large as the platform, so it runs in scratch memory and is copied. */
static struct script make_script(struct preparer *preparer, const struct collective *collective)
{
    struct script script = collective_script(collective, preparer->program->platform, &preparer->scratch);
    script.arena = preparer->arena;
    script.streams.items =
        COPY_ARRAY(script.arena, struct stream, script.streams.items, script.streams.count);
    script.streams.capacity = script.streams.count;
    script.waits.items = COPY_ARRAY(script.arena, struct stream_wait, script.waits.items, script.waits.count);
    script.waits.capacity = script.waits.count;
    arena_clear(&preparer->scratch);
    return script;
}

static struct routed_script route_script(struct preparer *preparer, const struct collective *collective)
{
    const struct platform *platform = preparer->program->platform;
    struct routed_script routed = {make_script(preparer, collective)};
    routed.routes = NEW_ARRAY(preparer->arena, const struct route *, routed.script.streams.count);
    for (int i = 0; i < routed.script.streams.count; i++) {
        const struct stream *stream = &routed.script.streams.items[i];
        routed.routes[i] = member_route(collective, platform, stream->from, stream->to);
    }
    return routed;
}

static int share_script(struct preparer *preparer, const struct collective *collective)
{
    collective_make_key(collective, &preparer->key, preparer->arena);
    const size_t size = (size_t)preparer->key.count * sizeof(int64_t);
    const int index = table_number(&preparer->scripts, preparer->arena, preparer->key.items, size);
    if (index == preparer->program->scripts.count)
        PUSH(preparer->arena, &preparer->program->scripts, route_script(preparer, collective));
    return index;
}

static void index_turns(struct preparer *preparer, int order)
{
    const struct task_graph *graph = preparer->program->graph;
    for (int i = 0; i < graph->orders.items[order].turns.count; i++) {
        const struct turn turn = graph->orders.items[order].turns.items[i];
        const int repeats = graph->blocks.items[turn.block].repeats;
        const int key[] = {order, turn.block};
        const int list = table_number(&preparer->ordered_blocks, preparer->arena, key, sizeof key);
        if (list == preparer->turn_lists.count)
            PUSH(preparer->arena, &preparer->turn_lists, NEW_ARRAY(preparer->arena, int, repeats));
        assert(preparer->turn_lists.items && turn.instance >= 0 && turn.instance < repeats);
        preparer->turn_lists.items[list][turn.instance] = i;
    }
}

static void index_orders(struct preparer *preparer)
{
    struct program *program = preparer->program;
    for (int index = 0; index < program->graph->orders.count; index++) {
        const struct order *order = &program->graph->orders.items[index];
        index_turns(preparer, index);
        EACH (turn, order->turns)
            for (int a = 0; turn->instance == 0 && a < order->accelerators.count; a++)
                table_put(&preparer->device_orders, preparer->arena,
                          (int[]){order->accelerators.items[a], turn->block}, 2 * sizeof(int),
                          program->device_orders.count + a);
        EACH (accelerator, order->accelerators)
            PUSH(preparer->arena, &program->device_orders, (struct device_order){*accelerator, order});
    }
}

int program_turn_size(const struct program *program, int accelerator, int block)
{
    const int key[] = {accelerator, block};
    const int size = table_get(&program->turn_sizes, key, sizeof key);
    return size == NONE ? 0 : size;
}

static void join_turns(struct preparer *preparer, int accelerator, int block, struct task_facts *facts)
{
    struct program *program = preparer->program;
    const int key[] = {accelerator, block};
    facts->device_order =
        preparer->turn_lists.items ? table_get(&preparer->device_orders, key, sizeof key) : NONE;
    if (facts->device_order == NONE)
        return;
    table_put(&program->turn_sizes, preparer->arena, key, sizeof key,
              program_turn_size(program, accelerator, block) + 1);
    const int order_key[] = {
        (int)(program->device_orders.items[facts->device_order].order - program->graph->orders.items), block};
    facts->turns =
        preparer->turn_lists.items[table_get(&preparer->ordered_blocks, order_key, sizeof order_key)];
}

static void index_task(struct preparer *preparer, int index)
{
    struct program *program = preparer->program;
    const struct task *task = &program->graph->tasks.items[index];
    struct task_facts *facts = &program->facts[index];
    facts->position = program->block_tasks[task->block].count;
    PUSH(preparer->arena, &program->block_tasks[task->block], index);
    program->run_count += task_repeats(program->graph, index);
    if (task->kind == TASK_COMPUTE)
        join_turns(preparer, task->compute.accelerator, task->block, facts);
    else if (task->kind == TASK_COLLECTIVE && !program->scripts.items[facts->script].first_wait)
        index_script(preparer, &program->scripts.items[facts->script]);
}

void program_index(struct program *program, struct arena *arena)
{
    struct preparer preparer = {program, arena};
    program->block_tasks = NEW_ARRAY(arena, int_list, program->graph->blocks.count);
    index_dependencies(program, arena);
    index_orders(&preparer);
    for (int task = 0; task < program->graph->tasks.count; task++)
        index_task(&preparer, task);
}

struct program program_derive(const struct program *source, const struct task_graph *graph,
                              struct arena *arena)
{
    struct program program = {graph, source->platform, source->options, .scripts = source->scripts,
                              .facts = NEW_ARRAY(arena, struct task_facts, graph->tasks.count)};
    for (int task = 0; task < graph->tasks.count; task++)
        if (graph->tasks.items[task].kind == TASK_TRANSFER ||
            graph->tasks.items[task].kind == TASK_COLLECTIVE)
            program.facts[task] = source->facts[graph->source_tasks.items[task]];
    program_index(&program, arena);
    return program;
}

static bool route_task(struct preparer *preparer, int index, struct error *error)
{
    struct program *program = preparer->program;
    const struct task *task = &program->graph->tasks.items[index];
    if (task_repeats(program->graph, index) > MOST_REPEATS)
        return FAIL(error, ERROR_INPUT, "its block repeats more than %d times; repeat less", MOST_REPEATS);
    if (task->kind == TASK_TRANSFER) {
        assert(task->transfer.bytes >= 0);
        program->facts[index].route = transfer_route(task, program->platform);
    }
    if (task->kind != TASK_COLLECTIVE)
        return true;
    if (task->collective.bytes > MOST_TASK_BYTES)
        return FAIL(error, ERROR_INPUT, "its buffer has more than 2^60 bytes; send less");
    if (!collective_check(&task->collective, error))
        return false;
    program->facts[index].script = share_script(preparer, &task->collective);
    return true;
}

static bool add_traffic(struct preparer *preparer, int index, struct error *error)
{
    struct program *program = preparer->program;
    const struct task *task = &program->graph->tasks.items[index];
    const int repeats = task_repeats(program->graph, index);
    int64_t bytes = 0;
    if (task->kind == TASK_TRANSFER && program->facts[index].route->hop_count > 0)
        bytes = task->transfer.bytes;
    if (task->kind == TASK_COLLECTIVE) {
        const struct routed_script *routed = &program->scripts.items[program->facts[index].script];
        preparer->messages += (double)routed->messages * repeats;
        bytes = routed->bytes;
    }
    if (bytes != NONE && checked_multiply(bytes, repeats, &bytes) &&
        checked_add(program->traffic_bytes, bytes, &program->traffic_bytes))
        return true;
    return FAIL(error, ERROR_INPUT, "the traffic adds up to more than 2^63 bytes; send less or repeat less");
}

static bool for_each_task(struct preparer *preparer, bool (*step)(struct preparer *, int, struct error *),
                          struct error *error)
{
    const struct task_graph *graph = preparer->program->graph;
    for (int task = 0; task < graph->tasks.count; task++) {
        if (!step(preparer, task, error)) {
            error_add_subject(error, (struct place){0}, "task \"%s\"",
                              task_label(graph, task, preparer->arena));
            return false;
        }
    }
    return true;
}

double program_message_count(const struct program *program)
{
    double count = 0;
    for (int task = 0; task < program->graph->tasks.count; task++) {
        if (program->graph->tasks.items[task].kind != TASK_COLLECTIVE)
            continue;
        const struct routed_script *routed = &program->scripts.items[program->facts[task].script];
        count += (double)(program->options.detail == DETAIL_FOLDED ? routed->script.streams.count
                                                                   : routed->messages) *
                 task_repeats(program->graph, task);
    }
    return count;
}

bool program_check_size(const struct program *program, int64_t kept_count, struct error *error)
{
    const int most = program->options.keep_runs ? MOST_KEPT_RUNS : MOST_RUNS;
    const struct task_graph *written = program->graph;
    while (written->source)
        written = written->source;
    return (program->options.keep_runs ? kept_count : program->run_count) <= most ||
           FAIL(error, ERROR_INPUT,
                "with its repeats the graph has %s tasks, and up to %s can be %s; repeat less",
                count_text(graph_run_count(written)).text, count_text(most).text,
                program->options.keep_runs ? "listed" : "replayed");
}

/* Readers refuse a bad time where it is written, so one found here comes from the accelerator's design. */
static bool check_times(const struct program *program, struct arena *arena, struct error *error)
{
    const struct task_graph *graph = program->graph;
    for (int index = 0; index < graph->tasks.count; index++) {
        const struct task *task = &graph->tasks.items[index];
        if (task->kind != TASK_COMPUTE ||
            (task->compute.time_s >= 0 && task->compute.time_s <= LONGEST_TASK_S))
            continue;
        const struct node *node = &program->platform->nodes.items[task->compute.accelerator];
        return FAIL_AT(
            error, node->place,
            "\"%s\" takes %g s for task \"%s\", and the limit is %g s; check its design's rates and units",
            node->name, task->compute.time_s, task_label(graph, index, arena), LONGEST_TASK_S);
    }
    return true;
}

bool program_prepare(struct program *program, const struct task_graph *graph, const struct platform *platform,
                     const struct replay_options *options, struct arena *arena, struct error *error)
{
    *program = (struct program){graph, platform, *options};
    program->facts = NEW_ARRAY(arena, struct task_facts, graph->tasks.count);
    if (graph->tasks.count == 0)
        return FAIL(error, ERROR_INPUT, "the graph has no tasks; add one");
    struct preparer preparer = {program, arena};
    const bool is_routed = for_each_task(&preparer, route_task, error);
    arena_free(&preparer.scratch);
    if (!is_routed)
        return false;
    program_index(program, arena);
    if (!for_each_task(&preparer, add_traffic, error))
        return false;
    if (options->detail == DETAIL_AUTO)
        program->options.detail = preparer.messages <= MOST_MESSAGES_BY_STEPS ? DETAIL_STEPS : DETAIL_FOLDED;
    return check_times(program, arena, error);
}
