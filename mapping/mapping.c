/* Creates, copies and edits mappings, and formats shardings as text. */
#include "mapping/mapping.h"

#include <inttypes.h>
#include <string.h>

#include "mapping/parallel/parallel.h"
#include "sim/base/number.h"
#include "sim/platform/clusters.h"

const char *const reduction_names[] = {"all-reduce", "reduce-scatter", NULL};
const char *const gathering_names[] = {"direct", "ring", NULL};
const char *const weight_storage_names[] = {"resident", "stream", NULL};
const char *const activation_storage_names[] = {"resident", "spill", NULL};

struct mapping *mapping_create(const struct workload *workload, const struct platform *platform,
                               struct arena *arena)
{
    struct mapping *mapping = NEW(arena, struct mapping);
    mapping->workload = workload;
    mapping->platform = platform;
    mapping->overlap = true;
    mapping->run_settings = run_settings_default(platform->stack);
    mapping->microbatch_groups[0] = (struct microbatch_group){workload, 1};
    mapping->designs = NEW_ARRAY(arena, int, platform->accelerator_count);
    for (int a = 0; a < platform->accelerator_count; a++) {
        const int_list *offered = &platform->nodes.items[a].designs;
        mapping->designs[a] = offered->count == 1 ? offered->items[0] : NONE;
    }
    mapping->layers = NEW_ARRAY(arena, struct assignment, workload->layers.count);
    for (int l = 0; l < workload->layers.count; l++)
        mapping->layers[l] = (struct assignment){NONE, sharding_whole()};
    return mapping;
}

struct cut cut_copy(const struct cut *cut, struct arena *arena)
{
    struct cut copy = *cut;
    if (cut->proportions)
        copy.proportions = COPY_ARRAY(arena, int64_t, cut->proportions, cut->parts);
    return copy;
}

struct sharding sharding_copy(const struct sharding *sharding, struct arena *arena)
{
    struct sharding copy = *sharding;
    for (int c = 0; c < copy.cut_count; c++)
        copy.cuts[c] = cut_copy(&sharding->cuts[c], arena);
    for (int c = 0; c < copy.tile_cut_count; c++)
        copy.tiles[c] = cut_copy(&sharding->tiles[c], arena);
    return copy;
}

struct mapping *mapping_copy(const struct mapping *mapping, struct arena *arena)
{
    struct mapping *copy = COPY_ARRAY(arena, struct mapping, mapping, 1);
    memset(&copy->sets, 0, sizeof copy->sets);
    EACH (set, mapping->sets)
        PUSH(arena, &copy->sets, int_list_copy(*set, arena));
    if (mapping->parallel)
        copy->parallel = COPY_ARRAY(arena, struct parallel, mapping->parallel, 1);
    copy->designs = COPY_ARRAY(arena, int, mapping->designs, mapping->platform->accelerator_count);
    copy->layers = COPY_ARRAY(arena, struct assignment, mapping->layers, mapping->workload->layers.count);
    for (int l = 0; l < mapping->workload->layers.count; l++)
        copy->layers[l].sharding = sharding_copy(&mapping->layers[l].sharding, arena);
    return copy;
}

bool mapping_set_run_settings(struct mapping *mapping, const struct run_settings *run_settings,
                              struct arena *arena, struct error *error)
{
    if (run_settings->mode == MODE_TRAINING && !workload_check_trainable(mapping->workload, error))
        return false;
    const int64_t batch = mapping->workload->batch;
    const int larger = (int)(batch % run_settings->microbatches);
    mapping->run_settings = *run_settings;
    mapping->microbatch_groups[0] =
        (struct microbatch_group){mapping->workload, larger > 0 ? larger : run_settings->microbatches};
    mapping->microbatch_groups[1] =
        (struct microbatch_group){NULL, run_settings->microbatches - mapping->microbatch_groups[0].count};
    for (int w = 0; run_settings->microbatches > 1 && w < 2 && mapping->microbatch_groups[w].count > 0; w++) {
        const int64_t samples = divide_up(batch, run_settings->microbatches) - w;
        mapping->microbatch_groups[w].workload = workload_at_batch(mapping->workload, samples, arena, error);
        if (!mapping->microbatch_groups[w].workload) {
            error_add_subject(error, (struct place){0}, "in a micro-batch of %" PRId64, samples);
            return false;
        }
    }
    return true;
}

void mapping_assign(struct mapping *mapping, int layer, int_list accelerators,
                    const struct sharding *sharding, struct arena *arena)
{
    int set = 0;
    while (set < mapping->sets.count && !int_lists_equal(mapping->sets.items[set], accelerators))
        set++;
    if (set == mapping->sets.count)
        PUSH(arena, &mapping->sets, int_list_copy(accelerators, arena));
    mapping->layers[layer] = (struct assignment){set, sharding_copy(sharding, arena)};
}

/* A layer with nothing to follow runs on the first accelerator of the first set. */
static int used_count(const struct mapping *mapping, int set)
{
    int64_t count = set == 0;
    for (int l = 0; l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].set == set)
            count = max_int64(count, sharding_size(&mapping->layers[l].sharding));
    return (int)count;
}

void mapping_mark_used(const struct mapping *mapping, bool *is_used)
{
    for (int set = 0; set < mapping->sets.count; set++)
        for (int m = used_count(mapping, set) - 1; m >= 0; m--)
            is_used[mapping->sets.items[set].items[m]] = true;
}

const int *mapping_built_designs(const struct mapping *mapping, struct arena *arena)
{
    if (!mapping->builds_only_used)
        return mapping->designs;
    const int count = mapping->platform->accelerator_count;
    bool *is_used = NEW_ARRAY(arena, bool, count);
    int *designs = NEW_ARRAY(arena, int, count);
    mapping_mark_used(mapping, is_used);
    for (int a = 0; a < count; a++)
        designs[a] = is_used[a] ? mapping->designs[a] : UNBUILT;
    return designs;
}

struct mapping *mapping_moved(const struct mapping *mapping, const struct platform *platform,
                              const int *accelerators, struct arena *arena)
{
    struct mapping *moved = mapping_copy(mapping, arena);
    moved->platform = platform;
    moved->parallel = NULL;
    moved->designs = mapping_create(mapping->workload, platform, arena)->designs;
    EACH (set, moved->sets) {
        EACH (member, *set) {
            if (mapping->designs[*member] != NONE)
                moved->designs[accelerators[*member]] = mapping->designs[*member];
            *member = accelerators[*member];
        }
    }
    return moved;
}

void mapping_trim_sets(struct mapping *mapping)
{
    for (int set = 0; set < mapping->sets.count; set++)
        mapping->sets.items[set].count = (int)max_int64(1, used_count(mapping, set));
}

bool mapping_waits_for_room(const struct mapping *mapping)
{
    for (int l = 0; l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].sharding.tile_cut_count > 0)
            return true;
    return mapping->prefetch;
}

static bool check_designs(const struct mapping *mapping, int l, struct error *error)
{
    const struct layer *layer = &mapping->workload->layers.items[l];
    const int *accelerators = mapping->sets.items[mapping->layers[l].set].items;
    for (int i = sharding_size(&mapping->layers[l].sharding) - 1; i >= 0; i--)
        if (mapping->designs[accelerators[i]] != NONE &&
            !design_runs(mapping_design(mapping, accelerators[i]), layer))
            return FAIL_AT(error, mapping->place,
                           "layer %s is on %s, whose design %s runs no %s layer; put it on one that does",
                           layer->name, mapping->platform->nodes.items[accelerators[i]].name,
                           mapping_design(mapping, accelerators[i])->name,
                           product_kind_names[layer_product_kind(layer)]);
    return true;
}

bool mapping_check_places(const struct mapping *mapping, struct error *error)
{
    const struct platform *platform = mapping->platform;
    EACH (set, mapping->sets)
        if (!platform_allows_set(platform, *set))
            return FAIL_AT(error, mapping->place,
                           "the set of %s spans several groups; keep it to one, or leave " OPTION(
                               "sets_in_groups") " out",
                           platform->nodes.items[set->items[0]].name);
    bool lacks_kinds = false;
    EACH (design, platform->designs)
        lacks_kinds |= design->lacked_kinds != 0;
    for (int l = 0; lacks_kinds && l < mapping->workload->layers.count; l++)
        if (mapping->layers[l].set != NONE && !check_designs(mapping, l, error))
            return false;
    return true;
}

bool layer_needs_assignment(const struct layer *layer)
{
    return layer->work == WORK_MACS || layer->work == WORK_MEASURED;
}

struct sharding sharding_whole(void)
{
    return (struct sharding){.replicas = 1, .shared_dimension = NONE, .scatter_dimension = NONE};
}

int sharding_size(const struct sharding *sharding)
{
    int size = sharding->replicas;
    for (int c = 0; c < sharding->cut_count; c++)
        size *= sharding->cuts[c].parts;
    return size;
}

int sharding_tile_count(const struct sharding *sharding)
{
    int64_t count = 1;
    for (int c = 0; c < sharding->tile_cut_count; c++)
        count = min_int64(count * sharding->tiles[c].parts, MOST_TILES + 1);
    return (int)count;
}

static const char *cut_text(const struct layer *layer, const struct cut *cut, struct arena *arena)
{
    const char *name = layer->dimensions[cut->dimension].name;
    if (!cut->proportions)
        return arena_printf(arena, "%s/%d", name, cut->parts);
    name_list parts = {0};
    for (int p = 0; p < cut->parts; p++)
        PUSH(arena, &parts, arena_printf(arena, "%" PRId64, cut->proportions[p]));
    return arena_printf(arena, "%s/%s", name, names_join(parts, ":", arena));
}

const char *sharding_text(const struct layer *layer, const struct sharding *sharding, struct arena *arena)
{
    name_list words = {0};
    for (int c = 0; c < sharding->cut_count; c++)
        PUSH(arena, &words, cut_text(layer, &sharding->cuts[c], arena));
    if (sharding->cut_count == 0)
        PUSH(arena, &words, "whole");
    if (sharding->replicas > 1)
        PUSH(arena, &words, arena_printf(arena, "x%d", sharding->replicas));
    if (sharding->shared_dimension != NONE)
        PUSH(arena, &words, arena_printf(arena, "ss %s", layer->dimensions[sharding->shared_dimension].name));
    if (sharding_routes(sharding))
        PUSH(arena, &words, "all-to-all");
    for (int c = 0; c < sharding->return_count; c++)
        PUSH(arena, &words, cut_text(layer, &sharding->returns[c], arena));
    if (sharding->reduction == REDUCTION_SCATTER && !sharding_routes(sharding))
        PUSH(arena, &words, "reduce-scatter");
    if (sharding->scatter_dimension != NONE)
        PUSH(arena, &words, layer->dimensions[sharding->scatter_dimension].name);
    if (sharding->gathering == GATHERING_RING && !sharding_routes(sharding))
        PUSH(arena, &words, "ring-gather");
    if (sharding->tile_cut_count > 0)
        PUSH(arena, &words, "tiles");
    for (int c = 0; c < sharding->tile_cut_count; c++)
        PUSH(arena, &words, cut_text(layer, &sharding->tiles[c], arena));
    if (sharding->is_depth_first)
        PUSH(arena, &words, "depth-first");
    if (sharding->weights == WEIGHTS_STREAMED)
        PUSH(arena, &words, "streamed");
    if (sharding->activations == ACTIVATIONS_SPILLED)
        PUSH(arena, &words, "spilled");
    return names_join(words, " ", arena);
}
