/* The plans in the short form that a search replayed, the fastest first. */
#pragma once

#include "mapping/search/search.h"
#include "study/report/formats/record.h"

/* Both do nothing if there are none. */
void report_plans(const struct page *page, const struct search_result *result);
void record_plans(struct record root, const struct search_result *result);
