/* The part of a result that outlives its replay: what a sweep keeps of a point, and an experiment of a
 * search. It travels as one line of JSON, from a worker to its parent and into a sweep's results file. */
#pragma once

#include <jansson.h>

#include "study/result.h"

struct job_summary {
    const char *name;
    double latency_s, alone_s; /* these and the rest are as in struct job_figures, or NaN where unknown */
    double rate_per_s, mean_response_s, worst_response_s;
    int missed; /* NONE where unknown */
};

/* The times and rates of a job's summary, with their keys in JSON. */
struct job_field {
    const char *key;
    size_t offset;
};

extern const struct job_field job_summary_fields[]; /* ends with a row that has no key */

static inline double job_summary_get(const struct job_summary *job, const struct job_field *field)
{
    return *(const double *)((const char *)job + field->offset);
}

struct summary {
    struct metrics metrics;
    const char *error;             /* why there is no answer, or NULL */
    const char *mapping_text;      /* the mapping that was found, as a file; or NULL */
    LIST(struct job_summary) jobs; /* of a scenario */
};

struct summary summary_of(const struct result *result, struct arena *arena);
struct summary summary_of_failure(const struct error *error, struct arena *arena);

/* With the line's end. `point` is the summary's number in its sweep or batch. */
const char *summary_line(const struct summary *summary, int point, struct arena *arena);

/* False unless the line is a summary, with a latency or an error. A figure that it lacks is unknown. */
bool summary_read_line(const char *line, struct summary *summary, int *point, struct arena *arena);

/* The same two, for the object that a line holds. The caller frees it. */
json_t *summary_json(const struct summary *summary, int point, struct arena *arena);
bool summary_read(const json_t *root, struct summary *summary, int *point, struct arena *arena);

/* For others who write and read lines of JSON. json_line frees `object`, and json_text_at gives NULL where
 * the key holds no string. */
json_t *json_text(const char *text, struct arena *arena);
const char *json_line(json_t *object, struct arena *arena);
const char *json_text_at(const json_t *object, const char *key, struct arena *arena);
