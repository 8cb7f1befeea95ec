/* Traces tensors back through views, and carries cuts from a producer's dimensions to its reader's. */
#include "mapping/follow.h"

#include "mapping/identity.h"
#include "sim/workload/layer_classes.h"

bool is_transparent(const struct workload *workload, const struct assignment *assignments, int layer)
{
    return layer != NONE && workload->layers.items[layer].work == WORK_VIEW && assignments[layer].set == NONE;
}

static int producer_of(const struct workload *workload, int tensor)
{
    return workload->tensors.items[tensor].producer;
}

int source_tensor(const struct workload *workload, const struct assignment *assignments, int tensor)
{
    while (is_transparent(workload, assignments, producer_of(workload, tensor)))
        tensor = workload->layers.items[producer_of(workload, tensor)].inputs.items[0].tensor;
    return tensor;
}

struct access source_access(const struct workload *workload, const struct assignment *assignments,
                            struct access access, struct arena *arena)
{
    while (is_transparent(workload, assignments, producer_of(workload, access.tensor))) {
        const struct layer *view = &workload->layers.items[producer_of(workload, access.tensor)];
        access =
            (struct access){view->inputs.items[0].tensor, view_source(workload, view, access.region, arena)};
    }
    return access;
}

int source_layer(const struct workload *workload, const struct assignment *assignments, int tensor)
{
    return producer_of(workload, source_tensor(workload, assignments, tensor));
}

static const struct operand *followed_input(const struct workload *workload,
                                            const struct assignment *assignments, int layer)
{
    EACH (input, workload->layers.items[layer].inputs)
        if (source_layer(workload, assignments, input->tensor) != NONE)
            return input;
    return NULL;
}

int followed_layer(const struct workload *workload, const struct assignment *assignments, int layer)
{
    const struct operand *input = followed_input(workload, assignments, layer);
    return input ? source_layer(workload, assignments, input->tensor) : NONE;
}

/* Returns the axis of `to` within which `axis` of `from` begins, in row-major order. */
static int reshaped_axis(const struct shape *from, int axis, const struct shape *to)
{
    if (axis == NONE || from->sizes[axis] == 1)
        return NONE;
    int64_t before = 1;
    for (int a = 0; a < axis; a++)
        before *= from->sizes[a];
    int64_t through = 1;
    for (int a = 0; a < to->rank; a++) {
        through *= to->sizes[a];
        if (through > before)
            return a;
    }
    return NONE;
}

int dimension_along(const struct workload *workload, const struct layer *layer, const struct operand *input,
                    int tensor_axis, int parts)
{
    const int axis = reshaped_axis(&workload->tensors.items[input->tensor].shape, tensor_axis, &input->shape);
    if (axis == NONE)
        return NONE;
    /* For a window, cut its position. If it has only one, as in a global pool, cut within the window. */
    for (int t = 0; t < input->axes[axis].term_count; t++) {
        const int dimension = input->axes[axis].terms[t].dimension;
        const struct dimension *found = &layer->dimensions[dimension];
        if (found->kind != DIMENSION_SEQUENTIAL && (found->size > 1 || parts == 1))
            return dimension;
    }
    return NONE;
}

int output_axis(const struct workload *workload, const struct layer *layer, int dimension)
{
    const struct operand *output = &layer->output;
    for (int axis = 0; dimension != NONE && axis < output->shape.rank; axis++)
        if (output->axes[axis].term_count > 0 && output->axes[axis].terms[0].dimension == dimension)
            return reshaped_axis(&output->shape, axis, &workload->tensors.items[output->tensor].shape);
    return NONE;
}

/* A layer that shrinks a dimension, as a pool does, may have room for fewer tiles. */
static void fit_tiles(const struct layer *layer, const struct device_mesh *mesh, int count, struct cut *tiles)
{
    int64_t size = layer->dimensions[tiles->dimension].size;
    for (const struct mesh_cut *outer = mesh->cuts; outer < mesh->cuts + count; outer++)
        size /= outer->cut.dimension == tiles->dimension ? outer->cut.parts : 1;
    if (size < tiles->parts)
        *tiles = (struct cut){tiles->dimension, size > 0 ? (int)size : 1};
}

static void carry_cuts(const struct workload *workload, const struct layer *producer,
                       const struct layer *reader, const struct operand *input, struct device_mesh *mesh)
{
    int kept = 0;
    for (int c = 0; c < mesh->cut_count; c++) {
        struct mesh_cut cut = mesh->cuts[c];
        const int axis = output_axis(workload, producer, cut.cut.dimension);
        cut.cut.dimension = dimension_along(workload, reader, input, axis, cut.cut.parts);
        if (cut.cut.dimension == NONE ||
            (cut.is_in_time && reader->dimensions[cut.cut.dimension].kind != DIMENSION_PARALLEL))
            continue;
        if (cut.is_in_time)
            fit_tiles(reader, mesh, kept, &cut.cut);
        mesh->cuts[kept++] = cut;
    }
    mesh->cut_count = kept;
    mesh_number_turns(mesh);
}

struct device_mesh mesh_following(const struct workload *workload, const struct assignment *assignments,
                                  int layer, const struct device_mesh *held)
{
    const struct layer *layers = workload->layers.items;
    const struct operand *input = followed_input(workload, assignments, layer);
    const int followed = followed_layer(workload, assignments, layer);
    struct arena scratch = {0};
    int_list views = {0}; /* from the follower back */
    for (int view = producer_of(workload, input->tensor); view != followed;
         view = producer_of(workload, layers[view].inputs.items[0].tensor))
        PUSH(&scratch, &views, view);

    struct device_mesh mesh = *held;
    int reached = followed;
    for (int v = views.count - 1; v >= 0; v--) {
        carry_cuts(workload, &layers[reached], &layers[views.items[v]], layers[views.items[v]].inputs.items,
                   &mesh);
        reached = views.items[v];
    }
    carry_cuts(workload, &layers[reached], &layers[layer], input, &mesh);
    arena_free(&scratch);
    return mesh;
}

const int *layer_kinds(const struct workload *workload, const struct assignment *assignments,
                       struct arena *arena)
{
    const int *classes = workload_layer_classes(workload, arena);
    int *kinds = NEW_ARRAY(arena, int, workload->layers.count);
    struct table known = {0};
    description words = {0};
    for (int l = 0; l < workload->layers.count; l++) {
        const struct layer *layer = &workload->layers.items[l];
        DESCRIBE(&words, arena, classes[l], layer->statistic_count, layer->fusion);
        describe_real(&words, layer->masked_share, arena);
        describe_real(&words, layer->backward_s, arena);
        EACH (input, layer->inputs) {
            const int producer = workload->tensors.items[input->tensor].producer;
            DESCRIBE(&words, arena, is_transparent(workload, assignments, producer) ? kinds[producer] : NONE);
        }
        kinds[l] = identify(&known, &words, arena);
    }
    return kinds;
}
