/* An experiment, as its file states it: problems, and the search methods that compete on each. */
#pragma once

#include "mapping/search/search.h"
#include "sim/io/keys.h"
#include "study/locate.h"

/* A search method with its options. */
struct contender {
    const char *name;
    const char *method;
    struct place place;
    bool without[FEATURE_COUNT];
    integer_list seeds;   /* one or more */
    int64_t budget;       /* 0: the method's own */
    int64_t quick_budget; /* 0: as `budget` */
    bool contention;      /* false: it and the references are timed with every flow alone on its route */
    bool gain;            /* whether tables set it against the best seed of the first method */
};

/* One problem. Its platform and workload are named as a command line would name them. */
struct experiment_row {
    const char *name; /* of the case and its group together */
    const char *case_name;
    int group;
    const char *platform_name, *workload_name;
    name_list overrides;
    struct workload_options options;
    bool trains; /* the search's business alone: a saved mapping states its own mode */
    const struct platform *platform;
    const struct workload *workload;
};

/* All but the seed, the budget and the workers. */
struct search_options contender_options(const struct contender *contender, const struct experiment_row *row);

enum measure { MEASURE_REDUCTION, MEASURE_SPEEDUP };
enum statistic { STATISTIC_MEAN, STATISTIC_LARGEST };
enum view { VIEW_BARS, VIEW_LINES, VIEW_MEANS };

extern const char *const measure_names[], *const statistic_names[]; /* both end with NULL */

struct published {
    int reference; /* a contender */
    double value;  /* in the experiment's measure */
    enum statistic statistic;
    const char *source;
};

struct experiment {
    const char *name, *file, *title, *note; /* the last may be NULL */
    LIST(struct contender) contenders;      /* the references, then the methods */
    int reference_count;                    /* so also the index of the first method */
    name_list groups;                       /* one, named "", where the file has none */
    LIST(struct experiment_row) rows;       /* one or more */
    LIST(struct published) published;
    enum measure measure;
    enum view chart;
    bool pool;     /* whether a mean over all groups makes sense */
    bool findings; /* whether to tabulate the cuts and designs that were chosen */
};

typedef LIST(struct experiment) experiment_list;

/* The experiments that `path` includes, each once, and then its own. Every platform and workload is read, so
 * that a mistake shows before any search starts. */
bool experiments_read(const char *path, name_resolver *resolve, const char *design_folder,
                      experiment_list *experiments, struct arena *arena, struct error *error);

/* Reads no more than the title. */
const char *experiment_title(const char *path, struct arena *arena, struct error *error);
