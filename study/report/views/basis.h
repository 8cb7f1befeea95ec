/* What a result rests on: one or two lines for people, and the object "basis". */
#pragma once

#include "study/analysis/basis.h"
#include "study/report/report.h"

/* An empty basis is unknown, so it is null and has no line. */
void view_basis(struct report *report, const struct basis *basis);
