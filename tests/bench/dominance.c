/* Whether the default search is ever beaten by the same search with less, on seeded problems; see
 * dominance.h.
 *
 *     bench-dominance                      seeds 0 to 199
 *     bench-dominance FIRST COUNT FOLDER   some seeds; saves their platforms in FOLDER
 *
 * Exits 1 unless the default is within 3% of its strongest rival on 97%, and within 15% on all. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/base/workers.h"
#include "tests/mapping/search/best/dominance.h"

enum { PROBLEM_COUNT = 200 };

struct tally {
    int first, count;
    const char *folder;
    int near_count, unfit_count;
    double worst;
    int losses[RIVAL_COUNT]; /* by more than 3% */
};

static bool run_contest(void *context, int item, struct message *message, struct arena *arena,
                        struct error *error)
{
    const struct tally *tally = context;
    struct contest *contest = NEW(arena, struct contest);
    *message = (struct message){contest, sizeof *contest};
    return contest_run((uint64_t)tally->first + (uint64_t)item, 0, tally->folder, contest, arena, error);
}

static bool take_contest(void *context, int item, const struct worker_result *result, struct error *error)
{
    const double near = 1.03;
    struct tally *tally = context;
    if (result->error)
        return FAIL(error, ERROR_SYSTEM, "seed %d: %s", tally->first + item,
                    error_message(result->error).text);
    const struct contest *contest = result->message.bytes;
    const double ratio = contest_ratio(contest);
    tally->near_count += ratio <= near;
    tally->unfit_count += isinf(contest->default_s) != 0;
    tally->worst = fmax(tally->worst, ratio);
    for (int rival = 0; rival < RIVAL_COUNT; rival++)
        tally->losses[rival] += contest->default_s > near * contest->rivals_s[rival];
    printf("seed %d: %+.1f%% against %s; %.4g s for %s\n", tally->first + item, 100 * (ratio - 1),
           rival_names[contest_strongest(contest)], contest->default_s, contest->summary);
    return true;
}

static bool run_all(struct tally *tally, struct arena *arena, struct error *error)
{
    const struct worker_batch batch = {tally->count, workers_available(), tally, run_contest, take_contest};
    if (!workers_run(&batch, arena, error))
        return false;
    for (int rival = 0; rival < RIVAL_COUNT; rival++)
        printf("over 3%% behind %s: %d\n", rival_names[rival], tally->losses[rival]);
    printf("within 3%% of every rival, or better, on %d of %d; at worst %+.1f%%; nothing fits on %d\n",
           tally->near_count, tally->count, 100 * (tally->worst - 1), tally->unfit_count);
    return (100 * tally->near_count >= 97 * tally->count && tally->worst <= 1.15) ||
           FAIL(error, ERROR_NO_ANSWER, "the aim is 97%%, and never 15%% behind");
}

int main(int count, char **arguments)
{
    struct tally tally = {.count = PROBLEM_COUNT};
    if (count == 4)
        tally = (struct tally){(int)strtol(arguments[1], NULL, 10), (int)strtol(arguments[2], NULL, 10),
                               arguments[3]};
    struct arena arena = {0};
    struct error error = {0};
    setvbuf(stdout, NULL, _IOLBF, 0);
    const bool passed = (count == 1 || count == 4) && tally.count > 0
                            ? run_all(&tally, &arena, &error)
                            : FAIL(&error, ERROR_INPUT, "write bench-dominance [FIRST COUNT FOLDER]");
    if (!passed)
        fprintf(stderr, "%s\n", error_message(&error).text);
    arena_free(&arena);
    return passed ? 0 : (int)error.kind;
}
