/* Which links are worth making faster: the latency with the bandwidth of each class doubled in turn. */
#pragma once

#include "study/result.h"

/* Each class costs a replay. Where there are more than this, those with the busiest links are tried. */
enum { MOST_DOUBLED_CLASSES = 16 };

struct doubling {
    const char *class_name;
    double latency_s; /* with twice the bandwidth on each link of the class, and the same tasks and routes */
};

typedef LIST(struct doubling) doubling_list;

/* One for each class that carries bytes, with no latency yet. */
doubling_list doublings_of(const struct result *result, struct arena *arena);

/* Fills in the latency, by a replay. */
bool doubling_replay(const struct result *result, struct doubling *doubling, struct arena *arena,
                     struct error *error);

/* Puts the least latency first. */
void doublings_sort(doubling_list doublings);
