/* Encodes cuts, shardings and mappings as lists of integers, and numbers such lists with a hash table. */
#include "mapping/identity.h"

#include <string.h>

#include "mapping/schedule/schedule.h"

void describe_words(description *words, const int64_t *more, int count, struct arena *arena)
{
    while (words->capacity < words->count + count)
        words->items = list_reserve(arena, words->items, words->capacity, &words->capacity, sizeof *more);
    for (int w = 0; w < count; w++)
        words->items[words->count++] = more[w];
}

void describe_real(description *words, double real, struct arena *arena)
{
    int64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    DESCRIBE(words, arena, bits);
}

void describe_list(description *words, int_list list, struct arena *arena)
{
    DESCRIBE(words, arena, list.count);
    EACH (item, list)
        DESCRIBE(words, arena, *item);
}

void describe_text(description *words, const char *text, struct arena *arena)
{
    do
        DESCRIBE(words, arena, *text);
    while (*text++);
}

static void describe_cut(description *words, const struct cut *cut, struct arena *arena)
{
    DESCRIBE(words, arena,
             ((int64_t)cut->parts * MAX_DIMENSIONS + cut->dimension) * 2 + (cut->proportions != NULL));
    for (int p = 0; cut->proportions && p < cut->parts; p++)
        DESCRIBE(words, arena, cut->proportions[p]);
}

void describe_mesh(description *words, const struct device_mesh *mesh, struct arena *arena)
{
    DESCRIBE(words, arena, mesh->size);
    for (int c = 0; c < mesh->cut_count; c++) {
        describe_cut(words, &mesh->cuts[c].cut, arena);
        DESCRIBE(words, arena, mesh->cuts[c].is_in_time ? -mesh->cuts[c].stride : mesh->cuts[c].stride);
    }
}

void describe_sharding(description *words, const struct sharding *sharding, struct arena *arena)
{
    const int small[] = {
        sharding->cut_count,        sharding->shared_dimension + 1, sharding->scatter_dimension + 1,
        (int)sharding->reduction,   (int)sharding->gathering,       (int)sharding->weights,
        (int)sharding->activations, sharding->tile_cut_count,       sharding->is_depth_first,
        sharding->return_count,
    };
    int64_t packed = sharding->replicas;
    for (int i = 0; i < LENGTH(small); i++)
        packed = packed * (MAX_DIMENSIONS + 1) + small[i];
    DESCRIBE(words, arena, packed);
    for (int c = 0; c < sharding->cut_count; c++)
        describe_cut(words, &sharding->cuts[c], arena);
    for (int c = 0; c < sharding->tile_cut_count; c++)
        describe_cut(words, &sharding->tiles[c], arena);
    for (int c = 0; c < sharding->return_count; c++)
        describe_cut(words, &sharding->returns[c], arena);
}

static void describe_run_settings(description *words, const struct run_settings *run_settings,
                                  struct arena *arena)
{
    DESCRIBE(words, arena, run_settings->mode, run_settings->microbatches, run_settings->schedule - schedules,
             run_settings->optimizer, run_settings->zero, run_settings->zero_group,
             run_settings->bucket_bytes);
    describe_text(words, run_settings->algorithm ? collective_algorithm_name(run_settings->algorithm) : "",
                  arena);
    describe_text(words, run_settings->gradient_dtype ? run_settings->gradient_dtype->name : "", arena);
}

void describe_mapping(description *words, const struct mapping *mapping, struct arena *arena)
{
    describe_run_settings(words, &mapping->run_settings, arena);
    DESCRIBE(words, arena, mapping->overlap, mapping->prefetch, mapping->weights, mapping->sets.count);
    EACH (set, mapping->sets) {
        describe_list(words, *set, arena);
        EACH (accelerator, *set)
            DESCRIBE(words, arena, mapping->designs[*accelerator]);
    }
    for (int l = 0; l < mapping->workload->layers.count; l++) {
        const struct assignment *layer = &mapping->layers[l];
        if (layer->set == NONE)
            continue;
        const int64_t place = (int64_t)l * mapping->sets.count + layer->set;
        DESCRIBE(words, arena,
                 ((place * 2 + layer->recompute) * 2 + layer->checkpoint) * 2 + layer->regathers);
        describe_sharding(words, &layer->sharding, arena);
    }
}

int identify_key(struct table *known, const void *key, size_t size, struct arena *arena)
{
    int number = table_get(known, key, size);
    if (number == NONE) {
        number = (int)known->count;
        table_put(known, arena, key, size, number);
    }
    return number;
}

int identify(struct table *known, description *words, struct arena *arena)
{
    const size_t size = (size_t)words->count * sizeof *words->items;
    words->count = 0;
    return identify_key(known, words->items, size, arena);
}
