/* A report is built once, by a view (views/), and then rendered in any format (formats/).
 *
 * Its data is a tree of records and lists. Each entry of a record may have a key, a label or both. JSON and
 * CSV show the entries that have a key, as bare values. Text and Markdown show those that have a label, in
 * their units. A table is a list of records, whose labels are its headings:
 *
 *     struct record *jobs = record_list(report->data, "jobs");
 *     struct record *row = record_object(jobs, NULL);
 *     record_text(row, "name", "Job", name);
 *     record_figure(row, "latency_s", "Latency", UNIT_SECONDS, latency_s);
 *     report_table(report, (struct table_view){jobs});
 *
 * Users' text may hold any bytes. Each format makes it safe, so no view needs to. */
#pragma once

#include "mapping/metrics.h"
#include "sim/io/names.h"
#include "sim/io/setting.h"

enum value_type { VALUE_TEXT, VALUE_FIGURE, VALUE_INTEGER, VALUE_BOOL, VALUE_RECORD };

struct entry {
    const char *key;   /* NULL within a list */
    const char *label; /* may be "", for a column with no heading */
    enum value_type type;
    enum figure_unit unit;
    union {
        const char *text; /* NULL is unknown */
        double figure;    /* one that is not finite is unknown */
        int64_t integer;
        bool truth;
        struct record *record;
    };
    /* These are optional, and are set through the pointer that the record_ functions return. */
    const char *shown; /* what people see in place of the value */
    int width;         /* people see at most this many columns of a text */
    /* If its value is unknown, JSON leaves the key out in place of a null. A table for people leaves the
     * column out if no row knows it. */
    bool is_optional;
};

/* An object of JSON or a row of a table; or, if `is_list`, an array or a table. */
struct record {
    struct arena *arena;
    bool is_list;
    LIST(struct entry) entries;
};

struct record *record_create(struct arena *arena);
struct record *table_create(struct arena *arena);

/* These add an entry, and return it until the next is added. They borrow every text. */
struct entry *record_text(struct record *record, const char *key, const char *label, const char *text);
struct entry *record_figure(struct record *record, const char *key, const char *label, enum figure_unit unit,
                            double figure);
struct entry *record_integer(struct record *record, const char *key, const char *label, int64_t integer);
struct entry *record_bytes(struct record *record, const char *key, const char *label, int64_t bytes);
struct entry *record_metric(struct record *record, const struct metric_field *field,
                            const struct metrics *metrics);

/* These add what only JSON and CSV show. record_index gives null for NONE. */
void record_real(struct record *record, const char *key, double figure);
void record_bool(struct record *record, const char *key, bool truth);
void record_index(struct record *record, const char *key, int index);
void record_names(struct record *record, const char *key, name_list names);
void record_setting(struct record *record, const char *key, const struct setting *setting);

/* These add an empty record or list, and return it. */
struct record *record_object(struct record *record, const char *key);
struct record *record_list(struct record *record, const char *key);

bool entry_is_known(const struct entry *entry);

/* A value as people see it, such as "1.250 ms". An unknown figure is "-". */
const char *figure_text(enum figure_unit unit, double figure, struct arena *arena);
const char *entry_text(const struct entry *entry, struct arena *arena);

/* How a table is shown to people. All but `table` is optional. */
struct table_view {
    const struct record *table;
    int line_limit;    /* where there are more rows, the last line says how many are left out */
    int_list rows;     /* those to show, in order; by default all */
    const char *title; /* a titled table is indented */
    bool is_indented;
    const char *topic; /* by which a page knows a table that it draws in its own way */
};

/* What people see, from top to bottom: a line, which may be empty, or a table. */
struct paragraph {
    const char *line;
    const char *markdown; /* if not NULL, Markdown shows this as it stands, in place of the line */
    struct table_view table;
};

struct report {
    struct arena *arena;
    struct record *data;
    LIST(struct paragraph) paragraphs;
    name_list notes; /* people see them last */
    bool needs_data; /* if not, it is only for people, and a view may skip long lists that they do not see */
    int table_lines; /* a page has room for this many lines of any table; 0 for a terminal */
};

struct report *report_create(bool needs_data, struct arena *arena);

void report_line(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);
void report_blank_line(struct report *report);

/* Adds notes (sim/io/notes.h) to the text, and to the list "notes" of the data, which it makes if need be. */
void report_notes(struct report *report, name_list notes);

/* How many lines of a table are shown, if one screen has room for `on_screen`. */
int report_line_limit(const struct report *report, int on_screen);

/* Shows a table, unless it has no rows. The second puts an empty line above it. */
void report_table(struct report *report, struct table_view view);
void report_spaced_table(struct report *report, struct table_view view);
