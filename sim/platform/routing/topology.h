/* The topology is a platform's links as a graph to walk. An arc is one direction of a link, numbered as its
 * channel would be at full duplex: arc 2 x link leaves ends[0], and arc ^ 1 is the way back. */
#pragma once

#include "sim/platform/platform.h"

struct topology {
    const struct platform *platform;
    int *first_arc; /* by node, plus an end: where its arcs begin in `arcs` */
    int *arcs;      /* sorted by the node that they leave, then in the file's order */
};

const struct topology *topology_create(const struct platform *platform, struct arena *arena);

static inline int_list arcs_from(const struct topology *topology, int node)
{
    int first = topology->first_arc[node];
    return (int_list){.items = &topology->arcs[first], .count = topology->first_arc[node + 1] - first};
}

static inline int arc_tail(const struct platform *platform, int arc)
{
    return channel_link(platform, arc)->ends[arc % 2];
}

static inline int arc_head(const struct platform *platform, int arc)
{
    return arc_tail(platform, arc ^ 1);
}

/* The host and the memories' controllers relay only as a last resort. */
static inline bool node_relays(const struct platform *platform, int node, bool is_last_resort)
{
    const struct node *own = &platform->nodes.items[node];
    return own->forwards && (is_last_resort || (node != platform->host && own->controller_of == 0));
}

/* Finds the connected components of the nodes that relay. Returns for each node the first node of its
 * component, or NONE if it does not relay. */
const int *topology_components(const struct topology *topology, bool is_last_resort, struct arena *arena);

/* Fails unless there is a route between any two of the accelerators and the host. */
bool topology_check_reach(const struct topology *topology, struct error *error);
