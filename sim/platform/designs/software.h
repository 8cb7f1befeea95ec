/* What the software above the kernels costs an accelerator. A design may state these costs itself. Those that
 * it does not state come from the platform's stack (stack.h). */
#pragma once

#include "sim/io/keys.h"
#include "sim/workload/nest.h"

struct design;

/* A "pass" reads or writes a tensor once, at the rate at which the design streams bytes. */
struct software_costs {
    double dispatch_s;  /* the host's time to issue one operator; no time of a design includes it */
    double run_ahead_s; /* the most work that the host can have issued in advance */
    double product_factor, vector_factor; /* multiply the times of work with MACs, and without */
    double accumulation;                  /* passes over a weight's gradient, to add it to the sum */
    double cast;                /* passes over a product's data, to narrow it to the product's type */
    double routing;             /* passes over the tokens that go to experts, and their hidden activations */
    double attention_intensity; /* the most operations that fused attention does for each byte; or 0 */
    unsigned stated_keys;       /* a bit for each row of software_keys */
};

extern const struct key software_keys[];

/* Returns the costs of software that adds nothing. */
struct software_costs software_none(void);

/* Call this once the keys of `group` are read. It notes which were stated, and checks their ranges. */
bool software_finish_reading(struct software_costs *costs, const struct setting *group, struct error *error);

/* Takes from `defaults` each cost that `costs` does not state. */
void software_fill(struct software_costs *costs, const struct software_costs *defaults);

/* Return the time of the work on the design's model, or its least time, with the design's software. */
double software_time_s(const struct design *design, const struct work *work);
double software_least_s(const struct design *design, const struct work *work, double kernel_s);
