/* What the files that record a sweep's page share. */
#pragma once

#include "study/printable.h"
#include "study/report/formats/chart.h"
#include "study/report/report.h"
#include "study/sweep/findings.h"

struct sweep_page {
    const struct sweep *sweep;
    const struct sweep_findings *findings;
    int thinning;   /* 1, 2, 4 and so on: all limits on rows, series and positions are divided by it */
    bool *is_shown; /* by point of the grid: a chart or a table has it */
    struct record *pictures;
    struct arena *arena;
};

/* Fills `record` with as much of the chart as the page has room for, and marks its points as shown. */
void sweep_page_record_chart(struct sweep_page *page, struct record *record, const struct chart *chart);

/* These two add what is known of the points that are shown. Mappings come to at most `room` bytes. */
void sweep_page_record_points(struct sweep_page *page);
void sweep_page_record_mappings(struct sweep_page *page, int64_t room);

/* The point that the page opens with: the best answer to what the sweep asks. NONE if no point is shown. */
int sweep_page_first_point(const struct sweep_page *page);

/* At least the bytes that a text takes in a page, where any byte may become an escape of six. */
static inline int64_t page_text_bytes(const char *text)
{
    int64_t bytes = 3;
    for (const char *at = text; at && *at; at++)
        bytes += *at == '\n' || *at == '"' || *at == '\\' ? 2
                 : *at >= ' ' && *at <= '~' && *at != '<' ? 1
                                                          : 6;
    return bytes;
}

/* A name, short enough for a page. */
static inline void record_label(struct record *record, const char *key, const char *text)
{
    enum { LABEL_WIDTH = 200 };
    record_text(record, key, NULL, text ? text_clip(text, LABEL_WIDTH, record->arena) : NULL);
}
