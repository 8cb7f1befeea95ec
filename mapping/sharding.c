/* Refuses empty parts, cuts of sequential dimensions, and scatters or shared shards that cannot work. */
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

static int64_t smallest_part(const struct layer *layer, const struct sharding *sharding, int dimension)
{
    const int64_t size = layer->dimensions[dimension].size;
    const struct cut *cut = sharding->cuts;
    while (cut < sharding->cuts + sharding->cut_count && cut->dimension != dimension)
        cut++;
    if (cut == sharding->cuts + sharding->cut_count)
        return size;
    if (!cut->proportions)
        return size / cut->parts;
    struct arena scratch = {0};
    const int64_t *bounds = cut_bounds(cut, size, &scratch);
    int64_t smallest = size;
    for (int p = 0; p < cut->parts; p++)
        smallest = min_int64(smallest, bounds[p + 1] - bounds[p]);
    arena_free(&scratch);
    return smallest;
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
    const int64_t size = smallest_part(layer, sharding, sharding->shared_dimension);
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

bool sharding_check(const struct workload *workload, const struct layer *layer,
                    const struct sharding *sharding, struct place place, struct error *error)
{
    for (const struct cut *cut = sharding->cuts; cut < sharding->cuts + sharding->cut_count; cut++) {
        const struct dimension *dimension = &layer->dimensions[cut->dimension];
        if (dimension->kind == DIMENSION_SEQUENTIAL && cut->parts > 1)
            return REFUSE("%s of layer \"%s\" is sequential; cut another dimension", dimension->name,
                          layer->name);
        if (smallest_part(layer, sharding, cut->dimension) == 0)
            return REFUSE("%s of layer \"%s\" is %" PRId64 ", so one of its %d parts would be empty; write "
                          "fewer or more even parts",
                          dimension->name, layer->name, dimension->size, cut->parts);
    }
    if (sharding->reduction == REDUCTION_SCATTER && !check_scatter(layer, sharding, place, error))
        return false;
    return sharding->shared_dimension == NONE || check_sharing(workload, layer, sharding, place, error);
}

bool sharding_is_legal(const struct workload *workload, const struct layer *layer,
                       const struct sharding *sharding)
{
    return sharding_check(workload, layer, sharding, (struct place){0}, NULL);
}
