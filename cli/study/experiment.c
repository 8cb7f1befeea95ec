/* Reads experiment files. The keys that describe a problem may stand at three levels: the file, a group and a
 * case. The innermost wins, except that overrides add up. The rows are the cases of each group in turn. */
#include "cli/study/experiment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/base/file.h"
#include "sim/platform/readers/readers.h"

enum { MAX_FILES = 256, MAX_ROWS = 2000, MAX_CONTENDERS = 32, MAX_SEEDS = 100 };

const char *const measure_names[] = {"reduction", "speedup", NULL};
const char *const statistic_names[] = {"mean", "largest", NULL};
static const char *const view_names[] = {"bars", "lines", "means", NULL};

struct reader {
    name_resolver *resolve;
    const char *design_folder;
    experiment_list *experiments;
    struct table seen; /* the real paths of the files read */
    struct arena *arena;
    struct error *error;
};

struct level {
    const char *name, *platform, *workload;
    struct place platform_place, workload_place;
    name_list own_overrides, overrides;
    struct workload_options options;
    bool trains;
    const struct setting *cases;
};

struct outline {
    name_list includes;
    const struct setting *references, *methods, *groups, *published;
};

static const struct key level_keys[] = {
    {"platform", KEY_TEXT, offsetof(struct level, platform)},
    {"workload", KEY_TEXT, offsetof(struct level, workload)},
    {"set", KEY_NAMES, offsetof(struct level, own_overrides)},
    {"batch", KEY_COUNT, offsetof(struct level, options.batch)},
    {"profile_batch", KEY_COUNT, offsetof(struct level, options.profile_batch)},
    {"dtype", KEY_TEXT, offsetof(struct level, options.dtype)},
    {"until", KEY_TEXT, offsetof(struct level, options.until)},
    {"train", KEY_BOOL, offsetof(struct level, trains)},
    {0},
};
static const struct key case_keys[] = {{"name", KEY_TEXT, offsetof(struct level, name)}, {0}};
static const struct key file_keys[] = {{"cases", KEY_GROUPS, offsetof(struct level, cases)}, {0}};
static const struct key group_keys[] = {
    {"name", KEY_TEXT, offsetof(struct level, name), .required = true},
    {"cases", KEY_GROUPS, offsetof(struct level, cases)},
    {0},
};

static const struct key experiment_keys[] = {
    {"title", KEY_TEXT, offsetof(struct experiment, title)},
    {"note", KEY_TEXT, offsetof(struct experiment, note)},
    {"measure", KEY_CHOICE, offsetof(struct experiment, measure), .choices = measure_names},
    {"chart", KEY_CHOICE, offsetof(struct experiment, chart), .choices = view_names},
    {"pool", KEY_BOOL, offsetof(struct experiment, pool)},
    {"findings", KEY_BOOL, offsetof(struct experiment, findings)},
    {0},
};

static const struct key outline_keys[] = {
    {"include", KEY_NAMES, offsetof(struct outline, includes)},
    {"references", KEY_GROUPS, offsetof(struct outline, references)},
    {"methods", KEY_GROUPS, offsetof(struct outline, methods)},
    {"groups", KEY_GROUPS, offsetof(struct outline, groups)},
    {"published", KEY_GROUPS, offsetof(struct outline, published)},
    {0},
};

static const struct key effort_keys[] = {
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

static int count_of(const struct setting *list)
{
    return list ? list->children.count : 0;
}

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
    for (int i = 0; i < search_method_count(); i++)
        PUSH(reader->arena, &methods, search_method_name(i));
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
    bool is_sound = seeds.count >= 1 && seeds.count <= MAX_SEEDS;
    EACH (seed, seeds)
        is_sound = is_sound && *seed >= 0;
    return is_sound ||
           FAIL_AT(reader->error, setting_place(entry, "seeds"),
                   "these are not seeds; write 1 to %d numbers from 0 up, as [1, 2, 3]", MAX_SEEDS);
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
    if (experiment->contenders.count == MAX_CONTENDERS)
        return FAIL_AT(reader->error, entry->place, "too many methods; write at most %d", MAX_CONTENDERS);
    PUSH(reader->arena, &experiment->contenders, contender);
    return true;
}

/* A reference does not inherit the file's budgets: a comparison must not weaken it by accident. */
static bool read_contenders(const struct reader *reader, const struct setting *root,
                            const struct outline *outline, struct contender usual,
                            struct experiment *experiment)
{
    if (count_of(outline->references) == 0 || count_of(outline->methods) == 0)
        return FAIL_AT(reader->error, root->place,
                       "nothing is compared; write references = ( { method = \"baseline\"; } ); and "
                       "methods = ( { method = \"mars\"; } );");
    if (!setting_find(root, "seeds"))
        PUSH(reader->arena, &usual.seeds, 1);
    if (!check_seeds(reader, root, usual.seeds))
        return false;
    const struct contender reference = {.seeds = usual.seeds, .contention = true};
    EACH (entry, outline->references->children)
        if (!add_contender(reader, *entry, reference, true, experiment))
            return false;
    experiment->reference_count = experiment->contenders.count;
    EACH (entry, outline->methods->children)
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

static const char *find_file(const struct reader *reader, const char *kind, const char **name,
                             struct place place)
{
    return locate_file(reader->resolve, kind, name, place, reader->arena, reader->error);
}

static void inherit(struct level *level, const struct setting *entry, struct arena *arena)
{
    if (setting_find(entry, "platform"))
        level->platform_place = setting_place(entry, "platform");
    if (setting_find(entry, "workload"))
        level->workload_place = setting_place(entry, "workload");
    name_list overrides = {0};
    EACH (text, level->overrides)
        PUSH(arena, &overrides, *text);
    EACH (text, level->own_overrides)
        PUSH(arena, &overrides, *text);
    level->overrides = overrides;
    level->own_overrides = (name_list){0};
}

/* `level` comes holding the level around it. */
static bool read_level(const struct reader *reader, const struct setting *entry, const struct key *own_keys,
                       struct level *level)
{
    level->name = NULL;
    const struct key_target targets[] = {{level_keys, level}, {own_keys, level}};
    if (!keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error))
        return false;
    inherit(level, entry, reader->arena);
    return true;
}

static bool load_problem(const struct reader *reader, const struct level *level, struct place place,
                         struct experiment_row *row)
{
    const char *platform = find_file(reader, "platform", &row->platform_name, level->platform_place);
    const char *workload =
        platform ? find_file(reader, "workload", &row->workload_name, level->workload_place) : NULL;
    if (!workload)
        return false;
    const struct setting *root =
        platform_translate(platform, &(struct platform_options){.design_folder = reader->design_folder},
                           reader->arena, reader->error);
    row->platform = root ? platform_from_settings(root, row->overrides, reader->arena, reader->error) : NULL;
    row->workload =
        row->platform ? workload_read(workload, &row->options, reader->arena, reader->error) : NULL;
    if (!row->workload)
        error_prepend(reader->error, "%s:%d: ", place.file, place.line);
    return row->workload != NULL;
}

static bool add_row(const struct reader *reader, const struct setting *entry, struct level level,
                    struct experiment *experiment)
{
    if (!read_level(reader, entry, case_keys, &level))
        return false;
    if (!level.platform || !level.workload)
        return FAIL_AT(reader->error, entry->place,
                       "this case has no %s; name one here, in its group or at the top of the file",
                       level.platform ? "workload" : "platform");
    struct experiment_row row = {.case_name =
                                     level.name ? level.name : file_stem(level.workload, reader->arena),
                                 .group = experiment->groups.count - 1,
                                 .platform_name = level.platform,
                                 .workload_name = level.workload,
                                 .overrides = level.overrides,
                                 .options = level.options,
                                 .trains = level.trains};
    const char *group = experiment->groups.items[row.group];
    row.name = *group ? arena_printf(reader->arena, "%s, %s", row.case_name, group) : row.case_name;
    EACH (other, experiment->rows)
        if (strcmp(other->name, row.name) == 0)
            return FAIL_AT(reader->error, entry->place,
                           "the row \"%s\" stands twice; give each case a `name` of its own", row.name);
    if (!load_problem(reader, &level, entry->place, &row))
        return false;
    PUSH(reader->arena, &experiment->rows, row);
    return true;
}

static bool add_group(const struct reader *reader, const struct level *level, struct place place,
                      struct experiment *experiment)
{
    if (count_of(level->cases) == 0)
        return FAIL_AT(reader->error, place,
                       "there are no cases; write cases = ( { workload = \"alexnet\"; } );");
    PUSH(reader->arena, &experiment->groups, level->name ? level->name : "");
    EACH (entry, level->cases->children)
        if (!add_row(reader, *entry, *level, experiment))
            return false;
    return true;
}

/* Ahead of reading them, since each row loads a platform and a workload. */
static int64_t count_rows(const struct setting *groups, const struct level *top)
{
    if (count_of(groups) == 0)
        return count_of(top->cases);
    int64_t count = 0;
    EACH (group, groups->children) {
        const struct setting *own = setting_find(*group, "cases");
        count += !own ? count_of(top->cases) : own->type == SETTING_GROUP ? 1 : count_of(own);
    }
    return count;
}

static bool read_rows(const struct reader *reader, const struct setting *root, const struct setting *groups,
                      const struct level *top, struct experiment *experiment)
{
    if (count_rows(groups, top) > MAX_ROWS)
        return FAIL_AT(reader->error, (count_of(groups) > 0 ? groups : top->cases)->place,
                       "too many rows; keep to %d a file", MAX_ROWS);
    if (count_of(groups) == 0)
        return add_group(reader, top, root->place, experiment);
    EACH (entry, groups->children) {
        struct level level = *top;
        if (!read_level(reader, *entry, group_keys, &level) ||
            !add_group(reader, &level, (*entry)->place, experiment))
            return false;
    }
    return true;
}

static bool add_experiment(const struct reader *reader, struct experiment *experiment, struct place place)
{
    EACH (other, *reader->experiments)
        if (strcmp(other->name, experiment->name) == 0)
            return FAIL_AT(reader->error, place, "%s has the same name, and so the same results; rename one",
                           other->file);
    experiment->title = experiment->title ? experiment->title : experiment->name;
    PUSH(reader->arena, reader->experiments, *experiment);
    return true;
}

static bool read_file(struct reader *reader, const char *path);

static bool read_includes(struct reader *reader, name_list includes, struct place place)
{
    EACH (name, includes) {
        const char *path = find_file(reader, "experiment", name, place);
        if (!path || !read_file(reader, path))
            return false;
    }
    return true;
}

static bool read_experiment(struct reader *reader, const char *path, const struct setting *root)
{
    struct experiment experiment = {.name = file_stem(path, reader->arena), .file = path};
    struct outline outline = {0};
    struct level top = {0};
    struct contender usual = {.contention = true};
    const struct key_target targets[] = {{experiment_keys, &experiment},
                                         {outline_keys, &outline},
                                         {level_keys, &top},
                                         {file_keys, &top},
                                         {effort_keys, &usual}};
    if (!keys_read_several(root, targets, LENGTH(targets), reader->arena, reader->error) ||
        !read_includes(reader, outline.includes, setting_place(root, "include")))
        return false;
    if (outline.includes.count > 0 && !outline.references && !outline.methods && !outline.groups &&
        !top.cases)
        return true;
    inherit(&top, root, reader->arena);
    if (!read_contenders(reader, root, &outline, usual, &experiment))
        return false;
    for (int i = 0; i < count_of(outline.published); i++)
        if (!add_published(reader, outline.published->children.items[i], &experiment))
            return false;
    return read_rows(reader, root, outline.groups, &top, &experiment) &&
           add_experiment(reader, &experiment, root->place);
}

static bool read_file(struct reader *reader, const char *path)
{
    char real[PATH_MAX];
    const char *identity = realpath(path, real) ? real : path;
    if (table_get_text(&reader->seen, identity) != NONE)
        return true;
    if (reader->seen.count == MAX_FILES)
        return FAIL(reader->error, ERROR_INPUT, "%s: too many files are included; keep to %d", path,
                    MAX_FILES);
    table_put_text(&reader->seen, reader->arena, identity, 0);
    const struct setting *root = setting_read_file(path, reader->arena, reader->error);
    return root && read_experiment(reader, path, root);
}

bool experiments_read(const char *path, name_resolver *resolve, const char *design_folder,
                      experiment_list *experiments, struct arena *arena, struct error *error)
{
    struct reader reader = {.resolve = resolve,
                            .design_folder = design_folder,
                            .experiments = experiments,
                            .arena = arena,
                            .error = error};
    *experiments = (experiment_list){0};
    return read_file(&reader, path) &&
           (experiments->count > 0 ||
            FAIL(error, ERROR_INPUT, "%s: its includes lead only to each other; write cases in one", path));
}

const char *experiment_title(const char *path, struct arena *arena, struct error *error)
{
    struct experiment experiment = {.title = ""};
    const struct setting *root = setting_read_file(path, arena, error);
    return root && keys_read_one(root, &experiment_keys[0], &experiment, arena, error) ? experiment.title
                                                                                       : NULL;
}
