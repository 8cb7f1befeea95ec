/* Works out the energy of a replay from the platform's figures and the graph's. A part that states none draws
 * none. */
#pragma once

#include "sim/engine/replay.h"

struct energy {
    double compute_j; /* accelerators while they compute: their power, and the energy of their tasks */
    double idle_j;    /* accelerators for the rest of the latency, unused ones too */
    double link_j;    /* links: their steady power, and each bit on each hop */
    double total_j;
    bool is_known; /* false, and all figures 0, where no figure of power or energy applies */
};

/* `designs` gives each accelerator's design. NULL, or NONE in it, takes the design that draws least. */
struct energy energy_of(const struct platform *platform, const int *designs, const struct task_graph *graph,
                        const struct timeline *timeline);
