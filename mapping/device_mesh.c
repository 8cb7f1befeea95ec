/* Computes the bounds of cuts, and each member's tile from its position in the mesh. */
#include "mapping/device_mesh.h"

#include <stdlib.h>

#include "sim/base/number.h"

__extension__ typedef __int128 wide;

/* A part's claim to one of the indices that rounding down leaves over. */
struct claim {
    wide remainder;
    int part;
};

static int better_claim_first(const void *first, const void *second)
{
    const struct claim *a = first;
    const struct claim *b = second;
    if (a->remainder != b->remainder)
        return a->remainder > b->remainder ? -1 : 1;
    return a->part - b->part;
}

static void divide_in_proportion(const struct cut *cut, int64_t size, int64_t *sizes, struct arena *arena)
{
    wide total = 0;
    for (int p = 0; p < cut->parts; p++)
        total += cut->proportions[p];
    if (total == 0)
        return;
    struct claim *claims = NEW_ARRAY(arena, struct claim, cut->parts);
    int64_t spare = size;
    for (int p = 0; p < cut->parts; p++) {
        const wide share = (wide)size * cut->proportions[p];
        sizes[p] = (int64_t)(share / total);
        spare -= sizes[p];
        claims[p] = (struct claim){share % total, p};
    }
    qsort(claims, (size_t)cut->parts, sizeof *claims, better_claim_first);
    for (int c = 0; c < spare; c++)
        sizes[claims[c].part]++;
}

const int64_t *cut_bounds(const struct cut *cut, int64_t size, struct arena *arena)
{
    int64_t *bounds = NEW_ARRAY(arena, int64_t, cut->parts + 1);
    if (cut->proportions)
        divide_in_proportion(cut, size, bounds + 1, arena);
    for (int p = 1; p <= cut->parts; p++)
        bounds[p] = cut->proportions ? bounds[p - 1] + bounds[p] : even_cut(size, cut->parts, p);
    return bounds;
}

struct device_mesh mesh_of_sharding(const struct sharding *sharding)
{
    struct device_mesh mesh = {.cut_count = sharding->cut_count, .size = sharding->replicas};
    for (int c = sharding->cut_count - 1; c >= 0; c--) {
        mesh.cuts[c] = (struct mesh_cut){sharding->cuts[c], mesh.size};
        mesh.size *= sharding->cuts[c].parts;
    }
    for (int c = 0; c < sharding->tile_cut_count; c++)
        mesh.cuts[mesh.cut_count++] = (struct mesh_cut){sharding->tiles[c], .is_in_time = true};
    mesh_number_turns(&mesh);
    return mesh;
}

int mesh_turn_count(const struct device_mesh *mesh)
{
    int count = 1;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        count *= cut->is_in_time ? cut->cut.parts : 1;
    return count;
}

void mesh_number_turns(struct device_mesh *mesh)
{
    int stride = 1;
    for (int c = mesh->cut_count - 1; c >= 0; c--) {
        if (mesh->cuts[c].is_in_time) {
            mesh->cuts[c].stride = stride;
            stride *= mesh->cuts[c].cut.parts;
        }
    }
}

static bool is_along(const struct mesh_cut *cut, dimension_set dimensions)
{
    return (dimensions >> cut->cut.dimension & 1U) != 0;
}

/* Says whether the cut divides one of the dimensions among the members. */
static bool is_among(const struct mesh_cut *cut, dimension_set dimensions)
{
    return !cut->is_in_time && is_along(cut, dimensions);
}

static int part_of(const struct mesh_cut *cut, int member)
{
    return member / cut->stride % cut->cut.parts;
}

int mesh_first_turn(const struct device_mesh *mesh, dimension_set dimensions, int turn)
{
    int first = turn;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (cut->is_in_time && is_along(cut, dimensions))
            first -= part_of(cut, turn) * cut->stride;
    return first;
}

int mesh_last_turn(const struct device_mesh *mesh, dimension_set dimensions, int turn)
{
    int last = turn;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (cut->is_in_time && is_along(cut, dimensions))
            last += (cut->cut.parts - 1 - part_of(cut, turn)) * cut->stride;
    return last;
}

/* The cuts of reduced dimensions are the last, so a team is consecutive members. */
static void add_returns(struct device_mesh *after, const struct sharding *sharding, int team_size)
{
    int stride = team_size;
    for (const struct cut *cut = sharding->returns; cut < sharding->returns + sharding->return_count; cut++) {
        stride /= cut->parts;
        after->cuts[after->cut_count++] = (struct mesh_cut){*cut, stride};
    }
}

struct device_mesh mesh_after_reduction(const struct device_mesh *mesh, const struct layer *layer,
                                        const struct sharding *sharding)
{
    const dimension_set reduced = dimensions_of_kind(layer, DIMENSION_REDUCED);
    struct device_mesh after = {.size = mesh->size};
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (!is_among(cut, reduced))
            after.cuts[after.cut_count++] = *cut;
    add_returns(&after, sharding, mesh_team_size(mesh, reduced));
    if (sharding->reduction == REDUCTION_ALL_REDUCE || sharding_routes(sharding))
        return after;

    const int scattered =
        sharding->scatter_dimension != NONE ? sharding->scatter_dimension : layer->channel_dimension;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (is_among(cut, reduced))
            after.cuts[after.cut_count++] = (struct mesh_cut){{scattered, cut->cut.parts, NULL}, cut->stride};
    return after;
}

struct tile mesh_first_tile(const struct device_mesh *mesh, const struct layer *layer)
{
    struct tile tile = tile_whole(layer);
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        tile.spans[cut->cut.dimension].end = divide_up(tile.spans[cut->cut.dimension].end, cut->cut.parts);
    return tile;
}

/* Every other member along a dimension takes its tiles from the far end. Neighbours then make the two sides
 * of their border in the same turn, and a halo need not wait for a whole shard. */
static int part_in_turn(const struct device_mesh *mesh, const struct mesh_cut *cut, int member, int turn)
{
    bool is_reversed = false;
    for (const struct mesh_cut *outer = mesh->cuts; outer < cut; outer++)
        if (is_among(outer, 1U << cut->cut.dimension))
            is_reversed = part_of(outer, member) % 2 == 1;
    return is_reversed ? cut->cut.parts - 1 - part_of(cut, turn) : part_of(cut, turn);
}

/* The spans differ in size only where the dimension was cut before, so bounds are mostly reused. */
static void apply_cut(const struct device_mesh *mesh, const struct mesh_cut *cut, struct tile *tiles,
                      struct arena *scratch)
{
    const int turn_count = mesh_turn_count(mesh);
    const int64_t *bounds = NULL;
    for (int member = 0; member < mesh->size; member++) {
        for (int turn = 0; turn < turn_count; turn++) {
            struct span *span = &tiles[turn * mesh->size + member].spans[cut->cut.dimension];
            if (!bounds || bounds[cut->cut.parts] != span_size(*span))
                bounds = cut_bounds(&cut->cut, span_size(*span), scratch);
            const int part = cut->is_in_time ? part_in_turn(mesh, cut, member, turn) : part_of(cut, member);
            *span = (struct span){span->begin + bounds[part], span->begin + bounds[part + 1]};
        }
    }
}

const struct tile *mesh_tiles(const struct device_mesh *mesh, const struct tile *whole, struct arena *scratch)
{
    const int count = mesh->size * mesh_turn_count(mesh);
    struct tile *tiles = NEW_ARRAY(scratch, struct tile, count);
    for (int t = 0; t < count; t++)
        tiles[t] = *whole;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        apply_cut(mesh, cut, tiles, scratch);
    return tiles;
}

dimension_set dimensions_of_kind(const struct layer *layer, enum dimension_kind kind)
{
    dimension_set found = 0;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind == kind)
            found |= 1U << d;
    return found;
}

dimension_set dimensions_absent_from(const struct layer *layer, const struct operand *operand)
{
    dimension_set found = 0;
    for (int d = 0; d < layer->dimension_count; d++)
        if (!operand_follows(operand, d))
            found |= 1U << d;
    return found;
}

int mesh_team_size(const struct device_mesh *mesh, dimension_set dimensions)
{
    int size = 1;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (is_among(cut, dimensions))
            size *= cut->cut.parts;
    return size;
}

int mesh_team_first(const struct device_mesh *mesh, dimension_set dimensions, int member)
{
    int first = member;
    for (const struct mesh_cut *cut = mesh->cuts; cut < mesh->cuts + mesh->cut_count; cut++)
        if (is_among(cut, dimensions))
            first -= part_of(cut, member) * cut->stride;
    return first;
}
