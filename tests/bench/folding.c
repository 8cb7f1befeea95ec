/* make bench-folding: how far folded collectives are from the same by steps, where traffic meets. */
#include <math.h>
#include <stdio.h>

#include "tests/sim/engine/contention.h"

enum { CASES = 300 };

struct spread {
    double sum, absolute_sum, least, most;
};

static void add(struct spread *spread, double value)
{
    *spread = (struct spread){spread->sum + value, spread->absolute_sum + fabs(value),
                              fmin(spread->least, value), fmax(spread->most, value)};
}

static void print_row(const char *name, const struct spread *spread)
{
    printf("| %s | %.1f%% | %+.1f%% | %+.1f%% to %+.1f%% |\n", name, 100 * spread->absolute_sum / CASES,
           100 * spread->sum / CASES, 100 * spread->least, 100 * spread->most);
}

int main(void)
{
    struct spread total = {0};
    struct spread transfer = {0};
    struct spread contention = {0};
    for (int seed = 0; seed < CASES; seed++) {
        struct arena arena = {0};
        struct error error = {0};
        struct folding_errors errors;
        const bool done = contention_compare(seed, &errors, &arena, &error);
        arena_free(&arena);
        if (!done) {
            (void)fprintf(stderr, "%s\n", error_message(&error).text);
            return 1;
        }
        add(&total, errors.total);
        add(&transfer, errors.transfer);
        add(&contention, errors.contention);
    }
    printf("| In %d cases | Mean size | Mean | Range |\n|---|---|---|---|\n", CASES);
    print_row("Folding's error in the total time", &total);
    print_row("Folding's error in one transfer's time", &transfer);
    print_row("What contention adds to the total time", &contention);
    return 0;
}
