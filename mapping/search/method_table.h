/* The table of search methods, and what each of them takes. */
#pragma once

#include "mapping/search/method.h"

struct problem_size {
    int64_t layers, accelerators;
    int64_t shards; /* the two multiplied: what a mapping that cuts every layer among all would have */
};

/* What a search is for: one batch of inference, the steady throughput of inference, or a training step. */
enum goal { GOAL_INFERENCE, GOAL_THROUGHPUT, GOAL_TRAINING, GOAL_COUNT };

/* What a method does for one goal. */
struct method_goal {
    bool (*run)(struct search *search, struct error *error); /* NULL if the method does not serve the goal */
    struct problem_size largest;              /* beyond this size, time or memory gets out of hand */
    struct problem_size largest_with_repeats; /* optional: the limit for a network of repeated blocks */
    bool places_joins; /* a concatenation gets a cut of its own, instead of following its first input */
};

struct method {
    struct method_traits traits;
    struct method_goal goals[GOAL_COUNT];
    int64_t budget;
    int64_t full_budget_shards;   /* optional: the budget shrinks for problems with more shards than this */
    int64_t double_budget_shards; /* optional: it doubles up to this many, as replays are then cheap */
    bool may_return_baseline;     /* false for a method that is compared with others on its own merits */
    bool can_go_without[FEATURE_COUNT];
};

/* Returns the method that the options name; NULL, with an ERROR_INPUT, if it refuses them or the size. */
const struct method *method_choose(const struct search_options *options, const struct workload *workload,
                                   const struct platform *platform, struct error *error);

const struct method_goal *method_goal(const struct method *method, const struct search_options *options);

int64_t method_budget(const struct method *method, const struct workload *workload,
                      const struct platform *platform);
