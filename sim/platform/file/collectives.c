/* Reads a platform's `collectives`, which describes its library. Links are slowed to the achieved rate here,
 * before any route is found, so that transfers, collectives, estimates and bounds all see the same rate. */
#include <string.h>

#include "sim/platform/figures.h"
#include "sim/platform/file/sections.h"

enum { MOST_CLASSES = 64 };
#define LEAST_SHARE 0.001

static const char *const default_algorithms[] = {"nccl", "rings", "ring", "auto", NULL};

struct library_entry {
    struct library library;
    int algorithm; /* an index in default_algorithms */
    const struct setting *links;
};

static const struct key library_keys[] = {
    {"algorithm", KEY_CHOICE, offsetof(struct library_entry, algorithm), .choices = default_algorithms},
    {"launch", KEY_TIME, offsetof(struct library_entry, library.launch_s)},
    {"copy_bandwidth", KEY_RATE, offsetof(struct library_entry, library.copy_bytes_per_s)},
    {"links", KEY_GROUPS, offsetof(struct library_entry, links)},
    {0},
};

static const struct key class_keys[] = {
    {"class", KEY_TEXT, offsetof(struct class_costs, class_name), .required = true},
    {"efficiency", KEY_NUMBER, offsetof(struct class_costs, efficiency), .fallback = "1"},
    {"step", KEY_TIME, offsetof(struct class_costs, step_s)},
    {"ramp", KEY_TIME, offsetof(struct class_costs, ramp_s)},
    {"in_switch", KEY_NUMBER, offsetof(struct class_costs, in_switch)},
    {"trees", KEY_BOOL, offsetof(struct class_costs, has_trees)},
    {0},
};

static bool check_share(const struct setting *entry, const char *key, double share, struct error *error)
{
    return (share >= LEAST_SHARE && share <= 1) ||
           FAIL_AT(error, setting_place(entry, key), "%s is %g; write a share from %g to 1", key, share,
                   LEAST_SHARE);
}

static bool check_class(const struct platform_builder *builder, const struct setting *entry,
                        const char *class_name)
{
    const struct platform *platform = builder->platform;
    if (library_find_class(platform->library, class_name))
        return FAIL_AT(builder->error, entry->place, "the class \"%s\" is listed twice; keep one",
                       class_name);
    name_list known = {0};
    EACH (link, platform->links) {
        if (strcmp(link->class_name, class_name) == 0)
            return true;
        if (known.count == 0 || known.items[known.count - 1] != link->class_name)
            PUSH(builder->arena, &known, link->class_name);
    }
    error_set_at(builder->error, setting_place(entry, "class"), "no link has the class \"%s\"", class_name);
    names_suggest(builder->error, class_name, known.items, known.count);
    return false;
}

static bool add_class(struct platform_builder *builder, struct library *library, const struct setting *entry)
{
    struct error *error = builder->error;
    struct class_costs costs = {0};
    if (library->classes.count == MOST_CLASSES)
        return FAIL_AT(error, entry->place, "there are more than %d classes; list fewer", MOST_CLASSES);
    if (!figures_read(entry, &(struct key_target){class_keys, &costs}, 1, builder->arena, error) ||
        !check_class(builder, entry, costs.class_name) ||
        !check_share(entry, "efficiency", costs.efficiency, error) ||
        (costs.in_switch > 0 && !check_share(entry, "in_switch", costs.in_switch, error)))
        return false;
    PUSH(builder->arena, &library->classes, costs);
    return true;
}

bool library_read(struct platform_builder *builder, const struct setting *entry)
{
    struct library_entry *fields = NEW(builder->arena, struct library_entry);
    struct library *library = &fields->library;
    if (!figures_read(entry, &(struct key_target){library_keys, fields}, 1, builder->arena, builder->error))
        return false;
    library->algorithm = default_algorithms[fields->algorithm];
    builder->platform->library = library;
    for (int i = 0; fields->links && i < fields->links->children.count; i++)
        if (!add_class(builder, library, fields->links->children.items[i]))
            return false;
    EACH (link, builder->platform->links) {
        const double efficiency = library_class(library, link->class_name).efficiency;
        link->bytes_per_s *= efficiency;
        link->lost_share = 1 - efficiency;
    }
    return true;
}
