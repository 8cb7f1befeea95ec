/* Lowers each job of a scenario to a graph of its own, and settles what the jobs share: designs and memory.
 */
#include "study/scenario/lowered_jobs.h"

#include <math.h>

#include "sim/base/number.h"
#include "sim/io/quantity.h"

static bool claim_designs(struct lowered_jobs *lowered, int job, int *claimants, struct error *error)
{
    const struct scenario *scenario = lowered->scenario;
    const struct job *own = &scenario->jobs.items[job];
    EACH (set, own->mapping->sets) {
        EACH (accelerator, *set) {
            const int claimed = lowered->designs[*accelerator];
            if (claimed != NONE && claimed != own->mapping->designs[*accelerator])
                return FAIL_AT(error, own->place,
                               "job \"%s\" makes %s a \"%s\" and job \"%s\" a \"%s\"; give both the same "
                               "design, or other accelerators",
                               own->name, scenario->platform->nodes.items[*accelerator].name,
                               mapping_design(own->mapping, *accelerator)->name,
                               scenario->jobs.items[claimants[*accelerator]].name,
                               scenario->platform->designs.items[claimed].name);
            lowered->designs[*accelerator] = own->mapping->designs[*accelerator];
            claimants[*accelerator] = job;
        }
    }
    return true;
}

static void add_memory(struct memory_use *sum, const struct memory_use *use)
{
    sum->peak_bytes += use->peak_bytes;
    sum->weight_bytes += use->weight_bytes;
    sum->activation_bytes += use->activation_bytes;
    sum->buffer_bytes += use->buffer_bytes;
    sum->gradient_bytes += use->gradient_bytes;
    sum->optimizer_bytes += use->optimizer_bytes;
    sum->microbatches += use->microbatches;
}

static bool prefetches(const struct job *job)
{
    return job->mapping && job->mapping->prefetch;
}

static bool has_prefetching(const struct scenario *scenario)
{
    EACH (job, scenario->jobs)
        if (prefetches(job))
            return true;
    return false;
}

/* Measures each mapping without prefetching. `needs` is by job. */
static bool measure_needs(struct lowered_jobs *lowered, const struct memory_use **needs, struct arena *arena,
                          struct error *error)
{
    const struct job *jobs = lowered->scenario->jobs.items;
    for (int job = 0; job < lowered->scenario->job_count; job++) {
        if (!jobs[job].mapping)
            continue;
        int first = 0;
        while (jobs[first].mapping != jobs[job].mapping)
            first++;
        struct mapping plain = *jobs[job].mapping;
        plain.prefetch = false;
        struct evaluation evaluation = {.memory = needs[first]};
        if (first == job &&
            !mapping_evaluate(&plain, &(struct evaluation_options){0}, &evaluation, arena, error)) {
            error_add_subject(error, jobs[job].place, "job \"%s\"", jobs[job].name);
            return false;
        }
        needs[job] = evaluation.memory;
        for (int a = 0; a < plain.platform->accelerator_count; a++)
            lowered->needed_bytes[a] += needs[job][a].peak_bytes;
    }
    return true;
}

/* A mapping prefetches into all the room that it sees. So it is shown its own need, and an equal share of
 * what is free among the jobs that prefetch there. */
static const struct mapping *with_own_room(const struct lowered_jobs *lowered, int job,
                                           const struct memory_use *const *needs, struct arena *arena)
{
    const struct scenario *scenario = lowered->scenario;
    if (!prefetches(&scenario->jobs.items[job]))
        return scenario->jobs.items[job].mapping;
    struct platform *seen = COPY_ARRAY(arena, struct platform, scenario->platform, 1);
    seen->nodes.items = COPY_ARRAY(arena, struct node, seen->nodes.items, seen->nodes.count);
    for (int a = 0; a < seen->accelerator_count; a++) {
        int sharers = 0;
        for (int other = 0; other < scenario->job_count; other++)
            sharers += prefetches(&scenario->jobs.items[other]) && needs[other][a].peak_bytes > 0;
        const int64_t free_bytes = max_int64(0, seen->nodes.items[a].memory_bytes - lowered->needed_bytes[a]);
        seen->nodes.items[a].memory_bytes = needs[job][a].peak_bytes + free_bytes / max_int64(1, sharers);
    }
    struct mapping *mapping = COPY_ARRAY(arena, struct mapping, scenario->jobs.items[job].mapping, 1);
    mapping->platform = seen;
    return mapping;
}

/* If any mapping builds only what it uses, the machine is what the jobs use together. A task graph may use
 * any accelerator. */
static void settle_machine(const struct lowered_jobs *lowered)
{
    bool builds_only_used = false;
    bool has_graphs = false;
    EACH (job, lowered->scenario->jobs) {
        if (job->mapping)
            mapping_mark_used(job->mapping, lowered->is_used);
        builds_only_used = builds_only_used || (job->mapping && job->mapping->builds_only_used);
        has_graphs = has_graphs || job->graph;
    }
    for (int a = 0; builds_only_used && !has_graphs && a < lowered->scenario->platform->accelerator_count;
         a++)
        lowered->designs[a] = lowered->is_used[a] ? lowered->designs[a] : UNBUILT;
}

/* `alone` has the evaluations of the earlier jobs, and takes this one's. */
static bool lower_job(struct lowered_jobs *lowered, int job, bool is_timed,
                      const struct memory_use *const *needs, struct evaluation *alone, struct arena *arena,
                      struct error *error)
{
    const struct platform *platform = lowered->scenario->platform;
    const struct job *jobs = lowered->scenario->jobs.items;
    const struct job *own = &jobs[job];
    const struct evaluation_options options = {
        EVALUATE_CHECK | EVALUATE_NAMES | (is_timed ? EVALUATE_REPLAY : 0), lowered->options};
    int first = 0;
    while (jobs[first].mapping != own->mapping || jobs[first].graph != own->graph)
        first++;
    if (first == job && !(own->graph ? !is_timed || replay(own->graph, platform, &options.replay,
                                                           &alone[job].timeline, arena, error)
                                     : mapping_evaluate(with_own_room(lowered, job, needs, arena), &options,
                                                        &alone[job], arena, error))) {
        error_add_subject(error, own->place, "job \"%s\"", own->name);
        return false;
    }
    lowered->graphs[job] = own->graph ? own->graph : alone[first].lowered->graph;
    lowered->alone_s[job] = alone[first].timeline.latency_s;
    for (int a = 0; alone[first].memory && a < memory_use_count(platform); a++)
        add_memory(&lowered->memory[a], &alone[first].memory[a]);
    return true;
}

/* What goes on throughout is written out as far as the jobs' times alone suggest. */
static bool has_endless_work(const struct scenario *scenario)
{
    EACH (job, scenario->jobs)
        if (job->repeats == REPEAT_THROUGHOUT)
            return true;
    return false;
}

bool jobs_lower(const struct scenario *scenario, struct replay_options options, bool is_brief,
                struct lowered_jobs *lowered, struct arena *arena, struct error *error)
{
    const struct platform *platform = scenario->platform;
    *lowered = (struct lowered_jobs){scenario,
                                     options,
                                     NEW_ARRAY(arena, const struct task_graph *, scenario->job_count),
                                     NEW_ARRAY(arena, double, scenario->job_count),
                                     NEW_ARRAY(arena, int, platform->accelerator_count),
                                     NEW_ARRAY(arena, bool, platform->accelerator_count),
                                     NEW_ARRAY(arena, int64_t, platform->accelerator_count),
                                     NEW_ARRAY(arena, struct memory_use, memory_use_count(platform))};
    int *claimants = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list offered = platform->nodes.items[a].designs;
        lowered->designs[a] = offered.count == 1 ? offered.items[0] : NONE;
        lowered->memory[a].layer = NONE;
    }
    struct evaluation *alone = NEW_ARRAY(arena, struct evaluation, scenario->job_count);
    const struct memory_use **needs = NEW_ARRAY(arena, const struct memory_use *, scenario->job_count);
    const bool divides_room = has_prefetching(scenario);
    if (divides_room && !measure_needs(lowered, needs, arena, error))
        return false;
    const bool is_timed = !is_brief || has_endless_work(scenario);
    for (int job = 0; job < scenario->job_count; job++) {
        const struct job *own = &scenario->jobs.items[job];
        if ((own->mapping && !claim_designs(lowered, job, claimants, error)) ||
            ((own->mapping || own->graph) && !lower_job(lowered, job, is_timed, needs, alone, arena, error)))
            return false;
    }
    for (int a = 0; !divides_room && a < platform->accelerator_count; a++)
        lowered->needed_bytes[a] = lowered->memory[a].peak_bytes;
    settle_machine(lowered);
    int fullest = 0;
    return memory_excess(platform, lowered->memory, 0, &fullest) <= 0 ||
           FAIL(error, ERROR_NO_ANSWER,
                "%s runs out of memory: its jobs together need %s bytes, and it has %s; %s",
                platform->nodes.items[fullest].name, count_text(lowered->memory[fullest].peak_bytes).text,
                count_text(platform->nodes.items[fullest].memory_bytes).text,
                fullest < platform->accelerator_count ? "move one to other accelerators"
                                                      : "give it more capacity, or stream and spill less");
}

bool jobs_measure_occupancy(const struct lowered_jobs *lowered, struct occupancy *busy, struct arena *arena,
                            struct error *error)
{
    const struct scenario *scenario = lowered->scenario;
    const struct platform *platform = scenario->platform;
    *busy = (struct occupancy){NEW_ARRAY(arena, double, platform->links.count),
                               NEW_ARRAY(arena, double, platform->accelerator_count)};
    for (int job = 0; job < scenario->job_count; job++) {
        if (!lowered->graphs[job])
            continue;
        struct timeline alone;
        if (!replay(lowered->graphs[job], platform, &lowered->options, &alone, arena, error))
            return false;
        const double span_s = fmax(alone.latency_s, scenario->jobs.items[job].period_s);
        for (int c = 0; span_s > 0 && c < platform_channel_count(platform); c++)
            busy->links[c / 2] += alone.channels[c].busy_s / span_s;
        for (int a = 0; span_s > 0 && a < platform->accelerator_count; a++)
            busy->accelerators[a] += alone.accelerators[a].compute_s / span_s;
    }
    return true;
}
