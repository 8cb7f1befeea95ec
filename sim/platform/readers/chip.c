/* Finds, reads and hands out the files of designs. A tree that is not as expected is passed over here, and
 * left for the platform's reader to refuse. */
#include "sim/platform/readers/chip.h"

#include <glob.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sim/base/file.h"
#include "sim/base/keys.h"
#include "sim/base/table.h"
#include "sim/base/text.h"

static const struct key chip_keys[] = {
    {"design", KEY_GROUP, offsetof(struct chip, design), .required = true},
    {"memory", KEY_ANY, offsetof(struct chip, memory), .required = true},
    {"nvlink_bandwidth", KEY_RATE, offsetof(struct chip, nvlink_bytes_per_s)},
    {"nvlinks", KEY_COUNT, offsetof(struct chip, nvlink_count)},
    {"pcie_bandwidth", KEY_RATE, offsetof(struct chip, pcie_bytes_per_s)},
    {0},
};

static const struct key name_key = {"name", KEY_TEXT, offsetof(struct chip, name), .required = true};

const struct chip *chip_from_settings(const struct setting *root, struct arena *arena, struct error *error)
{
    struct chip *chip = NEW(arena, struct chip);
    chip->root = root;
    if (!keys_read(root, chip_keys, chip, arena, error) ||
        !keys_read_one(chip->design, &name_key, chip, arena, error))
        return NULL;
    if ((chip->nvlink_count > 0) == (chip->nvlink_bytes_per_s > 0))
        return chip;
    error_set_at(error, root->place, "nvlinks and nvlink_bandwidth go together; write both or neither");
    return NULL;
}

static const struct chip *read_file(const char *path, struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file(path, arena, error);
    return root ? chip_from_settings(root, arena, error) : NULL;
}

static name_list names_in(const char *folder, struct arena *arena)
{
    text_builder pattern = {0};
    for (const char *letter = folder; *letter; letter++)
        text_printf(&pattern, arena, "%s%c", strchr("*?[\\", *letter) ? "\\" : "", *letter);
    text_add(&pattern, arena, "/*.cfg");
    name_list names = {0};
    glob_t found = {0};
    if (glob(text_finish(&pattern, arena), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            PUSH(arena, &names, file_stem(found.gl_pathv[i], arena));
    globfree(&found);
    return names;
}

static const char *path_in(const char *folder, const char *name, struct arena *arena)
{
    return arena_printf(arena, "%s/%s.cfg", folder, name);
}

const struct chip *chip_read(const char *name, const char *folder, struct arena *arena, struct error *error)
{
    name_list known = names_in(folder, arena);
    EACH (shipped, known)
        if (strcasecmp(*shipped, name) == 0)
            return read_file(path_in(folder, *shipped, arena), arena, error);
    if (strchr(name, '/') || access(name, F_OK) == 0)
        return read_file(name, arena, error);
    error_set(error, ERROR_INPUT, "--gpu %s: no file and no shipped design has this name", name);
    if (known.count > 0)
        names_suggest(error, name, known.items, known.count);
    else
        error_append(error, ", and %s holds none; give the path of a design's file", folder);
    return NULL;
}

typedef LIST(struct setting *) setting_list;

/* A list's items, a lone setting as one item, or none. */
static setting_list items_of(struct setting *setting, struct arena *arena)
{
    setting_list items = {0};
    if (setting && setting->type == SETTING_LIST)
        return (setting_list){.items = setting->children.items, .count = setting->children.count};
    if (setting)
        PUSH(arena, &items, setting);
    return items;
}

struct supply {
    struct setting *root;
    const char *folder;
    struct table wanting;      /* from each name in the folder that the tree does not define, to `chips` */
    const struct chip **chips; /* NULL until it is first named */
    struct arena *arena;
    struct error *error;
};

static void add_design(struct supply *supply, const struct chip *chip, const char *name)
{
    struct setting *designs = setting_find(supply->root, "designs");
    if (!designs || designs->type != SETTING_LIST) {
        const struct setting *lone = designs;
        designs = setting_add(supply->root, "designs", SETTING_LIST, supply->arena);
        if (lone)
            setting_add_copy(designs, NULL, lone, supply->arena);
    }
    setting_add_text(setting_add_copy(designs, NULL, chip->design, supply->arena), "name", name,
                     supply->arena);
}

static const struct chip *read_shipped(struct supply *supply, int index, const char *name)
{
    supply->chips[index] =
        read_file(path_in(supply->folder, name, supply->arena), supply->arena, supply->error);
    return supply->chips[index];
}

static bool supply_entry(struct supply *supply, struct setting *entry)
{
    struct setting *fixed = setting_find(entry, "design");
    setting_list named = items_of(fixed ? fixed : setting_find(entry, "designs"), supply->arena);
    EACH (item, named) {
        const char *name = (*item)->text;
        int index = (*item)->type == SETTING_TEXT ? table_get_text(&supply->wanting, name) : NONE;
        if (index == NONE)
            continue;
        const struct chip **chip = &supply->chips[index];
        if (!*chip) {
            if (!read_shipped(supply, index, name))
                return false;
            add_design(supply, *chip, name);
        }
        if (named.count == 1 && !setting_find(entry, "memory"))
            setting_add_copy(entry, "memory", (*chip)->memory, supply->arena);
    }
    return true;
}

/* An entry with a shipped name and no model takes the shipped design's keys, where it has none of its own. */
static bool complete_design(struct supply *supply, struct setting *design)
{
    const struct setting *name = setting_find(design, "name");
    const int index =
        name && name->type == SETTING_TEXT ? table_get_text(&supply->wanting, name->text) : NONE;
    if (index == NONE)
        return true;
    const struct chip *chip = read_shipped(supply, index, name->text);
    if (!chip)
        return false;
    EACH (key, chip->design->children)
        if (!setting_find(design, (*key)->name))
            setting_add_copy(design, (*key)->name, *key, supply->arena);
    return true;
}

static bool defines(setting_list designs, const char *name)
{
    EACH (design, designs) {
        const struct setting *own = setting_find(*design, "name");
        if (own && own->type == SETTING_TEXT && strcmp(own->text, name) == 0 &&
            setting_find(*design, "model"))
            return true;
    }
    return false;
}

bool chips_supply(struct setting *root, const char *folder, struct arena *arena, struct error *error)
{
    name_list shipped = names_in(folder, arena);
    struct supply supply = {.root = root, .folder = folder, .arena = arena, .error = error};
    supply.chips = NEW_ARRAY(arena, const struct chip *, shipped.count);
    setting_list designs = items_of(setting_find(root, "designs"), arena);
    for (int i = 0; i < shipped.count; i++)
        if (!defines(designs, shipped.items[i]))
            table_put_text(&supply.wanting, arena, shipped.items[i], i);
    EACH (design, designs)
        if (!complete_design(&supply, *design))
            return false;
    setting_list entries = items_of(setting_find(root, "accelerators"), arena);
    EACH (entry, entries)
        if (!supply_entry(&supply, *entry))
            return false;
    return true;
}
