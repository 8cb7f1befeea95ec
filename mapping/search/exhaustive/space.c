/* Shardings are listed and counted first; the options are written out only if the space is small enough. */
#include "mapping/search/exhaustive/space.h"

#include <math.h>

#include "mapping/sharding.h"

enum { MOST_OPTIONS = 1000000, MOST_SHARDINGS = 4096 };

struct listing {
    const struct search *search;
    const struct layer *layer;
    sharding_list shardings;
};

static void add_variants(struct listing *listing, struct sharding sharding)
{
    const struct search *search = listing->search;
    const int shared_end = search->options->without[FEATURE_SS] ? 0 : listing->layer->dimension_count;
    const struct device_mesh mesh = mesh_of_sharding(&sharding);
    const int reduction_count =
        mesh_team_size(&mesh, dimensions_of_kind(listing->layer, DIMENSION_REDUCED)) > 1 ? 2 : 1;
    for (sharding.shared_dimension = NONE; sharding.shared_dimension < shared_end;
         sharding.shared_dimension++) {
        for (int r = 0; r < reduction_count; r++) {
            sharding.reduction = r == 0 ? REDUCTION_ALL_REDUCE : REDUCTION_SCATTER;
            if (sharding_is_legal(search->workload, listing->layer, &sharding))
                PUSH(search->arena, &listing->shardings, sharding);
        }
    }
}

/* Every way to add cuts of `first` and later dimensions, into at most `room` times as many shards. */
static void add_cuts(struct listing *listing, const struct sharding *sharding, int first, int room)
{
    add_variants(listing, *sharding);
    for (int d = first; d < listing->layer->dimension_count; d++) {
        for (int parts = 2; parts <= room && parts <= listing->layer->dimensions[d].size; parts++) {
            struct sharding finer = *sharding;
            finer.cuts[finer.cut_count++] = (struct cut){d, parts, NULL};
            add_cuts(listing, &finer, d + 1, room / parts);
        }
    }
}

static sharding_list list_shardings(const struct search *search, int unit)
{
    struct listing listing = {search, unit_layer(search->graph, unit)};
    const struct sharding whole = sharding_whole();
    add_cuts(&listing, &whole, 0, search->platform->accelerator_count);
    return listing.shardings;
}

static double count_options(sharding_list shardings, int accelerator_count)
{
    double count = 0;
    EACH (sharding, shardings) {
        double orders = 1;
        for (int member = 0; member < sharding_size(sharding); member++)
            orders *= accelerator_count - member;
        count += orders;
    }
    return count;
}

static void add_options(const struct search *search, struct unit_space *unit, int sharding, int_list chosen)
{
    if (chosen.count == sharding_size(&unit->shardings.items[sharding])) {
        PUSH(search->arena, &unit->options, (struct option){sharding, int_list_copy(chosen, search->arena)});
        return;
    }
    for (int a = 0; a < search->platform->accelerator_count; a++) {
        if (int_list_find(chosen, a) != NONE)
            continue;
        chosen.items[chosen.count] = a;
        add_options(search, unit, sharding, (int_list){chosen.items, chosen.count + 1});
    }
}

static bool list_units(const struct search *search, struct unit_space *units, struct error *error)
{
    const struct platform *platform = search->platform;
    double size = 1;
    double log_size = 0;
    for (int a = 0; a < platform->accelerator_count; a++) {
        size *= platform->nodes.items[a].designs.count;
        log_size += log10(platform->nodes.items[a].designs.count);
    }
    double option_count = 0;
    bool can_hold = true;
    for (int u = 0; u < search->graph->units.count; u++) {
        units[u].shardings = list_shardings(search, u);
        const double count = count_options(units[u].shardings, platform->accelerator_count);
        can_hold = can_hold && units[u].shardings.count <= MOST_SHARDINGS;
        option_count += count;
        size *= count;
        log_size += log10(count);
    }
    const bool is_too_large = !can_hold || option_count > MOST_OPTIONS || size >= (double)INT64_MAX;
    if (!is_too_large && size <= (double)evaluator_budget(search->evaluator))
        return true;
    /* The message is made from the logarithm, as the size itself overflows a double for real networks. */
    const double exponent = floor(log_size + 1e-9);
    error_set(error, ERROR_INPUT, OPTION("method") " exhaustive: this problem has %.2fe%.0f mappings, ",
              pow(10, log_size - exponent), exponent);
    if (is_too_large)
        error_append(error, "and is beyond any budget (the limits are 9e18 mappings, and a million ways to "
                            "place the layers singly); use " OPTION("method") " best");
    else
        error_append(
            error, "more than the budget; write " OPTION("budget") " %.0f, or use " OPTION("method") " best",
            size < 0x1p53 ? size : fmin(size * (1 + 1e-9), 0x1p63 - 1024));
    return false;
}

bool space_create(const struct search *search, struct space *space, struct error *error)
{
    const int count = search->graph->units.count;
    struct unit_space *units = NEW_ARRAY(search->arena, struct unit_space, count);
    if (!list_units(search, units, error))
        return false;
    int64_t *sizes_from = NEW_ARRAY(search->arena, int64_t, count + 1);
    sizes_from[count] = 1;
    for (int u = count - 1; u >= 0; u--) {
        int chosen[MOST_MEMBERS];
        for (int sharding = 0; sharding < units[u].shardings.count; sharding++)
            add_options(search, &units[u], sharding, (int_list){chosen, 0});
        sizes_from[u] = sizes_from[u + 1] * units[u].options.count;
    }
    *space = (struct space){units, sizes_from};
    return true;
}
