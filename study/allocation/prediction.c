/* Predicts a layout's standing without a search. A job's time on a pool comes from its rough model, corrected
 * by the search on the most similar pool so far. Pools with the same numbers of each design count as one. The
 * jobs of a team are taken to wait for each other, and traffic between teams is left to the replay. */
#include <math.h>

#include "mapping/search/best/rough.h"
#include "study/allocation/allocator.h"

/* A search may beat the prediction by this factor, or by the second if that pool has been searched. */
static const double hope = 0.85, known_hope = 0.97;

/* Each trial that misses deadlines widens the margin by this. */
static const double margin_step = 0.15;

struct pool {
    int job;
    double rough_s, rough_j;
    double slowing;       /* by the jobs that have mappings */
    int64_t memory_bytes; /* in all */
    bool is_known;
    double time_s, energy_j; /* from a search; the time is infinite if nothing fits */
};

struct predictor {
    struct allocator *allocator;
    struct rough_model **models; /* by open job; jobs with one workload share one */
    struct table known;
    LIST(struct pool) pools;
    int_list searched; /* pools */
    double margin;     /* the share of its time that a job is to have to spare before its deadline */
};

struct predictor *predictor_create(struct allocator *allocator)
{
    struct predictor *predictor = NEW(allocator->arena, struct predictor);
    *predictor = (struct predictor){allocator,
                                    NEW_ARRAY(allocator->arena, struct rough_model *, allocator->jobs.count)};
    for (int job = 0; job < allocator->jobs.count; job++) {
        int first = 0;
        while (allocator->jobs.items[first].workload != allocator->jobs.items[job].workload)
            first++;
        predictor->models[job] = first < job ? predictor->models[first]
                                             : rough_model_create(allocator->jobs.items[job].workload,
                                                                  allocator->platform, allocator->arena);
    }
    return predictor;
}

void predictor_free(struct predictor *predictor)
{
    for (int job = 0; job < predictor->allocator->jobs.count; job++)
        rough_model_free(predictor->models[job]);
}

/* An outline misses uneven cuts, and the divided work misses traffic, so the time is taken to lie between
 * them. For a pipeline or for training, the work decides. */
static struct pool measure_pool(const struct predictor *predictor, const struct layout *layout, int job)
{
    const struct allocator *allocator = predictor->allocator;
    const int_list members = layout->pools[job];
    const struct rough_figures rough = rough_figures_of(predictor->models[job], members, layout->designs);
    const bool goes_by_work = allocator->options->trains || search_objective(allocator->options)->is_steady;
    struct pool pool = {job, goes_by_work ? rough.work_s : sqrt(rough.work_s * rough.latency_s),
                        rough.energy_j, 1};
    EACH (member, members) {
        pool.slowing += allocator->busy_shares[*member] / members.count;
        pool.memory_bytes += allocator->platform->nodes.items[*member].memory_bytes / 1024;
    }
    return pool;
}

static int number_pool(struct predictor *predictor, const struct layout *layout, int job,
                       struct arena *scratch)
{
    struct allocator *allocator = predictor->allocator;
    const int design_count = allocator->platform->designs.count;
    int_list key = {NEW_ARRAY(scratch, int, design_count + 2), design_count + 2};
    key.items[design_count] = job;
    EACH (member, layout->pools[job]) {
        key.items[layout->designs[*member]]++;
        key.items[design_count + 1] += allocator->taken_designs[*member] != UNBUILT;
    }
    const int number = identify_list(&predictor->known, key, allocator->arena);
    if (number == predictor->pools.count) {
        const struct pool pool = measure_pool(predictor, layout, job);
        PUSH(allocator->arena, &predictor->pools, pool);
        allocator->work += 0.5 * allocator->jobs.items[job].workload->layers.count * layout->pools[job].count;
    }
    return number;
}

static double standing_w(const struct platform *platform, const int *designs)
{
    double power_w = 0;
    for (int a = 0; a < platform->accelerator_count; a++)
        power_w += designs[a] >= 0 ? design_standing_w(&platform->designs.items[designs[a]]) : 0;
    return power_w;
}

struct prospect predictor_prospect(struct predictor *predictor, struct allocation allocation,
                                   struct layout layout)
{
    const struct allocator *allocator = predictor->allocator;
    struct prospect prospect = {allocation, layout, metrics_unknown(),
                                standing_w(allocator->platform, layout.designs),
                                NEW_ARRAY(allocator->arena, int, allocator->jobs.count)};
    metrics_add_machine(&prospect.machine, allocator->platform, layout.designs);
    struct arena scratch = {0};
    for (int job = 0; job < allocator->jobs.count; job++)
        prospect.pool_numbers[job] = number_pool(predictor, &layout, job, &scratch);
    arena_free(&scratch);
    return prospect;
}

struct pool_guess {
    double time_s, energy_j;
};

/* What did not fit in some memory is taken not to fit in less. */
static struct pool_guess guess_pool(const struct predictor *predictor, const struct pool *pool)
{
    if (pool->is_known)
        return (struct pool_guess){known_hope * pool->time_s * pool->slowing, known_hope * pool->energy_j};
    struct pool_guess guess = {pool->rough_s, pool->rough_j};
    double least_distance = INFINITY;
    EACH (number, predictor->searched) {
        const struct pool *other = &predictor->pools.items[*number];
        if (other->job == pool->job && isinf(other->time_s) && other->memory_bytes >= pool->memory_bytes &&
            other->rough_s < PROHIBITIVE_S)
            return (struct pool_guess){INFINITY};
        const double distance = other->job == pool->job && isfinite(other->time_s)
                                    ? fabs(log(other->rough_s / pool->rough_s))
                                    : INFINITY;
        if (distance < least_distance)
            guess = (struct pool_guess){pool->rough_s * other->time_s / other->rough_s,
                                        fmax(0, pool->rough_j + other->energy_j - other->rough_j)};
        least_distance = fmin(least_distance, distance);
    }
    return (struct pool_guess){hope * guess.time_s * pool->slowing, hope * guess.energy_j};
}

/* What the jobs of one team take together. */
struct team_load {
    double round_s; /* one run of each */
    double all_runs_s;
    double utilisation; /* by those with periods */
};

static struct team_load team_load_of(const struct predictor *predictor, const struct prospect *prospect,
                                     int team, double *energy_j)
{
    struct team_load load = {0};
    for (int j = team; j < predictor->allocator->jobs.count; j++) {
        if (prospect->allocation.teams[j] != team)
            continue;
        const struct open_job *job = &predictor->allocator->jobs.items[j];
        const struct pool_guess guess =
            guess_pool(predictor, &predictor->pools.items[prospect->pool_numbers[j]]);
        load.round_s += guess.time_s;
        load.all_runs_s += job->runs * guess.time_s;
        load.utilisation += job->period_s > 0 ? guess.time_s / job->period_s : 0;
        *energy_j += job->runs * guess.energy_j;
    }
    return load;
}

struct standing predictor_guess(const struct predictor *predictor, const struct prospect *prospect)
{
    const struct allocator *allocator = predictor->allocator;
    struct metrics metrics = prospect->machine;
    metrics.latency_s = metrics.energy_j = 0;
    double lateness = 0;
    double responses_s = 0;
    for (int team = 0; team < allocator->jobs.count; team++) {
        const struct team_load load = team_load_of(predictor, prospect, team, &metrics.energy_j);
        if (isinf(load.round_s))
            return (struct standing){INFINITY};
        metrics.latency_s = fmax(metrics.latency_s, load.all_runs_s);
        lateness += fmax(0, (1 + predictor->margin) * load.utilisation - 1);
        for (int j = team; j < allocator->jobs.count; j++) {
            const struct open_job *job = &allocator->jobs.items[j];
            if (prospect->allocation.teams[j] != team)
                continue;
            /* On average a job waits for half of the others. */
            const double own_s =
                guess_pool(predictor, &predictor->pools.items[prospect->pool_numbers[j]]).time_s;
            const double response_s = (own_s + load.round_s) / 2;
            responses_s += response_s;
            lateness +=
                job->deadline_s > 0 ? fmax(0, (1 + predictor->margin) * response_s / job->deadline_s - 1) : 0;
            metrics.latency_s = fmax(metrics.latency_s, (job->runs - 1) * job->period_s + response_s);
        }
    }
    metrics.energy_j += hope * prospect->standing_w * metrics.latency_s;
    metrics.power_w = hope * hope * metrics.energy_j / metrics.latency_s;
    metrics.edp_js = metrics.energy_j * metrics.latency_s;
    metrics.steady_throughput_per_s = 1 / metrics.latency_s;
    const struct objective *objective = search_objective(allocator->options);
    const double latency_s = allocator->has_periods ? responses_s : metrics.latency_s;
    const double score = objective_is_latency(objective) ? latency_s : objective_score(objective, &metrics);
    metrics.latency_s = objective->is_steady ? NAN : metrics.latency_s;
    return (struct standing){limits_overshoot(&allocator->options->limits, &metrics), lateness, score,
                             latency_s};
}

bool predictor_grow_bolder(struct predictor *predictor)
{
    const bool had_margin = predictor->margin > 0;
    predictor->margin = fmax(0, predictor->margin - margin_step / 3);
    return had_margin;
}

/* A job that shares its accelerators has less memory, so a failure there says nothing of the pool. */
void predictor_learn(struct predictor *predictor, const struct prospect *prospect, const struct trial *trial)
{
    const struct allocator *allocator = predictor->allocator;
    predictor->margin += trial->standing.missed > 0 ? margin_step : 0;
    for (int job = 0; job < allocator->jobs.count && trial->jobs[job]; job++) {
        const struct mapped_job *mapped = trial->jobs[job];
        const struct metrics *metrics = &mapped->search.metrics;
        struct pool *pool = &predictor->pools.items[prospect->pool_numbers[job]];
        bool is_shared = prospect->allocation.teams[job] != job;
        for (int other = job + 1; other < allocator->jobs.count; other++)
            is_shared = is_shared || prospect->allocation.teams[other] == job;
        const bool is_steady = search_objective(allocator->options)->is_steady;
        const double time_s = !mapped->mapping ? INFINITY
                              : is_steady      ? 1 / metrics->steady_throughput_per_s
                                               : metrics->latency_s;
        if ((pool->is_known && time_s >= pool->time_s) || (!mapped->mapping && is_shared))
            continue;
        if (!pool->is_known)
            PUSH(allocator->arena, &predictor->searched, prospect->pool_numbers[job]);
        const struct platform *part = mapped->part.platform;
        pool->is_known = true;
        pool->time_s = time_s;
        pool->energy_j = mapped->mapping
                             ? fmax(0, metrics->energy_j - standing_w(part, mapped->search.mapping->designs) *
                                                               metrics->latency_s)
                             : 0;
    }
}
