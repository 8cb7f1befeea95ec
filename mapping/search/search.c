#include "mapping/search/search.h"

#include <math.h>
#include <string.h>

#include "mapping/search/method.h"
#include "sim/base/number.h"

const char *const feature_names[] = {"feedback", "ss", "overlap", "sharding", "designs", NULL};

const char *const objective_names[] = {"latency", "throughput", NULL};

typedef bool method_function(struct search *search, struct error *error);

struct method {
    const char *name;
    const char *summary;
    int64_t budget;
    int64_t full_budget_shards;   /* if set, the budget shrinks where layers x accelerators exceed this */
    int64_t double_budget_shards; /* up to this, replays are so cheap that it doubles */
    method_function *run, *run_throughput, *run_training; /* NULL where it cannot */
    bool may_return_baseline; /* false for a rival or a reference, which must stand for itself */
    bool takes_pins;
    bool places_joins; /* a concatenation is cut in its own right, not as its first input is */
    bool can_go_without[FEATURE_COUNT];
};

static bool keep_baseline(struct search *search, struct error *error)
{
    (void)error;
    judge_count(search->judge, 1);
    return true;
}

/* A pipeline puts no branches side by side, so the mapping with the least latency can stream faster. */
static bool search_best_throughput(struct search *search, struct error *error)
{
    struct search_options options = *search->options;
    options.objective = OBJECTIVE_LATENCY;
    struct search_result quickest;

    if (!search_efftra(search, error))
        return false;
    if (judge_is_interrupted(search->judge))
        return true;
    if (!search_run(search->workload, search->platform, &options, &quickest, search->arena, error))
        return error->kind == ERROR_NO_ANSWER;
    search->judge->result->simulations += quickest.simulations;
    judge_count(search->judge, 1);
    return judge_replay(search->judge, &(struct entrant){quickest.mapping, NAN}, 1, error);
}

static const struct method methods[] = {
    {"best", "dynamic programming on the estimate, then local search on simulated latency", 4000, 500, 100,
     .run = search_best, .run_throughput = search_best_throughput, .run_training = search_best_training,
     .may_return_baseline = true, .takes_pins = true, .places_joins = true,
     .can_go_without = {[FEATURE_FEEDBACK] = true, [FEATURE_SS] = true, [FEATURE_OVERLAP] = true}},

    {"mars", "the two-level genetic algorithm of MARS, its leaders replayed on SimGrid", 960, 3000,
     .run = search_mars, .may_return_baseline = true, .can_go_without = {true, true, true, true, true}},
    {"mars-dp", "the estimate's optimum over the space that mars searches, by dynamic programming", 81,
     .run = search_mars_dp},
    {"h2h", "H2H: each layer whole on one accelerator, placed for speed and then moved to save transfers", 64,
     .run = search_h2h},
    {"exhaustive", "every even-cut mapping of a small problem, replayed or proved no faster", 100000000000,
     .run = search_exhaustive, .can_go_without = {[FEATURE_SS] = true}},
    {"efftra", "EffTra: dynamic programming for the stages of a pipeline, their devices and their cuts", 64,
     .run_throughput = search_efftra, .run_training = search_efftra},
    {"megatron",
     "data, tensor and pipeline ranks as in Megatron-LM: every plan estimated, the leaders replayed", 0,
     .run_training = search_megatron},
    {"gpipe", "GPipe: one accelerator a stage, all forwards first, recomputing", 64,
     .run_training = search_gpipe},
    {"data", "data parallelism", 64, .run_training = search_data},
    {"baseline", "half the layers on each group of accelerators, cut along their two longest dimensions", 1,
     .run = keep_baseline, .may_return_baseline = true},
};

int search_method_count(void)
{
    return LENGTH(methods);
}

const char *search_method_name(int method)
{
    return methods[method].name;
}

const char *search_method_summary(int method)
{
    return methods[method].summary;
}

static const struct method *find_method(const char *name, struct error *error)
{
    const char *known[LENGTH(methods)];
    for (int m = 0; m < LENGTH(methods); m++) {
        if (!name || strcmp(name, methods[m].name) == 0)
            return &methods[m];
        known[m] = methods[m].name;
    }
    error_set(error, ERROR_INPUT, "--method: there is no method \"%s\"", name);
    names_suggest(error, name, known, LENGTH(methods));
    return NULL;
}

/* The one that the user's own files name; NULL for rings. */
static const struct collective_algorithm *given_algorithm(const struct search_options *options)
{
    if (options->start)
        return options->start->regime.algorithm;
    return options->pins ? options->pins->mapping->regime.algorithm : NULL;
}

bool search_replay(struct search *search, const struct candidate *candidates, int count,
                   struct verdict *verdicts, struct error *error)
{
    struct arena scratch = {0};
    struct entrant *entrants = NEW_ARRAY(&scratch, struct entrant, count);
    for (int c = 0; c < count; c++) {
        struct mapping *mapping = candidate_mapping(search->estimator, &candidates[c], &scratch);
        mapping->regime.algorithm = given_algorithm(search->options);
        entrants[c] = (struct entrant){mapping, candidate_latency_s(search->estimator, &candidates[c])};
    }
    const bool ran = judge_replay(search->judge, entrants, count, error);
    for (int c = 0; c < count; c++)
        verdicts[c] = entrants[c].verdict;
    arena_free(&scratch);
    return ran;
}

/* Replays a mapping that is not in the running. Infinite if it does not fit. */
static bool replay_apart(struct search *search, const struct mapping *mapping, double *latency_s,
                         struct error *error)
{
    struct search_options options = *search->options;
    options.report_progress = NULL;
    options.objective = OBJECTIVE_LATENCY;
    struct search_result result = {.latency_s = INFINITY};
    struct judge judge = {&options, &result, search->arena};
    const bool ran = judge_replay(&judge, &(struct entrant){mapping}, 1, error);
    arena_free(&judge.best_arena);
    search->judge->result->simulations += result.simulations;
    *latency_s = result.latency_s;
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
                                    search->options->objective == OBJECTIVE_LATENCY
                                        ? candidate_latency_s(plain.estimator, &baseline)
                                        : NAN};
    estimator_free(plain.estimator);
    return entrant;
}

static bool judges_latency(const struct judge *judge)
{
    return !judge->trusts_estimate && judge->options->objective == OBJECTIVE_LATENCY;
}

static method_function *function_of(const struct method *method, const struct search_options *options)
{
    if (options->trains)
        return method->run_training;
    return options->objective == OBJECTIVE_THROUGHPUT ? method->run_throughput : method->run;
}

/* Data parallelism keeps all weights, gradients and state everywhere. That is quicker to see than a plan. */
static bool outgrows_one_accelerator(const struct search *search)
{
    const struct regime regime = regime_inference();
    double bytes = 0;
    EACH (tensor, search->workload->tensors) {
        if (tensor->kind != TENSOR_WEIGHT)
            continue;
        EACH (reader, tensor->readers) {
            if (search->workload->layers.items[*reader].work != WORK_MACS)
                continue;
            bytes +=
                (double)(tensor->bytes + regime_gradient_bytes(&regime, search->workload, tensor->bytes) +
                         regime_state_bytes(&regime, search->workload, tensor->bytes));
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
    search->judge->result->baseline_s = baseline.verdict.latency_s;
    return (competes && judges_latency(search->judge)) ||
           replay_apart(search, baseline.mapping, &search->judge->result->baseline_s, error);
}

static bool run_method(struct search *search, const struct method *method, struct error *error)
{
    struct search_result *result = search->judge->result;
    if (!try_baseline(search, method, error) || !function_of(method, search->options)(search, error))
        return false;

    result->interrupted = judge_is_interrupted(search->judge);
    if (!result->mapping) {
        *error = search->judge->nearest_miss;
        char *advice = strrchr(error->message, ';'); /* meant for a mapping written by hand */
        if (advice)
            *advice = '\0';
        error_append(error, "; give it more accelerators or memory, or a smaller --batch or --dtype");
        error_prepend(error, "%s found no mapping that fits; in the nearest, ", method->name);
        return false;
    }
    return judges_latency(search->judge) || replay_apart(search, result->mapping, &result->latency_s, error);
}

static bool check_options(const struct method *method, const struct search_options *options,
                          struct error *error)
{
    const bool plans_pipeline = options->trains || options->objective == OBJECTIVE_THROUGHPUT;
    if (!function_of(method, options) && !plans_pipeline)
        return FAIL(error, ERROR_INPUT, "--method %s plans training; add --train", method->name);
    if (!function_of(method, options))
        return FAIL(error, ERROR_INPUT, "--method %s cannot plan %s; use --method best or efftra",
                    method->name, options->trains ? "training" : "for throughput");
    for (int feature = 0; plans_pipeline && feature < FEATURE_COUNT; feature++)
        if (options->pins || options->start || options->without[feature])
            return FAIL(error, ERROR_INPUT,
                        "--pin, --start and --without are for the latency of inference; leave them out");
    if (options->start &&
        (options->start->regime.mode != MODE_INFERENCE || options->start->regime.microbatches > 1))
        return FAIL(
            error, ERROR_INPUT,
            "--start takes a mapping for inference on a whole batch; remove its mode and microbatches");
    if (options->pins && (options->pins->mapping->regime.mode != MODE_INFERENCE ||
                          options->pins->mapping->regime.microbatches > 1))
        return FAIL(error, ERROR_INPUT,
                    "--pin takes a mapping for inference on a whole batch; remove its mode and microbatches");
    if ((options->pins || options->start) && !method->takes_pins)
        return FAIL(error, ERROR_INPUT,
                    "--method %s cannot keep pins or start from a mapping; use --method best", method->name);
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
        if (options->without[feature] && !method->can_go_without[feature])
            return FAIL(error, ERROR_INPUT, "--method %s cannot go without %s; use --method mars",
                        method->name, feature_names[feature]);
    return true;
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
    const bool places_joins = method->places_joins && function_of(method, options) == method->run &&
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

static int64_t default_budget(const struct method *method, const struct workload *workload,
                              const struct platform *platform)
{
    const int64_t shards = (int64_t)workload->layers.count * platform->accelerator_count;
    if (shards <= method->double_budget_shards)
        return 2 * method->budget;
    return method->full_budget_shards > 0 && shards > method->full_budget_shards
               ? share_of(method->budget, method->full_budget_shards, shards)
               : method->budget;
}

bool search_check(const struct workload *workload, const struct search_options *options, struct error *error)
{
    const struct method *method = find_method(options->method, error);
    return method && check_options(method, options, error) &&
           (!options->trains || workload_check_trainable(workload, error));
}

bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *asked, struct search_result *result, struct arena *arena,
                struct error *error)
{
    struct search_options *options = COPY_ARRAY(arena, struct search_options, asked, 1);
    options->objective = options->trains ? OBJECTIVE_LATENCY : options->objective;
    const struct method *method = find_method(options->method, error);
    if (!method || !search_check(workload, options, error))
        return false;
    *result = (struct search_result){.method = method->name, .latency_s = INFINITY};

    struct arena own = {0};
    struct judge judge = {options, result, &own,
                          options->budget > 0 ? options->budget : default_budget(method, workload, platform),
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
        .random = random_seeded(options->seed),
        .arena = &own,
    };
    const bool found = run_method(&search, method, error);
    struct mapping *kept = found ? mapping_copy(result->mapping, arena) : NULL;
    result->mapping = kept && mapping_set_regime(kept, &kept->regime, arena, error) ? kept : NULL;
    estimator_free(search.estimator);
    arena_free(&judge.best_arena);
    arena_free(&own);
    return result->mapping != NULL;
}
