/* A machine: accelerators, switches, memories and at most one host, joined by links. */
#pragma once

#include "sim/base/table.h"
#include "sim/io/names.h"
#include "sim/io/setting.h"
#include "sim/platform/designs/design.h"
#include "sim/platform/library.h"

enum node_kind { NODE_ACCELERATOR, NODE_SWITCH, NODE_HOST, NODE_MEMORY };

struct node {
    const char *name;
    enum node_kind kind;
    struct place place;
    bool forwards;
    int tree_port;        /* its place under the leaves of a fat tree, from 1; or 0 */
    int64_t memory_bytes; /* accelerators only */
    int_list designs;     /* those that an accelerator can take: one or more */
    double cost;          /* of a switch or a memory; NAN where it is not stated */
};

struct link {
    int ends[2];        /* nodes */
    double bytes_per_s; /* as achieved */
    double latency_s;
    bool half_duplex;
    int axis; /* in a mesh or torus, from 1 for X; or 0 */
    const char *class_name;
    /* Each is NAN where it is not stated. */
    double cost, cost_per_gbps;
    double power_w; /* drawn all the time */
    double joules_per_bit;
    double lost_share; /* of the stated bandwidth, to the collective library's protocols */
};

struct router;

struct platform {
    const char *name;
    const char *file;
    LIST(struct design) designs;
    LIST(struct node) nodes; /* the accelerators come first, so an accelerator's index is its node's */
    int accelerator_count;
    int host;          /* a node, or NONE */
    int_list memories; /* nodes */
    LIST(struct link) links;
    const struct library *library; /* or NULL */
    struct table node_names;
    struct router *router; /* remembers routes; what it answers never depends on what was asked before */
};

/* `overrides` are the arguments of --set, each "TARGET.KEY=VALUE". The platform keeps `arena` for its
 * routes. Every accelerator can reach every other, and the host; if not, that is an error. */
struct platform *platform_read(const char *path, name_list overrides, struct arena *arena,
                               struct error *error);
struct platform *platform_from_settings(const struct setting *root, name_list overrides, struct arena *arena,
                                        struct error *error);

/* An index, or NONE. */
int platform_find_node(const struct platform *platform, const char *name);
int platform_find_design(const struct platform *platform, const char *name);

/* The node from which the accelerator streams and to which it spills: of the memories the one with the fewest
 * hops, then the first; without memories the host; or NONE. */
int platform_store(const struct platform *platform, int accelerator);

/* Ends an error about an unknown node with the nearest name. */
void platform_suggest_node(const struct platform *platform, const char *name, struct error *error);

/* Of all links, switches and accelerators, used or not; what states no cost is free. `designs` is by
 * accelerator: NULL, or NONE in it, stands for the cheapest on offer. NAN if nothing states a cost. */
double platform_cost(const struct platform *platform, const int *designs);

/* A channel is what flows share: one direction of a link. Channel 2 x link runs from ends[0] to ends[1] and
 * 2 x link + 1 back; a half-duplex link uses the first for both. */
static inline int platform_channel_count(const struct platform *platform)
{
    return 2 * platform->links.count;
}

static inline const struct link *channel_link(const struct platform *platform, int channel)
{
    return &platform->links.items[channel / 2];
}

/* The name of the node where the channel starts, for `end` 0, or where it leads, for 1. */
static inline const char *channel_end(const struct platform *platform, int channel, int end)
{
    return platform->nodes.items[channel_link(platform, channel)->ends[(channel + end) % 2]].name;
}
