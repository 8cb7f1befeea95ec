#include "mapping/search/microbatches.h"

#include "sim/base/number.h"

enum { FEWEST_MOST_MICROBATCHES = 64, MOST_MICROBATCHES = 512 };

struct run_settings search_run_settings(const struct search *search, int microbatches)
{
    struct run_settings run_settings = run_settings_default();
    run_settings.mode = search->options->trains ? MODE_TRAINING : MODE_INFERENCE;
    run_settings.microbatches = microbatches;
    return run_settings;
}

int_list microbatch_counts(const struct search *search)
{
    const int64_t batch = search->workload->batch;
    const int64_t most =
        min_int64(MOST_MICROBATCHES,
                  max_int64(FEWEST_MOST_MICROBATCHES, 4 * (int64_t)search->platform->accelerator_count));
    int_list counts = {0};
    for (int64_t limit = min_int64(batch, most); limit >= 1;) {
        int64_t count = limit;
        while (batch % count != 0)
            count--;
        count = 2 * count > limit ? count : limit;
        PUSH(search->arena, &counts, (int)count);
        limit = count / 2;
    }
    return counts;
}
