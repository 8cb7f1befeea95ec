/* Limits are upper bounds on the figures of a search's result. */
#pragma once

#include "mapping/metrics.h"

enum limit_kind { LIMIT_COST, LIMIT_AREA, LIMIT_POWER, LIMIT_ENERGY, LIMIT_LATENCY, LIMIT_COUNT };

struct limit {
    double most; /* 0 if there is no such limit */
    struct place place;
};

/* A zeroed one has none. */
struct limits {
    struct limit of[LIMIT_COUNT];
};

static inline bool limits_have(const struct limits *limits, enum limit_kind kind)
{
    return limits->of[kind].most > 0;
}

bool limits_have_any(const struct limits *limits);

/* Reads "KEY=VALUE", which replaces any earlier limit on that key. An empty place stands for a command line.
 */
bool limits_add(struct limits *limits, const char *text, struct place place, struct arena *arena,
                struct error *error);

/* Fails with an ERROR_INPUT at a limit's place if the platform does not state its figure. */
bool limits_check_platform(const struct limits *limits, const struct platform *platform, struct error *error);

/* Returns the sum of the shares by which the figures exceed their limits. An unknown figure exceeds none. */
double limits_overshoot(const struct limits *limits, const struct metrics *metrics);

/* Fails with an ERROR_NO_ANSWER that gives these figures as the nearest miss, unless they meet the limits. */
bool limits_check_met(const struct limits *limits, const struct metrics *metrics, struct error *error);
