/* Compares the trials of an experiment. A median is one seed's result, never an average, so that a saved
 * mapping stands behind each latency. */
#include "study/experiment/comparison.h"

#include <math.h>

/* Infinite where nothing fits, so that such a trial ranks last. */
static double figure_of(const struct trial *trial, enum time_source timing, enum compared_figure figure)
{
    const struct metrics *metrics = &trial->summary.metrics;
    if (trial->summary.error)
        return INFINITY;
    if (figure == COMPARES_ENERGY)
        return timing == TIMING_OWN ? metrics->own_energy_j : metrics->energy_j;
    const double times_s[] = {
        [TIMING_REPLAY] = metrics->latency_s,
        [TIMING_CHARGED] =
            isnan(metrics->charged_latency_s) ? metrics->latency_s : metrics->charged_latency_s,
        [TIMING_OWN] = metrics->own_latency_s,
        [TIMING_ALONE] = metrics->latency_no_contention_s,
    };
    return times_s[timing];
}

static double timed_s(const struct trial *trial, enum time_source timing)
{
    return figure_of(trial, timing, COMPARES_LATENCY);
}

/* Equal figures rank in the order of the seeds. */
static int rank_of(const trial_list *trials, const struct trial *trial, enum time_source timing,
                   enum compared_figure figure)
{
    const double own = figure_of(trial, timing, figure);
    int rank = 0;
    EACH (other, *trials)
        rank += figure_of(other, timing, figure) < own ||
                (figure_of(other, timing, figure) == own && other < trial);
    return rank;
}

struct seed_range seeds_of(const struct experiment_result *result, int row, int contender)
{
    const trial_list *trials = trials_of(result, row, contender);
    const enum time_source timing = result->experiment->contenders.items[contender].timing;
    struct seed_range range = {.median = trials->items, .fastest_s = INFINITY};
    for (int i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        range.fastest_s = fmin(range.fastest_s, timed_s(trial, timing));
        range.slowest_s = fmax(range.slowest_s, timed_s(trial, timing));
        if (rank_of(trials, trial, timing, result->experiment->figure) == trials->count / 2)
            range.median = trial;
    }
    range.latency_s = timed_s(range.median, timing);
    range.figure = figure_of(range.median, timing, result->experiment->figure);
    return range;
}

static double ratio(double figure, double other)
{
    return isfinite(figure) && isfinite(other) && other > 0 ? figure / other : NAN;
}

struct comparison compare_with_reference(const struct experiment_result *result, int row, int method,
                                         int reference)
{
    const struct contender *contenders = result->experiment->contenders.items;
    const enum time_source timing =
        contenders[contenders[reference].follows_method ? method : reference].timing;
    const struct trial *median = seeds_of(result, row, reference).median;
    const double own = seeds_of(result, row, method).figure;
    const double other = figure_of(median, timing, result->experiment->figure);
    return (struct comparison){timed_s(median, timing), other, 1 - ratio(own, other), ratio(other, own)};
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
        fastest_s = fmin(fastest_s, timed_s(trial, experiment->contenders.items[method].timing));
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

struct spread measure_over(const struct experiment_result *result, int_list groups, int method, int reference,
                           struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    struct spread spread = {.statistics = {NAN, NAN, NAN}};
    double sum = 0;
    for (int row = 0; row < experiment->rows.count; row++) {
        const double value = measure_against(result, row, method, reference);
        if (isnan(value) ||
            (groups.count > 0 && int_list_find(groups, experiment->rows.items[row].group) == NONE))
            continue;
        PUSH(arena, &spread.values, value);
        sum += value;
        spread.statistics[STATISTIC_MEAN] = sum / spread.values.count;
        spread.statistics[STATISTIC_LARGEST] = fmax(spread.statistics[STATISTIC_LARGEST], value);
        spread.statistics[STATISTIC_SMALLEST] = fmin(spread.statistics[STATISTIC_SMALLEST], value);
    }
    return spread;
}

static struct mean mean_of(const struct experiment_result *result, int group, int method, int reference,
                           struct arena *arena)
{
    const struct experiment *experiment = result->experiment;
    struct mean mean = {group, method, reference,
                        measure_over(result, (int_list){&group, group != NONE}, method, reference, arena)};
    EACH (published, experiment->published)
        if (!mean.published && int_list_find(published->references, reference) != NONE &&
            (group == NONE || !experiment->pool))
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
                     mean_of(result, group < experiment->groups.count ? group : NONE, method, reference,
                             arena));
    return means;
}
