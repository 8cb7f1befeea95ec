/* A template has one hole, for JSON, from which its scripts draw the page. The JSON is ASCII with every "<"
 * escaped, so no name can end the element that holds it. */
#include "study/report/html/page.h"

#include <assert.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/io/file.h"
#include "study/printable.h"
#include "study/report/formats/cells.h"
#include "study/report/formats/formats.h"
#include "study/report/terms.h"

static const char hole[] = "@DATA@";

enum { TABLE_LINES = 1025, TEXT_WIDTH = 200, DIGITS = 10 };

struct report *page_report_create(struct arena *arena)
{
    struct report *report = report_create(false, arena);
    report->table_lines = TABLE_LINES;
    return report;
}

/* A cell is its text or, if it is a figure, its text and the value by which it sorts. */
static void record_cell(struct record *cells, const struct entry *entry)
{
    struct entry wide = entry ? *entry : (struct entry){0};
    wide.width = TEXT_WIDTH;
    const char *text = entry_text(&wide, cells->arena);
    if (wide.type != VALUE_FIGURE && wide.type != VALUE_INTEGER) {
        record_text(cells, NULL, NULL, text);
        return;
    }
    struct record *pair = record_list(cells, NULL);
    record_text(pair, NULL, NULL, text);
    record_real(pair, NULL, wide.type == VALUE_FIGURE ? wide.figure : (double)wide.integer);
}

/* The rows of a table with a topic bring their data, as --json gives it. */
static void record_table(struct record *table, const struct table_view *view)
{
    const struct cells cells = cells_of(view, table->arena);
    record_text(table, "topic", NULL, view->topic);
    record_text(table, "title", NULL, view->title);
    record_integer(table, "leftOut", NULL, cells.left_out_count);
    struct record *headings = record_list(table, "headings");
    EACH (column, cells.columns)
        record_text(headings, NULL, NULL, column->cells.items[0]);
    struct record *rows = record_list(table, "rows");
    for (int i = 0; i < cells.row_count; i++) {
        struct record *row = record_object(rows, NULL);
        struct record *row_cells = record_list(row, "cells");
        EACH (column, cells.columns)
            record_cell(row_cells, column->entries[i]);
        if (view->topic)
            *record_object(row, "data") = *row_shown(view, i);
    }
}

/* A paragraph is a line, which is a text, or a table. */
static struct record *record_page(const struct report *report, const struct record *pictures)
{
    struct record *page = record_create(report->arena);
    struct record *paragraphs = record_list(page, "paragraphs");
    EACH (paragraph, report->paragraphs) {
        if (paragraph->table.table)
            record_table(record_object(paragraphs, NULL), &paragraph->table);
        else if (paragraph->line && *paragraph->line)
            record_text(paragraphs, NULL, NULL, text_printable(paragraph->line, report->arena));
    }
    record_names(page, "notes", report->notes);
    struct record *meanings = record_object(page, "terms");
    for (const struct explained_term *term = explained_terms; term->name; term++)
        record_text(meanings, term->name, NULL, term->meaning);
    *record_object(page, "pictures") = *pictures;
    return page;
}

struct output {
    text_builder text;
    struct arena *arena;
};

static int add_escaped(const char *bytes, size_t size, void *context)
{
    struct output *output = context;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == '<')
            text_add(&output->text, output->arena, "\\u003c");
        else
            PUSH(output->arena, &output->text, bytes[i]);
    return 0;
}

bool page_write(const char *template, const struct report *report, const struct record *pictures,
                const char *path, struct error *error)
{
    struct output output = {.arena = report->arena};
    const char *at = strstr(template, hole);
    assert(at);
    text_add_bytes(&output.text, output.arena, template, (size_t)(at - template));
    json_t *json = json_of(record_page(report, pictures));
    json_dump_callback(json, add_escaped, &output,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    json_decref(json);
    text_add(&output.text, output.arena, at + strlen(hole));
    return file_replace(path, output.text.items, output.text.count, error);
}
