/* Peak memory in inference: a sweep over the plan's steps adds up the buffers that are live on each node. */
#include "mapping/memory/buffers.h"
#include "mapping/memory/memory.h"

static void apply(struct memory_use *use, const struct buffer *buffer, int sign)
{
    int64_t *const parts[] = {&use->weight_bytes, &use->activation_bytes, &use->buffer_bytes};
    *parts[buffer->content] += sign * buffer->bytes;
    use->peak_bytes += sign * buffer->bytes;
}

static void find_largest_tensor(const struct plan *plan, const struct buffers *buffers, int node, int step,
                                struct memory_use *peak, struct arena *scratch)
{
    int64_t *held_bytes = NEW_ARRAY(scratch, int64_t, plan->workload->tensors.count);
    EACH (buffer, *buffers)
        if (buffer->node == node && buffer->first <= step && step <= buffer->last)
            held_bytes[buffer->tensor] += buffer->bytes;
    for (int tensor = 0; tensor < plan->workload->tensors.count; tensor++)
        peak->largest_tensor =
            held_bytes[tensor] > held_bytes[peak->largest_tensor] ? tensor : peak->largest_tensor;
    peak->largest_bytes = held_bytes[peak->largest_tensor];
}

/* Raises the peaks to those of one plan. Only a message needs the largest tensor, so it is found only for the
 * node that is furthest over. */
static void raise_peaks(const struct plan *plan, struct memory_use *peaks, struct arena *scratch)
{
    const struct platform *platform = plan->mapping->platform;
    const struct buffers buffers = buffers_of_plan(plan, scratch);
    const struct buffer_events events = buffers_by_step(&buffers, plan->steps.count, scratch);
    struct memory_use *now = NEW_ARRAY(scratch, struct memory_use, memory_use_count(platform));
    int *peak_steps = NEW_ARRAY(scratch, int, memory_use_count(platform));
    for (int step = 0; step < plan->steps.count; step++) {
        EACH (b, events.begun[step]) {
            const int node = buffers.items[*b].node;
            apply(&now[node], &buffers.items[*b], 1);
            if (now[node].peak_bytes > peaks[node].peak_bytes) {
                peaks[node] = now[node];
                peaks[node].layer = plan->steps.items[step].layer;
                peak_steps[node] = step;
            }
        }
        EACH (b, events.ended[step])
            apply(&now[buffers.items[*b].node], &buffers.items[*b], -1);
    }
    int worst = 0;
    if (memory_excess(platform, peaks, 0, &worst) > 0 && peaks[worst].largest_bytes == 0)
        find_largest_tensor(plan, &buffers, worst, peak_steps[worst], &peaks[worst], scratch);
}

/* A smaller micro-batch needs less, but it may prefetch more. */
const struct memory_use *memory_measure_inference(const struct plan *plan, struct arena *arena)
{
    const int count = memory_use_count(plan->mapping->platform);
    struct memory_use *peaks = NEW_ARRAY(arena, struct memory_use, count);
    for (int a = 0; a < count; a++)
        peaks[a].layer = NONE;
    struct arena scratch = {0};
    raise_peaks(plan, peaks, &scratch);
    if (plan->next && plan->waits_for_room)
        raise_peaks(plan->next, peaks, &scratch);
    arena_free(&scratch);
    return peaks;
}
