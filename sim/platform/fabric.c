/* The table of fabrics. An entry's members are cut into consecutive runs, and its kind builds on each. */
#include "sim/platform/fabric.h"

#include <string.h>

#include "sim/base/number.h"

static const struct fabric_kind *const kinds[] = {
    &full_fabric,
    &switch_fabric,
    &ring_fabric,
};

struct fabric_entry {
    const char *kind;
    name_list over;
    int64_t group; /* 0 where not given */
};

static const struct key fabric_keys[] = {
    {"kind", KEY_TEXT, offsetof(struct fabric_entry, kind), .required = true},
    {"over", KEY_NAMES, offsetof(struct fabric_entry, over), .required = true},
    {"group", KEY_COUNT, offsetof(struct fabric_entry, group)},
    {0},
};

static const struct fabric_kind *read_kind(struct builder *builder, const struct setting *entry)
{
    struct fabric_entry fields = {0};
    if (!keys_read_one(entry, &fabric_keys[0], &fields, builder->arena, builder->error))
        return NULL;
    name_list known = {0};
    for (int i = 0; i < LENGTH(kinds); i++) {
        if (strcmp(kinds[i]->name, fields.kind) == 0)
            return kinds[i];
        PUSH(builder->arena, &known, kinds[i]->name);
    }
    error_set_at(builder->error, setting_place(entry, "kind"), "unknown kind of fabric \"%s\"", fields.kind);
    names_suggest(builder->error, fields.kind, known.items, known.count);
    return NULL;
}

static bool build_runs(struct builder *builder, const struct fabric_kind *kind, struct fabric fabric,
                       int_list members, int64_t group)
{
    fabric.repeated = group > 0;
    for (int first = 0; first < members.count; first += fabric.member_count) {
        int left = members.count - first;
        fabric.members = &members.items[first];
        fabric.member_count = fabric.repeated ? (int)min_int64(group, left) : left;
        if (!kind->build(builder, &fabric))
            return false;
    }
    return true;
}

bool fabric_read(struct builder *builder, const struct setting *entry)
{
    const struct fabric_kind *kind = read_kind(builder, entry);
    if (!kind)
        return false;
    struct fabric_entry fields = {0};
    void *parameters = kind->keys ? arena_allocate(builder->arena, 1, kind->parameters_size) : NULL;
    if (parameters && kind->defaults)
        memcpy(parameters, kind->defaults, kind->parameters_size);
    const struct key_target targets[] = {{fabric_keys, &fields}, {kind->keys, parameters}};
    struct fabric fabric = {.parameters = parameters};
    if (!link_style_read(builder, entry, targets, kind->keys ? 2 : 1, &fabric.style))
        return false;

    struct place place = setting_place(entry, "over");
    if (fields.over.count == 0)
        return FAIL_AT(builder->error, place, "over names no node; list the fabric's members");
    int_list members = {0};
    return builder_find_nodes(builder, fields.over, place, &members) &&
           build_runs(builder, kind, fabric, members, fields.group);
}
