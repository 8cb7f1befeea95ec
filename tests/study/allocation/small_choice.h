/* Seeded problems so small that every mix of designs, and every division among jobs, can be searched. */
#pragma once

#include "sim/base/arena.h"
#include "sim/base/error.h"

struct choice_outcome {
    double found_s;      /* by one allocation search */
    double enumerated_s; /* the least of a search for each mix, or for each division */
    double baseline_s;   /* the least of the baselines that the allocation search reports */
};

/* One network under a cost, on four or five places that offer three designs. */
bool small_choice_under_cost(uint64_t seed, struct choice_outcome *outcome, struct arena *arena,
                             struct error *error);

/* Two or three networks on four accelerators, all of whose data goes through a host. */
bool small_choice_of_division(uint64_t seed, struct choice_outcome *outcome, struct arena *arena,
                              struct error *error);
