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
};

/* Returns the group with this name, and adds it if it is new. */
struct process_group *group_named(struct lowering *lowering, struct slice name);

/* Fills in the members of a group that has calls. Fails unless each member, and no other rank, made them
 * all. */
bool group_check_members(const struct lowering *lowering, struct process_group *group);
