/* Which links are worth making faster. */
#pragma once

#include "study/analysis/replayed.h"

/* Each class costs a replay. Of more, those are tried whose busiest link is busy longest. */
enum { MOST_DOUBLED_CLASSES = 16 };

struct doubling {
    const char *class_name;
    double latency_s; /* with twice the bandwidth on each link of the class, and the same tasks and routes */
};

typedef LIST(struct doubling) doubling_list;

/* One for each class that carries bytes, the least latency first. */
bool doublings_of(const struct replayed *replayed, int worker_count, doubling_list *doublings,
                  struct arena *arena, struct error *error);
