/* A round drops the mappings that were scored before, and hands the rest to workers. Their replies are taken
 * in the candidates' order, so the outcome does not depend on the number of workers. */
#include "mapping/search/evaluator.h"

#include <math.h>
#include <stdio.h>

#include "mapping/check/check.h"
#include "mapping/identity.h"
#include "mapping/plan/size.h"
#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "sim/io/quantity.h"
#include "sim/platform/routing/route.h"

enum { STREAMED_RUNS = 20 }; /* for each shard and stage, in the replays that give a steady throughput */

struct evaluator {
    const struct search_options *options;
    int64_t budget;
    bool trusts_estimate; /* a candidate's estimate is its score, and only its memory is measured */
    struct candidate best;
    struct arena *arena;
    struct arena best_arena; /* holds the best mapping */
    struct table known;      /* numbers the mappings that have been scored */
    description words;
    LIST(struct score) scores; /* by that number */
    int64_t evaluations, simulations, compared_pairs, overturned_pairs;
    int64_t least_excess_bytes; /* of the nearest miss; 0 until there is one */
    struct error nearest_miss;
    struct error misplacement; /* of the first candidate that was not allowed */
};

struct round {
    const struct evaluator *evaluator;
    LIST(struct candidate *) candidates; /* those that have not been scored before */
};

/* A worker's reply. The score's pointer cannot cross processes, so the array follows it. */
struct reply {
    struct score score;
    struct layer_times layers[];
};

int score_compare(const struct score *a, const struct score *b)
{
    const int64_t a_excess = max_int64(0, a->excess_bytes);
    const int64_t b_excess = max_int64(0, b->excess_bytes);
    if (a_excess != b_excess)
        return a_excess < b_excess ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

struct evaluator *evaluator_create(const struct search_options *options, int64_t budget, struct arena *arena)
{
    struct evaluator *evaluator = NEW(arena, struct evaluator);
    *evaluator =
        (struct evaluator){options, budget, options->without[FEATURE_FEEDBACK], {.score = {INFINITY}}, arena};
    return evaluator;
}

void evaluator_free(struct evaluator *evaluator)
{
    arena_free(&evaluator->best_arena);
}

const struct candidate *evaluator_best(const struct evaluator *evaluator)
{
    return &evaluator->best;
}

struct search_result evaluator_result(const struct evaluator *evaluator)
{
    return (struct search_result){
        .mapping = evaluator->best.mapping,
        .metrics = evaluator->best.score.metrics,
        .score = evaluator->best.score.value,
        .estimate_s = evaluator->best.estimate_s,
        .run_count = evaluator->best.score.run_count,
        .evaluations = evaluator->evaluations,
        .simulations = evaluator->simulations,
        .compared_pairs = evaluator->compared_pairs,
        .overturned_pairs = evaluator->overturned_pairs,
    };
}

void evaluator_count(struct evaluator *evaluator, int64_t evaluations)
{
    const struct monitor *monitor = &evaluator->options->monitor;
    evaluator->evaluations += evaluations;
    if (!monitor->report)
        return;
    const double latency_s = evaluator->best.mapping ? evaluator->best.score.metrics.latency_s : NAN;
    char detail[2 * sizeof(struct short_text) + 32];
    snprintf(detail, sizeof detail, "%s simulated, best %s", count_text(evaluator->simulations).text,
             isfinite(latency_s) ? time_text(latency_s).text : "none yet");
    monitor->report(monitor->context, &(struct progress){"Searching", "evaluations", evaluator->evaluations,
                                                         evaluator->budget, detail});
}

void evaluator_count_simulations(struct evaluator *evaluator, int64_t simulations)
{
    evaluator->simulations += simulations;
}

int64_t evaluator_budget(const struct evaluator *evaluator)
{
    return evaluator->budget;
}

int64_t evaluator_evaluations_left(const struct evaluator *evaluator)
{
    return max_int64(0, evaluator->budget - evaluator->evaluations);
}

void evaluator_extend_budget(struct evaluator *evaluator, int64_t evaluations)
{
    evaluator->budget += evaluations;
}

const volatile sig_atomic_t *evaluator_stop(const struct evaluator *evaluator, int64_t shard_count)
{
    enum { FEW_SHARDS = 5000 };
    return shard_count <= FEW_SHARDS && !evaluator->best.mapping ? NULL : evaluator->options->monitor.stop;
}

bool evaluator_is_interrupted(const struct evaluator *evaluator)
{
    return monitor_has_stopped(&evaluator->options->monitor);
}

bool evaluator_is_done(const struct evaluator *evaluator)
{
    return evaluator_is_interrupted(evaluator) || evaluator->evaluations >= evaluator->budget;
}

bool evaluator_is_nearest_miss(const struct evaluator *evaluator, int64_t excess_bytes)
{
    return !evaluator->best.mapping &&
           (evaluator->least_excess_bytes == 0 || excess_bytes < evaluator->least_excess_bytes);
}

const struct error *evaluator_nearest_miss(const struct evaluator *evaluator)
{
    return &evaluator->nearest_miss;
}

const struct error *evaluator_misplacement(const struct evaluator *evaluator)
{
    return &evaluator->misplacement;
}

void evaluator_set_nearest_miss(struct evaluator *evaluator, const struct error *reason)
{
    evaluator->nearest_miss = *reason;
    evaluator->nearest_miss.kind = ERROR_NO_ANSWER;
}

static void add_layer_times(const struct lowered *lowered, const struct timeline *timeline,
                            struct layer_times *layers)
{
    const struct mapping *mapping = lowered->mapping;
    for (int r = timeline->run_count - 1; r != NONE; r = timeline->runs[r].cause) {
        const struct run *run = &timeline->runs[r];
        const struct task *task = &lowered->graph->tasks.items[run->task];
        const struct origin *origin = &lowered->origins.items[task->origin];
        double time_s = run->end_s - run->start_s;
        if (task->kind == TASK_TRANSFER) {
            const struct route *route = transfer_route(task, mapping->platform);
            time_s += fmax(0, time_s - route->latency_s - (double)task->transfer.bytes / route->bytes_per_s);
        }
        const int layer = origin->kind == ORIGIN_MOVE && origin->layer == NONE
                              ? mapping->workload->tensors.items[origin->data.tensor].producer
                              : origin->layer;
        if (layer != NONE)
            layers[layer].critical_s += (float)time_s;
    }
    for (const struct run *run = timeline->runs; run < timeline->runs + timeline->run_count; run++) {
        const struct origin *origin = &lowered->origins.items[lowered->graph->tasks.items[run->task].origin];
        if (run->instance == 0 && origin->layer != NONE && origin->kind != ORIGIN_MOVE &&
            origin->kind != ORIGIN_GATE)
            layers[origin->layer].end_s = (float)run->end_s;
    }
}

/* Returns what one more micro-batch would add: the time between the ends of the last two. Those may have
 * overtaken each other, so it is at least what each takes of the busiest accelerator or link. */
static double microbatch_period_s(const struct timeline *timeline, const struct platform *platform, int count)
{
    double before_s = 0;
    for (int r = 0; r < timeline->run_count; r++)
        before_s = timeline->runs[r].instance < count - 1 ? timeline->runs[r].end_s : before_s;
    double busiest_s = 0;
    for (int a = 0; a < platform->accelerator_count; a++)
        busiest_s = fmax(busiest_s, timeline->accelerators[a].compute_s);
    for (int c = 0; c < platform_channel_count(platform); c++)
        busiest_s = fmax(busiest_s, timeline->channels[c].busy_s);
    return fmax(timeline->latency_s - before_s, busiest_s / count);
}

/* The memory is that of the whole batch. The micro-batches that are not replayed are extrapolated. */
static bool evaluate_sample(const struct candidate *candidate, struct evaluation_options options,
                            struct evaluation *evaluation, struct arena *arena, struct error *error)
{
    const struct mapping *mapping = candidate->mapping;
    const int count = candidate->sample_size;
    struct mapping *sample = NEW(arena, struct mapping);
    *sample = mapping_stream(mapping, count);
    if (!mapping_evaluate(mapping, &(struct evaluation_options){.overflow = OVERFLOW_STOPS}, evaluation,
                          arena, error))
        return false;
    const int64_t excess_bytes = evaluation->excess_bytes;
    if (excess_bytes > 0 || !mapping_evaluate(sample, &options, evaluation, arena, error))
        return excess_bytes > 0;
    const double left =
        (double)mapping->workload->batch / (double)sample->microbatch_groups[0].workload->batch - count;
    evaluation->metrics.latency_s +=
        left * microbatch_period_s(&evaluation->timeline, mapping->platform, count);
    evaluation->excess_bytes = excess_bytes;
    return true;
}

static double headroom_of(const struct mapping *mapping)
{
    return mapping_trains(mapping) ? mapping->platform->stack->headroom : 0;
}

/* Runs in a worker. */
static bool score_candidate(void *context, int item, struct message *message, struct arena *arena,
                            struct error *error)
{
    const struct round *round = context;
    const struct evaluator *evaluator = round->evaluator;
    struct mapping mapping = *round->candidates.items[item]->mapping;
    mapping.builds_only_used = search_builds_only_used(evaluator->options);
    const struct candidate *candidate =
        &(struct candidate){&mapping, round->candidates.items[item]->estimate_s,
                            .sample_size = round->candidates.items[item]->sample_size};
    const struct objective *objective = search_objective(evaluator->options);
    const size_t size = sizeof(struct reply) +
                        (size_t)candidate->mapping->workload->layers.count * sizeof(struct layer_times);
    struct reply *reply = arena_allocate(arena, 1, size);
    *message = (struct message){reply, (int64_t)size};

    struct evaluation_options options = {objective->is_steady ? EVALUATE_STEADY : EVALUATE_REPLAY,
                                         evaluator->options->replay, OVERFLOW_STOPS,
                                         evaluator->options->timer, headroom_of(&mapping)};
    options.steps |= limits_have_any(&evaluator->options->limits) ? EVALUATE_REPLAY : 0;
    options.steps = evaluator->trusts_estimate ? 0 : options.steps;
    options.replay.keep_runs = !evaluator->options->trains;
    struct evaluation evaluation;
    if (!(candidate->sample_size > 0
              ? evaluate_sample(candidate, options, &evaluation, arena, error)
              : mapping_evaluate(candidate->mapping, &options, &evaluation, arena, error))) {
        /* The search goes on past a mapping that is not allowed, or is too large to plan. The second counts
         * as not fitting. */
        reply->score = (struct score){INFINITY, mapping_check_places(candidate->mapping, &(struct error){0})};
        return !evaluation.staging;
    }
    const double value = evaluator->trusts_estimate ? candidate->estimate_s
                                                    : search_score(evaluator->options, &evaluation.metrics);
    reply->score = (struct score){evaluation.excess_bytes > 0 ? INFINITY : value, evaluation.excess_bytes,
                                  .metrics = evaluation.metrics};
    reply->score.run_count = evaluation.lowered ? graph_run_count(evaluation.lowered->graph)
                                                : plan_count_shards(candidate->mapping, evaluation.staging) *
                                                      (evaluation.staging->stages.count + 1) * STREAMED_RUNS;
    if (isnan(reply->score.value))
        return FAIL(error, ERROR_INPUT,
                    OPTION("objective") " %s ranks by %s, which is unknown on %s; add what it depends on to "
                                        "the platform, or choose another",
                    objective->name, objective->metric, candidate->mapping->platform->name);
    if (evaluation.lowered && evaluation.timeline.runs)
        add_layer_times(evaluation.lowered, &evaluation.timeline, reply->layers);
    return true;
}

static void note_score(struct evaluator *evaluator, const struct candidate *candidate, struct arena *scratch)
{
    const int64_t excess_bytes = candidate->score.excess_bytes;
    if (excess_bytes > 0 && evaluator_is_nearest_miss(evaluator, excess_bytes)) {
        evaluator->least_excess_bytes = excess_bytes;
        const struct plan *plan = plan_create(candidate->mapping, scratch, &evaluator->nearest_miss);
        if (plan)
            memory_fits(candidate->mapping, memory_measure(plan, scratch), headroom_of(candidate->mapping),
                        &evaluator->nearest_miss);
    }
    struct error misplaced = {0};
    if (isinf(candidate->score.value) && !mapping_check_places(candidate->mapping, &misplaced)) {
        if (evaluator->misplacement.kind == ERROR_NONE)
            evaluator->misplacement = misplaced;
        return;
    }
    evaluator->simulations += excess_bytes <= 0 && !evaluator->trusts_estimate;
    if (candidate->sample_size > 0 || candidate->score.value >= evaluator->best.score.value)
        return;
    arena_clear(&evaluator->best_arena);
    evaluator->best = *candidate;
    evaluator->best.mapping = mapping_copy(candidate->mapping, &evaluator->best_arena);
}

static int compare(double a, double b)
{
    const double slack = 1e-9 * fmax(a, b);
    return (a > b + slack) - (a < b - slack);
}

/* Counts the pairs that the replay ranks the other way round from the estimate. An estimate is always of a
 * time, so it is compared with the latency, or with the score where that is a steady time. */
static void count_overturned(struct evaluator *evaluator, const struct round *round)
{
    const bool is_steady = search_objective(evaluator->options)->is_steady;
    EACH (later, round->candidates) {
        for (struct candidate **earlier = round->candidates.items; earlier < later; earlier++) {
            const struct score *a = &(*later)->score;
            const struct score *b = &(*earlier)->score;
            if (!isfinite(a->value) || !isfinite(b->value))
                continue;
            const int replayed =
                is_steady ? compare(a->value, b->value) : compare(a->metrics.latency_s, b->metrics.latency_s);
            evaluator->compared_pairs++;
            evaluator->overturned_pairs +=
                compare((*later)->estimate_s, (*earlier)->estimate_s) * replayed < 0;
        }
    }
}

/* A search would exploit any fault in the lowering, so each new best mapping must pass the checker. Lowering
 * the round's winner again costs less than checking every candidate that might have won. */
static bool check_best(const struct evaluator *evaluator, struct arena *scratch, struct error *error)
{
    const struct plan *plan = plan_create(evaluator->best.mapping, scratch, error);
    return plan && lowered_check(plan_lower(plan, TASKS_UNNAMED, scratch), error);
}

static bool run_round(struct evaluator *evaluator, struct round *round, struct arena *scratch,
                      struct error *error)
{
    const struct mapping *first = round->candidates.items[0]->mapping;
    const int64_t shard_count = (int64_t)first->workload->layers.count * first->platform->accelerator_count *
                                first->run_settings.microbatches;
    const struct worker_batch batch = {round->candidates.count, evaluator->options->worker_count, round,
                                       score_candidate,
                                       .monitor.stop = evaluator_stop(evaluator, shard_count)};
    const struct worker_result *results = workers_run(&batch, scratch, error);
    if (!results)
        return false;
    const double value_before = evaluator->best.score.value;
    for (int item = 0; item < round->candidates.count; item++) {
        struct candidate *candidate = round->candidates.items[item];
        candidate->score = (struct score){INFINITY, 0};
        if (results[item].done) {
            const struct reply *reply = results[item].message.bytes;
            candidate->score = reply->score;
            candidate->score.layers = COPY_ARRAY(evaluator->arena, struct layer_times, reply->layers,
                                                 candidate->mapping->workload->layers.count);
            note_score(evaluator, candidate, scratch);
        }
        PUSH(evaluator->arena, &evaluator->scores, candidate->score);
    }
    if (!evaluator->trusts_estimate)
        count_overturned(evaluator, round);
    return evaluator->best.score.value == value_before || check_best(evaluator, scratch, error);
}

bool evaluator_run(struct evaluator *evaluator, struct candidate *candidates, int count, struct error *error)
{
    struct arena scratch = {0};
    struct round round = {evaluator};
    int *numbers = NEW_ARRAY(&scratch, int, count);
    for (int c = 0; c < count; c++) {
        DESCRIBE(&evaluator->words, evaluator->arena, candidates[c].sample_size);
        describe_mapping(&evaluator->words, candidates[c].mapping, evaluator->arena);
        numbers[c] = identify(&evaluator->known, &evaluator->words, evaluator->arena);
        if (numbers[c] == evaluator->scores.count + round.candidates.count)
            PUSH(&scratch, &round.candidates, &candidates[c]);
    }
    const bool ran = round.candidates.count == 0 || run_round(evaluator, &round, &scratch, error);
    for (int c = 0; ran && c < count; c++)
        candidates[c].score = evaluator->scores.items[numbers[c]];
    arena_free(&scratch);
    evaluator_count(evaluator, 0);
    return ran;
}

/* The mapping goes to a second evaluator, which ranks by latency and whose best it cannot beat. */
bool evaluator_time_apart(struct evaluator *evaluator, const struct mapping *mapping, double *latency_s,
                          struct error *error)
{
    struct search_options options = *evaluator->options;
    options.monitor.report = NULL;
    options.objective = NULL;
    options.limits = (struct limits){0};
    struct evaluator apart = {&options, .best.score.value = -INFINITY, .arena = evaluator->arena};
    struct candidate candidate = {mapping};
    const bool ran = evaluator_run(&apart, &candidate, 1, error);
    evaluator->simulations += apart.simulations;
    *latency_s = candidate.score.value;
    return ran;
}
