/* Peak memory in training. Weights, their gradients and the optimizer's state stay throughout. A stage keeps
 * a micro-batch's activations from its forward visit to its backward one, so each device schedule is walked
 * to find the most that are held at once. Recomputed activations live only during a visit. */
#include <assert.h>

#include "mapping/backward_needs.h"
#include "mapping/identity.h"
#include "mapping/memory/rules.h"
#include "mapping/plan/plan.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

/* What one micro-batch takes in one stage on one accelerator. */
struct footprint {
    int stage;
    int64_t kept_bytes;    /* until its backward visit */
    int64_t segment_bytes; /* of the largest segment */
    int64_t working_bytes; /* the most temporary memory that one layer needs */
    int layer;             /* that layer */
    int open_segment;
    int64_t open_bytes;
};

struct usage {
    const struct plan *plan;
    const struct workload *workload;
    struct footprint **last_used; /* by accelerator; NULL at first */
    struct table known;           /* numbers the pairs of a stage and an accelerator */
    LIST(struct footprint *) footprints;
    struct arena *arena;
};

/* An accelerator's last footprint is tried first, since layers mostly come stage by stage. */
static struct footprint *footprint_of(struct usage *usage, int stage, int accelerator)
{
    struct footprint **last = &usage->last_used[accelerator];
    if (*last && (*last)->stage == stage)
        return *last;
    const int number = IDENTIFY(&usage->known, usage->arena, stage, accelerator);
    if (number == usage->footprints.count) {
        struct footprint *footprint = NEW(usage->arena, struct footprint);
        *footprint = (struct footprint){
            stage, .layer = usage->plan->staging->stages.items[stage].layers.items[0], .open_segment = NONE};
        PUSH(usage->arena, &usage->footprints, footprint);
    }
    *last = usage->footprints.items[number];
    return *last;
}

/* Charges bytes to the stage of `layer`. Those that are not kept belong to its segment; segments come in
 * order. */
static void charge(struct usage *usage, int layer, int accelerator, int64_t bytes, bool is_kept)
{
    const struct staging *staging = usage->plan->staging;
    struct footprint *footprint = footprint_of(usage, staging->layer_stages[layer], accelerator);
    if (is_kept) {
        footprint->kept_bytes += bytes;
        return;
    }
    if (footprint->open_segment != staging->layer_segments[layer])
        footprint->open_bytes = 0;
    footprint->open_segment = staging->layer_segments[layer];
    footprint->open_bytes += bytes;
    footprint->segment_bytes = max_int64(footprint->segment_bytes, footprint->open_bytes);
}

/* Says whether the reader uses the copy that the forward pass made, and not a recomputed one. */
static bool reads_kept(const struct usage *usage, int producer, int reader)
{
    const int *segments = usage->plan->staging->layer_segments;
    return reader != NONE &&
           (producer == NONE || segments[producer] == NONE || segments[reader] != segments[producer]);
}

/* A segment is recomputed from its inputs, whatever its layers' backward passes need. */
static bool is_needed_later(const struct usage *usage, int tensor)
{
    const int *segments = usage->plan->staging->layer_segments;
    const int producer = usage->workload->tensors.items[tensor].producer;
    EACH (demand, usage->plan->traffic[tensor].demands)
        if (demand->layer != NONE && segments[demand->layer] != NONE &&
            reads_kept(usage, producer, demand->layer))
            return true;
    return training_keeps(usage->workload, tensor);
}

static void charge_gathers(struct usage *usage, int tensor)
{
    const struct tensor_traffic *traffic = &usage->plan->traffic[tensor];
    EACH (gather, traffic->gathers) {
        for (int m = 0; gather->is_kept && m < gather->slices.count; m++) {
            const struct demand *own = &traffic->demands.items[gather->slices.items[m]];
            charge(usage, own->layer, own->node,
                   plan_gathered_bytes(usage->plan, tensor, gather, gather->slices.items[m]),
                   reads_kept(usage, usage->workload->tensors.items[tensor].producer, own->layer));
        }
    }
}

static void charge_tensor(struct usage *usage, int t)
{
    const struct tensor *tensor = &usage->workload->tensors.items[t];
    const struct tensor_traffic *traffic = &usage->plan->traffic[t];
    const struct placement *placement =
        tensor->producer == NONE ? NULL : &usage->plan->placements[tensor->producer];
    bool *keeps_move = NEW_ARRAY(usage->arena, bool, traffic->moves.count);
    bool *keeps_shard = NEW_ARRAY(usage->arena, bool, placement ? placement->shards.count : 0);
    EACH (demand, traffic->demands) {
        const bool is_kept = reads_kept(usage, tensor->producer, demand->layer);
        EACH (move, demand->moves)
            keeps_move[*move] |= is_kept;
        EACH (own, demand->own_shards)
            keeps_shard[*own] |= is_kept;
    }
    for (int m = 0; m < traffic->moves.count; m++)
        if (traffic->moves.items[m].reader != NONE)
            charge(usage, traffic->moves.items[m].reader, traffic->moves.items[m].to,
                   tensor_bytes(tensor, region_volume(traffic->moves.items[m].region)), keeps_move[m]);
    charge_gathers(usage, t);
    if (!placement)
        return;
    const bool is_needed = is_needed_later(usage, t);
    const bool is_recomputed = usage->plan->staging->layer_segments[tensor->producer] != NONE;
    for (int s = 0; s < placement->shards.count; s++) {
        const struct shard *shard = &placement->shards.items[s];
        charge(usage, tensor->producer, shard_accelerator(placement, s),
               is_needed ? tensor_bytes(tensor, region_volume(shard->held)) : 0,
               keeps_shard[s] || !is_recomputed);
        charge(usage, tensor->producer, shard_accelerator(placement, s),
               training_inner_bytes(usage->plan->mapping->platform->stack, usage->workload,
                                    placement->shards.layer, shard->tile),
               !is_recomputed);
    }
}

/* Returns the weights of a shard that several accelerators hold. */
static int64_t divided_bytes(const struct plan *plan, int layer, int s)
{
    const struct layer_shards *shards = &plan->placements[layer].shards;
    int64_t bytes = 0;
    for (int input = 0; s < shards->count && input < shards->layer->inputs.count; input++) {
        const struct access need = shards->items[s].needs[input];
        const struct tensor_traffic *traffic = &plan->traffic[need.tensor];
        if (traffic->weight_parts.count > 0 && traffic->moves.count > traffic->weight_parts.count)
            bytes += access_bytes(plan->workload, need);
    }
    return bytes;
}

/* Returns those of the other layers of the layer's unit, going by their first shards. */
static int64_t unit_mates_bytes(const struct plan *plan, int layer)
{
    const int *units = plan->staging->layer_units;
    int64_t bytes = 0;
    for (int l = units[layer]; l < plan->workload->layers.count && units[l] == units[layer]; l++)
        bytes += l == layer ? 0 : divided_bytes(plan, l, 0);
    return bytes;
}

/* Returns a shard's temporary memory: the gradients of its output and inputs, the inputs that it gathers
 * again, and the buffers of rings. */
static int64_t working_bytes(struct usage *usage, int layer, int s)
{
    const struct placement *placement = &usage->plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    const struct shard *shard = &shards->items[s];
    int64_t bytes = plan_made_bytes(usage->plan, layer, s);
    for (int input = 0; input < shards->layer->inputs.count; input++) {
        const struct tensor *tensor = &usage->workload->tensors.items[shard->needs[input].tensor];
        const struct tensor_traffic *traffic = &usage->plan->traffic[shard->needs[input].tensor];
        const int64_t own = access_bytes(usage->workload, shard->needs[input]);
        if (input == shards->shared_input)
            bytes += shard_ring_buffer_bytes(shards, shard, false, usage->arena) +
                     (tensor->has_gradient ? own * (shards->phase_count - 1) : 0);
        if (tensor->kind != TENSOR_WEIGHT && tensor->has_gradient)
            bytes += sharding_routed_bytes(shards->layer, &shards->sharding, own);
        EACH (gather, traffic->demands.items[shard_demand(placement, s, input)].gathers)
            bytes += traffic->gathers.items[*gather].is_kept ? 0 : own;
    }
    return bytes;
}

static void charge_layer(struct usage *usage, int layer)
{
    const struct placement *placement = &usage->plan->placements[layer];
    const struct run_settings *settings = &usage->plan->mapping->run_settings;
    const int64_t mates_bytes = unit_mates_bytes(usage->plan, layer);
    for (int s = 0; s < placement->shards.count; s++) {
        const int64_t bytes = working_bytes(usage, layer, s) +
                              training_zero_buffer_bytes(settings, usage->workload,
                                                         mates_bytes + divided_bytes(usage->plan, layer, s));
        struct footprint *footprint =
            footprint_of(usage, usage->plan->staging->layer_stages[layer], shard_accelerator(placement, s));
        if (bytes > footprint->working_bytes) {
            footprint->working_bytes = bytes;
            footprint->layer = layer;
        }
    }
}

/* Walks a device schedule and notes the peak of the activations. `footprints` are by stage. */
static void follow_visits(const struct device_schedule *device_schedule, const struct footprint *footprints,
                          struct memory_use *use)
{
    int64_t kept_bytes = 0;
    int held = 0;
    EACH (visit, device_schedule->visits) {
        const struct footprint *footprint = &footprints[visit->stage];
        kept_bytes += visit->is_backward ? 0 : footprint->kept_bytes;
        held += !visit->is_backward;
        use->microbatches = held > use->microbatches ? held : use->microbatches;
        const int64_t bytes = kept_bytes + footprint->segment_bytes + footprint->working_bytes;
        if (use->layer == NONE || bytes > use->activation_bytes + use->buffer_bytes) {
            use->activation_bytes = kept_bytes + footprint->segment_bytes;
            use->buffer_bytes = footprint->working_bytes;
            use->layer = footprint->layer;
        }
        kept_bytes -= visit->is_backward ? footprint->kept_bytes : 0;
        held -= visit->is_backward;
    }
}

/* The device schedule is walked once for all accelerators that have the same footprints. */
static void charge_visits(struct usage *usage, const struct device_schedule *device_schedule,
                          struct footprint *by_stage, struct memory_use *uses)
{
    int_list stages = {0};
    EACH (visit, device_schedule->visits)
        if (visit->microbatch == 0 && !visit->is_backward)
            PUSH(usage->arena, &stages, visit->stage);
    struct table known = {0};
    description words = {0};
    LIST(struct memory_use) followed = {0};
    EACH (accelerator, device_schedule->accelerators) {
        EACH (stage, stages) {
            const struct footprint *own = footprint_of(usage, *stage, *accelerator);
            by_stage[*stage] = *own;
            DESCRIBE(&words, usage->arena, own->kept_bytes, own->segment_bytes, own->working_bytes,
                     own->layer);
        }
        const int number = identify(&known, &words, usage->arena);
        if (number == followed.count) {
            PUSH(usage->arena, &followed, (struct memory_use){.layer = NONE});
            follow_visits(device_schedule, by_stage, &followed.items[number]);
        }
        assert(followed.items);
        const struct memory_use *peak = &followed.items[number];
        struct memory_use *use = &uses[*accelerator];
        use->activation_bytes = peak->activation_bytes;
        use->buffer_bytes = peak->buffer_bytes;
        use->peak_bytes += peak->activation_bytes + peak->buffer_bytes;
        use->microbatches = peak->microbatches;
        use->layer = peak->layer;
    }
}

const struct memory_use *memory_measure_training(const struct plan *plan, struct arena *arena)
{
    const struct workload *workload = plan->workload;
    struct arena scratch = {0};
    const int count = plan->mapping->platform->accelerator_count;
    struct usage usage = {plan, workload, NEW_ARRAY(&scratch, struct footprint *, count), .arena = &scratch};
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].kind != TENSOR_WEIGHT)
            charge_tensor(&usage, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        charge_layer(&usage, layer);

    const int64_t *whole_bytes = plan_weight_bytes(plan, false, &scratch);
    const int64_t *share_bytes = plan_weight_bytes(plan, true, &scratch);
    struct memory_use *uses = NEW_ARRAY(arena, struct memory_use, memory_use_count(plan->mapping->platform));
    for (int a = 0; a < count; a++) {
        uses[a] =
            training_model_state(&plan->mapping->run_settings, workload, whole_bytes[a], share_bytes[a]);
        uses[a].layer = NONE;
    }
    struct footprint *by_stage = NEW_ARRAY(&scratch, struct footprint, plan->staging->stages.count);
    EACH (device_schedule, plan->staging->device_schedules)
        charge_visits(&usage, device_schedule, by_stage, uses);
    for (struct memory_use *use = uses; use < uses + count; use++) {
        const int64_t bytes = use->peak_bytes > 0
                                  ? training_overhead_bytes(plan->mapping->platform->stack, use->peak_bytes)
                                  : 0;
        use->buffer_bytes += bytes;
        use->peak_bytes += bytes;
    }
    arena_free(&scratch);
    return uses;
}
