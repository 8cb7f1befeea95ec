/* The helpers that the lowering of every kind of node uses. They add tasks and notes, and locate errors. */
#include "sim/tasks/chakra/lowering.h"

#include <string.h>

#include "sim/base/number.h"

enum { MOST_NAME_BYTES = 200 };

/* Ranks mostly repeat each other's names, so each is stored once. */
static const char *shared_name(struct lowering *lowering, struct slice name)
{
    if (name.size == 0)
        return NULL;
    const int size = (int)min_int64((int64_t)name.size, MOST_NAME_BYTES);
    const int index = table_number(&lowering->names, lowering->scratch, name.bytes, (size_t)size);
    if (index == lowering->name_texts.count)
        PUSH(lowering->scratch, &lowering->name_texts,
             arena_printf(lowering->arena, "%.*s", size, name.bytes));
    return lowering->name_texts.items[index];
}

int lowering_add(struct lowering *lowering, const struct trace_node *node, struct task task)
{
    task.name = shared_name(lowering, node->name);
    task.origin = lowering->rank;
    PUSH(lowering->arena, &lowering->trace->node_ids, node->id);
    return task_graph_add_task(lowering->trace->graph, &task);
}

void lowering_note(struct lowering *lowering, const char *note)
{
    if (!names_contain(lowering->trace->notes, note))
        notes_add(&lowering->trace->notes, lowering->arena, "%s", note);
}

bool lowering_check_rank(const struct lowering *lowering, const struct trace_node *node,
                         enum attribute attribute)
{
    const int64_t rank = node->numbers[attribute];
    if (!node->has[attribute])
        return FAIL(lowering->error, ERROR_INPUT, "its %s is missing; give the other rank",
                    attribute_names[attribute]);
    return (rank >= 0 && rank < lowering->files.count) ||
           FAIL(lowering->error, ERROR_INPUT,
                "rank %lld is missing: %s names it, and the files end at rank %d; add its file",
                (long long)rank, attribute_names[attribute], lowering->files.count - 1);
}

const char *trace_task_label(const struct trace *trace, int task, struct arena *arena)
{
    const struct task *own = &trace->graph->tasks.items[task];
    const char *label = arena_printf(arena, "rank %d node %llu", own->origin,
                                     (unsigned long long)trace->node_ids.items[task]);
    return own->name ? arena_printf(arena, "%s (%s)", label, own->name) : label;
}

bool lowering_locate_error(const struct lowering *lowering, int task)
{
    const int rank = lowering->trace->graph->tasks.items[task].origin;
    error_add_subject(lowering->error, (struct place){rank_file(&lowering->files, rank, lowering->scratch)},
                      "%s", trace_task_label(lowering->trace, task, lowering->scratch));
    return false;
}
