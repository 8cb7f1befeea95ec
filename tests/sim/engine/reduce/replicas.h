/* Random graphs that have symmetry: the same tasks on the accelerators of each of several replicas. */
#pragma once

#include "tests/sim/engine/bench.h"

enum { REPLICAS = 8, WIDTH = 4, STEPS = 14, REPEATS = 8 };

/* Groups of `group` accelerators on a switch each, with one link from each switch to a core. */
const struct platform *two_levels(int accelerators, int group);

/* It has STEPS tasks for each replica, in one block. Interleaved replicas lie across the groups of the
 * platform, and so share its links. Tied ones have transfers and collectives between them. */
struct task_graph *replicated_graph(int seed, bool is_interleaved, bool are_tied, int repeats);
