/* Reads an entry of `fabrics`. Its `group` and `stride` divide its members into groups, and its kind of
 * fabric then links each group. */
#include <string.h>

#include "sim/base/number.h"
#include "sim/platform/fabrics/fabric.h"
#include "sim/platform/file/sections.h"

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

/* A block of group x stride members holds `stride` groups, whose members alternate. */
static bool build_groups(struct platform_builder *builder, const struct fabric_kind *kind,
                         struct fabric fabric, int_list members, const struct fabric_entry *fields)
{
    int64_t stride = min_int64(fields->stride, members.count);
    int64_t block = stride * (fields->group > 0 ? min_int64(fields->group, members.count) : members.count);
    int *group = NEW_ARRAY(builder->arena, int, members.count);
    fabric.members = group;
    fabric.repeated = fields->group > 0 || fields->stride > 1;
    for (int64_t start = 0; start < members.count; start += block) {
        int64_t end = min_int64(start + block, members.count);
        for (int64_t first = start; first < min_int64(start + stride, end); first++) {
            fabric.member_count = 0;
            for (int64_t i = first; i < end; i += stride)
                group[fabric.member_count++] = members.items[i];
            if (!kind->build(builder, &fabric))
                return false;
        }
    }
    return true;
}

bool fabric_read(struct platform_builder *builder, const struct setting *entry)
{
    struct fabric_entry fields = {0};
    if (!keys_read_one(entry, &fabric_keys[0], &fields, builder->arena, builder->error))
        return false;
    const struct fabric_kind *kind =
        fabric_kind_find(fields.kind, setting_place(entry, "kind"), builder->error);
    if (!kind)
        return false;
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
    if (!builder_find_nodes(builder, fields.over, place, &members))
        return false;
    if (members.count == 0 && kind->leave_out)
        kind->leave_out(builder, parameters);
    return build_groups(builder, kind, fabric, members, &fields);
}
