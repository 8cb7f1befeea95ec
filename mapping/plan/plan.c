/* Makes a plan: places each layer's shards, lists their demands, and has traffic.c meet them and steps.c put
 * them in order. */
#include "mapping/plan/plan.h"

#include "mapping/identity.h"
#include "mapping/plan/size.h"
#include "mapping/sharding.h"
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

static int find_prototype(struct prototypes *prototypes, int layer, const struct sharding *sharding,
                          const struct device_mesh *mesh)
{
    DESCRIBE(&prototypes->words, &prototypes->scratch, prototypes->kinds[layer]);
    describe_sharding(&prototypes->words, sharding, &prototypes->scratch);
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

    struct sharding sharding = assignment->sharding;
    sharding.weights = assignment->set == NONE ? mapping->weights : sharding.weights;
    struct device_mesh mesh = mesh_of_sharding(&sharding);
    if (followed != NONE) {
        mesh =
            mesh_following(plan->workload, mapping->layers, layer, &plan->placements[followed].shards.held);
        placement->accelerators = plan->placements[followed].accelerators;
    } else {
        /* A layer with nothing to follow reads only inputs and weights, and runs in the first set. */
        placement->accelerators = mapping->sets.items[assignment->set == NONE ? 0 : assignment->set].items;
    }
    placement->prototype = find_prototype(prototypes, layer, &sharding, &mesh);
    placement->shards = placement->prototype != layer ? plan->placements[placement->prototype].shards
                                                      : layer_shards_create(plan->workload, mapping->layers,
                                                                            layer, &sharding, &mesh, arena);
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
    PUSH(arena, &traffic->demands, (struct demand){node, access.region, layer, input});
    return traffic->demands.count - 1;
}

bool plan_spills(const struct plan *plan, int layer, const struct tensor *tensor)
{
    const int *runs = plan->staging->layer_runs;
    const int leader = plan->staging->layer_leaders[layer];
    if (leader == NONE || tensor->producer == NONE ||
        plan->mapping->layers[leader].sharding.activations != ACTIVATIONS_SPILLED)
        return false;
    const int source = plan->staging->layer_leaders[tensor->producer];
    return source == NONE || runs[source] != runs[leader];
}

static bool is_loaded(const struct plan *plan, int layer, const struct tensor *tensor)
{
    const struct layer_shards *shards = &plan->placements[layer].shards;
    if (tensor->kind == TENSOR_WEIGHT)
        return shards->sharding.weights == WEIGHTS_STREAMED;
    if (tensor->kind == TENSOR_INPUT)
        return shards->turns.count > 1 && plan->mapping->platform->host != NONE;
    return plan_spills(plan, layer, tensor);
}

static bool repeats_need(const struct layer_shards *shards, int s, int input)
{
    const struct shard *shard = &shards->items[s];
    return shard->previous != NONE &&
           region_equal(shard->needs[input].region, shards->items[shard->previous].needs[input].region);
}

static void demand_input(struct plan *plan, int layer, int s, int input, struct arena *arena)
{
    const struct placement *placement = &plan->placements[layer];
    const struct shard *shard = &placement->shards.items[s];
    const int index =
        repeats_need(&placement->shards, s, input)
            ? shard_demand(placement, shard->previous, input)
            : add_demand(plan, shard_accelerator(placement, s), shard->needs[input], layer, input, arena);
    placement->demands[s * placement->shards.layer->inputs.count + input] = index;
    plan->traffic[shard->needs[input].tensor].demands.items[index].last_turn = shard->turn;
}

static void create_fetches(struct placement *placement, struct arena *arena)
{
    const int count = placement->shards.count * placement->shards.layer->inputs.count;
    placement->gates = NEW_ARRAY(arena, struct shard_id, placement->shards.count);
    placement->fetches = NEW_ARRAY(arena, struct fetch, count);
    for (int f = 0; f < count; f++)
        placement->fetches[f] = (struct fetch){NONE, NONE, NONE, NONE};
}

/* Each turn picks rows of its own from a table, even where it spans the same ones as the turn before. */
static void fetch_input(struct plan *plan, int layer, int s, int input, struct arena *arena)
{
    struct placement *placement = &plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    const struct access need = shards->items[s].needs[input];
    const enum tensor_kind kind = plan->workload->tensors.items[need.tensor].kind;
    const struct platform *platform = plan->mapping->platform;
    if (!placement->fetches)
        create_fetches(placement, arena);
    placement->demands[s * shards->layer->inputs.count + input] = NONE;
    struct fetch *fetch = shard_fetch(placement, s, input);
    const int previous = shards->items[s].previous;
    if (repeats_need(shards, s, input) &&
        shard_load_bytes(shards, &shards->items[previous], input) == access_bytes(plan->workload, need)) {
        *fetch = *shard_fetch(placement, previous, input);
        shard_fetch(placement, fetch->first, input)->last = s;
        return;
    }
    const int from = kind == TENSOR_INPUT ? platform->host
                                          : platform_backing_store(platform, shard_accelerator(placement, s));
    *fetch = (struct fetch){
        from, kind == TENSOR_ACTIVATION ? add_demand(plan, from, need, NONE, NONE, arena) : NONE, s, s};
}

static void add_demands(struct plan *plan, int layer, struct arena *arena)
{
    struct placement *placement = &plan->placements[layer];
    const struct layer_shards *shards = &placement->shards;
    const int input_count = shards->layer->inputs.count;
    placement->demands = NEW_ARRAY(arena, int, (int64_t)shards->count *input_count);
    for (int s = 0; s < shards->count; s++) {
        for (int input = 0; input < input_count; input++) {
            if (is_loaded(plan, layer, &plan->workload->tensors.items[shards->items[s].needs[input].tensor]))
                fetch_input(plan, layer, s, input, arena);
            else
                demand_input(plan, layer, s, input, arena);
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

/* Returns false if there would be too many moves. Only large plans are worth counting before routing. */
static bool place_layers(struct plan *plan, int64_t shard_count, int64_t most_moves, struct arena *arena)
{
    enum { FEW_SHARDS = MOST_PLANNED / 8 };
    const struct workload *workload = plan->workload;
    struct prototypes prototypes = {0};
    prototypes.kinds = layer_kinds(workload, plan->mapping->layers, &prototypes.scratch);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!is_transparent(workload, plan->mapping->layers, layer))
            place_layer(plan, &prototypes, layer, arena);
    arena_free(&prototypes.scratch);
    if (shard_count > FEW_SHARDS && plan_outgrows(plan, most_moves))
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
    *plan = (struct plan){mapping, workload, staging, .waits_for_room = mapping_waits_for_room(mapping)};
    plan->placements = NEW_ARRAY(arena, struct placement, workload->layers.count);
    plan->traffic = NEW_ARRAY(arena, struct tensor_traffic, workload->tensors.count);
    const int64_t shard_count = plan_count_shards(mapping, staging);
    const int64_t most_moves = plan_size_limit(mapping) - shard_count;
    if (most_moves < 0 || !place_layers(plan, shard_count, most_moves, arena))
        return NULL;
    reserve_demands(plan, arena);
    for (int layer = 0; layer < workload->layers.count; layer++)
        if (!is_transparent(workload, mapping->layers, layer))
            add_demands(plan, layer, arena);
    if (mapping->platform->host != NONE)
        demand_outputs(plan, arena);
    if (!plan_route_traffic(plan, most_moves, arena))
        return NULL;
    plan_order_steps(plan, arena);
    return plan;
}

/* Blames the layer with the most tiles, if any has some. */
static void refuse_size(const struct mapping *mapping, struct error *error)
{
    int blamed = 0;
    int64_t most = 0;
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        const struct sharding *sharding = &mapping->layers[l].sharding;
        const int64_t count = (int64_t)sharding_size(sharding) * sharding_tile_count(sharding);
        if (sharding->tile_cut_count > 0 && count > most) {
            blamed = l;
            most = count;
        }
    }
    if (most > 0)
        error_set_at(error, mapping->place,
                     "the mapping makes over %s tiles and transfers a micro-batch, and layer \"%s\" has the "
                     "most tiles, %s; write fewer",
                     count_text(plan_size_limit(mapping)).text, mapping->workload->layers.items[blamed].name,
                     count_text(most).text);
    else
        error_set_at(
            error, mapping->place,
            "the mapping makes over %s shards and transfers a micro-batch; cut each layer among fewer "
            "accelerators, as with more stages, or cut neighbouring layers alike",
            count_text(plan_size_limit(mapping)).text);
}

/* Tasks that wait for room keep the micro-batches in order by themselves, and need no device schedules. */
struct plan *plan_create(const struct mapping *mapping, struct arena *arena, struct error *error)
{
    struct staging *staging = staging_create(mapping, arena);
    struct plan *plan = plan_group(mapping, staging, 0, arena);
    if (plan && mapping->microbatch_groups[1].count > 0) {
        plan->next = plan_group(mapping, staging, 1, arena);
        plan = plan->next ? plan : NULL;
    }
    if (!plan) {
        refuse_size(mapping, error);
        return NULL;
    }
    return plan->waits_for_room || staging_schedule(staging, mapping, arena, error) ? plan : NULL;
}

static int64_t spanned_bytes(const struct plan *plan, int layer, int shard)
{
    const struct placement *placement = &plan->placements[layer];
    return shard_made_bytes(&placement->shards, &placement->shards.items[shard],
                            mapping_design(plan->mapping, shard_accelerator(placement, shard)));
}

int64_t plan_made_bytes(const struct plan *plan, int layer, int shard)
{
    const struct layer_shards *shards = &plan->placements[layer].shards;
    return sharding_routed_bytes(shards->layer, &shards->sharding, spanned_bytes(plan, layer, shard));
}

int64_t plan_partial_bytes(const struct plan *plan, int layer, int_list team)
{
    int64_t bytes = 0;
    EACH (shard, team)
        bytes = max_int64(bytes, spanned_bytes(plan, layer, *shard));
    return bytes;
}

int64_t plan_gathered_bytes(const struct plan *plan, int tensor, const struct gather *gather, int slice)
{
    const struct demand *own = &plan->traffic[tensor].demands.items[slice];
    const struct layer_shards *reader = &plan->placements[own->layer].shards;
    const int64_t elements =
        region_volume(gather->region) - (gather->is_routed ? 0 : region_volume(own->region));
    return sharding_routed_bytes(reader->layer, &reader->sharding,
                                 tensor_bytes(&plan->workload->tensors.items[tensor], elements));
}

const int64_t *plan_weight_bytes(const struct plan *plan, bool are_shared, struct arena *arena)
{
    int64_t *bytes = NEW_ARRAY(arena, int64_t, plan->mapping->platform->accelerator_count);
    for (int tensor = 0; tensor < plan->workload->tensors.count; tensor++) {
        EACH (part, plan->traffic[tensor].weight_parts) {
            const int64_t whole = access_bytes(plan->workload, (struct access){tensor, part->region});
            const int sharers =
                are_shared ? zero_group_size(&plan->mapping->run_settings, part->members.count) : 1;
            EACH (member, part->members)
                bytes[*member] += divide_up(whole, sharers);
        }
    }
    return bytes;
}
