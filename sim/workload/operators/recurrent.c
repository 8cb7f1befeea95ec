/* Builds recurrent layers. At each step every gate multiplies the input and the last state, so Cin counts
 * both. A cut of the state would need an exchange at every step, which a nest cannot express. So only samples
 * and directions can be cut. */
#include "sim/workload/operators/operators.h"

enum { N, G, GATE, COUT, CIN, S };

struct recurrent {
    int64_t hidden, directions;
    bool bias, last;
};

static const struct key recurrent_keys[] = {
    {"hidden", KEY_COUNT, offsetof(struct recurrent, hidden), .required = true},
    {"directions", KEY_COUNT, offsetof(struct recurrent, directions)},
    {"bias", KEY_BOOL, offsetof(struct recurrent, bias)},
    {"last", KEY_BOOL, offsetof(struct recurrent, last)},
    {0},
};

static bool read_recurrent(const struct layer_builder *builder, struct recurrent *recurrent)
{
    if (!builder_read_keys(builder, recurrent_keys, recurrent))
        return false;
    if (builder->shapes[0].rank != 3)
        return REFUSE(builder, "from", "%s reads [N, S, C], not %s; put a reshape layer before it",
                      builder->layer->op, builder_input_text(builder, 0));
    if (recurrent->directions > 2)
        return REFUSE(builder, "directions", "a sequence has two directions; write 1 or 2");
    return recurrent->hidden <= MOST_ELEMENTS ||
           REFUSE(builder, "hidden", "its state is too large; keep a tensor to 2^56 elements");
}

/* The directions lie side by side on the last axis. */
static bool add_output(struct layer_builder *builder, const struct recurrent *recurrent)
{
    const int64_t *sizes = builder->shapes[0].sizes;
    const int64_t width = recurrent->directions * recurrent->hidden;
    if (recurrent->last)
        return builder_add_output(builder, (const int[]){N, G, COUT}, 3) &&
               builder_reshape_output(builder, &(struct shape){2, {sizes[0], width}});
    return builder_add_output(builder, (const int[]){N, S, G, COUT}, 4) &&
           builder_reshape_output(builder, &(struct shape){3, {sizes[0], sizes[1], width}});
}

static bool build_recurrent(struct layer_builder *builder, int gates)
{
    const struct shape *input = &builder->shapes[0];
    struct recurrent recurrent = {.directions = 1};
    if (!read_recurrent(builder, &recurrent))
        return false;
    builder->layer->work = WORK_MACS;
    builder->layer->fusion = FUSION_RECURRENCE;
    builder_add_dimension(builder, "N", input->sizes[0], DIMENSION_PARALLEL, ROLE_BATCH);
    builder_add_dimension(builder, "G", recurrent.directions, DIMENSION_PARALLEL, ROLE_GROUP);
    builder_add_dimension(builder, "P", gates, DIMENSION_SEQUENTIAL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cout", recurrent.hidden, DIMENSION_SEQUENTIAL, ROLE_OUT_CHANNEL);
    builder_add_dimension(builder, "Cin", input->sizes[2] + recurrent.hidden, DIMENSION_SEQUENTIAL,
                          ROLE_IN_CHANNEL);
    builder_add_dimension(builder, "S", input->sizes[1], DIMENSION_SEQUENTIAL, ROLE_BATCH);
    struct axis *axes = builder_add_input(builder, input);
    axes[0] = axis_following(N);
    axes[1] = axis_following(S);
    axes[2] = axis_whole(input->sizes[2]);
    static const int weight[] = {G, GATE, COUT, CIN};
    /* PyTorch and ONNX keep a bias for each of the two products. */
    return builder_add_weight(builder, "weight", weight, 4) &&
           (!recurrent.bias || (builder_add_weight(builder, "bias", weight, 3) &&
                                builder_add_weight(builder, "state_bias", weight, 3))) &&
           add_output(builder, &recurrent);
}

bool build_lstm(struct layer_builder *builder)
{
    return build_recurrent(builder, 4);
}

bool build_gru(struct layer_builder *builder)
{
    return build_recurrent(builder, 3);
}

bool build_rnn(struct layer_builder *builder)
{
    return build_recurrent(builder, 1);
}
