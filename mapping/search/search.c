/* Runs a method beside the baseline, and hands back what the judge found best. */
#include "mapping/search/search.h"

#include <math.h>
#include <string.h>

#include "mapping/memory/rules.h"
#include "mapping/search/method_table.h"

/* The one that the user's own files name; NULL for rings. */
static const struct collective_algorithm *given_algorithm(const struct search_options *options)
{
    if (options->start)
        return options->start->run_settings.algorithm;
    return options->pins ? options->pins->mapping->run_settings.algorithm : NULL;
}

bool search_evaluate_selections(struct search *search, const struct selection *selections, int count,
                                struct score *scores, struct error *error)
{
    struct arena scratch = {0};
    struct candidate *candidates = NEW_ARRAY(&scratch, struct candidate, count);
    for (int c = 0; c < count; c++) {
        struct mapping *mapping = selection_mapping(search->estimator, &selections[c], &scratch);
        mapping->run_settings.algorithm = given_algorithm(search->options);
        candidates[c] = (struct candidate){mapping, selection_latency_s(search->estimator, &selections[c])};
    }
    const bool ran = evaluator_run(search->evaluator, candidates, count, error);
    for (int c = 0; c < count; c++)
        scores[c] = candidates[c].score;
    arena_free(&scratch);
    return ran;
}

bool search_evaluate(struct search *search, candidate_list candidates, struct error *error)
{
    evaluator_count(search->evaluator, candidates.count);
    return evaluator_run(search->evaluator, candidates.items, candidates.count, error);
}

/* Replays a mapping that is not in the running. Infinite if it does not fit. */
static bool replay_apart(struct search *search, const struct mapping *mapping, double *latency_s,
                         struct error *error)
{
    struct search_options options = *search->options;
    options.monitor.report = NULL;
    options.objective = NULL;
    struct search_result result = {.score = INFINITY};
    struct evaluator evaluator = {&options, &result, search->arena};
    const bool ran = evaluator_run(&evaluator, &(struct candidate){mapping}, 1, error);
    arena_free(&evaluator.best_arena);
    search->evaluator->result->simulations += result.simulations;
    *latency_s = result.score;
    return ran;
}

static bool may_overlap(const struct search_options *options)
{
    return !options->without[FEATURE_OVERLAP] && (!options->pins || options->pins->mapping->overlap) &&
           (!options->start || options->start->overlap);
}

/* With units of its own, so that it is the same beside every method. Its estimate is of the latency, and so
 * is none of a steady time. */
static struct candidate baseline_candidate(const struct search *search)
{
    struct search plain = *search;
    plain.graph = unit_graph_create(search->workload, NULL, search->arena);
    plain.estimator =
        estimator_create(plain.graph, search->platform, may_overlap(search->options), search->arena);
    const struct selection baseline = baseline_selection(&plain);
    const struct candidate candidate = {selection_mapping(plain.estimator, &baseline, search->arena),
                                        !search_objective(search->options)->is_steady
                                            ? selection_latency_s(plain.estimator, &baseline)
                                            : NAN};
    estimator_free(plain.estimator);
    return candidate;
}

static bool measures_latency(const struct evaluator *evaluator)
{
    return !evaluator->trusts_estimate && search_objective(evaluator->options) == objective_find(NULL);
}

/* Data parallelism keeps all weights, gradients and state everywhere. That is quicker to see than a plan. */
static bool outgrows_one_accelerator(const struct search *search)
{
    const struct run_settings run_settings = run_settings_default();
    double bytes = 0;
    EACH (tensor, search->workload->tensors) {
        if (tensor->kind != TENSOR_WEIGHT)
            continue;
        EACH (reader, tensor->readers) {
            if (search->workload->layers.items[*reader].work != WORK_MACS)
                continue;
            bytes +=
                (double)training_model_state(&run_settings, search->workload, tensor->bytes, 0).peak_bytes;
            break;
        }
    }
    return bytes > (double)search->platform->nodes.items[0].memory_bytes;
}

/* The baseline is a candidate like any other, unless it would break the user's pins. */
static bool try_baseline(struct search *search, const struct method *method, struct error *error)
{
    search->evaluator->result->baseline_s = INFINITY;
    if (search->options->trains && outgrows_one_accelerator(search))
        return true;
    struct candidate baseline = search->options->trains
                                    ? data_parallel_candidate(search, search->platform->accelerator_count, 1)
                                    : baseline_candidate(search);
    const bool competes = method->may_return_baseline && !search->options->pins;
    if (competes && !evaluator_run(search->evaluator, &baseline, 1, error))
        return false;
    search->evaluator->result->baseline_s = baseline.score.value;
    return (competes && measures_latency(search->evaluator)) ||
           replay_apart(search, baseline.mapping, &search->evaluator->result->baseline_s, error);
}

/* Gives the cause of the nearest miss, with a remedy that suits a search. Returns false. */
static bool explain_failure(const struct evaluator *evaluator, const struct method *method,
                            struct error *error)
{
    const struct error *miss = &evaluator->nearest_miss;
    const bool is_too_large = miss->kind == ERROR_INPUT;
    return FAIL(error, miss->kind, "%s found no mapping that fits%s%s; %s", method->traits.name,
                is_too_large ? " and can be replayed; in the nearest, " : "; in the nearest, ", miss->cause,
                is_too_large ? "lower the count of accelerators with " OPTION("set")
                             : "give it more accelerators or memory, or a smaller " OPTION(
                                   "batch") " or " OPTION("dtype"));
}

static bool run_method(struct search *search, const struct method *method, struct error *error)
{
    struct search_result *result = search->evaluator->result;
    if (!try_baseline(search, method, error) || !method_function_of(method, search->options)(search, error))
        return false;

    result->interrupted = evaluator_is_interrupted(search->evaluator);
    if (!result->mapping)
        return explain_failure(search->evaluator, method, error);
    return measures_latency(search->evaluator) ||
           replay_apart(search, result->mapping, &result->metrics.latency_s, error);
}

static bool is_join(const struct workload *workload, const struct layer *layer)
{
    bool outgrows_inputs = layer->work == WORK_VECTOR && layer->inputs.count > 1;
    EACH (input, layer->inputs)
        outgrows_inputs = outgrows_inputs && workload->tensors.items[input->tensor].elements <
                                                 workload->tensors.items[layer->output.tensor].elements;
    return outgrows_inputs;
}

/* Layers without MACs that begin a unit: those that the user's own files list, or else the method's joins. */
static const struct assignment *listed_layers(const struct workload *workload, const struct method *method,
                                              const struct search_options *options, struct arena *arena)
{
    const bool places_joins = method->places_joins && method_function_of(method, options) == method->run &&
                              !options->pins && !options->start;
    struct assignment *listed = NEW_ARRAY(arena, struct assignment, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++) {
        const bool is_listed = (options->pins && options->pins->mapping->layers[l].set != NONE) ||
                               (options->start && options->start->layers[l].set != NONE) ||
                               (places_joins && is_join(workload, &workload->layers.items[l]));
        listed[l].set = is_listed ? 0 : NONE;
    }
    return listed;
}

bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *options, struct search_result *result, struct arena *arena,
                struct error *error)
{
    const struct method *method = method_choose(options, workload, platform, error);
    if (!method)
        return false;
    *result = (struct search_result){.method = method->traits.name, .score = INFINITY};

    struct arena own = {0};
    struct evaluator evaluator = {options, result, &own,
                                  options->budget > 0 ? options->budget
                                                      : method_budget(method, workload, platform),
                                  options->without[FEATURE_FEEDBACK]};
    const struct unit_graph *graph =
        unit_graph_create(workload, listed_layers(workload, method, options, &own), &own);
    struct search search = {
        .workload = workload,
        .platform = platform,
        .options = options,
        .graph = graph,
        .estimator = estimator_create(graph, platform, may_overlap(options), &own),
        .evaluator = &evaluator,
        .random = random_seeded((uint64_t)options->seed),
        .arena = &own,
    };
    const bool found = run_method(&search, method, error);
    struct mapping *kept = found ? mapping_copy(result->mapping, arena) : NULL;
    result->mapping = kept && mapping_set_run_settings(kept, &kept->run_settings, arena, error) ? kept : NULL;
    estimator_free(search.estimator);
    arena_free(&evaluator.best_arena);
    arena_free(&own);
    return result->mapping != NULL;
}
