/* Makes a plan in three steps: place each layer's shards, list their demands, and have traffic.c meet
 * them. */
#include "mapping/plan/plan.h"

#include "mapping/identity.h"
#include "mapping/plan/size.h"
#include "sim/base/number.h"
#include "sim/io/quantity.h"

/* The first layer of each combination of kind, sharding and mesh. Later ones reuse its shards. */
struct prototypes {
    const int *kinds;
    struct table known;
    int_list layers;
    description words;
    struct arena scratch;
};

static int find_prototype(struct prototypes *prototypes, const struct plan *plan, int layer,
                          const struct device_mesh *mesh)
{
    DESCRIBE(&prototypes->words, &prototypes->scratch, prototypes->kinds[layer]);
    describe_sharding(&prototypes->words, &plan->mapping->layers[layer].sharding, &prototypes->scratch);
    describe_mesh(&prototypes->words, mesh, &prototypes->scratch);
    const int number = identify(&prototypes->known, &prototypes->words, &prototypes->scratch);
    if (number == prototypes->layers.count)
        PUSH(&prototypes->scratch, &prototypes->layers, layer);
    return prototypes->layers.items[number];
}

/* A layer only borrows its prototype's shards here. They are copied once the plan is known to be small. */
static void place_layer(struct plan *plan, struct prototypes *prototypes, int layer, struct arena *arena)
{
    const struct mapping *mapping = plan->mapping;
    const struct assignment *assignment = &mapping->layers[layer];
    struct placement *placement = &plan->placements[layer];
    const int followed =
        assignment->set == NONE ? followed_layer(plan->workload, mapping->layers, layer) : NONE;

    struct device_mesh mesh = mesh_of_sharding(&assignment->sharding);
    if (followed != NONE) {
        mesh =
            mesh_following(plan->workload, mapping->layers, layer, &plan->placements[followed].shards.held);
        placement->accelerators = plan->placements[followed].accelerators;
    } else {
        /* A layer with nothing to follow reads only inputs and weights, and runs in the first set. */
        placement->accelerators = mapping->sets.items[assignment->set == NONE ? 0 : assignment->set].items;
    }
    placement->prototype = find_prototype(prototypes, plan, layer, &mesh);
    placement->shards = placement->prototype != layer
                            ? plan->placements[placement->prototype].shards
                            : layer_shards_create(plan->workload, mapping->layers, layer,
                                                  &assignment->sharding, &mesh, arena);
}

/* Sizes the lists of demands in advance, as a list that grows in an arena leaves its old copies behind. */
static void reserve_demands(struct plan *plan, struct arena *arena)
{
    for (int layer = 0; layer < plan->workload->layers.count; layer++) {
        const struct layer_shards *shards = &plan->placements[layer].shards;
        for (int input = 0; shards->count > 0 && input < shards->layer->inputs.count; input++)
            plan->traffic[shards->items[0].needs[input].tensor].demands.capacity += shards->count;
    }
    for (struct tensor_traffic *traffic = plan->traffic;
         traffic < plan->traffic + plan->workload->tensors.count; traffic++)
        traffic->demands.items = NEW_ARRAY(arena, struct demand, traffic->demands.capacity);
}

static int add_demand(struct plan *plan, int node, struct access access, int layer, int input,
                      struct arena *arena)
{
    struct tensor_traffic *traffic = &plan->traffic[access.tensor];
    PUSH(arena, &traffic->demands,
         (struct demand){
             .node = node, .region = access.region, .layer = layer, .input = input, .own_shard = NONE});
    return traffic->demands.count - 1;
}

bool plan_spills(const struct plan *plan, int layer, const struct tensor *tensor)
{
    const int *leaders = plan->staging->layer_leaders;
    return leaders[layer] != NONE &&
           plan->mapping->layers[leaders[layer]].sharding.activations == ACTIVATIONS_SPILLED &&
           tensor->producer != NONE && leaders[tensor->producer] != leaders[layer];
}

static void add_demands(struct plan *plan, int layer, struct arena *arena)
{
    struct placement *placement = &plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    const int input_count = shards->layer->inputs.count;
    placement->demands = NEW_ARRAY(arena, int, (int64_t)shards->count *input_count);
    placement->spills = NEW_ARRAY(arena, int, (int64_t)shards->count *input_count);
    for (int s = 0; s < shards->count; s++) {
        const int accelerator = shard_accelerator(placement, s);
        for (int input = 0; input < input_count; input++) {
            const struct access need = shards->items[s].needs[input];
            const struct tensor *tensor = &shards->workload->tensors.items[need.tensor];
            const bool spilled = plan_spills(plan, layer, tensor);
            const bool loaded =
                spilled || (shards->sharding.weights == WEIGHTS_STREAMED && tensor->kind == TENSOR_WEIGHT);
            placement->demands[s * input_count + input] =
                loaded ? NONE : add_demand(plan, accelerator, need, layer, input, arena);
            placement->spills[s * input_count + input] =
                spilled ? add_demand(plan, platform_backing_store(plan->mapping->platform, accelerator), need,
                                     NONE, NONE, arena)
                        : NONE;
            if (loaded && !placement->gates)
                placement->gates = NEW_ARRAY(arena, struct shard_id, shards->count);
        }
    }
}

static void demand_outputs(struct plan *plan, struct arena *arena)
{
    const struct mapping *mapping = plan->mapping;
    const struct workload *workload = plan->workload;
    for (int t = 0; t < workload->tensors.count; t++) {
        if (!workload->tensors.items[t].is_output)
            continue;
        const struct access whole = {t, region_whole(&workload->tensors.items[t].shape, arena)};
        const struct access source = source_access(workload, mapping->layers, whole, arena);
        if (workload->tensors.items[source.tensor].kind == TENSOR_ACTIVATION)
            add_demand(plan, mapping->platform->host, source, NONE, NONE, arena);
    }
}

/* The last two layers with MACs that an accelerator ran, the later first. */
struct history {
    struct shard_id recent[2];
};

/* With overlap there are two buffers, so a load runs during the layer before. Without, it runs after it. */
static void find_load_gates(struct plan *plan, struct arena *arena)
{
    const struct mapping *mapping = plan->mapping;
    struct history *histories = NEW_ARRAY(arena, struct history, mapping->platform->accelerator_count);
    for (int a = 0; a < mapping->platform->accelerator_count; a++)
        histories[a] = (struct history){{{NONE, NONE}, {NONE, NONE}}};
    for (int layer = 0; layer < plan->workload->layers.count; layer++) {
        struct placement *placement = &plan->placements[layer];

        for (int s = 0; s < placement->shards.count; s++) {
            struct history *history = &histories[shard_accelerator(placement, s)];
            if (placement->gates)
                placement->gates[s] = history->recent[mapping->overlap ? 1 : 0];
            if (layer_needs_assignment(placement->shards.layer))
                *history = (struct history){{{layer, s}, history->recent[0]}};
        }
    }
}

/* Returns false if there would be too many moves. Only large plans are worth counting before routing. */
static bool place_layers(struct plan *plan, int64_t shard_count, struct arena *arena)
{
    enum { FEW_SHARDS = MOST_PLANNED / 8 };
    const struct workload *workload = plan->workload;
    struct prototypes prototypes = {0};
    prototypes.kinds = layer_kinds(workload, plan->mapping->layers, &prototypes.scratch);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!is_transparent(workload, plan->mapping->layers, layer))
            place_layer(plan, &prototypes, layer, arena);
    arena_free(&prototypes.scratch);
    if (shard_count > FEW_SHARDS && plan_outgrows(plan, MOST_PLANNED - shard_count))
        return false;
    for (int layer = 0; layer < workload->layers.count; layer++) {
        struct placement *placement = &plan->placements[layer];
        if (placement->shards.layer && placement->prototype != layer)
            placement->shards = layer_shards_reuse(&placement->shards, layer, arena);
    }
    return true;
}

/* Returns NULL if the plan is too large. */
static struct plan *plan_group(const struct mapping *mapping, const struct staging *staging, int group,
                               struct arena *arena)
{
    const struct workload *workload = mapping->microbatch_groups[group].workload;
    struct plan *plan = NEW(arena, struct plan);
    *plan = (struct plan){mapping, workload, staging};
    plan->placements = NEW_ARRAY(arena, struct placement, workload->layers.count);
    plan->traffic = NEW_ARRAY(arena, struct tensor_traffic, workload->tensors.count);
    const int64_t shard_count = plan_count_shards(mapping, staging);
    if (shard_count > MOST_PLANNED || !place_layers(plan, shard_count, arena))
        return NULL;
    reserve_demands(plan, arena);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!is_transparent(workload, mapping->layers, layer))
            add_demands(plan, layer, arena);
    if (mapping->platform->host != NONE)
        demand_outputs(plan, arena);
    if (!plan_route_traffic(plan, MOST_PLANNED - shard_count, arena))
        return NULL;
    find_load_gates(plan, arena);
    return plan;
}

struct plan *plan_create(const struct mapping *mapping, struct arena *arena, struct error *error)
{
    struct staging *staging = staging_create(mapping, arena);
    struct plan *plan = plan_group(mapping, staging, 0, arena);
    if (plan && mapping->microbatch_groups[1].count > 0) {
        plan->next = plan_group(mapping, staging, 1, arena);
        plan = plan->next ? plan : NULL;
    }
    if (!plan)
        error_set_at(
            error, mapping->place,
            "the mapping makes over %s shards and transfers a micro-batch; cut each layer among fewer "
            "accelerators, as with more stages, or cut neighbouring layers alike",
            count_text(MOST_PLANNED).text);
    return plan && staging_schedule(staging, mapping, arena, error) ? plan : NULL;
}

int64_t plan_made_bytes(const struct plan *plan, int layer, int shard)
{
    const struct placement *placement = &plan->placements[layer];
    return shard_made_bytes(&placement->shards, &placement->shards.items[shard],
                            mapping_design(plan->mapping, shard_accelerator(placement, shard)));
}

int64_t plan_partial_bytes(const struct plan *plan, int layer, int_list team)
{
    int64_t bytes = 0;
    EACH (shard, team)
        bytes = max_int64(bytes, plan_made_bytes(plan, layer, *shard));
    return bytes;
}

const int64_t *plan_weight_bytes(const struct plan *plan, bool are_shared, struct arena *arena)
{
    int64_t *bytes = NEW_ARRAY(arena, int64_t, plan->mapping->platform->accelerator_count);
    for (int tensor = 0; tensor < plan->workload->tensors.count; tensor++) {
        EACH (part, plan->traffic[tensor].weight_parts) {
            const int64_t whole = access_bytes(plan->workload, (struct access){tensor, part->region});
            EACH (member, part->members)
                bytes[*member] += are_shared ? divide_up(whole, part->members.count) : whole;
        }
    }
    return bytes;
}
