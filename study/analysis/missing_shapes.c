/* Walks the mapping's plan as the lowering does, and asks each shard's design about its work. */
#include "study/analysis/missing_shapes.h"

#include <inttypes.h>

#include "mapping/identity.h"
#include "mapping/plan/plan.h"
#include "sim/workload/gradient.h"

struct finder {
    const struct mapping *mapping;
    struct missing_shapes shapes;
    int64_t *timed_counts;
    struct table known;
    int_list indices; /* by known shape: its index among the missing ones, or NONE */
    struct arena *arena;
};

static void add_work(struct finder *finder, const struct design *design, const struct work *work)
{
    if (work->macs == 0)
        return;
    const int64_t number = design - finder->mapping->platform->designs.items;
    const int64_t *sizes = work->extents;
    const int shape = IDENTIFY(&finder->known, finder->arena, number, sizes[0], sizes[1], sizes[2], sizes[3],
                               sizes[4], sizes[5], sizes[6], sizes[7]);
    if (shape == finder->indices.count) {
        const bool is_missing = design_extrapolates(design, work);
        PUSH(finder->arena, &finder->indices, is_missing ? finder->shapes.count : NONE);
        if (is_missing)
            PUSH(finder->arena, &finder->shapes, (struct missing_shape){design, work->layer->name, *work});
    }
    finder->timed_counts[number]++;
    if (finder->indices.items[shape] != NONE)
        finder->shapes.items[finder->indices.items[shape]].shard_count++;
}

static void add_placement(struct finder *finder, const struct placement *placement, struct arena *scratch)
{
    const struct layer_shards *shards = &placement->shards;
    for (int s = 0; s < shards->count; s++) {
        const struct design *design = mapping_design(finder->mapping, shard_accelerator(placement, s));
        for (int phase = 0; design_can_extrapolate(design) && phase < shards->phase_count; phase++) {
            const struct tile tile = shard_phase(shards, &shards->items[s], phase);
            const struct work work = tile_work(shards->workload, shards->layer, &tile, scratch);
            arena_clear(scratch);
            add_work(finder, design, &work);
            if (finder->mapping->run_settings.mode != MODE_TRAINING)
                continue;
            const struct gradient_work backward = work_backward(shards->workload, &work);
            for (int part = 0; part < backward.count; part++)
                add_work(finder, design, &backward.parts[part]);
        }
    }
}

struct missing_shapes missing_shapes_of(const struct mapping *mapping, struct arena *arena)
{
    struct finder finder = {
        mapping, .timed_counts = NEW_ARRAY(arena, int64_t, mapping->platform->designs.count), .arena = arena};
    bool has_table = false;
    EACH (design, mapping->platform->designs)
        has_table = has_table || design_can_extrapolate(design);
    struct arena plans = {0};
    struct arena scratch = {0};
    for (const struct plan *plan = has_table ? plan_create(mapping, &plans, &(struct error){0}) : NULL; plan;
         plan = plan->next)
        for (int l = 0; l < plan->workload->layers.count; l++)
            if (plan->workload->layers.items[l].work == WORK_MACS)
                add_placement(&finder, &plan->placements[l], &scratch);
    arena_free(&scratch);
    arena_free(&plans);
    finder.shapes.timed_counts = finder.timed_counts;
    return finder.shapes;
}

void missing_shapes_note(const struct missing_shapes *shapes, const struct platform *platform,
                         name_list *notes, struct arena *arena)
{
    for (int d = 0; d < platform->designs.count; d++) {
        int64_t count = 0;
        EACH (shape, *shapes)
            count += shape->design == &platform->designs.items[d] ? shape->shard_count : 0;
        if (count > 0)
            notes_add(
                notes, arena,
                "The table of design %s has no row for %" PRId64 " of its %" PRId64
                " shards, which take the rate of the nearest; " OPTION("missing_shapes") " FILE lists them.",
                platform->designs.items[d].name, count, shapes->timed_counts[d]);
    }
}
