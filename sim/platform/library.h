/* Models a platform's collective library, such as NCCL: the share of the bandwidth that it achieves on each
 * class of link, and the time that it adds to each collective. sim/tasks/collectives/costs.c applies it. */
#pragma once

#include "sim/base/list.h"

struct class_costs {
    const char *class_name;
    double efficiency; /* the share of a link's bandwidth that carries payload */
    double step_s;     /* the time of each hand-over between members, beside the latency */
    double ramp_s;     /* a collective that would stream for this long gets half the rate */
    double in_switch;  /* the share of the rate at which the switch adds up an all-reduce; 0 if it cannot */
    bool has_trees;    /* an all-reduce may cross these links as a tree */
};

struct library {
    const char *algorithm; /* used for collectives that name none */
    double launch_s;
    double copy_bytes_per_s; /* the rate at which a member copies its own piece; 0 if free */
    LIST(struct class_costs) classes;
};

/* A class that the library does not list costs nothing. For such a class, library_find_class returns NULL. */
struct class_costs library_class(const struct library *library, const char *class_name);
const struct class_costs *library_find_class(const struct library *library, const char *class_name);
