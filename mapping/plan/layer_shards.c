#include "mapping/plan/layer_shards.h"

#include "mapping/sharding.h"
#include "sim/base/number.h"

int64_t access_bytes(const struct workload *workload, struct access access)
{
    return tensor_bytes(&workload->tensors.items[access.tensor], region_volume(access.region));
}

struct tile shard_phase(const struct spread *spread, const struct shard *shard, int phase)
{
    struct tile tile = shard->tile;
    if (spread->shared_input == NONE)
        return tile;
    /* Pieces move one place round the ring at each pass. */
    const int count = spread->phase_count;
    const int piece = (shard->ring_position - phase + count) % count;
    const struct span span = tile.spans[spread->sharding.shared_dimension];
    tile.spans[spread->sharding.shared_dimension] =
        (struct span){span.begin + even_cut(span_size(span), count, piece),
                      span.begin + even_cut(span_size(span), count, piece + 1)};
    return tile;
}

static struct access input_access(const struct spread *spread, int input, const struct tile *tile,
                                  struct arena *arena)
{
    const struct operand *operand = &spread->layer->inputs.items[input];
    const struct access access = {operand->tensor, operand_region(spread->workload, operand, tile, arena)};
    return source_access(spread->workload, spread->assignments, access, arena);
}

struct access shard_piece(const struct spread *spread, const struct shard *shard, int phase,
                          struct arena *arena)
{
    const struct tile tile = shard_phase(spread, shard, phase);
    return input_access(spread, spread->shared_input, &tile, arena);
}

int64_t shard_ring_buffer_bytes(const struct spread *spread, const struct shard *shard, struct arena *scratch)
{
    int64_t largest[2] = {0, 0};
    for (int phase = 0; phase < spread->phase_count; phase++)
        largest[phase % 2] = max_int64(
            largest[phase % 2], access_bytes(spread->workload, shard_piece(spread, shard, phase, scratch)));
    return largest[0] + largest[1] - access_bytes(spread->workload, shard->needs[spread->shared_input]);
}

int64_t shard_statistic_bytes(const struct spread *spread, const struct shard *shard)
{
    const struct layer *layer = spread->layer;
    int64_t rows = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind != DIMENSION_NORMALISED)
            rows *= span_size(shard->tile.spans[d]);
    return rows * layer->statistic_count * divide_up(spread->workload->dtype->bits, 8);
}

team_list spread_teams(const struct spread *spread, dimension_set dimensions, struct arena *arena)
{
    team_list teams = {0};
    if (lattice_team_size(&spread->lattice, dimensions) == 1)
        return teams;
    int_list *by_leader = NEW_ARRAY(arena, int_list, spread->lattice.size);
    for (int s = 0; s < spread->shards.count; s++) {
        int_list *team =
            &by_leader[lattice_team_leader(&spread->lattice, dimensions, spread->shards.items[s].member)];
        PUSH(arena, team, s);
    }
    for (int m = 0; m < spread->lattice.size; m++)
        if (by_leader[m].count > 1)
            PUSH(arena, &teams, by_leader[m]);
    return teams;
}

static void find_pieces(struct spread *spread, struct arena *arena)
{
    int_list *by_part = NEW_ARRAY(arena, int_list, spread->held.size);
    for (int s = 0; s < spread->shards.count; s++) {
        const struct shard *shard = &spread->shards.items[s];
        int_list *holders = &by_part[shard->member - lattice_team_leader(&spread->held, ~0U, shard->member)];
        if (shard->held.count > 0)
            PUSH(arena, holders, s);
    }
    for (int m = 0; m < spread->held.size; m++)
        if (by_part[m].count > 0)
            PUSH(arena, &spread->pieces, by_part[m]);
}

const struct region_index *spread_index_pieces(const struct spread *spread, struct arena *arena)
{
    struct region *pieces = NEW_ARRAY(arena, struct region, spread->pieces.count);
    for (int p = 0; p < spread->pieces.count; p++)
        pieces[p] = spread->shards.items[spread->pieces.items[p].items[0]].held;
    return region_index_create(pieces, spread->pieces.count, arena);
}

static void deal_shards(struct spread *spread, struct arena *arena)
{
    const struct layer *layer = spread->layer;
    const struct tile whole = tile_whole(layer);
    spread->shards.items = NEW_ARRAY(arena, struct shard, spread->lattice.size);
    spread->shards.capacity = spread->lattice.size;
    struct arena scratch = {0};
    const struct tile *tiles = lattice_tiles(&spread->lattice, &whole, &scratch);
    const struct tile *kept = spread->sharding.reduction == REDUCTION_SCATTER
                                  ? lattice_tiles(&spread->held, &whole, &scratch)
                                  : NULL;
    for (int member = 0; member < spread->lattice.size; member++) {
        struct shard shard = {.member = member, .tile = tiles[member]};
        if (tile_volume(layer, &shard.tile) == 0)
            continue;
        shard.made = shard.held = operand_region(spread->workload, &layer->output, &shard.tile, arena);
        if (kept)
            shard.held = tile_volume(layer, &kept[member]) == 0
                             ? (struct region){0}
                             : operand_region(spread->workload, &layer->output, &kept[member], arena);
        PUSH(arena, &spread->shards, shard);
    }
    arena_free(&scratch);
}

static void form_rings(struct spread *spread, struct arena *arena)
{
    const struct layer *layer = spread->layer;
    const dimension_set absent = dimensions_absent_from(layer, &layer->inputs.items[spread->shared_input]);
    spread->rings = spread_teams(spread, absent, arena);
    spread->phase_count = lattice_team_size(&spread->lattice, absent);
    EACH (ring, spread->rings)
        for (int position = 0; position < ring->count; position++)
            spread->shards.items[ring->items[position]].ring_position = position;
}

struct spread spread_create(const struct workload *workload, const struct assignment *assignments, int layer,
                            const struct sharding *sharding, const struct lattice *lattice,
                            struct arena *arena)
{
    const struct layer *nest = &workload->layers.items[layer];
    struct spread spread = {
        .workload = workload,
        .assignments = assignments,
        .layer = nest,
        .sharding = *sharding,
        .lattice = *lattice,
        .held = lattice_after_reduction(lattice, nest, sharding),
        .shared_input = sharding_shared_input(workload, nest, sharding),
        .phase_count = 1,
    };
    deal_shards(&spread, arena);
    spread.reductions = spread_teams(&spread, dimensions_of_kind(nest, DIMENSION_REDUCED), arena);
    spread.statistics = spread_teams(&spread, dimensions_of_kind(nest, DIMENSION_NORMALISED), arena);
    find_pieces(&spread, arena);
    if (spread.shared_input != NONE)
        form_rings(&spread, arena);

    EACH (shard, spread.shards) {
        struct access *needs = NEW_ARRAY(arena, struct access, nest->inputs.count);
        for (int input = 0; input < nest->inputs.count; input++)
            needs[input] = input == spread.shared_input ? shard_piece(&spread, shard, 0, arena)
                                                        : input_access(&spread, input, &shard->tile, arena);
        shard->needs = needs;
    }
    return spread;
}

struct spread spread_for_twin(const struct spread *model, int layer, struct arena *arena)
{
    struct spread spread = *model;
    spread.layer = &model->workload->layers.items[layer];
    spread.shards.items = COPY_ARRAY(arena, struct shard, model->shards.items, model->shards.count);
    spread.shards.capacity = model->shards.count;
    const int input_count = spread.layer->inputs.count;
    struct access *needs = NEW_ARRAY(arena, struct access, (int64_t)spread.shards.count * input_count);
    for (int input = 0; input < input_count; input++) {
        const int tensor =
            source_tensor(spread.workload, spread.assignments, spread.layer->inputs.items[input].tensor);
        for (int s = 0; s < spread.shards.count; s++)
            needs[s * input_count + input] =
                (struct access){tensor, model->shards.items[s].needs[input].region};
    }
    EACH (shard, spread.shards) {
        shard->needs = needs;
        needs += input_count;
    }
    return spread;
}
