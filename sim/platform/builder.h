/* Builds a platform. Readers and fabrics add nodes and links through it, and it checks names and limits. */
#pragma once

#include "sim/io/keys.h"
#include "sim/platform/platform.h"

enum { MOST_PLATFORM_NODES = 1 << 17, MOST_PLATFORM_LINKS = 1 << 20, MOST_PLATFORM_DESIGNS = 4096 };

#define DEFAULT_LINK_CLASS "link"

/* Nodes that were numbered from one prefix, as gpu0 and gpu1 are. The prefix, "gpu", names them all. */
struct node_series {
    const char *prefix;
    int_list nodes;
};

struct platform_builder {
    struct platform *platform;
    struct arena *arena;
    struct error *error;
    LIST(struct node_series) all_series;
    struct table series_names;
    int template_parts; /* counts the nodes and links of all templates as written */
};

/* The properties that all links of one entry share. */
struct link_style {
    struct link link; /* its ends are not set */
    struct place place;
};

/* Checks the length of the whole list, so that it can be refused before any design's file is read. */
bool builder_check_design_count(int count, struct place place, struct error *error);

/* `prefix` names the node's series, and may be NULL. */
bool builder_add_node(struct platform_builder *builder, struct node node, const char *prefix);
bool builder_add_link(struct platform_builder *builder, const struct link_style *style, int from, int to);

/* Adds `node` as the next of a series, which gives it its name: first "gpu0", then "gpu1". */
bool builder_add_numbered(struct platform_builder *builder, struct node node, const char *prefix);

/* Finds the nodes that `names` stand for. Each name is a node, or else a series. No node may come twice. */
bool builder_find_nodes(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes);

/* Returns "gpu" for "gpu[0-7]". Returns NULL if `pattern` has no range, or begins with one. */
const char *pattern_prefix(const char *pattern, struct arena *arena);
