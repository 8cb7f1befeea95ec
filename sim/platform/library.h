/* A platform's collective library, such as NCCL: what it achieves on each class of link, and what it adds to
 * each collective. docs/collectives.md has the formulas. */
#pragma once

#include "sim/base/list.h"

struct class_costs {
    const char *class_name;
    double efficiency; /* the share of a link's bandwidth that carries payload */
    double step_s;     /* for each hand-over between members, beside the route's latency */
    double ramp_s;     /* a collective that would stream for this long gets half the rate */
    double in_switch;  /* the share of the rate at which the switch adds up an all-reduce; 0 if it cannot */
    bool has_trees;    /* an all-reduce may cross these links as a tree */
};

struct library {
    const char *algorithm; /* for collectives that name none */
    double launch_s;
    double copy_bytes_per_s; /* of a member's own piece; 0 if that takes no time */
    LIST(struct class_costs) classes;
};

/* A class that the library does not list costs nothing. */
struct class_costs library_class(const struct library *library, const char *class_name);
const struct class_costs *library_find_class(const struct library *library, const char *class_name);
