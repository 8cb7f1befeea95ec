/* An endless job starts anywhere within one run of its own. Any other starts after that, anywhere within the
 * time of the longest such job. For a periodic job, the range is its period. A job that needs the results of
 * others moves with the latest of them. The shifts are a low-discrepancy sequence, so few trials cover those
 * ranges evenly. */
#include "study/scenario/shifts.h"

#include <math.h>

struct shifter {
    const struct lowered_jobs *lowered;
    int trial;
    double counted_s, endless_s; /* the longest run of a job that ends, and the widest range of the others */
    double *shifts_s;            /* by job; NaN until it is known */
};

static double range_s(const struct shifter *shifter, int index)
{
    const struct job *job = &shifter->lowered->scenario->jobs.items[index];
    return job->period_s > 0                   ? job->period_s
           : job->repeats == REPEAT_THROUGHOUT ? shifter->lowered->alone_s[index]
                                               : shifter->counted_s;
}

static double shift_job(const struct shifter *shifter, int index)
{
    const struct job *job = &shifter->lowered->scenario->jobs.items[index];
    double *shift_s = &shifter->shifts_s[index];
    if (!isnan(*shift_s))
        return *shift_s;
    EACH (source, job->after)
        *shift_s = fmax(*shift_s, shift_job(shifter, *source));
    if (job->after.count == 0) {
        const double fraction = fmod(shifter->trial * sqrt(index * (index + 2.0) + 2), 1);
        *shift_s =
            (job->repeats == REPEAT_THROUGHOUT ? 0 : shifter->endless_s) + fraction * range_s(shifter, index);
    }
    return *shift_s;
}

const double *shifts_of_trial(const struct lowered_jobs *lowered, int trial, struct arena *arena)
{
    const struct scenario *scenario = lowered->scenario;
    struct shifter shifter = {lowered, trial, .shifts_s = NEW_ARRAY(arena, double, scenario->jobs.count)};
    if (trial == 0)
        return shifter.shifts_s;
    for (int job = 0; job < scenario->job_count; job++) {
        shifter.shifts_s[job] = NAN;
        if (scenario->jobs.items[job].repeats == REPEAT_THROUGHOUT)
            shifter.endless_s = fmax(shifter.endless_s, range_s(&shifter, job));
        else
            shifter.counted_s = fmax(shifter.counted_s, lowered->alone_s[job]);
    }
    for (int job = 0; job < scenario->job_count; job++)
        shift_job(&shifter, job);
    return shifter.shifts_s;
}
