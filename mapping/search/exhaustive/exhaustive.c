/* The exhaustive search, a reference for the others: it uses neither their estimate nor the lower bound. It
 * walks the space depth first, the lowest floor first. A mapping goes unreplayed only where a floor proves it
 * no faster than one that has been replayed: that of its first units, or that of its task graph. Of mappings
 * that differ only by trading twins, one stands for all. */
#include <math.h>
#include <stdlib.h>

#include "mapping/lower/lower.h"
#include "mapping/memory/memory.h"
#include "mapping/search/exhaustive/graph_bound.h"
#include "mapping/search/exhaustive/prefix_bound.h"
#include "mapping/search/exhaustive/symmetry.h"

/* Rounds start small, to have a latency to prune with, and do not depend on the number of workers. */
enum { LARGEST_ROUND = 64, STEPS_A_REPORT = 4096 };

struct branch {
    double floor_s;
    int option;
    unsigned used; /* the accelerators, up to and with this option */
};

struct walk {
    struct search *search;
    struct space space;
    struct prefix *prefix;
    const int *twins;         /* by accelerator */
    int *designs;             /* by accelerator */
    int *options;             /* by unit */
    struct branch **branches; /* by unit: room for all its options */
    struct entrant round[LARGEST_ROUND];
    int round_count, round_size;
    int64_t uncounted, steps;
    struct arena round_arena, scratch;
};

/* Floors and replays add the same times in another order, so what is within rounding of the best is a tie. */
static double to_beat_s(const struct walk *walk)
{
    return walk->search->judge->result->score * (1 - 1e-9);
}

/* Until something has been judged there is neither a mapping nor a miss to report. */
static bool is_stopped(const struct walk *walk)
{
    return walk->round_size > 1 && judge_is_interrupted(walk->search->judge);
}

static void count_settled(struct walk *walk, int64_t mappings)
{
    walk->uncounted += mappings;
    if (++walk->steps % STEPS_A_REPORT != 0)
        return;
    judge_count(walk->search->judge, walk->uncounted);
    walk->uncounted = 0;
}

static bool replay_round(struct walk *walk, struct error *error)
{
    const bool ran = judge_replay(walk->search->judge, walk->round, walk->round_count, error);
    walk->round_count = 0;
    walk->round_size = walk->round_size < LARGEST_ROUND ? walk->round_size + 1 : LARGEST_ROUND;
    arena_clear(&walk->round_arena);
    return ran;
}

static struct mapping *present_mapping(const struct walk *walk, struct arena *arena)
{
    const struct search *search = walk->search;
    struct mapping *mapping = mapping_create(search->workload, search->platform, arena);
    mapping->designs = walk->designs;
    for (int u = 0; u < search->graph->units.count; u++) {
        const struct unit_space *unit = &walk->space.units[u];
        const struct option *option = &unit->options.items[walk->options[u]];
        mapping_assign(mapping, search->graph->units.items[u].layers.items[0], option->accelerators,
                       &unit->shardings.items[option->sharding], arena);
    }
    return mapping;
}

/* One that does not fit goes to the judge only if it is the nearest miss so far. */
static bool try_mapping(struct walk *walk, struct error *error)
{
    const struct judge *judge = walk->search->judge;
    count_settled(walk, 1);
    arena_clear(&walk->scratch);
    const struct mapping *mapping = present_mapping(walk, &walk->scratch);
    const struct plan *plan = plan_create(mapping, &walk->scratch, error);
    if (!plan)
        return false;
    const double floor_s = graph_floor_s(plan_lower(plan, TASKS_UNNAMED, &walk->scratch)->graph,
                                         mapping->platform, &walk->scratch);
    if (floor_s >= to_beat_s(walk))
        return true;
    int fullest = 0;
    const int64_t excess_bytes =
        memory_excess(mapping->platform, memory_measure(plan, &walk->scratch), &fullest);
    const bool is_nearest = judge->least_excess_bytes == 0 || excess_bytes < judge->least_excess_bytes;
    if (excess_bytes > 0 && (judge->result->mapping || !is_nearest))
        return true;
    walk->round[walk->round_count++] = (struct entrant){mapping_copy(mapping, &walk->round_arena), floor_s};
    return walk->round_count < walk->round_size || replay_round(walk, error);
}

static int by_floor(const void *a, const void *b)
{
    const struct branch *first = a;
    const struct branch *second = b;
    if (first->floor_s != second->floor_s)
        return first->floor_s < second->floor_s ? -1 : 1;
    return first->option - second->option;
}

/* Adds the option's accelerators to `used`, one bit each. False if it takes one before a twin of its design.
 */
static bool takes_twins_in_order(const struct walk *walk, int unit, int option, unsigned *used)
{
    EACH (a, walk->space.units[unit].options.items[option].accelerators) {
        const int twin = walk->twins[*a];
        if (twin != NONE && walk->designs[twin] == walk->designs[*a] && !(*used & 1U << twin))
            return false;
        *used |= 1U << *a;
    }
    return true;
}

static bool walk_units(struct walk *walk, int unit, unsigned used, struct error *error)
{
    if (unit == walk->search->graph->units.count)
        return try_mapping(walk, error);
    struct branch *branches = walk->branches[unit];
    const int option_count = walk->space.units[unit].options.count;
    int count = 0;
    for (int option = 0; option < option_count && !is_stopped(walk); option++) {
        branches[count] = (struct branch){.option = option, .used = used};
        if (!takes_twins_in_order(walk, unit, option, &branches[count].used))
            continue;
        branches[count].floor_s = prefix_extend(walk->prefix, unit, option, to_beat_s(walk));
        count += branches[count].floor_s < to_beat_s(walk);
    }
    qsort(branches, (size_t)count, sizeof *branches, by_floor);
    int taken = 0;
    for (; taken < count && branches[taken].floor_s < to_beat_s(walk) && !is_stopped(walk); taken++) {
        walk->options[unit] = branches[taken].option;
        prefix_extend(walk->prefix, unit, branches[taken].option, INFINITY);
        if (!walk_units(walk, unit + 1, branches[taken].used, error))
            return false;
    }
    if (!is_stopped(walk))
        count_settled(walk, (option_count - taken) * walk->space.sizes_from[unit + 1]);
    return true;
}

static bool twins_have_designs_in_order(const struct walk *walk)
{
    for (int a = 0; a < walk->search->platform->accelerator_count; a++)
        if (walk->twins[a] != NONE && walk->designs[walk->twins[a]] > walk->designs[a])
            return false;
    return true;
}

static bool walk_design(struct walk *walk, struct error *error)
{
    if (!twins_have_designs_in_order(walk)) {
        count_settled(walk, walk->space.sizes_from[0]);
        return true;
    }
    prefix_restart(walk->prefix, walk->designs);
    return walk_units(walk, 0, 0, error);
}

static bool walk_designs(struct walk *walk, int accelerator, struct error *error)
{
    const struct platform *platform = walk->search->platform;
    if (is_stopped(walk))
        return true;
    if (accelerator == platform->accelerator_count)
        return walk_design(walk, error);
    EACH (design, platform->nodes.items[accelerator].designs) {
        walk->designs[accelerator] = *design;
        if (!walk_designs(walk, accelerator + 1, error))
            return false;
    }
    return true;
}

bool search_exhaustive(struct search *search, struct error *error)
{
    const int unit_count = search->graph->units.count;
    struct walk walk = {
        .search = search,
        .designs = NEW_ARRAY(search->arena, int, search->platform->accelerator_count),
        .options = NEW_ARRAY(search->arena, int, unit_count),
        .branches = NEW_ARRAY(search->arena, struct branch *, unit_count),
        .round_size = 1,
    };
    if (!space_create(search, &walk.space, error))
        return false;
    walk.prefix = prefix_create(search, &walk.space);
    walk.twins = platform_twins(search->platform, search->arena);
    for (int u = 0; u < unit_count; u++)
        walk.branches[u] = NEW_ARRAY(search->arena, struct branch, walk.space.units[u].options.count);
    const bool ran = walk_designs(&walk, 0, error) && replay_round(&walk, error);
    judge_count(search->judge, walk.uncounted);
    arena_free(&walk.round_arena);
    arena_free(&walk.scratch);
    return ran;
}
