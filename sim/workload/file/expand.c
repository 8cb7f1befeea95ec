/* Expands a workload's blocks into an outline, in two passes. The first walks the layers, enters each use of
 * a block once for each repeat with its parameters filled in, and makes a symbol for every name. The second
 * resolves the names that each layer mentions to nodes. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "sim/workload/file/outline.h"
#include "sim/workload/file/parameters.h"
#include "sim/workload/file/symbols.h"
#include "sim/workload/workload.h"

/* Each name and mention is a step. The limit on steps also bounds blocks whose layers are all switched
 * off. */
enum {
    MOST_NESTING = 16,
    MOST_PARAMETERS = 100,
    MOST_STEPS = 10 * MOST_LAYERS,
    MOST_SETTINGS = 50 * MOST_LAYERS
};

typedef LIST(struct mention) mention_list;

struct references {
    mention_list from;
    struct mention shared; /* has no text if the layer has weights of its own */
};

struct expander {
    const struct setting *blocks;
    struct outline *outline;
    LIST(struct references) references; /* one for each node */
    struct symbols symbols;
    int layer_count;
    int64_t steps;
    int64_t settings; /* counts the settings of blocks, at each repeat */
    struct arena *arena;
    struct error *error;
};

struct scope {
    const char *prefix;
    const struct setting *parameters; /* NULL at the top level */
    int depth;
    struct mention previous; /* what the next layer reads unless it says otherwise */
};

/* An entry is an item of `layers`: a layer, or a use of a block. */
struct entry {
    const char *name;
    name_list from;
    bool when;
    const char *block;
    const char *share_weights;
    int64_t repeat; /* 0 where the key is absent */
    const struct setting *with, *first, *each;
};

struct block_definition {
    const struct setting *setting, *parameters, *layers;
    name_list inputs;
    const char *output;
};

static const struct key entry_keys[] = {
    {"name", KEY_TEXT, offsetof(struct entry, name), .required = true},
    {"from", KEY_NAMES, offsetof(struct entry, from)},
    {"when", KEY_BOOL, offsetof(struct entry, when)},
    {0},
};

static const struct key share_key = {"share_weights", KEY_TEXT, offsetof(struct entry, share_weights)};

static const struct key use_keys[] = {
    {"block", KEY_TEXT, offsetof(struct entry, block), .required = true},
    {"repeat", KEY_COUNT, offsetof(struct entry, repeat)},
    {"with", KEY_GROUP, offsetof(struct entry, with)},
    {"first", KEY_GROUP, offsetof(struct entry, first)},
    {"each", KEY_GROUP, offsetof(struct entry, each)},
    {0},
};

static const struct key block_keys[] = {
    {"layers", KEY_GROUPS, offsetof(struct block_definition, layers), .required = true},
    {"parameters", KEY_GROUP, offsetof(struct block_definition, parameters)},
    {"inputs", KEY_NAMES, offsetof(struct block_definition, inputs)},
    {"output", KEY_TEXT, offsetof(struct block_definition, output)},
    {0},
};

static bool expand_layers(struct expander *expander, const struct setting *layers, struct scope *scope);

static bool add_alias(struct expander *expander, const char *name, struct place place, struct mention target)
{
    expander->steps++;
    return symbols_define(&expander->symbols, (struct symbol){name, place, NONE, target});
}

static bool add_node(struct expander *expander, struct outline_node node, struct references references)
{
    int index = expander->outline->nodes.count;
    node.weight_owner = index;
    PUSH(expander->arena, &expander->outline->nodes, node);
    PUSH(expander->arena, &expander->references, references);
    struct symbol symbol = {node.name, setting_place(node.setting, "name"), index};
    return symbols_define(&expander->symbols, symbol);
}

static bool add_tensors(struct expander *expander, const struct setting *list, enum outline_kind kind)
{
    for (int i = 0; list && i < list->children.count; i++) {
        const struct setting *setting = list->children.items[i];
        struct entry entry = {0};
        if (!keys_read_one(setting, &entry_keys[0], &entry, expander->arena, expander->error) ||
            !add_node(expander, (struct outline_node){entry.name, kind, setting}, (struct references){0}))
            return false;
    }
    return true;
}

static bool report_unknown_block(const struct expander *expander, const char *name, struct place place)
{
    name_list known = {0};
    for (int i = 0; expander->blocks && i < expander->blocks->children.count; i++)
        PUSH(expander->arena, &known, expander->blocks->children.items[i]->name);
    error_set_at(expander->error, place, "no block is named \"%s\"", name);
    if (known.count == 0)
        error_append(expander->error, "; define it, as blocks = { %s = { layers = ( ... ); }; }", name);
    else
        names_suggest(expander->error, name, known.items, known.count);
    return false;
}

static bool read_block(const struct expander *expander, const char *name, struct place place,
                       struct block_definition *block)
{
    const struct setting *setting = expander->blocks ? setting_find(expander->blocks, name) : NULL;
    if (!setting)
        return report_unknown_block(expander, name, place);
    if (setting->type != SETTING_GROUP)
        return FAIL_AT(expander->error, setting->place,
                       "block \"%s\" is not a group; write %s = { layers = ( ... ); }", name, name);
    block->setting = setting;
    if (!keys_read(setting, block_keys, block, expander->arena, expander->error))
        return false;
    if (block->parameters && block->parameters->children.count > MOST_PARAMETERS)
        return FAIL_AT(expander->error, block->parameters->place,
                       "block \"%s\" has over %d parameters; split it", name, MOST_PARAMETERS);
    if (block->inputs.count == 0)
        PUSH(expander->arena, &block->inputs, "input");
    return true;
}

static bool set_all(const struct expander *expander, struct setting *parameters, const struct setting *values)
{
    for (int i = 0; values && i < values->children.count; i++) {
        const struct setting *value = values->children.items[i];
        if (!parameters_set(parameters, value, value, expander->arena, expander->error))
            return false;
    }
    return true;
}

static bool set_each(const struct expander *expander, struct setting *parameters, const struct entry *use,
                     int64_t repeat)
{
    int64_t repeats = use->repeat > 0 ? use->repeat : 1;
    for (int i = 0; use->each && i < use->each->children.count; i++) {
        const struct setting *values = use->each->children.items[i];
        if (values->type != SETTING_LIST || values->children.count != repeats)
            return FAIL_AT(expander->error, values->place,
                           "\"%s\" in `each` needs a value for every repeat; write a list of %" PRId64,
                           values->name, repeats);
        if (!parameters_set(parameters, values, values->children.items[repeat], expander->arena,
                            expander->error))
            return false;
    }
    return true;
}

static struct setting *repeat_parameters(const struct expander *expander,
                                         const struct block_definition *block, const struct entry *use,
                                         int64_t repeat)
{
    struct setting *parameters = parameters_copy(block->parameters, expander->arena);
    bool done = set_all(expander, parameters, use->with) && set_each(expander, parameters, use, repeat) &&
                (repeat > 0 || set_all(expander, parameters, use->first));
    return done ? parameters : NULL;
}

/* Expands one repeat of a block under `name`, which becomes an alias of its result. */
static bool expand_block(struct expander *expander, const struct block_definition *block, const char *name,
                         struct place place, mention_list inputs, struct scope scope)
{
    scope.prefix = arena_printf(expander->arena, "%s.", name);
    for (int i = 0; i < inputs.count; i++) {
        const char *input = arena_printf(expander->arena, "%s%s", scope.prefix, block->inputs.items[i]);
        if (!add_alias(expander, input, setting_place(block->setting, "inputs"), inputs.items[i]))
            return false;
    }
    scope.previous = inputs.items[0];
    if (!expand_layers(expander, block->layers, &scope))
        return false;
    if (block->output)
        scope.previous =
            (struct mention){scope.prefix, block->output, setting_place(block->setting, "output")};
    return add_alias(expander, name, place, scope.previous);
}

/* Returns the cost of filling in a setting's parameters, counted against MOST_SETTINGS. A formula is parsed
 * each time, and other text is searched for one. */
static int64_t count_settings(const struct setting *setting)
{
    enum { SEARCHED_BYTES = 64 };
    int64_t count = 1;
    if (setting->type == SETTING_TEXT)
        count += (int64_t)strlen(setting->text) / (strchr(setting->text, '$') ? 1 : SEARCHED_BYTES);
    EACH (child, setting->children)
        count += count_settings(*child);
    return count;
}

static bool check_size(const struct expander *expander, struct place place)
{
    if (expander->settings > MOST_SETTINGS)
        return FAIL_AT(expander->error, place,
                       "the blocks grow past the limit of %d settings; shorten them, or lower `repeat`",
                       MOST_SETTINGS);
    if (expander->layer_count <= MOST_LAYERS && expander->steps <= MOST_STEPS)
        return true;
    return FAIL_AT(
        expander->error, place,
        "the network grows past the limit of %d layers or %d connections; write fewer, or lower `repeat`",
        MOST_LAYERS, MOST_STEPS);
}

/* Expands a use of a block. Each repeat's first input is the result of the one before; other inputs stay. */
static bool expand_use(struct expander *expander, const struct setting *setting, const struct entry *use,
                       mention_list inputs, int depth)
{
    struct place place = setting_place(setting, "block");
    assert(inputs.count > 0);
    struct block_definition block = {0};
    if (!read_block(expander, use->block, place, &block))
        return false;
    if (depth == MOST_NESTING)
        return FAIL_AT(expander->error, place,
                       "blocks are nested more than %d deep at \"%s\"; a block may not contain itself",
                       MOST_NESTING, use->block);
    if (inputs.count != block.inputs.count)
        return FAIL_AT(expander->error, setting_place(setting, "from"),
                       "block \"%s\" takes %d, not %d, inputs; name in `from` what stands for %s", use->block,
                       block.inputs.count, inputs.count, names_join(block.inputs, ", ", expander->arena));
    const int64_t settings = count_settings(block.setting) + (use->with ? use->with->children.count : 0);
    for (int64_t i = 0; i == 0 || i < use->repeat; i++) {
        expander->settings += settings;
        const char *name =
            use->repeat > 0 ? arena_printf(expander->arena, "%s.%" PRId64, use->name, i) : use->name;
        struct scope scope = {.parameters = repeat_parameters(expander, &block, use, i), .depth = depth + 1};
        if (!scope.parameters || !expand_block(expander, &block, name, place, inputs, scope) ||
            !check_size(expander, setting_place(setting, "repeat")))
            return false;
        inputs.items[0] = (struct mention){"", name, place};
    }
    return use->repeat == 0 || add_alias(expander, use->name, place, inputs.items[0]);
}

/* Reads the keys that expansion needs. A layer's other keys are left to its operator. */
static bool read_entry(const struct expander *expander, const struct setting *setting, struct entry *entry)
{
    *entry = (struct entry){.when = true};
    if (setting_find(setting, "block")) {
        const struct key_target targets[] = {{entry_keys, entry}, {use_keys, entry}};
        return keys_read_several(setting, targets, LENGTH(targets), expander->arena, expander->error);
    }
    for (const struct key *key = entry_keys; key->name; key++)
        if (!keys_read_one(setting, key, entry, expander->arena, expander->error))
            return false;
    return keys_read_one(setting, &share_key, entry, expander->arena, expander->error);
}

static bool expand_entry(struct expander *expander, const struct setting *setting, struct scope *scope)
{
    struct entry entry;
    if (!read_entry(expander, setting, &entry))
        return false;
    struct references references = {
        .shared = {scope->prefix, entry.share_weights, setting_place(setting, "share_weights")}};
    EACH (text, entry.from)
        PUSH(expander->arena, &references.from,
             (struct mention){scope->prefix, *text, setting_place(setting, "from")});
    if (entry.from.count == 0 && setting_find(setting, "from"))
        return FAIL_AT(expander->error, setting_place(setting, "from"),
                       "`from` is empty; name an input, or leave it out to read the layer before");
    if (references.from.count == 0)
        PUSH(expander->arena, &references.from, scope->previous);
    assert(references.from.count > 0);
    expander->steps += references.from.count;

    entry.name = arena_printf(expander->arena, "%s%s", scope->prefix, entry.name);
    scope->previous = (struct mention){"", entry.name, setting->place};
    if (!entry.when)
        return add_alias(expander, entry.name, setting->place, references.from.items[0]);
    if (entry.block)
        return expand_use(expander, setting, &entry, references.from, scope->depth);
    expander->layer_count++;
    return add_node(expander, (struct outline_node){entry.name, OUTLINE_LAYER, setting}, references);
}

static bool expand_layers(struct expander *expander, const struct setting *layers, struct scope *scope)
{
    EACH (written, layers->children) {
        const struct setting *setting =
            scope->parameters ? parameters_fill(scope->parameters, *written, expander->arena, expander->error)
                              : *written;
        if (!setting || !expand_entry(expander, setting, scope) || !check_size(expander, setting->place))
            return false;
    }
    return true;
}

static bool resolve_layer(struct expander *expander, struct mention mention, int *node)
{
    if (!symbols_resolve(&expander->symbols, mention, node))
        return false;
    if (expander->outline->nodes.items[*node].kind != OUTLINE_LAYER)
        return FAIL_AT(expander->error, mention.place, "\"%s\" is an input or a weight; name a layer",
                       mention.text);
    return true;
}

static bool resolve_node(struct expander *expander, struct outline_node *node,
                         const struct references *references)
{
    EACH (mention, references->from) {
        int source = NONE;
        if (!symbols_resolve(&expander->symbols, *mention, &source))
            return false;
        PUSH(expander->arena, &node->from, source);
    }
    return !references->shared.text || resolve_layer(expander, references->shared, &node->weight_owner);
}

static bool resolve_all(struct expander *expander, const struct outline_source *source)
{
    struct outline *outline = expander->outline;
    for (int i = 0; i < expander->references.count; i++)
        if (!resolve_node(expander, &outline->nodes.items[i], &expander->references.items[i]))
            return false;
    int node = NONE;
    EACH (symbol, expander->symbols.all) /* a misspelling is an error even where nothing reads it */
        if (symbol->node == NONE && !symbols_resolve(&expander->symbols, symbol->target, &node))
            return false;
    EACH (name, source->outputs) {
        if (!resolve_layer(expander, (struct mention){"", *name, source->outputs_place}, &node))
            return false;
        PUSH(expander->arena, &outline->outputs, node);
    }
    return true;
}

bool outline_expand(const struct outline_source *source, struct outline *outline, struct arena *arena,
                    struct error *error)
{
    *outline = (struct outline){0};
    struct expander expander = {.blocks = source->blocks,
                                .outline = outline,
                                .symbols = {.arena = arena, .error = error},
                                .arena = arena,
                                .error = error};
    if (!add_tensors(&expander, source->inputs, OUTLINE_INPUT) ||
        !add_tensors(&expander, source->weights, OUTLINE_WEIGHT))
        return false;
    struct scope top = {.prefix = "", .previous = {"", outline->nodes.items[0].name, source->inputs->place}};
    return expand_layers(&expander, source->layers, &top) && resolve_all(&expander, source);
}
