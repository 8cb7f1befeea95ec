/* Reads the contenders of an experiment. Methods inherit the seeds, budgets and other search keys at the top
 * of the file. A reference inherits only the seeds, since a comparison must not weaken it by accident. */
#include "study/experiment/contenders.h"

#include <string.h>

enum { MOST_CONTENDERS = 32, MOST_SEEDS = 100 };

struct reader {
    struct arena *arena;
    struct error *error;
};

const struct key effort_keys[] = {
    {"seeds", KEY_INTEGERS, offsetof(struct contender, seeds)},
    {"quick_budget", KEY_COUNT, offsetof(struct contender, quick_budget)},
    {0},
};
static const struct key contender_keys[] = {
    {"name", KEY_TEXT, offsetof(struct contender, name)},
    {0},
};
static const struct key comparison_keys[] = {
    {"contention", KEY_BOOL, offsetof(struct contender, contention)},
    {"gain", KEY_BOOL, offsetof(struct contender, gain)},
    {0},
};
static const struct key published_keys[] = {
    {"value", KEY_NUMBER, offsetof(struct published, value), .required = true},
    {"statistic", KEY_CHOICE, offsetof(struct published, statistic), .choices = statistic_names},
    {"source", KEY_TEXT, offsetof(struct published, source), .required = true},
    {0},
};
static const struct key against_keys[] = {{"against", KEY_TEXT, 0}, {0}};

/* Reads `seeds` or `seed` into the contender, which holds those that it inherits, and the keys of its
 * request. */
static bool read_search_keys(const struct reader *reader, const struct setting *entry,
                             struct contender *contender)
{
    contender->request = request_copy(&contender->request, reader->arena);
    if (!request_read(&contender->request, entry, KEYS_METHOD, reader->arena, reader->error))
        return false;
    if (setting_find(entry, "seed") && setting_find(entry, "seeds"))
        return FAIL_AT(reader->error, setting_place(entry, "seed"),
                       "seed does not go with seeds; leave one out");
    if (setting_find(entry, "seed") || (!setting_find(entry, "seeds") && contender->seeds.count == 0))
        contender->seeds =
            (integer_list){COPY_ARRAY(reader->arena, int64_t, &contender->request.search.seed, 1), 1};
    bool is_sound = contender->seeds.count >= 1 && contender->seeds.count <= MOST_SEEDS;
    EACH (seed, contender->seeds)
        is_sound = is_sound && *seed >= 0;
    return is_sound ||
           FAIL_AT(reader->error, setting_place(entry, "seeds"),
                   "these are not seeds; write 1 to %d numbers from 0 up, as [1, 2, 3]", MOST_SEEDS);
}

/* `contender` holds what the entry may leave out. */
static bool add_contender(const struct reader *reader, const struct setting *entry,
                          struct contender contender, bool is_reference, struct experiment *experiment)
{
    contender.place = entry->place;
    const struct key_target targets[] = {{contender_keys, &contender},
                                         request_target(KEYS_METHOD, reader->arena),
                                         {effort_keys, &contender},
                                         {comparison_keys, &contender}};
    if (!keys_read_several(entry, targets, LENGTH(targets) - is_reference, reader->arena, reader->error) ||
        !read_search_keys(reader, entry, &contender))
        return false;
    const char *method = contender.request.search.method;
    const name_list without = request_texts(&contender.request, "without", reader->arena);
    if (!method)
        return FAIL_AT(reader->error, entry->place,
                       "the key \"method\" is missing; add it, as method = \"mars\"");
    if (!contender.name)
        contender.name = without.count == 0 ? method
                                            : arena_printf(reader->arena, "%s without %s", method,
                                                           names_join(without, ", ", reader->arena));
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
                            const struct contender_lists *lists, struct experiment *experiment)
{
    if (is_empty(lists->references) || is_empty(lists->methods))
        return FAIL_AT(reader->error, root->place,
                       "nothing is compared; write references = ( { method = \"baseline\"; } ); and "
                       "methods = ( { method = \"mars\"; } );");
    struct contender usual = lists->usual;
    usual.contention = true;
    if (!read_search_keys(reader, root, &usual))
        return false;
    const struct contender reference = {
        .request = request_default(reader->arena), .seeds = usual.seeds, .contention = true};
    EACH (entry, lists->references->children)
        if (!add_contender(reader, *entry, reference, true, experiment))
            return false;
    experiment->reference_count = experiment->contenders.count;
    EACH (entry, lists->methods->children)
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
    while (published.reference < references.count &&
           strcmp(experiment->contenders.items[published.reference].name, against) != 0)
        published.reference++;
    PUSH(reader->arena, &experiment->published, published);
    if (published.reference < references.count)
        return true;
    error_set_at(reader->error, setting_place(entry, "against"), "there is no reference \"%s\"", against);
    names_suggest(reader->error, against, references.items, references.count);
    return false;
}

bool contenders_read(const struct setting *root, const struct contender_lists *lists,
                     struct experiment *experiment, struct arena *arena, struct error *error)
{
    const struct reader reader = {arena, error};
    if (!read_contenders(&reader, root, lists, experiment))
        return false;
    for (int i = 0; lists->published && i < lists->published->children.count; i++)
        if (!add_published(&reader, lists->published->children.items[i], experiment))
            return false;
    return true;
}

struct request contender_request(const struct contender *contender, const struct experiment_row *row,
                                 struct arena *arena)
{
    struct request request = request_copy(&row->request, arena);
    EACH (value, contender->request.values)
        request_set(&request, *value, arena, &(struct error){0}); /* it was checked as it was read */
    return request;
}
