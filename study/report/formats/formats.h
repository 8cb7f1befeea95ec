/* Renders a report, or one of its tables. In every format a user's text stays text: nothing in it can act on
 * a terminal, a spreadsheet or a page. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "study/report/report.h"

/* A write error stays in the stream, for whoever closes it. */
void text_print(const struct report *report, FILE *stream);
void json_print(const struct report *report, FILE *stream);

/* The caller frees the result. It is valid JSON whatever the record holds, and its numbers are exact. */
json_t *json_of(const struct record *record);

const char *markdown_of(const struct report *report);

/* Text that Markdown shows as it is, in a table or out of one. */
const char *markdown_escape(const char *text, struct arena *arena);

/* The columns are the keys of the first row. A table with no rows gives an empty text. */
const char *csv_of(const struct record *table);
