/* Adds nodes and links to a platform, and finds nodes by name or by series, through hash tables. */
#include "sim/platform/builder.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sim/io/notes.h"
#include "sim/io/quantity.h"

static struct node_series *find_series(const struct platform_builder *builder, const char *prefix,
                                       size_t length)
{
    int index = table_get(&builder->series_names, prefix, length);
    return index == NONE ? NULL : &builder->all_series.items[index];
}

static struct node_series *find_or_add_series(struct platform_builder *builder, const char *prefix)
{
    const int index = table_number(&builder->series_names, builder->arena, prefix, strlen(prefix));
    if (index == builder->all_series.count)
        PUSH(builder->arena, &builder->all_series, (struct node_series){.prefix = prefix});
    return &builder->all_series.items[index];
}

void builder_add_series(struct platform_builder *builder, const char *prefix, int64_t slot_count)
{
    find_or_add_series(builder, prefix)->slot_count += slot_count;
}

bool builder_check_design_count(int count, struct place place, struct error *error)
{
    return count <= MOST_PLATFORM_DESIGNS ||
           FAIL_AT(error, place, "the platform has more than %s designs; let equal accelerators share one",
                   count_text(MOST_PLATFORM_DESIGNS).text);
}

bool builder_add_node(struct platform_builder *builder, struct node node, const char *prefix)
{
    struct platform *platform = builder->platform;
    int earlier = platform_find_node(platform, node.name);
    if (earlier != NONE)
        return FAIL_AT(builder->error, node.place,
                       "the name \"%s\" is already used on line %d; give each node its own", node.name,
                       platform->nodes.items[earlier].place.line);
    if (platform->nodes.count == MOST_PLATFORM_NODES)
        return FAIL_AT(builder->error, node.place,
                       "the platform has more than %s nodes; describe a part of it",
                       count_text(MOST_PLATFORM_NODES).text);
    if (prefix) {
        struct node_series *series = find_or_add_series(builder, prefix);
        PUSH(builder->arena, &series->nodes, platform->nodes.count);
    }
    table_put_text(&platform->node_names, builder->arena, node.name, platform->nodes.count);
    PUSH(builder->arena, &platform->nodes, node);
    return true;
}

bool builder_add_link(struct platform_builder *builder, const struct link_style *style, int from, int to)
{
    struct platform *platform = builder->platform;
    if (from == to)
        return FAIL_AT(builder->error, style->place,
                       "a link joins \"%s\" to itself; write two different ends",
                       platform->nodes.items[from].name);
    if (platform->links.count == MOST_PLATFORM_LINKS)
        return FAIL_AT(builder->error, style->place,
                       "the platform has more than %s links; join large groups through switches",
                       count_text(MOST_PLATFORM_LINKS).text);
    struct link link = style->link;
    link.ends[0] = from;
    link.ends[1] = to;
    PUSH(builder->arena, &platform->links, link);
    return true;
}

static const char *next_name(struct platform_builder *builder, const char *prefix)
{
    const struct node_series *series = find_series(builder, prefix, strlen(prefix));
    return arena_printf(builder->arena, "%s%d", prefix, series ? series->nodes.count : 0);
}

bool builder_add_numbered(struct platform_builder *builder, struct node node, const char *prefix)
{
    node.name = next_name(builder, prefix);
    return builder_add_node(builder, node, prefix);
}

static bool fail_unknown_node(struct platform_builder *builder, const char *name, struct place place)
{
    name_list known = {0};
    EACH (series, builder->all_series)
        PUSH(builder->arena, &known, series->prefix);
    EACH (node, builder->platform->nodes)
        PUSH(builder->arena, &known, node->name);
    error_set_at(builder->error, place, "unknown node \"%s\"", name);
    names_suggest(builder->error, name, known.items, known.count);
    return false;
}

/* A prefix may itself end in digits, so each division of the name is tried. */
const struct node_series *builder_series_without(const struct platform_builder *builder, const char *name)
{
    enum { MOST_DIGITS = 9 };
    if (platform_find_node(builder->platform, name) != NONE)
        return NULL;
    const int length = (int)strlen(name);
    for (int at = length - 1; at > 0 && length - at <= MOST_DIGITS && isdigit((unsigned char)name[at]);
         at--) {
        const struct node_series *series = find_series(builder, name, (size_t)at);
        const bool is_padded = name[at] == '0' && at < length - 1;
        if (series && !is_padded &&
            (series->nodes.count == 0 || strtol(name + at, NULL, 10) < series->slot_count))
            return series;
    }
    return NULL;
}

static void note_left_out(struct platform_builder *builder, name_list names, struct place place,
                          struct arena *scratch)
{
    if (names.count > 0)
        notes_add(&builder->platform->notes, builder->arena,
                  "Line %d of %s names %s, which the count leaves out.", place.line, builder->platform->name,
                  names_join(names_compress(names, scratch), ", ", scratch));
}

static bool find_distinct_nodes(struct platform_builder *builder, name_list names, struct place place,
                                int_list *nodes, struct arena *scratch)
{
    struct table seen = {0};
    name_list left_out = {0};
    EACH (name, names) {
        int node = platform_find_node(builder->platform, *name);
        const struct node_series *series = node == NONE ? find_series(builder, *name, strlen(*name)) : NULL;
        if (node == NONE && !series) {
            if (!builder_series_without(builder, *name))
                return fail_unknown_node(builder, *name, place);
            PUSH(scratch, &left_out, *name);
        }
        int_list members =
            series && series->nodes.count > 0 ? series->nodes : (int_list){.items = &node, .count = 1};
        EACH (member, members) {
            if (*member != NONE && !table_add(&seen, scratch, member, sizeof *member))
                return FAIL_AT(builder->error, place, "\"%s\" is listed twice; name each node once",
                               builder->platform->nodes.items[*member].name);
            PUSH(builder->arena, nodes, *member);
        }
    }
    note_left_out(builder, left_out, place, scratch);
    return true;
}

bool builder_find_slots(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes)
{
    struct arena scratch = {0};
    bool found = find_distinct_nodes(builder, names, place, nodes, &scratch);
    arena_free(&scratch);
    return found;
}

bool builder_find_nodes(struct platform_builder *builder, name_list names, struct place place,
                        int_list *nodes)
{
    int_list slots = {0};
    if (!builder_find_slots(builder, names, place, &slots))
        return false;
    EACH (node, slots)
        if (*node != NONE)
            PUSH(builder->arena, nodes, *node);
    return true;
}

const char *pattern_prefix(const char *pattern, struct arena *arena)
{
    const char *bracket = strchr(pattern, '[');
    if (!bracket || bracket == pattern)
        return NULL;
    return arena_printf(arena, "%.*s", (int)(bracket - pattern), pattern);
}
