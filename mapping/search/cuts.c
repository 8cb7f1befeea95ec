/* Even cuts come from factoring the number of shards, and balanced ones from bisection on the time. */
#include "mapping/search/cuts.h"

#include <assert.h>
#include <math.h>

#include "mapping/sharding.h"

enum { BISECTIONS = 20 };

static void add_factors(const struct layer *layer, int dimension, int size, struct sharding *partial,
                        sharding_list *found, struct arena *arena)
{
    if (size == 1) {
        PUSH(arena, found, *partial);
        return;
    }
    for (int d = dimension; d < layer->dimension_count; d++) {
        const struct dimension *cut = &layer->dimensions[d];
        for (int parts = size; parts >= 2 && cut->kind != DIMENSION_SEQUENTIAL; parts--) {
            if (parts > cut->size || size % parts != 0)
                continue;
            partial->cuts[partial->cut_count++] = (struct cut){d, parts, NULL};
            add_factors(layer, d + 1, size / parts, partial, found, arena);
            partial->cut_count--;
        }
    }
}

sharding_list even_shardings(const struct layer *layer, int size, struct arena *arena)
{
    sharding_list found = {0};
    struct sharding partial = sharding_whole();
    add_factors(layer, 0, size, &partial, &found, arena);
    return found;
}

void add_shared_variants(const struct workload *workload, const struct layer *layer, struct sharding plain,
                         sharding_list *variants, struct arena *arena)
{
    for (plain.shared_dimension = 0; plain.shared_dimension < layer->dimension_count;
         plain.shared_dimension++)
        if (sharding_is_legal(workload, layer, &plain))
            PUSH(arena, variants, plain);
}

void add_scattered_variants(const struct workload *workload, const struct layer *layer, struct sharding plain,
                            sharding_list *variants, struct arena *arena)
{
    const struct device_mesh mesh = mesh_of_sharding(&plain);
    const int members = mesh_team_size(&mesh, dimensions_of_kind(layer, DIMENSION_REDUCED));
    plain.reduction = REDUCTION_SCATTER;
    for (int d = 0; members > 1 && d < layer->dimension_count; d++) {
        plain.scatter_dimension = d == layer->channel_dimension ? NONE : d;
        if ((layer->dimensions[d].size >= members || d == layer->channel_dimension) &&
            sharding_is_legal(workload, layer, &plain))
            PUSH(arena, variants, plain);
    }
}

/* Rotations, forwards and backwards: for up to three cuts, that is every order. */
void add_reordered_variants(struct sharding plain, sharding_list *variants, struct arena *arena)
{
    const int count = plain.cut_count;
    for (int turn = 1; turn < (count > 2 ? 2 * count : count); turn++) {
        struct sharding variant = plain;
        for (int c = 0; c < count; c++)
            variant.cuts[c] = plain.cuts[(turn + (turn < count ? c : count - c)) % count];
        PUSH(arena, variants, variant);
    }
}

struct balancer {
    const struct search *search;
    const struct layer *layer;
    struct tile tile; /* the first shard's */
    int dimension;
    int parts;
    int_list *designs;  /* by part: those of its members */
    struct table known; /* each step of the bisection asks for nearly the same sizes as the last */
    LIST(double) times_s;
    struct arena *arena;
};

static double work_out_part_s(const struct balancer *balancer, int part, int64_t size)
{
    struct tile tile = balancer->tile;
    tile.spans[balancer->dimension] = (struct span){0, size};
    const struct work work = tile_work(balancer->search->workload, balancer->layer, &tile, balancer->arena);
    double slowest_s = 0;
    EACH (design, balancer->designs[part])
        slowest_s =
            fmax(slowest_s, design_time_s(&balancer->search->platform->designs.items[*design], &work));
    return slowest_s;
}

static double part_time_s(struct balancer *balancer, int part, int64_t size)
{
    const int number = IDENTIFY(&balancer->known, balancer->arena, part, size);
    if (number == balancer->times_s.count)
        PUSH(balancer->arena, &balancer->times_s, work_out_part_s(balancer, part, size));
    assert(balancer->times_s.items);
    return balancer->times_s.items[number];
}

/* Gives each part the largest size that it can compute in `time_s`, but at least 1. Returns their sum. */
static int64_t fill_parts(struct balancer *balancer, double time_s, int64_t *sizes)
{
    int64_t total = 0;
    for (int part = 0; part < balancer->parts; part++) {
        const bool is_like_last =
            part > 0 && int_lists_equal(balancer->designs[part], balancer->designs[part - 1]);
        int64_t low = is_like_last ? sizes[part - 1] : 1;
        int64_t high = is_like_last ? low : balancer->layer->dimensions[balancer->dimension].size;
        while (low < high) {
            const int64_t middle = high - (high - low) / 2;
            if (part_time_s(balancer, part, middle) <= time_s)
                low = middle;
            else
                high = middle - 1;
        }
        sizes[part] = low;
        total += low;
    }
    return total;
}

static const int64_t *balance(struct balancer *balancer)
{
    const int64_t size = balancer->layer->dimensions[balancer->dimension].size;
    int64_t *sizes = NEW_ARRAY(balancer->arena, int64_t, balancer->parts);
    double low_s = 0;
    double high_s = part_time_s(balancer, 0, size);
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle_s = (low_s + high_s) / 2;
        *(fill_parts(balancer, middle_s, sizes) >= size ? &high_s : &low_s) = middle_s;
    }
    /* The surplus comes off the last parts, so that the others keep sizes that fill their designs. */
    int64_t surplus = fill_parts(balancer, high_s, sizes) - size;
    for (int part = balancer->parts - 1; part >= 0 && surplus > 0; part--) {
        const int64_t taken = surplus < sizes[part] ? surplus : sizes[part] - 1;
        sizes[part] -= taken;
        surplus -= taken;
    }
    return sizes;
}

void add_balanced_variants(const struct search *search, const struct layer *layer, struct sharding plain,
                           int set, const int *designs, sharding_list *variants, struct arena *arena)
{
    const int_list members = estimator_set(search->estimator, set);
    const struct device_mesh mesh = mesh_of_sharding(&plain);
    for (int c = 0; c < plain.cut_count; c++) {
        const struct cut *cut = &plain.cuts[c];
        struct balancer balancer = {search,         layer,      mesh_first_tile(&mesh, layer),
                                    cut->dimension, cut->parts, NEW_ARRAY(arena, int_list, cut->parts),
                                    .arena = arena};
        for (int m = 0; m < mesh.size; m++) {
            int_list *own = &balancer.designs[m / mesh.cuts[c].stride % cut->parts];
            if (int_list_find(*own, designs[members.items[m]]) == NONE)
                PUSH(arena, own, designs[members.items[m]]);
        }
        bool are_alike = true;
        for (int part = 1; part < cut->parts; part++)
            are_alike = are_alike && int_lists_equal(balancer.designs[part], balancer.designs[0]);
        if (are_alike)
            continue;
        struct sharding variant = plain;
        variant.cuts[c].proportions = balance(&balancer);
        if (sharding_is_legal(search->workload, layer, &variant))
            PUSH(arena, variants, variant);
    }
}

static bool rename_dimension(const struct layer *from, const struct layer *to, int *dimension)
{
    if (*dimension == NONE)
        return true;
    *dimension = layer_find_dimension(to, from->dimensions[*dimension].name);
    return *dimension != NONE;
}

bool sharding_transplant(const struct workload *workload, const struct layer *from, const struct layer *to,
                         struct sharding *sharding)
{
    for (int c = 0; c < sharding->cut_count; c++)
        if (!rename_dimension(from, to, &sharding->cuts[c].dimension))
            return false;
    for (int c = 0; c < sharding->tile_cut_count; c++)
        if (!rename_dimension(from, to, &sharding->tiles[c].dimension))
            return false;
    return rename_dimension(from, to, &sharding->shared_dimension) &&
           rename_dimension(from, to, &sharding->scatter_dimension) &&
           sharding_is_legal(workload, to, sharding);
}
