/* Copies the times of a reduced replay to the other members of each symmetry class. A run's copies stand
 * together in its place. Each gets as its cause the member of the cause's class that held it up: one that it
 * waits for, or the last to hold its accelerator or one of its locks. */
#include "sim/engine/reduce/symmetry.h"

struct expander {
    const struct symmetry *symmetry;
    const struct run *reduced_runs;
    int_list *members; /* by class: the tasks whose runs are kept */
    int *places;       /* by task: its index among those, or NONE */
    int *first_copies; /* by reduced run, plus an end */
    struct run *runs;
    int *last_computed, *last_locked; /* by accelerator and by lock: the latest run so far, plus one */
};

/* The first member of a class is always kept, so that every cause is. */
static bool is_kept(const struct symmetry *symmetry, int task)
{
    const bool *needed = symmetry->whole->options.needed_tasks;
    return !needed || needed[task] ||
           symmetry->reduced.graph->source_tasks.items[symmetry->task_classes[task]] == task;
}

int64_t symmetry_kept_run_count(const struct symmetry *symmetry)
{
    int64_t count = 0;
    for (int task = 0; task < symmetry->whole->graph->tasks.count; task++)
        count += is_kept(symmetry, task) ? task_repeats(symmetry->whole->graph, task) : 0;
    return count;
}

static bool is_copy_of(const struct expander *expander, int run, int reduced_run)
{
    return run >= expander->first_copies[reduced_run] && run < expander->first_copies[reduced_run + 1];
}

/* `cause` is the reduced run that let the task's class start. */
static int find_cause(const struct expander *expander, int index, int cause)
{
    const struct program *whole = expander->symmetry->whole;
    const struct task *task = &whole->graph->tasks.items[index];
    if (task->kind == TASK_COMPUTE &&
        is_copy_of(expander, expander->last_computed[task->compute.accelerator] - 1, cause))
        return expander->last_computed[task->compute.accelerator] - 1;
    for (const int *lock = task->locks; lock && *lock != NONE; lock++)
        if (is_copy_of(expander, expander->last_locked[*lock] - 1, cause))
            return expander->last_locked[*lock] - 1;
    for (int i = whole->waits.first[index]; i < whole->waits.first[index + 1]; i++) {
        const int before = whole->waits.items[i].before;
        if (expander->symmetry->task_classes[before] == expander->reduced_runs[cause].task &&
            expander->places[before] != NONE)
            return expander->first_copies[cause] + expander->places[before];
    }
    return expander->first_copies[cause];
}

static void copy_run(struct expander *expander, int reduced_run)
{
    const struct run *original = &expander->reduced_runs[reduced_run];
    int next = expander->first_copies[reduced_run];
    EACH (member, expander->members[original->task]) {
        const struct task *task = &expander->symmetry->whole->graph->tasks.items[*member];
        struct run *copy = &expander->runs[next++];
        *copy = *original;
        copy->task = *member;
        copy->cause = original->cause == NONE ? NONE : find_cause(expander, *member, original->cause);
        if (task->kind == TASK_COMPUTE)
            expander->last_computed[task->compute.accelerator] = next;
        for (const int *lock = task->locks; lock && *lock != NONE; lock++)
            expander->last_locked[*lock] = next;
    }
    expander->first_copies[reduced_run + 1] = next;
}

static void expand_runs(const struct symmetry *symmetry, struct timeline *timeline, struct arena *arena)
{
    const struct program *whole = symmetry->whole;
    const int accelerators = whole->platform->accelerator_count;
    struct arena scratch = {0};
    struct expander expander = {symmetry,
                                timeline->runs,
                                NEW_ARRAY(&scratch, int_list, symmetry->reduced.graph->tasks.count),
                                NEW_ARRAY(&scratch, int, whole->graph->tasks.count),
                                NEW_ARRAY(&scratch, int, timeline->run_count + 1),
                                NULL,
                                NEW_ARRAY(&scratch, int, accelerators),
                                NEW_ARRAY(&scratch, int, (int64_t)accelerators *LOCK_KIND_COUNT)};
    for (int task = 0; task < whole->graph->tasks.count; task++) {
        int_list *members = &expander.members[symmetry->task_classes[task]];
        expander.places[task] = is_kept(symmetry, task) ? members->count : NONE;
        if (expander.places[task] != NONE)
            PUSH(&scratch, members, task);
    }
    int64_t count = 0;
    for (int run = 0; run < timeline->run_count; run++)
        count += expander.members[timeline->runs[run].task].count;
    expander.runs = NEW_ARRAY(arena, struct run, count);
    for (int run = 0; run < timeline->run_count; run++)
        copy_run(&expander, run);
    timeline->runs = expander.runs;
    timeline->run_count = expander.first_copies[timeline->run_count];
    arena_free(&scratch);
}

void symmetry_expand(const struct symmetry *symmetry, struct timeline *timeline, struct arena *arena)
{
    const int accelerators = symmetry->whole->platform->accelerator_count;
    const int channels = platform_channel_count(symmetry->whole->platform);
    struct accelerator_time *times = NEW_ARRAY(arena, struct accelerator_time, accelerators);
    for (int i = 0; i < accelerators; i++)
        times[i] = timeline->accelerators[symmetry->accelerator_representatives[i]];
    struct channel_use *uses = NEW_ARRAY(arena, struct channel_use, channels);
    for (int i = 0; i < channels; i++)
        uses[i] = timeline->channels[symmetry->channel_representatives[i]];
    timeline->accelerators = times;
    timeline->channels = uses;
    timeline->accelerator_representatives =
        COPY_ARRAY(arena, int, symmetry->accelerator_representatives, accelerators);
    timeline->channel_representatives = COPY_ARRAY(arena, int, symmetry->channel_representatives, channels);
    timeline->traffic_bytes = symmetry->whole->traffic_bytes;
    timeline->shortcuts.used_symmetry = true;
    if (timeline->runs)
        expand_runs(symmetry, timeline, arena);
}
