/* Builds gather and embedding, which pick rows of a table by data. The nest runs over the output and over V,
 * the rows. A shard with some of V writes zeros for the rows it lacks, so V is reduced, as in Megatron-LM. */
#include "sim/workload/operators/operators.h"

struct embedding {
    int64_t count, out;
};

struct gather {
    const struct setting *axis;
    int64_t shared; /* leading axes along which the table and the indices go together */
};

static const struct key gather_keys[] = {
    {"axis", KEY_ANY, offsetof(struct gather, axis)},
    {"shared", KEY_WHOLE, offsetof(struct gather, shared)},
    {0},
};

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
                           const struct shape *indices, int shared, struct lookup *lookup)
{
    const int added = indices->rank - shared;
    struct shape output = {.rank = table->rank - 1 + added};
    if (output.rank < 1 || output.rank >= MAX_DIMENSIONS)
        return REFUSE(builder, "from", "its output would have %d axes; keep it from 1 to %d", output.rank,
                      MAX_DIMENSIONS - 1);
    for (int i = 0; i < table->rank; i++) {
        lookup->table[i] = i <= axis ? i : i - 1 + added;
        if (i != axis)
            output.sizes[lookup->table[i]] = table->sizes[i];
    }
    for (int i = 0; i < indices->rank; i++) {
        lookup->indices[i] = i < shared ? i : axis + i - shared;
        if (i < shared && indices->sizes[i] > 1 && table->sizes[i] > 1 &&
            indices->sizes[i] != table->sizes[i])
            return REFUSE(builder, "shared", "%s and %s differ in axis %d; make it equal, or 1",
                          builder_input_text(builder, 0), builder_input_text(builder, 1), i);
        if (i >= shared || indices->sizes[i] > 1)
            output.sizes[lookup->indices[i]] = indices->sizes[i];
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

static void add_input(struct layer_builder *builder, const struct shape *shape, const int *dimensions)
{
    struct axis *axes = builder_add_input(builder, shape);
    for (int i = 0; i < shape->rank; i++)
        axes[i] = shape->sizes[i] == builder->layer->dimensions[dimensions[i]].size
                      ? axis_following(dimensions[i])
                      : axis_whole(1);
}

bool build_gather(struct layer_builder *builder)
{
    const struct shape *table = &builder->shapes[0];
    const struct shape *indices = &builder->shapes[1];
    struct gather gather = {0};
    int axis = 0;
    struct lookup lookup;
    if (!builder_read_keys(builder, gather_keys, &gather) ||
        !builder_read_axis(builder, gather.axis, 0, table->rank, &axis))
        return false;
    if (gather.shared > axis || gather.shared > indices->rank)
        return REFUSE(builder, "shared",
                      "the shared axes come before `axis`, and the indices have them too; write fewer");
    if (!add_dimensions(builder, table, axis, indices, (int)gather.shared, &lookup))
        return false;
    add_input(builder, table, lookup.table);
    add_input(builder, indices, lookup.indices);
    return builder_add_output(builder, lookup.output, lookup.output_rank);
}

/* The table is [count, out]. So is the weight of a linear layer from `out` to `count`, which can share it. */
bool build_embedding(struct layer_builder *builder)
{
    const struct shape *indices = &builder->shapes[0];
    struct embedding embedding = {0};
    struct lookup lookup;
    if (!builder_read_keys(builder, embedding_keys, &embedding) ||
        !add_dimensions(builder, &(struct shape){2, {embedding.count, embedding.out}}, 0, indices, 0,
                        &lookup))
        return false;
    builder_add_input_following(builder, lookup.indices, indices->rank);
    return builder_add_weight(builder, "weight", lookup.table, 2) &&
           builder_add_output(builder, lookup.output, lookup.output_rank);
}
