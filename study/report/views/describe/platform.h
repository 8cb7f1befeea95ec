/* What was read of a platform: its designs, accelerators, switches, links and routes. */
#pragma once

#include "sim/platform/platform.h"
#include "study/report/report.h"

void view_platform(struct report *report, const struct platform *platform);

/* Shows the routes that `asked` names, each as "A,B". If it names none, shows all the routes of a small
 * platform, and a sample of a large one's. */
bool view_routes(struct report *report, const struct platform *platform, name_list asked,
                 struct error *error);

/* "gpu[0-7]", in at most `width` columns. */
const char *nodes_text(const struct platform *platform, int_list nodes, int width, struct arena *arena);

/* In bytes and in bits, since links are sold by either: "1.000 GB/s (8 Gbps)". */
const char *bandwidth_text(double bytes_per_s, struct arena *arena);
