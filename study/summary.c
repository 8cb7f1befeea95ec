/* A summary's line has the keys of metric_fields. An unknown figure is null there. */
#include "study/summary.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "mapping/file/file.h"
#include "study/printable.h"
#include "study/scenario/scenario.h"

const struct job_field job_summary_fields[] = {
    {"latency_s", offsetof(struct job_summary, latency_s)},
    {"alone_s", offsetof(struct job_summary, alone_s)},
    {"rate_per_s", offsetof(struct job_summary, rate_per_s)},
    {"mean_response_s", offsetof(struct job_summary, mean_response_s)},
    {"worst_response_s", offsetof(struct job_summary, worst_response_s)},
    {0},
};

static struct job_summary job_summary_of(const char *name, const struct job_figures *figures)
{
    return (struct job_summary){name,
                                figures->latency_s,
                                figures->alone_s,
                                figures->rate_per_s,
                                figures->mean_response_s,
                                figures->worst_response_s,
                                figures->missed};
}

struct summary summary_of(const struct result *result, struct arena *arena)
{
    struct summary summary = {result->metrics};
    if (result->search && !result_maps_several(result))
        summary.mapping_text = setting_format(mapping_to_settings(result->search->mapping, arena), arena);
    for (int job = 0; result->scenario && job < result->problem->scenario->job_count; job++)
        PUSH(arena, &summary.jobs,
             job_summary_of(result->problem->scenario->jobs.items[job].name, &result->scenario->jobs[job]));
    return summary;
}

struct summary summary_of_failure(const struct error *error, struct arena *arena)
{
    return (struct summary){metrics_unknown(), request_spell_error(error, arena)};
}

json_t *json_text(const char *text, struct arena *arena)
{
    return text ? json_string(text_valid(text, arena)) : NULL;
}

const char *json_line(json_t *object, struct arena *arena)
{
    char *text = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII);
    const char *line = arena_printf(arena, "%s\n", text ? text : "");
    free(text);
    json_decref(object);
    return line;
}

const char *json_text_at(const json_t *object, const char *key, struct arena *arena)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_text(arena, text) : NULL;
}

static json_t *job_json(const struct job_summary *job, struct arena *arena)
{
    json_t *object = json_pack("{so}", "name", json_text(job->name, arena));
    for (const struct job_field *field = job_summary_fields; field->key; field++) {
        const double value = job_summary_get(job, field);
        json_object_set_new(object, field->key, isfinite(value) ? json_real(value) : json_null());
    }
    json_object_set_new(object, "missed", job->missed == NONE ? json_null() : json_integer(job->missed));
    return object;
}

/* Jansson adds nothing to an object for a NULL value, so what the summary lacks is left out. */
json_t *summary_json(const struct summary *summary, int point, struct arena *arena)
{
    json_t *root = json_pack("{si}", "point", point);
    for (const struct metric_field *field = metric_fields; field->key; field++) {
        const double value = metric_get(&summary->metrics, field);
        json_object_set_new(root, field->key,
                            !isfinite(value) ? json_null()
                            : field->unit == UNIT_BYTES
                                ? json_integer(metric_get_bytes(&summary->metrics, field))
                                : json_real(value));
    }
    json_t *jobs = summary->jobs.count > 0 ? json_array() : NULL;
    EACH (job, summary->jobs)
        json_array_append_new(jobs, job_json(job, arena));
    json_object_set_new(root, "error", json_text(summary->error, arena));
    json_object_set_new(root, "jobs", jobs);
    json_object_set_new(root, "mapping", json_text(summary->mapping_text, arena));
    return root;
}

const char *summary_line(const struct summary *summary, int point, struct arena *arena)
{
    return json_line(summary_json(summary, point, arena), arena);
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static struct job_summary read_job(const json_t *object, const char *name)
{
    const double missed = number_at(object, "missed");
    struct job_summary job = {name, .missed = missed >= 0 && missed <= INT_MAX ? (int)missed : NONE};
    for (const struct job_field *field = job_summary_fields; field->key; field++)
        *(double *)((char *)&job + field->offset) = number_at(object, field->key);
    return job;
}

bool summary_read(const json_t *root, struct summary *summary, int *point, struct arena *arena)
{
    const json_t *number = json_object_get(root, "point");
    if (!json_is_integer(number) || json_integer_value(number) < 0 || json_integer_value(number) > INT_MAX)
        return false;
    *point = (int)json_integer_value(number);
    *summary = (struct summary){metrics_unknown(), json_text_at(root, "error", arena),
                                json_text_at(root, "mapping", arena)};
    for (const struct metric_field *field = metric_fields; field->key; field++) {
        const json_t *value = json_object_get(root, field->key);
        if (field->unit != UNIT_BYTES)
            metric_set(&summary->metrics, field, number_at(root, field->key));
        else if (json_is_integer(value))
            metric_set_bytes(&summary->metrics, field, json_integer_value(value));
    }
    const json_t *jobs = json_object_get(root, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        const char *name = json_text_at(job, "name", arena);
        if (!name)
            return false;
        PUSH(arena, &summary->jobs, read_job(job, name));
    }
    return summary->error || isfinite(summary->metrics.latency_s);
}

bool summary_read_line(const char *line, struct summary *summary, int *point, struct arena *arena)
{
    json_t *root = json_loads(line, 0, NULL);
    const bool is_sound = summary_read(root, summary, point, arena);
    json_decref(root);
    return is_sound;
}
