/* Reads a scenario, and the files of its jobs. Overrides edit the tree first, so they get the same checks. */
#include <string.h>

#include "mapping/file/file.h"
#include "sim/io/file.h"
#include "sim/io/keys.h"
#include "sim/tasks/chakra/trace.h"
#include "sim/tasks/json.h"
#include "study/scenario/scenario.h"
#include "study/scenario/slowdowns.h"

enum { MOST_TENANTS = 1024, MOST_JOB_REPEATS = 100000 };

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

static const struct key tenant_keys[] = {
    {"name", KEY_TEXT, offsetof(struct tenant, name), .required = true},
    {"offset", KEY_TIME, offsetof(struct tenant, offset_s)},
    {0},
};

struct job_fields {
    const char *workload, *mapping, *tasks;
    struct workload_options options;
    const struct setting *repeat;
};

static const struct key job_keys[] = {
    {"workload", KEY_TEXT, offsetof(struct job_fields, workload)},
    {"mapping", KEY_TEXT, offsetof(struct job_fields, mapping)},
    {"batch", KEY_COUNT, offsetof(struct job_fields, options.batch)},
    {"dtype", KEY_TEXT, offsetof(struct job_fields, options.dtype)},
    {"tasks", KEY_TEXT, offsetof(struct job_fields, tasks)},
    {"repeat", KEY_ANY, offsetof(struct job_fields, repeat)},
    {0},
};

struct flow_fields {
    const char *from, *to;
    struct background flow;
};

static const struct key flow_keys[] = {
    {"from", KEY_TEXT, offsetof(struct flow_fields, from), .required = true},
    {"to", KEY_TEXT, offsetof(struct flow_fields, to), .required = true},
    {"rate", KEY_RATE, offsetof(struct flow_fields, flow.bytes_per_s)},
    {"burst", KEY_SIZE, offsetof(struct flow_fields, flow.burst_bytes)},
    {"seed", KEY_WHOLE, offsetof(struct flow_fields, flow.seed), .fallback = "1"},
    {0},
};

struct reader {
    struct scenario *scenario;
    name_resolver *resolve;
    struct arena *arena;
    struct error *error;
};

static const char *find_file(struct reader *reader, const struct setting *job, const char *key,
                             const char *name, name_resolver *resolve)
{
    const char *path =
        locate_file(resolve, key, &name, setting_place(job, key), reader->arena, reader->error);
    if (path)
        PUSH(reader->arena, &reader->scenario->files, path);
    return path;
}

static struct task_graph *read_tasks(const struct reader *reader, const char *path)
{
    const struct platform *platform = reader->scenario->platform;
    if (!trace_recognise(path))
        return task_graph_read(path, platform, reader->arena, reader->error);
    const struct trace *trace =
        trace_read(path, &(struct trace_options){0}, platform, reader->arena, reader->error);
    return trace ? trace->graph : NULL;
}

static bool read_work(struct reader *reader, const struct setting *job, const struct job_fields *fields,
                      struct tenant *tenant)
{
    const struct platform *platform = reader->scenario->platform;
    const bool has_network_keys =
        fields->workload || fields->mapping || fields->options.batch || fields->options.dtype;
    if (fields->tasks ? has_network_keys : !fields->workload)
        return FAIL_AT(reader->error, job->place,
                       "job \"%s\" must be one of two things; give it a workload with a mapping, or tasks",
                       tenant->name);
    if (fields->tasks) {
        const char *path = find_file(reader, job, "tasks", fields->tasks, NULL);
        tenant->graph = path ? read_tasks(reader, path) : NULL;
        return tenant->graph != NULL;
    }
    if (fields->options.dtype &&
        !dtype_find(fields->options.dtype, setting_place(job, "dtype"), reader->error))
        return false;
    const char *path = find_file(reader, job, "workload", fields->workload, reader->resolve);
    tenant->workload = path ? workload_read(path, &fields->options, reader->arena, reader->error) : NULL;
    if (path && !tenant->workload) /* the job's own keys may be at fault */
        error_add_place(reader->error, job->place);
    if (!tenant->workload || !fields->mapping)
        return tenant->workload != NULL;
    path = find_file(reader, job, "mapping", fields->mapping, NULL);
    tenant->mapping =
        path ? mapping_read(path, tenant->workload, platform, reader->arena, reader->error) : NULL;
    return tenant->mapping != NULL;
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

static bool add_tenant(struct reader *reader, const struct tenant *tenant)
{
    EACH (other, reader->scenario->tenants)
        if (strcmp(other->name, tenant->name) == 0)
            return FAIL_AT(reader->error, tenant->place,
                           "\"%s\" is already the name on line %d; choose another", tenant->name,
                           other->place.line);
    if (tenant->offset_s > LONGEST_TASK_S)
        return FAIL_AT(reader->error, tenant->place, "the offset is too long; write at most %g s",
                       LONGEST_TASK_S);
    PUSH(reader->arena, &reader->scenario->tenants, *tenant);
    return true;
}

static bool read_job(struct reader *reader, const struct setting *job)
{
    struct tenant tenant = {.place = job->place, .repeats = 1};
    struct job_fields fields = {0};
    const struct key_target targets[] = {{tenant_keys, &tenant}, {job_keys, &fields}};
    return keys_read_several(job, targets, LENGTH(targets), reader->arena, reader->error) &&
           (!fields.repeat || read_repeat(fields.repeat, &tenant.repeats, reader->error)) &&
           read_work(reader, job, &fields, &tenant) && add_tenant(reader, &tenant);
}

static bool read_flow(struct reader *reader, const struct setting *entry)
{
    struct tenant tenant = {.place = entry->place, .repeats = REPEAT_THROUGHOUT, .is_background = true};
    const struct platform *platform = reader->scenario->platform;
    struct flow_fields fields = {0};
    const struct key_target targets[] = {{tenant_keys, &tenant}, {flow_keys, &fields}};
    if (!keys_read_several(entry, targets, LENGTH(targets), reader->arena, reader->error) ||
        !locate_node(platform, fields.from, setting_place(entry, "from"), &fields.flow.from, reader->error) ||
        !locate_node(platform, fields.to, setting_place(entry, "to"), &fields.flow.to, reader->error))
        return false;
    const struct node *nodes = platform->nodes.items;
    if (fields.flow.from == fields.flow.to || nodes[fields.flow.from].kind == NODE_SWITCH ||
        nodes[fields.flow.to].kind == NODE_SWITCH)
        return FAIL_AT(reader->error, entry->place,
                       "flow \"%s\" needs two ends; name different accelerators, or one and the host",
                       tenant.name);
    if (fields.flow.burst_bytes > 0 && fields.flow.bytes_per_s == 0)
        return FAIL_AT(reader->error, entry->place,
                       "flow \"%s\" has bursts but no rate; add their mean, as rate = \"1Gbps\"",
                       tenant.name);
    tenant.flow = fields.flow;
    return add_tenant(reader, &tenant);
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
    for (const char *const *own = (const char *const[]){"offset", "repeat", "rate", "burst", NULL};
         key && *own; own++)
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

/* Ahead of reading them, since each job loads a workload. */
static bool check_tenant_count(const struct scenario_fields *fields, struct error *error)
{
    const int job_count = fields->jobs->children.count;
    if (job_count + (fields->background ? fields->background->children.count : 0) <= MOST_TENANTS)
        return true;
    const struct setting *excess = job_count > MOST_TENANTS
                                       ? fields->jobs->children.items[MOST_TENANTS]
                                       : fields->background->children.items[MOST_TENANTS - job_count];
    return FAIL_AT(error, excess->place, "too many jobs and flows; write at most %d", MOST_TENANTS);
}

static bool check_ends(const struct scenario *scenario, struct place place, struct error *error)
{
    EACH (tenant, scenario->tenants)
        if (tenant->repeats != REPEAT_THROUGHOUT)
            return true;
    return FAIL_AT(error, place,
                   "nothing would end this scenario; write at least one job that does not repeat throughout");
}

struct scenario *scenario_read(const char *path, const struct platform *platform, name_list overrides,
                               name_resolver *resolve, struct arena *arena, struct error *error)
{
    const struct setting *root = setting_read_file(path, arena, error);
    struct scenario_fields fields = {file_stem(path, arena)};
    if (!root || !keys_read(root, scenario_keys, &fields, arena, error) ||
        !check_tenant_count(&fields, error))
        return NULL;
    EACH (override, overrides)
        if (!apply_override(&fields, *override, arena, error))
            return NULL;
    struct scenario *scenario = NEW(arena, struct scenario);
    *scenario = (struct scenario){fields.name, path, platform, .job_count = fields.jobs->children.count};
    PUSH(arena, &scenario->files, path);
    struct reader reader = {scenario, resolve, arena, error};
    const bool is_read = read_each(&reader, fields.jobs, read_job) &&
                         read_each(&reader, fields.background, read_flow) &&
                         (!fields.slowdowns ||
                          slowdowns_read(fields.slowdowns, platform, &scenario->slowdowns, arena, error)) &&
                         check_ends(scenario, fields.jobs->place, error);
    return is_read ? scenario : NULL;
}
