/* The default search for training and for throughput: it runs the methods that suit the problem. */
#include <math.h>

#include "mapping/blocks.h"
#include "mapping/search/best/best.h"
#include "mapping/search/data.h"
#include "mapping/search/efftra/efftra.h"
#include "mapping/search/megatron/megatron.h"

enum { TUNING_ROUNDS = 2 };

static struct run_settings *add_retuned(struct search *search, candidate_list *candidates,
                                        const struct mapping *mapping)
{
    struct mapping *copy = mapping_copy(mapping, search->arena);
    PUSH(search->arena, candidates, (struct candidate){copy, evaluator_best(search->evaluator)->estimate_s});
    return &copy->run_settings;
}

/* Varies the run settings of the best mapping, one at a time: collectives, buckets, schedule and ZeRO. */
static bool tune(struct search *search, struct error *error)
{
    const struct mapping *best = evaluator_best(search->evaluator)->mapping;
    candidate_list candidates = {0};
    add_retuned(search, &candidates, best)->algorithm = collective_find_algorithm("auto", error);
    add_retuned(search, &candidates, best)->bucket_bytes = best->run_settings.bucket_bytes / 4;
    add_retuned(search, &candidates, best)->bucket_bytes = best->run_settings.bucket_bytes * 4;
    /* An interleaved schedule goes with the stages that were cut for it, so it is not tried here. */
    for (const struct schedule *other = schedules; other->name; other++)
        if (!other->interleaves &&
            schedule_interleaved(other) != schedule_interleaved(best->run_settings.schedule))
            add_retuned(search, &candidates, best)->schedule = other;
    if (best->run_settings.zero == ZERO_NONE && !best->parallel)
        add_retuned(search, &candidates, best)->zero = ZERO_OPTIMIZER;
    return search_evaluate(search, candidates, error);
}

/* Says whether EffTra's dynamic program would take tens of seconds or more. */
static bool is_too_large_for_efftra(const struct search *search)
{
    enum { FEW_ACCELERATORS = 16, FEW_SHARDS = 5000 };
    const int64_t count = search->platform->accelerator_count;
    return count > FEW_ACCELERATORS && count * search->workload->layers.count > FEW_SHARDS;
}

/* Whether the best mapping so far is one stage that keeps every accelerator computing, so that a pipeline has
 * next to no waiting to remove. */
static bool keeps_all_busy(const struct search *search)
{
    const double little_waiting = 0.1;
    const struct mapping *best = evaluator_best(search->evaluator)->mapping;
    return best && best->sets.items[0].count == search->platform->accelerator_count &&
           evaluator_best(search->evaluator)->score.metrics.bubble <= little_waiting;
}

/* Of mappings that tie, the first wins. Data parallelism runs first only where it may save running EffTra. */
static bool run_pipeline_methods(struct search *search, struct error *error)
{
    if (!is_too_large_for_efftra(search))
        return search_efftra(search, error) && search_data(search, error) && search_gpipe(search, error);
    return search_data(search, error) &&
           (evaluator_is_interrupted(search->evaluator) || keeps_all_busy(search) ||
            (search_efftra(search, error) && search_gpipe(search, error)));
}

bool search_best_training(struct search *search, struct error *error)
{
    const bool has_repeats = blocks_find(search->workload, search->arena).are_repeats;
    if (has_repeats && !search_megatron(search, error))
        return false;
    if (has_repeats && is_too_large_for_efftra(search))
        return true;
    if (!run_pipeline_methods(search, error))
        return false;
    for (int round = 0; round < TUNING_ROUNDS && evaluator_best(search->evaluator)->mapping &&
                        !evaluator_is_done(search->evaluator);
         round++)
        if (!tune(search, error))
            return false;
    return true;
}

/* Also tries the mapping with the least latency, which may win as it can run branches side by side. */
bool search_best_throughput(struct search *search, struct error *error)
{
    struct search_options options = *search->options;
    options.objective = NULL;
    options.limits = (struct limits){0};
    struct search_result quickest;

    if (options.weights == WEIGHTS_RESIDENT && !search_efftra(search, error))
        return false;
    if (evaluator_is_interrupted(search->evaluator))
        return true;
    if (!search_run(search->workload, search->platform, &options, &quickest, search->arena, error))
        return error->kind == ERROR_NO_ANSWER;
    evaluator_count_simulations(search->evaluator, quickest.simulations);
    return search_evaluate(search, (candidate_list){&(struct candidate){quickest.mapping, NAN}, 1}, error);
}
