/* The figures that an experiment reports, from its trials. One that rests on a missing mapping is NaN. */
#pragma once

#include "study/experiment/trials.h"

/* How a contender's seeds did on a row. */
struct seed_range {
    const struct trial *median; /* of an even number of seeds, the slower of the middle two */
    double latency_s, fastest_s, slowest_s;
};

/* With or without contention, as the contender says. */
struct seed_range seeds_of(const struct experiment_result *result, int row, int contender);

struct comparison {
    double reference_s; /* its median seed's mapping, timed as the method is */
    double reduction;   /* 1 - latency_s / reference_s */
    double speedup;     /* reference_s / latency_s */
};

struct comparison compare_with_reference(const struct experiment_result *result, int row, int method,
                                         int reference);

/* The reduction or the speed-up, whichever the experiment measures. */
double measure_against(const struct experiment_result *result, int row, int method, int reference);

/* The share of latency that a method saves over the fastest seed of the first method. */
double gain_on_first_method(const struct experiment_result *result, int row, int method);

/* Infinite where no contender found a mapping. */
double row_bound_s(const struct experiment_result *result, int row);

/* A method against a reference, over the rows of a group on which both found a mapping. */
struct mean {
    int group; /* NONE: all of them */
    int method, reference;
    int row_count;
    double mean, largest;              /* of the experiment's measure */
    const struct published *published; /* or NULL */
};

typedef LIST(struct mean) mean_list;

/* By group, then method, then reference. */
mean_list experiment_means(const struct experiment_result *result, struct arena *arena);
