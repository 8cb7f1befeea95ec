/* The state of reading a trace, shared by the files that lower its nodes to tasks. Ranks are read in
 * order. */
#pragma once

#include "sim/tasks/chakra/astra_system.h"
#include "sim/tasks/chakra/files.h"
#include "sim/tasks/chakra/nodes.h"
#include "sim/tasks/chakra/trace.h"

struct process_group;
struct trace_message;

struct lowering {
    struct trace *trace;
    const struct platform *platform;
    const struct astra_system *system; /* or NULL */
    struct rank_files files;
    struct arena *arena;   /* lasts as long as the trace */
    struct arena *scratch; /* lasts until all ranks are read */
    struct error *error;
    int rank;
    const int *port, *cpu; /* the current rank's locks; no port without a system file */
    struct table names;
    name_list name_texts;
    struct table group_indices;
    LIST(struct process_group *) groups;
    struct trace_message *first_message, *last_message;
    struct unused unused_attributes;
};

/* Adds a task with the node's name and rank, and returns its index. */
int lowering_add(struct lowering *lowering, const struct trace_node *node, struct task task);

/* Adds a note, unless the trace already has it. */
void lowering_note(struct lowering *lowering, const char *note);

/* Checks that the node has the attribute, and that its value is a rank that has a file. */
bool lowering_check_rank(const struct lowering *lowering, const struct trace_node *node,
                         enum attribute attribute);

/* Adds the task's file and label to the error, and returns false. */
bool lowering_locate_error(const struct lowering *lowering, int task);

/* Each of these lowers one kind of node. It returns the node's task, or NONE with an error. */
int lower_work(struct lowering *lowering, const struct trace_node *node);
int lower_message(struct lowering *lowering, const struct trace_node *node);
int lower_collective(struct lowering *lowering, const struct trace_node *node);

/* Read declarations of groups. The first of each group holds, so the file is read before the metadata. */
bool groups_read_file(struct lowering *lowering, const char *path);
bool groups_read_metadata(struct lowering *lowering, const struct trace_node *node);

/* Call these once all ranks have been read. They connect the ranks' sends, receives and collectives. */
bool messages_match(struct lowering *lowering);
bool collectives_complete(struct lowering *lowering);
