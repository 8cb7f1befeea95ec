/* Turns each entry's keys into a sharding for the layers that it names, and checks it against each layer. */
#include "mapping/file/entries.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "mapping/sharding.h"
#include "sim/base/number.h"
#include "sim/io/keys.h"

struct entry_fields {
    const struct setting *names, *es, *tiles, *returns;
    const char *ss, *scatter;
    int64_t replicas;
    enum reduction reduction;
    enum gathering gathering;
    enum weight_storage weights;
    enum activation_storage activations;
    bool is_depth_first, recompute, checkpoint, regathers;
};

static const struct key entry_keys[] = {
    {"name", KEY_ANY, offsetof(struct entry_fields, names), .required = true},
    {"es", KEY_GROUP, offsetof(struct entry_fields, es)},
    {"ss", KEY_TEXT, offsetof(struct entry_fields, ss)},
    {"tiles", KEY_GROUP, offsetof(struct entry_fields, tiles)},
    {"depth_first", KEY_BOOL, offsetof(struct entry_fields, is_depth_first)},
    {"replicate", KEY_COUNT, offsetof(struct entry_fields, replicas), .fallback = "1"},
    {"reduce", KEY_CHOICE, offsetof(struct entry_fields, reduction), .choices = reduction_names},
    {"scatter", KEY_TEXT, offsetof(struct entry_fields, scatter)},
    {"gather", KEY_CHOICE, offsetof(struct entry_fields, gathering), .choices = gathering_names},
    {"regather", KEY_BOOL, offsetof(struct entry_fields, regathers)},
    {"all_to_all", KEY_GROUP, offsetof(struct entry_fields, returns)},
    {"weights", KEY_CHOICE, offsetof(struct entry_fields, weights), .choices = weight_storage_names},
    {"activations", KEY_CHOICE, offsetof(struct entry_fields, activations),
     .choices = activation_storage_names},
    {"recompute", KEY_BOOL, offsetof(struct entry_fields, recompute)},
    {"checkpoint", KEY_BOOL, offsetof(struct entry_fields, checkpoint)},
    {0},
};

struct entry {
    const struct setting *setting;
    struct entry_fields fields;
    int set;
};

struct wildcard {
    const struct setting *pattern;
    struct entry entry;
};

struct entry_reader {
    struct mapping *mapping;
    bool recompute;
    struct place *layer_places; /* where each layer was assigned */
    bool *is_cut;               /* by layer */
    LIST(struct wildcard) wildcards;
    struct table wildcard_lines; /* by pattern */
    struct arena *arena;
    struct error *error;
};

struct entry_reader *entry_reader_create(struct mapping *mapping, bool recompute, bool *is_cut,
                                         struct arena *arena, struct error *error)
{
    const int count = mapping->workload->layers.count;
    struct entry_reader *reader = NEW(arena, struct entry_reader);
    *reader = (struct entry_reader){mapping, recompute, NEW_ARRAY(arena, struct place, count), .arena = arena,
                                    .error = error};
    reader->is_cut = is_cut;
    return reader;
}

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

/* Returns the number of parts separately from the cut, as it is not yet known to fit an int. */
static bool read_cut(struct entry_reader *reader, const struct setting *es, const struct setting *setting,
                     struct cut *cut, int64_t *parts)
{
    integer_list numbers = {0};
    bool are_counts = keys_read_one(es, &(struct key){setting->name, KEY_INTEGERS}, &numbers, reader->arena,
                                    reader->error) &&
                      numbers.count > 0;
    for (int n = 0; are_counts && n < numbers.count; n++)
        are_counts = numbers.items[n] >= 1;
    if (!are_counts)
        return FAIL_AT(
            reader->error, setting->place,
            "the cut of %s is not in whole numbers of 1 or more; write %s = 2 for two even parts, or "
            "%s = [3, 1] for proportions",
            setting->name, setting->name, setting->name);
    cut->proportions = setting->type == SETTING_LIST ? numbers.items : NULL;
    *parts = cut->proportions ? numbers.count : numbers.items[0];
    return true;
}

static bool read_cuts(struct entry_reader *reader, const struct entry *entry, const struct layer *layer,
                      struct sharding *sharding)
{
    const int available = reader->mapping->sets.items[entry->set].count;
    int64_t size = entry->fields.replicas;
    for (int c = 0; entry->fields.es && c < entry->fields.es->children.count; c++) {
        const struct setting *setting = entry->fields.es->children.items[c];
        struct cut cut = {0};
        int64_t parts = 0;
        if (!find_dimension(layer, setting->name, setting->place, &cut.dimension, reader->error) ||
            !read_cut(reader, entry->fields.es, setting, &cut, &parts))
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

static bool read_tiles(struct entry_reader *reader, const struct setting *tiles, const struct layer *layer,
                       struct sharding *sharding)
{
    EACH (setting, tiles->children) {
        struct cut cut = {0};
        int64_t parts = 0;
        if (!find_dimension(layer, (*setting)->name, (*setting)->place, &cut.dimension, reader->error) ||
            !read_cut(reader, tiles, *setting, &cut, &parts))
            return false;
        cut.parts = (int)min_int64(parts, MOST_TILES + 1);
        if (parts > 1 && sharding->tile_cut_count < MAX_DIMENSIONS)
            sharding->tiles[sharding->tile_cut_count++] = cut;
    }
    return true;
}

static bool read_returns(struct entry_reader *reader, const struct setting *returns,
                         const struct layer *layer, struct sharding *sharding)
{
    EACH (setting, returns->children) {
        struct cut cut = {0};
        int64_t parts = 0;
        if (!find_dimension(layer, (*setting)->name, (*setting)->place, &cut.dimension, reader->error) ||
            !read_cut(reader, returns, *setting, &cut, &parts))
            return false;
        if (cut.proportions || !operand_follows(&layer->output, cut.dimension) ||
            sharding->return_count == MOST_RETURN_CUTS)
            return FAIL_AT(reader->error, (*setting)->place,
                           "all_to_all cuts the output of layer \"%s\" evenly; name up to %d of its "
                           "dimensions, each with a number",
                           layer->name, MOST_RETURN_CUTS);
        cut.parts = (int)min_int64(parts, INT_MAX);
        sharding->returns[sharding->return_count++] = cut;
    }
    sharding->gathering = GATHERING_RING;
    sharding->reduction = REDUCTION_SCATTER;
    return sharding_routes(sharding) ||
           FAIL_AT(reader->error, returns->place,
                   "all_to_all is empty; say how the tokens are cut, as { N = 8; }");
}

static bool read_sharding(struct entry_reader *reader, const struct entry *entry, const struct layer *layer,
                          struct sharding *sharding)
{
    const struct entry_fields *fields = &entry->fields;
    *sharding = sharding_whole();
    sharding->reduction = fields->reduction;
    sharding->gathering = fields->gathering;
    sharding->weights = fields->weights;
    sharding->activations = fields->activations;
    sharding->is_depth_first = fields->is_depth_first;
    return read_cuts(reader, entry, layer, sharding) &&
           (!fields->tiles || read_tiles(reader, fields->tiles, layer, sharding)) &&
           (!fields->returns || read_returns(reader, fields->returns, layer, sharding)) &&
           (!fields->ss || find_dimension(layer, fields->ss, setting_place(entry->setting, "ss"),
                                          &sharding->shared_dimension, reader->error)) &&
           (!fields->scatter ||
            find_dimension(layer, fields->scatter, setting_place(entry->setting, "scatter"),
                           &sharding->scatter_dimension, reader->error));
}

static bool check_sharding(struct entry_reader *reader, int layer, struct place place)
{
    const struct mapping *mapping = reader->mapping;
    const struct workload *workload = mapping_smallest_workload(mapping);
    if (sharding_check(workload, &workload->layers.items[layer], &mapping->layers[layer].sharding, place,
                       reader->error))
        return true;
    if (mapping->run_settings.microbatches > 1)
        error_add_subject(reader->error, (struct place){0}, "in a micro-batch of %" PRId64, workload->batch);
    return false;
}

static bool assign(struct entry_reader *reader, const struct entry *entry, int layer, struct place place)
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
    assignment->regathers = entry->fields.regathers;
    return read_sharding(reader, entry, nest, &assignment->sharding) &&
           check_sharding(reader, layer, entry->setting->place);
}

static bool refuse_layer(struct entry_reader *reader, const char *name, struct place place)
{
    const struct workload *workload = reader->mapping->workload;
    name_list known = {0};
    EACH (layer, workload->layers)
        PUSH(reader->arena, &known, layer->name);
    error_set_at(reader->error, place, "%s has no layer \"%s\"", workload->name, name);
    names_suggest(reader->error, name, known.items, known.count);
    return false;
}

static bool add_wildcard(struct entry_reader *reader, const struct entry *entry,
                         const struct setting *pattern)
{
    const int line = table_get_text(&reader->wildcard_lines, pattern->text);
    if (line != NONE)
        return FAIL_AT(reader->error, pattern->place, "\"%s\" has taken its layers on line %d; list it once",
                       pattern->text, line);
    table_put_text(&reader->wildcard_lines, reader->arena, pattern->text, pattern->place.line);
    PUSH(reader->arena, &reader->wildcards, (struct wildcard){pattern, *entry});
    return true;
}

/* A layer's own name wins over a reading as a range or a wildcard. */
static bool read_name(struct entry_reader *reader, const struct entry *entry, const struct setting *name)
{
    const struct workload *workload = reader->mapping->workload;
    if (name->type != SETTING_TEXT)
        return FAIL_AT(reader->error, name->place,
                       "name is not text; write a layer's name in quotes, or a list");
    if (workload_find_layer(workload, name->text) != NONE)
        return assign(reader, entry, workload_find_layer(workload, name->text), name->place);
    if (strchr(name->text, '*'))
        return add_wildcard(reader, entry, name);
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

bool check_streaming(const struct mapping *mapping, struct place place, struct error *error)
{
    if (mapping_trains(mapping))
        return FAIL_AT(
            error, place,
            "streamed weights cannot be trained; keep them resident, and save memory with zero = 3");
    return platform_backing_store(mapping->platform, 0) != NONE ||
           FAIL_AT(error, place,
                   "%s has no host or memory to stream weights from; give it one, or keep them resident",
                   mapping->platform->name);
}

static bool check_collectives(const struct entry_reader *reader, const struct setting *setting,
                              const struct entry_fields *fields)
{
    static const char *const decided[] = {"gather", "reduce", "scatter", "regather", "ss"};
    for (int k = 0; fields->returns && k < LENGTH(decided); k++)
        if (setting_find(setting, decided[k]))
            return FAIL_AT(reader->error, setting_place(setting, decided[k]),
                           "%s does not go with all_to_all; leave it out", decided[k]);
    if (fields->regathers && (fields->gathering != GATHERING_RING || !mapping_trains(reader->mapping)))
        return FAIL_AT(reader->error, setting_place(setting, "regather"),
                       "regather needs gather = \"ring\" and mode = \"training\"; add them, or leave it out");
    return !fields->scatter || fields->reduction == REDUCTION_SCATTER ||
           FAIL_AT(reader->error, setting_place(setting, "scatter"),
                   "scatter has no effect on an all-reduce; add reduce = \"reduce-scatter\"");
}

/* Refuses keys that would change nothing, or that the run settings or the platform rule out. */
static bool check_entry(const struct entry_reader *reader, const struct setting *setting,
                        const struct entry_fields *fields)
{
    const bool trains = mapping_trains(reader->mapping);
    if ((fields->tiles || fields->is_depth_first) && trains)
        return FAIL_AT(reader->error, setting_place(setting, fields->tiles ? "tiles" : "depth_first"),
                       "training keeps every activation, and so has no tiles; save memory with microbatches");
    if ((fields->recompute || fields->checkpoint) && !trains)
        return FAIL_AT(reader->error, setting->place, "only training recomputes; add mode = \"training\"");
    if (fields->checkpoint && !fields->recompute)
        return FAIL_AT(reader->error, setting_place(setting, "checkpoint"),
                       "checkpoint has no effect on a layer that is not recomputed; add recompute = true");
    const bool spills = fields->activations == ACTIVATIONS_SPILLED;
    if (spills && trains)
        return FAIL_AT(reader->error, setting_place(setting, "activations"),
                       "training cannot spill activations; save memory with recompute = true");
    if (spills && platform_backing_store(reader->mapping->platform, 0) == NONE)
        return FAIL_AT(reader->error, setting_place(setting, "activations"),
                       "%s has no host or memory to spill activations to; give it one, or keep them resident",
                       reader->mapping->platform->name);
    return fields->weights == WEIGHTS_RESIDENT ||
           check_streaming(reader->mapping, setting_place(setting, "weights"), reader->error);
}

bool entry_read(struct entry_reader *reader, const struct setting *setting, int set)
{
    struct entry entry = {
        setting, {.weights = reader->mapping->weights, .recompute = reader->recompute}, set};
    if (!keys_read(setting, entry_keys, &entry.fields, reader->arena, reader->error) ||
        !check_collectives(reader, setting, &entry.fields) || !check_entry(reader, setting, &entry.fields))
        return false;
    if (entry.fields.names->type != SETTING_LIST || entry.fields.names->children.count == 0)
        return read_name(reader, &entry, entry.fields.names);
    EACH (name, entry.fields.names->children)
        if (!read_name(reader, &entry, *name))
            return false;
    return true;
}

static bool apply_wildcard(struct entry_reader *reader, const struct wildcard *wildcard)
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
                              "\"%s\" matches no layer with MACs; compare it with the names of the layers",
                              wildcard->pattern->text);
}

bool entries_apply_wildcards(struct entry_reader *reader)
{
    EACH (wildcard, reader->wildcards)
        if (!apply_wildcard(reader, wildcard))
            return false;
    return true;
}
