/* Finds a mapping. Every method ranks candidates by the estimate and decides among them by replay. */
#pragma once

#include <signal.h>

#include "mapping/parallel/parallel.h"
#include "sim/engine/replay.h"

struct search_progress {
    int64_t evaluations; /* candidate mappings judged so far, by the estimate or by replay */
    int64_t budget;
    int64_t simulations;
    double best_s; /* simulated; infinite until a mapping fits */
};

/* What a search can go without, to see what each is worth. */
enum feature {
    FEATURE_FEEDBACK, /* without it the estimate alone decides, and only the winner is replayed */
    FEATURE_SS,       /* shared shards */
    FEATURE_OVERLAP,  /* of shared shards and streamed weights with compute */
    FEATURE_SHARDING, /* without it every layer is cut as the baseline cuts it */
    FEATURE_DESIGNS,  /* without it the sets, their layers and their designs are the baseline's */
    FEATURE_COUNT,
};

extern const char *const feature_names[]; /* by enum feature; ends with NULL */

enum objective {
    OBJECTIVE_LATENCY,    /* of the batch, or of a training step */
    OBJECTIVE_THROUGHPUT, /* of inference, once the pipeline is full */
};

extern const char *const objective_names[]; /* by enum objective; ends with NULL */

struct search_options {
    const char *method; /* NULL: the default */
    uint64_t seed;
    int64_t budget; /* evaluations; 0: the method's own */
    int worker_count;
    enum detail detail;
    bool is_plain; /* replays take no shortcut */
    bool trains;
    enum objective objective; /* in training the two are the same */
    bool without[FEATURE_COUNT];
    const struct pins *pins;     /* optional */
    const struct mapping *start; /* optional: the result is no slower than this */
    /* Optional: gives the latency of a candidate's graph, in place of a replay of it alone. It runs in a
     * worker. */
    bool (*measure)(const void *context, const struct task_graph *graph, double *latency_s,
                    struct arena *arena, struct error *error);
    const void *measure_context;
    const volatile sig_atomic_t *stop; /* optional: once it is set, the best so far is the result */
    void (*report_progress)(void *context, const struct search_progress *progress); /* optional */
    void *progress_context;
};

static inline struct replay_options search_replay_options(const struct search_options *options)
{
    return (struct replay_options){.detail = options->detail, .is_plain = options->is_plain};
}

/* A plan in the short form, as it was replayed. */
struct ranked_plan {
    struct parallel parallel;
    double latency_s, estimate_s;
    double tokens_per_s; /* NaN if the workload has no sequence */
    double utilisation;  /* three times the forward pass's FLOPs, over the peak of the accelerators in use */
    int64_t peak_bytes;
};

enum { MOST_RANKED_PLANS = 12 };

struct search_result {
    const struct mapping *mapping;
    const char *method;
    double latency_s;  /* simulated */
    double estimate_s; /* of the same mapping; for throughput, of its steady time for a batch; NaN if none was
                          made */
    double baseline_s; /* simulated; infinite where the baseline does not fit */
    int64_t evaluations;
    int64_t simulations;
    int64_t compared_pairs;   /* of candidates that were replayed in the same round */
    int64_t overturned_pairs; /* of those, the ones whose estimated order the replay reversed */
    bool interrupted;
    struct ranked_plan plans[MOST_RANKED_PLANS]; /* the fastest first; all fit */
    int plan_count;
};

/* The result depends on the seed and the budget, never on the number of workers. An unknown method, or a
 * problem too large for it, is an ERROR_INPUT; finding nothing that fits is an ERROR_NO_ANSWER that says what
 * the nearest miss needed. */
bool search_run(const struct workload *workload, const struct platform *platform,
                const struct search_options *asked, struct search_result *result, struct arena *arena,
                struct error *error);

/* Says ahead of long work whether search_run would refuse these options, as for a mode that a method lacks.
 */
bool search_check(const struct workload *workload, const struct search_options *options, struct error *error);

/* The methods, the default first. */
int search_method_count(void);
const char *search_method_name(int method);
const char *search_method_summary(int method);
