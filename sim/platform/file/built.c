/* Each entry has some accelerators, and perhaps the design that they take. */
#include "sim/platform/file/built.h"

#include "sim/io/keys.h"
#include "sim/platform/part.h"

struct built_fields {
    name_list accelerators;
    const char *design;
};

static const struct key built_keys[] = {
    {"accelerators", KEY_NAMES, offsetof(struct built_fields, accelerators), .required = true},
    {"design", KEY_TEXT, offsetof(struct built_fields, design)},
    {0},
};

static bool read_entry(const struct setting *entry, const struct platform *whole, int *designs,
                       struct arena *arena, struct error *error)
{
    struct built_fields fields = {0};
    if (!keys_read(entry, built_keys, &fields, arena, error))
        return false;
    const int design = fields.design ? platform_find_design(whole, fields.design) : NONE;
    EACH (name, fields.accelerators) {
        const int node = platform_find_node(whole, *name);
        if (node == NONE || node >= whole->accelerator_count)
            return FAIL_AT(error, setting_place(entry, "accelerators"),
                           "there is no accelerator \"%s\" to build; list it under accelerators", *name);
        if (designs[node] != UNBUILT)
            return FAIL_AT(error, setting_place(entry, "accelerators"), "\"%s\" is built twice; list it once",
                           *name);
        if (fields.design && int_list_find(whole->nodes.items[node].designs, design) == NONE)
            return FAIL_AT(error, setting_place(entry, "design"),
                           "%s cannot be a \"%s\"; name a design that it offers", *name, fields.design);
        designs[node] = design;
    }
    return true;
}

struct platform *built_read(const struct setting *section, const struct platform *whole, struct arena *arena,
                            struct error *error)
{
    int *designs = NEW_ARRAY(arena, int, whole->accelerator_count);
    for (int a = 0; a < whole->accelerator_count; a++)
        designs[a] = UNBUILT;
    EACH (entry, section->children)
        if (!read_entry(*entry, whole, designs, arena, error))
            return NULL;
    for (int a = 0; a < whole->accelerator_count; a++)
        if (designs[a] != UNBUILT)
            return platform_part_create(whole, designs, arena).platform;
    error_set_at(error, section->place, "built lists no accelerator; list at least one, or remove it");
    return NULL;
}

void built_write(struct setting *root, const struct platform *platform, const int *designs,
                 struct arena *arena)
{
    struct setting *section = setting_add(root, "built", SETTING_LIST, arena);
    for (int design = NONE; design < platform->designs.count; design++) {
        name_list names = {0};
        for (int a = 0; a < platform->accelerator_count; a++)
            if (designs[a] == design)
                PUSH(arena, &names, platform->nodes.items[a].name);
        if (names.count == 0)
            continue;
        struct setting *entry = setting_add(section, NULL, SETTING_GROUP, arena);
        struct setting *list = setting_add(entry, "accelerators", SETTING_LIST, arena);
        const name_list patterns = names_compress(names, arena);
        EACH (pattern, patterns)
            setting_add_text(list, NULL, *pattern, arena);
        if (design != NONE)
            setting_add_text(entry, "design", platform->designs.items[design].name, arena);
    }
}
