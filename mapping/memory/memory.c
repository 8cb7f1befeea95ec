/* Chooses the model of memory that suits the run, and compares its peaks with the capacities. */
#include "mapping/memory/memory.h"

#include "mapping/plan/plan.h"
#include "sim/io/quantity.h"

const struct memory_use *memory_measure(const struct plan *plan, struct arena *arena)
{
    return mapping_trains(plan->mapping) ? memory_measure_training(plan, arena)
                                         : memory_measure_inference(plan, arena);
}

int64_t memory_excess(const struct platform *platform, const struct memory_use *uses, double headroom,
                      int *node)
{
    int64_t most = INT64_MIN;
    for (int n = 0; n < memory_use_count(platform); n++) {
        const int64_t excess = uses[n].peak_bytes - memory_room_bytes(platform, n, headroom);
        if (excess > most && (excess > 0 || n < platform->accelerator_count)) {
            most = excess;
            *node = n;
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

/* Streamed weights arrive during an earlier layer, which is not to blame for them. */
static int blamed_layer(const struct mapping *mapping, const struct memory_use *use)
{
    const struct tensor *tensor = &mapping->workload->tensors.items[use->largest_tensor];
    EACH (reader, tensor->readers)
        if (use->largest_bytes > 0 && tensor->kind == TENSOR_WEIGHT && *reader >= use->layer &&
            mapping->layers[*reader].set != NONE &&
            mapping->layers[*reader].sharding.weights == WEIGHTS_STREAMED)
            return *reader;
    return use->layer;
}

/* Tensors go by their layers' names, since users' files seldom name them. */
static void append_largest(const struct workload *workload, const struct memory_use *use, struct error *error)
{
    const struct tensor *tensor = &workload->tensors.items[use->largest_tensor];
    const bool is_weight = tensor->kind == TENSOR_WEIGHT && tensor->readers.count > 0;
    const int layer = is_weight ? tensor->readers.items[0] : tensor->producer;
    error_append(error, ", and the largest part is %s of the %s \"%s\"", size_text(use->largest_bytes).text,
                 is_weight       ? "weights of layer"
                 : layer != NONE ? "output of layer"
                                 : "input",
                 layer != NONE ? workload->layers.items[layer].name : tensor->name);
}

bool memory_fits(const struct mapping *mapping, const struct memory_use *uses, double headroom,
                 struct error *error)
{
    int worst = 0;
    if (memory_excess(mapping->platform, uses, headroom, &worst) <= 0)
        return true;
    const struct node *node = &mapping->platform->nodes.items[worst];
    const struct memory_use *use = &uses[worst];
    error_set(error, ERROR_NO_ANSWER,
              "%s runs out of memory at layer \"%s\": it needs %s bytes (%s of weights, ", node->name,
              mapping->workload->layers.items[blamed_layer(mapping, use)].name,
              count_text(use->peak_bytes).text, size_text(use->weight_bytes).text);
    const bool trains = mapping_trains(mapping);
    if (trains)
        error_append(error, "%s of gradients, %s of optimizer state, ", size_text(use->gradient_bytes).text,
                     size_text(use->optimizer_bytes).text);
    error_append(error, "%s of activations, %s of buffers) and has %s", size_text(use->activation_bytes).text,
                 size_text(use->buffer_bytes).text, count_text(node->memory_bytes).text);
    if (headroom > 0)
        error_append(error,
                     ", of which a search leaves %g%% free (" OPTION("set") " stack.headroom=0 uses all)",
                     100 * headroom);
    if (use->largest_bytes > 0)
        append_largest(mapping->workload, use, error);
    if (node->kind == NODE_MEMORY)
        error_append(error, "; give it more capacity, or stream and spill less");
    else if (trains && mapping->parallel)
        error_append(error, "; give the plan a smaller micro_batch, recompute or zero, or more tensor, "
                            "pipeline or expert ranks");
    else
        error_append(error, "; cut the layers finer, spread them over more accelerators, or %s",
                     trains ? "use more microbatches, recompute or zero"
                            : "give them more tiles, stream their weights and spill their activations");
    return false;
}
