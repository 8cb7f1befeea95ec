/* The text has one table of parameters and one of errors. The data also has every timing. */
#include "study/report/views/calibration.h"

#include "study/printable.h"
#include "study/report/views/metrics.h"

static void view_parameters(struct report *report, const struct calibration *calibration)
{
    struct record *values = record_object(report->data, "parameters");
    struct record *table = table_create(report->arena);
    EACH (parameter, calibration->parameters) {
        struct record *row = record_object(table, NULL);
        record_real(values, parameter->key, parameter->value);
        record_text(row, NULL, "Parameter", parameter->key);
        record_figure(row, NULL, "Fitted", UNIT_NUMBER, parameter->value)->shown = parameter->text;
    }
    report_table(report, (struct table_view){table});
}

static void add_errors(struct record *set, struct record *table, const struct calibration *calibration,
                       const char *name, bool held_out)
{
    const struct error_summary errors = calibration_errors(calibration, name, held_out);
    struct record *row = record_object(set, held_out ? "held_out" : "fitted");
    record_text(row, NULL, "Timings", name);
    record_text(row, NULL, "Part", held_out ? "held out" : "fitted");
    record_integer(row, "count", "Count", errors.count);
    record_figure(row, "mean_error", "Mean error", UNIT_SHARE, errors.mean);
    record_figure(row, "bias", "Bias", UNIT_SHARE, errors.bias)->shown =
        arena_printf(set->arena, "%+.1f%%", 100 * errors.bias);
    record_figure(row, "worst_error", "Worst", UNIT_SHARE, errors.worst);
    if (errors.count > 0)
        *record_object(table, NULL) = *row;
}

static void record_timing(struct record *record, const struct timing *timing)
{
    record_text(record, "set", NULL, timing->set);
    record_text(record, "file", NULL, timing->place.file);
    record_integer(record, "line", NULL, timing->place.line);
    record_bool(record, "held_out", timing->is_held_out);
    record_real(record, "measured_s", timing->measured_s);
    record_real(record, "predicted_s", timing->predicted_s);
}

void view_calibration(struct report *report, const struct calibration *calibration)
{
    view_parameters(report, calibration);
    struct record *sets = record_list(report->data, "sets");
    struct record *errors = table_create(report->arena);
    const name_list names = calibration_sets(calibration, report->arena);
    EACH (name, names) {
        struct record *set = record_object(sets, NULL);
        record_text(set, "name", NULL, *name);
        add_errors(set, errors, calibration, *name, false);
        add_errors(set, errors, calibration, *name, true);
    }
    report_spaced_table(report, (struct table_view){errors});
    struct record *timings = record_list(report->data, "timings");
    EACH (timing, calibration->timings)
        record_timing(record_object(timings, NULL), timing);
    report_notes(report, calibration->notes);
}

/* The command line leaves out what does not bear on the fit. */
const char *calibration_file(const struct calibration *calibration, const struct request *request,
                             struct arena *arena)
{
    static const char *const keys[] = {"gpu", "platform", "rows", "hold_out"};
    name_list words = {0};
    EACH (path, request->operands)
        PUSH(arena, &words, *path);
    for (int i = 0; i < LENGTH(keys); i++) {
        const struct request_value *value = request_find(request, keys[i]);
        if (value) {
            PUSH(arena, &words, request_flag(value->key, arena));
            PUSH(arena, &words, value->text);
        }
    }
    return arena_printf(arena, "# Fitted by: marsim calibrate %s\n%s",
                        text_printable(shell_line(words, arena), arena),
                        setting_format(calibration->fitted, arena));
}
