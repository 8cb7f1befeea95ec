/* Peak memory in training. Weights, their gradients and the optimizer's state stay throughout. A stage keeps
 * a micro-batch's activations from its forward visit to its backward one, so each device schedule is walked
 * to find the most that are held at once. Recomputed activations live only during a visit. */
#include <assert.h>

#include "mapping/identity.h"
#include "mapping/memory/rules.h"
#include "mapping/plan/plan.h"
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

static bool works_in_place(const struct usage *usage, int layer, int shard)
{
    const struct layer_shards *shards = &usage->plan->placements[layer].shards;
    const struct tensor *input = &usage->workload->tensors.items[shards->items[shard].needs[0].tensor];
    const int *segments = usage->plan->staging->layer_segments;
    const bool is_recomputed =
        segments[layer] != NONE || (input->producer != NONE && segments[input->producer] != NONE);
    return training_works_in_place(shards->layer, input, is_recomputed);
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
    EACH (gather, traffic->gathers) {
        EACH (slice, gather->slices) {
            const struct demand *own = &traffic->demands.items[*slice];
            charge(usage, own->layer, own->node,
                   tensor_bytes(tensor, region_volume(gather->region) - region_volume(own->region)),
                   reads_kept(usage, tensor->producer, own->layer));
        }
    }
    for (int s = 0; placement && s < placement->shards.count; s++)
        if (!works_in_place(usage, tensor->producer, s))
            charge(usage, tensor->producer, shard_accelerator(placement, s),
                   tensor_bytes(tensor, region_volume(placement->shards.items[s].held)),
                   keeps_shard[s] || usage->plan->staging->layer_segments[tensor->producer] == NONE);
}

/* Returns a shard's temporary memory: the gradients of its output and inputs, and ring and ZeRO buffers. */
static int64_t working_bytes(struct usage *usage, int layer, int s)
{
    const struct layer_shards *shards = &usage->plan->placements[layer].shards;
    const struct shard *shard = &shards->items[s];
    const struct workload *workload = usage->workload;
    int64_t bytes = plan_made_bytes(usage->plan, layer, s);
    for (int input = 0; input < shards->layer->inputs.count; input++) {
        const struct tensor *tensor = &workload->tensors.items[shard->needs[input].tensor];
        const struct tensor_traffic *traffic = &usage->plan->traffic[shard->needs[input].tensor];
        const int64_t own = access_bytes(workload, shard->needs[input]);
        if (input == shards->shared_input)
            bytes += shard_ring_buffer_bytes(shards, shard, false, usage->arena) +
                     (tensor->has_gradient ? own * (shards->phase_count - 1) : 0);
        if (tensor->kind != TENSOR_WEIGHT)
            bytes += tensor->has_gradient ? own : 0;
        else if (traffic->moves.count > traffic->weight_parts.count) /* several accelerators hold a part */
            bytes += training_zero_buffer_bytes(&usage->plan->mapping->run_settings, workload, own);
    }
    return bytes;
}

static void charge_layer(struct usage *usage, int layer)
{
    const struct placement *placement = &usage->plan->placements[layer];
    for (int s = 0; s < placement->shards.count; s++) {
        const int64_t bytes = working_bytes(usage, layer, s);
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
    arena_free(&scratch);
    return uses;
}
