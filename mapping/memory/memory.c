/* Chooses the model of memory that suits the run, and compares its peaks with what the accelerators have. */
#include "mapping/memory/memory.h"

#include "mapping/plan/plan.h"
#include "sim/io/quantity.h"

const struct memory_use *memory_measure(const struct plan *plan, struct arena *arena)
{
    return mapping_trains(plan->mapping) ? memory_measure_training(plan, arena)
                                         : memory_measure_inference(plan, arena);
}

int64_t memory_excess(const struct platform *platform, const struct memory_use *uses, int *accelerator)
{
    int64_t most = INT64_MIN;
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int64_t excess = uses[a].peak_bytes - platform->nodes.items[a].memory_bytes;
        if (excess > most) {
            most = excess;
            *accelerator = a;
        }
    }
    return most;
}

int memory_fullest(const struct platform *platform, const struct memory_use *uses)
{
    const struct node *nodes = platform->nodes.items;
    int fullest = 0;
    for (int a = 1; a < platform->accelerator_count; a++)
        if ((double)uses[a].peak_bytes / (double)nodes[a].memory_bytes >
            (double)uses[fullest].peak_bytes / (double)nodes[fullest].memory_bytes)
            fullest = a;
    return fullest;
}

bool memory_fits(const struct mapping *mapping, const struct memory_use *uses, struct error *error)
{
    int worst = 0;
    if (memory_excess(mapping->platform, uses, &worst) <= 0)
        return true;
    const struct node *node = &mapping->platform->nodes.items[worst];
    const struct memory_use *use = &uses[worst];
    error_set(error, ERROR_NO_ANSWER,
              "%s runs out of memory at layer \"%s\": it needs %s bytes (%s of weights, ", node->name,
              mapping->workload->layers.items[use->layer].name, count_text(use->peak_bytes).text,
              size_text(use->weight_bytes).text);
    const bool trains = mapping_trains(mapping);
    if (trains)
        error_append(error, "%s of gradients, %s of optimizer state, ", size_text(use->gradient_bytes).text,
                     size_text(use->optimizer_bytes).text);
    error_append(error,
                 "%s of activations, %s of buffers) and has %s; cut the layers finer, spread them over more "
                 "accelerators, or %s",
                 size_text(use->activation_bytes).text, size_text(use->buffer_bytes).text,
                 count_text(node->memory_bytes).text,
                 trains ? "use more microbatches, recompute or zero"
                        : "stream their weights and spill their activations");
    return false;
}
