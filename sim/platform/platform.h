/* A platform is a machine: accelerators, switches, memories and at most one host, joined by links. */
#pragma once

#include "sim/base/table.h"
#include "sim/io/notes.h"
#include "sim/io/setting.h"
#include "sim/platform/designs/design.h"
#include "sim/platform/library.h"
#include "sim/platform/stack.h"

enum node_kind { NODE_ACCELERATOR, NODE_SWITCH, NODE_HOST, NODE_MEMORY };

struct node {
    const char *name;
    enum node_kind kind;
    struct place place;
    bool forwards;
    int tree_port;        /* its port under the leaves of a fat tree, from 1; or 0 */
    int controller_of;    /* for the switch that joins a memory to its ports: that memory; or 0 */
    int64_t memory_bytes; /* the capacity of an accelerator, or of a memory that states one; or 0 */
    int_list designs;     /* the one or more designs that an accelerator can take */
    double cost;          /* a switch's or a memory's price; NAN where it is not stated */
};

struct link {
    int ends[2];        /* nodes */
    double bytes_per_s; /* the achieved rate, after the library's losses */
    double latency_s;
    int64_t window_bytes; /* the most that one flow has under way in a round trip; 0 if there is no limit */
    bool half_duplex;
    int axis; /* its axis in a mesh or torus, from 1 for X; or 0 */
    const char *class_name;
    /* The next four figures are NAN where they are not stated. */
    double cost, cost_per_gbps;
    double power_w; /* drawn all the time */
    double joules_per_bit;
    double lost_share; /* the share of the stated bandwidth that the library's protocols take */
};

/* Kinds of traffic within one set of a mapping. */
enum set_traffic { TRAFFIC_RESHARDS, TRAFFIC_COLLECTIVES, SET_TRAFFIC_COUNT };

/* Simplifications that analytical models of mappings often make. None is on unless a request asks for it. */
struct conventions {
    bool is_free[SET_TRAFFIC_COUNT]; /* it takes no time */
    bool keeps_sets_in_groups;       /* see platform_groups */
};

static inline bool conventions_free_traffic(const struct conventions *conventions)
{
    return conventions->is_free[TRAFFIC_RESHARDS] || conventions->is_free[TRAFFIC_COLLECTIVES];
}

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
    const struct library *library;   /* or NULL */
    const struct stack *named_stack; /* by the file or the request */
    const struct stack *stack;       /* the one in force: see platform_with_stack */
    bool is_training;                /* its designs are throttled */
    int_list dimensions; /* for traces: the sizes of a grid of the accelerators, the fastest first */
    bool has_multicast;  /* a transfer may have several receivers, and then crosses each link once */
    struct conventions conventions;
    const int *set_groups; /* by accelerator, the group that its sets must keep to; or NULL */
    name_list notes;
    struct table node_names;
    struct router *router; /* caches routes; an answer never depends on earlier questions */
};

/* Reads a platform from the settings that platform_translate gives. Each of `overrides` is
 * "TARGET.KEY=VALUE". The platform keeps `arena` for its routes. It is an error unless every accelerator can
 * reach every other one, and the host. */
struct platform *platform_from_settings(const struct setting *root, name_list overrides, struct arena *arena,
                                        struct error *error);

/* Returns the platform as a job sees it. That may be a copy, which shares all but the designs: the named
 * stack is in force if it applies to the job, and training throttles the designs. A platform that is just
 * read has neither. */
const struct platform *platform_with_stack(const struct platform *platform, bool trains, struct arena *arena);

/* Return the index of the node or design with this name, or NONE. */
int platform_find_node(const struct platform *platform, const char *name);
int platform_find_design(const struct platform *platform, const char *name);

/* Returns the node from which the accelerator streams weights and to which it spills. That is the first of
 * the nearest memories or, without memories, the host. It is NONE if there is neither. */
int platform_backing_store(const struct platform *platform, int accelerator);

/* Ends an error about an unknown node with the nearest name. */
void platform_suggest_node(const struct platform *platform, const char *name, struct error *error);

/* In a list of designs by accelerator: that one is not built. Its place still forwards traffic. */
enum { UNBUILT = -2 };

/* Return the cost of the links, switches and accelerators, or the area of the accelerators; or NAN if nothing
 * states one. `designs` gives each accelerator's design. NULL, or NONE in it, takes the least on offer. */
double platform_cost(const struct platform *platform, const int *designs);
double platform_area_mm2(const struct platform *platform, const int *designs);

/* Says by link whether it is left out: it ends at an unbuilt accelerator, and no route between the other
 * nodes crosses it. Returns NULL if no link that has a cost or a power is. */
const bool *platform_unbuilt_links(const struct platform *platform, const int *designs, struct arena *arena);

/* Says whether any design or link states a power or an energy. */
bool platform_states_energy(const struct platform *platform);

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

/* Returns the name of the node where the channel starts if `end` is 0, or where it leads if `end` is 1. */
static inline const char *channel_end(const struct platform *platform, int channel, int end)
{
    return platform->nodes.items[channel_link(platform, channel)->ends[(channel + end) % 2]].name;
}
