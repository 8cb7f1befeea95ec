/* Reads experiment files. The keys that describe a problem may stand at three levels: the file, a group and a
 * case. The innermost wins, except that overrides add up. The rows are the cases of each group in turn. */
#include "study/experiment/experiment.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/io/file.h"
#include "study/experiment/contenders.h"
#include "study/experiment/published.h"

enum { MOST_FILES = 256, MOST_ROWS = 2000 };

const char *const measure_names[] = {"reduction", "speedup", NULL};
const char *const statistic_names[] = {"mean", "largest", "smallest", NULL};
const char *const figure_names[] = {"latency", "energy", NULL};
static const char *const chart_choice_names[] = {"bars", "lines", "means", NULL};

struct reader {
    experiment_list *experiments;
    const char *data_folder;
    const char *needed_data; /* what the file being read says of files that do not come with it, or NULL */
    struct table seen;       /* the real paths of the files read */
    struct table known_workloads; /* by the words that ask for them */
    LIST(const struct workload *) workloads;
    struct arena *arena;
    struct error *error;
};

/* The keys of a request that each level may state. */
enum { LEVEL_KEYS = KEYS_PLATFORM | KEYS_WORKLOAD | KEYS_GOAL | KEYS_MODEL | KEYS_REPLAY };

/* The file, a group or a case, with what it inherits. */
struct level {
    const char *name;
    struct request request;
    const struct setting *cases;
};

struct outline {
    name_list includes;
    const struct setting *groups, *published, *setups;
    const char *needed_data;
    struct contender_lists lists;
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
    {"figure", KEY_CHOICE, offsetof(struct experiment, figure), .choices = figure_names},
    {"measure", KEY_CHOICE, offsetof(struct experiment, measure), .choices = measure_names},
    {"chart", KEY_CHOICE, offsetof(struct experiment, chart), .choices = chart_choice_names},
    {"pool", KEY_BOOL, offsetof(struct experiment, pool)},
    {"findings", KEY_BOOL, offsetof(struct experiment, findings)},
    {0},
};

static const struct key outline_keys[] = {
    {"include", KEY_NAMES, offsetof(struct outline, includes)},
    {"references", KEY_GROUPS, offsetof(struct outline, lists.references)},
    {"methods", KEY_GROUPS, offsetof(struct outline, lists.methods)},
    {"groups", KEY_GROUPS, offsetof(struct outline, groups)},
    {"published", KEY_GROUPS, offsetof(struct outline, published)},
    {"setups", KEY_GROUPS, offsetof(struct outline, setups)},
    {"needs", KEY_TEXT, offsetof(struct outline, needed_data)},
    {0},
};

static int count_of(const struct setting *list)
{
    return list ? list->children.count : 0;
}

/* On entry, `level` holds the level around this one. */
static bool read_level(const struct reader *reader, const struct setting *entry, const struct key *own_keys,
                       struct level *level)
{
    level->name = NULL;
    level->request = request_copy(&level->request, reader->arena);
    const struct key_target targets[] = {request_target(LEVEL_KEYS, reader->arena), {own_keys, level}};
    return keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error) &&
           request_read(&level->request, entry, LEVEL_KEYS, reader->arena, reader->error);
}

static bool check_contenders(const struct experiment *experiment, const struct experiment_row *row,
                             struct error *error)
{
    struct arena scratch = {0};
    bool are_sound = true;
    for (int i = 0; are_sound && i < experiment->contenders.count; i++) {
        const struct contender *contender = &experiment->contenders.items[i];
        const struct request request = contender_request(contender, row, &scratch);
        are_sound = request_check_search(&request, &row->problem, error) &&
                    contender_check_timing(experiment, contender, error);
        if (!are_sound)
            error_add_subject(error, contender->place, "on \"%s\"", row->name);
    }
    arena_free(&scratch);
    return are_sound;
}

static bool find_workload(const struct reader *reader, struct request *request)
{
    const struct request_value *named = request_find(request, "workload");
    const char *path =
        reader->data_folder ? arena_printf(reader->arena, "%s/%s", reader->data_folder, named->text) : NULL;
    if (path && access(path, F_OK) == 0)
        return request_set(request, (struct request_value){named->key, path}, reader->arena, reader->error);
    return !reader->needed_data ||
           locate_file(SHIPPED_WORKLOADS, named->text, named->place, reader->arena, &(struct error){0}) ||
           FAIL_AT(reader->error, named->place,
                   "%s is missing: this experiment needs %s; name their folder with " OPTION("data"),
                   named->text, reader->needed_data);
}

/* Rows share their workloads. Every replay forks the process, so each megabyte kept here slows all of them.
 */
static bool read_problem(struct reader *reader, struct experiment_row *row)
{
    const char *words = names_join(request_words(&row->request, KEYS_WORKLOAD | KEYS_GOAL, reader->arena),
                                   "\n", reader->arena);
    const int known = table_get_text(&reader->known_workloads, words);
    row->problem.workload = known == NONE ? NULL : reader->workloads.items[known];
    if (!problem_read(&row->request, &row->problem, reader->arena, reader->error))
        return false;
    if (known == NONE) {
        table_put_text(&reader->known_workloads, reader->arena, words, reader->workloads.count);
        PUSH(reader->arena, &reader->workloads, row->problem.workload);
    }
    return true;
}

static bool states_power(const struct platform *platform)
{
    bool is_stated = false;
    EACH (design, platform->designs)
        is_stated |= design_states_energy(design);
    EACH (link, platform->links)
        is_stated |= !isnan(link->power_w) || !isnan(link->joules_per_bit);
    return is_stated;
}

static bool add_row(struct reader *reader, const struct setting *entry, struct level level,
                    struct experiment *experiment)
{
    if (!read_level(reader, entry, case_keys, &level))
        return false;
    if (!level.request.platform || !level.request.workload)
        return FAIL_AT(reader->error, entry->place,
                       "this case has no %s; name one here, in its group or at the top of the file",
                       level.request.platform ? "workload" : "platform");
    struct experiment_row row = {.case_name = level.name ? level.name
                                                         : file_stem(level.request.workload, reader->arena),
                                 .group = experiment->groups.count - 1,
                                 .request = level.request};
    const char *group = experiment->groups.items[row.group];
    row.name = *group ? arena_printf(reader->arena, "%s, %s", row.case_name, group) : row.case_name;
    EACH (other, experiment->rows)
        if (strcmp(other->name, row.name) == 0)
            return FAIL_AT(reader->error, entry->place,
                           "the row \"%s\" stands twice; give each case a `name` of its own", row.name);
    if (!find_workload(reader, &row.request))
        return false;
    if (!read_problem(reader, &row)) {
        error_add_place(reader->error, entry->place);
        return false;
    }
    assert(row.problem.platform);
    if (experiment->figure == COMPARES_ENERGY && !states_power(row.problem.platform))
        return FAIL_AT(reader->error, entry->place,
                       "%s states no power, so there is no energy to compare; add it with `set`",
                       row.problem.platform->name);
    if (!check_contenders(experiment, &row, reader->error))
        return false;
    PUSH(reader->arena, &experiment->rows, row);
    return true;
}

static bool add_group(struct reader *reader, const struct level *level, struct place place,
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

/* Counts the rows before reading them, since each one loads a platform and a workload. */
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

static bool read_rows(struct reader *reader, const struct setting *root, const struct setting *groups,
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
        const char *path = locate_file(SHIPPED_EXPERIMENTS, *name, place, reader->arena, reader->error);
        if (!path || !read_file(reader, path, place))
            return false;
    }
    return true;
}

static bool read_experiment(struct reader *reader, const char *path, const struct setting *root)
{
    struct experiment experiment = {.name = file_stem(path, reader->arena), .file = path};
    struct outline outline = {.lists.usual.request = request_default(reader->arena)};
    struct level top = {.request = request_default(reader->arena)};

    const struct key_target targets[] = {{experiment_keys, &experiment},
                                         {outline_keys, &outline},
                                         request_target(LEVEL_KEYS | KEYS_METHOD, reader->arena),
                                         {file_keys, &top},
                                         {effort_keys, &outline.lists.usual}};
    if (!keys_read_several(root, targets, LENGTH(targets), reader->arena, reader->error) ||
        !read_includes(reader, outline.includes, setting_place(root, "include")))
        return false;
    if (outline.includes.count > 0 && !outline.lists.references && !outline.lists.methods &&
        !outline.groups && !top.cases)
        return true;
    reader->needed_data = outline.needed_data;
    return request_read(&top.request, root, LEVEL_KEYS, reader->arena, reader->error) &&
           contenders_read(root, &outline.lists, &experiment, reader->arena, reader->error) &&
           read_rows(reader, root, outline.groups, &top, &experiment) &&
           published_read(outline.published, outline.setups, &experiment, reader->arena, reader->error) &&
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

bool experiments_read(const char *path, const char *data_folder, experiment_list *experiments,
                      struct arena *arena, struct error *error)
{
    struct reader reader = {experiments, data_folder, .arena = arena, .error = error};
    *experiments = (experiment_list){0};
    if (data_folder && access(arena_printf(arena, "%s/", data_folder), F_OK) != 0)
        return FAIL(error, ERROR_INPUT, OPTION("data") " %s: there is no such folder; check its path",
                    data_folder);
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
