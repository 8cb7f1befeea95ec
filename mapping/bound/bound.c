/* The bound is the largest of three, each argued in docs/internals/search.md: all the work, all the host's
 * traffic, and the longest path through the layers. None assumes that one layer ends before the next begins,
 * unless the nests force it. So all three hold for micro-batches, which only cut N; they hold for training
 * too, where the backward pass adds to the work. */
#include "mapping/bound/bound.h"

#include <math.h>

#include "mapping/bound/sample.h"
#include "mapping/bound/share.h"
#include "mapping/bound/streaming.h"
#include "mapping/bound/work.h"
#include "mapping/follow.h"
#include "sim/base/number.h"
#include "sim/workload/gradient.h"

/* The least latency and the summed bandwidth of the host's links. Without a host, crossing them is free. */
struct source_links {
    double latency_s;
    double bytes_per_s;
};

/* Lower bounds on when a tensor is on the accelerators, complete. */
struct ready_times {
    double first_s; /* any element */
    double all_s;   /* every element */
    double path_s;  /* every element, by the work of a path that ends here; the next layer's adds to it */
};

struct bounding {
    const struct workload *workload;
    const struct platform *platform;
    const struct assignment *unlisted; /* so that every view is transparent, and the least is read */
    struct source_links host_links;
    struct work_bound work;
    struct ready_times *ready; /* by tensor */
    struct region *moved; /* by tensor: what is read of an input or a weight, or is output of an activation */
    int64_t *least_read;  /* by tensor: the fewest elements that one of its readers reads */
    struct arena *arena;
};

static bool is_source(const struct platform *platform, int node, bool with_memories)
{
    return node == platform->host || (with_memories && platform->nodes.items[node].kind == NODE_MEMORY);
}

static struct source_links source_links_of(const struct platform *platform, bool with_memories)
{
    struct source_links links = {INFINITY, 0};
    double into_accelerators = 0;
    EACH (link, platform->links) {
        if (is_source(platform, link->ends[0], with_memories) ||
            is_source(platform, link->ends[1], with_memories)) {
            links.latency_s = fmin(links.latency_s, link->latency_s);
            links.bytes_per_s += link->bytes_per_s;
        }
        if ((link->ends[0] < platform->accelerator_count) != (link->ends[1] < platform->accelerator_count))
            into_accelerators += link->bytes_per_s;
    }
    links.bytes_per_s = fmin(links.bytes_per_s, into_accelerators);
    return links.bytes_per_s > 0 ? links : (struct source_links){0, INFINITY};
}

static double crossing_s(struct source_links links, double bytes)
{
    return links.latency_s + bytes / links.bytes_per_s;
}

static void note_moved(struct bounding *bounding, struct access access, bool is_output)
{
    const struct workload *workload = bounding->workload;
    access = source_access(workload, bounding->unlisted, access, bounding->arena);
    struct region *moved = &bounding->moved[access.tensor];
    if ((workload->tensors.items[access.tensor].kind == TENSOR_ACTIVATION) != is_output)
        return;
    int64_t *least_read = &bounding->least_read[access.tensor];
    *least_read = min_int64(moved->count == 0 ? INT64_MAX : *least_read, region_volume(access.region));
    *moved = moved->count == 0 ? access.region : region_union(*moved, access.region, bounding->arena);
}

/* Whether the layer reads every element of the input. Notes what it reads. */
static bool reads_all(struct bounding *bounding, const struct layer *layer, const struct operand *input)
{
    const struct tile whole = tile_whole(layer);
    const struct region read = operand_region(bounding->workload, input, &whole, bounding->arena);
    /* A table whose rows are picked can stream for next to nothing, so it is left out. */
    const bool is_picked =
        bounding->workload->tensors
                .items[source_tensor(bounding->workload, bounding->unlisted, input->tensor)]
                .kind == TENSOR_WEIGHT &&
        operand_is_picked(layer, input);
    if (layer->work != WORK_VIEW && !is_picked)
        note_moved(bounding, (struct access){input->tensor, read}, false);
    return region_volume(read) == bounding->workload->tensors.items[input->tensor].elements;
}

/* The dimensions along which what is read of the operand changes. */
static dimension_set varying_dimensions(const struct layer *layer, const struct operand *input)
{
    dimension_set varying = 0;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].size > 1 && operand_follows(input, d))
            varying |= 1U << d;
    return varying;
}

static struct ready_times layer_ready_times(struct bounding *bounding, int l)
{
    const struct layer *layer = &bounding->workload->layers.items[l];
    double start_s = 0; /* of any tile */
    struct ready_times inputs = {0};
    EACH (input, layer->inputs) {
        const struct ready_times *ready = &bounding->ready[input->tensor];
        const dimension_set varying = varying_dimensions(layer, input);
        const bool is_all_read = reads_all(bounding, layer, input);
        if (is_all_read)
            inputs.all_s = fmax(inputs.all_s, ready->all_s);
        if (operand_is_padded(layer, input))
            continue;
        start_s = fmax(start_s, is_all_read && !varying ? ready->all_s : ready->first_s);
        if (is_all_read)
            inputs.path_s = fmax(inputs.path_s, ready->path_s);
        if (is_all_read && !(varying & ~dimensions_of_kind(layer, DIMENSION_REDUCED)))
            inputs.first_s = fmax(inputs.first_s, ready->all_s);
    }
    const struct tile whole = tile_whole(layer);
    const int64_t points = tile_volume(layer, &whole);
    const double point_s = bounding->work.fastest_s[l] / (double)points;
    const double busiest_s = point_s * (double)divide_up(points, bounding->platform->accelerator_count);
    struct ready_times ready = {.first_s = fmax(start_s, inputs.first_s) + point_s,
                                .path_s = fmax(start_s, inputs.path_s) + bounding->work.divided_s[l]};
    ready.all_s = fmax(fmax(ready.path_s, start_s + busiest_s), inputs.all_s + point_s);
    return ready;
}

static double longest_path_s(struct bounding *bounding)
{
    const struct workload *workload = bounding->workload;
    for (int t = 0; t < workload->tensors.count; t++)
        if (workload->tensors.items[t].kind == TENSOR_INPUT)
            bounding->ready[t] = (struct ready_times){
                bounding->host_links.latency_s,
                crossing_s(bounding->host_links, (double)workload->tensors.items[t].bytes)};
    double longest_s = 0;
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        bounding->ready[layer->output.tensor] = layer_ready_times(bounding, l);
        if (layer->work != WORK_VIEW)
            longest_s = fmax(longest_s, bounding->ready[layer->output.tensor].all_s);
    }
    return longest_s;
}

static double moved_bytes(const struct bounding *bounding, int tensor)
{
    return (double)tensor_bytes(&bounding->workload->tensors.items[tensor],
                                region_volume(bounding->moved[tensor]));
}

/* A weight is not whole if a layer reads only part of it, or if it is state, which micro-batches cut. */
static double streamed_bytes(const struct bounding *bounding)
{
    weight_use_list weights = {0};
    for (int t = 0; t < bounding->workload->tensors.count; t++) {
        const struct tensor *tensor = &bounding->workload->tensors.items[t];
        if (tensor->kind != TENSOR_WEIGHT)
            continue;
        const bool is_whole =
            !tensor->is_state && bounding->least_read[t] == region_volume(bounding->moved[t]);
        PUSH(bounding->arena, &weights, (struct weight_use){moved_bytes(bounding, t), is_whole});
    }
    double memory_bytes = 0;
    for (int a = 0; a < bounding->platform->accelerator_count; a++)
        memory_bytes += (double)bounding->platform->nodes.items[a].memory_bytes;
    return least_streamed_bytes(weights, memory_bytes, bounding->arena);
}

/* Bounds the time to bring in the inputs, and the weights that must be streamed. */
static double inbound_s(const struct bounding *bounding)
{
    double inputs = 0;
    for (int t = 0; bounding->platform->host != NONE && t < bounding->workload->tensors.count; t++)
        if (bounding->workload->tensors.items[t].kind == TENSOR_INPUT)
            inputs += moved_bytes(bounding, t);
    const double inbound = inputs + streamed_bytes(bounding);
    return fmax(inputs > 0 ? crossing_s(bounding->host_links, inputs) : 0,
                inbound > 0 ? crossing_s(source_links_of(bounding->platform, true), inbound) : 0);
}

static double outbound_s(struct bounding *bounding)
{
    const struct workload *workload = bounding->workload;
    for (int t = 0; t < workload->tensors.count; t++)
        if (workload->tensors.items[t].is_output)
            note_moved(bounding,
                       (struct access){t, region_whole(&workload->tensors.items[t].shape, bounding->arena)},
                       true);
    double bound_s = 0;
    double first_s = INFINITY;
    double bytes = 0;
    for (int t = 0; t < workload->tensors.count; t++) {
        const struct tensor *tensor = &workload->tensors.items[t];
        if (tensor->kind != TENSOR_ACTIVATION || bounding->moved[t].count == 0)
            continue;
        const struct ready_times *ready = &bounding->ready[t];
        bound_s = fmax(bound_s, ready->first_s + crossing_s(bounding->host_links, moved_bytes(bounding, t)));
        if (region_volume(bounding->moved[t]) == tensor->elements)
            bound_s = fmax(bound_s, ready->all_s + bounding->host_links.latency_s);
        first_s = fmin(first_s, ready->first_s);
        bytes += moved_bytes(bounding, t);
    }
    return bytes > 0 ? fmax(bound_s, first_s + crossing_s(bounding->host_links, bytes)) : bound_s;
}

/* Returns the bound from the work of whole layers, and in training from that of their gradients too. */
static struct work_bound bound_from_work(const struct workload *workload, const struct platform *platform,
                                         const int *designs, bool trains, struct arena *arena)
{
    LIST(struct work) works = {0};
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        const struct work forward = tile_work(workload, layer, &whole, arena);
        const struct gradient_work backward =
            trains ? work_backward(workload, &forward) : (struct gradient_work){0};
        PUSH(arena, &works, forward);
        for (int part = 0; part < backward.count; part++)
            PUSH(arena, &works, backward.parts[part]);
    }
    return work_bound(works.items, works.count, platform, designs, arena);
}

/* `designs` is as for work_bound. */
static double forward_bound_s(const struct workload *workload, const struct platform *platform,
                              const int *designs)
{
    struct arena arena = {0};
    struct bounding bounding = {
        .workload = workload,
        .platform = platform,
        .unlisted = mapping_create(workload, platform, &arena)->layers,
        .host_links = source_links_of(platform, false),
        .work = bound_from_work(workload, platform, designs, false, &arena),
        .ready = NEW_ARRAY(&arena, struct ready_times, workload->tensors.count),
        .moved = NEW_ARRAY(&arena, struct region, workload->tensors.count),
        .least_read = NEW_ARRAY(&arena, int64_t, workload->tensors.count),
        .arena = &arena,
    };
    /* The path must come first: it fills in `ready` and `moved`. */
    double bound_s = fmax(bounding.work.all_s, longest_path_s(&bounding));
    bound_s = fmax(bound_s, inbound_s(&bounding));
    bound_s = fmax(bound_s, outbound_s(&bounding));
    bound_s = fmax(bound_s, one_sample_bound_s(workload, platform, &bounding.work, &arena));
    arena_free(&arena);
    return bound_s;
}

static double step_bound_s(const struct workload *workload, const struct platform *platform,
                           const int *designs)
{
    struct arena arena = {0};
    const double work_s = bound_from_work(workload, platform, designs, true, &arena).all_s;
    arena_free(&arena);
    return fmax(work_s, forward_bound_s(workload, platform, designs));
}

double latency_bound_s(const struct workload *workload, const struct platform *platform)
{
    return forward_bound_s(workload, platform, NULL);
}

double training_bound_s(const struct workload *workload, const struct platform *platform)
{
    return step_bound_s(workload, platform, NULL);
}

static bool chooses_a_design(const struct mapping *mapping)
{
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        if (mapping->designs[a] != NONE && mapping->platform->nodes.items[a].designs.count > 1)
            return true;
    return false;
}

double design_bound_s(const struct mapping *mapping, double lower_bound_s)
{
    if (!chooses_a_design(mapping))
        return lower_bound_s;
    return fmax(lower_bound_s, (mapping_trains(mapping) ? step_bound_s : forward_bound_s)(
                                   mapping->workload, mapping->platform, mapping->designs));
}
