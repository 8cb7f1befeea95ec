/* Runs a method beside the baseline, and hands back what the judge found best. */
#include "mapping/search/search.h"

#include <math.h>
#include <string.h>

#include "mapping/search/method_table.h"

/* The one that the user's own files name; NULL for rings. */
static const struct collective_algorithm *given_algorithm(const struct search_options *options)
{
    if (options->start)
        return options->start->run_settings.algorithm;
    return options->pins ? options->pins->mapping->run_settings.algorithm : NULL;
}

bool search_replay(struct search *search, const struct candidate *candidates, int count,
                   struct verdict *verdicts, struct error *error)
{
    struct arena scratch = {0};
    struct entrant *entrants = NEW_ARRAY(&scratch, struct entrant, count);
    for (int c = 0; c < count; c++) {
        struct mapping *mapping = candidate_mapping(search->estimator, &candidates[c], &scratch);
        mapping->run_settings.algorithm = given_algorithm(search->options);
        entrants[c] = (struct entrant){mapping, candidate_latency_s(search->estimator, &candidates[c])};
    }
    const bool ran = judge_replay(search->judge, entrants, count, error);
    for (int c = 0; c < count; c++)
        verdicts[c] = entrants[c].verdict;
    arena_free(&scratch);
    return ran;
}

bool search_replay_entrants(struct search *search, entrant_list entrants, struct error *error)
{
    judge_count(search->judge, entrants.count);
    return judge_replay(search->judge, entrants.items, entrants.count, error);
}

/* Replays a mapping that is not in the running. Infinite if it does not fit. */
static bool replay_apart(struct search *search, const struct mapping *mapping, double *latency_s,
                         struct error *error)
{
    struct search_options options = *search->options;
    options.monitor.report = NULL;
    options.objective = NULL;
    struct search_result result = {.score = INFINITY};
    struct judge judge = {&options, &result, search->arena};
    const bool ran = judge_replay(&judge, &(struct entrant){mapping}, 1, error);
    arena_free(&judge.best_arena);
    search->judge->result->simulations += result.simulations;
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
static struct entrant baseline_entrant(const struct search *search)
{
    struct search plain = *search;
    plain.graph = unit_graph_create(search->workload, NULL, search->arena);
    plain.estimator =
        estimator_create(plain.graph, search->platform, may_overlap(search->options), search->arena);
    const struct candidate baseline = baseline_candidate(&plain);
    const struct entrant entrant = {candidate_mapping(plain.estimator, &baseline, search->arena),
                                    !search_objective(search->options)->is_steady
                                        ? candidate_latency_s(plain.estimator, &baseline)
                                        : NAN};
    estimator_free(plain.estimator);
    return entrant;
}

static bool judges_latency(const struct judge *judge)
{
    return !judge->trusts_estimate && search_objective(judge->options) == objective_find(NULL);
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
            bytes += (double)(tensor->bytes +
                              regime_gradient_bytes(&run_settings, search->workload, tensor->bytes) +
                              regime_state_bytes(&run_settings, search->workload, tensor->bytes));
            break;
        }
    }
    return bytes > (double)search->platform->nodes.items[0].memory_bytes;
}

/* The baseline is a candidate like any other, unless it would break the user's pins. */
static bool try_baseline(struct search *search, const struct method *method, struct error *error)
{
    search->judge->result->baseline_s = INFINITY;
    if (search->options->trains && outgrows_one_accelerator(search))
        return true;
    struct entrant baseline = search->options->trains
                                  ? data_parallel_entrant(search, search->platform->accelerator_count, 1)
                                  : baseline_entrant(search);
    const bool competes = method->may_return_baseline && !search->options->pins;
    if (competes && !judge_replay(search->judge, &baseline, 1, error))
        return false;
    search->judge->result->baseline_s = baseline.verdict.value;
    return (competes && judges_latency(search->judge)) ||
           replay_apart(search, baseline.mapping, &search->judge->result->baseline_s, error);
}

/* Gives the cause of the nearest miss, with a remedy that suits a search. Returns false. */
static bool explain_failure(const struct judge *judge, const struct method *method, struct error *error)
{
    const struct error *miss = &judge->nearest_miss;
    const bool is_too_large = miss->kind == ERROR_INPUT;
    return FAIL(error, miss->kind, "%s found no mapping that fits%s%s; %s", method->traits.name,
                is_too_large ? " and can be replayed; in the nearest, " : "; in the nearest, ", miss->cause,
                is_too_large ? "lower the count of accelerators with " OPTION("set")
                             : "give it more accelerators or memory, or a smaller " OPTION(
                                   "batch") " or " OPTION("dtype"));
}

static bool run_method(struct search *search, const struct method *method, struct error *error)
{
    struct search_result *result = search->judge->result;
    if (!try_baseline(search, method, error) || !method_function_of(method, search->options)(search, error))
        return false;

    result->interrupted = judge_is_interrupted(search->judge);
    if (!result->mapping)
        return explain_failure(search->judge, method, error);
    return judges_latency(search->judge) ||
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
    struct judge judge = {options, result, &own,
                          options->budget > 0 ? options->budget : method_budget(method, workload, platform),
                          options->without[FEATURE_FEEDBACK]};
    const struct unit_graph *graph =
        unit_graph_create(workload, listed_layers(workload, method, options, &own), &own);
    struct search search = {
        .workload = workload,
        .platform = platform,
        .options = options,
        .graph = graph,
        .estimator = estimator_create(graph, platform, may_overlap(options), &own),
        .judge = &judge,
        .random = random_seeded((uint64_t)options->seed),
        .arena = &own,
    };
    const bool found = run_method(&search, method, error);
    struct mapping *kept = found ? mapping_copy(result->mapping, arena) : NULL;
    result->mapping = kept && mapping_set_run_settings(kept, &kept->run_settings, arena, error) ? kept : NULL;
    estimator_free(search.estimator);
    arena_free(&judge.best_arena);
    arena_free(&own);
    return result->mapping != NULL;
}
