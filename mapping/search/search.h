/* Finds a mapping of a workload on a platform. A method proposes candidates, most often ranked by a quick
 * estimate, and the evaluator replays them and keeps the best. A result's latency is never an estimate. */
#pragma once

#include "mapping/parallel/parallel.h"
#include "mapping/search/limits.h"
#include "mapping/search/objective.h"
#include "sim/base/monitor.h"

/* Features that can be turned off, to measure what each is worth. */
enum feature {
    FEATURE_FEEDBACK,     /* without it the estimate alone decides, and only the winner is replayed */
    FEATURE_SS,           /* shared shards */
    FEATURE_OVERLAP,      /* of shared shards and streamed weights with compute */
    FEATURE_SHARDING,     /* without it every layer is cut as the baseline cuts it */
    FEATURE_DESIGNS,      /* without it the sets, their layers and their designs are the baseline's */
    FEATURE_MICROBATCHES, /* without it the batch goes through whole */
    FEATURE_RESIDENCE,    /* without it H2H streams all weights */
    FEATURE_LOCALITY,     /* without it H2H sends all activations through the host, and moves no layer */
    FEATURE_ADAPTATION,   /* without it H2H decides only by its own rules */
    FEATURE_SUBSETS,      /* without it data parallelism uses all the accelerators */
    FEATURE_TILES,        /* without it a shard runs whole, and nothing is prefetched */
    FEATURE_DEPTH_FIRST,  /* without it a layer ends all its tiles before the next begins */
    FEATURE_COUNT,
};

extern const char *const feature_names[]; /* by enum feature; ends with NULL */

struct search_options {
    const char *method; /* NULL: the default */
    int64_t seed;
    int64_t budget; /* evaluations; 0: the method's own */
    int worker_count;
    const char *objective; /* NULL: the default, which training always uses */
    struct limits limits;  /* the result may miss them, if all that was found does: see search_score */
    const char *steering;  /* the objective that the estimate aims for, if not that one */
    bool trains;
    enum weight_storage weights; /* if streamed, none is on an accelerator when the run starts */
    bool without[FEATURE_COUNT];
    const struct pins *pins;     /* optional */
    const struct mapping *start; /* optional: the result is no slower than this */
    struct replay_options replay;
    struct graph_timer timer; /* optional; it runs in a worker */
    struct monitor monitor;   /* once it stops, the best so far is the result */
};

static inline const struct objective *search_objective(const struct search_options *options)
{
    return objective_find(options->trains ? NULL : options->objective);
}

/* Says whether an accelerator that gets no work is not built. */
static inline bool search_builds_only_used(const struct search_options *options)
{
    return search_objective(options)->is_of_machine || limits_have(&options->limits, LIMIT_COST) ||
           limits_have(&options->limits, LIMIT_AREA) || limits_have(&options->limits, LIMIT_POWER);
}

/* Returns the objective's score or, if a limit is missed, a far larger one that grows with the miss. */
double search_score(const struct search_options *options, const struct metrics *metrics);

/* A parallel configuration (see parallel.h), with the figures from its replay. */
struct ranked_config {
    struct parallel parallel;
    double latency_s, estimate_s;
    double tokens_per_s; /* NaN if the workload has no sequence */
    double utilisation;  /* three times the forward pass's FLOPs, over the peak of the accelerators in use */
    int64_t peak_bytes;
};

enum { MOST_RANKED_CONFIGS = 12 };

enum { MOST_OWN_STEPS = 4 };

/* The figures of a method that was published with rules of its own for time. No replay stands behind them. */
struct own_figures {
    double steps_s[MOST_OWN_STEPS]; /* the latency after each of its steps */
    int step_count;                 /* 0 for any other method */
    double energy_j;
};

struct search_result {
    const struct mapping *mapping;
    const char *method;
    struct metrics metrics; /* those that the replay of a candidate gives */
    double score;           /* under the objective, from a replay */
    double estimate_s;      /* of the same mapping; for throughput, a batch's steady time; NaN if none */
    double baseline_s;      /* simulated; infinite if it does not fit, and NaN if it was not worth a replay */
    int64_t run_count;      /* about how many tasks a replay of it runs */
    int64_t evaluations;
    int64_t simulations;
    int64_t compared_pairs;   /* of candidates that were replayed in the same round */
    int64_t overturned_pairs; /* of those, the ones whose estimated order the replay reversed */
    bool interrupted;
    struct ranked_config configs[MOST_RANKED_CONFIGS]; /* the fastest first; all fit */
    int config_count;
    struct own_figures own;
};

/* The result depends on the seed and the budget, never on the number of workers. An unknown method, or a
 * problem too large for it, is an ERROR_INPUT; finding nothing that fits is an ERROR_NO_ANSWER that says what
 * the nearest miss needed. */
bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *options, struct search_result *result, struct arena *arena,
                struct error *error);

/* Says quickly whether search_run would refuse these options, as for a mode that the method lacks. */
bool search_check(const struct workload *workload, const struct search_options *options, struct error *error);

struct method_traits {
    const char *name;
    const char *summary;
    bool takes_pins;       /* and a mapping to start from */
    bool prunes_by_bounds; /* so it must see the platform's real bandwidths */
    bool has_own_rules;    /* see struct own_figures */
};

/* Returns the methods in turn, the default first; NULL past the last. */
const struct method_traits *search_method_at(int index);

/* Returns the method that the options name. They must have passed search_check. */
const struct method_traits *search_method_of(const struct search_options *options);
