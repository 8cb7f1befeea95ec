/* Generates seeded random numbers. A seed gives the same sequence on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

struct random random_seeded(uint64_t seed);
uint64_t random_next(struct random *random);
int random_below(struct random *random, int limit);           /* 0 to limit - 1 */
int random_between(struct random *random, int low, int high); /* both included */
double random_unit(struct random *random);                    /* 0 <= x < 1 */
bool random_chance(struct random *random, double probability);
