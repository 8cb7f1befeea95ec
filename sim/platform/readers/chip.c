/* Finds and reads the files of chips, and copies their designs into a platform's settings. Settings that are
 * not as expected are skipped here, and left for the platform's reader to refuse. */
#include "sim/platform/readers/chip.h"

#include <string.h>

#include "sim/base/table.h"
#include "sim/io/file.h"
#include "sim/io/keys.h"
#include "sim/platform/builder.h"
#include "sim/platform/figures.h"
#include "sim/platform/readers/folder.h"

static const struct key chip_keys[] = {
    {"design", KEY_GROUP, offsetof(struct chip, design), .required = true},
    {"memory", KEY_ANY, offsetof(struct chip, memory), .required = true},
    {"nvlink_bandwidth", KEY_RATE, offsetof(struct chip, nvlink_bytes_per_s)},
    {"nvlinks", KEY_COUNT, offsetof(struct chip, nvlink_count)},
    {"pcie_bandwidth", KEY_RATE, offsetof(struct chip, pcie_bytes_per_s)},
    {0},
};

static const struct key name_key = {"name", KEY_TEXT, offsetof(struct chip, name), .required = true};

static const struct key memory_key = {"memory", KEY_SIZE};

static const struct key from_key = {"from", KEY_TEXT};

static bool fill_chip(struct chip *chip, struct arena *arena, struct error *error)
{
    const struct setting *root = chip->root;
    int64_t memory_bytes = 0;
    if (!figures_read(root, &(struct key_target){chip_keys, chip}, 1, arena, error) ||
        !keys_read_one(chip->design, &name_key, chip, arena, error) ||
        !keys_read_one(root, &memory_key, &memory_bytes, arena, error))
        return false;
    if (memory_bytes == 0)
        return FAIL_AT(error, chip->memory->place, "\"%s\" has no memory; write a size above 0", chip->name);
    return (chip->nvlink_count > 0) == (chip->nvlink_bytes_per_s > 0) ||
           FAIL_AT(error, setting_place(root, chip->nvlink_count > 0 ? "nvlinks" : "nvlink_bandwidth"),
                   "nvlinks and nvlink_bandwidth go together; write both or neither");
}

const struct chip *chip_from_settings(const struct setting *root, struct arena *arena, struct error *error)
{
    struct chip *chip = NEW(arena, struct chip);
    chip->root = root;
    return fill_chip(chip, arena, error) ? chip : NULL;
}

static const struct chip *read_file(const char *path, struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file(path, arena, error);
    return root ? chip_from_settings(root, arena, error) : NULL;
}

const struct chip *chip_read(const char *name, const char *folder, struct arena *arena, struct error *error)
{
    const struct place place = {arena_printf(arena, OPTION("gpu") " %s", name)};
    const char *path = folder_find(folder, "design", name, name, place, arena, error);
    return path ? read_file(path, arena, error) : NULL;
}

struct supply {
    struct setting *root;
    const char *folder;
    struct table undefined; /* from each name that the tree does not define in full to an index in `chips` */
    const struct chip **chips; /* each is NULL until it is first named */
    int chip_count;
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

static bool supply_entry(struct supply *supply, struct setting *entry)
{
    struct setting *fixed = setting_find(entry, "design");
    setting_list named = setting_items(fixed ? fixed : setting_find(entry, "designs"), supply->arena);
    EACH (item, named) {
        const char *name = (*item)->text;
        int index = (*item)->type == SETTING_TEXT ? table_get_text(&supply->undefined, name) : NONE;
        if (index == NONE)
            continue;
        const struct chip **chip = &supply->chips[index];
        if (!*chip) {
            *chip = read_file(folder_path(supply->folder, name, supply->arena), supply->arena, supply->error);
            if (!*chip)
                return false;
            add_design(supply, *chip, name);
        }
        if (named.count == 1 && !setting_find(entry, "memory"))
            setting_add_copy(entry, "memory", (*chip)->memory, supply->arena);
    }
    return true;
}

static void merge_over(struct setting *design, const struct chip *chip, struct arena *arena)
{
    int kept = 0;
    EACH (key, design->children)
        if (strcmp((*key)->name, from_key.name) != 0)
            design->children.items[kept++] = *key;
    design->children.count = kept;
    EACH (key, chip->design->children)
        if (!setting_find(design, (*key)->name))
            setting_add_copy(design, (*key)->name, *key, arena);
}

/* An entry with no model is merged over the design in the file `from`, or else the shipped one of its
 * name. */
static bool complete_design(struct supply *supply, struct setting *design)
{
    const struct setting *name = setting_find(design, "name");
    if (!name || name->type != SETTING_TEXT || setting_find(design, "model"))
        return true;
    const char *from = NULL;
    if (!keys_read_one(design, &from_key, (void *)&from, supply->arena, supply->error))
        return false;
    int index = table_get_text(&supply->undefined, name->text);
    if (index == NONE && !from)
        return true;
    if (index == NONE) {
        index = supply->chip_count++;
        table_put_text(&supply->undefined, supply->arena, name->text, index);
    }
    const char *path = from ? file_beside(design->place.file, from, supply->arena)
                            : folder_path(supply->folder, name->text, supply->arena);
    if (!file_check_named(path, design->place, supply->error))
        return false;
    supply->chips[index] = read_file(path, supply->arena, supply->error);
    if (supply->chips[index])
        merge_over(design, supply->chips[index], supply->arena);
    return supply->chips[index] != NULL;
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
    name_list shipped = folder_names(folder, arena);
    struct supply supply = {.root = root, .folder = folder, .arena = arena, .error = error};
    setting_list designs = setting_items(setting_find(root, "designs"), arena);
    if (!builder_check_design_count(designs.count, setting_place(root, "designs"), error))
        return false;
    supply.chips = NEW_ARRAY(arena, const struct chip *, shipped.count + designs.count);
    supply.chip_count = shipped.count;
    for (int i = 0; i < shipped.count; i++)
        if (!defines(designs, shipped.items[i]))
            table_put_text(&supply.undefined, arena, shipped.items[i], i);
    EACH (design, designs)
        if (!complete_design(&supply, *design))
            return false;
    setting_list entries = setting_items(setting_find(root, "accelerators"), arena);
    EACH (entry, entries)
        if (!supply_entry(&supply, *entry))
            return false;
    return true;
}
