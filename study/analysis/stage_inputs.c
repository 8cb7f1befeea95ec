/* A transfer comes from another stage if its sender is an accelerator outside the receiving stage's set. */
#include "study/analysis/stage_inputs.h"

static bool comes_from_outside(const struct mapping *mapping, const struct stage *stage,
                               const struct task *task)
{
    EACH (accelerator, mapping->sets.items[stage->set])
        if (*accelerator == task->transfer.from)
            return false;
    return task->transfer.from < mapping->platform->accelerator_count;
}

static int slowest_channel(const struct platform *platform, const struct route *route)
{
    int slowest = NONE;
    for (int hop = 0; hop < route->hop_count; hop++)
        if (slowest == NONE || channel_link(platform, route->channels[hop])->bytes_per_s <
                                   channel_link(platform, slowest)->bytes_per_s)
            slowest = route->channels[hop];
    return slowest;
}

const struct stage_input *stage_inputs_of(const struct evaluation *evaluation, struct arena *arena)
{
    const struct mapping *mapping = evaluation->mapping;
    const struct staging *staging = evaluation->staging;
    if (!evaluation_is_pipelined(evaluation))
        return NULL;
    const struct task_graph *graph = evaluation->lowered->graph;
    struct stage_input *inputs = NEW_ARRAY(arena, struct stage_input, staging->stages.count);
    int64_t *largest_bytes = NEW_ARRAY(arena, int64_t, staging->stages.count);
    for (int stage = 0; stage < staging->stages.count; stage++)
        inputs[stage].channel = NONE;
    EACH (task, graph->tasks) {
        const struct origin *origin = &evaluation->lowered->origins.items[task->origin];
        if (task->kind != TASK_TRANSFER || origin->pass != PASS_FORWARD || origin->layer == NONE)
            continue;
        const int stage = staging->layer_stages[origin->layer];
        if (stage == NONE || !comes_from_outside(mapping, &staging->stages.items[stage], task))
            continue;
        inputs[stage].bytes += task->transfer.bytes * graph->blocks.items[task->block].repeats;
        if (task->transfer.bytes > largest_bytes[stage]) {
            largest_bytes[stage] = task->transfer.bytes;
            inputs[stage].channel =
                slowest_channel(mapping->platform, transfer_route(task, mapping->platform));
        }
    }
    return inputs;
}
