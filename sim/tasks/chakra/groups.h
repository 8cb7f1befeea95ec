/* Tracks a trace's process groups: the members of each, and the collectives that its ranks have called. */
#pragma once

#include "sim/tasks/chakra/lowering.h"

/* A collective that names no group belongs to this one. */
#define DEFAULT_GROUP "0"

struct caller {
    int rank;
    int call_count;
};

/* One collective of a group. Its task is made by the lowest rank that calls it. */
struct group_call {
    int task;
    int root; /* a rank, or NONE */
};

struct process_group {
    const char *name;
    int_list members;            /* in ring order; empty while it is not declared */
    LIST(struct caller) callers; /* by rising rank */
    LIST(struct group_call) calls;
    int_list users;     /* the ranks that name it in any communication, rising */
    int64_t dimensions; /* a bit for each of the platform's along which its members form a grid; or 0 */
    /* By kind, once they are needed. The last is for the other kinds. */
    const struct overheads *overheads[IMPLEMENTED_KIND_COUNT + 1];
};

/* The same, and counts the current rank among its users. */
struct process_group *group_note_user(struct lowering *lowering, struct slice name);

/* Returns the group of a collective's node, which may be the current rank's row along `involved_dim`; or
 * NULL, with an error. */
struct process_group *group_of_collective(struct lowering *lowering, const struct trace_node *node);

/* Once all ranks are read: returns the members that were declared, or else those that follow from the trace.
 */
int_list group_members(const struct lowering *lowering, struct process_group *group);

/* Fills in the members of a group that has calls. Fails unless each member, and no other rank, made them
 * all. */
bool group_check_members(const struct lowering *lowering, struct process_group *group);

/* In astra_rules.c. Gives a collective of the group the algorithms and costs of the system file, and checks
 * it. */
bool astra_rules_apply(struct lowering *lowering, struct process_group *group, struct collective *collective);
