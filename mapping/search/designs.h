/* Chooses designs for accelerators that offer several. */
#pragma once

#include "mapping/search/method.h"
#include "sim/platform/clusters.h"

/* Returns the accelerator's design that computes the units from `first` up to `end` fastest. */
int fastest_design(const struct search *search, int accelerator, int first, int end);

/* Says whether every one of the accelerators can run the unit, with its design among `designs`. */
bool set_runs_unit(const struct search *search, int_list accelerators, const int *designs, int unit);

/* For a unit that its set cannot run: puts it whole on the accelerator that computes it fastest. */
const struct choice *whole_on_fastest(const struct search *search, const int *designs, int unit);

/* Returns the accelerator's pinned design, or else all that it offers. */
int_list open_designs(const struct search *search, int accelerator);

typedef LIST(int *) design_assignments; /* each gives a design for every accelerator */

/* Lists every assignment that keeps the pinned designs, if they are few. Otherwise each group of accelerators
 * takes one design, and if those assignments are still too many, all accelerators take the same one. */
design_assignments list_design_assignments(const struct search *search, cluster_list clusters,
                                           struct arena *arena);
