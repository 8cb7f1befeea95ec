/* Reads a trace rank by rank. Each node becomes a task as it is decoded. Its dependencies may point ahead, so
 * they are resolved at the end of its file. The ranks are connected once all files have been read. */
#include <stdlib.h>
#include <string.h>

#include "sim/tasks/chakra/order.h"

struct placed_node {
    uint64_t id;
    int position; /* in the file */
};

struct pending_wait {
    struct node_wait wait;
    struct placed_node waiter;
};

/* The lists hold the nodes and waits of the current rank only. */
struct rank_reader {
    struct lowering *lowering;
    LIST(struct placed_node) nodes;
    LIST(struct pending_wait) waits;
    struct rank_graph graph;
    bool is_sorted;
};

static bool check_node(const struct trace_node *node, struct error *error)
{
    static const enum attribute amounts[] = {COMM_SIZE, NUM_OPS, TENSOR_SIZE};
    if (node->type > TRACE_COLLECTIVE)
        return FAIL(error, ERROR_INPUT, "its type, %llu, is unknown; write one from 1 to %d",
                    (unsigned long long)node->type, TRACE_COLLECTIVE);
    if ((double)node->duration_us * 1e-6 > LONGEST_TASK_S)
        return FAIL(error, ERROR_INPUT, "it lasts over %g s; write duration_micros in microseconds",
                    LONGEST_TASK_S);
    for (int i = 0; i < LENGTH(amounts); i++)
        if (node->numbers[amounts[i]] < 0 || node->numbers[amounts[i]] > MOST_TASK_BYTES)
            return FAIL(error, ERROR_INPUT, "its %s is out of range; write a number from 0 to 2^60",
                        attribute_names[amounts[i]]);
    return true;
}

/* PyTorch's traces give the type of a communication to the CPU call that launches it too. Such a node has no
 * size, and is lowered as ordinary work. */
static int lower_node(struct lowering *lowering, const struct trace_node *node)
{
    if (node->type < TRACE_SEND || (node->numbers[IS_CPU_OP] && !node->has[COMM_SIZE]) ||
        (lowering->system && lowering->system->replays_durations))
        return lower_work(lowering, node);
    return node->type == TRACE_COLLECTIVE ? lower_collective(lowering, node) : lower_message(lowering, node);
}

static bool fail_as_twice(uint64_t id, struct error *error)
{
    return FAIL(error, ERROR_INPUT, "two nodes have the id %llu; give each its own", (unsigned long long)id);
}

static bool take_node(void *context, const struct trace_node *node, struct error *error)
{
    struct rank_reader *reader = context;
    struct lowering *lowering = reader->lowering;
    if (reader->nodes.count > 0) {
        const uint64_t last_id = reader->nodes.items[reader->nodes.count - 1].id;
        if (last_id == node->id)
            return fail_as_twice(last_id, error);
        reader->is_sorted = reader->is_sorted && last_id < node->id;
    }
    const struct placed_node placed = {node->id, reader->nodes.count};
    const int task = check_node(node, error) ? lower_node(lowering, node) : NONE;
    if (task == NONE) {
        error_add_subject(error, (struct place){0}, "node %llu", (unsigned long long)node->id);
        return false;
    }
    PUSH(lowering->scratch, &reader->nodes, placed);
    const bool is_on_cpu = node->numbers[IS_CPU_OP] != 0;
    /* ASTRA-sim knows no streams. */
    PUSH(lowering->scratch, &reader->graph.nodes,
         (struct rank_node){task, node->has[STREAM] && !is_on_cpu && !lowering->system, node->numbers[STREAM],
                            is_on_cpu ? (double)node->duration_us * 1e-6 : 0});
    EACH (wait, node->waits)
        PUSH(lowering->scratch, &reader->waits, (struct pending_wait){*wait, placed});
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = ((const struct placed_node *)left)->id;
    const uint64_t b = ((const struct placed_node *)right)->id;
    return (a > b) - (a < b);
}

static bool sort_nodes(struct rank_reader *reader)
{
    if (reader->is_sorted)
        return true;
    qsort(reader->nodes.items, (size_t)reader->nodes.count, sizeof *reader->nodes.items, compare_ids);
    for (int i = 1; i < reader->nodes.count; i++)
        if (reader->nodes.items[i].id == reader->nodes.items[i - 1].id)
            return fail_as_twice(reader->nodes.items[i].id, reader->lowering->error);
    return true;
}

/* In PyTorch's traces, a node's control dependency is its caller. An outermost node names itself, or a node
 * that was not recorded, so such dependencies are dropped with a note. */
static bool resolve_waits(struct rank_reader *reader)
{
    struct lowering *lowering = reader->lowering;
    EACH (pending, reader->waits) {
        const struct placed_node *before =
            bsearch(&(struct placed_node){pending->wait.id}, reader->nodes.items, (size_t)reader->nodes.count,
                    sizeof *before, compare_ids);
        if (pending->wait.is_control && (!before || before->id == pending->waiter.id))
            lowering_note(
                lowering,
                "Control dependencies of a node on itself, or on one that is not in its file, are left out.");
        else if (before)
            PUSH(lowering->scratch, &reader->graph.edges,
                 (struct rank_edge){before->position, pending->waiter.position, pending->wait.is_control});
        else
            return FAIL(
                lowering->error, ERROR_INPUT,
                "node %llu: it depends on node %llu, which is not in the file; check that the file is whole",
                (unsigned long long)pending->waiter.id, (unsigned long long)pending->wait.id);
    }
    rank_graph_order(&reader->graph, lowering);
    return true;
}

static const int *one_lock(const struct lowering *lowering, enum lock_kind kind)
{
    const int locks[] = {lock_of(lowering->rank, kind), NONE};
    return COPY_ARRAY(lowering->arena, int, locks, LENGTH(locks));
}

static bool visit_files(const struct lowering *lowering, struct record_visitor visitor)
{
    struct arena records = {0};
    bool done = true;
    for (int rank = 0; done && rank < lowering->files.count; rank++) {
        const char *path = rank_file(&lowering->files, rank, &records);
        done = records_read(path, visitor, &records, lowering->error);
        if (!done)
            error_add_place(lowering->error, (struct place){path});
        arena_clear(&records);
    }
    arena_free(&records);
    return done;
}

/* Checks the limits before the trace takes any memory. A dependency takes a byte or more, so those of a small
 * trace need not be counted. */
static bool check_size(const struct lowering *lowering)
{
    struct trace_size size = {0};
    return visit_files(lowering, (struct record_visitor){trace_count_node, &size}) &&
           (size.bytes <= MOST_TRACE_WAITS ||
            visit_files(lowering, (struct record_visitor){trace_count_waits, &size}));
}

static bool read_ranks(struct lowering *lowering)
{
    struct rank_reader reader = {lowering};
    struct arena records = {0};
    bool done = true;
    for (lowering->rank = 0; done && lowering->rank < lowering->files.count; lowering->rank++) {
        lowering->port = lowering->system ? one_lock(lowering, LOCK_PORT) : NULL;
        lowering->cpu = one_lock(lowering, LOCK_CPU);
        reader.nodes.count = reader.waits.count = reader.graph.nodes.count = reader.graph.edges.count = 0;
        reader.is_sorted = true;
        const char *path = rank_file(&lowering->files, lowering->rank, &records);
        done = nodes_read(
                   path,
                   (struct node_visitor){take_node, &reader, &lowering->unused_attributes, lowering->scratch},
                   &records, lowering->error) &&
               sort_nodes(&reader) && resolve_waits(&reader);
        if (!done)
            error_add_place(lowering->error, (struct place){path});
        arena_clear(&records);
    }
    arena_free(&records);
    return done;
}

/* If there is a cycle, the tasks get unique labels and the check is repeated, for a clearer message. */
static bool check_cycles(const struct lowering *lowering)
{
    struct task_graph *graph = lowering->trace->graph;
    const char *remedy =
        "remove one of these dependencies, or call the collectives in one order on all ranks";
    if (task_graph_check_cycles(graph, remedy, lowering->error))
        return true;
    for (int task = 0; task < graph->tasks.count; task++)
        graph->tasks.items[task].name = trace_task_label(lowering->trace, task, lowering->arena);
    task_graph_check_cycles(graph, remedy, lowering->error);
    error_add_place(lowering->error, (struct place){lowering->files.prefix});
    return false;
}

static bool lower_trace(struct lowering *lowering, const char *path, const struct trace_options *options)
{
    struct trace *trace = lowering->trace;
    struct error *error = lowering->error;
    if (!rank_files_find(path, &lowering->files, lowering->scratch, error))
        return false;
    trace->name = arena_text(lowering->arena, basename(lowering->files.prefix));
    trace->graph->file = arena_text(lowering->arena, path);
    trace->rank_count = lowering->files.count;
    if (trace->rank_count > lowering->platform->accelerator_count)
        return FAIL_AT(error, (struct place){path},
                       "the trace has %d ranks, and %s has accelerators for %d; use a larger platform",
                       trace->rank_count, lowering->platform->name, lowering->platform->accelerator_count);
    if (options->system_path) {
        lowering->system = astra_system_read(options->system_path, &trace->notes, lowering->arena, error);
        if (!lowering->system)
            return false;
    }
    if ((options->groups_path && !groups_read_file(lowering, options->groups_path)) ||
        !check_size(lowering) || !read_ranks(lowering))
        return false;
    notes_add_unused(&trace->notes, lowering->files.prefix, "attribute", &lowering->unused_attributes,
                     lowering->arena);
    if (trace->graph->tasks.count == 0)
        return FAIL_AT(error, (struct place){path}, "the trace has no nodes; check that its files are whole");
    return messages_match(lowering) && collectives_complete(lowering) && check_cycles(lowering);
}

struct trace *trace_read(const char *path, const struct trace_options *options,
                         const struct platform *platform, struct arena *arena, struct error *error)
{
    struct trace *trace = NEW(arena, struct trace);
    trace->graph = task_graph_create(arena);
    task_graph_add_block(trace->graph, NULL, 1);
    struct arena scratch = {0};
    struct lowering lowering = {trace, platform, .arena = arena, .scratch = &scratch, .error = error};
    const bool done = lower_trace(&lowering, path, options);
    arena_free(&scratch);
    return done ? trace : NULL;
}
