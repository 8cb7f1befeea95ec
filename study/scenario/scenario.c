/* Simulates a scenario, as written and over other offsets. */
#include <math.h>

#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "sim/io/quantity.h"
#include "study/scenario/merged_graph.h"

static bool claim_designs(struct cast *cast, int job, int *claimants, struct error *error)
{
    const struct scenario *scenario = cast->scenario;
    const struct tenant *tenant = &scenario->tenants.items[job];
    EACH (set, tenant->mapping->sets) {
        EACH (accelerator, *set) {
            const int claimed = cast->designs[*accelerator];
            if (claimed != NONE && claimed != tenant->mapping->designs[*accelerator])
                return FAIL_AT(error, tenant->place,
                               "job \"%s\" makes %s a \"%s\" and job \"%s\" a \"%s\"; give both the same "
                               "design, or other accelerators",
                               tenant->name, scenario->platform->nodes.items[*accelerator].name,
                               mapping_design(tenant->mapping, *accelerator)->name,
                               scenario->tenants.items[claimants[*accelerator]].name,
                               scenario->platform->designs.items[claimed].name);
            cast->designs[*accelerator] = tenant->mapping->designs[*accelerator];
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

static bool time_alone(struct cast *cast, int job, struct arena *arena, struct error *error)
{
    const struct platform *platform = cast->scenario->platform;
    const struct tenant *tenant = &cast->scenario->tenants.items[job];
    const struct replay_options options = cast->options;
    struct evaluation alone = {0};
    if (!(tenant->graph
              ? replay(tenant->graph, platform, &options, &alone.timeline, arena, error)
              : mapping_evaluate(tenant->mapping, &(struct evaluation_options){EVALUATE_ALL, options}, &alone,
                                 arena, error))) {
        error_add_subject(error, tenant->place, "job \"%s\"", tenant->name);
        return false;
    }
    cast->graphs[job] = tenant->graph ? tenant->graph : alone.lowered->graph;
    cast->alone_s[job] = alone.timeline.latency_s;
    for (int a = 0; alone.memory && a < platform->accelerator_count; a++)
        add_memory(&cast->memory[a], &alone.memory[a]);
    return true;
}

bool cast_create(const struct scenario *scenario, struct replay_options options, struct cast *cast,
                 struct arena *arena, struct error *error)
{
    const struct platform *platform = scenario->platform;
    *cast = (struct cast){scenario,
                          options,
                          NEW_ARRAY(arena, const struct task_graph *, scenario->job_count),
                          NEW_ARRAY(arena, double, scenario->job_count),
                          NEW_ARRAY(arena, int, platform->accelerator_count),
                          NEW_ARRAY(arena, struct memory_use, platform->accelerator_count)};
    int *claimants = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list offered = platform->nodes.items[a].designs;
        cast->designs[a] = offered.count == 1 ? offered.items[0] : NONE;
        cast->memory[a].layer = NONE;
    }
    for (int job = 0; job < scenario->job_count; job++) {
        const struct tenant *tenant = &scenario->tenants.items[job];
        if ((tenant->mapping && !claim_designs(cast, job, claimants, error)) ||
            ((tenant->mapping || tenant->graph) && !time_alone(cast, job, arena, error)))
            return false;
    }
    int fullest = 0;
    return memory_excess(platform, cast->memory, &fullest) <= 0 ||
           FAIL(error, ERROR_NO_ANSWER,
                "%s runs out of memory: its jobs together need %s bytes, and it has %s; move one to other "
                "accelerators",
                platform->nodes.items[fullest].name, count_text(cast->memory[fullest].peak_bytes).text,
                count_text(platform->nodes.items[fullest].memory_bytes).text);
}

static bool run_trial(void *context, int job, struct message *message, struct arena *arena,
                      struct error *error)
{
    const struct cast *cast = context;
    struct ensemble ensemble;
    if (!ensemble_replay(cast, (struct ensemble_options){job + 1}, &ensemble, arena, error))
        return false;
    double *latencies_s = NEW_ARRAY(arena, double, cast->scenario->job_count);
    for (int j = 0; j < cast->scenario->job_count; j++)
        latencies_s[j] = ensemble_job(&ensemble, j).latency_s;
    *message = (struct message){latencies_s, cast->scenario->job_count * (int64_t)sizeof(double)};
    return true;
}

/* The offsets as written are the first of them. */
static bool try_offsets(struct cast *cast, const struct scenario_options *options, struct job_figures *jobs,
                        struct arena *arena, struct error *error)
{
    const struct worker_batch batch = {options->offset_count - 1, (int)max_int64(1, options->worker_count),
                                       cast, run_trial};
    const struct worker_result *results = batch.item_count > 0 ? workers_run(&batch, arena, error) : NULL;
    if (!results && batch.item_count > 0)
        return false;
    for (int j = 0; j < cast->scenario->job_count; j++) {
        jobs[j].mean_s = jobs[j].worst_s = jobs[j].latency_s;
        for (int trial = 0; trial < batch.item_count; trial++) {
            if (results[trial].error) {
                *error = *results[trial].error;
                return false;
            }
            const double *latencies_s = results[trial].message.bytes;
            jobs[j].mean_s += latencies_s[j];
            jobs[j].worst_s = fmax(jobs[j].worst_s, latencies_s[j]);
        }
        jobs[j].mean_s /= options->offset_count;
    }
    return true;
}

int unmapped_job(const struct scenario *scenario, int first)
{
    for (int job = first; job < scenario->job_count; job++)
        if (!scenario->tenants.items[job].mapping && !scenario->tenants.items[job].graph)
            return job;
    return NONE;
}

bool refuse_unmapped(const struct scenario *scenario, int job, struct error *error)
{
    const struct tenant *tenant = &scenario->tenants.items[job];
    return FAIL_AT(error, tenant->place,
                   "job \"%s\" has no mapping; give it one, or let `marsim search -s` find it for one job",
                   tenant->name);
}

bool scenario_simulate(const struct scenario *scenario, const struct scenario_options *options,
                       struct scenario_result *result, struct arena *arena, struct error *error)
{
    if (unmapped_job(scenario, 0) != NONE)
        return refuse_unmapped(scenario, unmapped_job(scenario, 0), error);
    struct cast cast;
    struct ensemble ensemble;
    struct ensemble uncontended;
    if (!cast_create(scenario, options->replay, &cast, arena, error) ||
        !ensemble_replay(&cast, (struct ensemble_options){.is_named = true, .keep_flows = true}, &ensemble,
                         arena, error) ||
        !ensemble_replay(&cast, (struct ensemble_options){.without_contention = true}, &uncontended, arena,
                         error))
        return false;
    *result = (struct scenario_result){scenario,
                                       ensemble.graph,
                                       ensemble.timeline,
                                       uncontended.timeline.latency_s,
                                       cast.designs,
                                       cast.memory,
                                       NEW_ARRAY(arena, struct job_figures, scenario->job_count),
                                       options->offset_count,
                                       COPY_ARRAY(arena, struct cast, &cast, 1)};
    for (int job = 0; job < scenario->job_count; job++) {
        result->jobs[job] = ensemble_job(&ensemble, job);
        result->jobs[job].alone_s = cast.alone_s[job];
        ensemble_blame(&cast, &ensemble, job, &result->jobs[job], arena);
    }
    return options->offset_count == 0 || try_offsets(&cast, options, result->jobs, arena, error);
}
