/* Computes what each tile reads, makes and costs, once for a family of layers, and tests tiles for
 * overlap. */
#include <stdlib.h>

#include "mapping/check/checker.h"
#include "mapping/identity.h"
#include "sim/workload/layer_classes.h"

static struct layer_family find_family(struct checker *checker, const int *classes, struct table *known,
                                       int l)
{
    const struct layer *layers = checker->workload->layers.items;
    const struct tensor *tensors = checker->workload->tensors.items;
    int *sources = NEW_ARRAY(checker->arena, int, layers[l].inputs.count);
    int_list key = {0};
    for (int input = 0; input < layers[l].inputs.count; input++) {
        int tensor = layers[l].inputs.items[input].tensor;
        for (int view = tensors[tensor].producer;
             is_transparent(checker->workload, checker->mapping->layers, view);
             view = tensors[tensor].producer) {
            PUSH(&checker->scratch, &key, classes[view]);
            tensor = layers[view].inputs.items[0].tensor;
        }
        PUSH(&checker->scratch, &key, NONE);
        sources[input] = tensor;
    }
    PUSH(&checker->scratch, &key, classes[l]);
    const size_t size = (size_t)key.count * sizeof(int);
    if (table_get(known, key.items, size) == NONE)
        table_put(known, checker->arena, key.items, size, l);
    return (struct layer_family){table_get(known, key.items, size), sources};
}

void find_families(struct checker *checker)
{
    const int count = checker->workload->layers.count;
    const int *classes = workload_layer_classes(checker->workload, checker->arena);
    struct table known = {0};
    checker->families = NEW_ARRAY(checker->arena, struct layer_family, count);
    for (int l = 0; l < count; l++)
        checker->families[l] = find_family(checker, classes, &known, l);
}

static bool spans_all(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    return volume_along(layer, tile, kind) == volume_along(layer, NULL, kind);
}

static struct tile_info *make_tile_info(struct checker *checker, const struct layer *layer,
                                        const struct tile *tile)
{
    struct region *reads = NEW_ARRAY(checker->arena, struct region, layer->inputs.count);
    for (int i = 0; i < layer->inputs.count; i++) {
        const struct operand *input = &layer->inputs.items[i];
        const struct access read = {input->tensor,
                                    operand_region(checker->workload, input, tile, checker->arena)};
        reads[i] = source_access(checker->workload, checker->mapping->layers, read, checker->arena).region;
    }
    struct tile_info *info = NEW(checker->arena, struct tile_info);
    *info = (struct tile_info){
        .tile = tile,
        .reads = reads,
        .made = operand_region(checker->workload, &layer->output, tile, checker->arena),
        .work = tile_work(checker->workload, layer, tile, &checker->scratch),
        .terms = volume_along(layer, tile, DIMENSION_REDUCED),
        .has_all_terms = spans_all(layer, tile, DIMENSION_REDUCED),
        .has_whole_rows = spans_all(layer, tile, DIMENSION_NORMALISED),
        .has_whole_sequence = spans_all(layer, tile, DIMENSION_SEQUENTIAL),
    };
    return info;
}

struct tile_info *tile_info_of(struct checker *checker, int layer, const struct tile *tile)
{
    struct layer_family *first = &checker->families[checker->families[layer].first];
    const struct layer *nest = &checker->workload->layers.items[checker->families[layer].first];
    const size_t size = (size_t)nest->dimension_count * sizeof *tile->spans;
    const int index = identify_key(&first->by_tile, tile->spans, size, checker->arena);
    if (index == first->tile_infos.count)
        PUSH(checker->arena, &first->tile_infos, make_tile_info(checker, nest, tile));
    return first->tile_infos.items[index];
}

int64_t volume_along(const struct layer *layer, const struct tile *tile, enum dimension_kind kind)
{
    int64_t volume = 1;
    for (int d = 0; d < layer->dimension_count; d++)
        if (layer->dimensions[d].kind == kind)
            volume *= tile ? span_size(tile->spans[d]) : layer->dimensions[d].size;
    return volume;
}

static bool tiles_meet(const struct layer *layer, const struct tile *a, const struct tile *b)
{
    for (int d = 0; d < layer->dimension_count; d++)
        if (a->spans[d].end <= b->spans[d].begin || b->spans[d].end <= a->spans[d].begin)
            return false;
    return true;
}

static bool some_pair_meets(const struct layer *layer, const struct tile *const *tiles, int count)
{
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++)
            if (tiles_meet(layer, tiles[a], tiles[b]))
                return true;
    return false;
}

static int begins_first(const void *first, const void *second, void *dimension)
{
    const int64_t a = (*(const struct tile *const *)first)->spans[*(const int *)dimension].begin;
    const int64_t b = (*(const struct tile *const *)second)->spans[*(const int *)dimension].begin;
    return (a > b) - (a < b);
}

/* Sorts the tiles along dimension `d` and splits them wherever none straddles. Only tiles in one part can
 * meet. */
static bool meet_from(const struct layer *layer, const struct tile **tiles, int count, int d)
{
    enum { FEW = 8 };
    if (count <= FEW || d == layer->dimension_count)
        return some_pair_meets(layer, tiles, count);
    for (int t = 1; t < count; t++)
        if (tiles[t]->spans[d].begin < tiles[t - 1]->spans[d].begin)
            qsort_r((void *)tiles, (size_t)count, sizeof(const struct tile *), begins_first, &d);
    for (int first = 0, next = 0; first < count; first = next) {
        int64_t end = tiles[next++]->spans[d].end;
        for (; next < count && tiles[next]->spans[d].begin < end; next++)
            end = tiles[next]->spans[d].end > end ? tiles[next]->spans[d].end : end;
        if (meet_from(layer, tiles + first, next - first, d + 1))
            return true;
    }
    return false;
}

bool any_tiles_meet(const struct layer *layer, tile_list tiles)
{
    return meet_from(layer, tiles.items, tiles.count, 0);
}
