/* Sets up a search, times the baseline, runs the chosen method, and returns the evaluator's best mapping. */
#include "mapping/search/search.h"

#include <math.h>

#include "mapping/bound/energy.h"
#include "mapping/plan/size.h"
#include "mapping/search/baseline.h"
#include "mapping/search/data.h"
#include "mapping/search/method_table.h"

/* The baseline gets a unit graph of its own, so that it is the same beside every method. The estimate is of a
 * latency, so it is left out under a steady objective. */
static struct candidate baseline_candidate(const struct search *search)
{
    struct search plain = *search;
    plain.graph = unit_graph_create(search->workload, NULL, search->arena);
    plain.estimator = search_estimator(search, plain.graph);
    const struct selection baseline = baseline_selection(&plain);
    const struct candidate candidate = {selection_mapping(plain.estimator, &baseline, search->arena),
                                        !search_objective(search->options)->is_steady
                                            ? selection_latency_s(plain.estimator, &baseline)
                                            : NAN};
    estimator_free(plain.estimator);
    return candidate;
}

/* Says whether scoring a candidate replays its batch, and so gives its latency. */
static bool scores_have_latency(const struct search_options *options)
{
    return !options->without[FEATURE_FEEDBACK] && !search_objective(options)->is_steady;
}

/* Times the baseline. It also competes, unless the method forbids that or it might break the user's pins. */
static bool try_baseline(struct search *search, const struct method *method, struct candidate baseline,
                         double *baseline_s, struct error *error)
{
    const bool competes = method->may_return_baseline && !search->options->pins;
    if (competes && !evaluator_run(search->evaluator, &baseline, 1, error))
        return false;
    if (!competes || !scores_have_latency(search->options))
        return evaluator_time_apart(search->evaluator, baseline.mapping, baseline_s, error);
    *baseline_s = isfinite(baseline.score.value) ? baseline.score.metrics.latency_s : INFINITY;
    return true;
}

/* On a large machine the baseline cuts each layer across hundreds of accelerators, with an all-to-all
 * between. */
static bool is_slow_to_replay(const struct mapping *mapping)
{
    enum { FEW_ACCELERATORS = 32, MOST_WORK = 5000000 };
    if (mapping_trains(mapping) || mapping->platform->accelerator_count <= FEW_ACCELERATORS)
        return false;
    struct arena scratch = {0};
    const struct plan *plan = plan_create(mapping, &scratch, &(struct error){0});
    const bool is_slow = plan && plan_replay_work(plan) > MOST_WORK;
    arena_free(&scratch);
    return is_slow;
}

/* The baseline comes first, so that an interrupted search has a result. If it is slow to replay, it comes
 * last, and only if its estimate gives it a chance. */
static bool run_with_baseline(struct search *search, const struct method *method, double *baseline_s,
                              struct error *error)
{
    const double chance = 2;
    const struct method_goal *goal = method_goal(method, search->options);
    *baseline_s = INFINITY;
    if (search->options->trains && data_parallel_outgrows_memory(search))
        return goal->run(search, error);
    const struct candidate baseline =
        search->options->trains ? data_parallel_candidate(search, search->platform->accelerator_count, 1)
                                : baseline_candidate(search);
    if (!is_slow_to_replay(baseline.mapping))
        return try_baseline(search, method, baseline, baseline_s, error) && goal->run(search, error);
    if (!goal->run(search, error))
        return false;
    const struct candidate *best = evaluator_best(search->evaluator);
    *baseline_s = NAN;
    return (best->mapping && !(baseline.estimate_s <= chance * best->estimate_s)) ||
           evaluator_is_interrupted(search->evaluator) ||
           try_baseline(search, method, baseline, baseline_s, error);
}

/* Reports the cause of the nearest miss, with a remedy that suits a search. Returns false. The cause has a
 * semicolon of its own, which is passed as an argument so that it does not start the remedy. */
static bool explain_failure(const struct error *miss, const struct method *method, struct error *error)
{
    const bool is_too_large = miss->kind == ERROR_INPUT;
    error_set(error, miss->kind, "%s found no mapping that fits%s%s%s", method->traits.name,
              is_too_large ? " and can be replayed" : "", "; in the nearest, ", miss->cause);
    if (is_too_large)
        error_append(error, "; lower the count of accelerators with " OPTION("set"));
    else
        error_append(error, "; give it more accelerators or memory, or a smaller " OPTION(
                                "batch") " or " OPTION("dtype"));
    return false;
}

static bool run_method(struct search *search, const struct method *method, struct search_result *result,
                       struct error *error)
{
    struct evaluator *evaluator = search->evaluator;
    double baseline_s = 0;
    if (!run_with_baseline(search, method, &baseline_s, error))
        return false;
    const bool interrupted = evaluator_is_interrupted(evaluator);
    const struct candidate *best = evaluator_best(evaluator);
    if (!best->mapping && interrupted)
        return FAIL(error, ERROR_NO_ANSWER,
                    "the search was interrupted before it had timed a mapping that fits");
    if (!best->mapping && evaluator_nearest_miss(evaluator)->kind == ERROR_NONE &&
        evaluator_misplacement(evaluator)->kind != ERROR_NONE)
        return FAIL(error, ERROR_NO_ANSWER,
                    "%s found no mapping that is allowed: in one, %s; try another " OPTION(
                        "method") ", or write the mapping yourself",
                    method->traits.name, evaluator_misplacement(evaluator)->cause);
    if (!best->mapping)
        return explain_failure(evaluator_nearest_miss(evaluator), method, error);
    double latency_s = best->score.metrics.latency_s;
    if (!scores_have_latency(search->options) &&
        !evaluator_time_apart(evaluator, best->mapping, &latency_s, error))
        return false;
    *result = evaluator_result(evaluator);
    result->method = method->traits.name;
    result->metrics.latency_s = latency_s;
    result->baseline_s =
        interrupted && isinf(baseline_s) ? NAN : baseline_s; /* its replay may have been stopped */
    result->interrupted = interrupted;
    result->own = search->own;
    EACH (config, search->ranked_configs)
        result->configs[result->config_count++] = *config;
    return true;
}

/* Finds how much time a joule is worth, from a quick search for latency whose result also competes. That
 * takes the batch whole if it fits. With the objective T^a E^b, a second is worth a / T, and also the
 * standing power's b P / E. A joule is worth b / E.
 */
static bool price_energy(struct search *search, const struct method *method, struct error *error)
{
    const struct objective *objective = search->options->steering ? objective_find(search->options->steering)
                                                                  : search_objective(search->options);
    if (objective->energy_power == 0)
        return true;
    struct search_options options = *search->options;
    options.objective = options.steering = NULL;
    options.limits = (struct limits){0};
    options.budget = 1;
    options.monitor.report = NULL;
    struct search_result quick;
    struct search_options whole = options;
    whole.without[FEATURE_MICROBATCHES] |=
        method->can_go_without[FEATURE_MICROBATCHES] && !options.pins && !options.start;
    if (!search_run(search->workload, search->platform, &whole, &quick, search->arena, error) &&
        !search_run(search->workload, search->platform, &options, &quick, search->arena, error))
        return error->kind == ERROR_NO_ANSWER;
    const double time_s = quick.metrics.latency_s;
    const double worth = objective->latency_power * quick.metrics.energy_j +
                         objective->energy_power * machine_standing_w(search->platform) * time_s;
    search->s_per_j = worth > 0 ? objective->energy_power * time_s / worth : 0;
    evaluator_count_simulations(search->evaluator, quick.simulations);
    return !method->may_return_baseline ||
           evaluator_run(search->evaluator, &(struct candidate){quick.mapping, quick.estimate_s}, 1, error);
}

/* A join, such as a concatenation, has several inputs and an output that is larger than each. */
static bool is_join(const struct workload *workload, const struct layer *layer)
{
    bool outgrows_inputs = layer->work == WORK_VECTOR && layer->inputs.count > 1;
    EACH (input, layer->inputs)
        outgrows_inputs = outgrows_inputs && workload->tensors.items[input->tensor].elements <
                                                 workload->tensors.items[layer->output.tensor].elements;
    return outgrows_inputs;
}

/* Marks the layers that begin a unit even without MACs: those in the pins or the start, or else the joins. */
static const struct assignment *listed_layers(const struct workload *workload, const struct method *method,
                                              const struct search_options *options, struct arena *arena)
{
    const bool places_joins = method_goal(method, options)->places_joins && !options->pins && !options->start;
    struct assignment *listed = NEW_ARRAY(arena, struct assignment, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++) {
        const bool is_listed = (options->pins && options->pins->mapping->layers[l].set != NONE) ||
                               (options->start && options->start->layers[l].set != NONE) ||
                               (places_joins && is_join(workload, &workload->layers.items[l]));
        listed[l].set = is_listed ? 0 : NONE;
    }
    return listed;
}

static bool run_once(const struct workload *workload, const struct platform *platform,
                     const struct search_options *options, struct search_result *result, struct arena *arena,
                     struct error *error)
{
    const struct method *method = method_choose(options, workload, platform, error);
    if (!method)
        return false;
    *result = (struct search_result){.method = method->traits.name, .score = INFINITY};

    struct arena own = {0};
    const int64_t budget = options->budget > 0 ? options->budget : method_budget(method, workload, platform);
    const struct unit_graph *graph =
        unit_graph_create(workload, listed_layers(workload, method, options, &own), &own);
    struct search search = {
        .workload = workload,
        .platform = platform,
        .options = options,
        .graph = graph,
        .evaluator = evaluator_create(options, budget, &own),
        .random = random_seeded((uint64_t)options->seed),
        .arena = &own,
    };
    const bool is_priced = price_energy(&search, method, error);
    search.estimator = search_estimator(&search, graph);
    const bool found = is_priced && run_method(&search, method, result, error);
    struct mapping *kept = found ? mapping_copy(result->mapping, arena) : NULL;
    if (kept)
        kept->builds_only_used = search_builds_only_used(options);
    result->mapping = kept && mapping_set_run_settings(kept, &kept->run_settings, arena, error) ? kept : NULL;
    estimator_free(search.estimator);
    evaluator_free(search.evaluator);
    arena_free(&own);
    return result->mapping != NULL;
}

double search_score(const struct search_options *options, const struct metrics *metrics)
{
    const double missing = 1e30;
    const double overshoot = limits_overshoot(&options->limits, metrics);
    return overshoot > 0 ? missing * (1 + overshoot) : objective_score(search_objective(options), metrics);
}

/* Returns the objectives to steer by while a limit is missed, nearest to the search's own first. */
static name_list further_steerings(const struct search_options *options, const struct metrics *found)
{
    static const char *towards_energy[] = {"edp", "energy"};
    static const char *towards_latency[] = {"edp", "latency"};
    const struct limits *limits = &options->limits;
    const bool seeks_energy = search_objective(options)->energy_power > 0;
    if (options->trains || search_objective(options)->is_steady || limits_overshoot(limits, found) == 0)
        return (name_list){0};
    if (seeks_energy)
        return (name_list){towards_latency, limits_have(limits, LIMIT_LATENCY) ? 2 : 0};
    return (name_list){towards_energy,
                       limits_have(limits, LIMIT_ENERGY) || limits_have(limits, LIMIT_POWER) ? 2 : 0};
}

bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *options, struct search_result *result, struct arena *arena,
                struct error *error)
{
    if (!run_once(workload, platform, options, result, arena, error))
        return false;
    const name_list steerings = further_steerings(options, &result->metrics);
    for (int s = 0; s < steerings.count && !result->interrupted &&
                    limits_overshoot(&options->limits, &result->metrics) > 0;
         s++) {
        struct search_options steered = *options;
        steered.steering = steerings.items[s];
        struct search_result other;
        if (!run_once(workload, platform, &steered, &other, arena, error))
            return error->kind == ERROR_NO_ANSWER;
        other.evaluations = result->evaluations += other.evaluations;
        other.simulations = result->simulations += other.simulations;
        *result = other.score < result->score ? other : *result;
    }
    return true;
}
