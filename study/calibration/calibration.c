/* Tells files of timings apart by their first bytes, hands them to their calibrator, and sums up its
 * errors. */
#include "study/calibration/calibration.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "study/calibration/collective_timings.h"

#include "study/calibration/kernels.h"

enum { START_BYTES = 1 << 16 };

static const struct timing_kind *const kinds[] = {
    &gemm_timings,
    &convolution_timings,
    &operator_timings,
    &attention_timings,
    &nccl_log_kind,
    &collective_table_kind,
    NULL,
};

const struct timing_kind *timing_kind_of(const char *path, struct arena *arena, struct error *error)
{
    struct file_text start;
    if (!file_read_start(path, START_BYTES, &start, arena)) {
        if (file_read_text(path, &start, arena, error))
            error_set_at(error, (struct place){path}, "timings are read twice; save them in a file first");
        return NULL;
    }
    for (const struct timing_kind *const *kind = kinds; *kind; kind++)
        if ((*kind)->recognises(start, arena))
            return *kind;
    error_set_at(error, (struct place){path}, "these are no timings that calibrate knows; give it");
    for (const struct timing_kind *const *kind = kinds; *kind; kind++)
        error_append(error, "%s %s", kind == kinds ? "" : kind[1] ? "," : ", or", (*kind)->name);
    return NULL;
}

static void warn_of_poor_fits(struct calibration *calibration, struct arena *arena)
{
    const double poor = 0.2;
    const name_list sets = calibration_sets(calibration, arena);
    EACH (set, sets) {
        const double mean = calibration_errors(calibration, *set, false).mean;
        if (mean > poor)
            notes_add(&calibration->notes, arena,
                      "Warning: the fit is poor for \"%s\", with a mean error of %.0f%%. Check that the "
                      "timings are of this machine, and of one kind of run.",
                      *set, 100 * mean);
    }
}

bool calibrate(const struct request *request, const struct problem *problem, struct calibration *calibration,
               struct arena *arena, struct error *error)
{
    *calibration = (struct calibration){0};
    const struct timing_kind *first = NULL;
    EACH (path, request->operands) {
        const struct timing_kind *kind = timing_kind_of(*path, arena, error);
        if (!kind)
            return false;
        first = first ? first : kind;
        if (kind->calibrate != first->calibrate)
            return FAIL_AT(error, (struct place){*path},
                           "kernels fit a design and collectives a platform; calibrate this apart from %s",
                           request->operands.items[0]);
    }
    if (!first || !first->calibrate(request, problem, calibration, arena, error))
        return false;
    warn_of_poor_fits(calibration, arena);
    return true;
}

bool row_is_of(const char *cell, const char *wanted)
{
    if (!*cell || !*wanted)
        return true;
    for (const char *found = strcasestr(cell, wanted); found; found = strcasestr(found + 1, wanted))
        if (!isdigit((unsigned char)found[strlen(wanted)]))
            return true;
    return false;
}

struct error_summary calibration_errors(const struct calibration *calibration, const char *set, bool held_out)
{
    struct error_summary sum = {0};
    EACH (timing, calibration->timings) {
        if (timing->is_held_out != held_out || (set && strcmp(timing->set, set) != 0))
            continue;
        const double miss = timing->predicted_s / timing->measured_s - 1;
        sum = (struct error_summary){sum.count + 1, sum.mean + fabs(miss), fmax(sum.worst, fabs(miss)),
                                     sum.bias + miss};
    }
    if (sum.count == 0)
        return (struct error_summary){0, NAN, NAN, NAN};
    return (struct error_summary){sum.count, sum.mean / sum.count, sum.worst, sum.bias / sum.count};
}

name_list calibration_sets(const struct calibration *calibration, struct arena *arena)
{
    name_list sets = {0};
    EACH (timing, calibration->timings) {
        bool is_known = false;
        EACH (set, sets)
            is_known = is_known || strcmp(*set, timing->set) == 0;
        if (!is_known)
            PUSH(arena, &sets, timing->set);
    }
    return sets;
}
