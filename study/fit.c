/* MINPACK's Levenberg-Marquardt, which knows neither bounds nor outliers. So it moves unbounded variables
 * that a logistic curve maps to each parameter's logarithm, and it sees errors bent so that their squares add
 * up to a pseudo-Huber loss. One more residual for each variable ties it loosely to its start. */
#include "study/fit.h"

#include <assert.h>
#include <cminpack.h>
#include <math.h>
#include <stdlib.h>

static const double SQUARE_BELOW = 0.05; /* the error at which the loss turns from a square to a line */
static const double TIE_TO_START = 0.01;
static const double EDGE = 0.01; /* a start on a bound moves in by this share, where the curve has a slope */
/* MINPACK's steps are in proportion to a variable, so none may lie near zero. */
static const double MIDDLE = 100;
static const double TOLERANCE = 1e-8;

struct descent {
    const struct fit *fit;
    double *starts, *values;
};

static double variable_of(const struct fit_parameter *parameter)
{
    assert(parameter->least > 0 && parameter->least < parameter->most);
    const double share = log(parameter->value / parameter->least) / log(parameter->most / parameter->least);
    const double inside = fmin(fmax(share, EDGE), 1 - EDGE);
    return MIDDLE + log(inside / (1 - inside));
}

static double value_of(const struct fit_parameter *parameter, double variable)
{
    return parameter->least * pow(parameter->most / parameter->least, 1 / (1 + exp(MIDDLE - variable)));
}

static double bent(double error)
{
    return error * sqrt(2 / (1 + hypot(1, error / SQUARE_BELOW)));
}

static int find_residuals(void *context, int residual_count, int count, const double *variables,
                          double *residuals, int flag)
{
    (void)flag;
    const struct descent *descent = context;
    const struct fit *fit = descent->fit;
    for (int p = 0; p < count; p++) {
        descent->values[p] = value_of(&fit->parameters[p], variables[p]);
        residuals[residual_count - count + p] = TIE_TO_START * (variables[p] - descent->starts[p]);
    }
    fit->find_errors(fit->context, descent->values, residuals);
    for (int e = 0; e < fit->error_count; e++)
        residuals[e] = bent(residuals[e]);
    return 0;
}

double fit_run(const struct fit *fit, struct arena *arena)
{
    const int count = fit->parameter_count;
    const int residual_count = fit->error_count + count;
    const int space_size = residual_count * (count + 1) + 5 * count;
    struct descent descent = {fit, NEW_ARRAY(arena, double, count), NEW_ARRAY(arena, double, count)};
    double *variables = NEW_ARRAY(arena, double, count);
    double *residuals = NEW_ARRAY(arena, double, residual_count);
    for (int p = 0; p < count; p++)
        variables[p] = descent.starts[p] = variable_of(&fit->parameters[p]);
    /* However it stops, it leaves the best point that it found. */
    lmdif1(find_residuals, &descent, residual_count, count, variables, residuals, TOLERANCE,
           NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, double, space_size), space_size);
    for (int p = 0; p < count; p++)
        fit->parameters[p].value = value_of(&fit->parameters[p], variables[p]);
    return pow(enorm(residual_count, residuals), 2);
}

static int ascending(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_of(double *values, int count)
{
    if (count == 0)
        return NAN;
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
