/* Data parallelism: every layer on the same accelerators, cut along the batch. */
#include <math.h>

#include "mapping/memory/rules.h"
#include "mapping/search/data.h"
#include "mapping/search/designs.h"
#include "sim/base/number.h"

struct candidate data_parallel_candidate(const struct search *search, int accelerator_count, int microbatches)
{
    const struct platform *platform = search->platform;
    struct mapping *mapping = mapping_create(search->workload, platform, search->arena);
    const struct run_settings run_settings = search_run_settings(search, microbatches);
    struct error ignored;
    if (!mapping_set_run_settings(mapping, &run_settings, search->arena, &ignored))
        return (struct candidate){0};
    const struct workload *smallest = mapping_smallest_workload(mapping);
    int_list all = {0};
    for (int a = 0; a < min_int64(accelerator_count, smallest->batch); a++) {
        PUSH(search->arena, &all, a);
        mapping->designs[a] = fastest_design(search, a, 0, search->graph->units.count);
    }
    EACH (unit, search->graph->units) {
        const struct layer *layer = &smallest->layers.items[unit->layers.items[0]];
        const int dimension = layer_find_dimension(layer, "N");
        const int parts =
            dimension == NONE ? 1 : (int)min_int64(all.count, layer->dimensions[dimension].size);
        struct sharding sharding = sharding_whole();
        if (parts > 1)
            sharding.cuts[sharding.cut_count++] = (struct cut){dimension, parts, NULL};
        mapping_assign(mapping, unit->layers.items[0], all, &sharding, search->arena);
    }
    return (struct candidate){mapping, NAN};
}

bool search_data(struct search *search, struct error *error)
{
    const int_list counts = microbatch_counts(search);
    candidate_list candidates = {0};
    const int all = search->platform->accelerator_count;
    for (int c = counts.count - 1; c >= 0 && !evaluator_is_interrupted(search->evaluator); c--) {
        const struct candidate candidate = data_parallel_candidate(search, all, counts.items[c]);
        const bool leaves_some_idle = c < counts.count - 1 && search->workload->batch / counts.items[c] < all;
        if (candidate.mapping && !(leaves_some_idle && search->options->without[FEATURE_SUBSETS]))
            PUSH(search->arena, &candidates, candidate);
    }
    /* Over slow links, fewer accelerators can be faster. */
    for (int fewer = all / 2; fewer >= 1 && !search->options->without[FEATURE_SUBSETS]; fewer /= 2)
        PUSH(search->arena, &candidates, data_parallel_candidate(search, fewer, 1));
    return search_evaluate(search, candidates, error);
}

bool data_parallel_outgrows_memory(const struct search *search)
{
    const struct run_settings run_settings = run_settings_default(search->platform->stack);
    double bytes = 0;
    EACH (tensor, search->workload->tensors) {
        if (tensor->kind != TENSOR_WEIGHT)
            continue;
        EACH (reader, tensor->readers) {
            if (search->workload->layers.items[*reader].work != WORK_MACS)
                continue;
            bytes +=
                (double)training_model_state(&run_settings, search->workload, tensor->bytes, 0).peak_bytes;
            break;
        }
    }
    return bytes > (double)search->platform->nodes.items[0].memory_bytes;
}
