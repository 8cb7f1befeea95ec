/* Tries a layout. Each job is searched alone, on the part of the platform that it has, and the results are
 * cached. The jobs go in order, so that each keeps the designs that earlier ones chose. */
#include <math.h>

#include "sim/base/number.h"
#include "study/allocation/allocator.h"
#include "study/scenario/merged_graph.h"

/* The work of a search before its first evaluation, and that of each. */
static double starting_work(const struct workload *workload, int accelerator_count)
{
    return 5000 + 250.0 * workload->layers.count * accelerator_count;
}

static double evaluation_work(const struct workload *workload, int accelerator_count)
{
    return 20 + 1.5 * workload->layers.count * accelerator_count * (1 + accelerator_count / 8.0);
}

double trial_full_work(const struct allocator *allocator)
{
    const int count = allocator->platform->accelerator_count;
    double work = 0;
    EACH (job, allocator->jobs)
        work += starting_work(job->workload, count) + DEFAULT_BUDGET * evaluation_work(job->workload, count);
    return work;
}

/* Budgets are powers of four, so that like trials find their searches in the cache. */
static int64_t affordable_budget(const struct workload *workload, int accelerator_count, double allowed_work)
{
    const double first_work = starting_work(workload, accelerator_count);
    const double evaluations =
        fmax(first_work / 4, allowed_work - first_work) / evaluation_work(workload, accelerator_count);
    int64_t budget = 1;
    while ((double)(4 * budget) <= evaluations && budget < DEFAULT_BUDGET)
        budget *= 4;
    return evaluations >= DEFAULT_BUDGET / 2.0 ? 0 : budget;
}

static double memory_need(const struct workload *workload)
{
    double weight_bytes = 0;
    double largest_bytes = 1;
    EACH (tensor, workload->tensors) {
        weight_bytes += tensor->kind == TENSOR_WEIGHT ? (double)tensor->bytes : 0;
        largest_bytes = fmax(largest_bytes, tensor->kind != TENSOR_WEIGHT ? (double)tensor->bytes : 0);
    }
    return weight_bytes + 3 * largest_bytes;
}

/* Jobs that share an accelerator divide its memory: half evenly, and half by their needs. */
static int64_t memory_share(const struct allocator *allocator, const struct layout *layout, int job,
                            int accelerator)
{
    double all_bytes = 0;
    int sharers = 0;
    for (int j = 0; j < allocator->jobs.count; j++) {
        const bool shares = int_list_find(layout->pools[j], accelerator) != NONE;
        all_bytes += shares ? memory_need(allocator->jobs.items[j].workload) : 0;
        sharers += shares;
    }
    const int64_t free_bytes =
        allocator->platform->nodes.items[accelerator].memory_bytes - allocator->taken_bytes[accelerator];
    const double share = (1.0 / sharers + memory_need(allocator->jobs.items[job].workload) / all_bytes) / 2;
    return sharers == 1 ? free_bytes : (int64_t)(share * (double)free_bytes);
}

/* The part has the pinned designs already, so only the sets with layers move. */
static const struct pins *pins_on_part(const struct pins *pins, const struct platform_part *part,
                                       struct arena *arena)
{
    struct mapping *placed = mapping_copy(pins->mapping, arena);
    bool *has_layers = NEW_ARRAY(arena, bool, placed->sets.count);
    for (int l = 0; l < placed->workload->layers.count; l++)
        if (placed->layers[l].set != NONE)
            has_layers[placed->layers[l].set] = true;
    for (int set = 0; set < placed->sets.count; set++)
        placed->sets.items[set].count = has_layers[set] ? placed->sets.items[set].count : 0;
    struct pins *moved = COPY_ARRAY(arena, struct pins, pins, 1);
    moved->mapping = mapping_moved(placed, part->platform, part->own_nodes, arena);
    return moved;
}

const struct mapping *mapping_on_whole(const struct allocator *allocator, const struct platform_part *part,
                                       const struct mapping *mapping, struct arena *arena)
{
    struct mapping *trimmed = mapping_copy(mapping, arena);
    mapping_trim_sets(trimmed);
    struct mapping *moved = mapping_moved(trimmed, allocator->platform, part->whole_nodes, arena);
    moved->builds_only_used = search_builds_only_used(allocator->options);
    return moved;
}

/* The part settles what is built. The other limits are a job's own only if it is alone. */
static struct search_options job_options(const struct allocator *allocator, int job,
                                         const struct platform_part *part, int64_t budget)
{
    struct search_options options = *allocator->options;
    const struct pins *pins = allocator->jobs.items[job].pins;
    options.budget = budget;
    options.monitor.report = NULL;
    options.pins = pins ? pins_on_part(pins, part, allocator->arena) : NULL;
    options.objective = search_objective(&options)->is_of_machine ? NULL : options.objective;
    options.limits.of[LIMIT_COST] = options.limits.of[LIMIT_AREA] = options.limits.of[LIMIT_LATENCY] =
        (struct limit){0};
    if (allocator->scenario)
        options.limits = (struct limits){0};
    else if (search_objective(&options)->energy_power > 0)
        options.limits.of[LIMIT_LATENCY] = allocator->options->limits.of[LIMIT_LATENCY];
    return options;
}

static bool search_job(struct allocator *allocator, int job, struct mapped_job *mapped, struct error *error)
{
    const struct workload *workload = allocator->jobs.items[job].workload;
    const int count = mapped->part.platform->accelerator_count;
    allocator->work += starting_work(workload, count);
    if (!search_run(workload, mapped->part.platform, &mapped->options, &mapped->search, allocator->arena,
                    error)) {
        mapped->search.mapping = NULL;
        allocator->misfit = *error;
        return error->kind == ERROR_NO_ANSWER;
    }
    allocator->work += (double)mapped->search.evaluations * evaluation_work(workload, count);
    allocator->evaluations += mapped->search.evaluations;
    allocator->simulations += mapped->search.simulations;
    mapped->mapping = mapping_on_whole(allocator, &mapped->part, mapped->search.mapping, allocator->arena);
    return true;
}

/* Returns NULL on an error. `designs` has the choices so far. */
static const struct mapped_job *map_job(struct allocator *allocator, const struct layout *layout,
                                        const int *designs, int job, double allowed_work, struct error *error)
{
    struct arena *arena = allocator->arena;
    const struct open_job *own = &allocator->jobs.items[job];
    const int_list pool = layout->pools[job];
    const int64_t budget = affordable_budget(own->workload, pool.count, allowed_work);
    description words = {0};
    DESCRIBE(&words, arena, (intptr_t)own->workload, (intptr_t)own->pins, budget);
    EACH (accelerator, pool)
        DESCRIBE(&words, arena, *accelerator, designs[*accelerator],
                 memory_share(allocator, layout, job, *accelerator));
    const int number = identify(&allocator->known_searches, &words, arena);
    if (number < allocator->searches.count)
        return allocator->searches.items[number];

    int *built = NEW_ARRAY(arena, int, allocator->platform->accelerator_count);
    for (int a = 0; a < allocator->platform->accelerator_count; a++)
        built[a] = int_list_find(pool, a) == NONE ? UNBUILT : designs[a];
    struct mapped_job *mapped = NEW(arena, struct mapped_job);
    mapped->part = platform_part_create(allocator->platform, built, arena);
    for (int m = 0; m < pool.count; m++)
        mapped->part.platform->nodes.items[m].memory_bytes =
            memory_share(allocator, layout, job, pool.items[m]);
    mapped->options = job_options(allocator, job, &mapped->part, budget);
    PUSH(arena, &allocator->searches, mapped);
    return search_job(allocator, job, mapped, error) ? mapped : NULL;
}

bool trial_run(struct allocator *allocator, struct layout layout, double allowed_work, struct trial *trial,
               struct error *error)
{
    const int count = allocator->jobs.count;
    *trial =
        (struct trial){layout, NEW_ARRAY(allocator->arena, const struct mapped_job *, count), {INFINITY}};
    const struct mapping **mappings = NEW_ARRAY(allocator->arena, const struct mapping *, count);
    int *designs = COPY_ARRAY(allocator->arena, int, layout.designs, allocator->platform->accelerator_count);
    for (int job = 0; job < count; job++) {
        trial->jobs[job] = map_job(allocator, &layout, designs, job, allowed_work / count, error);
        if (!trial->jobs[job] || !trial->jobs[job]->mapping)
            return trial->jobs[job] != NULL;
        mappings[job] = trial->jobs[job]->mapping;
        EACH (set, mappings[job]->sets)
            EACH (accelerator, *set)
                designs[*accelerator] = mappings[job]->designs[*accelerator];
    }
    const bool ran = trial_replay(allocator, mappings, trial, error);
    if (!ran && error->kind == ERROR_NO_ANSWER)
        allocator->misfit = *error;
    allocator->work += trial->replay_work;
    allocator->simulations++;
    return ran || error->kind == ERROR_NO_ANSWER;
}

static bool replay_alone(const struct allocator *allocator, const struct mapping *mapping,
                         struct trial *trial, struct arena *scratch, struct error *error)
{
    const struct objective *objective = search_objective(allocator->options);
    const struct evaluation_options options = {EVALUATE_REPLAY | (objective->is_steady ? EVALUATE_STEADY : 0),
                                               allocator->options->replay};
    struct evaluation evaluation;
    if (!mapping_evaluate(mapping, &options, &evaluation, scratch, error))
        return false;
    trial->metrics = evaluation.metrics;
    trial->standing =
        (struct standing){0, 0, objective_score(objective, &trial->metrics), trial->metrics.latency_s};
    trial->replay_work = (double)graph_run_count(evaluation.lowered->graph);
    return true;
}

/* Adds a share of one replay's figures to the standing. Without periods, the jobs' own latencies break ties.
 */
static void add_offsets(const struct allocator *allocator, const struct merged_graph *merged,
                        const struct metrics *metrics, double share, struct standing *standing)
{
    const double tie_weight = 1e-6;
    for (int job = 0; job < allocator->scenario->job_count; job++)
        standing->missed += share * merged_graph_job(merged, job).missed;
    double responses_s = 0;
    EACH (job, allocator->jobs)
        responses_s += merged_graph_job(merged, job->index).mean_response_s;
    const double latency_s = allocator->has_periods ? responses_s : metrics->latency_s;
    const struct objective *objective = search_objective(allocator->options);
    standing->latency_s += share * latency_s;
    standing->score += share * (objective_is_latency(objective) ? latency_s + tie_weight * responses_s
                                                                : objective_score(objective, metrics));
}

static bool replay_together(const struct allocator *allocator, const struct mapping *const *mappings,
                            struct trial *trial, struct arena *scratch, struct error *error)
{
    struct scenario scenario = *allocator->scenario;
    scenario.jobs.items = COPY_ARRAY(scratch, struct job, scenario.jobs.items, scenario.jobs.count);
    for (int job = 0; job < allocator->jobs.count; job++)
        scenario.jobs.items[allocator->jobs.items[job].index].mapping = mappings[job];
    struct lowered_jobs lowered;
    if (!jobs_lower(&scenario, allocator->options->replay, allocator->offset_count <= 1, &lowered, scratch,
                    error))
        return false;
    struct standing standing = {0};
    const int count = (int)max_int64(1, allocator->offset_count);
    for (int offsets = count - 1; offsets >= 0; offsets--) {
        struct merged_graph merged;
        if (!merged_graph_replay(&lowered, (struct merge_options){offsets}, &merged, scratch, error))
            return false;
        trial->metrics = metrics_unknown();
        metrics_add_replay(&trial->metrics, scenario.platform, lowered.designs, lowered.memory, merged.graph,
                           &merged.timeline);
        add_offsets(allocator, &merged, &trial->metrics, 1.0 / count, &standing);
        trial->replay_work += merged.timeline.run_count;
    }
    trial->standing = standing;
    return true;
}

bool trial_replay(const struct allocator *allocator, const struct mapping *const *mappings,
                  struct trial *trial, struct error *error)
{
    enum { WORK_A_REPLAY = 2000, WORK_A_RUN = 20 };
    struct arena scratch = {0};
    trial->replay_work = 0;
    const bool ran = allocator->scenario ? replay_together(allocator, mappings, trial, &scratch, error)
                                         : replay_alone(allocator, mappings[0], trial, &scratch, error);
    arena_free(&scratch);
    trial->replay_work = WORK_A_REPLAY + WORK_A_RUN * trial->replay_work;
    trial->standing.overshoot =
        ran ? limits_overshoot(&allocator->options->limits, &trial->metrics) : INFINITY;
    trial->standing.cost = trial->metrics.cost;
    trial->standing.energy_j = trial->metrics.energy_j;
    return ran;
}
