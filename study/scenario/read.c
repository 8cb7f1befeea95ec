/* Reads a scenario, and the files of its jobs. Overrides edit the tree first, so they get the same checks. */
#include <string.h>

#include "mapping/file/file.h"
#include "sim/io/file.h"
#include "sim/io/quantity.h"
#include "study/scenario/after.h"
#include "study/scenario/scenario.h"
#include "study/scenario/slowdowns.h"

enum { MOST_JOBS = 1024, MOST_JOB_REPEATS = 100000, MOST_PRIORITY = 1000000 };

struct scenario_fields {
    const char *name;
    const struct setting *jobs, *background, *slowdowns;
};

static const struct key scenario_keys[] = {
    {"name", KEY_TEXT, offsetof(struct scenario_fields, name)},
    {"jobs", KEY_GROUPS, offsetof(struct scenario_fields, jobs), .required = true},
    {"background", KEY_GROUPS, offsetof(struct scenario_fields, background)},
    {"slowdowns", KEY_GROUPS, offsetof(struct scenario_fields, slowdowns)},
    {0},
};

static const struct key common_keys[] = {
    {"name", KEY_TEXT, offsetof(struct job, name), .required = true},
    {"offset", KEY_TIME, offsetof(struct job, offset_s)},
    {0},
};

/* A job also takes the keys of a request that state a workload, a mapping or a trace. */
enum { JOB_REQUEST_KEYS = KEYS_WORKLOAD | KEYS_MAPPING | KEYS_TRACE };

struct job_fields {
    const char *tasks, *pin;
    const struct setting *repeat, *period, *priority, *after;
    double deadline_s;
};

static const struct key job_keys[] = {
    {"tasks", KEY_TEXT, offsetof(struct job_fields, tasks)},
    {"pin", KEY_TEXT, offsetof(struct job_fields, pin)},
    {"repeat", KEY_ANY, offsetof(struct job_fields, repeat)},
    {"period", KEY_ANY, offsetof(struct job_fields, period)},
    {"deadline", KEY_TIME, offsetof(struct job_fields, deadline_s)},
    {"priority", KEY_ANY, offsetof(struct job_fields, priority)},
    {"after", KEY_ANY, offsetof(struct job_fields, after)},
    {0},
};

struct flow_fields {
    const char *from, *to;
    const struct setting *rate;
    struct background flow;
};

static const struct key flow_keys[] = {
    {"from", KEY_TEXT, offsetof(struct flow_fields, from), .required = true},
    {"to", KEY_TEXT, offsetof(struct flow_fields, to), .required = true},
    {"rate", KEY_ANY, offsetof(struct flow_fields, rate)},
    {"burst", KEY_SIZE, offsetof(struct flow_fields, flow.burst_bytes)},
    {"seed", KEY_WHOLE, offsetof(struct flow_fields, flow.seed), .fallback = "1"},
    {0},
};

struct reader {
    struct scenario *scenario;
    struct arena *arena;
    struct error *error;
    struct table first_jobs; /* from the words that state a job's work to the first job with those */
};

/* Jobs that state the same work share it, so that it is read, lowered and timed alone only once. */
static bool share_work(struct reader *reader, const struct request *request, const char *tasks,
                       const struct setting *mapping, struct job *job)
{
    struct arena *arena = reader->arena;
    const char *words =
        arena_printf(arena, "%s\n%s\n%s\n%s", job->place.file, tasks ? tasks : "",
                     mapping ? setting_format(mapping, arena) : "",
                     names_join(request_words(request, JOB_REQUEST_KEYS, arena), "\n", arena));
    const int first = table_get_text(&reader->first_jobs, words);
    if (first == NONE) {
        table_put_text(&reader->first_jobs, arena, words, reader->scenario->jobs.count);
        return false;
    }
    job->workload = reader->scenario->jobs.items[first].workload;
    job->mapping = reader->scenario->jobs.items[first].mapping;
    job->graph = reader->scenario->jobs.items[first].graph;
    return true;
}

/* Returns a mapping that is written within another file as its own file would be read: without its `format`.
 */
static const struct setting *inner_mapping(const struct setting *group, struct arena *arena,
                                           struct error *error)
{
    const struct setting *format = setting_find(group, "format");
    if (format && (format->type != SETTING_INTEGER || format->integer != 1)) {
        error_set_at(error, format->place, "this marsim reads format 1; write that, or use a newer marsim");
        return NULL;
    }
    struct setting *mapping = setting_add(NULL, NULL, SETTING_GROUP, arena);
    mapping->place = group->place;
    EACH (child, group->children)
        if (*child != format)
            PUSH(arena, &mapping->children, *child);
    return mapping;
}

static bool read_work(struct reader *reader, const struct setting *entry, const char *tasks, struct job *job)
{
    struct arena *arena = reader->arena;
    struct request request = request_default(arena);
    const struct setting *written = setting_find(entry, "mapping");
    const bool is_inline = written && written->type == SETTING_GROUP;
    const struct setting *mapping = is_inline ? inner_mapping(written, arena, reader->error) : NULL;
    if ((is_inline && !mapping) ||
        !request_read(&request, entry, JOB_REQUEST_KEYS & ~(is_inline ? KEYS_MAPPING : 0U), arena,
                      reader->error))
        return false;
    if (request_words(&request, tasks ? KEYS_WORKLOAD | KEYS_MAPPING : KEYS_TRACE, arena).count > 0 ||
        (tasks ? is_inline : !request.workload))
        return FAIL_AT(reader->error, entry->place,
                       "job \"%s\" must be one of two things; give it a workload with a mapping, or tasks",
                       job->name);
    if (share_work(reader, &request, tasks, mapping, job))
        return true;
    struct problem problem = {.platform = reader->scenario->platform,
                              .mapping_settings = mapping,
                              .files = reader->scenario->files};
    const char *path =
        tasks ? locate_file(SHIPPED_NONE, tasks, setting_place(entry, "tasks"), arena, reader->error) : NULL;
    if (tasks ? !path || !problem_read_tasks(&request, path, &problem, arena, reader->error)
              : !problem_read(&request, &problem, arena, reader->error)) {
        if (!problem.workload && !tasks) /* the job's own keys may be at fault */
            error_add_place(reader->error, entry->place);
        return false;
    }
    job->workload = problem.workload;
    job->mapping = problem.mapping;
    job->graph = problem.graph;
    job->notes = problem.workload ? problem.workload->notes
                 : problem.trace  ? problem.trace->notes
                                  : (name_list){0};
    reader->scenario->files = problem.files;
    return true;
}

static bool read_pins(struct reader *reader, const char *name, struct place place, struct job *job)
{
    if (job->mapping || job->graph)
        return FAIL_AT(reader->error, place,
                       "job \"%s\" has nothing left to search; remove its pin or its mapping", job->name);
    const char *path = locate_file(SHIPPED_NONE, name, place, reader->arena, reader->error);
    if (!path)
        return false;
    PUSH(reader->arena, &reader->scenario->files, path);
    job->pins = pins_read(path, job->workload, reader->scenario->platform, reader->arena, reader->error);
    return job->pins != NULL;
}

static bool read_repeat(const struct setting *repeat, int *repeats, struct error *error)
{
    if (repeat->type == SETTING_TEXT && strcmp(repeat->text, "throughout") == 0)
        *repeats = REPEAT_THROUGHOUT;
    else if (repeat->type == SETTING_INTEGER && repeat->integer >= 1 && repeat->integer <= MOST_JOB_REPEATS)
        *repeats = (int)repeat->integer;
    else
        return FAIL_AT(error, repeat->place,
                       "repeat is not valid; write a number from 1 to %d, or \"throughout\"",
                       MOST_JOB_REPEATS);
    return true;
}

static bool check_duration(const struct setting *setting, double time_s, struct error *error)
{
    return !setting || (time_s >= 1e-9 && time_s <= LONGEST_TASK_S) ||
           FAIL_AT(error, setting->place, "the %s is too %s; write from 1ns to %g s, or leave it out",
                   setting->name, time_s > 1 ? "long" : "short", LONGEST_TASK_S);
}

/* A period is a time, or a frequency: no short decimal gives a sixtieth of a second. */
static bool read_period(struct reader *reader, const struct setting *entry, const struct setting *period,
                        double *period_s)
{
    const bool is_frequency = period->type == SETTING_TEXT && strcasestr(period->text, "Hz");
    const struct key key = {"period", is_frequency ? KEY_FREQUENCY : KEY_TIME};
    if (!keys_read_one(entry, &key, period_s, reader->arena, reader->error))
        return false;
    *period_s = is_frequency ? 1 / *period_s : *period_s;
    return check_duration(period, *period_s, reader->error);
}

static bool read_priority(const struct setting *setting, int *priority, struct error *error)
{
    if (setting->type != SETTING_INTEGER || setting->integer < -MOST_PRIORITY ||
        setting->integer > MOST_PRIORITY)
        return FAIL_AT(error, setting->place,
                       "priority is not valid; write a whole number from %d to %d, higher to go first",
                       -MOST_PRIORITY, MOST_PRIORITY);
    *priority = (int)setting->integer;
    return true;
}

static bool read_timing(struct reader *reader, const struct setting *entry, const struct job_fields *fields,
                        struct job *job)
{
    if ((fields->repeat && !read_repeat(fields->repeat, &job->repeats, reader->error)) ||
        (fields->period && !read_period(reader, entry, fields->period, &job->period_s)) ||
        (fields->priority && !read_priority(fields->priority, &job->priority, reader->error)) ||
        !check_duration(setting_find(entry, "deadline"), fields->deadline_s, reader->error))
        return false;
    job->deadline_s = fields->deadline_s > 0 ? fields->deadline_s : job->period_s;
    return true;
}

static bool check_job(const struct reader *reader, const struct job *job)
{
    EACH (other, reader->scenario->jobs)
        if (strcmp(other->name, job->name) == 0)
            return FAIL_AT(reader->error, job->place, "\"%s\" is already the name on line %d; choose another",
                           job->name, other->place.line);
    if (job->offset_s > LONGEST_TASK_S)
        return FAIL_AT(reader->error, job->place, "the offset is too long; write at most %g s",
                       LONGEST_TASK_S);
    return true;
}

static bool add_job(struct reader *reader, const struct job *job)
{
    if (!check_job(reader, job))
        return false;
    PUSH(reader->arena, &reader->scenario->jobs, *job);
    return true;
}

static bool read_job(struct reader *reader, const struct setting *entry)
{
    struct job job = {.place = entry->place, .repeats = 1};
    struct job_fields fields = {0};
    const struct key_target targets[] = {
        {common_keys, &job}, request_target(JOB_REQUEST_KEYS, reader->arena), {job_keys, &fields}};
    return keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error) &&
           read_timing(reader, entry, &fields, &job) && read_work(reader, entry, fields.tasks, &job) &&
           (!fields.pin || read_pins(reader, fields.pin, setting_place(entry, "pin"), &job)) &&
           add_job(reader, &job);
}

static bool locate_flow_end(const struct reader *reader, const char *name, struct place place, int *node)
{
    const struct platform *platform = reader->scenario->platform;
    return locate_node(platform, name, place, node, reader->error) &&
           (platform->nodes.items[*node].kind != NODE_SWITCH ||
            FAIL_AT(reader->error, place,
                    "\"%s\" is a switch, and a flow cannot start or end there; name an accelerator behind it",
                    name));
}

/* A flow with a rate of zero is checked, and then left out. That gives a sweep its point without the flow. */
static bool read_flow(struct reader *reader, const struct setting *entry)
{
    static const struct key rate_key = {"rate", KEY_RATE};
    struct job job = {.place = entry->place, .repeats = REPEAT_THROUGHOUT, .is_background = true};
    struct flow_fields fields = {0};
    const struct key_target targets[] = {{common_keys, &job}, {flow_keys, &fields}};
    if (!keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error) ||
        !locate_flow_end(reader, fields.from, setting_place(entry, "from"), &fields.flow.from) ||
        !locate_flow_end(reader, fields.to, setting_place(entry, "to"), &fields.flow.to))
        return false;
    if (fields.flow.from == fields.flow.to)
        return FAIL_AT(reader->error, entry->place,
                       "flow \"%s\" needs two ends; name different accelerators, or one and the host",
                       job.name);
    if (fields.flow.burst_bytes > 0 && !fields.rate)
        return FAIL_AT(reader->error, entry->place,
                       "flow \"%s\" has bursts but no rate; add their mean, as rate = \"1Gbps\"", job.name);
    if (fields.rate && fields.rate->type == SETTING_TEXT &&
        quantity_is_zero(fields.rate->text, QUANTITY_RATE))
        return check_job(reader, &job);
    if (!keys_read_one(entry, &rate_key, &fields.flow.bytes_per_s, reader->arena, reader->error))
        return false;
    job.flow = fields.flow;
    return add_job(reader, &job);
}

/* Where the key of "TARGET.KEY=VALUE" starts, or NULL. */
static const char *key_of(const char *override)
{
    const char *dot = memrchr(override, '.', strcspn(override, "="));
    return dot ? dot + 1 : NULL;
}

bool scenario_takes_override(const char *override)
{
    const char *key = key_of(override);
    static const char *const keys[] = {"offset", "repeat", "period", "deadline", "priority",
                                       "rate",   "burst",  "seed",   "batch",    NULL};
    for (const char *const *own = keys; key && *own; own++)
        if (strcspn(key, "=") == strlen(*own) && strncmp(key, *own, strlen(*own)) == 0)
            return true;
    return false;
}

static bool apply_override(const struct scenario_fields *fields, const char *override, struct arena *arena,
                           struct error *error)
{
    const struct place place = {arena_printf(arena, OPTION("set") " %s", override), 0};
    const char *key = key_of(override);
    const char *equals = strchr(override, '=');
    if (!key || !equals)
        return FAIL_AT(error, place, "write JOB.KEY=VALUE, as first.offset=1ms");
    const char *target = arena_printf(arena, "%.*s", (int)(key - 1 - override), override);
    name_list known = {0};
    for (int list = 0; list < 2; list++) {
        const struct setting *entries = list == 0 ? fields->jobs : fields->background;
        for (int e = 0; entries && e < entries->children.count; e++) {
            const struct setting *name = setting_find(entries->children.items[e], "name");
            if (!name || name->type != SETTING_TEXT)
                continue;
            if (strcmp(name->text, target) == 0)
                return setting_add_typed(entries->children.items[e],
                                         arena_printf(arena, "%.*s", (int)(equals - key), key), equals + 1,
                                         place, arena) != NULL;
            PUSH(arena, &known, name->text);
        }
    }
    error_set_at(error, place, "the scenario has no job or flow \"%s\"", target);
    names_suggest(error, target, known.items, known.count);
    return false;
}

static bool read_each(struct reader *reader, const struct setting *entries,
                      bool (*read)(struct reader *, const struct setting *))
{
    for (int e = 0; entries && e < entries->children.count; e++)
        if (!read(reader, entries->children.items[e]))
            return false;
    return true;
}

/* Counts the jobs before reading them, since each one loads a workload. */
static bool check_job_count(const struct scenario_fields *fields, struct error *error)
{
    const int job_count = fields->jobs->children.count;
    if (job_count + (fields->background ? fields->background->children.count : 0) <= MOST_JOBS)
        return true;
    const struct setting *excess = job_count > MOST_JOBS
                                       ? fields->jobs->children.items[MOST_JOBS]
                                       : fields->background->children.items[MOST_JOBS - job_count];
    return FAIL_AT(error, excess->place, "too many jobs and flows; write at most %d", MOST_JOBS);
}

static bool check_ends(const struct scenario *scenario, struct place place, struct error *error)
{
    EACH (job, scenario->jobs)
        if (job->repeats != REPEAT_THROUGHOUT)
            return true;
    return FAIL_AT(error, place,
                   "nothing would end this scenario; write at least one job that does not repeat throughout");
}

struct scenario *scenario_read(const char *path, const struct platform *platform, name_list overrides,
                               struct arena *arena, struct error *error)
{
    struct setting *root = setting_read_file(path, arena, error);
    struct scenario_fields fields = {file_stem(path, arena)};
    if (!root || !keys_read(root, scenario_keys, &fields, arena, error) || !check_job_count(&fields, error))
        return NULL;
    EACH (override, overrides)
        if (!apply_override(&fields, *override, arena, error))
            return NULL;
    struct scenario *scenario = NEW(arena, struct scenario);
    *scenario = (struct scenario){fields.name, path, platform, .job_count = fields.jobs->children.count};
    PUSH(arena, &scenario->files, path);
    scenario->settings = root;
    setting_add_copy(root, "jobs", fields.jobs,
                     arena); /* a lone group was made a list, and that was edited */
    if (fields.background)
        setting_add_copy(root, "background", fields.background, arena);
    struct reader reader = {scenario, arena, error};
    const bool is_read = read_each(&reader, fields.jobs, read_job) &&
                         read_each(&reader, fields.background, read_flow) &&
                         after_read(scenario, fields.jobs, arena, error) &&
                         (!fields.slowdowns ||
                          slowdowns_read(fields.slowdowns, platform, &scenario->slowdowns, arena, error)) &&
                         check_ends(scenario, fields.jobs->place, error);
    return is_read ? scenario : NULL;
}

bool scenario_locate_job(const struct scenario *scenario, const char *name, struct place place, int *job,
                         struct arena *arena, struct error *error)
{
    for (*job = 0; *job < scenario->jobs.count; ++*job)
        if (strcmp(scenario->jobs.items[*job].name, name) == 0)
            return *job < scenario->job_count ||
                   FAIL_AT(error, place, "\"%s\" is a background flow; name a job", name);
    name_list known = {0};
    for (int other = 0; other < scenario->job_count; other++)
        PUSH(arena, &known, scenario->jobs.items[other].name);
    error_set_at(error, place, "the scenario has no job \"%s\"", name);
    names_suggest(error, name, known.items, known.count);
    return false;
}

static bool remap_job(struct scenario *scenario, const struct setting *group, struct arena *arena,
                      struct error *error)
{
    int index = NONE;
    if (!scenario_locate_job(scenario, group->name, group->place, &index, arena, error))
        return false;
    struct job *job = &scenario->jobs.items[index];
    if (!job->workload)
        return FAIL_AT(error, group->place, "job \"%s\" has tasks, which take no mapping; leave it out",
                       job->name);
    if (group->type != SETTING_GROUP)
        return FAIL_AT(error, group->place,
                       "job \"%s\" is not given a mapping; write its keys, as {\"sets\": [...]}", job->name);
    const struct setting *settings = inner_mapping(group, arena, error);
    const struct platform *platform =
        platform_with_stack(scenario->platform, mapping_settings_train(settings), arena);
    job->mapping = settings ? mapping_from_settings(settings, job->workload, platform, arena, error) : NULL;
    if (!job->mapping)
        error_add_subject(error, group->place, "job \"%s\"", job->name);
    return job->mapping != NULL;
}

struct scenario *scenario_remap(const struct scenario *scenario, const struct setting *mappings,
                                struct arena *arena, struct error *error)
{
    struct scenario *copy = COPY_ARRAY(arena, struct scenario, scenario, 1);
    copy->jobs.items = COPY_ARRAY(arena, struct job, copy->jobs.items, copy->jobs.count);
    copy->jobs.capacity = copy->jobs.count;
    EACH (group, mappings->children)
        if (!remap_job(copy, *group, arena, error))
            return NULL;
    const int open = scenario_unmapped_job(copy, 0);
    if (open == NONE)
        return copy;
    error_set_at(error, mappings->place, "job \"%s\" has no mapping; give it one here, or in %s",
                 copy->jobs.items[open].name, copy->file);
    return NULL;
}
