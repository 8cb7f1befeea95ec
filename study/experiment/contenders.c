/* Methods inherit the file's seeds and budgets. A reference inherits only the seeds: a comparison must not
 * weaken it by accident. */
#include "study/experiment/contenders.h"

#include <string.h>

enum { MOST_CONTENDERS = 32, MOST_SEEDS = 100 };

struct reader {
    struct arena *arena;
    struct error *error;
};

const struct key effort_keys[] = {
    {"seeds", KEY_INTEGERS, offsetof(struct contender, seeds)},
    {"budget", KEY_COUNT, offsetof(struct contender, budget)},
    {"quick_budget", KEY_COUNT, offsetof(struct contender, quick_budget)},
    {0},
};
static const struct key contender_keys[] = {
    {"name", KEY_TEXT, offsetof(struct contender, name)},
    {"method", KEY_TEXT, offsetof(struct contender, method), .required = true},
    {0},
};
static const struct key comparison_keys[] = {
    {"contention", KEY_BOOL, offsetof(struct contender, contention)},
    {"gain", KEY_BOOL, offsetof(struct contender, gain)},
    {0},
};
static const struct key without_keys[] = {{"without", KEY_NAMES, 0}, {0}};

static const struct key published_keys[] = {
    {"value", KEY_NUMBER, offsetof(struct published, value), .required = true},
    {"statistic", KEY_CHOICE, offsetof(struct published, statistic), .choices = statistic_names},
    {"source", KEY_TEXT, offsetof(struct published, source), .required = true},
    {0},
};
static const struct key against_keys[] = {{"against", KEY_TEXT, 0}, {0}};

/* The index of `name`, or NONE with an error that suggests the nearest. */
static int choose(const struct reader *reader, const char *noun, const char *name, name_list known,
                  struct place place)
{
    for (int i = 0; i < known.count; i++)
        if (strcmp(known.items[i], name) == 0)
            return i;
    error_set_at(reader->error, place, "there is no %s \"%s\"", noun, name);
    names_suggest(reader->error, name, known.items, known.count);
    return NONE;
}

static bool read_method(const struct reader *reader, const struct setting *entry, name_list without,
                        struct contender *contender)
{
    name_list methods = {0};
    name_list features = {0};
    for (int i = 0; i < 10; i++)
        PUSH(reader->arena, &methods, search_method_at(i)->name);
    for (int i = 0; i < FEATURE_COUNT; i++)
        PUSH(reader->arena, &features, feature_names[i]);
    EACH (name, without) {
        int feature = choose(reader, "feature", *name, features, setting_place(entry, "without"));
        if (feature == NONE)
            return false;
        contender->without[feature] = true;
    }
    if (!contender->name && without.count > 0)
        contender->name = arena_printf(reader->arena, "%s without %s", contender->method,
                                       names_join(without, ", ", reader->arena));
    contender->name = contender->name ? contender->name : contender->method;
    return choose(reader, "method", contender->method, methods, setting_place(entry, "method")) != NONE;
}

static bool check_seeds(const struct reader *reader, const struct setting *entry, integer_list seeds)
{
    bool is_sound = seeds.count >= 1 && seeds.count <= MOST_SEEDS;
    EACH (seed, seeds)
        is_sound = is_sound && *seed >= 0;
    return is_sound ||
           FAIL_AT(reader->error, setting_place(entry, "seeds"),
                   "these are not seeds; write 1 to %d numbers from 0 up, as [1, 2, 3]", MOST_SEEDS);
}

/* `contender` holds what the entry may leave out. */
static bool add_contender(const struct reader *reader, const struct setting *entry,
                          struct contender contender, bool is_reference, struct experiment *experiment)
{
    name_list without = {0};
    const integer_list usual_seeds = contender.seeds;
    contender.seeds = (integer_list){0};
    contender.place = entry->place;
    const struct key_target targets[] = {{contender_keys, &contender},
                                         {effort_keys, &contender},
                                         {without_keys, &without},
                                         {comparison_keys, &contender}};
    if (!keys_read_several(entry, targets, LENGTH(targets) - is_reference, reader->arena, reader->error))
        return false;
    contender.seeds = setting_find(entry, "seeds") ? contender.seeds : usual_seeds;
    if (!read_method(reader, entry, without, &contender) || !check_seeds(reader, entry, contender.seeds))
        return false;
    EACH (other, experiment->contenders)
        if (strcmp(other->name, contender.name) == 0)
            return FAIL_AT(reader->error, entry->place, "\"%s\" stands twice; give each a `name` of its own",
                           contender.name);
    if (experiment->contenders.count == MOST_CONTENDERS)
        return FAIL_AT(reader->error, entry->place, "too many methods; write at most %d", MOST_CONTENDERS);
    PUSH(reader->arena, &experiment->contenders, contender);
    return true;
}

static bool is_empty(const struct setting *list)
{
    return !list || list->children.count == 0;
}

static bool read_contenders(const struct reader *reader, const struct setting *root,
                            const struct rivalry *rivalry, struct experiment *experiment)
{
    if (is_empty(rivalry->references) || is_empty(rivalry->methods))
        return FAIL_AT(reader->error, root->place,
                       "nothing is compared; write references = ( { method = \"baseline\"; } ); and "
                       "methods = ( { method = \"mars\"; } );");
    struct contender usual = rivalry->usual;
    usual.contention = true;
    if (!setting_find(root, "seeds"))
        PUSH(reader->arena, &usual.seeds, 1);
    if (!check_seeds(reader, root, usual.seeds))
        return false;
    const struct contender reference = {.seeds = usual.seeds, .contention = true};
    EACH (entry, rivalry->references->children)
        if (!add_contender(reader, *entry, reference, true, experiment))
            return false;
    experiment->reference_count = experiment->contenders.count;
    EACH (entry, rivalry->methods->children)
        if (!add_contender(reader, *entry, usual, false, experiment))
            return false;
    return true;
}

static bool add_published(const struct reader *reader, const struct setting *entry,
                          struct experiment *experiment)
{
    struct published published = {0};
    name_list references = {0};
    for (int i = 0; i < experiment->reference_count; i++)
        PUSH(reader->arena, &references, experiment->contenders.items[i].name);
    const char *against = experiment->contenders.items[0].name;
    const struct key_target targets[] = {{published_keys, &published}, {against_keys, (void *)&against}};
    if (!keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error))
        return false;
    if (experiment->measure == MEASURE_REDUCTION && published.value >= 1)
        return FAIL_AT(reader->error, setting_place(entry, "value"),
                       "a reduction is below 1; write a fraction, as 0.25 for 25%%");
    published.reference = choose(reader, "reference", against, references, setting_place(entry, "against"));
    PUSH(reader->arena, &experiment->published, published);
    return published.reference != NONE;
}

bool contenders_read(const struct setting *root, const struct rivalry *rivalry, struct experiment *experiment,
                     struct arena *arena, struct error *error)
{
    const struct reader reader = {arena, error};
    if (!read_contenders(&reader, root, rivalry, experiment))
        return false;
    for (int i = 0; rivalry->published && i < rivalry->published->children.count; i++)
        if (!add_published(&reader, rivalry->published->children.items[i], experiment))
            return false;
    return true;
}

struct search_options contender_options(const struct contender *contender, const struct experiment_row *row)
{
    struct search_options options = {.method = contender->method, .trains = row->trains};
    memcpy(options.without, contender->without, sizeof options.without);
    return options;
}
