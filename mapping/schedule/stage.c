/* Forms stages in one pass over the layers, then finds their depths and the segments that are recomputed. */
#include "mapping/schedule/stage.h"

#include "mapping/backward_needs.h"
#include "mapping/blocks.h"
#include "mapping/follow.h"

static int source_stage(const struct mapping *mapping, const int *layer_stages, const struct operand *input)
{
    const int producer = source_layer(mapping->workload, mapping->layers, input->tensor);
    return producer == NONE ? NONE : layer_stages[producer];
}

static const int *find_leaders(const struct mapping *mapping, struct arena *arena)
{
    const struct workload *workload = mapping->workload;
    int *leaders = NEW_ARRAY(arena, int, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++) {
        const int followed = is_transparent(workload, mapping->layers, l)
                                 ? NONE
                                 : followed_layer(workload, mapping->layers, l);
        leaders[l] = mapping->layers[l].set != NONE ? l : followed == NONE ? NONE : leaders[followed];
    }
    return leaders;
}

static const int *find_runs(const struct mapping *mapping, struct arena *arena)
{
    int *firsts = NEW_ARRAY(arena, int, mapping->workload->layers.count);
    for (int l = 1; l < mapping->workload->layers.count; l++) {
        const struct assignment *assignment = &mapping->layers[l];
        firsts[l] = assignment->set == NONE || assignment->sharding.is_depth_first ? firsts[l - 1] : l;
    }
    return firsts;
}

/* A layer joins its set's latest stage, unless it reads from a stage that was opened after that. */
static void form_stages(struct staging *staging, const struct mapping *mapping, const int *leaders,
                        struct arena *arena)
{
    const struct workload *workload = mapping->workload;
    int *layer_stages = NEW_ARRAY(arena, int, workload->layers.count);
    int *latest = NEW_ARRAY(arena, int, mapping->sets.count);
    for (int set = 0; set < mapping->sets.count; set++)
        latest[set] = NONE;
    for (int l = 0; l < workload->layers.count; l++) {
        layer_stages[l] = NONE;
        if (is_transparent(workload, mapping->layers, l))
            continue;
        const int set = leaders[l] == NONE ? 0 : mapping->layers[leaders[l]].set;
        bool needs_new_stage = latest[set] == NONE;
        EACH (input, workload->layers.items[l].inputs)
            needs_new_stage = needs_new_stage || source_stage(mapping, layer_stages, input) > latest[set];
        if (needs_new_stage) {
            latest[set] = staging->stages.count;
            PUSH(arena, &staging->stages, (struct stage){set});
        }
        layer_stages[l] = latest[set];
        PUSH(arena, &staging->stages.items[latest[set]].layers, l);
    }
    staging->layer_stages = layer_stages;
}

static void measure_heights(struct staging *staging, const struct mapping *mapping)
{
    struct stage *stages = staging->stages.items;
    for (int s = staging->stages.count - 1; s >= 0; s--) {
        EACH (layer, stages[s].layers) {
            EACH (input, mapping->workload->layers.items[*layer].inputs) {
                const int source = source_stage(mapping, staging->layer_stages, input);
                if (source != NONE && source != s && stages[source].height <= stages[s].height)
                    stages[source].height = stages[s].height + 1;
            }
        }
    }
}

static void form_segments(struct staging *staging, const struct mapping *mapping, const int *leaders,
                          struct arena *arena)
{
    int *layer_segments = NEW_ARRAY(arena, int, mapping->workload->layers.count);
    for (int l = 0; l < mapping->workload->layers.count; l++)
        layer_segments[l] = NONE;
    for (int s = 0; mapping_trains(mapping) && s < staging->stages.count; s++) {
        bool is_open = false;
        EACH (layer, staging->stages.items[s].layers) {
            const bool recompute = leaders[*layer] != NONE && mapping->layers[leaders[*layer]].recompute;
            if (recompute && (!is_open || mapping->layers[*layer].checkpoint))
                PUSH(arena, &staging->segments, (struct segment){0});
            is_open = recompute;
            if (recompute) {
                layer_segments[*layer] = staging->segments.count - 1;
                PUSH(arena, &staging->segments.items[layer_segments[*layer]].layers, *layer);
            }
        }
    }
    staging->layer_segments = layer_segments;
}

static void find_skipped(struct segment *segment, const struct mapping *mapping)
{
    const int last = segment->layers.items[segment->layers.count - 1];
    segment->first_skipped = last + 1;
    for (int i = segment->layers.count - 1;
         mapping->platform->stack->stops_recomputing_early && i >= 0 &&
         training_can_skip(mapping->workload, segment->layers.items[i], last);
         i--)
        segment->first_skipped = segment->layers.items[i];
}

/* What comes before the blocks is a unit too, and so is what comes after. A unit keeps to one stage. */
static const int *find_units(const struct mapping *mapping, const int *layer_stages, struct arena *arena)
{
    const bool goes_by_block =
        mapping_trains(mapping) && mapping->platform->stack->weight_unit == WEIGHT_UNIT_BLOCK;
    const struct blocks blocks = goes_by_block ? blocks_find(mapping->workload, arena) : (struct blocks){0};
    int *firsts = NEW_ARRAY(arena, int, mapping->workload->layers.count);
    int bound = 0;
    int stage = NONE;
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        const bool is_bound = goes_by_block && bound <= blocks.count && blocks.bounds[bound] == l;
        const bool leaves_stage = layer_stages[l] != NONE && layer_stages[l] != stage;
        bound += is_bound;
        stage = leaves_stage ? layer_stages[l] : stage;
        firsts[l] = !goes_by_block || is_bound || leaves_stage || l == 0 ? l : firsts[l - 1];
    }
    return firsts;
}

struct staging *staging_create(const struct mapping *mapping, struct arena *arena)
{
    struct staging *staging = NEW(arena, struct staging);
    const int *leaders = staging->layer_leaders = find_leaders(mapping, arena);
    staging->layer_runs = find_runs(mapping, arena);
    form_stages(staging, mapping, leaders, arena);
    measure_heights(staging, mapping);
    staging->layer_units = find_units(mapping, staging->layer_stages, arena);
    form_segments(staging, mapping, leaders, arena);
    EACH (segment, staging->segments)
        find_skipped(segment, mapping);
    return staging;
}
