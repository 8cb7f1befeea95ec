/* Reads a job's figures off a replay of the merged graph, from the times of its runs' marks. */
#include <math.h>

#include "study/scenario/merged_graph.h"

/* The last moment at which a run released then is in time. A run that ends just when it is due is, whatever
 * the rounding in the sums of times. */
static double due_s(const struct job *job, double release_s)
{
    return job->deadline_s > 0 ? (release_s + job->deadline_s) * (1 + 1e-11) + 1e-12 : INFINITY;
}

/* Counts the runs of an endless job that were due before the scenario ended, but had not ended. A periodic
 * job that falls behind may have more of them than were written out. */
static double count_overdue(const struct merged_graph *merged, int index, int ended)
{
    const struct job *job = &merged->scenario->jobs.items[index];
    const run_mark_list marks = merged->marks[index];
    const double end_s = merged->timeline.latency_s;
    if (job->repeats != REPEAT_THROUGHOUT)
        return 0;
    if (job->period_s > 0) {
        const double first_due_s = due_s(job, merged->ends_s[marks.items[0].release]);
        return fmax(0, ceil((end_s * (1 - 1e-11) - first_due_s) / job->period_s) - ended);
    }
    int overdue = 0;
    for (int run = ended; run < marks.count; run++)
        overdue += due_s(job, merged->ends_s[marks.items[run].release]) < end_s;
    return overdue;
}

struct job_figures merged_graph_job(const struct merged_graph *merged, int job)
{
    const struct job *own = &merged->scenario->jobs.items[job];
    const double *ends_s = merged->ends_s;
    const struct run_marks *first = merged->marks[job].items;
    struct job_figures figures = {.end_s = ends_s[first->start]};
    double idle_s = 0; /* between its runs */
    EACH (run, merged->marks[job]) {
        if (isnan(ends_s[run->end]))
            break;
        const double response_s = ends_s[run->end] - ends_s[run->release];
        idle_s += ends_s[run->start] - figures.end_s;
        figures.end_s = ends_s[run->end];
        figures.runs++;
        figures.missed += figures.end_s > due_s(own, ends_s[run->release]);
        figures.mean_response_s += response_s;
        figures.worst_response_s = fmax(figures.worst_response_s, response_s);
    }
    figures.latency_s = (figures.end_s - ends_s[first->start] - idle_s) / figures.runs;
    figures.mean_response_s /= figures.runs;
    figures.rate_per_s =
        figures.runs / fmax(figures.end_s - ends_s[first->release], figures.runs * own->period_s);
    figures.missed = (int)fmin(INT_MAX, figures.missed + count_overdue(merged, job, figures.runs));
    return figures;
}
