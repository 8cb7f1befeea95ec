/* An entry may stand for very many links, so the entries are put in order of time before they are spread
 * out. */
#include "study/scenario/slowdowns.h"

#include <stdlib.h>
#include <string.h>

#include "sim/io/keys.h"
#include "sim/io/quantity.h"
#include "sim/tasks/graph.h"
#include "study/problem.h"

enum { MOST_ENTRIES = 10000, MOST_SLOWED = 1 << 21 };

/* A speed may change by up to this factor, either way. */
static const double widest_factor = 1e6;

struct slowdown_fields {
    name_list ends, accelerators;
    const char *class_name;
    struct slowdown slowdown;
};

static const struct key slowdown_keys[] = {
    {"link", KEY_NAMES, offsetof(struct slowdown_fields, ends)},
    {"class", KEY_TEXT, offsetof(struct slowdown_fields, class_name)},
    {"accelerator", KEY_NAMES, offsetof(struct slowdown_fields, accelerators)},
    {"factor", KEY_NUMBER, offsetof(struct slowdown_fields, slowdown.factor), .required = true},
    {"at", KEY_TIME, offsetof(struct slowdown_fields, slowdown.at_s)},
    {0},
};

struct entry {
    double at_s;
    int number;
};

struct reader {
    const struct platform *platform;
    slowdown_list *slowdowns;
    struct arena *arena, scratch;
    struct error *error;
};

static void add_slowdown(struct reader *reader, struct slowdown slowdown, int link, int accelerator)
{
    slowdown.link = link;
    slowdown.accelerator = accelerator;
    PUSH(reader->arena, reader->slowdowns, slowdown);
}

static bool slow_links(struct reader *reader, const struct setting *entry,
                       const struct slowdown_fields *fields)
{
    const struct platform *platform = reader->platform;
    int ends[2] = {NONE, NONE};
    if (!fields->class_name && fields->ends.count != 2)
        return FAIL_AT(reader->error, setting_place(entry, "link"),
                       "a link has two ends; write link = [\"a\", \"b\"]");
    for (int e = 0; !fields->class_name && e < 2; e++)
        if (!locate_node(reader->platform, fields->ends.items[e], setting_place(entry, "link"), &ends[e],
                         reader->error))
            return false;
    const int count_before = reader->slowdowns->count;
    for (int l = 0; l < platform->links.count; l++) {
        const struct link *link = &platform->links.items[l];
        const bool joins = (link->ends[0] == ends[0] && link->ends[1] == ends[1]) ||
                           (link->ends[0] == ends[1] && link->ends[1] == ends[0]);
        if (fields->class_name ? strcmp(link->class_name, fields->class_name) == 0 : joins)
            add_slowdown(reader, fields->slowdown, l, NONE);
    }
    return reader->slowdowns->count > count_before ||
           FAIL_AT(reader->error, entry->place, "%s has no such link; describing the platform lists them",
                   platform->name);
}

static bool read_slowdown(struct reader *reader, const struct setting *entry)
{
    struct slowdown_fields fields = {0};
    if (!keys_read(entry, slowdown_keys, &fields, &reader->scratch, reader->error))
        return false;
    if ((fields.ends.count > 0) + (fields.class_name != NULL) + (fields.accelerators.count > 0) != 1)
        return FAIL_AT(reader->error, entry->place,
                       "a slowdown slows one thing; write one of link, class and accelerator");
    if (fields.slowdown.factor < 1 / widest_factor || fields.slowdown.factor > widest_factor)
        return FAIL_AT(reader->error, setting_place(entry, "factor"),
                       "factor is the share of its speed that is left; write from %g to %g, as 0.5",
                       1 / widest_factor, widest_factor);
    if (fields.slowdown.at_s > LONGEST_TASK_S)
        return FAIL_AT(reader->error, setting_place(entry, "at"), "this is too late; write at most %g s",
                       LONGEST_TASK_S);
    EACH (name, fields.accelerators) {
        int node = NONE;
        if (!locate_node(reader->platform, *name, setting_place(entry, "accelerator"), &node, reader->error))
            return false;
        if (node >= reader->platform->accelerator_count)
            return FAIL_AT(reader->error, setting_place(entry, "accelerator"),
                           "\"%s\" does not compute; slow its links", *name);
        add_slowdown(reader, fields.slowdown, NONE, node);
    }
    return fields.accelerators.count > 0 || slow_links(reader, entry, &fields);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->at_s != b->at_s)
        return a->at_s < b->at_s ? -1 : 1;
    return a->number - b->number;
}

static bool read_in_order(struct reader *reader, const struct setting *list, const struct entry *entries)
{
    for (const struct entry *entry = entries; entry < entries + list->children.count; entry++) {
        const struct setting *group = list->children.items[entry->number];
        arena_clear(&reader->scratch);
        if (!read_slowdown(reader, group))
            return false;
        if (reader->slowdowns->count > MOST_SLOWED)
            return FAIL_AT(reader->error, group->place,
                           "the slowdowns change over %s speeds in all; write fewer, or slow fewer links",
                           count_text(MOST_SLOWED).text);
    }
    return true;
}

bool slowdowns_read(const struct setting *list, const struct platform *platform, slowdown_list *slowdowns,
                    struct arena *arena, struct error *error)
{
    static const struct key time_key = {"at", KEY_TIME, offsetof(struct entry, at_s)};
    const int count = list->children.count;
    if (count > MOST_ENTRIES)
        return FAIL_AT(error, list->children.items[MOST_ENTRIES]->place,
                       "too many slowdowns; write at most %s", count_text(MOST_ENTRIES).text);
    struct entry *entries = NEW_ARRAY(arena, struct entry, count);
    for (int e = 0; e < count; e++) {
        entries[e].number = e;
        if (!keys_read_one(list->children.items[e], &time_key, &entries[e], arena, error))
            return false;
    }
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);

    struct reader reader = {platform, slowdowns, arena, .error = error};
    const bool is_read = read_in_order(&reader, list, entries);
    arena_free(&reader.scratch);
    return is_read;
}
