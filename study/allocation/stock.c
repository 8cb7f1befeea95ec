/* Says which problems need an allocation, and takes stock of what is settled before the search begins. */
#include <math.h>

#include "study/allocation/allocator.h"
#include "study/scenario/lowered_jobs.h"

static bool has_deadlines(const struct scenario *scenario)
{
    EACH (job, scenario->jobs)
        if (job->deadline_s > 0)
            return true;
    return false;
}

bool allocation_is_needed(const struct problem *problem, const struct search_options *options)
{
    const struct scenario *scenario = problem->scenario;
    if (!search_objective(options))
        return false;
    if (!scenario)
        return !options->start && search_builds_only_used(options);
    const int first = scenario_unmapped_job(scenario, 0);
    return first != NONE && (scenario_unmapped_job(scenario, first + 1) != NONE || has_deadlines(scenario) ||
                             scenario->jobs.items[first].pins || limits_have_any(&options->limits) ||
                             !objective_is_latency(search_objective(options)));
}

static bool check_objective(const struct problem *problem, const struct objective *objective,
                            struct error *error)
{
    const struct platform *platform = problem->platform;
    if (problem->scenario && objective->is_steady)
        return FAIL(error, ERROR_INPUT,
                    "jobs have rates of their own; give them periods, and leave " OPTION("objective") " out");
    if (objective->is_of_machine ? isnan(platform_cost(platform, NULL))
                                 : objective->energy_power > 0 && !platform_states_energy(platform))
        return FAIL(error, ERROR_INPUT,
                    OPTION("objective") " %s: %s states no %s; give its designs one, or choose another",
                    objective->name, platform->name, objective->is_of_machine ? "cost" : "power");
    return true;
}

bool allocation_check(const struct problem *problem, const struct search_options *options,
                      struct error *error)
{
    if (!limits_check_platform(&options->limits, problem->platform, error) ||
        !check_objective(problem, search_objective(options), error))
        return false;
    struct search_options own = *options;
    own.objective = search_objective(options)->is_of_machine ? NULL : options->objective;
    if (!problem->scenario)
        return search_check(problem->workload, &own, error);
    EACH (job, problem->scenario->jobs) {
        own.pins = job->pins;
        if (job->workload && !job->mapping && !search_check(job->workload, &own, error))
            return false;
    }
    return true;
}

static bool pin_designs(const struct allocator *allocator, const struct pins *pins, struct error *error)
{
    for (int a = 0; pins && a < allocator->platform->accelerator_count; a++) {
        const int design = pins->mapping->designs[a];
        if (design != NONE && allocator->pinned_designs[a] != NONE && allocator->pinned_designs[a] != design)
            return FAIL_AT(error, pins->mapping->place,
                           "another job makes %s a \"%s\"; give both the same design",
                           allocator->platform->nodes.items[a].name,
                           allocator->platform->designs.items[allocator->pinned_designs[a]].name);
        allocator->pinned_designs[a] = design != NONE ? design : allocator->pinned_designs[a];
    }
    return true;
}

/* A job that goes on throughout runs as often as the longest of the others lets it, which is not known yet.
 */
static struct open_job open_job_of(const struct scenario *scenario, int index)
{
    const struct job *job = &scenario->jobs.items[index];
    double span_s = 0;
    EACH (other, scenario->jobs)
        span_s = fmax(span_s, other->repeats * other->period_s);
    const double runs = job->repeats != REPEAT_THROUGHOUT ? job->repeats
                        : job->period_s > 0               ? fmax(1, span_s / job->period_s)
                                                          : 1;
    return (struct open_job){index, job->workload, job->pins, job->period_s, job->deadline_s, runs};
}

static bool measure_mapped_jobs(struct allocator *allocator, struct error *error)
{
    struct lowered_jobs lowered;
    struct occupancy busy;
    if (!jobs_lower(allocator->scenario, allocator->options->replay, true, &lowered, allocator->arena,
                    error) ||
        !jobs_measure_occupancy(&lowered, &busy, allocator->arena, error))
        return false;
    for (int a = 0; a < allocator->platform->accelerator_count; a++) {
        const int design = lowered.designs[a] == UNBUILT ? NONE : lowered.designs[a];
        allocator->busy_shares[a] = busy.accelerators[a];
        allocator->taken_bytes[a] = lowered.needed_bytes[a];
        allocator->pinned_designs[a] = design;
        allocator->taken_designs[a] = lowered.is_used[a] ? design : UNBUILT;
    }
    return true;
}

bool allocator_take_stock(struct allocator *allocator, const struct problem *problem, struct error *error)
{
    const struct scenario *scenario = problem->scenario;
    const int count = allocator->platform->accelerator_count;
    allocator->taken_designs = NEW_ARRAY(allocator->arena, int, count);
    allocator->pinned_designs = NEW_ARRAY(allocator->arena, int, count);
    allocator->taken_bytes = NEW_ARRAY(allocator->arena, int64_t, count);
    allocator->busy_shares = NEW_ARRAY(allocator->arena, double, count);
    for (int a = 0; a < count; a++) {
        allocator->taken_designs[a] = UNBUILT;
        allocator->pinned_designs[a] = NONE;
    }
    if (!scenario)
        PUSH(allocator->arena, &allocator->jobs,
             (struct open_job){0, problem->workload, problem->pins, .runs = 1});
    for (int job = scenario ? scenario_unmapped_job(scenario, 0) : NONE; job != NONE;
         job = scenario_unmapped_job(scenario, job + 1))
        PUSH(allocator->arena, &allocator->jobs, open_job_of(scenario, job));
    for (int job = 0; scenario && job < scenario->job_count; job++)
        allocator->has_periods = allocator->has_periods || scenario->jobs.items[job].period_s > 0;
    if (scenario && !measure_mapped_jobs(allocator, error))
        return false;
    EACH (job, allocator->jobs)
        if (!pin_designs(allocator, job->pins, error))
            return false;
    return true;
}
