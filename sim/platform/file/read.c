/* Reads a platform section by section. The order is fixed, whatever the file's: accelerators get the first
 * indices, and links and routes may name the switches that fabrics make. */
#include <math.h>

#include "sim/io/file.h"
#include "sim/platform/designs/model.h"
#include "sim/platform/file/built.h"
#include "sim/platform/file/override.h"
#include "sim/platform/file/sections.h"
#include "sim/platform/routing/router.h"

struct sections {
    const char *name;
    const struct setting *designs, *accelerators, *switches, *memories, *host, *templates, *fabrics, *links,
        *collectives, *routes, *built, *stack;
    integer_list dimensions;
    bool has_multicast;
};

static const struct key platform_keys[] = {
    {"name", KEY_TEXT, offsetof(struct sections, name)},
    {"designs", KEY_GROUPS, offsetof(struct sections, designs), .required = true},
    {"accelerators", KEY_GROUPS, offsetof(struct sections, accelerators), .required = true},
    {"switches", KEY_ANY, offsetof(struct sections, switches)},
    {"memories", KEY_ANY, offsetof(struct sections, memories)},
    {"host", KEY_ANY, offsetof(struct sections, host)},
    {"templates", KEY_GROUPS, offsetof(struct sections, templates)},
    {"fabrics", KEY_GROUPS, offsetof(struct sections, fabrics)},
    {"links", KEY_GROUPS, offsetof(struct sections, links)},
    {"collectives", KEY_GROUP, offsetof(struct sections, collectives)},
    {"stack", KEY_ANY, offsetof(struct sections, stack)},
    {"routes", KEY_GROUPS, offsetof(struct sections, routes)},
    {"built", KEY_GROUPS, offsetof(struct sections, built)},
    {"multicast", KEY_BOOL, offsetof(struct sections, has_multicast)},
    {"dimensions", KEY_INTEGERS, offsetof(struct sections, dimensions)},
    {0},
};

bool section_read(struct platform_builder *builder, const struct setting *section, entry_reader *read_entry)
{
    if (!section)
        return true;
    if (section->type != SETTING_LIST)
        return read_entry(builder, section);
    for (int i = 0; i < section->children.count; i++)
        if (!read_entry(builder, section->children.items[i]))
            return false;
    return true;
}

static bool add_design(struct platform_builder *builder, const struct setting *entry)
{
    struct platform *platform = builder->platform;
    struct design design;
    if (!design_read(entry, &design, &platform->notes, builder->arena, builder->error))
        return false;
    if (platform_find_design(platform, design.name) != NONE)
        return FAIL_AT(builder->error, entry->place, "two designs are called \"%s\"; give each its own name",
                       design.name);
    PUSH(builder->arena, &platform->designs, design);
    return true;
}

static bool check_filled(const struct setting *section, const char *name, struct error *error)
{
    return section->children.count > 0 ||
           FAIL_AT(error, section->place, "%s is empty; list at least one", name);
}

/* An override has no line, and is blamed before the file. */
static bool check_some_accelerator(const struct platform_builder *builder, const struct setting *section)
{
    struct place place = section->place;
    EACH (entry, section->children)
        if (setting_place(*entry, "count").line == 0)
            place = setting_place(*entry, "count");
    return builder->platform->accelerator_count > 0 ||
           FAIL_AT(builder->error, place, "the platform has no accelerator; make a count 1 or more");
}

static bool build(struct platform_builder *builder, const struct sections *sections)
{
    if (!check_filled(sections->designs, "designs", builder->error) ||
        !check_filled(sections->accelerators, "accelerators", builder->error) ||
        !builder_check_design_count(sections->designs->children.count, sections->designs->place,
                                    builder->error) ||
        !section_read(builder, sections->designs, add_design) ||
        !section_read(builder, sections->accelerators, accelerators_read) ||
        !check_some_accelerator(builder, sections->accelerators) ||
        !section_read(builder, sections->switches, switches_read) ||
        !section_read(builder, sections->memories, memories_read) ||
        !section_read(builder, sections->host, host_read) ||
        !section_read(builder, sections->templates, template_read) ||
        !section_read(builder, sections->fabrics, fabric_read) ||
        !section_read(builder, sections->memories, memory_ports_read) ||
        !section_read(builder, sections->links, links_read) || !links_reattach(builder) ||
        (sections->collectives && !library_read(builder, sections->collectives)))
        return false;
    const struct topology *topology = topology_create(builder->platform, builder->arena);
    builder->platform->router = router_create(topology, builder->arena);
    return topology_check_reach(topology, builder->error) &&
           section_read(builder, sections->routes, stated_route_read);
}

/* The last dimension takes up a change of the accelerators' count. */
static bool read_dimensions(const struct platform_builder *builder, integer_list sizes, struct place place)
{
    enum { MOST_DIMENSIONS = 32 };
    struct platform *platform = builder->platform;
    int left = platform->accelerator_count;
    for (int d = 0; d < sizes.count; d++) {
        if (sizes.items[d] < 1 || d == MOST_DIMENSIONS || (d + 1 < sizes.count && left % sizes.items[d] != 0))
            return FAIL_AT(
                builder->error, place,
                "these dimensions make no grid of %d accelerators; write up to %d sizes with that product",
                platform->accelerator_count, MOST_DIMENSIONS);
        const int size = d + 1 < sizes.count ? (int)sizes.items[d] : left;
        PUSH(builder->arena, &platform->dimensions, size);
        left /= size;
    }
    return true;
}

/* Energy is reported as soon as any part states what it draws, and the others then count as nothing. */
static void note_unstated_power(struct platform *platform, struct arena *arena)
{
    enum { MOST_PATTERNS = 4 };
    name_list names = {0};
    for (const struct node *node = platform->nodes.items;
         node < platform->nodes.items + platform->accelerator_count; node++) {
        bool lacks_power = false;
        EACH (design, node->designs)
            lacks_power = lacks_power || !design_states_energy(&platform->designs.items[*design]);
        if (lacks_power)
            PUSH(arena, &names, node->name);
    }
    if (!platform_states_energy(platform) || names.count == 0)
        return;
    name_list patterns = names_compress(names, arena);
    const bool has_more = patterns.count > MOST_PATTERNS;
    patterns.count = has_more ? MOST_PATTERNS : patterns.count;
    notes_add(&platform->notes, arena, "A design of %s%s states no power, and counts as 0 W in the energy.",
              names_join(patterns, ", ", arena), has_more ? " and more" : "");
}

struct platform *platform_from_settings(const struct setting *root, name_list overrides, struct arena *arena,
                                        struct error *error)
{
    struct sections sections = {0};
    root = overrides_apply(root, overrides, arena, error);
    if (!root || !keys_read(root, platform_keys, &sections, arena, error))
        return NULL;
    struct platform *platform = NEW(arena, struct platform);
    platform->file = root->place.file ? root->place.file : "platform";
    platform->name = sections.name ? sections.name : file_stem(platform->file, arena);
    platform->host = NONE;
    platform->has_multicast = sections.has_multicast;
    platform->stack = stack_none();
    platform->named_stack = stack_read(root, arena, error);
    struct platform_builder builder = {.platform = platform, .arena = arena, .error = error};
    if (!platform->named_stack || !build(&builder, &sections) ||
        !read_dimensions(&builder, sections.dimensions, setting_place(root, "dimensions")))
        return NULL;
    platform = sections.built ? built_read(sections.built, platform, arena, error) : platform;
    if (platform)
        note_unstated_power(platform, arena);
    return platform;
}
