/* A page is one HTML file that needs no network. It shows a report, as the text does, and pictures beside it.
 * Its markup, styles and scripts are the files of this folder, which the Makefile joins into a template. */
#pragma once

#include "study/report/report.h"

/* An empty report, with the room for long tables that a page has. */
struct report *page_report_create(struct arena *arena);

/* `pictures` is the data of the template's own scripts. Replaces `path` whole or not at all. */
bool page_write(const char *template, const struct report *report, const struct record *pictures,
                const char *path, struct error *error);
