/* Reads an entry of `templates`: the switches and links of one server, written once. They are built as a
 * small platform of their own, by the ordinary readers, which is then copied onto each run of members. */
#include "sim/io/quantity.h"
#include "sim/platform/file/sections.h"

struct template_entry {
    const char *over;
    int64_t group;
    const struct setting *switches, *fabrics, *links;
};

static const struct key template_keys[] = {
    {"over", KEY_TEXT, offsetof(struct template_entry, over), .required = true},
    {"group", KEY_COUNT, offsetof(struct template_entry, group), .required = true},
    {"switches", KEY_ANY, offsetof(struct template_entry, switches)},
    {"fabrics", KEY_GROUPS, offsetof(struct template_entry, fabrics)},
    {"links", KEY_GROUPS, offsetof(struct template_entry, links)},
    {0},
};

/* The first nodes of `model` stand for the members. */
struct pattern {
    struct platform model;
    int member_count;
    const char **prefixes; /* by node: what the copies of each are numbered from */
    int *copies;           /* by node: the latest copy, or NONE for a member that the run lacks */
    struct place place;
};

static bool build_pattern(const struct builder *outer, const struct template_entry *fields,
                          struct pattern *pattern)
{
    struct arena *arena = outer->arena;
    struct builder builder = {.platform = &pattern->model, .arena = arena, .error = outer->error};
    const char *prefix = pattern_prefix(fields->over, arena);
    for (int i = 0; i < pattern->member_count; i++)
        if (!builder_add_numbered(&builder, (struct node){.place = pattern->place},
                                  prefix ? prefix : fields->over))
            return false;
    if (!section_read(&builder, fields->switches, switches_read) ||
        !section_read(&builder, fields->fabrics, fabric_read) ||
        !section_read(&builder, fields->links, links_read))
        return false;
    pattern->copies = NEW_ARRAY(arena, int, pattern->model.nodes.count);
    pattern->prefixes = NEW_ARRAY(arena, const char *, pattern->model.nodes.count);
    EACH (family, builder.families)
        EACH (node, family->nodes)
            pattern->prefixes[*node] = family->prefix;
    return true;
}

static bool copy_pattern(struct builder *builder, struct pattern *pattern, const int *members, int count)
{
    for (int i = 0; i < pattern->member_count; i++)
        pattern->copies[i] = i < count ? members[i] : NONE;
    for (int i = pattern->member_count; i < pattern->model.nodes.count; i++) {
        struct node node = pattern->model.nodes.items[i];
        pattern->copies[i] = builder->platform->nodes.count;
        if (!builder_add_numbered(builder, node, pattern->prefixes[i] ? pattern->prefixes[i] : node.name))
            return false;
    }
    EACH (link, pattern->model.links) {
        int from = pattern->copies[link->ends[0]];
        int to = pattern->copies[link->ends[1]];
        if (from != NONE && to != NONE &&
            !builder_add_link(builder, &(struct link_style){*link, pattern->place}, from, to))
            return false;
    }
    return true;
}

bool template_read(struct builder *builder, const struct setting *entry)
{
    enum { MOST_TEMPLATE_MEMBERS = 4096 };
    struct template_entry fields = {0};
    struct place place = setting_place(entry, "over");
    name_list names = {0};
    int_list members = {0};
    if (!keys_read(entry, template_keys, &fields, builder->arena, builder->error) ||
        !names_expand(fields.over, place, &names, builder->arena, builder->error) ||
        !builder_find_nodes(builder, names, place, &members))
        return false;
    if (fields.group > MOST_TEMPLATE_MEMBERS)
        return FAIL_AT(builder->error, setting_place(entry, "group"),
                       "group %s is too large; write %s or less", count_text(fields.group).text,
                       count_text(MOST_TEMPLATE_MEMBERS).text);
    struct pattern pattern = {.member_count = (int)fields.group, .place = entry->place};
    if (!build_pattern(builder, &fields, &pattern))
        return false;
    builder->template_parts += pattern.model.nodes.count + pattern.model.links.count;
    if (builder->template_parts > MOST_PLATFORM_LINKS)
        return FAIL_AT(builder->error, entry->place,
                       "the templates hold more than %s nodes and links; write smaller servers",
                       count_text(MOST_PLATFORM_LINKS).text);
    for (int first = 0; first < members.count; first += pattern.member_count)
        if (!copy_pattern(builder, &pattern, &members.items[first], members.count - first))
            return false;
    return true;
}
