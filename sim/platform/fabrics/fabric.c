/* The table of fabrics. An entry's members are cut into runs, and its kind builds on each. */
#include "sim/platform/fabrics/fabric.h"

#include <string.h>

#include "sim/base/number.h"

static const struct fabric_kind *const kinds[] = {
    &full_fabric, &switch_fabric, &ring_fabric, &mesh_fabric, &torus_fabric, &fat_tree_fabric,
};

struct fabric_entry {
    const char *kind;
    name_list over;
    int64_t group; /* 0 where not given */
    int64_t stride;
};

static const struct key fabric_keys[] = {
    {"kind", KEY_TEXT, offsetof(struct fabric_entry, kind), .required = true},
    {"over", KEY_NAMES, offsetof(struct fabric_entry, over), .required = true},
    {"group", KEY_COUNT, offsetof(struct fabric_entry, group)},
    {"stride", KEY_COUNT, offsetof(struct fabric_entry, stride), .fallback = "1"},
    {0},
};

name_list fabric_kind_keys(const char *kind, struct arena *arena)
{
    name_list names = {0};
    for (int i = 0; i < LENGTH(kinds); i++)
        if (!kind || strcmp(kinds[i]->name, kind) == 0)
            for (const struct key *key = kinds[i]->keys; key && key->name; key++)
                PUSH(arena, &names, key->name);
    return names;
}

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

/* A block of group x stride members holds `stride` runs, which are interleaved. */
static bool build_runs(struct builder *builder, const struct fabric_kind *kind, struct fabric fabric,
                       int_list members, const struct fabric_entry *fields)
{
    int64_t stride = min_int64(fields->stride, members.count);
    int64_t block = stride * (fields->group > 0 ? min_int64(fields->group, members.count) : members.count);
    int *run = NEW_ARRAY(builder->arena, int, members.count);
    fabric.members = run;
    fabric.repeated = fields->group > 0 || fields->stride > 1;
    for (int64_t start = 0; start < members.count; start += block) {
        int64_t end = min_int64(start + block, members.count);
        for (int64_t first = start; first < min_int64(start + stride, end); first++) {
            fabric.member_count = 0;
            for (int64_t i = first; i < end; i += stride)
                run[fabric.member_count++] = members.items[i];
            if (!kind->build(builder, &fabric))
                return false;
        }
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
    struct fabric fabric = {.entry = entry, .parameters = parameters};
    if (!link_style_read(builder, entry, targets, LENGTH(targets), &fabric.style))
        return false;

    struct place place = setting_place(entry, "over");
    if (fields.over.count == 0)
        return FAIL_AT(builder->error, place, "over names no node; list the fabric's members");
    int_list members = {0};
    return builder_find_nodes(builder, fields.over, place, &members) &&
           build_runs(builder, kind, fabric, members, &fields);
}
