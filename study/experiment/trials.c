/* Each distinct search is one job of a batch of workers. A job writes its mapping as text, reads that back
 * and simulates it, so a figure is by construction what `simulate` gives for the saved file. */
#include "study/experiment/trials.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "mapping/evaluate.h"
#include "mapping/file/file.h"
#include "sim/base/text.h"
#include "sim/base/workers.h"

struct job {
    const struct experiment_row *row;
    const struct contender *contender;
    int64_t seed, budget;
};

/* What crosses the pipe. */
struct answer {
    double latency_s, latency_no_contention_s, lower_bound_s;
    char mapping_text[];
};

struct campaign {
    const struct trial_options *options;
    LIST(struct job) jobs;
    struct table job_keys;
    int_list wanted; /* the job of each trial, in the order of experiments, rows, contenders and seeds */
    struct worker_result *results; /* by job */
    int done;
    bool failed;
    struct arena *arena;
    struct error *error;
};

static void add_argument(name_list *words, const char *flag, const char *value, struct arena *arena)
{
    if (!value)
        return;
    PUSH(arena, words, flag);
    PUSH(arena, words, value);
}

name_list row_arguments(const struct experiment_row *row, struct arena *arena)
{
    name_list words = {0};
    add_argument(&words, "-p", row->platform_name, arena);
    add_argument(&words, "-w", row->workload_name, arena);
    if (row->options.batch > 0)
        add_argument(&words, "--batch", arena_printf(arena, "%" PRId64, row->options.batch), arena);
    if (row->options.profile_batch > 0)
        add_argument(&words, "--profile-batch", arena_printf(arena, "%" PRId64, row->options.profile_batch),
                     arena);
    add_argument(&words, "--dtype", row->options.dtype, arena);
    add_argument(&words, "--until", row->options.until, arena);
    EACH (override, row->overrides)
        add_argument(&words, "--set", *override, arena);
    return words;
}

const struct mapping *row_mapping(const struct experiment_row *row, const char *text, struct arena *arena,
                                  struct error *error)
{
    const struct setting *root = setting_read_text(text, "the mapping found", arena, error);
    return root ? mapping_from_settings(root, row->workload, row->platform, arena, error) : NULL;
}

static const char *job_key(const struct job *job, struct arena *arena)
{
    text_builder key = {0};
    text_printf(&key, arena, "%s %" PRId64 " %" PRId64 " ", job->contender->method, job->seed, job->budget);
    text_add(&key, arena, job->row->trains ? "training " : "inference ");
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
        text_printf(&key, arena, "%d", job->contender->without[feature]);
    const name_list words = row_arguments(job->row, arena);
    EACH (word, words)
        text_printf(&key, arena, " %zu:%s", strlen(*word), *word);
    return text_finish(&key, arena);
}

static int seed_count(const struct campaign *campaign, const struct contender *contender)
{
    return campaign->options->quick ? 1 : contender->seeds.count;
}

static void want_trials(struct campaign *campaign, const struct experiment_row *row,
                        const struct contender *contender)
{
    const bool hurries = campaign->options->quick && contender->quick_budget > 0;
    for (int i = 0; i < seed_count(campaign, contender); i++) {
        const struct job job = {row, contender, contender->seeds.items[i],
                                hurries ? contender->quick_budget : contender->budget};
        const char *key = job_key(&job, campaign->arena);
        if (table_get_text(&campaign->job_keys, key) == NONE) {
            table_put_text(&campaign->job_keys, campaign->arena, key, campaign->jobs.count);
            PUSH(campaign->arena, &campaign->jobs, job);
        }
        PUSH(campaign->arena, &campaign->wanted, table_get_text(&campaign->job_keys, key));
    }
}

static bool run_job(void *context, int index, struct message *message, struct arena *arena,
                    struct error *error)
{
    const struct job *job = &((const struct campaign *)context)->jobs.items[index];
    struct search_options options = contender_options(job->contender, job->row);
    options.seed = job->seed;
    options.budget = job->budget;
    options.worker_count = 1;
    struct search_result result;
    if (!search_run(job->row->workload, job->row->platform, &options, &result, arena, error))
        return false;
    const char *text = setting_format(mapping_to_settings(result.mapping, arena), arena);
    const struct mapping *saved = row_mapping(job->row, text, arena, error);
    struct evaluation evaluation;
    if (!saved ||
        !mapping_evaluate(saved, &(struct evaluation_options){EVALUATE_ALL}, &evaluation, arena, error))
        return false;
    const size_t text_size = strlen(text) + 1;
    struct answer *answer = arena_allocate(arena, 1, sizeof *answer + text_size);
    *answer = (struct answer){evaluation.timeline.latency_s, evaluation.metrics.latency_no_contention_s,
                              evaluation.metrics.lower_bound_s};
    memcpy(answer->mapping_text, text, text_size);
    *message = (struct message){answer, (int64_t)(sizeof *answer + text_size)};
    return true;
}

static bool is_stopped(void *context)
{
    const struct campaign *campaign = context;
    return campaign->options->stop && *campaign->options->stop;
}

/* That a method finds nothing that fits is a result of the experiment. The signal that stops a campaign may
 * reach its replays too; that they fail then is no fault. */
static bool note_finished(void *context, int index, const struct worker_result *result, struct error *error)
{
    (void)error;
    struct campaign *campaign = context;
    if (result->error && result->error->kind != ERROR_NO_ANSWER) {
        const struct job *job = &campaign->jobs.items[index];
        campaign->failed = !is_stopped(campaign);
        *campaign->error = *result->error;
        error_add_subject(campaign->error, job->contender->place, "on \"%s\" with seed %" PRId64 "",
                          job->row->name, job->seed);
        return false;
    }
    campaign->results[index] = *result;
    campaign->done++;
    if (campaign->options->report_progress)
        campaign->options->report_progress(campaign->options->progress_context, campaign->done,
                                           campaign->jobs.count);
    return true;
}

static struct trial trial_of(const struct job *job, const struct worker_result *result)
{
    if (result->error)
        return (struct trial){job->seed, INFINITY, INFINITY, INFINITY};
    const struct answer *answer = result->message.bytes;
    return (struct trial){job->seed, answer->latency_s, answer->latency_no_contention_s,
                          answer->lower_bound_s, answer->mapping_text};
}

/* `taken` counts the trials that earlier experiments had. */
static void gather(const struct campaign *campaign, const struct experiment *experiment, int *taken,
                   struct trial_results *results)
{
    const int count = experiment->rows.count * experiment->contenders.count;
    struct standing *standings = NEW_ARRAY(campaign->arena, struct standing, count);
    bool is_finished = true;
    for (int i = 0; i < count; i++) {
        const struct contender *contender = &experiment->contenders.items[i % experiment->contenders.count];
        for (int seed = 0; seed < seed_count(campaign, contender); seed++) {
            const int job = campaign->wanted.items[(*taken)++];
            is_finished = is_finished && campaign->results[job].done;
            if (is_finished)
                PUSH(campaign->arena, &standings[i].trials,
                     trial_of(&campaign->jobs.items[job], &campaign->results[job]));
        }
    }
    if (is_finished)
        PUSH(campaign->arena, &results->outcomes,
             (struct outcome){experiment, standings, campaign->options->quick});
}

bool trials_run(experiment_list experiments, const struct trial_options *options,
                struct trial_results *results, struct arena *arena, struct error *error)
{
    struct campaign campaign = {.options = options, .arena = arena, .error = error};
    EACH (experiment, experiments)
        EACH (row, experiment->rows)
            EACH (contender, experiment->contenders)
                want_trials(&campaign, row, contender);
    campaign.results = NEW_ARRAY(arena, struct worker_result, campaign.jobs.count);

    const struct worker_batch batch = {campaign.jobs.count, options->worker_count, &campaign, run_job,
                                       note_finished,       {options->stop}};
    const bool ran = workers_run(&batch, arena, error) && !campaign.failed;

    *results = (struct trial_results){.search_count = campaign.done};
    int taken = 0;
    EACH (experiment, experiments)
        gather(&campaign, experiment, &taken, results);
    return ran;
}
