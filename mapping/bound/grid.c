/* A shard with the fraction f of the nest and the time t adds f t to the delay. A grid cuts the columns into
 * slabs, each with the same number of accelerators. A slab's columns are rounded as the designs round them,
 * and the rest of it is divided freely. A dynamic program finds the best width and designs for each slab.
 * Shared shards and cuts of a kernel can shorten the delay, so they are tried too. docs/internals/bound.md
 * argues each formula.
 *
 * A mix says how many accelerators of a slab have each design. It is a number with a digit for each design,
 * so the sum of two mixes is the mix of both slabs. */
#include "mapping/bound/grid.h"

#include "mapping/bound/reading.h"
#include "mapping/bound/share.h"
#include "sim/base/number.h"

/* More columns lose little to rounding, and would take long to cut in every way. */
enum { MOST_COLUMNS = 32, MOST_ACCELERATORS = 32, MOST_MIXES = 1024 };

typedef double by_width[MOST_COLUMNS + 1];

struct grid {
    const struct workload *workload;
    const struct platform *platform;
    struct arena *arena;
    int_list choices;                        /* as mixes */
    int_list of_size[MOST_ACCELERATORS + 1]; /* the mixes, by their number of accelerators */
    double link_bytes_per_s;                 /* the widest link of any accelerator */
    /* The rest is for the layer at hand. */
    int column_dimension, columns; /* NONE and 1 if the layer counts as one column */
    double density;                /* see struct overlap */
    by_width counted;              /* the share of the nest that is in a slab and is not padding */
    by_width *speeds;              /* by design: the most layers a second, in tiles of this width */
    by_width *slab_s, *slabs_s;    /* by mix: the least delay from one slab, and from several */
};

static int mix_of(const struct platform *platform, const int *counts)
{
    int mix = 0;
    for (int d = platform->designs.count - 1; d >= 0; d--)
        mix = mix * (platform->accelerator_count + 1) + counts[d];
    return mix;
}

struct grid *grid_create(const struct workload *workload, const struct platform *platform,
                         choice_list choices, struct arena *arena)
{
    const int base = platform->accelerator_count + 1;
    const double mixes = pow(base, platform->designs.count);
    if (platform->accelerator_count > MOST_ACCELERATORS || mixes > MOST_MIXES)
        return NULL;
    struct grid *grid = NEW(arena, struct grid);
    *grid = (struct grid){workload,
                          platform,
                          arena,
                          .speeds = NEW_ARRAY(arena, by_width, platform->designs.count),
                          .slab_s = NEW_ARRAY(arena, by_width, MOST_MIXES),
                          .slabs_s = NEW_ARRAY(arena, by_width, MOST_MIXES)};
    EACH (choice, choices)
        PUSH(arena, &grid->choices, mix_of(platform, *choice));
    for (int mix = 0; mix < mixes; mix++) {
        int size = 0;
        for (int digits = mix; digits > 0; digits /= base)
            size += digits % base;
        if (size < base)
            PUSH(arena, &grid->of_size[size], mix);
    }
    EACH (link, platform->links)
        if (link->ends[0] < platform->accelerator_count || link->ends[1] < platform->accelerator_count)
            grid->link_bytes_per_s = fmax(grid->link_bytes_per_s, link->bytes_per_s);
    return grid;
}

/* Chooses the dimension of the slabs, and returns the most shards that can share the input. Their ring runs
 * along the dimensions that the input lacks, so it stays within a slab. */
static int64_t find_dimensions(struct grid *grid, const struct work *whole, const struct operand *input)
{
    int64_t most_ring = 1;
    grid->column_dimension = NONE;
    for (int d = 0; d < whole->layer->dimension_count; d++) {
        const struct dimension *dimension = &whole->layer->dimensions[d];
        if (input && !operand_follows(input, d))
            most_ring *= dimension->size;
        else if (work_is_plain_product(whole) && dimension->role == ROLE_COLUMN &&
                 dimension->size <= MOST_COLUMNS && dimension->size == whole->extents[ROLE_COLUMN])
            grid->column_dimension = d;
    }
    grid->columns = grid->column_dimension == NONE ? 1 : (int)whole->extents[ROLE_COLUMN];
    return most_ring;
}

/* `cut` has a bit for each overlap whose taps are cut, among shards or phases. No task then has all of
 * them. */
static void cut_kernel(struct grid *grid, const struct work *whole, const struct reading *reading,
                       unsigned cut)
{
    struct tile tile = tile_whole(whole->layer);
    double counted = 1;
    double lost_columns = 0;
    grid->density = 1;
    for (int o = 0; o < reading->overlap_count; o++) {
        const struct overlap *overlap = &reading->overlaps[o];
        if (!(cut >> o & 1))
            continue;
        tile.spans[overlap->tap].end--;
        grid->density *= overlap->density;
        if (overlap->position == grid->column_dimension)
            lost_columns = overlap->padding;
        else
            counted *= fmax(0, 1 - overlap->padding / (double)tile.spans[overlap->position].end);
    }
    for (int width = 1; width <= grid->columns; width++) {
        grid->counted[width] = counted * fmax(0, width - lost_columns) / grid->columns;
        if (grid->column_dimension != NONE)
            tile.spans[grid->column_dimension].end = width;
        const struct work part = tile_work(grid->workload, whole->layer, &tile, grid->arena);
        for (int d = 0; d < grid->platform->designs.count; d++)
            grid->speeds[d][width] =
                1 / design_part_share_s(&grid->platform->designs.items[d], whole, &part,
                                        grid->column_dimension == NONE ? NONE : ROLE_COLUMN);
    }
}

/* The phases of a ring may cut the columns again, into widths that round better. */
static double mix_speed(const struct grid *grid, int mix, int width, int ring)
{
    const int base = grid->platform->accelerator_count + 1;
    const int narrow = width < ring ? width : width / ring;
    const int wide = width < ring ? width : (int)divide_up(width, ring);
    double speed = 0;
    for (int d = 0; mix > 0; d++, mix /= base)
        if (mix % base > 0)
            speed += mix % base *
                     fmax(grid->speeds[d][width], fmax(grid->speeds[d][narrow], grid->speeds[d][wide]));
    return speed;
}

/* In a ring, a piece of the input is followed by only some of the phases, but it must travel first. */
static void time_slabs(struct grid *grid, int members, int ring, double input_bytes)
{
    double harmonic = 0;
    for (int passes = 1; passes < ring; passes++)
        harmonic += 1.0 / passes;
    const int rings = members / ring;
    const double passing_s = ring > 1 ? input_bytes / grid->link_bytes_per_s / harmonic / rings : 0;
    const double phases = (ring + 1.0) / (2 * ring);
    const bool is_alone = 2 * members > grid->platform->accelerator_count;
    for (int width = is_alone ? grid->columns : 1; width <= grid->columns; width++) {
        const double counted = grid->counted[width];
        const double own_piece = 2.0 / (ring + 1) * width / grid->columns / grid->density;
        const double passed = fmax(0, counted - own_piece);
        EACH (mix, grid->of_size[members])
            grid->slab_s[*mix][width] =
                phases * grid->density * counted * counted / mix_speed(grid, *mix, width, ring) +
                passed * passed * passing_s;
    }
}

/* The last slab takes all the columns that are left. */
static void add_slab(const double *before_s, const double *slab_s, double *after_s, int columns, bool is_last)
{
    for (int done = 0; done <= columns; done++) {
        for (int width = is_last ? columns - done : 0; before_s[done] < INFINITY && done + width <= columns;
             width++) {
            const double sum_s = before_s[done] + slab_s[width];
            after_s[done + width] = sum_s < after_s[done + width] ? sum_s : after_s[done + width];
        }
    }
}

/* Starts from the accelerators that are left over, and adds slabs of `members`, which may be empty. */
static void join_slabs(struct grid *grid, int members, double *least_s)
{
    const int count = grid->platform->accelerator_count;
    for (int size = count % members; size <= count; size += members)
        EACH (mix, grid->of_size[size])
            for (int done = 0; done <= grid->columns; done++)
                grid->slabs_s[*mix][done] = done == 0 && size < members ? 0 : INFINITY;
    for (int size = count % members; size < count; size += members)
        EACH (mix, grid->of_size[size])
            EACH (slab, grid->of_size[members])
                add_slab(grid->slabs_s[*mix], grid->slab_s[*slab], grid->slabs_s[*mix + *slab], grid->columns,
                         size + members == count);
    for (int c = 0; c < grid->choices.count; c++)
        least_s[c] = fmin(least_s[c], grid->slabs_s[grid->choices.items[c]][grid->columns]);
}

const double *grid_delays_s(struct grid *grid, const struct layer *layer, const struct operand *input)
{
    const int count = grid->platform->accelerator_count;
    const struct tile tile = tile_whole(layer);
    const struct work whole = tile_work(grid->workload, layer, &tile, grid->arena);
    const int64_t most_ring = find_dimensions(grid, &whole, input);
    const struct reading reading = input ? reading_of(layer, input) : (struct reading){0};
    const double input_bytes = input ? (double)grid->workload->tensors.items[input->tensor].bytes : 0;
    double *least_s = NEW_ARRAY(grid->arena, double, grid->choices.count);
    for (int c = 0; c < grid->choices.count; c++)
        least_s[c] = INFINITY;
    for (unsigned cut = 0; cut < 1U << reading.overlap_count; cut++) {
        cut_kernel(grid, &whole, &reading, cut);
        /* Numbers of slabs that give each the same number of accelerators are tried as one. */
        for (int slabs = 1; slabs <= count && slabs <= grid->columns; slabs = count / (count / slabs) + 1) {
            for (int ring = 1; ring <= count / slabs && ring <= most_ring; ring++) {
                time_slabs(grid, count / slabs, ring, input_bytes);
                join_slabs(grid, count / slabs, least_s);
            }
        }
    }
    return least_s;
}
