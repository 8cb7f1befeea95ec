/* Checks figures against one range for each type of key that fills a double. Sizes have their own limits. */
#include "sim/platform/figures.h"

#define LEAST_RATE 0.001

static const struct range {
    enum key_type type;
    double least, most;
    const char *unit;
} ranges[] = {
    {KEY_NUMBER, 0, LARGEST_FIGURE, ""},
    {KEY_RATE, LEAST_RATE, LARGEST_FIGURE, "B/s"},
    {KEY_FREQUENCY, LEAST_RATE, LARGEST_FIGURE, "Hz"},
    {KEY_FLOPS, LEAST_RATE, LARGEST_FIGURE, "FLOP/s"},
    {KEY_TIME, 0, LONGEST_FIGURE_S, "s"},
    {KEY_POWER, 0, LARGEST_FIGURE, "W"},
    {KEY_AREA, 0, LARGEST_FIGURE, "mm2"},
    {KEY_ENERGY, 0, LARGEST_FIGURE, "J"},
    {KEY_BIT_ENERGY, 0, LARGEST_FIGURE, "J/b"},
};

static bool check_figure(const struct setting *entry, const struct key *key, const char *fields,
                         struct error *error)
{
    const struct setting *stated = setting_find(entry, key->name);
    for (const struct range *range = ranges; stated && range < ranges + LENGTH(ranges); range++) {
        if (range->type != key->type)
            continue;
        const double value = *(const double *)(fields + key->offset);
        if (value < range->least)
            return FAIL_AT(error, stated->place, "%s is too small; write at least %g%s", key->name,
                           range->least, range->unit);
        if (value > range->most)
            return FAIL_AT(error, stated->place, "%s is too large; write at most %g%s", key->name,
                           range->most, range->unit);
    }
    return true;
}

bool figures_read(const struct setting *entry, const struct key_target *targets, int target_count,
                  struct arena *arena, struct error *error)
{
    if (!keys_read_several(entry, targets, target_count, arena, error))
        return false;
    for (int i = 0; i < target_count; i++)
        for (const struct key *key = targets[i].keys; key && key->name; key++)
            if (!check_figure(entry, key, targets[i].fields, error))
                return false;
    return true;
}
