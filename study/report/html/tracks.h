/* The page's timeline: runs as bars on tracks, of which there are few enough to draw whatever the replay. */
#pragma once

#include "study/report/excerpt.h"
#include "study/report/report.h"

enum { MOST_BARS = 100000, MOST_ACCELERATOR_TRACKS = 1024, MOST_LINK_TRACKS = 16 };

/* `critical_runs` are those of the critical path. */
void record_tracks(struct record *timeline, const struct result *result, const struct excerpt *excerpt,
                   int_list critical_runs);
