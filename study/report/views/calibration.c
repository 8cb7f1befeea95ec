/* A calibration as text, as JSON and as a file. */
#include "study/report/views/calibration.h"

#include "sim/base/text.h"
#include "sim/io/quantity.h"
#include "study/report/formats/sheet.h"
#include "study/report/formats/text.h"

static void add_errors(struct grid *grid, const struct calibration *calibration, const char *set,
                       bool held_out)
{
    struct arena *arena = grid->page->arena;
    const struct error_summary errors = calibration_errors(calibration, set, held_out);
    if (errors.count > 0)
        GRID_ROW(grid, set, held_out ? "held out" : "fitted", count_text(errors.count).text,
                 text_percent(errors.mean, 1, arena), arena_printf(arena, "%+.1f%%", 100 * errors.bias),
                 text_percent(errors.worst, 1, arena));
}

void report_calibration(const struct page *page, const struct calibration *calibration)
{
    struct grid parameters = GRID(page, "Parameter", ">Fitted");
    EACH (parameter, calibration->parameters)
        GRID_ROW(&parameters, parameter->key, parameter->text);
    grid_print(&parameters, ALL_ROWS);
    page_blank_line(page);

    struct grid errors = GRID(page, "Timings", "Part", ">Count", ">Mean error", ">Bias", ">Worst");
    const name_list sets = calibration_sets(calibration, page->arena);
    EACH (set, sets) {
        add_errors(&errors, calibration, *set, false);
        add_errors(&errors, calibration, *set, true);
    }
    grid_print(&errors, ALL_ROWS);
    if (calibration->notes.count > 0)
        page_blank_line(page);
    EACH (note, calibration->notes)
        page_line(page, "%s", *note);
}

static void record_errors(struct record record, struct error_summary errors)
{
    record_integer(record, "count", errors.count);
    record_real(record, "mean_error", errors.mean);
    record_real(record, "bias", errors.bias);
    record_real(record, "worst_error", errors.worst);
}

static void record_timing(struct record record, const struct timing *timing)
{
    record_text(record, "set", timing->set);
    record_text(record, "file", timing->place.file);
    record_integer(record, "line", timing->place.line);
    record_bool(record, "held_out", timing->is_held_out);
    record_real(record, "measured_s", timing->measured_s);
    record_real(record, "predicted_s", timing->predicted_s);
}

void record_calibration(struct record root, const struct calibration *calibration)
{

    const struct record parameters = record_object(root, "parameters");
    EACH (parameter, calibration->parameters)
        record_real(parameters, parameter->key, parameter->value);
    const struct record sets = record_array(root, "sets");
    const name_list names = calibration_sets(calibration, root.arena);
    EACH (name, names) {
        const struct record set = record_object(sets, NULL);
        record_text(set, "name", *name);
        record_errors(record_object(set, "fitted"), calibration_errors(calibration, *name, false));
        record_errors(record_object(set, "held_out"), calibration_errors(calibration, *name, true));
    }
    const struct record timings = record_array(root, "timings");
    EACH (timing, calibration->timings)
        record_timing(record_object(timings, NULL), timing);
    record_names(root, "notes", calibration->notes);
}

const char *calibration_file(const struct calibration *calibration, name_list words, struct arena *arena)
{
    return arena_printf(arena, "# Fitted by: %s\n%s", text_printable(shell_line(words, arena), arena),
                        setting_format(calibration->fitted, arena));
}
