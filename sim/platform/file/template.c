/* Reads an entry of `templates`: the switches and links of one server, written once. The ordinary readers
 * build them as a small platform, the prototype, which is then copied onto each group of members. */
#include "sim/io/notes.h"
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

/* A prototype is a template, built once. The first nodes of `model` stand for the members. */
struct prototype {
    struct platform model;
    int member_count;
    const char **prefixes; /* by node: the prefix from which its copies are numbered */
    int *copies;           /* by node: its latest copy, or NONE for a member that the group lacks */
    struct place place;
};

static bool build_prototype(const struct platform_builder *outer, const struct template_entry *fields,
                            struct prototype *prototype)
{
    struct arena *arena = outer->arena;
    struct platform_builder builder = {.platform = &prototype->model, .arena = arena, .error = outer->error};
    const char *prefix = pattern_prefix(fields->over, arena);
    for (int i = 0; i < prototype->member_count; i++)
        if (!builder_add_numbered(&builder, (struct node){.place = prototype->place},
                                  prefix ? prefix : fields->over))
            return false;
    prototype->model.name = outer->platform->name;
    if (!section_read(&builder, fields->switches, switches_read) ||
        !section_read(&builder, fields->fabrics, fabric_read) ||
        !section_read(&builder, fields->links, links_read))
        return false;
    notes_add_all(&outer->platform->notes, prototype->model.notes, arena);
    prototype->copies = NEW_ARRAY(arena, int, prototype->model.nodes.count);
    prototype->prefixes = NEW_ARRAY(arena, const char *, prototype->model.nodes.count);
    for (int i = 0; i < prototype->model.nodes.count; i++)
        prototype->prefixes[i] = prototype->model.nodes.items[i].name;
    EACH (series, builder.all_series)
        EACH (node, series->nodes)
            prototype->prefixes[*node] = series->prefix;
    return true;
}

static bool copy_prototype(struct platform_builder *builder, struct prototype *prototype, const int *members,
                           int count)
{
    for (int i = 0; i < prototype->member_count; i++)
        prototype->copies[i] = i < count ? members[i] : NONE;
    for (int i = prototype->member_count; i < prototype->model.nodes.count; i++) {
        struct node node = prototype->model.nodes.items[i];
        prototype->copies[i] = builder->platform->nodes.count;
        if (!builder_add_numbered(builder, node, prototype->prefixes[i]))
            return false;
    }
    EACH (link, prototype->model.links) {
        int from = prototype->copies[link->ends[0]];
        int to = prototype->copies[link->ends[1]];
        if (from != NONE && to != NONE &&
            !builder_add_link(builder, &(struct link_style){*link, prototype->place}, from, to))
            return false;
    }
    return true;
}

bool template_read(struct platform_builder *builder, const struct setting *entry)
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
    struct prototype prototype = {.member_count = (int)fields.group, .place = entry->place};
    if (!build_prototype(builder, &fields, &prototype))
        return false;
    builder->template_parts += prototype.model.nodes.count + prototype.model.links.count;
    if (builder->template_parts > MOST_PLATFORM_LINKS)
        return FAIL_AT(builder->error, entry->place,
                       "the templates hold more than %s nodes and links; write smaller servers",
                       count_text(MOST_PLATFORM_LINKS).text);
    for (int i = prototype.member_count; i < prototype.model.nodes.count; i++) /* there may be no copy */
        builder_add_series(builder, prototype.prefixes[i], 0);
    for (int first = 0; first < members.count; first += prototype.member_count)
        if (!copy_prototype(builder, &prototype, &members.items[first], members.count - first))
            return false;
    return true;
}
