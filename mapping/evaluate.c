/* Takes a mapping through the steps that evaluate.h lists, and computes the figures that need the mapping. */
#include "mapping/evaluate.h"

#include <math.h>

#include "mapping/blocks.h"
#include "mapping/bound/bound.h"
#include "mapping/check/check.h"

struct mapping mapping_stream(const struct mapping *mapping, int count)
{
    struct mapping stream = *mapping;
    stream.run_settings.microbatches = stream.microbatch_groups[0].count = count;
    stream.microbatch_groups[1].count = 0;
    return stream;
}

static bool time_stream(const struct mapping *mapping, int count, const struct replay_options *options,
                        double *latency_s, struct error *error)
{
    const struct mapping stream = mapping_stream(mapping, count);
    const struct evaluation_options asked = {EVALUATE_REPLAY | EVALUATE_CHECK, *options, OVERFLOW_IGNORED};
    struct arena scratch = {0};
    struct evaluation evaluation;
    const bool ran = mapping_evaluate(&stream, &asked, &evaluation, &scratch, error);
    if (!ran)
        error_add_subject(error, (struct place){0}, "in the long stream that gives the steady throughput");
    *latency_s = evaluation.metrics.latency_s;
    arena_free(&scratch);
    return ran;
}

/* Replays two streams, one twice as long as the other. Both fill and drain the pipeline, so the time between
 * their ends is that of a full pipeline. */
static bool add_steady_throughput(struct evaluation *evaluation, const struct replay_options *options,
                                  struct error *error)
{
    const struct mapping *mapping = evaluation->mapping;
    const bool was_streamed = evaluation->lowered && mapping->run_settings.microbatches > 1;
    const struct replay_options stream = {.detail =
                                              was_streamed ? evaluation->timeline.detail : options->detail,
                                          .is_plain = options->is_plain};
    const int count = 2 * evaluation->staging->stages.count + 2;
    double shorter_s = 0;
    double longer_s = 0;
    if (!time_stream(mapping, count, &stream, &shorter_s, error) ||
        !time_stream(mapping, 2 * count, &stream, &longer_s, error))
        return false;
    evaluation->metrics.steady_throughput_per_s =
        (double)mapping->microbatch_groups[0].workload->batch * count / (longer_s - shorter_s);
    return true;
}

/* A report also gives the latency with that traffic charged. */
static bool free_traffic(const struct lowered *lowered, const struct evaluation_options *options,
                         struct metrics *metrics, struct error *error)
{
    struct arena scratch = {0};
    struct timeline timeline = {.latency_s = NAN};
    const struct replay_options asked = {.detail = options->replay.detail,
                                         .is_plain = options->replay.is_plain};
    const bool ran = !(options->steps & EVALUATE_FURTHER) ||
                     replay(lowered->graph, lowered->mapping->platform, &asked, &timeline, &scratch, error);
    metrics->charged_latency_s = timeline.latency_s;
    arena_free(&scratch);
    lowered_free_traffic(lowered);
    return ran;
}

static bool replay_batch(const struct plan *plan, const struct evaluation_options *options,
                         struct evaluation *evaluation, struct arena *arena, struct error *error)
{
    const struct mapping *mapping = plan->mapping;
    struct metrics *metrics = &evaluation->metrics;
    struct replay_options replay_options = options->replay;
    replay_options.also_alone = (options->steps & EVALUATE_FURTHER) != 0;
    evaluation->lowered =
        plan_lower(plan, options->steps & EVALUATE_NAMES ? TASKS_NAMED : TASKS_UNNAMED, arena);
    const struct task_graph *graph = evaluation->lowered->graph;
    if (options->steps & EVALUATE_CHECK && !lowered_check(evaluation->lowered, error))
        return false;
    if (conventions_free_traffic(&mapping->platform->conventions) &&
        !free_traffic(evaluation->lowered, options, metrics, error))
        return false;
    if (!(options->steps & EVALUATE_REPLAY))
        return true;
    if (options->timer.time)
        return options->timer.time(options->timer.context, mapping, graph, &metrics->latency_s, arena, error);
    if (!replay(graph, mapping->platform, &replay_options, &evaluation->timeline, arena, error))
        return false;
    metrics_add_replay(metrics, mapping->platform, mapping_built_designs(mapping, arena), evaluation->memory,
                       graph, &evaluation->timeline);
    metrics->throughput_per_s = (double)mapping->workload->batch / metrics->latency_s;
    return true;
}

static void add_bounds(const struct mapping *mapping, struct metrics *metrics, struct arena *arena)
{
    const struct bound_scope scope = bound_scope_of(mapping);
    const struct bounds bounds = bounds_of(&scope);
    metrics->lower_bound_s = bounds.latency_s;
    metrics->untiled_bound_s = bounds.untiled_s;
    metrics->energy_bound_j = isnan(metrics->energy_j) || mapping->builds_only_used ? NAN : bounds.energy_j;
    metrics->edp_bound_js = metrics->energy_bound_j * bounds.latency_s;
    metrics->design_bound_s = design_bound_s(mapping, metrics->lower_bound_s);
    metrics->gap_to_bound = metrics->latency_s / metrics->lower_bound_s - 1;
    metrics->tokens_per_s = batch_tokens(mapping->workload, arena) / metrics->latency_s;
}

bool mapping_evaluate(const struct mapping *mapping, const struct evaluation_options *options,
                      struct evaluation *evaluation, struct arena *arena, struct error *error)
{
    *evaluation = (struct evaluation){.mapping = mapping, .metrics = metrics_unknown()};
    const struct plan *plan =
        mapping_check_places(mapping, error) ? plan_create(mapping, arena, error) : NULL;
    if (!plan)
        return false;
    int furthest_over = 0;
    evaluation->staging = plan->staging;
    evaluation->memory = memory_measure(plan, arena);
    evaluation->excess_bytes =
        memory_excess(mapping->platform, evaluation->memory, options->headroom, &furthest_over);
    if (evaluation->excess_bytes > 0 && options->overflow != OVERFLOW_IGNORED)
        return options->overflow == OVERFLOW_STOPS ||
               memory_fits(mapping, evaluation->memory, options->headroom, error);
    if (options->steps & (EVALUATE_CHECK | EVALUATE_REPLAY) &&
        !replay_batch(plan, options, evaluation, arena, error))
        return false;
    if (!(options->steps & EVALUATE_REPLAY))
        metrics_add_machine(&evaluation->metrics, mapping->platform, mapping_built_designs(mapping, arena));
    if (options->steps & EVALUATE_BOUNDS)
        add_bounds(mapping, &evaluation->metrics, arena);
    const bool is_stream = !mapping_trains(mapping) && mapping->run_settings.microbatches > 1;
    return !(options->steps & EVALUATE_STEADY || (options->steps & EVALUATE_FURTHER && is_stream)) ||
           add_steady_throughput(evaluation, &options->replay, error);
}
