/* How near one allocation search comes to a search of every mix of designs, and of every division among jobs.
 *
 * Exits 1 if it takes over 3% longer on any of the 100 seeds of either kind, or longer than a baseline. */
#include <math.h>
#include <stdio.h>

#include "sim/base/list.h"
#include "sim/base/workers.h"
#include "tests/study/allocation/small_choice.h"

enum { SEED_COUNT = 100 };

static const char *const kinds[] = {"under a cost", "several jobs"};

static bool solve_item(void *context, int item, struct message *message, struct arena *arena,
                       struct error *error)
{
    (void)context;
    struct choice_outcome *outcome = NEW(arena, struct choice_outcome);
    *message = (struct message){outcome, sizeof *outcome};
    return (item < SEED_COUNT ? small_choice_under_cost : small_choice_of_division)(
        (uint64_t)(item % SEED_COUNT), outcome, arena, error);
}

static bool stop_at_error(void *context, int item, const struct worker_result *result, struct error *error)
{
    (void)context;
    return !result->error || FAIL(error, ERROR_SYSTEM, "%s, seed %d: %s", kinds[item / SEED_COUNT],
                                  item % SEED_COUNT, error_message(result->error).text);
}

/* Returns whether all meet the aim. */
static bool print_kind(const char *kind, const struct worker_result *results)
{
    int missed = 0;
    double worst = 0;
    double mean = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        const struct choice_outcome *outcome = results[seed].message.bytes;
        const double ratio = outcome->found_s / outcome->enumerated_s;
        worst = fmax(worst, ratio);
        mean += ratio / SEED_COUNT;
        if (ratio <= 1.03 && outcome->found_s <= outcome->baseline_s * (1 + 1e-5))
            continue;
        missed++;
        printf("%s, seed %d: found %.4g s, enumerated %.4g s, baseline %.4g s\n", kind, seed,
               outcome->found_s, outcome->enumerated_s, outcome->baseline_s);
    }
    printf("%s: %d of %d meet the aim; against the enumeration, the mean is %+.1f%% and the worst %+.1f%%\n",
           kind, SEED_COUNT - missed, SEED_COUNT, 100 * (mean - 1), 100 * (worst - 1));
    return missed == 0;
}

int main(void)
{
    struct arena arena = {0};
    struct error error = {0};
    const struct worker_batch batch = {LENGTH(kinds) * SEED_COUNT, workers_available(), NULL, solve_item,
                                       stop_at_error};
    const struct worker_result *results = workers_run(&batch, &arena, &error);
    int missed_kinds = 0;
    for (int kind = 0; results && kind < LENGTH(kinds); kind++)
        missed_kinds += !print_kind(kinds[kind], &results[(int64_t)kind * SEED_COUNT]);
    if (!results)
        fprintf(stderr, "%s\n", error_message(&error).text);
    arena_free(&arena);
    return results ? missed_kinds > 0 : (int)error.kind;
}
