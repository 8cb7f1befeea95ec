/* Finds and adds settings in the tree. Children are kept in the order written, and found by a scan. */
#include "sim/io/setting.h"

#include <assert.h>
#include <string.h>

#include "sim/io/setting_token.h"

static struct setting **find_child(const struct setting *group, const char *name)
{
    if (!group || !name)
        return NULL;
    EACH (child, group->children)
        if ((*child)->name && strcmp((*child)->name, name) == 0)
            return child;
    return NULL;
}

struct setting *setting_find(const struct setting *group, const char *name)
{
    struct setting **child = find_child(group, name);
    return child ? *child : NULL;
}

struct place setting_place(const struct setting *group, const char *name)
{
    assert(group);
    const struct setting *child = setting_find(group, name);
    return child ? child->place : group->place;
}

setting_list setting_items(struct setting *setting, struct arena *arena)
{
    if (setting && setting->type != SETTING_LIST)
        return (setting_list){COPY_ARRAY(arena, struct setting *, (void *)&setting, 1), 1};
    return setting ? setting->children : (setting_list){0};
}

static struct setting *attach(struct setting *parent, const char *name, struct setting *child,
                              struct arena *arena)
{
    child->name = name ? arena_text(arena, name) : NULL;
    if (!parent)
        return child;
    assert(parent->type == SETTING_LIST || (parent->type == SETTING_GROUP && name));
    if (parent->type == SETTING_LIST)
        child->name = NULL;
    struct setting **earlier = find_child(parent, child->name);
    if (earlier)
        *earlier = child;
    else
        PUSH(arena, &parent->children, child);
    return child;
}

struct setting *setting_add(struct setting *parent, const char *name, enum setting_type type,
                            struct arena *arena)
{
    struct setting *setting = NEW(arena, struct setting);
    setting->type = type;
    if (parent)
        setting->place = parent->place;
    return attach(parent, name, setting, arena);
}

struct setting *setting_add_text(struct setting *parent, const char *name, const char *text,
                                 struct arena *arena)
{
    struct setting *setting = setting_add(parent, name, SETTING_TEXT, arena);
    setting->text = arena_text(arena, text);
    return setting;
}

struct setting *setting_add_integer(struct setting *parent, const char *name, int64_t integer,
                                    struct arena *arena)
{
    struct setting *setting = setting_add(parent, name, SETTING_INTEGER, arena);
    setting->integer = integer;
    return setting;
}

struct setting *setting_add_bool(struct setting *parent, const char *name, bool truth, struct arena *arena)
{
    struct setting *setting = setting_add(parent, name, SETTING_BOOL, arena);
    setting->truth = truth;
    return setting;
}

struct setting *setting_add_typed(struct setting *parent, const char *name, const char *typed,
                                  struct place place, struct arena *arena)
{
    struct setting *setting = setting_add(parent, name, SETTING_TEXT, arena);
    setting->place = place;
    if (token_read_scalar(typed, setting) != SCALAR_READ)
        setting->text = arena_text(arena, typed);
    return setting;
}

/* The copy is whole before it is attached, so `parent` may lie within `original`. */
struct setting *setting_add_copy(struct setting *parent, const char *name, const struct setting *original,
                                 struct arena *arena)
{
    struct setting *copy = COPY_ARRAY(arena, struct setting, original, 1);
    memset(&copy->children, 0, sizeof copy->children);
    if (original->text)
        copy->text = arena_text(arena, original->text);
    EACH (child, original->children)
        PUSH(arena, &copy->children, setting_add_copy(NULL, (*child)->name, *child, arena));
    return attach(parent, name, copy, arena);
}
