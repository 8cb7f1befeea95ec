/* Writes a mapping as a person would: defaults left out, and the layers of a set that are cut alike in one
 * entry, with their names as ranges. */
#include <assert.h>
#include <string.h>

#include "mapping/file/file.h"
#include "mapping/file/parallel.h"
#include "mapping/file/settings.h"
#include "mapping/identity.h"
#include "sim/io/file.h"

static void add_names(struct setting *group, const char *key, name_list names, struct arena *arena)
{
    if (names.count == 1) {
        setting_add_text(group, key, names.items[0], arena);
        return;
    }
    struct setting *list = setting_add(group, key, SETTING_LIST, arena);
    EACH (name, names)
        setting_add_text(list, NULL, *name, arena);
}

static void add_cuts(struct setting *entry, const char *key, const struct layer *layer,
                     const struct cut *cuts, int count, struct arena *arena)
{
    if (count == 0)
        return;
    struct setting *group = setting_add(entry, key, SETTING_GROUP, arena);
    for (const struct cut *cut = cuts; cut < cuts + count; cut++) {
        const char *name = layer->dimensions[cut->dimension].name;
        if (!cut->proportions) {
            setting_add_integer(group, name, cut->parts, arena);
            continue;
        }
        struct setting *list = setting_add(group, name, SETTING_LIST, arena);
        for (int p = 0; p < cut->parts; p++)
            setting_add_integer(list, NULL, cut->proportions[p], arena);
    }
}

static void add_sharding(struct setting *entry, const struct layer *layer, const struct sharding *sharding,
                         enum weight_storage usual, struct arena *arena)
{
    add_cuts(entry, "es", layer, sharding->cuts, sharding->cut_count, arena);
    add_cuts(entry, "tiles", layer, sharding->tiles, sharding->tile_cut_count, arena);
    if (sharding->is_depth_first)
        setting_add_bool(entry, "depth_first", true, arena);
    if (sharding->replicas > 1)
        setting_add_integer(entry, "replicate", sharding->replicas, arena);
    if (sharding->shared_dimension != NONE)
        setting_add_text(entry, "ss", layer->dimensions[sharding->shared_dimension].name, arena);
    add_cuts(entry, "all_to_all", layer, sharding->returns, sharding->return_count, arena);
    if (sharding->reduction != REDUCTION_ALL_REDUCE && !sharding_routes(sharding))
        setting_add_text(entry, "reduce", reduction_names[sharding->reduction], arena);
    if (sharding->scatter_dimension != NONE)
        setting_add_text(entry, "scatter", layer->dimensions[sharding->scatter_dimension].name, arena);
    if (sharding->gathering != GATHERING_DIRECT && !sharding_routes(sharding))
        setting_add_text(entry, "gather", gathering_names[sharding->gathering], arena);
    if (sharding->weights != usual)
        setting_add_text(entry, "weights", weight_storage_names[sharding->weights], arena);
    if (sharding->activations != ACTIVATIONS_RESIDENT)
        setting_add_text(entry, "activations", activation_storage_names[sharding->activations], arena);
}

/* Layers, in groups that share a key, in the order in which the keys first came. */
struct groups {
    LIST(int_list) lists;
    struct table by_key;
};

static void add_to_group(struct groups *groups, const char *key, int layer, struct arena *arena)
{
    const int number = identify_key(&groups->by_key, key, strlen(key), arena);
    if (number == groups->lists.count)
        PUSH(arena, &groups->lists, (int_list){0});
    assert(groups->lists.items);
    PUSH(arena, &groups->lists.items[number], layer);
}

/* Drops the last number that does not end the name, or else the one that does: "layer3.5.conv2" gives
 * "layer3..conv2". Names that then agree are repeats of a block, and can be written as a range. */
static const char *family_of(const char *name, struct arena *arena)
{
    size_t begin = 0;
    size_t end = 0;
    for (size_t at = 0; name[at]; at++) {
        const size_t digits = strspn(name + at, "0123456789");
        if (digits > 0 && (name[at + digits] || end == 0)) {
            begin = at;
            end = at + digits;
        }
        at += digits > 0 ? digits - 1 : 0;
    }
    return arena_printf(arena, "%.*s%s", (int)begin, name, name + end);
}

static name_list layer_names(const struct workload *workload, int_list layers, struct arena *arena)
{
    struct groups families = {0};
    EACH (layer, layers)
        add_to_group(&families, family_of(workload->layers.items[*layer].name, arena), *layer, arena);
    name_list names = {0};
    bool plain = true;
    EACH (family, families.lists) {
        EACH (layer, *family) {
            PUSH(arena, &names, workload->layers.items[*layer].name);
            plain = plain && !strpbrk(workload->layers.items[*layer].name, "[*");
        }
    }
    if (!plain)
        return names;
    const name_list patterns = names_compress(names, arena);
    EACH (pattern, patterns)
        if (strchr(*pattern, '[') && workload_find_layer(workload, *pattern) != NONE)
            return names;
    return patterns;
}

static bool recomputes_all(const struct mapping *mapping)
{
    for (int l = 0; l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].set != NONE && !mapping->layers[l].recompute)
            return false;
    return mapping_trains(mapping);
}

static const char *assignment_text(const struct mapping *mapping, int layer, struct arena *arena)
{
    const struct assignment *assignment = &mapping->layers[layer];
    return arena_printf(arena, "%d%d%d%s", assignment->recompute, assignment->checkpoint,
                        assignment->regathers,
                        sharding_text(&mapping->workload->layers.items[layer], &assignment->sharding, arena));
}

static void add_layers(struct setting *group, const struct mapping *mapping, int set, struct arena *arena)
{
    const struct workload *workload = mapping->workload;
    struct groups alike = {0};
    for (int l = 0; l < workload->layers.count; l++)
        if (mapping->layers[l].set == set)
            add_to_group(&alike, assignment_text(mapping, l, arena), l, arena);
    struct setting *list = setting_add(group, "layers", SETTING_LIST, arena);
    EACH (layers, alike.lists) {
        struct setting *entry = setting_add(list, NULL, SETTING_GROUP, arena);
        const int first = layers->items[0];
        add_names(entry, "name", layer_names(workload, *layers, arena), arena);
        add_sharding(entry, &workload->layers.items[first], &mapping->layers[first].sharding,
                     mapping->weights, arena);
        if (mapping->layers[first].recompute && !recomputes_all(mapping))
            setting_add_bool(entry, "recompute", true, arena);
        if (mapping->layers[first].checkpoint)
            setting_add_bool(entry, "checkpoint", true, arena);
        if (mapping->layers[first].regathers)
            setting_add_bool(entry, "regather", true, arena);
    }
}

static void add_designs(struct setting *group, const struct mapping *mapping, int_list set,
                        struct arena *arena)
{
    name_list designs = {0};
    bool has_choice = false;
    bool alike = true;
    EACH (accelerator, set) {
        PUSH(arena, &designs, mapping_design(mapping, *accelerator)->name);
        has_choice = has_choice || mapping->platform->nodes.items[*accelerator].designs.count > 1;
        alike = alike && mapping->designs[*accelerator] == mapping->designs[set.items[0]];
    }
    if (alike)
        designs.count = 1;
    if (has_choice)
        add_names(group, "design", designs, arena);
}

struct setting *mapping_to_settings(const struct mapping *mapping, struct arena *arena)
{
    struct setting *root = setting_add(NULL, NULL, SETTING_GROUP, arena);
    const struct parallel *parallel = parallel_of(mapping);
    struct run_settings run_settings = mapping->run_settings;
    if (parallel) {
        run_settings.microbatches = 1;
        run_settings.zero = ZERO_NONE;
        run_settings.zero_group = 0;
    }
    run_settings_write(root, &run_settings, mapping->platform->stack, !parallel && recomputes_all(mapping),
                       arena);
    if (!mapping->overlap)
        setting_add_bool(root, "overlap", false, arena);
    if (mapping->weights != WEIGHTS_RESIDENT)
        setting_add_text(root, "weights", weight_storage_names[mapping->weights], arena);
    if (mapping->builds_only_used)
        setting_add_text(root, "build", "used", arena);
    if (mapping->prefetch)
        setting_add_bool(root, "prefetch", true, arena);
    if (parallel) {
        parallel_write(root, parallel, arena);
        return root;
    }
    struct setting *sets = setting_add(root, "sets", SETTING_LIST, arena);
    for (int s = 0; s < mapping->sets.count; s++) {
        struct setting *group = setting_add(sets, NULL, SETTING_GROUP, arena);
        name_list names = {0};
        EACH (accelerator, mapping->sets.items[s])
            PUSH(arena, &names, mapping->platform->nodes.items[*accelerator].name);
        const name_list patterns = names_compress(names, arena);
        struct setting *accelerators = setting_add(group, "accelerators", SETTING_LIST, arena);
        EACH (pattern, patterns)
            setting_add_text(accelerators, NULL, *pattern, arena);
        add_designs(group, mapping, mapping->sets.items[s], arena);
        add_layers(group, mapping, s, arena);
    }
    return root;
}

bool mapping_write(const struct mapping *mapping, const char *path, struct error *error)
{
    struct arena arena = {0};
    const char *text = setting_format(mapping_to_settings(mapping, &arena), &arena);
    const bool written = file_replace(path, text, (int64_t)strlen(text), error);
    arena_free(&arena);
    return written;
}
