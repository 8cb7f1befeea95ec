/* A median is one seed's result, never an average, so that a saved mapping stands behind each latency. */
#include "study/experiment/score.h"

#include <math.h>

static double timed_s(const struct trial *trial, bool contention)
{
    return contention ? trial->latency_s : trial->latency_no_contention_s;
}

/* Equal times rank in the order of the seeds. */
static int rank_of(const struct standing *standing, const struct trial *trial, bool contention)
{
    const double own_s = timed_s(trial, contention);
    int rank = 0;
    EACH (other, standing->trials)
        rank += timed_s(other, contention) < own_s || (timed_s(other, contention) == own_s && other < trial);
    return rank;
}

struct score outcome_score(const struct outcome *outcome, int row, int contender)
{
    const struct standing *standing = outcome_standing(outcome, row, contender);
    const bool contention = outcome->experiment->contenders.items[contender].contention;
    struct score score = {.median = standing->trials.items, .fastest_s = INFINITY};
    for (int i = 0; i < standing->trials.count; i++) {
        const struct trial *trial = &standing->trials.items[i];
        score.fastest_s = fmin(score.fastest_s, timed_s(trial, contention));
        score.slowest_s = fmax(score.slowest_s, timed_s(trial, contention));
        if (rank_of(standing, trial, contention) == standing->trials.count / 2)
            score.median = trial;
    }
    score.latency_s = timed_s(score.median, contention);
    return score;
}

static double ratio(double time_s, double other_s)
{
    return isfinite(time_s) && isfinite(other_s) && other_s > 0 ? time_s / other_s : NAN;
}

struct comparison outcome_compare(const struct outcome *outcome, int row, int method, int reference)
{
    const double latency_s = outcome_score(outcome, row, method).latency_s;
    const double reference_s = timed_s(outcome_score(outcome, row, reference).median,
                                       outcome->experiment->contenders.items[method].contention);
    return (struct comparison){reference_s, 1 - ratio(latency_s, reference_s), ratio(reference_s, latency_s)};
}

double outcome_measure(const struct outcome *outcome, int row, int method, int reference)
{
    const struct comparison comparison = outcome_compare(outcome, row, method, reference);
    return outcome->experiment->measure == MEASURE_SPEEDUP ? comparison.speedup : comparison.reduction;
}

double outcome_gain(const struct outcome *outcome, int row, int method)
{
    const struct experiment *experiment = outcome->experiment;
    double fastest_s = INFINITY;
    EACH (trial, outcome_standing(outcome, row, experiment->reference_count)->trials)
        fastest_s = fmin(fastest_s, timed_s(trial, experiment->contenders.items[method].contention));
    return 1 - ratio(outcome_score(outcome, row, method).latency_s, fastest_s);
}

double outcome_bound_s(const struct outcome *outcome, int row)
{
    double bound_s = INFINITY;
    for (int contender = 0; contender < outcome->experiment->contenders.count; contender++)
        EACH (trial, outcome_standing(outcome, row, contender)->trials)
            bound_s = fmin(bound_s, trial->lower_bound_s);
    return bound_s;
}

static struct summary summarise(const struct outcome *outcome, int group, int method, int reference)
{
    const struct experiment *experiment = outcome->experiment;
    struct summary summary = {group, method, reference, .largest = NAN};
    double sum = 0;
    for (int row = 0; row < experiment->rows.count; row++) {
        const double value = outcome_measure(outcome, row, method, reference);
        if (isnan(value) || (group != NONE && experiment->rows.items[row].group != group))
            continue;
        summary.row_count++;
        summary.largest = fmax(summary.largest, value);
        sum += value;
    }
    summary.mean = summary.row_count > 0 ? sum / summary.row_count : NAN;
    EACH (published, experiment->published)
        if (published->reference == reference && (group == NONE || !experiment->pool))
            summary.published = published;
    return summary;
}

summary_list outcome_summaries(const struct outcome *outcome, struct arena *arena)
{
    const struct experiment *experiment = outcome->experiment;
    summary_list summaries = {0};
    for (int group = 0; group < experiment->groups.count + experiment->pool; group++)
        for (int method = experiment->reference_count; method < experiment->contenders.count; method++)
            for (int reference = 0; reference < experiment->reference_count; reference++)
                PUSH(arena, &summaries,
                     summarise(outcome, group < experiment->groups.count ? group : NONE, method, reference));
    return summaries;
}
