/* Each pair of a set-up and a reference is one variant of a published figure. */
#include "study/experiment/published.h"

#include <math.h>

const char *const verdict_names[] = {"reproduced", "within the range", "not reproduced", "not measured"};

enum { MOST_ENTRIES = 32 };

/* An entry of `published` or of `setups`, before its names are looked up. */
struct entry_keys {
    struct published published;
    const char *name;
    const struct setting *list; /* of references, or of groups */
};

#define AT(field) offsetof(struct entry_keys, field)

static const struct key published_keys[] = {
    {"value", KEY_NUMBER, AT(published.value), .required = true},
    {"statistic", KEY_CHOICE, AT(published.statistic), .choices = statistic_names},
    {"source", KEY_TEXT, AT(published.source), .required = true},
    {"against", KEY_ANY, AT(list)},
    {0},
};

static const struct key setup_keys[] = {
    {"name", KEY_TEXT, AT(name), .required = true},
    {"groups", KEY_ANY, AT(list), .required = true},
    {0},
};

/* The names are taken as they are, since one such as "links [a]" holds no range. */
static bool find_names(const struct setting *list, name_list known, const char *kind, int_list *found,
                       struct arena *arena, struct error *error)
{
    if (!list)
        return true;
    const setting_list items = setting_items(setting_add_copy(NULL, NULL, list, arena), arena);
    if (items.count == 0)
        return FAIL_AT(error, list->place, "%s is empty; name a %s", list->name, kind);
    EACH (item, items) {
        if ((*item)->type != SETTING_TEXT || found->count == known.count)
            return FAIL_AT(error, list->place, "%s is no list of %ss; write names in quotes, each once",
                           list->name, kind);
        PUSH(arena, found, names_find(known, (*item)->text, kind, list->place, error));
        if (found->items[found->count - 1] == NONE)
            return false;
    }
    return true;
}

static bool add_published(const struct setting *entry, struct experiment *experiment, struct arena *arena,
                          struct error *error)
{
    struct entry_keys keys = {0};
    name_list references = {0};
    for (int i = 0; i < experiment->reference_count; i++)
        PUSH(arena, &references, experiment->contenders.items[i].name);
    if (!keys_read(entry, published_keys, &keys, arena, error) ||
        !find_names(keys.list, references, "reference", &keys.published.references, arena, error))
        return false;
    if (experiment->measure == MEASURE_REDUCTION && keys.published.value >= 1)
        return FAIL_AT(error, setting_place(entry, "value"),
                       "a reduction is below 1; write a fraction, as 0.25 for 25%%");
    if (keys.published.references.count == 0)
        PUSH(arena, &keys.published.references, 0);
    PUSH(arena, &experiment->published, keys.published);
    return true;
}

static bool add_setup(const struct setting *entry, struct experiment *experiment, struct arena *arena,
                      struct error *error)
{
    struct entry_keys keys = {0};
    int_list groups = {0};
    if (experiment->setups.count == MOST_ENTRIES)
        return FAIL_AT(error, entry->place, "too many setups; write at most %d", MOST_ENTRIES);
    if (!keys_read(entry, setup_keys, &keys, arena, error) ||
        !find_names(keys.list, experiment->groups, "group", &groups, arena, error))
        return false;
    PUSH(arena, &experiment->setups, (struct experiment_setup){keys.name, groups});
    return true;
}

bool published_read(const struct setting *published, const struct setting *setups,
                    struct experiment *experiment, struct arena *arena, struct error *error)
{
    for (int i = 0; published && i < published->children.count; i++)
        if (!add_published(published->children.items[i], experiment, arena, error))
            return false;
    for (int i = 0; setups && i < setups->children.count; i++)
        if (!add_setup(setups->children.items[i], experiment, arena, error))
            return false;
    if (experiment->setups.count == 0)
        PUSH(arena, &experiment->setups, (struct experiment_setup){""});
    return true;
}

static struct variant variant_of(const struct experiment_result *result, const struct experiment_setup *setup,
                                 int reference, enum statistic statistic, struct arena *arena)
{
    const struct spread spread =
        measure_over(result, setup->groups, result->experiment->reference_count, reference, arena);
    return (struct variant){setup->name, spread.values, spread.statistics[statistic]};
}

struct reproduction reproduction_of(const struct experiment_result *result, const struct published *published,
                                    struct arena *arena)
{
    const double tolerance = 0.1;
    const struct experiment *experiment = result->experiment;
    struct reproduction reproduction = {published, .least = NAN, .most = NAN};
    EACH (setup, experiment->setups) {
        EACH (reference, published->references) {
            struct variant variant = variant_of(result, setup, *reference, published->statistic, arena);
            if (published->references.count > 1 || !*setup->name)
                variant.name = arena_printf(arena, "%s%sagainst %s", setup->name, *setup->name ? ", " : "",
                                            experiment->contenders.items[*reference].name);
            PUSH(arena, &reproduction.variants, variant);
            reproduction.least = fmin(reproduction.least, variant.value);
            reproduction.most = fmax(reproduction.most, variant.value);
        }
    }
    const double value = published->value;
    const double ours = reproduction.variants.items ? reproduction.variants.items[0].value : NAN;
    if (fabs(ours - value) <= tolerance * value)
        reproduction.verdict = VERDICT_REPRODUCED;
    else if (reproduction.least <= value && value <= reproduction.most)
        reproduction.verdict = VERDICT_WITHIN_RANGE;
    else
        reproduction.verdict = isnan(ours) ? VERDICT_NOT_MEASURED : VERDICT_NOT_REPRODUCED;
    return reproduction;
}
