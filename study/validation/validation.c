/* Each run is predicted in a worker process, which sends back its prediction or its error. */
#include "study/validation/validation.h"

#include <math.h>
#include <string.h>

#include "sim/base/workers.h"
#include "study/fit.h"

enum { LEAST_GROUP = 3 };

static const double near_best = 1.05;

struct round {
    const struct request *request;
    run_list runs;
    struct forecast *forecasts;
};

static bool predict_one(void *context, int item, struct message *message, struct arena *arena,
                        struct error *error)
{
    const struct round *round = context;
    struct prediction *prediction = NEW(arena, struct prediction);
    *message = (struct message){prediction, sizeof *prediction};
    const struct run_setup *setup = &round->runs.items[item].setup;
    if ((setup->kind == RUN_TRAINING ? training_predict : inference_predict)(setup, round->request,
                                                                             prediction, arena, error))
        return true;
    error_add_place(error, setup->place);
    return false;
}

static bool take_forecast(void *context, int item, const struct worker_result *result, struct error *error)
{
    (void)error;
    const struct round *round = context;
    const struct prediction *prediction = result->error ? &(struct prediction){NAN} : result->message.bytes;
    round->forecasts[item] = (struct forecast){*prediction, result->error};
    return true;
}

const struct forecast *runs_predict(const struct request *request, run_list runs, struct arena *arena,
                                    struct error *error)
{
    struct round round = {request, runs, NEW_ARRAY(arena, struct forecast, runs.count)};
    const struct worker_batch batch = {runs.count,    (int)request->worker_count, &round,       predict_one,
                                       take_forecast, request->search.monitor,    "Predicting", "runs"};
    return workers_run(&batch, arena, error) ? round.forecasts : NULL;
}

static bool are_rivals(const struct run_setup *a, const struct run_setup *b)
{
    return a->kind == RUN_TRAINING && a->training.gpus == b->training.gpus &&
           a->training.batch == b->training.batch && a->training.sequence == b->training.sequence &&
           a->training.attention == b->training.attention &&
           strcmp(a->training.dtype, b->training.dtype) == 0 && runs_share_model(a, b) &&
           strcmp(a->platform, b->platform) == 0;
}

/* Counts the group of `first`, unless an earlier run has. */
static void rank_group(run_list runs, const struct forecast *forecasts, int first, struct accuracy *accuracy)
{
    int count = 0;
    int chosen = first;
    double best_s = INFINITY;
    for (int r = 0; r < runs.count; r++) {
        if (isnan(forecast_error(&forecasts[r], &runs.items[r])) ||
            !are_rivals(&runs.items[first].setup, &runs.items[r].setup))
            continue;
        if (r < first)
            return;
        count++;
        chosen = forecasts[r].prediction.step_s < forecasts[chosen].prediction.step_s ? r : chosen;
        best_s = fmin(best_s, runs.items[r].measured_s);
    }
    accuracy->groups += count >= LEAST_GROUP;
    accuracy->groups_ranked_well +=
        count >= LEAST_GROUP && runs.items[chosen].measured_s <= near_best * best_s;
}

static void add_memory(run_list runs, const struct forecast *forecasts, struct accuracy *accuracy)
{
    double sum = 0;
    for (int r = 0; r < runs.count; r++) {
        const struct measured_run *run = &runs.items[r];
        const double error = forecast_memory_error(&forecasts[r], run);
        accuracy->memory_count += !isnan(error);
        sum += isnan(error) ? 0 : fabs(error);
        accuracy->status_count += run->status != STATUS_UNKNOWN;
        accuracy->fits_right +=
            !forecasts[r].refusal &&
            run->status == (forecast_fits(&forecasts[r]) ? STATUS_OK : STATUS_OUT_OF_MEMORY);
    }
    accuracy->memory_error = accuracy->memory_count > 0 ? sum / accuracy->memory_count : NAN;
}

struct accuracy accuracy_of(run_list runs, const struct forecast *forecasts, struct arena *arena)
{
    struct accuracy accuracy = {.worst_error = NAN};
    double *errors = NEW_ARRAY(arena, double, runs.count);
    for (int r = 0; r < runs.count; r++) {
        const double error = forecast_error(&forecasts[r], &runs.items[r]);
        if (isnan(error))
            continue;
        errors[accuracy.run_count++] = fabs(error);
        accuracy.mean_error += fabs(error);
        accuracy.bias += error;
        accuracy.worst_error = fmax(accuracy.worst_error, fabs(error));
        rank_group(runs, forecasts, r, &accuracy);
    }
    const double count = accuracy.run_count > 0 ? (double)accuracy.run_count : (double)NAN;
    accuracy.mean_error /= count;
    accuracy.bias /= count;
    accuracy.median_error = median_of(errors, accuracy.run_count);
    add_memory(runs, forecasts, &accuracy);
    return accuracy;
}
