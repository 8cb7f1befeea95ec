/* Compares the trials of an experiment. A median is one seed's result, never an average, so that a saved
 * mapping stands behind each latency. */
#include "study/experiment/comparison.h"

#include <math.h>

/* Infinite where nothing fits, so that such a trial ranks last. */
static double timed_s(const struct trial *trial, bool contention)
{
    const struct metrics *metrics = &trial->summary.metrics;
    return trial->summary.error ? INFINITY
           : contention         ? metrics->latency_s
                                : metrics->latency_no_contention_s;
}

/* Equal times rank in the order of the seeds. */
static int rank_of(const trial_list *trials, const struct trial *trial, bool contention)
{
    const double own_s = timed_s(trial, contention);
    int rank = 0;
    EACH (other, *trials)
        rank += timed_s(other, contention) < own_s || (timed_s(other, contention) == own_s && other < trial);
    return rank;
}

struct seed_range seeds_of(const struct experiment_result *result, int row, int contender)
{
    const trial_list *trials = trials_of(result, row, contender);
    const bool contention = result->experiment->contenders.items[contender].contention;
    struct seed_range range = {.median = trials->items, .fastest_s = INFINITY};
    for (int i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        range.fastest_s = fmin(range.fastest_s, timed_s(trial, contention));
        range.slowest_s = fmax(range.slowest_s, timed_s(trial, contention));
        if (rank_of(trials, trial, contention) == trials->count / 2)
            range.median = trial;
    }
    range.latency_s = timed_s(range.median, contention);
    return range;
}

static double ratio(double time_s, double other_s)
{
    return isfinite(time_s) && isfinite(other_s) && other_s > 0 ? time_s / other_s : NAN;
}

struct comparison compare_with_reference(const struct experiment_result *result, int row, int method,
                                         int reference)
{
    const double latency_s = seeds_of(result, row, method).latency_s;
    const double reference_s = timed_s(seeds_of(result, row, reference).median,
                                       result->experiment->contenders.items[method].contention);
    return (struct comparison){reference_s, 1 - ratio(latency_s, reference_s), ratio(reference_s, latency_s)};
}

double measure_against(const struct experiment_result *result, int row, int method, int reference)
{
    const struct comparison comparison = compare_with_reference(result, row, method, reference);
    return result->experiment->measure == MEASURE_SPEEDUP ? comparison.speedup : comparison.reduction;
}

double gain_on_first_method(const struct experiment_result *result, int row, int method)
{
    const struct experiment *experiment = result->experiment;
    double fastest_s = INFINITY;
    EACH (trial, *trials_of(result, row, experiment->reference_count))
        fastest_s = fmin(fastest_s, timed_s(trial, experiment->contenders.items[method].contention));
    return 1 - ratio(seeds_of(result, row, method).latency_s, fastest_s);
}

double row_bound_s(const struct experiment_result *result, int row)
{
    double bound_s = INFINITY;
    for (int contender = 0; contender < result->experiment->contenders.count; contender++)
        EACH (trial, *trials_of(result, row, contender))
            bound_s = fmin(bound_s, trial->summary.metrics.lower_bound_s);
    return bound_s;
}

static struct mean mean_of(const struct experiment_result *result, int group, int method, int reference)
{
    const struct experiment *experiment = result->experiment;
    struct mean mean = {group, method, reference, .largest = NAN};
    double sum = 0;
    for (int row = 0; row < experiment->rows.count; row++) {
        const double value = measure_against(result, row, method, reference);
        if (isnan(value) || (group != NONE && experiment->rows.items[row].group != group))
            continue;
        mean.row_count++;
        mean.largest = fmax(mean.largest, value);
        sum += value;
    }
    mean.mean = mean.row_count > 0 ? sum / mean.row_count : NAN;
    EACH (published, experiment->published)
        if (published->reference == reference && (group == NONE || !experiment->pool))
            mean.published = published;
    return mean;
}

mean_list experiment_means(const struct experiment_result *result, struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    mean_list means = {0};
    for (int group = 0; group < experiment->groups.count + experiment->pool; group++)
        for (int method = experiment->reference_count; method < experiment->contenders.count; method++)
            for (int reference = 0; reference < experiment->reference_count; reference++)
                PUSH(arena, &means,
                     mean_of(result, group < experiment->groups.count ? group : NONE, method, reference));
    return means;
}
