#include "mapping/search/evaluator.h"

#include <math.h>
#include <stdio.h>

#include "mapping/check/check.h"
#include "sim/base/number.h"
#include "sim/base/workers.h"
#include "sim/io/quantity.h"
#include "sim/platform/routing/route.h"

/* The entrants that have not been replayed before. */
struct round {
    const struct evaluator *evaluator;
    LIST(struct candidate *) candidates;
};

int score_compare(const struct score *a, const struct score *b)
{
    const int64_t a_excess = max_int64(0, a->excess_bytes);
    const int64_t b_excess = max_int64(0, b->excess_bytes);
    if (a_excess != b_excess)
        return a_excess < b_excess ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

bool evaluator_is_interrupted(const struct evaluator *evaluator)
{
    return monitor_has_stopped(&evaluator->options->monitor);
}

bool evaluator_is_done(const struct evaluator *evaluator)
{
    return evaluator_is_interrupted(evaluator) || evaluator->result->evaluations >= evaluator->budget;
}

void evaluator_count(struct evaluator *evaluator, int64_t evaluations)
{
    const struct monitor *monitor = &evaluator->options->monitor;
    struct search_result *result = evaluator->result;
    result->evaluations += evaluations;
    if (!monitor->report)
        return;
    char detail[2 * sizeof(struct short_text) + 32];
    snprintf(detail, sizeof detail, "%s simulated, best %s", count_text(result->simulations).text,
             result->mapping && isfinite(result->metrics.latency_s)
                 ? time_text(result->metrics.latency_s).text
                 : "none yet");
    monitor->report(monitor->context, &(struct progress){"Searching", "evaluations", result->evaluations,
                                                         evaluator->budget, detail});
}

/* What a worker hands back. */
struct reply {
    struct score score; /* but for its blame */
    float critical_s[];
};

static void add_critical_times(const struct lowered *lowered, const struct timeline *timeline,
                               float *critical_s)
{
    const struct mapping *mapping = lowered->mapping;
    for (int r = timeline->run_count - 1; r != NONE; r = timeline->runs[r].cause) {
        const struct run *run = &timeline->runs[r];
        const struct task *task = &lowered->graph->tasks.items[run->task];
        const struct origin *origin = &lowered->origins.items[task->origin];
        double time_s = run->end_s - run->start_s;
        if (task->kind == TASK_TRANSFER) {
            const struct route *route =
                platform_route(mapping->platform, task->transfer.from, task->transfer.to);
            time_s += fmax(0, time_s - route->latency_s - (double)task->transfer.bytes / route->bytes_per_s);
        }
        const int layer = origin->kind == ORIGIN_MOVE && origin->layer == NONE
                              ? mapping->workload->tensors.items[origin->data.tensor].producer
                              : origin->layer;
        if (layer != NONE)
            critical_s[layer] += (float)time_s;
    }
}

/* A candidate that beats the best so far must pass the checker, as a search exploits any hole in the
 * lowering. */
static bool replay_candidate(void *context, int item, struct message *message, struct arena *arena,
                             struct error *error)
{
    const struct round *round = context;
    const struct evaluator *evaluator = round->evaluator;
    const struct candidate *candidate = round->candidates.items[item];
    const struct objective *objective = search_objective(evaluator->options);
    const size_t size =
        sizeof(struct reply) + (size_t)candidate->mapping->workload->layers.count * sizeof(float);
    struct reply *reply = arena_allocate(arena, 1, size);
    *message = (struct message){reply, (int64_t)size};

    struct evaluation_options options = {objective->is_steady ? EVALUATE_STEADY : EVALUATE_REPLAY,
                                         evaluator->options->replay, OVERFLOW_STOPS,
                                         evaluator->options->timer};
    options.steps = evaluator->trusts_estimate ? 0 : options.steps;
    options.replay.keep_runs = !evaluator->options->trains;
    struct evaluation evaluation;
    if (!mapping_evaluate(candidate->mapping, &options, &evaluation, arena, error)) {
        /* One that is too large to plan counts as not fitting, so that the search goes on with the others. */
        reply->score = (struct score){INFINITY, 1};
        return !evaluation.staging;
    }
    const double value =
        evaluator->trusts_estimate ? candidate->estimate_s : objective_score(objective, &evaluation.metrics);
    reply->score = (struct score){evaluation.excess_bytes > 0 ? INFINITY : value, evaluation.excess_bytes,
                                  .metrics = evaluation.metrics};
    if (evaluation.timeline.runs)
        add_critical_times(evaluation.lowered, &evaluation.timeline, reply->critical_s);
    return !evaluation.lowered || value >= evaluator->result->score ||
           lowered_check(evaluation.lowered, error);
}

static void note_miss(struct evaluator *evaluator, const struct candidate *candidate, struct arena *scratch)
{
    if (evaluator->least_excess_bytes > 0 && candidate->score.excess_bytes >= evaluator->least_excess_bytes)
        return;
    evaluator->least_excess_bytes = candidate->score.excess_bytes;
    const struct plan *plan = plan_create(candidate->mapping, scratch, &evaluator->nearest_miss);
    if (plan)
        memory_fits(candidate->mapping, memory_measure(plan, scratch), &evaluator->nearest_miss);
}

static void note_score(struct evaluator *evaluator, const struct candidate *candidate, struct arena *scratch)
{
    struct search_result *result = evaluator->result;
    if (candidate->score.excess_bytes > 0) {
        if (!result->mapping)
            note_miss(evaluator, candidate, scratch);
        return;
    }
    result->simulations += !evaluator->trusts_estimate;
    if (candidate->score.value >= result->score)
        return;
    arena_clear(&evaluator->best_arena);
    result->mapping = mapping_copy(candidate->mapping, &evaluator->best_arena);
    result->score = candidate->score.value;
    result->metrics = candidate->score.metrics;
    result->estimate_s = candidate->estimate_s;
}

static int compare(double a, double b)
{
    const double slack = 1e-9 * fmax(a, b);
    return (a > b + slack) - (a < b - slack);
}

static void count_overturned(struct search_result *result, const struct round *round)
{
    for (int i = 0; i < round->candidates.count; i++) {
        for (int j = 0; j < i; j++) {
            const struct candidate *a = round->candidates.items[i];
            const struct candidate *b = round->candidates.items[j];
            if (!isfinite(a->score.value) || !isfinite(b->score.value))
                continue;
            result->compared_pairs++;
            result->overturned_pairs +=
                compare(a->estimate_s, b->estimate_s) * compare(a->score.value, b->score.value) < 0;
        }
    }
}

static bool run_round(struct evaluator *evaluator, struct round *round, struct arena *scratch,
                      struct error *error)
{
    if (round->candidates.count == 0)
        return true;
    /* Until some mapping fits there is nothing to hand over, so the first round cannot be stopped. */
    const struct worker_batch batch = {
        round->candidates.count, evaluator->options->worker_count, round, replay_candidate,
        .monitor.stop = evaluator->result->mapping ? evaluator->options->monitor.stop : NULL};
    const struct worker_result *results = workers_run(&batch, scratch, error);
    if (!results)
        return false;
    for (int item = 0; item < round->candidates.count; item++) {
        struct candidate *candidate = round->candidates.items[item];
        candidate->score = (struct score){INFINITY, 0};
        if (results[item].done) {
            const struct reply *reply = results[item].message.bytes;
            candidate->score = reply->score;
            candidate->score.critical_s = COPY_ARRAY(evaluator->arena, float, reply->critical_s,
                                                     candidate->mapping->workload->layers.count);
            note_score(evaluator, candidate, scratch);
        }
        PUSH(evaluator->arena, &evaluator->scores, candidate->score);
    }
    if (!evaluator->trusts_estimate)
        count_overturned(evaluator->result, round);
    return true;
}

bool evaluator_run(struct evaluator *evaluator, struct candidate *candidates, int count, struct error *error)
{
    struct arena scratch = {0};
    struct round round = {evaluator};
    int *numbers = NEW_ARRAY(&scratch, int, count);
    for (int e = 0; e < count; e++) {
        describe_mapping(&evaluator->words, candidates[e].mapping, evaluator->arena);
        numbers[e] = identify(&evaluator->known, &evaluator->words, evaluator->arena);
        if (numbers[e] == evaluator->scores.count + round.candidates.count)
            PUSH(&scratch, &round.candidates, &candidates[e]);
    }
    const bool ran = run_round(evaluator, &round, &scratch, error);
    for (int e = 0; ran && e < count; e++)
        candidates[e].score = evaluator->scores.items[numbers[e]];
    arena_free(&scratch);
    evaluator_count(evaluator, 0);
    return ran;
}
