/* The result of simulating a mapping, on one screen, with the figures of the search that found it if any. */
#pragma once

#include "mapping/evaluate.h"
#include "mapping/search/search.h"
#include "study/report/formats/record.h"
#include "study/report/views/explanation.h"

struct finding {
    struct search_result result;
    int64_t seed;
    bool is_for_throughput; /* its estimate is then the steady time for a batch */
};

/* `finding` is NULL for a mapping that the user gave. */
void report_simulation(const struct page *page, const struct evaluation *evaluation,
                       const struct explanation *explanation, const struct finding *finding);
void record_simulation(struct record root, const struct evaluation *evaluation,
                       const struct explanation *explanation, const struct finding *finding);
void record_finding(struct record root, const struct finding *finding);
