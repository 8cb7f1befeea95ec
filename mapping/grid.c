#include "mapping/grid.h"

#include "sim/base/number.h"

__extension__ typedef __int128 wide;

static int64_t proportional_begin(const struct cut *cut, int64_t size, int index)
{
    wide total = 0;
    for (int p = 0; p < cut->parts; p++)
        total += cut->proportions[p];
    if (total == 0)
        return 0;
    int64_t spare = size;
    for (int p = 0; p < cut->parts; p++)
        spare -= (int64_t)((wide)size * cut->proportions[p] / total);

    int64_t begin = 0;
    for (int p = 0; p < index; p++) {
        const wide remainder = (wide)size * cut->proportions[p] % total;
        int ahead = 0; /* parts with a better claim to one of the spare indices */
        for (int q = 0; spare > 0 && q < cut->parts; q++) {
            const wide other = (wide)size * cut->proportions[q] % total;
            ahead += other > remainder || (other == remainder && q < p);
        }
        begin += (int64_t)((wide)size * cut->proportions[p] / total) + (ahead < spare);
    }
    return begin;
}

int64_t cut_begin(const struct cut *cut, int64_t size, int index)
{
    return cut->proportions ? proportional_begin(cut, size, index) : even_cut(size, cut->parts, index);
}

struct grid grid_of_sharding(const struct sharding *sharding)
{
    struct grid grid = {.cut_count = sharding->cut_count, .size = sharding->replicas};
    for (int c = sharding->cut_count - 1; c >= 0; c--) {
        grid.cuts[c] = (struct grid_cut){sharding->cuts[c], grid.size};
        grid.size *= sharding->cuts[c].parts;
    }
    return grid;
}

static bool is_among(const struct grid_cut *cut, dimension_set dimensions)
{
    return (dimensions >> cut->cut.dimension & 1U) != 0;
}

struct grid grid_after_reduction(const struct grid *grid, const struct layer *layer,
                                 const struct sharding *sharding)
{
    const dimension_set reduced = dimensions_of_kind(layer, DIMENSION_REDUCED);
    struct grid after = {.size = grid->size};
    for (const struct grid_cut *cut = grid->cuts; cut < grid->cuts + grid->cut_count; cut++)
        if (!is_among(cut, reduced))
            after.cuts[after.cut_count++] = *cut;
    if (sharding->reduction == REDUCTION_ALL_REDUCE)
        return after;

    const int scattered =
        sharding->scatter_dimension != NONE ? sharding->scatter_dimension : layer->channel_dimension;
    for (const struct grid_cut *cut = grid->cuts; cut < grid->cuts + grid->cut_count; cut++)
        if (is_among(cut, reduced))
            after.cuts[after.cut_count++] = (struct grid_cut){{scattered, cut->cut.parts, NULL}, cut->stride};
    return after;
}

static int part_of(const struct grid_cut *cut, int member)
{
    return member / cut->stride % cut->cut.parts;
}

struct tile grid_tile(const struct grid *grid, const struct tile *whole, int member)
{
    struct tile tile = *whole;
    for (const struct grid_cut *cut = grid->cuts; cut < grid->cuts + grid->cut_count; cut++) {
        const struct span span = tile.spans[cut->cut.dimension];
        const int part = part_of(cut, member);
        tile.spans[cut->cut.dimension] =
            (struct span){span.begin + cut_begin(&cut->cut, span_size(span), part),
                          span.begin + cut_begin(&cut->cut, span_size(span), part + 1)};
    }
    return tile;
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

int grid_team_size(const struct grid *grid, dimension_set dimensions)
{
    int size = 1;
    for (const struct grid_cut *cut = grid->cuts; cut < grid->cuts + grid->cut_count; cut++)
        if (is_among(cut, dimensions))
            size *= cut->cut.parts;
    return size;
}

int grid_team_leader(const struct grid *grid, dimension_set dimensions, int member)
{
    int leader = member;
    for (const struct grid_cut *cut = grid->cuts; cut < grid->cuts + grid->cut_count; cut++)
        if (is_among(cut, dimensions))
            leader -= part_of(cut, member) * cut->stride;
    return leader;
}
