/* A mapping in a few lines, however many layers it has: its sets, and how its layers are cut. */
#pragma once

#include "mapping/mapping.h"
#include "study/report/formats/page.h"

void report_mapping(const struct page *page, const struct mapping *mapping);
