/* Builds gather and embedding, which pick rows of a table by data. The nest runs over the output and over V,
 * the rows. A shard with some of V writes zeros for the rows it lacks, so V is reduced, as in Megatron-LM. */
#include "sim/workload/operators/operators.h"

struct embedding {
    int64_t count, out;
};

static const struct key gather_keys[] = {{"axis", KEY_ANY}, {0}};
static const struct key embedding_keys[] = {
    {"count", KEY_COUNT, offsetof(struct embedding, count), .required = true},
    {"out", KEY_COUNT, offsetof(struct embedding, out), .required = true},
    {0},
};

/* The dimensions that the table, the indices and the output follow. */
struct lookup {
    int table[MAX_RANK], indices[MAX_RANK], output[MAX_RANK];
    int output_rank;
};

static bool add_dimensions(struct layer_builder *builder, const struct shape *table, int axis,
                           const struct shape *indices, struct lookup *lookup)
{
    struct shape output = {.rank = table->rank - 1 + indices->rank};
    if (output.rank >= MAX_DIMENSIONS)
        return REFUSE(builder, "from", "its output would have %d axes; keep it to %d", output.rank,
                      MAX_DIMENSIONS - 1);
    for (int i = 0; i < table->rank; i++) {
        lookup->table[i] = i <= axis ? i : i - 1 + indices->rank;
        output.sizes[lookup->table[i]] = table->sizes[i];
    }
    for (int i = 0; i < indices->rank; i++) {
        lookup->indices[i] = axis + i;
        output.sizes[axis + i] = indices->sizes[i];
    }
    for (int i = 0; i < output.rank; i++)
        lookup->output[i] = i;
    lookup->output_rank = output.rank;
    builder_start_nest(builder, WORK_VECTOR, &output);
    lookup->table[axis] =
        builder_add_dimension(builder, "V", table->sizes[axis], DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    builder->layer->dimensions[lookup->table[axis]].picks = 1;
    return true;
}

bool build_gather(struct layer_builder *builder)
{
    const struct shape *table = &builder->shapes[0];
    const struct shape *indices = &builder->shapes[1];
    const struct setting *written = NULL;
    int axis = 0;
    struct lookup lookup;
    if (!builder_read_keys(builder, gather_keys, (void *)&written) ||
        !builder_read_axis(builder, written, 0, table->rank, &axis) ||
        !add_dimensions(builder, table, axis, indices, &lookup))
        return false;
    builder_add_input_following(builder, lookup.table, table->rank);
    builder_add_input_following(builder, lookup.indices, indices->rank);
    return builder_add_output(builder, lookup.output, lookup.output_rank);
}

/* The table is [count, out]. So is the weight of a linear layer from `out` to `count`, which can share it. */
bool build_embedding(struct layer_builder *builder)
{
    const struct shape *indices = &builder->shapes[0];
    struct embedding embedding = {0};
    struct lookup lookup;
    if (!builder_read_keys(builder, embedding_keys, &embedding) ||
        !add_dimensions(builder, &(struct shape){2, {embedding.count, embedding.out}}, 0, indices, &lookup))
        return false;
    builder_add_input_following(builder, lookup.indices, indices->rank);
    return builder_add_weight(builder, "weight", lookup.table, 2) &&
           builder_add_output(builder, lookup.output, lookup.output_rank);
}
