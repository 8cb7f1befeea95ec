/* Reads the contenders of an experiment. Methods inherit the seeds, budgets and other search keys at the top
 * of the file. A reference inherits only the seeds, since a comparison must not weaken it by accident. */
#include "study/experiment/contenders.h"

#include <string.h>

enum { MOST_CONTENDERS = 32, MOST_SEEDS = 100 };

struct reader {
    struct arena *arena;
    struct error *error;
};

const char *const timing_names[] = {"replay", "charged", "own", NULL};

const struct key effort_keys[] = {
    {"seeds", KEY_INTEGERS, offsetof(struct contender, seeds)},
    {"quick_budget", KEY_COUNT, offsetof(struct contender, quick_budget)},
    {0},
};
static const struct key contender_keys[] = {
    {"name", KEY_TEXT, offsetof(struct contender, name)},
    {"timing", KEY_CHOICE, offsetof(struct contender, timing), .choices = timing_names},
    {0},
};

struct comparison_keys {
    bool contention, gain;
};

static const struct key comparison_keys[] = {
    {"contention", KEY_BOOL, offsetof(struct comparison_keys, contention)},
    {"gain", KEY_BOOL, offsetof(struct comparison_keys, gain)},
    {0},
};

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
    struct comparison_keys stated = {.contention = true};
    const struct key_target targets[] = {{contender_keys, &contender},
                                         request_target(KEYS_METHOD, reader->arena),
                                         {effort_keys, &contender},
                                         {comparison_keys, &stated}};
    if (!keys_read_several(entry, targets, LENGTH(targets) - is_reference, reader->arena, reader->error) ||
        !read_search_keys(reader, entry, &contender))
        return false;
    if (!stated.contention && contender.timing != TIMING_REPLAY)
        return FAIL_AT(reader->error, setting_place(entry, "timing"),
                       "timing does not go with contention = false; leave one out");
    contender.timing = stated.contention ? contender.timing : TIMING_ALONE;
    contender.gain = stated.gain;
    contender.follows_method = is_reference && !setting_find(entry, "timing");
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

bool contenders_read(const struct setting *root, const struct contender_lists *lists,
                     struct experiment *experiment, struct arena *arena, struct error *error)
{
    const struct reader *reader = &(struct reader){arena, error};
    if (is_empty(lists->references) || is_empty(lists->methods))
        return FAIL_AT(reader->error, root->place,
                       "nothing is compared; write references = ( { method = \"baseline\"; } ); and "
                       "methods = ( { method = \"mars\"; } );");
    struct contender usual = lists->usual;
    if (!read_search_keys(reader, root, &usual))
        return false;
    const struct contender reference = {.request = request_default(reader->arena), .seeds = usual.seeds};
    EACH (entry, lists->references->children)
        if (!add_contender(reader, *entry, reference, true, experiment))
            return false;
    experiment->reference_count = experiment->contenders.count;
    EACH (entry, lists->methods->children)
        if (!add_contender(reader, *entry, usual, false, experiment))
            return false;
    return true;
}

bool contender_check_timing(const struct experiment *experiment, const struct contender *contender,
                            struct error *error)
{
    const struct contender *methods = experiment->contenders.items + experiment->reference_count;
    const struct method_traits *method = search_method_of(&contender->request.search);
    bool is_timed_by_own_rules = contender->timing == TIMING_OWN;
    for (const struct contender *other = methods;
         contender->follows_method && other < experiment->contenders.items + experiment->contenders.count;
         other++)
        is_timed_by_own_rules |= other->timing == TIMING_OWN;
    if (is_timed_by_own_rules && !method->has_own_rules)
        return FAIL(error, ERROR_INPUT,
                    "%s has no rules of its own to be timed by; leave timing = \"own\" out", method->name);
    return experiment->figure == COMPARES_LATENCY || contender->timing == TIMING_REPLAY ||
           contender->timing == TIMING_OWN ||
           FAIL(error, ERROR_INPUT, "this way of timing gives no energy; leave it out, or compare latencies");
}

struct request contender_request(const struct contender *contender, const struct experiment_row *row,
                                 struct arena *arena)
{
    struct request request = request_copy(&row->request, arena);
    EACH (value, contender->request.values)
        request_set(&request, *value, arena, &(struct error){0}); /* it was checked as it was read */
    return request;
}
