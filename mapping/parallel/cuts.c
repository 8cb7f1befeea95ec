/* Chooses the cuts in one pass over the layers, noting how each output is cut. Data ranks cut the dimension
 * that carries the batch, and context ranks the one that carries the sequence. Tensor ranks keep the cut of
 * an input that has one, and otherwise cut a product's weights. So products come in pairs, cut by columns and
 * then by rows, with one reduction for the two (Shoeybi et al., 2019). With sequence parallelism that
 * reduction scatters, and the next pair gathers (Korthikanti et al., 2022). */
#include "mapping/parallel/cuts.h"

#include <inttypes.h>

#include "mapping/follow.h"
#include "mapping/parallel/experts.h"
#include "mapping/parallel/stages.h"
#include "mapping/sharding.h"
#include "sim/base/number.h"

/* A product with this many times more input than output channels, such as a router, is not cut by columns. */
enum { NARROWING = 16 };

/* How a tensor is cut. */
struct tensor_cuts {
    int data_axis, context_axis, tensor_axis; /* that those ranks cut, or NONE */
    bool is_scattered;                        /* along the sequence, so a product needs it gathered */
    bool is_scores;                           /* it is between the two products of plain attention */
};

/* The dimensions of a layer that the ranks cut, or NONE. */
struct layer_cuts {
    int data, context, tensor;
    bool is_scattered;
};

struct cutter {
    const struct parallel *parallel;
    const struct workload *workload;
    struct assignment *layers;
    struct tensor_cuts *tensor_cuts; /* by tensor */
    int last_product;
    bool regathers;
};

static const struct tensor *source_of(const struct cutter *cutter, const struct operand *input)
{
    return &cutter->workload->tensors.items[tensor_behind_views(cutter->workload, input->tensor)];
}

/* With `dimension` NONE, whether it has such an input at all. */
static bool has_input_along(const struct cutter *cutter, const struct layer *layer, bool wants_parameter,
                            int dimension)
{
    EACH (input, layer->inputs) {
        const struct tensor *tensor = source_of(cutter, input);
        const bool is_parameter = tensor->kind == TENSOR_WEIGHT && !tensor->is_state;
        if (is_parameter == wants_parameter && (dimension == NONE || operand_follows(input, dimension)))
            return true;
    }
    return false;
}

static struct layer_cuts follow_inputs(const struct cutter *cutter, const struct layer *layer)
{
    const struct parallel *parallel = cutter->parallel;
    struct layer_cuts chosen = {NONE, NONE, NONE};
    bool has_led = false;
    EACH (input, layer->inputs) {
        const struct tensor_cuts cuts = cutter->tensor_cuts[input->tensor];
        if (chosen.data == NONE)
            chosen.data =
                dimension_along(cutter->workload, layer, input, cuts.data_axis, (int)parallel->data);
        if (chosen.context == NONE && parallel->context > 1)
            chosen.context =
                dimension_along(cutter->workload, layer, input, cuts.context_axis, (int)parallel->context);
        if (has_led || !source_of(cutter, input)->has_gradient || source_of(cutter, input)->producer == NONE)
            continue;
        chosen.tensor =
            dimension_along(cutter->workload, layer, input, cuts.tensor_axis, (int)parallel->tensor);
        chosen.is_scattered = cuts.is_scattered;
        has_led = true;
    }
    if (chosen.data != NONE && layer->dimensions[chosen.data].size < parallel->data)
        chosen.data = NONE;
    if (chosen.context != NONE &&
        (layer->dimensions[chosen.context].size < parallel->context || chosen.context == chosen.data))
        chosen.context = NONE;
    if (chosen.tensor == chosen.data)
        chosen.tensor = NONE;
    return chosen;
}

/* Says whether a norm over the last axis reads the tensor or a slice of it, as in latent attention. */
static bool is_normalised_next(const struct workload *workload, int tensor)
{
    const int rank = workload->tensors.items[tensor].shape.rank;
    EACH (reader, workload->tensors.items[tensor].readers) {
        const struct layer *layer = &workload->layers.items[*reader];
        if (layer->output.shape.rank == rank &&
            (layer->work == WORK_VIEW ? is_normalised_next(workload, layer->output.tensor)
                                      : layer->work == WORK_NORM && rank == 3 &&
                                            layer->dimensions[rank - 1].kind == DIMENSION_NORMALISED))
            return true;
    }
    return false;
}

/* Returns the dimension to cut when the input is not cut: a summed one that only weights have, such as the
 * rows of an embedding table, or else the output's channels. */
static int weight_dimension(const struct cutter *cutter, const struct layer *layer)
{
    int channels = NONE;
    int64_t inputs = 1;
    for (int d = 0; d < layer->dimension_count; d++) {
        const struct dimension *dimension = &layer->dimensions[d];
        inputs *= dimension->role == ROLE_IN_CHANNEL ? dimension->size : 1;
        if (dimension->size < cutter->parallel->tensor || !has_input_along(cutter, layer, true, d))
            continue;
        if (dimension->kind == DIMENSION_REDUCED && dimension->role == ROLE_IN_CHANNEL &&
            !has_input_along(cutter, layer, false, d))
            return d;
        if (layer->work == WORK_MACS && dimension->kind == DIMENSION_PARALLEL &&
            d == layer->channel_dimension)
            channels = d;
    }
    const bool narrows = channels != NONE && layer->dimensions[channels].size < inputs;
    return narrows && (layer->dimensions[channels].size <= inputs / NARROWING ||
                       is_normalised_next(cutter->workload, layer->output.tensor))
               ? NONE
               : channels;
}

/* A normalised dimension stays cut only after the last product, as in the loss. Work without MACs may have
 * fewer key heads than there are ranks. */
static bool can_follow(const struct cutter *cutter, int l, int dimension)
{
    const struct layer *layer = &cutter->workload->layers.items[l];
    const struct dimension *followed = &layer->dimensions[dimension];
    const int64_t ranks = cutter->parallel->tensor;
    if (followed->size < ranks)
        return layer->work != WORK_MACS && followed->kind == DIMENSION_PARALLEL &&
               ranks % followed->size == 0;
    return followed->kind != DIMENSION_NORMALISED || l > cutter->last_product;
}

static bool is_product_of_activations(const struct cutter *cutter, const struct layer *layer)
{
    return layer->work == WORK_MACS && !has_input_along(cutter, layer, true, NONE);
}

/* Attention with too few heads keeps its cut here, so that cut_layer reports the error. */
static struct layer_cuts choose(const struct cutter *cutter, int l)
{
    const struct layer *layer = &cutter->workload->layers.items[l];
    struct layer_cuts chosen = follow_inputs(cutter, layer);
    if (layer->work == WORK_VIEW)
        return chosen;
    /* Replicas must be adjacent in the set, so a layer that slower ranks replicate is not cut by faster ones.
     */
    if (chosen.data == NONE && cutter->parallel->data > 1)
        return (struct layer_cuts){NONE, NONE, NONE};
    if (cutter->parallel->tensor == 1 || (chosen.context == NONE && cutter->parallel->context > 1))
        return (struct layer_cuts){chosen.data, chosen.context, NONE};
    if (chosen.tensor != NONE && !can_follow(cutter, l, chosen.tensor) &&
        !is_product_of_activations(cutter, layer))
        chosen.tensor = NONE;
    const int own = chosen.tensor == NONE || chosen.is_scattered ? weight_dimension(cutter, layer) : NONE;
    if (own != NONE && own != chosen.data)
        chosen = (struct layer_cuts){chosen.data, chosen.context, own};
    return chosen;
}

static int sequence_dimension(const struct cutter *cutter, const struct layer *layer,
                              struct layer_cuts chosen)
{
    for (int d = 0; cutter->parallel->sequence && d < layer->dimension_count; d++) {
        const struct dimension *dimension = &layer->dimensions[d];
        if ((dimension->role == ROLE_ROW || dimension->role == ROLE_COLUMN) && d != chosen.data &&
            dimension->kind == DIMENSION_PARALLEL &&
            dimension->size >=
                cutter->parallel->tensor * (d == chosen.context ? cutter->parallel->context : 1))
            return d;
    }
    return NONE;
}

/* Says whether the tensor ranks need the same part of an input, which they do not each hold. They then gather
 * it by ring, so that from another stage each fetches only a slice. */
static bool must_gather(const struct cutter *cutter, int l, struct layer_cuts chosen)
{
    const struct layer *layer = &cutter->workload->layers.items[l];
    EACH (input, layer->inputs) {
        const int producer = source_of(cutter, input)->producer;
        if (producer != NONE &&
            (chosen.tensor == NONE || !operand_follows(input, chosen.tensor) ||
             chosen.tensor == layer->channel_dimension) &&
            (cutter->layers[producer].set != cutter->layers[l].set ||
             (cutter->tensor_cuts[input->tensor].tensor_axis != NONE &&
              (layer->work == WORK_MACS || chosen.tensor == NONE))))
            return cutter->parallel->tensor > 1;
    }
    return false;
}

/* Attention's queries are cut along the sequence, and each shard needs all the keys and values. */
static bool must_gather_sequence(const struct cutter *cutter, const struct layer *layer,
                                 struct layer_cuts chosen)
{
    EACH (input, layer->inputs)
        if (chosen.context != NONE && cutter->tensor_cuts[input->tensor].context_axis != NONE &&
            !operand_follows(input, chosen.context))
            return true;
    return false;
}

void cuts_append(struct cut *cuts, int *count, int dimension, int64_t parts)
{
    if (*count > 0 && cuts[*count - 1].dimension == dimension)
        cuts[*count - 1].parts *= (int)parts;
    else if (parts > 1)
        cuts[(*count)++] = (struct cut){dimension, (int)parts};
}

static void add_ranks(struct sharding *sharding, int dimension, int64_t ranks)
{
    if (dimension == NONE)
        sharding->replicas *= (int)ranks;
    else
        cuts_append(sharding->cuts, &sharding->cut_count, dimension, ranks);
}

/* Where the tensor ranks outnumber the key heads, those of one key head divide its queries, which are the
 * next dimension. Returns that dimension, or NONE if it cannot take them. */
static int query_dimension(const struct cutter *cutter, const struct layer *layer, struct layer_cuts chosen)
{
    const struct dimension *heads = &layer->dimensions[chosen.tensor];
    const int next = chosen.tensor + 1;
    const int64_t ranks = cutter->parallel->tensor;
    return next < layer->dimension_count && next != chosen.context && ranks % heads->size == 0 &&
                   layer->dimensions[next].kind == DIMENSION_PARALLEL &&
                   layer->dimensions[next].size >= ranks / heads->size &&
                   (layer->work != WORK_MACS || layer->dimensions[next].role != ROLE_COLUMN)
               ? next
               : NONE;
}

static bool lacks_heads(const struct cutter *cutter, const struct layer *layer, struct layer_cuts chosen)
{
    return chosen.tensor != NONE && layer->dimensions[chosen.tensor].size < cutter->parallel->tensor;
}

static struct sharding sharding_of(const struct cutter *cutter, int l, struct layer_cuts chosen)
{
    const struct parallel *parallel = cutter->parallel;
    const struct layer *layer = &cutter->workload->layers.items[l];
    const int sequence = sequence_dimension(cutter, layer, chosen);
    if (layer->fusion == FUSION_EXPERTS && parallel->expert > 1)
        return parallel_route_experts(parallel, layer, chosen.data, chosen.context,
                                      sequence != NONE ? sequence : layer->channel_dimension);
    struct sharding sharding = sharding_whole();
    add_ranks(&sharding, chosen.data, parallel->data);
    add_ranks(&sharding, chosen.context, parallel->context);
    const int64_t parts =
        lacks_heads(cutter, layer, chosen) ? layer->dimensions[chosen.tensor].size : parallel->tensor;
    add_ranks(&sharding, chosen.tensor, parts);
    if (parts < parallel->tensor)
        add_ranks(&sharding, query_dimension(cutter, layer, chosen), parallel->tensor / parts);
    if (chosen.tensor != NONE && layer->dimensions[chosen.tensor].kind == DIMENSION_REDUCED)
        sharding.scatter_dimension = sequence;
    if (sharding.scatter_dimension != NONE)
        sharding.reduction = REDUCTION_SCATTER;
    if (must_gather(cutter, l, chosen) || must_gather_sequence(cutter, layer, chosen))
        sharding.gathering = GATHERING_RING;
    return sharding;
}

/* Returns the dimension along which the tensor ranks divide the result of a reduction, or NONE. */
static int scattered_dimension(const struct cutter *cutter, const struct sharding *sharding)
{
    return sharding_routes(sharding) && cutter->parallel->tensor > 1
               ? sharding->returns[sharding->return_count - 1].dimension
               : sharding->scatter_dimension;
}

static bool reads_scores(const struct cutter *cutter, const struct layer *layer)
{
    EACH (input, layer->inputs)
        if (cutter->tensor_cuts[input->tensor].is_scores)
            return true;
    return false;
}

static void note_output(struct cutter *cutter, int l, struct layer_cuts chosen)
{
    const struct layer *layer = &cutter->workload->layers.items[l];
    const int scattered = scattered_dimension(cutter, &cutter->layers[l].sharding);
    const bool makes_scores = is_product_of_activations(cutter, layer) && layer->fusion == FUSION_NONE;
    cutter->tensor_cuts[layer->output.tensor] = (struct tensor_cuts){
        output_axis(cutter->workload, layer, chosen.data),
        output_axis(cutter->workload, layer, chosen.context),
        output_axis(cutter->workload, layer, scattered != NONE ? scattered : chosen.tensor),
        (scattered != NONE && scattered != layer->channel_dimension) || chosen.is_scattered,
        reads_scores(cutter, layer) ? layer->work != WORK_MACS : makes_scores,
    };
}

static void assign_blocks(struct cutter *cutter, const struct blocks *blocks)
{
    const struct parallel *parallel = cutter->parallel;
    const int last_stage = (int)(parallel->pipeline * parallel->interleave) - 1;
    int block = NONE;
    int stage = 0;
    for (int l = 0; l < cutter->workload->layers.count; l++) {
        const struct layer *layer = &cutter->workload->layers.items[l];
        block += block < blocks->count && l == blocks->bounds[block + 1];
        while (block >= 0 && stage < last_stage &&
               block >= parallel_first_block(parallel, blocks->count, stage + 1))
            stage++;
        const bool recompute = parallel->recompute == RECOMPUTE_FULL && layer->work != WORK_VIEW &&
                               l >= blocks->bounds[0] && l < blocks->bounds[blocks->count];
        cutter->layers[l] =
            (struct assignment){layer->work == WORK_VIEW ? NONE : (int)(stage % parallel->pipeline),
                                sharding_whole(), recompute, recompute && l == blocks->bounds[block]};
        cutter->last_product = layer->work == WORK_MACS ? l : cutter->last_product;
    }
}

static bool refuse_heads(const struct cutter *cutter, const struct layer *layer,
                         const struct dimension *heads, struct place place, struct error *error)
{
    return FAIL_AT(error, place,
                   "layer \"%s\" has %" PRId64 " key heads (%s), too few for %" PRId64
                   " tensor ranks; write tensor = %" PRId64
                   ", a divisor of that, or a multiple up to its query heads",
                   layer->name, heads->size, heads->name, cutter->parallel->tensor, heads->size);
}

static bool cut_layer(struct cutter *cutter, int l, struct place place, struct error *error)
{
    const struct parallel *parallel = cutter->parallel;
    const struct layer *layer = &cutter->workload->layers.items[l];
    const struct layer_cuts chosen = choose(cutter, l);
    struct assignment *assignment = &cutter->layers[l];
    if (layer->work == WORK_MACS && lacks_heads(cutter, layer, chosen) &&
        query_dimension(cutter, layer, chosen) == NONE)
        return refuse_heads(cutter, layer, &layer->dimensions[chosen.tensor], place, error);
    if (layer->fusion == FUSION_EXPERTS && parallel->expert > 1 &&
        ((chosen.data == NONE && parallel->data > 1) || (chosen.context == NONE && parallel->context > 1)))
        return FAIL_AT(error, place,
                       "the tokens of layer \"%s\" are not cut among the ranks; leave expert out",
                       layer->name);
    if (layer->work != WORK_VIEW) {
        assignment->sharding = sharding_of(cutter, l, chosen);
        if (parallel->recompute == RECOMPUTE_SELECTIVE)
            assignment->recompute = is_product_of_activations(cutter, layer) ||
                                    (layer->work != WORK_MACS && reads_scores(cutter, layer));
        assignment->regathers = cutter->regathers && layer->work == WORK_MACS &&
                                assignment->sharding.gathering == GATHERING_RING &&
                                !sharding_routes(&assignment->sharding) &&
                                (parallel->sequence || parallel->context > 1);
    }
    note_output(cutter, l, chosen);
    return !sharding_routes(&assignment->sharding) ||
           sharding_check(cutter->workload, layer, &assignment->sharding, place, error);
}

struct assignment *parallel_assign(const struct parallel *parallel, const struct workload *workload,
                                   const struct blocks *blocks, bool regathers, struct place place,
                                   struct arena *arena, struct error *error)
{
    struct cutter cutter = {parallel,
                            workload,
                            NEW_ARRAY(arena, struct assignment, workload->layers.count),
                            NEW_ARRAY(arena, struct tensor_cuts, workload->tensors.count),
                            NONE,
                            regathers};
    for (int t = 0; t < workload->tensors.count; t++) {
        const struct tensor *tensor = &workload->tensors.items[t];
        const bool has_batch = tensor->kind == TENSOR_INPUT && tensor->shape.sizes[0] == workload->batch;
        const bool has_sequence = has_batch && parallel->context > 1 && tensor->shape.rank > 1 &&
                                  tensor->shape.sizes[1] == workload_sequence_length(workload);
        cutter.tensor_cuts[t] = (struct tensor_cuts){has_batch ? 0 : NONE, has_sequence ? 1 : NONE, NONE};
    }
    assign_blocks(&cutter, blocks);
    for (int l = 0; l < workload->layers.count; l++)
        if (!cut_layer(&cutter, l, place, error))
            return NULL;
    return cutter.layers;
}
