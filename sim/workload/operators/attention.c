/* Builds fused attention, whose scores are never a tensor. The nest runs over the queries' leading axes, the
 * queries S, a head's channels C, the keys T and the two products P. A head finds its keys by division, so
 * several heads may share them. */
#include "sim/base/number.h"
#include "sim/workload/operators/operators.h"

enum { QUERY, KEY, VALUE };
enum { MOST_LEADING = 3 };

struct fused {
    bool causal;
    bool latent; /* the values are a part of the keys, so only those are cached */
    bool sinks;
    int64_t window, cached;
};

static const struct key attention_keys[] = {
    {"causal", KEY_BOOL, offsetof(struct fused, causal)},
    {"latent", KEY_BOOL, offsetof(struct fused, latent)},
    {"sinks", KEY_BOOL, offsetof(struct fused, sinks)},
    {"window", KEY_WHOLE, offsetof(struct fused, window)},
    {"cached", KEY_WHOLE, offsetof(struct fused, cached)},
    {0},
};

static bool shapes_fit(const struct shape *shapes)
{
    const int rank = shapes[QUERY].rank;
    if (rank < 3 || rank > MOST_LEADING + 2 || shapes[KEY].rank != rank || shapes[VALUE].rank != rank)
        return false;
    for (int axis = 0; axis < rank - 1; axis++)
        if (shapes[KEY].sizes[axis] != shapes[VALUE].sizes[axis] ||
            (axis < rank - 2 && shapes[QUERY].sizes[axis] % shapes[KEY].sizes[axis] != 0))
            return false;
    return shapes[QUERY].sizes[rank - 1] == shapes[KEY].sizes[rank - 1];
}

static bool read_attention(const struct layer_builder *builder, struct fused *attention)
{
    const struct shape *shapes = builder->shapes;
    if (!builder_read_keys(builder, attention_keys, attention))
        return false;
    if (!shapes_fit(shapes))
        return REFUSE(
            builder, "from",
            "%s, %s and %s do not fit; give it queries [N, heads, S, C], keys [N, kv heads, T, C] and "
            "values [N, kv heads, T, any], where kv heads divide heads",
            builder_input_text(builder, QUERY), builder_input_text(builder, KEY),
            builder_input_text(builder, VALUE));
    if (attention->window > 0 && !attention->causal)
        return REFUSE(builder, "window", "a window ends at its query; add causal = true");
    if (attention->cached > MOST_ELEMENTS)
        return REFUSE(builder, "cached", "the cache is too large; keep a tensor to 2^56 elements");
    const int rows = shapes[QUERY].rank - 2;
    if (attention->causal && shapes[QUERY].sizes[rows] > attention->cached + shapes[KEY].sizes[rows])
        return REFUSE(builder, "causal", "%s has more queries than there are keys; leave `causal` out",
                      builder_input_text(builder, QUERY));
    return true;
}

/* Returns the share of scores that a causal mask hides. The last query is aligned with the last key, and each
 * of the first few queries sees one key fewer than the next. */
static double masked_share(int64_t queries, int64_t keys, int64_t reach)
{
    const double first_lacks = (double)max_int64(0, reach - (keys - queries + 1));
    return first_lacks * (first_lacks + 1) / 2 / ((double)queries * (double)reach);
}

static void add_input(struct layer_builder *builder, int input, struct axis rows)
{
    const struct shape *shape = &builder->shapes[input];
    struct axis *axes = builder_add_input(builder, shape);
    for (int axis = 0; axis < shape->rank - 2; axis++) {
        axes[axis] = axis_following(axis);
        axes[axis].terms[0].divisor = builder->shapes[QUERY].sizes[axis] / shape->sizes[axis];
        if (shape->sizes[axis] == 1 && axes[axis].terms[0].divisor > 1)
            axes[axis] = axis_whole(1);
    }
    axes[shape->rank - 2] = rows;
    axes[shape->rank - 1] = axis_whole(shape->sizes[shape->rank - 1]);
}

static void add_dimensions(struct layer_builder *builder, int64_t reach)
{
    static const char *const names[MOST_LEADING] = {"N", "G", "G2"};
    const struct shape *query = &builder->shapes[QUERY];
    const int rows = query->rank - 2;
    for (int axis = 0; axis < rows && axis < MOST_LEADING; axis++)
        builder_add_dimension(builder, names[axis], query->sizes[axis], DIMENSION_PARALLEL, ROLE_GROUP);
    builder_add_dimension(builder, "S", query->sizes[rows], DIMENSION_PARALLEL, ROLE_COLUMN);
    builder_add_dimension(builder, "C", builder->shapes[VALUE].sizes[rows + 1], DIMENSION_SEQUENTIAL,
                          ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "T", reach, DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    builder_add_dimension(builder, "P", 2, DIMENSION_SEQUENTIAL, ROLE_GROUP);
}

/* With a window, T counts the keys that one query sees, and slides with it as a convolution's kernel does. */
static struct axis key_rows(int rank, int64_t queries, int64_t keys, int64_t reach)
{
    if (reach == keys)
        return axis_following(rank);
    return (struct axis){.terms = {{rank - 2, 1, 1}, {rank, 1, 1}},
                         .term_count = 2,
                         .offset = keys - queries - (reach - 1),
                         .width = 1};
}

bool build_attention(struct layer_builder *builder)
{
    static const int output[MOST_LEADING + 2] = {0, 1, 2, 3, 4};
    struct fused attention = {0};
    if (!read_attention(builder, &attention))
        return false;
    const struct shape *query = &builder->shapes[QUERY];
    const int rows = query->rank - 2;
    const int64_t keys = attention.cached + builder->shapes[KEY].sizes[rows];
    const int64_t reach = attention.window > 0 ? min_int64(attention.window, keys) : keys;
    struct layer *layer = builder->layer;
    layer->work = WORK_MACS;
    layer->fusion = FUSION_ATTENTION;
    layer->masked_share = attention.causal ? masked_share(query->sizes[rows], keys, reach) : 0;
    add_dimensions(builder, reach);

    struct axis new_rows = key_rows(query->rank, query->sizes[rows], keys, reach);
    new_rows.offset -= attention.cached;
    add_input(builder, QUERY, axis_following(rows));
    add_input(builder, KEY, new_rows);
    add_input(builder, VALUE, new_rows);
    if (attention.cached > 0 &&
        (!builder_add_cache(builder, "keys", KEY, rows, attention.cached) ||
         (!attention.latent && !builder_add_cache(builder, "values", VALUE, rows, attention.cached))))
        return false;
    if (attention.sinks && !builder_add_sinks(builder, query->rank))
        return false;
    const int64_t channels = query->sizes[rows + 1];
    const int64_t factors[] = {shape_elements(query) / channels, reach,
                               channels + builder->shapes[VALUE].sizes[rows + 1]};
    return builder_count_macs(builder, factors, LENGTH(factors)) &&
           builder_add_output(builder, output, query->rank);
}
