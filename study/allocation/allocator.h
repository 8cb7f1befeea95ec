/* State and helpers that the files of the allocation search share. */
#pragma once

#include "mapping/identity.h"
#include "sim/base/random.h"
#include "sim/platform/part.h"
#include "study/allocation/allocation.h"
#include "study/scenario/scenario.h"

/* A job that has no mapping yet. */
struct open_job {
    int index; /* in the scenario */
    const struct workload *workload;
    const struct pins *pins; /* optional */
    double period_s, deadline_s, runs;
};

/* A job's mapping on some accelerators. */
struct mapped_job {
    struct platform_part part;
    struct search_options options; /* with which it was searched there */
    struct search_result search;   /* on that part; its mapping is NULL if nothing fits */
    const struct mapping *mapping; /* on the whole platform */
};

struct allocator {
    const struct platform *platform;
    const struct scenario *scenario; /* NULL for a single workload */
    const struct search_options *options;
    int offset_count;
    LIST(struct open_job) jobs;
    bool has_periods;

    /* What the jobs that have mappings take, by accelerator. */
    int *taken_designs; /* UNBUILT where they take nothing */
    int64_t *taken_bytes;
    double *busy_shares;

    int *pinned_designs; /* by accelerator, or NONE; those of the mapped jobs too */

    /* Work is counted in about microseconds of processor time, from counts alone, so that a search repeats.
     */
    double work, most_work;
    int64_t evaluations, simulations;
    struct error misfit; /* why the last mapping that did not fit failed */

    struct table known_searches;
    LIST(const struct mapped_job *) searches;
    struct random random;
    struct arena *arena;
};

/* An allocation is in numbers only. Jobs form teams, each of which shares its accelerators in time. */
struct allocation {
    int *teams;         /* by open job: the first job of its team */
    int *counts;        /* by team, then design */
    bool prefers_taken; /* accelerators that the mapped jobs have, and that so cost nothing more */
};

/* A layout says where that is. */
struct layout {
    int_list *pools; /* by open job, in ascending order */
    int *designs;    /* by accelerator; UNBUILT if no job has it, and NONE if its jobs are to choose */
};

/* A layout whose jobs have been mapped, and replayed together. */
struct trial {
    struct layout layout;
    const struct mapped_job **jobs;
    struct standing standing;
    struct metrics metrics;
    double replay_work;
};

/* stock.c */

/* Lists the open jobs, and finds what the pins and the other jobs have settled. */
bool allocator_take_stock(struct allocator *allocator, const struct problem *problem, struct error *error);

/* layout.c */

enum { LAYOUT_VARIANTS = 8 };

/* Places an allocation in one of several ways. Returns false if the platform does not offer its designs. */
bool layout_place(const struct allocator *allocator, const struct allocation *allocation, int variant,
                  struct layout *layout, struct arena *arena);

/* The baselines: an even division in the platform's order, and the whole platform for every job. */
struct layout layout_even(const struct allocator *allocator);
struct layout layout_shared(const struct allocator *allocator);

/* trial.c */

enum { DEFAULT_BUDGET = 4000 };

/* Returns the work of a search with the default budget for each job, on the whole platform. */
double trial_full_work(const struct allocator *allocator);

/* Maps each job with about `allowed_work` in all, and replays them together. */
bool trial_run(struct allocator *allocator, struct layout layout, double allowed_work, struct trial *trial,
               struct error *error);

/* Fills in the trial's figures, for these mappings of the open jobs. */
bool trial_replay(const struct allocator *allocator, const struct mapping *const *mappings,
                  struct trial *trial, struct error *error);

/* Returns the mapping, which is on a part of the platform, on the whole. */
const struct mapping *mapping_on_whole(const struct allocator *allocator, const struct platform_part *part,
                                       const struct mapping *mapping, struct arena *arena);

/* together.c */

/* Improves each job's mapping in turn, with every candidate replayed beside the other jobs. */
bool trial_improve_together(struct allocator *allocator, struct trial *trial, double allowed_work,
                            struct error *error);

/* prediction.c */

struct predictor;

struct predictor *predictor_create(struct allocator *allocator);
void predictor_free(struct predictor *predictor);

/* What a layout's prediction needs, and what does not change as the predictor learns. */
struct prospect {
    struct allocation allocation;
    struct layout layout;
    struct metrics machine; /* its cost and area */
    double standing_w;
    int *pool_numbers; /* by open job: the predictor's number for its accelerators */
    bool is_tried;
};

struct prospect predictor_prospect(struct predictor *predictor, struct allocation allocation,
                                   struct layout layout);

/* Returns a hopeful guess. It counts lateness in place of the deadlines missed. */
struct standing predictor_guess(const struct predictor *predictor, const struct prospect *prospect);

void predictor_learn(struct predictor *predictor, const struct prospect *prospect, const struct trial *trial);

/* Narrows the margin that missed deadlines have taught it. Returns false if there was none. */
bool predictor_grow_bolder(struct predictor *predictor);

/* proposals.c */

struct proposer;

struct proposer *proposer_create(struct allocator *allocator, struct predictor *predictor);

/* Returns the allocation that is predicted to be best among those that have not been tried, or NULL. */
struct prospect *proposer_next(struct proposer *proposer);

/* Returns the best that builds only this design, or NULL. */
struct prospect *proposer_best_of_design(struct proposer *proposer, int design);
