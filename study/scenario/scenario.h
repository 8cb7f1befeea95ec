/* Several jobs on one platform, with background traffic and slowed links and accelerators. */
#pragma once

#include "mapping/evaluate.h"
#include "mapping/search/search.h"
#include "study/locate.h"

enum { REPEAT_THROUGHOUT = -1 };

/* Traffic that is nobody's job. */
struct background {
    int from, to;
    double bytes_per_s;  /* what it tries to send; 0: all that it can */
    int64_t burst_bytes; /* sent at random times, if above 0 */
    int64_t seed;
};

/* A mapping of a workload, a task graph, or a background flow. */
struct tenant {
    const char *name;
    struct place place;
    const struct workload *workload; /* NULL unless it is a network */
    const struct mapping *mapping;   /* NULL too for the job that a search is to map */
    const struct task_graph *graph;  /* of a job that is no network */
    double offset_s;
    int repeats; /* runs, one after another; or REPEAT_THROUGHOUT, for as long as the others run */
    bool is_background;
    struct background flow;
};

struct scenario {
    const char *name;
    const char *file;
    const struct platform *platform;
    LIST(struct tenant) tenants; /* the jobs, and then the background flows */
    int job_count;
    slowdown_list slowdowns;
    name_list files; /* all that was read for it, itself first */
};

/* Whether an argument of --set is a scenario's, as "JOB.offset=1ms" and "JOB.repeat=3" are, not a platform's.
 */
bool scenario_takes_override(const char *override);

struct scenario *scenario_read(const char *path, const struct platform *platform, name_list overrides,
                               name_resolver *resolve, struct arena *arena, struct error *error);

/* By how long another tenant held up a job's critical path, in one run, on one channel or accelerator. */
struct interference {
    int tenant;
    int channel;     /* or NONE, where the job waited for an accelerator */
    int accelerator; /* or NONE */
    double time_s;
};

struct job_figures {
    double latency_s; /* from its offset to its end; if it repeats, the mean of its runs */
    double alone_s;   /* the same with the platform to itself, and nothing slowed */
    double end_s;
    int runs;                                /* that ended */
    double mean_s, worst_s;                  /* of its latency over offsets, if those were tried */
    LIST(struct interference) interferences; /* the longest first */
};

struct scenario_result {
    const struct scenario *scenario;
    const struct task_graph *graph; /* all the tenants' */
    struct timeline timeline;       /* with its runs */
    double latency_no_contention_s;
    const int *designs;              /* by accelerator; NONE where no mapping chose one */
    const struct memory_use *memory; /* by accelerator: the jobs' peaks together */
    struct job_figures *jobs;
    int offset_count;        /* 0 unless offsets were tried */
    const struct cast *cast; /* to replay it again */
};

struct scenario_options {
    struct replay_options replay; /* for a job alone */
    int offset_count; /* if above 0: also replay with the tenants' starts shifted in this many ways */
    int worker_count;
};

/* Every job has its mapping. */
bool scenario_simulate(const struct scenario *scenario, const struct scenario_options *options,
                       struct scenario_result *result, struct arena *arena, struct error *error);

/* Finds the mapping of the one job that has none, for its least latency beside the others, and gives it to
 * that job. With an `offset_count`, it is the mean over offsets that counts. */
bool scenario_search(struct scenario *scenario, const struct search_options *options, int offset_count,
                     struct search_result *result, struct arena *arena, struct error *error);

/* As search_check, for scenario_search. */
bool scenario_search_check(const struct scenario *scenario, const struct search_options *options,
                           struct error *error);
