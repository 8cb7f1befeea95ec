/* Branch and bound, depth first, the lowest bound first. As it is a reference for other methods, it uses
 * neither their estimate nor mapping/bound. A mapping is skipped only if a bound on its first units, or on
 * its task graph, proves it no faster than one that was replayed. Of symmetric mappings, one is tried. */
#include <math.h>
#include <stdlib.h>

#include "mapping/search/exhaustive/exhaustive.h"
#include "mapping/search/exhaustive/graph_bound.h"
#include "mapping/search/exhaustive/prefix_bound.h"
#include "mapping/search/exhaustive/symmetry.h"

/* Rounds start small, to have a latency to prune with, and do not depend on the number of workers. */
enum { LARGEST_ROUND = 64, STEPS_A_REPORT = 4096 };

struct branch {
    double bound_s;
    int option;
    unsigned used; /* the accelerators, up to and with this option */
};

struct enumeration {
    struct search *search;
    struct space space;
    struct prefix *prefix;
    const int *symmetric;     /* by accelerator */
    int *designs;             /* by accelerator */
    int *options;             /* by unit */
    struct branch **branches; /* by unit: room for all its options */
    struct candidate round[LARGEST_ROUND];
    int round_count, round_size;
    int64_t uncounted, steps;
    struct arena round_arena, scratch;
};

/* Bounds and replays add the same times in another order, so what is within rounding of the best is a tie. */
static double to_beat_s(const struct enumeration *all)
{
    return evaluator_best(all->search->evaluator)->score.value * (1 - 1e-9);
}

/* An interruption waits for the first round, as until then there is nothing to report. */
static bool is_stopped(const struct enumeration *all)
{
    return all->round_size > 1 && evaluator_is_interrupted(all->search->evaluator);
}

static void count_settled(struct enumeration *all, int64_t mappings)
{
    all->uncounted += mappings;
    if (++all->steps % STEPS_A_REPORT != 0)
        return;
    evaluator_count(all->search->evaluator, all->uncounted);
    all->uncounted = 0;
}

static bool replay_round(struct enumeration *all, struct error *error)
{
    const bool ran = evaluator_run(all->search->evaluator, all->round, all->round_count, error);
    all->round_count = 0;
    all->round_size = all->round_size < LARGEST_ROUND ? all->round_size + 1 : LARGEST_ROUND;
    arena_clear(&all->round_arena);
    return ran;
}

static struct mapping *present_mapping(const struct enumeration *all, struct arena *arena)
{
    const struct search *search = all->search;
    struct mapping *mapping = mapping_create(search->workload, search->platform, arena);
    mapping->designs = all->designs;
    for (int u = 0; u < search->graph->units.count; u++) {
        const struct unit_space *unit = &all->space.units[u];
        const struct option *option = &unit->options.items[all->options[u]];
        mapping_assign(mapping, unit_head(search->graph, u), option->accelerators,
                       &unit->shardings.items[option->sharding], arena);
    }
    return mapping;
}

/* A mapping that does not fit goes to the evaluator only if it is the nearest miss so far. */
static bool try_mapping(struct enumeration *all, struct error *error)
{
    count_settled(all, 1);
    arena_clear(&all->scratch);
    const struct mapping *mapping = present_mapping(all, &all->scratch);
    const struct plan *plan = plan_create(mapping, &all->scratch, error);
    if (!plan)
        return false;
    const double bound_s = graph_bound_s(plan_lower(plan, TASKS_UNNAMED, &all->scratch)->graph,
                                         mapping->platform, &all->scratch);
    if (bound_s >= to_beat_s(all))
        return true;
    int fullest = 0;
    const int64_t excess_bytes =
        memory_excess(mapping->platform, memory_measure(plan, &all->scratch), 0, &fullest);
    if (excess_bytes > 0 && !evaluator_is_nearest_miss(all->search->evaluator, excess_bytes))
        return true;
    all->round[all->round_count++] = (struct candidate){mapping_copy(mapping, &all->round_arena), bound_s};
    return all->round_count < all->round_size || replay_round(all, error);
}

static int by_bound(const void *a, const void *b)
{
    const struct branch *first = a;
    const struct branch *second = b;
    if (first->bound_s != second->bound_s)
        return first->bound_s < second->bound_s ? -1 : 1;
    return first->option - second->option;
}

/* Adds the option's accelerators to `used`, one bit each. Returns false if it takes one while an earlier one
 * of the same symmetry class and design is unused. */
static bool takes_classes_in_order(const struct enumeration *all, int unit, int option, unsigned *used)
{
    EACH (a, all->space.units[unit].options.items[option].accelerators) {
        const int before = all->symmetric[*a];
        if (before != NONE && all->designs[before] == all->designs[*a] && !(*used & 1U << before))
            return false;
        *used |= 1U << *a;
    }
    return true;
}

static bool enumerate_units(struct enumeration *all, int unit, unsigned used, struct error *error)
{
    if (unit == all->search->graph->units.count)
        return try_mapping(all, error);
    struct branch *branches = all->branches[unit];
    const int option_count = all->space.units[unit].options.count;
    int count = 0;
    for (int option = 0; option < option_count && !is_stopped(all); option++) {
        branches[count] = (struct branch){.option = option, .used = used};
        if (!takes_classes_in_order(all, unit, option, &branches[count].used))
            continue;
        branches[count].bound_s = prefix_extend(all->prefix, unit, option, to_beat_s(all));
        count += branches[count].bound_s < to_beat_s(all);
    }
    qsort(branches, (size_t)count, sizeof *branches, by_bound);
    int taken = 0;
    for (; taken < count && branches[taken].bound_s < to_beat_s(all) && !is_stopped(all); taken++) {
        all->options[unit] = branches[taken].option;
        prefix_extend(all->prefix, unit, branches[taken].option, INFINITY);
        if (!enumerate_units(all, unit + 1, branches[taken].used, error))
            return false;
    }
    if (!is_stopped(all))
        count_settled(all, (option_count - taken) * all->space.sizes_from[unit + 1]);
    return true;
}

static bool classes_have_designs_in_order(const struct enumeration *all)
{
    for (int a = 0; a < all->search->platform->accelerator_count; a++)
        if (all->symmetric[a] != NONE && all->designs[all->symmetric[a]] > all->designs[a])
            return false;
    return true;
}

static bool enumerate_for_designs(struct enumeration *all, struct error *error)
{
    if (!classes_have_designs_in_order(all)) {
        count_settled(all, all->space.sizes_from[0]);
        return true;
    }
    prefix_restart(all->prefix, all->designs);
    return enumerate_units(all, 0, 0, error);
}

static bool enumerate_designs(struct enumeration *all, int accelerator, struct error *error)
{
    const struct platform *platform = all->search->platform;
    if (is_stopped(all))
        return true;
    if (accelerator == platform->accelerator_count)
        return enumerate_for_designs(all, error);
    EACH (design, platform->nodes.items[accelerator].designs) {
        all->designs[accelerator] = *design;
        if (!enumerate_designs(all, accelerator + 1, error))
            return false;
    }
    return true;
}

bool search_exhaustive(struct search *search, struct error *error)
{
    const int unit_count = search->graph->units.count;
    struct enumeration all = {
        .search = search,
        .designs = NEW_ARRAY(search->arena, int, search->platform->accelerator_count),
        .options = NEW_ARRAY(search->arena, int, unit_count),
        .branches = NEW_ARRAY(search->arena, struct branch *, unit_count),
        .round_size = 1,
    };
    if (!space_create(search, &all.space, error))
        return false;
    all.prefix = prefix_create(search, &all.space);
    all.symmetric = platform_symmetry_classes(search->platform, search->arena);
    for (int u = 0; u < unit_count; u++)
        all.branches[u] = NEW_ARRAY(search->arena, struct branch, all.space.units[u].options.count);
    const bool ran = enumerate_designs(&all, 0, error) && replay_round(&all, error);
    evaluator_count(search->evaluator, all.uncounted);
    arena_free(&all.round_arena);
    arena_free(&all.scratch);
    return ran;
}
