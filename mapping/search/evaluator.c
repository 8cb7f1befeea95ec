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
    const struct judge *judge;
    LIST(struct entrant *) entrants;
};

int verdict_compare(const struct verdict *a, const struct verdict *b)
{
    const int64_t a_excess = max_int64(0, a->excess_bytes);
    const int64_t b_excess = max_int64(0, b->excess_bytes);
    if (a_excess != b_excess)
        return a_excess < b_excess ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

bool judge_is_interrupted(const struct judge *judge)
{
    return monitor_has_stopped(&judge->options->monitor);
}

bool judge_is_done(const struct judge *judge)
{
    return judge_is_interrupted(judge) || judge->result->evaluations >= judge->budget;
}

void judge_count(struct judge *judge, int64_t evaluations)
{
    const struct monitor *monitor = &judge->options->monitor;
    struct search_result *result = judge->result;
    result->evaluations += evaluations;
    if (!monitor->report)
        return;
    char detail[2 * sizeof(struct short_text) + 32];
    snprintf(detail, sizeof detail, "%s simulated, best %s", count_text(result->simulations).text,
             result->mapping && isfinite(result->metrics.latency_s)
                 ? time_text(result->metrics.latency_s).text
                 : "none yet");
    monitor->report(monitor->context, &(struct progress){"Searching", "evaluations", result->evaluations,
                                                         judge->budget, detail});
}

/* What a worker hands back. */
struct finding {
    struct verdict verdict; /* but for its blame */
    float blame_s[];
};

static void assign_blame(const struct lowered *lowered, const struct timeline *timeline, float *blame_s)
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
            blame_s[layer] += (float)time_s;
    }
}

/* A candidate that beats the best so far must pass the checker, as a search exploits any hole in the
 * lowering. */
static bool replay_entrant(void *context, int item, struct message *message, struct arena *arena,
                           struct error *error)
{
    const struct round *round = context;
    const struct judge *judge = round->judge;
    const struct entrant *entrant = round->entrants.items[item];
    const struct objective *objective = search_objective(judge->options);
    const size_t size =
        sizeof(struct finding) + (size_t)entrant->mapping->workload->layers.count * sizeof(float);
    struct finding *finding = arena_allocate(arena, 1, size);
    *message = (struct message){finding, (int64_t)size};

    struct evaluation_options options = {objective->is_steady ? EVALUATE_STEADY : EVALUATE_REPLAY,
                                         judge->options->replay, OVERFLOW_STOPS, judge->options->timer};
    options.steps = judge->trusts_estimate ? 0 : options.steps;
    options.replay.keep_runs = !judge->options->trains;
    struct evaluation evaluation;
    if (!mapping_evaluate(entrant->mapping, &options, &evaluation, arena, error)) {
        /* One that is too large to plan counts as not fitting, so that the search goes on with the others. */
        finding->verdict = (struct verdict){INFINITY, 1};
        return !evaluation.staging;
    }
    const double value =
        judge->trusts_estimate ? entrant->estimate_s : objective_score(objective, &evaluation.metrics);
    finding->verdict = (struct verdict){evaluation.excess_bytes > 0 ? INFINITY : value,
                                        evaluation.excess_bytes, .metrics = evaluation.metrics};
    if (evaluation.timeline.runs)
        assign_blame(evaluation.lowered, &evaluation.timeline, finding->blame_s);
    return !evaluation.lowered || value >= judge->result->score || lowered_check(evaluation.lowered, error);
}

static void note_miss(struct judge *judge, const struct entrant *entrant, struct arena *scratch)
{
    if (judge->least_excess_bytes > 0 && entrant->verdict.excess_bytes >= judge->least_excess_bytes)
        return;
    judge->least_excess_bytes = entrant->verdict.excess_bytes;
    const struct plan *plan = plan_create(entrant->mapping, scratch, &judge->nearest_miss);
    if (plan)
        memory_fits(entrant->mapping, memory_measure(plan, scratch), &judge->nearest_miss);
}

static void note_verdict(struct judge *judge, const struct entrant *entrant, struct arena *scratch)
{
    struct search_result *result = judge->result;
    if (entrant->verdict.excess_bytes > 0) {
        if (!result->mapping)
            note_miss(judge, entrant, scratch);
        return;
    }
    result->simulations += !judge->trusts_estimate;
    if (entrant->verdict.value >= result->score)
        return;
    arena_clear(&judge->best_arena);
    result->mapping = mapping_copy(entrant->mapping, &judge->best_arena);
    result->score = entrant->verdict.value;
    result->metrics = entrant->verdict.metrics;
    result->estimate_s = entrant->estimate_s;
}

static int compare(double a, double b)
{
    const double slack = 1e-9 * fmax(a, b);
    return (a > b + slack) - (a < b - slack);
}

static void count_overturned(struct search_result *result, const struct round *round)
{
    for (int i = 0; i < round->entrants.count; i++) {
        for (int j = 0; j < i; j++) {
            const struct entrant *a = round->entrants.items[i];
            const struct entrant *b = round->entrants.items[j];
            if (!isfinite(a->verdict.value) || !isfinite(b->verdict.value))
                continue;
            result->compared_pairs++;
            result->overturned_pairs +=
                compare(a->estimate_s, b->estimate_s) * compare(a->verdict.value, b->verdict.value) < 0;
        }
    }
}

static bool run_round(struct judge *judge, struct round *round, struct arena *scratch, struct error *error)
{
    if (round->entrants.count == 0)
        return true;
    /* Until some mapping fits there is nothing to hand over, so the first round cannot be stopped. */
    const struct worker_batch batch = {
        round->entrants.count, judge->options->worker_count, round, replay_entrant,
        .monitor.stop = judge->result->mapping ? judge->options->monitor.stop : NULL};
    const struct worker_result *results = workers_run(&batch, scratch, error);
    if (!results)
        return false;
    for (int job = 0; job < round->entrants.count; job++) {
        struct entrant *entrant = round->entrants.items[job];
        entrant->verdict = (struct verdict){INFINITY, 0};
        if (results[job].done) {
            const struct finding *finding = results[job].message.bytes;
            entrant->verdict = finding->verdict;
            entrant->verdict.blame_s =
                COPY_ARRAY(judge->arena, float, finding->blame_s, entrant->mapping->workload->layers.count);
            note_verdict(judge, entrant, scratch);
        }
        PUSH(judge->arena, &judge->verdicts, entrant->verdict);
    }
    if (!judge->trusts_estimate)
        count_overturned(judge->result, round);
    return true;
}

bool judge_replay(struct judge *judge, struct entrant *entrants, int count, struct error *error)
{
    struct arena scratch = {0};
    struct round round = {judge};
    int *numbers = NEW_ARRAY(&scratch, int, count);
    for (int e = 0; e < count; e++) {
        describe_mapping(&judge->words, entrants[e].mapping, judge->arena);
        numbers[e] = identify(&judge->known, &judge->words, judge->arena);
        if (numbers[e] == judge->verdicts.count + round.entrants.count)
            PUSH(&scratch, &round.entrants, &entrants[e]);
    }
    const bool ran = run_round(judge, &round, &scratch, error);
    for (int e = 0; ran && e < count; e++)
        entrants[e].verdict = judge->verdicts.items[numbers[e]];
    arena_free(&scratch);
    judge_count(judge, 0);
    return ran;
}
