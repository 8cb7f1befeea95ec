/* make bench-folding: how far folded collectives are from the same by steps, where traffic meets. */
#include <math.h>
#include <stdio.h>

#include "tests/sim/engine/contention.h"

enum { CASES = 300 };

struct summary {
    double sum, absolute_sum, least, most;
};

static void add(struct summary *summary, double value)
{
    *summary = (struct summary){summary->sum + value, summary->absolute_sum + fabs(value),
                                fmin(summary->least, value), fmax(summary->most, value)};
}

static void print_row(const char *name, const struct summary *summary)
{
    printf("| %s | %.1f%% | %+.1f%% | %+.1f%% to %+.1f%% |\n", name, 100 * summary->absolute_sum / CASES,
           100 * summary->sum / CASES, 100 * summary->least, 100 * summary->most);
}

int main(void)
{
    struct summary total = {0};
    struct summary transfer = {0};
    struct summary contention = {0};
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
