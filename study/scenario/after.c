/* Names are looked up once all jobs are read, so a job may name a later one. A depth-first walk finds cycles.
 */
#include "study/scenario/after.h"

#include <math.h>

static bool find_source(const struct scenario *scenario, const struct setting *name, int *source,
                        struct arena *arena, struct error *error)
{
    if (name->type != SETTING_TEXT)
        return FAIL_AT(error, name->place,
                       "after is not valid; write a job's name in quotes, or a list of them");
    return scenario_locate_job(scenario, name->text, name->place, source, arena, error);
}

struct walk {
    const struct scenario *scenario;
    const struct setting *entries;
    int_list path;  /* each job on it is after the next; it has room for all */
    bool *is_sound; /* by job: it leads to no cycle */
    struct arena *arena;
};

/* The cycle is the path from position `first` on. */
static bool refuse_cycle(const struct walk *walk, int first, struct error *error)
{
    const struct job *jobs = walk->scenario->jobs.items;
    const int last = walk->path.items[walk->path.count - 1];
    name_list names = {0};
    PUSH(walk->arena, &names, jobs[last].name);
    for (int i = first; i < walk->path.count; i++)
        PUSH(walk->arena, &names, jobs[walk->path.items[i]].name);
    return FAIL_AT(error, setting_place(walk->entries->children.items[last], "after"),
                   "job \"%s\" would wait for itself; break the cycle %s", jobs[last].name,
                   names_join(names, " after ", walk->arena));
}

static bool check_acyclic(struct walk *walk, int job, struct error *error)
{
    if (walk->is_sound[job])
        return true;
    const int position = int_list_find(walk->path, job);
    if (position != NONE)
        return refuse_cycle(walk, position, error);
    walk->path.items[walk->path.count++] = job;
    EACH (source, walk->scenario->jobs.items[job].after)
        if (!check_acyclic(walk, *source, error))
            return false;
    walk->path.count--;
    walk->is_sound[job] = true;
    return true;
}

bool after_read(struct scenario *scenario, const struct setting *entries, struct arena *arena,
                struct error *error)
{
    for (int job = 0; job < scenario->job_count; job++) {
        int_list *after = &scenario->jobs.items[job].after;
        const setting_list names = setting_items(setting_find(entries->children.items[job], "after"), arena);
        EACH (name, names) {
            int source = NONE;
            if (!find_source(scenario, *name, &source, arena, error))
                return false;
            if (int_list_find(*after, source) == NONE)
                PUSH(arena, after, source);
        }
    }
    struct walk walk = {scenario,
                        entries,
                        {NEW_ARRAY(arena, int, scenario->job_count)},
                        NEW_ARRAY(arena, bool, scenario->job_count),
                        arena};
    for (int job = 0; job < scenario->job_count; job++)
        if (!check_acyclic(&walk, job, error))
            return false;
    return true;
}

int after_needed_run(const struct job *job, int run, const struct job *source, int source_runs)
{
    const double rounding = 1e-6; /* of a run */
    double needed = run;
    if (job->period_s > 0 && source->period_s > 0)
        needed = floor(run * job->period_s / source->period_s + rounding);
    else if (job->repeats != REPEAT_THROUGHOUT && source->repeats != REPEAT_THROUGHOUT)
        needed = ceil((run + 1.0) * source->repeats / job->repeats) - 1;
    return (int)fmin(needed, source_runs - 1);
}
