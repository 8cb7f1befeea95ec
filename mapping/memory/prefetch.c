/* Starts streamed weights early. Each node's use of memory is laid out by step, and its loads take what is
 * free in the order of their use. */
#include "mapping/memory/buffers.h"

/* Keeps the work in proportion to the number of loads. */
enum { MOST_STEPS_AHEAD = 1024 };

/* Fills in the bytes that some buffers take at each step. */
static void lay_out(const struct buffers *buffers, int_list held, int64_t *used_bytes, int step_count)
{
    for (int step = 0; step <= step_count; step++)
        used_bytes[step] = 0;
    EACH (b, held) {
        used_bytes[buffers->items[*b].first] += buffers->items[*b].bytes;
        used_bytes[buffers->items[*b].last + 1] -= buffers->items[*b].bytes;
    }
    for (int step = 1; step < step_count; step++)
        used_bytes[step] += used_bytes[step - 1];
}

/* A node loads one tensor at a time, so none starts before the one before. */
static void advance(const struct buffers *buffers, early_load_list loads, int64_t *used_bytes,
                    int64_t capacity_bytes)
{
    int earliest = 0;
    EACH (load, loads) {
        struct buffer *buffer = &buffers->items[load->buffer];
        while (buffer->first > earliest && *load->start - buffer->first < MOST_STEPS_AHEAD &&
               used_bytes[buffer->first - 1] + buffer->bytes <= capacity_bytes)
            used_bytes[--buffer->first] += buffer->bytes;
        earliest = *load->start = buffer->first;
    }
}

void prefetch_loads(const struct plan *plan, const struct buffers *buffers, early_load_list loads,
                    struct arena *scratch)
{
    const struct platform *platform = plan->mapping->platform;
    int_list *held = NEW_ARRAY(scratch, int_list, platform->nodes.count);
    early_load_list *own = NEW_ARRAY(scratch, early_load_list, platform->accelerator_count);
    for (int b = 0; b < buffers->count; b++)
        PUSH(scratch, &held[buffers->items[b].node], b);
    EACH (load, loads)
        PUSH(scratch, &own[buffers->items[load->buffer].node], *load);
    int64_t *used_bytes = NEW_ARRAY(scratch, int64_t, plan->steps.count + 1);
    for (int a = 0; a < platform->accelerator_count; a++) {
        if (own[a].count == 0)
            continue;
        lay_out(buffers, held[a], used_bytes, plan->steps.count);
        advance(buffers, own[a], used_bytes, platform->nodes.items[a].memory_bytes);
    }
}
