/* The table of search methods, and what each of them takes. */
#pragma once

#include "mapping/search/method.h"

typedef bool method_function(struct search *search, struct error *error);

struct problem_size {
    int64_t layers, accelerators;
    int64_t shards; /* the two multiplied: what a mapping that cuts every layer among all would have */
};

struct method {
    struct method_traits traits;
    struct problem_size largest; /* beyond it, time or memory gets out of hand */
    int64_t budget;
    int64_t full_budget_shards;   /* if set, the budget shrinks beyond this */
    int64_t double_budget_shards; /* up to this, replays are so cheap that it doubles */
    method_function *run, *run_throughput, *run_training; /* NULL where it cannot */
    bool may_return_baseline; /* false for a rival or a reference, which must stand for itself */
    bool places_joins;        /* a concatenation is cut in its own right, not as its first input is */
    bool can_go_without[FEATURE_COUNT];
};

/* The one that the options name. NULL, with an ERROR_INPUT, unless it takes them and a problem of this size.
 */
const struct method *method_choose(const struct search_options *options, const struct workload *workload,
                                   const struct platform *platform, struct error *error);

/* For the options' goal; NULL if it has none. */
method_function *method_function_of(const struct method *method, const struct search_options *options);

int64_t method_budget(const struct method *method, const struct workload *workload,
                      const struct platform *platform);
