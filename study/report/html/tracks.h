/* The page's timeline: runs as bars on tracks, of which there are few enough to draw whatever the replay. */
#pragma once

#include "study/report/excerpt.h"
#include "study/report/report.h"

enum { MOST_DRAWN_RUNS = 50000, MOST_ACCELERATOR_TRACKS = 1024, MOST_LINK_TRACKS = 16 };

/* `critical_runs` are those of the critical path. The record takes about `most_bytes` of JSON at most. */
void record_tracks(struct record *timeline, const struct result *result, const struct excerpt *excerpt,
                   int_list critical_runs, int64_t most_bytes);
