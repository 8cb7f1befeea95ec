/* Decides how each tensor reaches its readers. Ring gathers are formed first, where a sharding asks for them.
 * What each node still lacks is then pooled over its demands and sent by the nearest holders, so there is one
 * move for each holding shard and receiver, and nothing goes to a receiver twice. */
#include "mapping/plan/plan.h"

#include "sim/base/heap.h"
#include "sim/platform/routing/route.h"

/* A node that holds or wants some of the tensor. */
struct endpoint {
    int node;
    int_list shards; /* the producer's, one for each turn */
    int_list demands;
    int_list gathers; /* that it is a member of */
};

struct routing {
    const struct plan *plan;
    const struct tensor *tensor;
    struct tensor_traffic *traffic;
    const struct layer_shards *producer; /* NULL for an input or a weight */
    int *holder_nodes;                   /* by the producer's shard */
    int64_t *assigned_bytes;             /* likewise */
    const struct region_index *pieces;   /* the producer's, once one is looked for */
    int *shard_numbers;                  /* 0, 1, 2 and so on, for lists of one shard to point into */
    struct region *wanted;               /* by piece, for the endpoint that is being served */
    int *move_of_piece;                  /* likewise */
    LIST(struct endpoint) endpoints;
    int *endpoint_of_node; /* reset to NONE after each tensor */
    struct arena *arena;
    struct arena *scratch;
};

int nearest_holder(const struct platform *platform, int_list holders, const int *nodes,
                   const int64_t *assigned_bytes, int receiver)
{
    int best = holders.items[0];
    if (holders.count == 1)
        return best;
    int fewest_hops = platform_route(platform, nodes[best], receiver)->hop_count;
    EACH (holder, holders) {
        const int hops = platform_route(platform, nodes[*holder], receiver)->hop_count;
        if (hops < fewest_hops || (hops == fewest_hops && assigned_bytes[*holder] < assigned_bytes[best])) {
            best = *holder;
            fewest_hops = hops;
        }
    }
    return best;
}

static struct endpoint *endpoint_at(struct routing *routing, int node)
{
    int index = routing->endpoint_of_node[node];
    if (index == NONE) {
        index = routing->endpoints.count;
        routing->endpoint_of_node[node] = index;
        PUSH(routing->scratch, &routing->endpoints, (struct endpoint){node});
    }
    return &routing->endpoints.items[index];
}

static struct region held_at(struct routing *routing, int node)
{
    const int_list shards = endpoint_at(routing, node)->shards;
    struct region held = {0};
    EACH (shard, shards)
        held = region_union(held, routing->producer->items[*shard].held, routing->arena);
    return held;
}

static bool routes(const struct routing *routing, const struct demand *demand)
{
    return sharding_routes(&routing->plan->placements[demand->layer].shards.sharding);
}

static bool gathers_by_ring(const struct routing *routing, const struct demand *demand)
{
    return demand->layer != NONE && demand->input != NONE &&
           routing->plan->placements[demand->layer].shards.sharding.gathering == GATHERING_RING;
}

/* Returns what each member holds of the region, divided among the consecutive members that hold the same. */
static const struct region *own_slices(struct routing *routing, int_list members, struct region region,
                                       bool divides)
{
    struct region *slices = NEW_ARRAY(routing->scratch, struct region, members.count);
    for (int m = 0; m < members.count; m++)
        slices[m] = region_intersect(held_at(routing, members.items[m]), region, routing->arena);
    for (int first = 0, end = 0; divides && first < members.count; first = end) {
        const struct region same = slices[first];
        while (end < members.count && region_equal(slices[end], same))
            end++;
        for (int m = first; end - first > 1 && m < end; m++)
            slices[m] = region_part(same, end - first, m - first, routing->arena);
    }
    return slices;
}

/* Members that already hold the region between them start from what they hold; otherwise each fetches an
 * even slice first. */
static void add_gather(struct routing *routing, int_list members, const struct demand *lead)
{
    const bool is_routed = routes(routing, lead);
    const struct region *own = own_slices(routing, members, lead->region, is_routed);
    struct region covered = {0};
    int64_t held_volume = 0;
    bool all_hold_some = true;
    for (int m = 0; m < members.count; m++) {
        covered = region_union(covered, own[m], routing->scratch);
        held_volume += region_volume(own[m]);
        all_hold_some = all_hold_some && own[m].count > 0;
    }
    const int64_t volume = region_volume(lead->region);
    if (held_volume / members.count == volume)
        return;
    const bool tiled = all_hold_some && held_volume == volume && region_volume(covered) == volume;

    struct gather gather = {
        .members = members, .region = lead->region, .input = lead->input, .is_routed = is_routed};
    for (int m = 0; m < members.count; m++) {
        const struct region slice =
            tiled ? own[m] : region_part(lead->region, members.count, m, routing->arena);
        struct endpoint *endpoint = endpoint_at(routing, members.items[m]);
        PUSH(routing->scratch, &endpoint->gathers, routing->traffic->gathers.count);
        PUSH(routing->arena, &gather.slices, routing->traffic->demands.count);
        PUSH(routing->arena, &routing->traffic->demands,
             (struct demand){members.items[m], slice, lead->layer, NONE});
    }
    PUSH(routing->arena, &routing->traffic->gathers, gather);
}

/* A gather serves only readers in the same recomputed segment, or only readers that are not recomputed. */
static bool may_serve(const struct routing *routing, const struct gather *gather, const struct demand *demand)
{
    const int *segments = routing->plan->staging->layer_segments;
    const int asker = routing->traffic->demands.items[gather->slices.items[0]].layer;
    if (demand->layer == NONE)
        return false;
    return gather->is_routed || routes(routing, demand)
               ? demand->layer == asker && demand->input == gather->input
               : segments[demand->layer] == segments[asker];
}

static bool already_gathered(struct routing *routing, int_list members, const struct demand *lead)
{
    const int_list joined = endpoint_at(routing, lead->node)->gathers;
    EACH (g, joined) {
        const struct gather *gather = &routing->traffic->gathers.items[*g];
        if (may_serve(routing, gather, lead) && int_lists_equal(gather->members, members) &&
            region_contains(gather->region, lead->region))
            return true;
    }
    return false;
}

/* Gives each ring demand the next one with the same layer, input and bounding box, or NONE. */
static const int *chain_demands(const struct routing *routing)
{
    int *next = NEW_ARRAY(routing->scratch, int, routing->traffic->demands.count);
    struct table first_of = {0};
    for (int d = routing->traffic->demands.count - 1; d >= 0; d--) {
        const struct demand *demand = &routing->traffic->demands.items[d];
        if (demand->region.count == 0 || !gathers_by_ring(routing, demand))
            continue;
        const int rank = routing->tensor->shape.rank;
        struct span key[MAX_RANK + 1] = {{demand->layer, demand->input}};
        for (int axis = 0; axis < rank; axis++)
            key[axis + 1] = region_extent(demand->region, axis);
        const size_t size = (size_t)(rank + 1) * sizeof *key;
        next[d] = table_get(&first_of, key, size);
        table_put(&first_of, routing->scratch, key, size, d);
    }
    return next;
}

/* The shards of a layer that need the same region of the same input form a ring. */
static void find_gathers(struct routing *routing)
{
    const int count = routing->traffic->demands.count;
    bool *taken = NEW_ARRAY(routing->scratch, bool, count);
    const int *next = chain_demands(routing);
    for (int first = 0; first < count; first++) {
        const struct demand lead = routing->traffic->demands.items[first];
        if (taken[first] || lead.region.count == 0 || !gathers_by_ring(routing, &lead))
            continue;
        int_list members = {0};
        for (int d = first; d != NONE; d = next[d]) {
            const struct demand *other = &routing->traffic->demands.items[d];
            if (region_equal(other->region, lead.region)) {
                taken[d] = true;
                PUSH(routing->arena, &members, other->node);
            }
        }
        if (members.count > 1 && !already_gathered(routing, members, &lead))
            add_gather(routing, members, &lead);
    }
}

/* Returns the part of a demand that its node's gathers do not bring, and that moves must. */
static struct region left_by_gathers(struct routing *routing, const struct endpoint *endpoint,
                                     struct demand *demand)
{
    struct region left = demand->region;
    if (demand->layer != NONE && demand->input == NONE)
        return left; /* a gather's own slice */
    EACH (g, endpoint->gathers) {
        struct gather *gather = &routing->traffic->gathers.items[*g];
        if (may_serve(routing, gather, demand) && region_overlap(left, gather->region) > 0) {
            gather->is_kept |= !routing->plan->mapping->layers[demand->layer].regathers ||
                               routing->plan->staging->layer_segments[demand->layer] != NONE;
            PUSH(routing->arena, &demand->gathers, *g);
            left = region_subtract(left, gather->region, routing->arena);
        }
    }
    return left;
}

static int_list pieces_meeting(struct routing *routing, struct region wanted)
{
    const int count = routing->producer->pieces.count;
    if (!routing->pieces) {
        routing->pieces = layer_shards_index_pieces(routing->producer, routing->scratch);
        routing->wanted = NEW_ARRAY(routing->scratch, struct region, count);
        routing->move_of_piece = NEW_ARRAY(routing->scratch, int, count);
    }
    return region_index_find(routing->pieces, wanted, routing->scratch);
}

/* Returns the shard with which the node holds a piece, or NONE. */
static int holder_on(const struct routing *routing, int piece, int node)
{
    EACH (holder, routing->producer->pieces.items[piece])
        if (routing->holder_nodes[*holder] == node)
            return *holder;
    return NONE;
}

/* Lists the node's own shards that hold some of the demand, and returns how much they hold. */
static int64_t find_own_shards(struct routing *routing, const struct endpoint *endpoint,
                               struct demand *demand)
{
    if (endpoint->shards.count == 0)
        return 0;
    if (endpoint->shards.count == 1) {
        const int shard = endpoint->shards.items[0];
        const int64_t volume = region_overlap(routing->producer->items[shard].held, demand->region);
        demand->own_shards = (int_list){&routing->shard_numbers[shard], volume > 0, 1};
        return volume;
    }
    int64_t volume = 0;
    const int_list pieces = pieces_meeting(routing, demand->region);
    EACH (piece, pieces) {
        const int shard = holder_on(routing, *piece, endpoint->node);
        if (shard == NONE)
            continue;
        PUSH(routing->arena, &demand->own_shards, shard);
        volume += region_overlap(routing->producer->items[shard].held, demand->region);
    }
    return volume;
}

static int first_reader(const struct routing *routing, const struct endpoint *endpoint)
{
    return routing->traffic->demands.items[endpoint->demands.items[0]].layer;
}

/* An input or a weight comes in one move. */
static void serve_from_outside(struct routing *routing, const struct endpoint *endpoint)
{
    struct tensor_traffic *traffic = routing->traffic;
    struct region wanted = {0};
    EACH (d, endpoint->demands) {
        struct demand *demand = &traffic->demands.items[*d];
        const struct region direct = left_by_gathers(routing, endpoint, demand);
        wanted = region_union(wanted, direct, routing->arena);
        if (direct.count > 0)
            PUSH(routing->arena, &demand->moves, traffic->moves.count);
    }
    const int from = routing->tensor->kind == TENSOR_INPUT ? routing->plan->mapping->platform->host : NONE;
    if (wanted.count > 0)
        PUSH(routing->arena, &traffic->moves,
             (struct move){from, endpoint->node, NONE, first_reader(routing, endpoint), wanted});
}

/* Notes what the demand wants of each piece that its node lacks, and lists those pieces as its moves for now.
 * Pieces that nothing wanted before are added to `lacked`. */
static void want_pieces(struct routing *routing, const struct endpoint *endpoint, struct demand *demand,
                        entry_heap *lacked)
{
    const struct region direct = left_by_gathers(routing, endpoint, demand);
    const int_list pieces = pieces_meeting(routing, direct);
    EACH (piece, pieces) {
        if (holder_on(routing, *piece, endpoint->node) != NONE)
            continue;
        const struct region held =
            routing->producer->items[routing->producer->pieces.items[*piece].items[0]].held;
        struct region *wanted = &routing->wanted[*piece];
        if (wanted->count == 0)
            heap_push(lacked, routing->scratch, (struct heap_entry){0, *piece});
        *wanted = region_union(*wanted, region_intersect(held, direct, routing->arena), routing->arena);
        PUSH(routing->arena, &demand->moves, *piece);
    }
}

static void add_move(struct routing *routing, const struct endpoint *endpoint, int piece)
{
    const struct region sent = routing->wanted[piece];
    const int holder =
        nearest_holder(routing->plan->mapping->platform, routing->producer->pieces.items[piece],
                       routing->holder_nodes, routing->assigned_bytes, endpoint->node);
    routing->assigned_bytes[holder] += tensor_bytes(routing->tensor, region_volume(sent));
    routing->wanted[piece] = (struct region){0};
    routing->move_of_piece[piece] = routing->traffic->moves.count;
    PUSH(routing->arena, &routing->traffic->moves,
         (struct move){routing->holder_nodes[holder], endpoint->node, holder, first_reader(routing, endpoint),
                       sent});
}

static void serve_from_producer(struct routing *routing, const struct endpoint *endpoint)
{
    struct demand *demands = routing->traffic->demands.items;
    entry_heap lacked = {0};
    EACH (d, endpoint->demands)
        if (find_own_shards(routing, endpoint, &demands[*d]) < region_volume(demands[*d].region))
            want_pieces(routing, endpoint, &demands[*d], &lacked);
    while (lacked.count > 0)
        add_move(routing, endpoint, (int)heap_pop(&lacked).tie);
    EACH (d, endpoint->demands)
        EACH (move, demands[*d].moves)
            *move = routing->move_of_piece[*move];
}

static void meet_producer(struct routing *routing, const struct placement *placement)
{
    routing->producer = &placement->shards;
    routing->holder_nodes = NEW_ARRAY(routing->scratch, int, placement->shards.count);
    routing->assigned_bytes = NEW_ARRAY(routing->scratch, int64_t, placement->shards.count);
    routing->shard_numbers = NEW_ARRAY(routing->arena, int, placement->shards.count);
    for (int s = 0; s < placement->shards.count; s++) {
        routing->holder_nodes[s] = shard_accelerator(placement, s);
        routing->shard_numbers[s] = s;
        struct endpoint *endpoint = endpoint_at(routing, routing->holder_nodes[s]);
        PUSH(routing->scratch, &endpoint->shards, s);
    }
}

/* Adds a holder to the weight parts that it holds. A part that it holds only some of is split in two. */
static void add_to_weight_parts(struct tensor_traffic *traffic, const struct move *holding,
                                struct arena *arena)
{
    struct region left = holding->region;
    for (int c = traffic->weight_parts.count - 1; c >= 0 && left.count > 0; c--) {
        const struct weight_part part = traffic->weight_parts.items[c];
        if (region_overlap(part.region, left) == 0)
            continue;
        if (!region_contains(left, part.region)) {
            PUSH(arena, &traffic->weight_parts,
                 (struct weight_part){region_subtract(part.region, left, arena),
                                      int_list_copy(part.members, arena)});
            traffic->weight_parts.items[c].region = region_intersect(part.region, left, arena);
        }
        PUSH(arena, &traffic->weight_parts.items[c].members, holding->to);
        left = region_subtract(left, part.region, arena);
    }
    if (left.count > 0)
        PUSH(arena, &traffic->weight_parts,
             (struct weight_part){left, {COPY_ARRAY(arena, int, &holding->to, 1), 1, 1}});
}

/* Holders mostly take the same parts in rotation, so the last part and the next are tried first. */
static void find_weight_parts(struct tensor_traffic *traffic, struct arena *arena)
{
    int last = NONE;
    EACH (holding, traffic->moves) {
        if (last != NONE && !region_equal(traffic->weight_parts.items[last].region, holding->region))
            last = (last + 1) % traffic->weight_parts.count;
        if (last != NONE && region_equal(traffic->weight_parts.items[last].region, holding->region)) {
            PUSH(arena, &traffic->weight_parts.items[last].members, holding->to);
            continue;
        }
        add_to_weight_parts(traffic, holding, arena);
        last = traffic->weight_parts.count - 1;
    }
}

/* Returns what is left of `most_moves`. The moves of inputs and weights do not count against it. */
static int64_t route(struct plan *plan, int tensor, int64_t most_moves, int *endpoint_of_node,
                     struct arena *arena, struct arena *scratch)
{
    struct routing routing = {
        .plan = plan,
        .tensor = &plan->workload->tensors.items[tensor],
        .traffic = &plan->traffic[tensor],
        .endpoint_of_node = endpoint_of_node,
        .arena = arena,
        .scratch = scratch,
    };
    /* Receivers are served in the order of their first demand. */
    EACH (demand, routing.traffic->demands)
        endpoint_at(&routing, demand->node);
    if (routing.tensor->producer != NONE)
        meet_producer(&routing, &plan->placements[routing.tensor->producer]);
    if (routing.producer || (routing.tensor->kind == TENSOR_INPUT && plan->mapping->platform->host != NONE))
        find_gathers(&routing);

    for (int d = 0; d < routing.traffic->demands.count; d++) {
        struct endpoint *endpoint = endpoint_at(&routing, routing.traffic->demands.items[d].node);
        PUSH(scratch, &endpoint->demands, d);
    }
    EACH (endpoint, routing.endpoints) {
        (routing.producer ? serve_from_producer : serve_from_outside)(&routing, endpoint);
        if (routing.producer && routing.traffic->moves.count > most_moves)
            break;
    }
    if (routing.tensor->kind == TENSOR_WEIGHT && mapping_trains(plan->mapping))
        find_weight_parts(routing.traffic, arena);
    EACH (endpoint, routing.endpoints)
        endpoint_of_node[endpoint->node] = NONE;
    return most_moves - (routing.producer ? routing.traffic->moves.count : 0);
}

bool plan_route_traffic(struct plan *plan, int64_t most_moves, struct arena *arena)
{
    const int node_count = plan->mapping->platform->nodes.count;
    int *endpoint_of_node = NEW_ARRAY(arena, int, node_count);
    for (int node = 0; node < node_count; node++)
        endpoint_of_node[node] = NONE;
    struct arena scratch = {0};
    for (int tensor = 0; tensor < plan->workload->tensors.count && most_moves >= 0; tensor++) {
        most_moves = route(plan, tensor, most_moves, endpoint_of_node, arena, &scratch);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    return most_moves >= 0;
}
