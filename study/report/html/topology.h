/* The page's drawing of the platform: its nodes and links, with how each was used. */
#pragma once

#include "study/report/report.h"
#include "study/result.h"

/* Returns about how many bytes of JSON it has added. */
int64_t record_topology(struct record *topology, const struct result *result);
