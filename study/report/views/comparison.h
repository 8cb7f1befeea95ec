/* Several mappings of one workload on one platform, side by side. */
#pragma once

#include "mapping/evaluate.h"
#include "study/report/formats/record.h"

/* The few figures of a evaluation that outlive it. */
struct digest {
    const char *name;
    const struct error *error; /* if not NULL, there are no figures */
    double latency_s, latency_no_contention_s, lower_bound_s, steady_per_s;
    int64_t traffic_bytes;
    int64_t peak_memory_bytes; /* the most on any accelerator */
};

typedef LIST(struct digest) digest_list;

struct digest digest_of(const char *name, const struct evaluation *evaluation);

void report_comparison(const struct page *page, const struct workload *workload,
                       const struct platform *platform, digest_list digests);
void record_comparison(struct record root, const struct workload *workload, const struct platform *platform,
                       digest_list digests);

/* Its figures or its error, without its name. */
void record_digest(struct record entry, const struct digest *digest);
