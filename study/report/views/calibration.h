/* What calibrate found: the parameters, and the errors on the fitted and the held-out timings. */
#pragma once

#include "study/calibration/calibration.h"
#include "study/report/formats/record.h"

void report_calibration(const struct page *page, const struct calibration *calibration);
void record_calibration(struct record root, const struct calibration *calibration);

/* The fitted file, under a comment with the command line that made it. */
const char *calibration_file(const struct calibration *calibration, name_list words, struct arena *arena);
