/* Sweeps whose figures a test states, with no simulation. */
#pragma once

#include "study/sweep/findings.h"

struct made_up {
    struct sweep sweep;
    struct summary *points; /* all are done, and know no figure yet; the unlimited ones come last */
};

/* `axes` holds what --vary takes, with spaces between the axes. There is one platform, and no method. */
struct made_up made_up_sweep(const char *axes, const char *objective);

struct sweep_findings made_up_findings(const struct made_up *made_up, double target_s);
