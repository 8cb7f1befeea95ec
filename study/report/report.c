/* Builds reports, and turns values into the text that people see. */
#include "study/report/report.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "sim/io/notes.h"
#include "sim/io/quantity.h"
#include "study/printable.h"
#include "study/request.h"

struct record *record_create(struct arena *arena)
{
    return COPY_ARRAY(arena, struct record, &(struct record){arena}, 1);
}

struct record *table_create(struct arena *arena)
{
    return COPY_ARRAY(arena, struct record, (&(struct record){arena, .is_list = true}), 1);
}

static struct entry *add(struct record *record, struct entry entry)
{
    PUSH(record->arena, &record->entries, entry);
    return &record->entries.items[record->entries.count - 1];
}

struct entry *record_text(struct record *record, const char *key, const char *label, const char *text)
{
    return add(record, (struct entry){key, label, VALUE_TEXT, .text = text});
}

struct entry *record_figure(struct record *record, const char *key, const char *label, enum figure_unit unit,
                            double figure)
{
    return add(record, (struct entry){key, label, VALUE_FIGURE, unit, .figure = figure});
}

struct entry *record_integer(struct record *record, const char *key, const char *label, int64_t integer)
{
    return add(record, (struct entry){key, label, VALUE_INTEGER, UNIT_COUNT, .integer = integer});
}

struct entry *record_bytes(struct record *record, const char *key, const char *label, int64_t bytes)
{
    return add(record, (struct entry){key, label, VALUE_INTEGER, UNIT_BYTES, .integer = bytes});
}

struct entry *record_metric(struct record *record, const struct metric_field *field,
                            const struct metrics *metrics)
{
    const double figure = metric_get(metrics, field);
    return field->unit == UNIT_BYTES && !isnan(figure)
               ? record_bytes(record, field->key, field->label, metric_get_bytes(metrics, field))
               : record_figure(record, field->key, field->label, field->unit, figure);
}

void record_real(struct record *record, const char *key, double figure)
{
    record_figure(record, key, NULL, UNIT_NUMBER, figure);
}

void record_bool(struct record *record, const char *key, bool truth)
{
    add(record, (struct entry){key, NULL, VALUE_BOOL, .truth = truth});
}

void record_index(struct record *record, const char *key, int index)
{
    if (index == NONE)
        record_real(record, key, NAN);
    else
        record_integer(record, key, NULL, index);
}

struct record *record_object(struct record *record, const char *key)
{
    return add(record, (struct entry){key, NULL, VALUE_RECORD, .record = record_create(record->arena)})
        ->record;
}

struct record *record_list(struct record *record, const char *key)
{
    return add(record, (struct entry){key, NULL, VALUE_RECORD, .record = table_create(record->arena)})
        ->record;
}

void record_names(struct record *record, const char *key, name_list names)
{
    struct record *list = record_list(record, key);
    EACH (name, names)
        record_text(list, NULL, NULL, *name);
}

void record_setting(struct record *record, const char *key, const struct setting *setting)
{
    if (setting->type == SETTING_TEXT) {
        record_text(record, key, NULL, setting->text);
    } else if (setting->type == SETTING_INTEGER) {
        record_integer(record, key, NULL, setting->integer);
    } else if (setting->type == SETTING_REAL) {
        record_real(record, key, setting->real);
    } else if (setting->type == SETTING_BOOL) {
        record_bool(record, key, setting->truth);
    } else {
        struct record *children = (setting->type == SETTING_LIST ? record_list : record_object)(record, key);
        EACH (child, setting->children)
            record_setting(children, (*child)->name, *child);
    }
}

bool entry_is_known(const struct entry *entry)
{
    return entry->type == VALUE_TEXT ? entry->text != NULL
                                     : entry->type != VALUE_FIGURE || isfinite(entry->figure);
}

const char *figure_text(enum figure_unit unit, double figure, struct arena *arena)
{
    if (!isfinite(figure))
        return "-";
    switch (unit) {
    case UNIT_COUNT:
        return arena_printf(arena, "%.0f", figure);
    case UNIT_SECONDS:
        return arena_text(arena, time_text(figure).text);
    case UNIT_BYTES:
        return arena_text(arena, size_text(llround(figure)).text);
    case UNIT_JOULE_SECONDS:
        return arena_printf(arena, "%.4g mJ ms", 1e6 * figure);
    case UNIT_JOULES:
        return arena_text(arena, quantity_text(QUANTITY_ENERGY, figure).text);
    case UNIT_AREA:
        return arena_text(arena, quantity_text(QUANTITY_AREA, figure).text);
    case UNIT_WATTS:
        return arena_text(arena, quantity_text(QUANTITY_POWER, figure).text);
    case UNIT_RATE: /* with four significant digits at least, and no exponent for what a machine can do */
        return figure >= 999.95 && figure < 1e15
                   ? arena_printf(arena, "%s/s", count_text(llround(figure)).text)
                   : arena_printf(arena, "%.4g/s", figure);
    case UNIT_SHARE:
        return text_percent(figure, 1, arena);
    case UNIT_RATIO:
        return arena_printf(arena, "%.2fx", figure);
    case UNIT_NUMBER:
        break;
    }
    return arena_printf(arena, "%.8g", figure);
}

const char *entry_text(const struct entry *entry, struct arena *arena)
{
    if (entry->shown)
        return text_printable(entry->shown, arena);
    if (entry->type == VALUE_FIGURE)
        return figure_text(entry->unit, entry->figure, arena);
    if (entry->type == VALUE_INTEGER)
        return arena_text(arena, (entry->unit == UNIT_BYTES ? size_text : count_text)(entry->integer).text);
    const char *text = entry->type == VALUE_TEXT && entry->text ? entry->text : "";
    return entry->width > 0 ? text_clip(text, entry->width, arena) : text_printable(text, arena);
}

struct report *report_create(bool needs_data, struct arena *arena)
{
    struct report *report = NEW(arena, struct report);
    *report = (struct report){arena, record_create(arena), .needs_data = needs_data};
    return report;
}

void report_line(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vprintf(report->arena, format, arguments);
    va_end(arguments);
    PUSH(report->arena, &report->paragraphs, (struct paragraph){line});
}

void report_blank_line(struct report *report)
{
    PUSH(report->arena, &report->paragraphs, (struct paragraph){"", ""});
}

int report_line_limit(const struct report *report, int on_screen)
{
    return report->table_lines > on_screen ? report->table_lines : on_screen;
}

void report_table(struct report *report, struct table_view view)
{
    if (view.line_limit > 0)
        view.line_limit = report_line_limit(report, view.line_limit);
    if (view.table->entries.count > 0)
        PUSH(report->arena, &report->paragraphs, (struct paragraph){.table = view});
}

void report_spaced_table(struct report *report, struct table_view view)
{
    if (view.table->entries.count > 0)
        report_blank_line(report);
    report_table(report, view);
}

void report_notes(struct report *report, name_list notes)
{
    struct record *list = NULL;
    EACH (entry, report->data->entries)
        if (entry->key && strcmp(entry->key, "notes") == 0)
            list = entry->record;
    list = list ? list : record_list(report->data, "notes");
    EACH (note, notes)
        notes_add(&report->notes, report->arena, "%s", request_spell(*note, report->arena));
    while (list->entries.count < report->notes.count)
        record_text(list, NULL, NULL, report->notes.items[list->entries.count]);
}
