/* Makes a shard for each member of the mesh that has work, groups them into teams, and finds their
 * regions. */
#include "mapping/plan/layer_shards.h"

#include "mapping/sharding.h"
#include "sim/base/number.h"

int64_t access_bytes(const struct workload *workload, struct access access)
{
    return tensor_bytes(&workload->tensors.items[access.tensor], region_volume(access.region));
}

struct tile shard_phase(const struct layer_shards *shards, const struct shard *shard, int phase)
{
    struct tile tile = *shard->tile;
    if (shards->shared_input == NONE)
        return tile;
    /* Pieces move one place round the ring at each pass. */
    const int count = shards->phase_count;
    const int piece = (shard->ring_position - phase + count) % count;
    const struct span span = tile.spans[shards->sharding.shared_dimension];
    tile.spans[shards->sharding.shared_dimension] =
        (struct span){span.begin + even_cut(span_size(span), count, piece),
                      span.begin + even_cut(span_size(span), count, piece + 1)};
    return tile;
}

static struct access input_access(const struct layer_shards *shards, int input, const struct tile *tile,
                                  struct arena *arena)
{
    const struct operand *operand = &shards->layer->inputs.items[input];
    const struct access access = {operand->tensor, operand_region(shards->workload, operand, tile, arena)};
    return source_access(shards->workload, shards->assignments, access, arena);
}

struct access shard_piece(const struct layer_shards *shards, const struct shard *shard, int phase,
                          struct arena *arena)
{
    const struct tile tile = shard_phase(shards, shard, phase);
    return input_access(shards, shards->shared_input, &tile, arena);
}

int64_t shard_ring_buffer_bytes(const struct layer_shards *shards, const struct shard *shard, bool is_kept,
                                struct arena *scratch)
{
    int64_t largest[2] = {0, 0};
    for (int phase = is_kept; phase < shards->phase_count; phase++)
        largest[phase % 2] = max_int64(
            largest[phase % 2], access_bytes(shards->workload, shard_piece(shards, shard, phase, scratch)));
    return largest[0] + largest[1] -
           (is_kept ? 0 : access_bytes(shards->workload, shard->needs[shards->shared_input]));
}

int64_t shard_load_bytes(const struct layer_shards *shards, const struct shard *shard, int input)
{
    const struct tensor *tensor = &shards->workload->tensors.items[shard->needs[input].tensor];
    const int64_t elements = region_volume(shard->needs[input].region);
    const bool is_picked = tensor->kind == TENSOR_WEIGHT && input != shards->shared_input;
    return tensor_bytes(tensor, is_picked
                                    ? picked_elements(shards->layer, &shards->layer->inputs.items[input],
                                                      shard->tile, elements)
                                    : elements);
}

int64_t shard_made_bytes(const struct layer_shards *shards, const struct shard *shard,
                         const struct design *design)
{
    const struct layer *layer = shards->layer;
    const bool sums_in_phases =
        shards->phase_count > 1 &&
        layer->dimensions[shards->sharding.shared_dimension].kind == DIMENSION_REDUCED;
    const bool sums_in_turns =
        mesh_last_turn(&shards->mesh, dimensions_of_kind(layer, DIMENSION_REDUCED), 0) > 0;
    return shards->reductions.count > 0 || sums_in_phases || sums_in_turns
               ? design_partial_bytes(design, shards->workload, layer, region_volume(shard->made))
               : access_bytes(shards->workload, (struct access){layer->output.tensor, shard->made});
}

int64_t tile_statistic_bytes(const struct workload *workload, const struct layer *layer,
                             const struct tile *tile)
{
    int64_t rows = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind != DIMENSION_NORMALISED)
            rows *= span_size(tile->spans[d]);
    return rows * layer->statistic_count * divide_up(workload->dtype->bits, 8);
}

static void add_teams(const struct layer_shards *shards, const struct turn_shards *turn,
                      dimension_set dimensions, team_list *teams, struct arena *arena)
{
    if (mesh_team_size(&shards->mesh, dimensions) == 1)
        return;
    int_list *by_first = NEW_ARRAY(arena, int_list, shards->mesh.size);
    for (int s = turn->first; s < turn->end; s++) {
        int_list *team = &by_first[mesh_team_first(&shards->mesh, dimensions, shards->items[s].member)];
        PUSH(arena, team, s);
    }
    for (int m = 0; m < shards->mesh.size; m++)
        if (by_first[m].count > 1)
            PUSH(arena, teams, by_first[m]);
}

team_list layer_shards_teams(const struct layer_shards *shards, dimension_set dimensions, struct arena *arena)
{
    team_list teams = {0};
    EACH (turn, shards->turns)
        add_teams(shards, turn, dimensions, &teams, arena);
    return teams;
}

/* Partial results are combined only after the last turn that adds to them. */
static void find_teams(struct layer_shards *shards, struct arena *arena)
{
    const dimension_set reduced = dimensions_of_kind(shards->layer, DIMENSION_REDUCED);
    const dimension_set normalised = dimensions_of_kind(shards->layer, DIMENSION_NORMALISED);
    for (int t = 0; t < shards->turns.count; t++) {
        struct turn_shards *turn = &shards->turns.items[t];
        if (mesh_last_turn(&shards->mesh, reduced, t) == t)
            add_teams(shards, turn, reduced, &turn->reductions, arena);
        add_teams(shards, turn, normalised, &turn->statistics, arena);
        EACH (team, turn->reductions)
            PUSH(arena, &shards->reductions, *team);
        EACH (team, turn->statistics)
            PUSH(arena, &shards->statistics, *team);
    }
}

static void find_pieces(struct layer_shards *shards, const struct turn_shards *turn, struct arena *arena)
{
    int_list *by_part = NEW_ARRAY(arena, int_list, shards->held.size);
    for (int s = turn->first; s < turn->end; s++) {
        const struct shard *shard = &shards->items[s];
        int_list *holders = &by_part[shard->member - mesh_team_first(&shards->held, ~0U, shard->member)];
        if (shard->held.count > 0)
            PUSH(arena, holders, s);
    }
    for (int m = 0; m < shards->held.size; m++)
        if (by_part[m].count > 0)
            PUSH(arena, &shards->pieces, by_part[m]);
}

const struct region_index *layer_shards_index_pieces(const struct layer_shards *shards, struct arena *arena)
{
    struct region *pieces = NEW_ARRAY(arena, struct region, shards->pieces.count);
    for (int p = 0; p < shards->pieces.count; p++)
        pieces[p] = shards->items[shards->pieces.items[p].items[0]].held;
    return region_index_create(pieces, shards->pieces.count, arena);
}

/* `tiles` is by member, and so is `kept`, which is NULL unless a reduce-scatter leaves each a part. */
static void add_turn(struct layer_shards *shards, const struct tile *tiles, const struct tile *kept,
                     struct arena *arena)
{
    const struct layer *layer = shards->layer;
    const int turn = shards->turns.count;
    const dimension_set reduced = dimensions_of_kind(layer, DIMENSION_REDUCED);
    const int opening = mesh_first_turn(&shards->mesh, reduced, turn);
    const bool is_closing = mesh_last_turn(&shards->mesh, reduced, turn) == turn;
    const int first = shards->count;
    for (int member = 0; member < shards->mesh.size; member++) {
        struct shard shard = {member, turn, NONE, NONE, shards->count, &tiles[member]};
        if (tile_volume(layer, shard.tile) == 0)
            continue;
        /* Only a listed layer adds up over turns, and every member of that has a shard in each. */
        if (opening != turn)
            shard.opener = shards->turns.items[opening].first + member;
        shard.made = operand_region(shards->workload, &layer->output, shard.tile, arena);
        if (is_closing && !kept)
            shard.held = shard.made;
        else if (is_closing && tile_volume(layer, &kept[member]) > 0)
            shard.held = operand_region(shards->workload, &layer->output, &kept[member], arena);
        PUSH(arena, shards, shard);
    }
    PUSH(arena, &shards->turns, (struct turn_shards){first, shards->count});
}

static void link_turns(struct layer_shards *shards, struct arena *scratch)
{
    int *latest = NEW_ARRAY(scratch, int, shards->mesh.size); /* by member, from 1 */
    for (int s = 0; s < shards->count; s++) {
        struct shard *shard = &shards->items[s];
        shard->previous = latest[shard->member] - 1;
        if (shard->previous != NONE)
            shards->items[shard->previous].next = s;
        latest[shard->member] = s + 1;
    }
}

static void create_shards(struct layer_shards *shards, struct arena *arena)
{
    const struct tile whole = tile_whole(shards->layer);
    const int size = shards->mesh.size;
    const int turn_count = mesh_turn_count(&shards->mesh);
    RESERVE(arena, shards, size * turn_count);
    RESERVE(arena, &shards->turns, turn_count);
    struct arena scratch = {0};
    const struct tile *tiles = mesh_tiles(&shards->mesh, &whole, arena);
    const struct tile *kept =
        shards->sharding.reduction == REDUCTION_SCATTER ? mesh_tiles(&shards->held, &whole, &scratch) : NULL;
    for (int first = 0; first < size * turn_count; first += size)
        add_turn(shards, tiles + first, kept ? kept + first : NULL, arena);
    if (turn_count > 1)
        link_turns(shards, &scratch);
    arena_free(&scratch);
}

static void form_rings(struct layer_shards *shards, struct arena *arena)
{
    const struct layer *layer = shards->layer;
    const dimension_set absent = dimensions_absent_from(layer, &layer->inputs.items[shards->shared_input]);
    shards->rings = layer_shards_teams(shards, absent, arena);
    shards->phase_count = mesh_team_size(&shards->mesh, absent);
    EACH (ring, shards->rings)
        for (int position = 0; position < ring->count; position++)
            shards->items[ring->items[position]].ring_position = position;
}

struct layer_shards layer_shards_create(const struct workload *workload, const struct assignment *assignments,
                                        int layer, const struct sharding *sharding,
                                        const struct device_mesh *mesh, struct arena *arena)
{
    const struct layer *nest = &workload->layers.items[layer];
    struct layer_shards shards = {
        .workload = workload,
        .assignments = assignments,
        .layer = nest,
        .sharding = *sharding,
        .mesh = *mesh,
        .held = mesh_after_reduction(mesh, nest, sharding),
        .shared_input = sharding_shared_input(workload, nest, sharding),
        .phase_count = 1,
    };
    create_shards(&shards, arena);
    find_teams(&shards, arena);
    EACH (turn, shards.turns)
        find_pieces(&shards, turn, arena);
    if (shards.shared_input != NONE)
        form_rings(&shards, arena);

    EACH (shard, shards) {
        struct access *needs = NEW_ARRAY(arena, struct access, nest->inputs.count);
        for (int input = 0; input < nest->inputs.count; input++)
            needs[input] = input == shards.shared_input ? shard_piece(&shards, shard, 0, arena)
                                                        : input_access(&shards, input, shard->tile, arena);
        shard->needs = needs;
    }
    return shards;
}

struct layer_shards layer_shards_reuse(const struct layer_shards *prototype, int layer, struct arena *arena)
{
    struct layer_shards shards = *prototype;
    shards.layer = &prototype->workload->layers.items[layer];
    shards.items = COPY_ARRAY(arena, struct shard, prototype->items, prototype->count);
    shards.capacity = prototype->count;
    const int input_count = shards.layer->inputs.count;
    struct access *needs = NEW_ARRAY(arena, struct access, (int64_t)shards.count * input_count);
    for (int input = 0; input < input_count; input++) {
        const int tensor =
            source_tensor(shards.workload, shards.assignments, shards.layer->inputs.items[input].tensor);
        for (int s = 0; s < shards.count; s++)
            needs[s * input_count + input] = (struct access){tensor, prototype->items[s].needs[input].region};
    }
    EACH (shard, shards) {
        shard->needs = needs;
        needs += input_count;
    }
    return shards;
}
