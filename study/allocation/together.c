/* A job's mapping was searched with its accelerators to itself. Here the local search goes on from it, and
 * ranks by the standing of the whole scenario, so it sees the other jobs' traffic and their turns. */
#include <math.h>

#include "study/allocation/allocator.h"

enum { EVALUATIONS_A_SCENARIO_REPLAY = 12, FEWEST_REPLAYS = 4, MOST_REPLAYS = 100 };

struct beside_others {
    const struct allocator *allocator;
    const struct trial *trial;
    int job;
};

static const struct mapping **mappings_with(const struct beside_others *beside, const struct mapping *on_part,
                                            struct arena *arena)
{
    const struct allocator *allocator = beside->allocator;
    const struct mapping **mappings = NEW_ARRAY(arena, const struct mapping *, allocator->jobs.count);
    for (int job = 0; job < allocator->jobs.count; job++)
        mappings[job] = job == beside->job
                            ? mapping_on_whole(allocator, &beside->trial->jobs[job]->part, on_part, arena)
                            : beside->trial->jobs[job]->mapping;
    return mappings;
}

/* The search wants one figure, so the standing is folded into one. Its parts are relative to the trial's. */
static bool time_beside_others(const void *context, const struct mapping *mapping,
                               const struct task_graph *graph, double *figure, struct arena *arena,
                               struct error *error)
{
    const double limit_weight = 1e12;
    const double deadline_weight = 1e2;
    const double latency_weight = 1e-2;
    (void)graph;
    const struct beside_others *beside = context;
    const struct standing *before = &beside->trial->standing;
    struct trial trial = {0};
    if (!trial_replay(beside->allocator, mappings_with(beside, mapping, arena), &trial, error)) {
        *figure = INFINITY;
        return error->kind == ERROR_NO_ANSWER;
    }
    *figure = limit_weight * trial.standing.overshoot + deadline_weight * trial.standing.missed +
              (before->score > 0 ? trial.standing.score / before->score : 0) +
              (before->latency_s > 0 ? latency_weight * trial.standing.latency_s / before->latency_s : 0);
    return true;
}

/* The job keeps the designs that it has chosen, as others may share them. */
static struct mapped_job with_designs_kept(const struct allocator *allocator, const struct trial *trial,
                                           int job)
{
    struct mapped_job mapped = *trial->jobs[job];
    struct platform *platform = COPY_ARRAY(allocator->arena, struct platform, mapped.part.platform, 1);
    platform->nodes.items =
        COPY_ARRAY(allocator->arena, struct node, platform->nodes.items, platform->nodes.count);
    for (int other = 0; other < allocator->jobs.count; other++) {
        const struct mapping *mapping = trial->jobs[other]->mapping;
        for (int a = 0; a < platform->accelerator_count; a++)
            if (mapping->designs[mapped.part.whole_nodes[a]] != NONE &&
                platform->nodes.items[a].designs.count > 1)
                platform->nodes.items[a].designs =
                    (int_list){&mapping->designs[mapped.part.whole_nodes[a]], 1};
    }
    mapped.part.platform = platform;
    return mapped;
}

static bool improve_job(struct allocator *allocator, struct trial *trial, int job, int replays,
                        struct error *error)
{
    const struct beside_others beside = {allocator, trial, job};
    struct mapped_job *mapped = NEW(allocator->arena, struct mapped_job);
    *mapped = with_designs_kept(allocator, trial, job);
    struct mapping *start = mapping_copy(mapped->search.mapping, allocator->arena);
    mapping_trim_sets(start);
    for (int a = 0; a < mapped->part.platform->accelerator_count; a++) {
        const int_list offered = mapped->part.platform->nodes.items[a].designs;
        start->designs[a] = offered.count == 1 ? offered.items[0] : start->designs[a];
    }
    struct search_options options = mapped->options;
    options.objective = NULL;
    options.start = start;
    options.budget = (int64_t)replays * EVALUATIONS_A_SCENARIO_REPLAY;
    options.timer = (struct graph_timer){time_beside_others, &beside};
    if (!search_run(allocator->jobs.items[job].workload, mapped->part.platform, &options, &mapped->search,
                    allocator->arena, error))
        return error->kind == ERROR_NO_ANSWER;
    allocator->evaluations += mapped->search.evaluations;
    allocator->simulations += mapped->search.simulations;
    allocator->work += (double)mapped->search.simulations * trial->replay_work;

    struct trial improved = *trial;
    const struct mapping **mappings = mappings_with(&beside, mapped->search.mapping, allocator->arena);
    if (!trial_replay(allocator, mappings, &improved, error))
        return error->kind == ERROR_NO_ANSWER;
    mapped->mapping = mappings[job];
    improved.jobs =
        COPY_ARRAY(allocator->arena, const struct mapped_job *, trial->jobs, allocator->jobs.count);
    improved.jobs[job] = mapped;
    if (standing_compare(&improved.standing, &trial->standing) < 0)
        *trial = improved;
    return true;
}

bool trial_improve_together(struct allocator *allocator, struct trial *trial, double allowed_work,
                            struct error *error)
{
    const struct search_options *options = allocator->options;
    const int replays = (int)fmin(MOST_REPLAYS, allowed_work / allocator->jobs.count / trial->replay_work);
    if (!allocator->scenario || options->trains || options->without[FEATURE_FEEDBACK] ||
        !search_method_of(options)->takes_pins || replays < FEWEST_REPLAYS)
        return true;
    for (int job = 0; job < allocator->jobs.count && !monitor_has_stopped(&options->monitor); job++)
        if (!improve_job(allocator, trial, job, replays, error))
            return false;
    return true;
}
