/* An experiment, as its file states it: problems, and the search methods that compete on each. */
#pragma once

#include "study/result.h"

/* Which of a result's figures stands for a contender. */
enum time_source {
    TIMING_REPLAY,
    TIMING_CHARGED, /* with all traffic charged, even what the row makes free */
    TIMING_OWN,     /* by the method's own rules */
    TIMING_ALONE,   /* with every flow alone on its route */
};

extern const char *const timing_names[]; /* those that a file may write; ends with NULL */

/* A search method with its options. A reference is a contender that the others are compared with. */
struct contender {
    const char *name;
    struct place place;
    struct request request; /* with the keys of KEYS_METHOD alone */
    integer_list seeds;     /* one or more */
    int64_t quick_budget;   /* 0: as the request's budget */
    enum time_source timing;
    bool follows_method; /* a reference that states no timing is timed as the method that it is compared with
                          */
    bool gain;           /* whether tables compare it with the best seed of the first method */
};

/* One problem, which every contender searches. */
struct experiment_row {
    const char *name; /* of the case and its group together */
    const char *case_name;
    int group;
    struct request request;
    struct problem problem;
};

/* The row's request, with the contender's keys. */
struct request contender_request(const struct contender *contender, const struct experiment_row *row,
                                 struct arena *arena);

enum compared_figure { COMPARES_LATENCY, COMPARES_ENERGY };
enum measure { MEASURE_REDUCTION, MEASURE_SPEEDUP };
enum statistic { STATISTIC_MEAN, STATISTIC_LARGEST, STATISTIC_SMALLEST };
enum chart_choice { CHART_OF_BARS, CHART_OF_LINES, CHART_OF_MEANS };

extern const char *const figure_names[], *const measure_names[], *const statistic_names[]; /* end with NULL */

struct published {
    int_list references; /* contenders that may be the paper's; the first is our choice */
    double value;        /* in the experiment's measure */
    enum statistic statistic;
    const char *source;
};

/* One reading of what a paper leaves open about its set-up. */
struct experiment_setup {
    const char *name; /* "" where the file lists none */
    int_list groups;  /* whose rows it pools; empty for all */
};

struct experiment {
    const char *name, *file, *title, *note; /* the last may be NULL */
    LIST(struct contender) contenders;      /* the references, then the methods */
    int reference_count;                    /* so also the index of the first method */
    name_list groups;                       /* one, named "", where the file has none */
    LIST(struct experiment_row) rows;       /* one or more */
    LIST(struct published) published;
    LIST(struct experiment_setup) setups; /* one or more; the first is our choice */
    enum compared_figure figure;
    enum measure measure;
    enum chart_choice chart;
    bool pool;     /* whether a mean over all groups makes sense */
    bool findings; /* whether to tabulate the cuts and designs that were chosen */
};

typedef LIST(struct experiment) experiment_list;

/* The experiments that `path` includes, each once, and then its own. Every platform and workload is read, so
 * that a mistake shows before any search starts. A workload that is in `data_folder`, if that is not NULL, is
 * read from there. */
bool experiments_read(const char *path, const char *data_folder, experiment_list *experiments,
                      struct arena *arena, struct error *error);

/* Reads no more than the title. */
const char *experiment_title(const char *path, struct arena *arena, struct error *error);
