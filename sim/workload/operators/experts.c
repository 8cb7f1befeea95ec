/* Builds a fused mixture of experts. Each token passes through `top` of E feed-forward networks, picked by
 * data, and their results are summed. Cin is an expert's inner width, and P counts its matrices. A shard with
 * some of E or of Cin reads all its tokens and leaves partial sums. */
#include <inttypes.h>

#include "sim/workload/operators/operators.h"

enum { N, S, COUT, E, CIN, P };

struct experts {
    int64_t inner, top;
    bool gated, bias;
};

static const struct key experts_keys[] = {
    {"inner", KEY_COUNT, offsetof(struct experts, inner), .required = true},
    {"top", KEY_COUNT, offsetof(struct experts, top), .required = true},
    {"gated", KEY_BOOL, offsetof(struct experts, gated)},
    {"bias", KEY_BOOL, offsetof(struct experts, bias)},
    {0},
};

static void add_input(struct layer_builder *builder, const struct shape *shape)
{
    struct axis *axes = builder_add_input(builder, shape);
    axes[0] = axis_following(N);
    axes[1] = axis_following(S);
    axes[2] = axis_whole(shape->sizes[2]);
}

static bool add_biases(struct layer_builder *builder, bool is_gated)
{
    static const int inner[] = {E, CIN};
    return builder_add_weight(builder, "bias", inner, 2) &&
           (!is_gated || builder_add_weight(builder, "gate_bias", inner, 2)) &&
           builder_add_weight(builder, "out_bias", (const int[]){E, COUT}, 2);
}

bool build_experts(struct layer_builder *builder)
{
    const struct shape *tokens = &builder->shapes[0];
    const struct shape *scores = &builder->shapes[1];
    struct experts experts = {0};
    if (!builder_read_keys(builder, experts_keys, &experts))
        return false;
    if (tokens->rank != 3 || scores->rank != 3 || tokens->sizes[0] != scores->sizes[0] ||
        tokens->sizes[1] != scores->sizes[1])
        return REFUSE(builder, "from",
                      "%s and %s do not fit; give it tokens [N, S, C] and scores [N, S, experts]",
                      builder_input_text(builder, 0), builder_input_text(builder, 1));
    if (experts.top > scores->sizes[2])
        return REFUSE(builder, "top", "there are only %" PRId64 " experts; write no more", scores->sizes[2]);
    const int matrices = experts.gated ? 3 : 2;
    builder->layer->work = WORK_MACS;
    builder->layer->fusion = FUSION_EXPERTS;
    builder_add_dimension(builder, "N", tokens->sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    builder_add_dimension(builder, "S", tokens->sizes[1], DIMENSION_PARALLEL, ROLE_COLUMN);
    builder_add_dimension(builder, "Cout", tokens->sizes[2], DIMENSION_SEQUENTIAL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "E", scores->sizes[2], DIMENSION_REDUCED, ROLE_GROUP);
    builder_add_dimension(builder, "Cin", experts.inner, DIMENSION_REDUCED, ROLE_IN_CHANNEL);
    builder_add_dimension(builder, "P", matrices, DIMENSION_SEQUENTIAL, ROLE_GROUP);
    builder->layer->dimensions[E].picks = experts.top;
    add_input(builder, tokens);
    add_input(builder, scores);
    const int64_t factors[] = {shape_elements(tokens), experts.top, experts.inner, matrices};
    return builder_count_macs(builder, factors, LENGTH(factors)) &&
           builder_add_weight(builder, "weight", (const int[]){E, P, COUT, CIN}, 4) &&
           (!experts.bias || add_biases(builder, experts.gated)) &&
           builder_add_output(builder, (const int[]){N, S, COUT}, 3);
}
