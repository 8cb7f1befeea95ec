/* One row for each search method, and the checks of the options and the problem's size against that row. */
#include "mapping/search/method_table.h"

#include <string.h>

#include "mapping/blocks.h"
#include "mapping/search/baseline.h"
#include "mapping/search/best/best.h"
#include "mapping/search/data.h"
#include "mapping/search/efftra/efftra.h"
#include "mapping/search/exhaustive/exhaustive.h"
#include "mapping/search/exhaustive/space.h"
#include "mapping/search/h2h/h2h.h"
#include "mapping/search/mars/mars.h"
#include "mapping/search/megatron/megatron.h"
#include "sim/base/number.h"
#include "sim/io/quantity.h"

const char *const feature_names[] = {"feedback",     "ss",          "overlap",  "sharding",   "designs",
                                     "microbatches", "residence",   "locality", "adaptation", "subsets",
                                     "tiles",        "depth-first", NULL};

/* For pipelines `best` runs these two methods, and so it shares their limits. */
#define EFFTRA_LARGEST 20000, 512, 1000000
#define MEGATRON_LARGEST 20000, 32768, 64000000

static const struct method methods[] = {
    {{"best", "dynamic programming on the estimate, then local search on simulated latency",
      .takes_pins = true},
     .goals = {[GOAL_INFERENCE] = {search_best, {20000, 1024, 1000000}, .places_joins = true},
               [GOAL_THROUGHPUT] = {search_best_throughput, {EFFTRA_LARGEST}},
               [GOAL_TRAINING] = {search_best_training, {EFFTRA_LARGEST}, {MEGATRON_LARGEST}}},
     .budget = 4000,
     .full_budget_shards = 500,
     .double_budget_shards = 100,
     .may_return_baseline = true,
     .can_go_without = {[FEATURE_FEEDBACK] = true,
                        [FEATURE_SS] = true,
                        [FEATURE_OVERLAP] = true,
                        [FEATURE_MICROBATCHES] = true,
                        [FEATURE_TILES] = true,
                        [FEATURE_DEPTH_FIRST] = true}},
    {{"mars", "the two-level genetic algorithm of MARS, its leaders replayed on SimGrid"},
     .goals[GOAL_INFERENCE] = {search_mars, {20000, 4096, 1000000}},
     .budget = 960,
     .full_budget_shards = 3000,
     .may_return_baseline = true,
     .can_go_without = {true, true, true, true, true, true}},
    {{"mars-dp", "the estimate's optimum over the space that mars searches, by dynamic programming"},
     .goals[GOAL_INFERENCE] = {search_mars_dp, {20000, 16, 320000}},
     .budget = 81},
    {{"h2h", "H2H: each layer whole on one accelerator, placed for speed and then moved to save transfers",
      .has_own_rules = true},
     .goals[GOAL_INFERENCE] = {search_h2h, {20000, 4096, 1000000}},
     .budget = 64,
     .can_go_without = {[FEATURE_RESIDENCE] = true, [FEATURE_LOCALITY] = true, [FEATURE_ADAPTATION] = true}},
    {{"exhaustive", "every even-cut mapping of a small problem, replayed or proved no faster",
      .prunes_by_bounds = true},
     .goals[GOAL_INFERENCE] = {search_exhaustive, {256, MOST_MEMBERS, 2048}},
     .budget = 100000000000,
     .can_go_without = {[FEATURE_SS] = true}},
    {{"efftra", "EffTra: dynamic programming for the stages of a pipeline, their devices and their cuts"},
     .goals = {[GOAL_THROUGHPUT] = {search_efftra, {EFFTRA_LARGEST}},
               [GOAL_TRAINING] = {search_efftra, {EFFTRA_LARGEST}}},
     .budget = 64},
    {{"megatron",
      "data, tensor and pipeline ranks as in Megatron-LM: every plan estimated, the leaders replayed"},
     .goals[GOAL_TRAINING] = {search_megatron, {MEGATRON_LARGEST}}},
    {{"gpipe", "GPipe: one accelerator a stage, all forwards first, recomputing"},
     .goals[GOAL_TRAINING] = {search_gpipe, {20000, 1024, 1000000}},
     .budget = 64},
    {{"data", "data parallelism"},
     .goals[GOAL_TRAINING] = {search_data, {20000, 16384, 1000000}},
     .budget = 64,
     .can_go_without = {[FEATURE_SUBSETS] = true}},
    {{"baseline", "half the layers on each group of accelerators, cut along their two longest dimensions"},
     .goals[GOAL_INFERENCE] = {search_baseline, {20000, 16384, 4000000}},
     .budget = 1,
     .may_return_baseline = true},
};

const struct method_traits *search_method_at(int index)
{
    return index < LENGTH(methods) ? &methods[index].traits : NULL;
}

static const struct method *find_method(const char *name, struct error *error)
{
    const char *known[LENGTH(methods)];
    for (int m = 0; m < LENGTH(methods); m++) {
        if (!name || strcmp(name, methods[m].traits.name) == 0)
            return &methods[m];
        known[m] = methods[m].traits.name;
    }
    error_set(error, ERROR_INPUT, OPTION("method") ": there is no method \"%s\"", name);
    names_suggest(error, name, known, LENGTH(methods));
    return NULL;
}

const struct method_traits *search_method_of(const struct search_options *options)
{
    return &find_method(options->method, &(struct error){0})->traits;
}

static enum goal goal_of(const struct search_options *options)
{
    if (options->trains)
        return GOAL_TRAINING;
    return search_objective(options)->is_steady ? GOAL_THROUGHPUT : GOAL_INFERENCE;
}

const struct method_goal *method_goal(const struct method *method, const struct search_options *options)
{
    return &method->goals[goal_of(options)];
}

static struct problem_size size_of(const struct workload *workload, const struct platform *platform)
{
    return (struct problem_size){workload->layers.count, platform->accelerator_count,
                                 (int64_t)workload->layers.count * platform->accelerator_count};
}

int64_t method_budget(const struct method *method, const struct workload *workload,
                      const struct platform *platform)
{
    const int64_t shards = size_of(workload, platform).shards;
    if (shards <= method->double_budget_shards)
        return 2 * method->budget;
    return method->full_budget_shards > 0 && shards > method->full_budget_shards
               ? share_of(method->budget, method->full_budget_shards, shards)
               : method->budget;
}

/* Returns what the mapping has that the search is to go without, or NULL. */
static const char *forbidden_feature(const struct search_options *options, const struct mapping *mapping)
{
    if (options->without[FEATURE_MICROBATCHES] && mapping->run_settings.microbatches > 1)
        return "micro-batches";
    if (options->without[FEATURE_TILES] && mapping_waits_for_room(mapping))
        return "tiles or prefetching";
    for (int l = 0; options->without[FEATURE_DEPTH_FIRST] && l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].sharding.is_depth_first)
            return "layers that run depth first";
    return NULL;
}

static bool check_pinned_weights(const struct search_options *options, struct error *error)
{
    const struct mapping *mapping = options->pins->mapping;
    const bool streams_all = options->weights == WEIGHTS_STREAMED || mapping->weights == WEIGHTS_STREAMED;
    for (int l = 0; streams_all && l < mapping->workload->layers.count; l++)
        if (options->pins->is_cut[l] && mapping->layers[l].sharding.weights == WEIGHTS_RESIDENT)
            return FAIL_AT(
                error, mapping->place,
                "layer \"%s\" is pinned with resident weights, and the search is to stream all; give it "
                "weights = \"stream\"",
                mapping->workload->layers.items[l].name);
    return true;
}

/* `mapping` is the one that was given with `option`, or NULL. */
static bool check_given(const struct method *method, const struct search_options *options, const char *option,
                        const struct mapping *mapping, struct error *error)
{
    if (!mapping)
        return true;
    if (!mapping_check_places(mapping, error))
        return false;
    if (mapping_trains(mapping))
        return FAIL_AT(error, mapping->place, "%s takes a mapping for inference; remove its mode", option);
    const char *feature = forbidden_feature(options, mapping);
    if (feature)
        return FAIL_AT(error, mapping->place,
                       "the mapping of %s has %s, and " OPTION("without") " forbids them; leave one out",
                       option, feature);
    return method->traits.takes_pins ||
           FAIL(
               error, ERROR_INPUT,
               OPTION("method") " %s cannot keep pins or start from a mapping; use " OPTION("method") " best",
               method->traits.name);
}

static const struct method *method_going_without(int feature)
{
    const struct method *method = methods;
    while (!method->can_go_without[feature])
        method++;
    return method;
}

static bool check_options(const struct method *method, const struct search_options *options,
                          struct error *error)
{
    const bool is_pipelined = goal_of(options) != GOAL_INFERENCE;
    if (!method_goal(method, options)->run && !is_pipelined)
        return FAIL(error, ERROR_INPUT, OPTION("method") " %s plans training; add " OPTION("train"),
                    method->traits.name);
    if (!method_goal(method, options)->run)
        return FAIL(error, ERROR_INPUT,
                    OPTION("method") " %s cannot plan %s; use " OPTION("method") " best or efftra",
                    method->traits.name, options->trains ? "training" : "for throughput");
    if (is_pipelined && (options->pins || options->start ||
                         (!method->can_go_without[FEATURE_SUBSETS] &&
                          memchr(options->without, true, sizeof options->without))))
        return FAIL(error, ERROR_INPUT,
                    OPTION("pin") ", " OPTION("start") " and " OPTION(
                        "without") " are for the latency of inference; leave them out");
    if (!is_pipelined && !objective_is_latency(search_objective(options)) &&
        (method->traits.prunes_by_bounds || options->without[FEATURE_FEEDBACK]))
        return FAIL(error, ERROR_INPUT,
                    OPTION("objective") " %s needs its candidates replayed; use " OPTION(
                        "method") " best, with feedback",
                    options->objective);
    if (options->weights == WEIGHTS_STREAMED &&
        (is_pipelined ? method != methods : method->traits.has_own_rules))
        return FAIL(error, ERROR_INPUT,
                    OPTION("method") " %s decides itself which weights stay; use " OPTION("method") " best",
                    method->traits.name);
    if (limits_have_any(&options->limits) && options->without[FEATURE_FEEDBACK])
        return FAIL(error, ERROR_INPUT, OPTION("limit") " needs its candidates replayed; keep the feedback");
    if (options->pins && !check_pinned_weights(options, error))
        return false;
    if (!check_given(method, options, OPTION("start"), options->start, error) ||
        !check_given(method, options, OPTION("pin"), options->pins ? options->pins->mapping : NULL, error))
        return false;
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
        if (options->without[feature] && !method->can_go_without[feature])
            return FAIL(
                error, ERROR_INPUT, OPTION("method") " %s cannot go without %s; use " OPTION("method") " %s",
                method->traits.name, feature_names[feature], method_going_without(feature)->traits.name);
    return true;
}

static struct problem_size largest_for(const struct method_goal *goal, const struct workload *workload)
{
    struct arena scratch = {0};
    const bool has_repeats =
        goal->largest_with_repeats.layers > 0 && blocks_find(workload, &scratch).are_repeats;
    arena_free(&scratch);
    return has_repeats ? goal->largest_with_repeats : goal->largest;
}

static bool is_within(struct problem_size size, struct problem_size largest)
{
    return size.layers <= largest.layers && size.accelerators <= largest.accelerators &&
           size.shards <= largest.shards;
}

/* Appends to the error the methods that would accept the same options and problem. */
static void suggest_methods(const struct search_options *options, const struct workload *workload,
                            struct problem_size size, struct error *error)
{
    bool is_first = true;
    for (const struct method *other = methods; other < methods + LENGTH(methods); other++) {
        struct error ignored;
        if (!check_options(other, options, &ignored) ||
            !is_within(size, largest_for(method_goal(other, options), workload)))
            continue;
        error_append(error, is_first ? ", or use " OPTION("method") " %s" : " or %s", other->traits.name);
        is_first = false;
    }
}

static bool check_size(const struct method *method, const struct search_options *options,
                       const struct workload *workload, const struct platform *platform, struct error *error)
{
    const struct problem_size size = size_of(workload, platform);
    const struct problem_size largest = largest_for(method_goal(method, options), workload);
    if (is_within(size, largest))
        return true;
    error_set(error, ERROR_INPUT, OPTION("method") " %s takes up to ", method->traits.name);
    if (size.layers > largest.layers)
        error_append(error, "%s layers, and %s has %s; end it sooner with " OPTION("until"),
                     count_text(largest.layers).text, workload->name, count_text(size.layers).text);
    else
        error_append(
            error,
            "%s accelerators for the %s layers of %s, and %s has %s; lower their count with " OPTION("set"),
            count_text(min_int64(largest.accelerators, largest.shards / size.layers)).text,
            count_text(size.layers).text, workload->name, platform->name, count_text(size.accelerators).text);
    suggest_methods(options, workload, size, error);
    return false;
}

static bool check_platform(const struct method *method, const struct workload *workload,
                           const struct platform *platform, struct error *error)
{
    if (method->traits.prunes_by_bounds && conventions_free_traffic(&platform->conventions))
        return FAIL(error, ERROR_INPUT,
                    OPTION("method") " %s counts every transfer in its bounds; leave " OPTION("free") " out",
                    method->traits.name);
    unsigned lacked_kinds = ~0U;
    for (int a = 0; a < platform->accelerator_count; a++)
        EACH (design, platform->nodes.items[a].designs)
            lacked_kinds &= platform->designs.items[*design].lacked_kinds;
    EACH (layer, workload->layers)
        if (!design_runs(&(struct design){.lacked_kinds = lacked_kinds}, layer))
            return FAIL(error, ERROR_NO_ANSWER,
                        "no accelerator of %s runs %s, which is a %s layer; add one that does, or end the "
                        "network before it with " OPTION("until"),
                        platform->name, layer->name, product_kind_names[layer_product_kind(layer)]);
    return true;
}

bool search_check(const struct workload *workload, const struct search_options *options, struct error *error)
{
    if (!search_objective(options))
        return FAIL(error, ERROR_INPUT, OPTION("objective") ": there is no objective \"%s\"",
                    options->objective);
    const struct method *method = find_method(options->method, error);
    return method && check_options(method, options, error) &&
           (!options->trains || workload_check_trainable(workload, error));
}

const struct method *method_choose(const struct search_options *options, const struct workload *workload,
                                   const struct platform *platform, struct error *error)
{
    if (!search_check(workload, options, error))
        return NULL;
    const struct method *method = find_method(options->method, error);
    if (options->weights == WEIGHTS_STREAMED && platform_backing_store(platform, 0) == NONE) {
        error_set(error, ERROR_INPUT,
                  "%s has no host or memory to stream weights from; give it one, or leave " OPTION(
                      "weights") " out",
                  platform->name);
        return NULL;
    }
    return limits_check_platform(&options->limits, platform, error) &&
                   check_size(method, options, workload, platform, error) &&
                   check_platform(method, workload, platform, error)
               ? method
               : NULL;
}
