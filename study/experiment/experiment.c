/* Reads experiment files. The keys that describe a problem may stand at three levels: the file, a group and a
 * case. The innermost wins, except that overrides add up. The rows are the cases of each group in turn. */
#include "study/experiment/experiment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "sim/io/file.h"
#include "sim/platform/readers/readers.h"
#include "study/experiment/contenders.h"

enum { MOST_FILES = 256, MOST_ROWS = 2000 };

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
    const struct setting *groups;
    struct rivalry rivalry;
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
    {"references", KEY_GROUPS, offsetof(struct outline, rivalry.references)},
    {"methods", KEY_GROUPS, offsetof(struct outline, rivalry.methods)},
    {"groups", KEY_GROUPS, offsetof(struct outline, groups)},
    {"published", KEY_GROUPS, offsetof(struct outline, rivalry.published)},
    {0},
};

static int count_of(const struct setting *list)
{
    return list ? list->children.count : 0;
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
        error_add_place(reader->error, place);
    return row->workload != NULL;
}

static bool check_contenders(const struct experiment *experiment, const struct experiment_row *row,
                             struct error *error)
{
    EACH (contender, experiment->contenders) {
        const struct search_options options = contender_options(contender, row);
        if (!search_check(row->workload, &options, error)) {
            error_add_subject(error, contender->place, "on \"%s\"", row->name);
            return false;
        }
    }
    return true;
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
    if (!load_problem(reader, &level, entry->place, &row) ||
        !check_contenders(experiment, &row, reader->error))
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
    if (!groups || groups->children.count == 0)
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
    if (count_rows(groups, top) > MOST_ROWS)
        return FAIL_AT(reader->error, (count_of(groups) > 0 ? groups : top->cases)->place,
                       "too many rows; keep to %d a file", MOST_ROWS);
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

static bool read_file(struct reader *reader, const char *path, struct place mention);

static bool read_includes(struct reader *reader, name_list includes, struct place place)
{
    EACH (name, includes) {
        const char *path = find_file(reader, "experiment", name, place);
        if (!path || !read_file(reader, path, place))
            return false;
    }
    return true;
}

static bool read_experiment(struct reader *reader, const char *path, const struct setting *root)
{
    struct experiment experiment = {.name = file_stem(path, reader->arena), .file = path};
    struct outline outline = {0};
    struct level top = {0};

    const struct key_target targets[] = {{experiment_keys, &experiment},
                                         {outline_keys, &outline},
                                         {level_keys, &top},
                                         {file_keys, &top},
                                         {effort_keys, &outline.rivalry.usual}};
    if (!keys_read_several(root, targets, LENGTH(targets), reader->arena, reader->error) ||
        !read_includes(reader, outline.includes, setting_place(root, "include")))
        return false;
    if (outline.includes.count > 0 && !outline.rivalry.references && !outline.rivalry.methods &&
        !outline.groups && !top.cases)
        return true;
    inherit(&top, root, reader->arena);
    return contenders_read(root, &outline.rivalry, &experiment, reader->arena, reader->error) &&
           read_rows(reader, root, outline.groups, &top, &experiment) &&
           add_experiment(reader, &experiment, root->place);
}

static bool read_file(struct reader *reader, const char *path, struct place mention)
{
    char real[PATH_MAX];
    const char *identity = realpath(path, real) ? real : path;
    if (table_get_text(&reader->seen, identity) != NONE)
        return true;
    if (reader->seen.count == MOST_FILES)
        return FAIL_AT(reader->error, mention, "too many files are included; keep to %d", MOST_FILES);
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
    return read_file(&reader, path, (struct place){path}) &&
           (experiments->count > 0 ||
            FAIL_AT(error, (struct place){path}, "its includes lead only to each other; write cases in one"));
}

const char *experiment_title(const char *path, struct arena *arena, struct error *error)
{
    struct experiment experiment = {.title = ""};
    const struct setting *root = setting_read_file(path, arena, error);
    return root && keys_read_one(root, &experiment_keys[0], &experiment, arena, error) ? experiment.title
                                                                                       : NULL;
}
