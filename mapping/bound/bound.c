/* The bound is the largest of three, each argued in docs/internals/bound.md: all the work, all the host's
 * traffic, and the longest path through the layers. None assumes that one layer ends before the next begins,
 * unless the nests force it. So all three hold for micro-batches, which only cut N; they hold for training
 * too, where the backward pass adds to the work. Mappings without tiles have two further bounds. */
#include "mapping/bound/bound.h"

#include <math.h>

#include "mapping/bound/energy.h"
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
        if (is_source(platform, link->ends[0], with_memories) !=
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

/* The least that must be brought to the accelerators. */
struct inbound {
    double input_bytes;
    double streamed_bytes;
    double untiled_bytes; /* streamed, if a layer holds all its weights at once */
};

/* A weight is not whole if a layer reads only part of it, or if it is state, which micro-batches cut. */
static struct inbound find_inbound(const struct bounding *bounding, enum weight_storage storage)
{
    struct inbound inbound = {0};
    weight_use_list weights = {0};
    double weight_bytes = 0;
    for (int t = 0; t < bounding->workload->tensors.count; t++) {
        const struct tensor *tensor = &bounding->workload->tensors.items[t];
        if (tensor->kind == TENSOR_INPUT && bounding->platform->host != NONE)
            inbound.input_bytes += moved_bytes(bounding, t);
        if (tensor->kind != TENSOR_WEIGHT)
            continue;
        const bool is_whole =
            !tensor->is_state && bounding->least_read[t] == region_volume(bounding->moved[t]);
        PUSH(bounding->arena, &weights, (struct weight_use){moved_bytes(bounding, t), is_whole});
        weight_bytes += moved_bytes(bounding, t);
    }
    double memory_bytes = 0;
    for (int a = 0; storage == WEIGHTS_RESIDENT && a < bounding->platform->accelerator_count; a++)
        memory_bytes += (double)bounding->platform->nodes.items[a].memory_bytes;
    inbound.streamed_bytes = fmax(0, weight_bytes - memory_bytes);
    inbound.untiled_bytes = least_streamed_bytes(weights, memory_bytes, bounding->arena);
    return inbound;
}

static double inbound_s(const struct bounding *bounding, double input_bytes, double streamed_bytes)
{
    const double bytes = input_bytes + streamed_bytes;
    return fmax(input_bytes > 0 ? crossing_s(bounding->host_links, input_bytes) : 0,
                bytes > 0 ? crossing_s(source_links_of(bounding->platform, true), bytes) : 0);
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

/* Returns the work of whole layers, and in training that of their gradients too. */
static work_list whole_works(const struct workload *workload, enum mode mode, struct arena *arena)
{
    work_list works = {0};
    EACH (layer, workload->layers) {
        const struct tile whole = tile_whole(layer);
        const struct work forward = tile_work(workload, layer, &whole, arena);
        const struct gradient_work backward =
            mode == MODE_TRAINING ? work_backward(workload, &forward) : (struct gradient_work){0};
        PUSH(arena, &works, forward);
        for (int part = 0; part < backward.count; part++)
            PUSH(arena, &works, backward.parts[part]);
    }
    return works;
}

/* Training has no tiles. Only the forward pass counts towards its energy, beside the power of the machine. */
struct bounds bounds_of(const struct bound_scope *scope)
{
    const struct workload *workload = scope->workload;
    const struct platform *platform = scope->platform;
    struct arena arena = {0};
    const work_list works = whole_works(workload, MODE_INFERENCE, &arena);
    struct bounding bounding = {
        .workload = workload,
        .platform = platform,
        .unlisted = mapping_create(workload, platform, &arena)->layers,
        .host_links = source_links_of(platform, false),
        .work = work_bound(works.items, works.count, platform, scope->designs, &arena),
        .ready = NEW_ARRAY(&arena, struct ready_times, workload->tensors.count),
        .moved = NEW_ARRAY(&arena, struct region, workload->tensors.count),
        .least_read = NEW_ARRAY(&arena, int64_t, workload->tensors.count),
        .arena = &arena,
    };
    /* The path must come first: it fills in `ready` and `moved`. */
    struct bounds bounds = {fmax(bounding.work.all_s, longest_path_s(&bounding))};
    const struct inbound inbound = find_inbound(&bounding, scope->weights);
    bounds.latency_s =
        fmax(bounds.latency_s, inbound_s(&bounding, inbound.input_bytes, inbound.streamed_bytes));
    bounds.latency_s = fmax(bounds.latency_s, outbound_s(&bounding));
    bounds.untiled_s =
        fmax(fmax(bounds.latency_s, inbound_s(&bounding, inbound.input_bytes, inbound.untiled_bytes)),
             one_sample_bound_s(workload, platform, &bounding.work, &arena));
    bounds.streaming_s = inbound_s(&bounding, 0, inbound.streamed_bytes);
    if (scope->mode == MODE_TRAINING) {
        const work_list all = whole_works(workload, MODE_TRAINING, &arena);
        bounds.latency_s = bounds.untiled_s =
            fmax(bounds.untiled_s, work_bound(all.items, all.count, platform, scope->designs, &arena).all_s);
    }
    bounds.energy_j = energy_bound_j(
        scope, &(struct unavoidable){works, bounds.latency_s, inbound.input_bytes, inbound.streamed_bytes});
    arena_free(&arena);
    return bounds;
}

struct bound_scope bound_scope_of(const struct mapping *mapping)
{
    struct bound_scope scope = {mapping->workload, mapping->platform, mapping->run_settings.mode,
                                mapping->weights};
    for (int l = 0; l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].set != NONE && mapping->layers[l].sharding.weights == WEIGHTS_RESIDENT)
            scope.weights = WEIGHTS_RESIDENT;
    return scope;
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
    struct bound_scope scope = bound_scope_of(mapping);
    scope.designs = mapping->designs;
    return fmax(lower_bound_s, bounds_of(&scope).latency_s);
}
