/* A scenario: several jobs on one platform, with background traffic, and links and accelerators that slow
 * down. */
#pragma once

#include "study/result.h"

enum { REPEAT_THROUGHOUT = -1 };

/* Traffic from outside, which no job waits for. */
struct background {
    int from, to;
    double bytes_per_s;  /* what it tries to send; 0: all that it can */
    int64_t burst_bytes; /* if above 0, it sends bursts of this size at random times */
    int64_t seed;
};

/* A mapping of a workload, a task graph, or a background flow. */
struct job {
    const char *name;
    struct place place;
    const struct workload *workload; /* NULL unless it is a network */
    const struct mapping *mapping;   /* NULL too for a job that a search is to map */
    const struct pins *pins;         /* optional, for a job without a mapping */
    const struct task_graph *graph;  /* of a job that is no network */
    name_list notes;                 /* of its files, unless an earlier job has the same work */
    double offset_s;
    int repeats;       /* runs, one after another; or REPEAT_THROUGHOUT, for as long as the others run */
    double period_s;   /* between the releases of its runs; 0 if it has none */
    double deadline_s; /* from a release; by default the period, and 0 if it has none */
    int priority;      /* a shared accelerator takes the ready task of the highest */
    int_list after;    /* the jobs whose results it needs; they form no cycle */
    bool is_background;
    struct background flow;
};

struct scenario {
    const char *name;
    const char *file;
    const struct platform *platform;
    LIST(struct job) jobs; /* the background flows come last */
    int job_count;         /* without the background flows */
    slowdown_list slowdowns;
    name_list files;                /* all that was read for it, itself first */
    const struct setting *settings; /* its file with the overrides applied; "jobs" is a list, by job */
};

/* Whether an override is meant for a scenario, as "JOB.offset=1ms" is, and not for its platform. */
bool scenario_takes_override(const char *override);

struct scenario *scenario_read(const char *path, const struct platform *platform, name_list overrides,
                               struct arena *arena, struct error *error);

/* Returns a copy in which the jobs that `mappings` names have those mappings. It is a group, from a job's
 * name to the keys of a mapping file. Every job must then be mapped. The copy borrows the scenario. */
struct scenario *scenario_remap(const struct scenario *scenario, const struct setting *mappings,
                                struct arena *arena, struct error *error);

/* Saves a scenario that scenario_read made, with the mappings that its jobs have now written into it. Its
 * other paths are rewritten for the new place. Replaces the file whole or not at all. */
bool scenario_write(const struct scenario *scenario, const char *path, struct error *error);

/* The job, not flow, that a user named at `place`. */
bool scenario_locate_job(const struct scenario *scenario, const char *name, struct place place, int *job,
                         struct arena *arena, struct error *error);

/* The first job from `first` on that has neither a mapping nor tasks, or NONE. The second fails if there is
 * such a job. */
int scenario_unmapped_job(const struct scenario *scenario, int first);
bool scenario_check_mapped(const struct scenario *scenario, struct error *error);

/* How long another job held up a job's critical path, in one run, on one channel or accelerator. */
struct interference {
    int job;         /* the other one, which may be a background flow */
    int channel;     /* or NONE, where the job waited for an accelerator */
    int accelerator; /* or NONE */
    double time_s;
};

struct job_figures {
    double latency_s; /* from the start of a run to its end: the mean of its runs */
    double alone_s;   /* the same with the platform to itself, and nothing slowed */
    double end_s;
    int runs;          /* that ended */
    int missed;        /* the runs that ended late, or were overdue when the scenario ended */
    double rate_per_s; /* runs a second */
    double mean_response_s, worst_response_s; /* from the release of a run to its end */
    double mean_s, worst_s;                   /* of its latency over offsets, if those were tried */
    LIST(struct interference) interferences;  /* the longest first */
};

struct lowered_jobs;

/* What a result holds of a scenario, beside the replay of all its jobs together. */
struct scenario_run {
    struct job_figures *jobs;
    int offset_count;                   /* 0 unless other offsets were tried */
    const struct lowered_jobs *lowered; /* to replay the scenario again */
    /* NULL, or by job: its runs, misses, rate and responses in the replays of all offsets together. */
    struct job_figures *over_offsets;
};

/* The part of request_solve that replays a scenario, all of whose jobs have their mappings. */
bool scenario_simulate(const struct request *request, struct result *result, struct arena *arena,
                       struct error *error);

/* Finds the mapping of the one job that has none, for its least latency beside the others, and gives it to
 * that job. With an `offset_count`, the mean over that many offsets is what counts. */
bool scenario_search(struct scenario *scenario, const struct search_options *options, int offset_count,
                     struct search_result *result, struct arena *arena, struct error *error);

/* Says ahead of long work whether scenario_search would refuse these options. */
bool scenario_search_check(const struct scenario *scenario, const struct search_options *options,
                           struct error *error);
