/* Numbers the layers other than views by operator and output shape, and looks for the longest periodic run of
 * those numbers. Each period is a block. Their bounds are shifted to where the fewest tensors are live. */
#include "mapping/blocks.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "mapping/identity.h"

/* The most layers in a block, and the number of products that may always lie outside the repeated blocks. */
enum { LONGEST_PERIOD = 512, SPARE_PRODUCTS = 3 };

/* Each array is by place in `layers`. */
struct layer_sequence {
    int_list layers;
    int *kinds;
    int *products_before; /* one more, for the end */
    int *live_tensors;    /* tensors with a gradient that are made before it, and read by it or later */
};

/* Each of `matches` layers from `first` on is like the one `period` later. */
struct periodic_run {
    int first, matches, period;
};

int tensor_behind_views(const struct workload *workload, int tensor)
{
    for (;;) {
        const int producer = workload->tensors.items[tensor].producer;
        if (producer == NONE || workload->layers.items[producer].work != WORK_VIEW)
            return tensor;
        tensor = workload->layers.items[producer].inputs.items[0].tensor;
    }
}

static void count_live_tensors(struct layer_sequence *sequence, const struct workload *workload,
                               struct arena *arena)
{
    const int count = sequence->layers.count;
    int *last_readers = NEW_ARRAY(arena, int, workload->tensors.count);
    for (int at = 0; at < count; at++)
        EACH (input, workload->layers.items[sequence->layers.items[at]].inputs)
            last_readers[tensor_behind_views(workload, input->tensor)] = at;
    sequence->live_tensors = NEW_ARRAY(arena, int, count + 1);
    for (int at = 0; at < count; at++) {
        const struct layer *layer = &workload->layers.items[sequence->layers.items[at]];
        const int last = last_readers[layer->output.tensor];
        if (last > at && workload->tensors.items[layer->output.tensor].has_gradient) {
            sequence->live_tensors[at + 1]++;
            sequence->live_tensors[last + 1]--;
        }
        sequence->live_tensors[at + 1] += sequence->live_tensors[at];
    }
}

static struct layer_sequence list_layers(const struct workload *workload, struct arena *arena)
{
    const int most = workload->layers.count;
    struct layer_sequence sequence = {{NEW_ARRAY(arena, int, most), 0, most},
                                      .kinds = NEW_ARRAY(arena, int, most),
                                      .products_before = NEW_ARRAY(arena, int, most + 1)};
    struct table known = {0};
    description words = {0};
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        if (layer->work == WORK_VIEW)
            continue;
        describe_text(&words, layer->op, arena);
        for (int axis = 0; axis < layer->output.shape.rank; axis++)
            DESCRIBE(&words, arena, layer->output.shape.sizes[axis]);
        const int at = sequence.layers.count;
        sequence.kinds[at] = identify(&known, &words, arena);
        sequence.products_before[at + 1] = sequence.products_before[at] + layer_needs_assignment(layer);
        PUSH(arena, &sequence.layers, l);
    }
    count_live_tensors(&sequence, workload, arena);
    return sequence;
}

static int products_among(const struct layer_sequence *sequence, int first, int count)
{
    return sequence->products_before[first + count] - sequence->products_before[first];
}

/* A multiple of a period matches fewer layers, so the period itself wins. */
static struct periodic_run longest_periodic_run(const struct layer_sequence *sequence)
{
    struct periodic_run best = {0};
    for (int period = 1; period <= LONGEST_PERIOD; period++) {
        int first = 0;
        for (int at = 0; at + period < sequence->layers.count; at++) {
            if (sequence->kinds[at] != sequence->kinds[at + period])
                first = at + 1;
            const int matches = at + 1 - first;
            if (matches >= period && matches > best.matches && products_among(sequence, first, period) > 0)
                best = (struct periodic_run){first, matches, period};
        }
    }
    return best;
}

/* Adds the places before `first` at which the layers begin as the repeats do, for half a period. */
static void add_leading_bounds(const struct layer_sequence *sequence, int first, int period, int_list *bounds,
                               struct arena *arena)
{
    enum { LEAST_MATCHED = 4 };
    const int matched = period / 2;
    for (int at = 0; matched >= LEAST_MATCHED && at + matched <= first; at++) {
        if (sequence->live_tensors[at] == sequence->live_tensors[first] &&
            memcmp(&sequence->kinds[at], &sequence->kinds[first], (size_t)matched * sizeof(int)) == 0) {
            PUSH(arena, bounds, at);
            at += matched - 1;
        }
    }
}

/* What is just before or after the repeats may look like a part of them, as a last norm does. */
static int_list bounds_of_repeats(const struct layer_sequence *sequence, int *first_alike,
                                  struct arena *arena)
{
    int_list bounds = {0};
    const struct periodic_run run = longest_periodic_run(sequence);
    if (run.matches == 0)
        return bounds;
    const int repeats = run.matches / run.period + 1;
    const int all = products_among(sequence, 0, sequence->layers.count);
    int first = run.first;
    for (int at = first; at <= run.first + run.matches % run.period; at++)
        if (sequence->live_tensors[at + run.period] <= sequence->live_tensors[first + run.period])
            first = at;
    add_leading_bounds(sequence, first, run.period, &bounds, arena);
    *first_alike = bounds.count;
    for (int b = 0; b <= repeats; b++)
        PUSH(arena, &bounds, first + b * run.period);
    assert(bounds.items);
    const int outside =
        all - products_among(sequence, bounds.items[0], first + repeats * run.period - bounds.items[0]);
    return outside <= SPARE_PRODUCTS || outside <= all / 8 ? bounds : (int_list){0};
}

/* Of the bottlenecks between two products the last is taken, which keeps an activation with its product. */
static int_list bounds_of_bottlenecks(const struct layer_sequence *sequence, struct arena *arena)
{
    int_list bounds = {0};
    PUSH(arena, &bounds, 0);
    int bottleneck = 0;
    for (int at = 0; at < sequence->layers.count; at++) {
        bottleneck = sequence->live_tensors[at] <= 1 ? at : bottleneck;
        const int begin = bounds.items[bounds.count - 1];
        if (products_among(sequence, at, 1) > 0 && products_among(sequence, begin, bottleneck - begin) > 0)
            PUSH(arena, &bounds, bottleneck);
    }
    PUSH(arena, &bounds, sequence->layers.count);
    return bounds;
}

struct blocks blocks_find(const struct workload *workload, struct arena *arena)
{
    struct arena scratch = {0};
    const struct layer_sequence sequence = list_layers(workload, &scratch);
    int first_alike = 0;
    int_list bounds = bounds_of_repeats(&sequence, &first_alike, arena);
    const bool are_repeats = bounds.count > 0;
    if (!are_repeats)
        bounds = bounds_of_bottlenecks(&sequence, arena);
    EACH (bound, bounds)
        *bound = *bound < sequence.layers.count ? sequence.layers.items[*bound] : workload->layers.count;
    arena_free(&scratch);
    return (struct blocks){bounds.count - 1, bounds.items, are_repeats, are_repeats ? first_alike : 0};
}

/* A block's first product has a row for each token, if it works on a sequence. */
double batch_tokens(const struct workload *workload, struct arena *arena)
{
    const struct blocks blocks = blocks_find(workload, arena);
    for (int l = blocks.bounds[0]; blocks.are_repeats && l < blocks.bounds[1]; l++) {
        const struct layer *layer = &workload->layers.items[l];
        if (layer->work == WORK_MACS)
            return layer->output.shape.rank == 3
                       ? (double)layer->output.shape.sizes[0] * (double)layer->output.shape.sizes[1]
                       : NAN;
    }
    return NAN;
}

int64_t workload_sequence_length(const struct workload *workload)
{
    EACH (tensor, workload->tensors) {
        if (tensor->kind != TENSOR_INPUT)
            continue;
        const bool is_looked_up =
            tensor->readers.count > 0 &&
            layer_picked_dimension(&workload->layers.items[tensor->readers.items[0]]) != NONE;
        return tensor->shape.rank == 3 || (tensor->shape.rank == 2 && is_looked_up) ? tensor->shape.sizes[1]
                                                                                    : 0;
    }
    return 0;
}
