/* What calibrate found: the parameters, and the errors on the fitted and the held-out timings. */
#pragma once

#include "study/calibration/calibration.h"
#include "study/report/report.h"

void view_calibration(struct report *report, const struct calibration *calibration);

/* The fitted file, under a comment with the command line that made it. */
const char *calibration_file(const struct calibration *calibration, const struct request *request,
                             struct arena *arena);
