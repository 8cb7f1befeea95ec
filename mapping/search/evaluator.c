#include "mapping/search/evaluator.h"

#include <math.h>

#include "mapping/evaluate.h"
#include "mapping/lower/lower.h"
#include "sim/base/number.h"
#include "sim/base/workers.h"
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
    return (a->latency_s > b->latency_s) - (a->latency_s < b->latency_s);
}

bool judge_is_interrupted(const struct judge *judge)
{
    return judge->options->stop && *judge->options->stop;
}

bool judge_is_done(const struct judge *judge)
{
    return judge_is_interrupted(judge) || judge->result->evaluations >= judge->budget;
}

void judge_count(struct judge *judge, int64_t evaluations)
{
    const struct search_result *result = judge->result;
    judge->result->evaluations += evaluations;
    if (judge->options->report_progress)
        judge->options->report_progress(judge->options->progress_context,
                                        &(struct search_progress){result->evaluations, judge->budget,
                                                                  result->simulations, result->latency_s});
}

/* What a worker hands back. */
struct finding {
    double latency_s;
    int64_t excess_bytes, peak_bytes;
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

static bool time_plan(const struct search_options *options, const struct plan *plan, struct finding *finding,
                      struct arena *arena, struct error *error)
{
    const struct mapping *mapping = plan->mapping;
    struct replay_options replay_options = search_replay_options(options);
    if (options->objective == OBJECTIVE_THROUGHPUT) {
        double samples_per_s = 0;
        const bool ran = mapping_steady_rate(mapping, &replay_options, &samples_per_s, error);
        finding->latency_s = (double)mapping->workload->batch / samples_per_s;
        return ran;
    }
    const struct lowered *lowered = plan_lower(plan, TASKS_UNNAMED, arena);
    if (options->measure)
        return options->measure(options->measure_context, lowered->graph, &finding->latency_s, arena, error);
    replay_options.keep_runs = !options->trains;
    struct timeline timeline;
    if (!replay(lowered->graph, mapping->platform, &replay_options, &timeline, arena, error))
        return false;
    finding->latency_s = timeline.latency_s;
    if (replay_options.keep_runs)
        assign_blame(lowered, &timeline, finding->blame_s);
    return true;
}

static bool replay_entrant(void *context, int job, struct parcel *parcel, struct arena *arena,
                           struct error *error)
{
    const struct round *round = context;
    const struct entrant *entrant = round->entrants.items[job];
    const struct mapping *mapping = entrant->mapping;
    const size_t size = sizeof(struct finding) + (size_t)mapping->workload->layers.count * sizeof(float);
    struct finding *finding = arena_allocate(arena, 1, size);
    *parcel = (struct parcel){finding, (int64_t)size};

    struct error ignored;
    const struct plan *plan = plan_create(mapping, arena, &ignored);
    if (!plan) {
        /* One that is too large to plan counts as not fitting, so that the search goes on with the others. */
        finding->excess_bytes = 1;
        finding->latency_s = INFINITY;
        return true;
    }
    int fullest = 0;
    const struct memory_use *uses = memory_measure(plan, arena);
    finding->excess_bytes = memory_excess(mapping->platform, uses, &fullest);
    finding->peak_bytes = uses[fullest].peak_bytes;
    finding->latency_s = finding->excess_bytes > 0 ? INFINITY : entrant->estimate_s;
    return finding->excess_bytes > 0 || round->judge->trusts_estimate ||
           time_plan(round->judge->options, plan, finding, arena, error);
}

/* Until some mapping fits there is nothing to hand over, so the first round runs to its end. */
static bool should_stop(void *context)
{
    const struct round *round = context;
    return round->judge->result->mapping && judge_is_interrupted(round->judge);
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
    if (entrant->verdict.latency_s >= result->latency_s)
        return;
    arena_clear(&judge->best_arena);
    result->mapping = mapping_copy(entrant->mapping, &judge->best_arena);
    result->latency_s = entrant->verdict.latency_s;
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
            if (!isfinite(a->verdict.latency_s) || !isfinite(b->verdict.latency_s))
                continue;
            result->compared_pairs++;
            result->overturned_pairs +=
                compare(a->estimate_s, b->estimate_s) * compare(a->verdict.latency_s, b->verdict.latency_s) <
                0;
        }
    }
}

static bool run_round(struct judge *judge, struct round *round, struct arena *scratch, struct error *error)
{
    if (round->entrants.count == 0)
        return true;
    const struct job_batch batch = {round->entrants.count, judge->options->worker_count, round,
                                    replay_entrant, .should_stop = should_stop};
    const struct job_result *results = workers_run(&batch, scratch, error);
    if (!results)
        return false;
    for (int job = 0; job < round->entrants.count; job++) {
        struct entrant *entrant = round->entrants.items[job];
        if (results[job].error) {
            *error = *results[job].error;
            return false;
        }
        entrant->verdict = (struct verdict){INFINITY, 0};
        if (results[job].done) {
            const struct finding *finding = results[job].parcel.bytes;
            entrant->verdict = (struct verdict){
                finding->latency_s, finding->excess_bytes,
                COPY_ARRAY(judge->arena, float, finding->blame_s, entrant->mapping->workload->layers.count),
                finding->peak_bytes};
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
