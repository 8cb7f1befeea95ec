/* The report is the one that the text shows, with longer tables. The rest is the data of scripts/replay. */
#include "study/report/html/replay_page.h"

#include "study/analysis/explanation.h"
#include "study/report/html/page.h"
#include "study/report/html/topology.h"
#include "study/report/html/tracks.h"
#include "study/report/views/result/result.h"
#include "study/scenario/scenario.h"

extern const char replay_template[];

/* The drawings share this many bytes, which keeps a page with all its tables under 5 MB. */
enum { PICTURE_BYTES = 3200000, LEAST_TIMELINE_BYTES = 400000 };

static void record_work(struct record *record, const struct mapping *mapping)
{
    record_text(record, "workload", NULL, mapping->workload->name);
    record_integer(record, "batch", NULL, mapping->workload->batch);
    record_text(record, "dtype", NULL, mapping->workload->dtype->name);
    record_text(record, "mode", NULL, mode_names[mapping->run_settings.mode]);
}

static void record_heading(struct record *pictures, const struct request *request,
                           const struct result *result)
{
    const struct scenario *scenario = result->problem->scenario;
    record_text(pictures, "title", NULL, result_name(result, pictures->arena));
    record_names(pictures, "overrides", request->overrides);
    if (result->evaluation)
        record_work(record_object(pictures, "work"), result->evaluation->mapping);
    struct record *jobs = record_list(pictures, "jobs");
    for (int i = 0; scenario && i < scenario->jobs.count; i++) {
        const struct job *job = &scenario->jobs.items[i];
        struct record *entry = record_object(jobs, NULL);
        record_text(entry, "name", NULL, job->name);
        record_bool(entry, "isBackground", job->is_background);
        if (job->mapping)
            record_work(record_object(entry, "work"), job->mapping);
    }
}

static bool write_page(const struct request *request, const struct result *result,
                       const struct excerpt *excerpt, const char *path, struct arena *arena,
                       struct error *error)
{
    const struct critical_path critical_path = critical_path_of(result, &excerpt->timeline, arena);
    struct report *report = page_report_create(arena);
    struct explanation explanation = *result->explanation;
    explanation.has_path = true; /* even where the text left it out to save a replay */
    explanation.path = critical_path;
    struct result explained = *result;
    explained.explanation = &explanation;
    view_result(report, request, &explained);
    view_details(report, result, &excerpt->timeline, &critical_path);
    struct record *pictures = record_create(arena);
    record_heading(pictures, request, result);
    record_real(pictures, "latency_s", result->timeline->latency_s);
    record_critical_path(pictures, "path", &critical_path);
    const int64_t left_bytes = PICTURE_BYTES - record_topology(record_object(pictures, "topology"), result);
    record_tracks(record_object(pictures, "timeline"), result, excerpt, critical_path.runs,
                  left_bytes > LEAST_TIMELINE_BYTES ? left_bytes : LEAST_TIMELINE_BYTES);
    return page_write(replay_template, report, pictures, path, error);
}

bool replay_page_write(const struct request *request, const struct result *result, const char *path,
                       struct error *error)
{
    const struct excerpt_limits limits = {MOST_DRAWN_RUNS, MOST_ACCELERATOR_TRACKS, MOST_LINK_TRACKS};
    struct arena arena = {0};
    struct excerpt excerpt;
    const bool is_written = excerpt_create(result, limits, &excerpt, &arena, error) &&
                            write_page(request, result, &excerpt, path, &arena, error);
    arena_free(&arena);
    return is_written;
}
