/* What was read of a platform: designs, accelerators, switches and links. */
#pragma once

#include "sim/platform/platform.h"
#include "study/report/formats/record.h"

void report_platform(const struct page *page, const struct platform *platform);
void record_platform(struct record root, const struct platform *platform);

/* "gpu[0-7]", in at most `width` columns. */
const char *nodes_text(const struct platform *platform, int_list nodes, int width, struct arena *arena);

/* In bytes and in bits, since links are sold by either: "1.000 GB/s (8 Gbps)". */
const char *bandwidth_text(double bytes_per_s, struct arena *arena);
