#include "mapping/search/search.h"

#include <math.h>
#include <string.h>

#include "mapping/search/method.h"

struct method {
    const char *name;
    const char *summary;
    int64_t budget;
    bool (*run)(struct search *search, struct error *error); /* NULL: the baseline is the answer */
};

static const struct method methods[] = {
    {"mars", "the two-level genetic algorithm of MARS, its leaders replayed on SimGrid", 960, search_mars},
    {"baseline", "half the layers on each group of accelerators, cut along their two longest dimensions", 1,
     NULL},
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

bool search_replay(struct search *search, const struct candidate *candidates, int count,
                   struct verdict *verdicts, struct error *error)
{
    struct arena scratch = {0};
    struct entrant *entrants = NEW_ARRAY(&scratch, struct entrant, count);
    for (int c = 0; c < count; c++)
        entrants[c] = (struct entrant){candidate_mapping(search->estimator, &candidates[c], &scratch),
                                       candidate_latency_s(search->estimator, &candidates[c])};
    const bool ran = judge_replay(search->judge, entrants, count, error);
    for (int c = 0; c < count; c++)
        verdicts[c] = entrants[c].verdict;
    arena_free(&scratch);
    return ran;
}

static bool run_method(struct search *search, const struct method *method, struct error *error)
{
    struct search_result *result = search->judge->result;
    const struct candidate baseline = baseline_candidate(search);
    struct verdict verdict;
    if (!search_replay(search, &baseline, 1, &verdict, error))
        return false;
    result->baseline_s = verdict.latency_s;
    if (!method->run)
        judge_count(search->judge, 1);
    else if (!method->run(search, error))
        return false;

    result->interrupted = judge_is_interrupted(search->judge);
    if (!result->mapping) {
        *error = search->judge->nearest_miss;
        error_prepend(error, "%s found no mapping that fits; in the nearest, ", method->name);
    }
    return result->mapping != NULL;
}

bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *options, struct search_result *result, struct arena *arena,
                struct error *error)
{
    const struct method *method = find_method(options->method, error);
    if (!method)
        return false;
    *result = (struct search_result){.method = method->name, .latency_s = INFINITY};

    struct arena own = {0};
    struct judge judge = {options, result, &own, options->budget > 0 ? options->budget : method->budget};
    const struct unit_graph *graph = unit_graph_create(workload, NULL, &own);
    struct search search = {
        .workload = workload,
        .platform = platform,
        .options = options,
        .graph = graph,
        .estimator = estimator_create(graph, platform, true, &own),
        .judge = &judge,
        .random = random_seeded(options->seed),
        .arena = &own,
    };
    const bool found = run_method(&search, method, error);
    result->mapping = found ? mapping_copy(result->mapping, arena) : NULL;
    estimator_free(search.estimator);
    arena_free(&judge.best_arena);
    arena_free(&own);
    return found;
}
