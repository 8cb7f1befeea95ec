/* Process groups: who a group's members are, and which collectives its ranks have called. */
#pragma once

#include "sim/tasks/chakra/lowering.h"

/* The group of collectives that name none. */
#define DEFAULT_GROUP "0"

struct caller {
    int rank;
    int call_count;
};

/* A collective, as the lowest rank that calls it has it. */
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

/* Adds the group if it is new. */
struct process_group *group_named(struct lowering *lowering, struct slice name);

/* Settles the members of a group that has calls. Fails unless exactly those made them, and each made all. */
bool group_check_members(const struct lowering *lowering, struct process_group *group);
