/* Places teams one after another. Each grows from a seed, always by the free accelerator that is nearest to
 * its members. The variants differ in the first team, in the seed, and in which design lies nearest the seed.
 */
#include <math.h>

#include "sim/base/number.h"
#include "sim/platform/routing/route.h"
#include "study/allocation/allocator.h"

struct placer {
    const struct allocator *allocator;
    const struct allocation *allocation;
    struct layout layout;
    int seed;          /* a node */
    bool *is_given;    /* by accelerator: to some team */
    bool *is_member;   /* of the team that is being placed */
    double *distances; /* by accelerator: the hops to its members */
};

static bool may_take_design(const struct allocator *allocator, int accelerator, int design)
{
    const int pinned = allocator->pinned_designs[accelerator];
    return pinned != NONE
               ? pinned == design
               : int_list_find(allocator->platform->nodes.items[accelerator].designs, design) != NONE;
}

static void mark_pinned(const struct open_job *job, bool *is_member)
{
    for (int l = 0; job->pins && l < job->workload->layers.count; l++)
        if (job->pins->mapping->layers[l].set != NONE)
            EACH (accelerator, job->pins->mapping->sets.items[job->pins->mapping->layers[l].set])
                is_member[*accelerator] = true;
}

static int_list marked(const bool *is_member, int count, struct arena *arena)
{
    int_list members = {0};
    for (int a = 0; a < count; a++)
        if (is_member[a])
            PUSH(arena, &members, a);
    return members;
}

static void add_member(const struct placer *placer, int accelerator, int design)
{
    const struct platform *platform = placer->allocator->platform;
    placer->is_given[accelerator] = placer->is_member[accelerator] = true;
    placer->layout.designs[accelerator] = design;
    for (int a = 0; a < platform->accelerator_count; a++)
        placer->distances[a] += placer->is_given[a] ? 0 : platform_route(platform, accelerator, a)->hop_count;
}

/* An accelerator with few designs goes first, so that those with more stay free for the others. */
static int best_place(const struct placer *placer, int design)
{
    const double first = 1e9;
    const double second = 1e6;
    const struct allocator *allocator = placer->allocator;
    int best = NONE;
    double least = INFINITY;
    for (int a = 0; a < allocator->platform->accelerator_count; a++) {
        if (placer->is_given[a] || !may_take_design(allocator, a, design))
            continue;
        const bool is_taken = allocator->taken_designs[a] != UNBUILT;
        const int offered =
            allocator->pinned_designs[a] != NONE ? 1 : allocator->platform->nodes.items[a].designs.count;
        const double key =
            first * (is_taken != placer->allocation->prefers_taken) + second * offered + placer->distances[a];
        best = key < least ? a : best;
        least = fmin(least, key);
    }
    return best;
}

/* A pinned accelerator takes one of the team's designs if it can, and otherwise its own first. */
static void add_pinned(const struct placer *placer, int accelerator, int *counts)
{
    const struct allocator *allocator = placer->allocator;
    int design = placer->is_given[accelerator] ? placer->layout.designs[accelerator] : NONE;
    for (int d = 0; design == NONE && d < allocator->platform->designs.count; d++)
        design = counts[d] > 0 && may_take_design(allocator, accelerator, d) ? d : NONE;
    for (int d = 0; design == NONE; d++)
        design = may_take_design(allocator, accelerator, d) ? d : NONE;
    counts[design] -= counts[design] > 0;
    add_member(placer, accelerator, design);
}

static bool place_team(struct placer *placer, int team, bool reverses_designs, struct arena *arena)
{
    const double seed_weight = 0.01;
    const struct allocator *allocator = placer->allocator;
    const struct platform *platform = allocator->platform;
    const int design_count = platform->designs.count;
    int *counts =
        COPY_ARRAY(arena, int, &placer->allocation->counts[(int64_t)team * design_count], design_count);
    placer->is_member = NEW_ARRAY(arena, bool, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++)
        placer->distances[a] = seed_weight * platform_route(platform, placer->seed, a)->hop_count;
    for (int job = team; job < allocator->jobs.count; job++)
        if (placer->allocation->teams[job] == team)
            mark_pinned(&allocator->jobs.items[job], placer->is_member);
    const int_list pinned = marked(placer->is_member, platform->accelerator_count, arena);
    EACH (accelerator, pinned)
        add_pinned(placer, *accelerator, counts);
    for (int d = 0; d < design_count; d++) {
        const int design = reverses_designs ? design_count - 1 - d : d;
        for (; counts[design] > 0; counts[design]--) {
            const int place = best_place(placer, design);
            if (place == NONE)
                return false;
            add_member(placer, place, design);
        }
    }
    const int_list pool = marked(placer->is_member, platform->accelerator_count, arena);
    for (int job = team; job < allocator->jobs.count; job++)
        if (placer->allocation->teams[job] == team)
            placer->layout.pools[job] = pool;
    return pool.count > 0;
}

static struct layout layout_create(const struct allocator *allocator, struct arena *arena)
{
    return (struct layout){
        NEW_ARRAY(arena, int_list, allocator->jobs.count),
        COPY_ARRAY(arena, int, allocator->taken_designs, allocator->platform->accelerator_count)};
}

bool layout_place(const struct allocator *allocator, const struct allocation *allocation, int variant,
                  struct layout *layout, struct arena *arena)
{
    const struct platform *platform = allocator->platform;
    const int count = platform->accelerator_count;
    const int source = platform->memories.count > 0 ? platform->memories.items[0] : platform->host;
    const int seeds[] = {platform->host != NONE ? platform->host : 0,
                         source != NONE && source != platform->host ? source : count - 1};
    struct placer placer = {allocator,
                            allocation,
                            layout_create(allocator, arena),
                            seeds[variant / 4],
                            NEW_ARRAY(arena, bool, count),
                            .distances = NEW_ARRAY(arena, double, count)};
    *layout = placer.layout;
    for (int j = 0; j < allocator->jobs.count; j++) {
        const int team = variant / 2 % 2 == 1 ? allocator->jobs.count - 1 - j : j;
        if (allocation->teams[team] == team && !place_team(&placer, team, variant % 2 == 1, arena))
            return false;
    }
    return true;
}

/* Gives a job its pinned accelerators, and a stretch of `others`. */
static void give_stretch(const struct allocator *allocator, const struct layout *layout, int job,
                         int_list others)
{
    const int count = allocator->platform->accelerator_count;
    bool *is_member = NEW_ARRAY(allocator->arena, bool, count);
    mark_pinned(&allocator->jobs.items[job], is_member);
    EACH (accelerator, others)
        is_member[*accelerator] = true;
    layout->pools[job] = marked(is_member, count, allocator->arena);
    EACH (accelerator, layout->pools[job])
        layout->designs[*accelerator] = allocator->pinned_designs[*accelerator];
}

/* Returns the accelerators that no mapped job has, unless there are none. */
static int_list free_accelerators(const struct allocator *allocator, bool takes_all)
{
    int_list spare = {0};
    for (int a = 0; a < allocator->platform->accelerator_count; a++)
        if (takes_all || allocator->taken_designs[a] == UNBUILT)
            PUSH(allocator->arena, &spare, a);
    return spare.count > 0 ? spare : free_accelerators(allocator, true);
}

struct layout layout_even(const struct allocator *allocator)
{
    const struct layout layout = layout_create(allocator, allocator->arena);
    const int_list spare = free_accelerators(allocator, false);
    const int count = allocator->jobs.count;
    for (int job = 0; job < count; job++) {
        const int first = count > spare.count ? job % spare.count : (int)even_cut(spare.count, count, job);
        const int end = count > spare.count ? first + 1 : (int)even_cut(spare.count, count, job + 1);
        give_stretch(allocator, &layout, job, (int_list){spare.items + first, end - first});
    }
    return layout;
}

struct layout layout_shared(const struct allocator *allocator)
{
    const struct layout layout = layout_create(allocator, allocator->arena);
    for (int job = 0; job < allocator->jobs.count; job++)
        give_stretch(allocator, &layout, job, free_accelerators(allocator, true));
    return layout;
}
