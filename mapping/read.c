/* Reads a mapping. Entries that name layers are applied first, and those with a wildcard then fill the rest.
 */
#include <assert.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "mapping/file.h"
#include "mapping/parallel_file.h"
#include "mapping/regime_file.h"
#include "mapping/spread.h"
#include "mapping/words.h"
#include "sim/base/keys.h"
#include "sim/base/number.h"
#include "sim/base/setting_json.h"

const char *const reduction_words[] = {"all-reduce", "reduce-scatter", NULL};
const char *const gathering_words[] = {"direct", "ring", NULL};
const char *const residence_words[] = {"resident", "stream", NULL};
const char *const keeping_words[] = {"resident", "spill", NULL};

struct mapping_fields {
    const struct setting *sets, *parallel;
    bool overlap;
};

static const struct key mapping_keys[] = {
    {"sets", KEY_GROUPS, offsetof(struct mapping_fields, sets)},
    {"parallel", KEY_GROUP, offsetof(struct mapping_fields, parallel)},
    {"overlap", KEY_BOOL, offsetof(struct mapping_fields, overlap), .fallback = "true"},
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

struct entry_fields {
    const struct setting *names, *es;
    const char *ss, *scatter;
    int64_t replicas;
    enum reduction reduction;
    enum gathering gathering;
    enum residence weights;
    enum keeping activations;
    bool recompute, checkpoint;
};

static const struct key entry_keys[] = {
    {"name", KEY_ANY, offsetof(struct entry_fields, names), .required = true},
    {"es", KEY_GROUP, offsetof(struct entry_fields, es)},
    {"ss", KEY_TEXT, offsetof(struct entry_fields, ss)},
    {"replicate", KEY_COUNT, offsetof(struct entry_fields, replicas), .fallback = "1"},
    {"reduce", KEY_CHOICE, offsetof(struct entry_fields, reduction), .choices = reduction_words},
    {"scatter", KEY_TEXT, offsetof(struct entry_fields, scatter)},
    {"gather", KEY_CHOICE, offsetof(struct entry_fields, gathering), .choices = gathering_words},
    {"weights", KEY_CHOICE, offsetof(struct entry_fields, weights), .choices = residence_words},
    {"activations", KEY_CHOICE, offsetof(struct entry_fields, activations), .choices = keeping_words},
    {"recompute", KEY_BOOL, offsetof(struct entry_fields, recompute)},
    {"checkpoint", KEY_BOOL, offsetof(struct entry_fields, checkpoint)},
    {0},
};

/* One item of a set's `layers`. */
struct entry {
    const struct setting *setting;
    struct entry_fields fields;
    int set;
};

struct wildcard {
    const struct setting *pattern;
    struct entry entry;
};

struct reader {
    struct mapping *mapping;
    struct place *layer_places;  /* where each layer was assigned */
    struct place *design_places; /* where each accelerator got its design */
    bool *is_cut;                /* by layer: whether its entry has more than a name */
    const struct setting *sets;  /* NULL for the short form */
    bool recompute;              /* unless an entry says otherwise */
    LIST(struct wildcard) wildcards;
    struct arena *arena;
    struct error *error;
};

static bool find_dimension(const struct layer *layer, const char *name, struct place place, int *dimension,
                           struct error *error)
{
    *dimension = layer_find_dimension(layer, name);
    if (*dimension != NONE)
        return true;
    const char *known[MAX_DIMENSIONS];
    for (int d = 0; d < layer->dimension_count; d++)
        known[d] = layer->dimensions[d].name;
    error_set_at(error, place, "layer \"%s\" has no dimension \"%s\"", layer->name, name);
    names_suggest(error, name, known, layer->dimension_count);
    return false;
}

static bool is_count(const struct setting *setting)
{
    return setting->type == SETTING_INTEGER && setting->integer >= 1;
}

/* Gives the number of parts apart from the cut, as it is not yet known to fit an int. */
static bool read_cut(struct reader *reader, const struct setting *setting, struct cut *cut, int64_t *parts)
{
    if (is_count(setting)) {
        *parts = setting->integer;
        return true;
    }
    int64_t *proportions = NEW_ARRAY(reader->arena, int64_t, setting->children.count);
    *parts = 0;
    while (*parts < setting->children.count && is_count(setting->children.items[*parts])) {
        proportions[*parts] = setting->children.items[*parts]->integer;
        ++*parts;
    }
    if (setting->type != SETTING_LIST || *parts == 0 || *parts < setting->children.count)
        return FAIL_AT(
            reader->error, setting->place,
            "the cut of %s is not in whole numbers of 1 or more; write %s = 2 for two even parts, or "
            "%s = [3, 1] for proportions",
            setting->name, setting->name, setting->name);
    cut->proportions = proportions;
    return true;
}

static bool read_cuts(struct reader *reader, const struct entry *entry, const struct layer *layer,
                      struct sharding *sharding)
{
    const int available = reader->mapping->sets.items[entry->set].count;
    int64_t size = entry->fields.replicas;
    for (int c = 0; entry->fields.es && c < entry->fields.es->children.count; c++) {
        const struct setting *setting = entry->fields.es->children.items[c];
        struct cut cut = {0};
        int64_t parts = 0;
        if (!find_dimension(layer, setting->name, setting->place, &cut.dimension, reader->error) ||
            !read_cut(reader, setting, &cut, &parts))
            return false;
        if (!checked_multiply(size, parts, &size))
            size = INT64_MAX;
        cut.parts = (int)min_int64(parts, available);
        if (parts > 1 && sharding->cut_count < MAX_DIMENSIONS)
            sharding->cuts[sharding->cut_count++] = cut;
    }
    if (size > available)
        return FAIL_AT(reader->error, entry->setting->place,
                       "layer \"%s\" has %" PRId64
                       " shards, but its set has %d accelerator%s; cut it into fewer "
                       "or add accelerators",
                       layer->name, size, available, available == 1 ? "" : "s");
    sharding->replicas = (int)entry->fields.replicas;
    return true;
}

static bool read_sharding(struct reader *reader, const struct entry *entry, const struct layer *layer,
                          struct sharding *sharding)
{
    const struct entry_fields *fields = &entry->fields;
    *sharding = sharding_whole();
    sharding->reduction = fields->reduction;
    sharding->gathering = fields->gathering;
    sharding->weights = fields->weights;
    sharding->activations = fields->activations;
    return read_cuts(reader, entry, layer, sharding) &&
           (!fields->ss || find_dimension(layer, fields->ss, setting_place(entry->setting, "ss"),
                                          &sharding->shared_dimension, reader->error)) &&
           (!fields->scatter ||
            find_dimension(layer, fields->scatter, setting_place(entry->setting, "scatter"),
                           &sharding->scatter_dimension, reader->error));
}

/* The smallest micro-batch is the hardest to cut. */
static bool check_sharding(struct reader *reader, int layer, struct place place)
{
    const struct mapping *mapping = reader->mapping;
    const struct workload *workload = mapping->waves[mapping->waves[1].count > 0].workload;
    if (sharding_check(workload, &workload->layers.items[layer], &mapping->layers[layer].sharding, place,
                       reader->error))
        return true;
    if (mapping->regime.microbatches > 1)
        error_append(reader->error, " (in a micro-batch of %" PRId64 ")", workload->batch);
    return false;
}

static bool assign(struct reader *reader, const struct entry *entry, int layer, struct place place)
{
    const struct layer *nest = &reader->mapping->workload->layers.items[layer];
    struct assignment *assignment = &reader->mapping->layers[layer];
    if (assignment->set != NONE)
        return FAIL_AT(reader->error, place, "layer \"%s\" is already placed on line %d; list it once",
                       nest->name, reader->layer_places[layer].line);
    assignment->set = entry->set;
    reader->layer_places[layer] = place;
    reader->is_cut[layer] = entry->setting->children.count > 1;
    assignment->recompute = entry->fields.recompute;
    assignment->checkpoint = entry->fields.checkpoint;
    return read_sharding(reader, entry, nest, &assignment->sharding) &&
           check_sharding(reader, layer, entry->setting->place);
}

static bool refuse_layer(struct reader *reader, const char *name, struct place place)
{
    const struct workload *workload = reader->mapping->workload;
    name_list known = {0};
    EACH (layer, workload->layers)
        PUSH(reader->arena, &known, layer->name);
    error_set_at(reader->error, place, "%s has no layer \"%s\"", workload->name, name);
    names_suggest(reader->error, name, known.items, known.count);
    return false;
}

/* A layer's own name wins over a reading as a range or a wildcard. */
static bool read_name(struct reader *reader, const struct entry *entry, const struct setting *name)
{
    const struct workload *workload = reader->mapping->workload;
    if (name->type != SETTING_TEXT)
        return FAIL_AT(reader->error, name->place,
                       "name is not text; write a layer's name in quotes, or a list");
    if (workload_find_layer(workload, name->text) != NONE)
        return assign(reader, entry, workload_find_layer(workload, name->text), name->place);
    if (strchr(name->text, '*')) {
        PUSH(reader->arena, &reader->wildcards, (struct wildcard){name, *entry});
        return true;
    }
    name_list names = {0};
    if (!names_expand(name->text, name->place, &names, reader->arena, reader->error))
        return false;
    EACH (one, names) {
        const int layer = workload_find_layer(workload, *one);
        if (layer == NONE ? !refuse_layer(reader, *one, name->place)
                          : !assign(reader, entry, layer, name->place))
            return false;
    }
    return true;
}

static bool read_entry(struct reader *reader, const struct setting *setting, int set)
{
    struct entry entry = {setting, {.recompute = reader->recompute}, set};
    if (!keys_read(setting, entry_keys, &entry.fields, reader->arena, reader->error))
        return false;
    if (entry.fields.scatter && entry.fields.reduction != REDUCTION_SCATTER)
        return FAIL_AT(reader->error, setting_place(setting, "scatter"),
                       "scatter has no effect on an all-reduce; add reduce = \"reduce-scatter\"");
    const bool trains = reader->mapping->regime.mode == MODE_TRAINING;
    if (entry.fields.weights == WEIGHTS_STREAMED && trains)
        return FAIL_AT(
            reader->error, setting_place(setting, "weights"),
            "streamed weights cannot be trained; keep them resident, and save memory with zero = 3");
    if ((entry.fields.recompute || entry.fields.checkpoint) && !trains)
        return FAIL_AT(reader->error, setting->place, "only training recomputes; add mode = \"training\"");
    const bool spills = entry.fields.activations == ACTIVATIONS_SPILLED;
    if (spills && trains)
        return FAIL_AT(reader->error, setting_place(setting, "activations"),
                       "training cannot spill activations; save memory with recompute = true");
    if ((spills || entry.fields.weights == WEIGHTS_STREAMED) &&
        platform_store(reader->mapping->platform, 0) == NONE)
        return FAIL_AT(reader->error, setting_place(setting, spills ? "activations" : "weights"),
                       "%s has no host or memory to %s; give it one, or keep them resident",
                       reader->mapping->platform->name,
                       spills ? "spill activations to" : "stream weights from");
    if (entry.fields.names->type != SETTING_LIST || entry.fields.names->children.count == 0)
        return read_name(reader, &entry, entry.fields.names);
    EACH (name, entry.fields.names->children)
        if (!read_name(reader, &entry, *name))
            return false;
    return true;
}

static bool apply_wildcard(struct reader *reader, const struct wildcard *wildcard)
{
    const struct workload *workload = reader->mapping->workload;
    bool matched = false;
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        if (!layer_needs_assignment(layer) ||
            fnmatch(wildcard->pattern->text, layer->name, FNM_NOESCAPE) != 0)
            continue;
        matched = true;
        if (reader->mapping->layers[l].set == NONE &&
            !assign(reader, &wildcard->entry, l, wildcard->pattern->place))
            return false;
    }
    return matched || FAIL_AT(reader->error, wildcard->pattern->place,
                              "\"%s\" matches no layer with MACs; `marsim describe -w` lists the layers",
                              wildcard->pattern->text);
}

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
    struct table seen = {0};
    EACH (name, names) {
        const int node = platform_find_node(platform, *name);
        if (node == NONE)
            return refuse_accelerator(reader, *name, place);
        if (node >= platform->accelerator_count)
            return FAIL_AT(reader->error, place, "\"%s\" cannot compute; list only accelerators", *name);
        if (table_get_text(&seen, *name) != NONE)
            return FAIL_AT(reader->error, place, "\"%s\" stands twice in this set; list it once", *name);
        table_put_text(&seen, reader->arena, *name, node);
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
    PUSH(reader->arena, &reader->mapping->sets, set);
    for (int e = 0; fields.layers && e < fields.layers->children.count; e++)
        if (!read_entry(reader, fields.layers->children.items[e], reader->mapping->sets.count - 1))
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

static bool read_root(struct reader *reader, const struct setting *root, const struct workload *workload,
                      const struct platform *platform)
{
    struct mapping_fields fields = {0};
    reader->mapping = mapping_create(workload, platform, reader->arena);
    if (!regime_read(root, (struct key_target){mapping_keys, &fields}, reader->mapping, &reader->recompute,
                     reader->arena, reader->error))
        return false;
    reader->mapping->overlap = fields.overlap;
    reader->layer_places = NEW_ARRAY(reader->arena, struct place, workload->layers.count);
    reader->design_places = NEW_ARRAY(reader->arena, struct place, platform->accelerator_count);
    reader->is_cut = NEW_ARRAY(reader->arena, bool, workload->layers.count);
    if (fields.parallel) {
        memset(reader->is_cut, true, (size_t)workload->layers.count * sizeof *reader->is_cut);
        reader->mapping = parallel_read(root, reader->mapping, reader->arena, reader->error);
        return reader->mapping != NULL;
    }
    if (!fields.sets)
        return FAIL_AT(reader->error, root->place,
                       "\"sets\" is missing; write sets = ( ... ), or parallel = { ... }");
    reader->sets = fields.sets;
    EACH (set, fields.sets->children)
        if (!read_set(reader, *set))
            return false;
    EACH (wildcard, reader->wildcards)
        if (!apply_wildcard(reader, wildcard))
            return false;
    return true;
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

struct pins *pins_read(const char *path, const struct workload *workload, const struct platform *platform,
                       struct arena *arena, struct error *error)
{
    struct reader reader = {.arena = arena, .error = error};
    const struct setting *root = setting_read_file_or_json(path, arena, error);
    if (!root || !read_root(&reader, root, workload, platform))
        return NULL;
    return COPY_ARRAY(arena, struct pins, (&(struct pins){reader.mapping, reader.is_cut}), 1);
}

struct mapping *mapping_read(const char *path, const struct workload *workload,
                             const struct platform *platform, struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file_or_json(path, arena, error);
    return root ? mapping_from_settings(root, workload, platform, arena, error) : NULL;
}
