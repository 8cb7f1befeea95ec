/* Builds a platform. Readers and fabrics add nodes and links through it, and it checks names and limits. */
#pragma once

#include "sim/io/keys.h"
#include "sim/platform/platform.h"

enum { MOST_PLATFORM_NODES = 1 << 17, MOST_PLATFORM_LINKS = 1 << 20, MOST_PLATFORM_DESIGNS = 4096 };

#define DEFAULT_LINK_CLASS "link"

/* Nodes that were numbered from one prefix, as gpu0 and gpu1 are. The prefix, "gpu", names them all. */
struct node_series {
    const char *prefix;
    int_list nodes;     /* none, if a count is 0 */
    int64_t slot_count; /* the file may name this many, even if the count leaves some out */
};

/* The properties that all links of one entry share. */
struct link_style {
    struct link link; /* its ends are not set */
    struct place place;
};

/* A link from the host or a memory to a node that a count leaves out. */
struct lost_link {
    struct link_style style;
    int kept_end;
    int stand_in; /* the last node of the other end's series */
};

struct platform_builder {
    struct platform *platform;
    struct arena *arena;
    struct error *error;
    LIST(struct node_series) all_series;
    struct table series_names;
    LIST(struct lost_link) lost_links;
    int template_parts; /* counts the nodes and links of all templates as written */
};

/* Checks the length of the whole list, so that it can be refused before any design's file is read. */
bool builder_check_design_count(int count, struct place place, struct error *error);

/* `prefix` names the node's series, and may be NULL. */
bool builder_add_node(struct platform_builder *builder, struct node node, const char *prefix);
bool builder_add_link(struct platform_builder *builder, const struct link_style *style, int from, int to);

/* Adds `node` as the next of a series, which gives it its name: first "gpu0", then "gpu1". */
bool builder_add_numbered(struct platform_builder *builder, struct node node, const char *prefix);

/* Makes `prefix` known even if it gets no node, and adds to its slots. */
void builder_add_series(struct platform_builder *builder, const char *prefix, int64_t slot_count);

/* Returns the series whose count leaves `name` out: one that is empty, or that has a slot for it. Returns
 * NULL if there is none, or if a node has the name. */
const struct node_series *builder_series_without(const struct platform_builder *builder, const char *name);

/* Finds the nodes that `names` stand for. Each name is a node, or else a series. No node may come twice.
 * An empty series gives one NONE. So does a name that a count leaves out, and the platform gets a note. */
bool builder_find_slots(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes);

/* The same, without the NONEs. */
bool builder_find_nodes(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes);

/* Returns "gpu" for "gpu[0-7]". Returns NULL if `pattern` has no range, or begins with one. */
const char *pattern_prefix(const char *pattern, struct arena *arena);
