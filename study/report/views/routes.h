/* The routes that `describe` shows. */
#pragma once

#include "sim/platform/routing/route.h"
#include "study/report/formats/record.h"

enum route_choice {
    ROUTES_ALL,    /* between every two accelerators, and the host */
    ROUTES_SAMPLE, /* some of those from the first accelerator */
    ROUTES_ASKED,
};

struct route_list {
    const struct route **items;
    int count, capacity;
    enum route_choice choice;
};

/* All of a small platform's, and a sample of a large one's. */
struct route_list routes_overview(const struct platform *platform, struct arena *arena);

void report_routes(const struct page *page, const struct platform *platform, const struct route_list *routes);
void record_routes(struct record root, const struct platform *platform, const struct route_list *routes);
