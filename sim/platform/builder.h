/* A platform under construction. Readers and fabrics add to it here, where names and limits are checked. */
#pragma once

#include "sim/io/keys.h"
#include "sim/platform/platform.h"

enum { MOST_PLATFORM_NODES = 1 << 17, MOST_PLATFORM_LINKS = 1 << 20, MOST_PLATFORM_DESIGNS = 4096 };

#define DEFAULT_LINK_CLASS "link"

/* Nodes that were numbered from one prefix, which then stands for them all. */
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
    int template_parts; /* the nodes and links of all templates as written, whether copied or not */
};

/* What the links of one entry share. */
struct link_style {
    struct link link; /* but for its ends */
    struct place place;
};

/* For the whole list, before any design's file is read. */
bool builder_check_design_count(int count, struct place place, struct error *error);

/* `prefix` names the node's family, and may be NULL. */
bool builder_add_node(struct platform_builder *builder, struct node node, const char *prefix);
bool builder_add_link(struct platform_builder *builder, const struct link_style *style, int from, int to);

/* Adds `node` as the family's next member, which names it: "gpu0" at first. */
bool builder_add_numbered(struct platform_builder *builder, struct node node, const char *prefix);

/* The nodes that `names` stand for, each being a node or else a family. None may come twice. */
bool builder_find_nodes(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes);

/* "gpu" for "gpu[0-7]"; NULL where `pattern` has no range or begins with one. */
const char *pattern_prefix(const char *pattern, struct arena *arena);
