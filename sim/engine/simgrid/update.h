/* SimGrid has two ways to update the flows' rates, and a process must choose before it starts. The selective
 * way first finds the flows that are connected to the change, and solves only for those. The whole way solves
 * for all, and costs about half as much a flow. A tally shows when the other way is so much cheaper that
 * starting again pays. The choice changes only rounding, and depends on counts alone, so a replay repeats
 * exactly. */
#pragma once

#include "sim/engine/program.h"

/* In the order in which they are tried. */
enum update {
    UPDATE_ON_TRIAL, /* selective, but given up early if the flows are mostly connected */
    UPDATE_WHOLE,
    UPDATE_SELECTIVE,
};

/* A cost is a number of visits to a flow or to a link of its route. */
struct update_tally {
    const struct program *program;
    enum update update;
    struct arena *arena;
    route_list routes;                 /* by slot: that of a flow in SimGrid, or NULL */
    double flow_count, size;           /* of those flows; the size is the cost of visiting them all */
    double ended_count, planned_count; /* of all flows of the replay */
    double whole_cost, selective_cost;
    double unsampled_cost; /* not yet in `selective_cost`, for want of the share that is connected */
    int *leaders;          /* by channel */
    double *sizes;         /* by leader */
};

/* `routes` are all that carry bytes. */
struct update_tally update_tally_create(const struct program *program, route_list routes, enum update update,
                                        struct arena *arena);

/* Notes that a slot's flow starts, or, with no route, ends. New slots must come in order. */
void update_tally_set_flow(struct update_tally *tally, int slot, const struct route *route);

/* Notes a step of SimGrid's, and whether flows have started or ended since the last. `lone_flows` have ended
 * outside it so far. Returns whether the replay should start again with the next way. */
bool update_tally_add_step(struct update_tally *tally, bool has_changed, int64_t lone_flows);
