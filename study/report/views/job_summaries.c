/* Only JSON shows these. */
#include "study/report/views/job_summaries.h"

void record_job_summaries(struct record *record, const struct summary *summary)
{
    struct record *jobs = summary->jobs.count > 0 ? record_list(record, "jobs") : NULL;
    EACH (job, summary->jobs) {
        struct record *row = record_object(jobs, NULL);
        record_text(row, "name", NULL, job->name);
        for (const struct job_field *field = job_summary_fields; field->key; field++)
            record_real(row, field->key, job_summary_get(job, field));
        record_index(row, "missed", job->missed);
    }
}
