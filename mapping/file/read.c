/* Reads a mapping file: its top level, and the accelerators and designs of its sets. A file of pins is read
 * the same way, but need not place every layer or choose every design. */
#include <assert.h>
#include <string.h>

#include "mapping/file/entries.h"
#include "mapping/file/file.h"
#include "mapping/file/parallel.h"
#include "mapping/file/settings.h"
#include "sim/io/quantity.h"
#include "sim/io/setting_json.h"

/* The limit for all sets together, since a few ranges of names can expand to more than memory holds. */
enum { MOST_SET_MEMBERS = 1000000 };

struct mapping_fields {
    const struct setting *sets, *parallel;
    bool overlap, prefetch;
    enum weight_storage weights;
    int build; /* an index into build_names */
};

static const char *const build_names[] = {"all", "used", NULL};

static const struct key mapping_keys[] = {
    {"sets", KEY_GROUPS, offsetof(struct mapping_fields, sets)},
    {"parallel", KEY_GROUP, offsetof(struct mapping_fields, parallel)},
    {"overlap", KEY_BOOL, offsetof(struct mapping_fields, overlap), .fallback = "true"},
    {"weights", KEY_CHOICE, offsetof(struct mapping_fields, weights), .choices = weight_storage_names},
    {"build", KEY_CHOICE, offsetof(struct mapping_fields, build), .choices = build_names},
    {"prefetch", KEY_BOOL, offsetof(struct mapping_fields, prefetch)},
    {0},
};

struct set_fields {
    name_list accelerators, designs;
    const struct setting *layers;
};

static const struct key set_keys[] = {
    {"accelerators", KEY_NAMES, offsetof(struct set_fields, accelerators), .required = true},
    {"design", KEY_NAMES, offsetof(struct set_fields, designs)},
    {"layers", KEY_GROUPS, offsetof(struct set_fields, layers)},
    {0},
};

struct reader {
    struct mapping *mapping;
    struct place *design_places; /* where each accelerator got its design */
    int *last_sets;              /* by accelerator: the last set that listed it, from 1 */
    const struct setting *sets;  /* NULL for the short form */
    int64_t member_count;        /* of the sets so far */
    bool *is_cut;                /* by layer: whether the file gives its sharding */
    struct entry_reader *entries;
    struct arena *arena;
    struct error *error;
};

static bool refuse_accelerator(struct reader *reader, const char *name, struct place place)
{
    const struct platform *platform = reader->mapping->platform;
    name_list known = {0};
    for (int a = 0; a < platform->accelerator_count; a++)
        PUSH(reader->arena, &known, platform->nodes.items[a].name);
    error_set_at(reader->error, place, "%s has no accelerator \"%s\"", platform->name, name);
    names_suggest(reader->error, name, known.items, known.count);
    return false;
}

static bool read_accelerators(struct reader *reader, name_list names, struct place place, int_list *set)
{
    const struct platform *platform = reader->mapping->platform;
    const int mark = reader->mapping->sets.count + 1;
    EACH (name, names) {
        const int node = platform_find_node(platform, *name);
        if (node == NONE)
            return refuse_accelerator(reader, *name, place);
        if (node >= platform->accelerator_count)
            return FAIL_AT(reader->error, place, "\"%s\" cannot compute; list only accelerators", *name);
        if (reader->last_sets[node] == mark)
            return FAIL_AT(reader->error, place, "\"%s\" stands twice in this set; list it once", *name);
        reader->last_sets[node] = mark;
        PUSH(reader->arena, set, node);
    }
    return set->count > 0 || FAIL_AT(reader->error, place, "this set has no accelerators; list at least one");
}

static name_list offered_designs(struct reader *reader, int accelerator)
{
    const struct platform *platform = reader->mapping->platform;
    name_list names = {0};
    EACH (design, platform->nodes.items[accelerator].designs)
        PUSH(reader->arena, &names, platform->designs.items[*design].name);
    return names;
}

static bool choose_design(struct reader *reader, int accelerator, const char *name, struct place place)
{
    struct mapping *mapping = reader->mapping;
    const struct node *node = &mapping->platform->nodes.items[accelerator];
    const int design = platform_find_design(mapping->platform, name);
    if (design == NONE || int_list_find(node->designs, design) == NONE) {
        const name_list offered = offered_designs(reader, accelerator);
        error_set_at(reader->error, place, "%s cannot be a \"%s\"", node->name, name);
        names_suggest(reader->error, name, offered.items, offered.count);
        return false;
    }
    if (mapping->designs[accelerator] != NONE && mapping->designs[accelerator] != design)
        return FAIL_AT(
            reader->error, place,
            "%s is already a \"%s\" on line %d, and keeps one design for the run; give both sets the "
            "same design",
            node->name, mapping_design(mapping, accelerator)->name, reader->design_places[accelerator].line);
    mapping->designs[accelerator] = design;
    reader->design_places[accelerator] = place;
    return true;
}

static bool read_designs(struct reader *reader, name_list designs, struct place place, int_list set)
{
    if (designs.count > 1 && designs.count != set.count)
        return FAIL_AT(reader->error, place,
                       "%d designs for %d accelerators; write one for all, or one for each", designs.count,
                       set.count);
    for (int m = 0; designs.count > 0 && m < set.count; m++)
        if (!choose_design(reader, set.items[m], designs.items[designs.count > 1 ? m : 0], place))
            return false;
    return true;
}

static bool read_set(struct reader *reader, const struct setting *setting)
{
    struct set_fields fields = {0};
    int_list set = {0};
    if (!keys_read(setting, set_keys, &fields, reader->arena, reader->error) ||
        !read_accelerators(reader, fields.accelerators, setting_place(setting, "accelerators"), &set) ||
        !read_designs(reader, fields.designs, setting_place(setting, "design"), set))
        return false;
    reader->member_count += set.count;
    if (reader->member_count > MOST_SET_MEMBERS)
        return FAIL_AT(
            reader->error, setting->place,
            "the sets list over %s accelerators in all; put layers that share accelerators in one set",
            count_text(MOST_SET_MEMBERS).text);
    PUSH(reader->arena, &reader->mapping->sets, set);
    for (int e = 0; fields.layers && e < fields.layers->children.count; e++)
        if (!entry_read(reader->entries, fields.layers->children.items[e], reader->mapping->sets.count - 1))
            return false;
    return true;
}

static bool check_designs_chosen(struct reader *reader, const struct setting *sets)
{
    const struct mapping *mapping = reader->mapping;
    for (int s = 0; s < mapping->sets.count; s++) {
        EACH (accelerator, mapping->sets.items[s]) {
            if (mapping->designs[*accelerator] != NONE)
                continue;
            const name_list offered = offered_designs(reader, *accelerator);
            assert(offered.count > 1);
            return FAIL_AT(reader->error, sets->children.items[s]->place,
                           "%s offers the designs %s; choose one for this set, as in design = \"%s\"",
                           mapping->platform->nodes.items[*accelerator].name,
                           names_join(offered, ", ", reader->arena), offered.items[0]);
        }
    }
    return true;
}

static bool check_layers_placed(struct reader *reader, const struct setting *sets)
{
    const struct mapping *mapping = reader->mapping;
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        const struct layer *layer = &mapping->workload->layers.items[l];
        if (layer_needs_assignment(layer) && mapping->layers[l].set == NONE)
            return FAIL_AT(reader->error, sets->place,
                           "layer \"%s\" is in no set; add { name = \"%s\"; } to the layers of one",
                           layer->name, layer->name);
    }
    return mapping->sets.count > 0 ||
           FAIL_AT(reader->error, sets->place, "there are no sets; write at least one");
}

static bool read_streaming(const struct reader *reader, const struct setting *root,
                           const struct mapping_fields *fields)
{
    reader->mapping->weights = fields->weights;
    reader->mapping->prefetch = fields->prefetch;
    if (fields->weights == WEIGHTS_RESIDENT && !fields->prefetch)
        return true;
    const char *key = fields->prefetch ? "prefetch" : "weights";
    if (fields->parallel)
        return FAIL_AT(reader->error, setting_place(root, key),
                       "a parallel plan keeps its weights resident; remove %s, or write sets", key);
    if (fields->prefetch && mapping_trains(reader->mapping))
        return FAIL_AT(reader->error, setting_place(root, key),
                       "training streams no weights; remove prefetch");
    if (fields->prefetch && !fields->overlap)
        return FAIL_AT(reader->error, setting_place(root, key),
                       "without overlap nothing is loaded ahead; remove prefetch or overlap");
    return check_streaming(reader->mapping, setting_place(root, key), reader->error);
}

static bool read_root(struct reader *reader, const struct setting *root, const struct workload *workload,
                      const struct platform *platform)
{
    struct mapping_fields fields = {0};
    bool recompute = false;
    reader->mapping = mapping_create(workload, platform, reader->arena);
    if (!run_settings_read(root, (struct key_target){mapping_keys, &fields}, reader->mapping, &recompute,
                           reader->arena, reader->error))
        return false;
    reader->mapping->overlap = fields.overlap;
    reader->mapping->builds_only_used = fields.build == 1;
    if (!read_streaming(reader, root, &fields))
        return false;
    reader->is_cut = NEW_ARRAY(reader->arena, bool, workload->layers.count);
    if (fields.parallel) {
        memset(reader->is_cut, true, (size_t)workload->layers.count);
        reader->mapping = parallel_read(root, reader->mapping, reader->arena, reader->error);
        return reader->mapping != NULL;
    }
    if (!fields.sets)
        return FAIL_AT(reader->error, root->place,
                       "\"sets\" is missing; write sets = ( ... ), or parallel = { ... }");
    reader->sets = fields.sets;
    reader->mapping->place = fields.sets->place;
    reader->design_places = NEW_ARRAY(reader->arena, struct place, platform->accelerator_count);
    reader->last_sets = NEW_ARRAY(reader->arena, int, platform->accelerator_count);
    reader->entries =
        entry_reader_create(reader->mapping, recompute, reader->is_cut, reader->arena, reader->error);
    EACH (set, fields.sets->children)
        if (!read_set(reader, *set))
            return false;
    return entries_apply_wildcards(reader->entries);
}

struct mapping *mapping_from_settings(const struct setting *root, const struct workload *workload,
                                      const struct platform *platform, struct arena *arena,
                                      struct error *error)
{
    struct reader reader = {.arena = arena, .error = error};
    const bool is_whole = read_root(&reader, root, workload, platform) &&
                          (!reader.sets || (check_designs_chosen(&reader, reader.sets) &&
                                            check_layers_placed(&reader, reader.sets)));
    return is_whole ? reader.mapping : NULL;
}

struct pins *pins_from_settings(const struct setting *root, const struct workload *workload,
                                const struct platform *platform, struct arena *arena, struct error *error)
{
    struct reader reader = {.arena = arena, .error = error};
    if (!read_root(&reader, root, workload, platform))
        return NULL;
    const bool has_microbatches = setting_find(root, "microbatches") || setting_find(root, "parallel");
    return COPY_ARRAY(
        arena, struct pins,
        (&(struct pins){reader.mapping, reader.is_cut, has_microbatches,
                        setting_find(root, "overlap") != NULL, setting_find(root, "prefetch") != NULL}),
        1);
}

struct pins *pins_read(const char *path, const struct workload *workload, const struct platform *platform,
                       struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file_or_json(path, arena, error);
    return root ? pins_from_settings(root, workload, platform, arena, error) : NULL;
}

struct mapping *mapping_read(const char *path, const struct workload *workload,
                             const struct platform *platform, struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file_or_json(path, arena, error);
    return root ? mapping_from_settings(root, workload, platform, arena, error) : NULL;
}
