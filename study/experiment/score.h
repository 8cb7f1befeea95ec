/* The figures that an experiment reports, from its trials. One that rests on a missing mapping is NaN. */
#pragma once

#include "study/experiment/trials.h"

struct score {
    const struct trial *median; /* of an even number of seeds, the slower of the middle two */
    double latency_s, fastest_s, slowest_s;
};

/* With or without contention, as the contender says. */
struct score outcome_score(const struct outcome *outcome, int row, int contender);

struct comparison {
    double reference_s; /* its median seed's mapping, timed as the method is */
    double reduction;   /* 1 - latency_s / reference_s */
    double speedup;     /* reference_s / latency_s */
};

struct comparison outcome_compare(const struct outcome *outcome, int row, int method, int reference);

/* The reduction or the speed-up, whichever the experiment measures. */
double outcome_measure(const struct outcome *outcome, int row, int method, int reference);

/* The share of latency that a method saves over the fastest seed of the first method. */
double outcome_gain(const struct outcome *outcome, int row, int method);

/* Infinite where no contender found a mapping. */
double outcome_bound_s(const struct outcome *outcome, int row);

/* A method against a reference, over the rows of a group on which both found a mapping. */
struct summary {
    int group; /* NONE: all of them */
    int method, reference;
    int row_count;
    double mean, largest;              /* of the experiment's measure */
    const struct published *published; /* or NULL */
};

typedef LIST(struct summary) summary_list;

/* By group, then method, then reference. */
summary_list outcome_summaries(const struct outcome *outcome, struct arena *arena);
