/* Refuses empty parts, cuts of sequential dimensions, and scatters, shared shards or tiles that cannot work.
 */
#include "mapping/sharding.h"

#include <inttypes.h>

#include "sim/base/number.h"

int sharding_shared_input(const struct workload *workload, const struct layer *layer,
                          const struct sharding *sharding)
{
    if (sharding->shared_dimension == NONE)
        return NONE;
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    int chosen = NONE;
    int64_t most_bytes = -1;
    for (int i = 0; i < layer->inputs.count; i++) {
        const struct operand *input = &layer->inputs.items[i];
        const int64_t bytes = workload->tensors.items[input->tensor].bytes;
        if (operand_follows(input, sharding->shared_dimension) && bytes >= most_bytes &&
            mesh_team_size(&mesh, dimensions_absent_from(layer, input)) > 1) {
            chosen = i;
            most_bytes = bytes;
        }
    }
    return chosen;
}

int sharding_phase_count(const struct workload *workload, const struct layer *layer,
                         const struct sharding *sharding)
{
    const int shared = sharding_shared_input(workload, layer, sharding);
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    return shared == NONE
               ? 1
               : mesh_team_size(&mesh, dimensions_absent_from(layer, &layer->inputs.items[shared]));
}

static const struct cut *find_cut(const struct cut *cuts, int count, int dimension)
{
    for (const struct cut *cut = cuts; cut < cuts + count; cut++)
        if (cut->dimension == dimension)
            return cut;
    return NULL;
}

/* Returns the least span that is left when `size` is cut by `cut`, and each part by `inner`. Either may be
 * NULL. */
static int64_t smallest_span(int64_t size, const struct cut *cut, const struct cut *inner)
{
    if (!cut)
        return inner ? smallest_span(size, inner, NULL) : size;
    if (!cut->proportions && !inner)
        return size / cut->parts;
    struct arena scratch = {0};
    const int64_t *bounds = cut_bounds(cut, size, &scratch);
    int64_t smallest = size;
    for (int p = 0; p < cut->parts; p++)
        smallest = min_int64(smallest, smallest_span(bounds[p + 1] - bounds[p], inner, NULL));
    arena_free(&scratch);
    return smallest;
}

int64_t sharding_smallest_part(const struct layer *layer, const struct sharding *sharding, int dimension)
{
    return smallest_span(layer->dimensions[dimension].size,
                         find_cut(sharding->cuts, sharding->cut_count, dimension), NULL);
}

int sharding_expert_ranks(const struct layer *layer, const struct sharding *sharding)
{
    const struct cut *cut = find_cut(sharding->cuts, sharding->cut_count, layer_picked_dimension(layer));
    return cut ? cut->parts : 1;
}

int64_t sharding_routed_bytes(const struct layer *layer, const struct sharding *sharding, int64_t bytes)
{
    return sharding_routes(sharding) ? share_of(bytes, layer->dimensions[layer_picked_dimension(layer)].picks,
                                                sharding_expert_ranks(layer, sharding))
                                     : bytes;
}

#define REFUSE(...) (error && FAIL_AT(error, place, __VA_ARGS__))

static bool check_sharing(const struct workload *workload, const struct layer *layer,
                          const struct sharding *sharding, struct place place, struct error *error)
{
    const struct dimension *shared = &layer->dimensions[sharding->shared_dimension];
    if (shared->kind == DIMENSION_SEQUENTIAL || shared->kind == DIMENSION_NORMALISED)
        return REFUSE("layer \"%s\" needs all of %s at once; name another dimension in ss", layer->name,
                      shared->name);
    const int pieces = sharding_phase_count(workload, layer, sharding);
    if (pieces == 1)
        return REFUSE("no input or weight of layer \"%s\" has %s and is held whole by several shards; cut a "
                      "dimension that it lacks in es, or remove ss",
                      layer->name, shared->name);
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    if (mesh_team_size(&mesh, dimensions_of_kind(layer, DIMENSION_NORMALISED)) > 1)
        return REFUSE("layer \"%s\" exchanges statistics once, and so cannot work in phases; remove ss",
                      layer->name);
    const int64_t size = sharding_smallest_part(layer, sharding, sharding->shared_dimension);
    if (size < pieces)
        return REFUSE("a shard of layer \"%s\" has %" PRId64 " of %s, too few for %d shared pieces; name a "
                      "longer dimension in ss",
                      layer->name, size, shared->name, pieces);
    return true;
}

static bool check_scatter(const struct layer *layer, const struct sharding *sharding, struct place place,
                          struct error *error)
{
    const int scattered =
        sharding->scatter_dimension != NONE ? sharding->scatter_dimension : layer->channel_dimension;
    if (scattered == NONE)
        return REFUSE("the output of layer \"%s\" has no channels to scatter; name a dimension in scatter",
                      layer->name);
    if (!operand_follows(&layer->output, scattered))
        return REFUSE("the output of layer \"%s\" has no %s; name one of its dimensions in scatter",
                      layer->name, layer->dimensions[scattered].name);
    return true;
}

/* Returns how many shards share each token: those of the cut of the experts, and of any after it. Returns 0
 * if the cuts are not in that order, or are not even. */
static int count_sharers(const struct layer *layer, const struct sharding *sharding)
{
    const struct cut *experts = find_cut(sharding->cuts, sharding->cut_count, layer_picked_dimension(layer));
    int count = experts && layer->fusion == FUSION_EXPERTS && sharding->replicas == 1;
    for (const struct cut *cut = sharding->cuts; count > 0 && cut < sharding->cuts + sharding->cut_count;
         cut++) {
        const struct dimension *dimension = &layer->dimensions[cut->dimension];
        if ((dimension->kind == DIMENSION_REDUCED) != (cut >= experts) ||
            (cut == experts && (cut->proportions || dimension->size % cut->parts != 0)))
            return 0;
        count *= cut >= experts ? cut->parts : 1;
    }
    return count;
}

static bool check_returns(const struct layer *layer, const struct sharding *sharding, struct place place,
                          struct error *error)
{
    const int sharers = count_sharers(layer, sharding);
    if (sharers == 0)
        return REFUSE("all_to_all needs experts that are cut into equal parts; in es of layer \"%s\" cut N "
                      "and S first, then E, then Cin, and do not replicate",
                      layer->name);
    int64_t parts = 1;
    for (const struct cut *cut = sharding->returns; cut < sharding->returns + sharding->return_count; cut++) {
        parts = min_int64(parts * cut->parts, INT32_MAX);
        if (sharding_smallest_part(layer, sharding, cut->dimension) < cut->parts)
            return REFUSE("a shard of layer \"%s\" has %" PRId64
                          " of %s, too few for %d parts; write fewer in all_to_all",
                          layer->name, sharding_smallest_part(layer, sharding, cut->dimension),
                          layer->dimensions[cut->dimension].name, cut->parts);
    }
    return (parts == sharers && sharding->gathering == GATHERING_RING &&
            sharding->reduction == REDUCTION_SCATTER && sharding->shared_dimension == NONE) ||
           REFUSE(
               "%d shards of layer \"%s\" share their tokens; make the parts in all_to_all multiply to that",
               sharers, layer->name);
}

static bool check_tiles(const struct layer *layer, const struct sharding *sharding, struct place place,
                        struct error *error)
{
    if (sharding_tile_count(sharding) > MOST_TILES)
        return REFUSE("a shard of layer \"%s\" has over %d tiles; write fewer", layer->name, MOST_TILES);
    if (sharding->shared_dimension != NONE || sharding->gathering == GATHERING_RING)
        return REFUSE("layer \"%s\" has tiles, and a ring works on whole shards; remove tiles or %s",
                      layer->name, sharding->shared_dimension != NONE ? "ss" : "gather");
    for (const struct cut *cut = sharding->tiles; cut < sharding->tiles + sharding->tile_cut_count; cut++) {
        const struct dimension *dimension = &layer->dimensions[cut->dimension];
        if (dimension->kind == DIMENSION_SEQUENTIAL || dimension->kind == DIMENSION_NORMALISED)
            return REFUSE("layer \"%s\" needs all of %s at once; name another dimension in tiles",
                          layer->name, dimension->name);
        if (smallest_span(dimension->size, find_cut(sharding->cuts, sharding->cut_count, cut->dimension),
                          cut) == 0)
            return REFUSE("a shard of layer \"%s\" has %" PRId64 " of %s, so one of its %d tiles would be "
                          "empty; write fewer or more even tiles",
                          layer->name, sharding_smallest_part(layer, sharding, cut->dimension),
                          dimension->name, cut->parts);
    }
    return true;
}

bool sharding_check(const struct workload *workload, const struct layer *layer,
                    const struct sharding *sharding, struct place place, struct error *error)
{
    for (const struct cut *cut = sharding->cuts; cut < sharding->cuts + sharding->cut_count; cut++) {
        const struct dimension *dimension = &layer->dimensions[cut->dimension];
        if (dimension->kind == DIMENSION_SEQUENTIAL && cut->parts > 1)
            return REFUSE("%s of layer \"%s\" is sequential; cut another dimension", dimension->name,
                          layer->name);
        if (sharding_smallest_part(layer, sharding, cut->dimension) == 0)
            return REFUSE("%s of layer \"%s\" is %" PRId64 ", so one of its %d parts would be empty; write "
                          "fewer or more even parts",
                          dimension->name, layer->name, dimension->size, cut->parts);
    }
    if (sharding->tile_cut_count > 0 && !check_tiles(layer, sharding, place, error))
        return false;
    if (sharding_routes(sharding))
        return check_returns(layer, sharding, place, error);
    if (sharding->reduction == REDUCTION_SCATTER && !check_scatter(layer, sharding, place, error))
        return false;
    return sharding->shared_dimension == NONE || check_sharing(workload, layer, sharding, place, error);
}

bool sharding_is_legal(const struct workload *workload, const struct layer *layer,
                       const struct sharding *sharding)
{
    return sharding_check(workload, layer, sharding, (struct place){0}, NULL);
}

struct operand_tiling sharding_operand_tiling(const struct sharding *sharding, const struct operand *operand)
{
    struct operand_tiling tiling = {1, 1};
    int turns = 1;
    for (const struct cut *cut = sharding->tiles; operand && cut < sharding->tiles + sharding->tile_cut_count;
         cut++) {
        turns *= cut->parts;
        if (operand_follows(operand, cut->dimension))
            tiling = (struct operand_tiling){tiling.pieces * cut->parts, turns};
    }
    return tiling;
}

const struct operand *layer_largest_weight(const struct workload *workload, const struct layer *layer)
{
    const struct tensor *tensors = workload->tensors.items;
    const struct operand *largest = NULL;
    EACH (input, layer->inputs)
        if (tensors[input->tensor].kind == TENSOR_WEIGHT &&
            (!largest || tensors[input->tensor].bytes > tensors[largest->tensor].bytes))
            largest = input;
    return largest;
}

struct work sharding_first_work(const struct workload *workload, const struct layer *layer,
                                const struct sharding *sharding, struct arena *scratch)
{
    const struct device_mesh mesh = mesh_of_sharding(sharding);
    const struct tile tile = mesh_first_tile(&mesh, layer);
    return tile_work(workload, layer, &tile, scratch);
}
