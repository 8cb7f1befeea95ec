/* Prepares a graph for replay. The work grows with the graph as written, not with its repeats. */
#include "sim/engine/program.h"

#include <assert.h>
#include <string.h>

#include "sim/base/number.h"
#include "sim/base/quantity.h"

enum { MOST_MESSAGES_BY_STEPS = 100000, MOST_RUNS = 2000000000, MOST_KEPT_RUNS = 20000000 };

struct builder {
    struct program *program;
    struct arena *arena;
    struct table patterns, ordered_blocks;
    struct table lanes;     /* by accelerator and block */
    LIST(int *) turn_lists; /* by the values of ordered_blocks */
    collective_key key;
    double messages;
};

/* Followers stand in task order, so the order in which dependencies were added cannot change a result. */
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

static const struct route *use_route(struct builder *builder, int from, int to, int64_t bytes)
{
    struct program *program = builder->program;
    const int key[] = {from, to};
    const int known = table_get(&program->route_indices, key, sizeof key);
    if (known != NONE)
        return program->routes.items[known];
    const struct route *route = platform_route(program->platform, from, to);
    if (from != to && bytes > 0) {
        table_put(&program->route_indices, builder->arena, key, sizeof key, program->routes.count);
        PUSH(builder->arena, &program->routes, route);
    }
    return route;
}

int program_route_index(const struct program *program, const struct route *route)
{
    const int key[] = {route->nodes[0], route->nodes[route->hop_count]};
    return table_get(&program->route_indices, key, sizeof key);
}

static struct pattern make_pattern(struct builder *builder, const struct collective *collective)
{
    struct pattern pattern = {collective_script(collective, builder->program->platform, builder->arena)};
    const int count = pattern.script.streams.count;
    pattern.routes = NEW_ARRAY(builder->arena, const struct route *, count);
    pattern.first_wait = NEW_ARRAY(builder->arena, int, count + 1);
    pattern.followers = NEW_ARRAY(builder->arena, int_list, count);
    for (int i = 0; i < pattern.script.waits.count; i++) {
        pattern.first_wait[pattern.script.waits.items[i].after + 1]++;
        PUSH(builder->arena, &pattern.followers[pattern.script.waits.items[i].before], i);
    }
    for (int i = 0; i < count; i++) {
        const struct stream *stream = &pattern.script.streams.items[i];
        const int64_t bytes = stream_bytes(stream, stream->message_count);
        pattern.first_wait[i + 1] += pattern.first_wait[i];
        pattern.routes[i] =
            use_route(builder, collective->members[stream->from], collective->members[stream->to], bytes);
        if (stream->from == stream->to)
            continue;
        pattern.messages += stream->message_count;
        if (pattern.bytes == NONE || !checked_add(pattern.bytes, bytes, &pattern.bytes))
            pattern.bytes = NONE;
    }
    return pattern;
}

static int share_pattern(struct builder *builder, const struct collective *collective)
{
    collective_make_key(collective, &builder->key, builder->arena);
    const size_t size = (size_t)builder->key.count * sizeof(int64_t);
    const int known = table_get(&builder->patterns, builder->key.items, size);
    if (known != NONE)
        return known;
    struct program *program = builder->program;
    const struct pattern pattern = make_pattern(builder, collective);
    table_put(&builder->patterns, builder->arena, builder->key.items, size, program->patterns.count);
    PUSH(builder->arena, &program->patterns, pattern);
    return program->patterns.count - 1;
}

static void index_turns(struct builder *builder, int order)
{
    const struct task_graph *graph = builder->program->graph;
    for (int i = 0; i < graph->orders.items[order].turns.count; i++) {
        const struct turn turn = graph->orders.items[order].turns.items[i];
        const int repeats = graph->blocks.items[turn.block].repeats;
        const int key[] = {order, turn.block};
        int list = table_get(&builder->ordered_blocks, key, sizeof key);
        if (list == NONE) {
            list = builder->turn_lists.count;
            PUSH(builder->arena, &builder->turn_lists, NEW_ARRAY(builder->arena, int, repeats));
            table_put(&builder->ordered_blocks, builder->arena, key, sizeof key, list);
        }
        assert(builder->turn_lists.items && turn.instance >= 0 && turn.instance < repeats);
        builder->turn_lists.items[list][turn.instance] = i;
    }
}

static void index_orders(struct builder *builder)
{
    struct program *program = builder->program;
    for (int index = 0; index < program->graph->orders.count; index++) {
        const struct order *order = &program->graph->orders.items[index];
        index_turns(builder, index);
        EACH (turn, order->turns)
            for (int a = 0; turn->instance == 0 && a < order->accelerators.count; a++)
                table_put(&builder->lanes, builder->arena, (int[]){order->accelerators.items[a], turn->block},
                          2 * sizeof(int), program->lanes.count + a);
        EACH (accelerator, order->accelerators)
            PUSH(builder->arena, &program->lanes, (struct lane){*accelerator, order});
    }
}

int program_turn_size(const struct program *program, int accelerator, int block)
{
    const int key[] = {accelerator, block};
    const int size = table_get(&program->turn_sizes, key, sizeof key);
    return size == NONE ? 0 : size;
}

static void join_turns(struct builder *builder, int accelerator, int block, struct task_facts *facts)
{
    struct program *program = builder->program;
    const int key[] = {accelerator, block};
    facts->lane = builder->turn_lists.items ? table_get(&builder->lanes, key, sizeof key) : NONE;
    if (facts->lane == NONE)
        return;
    table_put(&program->turn_sizes, builder->arena, key, sizeof key,
              program_turn_size(program, accelerator, block) + 1);
    const int order_key[] = {(int)(program->lanes.items[facts->lane].order - program->graph->orders.items),
                             block};
    facts->turns =
        builder->turn_lists.items[table_get(&builder->ordered_blocks, order_key, sizeof order_key)];
}

/* `bytes` is NONE if it has overflowed already. */
static bool add_traffic(struct program *program, int64_t bytes, int repeats, struct error *error)
{
    if (bytes != NONE && checked_multiply(bytes, repeats, &bytes) &&
        checked_add(program->traffic_bytes, bytes, &program->traffic_bytes))
        return true;
    return FAIL(error, ERROR_INPUT, "the traffic adds up to more than 2^63 bytes; send less or repeat less");
}

static bool prepare_collective(struct builder *builder, int index, struct error *error)
{
    struct program *program = builder->program;
    const struct collective *collective = &program->graph->tasks.items[index].collective;
    const int repeats = task_repeats(program->graph, index);
    if (collective->bytes > MOST_TASK_BYTES)
        return FAIL(error, ERROR_INPUT, "its buffer has more than 2^60 bytes; send less");
    if (!collective_check(collective, error))
        return false;
    program->facts[index].pattern = share_pattern(builder, collective);
    const struct pattern *pattern = &program->patterns.items[program->facts[index].pattern];
    builder->messages += (double)pattern->messages * repeats;
    return add_traffic(program, pattern->bytes, repeats, error);
}

static bool prepare_task(struct builder *builder, int index, struct error *error)
{
    struct program *program = builder->program;
    const struct task *task = &program->graph->tasks.items[index];
    const int repeats = task_repeats(program->graph, index);
    struct task_facts *facts = &program->facts[index];
    facts->position = program->block_tasks[task->block].count;
    PUSH(builder->arena, &program->block_tasks[task->block], index);
    program->run_count += repeats;
    if (repeats > MOST_REPEATS)
        return FAIL(error, ERROR_INPUT, "its block repeats more than %d times; repeat less", MOST_REPEATS);
    if (task->kind == TASK_COLLECTIVE)
        return prepare_collective(builder, index, error);
    if (task->kind == TASK_TRANSFER) {
        assert(task->transfer.bytes >= 0);
        facts->route = use_route(builder, task->transfer.from, task->transfer.to, task->transfer.bytes);
        return facts->route->hop_count == 0 || add_traffic(program, task->transfer.bytes, repeats, error);
    }
    if (task->kind == TASK_COMPUTE) {
        if (!(task->compute.time_s >= 0 && task->compute.time_s <= LONGEST_TASK_S))
            return FAIL(error, ERROR_INPUT, "takes %g s, and the limit is %g s; check the rates and units",
                        task->compute.time_s, LONGEST_TASK_S);
        join_turns(builder, task->compute.accelerator, task->block, facts);
    }
    return true;
}

static bool check_run_count(const struct program *program, struct error *error)
{
    const int most = program->options.keep_runs ? MOST_KEPT_RUNS : MOST_RUNS;
    if (program->run_count == 0)
        return FAIL(error, ERROR_INPUT, "the graph has no tasks; add one");
    if (program->run_count > most)
        return FAIL(error, ERROR_INPUT,
                    "with its repeats the graph has %s tasks, and up to %s can be %s; repeat less",
                    count_text(program->run_count).text, count_text(most).text,
                    program->options.keep_runs ? "listed" : "replayed");
    return true;
}

static bool check_routes(const struct program *program, struct error *error)
{
    const struct node *nodes = program->platform->nodes.items;
    for (int i = 0; i < program->routes.count; i++) {
        const struct route *route = program->routes.items[i];
        if (route->latency_s + 1 / route->bytes_per_s > LONGEST_TASK_S)
            return FAIL(error, ERROR_INPUT, "one byte from %s to %s takes over %g s; check the links' units",
                        nodes[route->nodes[0]].name, nodes[route->nodes[route->hop_count]].name,
                        LONGEST_TASK_S);
    }
    return true;
}

bool program_prepare(struct program *program, const struct task_graph *graph, const struct platform *platform,
                     const struct replay_options *options, struct arena *arena, struct error *error)
{
    *program = (struct program){graph, platform, *options};
    program->facts = NEW_ARRAY(arena, struct task_facts, graph->tasks.count);
    program->block_tasks = NEW_ARRAY(arena, int_list, graph->blocks.count);
    struct builder builder = {program, arena};
    index_dependencies(program, arena);
    index_orders(&builder);
    for (int task = 0; task < graph->tasks.count; task++) {
        if (!prepare_task(&builder, task, error)) {
            error_prepend(error, "task \"%s\": ", task_label(graph, task, arena));
            return false;
        }
    }
    if (options->detail == DETAIL_AUTO)
        program->options.detail = builder.messages <= MOST_MESSAGES_BY_STEPS ? DETAIL_STEPS : DETAIL_FOLDED;
    return check_run_count(program, error) && check_routes(program, error);
}
