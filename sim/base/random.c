/* The generator is SplitMix64 (Steele, Lea and Flood, 2014), which scrambles the bits of a counter. */
#include "sim/base/random.h"

#include <assert.h>

struct random random_seeded(uint64_t seed)
{
    return (struct random){.state = seed};
}

uint64_t random_next(struct random *random)
{
    random->state += UINT64_C(0x9E3779B97F4A7C15);
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

int random_below(struct random *random, int limit)
{
    return random_between(random, 0, limit - 1);
}

/* Taking the remainder biases the result by at most 2^-32. */
int random_between(struct random *random, int low, int high)
{
    assert(low <= high);
    uint64_t span = (uint64_t)((int64_t)high - low) + 1;
    return (int)(low + (int64_t)(random_next(random) % span));
}

double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

bool random_chance(struct random *random, double probability)
{
    return random_unit(random) < probability;
}
