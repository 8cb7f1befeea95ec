/* A step's time is piecewise linear in these constants. So each round predicts every run once more for each
 * constant, fits on the slopes, and moves there. The fits that leave a model out use the last round's slopes;
 * every error that is reported comes from a real prediction. */
#include "study/validation/stack_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "study/fit.h"

enum { MOST_ROUNDS = 5 };

static const double probe = 1.05, reach = 2, settled = 1.1;

/* A run that is this many times slower than predicted, beside the others, has stalled, and is not fitted. */
static const double stalled = 1.4;

struct constant {
    const char *key, *unit; /* the text before the number, and after it */
};

struct point {
    double values[MOST_STACK_CONSTANTS];
};

struct fitting {
    const struct request *request;
    run_list runs;
    LIST(struct constant) constants;
    struct point origin;
    const struct forecast *at_origin, *probed[MOST_STACK_CONSTANTS];
    double stall_ratio;               /* of measured to predicted time, at the origin */
    const struct run_setup *left_out; /* a run of the model that does not count, or NULL */
    struct arena *arena;
    struct error *error;
};

static bool add_constant(struct fitting *fitting, const char *start)
{
    if (fitting->constants.count == MOST_STACK_CONSTANTS)
        return FAIL(fitting->error, ERROR_INPUT,
                    OPTION("fit") " takes at most %d constants; fit the hardware with calibrate",
                    MOST_STACK_CONSTANTS);
    const char *sign = strchr(start, '=');
    char *unit = NULL;
    const double value = sign ? strtod(sign + 1, &unit) : 0;
    if (!(value > 0) || !isfinite(value))
        return FAIL(
            fitting->error, ERROR_INPUT,
            OPTION("fit") " %s gives no number above 0 to start from; write one, as in a100.dispatch=50us",
            start);
    fitting->origin.values[fitting->constants.count] = value;
    PUSH(fitting->arena, &fitting->constants,
         (struct constant){arena_printf(fitting->arena, "%.*s", (int)(sign + 1 - start), start), unit});
    return true;
}

static name_list constants_at(const struct fitting *fitting, const struct point *point)
{
    name_list texts = {0};
    EACH (constant, fitting->constants) {
        const char *text = arena_printf(fitting->arena, "%s%.4g%s", constant->key, point->values[texts.count],
                                        constant->unit);
        PUSH(fitting->arena, &texts, text);
    }
    return texts;
}

/* A refusal is an error here, since the fit would go on without that run. */
static const struct forecast *predict_at(const struct fitting *fitting, run_list runs,
                                         const struct point *point)
{
    struct request request = request_copy(fitting->request, fitting->arena);
    const name_list constants = constants_at(fitting, point);
    EACH (constant, constants)
        PUSH(fitting->arena, &request.overrides, *constant);
    const struct forecast *forecasts = runs_predict(&request, runs, fitting->arena, fitting->error);
    for (int r = 0; forecasts && r < runs.count; r++) {
        if (forecasts[r].refusal) {
            *fitting->error = *forecasts[r].refusal;
            return NULL;
        }
    }
    return forecasts;
}

static double slowness(const struct fitting *fitting, int run)
{
    return fitting->runs.items[run].measured_s / fitting->at_origin[run].prediction.step_s;
}

static double find_stall_ratio(const struct fitting *fitting)
{
    double *ratios = NEW_ARRAY(fitting->arena, double, fitting->runs.count);
    int count = 0;
    for (int r = 0; r < fitting->runs.count; r++)
        if (!isnan(slowness(fitting, r)))
            ratios[count++] = slowness(fitting, r);
    return stalled * fmax(1, median_of(ratios, count));
}

static bool measure_slopes(struct fitting *fitting)
{
    fitting->at_origin = predict_at(fitting, fitting->runs, &fitting->origin);
    bool measured = fitting->at_origin != NULL;
    fitting->stall_ratio = measured ? find_stall_ratio(fitting) : 0;
    for (int c = 0; measured && c < fitting->constants.count; c++) {
        struct point point = fitting->origin;
        point.values[c] *= probe;
        fitting->probed[c] = predict_at(fitting, fitting->runs, &point);
        measured = fitting->probed[c] != NULL;
    }
    return measured;
}

static void find_errors(const void *context, const double *values, double *errors)
{
    const struct fitting *fitting = context;
    for (int r = 0; r < fitting->runs.count; r++) {
        const struct measured_run *run = &fitting->runs.items[r];
        const double origin_s = fitting->at_origin[r].prediction.step_s;
        double step_s = origin_s;
        for (int c = 0; c < fitting->constants.count; c++)
            step_s += (fitting->probed[c][r].prediction.step_s - origin_s) / (probe - 1) *
                      (values[c] / fitting->origin.values[c] - 1);
        const bool counts = slowness(fitting, r) <= fitting->stall_ratio &&
                            !(fitting->left_out && runs_share_model(fitting->left_out, &run->setup));
        errors[r] = counts ? log(fmax(step_s, origin_s / (reach * reach)) / run->measured_s) : 0;
    }
}

static struct point fit_on_slopes(const struct fitting *fitting)
{
    struct fit_parameter parameters[MOST_STACK_CONSTANTS] = {0};
    struct point point = fitting->origin;
    for (int c = 0; c < fitting->constants.count; c++)
        parameters[c] =
            (struct fit_parameter){point.values[c], point.values[c] / reach, point.values[c] * reach};
    fit_run(&(struct fit){parameters, fitting->constants.count, fitting->runs.count, find_errors, fitting},
            fitting->arena);
    for (int c = 0; c < fitting->constants.count; c++)
        point.values[c] = parameters[c].value;
    return point;
}

static bool is_near_origin(const struct fitting *fitting, const struct point *point)
{
    for (int c = 0; c < fitting->constants.count; c++)
        if (fabs(log(point->values[c] / fitting->origin.values[c])) > log(settled))
            return false;
    return true;
}

/* The runs of the model of run `first`; none if an earlier run has that model. */
static run_list runs_of_model(run_list runs, int first, struct arena *arena)
{
    run_list own = {0};
    for (int r = 0; r < runs.count; r++) {
        if (!runs_share_model(&runs.items[first].setup, &runs.items[r].setup))
            continue;
        if (r < first)
            break;
        PUSH(arena, &own, runs.items[r]);
    }
    return own;
}

static bool leave_out_each(struct fitting *fitting, struct stack_fit *fit)
{
    for (int first = 0; first < fitting->runs.count; first++) {
        const run_list own = runs_of_model(fitting->runs, first, fitting->arena);
        if (own.count == 0 || own.count == fitting->runs.count)
            continue;
        fitting->left_out = &own.items[0].setup;
        const struct point point = fit_on_slopes(fitting);
        const struct forecast *forecasts = predict_at(fitting, own, &point);
        if (!forecasts)
            return false;
        PUSH(fitting->arena, &fit->left_out,
             (struct left_out_model){run_model_name(fitting->left_out, fitting->arena),
                                     constants_at(fitting, &point), own, forecasts});
    }
    return true;
}

static bool check_measured(run_list runs, struct error *error)
{
    EACH (run, runs)
        if (!isnan(run->measured_s))
            return true;
    return FAIL(error, ERROR_INPUT, OPTION("fit") " needs measurements; add the column measured_s");
}

const struct stack_fit *stack_fit(const struct request *request, run_list runs, struct arena *arena,
                                  struct error *error)
{
    struct fitting fitting = {request, runs, .arena = arena, .error = error};
    EACH (start, request->fitted)
        if (!add_constant(&fitting, *start))
            return NULL;
    if (!check_measured(runs, error))
        return NULL;
    struct point point = fitting.origin;
    for (int round = 0; round == 0 || (round < MOST_ROUNDS && !is_near_origin(&fitting, &point)); round++) {
        fitting.origin = point;
        if (!measure_slopes(&fitting))
            return NULL;
        point = fit_on_slopes(&fitting);
    }
    struct stack_fit *fit = NEW(arena, struct stack_fit);
    *fit = (struct stack_fit){constants_at(&fitting, &point), predict_at(&fitting, runs, &point)};
    for (int r = 0; r < runs.count; r++)
        fit->stalled_count += slowness(&fitting, r) > fitting.stall_ratio;
    return fit->forecasts && leave_out_each(&fitting, fit) ? fit : NULL;
}
