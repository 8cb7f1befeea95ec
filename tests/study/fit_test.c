/* Fits of a line, whose true parameters are known. */
#include "study/fit.h"
#include "tests/support/test.h"

enum { POINTS = 20 };

/* The truth is 3 us and 2 ns a byte. The context is what every tenth timing is multiplied by. */
static void line_errors(const void *context, const double *values, double *errors)
{
    for (int i = 0; i < POINTS; i++) {
        const double bytes = 1 << i;
        const double measured_s = (3e-6 + 2e-9 * bytes) * (i % 10 == 5 ? *(const double *)context : 1);
        errors[i] = log((values[0] + values[1] * bytes) / measured_s);
    }
}

TEST_LOOP(a_fit_finds_the_truth_despite_wild_timings_and_leaves_idle_parameters, 2)
{
    const double wildness = _i == 0 ? 1 : 10; /* least squares would be 26% off */
    struct fit_parameter parameters[] = {{1e-5, 1e-7, 1e-3}, {1e-10, 1e-12, 1e-6}, {7, 1, 100}};
    fit_run(&(struct fit){parameters, 3, POINTS, line_errors, &wildness}, test_arena());
    ck_assert_double_eq_tol(parameters[0].value / 3e-6, 1, 0.01);
    ck_assert_double_eq_tol(parameters[1].value / 2e-9, 1, 0.01);
    ck_assert_double_eq_tol(parameters[2].value, 7, 1e-3);
}

TEST(a_fit_stays_within_its_bounds)
{
    const double wildness = 1;
    struct fit_parameter parameters[] = {{1e-7, 1e-7, 1e-6}, {1e-10, 1e-12, 1e-6}};
    fit_run(&(struct fit){parameters, 2, POINTS, line_errors, &wildness}, test_arena());
    ck_assert_double_le(parameters[0].value, 1e-6);
    ck_assert_double_ge(parameters[0].value, 0.99e-6);
}
