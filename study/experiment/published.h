/* The figures that a paper gives, and how an experiment's own compare with them. */
#pragma once

#include "study/experiment/comparison.h"

/* Adds the lists, either of which may be NULL, to an experiment that has its contenders and groups. */
bool published_read(const struct setting *published, const struct setting *setups,
                    struct experiment *experiment, struct arena *arena, struct error *error);

/* The first method's figure, under one set-up and against one reference. */
struct variant {
    const char *name;
    value_list values; /* of the rows that have one */
    double value;      /* the published statistic of those; NaN if there are none */
};

enum verdict { VERDICT_REPRODUCED, VERDICT_WITHIN_RANGE, VERDICT_NOT_REPRODUCED, VERDICT_NOT_MEASURED };

extern const char *const verdict_names[];

struct reproduction {
    const struct published *published;
    LIST(struct variant) variants; /* the first is our choice */
    double least, most;
    enum verdict verdict;
};

/* A figure is reproduced if our choice is within a tenth of it, and else may be within the variants' range.
 */
struct reproduction reproduction_of(const struct experiment_result *result, const struct published *published,
                                    struct arena *arena);
