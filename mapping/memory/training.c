/* Memory in training. Weights, their gradients and the optimizer's state stay throughout. A micro-batch
 * leaves its activations in a stage from its forward visit to its backward one, so the schedule decides how
 * many are there. What is recomputed lives only while its segment is worked on. */
#include "mapping/memory/memory.h"

#include <assert.h>

#include "mapping/identity.h"
#include "mapping/plan/plan.h"
#include "sim/base/number.h"

/* What one micro-batch takes in one stage on one accelerator. */
struct footprint {
    int64_t kept_bytes;    /* until its backward visit */
    int64_t segment_bytes; /* of the largest segment */
    int64_t working_bytes; /* of the layer that needs most beside */
    int layer;             /* that one */
    int open_segment;
    int64_t open_bytes;
};

struct account {
    const struct plan *plan;
    const struct workload *workload;
    LIST(struct footprint) footprints;
    struct table by_place; /* by stage and accelerator */
    struct arena *arena;
};

static struct footprint *footprint_of(struct account *account, int stage, int accelerator)
{
    const int key[] = {stage, accelerator};
    int index = table_get(&account->by_place, key, sizeof key);
    if (index == NONE) {
        index = account->footprints.count;
        table_put(&account->by_place, account->arena, key, sizeof key, index);
        PUSH(account->arena, &account->footprints,
             (struct footprint){.layer = account->plan->staging->stages.items[stage].layers.items[0],
                                .open_segment = NONE});
    }
    return &account->footprints.items[index];
}

/* Charges bytes to the stage of `layer`. Those that are not kept belong to its segment; segments come in
 * order. */
static void charge(struct account *account, int layer, int accelerator, int64_t bytes, bool is_kept)
{
    const struct staging *staging = account->plan->staging;
    struct footprint *footprint = footprint_of(account, staging->layer_stages[layer], accelerator);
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

/* Whether the reader finds the tensor as the forward pass left it, not recomputed. */
static bool reads_kept(const struct account *account, int producer, int reader)
{
    const int *segments = account->plan->staging->layer_segments;
    return reader != NONE &&
           (producer == NONE || segments[producer] == NONE || segments[reader] != segments[producer]);
}

/* An activation's gradient can be had from its output, so it overwrites an input that nothing else reads. */
static bool works_in_place(const struct account *account, int layer, int shard)
{
    const struct placement *placement = &account->plan->placements[layer];
    const struct tensor *input =
        &account->workload->tensors.items[placement->spread.shards.items[shard].needs[0].tensor];
    const int *segments = account->plan->staging->layer_segments;
    return placement->spread.layer->work == WORK_ACTIVATION && input->producer != NONE &&
           input->readers.count == 1 && !input->is_output && segments[layer] == NONE &&
           segments[input->producer] == NONE;
}

static void charge_flow(struct account *account, int t)
{
    const struct tensor *tensor = &account->workload->tensors.items[t];
    const struct flow *flow = &account->plan->flows[t];
    const struct placement *placement =
        tensor->producer == NONE ? NULL : &account->plan->placements[tensor->producer];
    bool *keeps_move = NEW_ARRAY(account->arena, bool, flow->moves.count);
    bool *keeps_shard = NEW_ARRAY(account->arena, bool, placement ? placement->spread.shards.count : 0);
    EACH (demand, flow->demands) {
        const bool is_kept = reads_kept(account, tensor->producer, demand->layer);
        EACH (move, demand->moves)
            keeps_move[*move] |= is_kept;
        if (demand->own_shard != NONE)
            keeps_shard[demand->own_shard] |= is_kept;
    }
    for (int m = 0; m < flow->moves.count; m++)
        if (flow->moves.items[m].reader != NONE)
            charge(account, flow->moves.items[m].reader, flow->moves.items[m].to,
                   tensor_bytes(tensor, region_volume(flow->moves.items[m].region)), keeps_move[m]);
    EACH (gather, flow->gathers) {
        EACH (slice, gather->slices) {
            const struct demand *own = &flow->demands.items[*slice];
            charge(account, own->layer, own->node,
                   tensor_bytes(tensor, region_volume(gather->region) - region_volume(own->region)),
                   reads_kept(account, tensor->producer, own->layer));
        }
    }
    for (int s = 0; placement && s < placement->spread.shards.count; s++)
        if (!works_in_place(account, tensor->producer, s))
            charge(account, tensor->producer, shard_accelerator(placement, s),
                   tensor_bytes(tensor, region_volume(placement->spread.shards.items[s].held)),
                   keeps_shard[s] || account->plan->staging->layer_segments[tensor->producer] == NONE);
}

/* The gradients of the shard's output and inputs; with ZeRO, its weights' whole gradient, and two layers'
 * weights. */
static int64_t working_bytes(struct account *account, const struct spread *spread, const struct shard *shard)
{
    const struct workload *workload = account->workload;
    const struct run_settings *run_settings = &account->plan->mapping->run_settings;
    int64_t bytes = access_bytes(workload, (struct access){spread->layer->output.tensor, shard->made});
    for (int input = 0; input < spread->layer->inputs.count; input++) {
        const struct tensor *tensor = &workload->tensors.items[shard->needs[input].tensor];
        const int64_t own = access_bytes(workload, shard->needs[input]);
        if (input == spread->shared_input)
            bytes += shard_ring_buffer_bytes(spread, shard, account->arena) +
                     (tensor->has_gradient ? own * (spread->phase_count - 1) : 0);
        if (tensor->kind != TENSOR_WEIGHT)
            bytes += tensor->has_gradient ? own : 0;
        else if (account->plan->flows[shard->needs[input].tensor].moves.count >
                 account->plan->flows[shard->needs[input].tensor].cells.count)
            bytes +=
                (run_settings->zero >= ZERO_GRADIENTS ? regime_gradient_bytes(run_settings, workload, own)
                                                      : 0) +
                (run_settings->zero == ZERO_WEIGHTS ? 2 * own : 0);
    }
    return bytes;
}

static void charge_layer(struct account *account, int layer)
{
    const struct placement *placement = &account->plan->placements[layer];
    for (int s = 0; s < placement->spread.shards.count; s++) {
        const int64_t bytes = working_bytes(account, &placement->spread, &placement->spread.shards.items[s]);
        struct footprint *footprint = footprint_of(account, account->plan->staging->layer_stages[layer],
                                                   shard_accelerator(placement, s));
        if (bytes > footprint->working_bytes) {
            footprint->working_bytes = bytes;
            footprint->layer = layer;
        }
    }
}

/* `footprints` are by stage. */
static void follow_rota(const struct rota *rota, const struct footprint *footprints, struct memory_use *use)
{
    int64_t kept_bytes = 0;
    int held = 0;
    EACH (visit, rota->visits) {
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

/* Accelerators whose footprints are the same go through their rota once. */
static void charge_rota(struct account *account, const struct rota *rota, struct footprint *by_stage,
                        struct memory_use *uses)
{
    int_list stages = {0};
    EACH (visit, rota->visits)
        if (visit->microbatch == 0 && !visit->is_backward)
            PUSH(account->arena, &stages, visit->stage);
    struct table known = {0};
    description words = {0};
    LIST(struct memory_use) followed = {0};
    EACH (accelerator, rota->accelerators) {
        EACH (stage, stages) {
            const struct footprint *own = footprint_of(account, *stage, *accelerator);
            by_stage[*stage] = *own;
            describe_word(&words, own->kept_bytes, account->arena);
            describe_word(&words, own->segment_bytes, account->arena);
            describe_word(&words, own->working_bytes, account->arena);
            describe_word(&words, own->layer, account->arena);
        }
        const int number = identify(&known, &words, account->arena);
        if (number == followed.count) {
            PUSH(account->arena, &followed, (struct memory_use){.layer = NONE});
            follow_rota(rota, by_stage, &followed.items[number]);
        }
        assert(followed.items);
        uses[*accelerator] = followed.items[number];
    }
}

const struct memory_use *memory_measure_training(const struct plan *plan, struct arena *arena)
{
    const struct workload *workload = plan->workload;
    const struct run_settings *run_settings = &plan->mapping->run_settings;
    struct arena scratch = {0};
    struct account account = {plan, workload, .arena = &scratch};
    for (int tensor = 0; tensor < workload->tensors.count; tensor++)
        if (workload->tensors.items[tensor].kind != TENSOR_WEIGHT)
            charge_flow(&account, tensor);
    for (int layer = 0; layer < workload->layers.count; layer++)
        charge_layer(&account, layer);

    const int count = plan->mapping->platform->accelerator_count;
    const int64_t *const held[] = {plan_weight_bytes(plan, false, &scratch),
                                   plan_weight_bytes(plan, true, &scratch)};
    struct memory_use *uses = NEW_ARRAY(arena, struct memory_use, count);
    for (int a = 0; a < count; a++)
        uses[a].layer = NONE;
    struct footprint *by_stage = NEW_ARRAY(&scratch, struct footprint, plan->staging->stages.count);
    EACH (rota, plan->staging->rotas)
        charge_rota(&account, rota, by_stage, uses);
    for (int a = 0; a < count; a++) {
        struct memory_use *use = &uses[a];
        use->weight_bytes = held[run_settings->zero >= ZERO_WEIGHTS][a];
        use->gradient_bytes =
            regime_gradient_bytes(run_settings, workload, held[run_settings->zero >= ZERO_GRADIENTS][a]);
        use->optimizer_bytes =
            regime_state_bytes(run_settings, workload, held[run_settings->zero >= ZERO_OPTIMIZER][a]);
        use->peak_bytes = use->weight_bytes + use->gradient_bytes + use->optimizer_bytes +
                          use->activation_bytes + use->buffer_bytes;
    }
    arena_free(&scratch);
    return uses;
}
