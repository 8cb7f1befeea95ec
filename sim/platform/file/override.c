/* Applies overrides by editing the settings before they are read. A few targets address each entry of the
 * file: a link's class, an accelerator's name. Where several sections share a target, the key tells them
 * apart, and where they share the key too, the first section takes it.
 *
 * A fabric whose `kind` is overridden accepts the keys of every kind, and keeps those of the kind that it
 * ends up with. So one command can sweep a ring, a torus with its shape, and a switch with its cost.
 *
 * A changed `count` sets the keys by which the rest of the file follows it: `slots` on its entry, and
 * `follows_count` on the grids whose shape is the file's. So the edited settings can be saved as a file. */
#include "sim/platform/file/override.h"

#include <string.h>

#include "sim/base/number.h"
#include "sim/platform/fabrics/fabric.h"

static const char library_name[] = "collectives";

struct section;

struct override {
    const char *target, *key, *value;
    struct place place;
    struct arena *arena;
    setting_list *changed_fabrics;  /* the fabrics whose kind has been overridden */
    const struct section *taken_by; /* NULL until the override is applied */
    name_list known_targets;        /* the targets and keys seen, for suggestions */
    name_list known_keys;
};

/* The targets that address one entry. Either may be NULL. */
struct targets {
    const char *names[2];
};

/* A kind of entry that overrides can edit. */
struct section {
    const char *lists[3]; /* the keys of the file under which such entries stand */
    struct targets (*targets)(const struct setting *entry, struct arena *arena);
    /* If this is NULL, the section takes any key that no earlier one took, and the entry's reader checks
     * it. */
    const char *const *keys;
    /* Optional. Returns the further keys that this entry takes. */
    name_list (*further_keys)(const struct setting *entry, const struct override *override);
    void (*after_edit)(struct setting *entry, const struct override *override); /* optional */
    const char *target_for_all; /* optional: addresses every entry of the section */
    bool has_bare_names;        /* an entry may be written as its name alone */
};

static const char *text_of(const struct setting *entry, const char *key)
{
    const struct setting *setting = setting_find(entry, key);
    return setting && setting->type == SETTING_TEXT ? setting->text : NULL;
}

static struct targets link_targets(const struct setting *entry, struct arena *arena)
{
    (void)arena;
    const char *class_name = text_of(entry, "class");
    return (struct targets){{class_name ? class_name : DEFAULT_LINK_CLASS}};
}

/* A memory has links of its own only if it has ports. Their class is its name, unless it states one. */
static struct targets wired_targets(const struct setting *entry, struct arena *arena)
{
    if (setting_find(entry, "ports") && !text_of(entry, "class"))
        return (struct targets){{text_of(entry, "name")}};
    const bool has_links =
        setting_find(entry, "ports") || setting_find(entry, "ends") || setting_find(entry, "over");
    return has_links ? link_targets(entry, arena) : (struct targets){0};
}

static struct targets design_targets(const struct setting *entry, struct arena *arena)
{
    (void)arena;
    return (struct targets){{text_of(entry, "name")}};
}

static struct targets node_targets(const struct setting *entry, struct arena *arena)
{
    const char *name = text_of(entry, "name");
    return (struct targets){{name, name ? pattern_prefix(name, arena) : NULL}};
}

static struct targets fabric_targets(const struct setting *entry, struct arena *arena)
{
    return (struct targets){{text_of(entry, "name"), link_targets(entry, arena).names[0]}};
}

static struct targets library_class_targets(const struct setting *entry, struct arena *arena)
{
    return (struct targets){
        {arena_printf(arena, "%s.%s", library_name, link_targets(entry, arena).names[0])}};
}

static name_list keys_of_kind(const struct setting *fabric, const struct override *override)
{
    EACH (changed, *override->changed_fabrics)
        if (*changed == fabric)
            return fabric_kind_keys(NULL, override->arena);
    return fabric_kind_keys(text_of(fabric, "kind"), override->arena);
}

static void note_change_of_kind(struct setting *fabric, const struct override *override)
{
    if (strcmp(override->key, "kind") == 0)
        PUSH(override->arena, override->changed_fabrics, fabric);
}

static const char *const link_keys[] = {"bandwidth",     "latency", "window",         "duplex", "cost",
                                        "cost_per_gbps", "power",   "energy_per_bit", NULL};
static const char *const fabric_keys[] = {"kind", NULL}; /* keys_of_kind gives the others */
static const char *const switch_keys[] = {"cost", NULL};
static const char *const memory_keys[] = {"capacity", "port_bandwidth", NULL};
static const char *const accelerator_keys[] = {"memory", "count", "design", "forwards", NULL};

static const struct section sections[] = {
    {{"fabrics", "links", "memories"}, wired_targets, link_keys},
    {{"fabrics"}, fabric_targets, fabric_keys, keys_of_kind, note_change_of_kind},
    {{"switches"}, node_targets, switch_keys, .target_for_all = "switches", .has_bare_names = true},
    {{"memories"}, node_targets, memory_keys, .target_for_all = "memories", .has_bare_names = true},
    {{"accelerators"}, node_targets, accelerator_keys, .target_for_all = "accelerators"},
    {{"designs"}, design_targets},
};

/* Adds `candidate` to the names `known` for suggestions. Returns whether it is the one `wanted`. */
static bool note_and_match(name_list *known, const char *candidate, const char *wanted, struct arena *arena)
{
    enum { MOST_NOTED = 1000 }; /* keeps the search for repeats short in a file of many entries */
    if (known->count < MOST_NOTED && !names_contain(*known, candidate))
        PUSH(arena, known, candidate);
    return strcmp(candidate, wanted) == 0;
}

static bool takes_key(const struct section *section, const struct setting *entry, struct override *override)
{
    if (!section->keys)
        return !override->taken_by;
    if (override->taken_by && override->taken_by != section)
        return false;
    name_list keys = section->further_keys ? section->further_keys(entry, override) : (name_list){0};
    for (const char *const *key = section->keys; *key; key++)
        PUSH(override->arena, &keys, *key);
    bool found = false;
    EACH (key, keys)
        if (strcmp(*key, "name") != 0)
            found |= note_and_match(&override->known_keys, *key, override->key, override->arena);
    return found;
}

/* A switch or a memory may be written as its name alone, which leaves nowhere to put a key. */
static void make_group_of_name(struct setting *entry, struct arena *arena)
{
    const char *name = entry->text;
    *entry = (struct setting){.name = entry->name, .type = SETTING_GROUP, .place = entry->place};
    setting_add_text(entry, "name", name, arena);
}

static void edit_entry(const struct section *section, struct setting *entry, struct override *override)
{
    if (section->has_bare_names && entry->type == SETTING_TEXT)
        make_group_of_name(entry, override->arena);
    if (entry->type != SETTING_GROUP)
        return;
    const struct targets own = section->targets(entry, override->arena);
    const char *const targets[] = {own.names[0], own.names[1], section->target_for_all};
    bool addressed = false;
    for (int i = 0; i < LENGTH(targets); i++)
        if (targets[i])
            addressed |=
                note_and_match(&override->known_targets, targets[i], override->target, override->arena);
    if (!addressed || !takes_key(section, entry, override))
        return;
    /* Setting `design` on an entry that offers several `designs` replaces that list. */
    bool ends_choice = strcmp(override->key, "design") == 0 && setting_find(entry, "designs");
    setting_add_typed(entry, ends_choice ? "designs" : override->key, override->value, override->place,
                      override->arena);
    override->taken_by = section;
    if (section->after_edit)
        section->after_edit(entry, override);
}

/* Edits the entries under the key `list` of `group`. */
static void edit_list(const struct section *section, const struct setting *group, const char *list,
                      struct override *override)
{
    const setting_list entries = setting_items(setting_find(group, list), override->arena);
    EACH (entry, entries)
        edit_entry(section, *entry, override);
}

static void edit_section(const struct section *section, struct setting *root, struct override *override)
{
    const setting_list templates = setting_items(setting_find(root, "templates"), override->arena);
    for (int i = 0; i < LENGTH(section->lists) && section->lists[i]; i++) {
        edit_list(section, root, section->lists[i], override);
        EACH (template, templates)
            edit_list(section, *template, section->lists[i], override);
    }
}

/* The target "collectives" addresses the library, and creates it. "collectives.CLASS" addresses a class. */
static void edit_library(struct setting *root, struct override *override)
{
    static const struct section classes = {.targets = library_class_targets};
    struct setting *library = setting_find(root, library_name);
    if (override->taken_by || (library && library->type != SETTING_GROUP))
        return;
    if (strcmp(override->target, library_name) == 0) {
        library = library ? library : setting_add(root, library_name, SETTING_GROUP, override->arena);
        setting_add_typed(library, override->key, override->value, override->place, override->arena);
        override->taken_by = &classes;
    } else if (library) {
        edit_list(&classes, library, "links", override);
    }
}

/* The target "stack" addresses the stack, and creates it. */
static bool edit_stack(struct setting *root, struct override *override, struct error *error)
{
    static const struct section whole_stack = {0};
    struct setting *stack = setting_find(root, "stack");
    if (override->taken_by || strcmp(override->target, "stack") != 0 ||
        (stack && stack->type != SETTING_GROUP))
        return true;
    if (stack_key_shapes_workload(override->key))
        return FAIL_AT(error, override->place,
                       "%s changes the workload's layers; change it in a copy of the stack's file",
                       override->key);
    stack = stack ? stack : setting_add(root, "stack", SETTING_GROUP, override->arena);
    setting_add_typed(stack, override->key, override->value, override->place, override->arena);
    override->taken_by = &whole_stack;
    return true;
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t", text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* A target may hold dots and a key cannot, so the last dot before the "=" divides them. */
static bool parse_override(const char *text, struct override *override, struct error *error)
{
    char *target = arena_text(override->arena, text);
    char *equals = strchr(target, '=');
    char *dot = equals ? memrchr(target, '.', (size_t)(equals - target)) : NULL;
    if (!dot || dot == target || dot + 1 == equals || equals[1] == '\0')
        return FAIL_AT(error, override->place,
                       "this is not an override; write TARGET.KEY=VALUE, as in link.bandwidth=8Gbps");
    *dot = *equals = '\0';
    override->target = trimmed(target);
    override->key = trimmed(dot + 1);
    override->value = trimmed(equals + 1);
    if (strcmp(override->key, "name") == 0)
        return FAIL_AT(error, override->place, "a name cannot be overridden; change it in the file");
    return true;
}

static bool apply_override(struct setting *root, struct override *override, struct error *error)
{
    for (int i = 0; i < LENGTH(sections); i++)
        edit_section(&sections[i], root, override);
    edit_library(root, override);
    if (!edit_stack(root, override, error))
        return false;
    if (override->taken_by)
        return true;
    if (override->known_keys.count > 0) {
        error_set_at(error, override->place, "\"%s\" has no key \"%s\" to set", override->target,
                     override->key);
        names_suggest(error, override->key, override->known_keys.items, override->known_keys.count);
        return false;
    }
    error_set_at(error, override->place, "no link class, design or entry of accelerators is called \"%s\"",
                 override->target);
    names_suggest(error, override->target, override->known_targets.items, override->known_targets.count);
    return false;
}

static void drop_other_kinds_keys(struct setting *fabric, struct arena *arena)
{
    const name_list all = fabric_kind_keys(NULL, arena);
    const name_list own = fabric_kind_keys(text_of(fabric, "kind"), arena);
    int kept = 0;
    EACH (child, fabric->children)
        if (!names_contain(all, (*child)->name) || names_contain(own, (*child)->name))
            fabric->children.items[kept++] = *child;
    fabric->children.count = kept;
}

static int64_t count_of(const struct setting *entry)
{
    const struct setting *count = setting_find(entry, "count");
    return count && count->type == SETTING_INTEGER ? count->integer : 0;
}

static void follow_counts(struct setting *root, const struct setting *original, struct arena *arena)
{
    const setting_list before = setting_items(setting_find(original, "accelerators"), arena);
    const setting_list after = setting_items(setting_find(root, "accelerators"), arena);
    bool has_changed = false;
    for (int i = 0; i < after.count; i++) {
        struct setting *entry = after.items[i];
        has_changed |= count_of(entry) != count_of(before.items[i]);
        if (count_of(before.items[i]) > max_int64(count_of(entry), 0) && !setting_find(entry, "slots"))
            setting_add_integer(entry, "slots", count_of(before.items[i]), arena);
    }
    const setting_list fabrics = setting_items(setting_find(root, "fabrics"), arena);
    EACH (fabric, fabrics) {
        const struct setting *shape = setting_find(*fabric, "shape");
        const bool is_files_shape = shape && shape->place.line > 0; /* an override has no line */
        if (has_changed && is_files_shape && !setting_find(*fabric, "follows_count"))
            setting_add_bool(*fabric, "follows_count", true, arena);
    }
}

const struct setting *overrides_apply(const struct setting *root, name_list overrides, struct arena *arena,
                                      struct error *error)
{
    if (overrides.count == 0)
        return root;
    struct setting *copy = setting_add_copy(NULL, NULL, root, arena);
    setting_list changed_fabrics = {0};
    for (int pass = 0; pass < 2; pass++) {
        EACH (text, overrides) {
            struct override override = {.place = {.file = arena_printf(arena, OPTION("set") " %s", *text)},
                                        .arena = arena,
                                        .changed_fabrics = &changed_fabrics};
            if (!parse_override(*text, &override, error))
                return NULL;
            const bool goes_first = strcmp(override.key, "kind") == 0;
            if (goes_first == (pass == 0) && !apply_override(copy, &override, error))
                return NULL;
        }
    }
    EACH (fabric, changed_fabrics)
        drop_other_kinds_keys(*fabric, arena);
    follow_counts(copy, root, arena);
    return copy;
}
