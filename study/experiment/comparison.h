/* The figures that an experiment reports, from its trials. One that rests on a missing mapping is NaN. */
#pragma once

#include "study/experiment/trials.h"

/* How a contender's seeds did on a row. */
struct seed_range {
    const struct trial *median; /* of an even number of seeds, the slower of the middle two */
    double latency_s, fastest_s, slowest_s;
    double figure; /* the median's, of the kind that the experiment compares */
};

/* Timed as the contender says. */
struct seed_range seeds_of(const struct experiment_result *result, int row, int contender);

struct comparison {
    double reference_s;      /* of its median seed */
    double reference_figure; /* likewise, of the kind that the experiment compares */
    double reduction;        /* 1 - figure / reference_figure */
    double speedup;          /* reference_figure / figure */
};

struct comparison compare_with_reference(const struct experiment_result *result, int row, int method,
                                         int reference);

/* The reduction or the speed-up, whichever the experiment measures. */
double measure_against(const struct experiment_result *result, int row, int method, int reference);

/* The share of latency that a method saves over the fastest seed of the first method. */
double gain_on_first_method(const struct experiment_result *result, int row, int method);

/* Infinite where no contender found a mapping. */
double row_bound_s(const struct experiment_result *result, int row);

typedef LIST(double) value_list;

/* The measure of a method against a reference, over the rows on which both found a mapping. */
struct spread {
    value_list values;
    double statistics[STATISTIC_SMALLEST + 1]; /* NaN without a row */
};

/* `groups` is empty for all. */
struct spread measure_over(const struct experiment_result *result, int_list groups, int method, int reference,
                           struct arena *arena);

/* The same over one group. */
struct mean {
    int group; /* NONE: all of them */
    int method, reference;
    struct spread spread;
    const struct published *published; /* or NULL */
};

typedef LIST(struct mean) mean_list;

/* By group, then method, then reference. */
mean_list experiment_means(const struct experiment_result *result, struct arena *arena);
